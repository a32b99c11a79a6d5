//! Why a chat does not go on, in the very words of the control beside its composer.

use std::sync::LazyLock;

use serde::Serialize;
use serde_json::{Value, json};
use tabhand_protocol::wire::views::{Activity, ChatView};

static MESSAGES: LazyLock<Value> = LazyLock::new(|| {
    let english = include_str!("../../../../extension/_locales/en/messages.json");
    serde_json::from_str(english).expect("the extension's messages are JSON")
});

pub fn of(chat: &ChatView) -> Vec<String> {
    let cause = match &chat.activity {
        Activity::Paused { reason } => Some(keyed("pause", reason)),
        Activity::Blocked { obstacle } => Some(keyed("obstacle", obstacle)),
        Activity::Unconfirmed => Some(message("unconfirmed_help", &[])),
        _ => None,
    };
    let unasked = Vec::from_iter(chat.access.unasked.iter().map(|each| json!(each.kind)));
    let kinds = unasked.iter().filter_map(Value::as_str);
    let reasons = [
        cause,
        (chat.access.limit).map(|limit| keyed("limit", limit)),
        (!unasked.is_empty()).then(|| message("unasked", &[&every(kinds)])),
        (chat.notice.as_ref()).map(|notice| message("site_says", &[notice])),
        (chat.held.as_ref()).map(|held| keyed("held", held.reason)),
    ];
    reasons
        .into_iter()
        .flatten()
        .chain(warnings(chat))
        .collect()
}

/// What is amiss and does not keep the chat from going on.
pub fn warnings(chat: &ChatView) -> impl Iterator<Item = String> {
    let warnings = [
        chat.warning.map(|warning| keyed("warning", warning)),
        (chat.switched.as_ref())
            .map(|switch| message("model_switched", &[&switch.from, &switch.to])),
    ];
    warnings.into_iter().flatten()
}

/// Says how much it is to allow these kinds of approval, as in "every command".
pub fn every<'a>(kinds: impl Iterator<Item = &'a str>) -> String {
    let kinds = std::collections::BTreeSet::from_iter(kinds).into_iter();
    Vec::from_iter(kinds.map(|kind| message(&format!("every_{kind}"), &[]))).join(" and ")
}

pub fn keyed(prefix: &str, variant: impl Serialize) -> String {
    let name = json!(variant);
    message(
        &format!("{prefix}_{}", name.as_str().unwrap_or_default()),
        &[],
    )
}

/// Fills in `$1` and `$2` in one pass, so that a value which holds such a mark stays as it is.
pub fn message(key: &str, values: &[&str]) -> String {
    let mut pieces = MESSAGES[key]["message"].as_str().unwrap_or(key).split('$');
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let (number, rest) = piece.split_at_checked(1).unwrap_or_default();
        let value =
            (number.parse::<usize>().ok()).and_then(|number| values.get(number.checked_sub(1)?));
        text.extend([value.copied().unwrap_or_default(), rest]);
    }
    text
}

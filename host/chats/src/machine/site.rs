//! All that the host knows of chatgpt.com: its addresses, its HTTP statuses, how it names models
//! and efforts, and how much of a model's window a chat can use. It follows published
//! observations, and none of it has been checked on the live site.

use super::model::Launch;
use tabhand_protocol::wire::ids::ConversationId;
use tabhand_protocol::wire::page::Trouble;

const HOME: &str = "https://chatgpt.com/";
const MAX_SLUG_CHARS: usize = 80;

/// The usable window of a model that the page has said nothing about.
pub const ASSUMED_WINDOW: u64 = 80_000;
/// Windows as ChatGPT states them, each with the part that others measured to be usable, rounded
/// down. The site keeps the rest for its own instructions, for reasoning and for the answer.
const USABLE_WINDOWS: [(u64, u64); 4] = [
    (0, 0),
    (53_000, 40_000),
    (262_000, 90_000),
    (410_000, 110_000),
];
/// No model's window is this small, so a lower figure means something else.
const LEAST_STATED_WINDOW: u64 = 4000;

pub(super) fn conversation_url(conversation: &ConversationId) -> String {
    let mut url = home();
    if let Ok(mut path) = url.path_segments_mut() {
        path.clear().extend(["c", &conversation.0]);
    }
    url.into()
}

pub(super) fn new_chat_url(launch: &Launch, temporary: bool) -> String {
    let query = [
        ("model", launch.model.as_deref()),
        ("reasoning_effort", launch.effort.as_deref()),
        ("temporary-chat", temporary.then_some("true")),
    ];
    let mut url = home();
    for (name, value) in query {
        if let Some(value) = value {
            url.query_pairs_mut().append_pair(name, value);
        }
    }
    url.into()
}

fn home() -> url::Url {
    url::Url::parse(HOME).expect("the site's address is valid")
}

pub(super) fn trouble_of_status(status: u16) -> Option<Trouble> {
    match status {
        401 => Some(Trouble::LoggedOut),
        // A bot check answers so too. Neither is ever retried.
        403 => Some(Trouble::SafetyBlock),
        413 => Some(Trouble::TooLong),
        429 => Some(Trouble::RateLimit),
        _ => None,
    }
}

pub(super) fn is_success(status: u16) -> bool {
    (200..300).contains(&status)
}

/// Whether a request that ended so has certainly added nothing to the conversation.
pub(super) fn left_no_message(status: Option<u16>, trouble: Option<Trouble>) -> bool {
    // These troubles also come as the first event of a stream, under a 200.
    status.is_some_and(|status| (400..500).contains(&status))
        || matches!(
            trouble,
            Some(Trouble::TooLong | Trouble::ChatFull | Trouble::Allowance)
        )
}

/// The part of a stated window that a chat can use. Between two known sizes it is interpolated,
/// and past the largest it grows no further.
pub(super) fn usable_window(stated: u64) -> Option<u64> {
    let within = USABLE_WINDOWS.windows(2).find(|pair| stated <= pair[1].0);
    let usable = match within {
        Some(&[(low, least), (high, most)]) => {
            least + (most - least) * (stated - low) / (high - low)
        }
        _ => USABLE_WINDOWS[USABLE_WINDOWS.len() - 1].1,
    };
    (stated >= LEAST_STATED_WINDOW).then_some(usable)
}

pub(super) fn is_slug(model: &str) -> bool {
    (1..=MAX_SLUG_CHARS).contains(&model.len()) && model.bytes().all(|byte| byte.is_ascii_graphic())
}

pub(super) fn is_work_model(model: &str) -> bool {
    model.ends_with("-wm")
}

pub(super) fn is_pro_model(model: &str) -> bool {
    model.ends_with("-pro")
}

/// Whether ChatGPT answered with another model than the request could mean. A slug that names no
/// level leaves the choice between the instant and the thinking model to the site.
pub(super) fn is_other_model(asked: &str, answered: &str) -> bool {
    if asked == "auto" {
        return false;
    }
    !matches!(
        answered.strip_prefix(asked),
        Some("" | "-instant" | "-thinking")
    )
}

/// A step of the picker, from the least reasoning to the most.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Level {
    /// The model does not reason.
    Instant,
    Low,
    Medium,
    High,
    ExtraHigh,
    Pro,
}

impl Level {
    /// Takes the words of the `agents` tool, of the picker and of requests.
    pub fn named(effort: &str) -> Option<Self> {
        match effort {
            "none" => Some(Self::Instant),
            "minimal" | "min" | "low" => Some(Self::Low),
            "medium" | "standard" => Some(Self::Medium),
            "high" | "extended" => Some(Self::High),
            "xhigh" | "max" | "ultra" => Some(Self::ExtraHigh),
            "pro" => Some(Self::Pro),
            _ => None,
        }
    }

    /// The level that a request carries. Pro shows in its model, whatever its effort says.
    pub fn of_request(model: Option<&str>, effort: Option<&str>) -> Option<Self> {
        match effort {
            _ if model.is_some_and(is_pro_model) => Some(Self::Pro),
            Some(effort) => Self::named(effort),
            None => Some(Self::Instant),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_usable_window_never_passes_what_was_measured() {
        let usable = [35_000, 53_000, 137_000, 262_000, 410_000, u64::MAX].map(usable_window);
        let expected = [26_415, 40_000, 60_095, 90_000, 110_000, 110_000];
        assert_eq!(usable, expected.map(Some));
        assert_eq!(usable_window(0), None);
    }

    #[test]
    fn a_smaller_model_is_a_switch_and_the_sites_own_routing_is_not() {
        assert!(is_other_model("gpt-6", "gpt-6-mini"));
        assert!(is_other_model("gpt-6-thinking", "gpt-6"));
        assert!(!is_other_model("gpt-6", "gpt-6-thinking"));
        assert!(!is_other_model("auto", "gpt-6"));
    }
}

//! What a message tells a chat of its project: with each primer, and where a request names something.

use tabhand_chats::machine::{Chat, Content, Contents, PRIME, Role};
use tabhand_protocol::identity::Identity;
use tabhand_protocol::output::Output;
use tabhand_protocol::wire::views::Warning;

use super::Relay;
use crate::services::policy::Owner;
use crate::services::terms::Terms;
use crate::tools::Context;
use crate::tools::project::{self, Named};

/// With less room, a named file would be its heading alone.
const LEAST_FILE_CHARS: usize = 1000;

#[derive(Default)]
pub struct About {
    /// Tabhand's own words.
    pub words: Vec<String>,
    /// The files that the request names.
    pub files: Option<Output>,
}

/// `None` for a chat that may make no call now.
fn context_of(relay: &Relay, chat: &Chat) -> Option<Context> {
    let caller = (relay.identities).decided_by_machine(Identity::Vouched(chat.id.clone()));
    let terms = Terms {
        budget: Some(relay.chats.read(|world| world.sizes(chat)).result_tokens),
        ..Terms::default()
    };
    let is_judge = matches!(chat.role, Role::Judge { .. });
    (relay.dispatcher.context(&caller, terms).ok()).filter(|_| !is_judge)
}

/// What the user's draft names.
pub async fn named_in_draft(relay: &Relay, chat: &Chat, draft: String) -> Named {
    match context_of(relay, chat) {
        Some(context) => project::named_in(&context, draft, chat.work.requests.is_empty()).await,
        None => Named::default(),
    }
}

/// `typed` is what the user's own draft names. `room` is the characters that the message has for
/// Tabhand's words, and `free` is what the protocol has left of them.
pub async fn about(
    relay: &Relay,
    chat: &Chat,
    contents: &Contents,
    typed: Option<Named>,
    room: usize,
    free: usize,
) -> About {
    let introduces = contents.primer || chat.conversation.is_none();
    let (request, is_first) = request_in(chat, contents);
    let is_needed = introduces || typed.is_some() || !request.is_empty();
    let Some(context) = is_needed.then(|| context_of(relay, chat)).flatten() else {
        return About::default();
    };
    let mut words = Vec::new();
    if introduces {
        words = project::introduce(&context, room.min(free * 3 / 2)).await;
    }
    if let Role::Successor { prime } = &chat.role {
        // Its calls will be made under the prime's id.
        context.services.told.forget(&Owner::Chat(prime.clone()));
    }
    let named = match typed {
        Some(named) => named,
        None => project::named_in(&context, request, is_first).await,
    };
    let left = |words: &[String]| {
        let used = words.iter().map(|text| text.chars().count()).sum::<usize>();
        free.saturating_sub(used)
    };
    words.extend(named.skills(left(&words) / 2));
    let files = if left(&words) < LEAST_FILE_CHARS {
        None
    } else {
        named.files(&context).await
    };
    About { words, files }
}

/// What the user or the prime asks for in this message, and whether it is their first request.
fn request_in(chat: &Chat, contents: &Contents) -> (String, bool) {
    if contents.primer && chat.warning == Some(Warning::PrimerLate) && chat.work.messages_sent == 0
    {
        return (chat.work.requests.join("\n"), true);
    }
    let texts = contents
        .items
        .iter()
        .filter_map(|item| match &item.content {
            Content::Task(text) | Content::Queued(text) => Some(text.as_str()),
            Content::Letter { from, text } if from == PRIME => Some(text.as_str()),
            _ => None,
        });
    let text = Vec::from_iter(texts).join("\n");
    (text, chat.work.requests.is_empty())
}

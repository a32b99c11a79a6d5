//! What a chat is called.

use super::input::Handled;
use super::model::{Chat, Content};
use super::world::World;
use tabhand_protocol::text::clip;
use tabhand_protocol::wire::ids::ConversationId;

const MAX_TITLE_CHARS: usize = 60;
/// ChatGPT calls a conversation this until it has named it.
const UNNAMED: &str = "New chat";

impl World {
    pub(super) fn titled(&mut self, conversation: &ConversationId, title: &str) -> Handled {
        let id = self.armed_in(conversation)?;
        if let Some(title) = given_title(title) {
            self.edit(&id)?.thread.title = Some(title);
        }
        Ok(())
    }
}

impl Chat {
    /// The conversation's title, or else the start of its task. It is empty before there is one.
    pub fn title(&self) -> String {
        let unsent = self.outbox.iter().find_map(|item| match &item.content {
            Content::Task(text) => Some(text),
            _ => None,
        });
        let label = self.worker().and_then(|worker| worker.label.as_ref());
        let task = label.or(self.work.requests.first()).or(unsent);
        (self.thread.title.clone())
            .or_else(|| task.map(|task| as_title(task)))
            .unwrap_or_default()
    }
}

/// The title that a page has reported, as it is kept. `None` if it names nothing.
pub fn given_title(reported: &str) -> Option<String> {
    (!matches!(reported.trim(), "" | UNNAMED)).then(|| as_title(reported))
}

fn as_title(text: &str) -> String {
    let line = text.trim().lines().next().unwrap_or_default();
    let words = Vec::from_iter(line.split_whitespace().take(MAX_TITLE_CHARS));
    clip(&words.join(" "), MAX_TITLE_CHARS)
}

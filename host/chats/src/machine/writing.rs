//! The user writes to a chat from outside its tab, and what such a message can bring along.

use super::effect::Write;
use super::input::{Handled, Writing};
use super::model::{Chat, Content};
use super::world::World;
use tabhand_protocol::error::Result;
use tabhand_protocol::output::Image;
use tabhand_protocol::text::clip;
use tabhand_protocol::wire::ids::{ChatId, ConversationId};

const MAX_TITLE_CHARS: usize = 60;
/// ChatGPT calls a conversation this until it has named it.
const UNNAMED: &str = "New chat";

impl World {
    /// With no text, this is Continue.
    pub(super) fn write_to(&mut self, id: &ChatId, writing: Writing) -> Result<()> {
        if let Some(mode) = writing.mode {
            self.set_mode(id, mode)?;
        }
        if writing.goal.is_some() {
            self.set_goal(id, writing.goal)?;
        }
        if writing.effort.is_some() {
            let thread = &mut self.edit(id)?.thread;
            thread.launch.get_or_insert_default().effort = writing.effort;
            thread.effort_is_due = true;
        }
        match writing.text {
            Some(text) => {
                self.queue(id, text)?;
                self.attach(id, writing.pictures)?;
            }
            None => self.resume(id),
        }
        Ok(self.want_tab(id)?)
    }

    /// Attaches pictures to the newest message of the user's in the outbox.
    pub(super) fn attach(&mut self, id: &ChatId, pictures: Vec<Image>) -> Handled {
        let mut items = self.edit(id)?.outbox.iter_mut();
        if let Some(item) = items.rfind(|item| item.content.is_from_user())
            && !pictures.is_empty()
        {
            item.has_pictures = true;
            let (chat, item) = (id.clone(), item.id);
            self.writes.push(Write::KeepPictures {
                chat,
                item,
                pictures,
            });
        }
        Ok(())
    }

    pub(super) fn titled(&mut self, conversation: &ConversationId, title: &str) -> Handled {
        let id = self.armed_in(conversation)?;
        if !matches!(title.trim(), "" | UNNAMED) {
            self.edit(&id)?.thread.title = Some(as_title(title));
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

fn as_title(text: &str) -> String {
    let line = text.trim().lines().next().unwrap_or_default();
    let words = Vec::from_iter(line.split_whitespace().take(MAX_TITLE_CHARS));
    clip(&words.join(" "), MAX_TITLE_CHARS)
}

//! The user writes to a chat from outside its tab, and what such a message can bring along.

use super::effect::Write;
use super::input::{Handled, Writing};
use super::world::World;
use tabhand_protocol::error::Result;
use tabhand_protocol::output::Image;
use tabhand_protocol::wire::ids::ChatId;

impl World {
    /// Unlike queueing, this ends a pause. With no text, it is Continue.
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
                self.user_wrote(id);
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
}

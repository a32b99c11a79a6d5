//! The user's queued messages, which can be changed until they are being sent.

use super::model::{Chat, Content};
use super::team::check_in_service;
use super::world::World;
use tabhand_protocol::cause::Cause;
use tabhand_protocol::error::{Code, Error, Result};
use tabhand_protocol::wire::ids::ChatId;

impl World {
    /// A queued message is for later, so it ends no pause in the team.
    pub(super) fn queue(&mut self, id: &ChatId, text: String) -> Result<()> {
        let chat = self.known(id)?;
        self.check_text(chat, &text)?;
        self.check_room(chat, 1)?;
        chat.worker().map(check_in_service).transpose()?;
        let is_paused = |member: &Chat| member.is_awake() && member.pause.is_some();
        let has_pause =
            self.pause_of(chat).is_some() || self.roster.team(chat.lead()).any(is_paused);
        let chat = self.edit(id)?;
        chat.leave_unfinished_turn();
        chat.push(Content::Queued(text));
        if !has_pause {
            self.resume(id);
        }
        self.give_way(id);
        self.wake_for_user(id);
        Ok(())
    }

    /// Holds a message back while the user edits it, or lets it go as it is.
    pub(super) fn hold_queued(&mut self, id: &ChatId, item: u64, editing: bool) -> Result<()> {
        let chat = self.edit(id)?;
        let place = chat.place_of_queued(item)?;
        chat.outbox[place].editing = editing;
        Ok(())
    }

    /// With no `text`, this withdraws the message.
    pub(super) fn edit_queued(
        &mut self,
        id: &ChatId,
        item: u64,
        text: Option<String>,
    ) -> Result<()> {
        if let Some(text) = &text {
            self.check_text(self.known(id)?, text)?;
        }
        let chat = self.edit(id)?;
        let place = chat.place_of_queued(item)?;
        match text {
            Some(text) => {
                let queued = &mut chat.outbox[place];
                (queued.content, queued.editing) = (Content::Queued(text), false);
            }
            None => {
                chat.outbox.remove(place);
                chat.check_when_idle();
            }
        }
        Ok(())
    }
}

impl Chat {
    fn place_of_queued(&self, item: u64) -> Result<usize> {
        let place = self.outbox.iter().position(|queued| {
            queued.id == item
                && matches!(queued.content, Content::Queued(_))
                && !self.is_claimed(queued)
        });
        place.ok_or_else(|| {
            Error::new(
                Code::NotFound,
                "that message is being sent, or has been. Write a new one.",
            )
            .because(Cause::MessageGone)
        })
    }
}

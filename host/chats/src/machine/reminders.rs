//! Offers to remind a model that seems to have overlooked its tools. The user decides, since the
//! answer may be all that they wanted, and a reminder costs a message.

use super::model::{Chat, Content};
use super::world::World;
use tabhand_protocol::cause::Cause;
use tabhand_protocol::error::{Code, Error, Result};
use tabhand_protocol::wire::ids::ChatId;
use tabhand_protocol::wire::views::Reminder;

const OWN_SANDBOX: &str = "Your own sandbox and Python are not the user's computer, and nothing that you saw or did there counts.";
const NO_CALL: &str =
    "Your last reply made no call, so nothing has happened on the user's computer.";

impl Chat {
    /// Looks at a reply that is about to be acted on.
    pub(super) fn watch_for_lapse(&mut self, has_calls: bool, used_sandbox: bool) {
        let thread = &self.thread;
        let follows_primer =
            thread.primed_at == Some(thread.tokens) && thread.hand_work.read.is_empty();
        if self.relay && has_calls && used_sandbox {
            self.note(OWN_SANDBOX);
        }
        self.in_hand.reminder = match (used_sandbox, follows_primer) {
            _ if has_calls || !self.relay || !self.is_prime() => None,
            (true, _) => Some(Reminder::OwnSandbox),
            (false, true) => Some(Reminder::NoCall),
            (false, false) => None,
        };
    }
}

impl World {
    pub(super) fn remind(&mut self, id: &ChatId) -> Result<()> {
        let chat = self.edit(id)?;
        let cause = match chat.in_hand.reminder.take() {
            Some(Reminder::NoCall) => NO_CALL,
            Some(Reminder::OwnSandbox) => OWN_SANDBOX,
            None => {
                let message = "the chat has gone on since that reply, so no reminder was sent.";
                return Err(Error::new(Code::NotFound, message).because(Cause::ReplyOvertaken));
            }
        };
        let tag = &chat.tag;
        let text = format!(
            "{cause} Tabhand's tools are in no tool menu, and work in this turn: write a line `tabhand {tag} TOOL {{JSON}}`, \
             then a line `end {tag}`, as shown earlier. Do the task with them now."
        );
        chat.push(Content::Notice(text));
        self.user_wrote(id);
        Ok(())
    }
}

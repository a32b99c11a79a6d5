//! Who is calling. Only this module can make a proven [`Caller`]: its fields are private, and each
//! way to one takes evidence from the browser or an act of the user.

mod evidence;

use tabhand_protocol::identity::{Identity, Stranger};
use tabhand_protocol::wire::ids::ChatId;

use crate::control::User;
pub use evidence::{Claim, Evidence, Finding};

#[derive(Clone, Debug, PartialEq)]
pub struct Caller(Identity);

impl Caller {
    pub fn unproven(stranger: Stranger) -> Self {
        Self(Identity::Unproven(stranger))
    }

    pub fn vouched(_by: &User, chat: ChatId) -> Self {
        Self(Identity::Vouched(chat))
    }

    /// The caller of a reply that the chat machine has decided to run.
    pub fn of_reply(identity: Identity) -> Self {
        Self(identity)
    }

    /// The chat's own caller, for running the check that its user gave it.
    pub fn checking(chat: &tabhand_chats::machine::Chat) -> Option<Self> {
        chat.work
            .goal
            .as_ref()
            .map(|_| Self(Identity::Vouched(chat.id.clone())))
    }

    pub fn identity(&self) -> &Identity {
        &self.0
    }
}

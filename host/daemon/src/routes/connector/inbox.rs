//! What waits in a chat's outbox can leave with a connector call's result, and so costs no message.

use tabhand_chats::machine::{Answer, Contents, Input, ToolAction};
use tabhand_protocol::wire::ids::ChatId;

use crate::routes::draft;
use crate::services::chats::Chats;

/// Letters, reports and notes for one result. They are offered again unless they are marked as delivered.
pub struct Inbox {
    pub text: String,
    chat: ChatId,
    items: Vec<u64>,
}

impl Inbox {
    pub fn of(chats: &Chats, chat: &ChatId) -> Option<Self> {
        let offer = chats.handle(Input::Tool(chat.clone(), ToolAction::Offer));
        let Ok(Answer::Contents(Contents { items, .. })) = offer else {
            return None;
        };
        Some(Self {
            text: draft::for_connector(&items),
            chat: chat.clone(),
            items: items.iter().map(|item| item.id).collect(),
        })
    }

    pub fn mark_delivered(&self, chats: &Chats) {
        chats.items_taken(&self.chat, &self.items);
    }
}

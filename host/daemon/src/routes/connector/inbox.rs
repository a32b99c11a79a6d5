//! What waits in a chat's outbox can leave with a connector call's result, and so costs no message.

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
        let items = chats.update(|world| Ok(world.offer(chat))).ok()??;
        Some(Self {
            text: draft::for_connector(&items),
            chat: chat.clone(),
            items: items.iter().map(|item| item.id).collect(),
        })
    }

    pub fn mark_delivered(&self, chats: &Chats) {
        if let Err(error) = chats.apply(|world| world.taken(&self.chat, &self.items)) {
            tracing::error!("{error}");
        }
    }
}

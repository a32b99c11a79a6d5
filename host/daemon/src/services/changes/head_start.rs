//! Takes a folder's first checkpoint while the model thinks about its first message.

use std::sync::Arc;

use tabhand_protocol::event::Event;
use tabhand_protocol::wire::ids::ChatId;

use super::checkpoints::Checkpoints;
use crate::services::events::Subscriber;
use crate::services::policy::{Capability, Policy, Rights};

pub struct HeadStart {
    pub policy: Arc<Policy>,
    pub checkpoints: Arc<Checkpoints>,
}

impl HeadStart {
    /// Whatever fails here, the chat's first command meets again and reports.
    fn prepare(&self, chat: &ChatId) -> Option<()> {
        let Policy {
            config,
            store,
            chats,
        } = &*self.policy;
        let chat = chats.read(|world| world.as_armed(world.get(chat)?).ok())?;
        let folders = store.approved_folders().ok()?;
        let rights = Rights::of_chat(config.load().ok()?, folders, chat);
        rights.require(Capability::Command).ok()?;
        (self.checkpoints).prepare(rights.workspace().ok()?, rights.chat.as_ref()?);
        Some(())
    }
}

impl Subscriber for HeadStart {
    fn on_event(&self, event: &Event) {
        if let Event::MessageSeen(message) = event {
            self.prepare(&message.chat);
        }
    }
}

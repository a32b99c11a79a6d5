//! Armed chats.
#![allow(unused_variables)]

use std::sync::Arc;

use crate::daemon::Daemon;
use crate::error::Result;
use crate::identity::Caller;
use crate::policy::Armed;
use crate::store::Store;
use crate::wire::ids::{BrowserId, ChatId, TabId};
use crate::wire::views::ChatView;

pub mod hooks;

pub struct Chats;

impl Chats {
    pub fn load(store: &Store) -> Result<Self> {
        Ok(Self)
    }
    pub fn armed(&self, caller: &Caller) -> Result<Option<Armed>> {
        Ok(None)
    }
    pub fn tabs_of(&self, browser: &BrowserId) -> Vec<TabId> {
        Vec::new()
    }
    pub fn views(&self) -> Vec<ChatView> {
        Vec::new()
    }
    /// The chat whose conversation, present or compacted, has an id that starts with `start`.
    pub fn named(&self, start: &str) -> Result<ChatId> {
        Ok(ChatId(start.to_owned()))
    }
    /// The chat and its workers.
    pub fn team(&self, chat: &ChatId) -> Vec<ChatId> {
        vec![chat.clone()]
    }
}

pub fn recover(daemon: &Arc<Daemon>) -> Result<()> {
    Ok(())
}
pub fn tick(daemon: &Arc<Daemon>) {}
pub fn pause_all(daemon: &Arc<Daemon>) -> Result<()> {
    Ok(())
}
pub fn browser_paired(daemon: &Arc<Daemon>, browser: &BrowserId, tabs: &[TabId]) {}
pub fn browser_left(daemon: &Arc<Daemon>, browser: &BrowserId) {}

//! Every decision about chats, as plain data and functions: no browser, clock, disk or task.
//!
//! The runtime calls one method of [`World`], then [`World::advance`], saves the chats that
//! changed in one transaction, and only then carries out the [`Effect`]s. What is in progress is
//! kept in [`Live`], which a restart empties, so `advance` asks again for whatever was cut off.

mod actions;
mod delivery;
mod goal;
mod handoff;
mod model;
mod outbox;
mod pages;
mod team;
mod turns;
mod view;
mod workers;

#[cfg(test)]
mod simulation;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use tabhand_protocol::config::Config;
use tabhand_protocol::error::{Code, Error, Result};
use tabhand_protocol::identity::{Attested, Identity};
use tabhand_protocol::wire::browser::{AlertKind, OpenTab};
use tabhand_protocol::wire::ids::{
    BrowserId, ChatId, ConversationId, DeliveryId, MessageId, TabId,
};
use tabhand_protocol::wire::page::PageState;
use tabhand_protocol::wire::views::Mode;

use crate::Worktree;

pub use actions::{Arming, Start};
pub use goal::Verdict;
pub use model::*;
pub use team::{Hire, Letter, PRIME};
pub use turns::{Heard, Taken};

/// Work for the runtime. Most kinds are answered by a later call into the [`World`].
#[derive(Clone, Debug, PartialEq)]
pub enum Effect {
    /// Answered by [`World::tab_opened`].
    OpenTab {
        chat: ChatId,
        browser: BrowserId,
        order: OpenTab,
    },
    CloseTab {
        browser: BrowserId,
        tab: TabId,
    },
    /// Write the message and have the page send it. Answered by [`World::send_ended`].
    Send {
        chat: ChatId,
        delivery: DeliveryId,
        page: Attested,
    },
    /// Run a journalled reply's calls. Answered by [`World::batch_ended`].
    Run {
        chat: ChatId,
        message: MessageId,
        pasted: bool,
        caller: Identity,
    },
    /// Skip the calls not yet started. With `stop`, also end the running one and the chat's jobs.
    Interrupt {
        chat: ChatId,
        stop: bool,
    },
    /// Judge the goal. Answered by [`World::checked`] or [`World::ask_judge`].
    Check {
        chat: ChatId,
        round: u32,
        answer: String,
    },
    /// Answered by [`World::briefed`].
    BriefFromRecord {
        chat: ChatId,
    },
    /// List what a worker changed. Answered by [`World::surveyed`].
    Survey {
        chat: ChatId,
        worktree: Worktree,
        mode: Mode,
    },
    /// Remove a worktree if all its work is merged.
    Tidy {
        worktree: Worktree,
        repository: PathBuf,
        /// What file tools changed in it.
        written: BTreeSet<PathBuf>,
    },
    Alert {
        chat: ChatId,
        kind: AlertKind,
    },
}

struct Page {
    id: Attested,
    state: PageState,
}

pub struct World {
    chats: BTreeMap<ChatId, Chat>,
    /// In the order in which they came to show what they show.
    pages: Vec<Page>,
    /// Those paired now, the one last used at the end.
    browsers: Vec<BrowserId>,
    /// When one last paired or left.
    links_changed_at: Duration,
    /// Models that the pages' requests have carried, the newest last.
    pub models: Vec<String>,
    pub config: Arc<Config>,
    /// Stands for those of the settings that choose a chat's tools.
    offer: String,
    /// Since the daemon started, so that a jump of the wall clock changes nothing.
    pub now: Duration,
    /// When each condition that [`World::lasted`] watches began to hold.
    timers: Vec<(ChatId, &'static str, Duration)>,
    /// No tab opens, and no conversation starts, before these.
    next_open: Duration,
    next_start: Duration,
    random_name: Box<dyn FnMut(usize) -> String + Send>,
    /// The chats touched since the last save, as they were.
    before: BTreeMap<ChatId, Option<Chat>>,
    effects: Vec<Effect>,
}

/// What one step did.
pub struct Step {
    pub before: BTreeMap<ChatId, Option<Chat>>,
    pub effects: Vec<Effect>,
}

impl World {
    pub fn new(chats: Vec<Chat>, random_name: Box<dyn FnMut(usize) -> String + Send>) -> Self {
        Self {
            chats: chats
                .into_iter()
                .map(|chat| (chat.id.clone(), chat))
                .collect(),
            pages: Vec::new(),
            browsers: Vec::new(),
            links_changed_at: Duration::ZERO,
            models: Vec::new(),
            config: Default::default(),
            offer: String::new(),
            now: Duration::ZERO,
            timers: Vec::new(),
            next_open: Duration::ZERO,
            next_start: Duration::ZERO,
            random_name,
            before: BTreeMap::new(),
            effects: Vec::new(),
        }
    }

    pub fn configure(&mut self, config: Arc<Config>) {
        if !Arc::ptr_eq(&self.config, &config) {
            let plugins = config.plugins.iter().filter(|(_, plugin)| plugin.enabled);
            let offer = serde_json::json!([
                config.toolset,
                config.read_only,
                config.capabilities,
                config.agents.enabled,
                config.recording.enabled,
                Vec::from_iter(plugins.map(|(name, _)| name)),
            ]);
            self.offer = tabhand_protocol::digest::digest(&offer.to_string());
            self.config = config;
        }
    }

    /// Starts whatever can start now.
    pub fn advance(&mut self) {
        let steps: [fn(&mut Self, &ChatId) -> Option<()>; 8] = [
            Self::renew_primer,
            Self::advance_turn,
            Self::advance_worker,
            Self::advance_goal,
            Self::advance_handoff,
            Self::advance_tab,
            Self::watch_delivery,
            Self::begin_delivery,
        ];
        // Workers first, so that a report reaches its prime's outbox before that is looked at.
        let mut ids: Vec<_> = (self.chats.values())
            .map(|chat| {
                (
                    chat.worker().map_or(u32::MAX, |worker| worker.number),
                    chat.id.clone(),
                )
            })
            .collect();
        ids.sort();
        for (_, id) in &ids {
            for step in steps {
                step(self, id);
            }
        }
    }

    pub fn take_step(&mut self) -> Step {
        Step {
            before: std::mem::take(&mut self.before),
            effects: std::mem::take(&mut self.effects),
        }
    }

    /// Takes back a step that could not be saved.
    pub fn roll_back(&mut self, before: BTreeMap<ChatId, Option<Chat>>) {
        for (id, chat) in before {
            match chat {
                Some(chat) => self.chats.insert(id, chat),
                None => self.chats.remove(&id),
            };
        }
    }

    pub fn chats(&self) -> impl Iterator<Item = &Chat> {
        self.chats.values()
    }

    pub fn get(&self, id: &ChatId) -> Option<&Chat> {
        self.chats.get(id)
    }

    pub fn known(&self, id: &ChatId) -> Result<&Chat> {
        self.get(id).ok_or_else(not_armed)
    }

    pub fn in_conversation(&self, conversation: &ConversationId) -> Option<&Chat> {
        self.chats()
            .find(|chat| chat.conversation.as_ref() == Some(conversation))
    }

    fn ids_where(&self, wanted: impl Fn(&Chat) -> bool) -> Vec<ChatId> {
        self.chats()
            .filter(|chat| wanted(chat))
            .map(|chat| chat.id.clone())
            .collect()
    }

    /// The lead and all that it answers for.
    pub fn team_of(&self, lead: &ChatId) -> Vec<ChatId> {
        self.ids_where(|chat| chat.lead() == lead)
    }

    fn edit(&mut self, id: &ChatId) -> Option<&mut Chat> {
        let chat = self.chats.get_mut(id)?;
        self.before
            .entry(id.clone())
            .or_insert_with(|| Some(chat.clone()));
        Some(chat)
    }

    fn insert(&mut self, chat: Chat) -> ChatId {
        let id = chat.id.clone();
        self.before.entry(id.clone()).or_insert(None);
        self.chats.insert(id.clone(), chat);
        id
    }

    fn remove(&mut self, id: &ChatId) -> Option<Chat> {
        self.edit(id)?;
        self.timers.retain(|(chat, ..)| chat != id);
        self.chats.remove(id)
    }

    /// Whether `holds` has been true, at every look, for `limit`.
    fn lasted(&mut self, id: &ChatId, timer: &'static str, holds: bool, limit: Duration) -> bool {
        let running = self
            .timers
            .iter()
            .position(|(chat, name, _)| *name == timer && chat == id);
        match running {
            None if holds => self.timers.push((id.clone(), timer, self.now)),
            Some(index) if !holds || self.now >= self.timers[index].2 + limit => {
                self.timers.swap_remove(index);
                return holds;
            }
            _ => {}
        }
        false
    }

    fn new_chat(&mut self, arming: Arming, role: Role) -> Chat {
        let tag = loop {
            let tag = (self.random_name)(6);
            if tag.bytes().any(|byte| byte.is_ascii_digit()) {
                break tag;
            }
        };
        Chat::new(ChatId((self.random_name)(12)), tag, arming, role)
    }
}

fn not_armed() -> Error {
    Error::new(
        Code::NotFound,
        "that chat is not armed. `tabhand status` lists those that are.",
    )
}

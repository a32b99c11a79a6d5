//! The state machine and its one entry, [`World::handle`].

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use super::effect::{Commit, Effect, Write};
use super::input::{Answer, Arming, Handled, Ignored, Input};
use super::model::{Chat, Role};
use super::roster::Roster;
use super::timers::{Timer, Timers};
use crate::grammar;
use tabhand_protocol::config::Config;
use tabhand_protocol::digest::digest;
use tabhand_protocol::error::{Error, Result};
use tabhand_protocol::identity::Attested;
use tabhand_protocol::wire::ids::{BrowserId, ChatId, ConversationId};
use tabhand_protocol::wire::page::PageState;

/// Makes up a name of the given length from `a-z0-9`.
pub type RandomName = Box<dyn FnMut(usize) -> String + Send>;

pub(super) struct Page {
    pub id: Attested,
    pub state: PageState,
}

/// Every armed chat, and the browsers and documents that show them.
pub struct World {
    pub(super) roster: Roster,
    /// They stand in the order in which they came to show what they show.
    pub(super) pages: Vec<Page>,
    /// The pages whose tabs this step closes. They come back if it cannot be saved.
    pub(super) closing_pages: Vec<Page>,
    /// The browsers that are paired now. The one used last stands at the end.
    pub(super) browsers: Vec<BrowserId>,
    /// When a browser last paired or left.
    pub(super) links_changed_at: Duration,
    /// The models that the pages' requests have carried, the newest last.
    pub(super) models: Vec<String>,
    /// The window that ChatGPT states for each model. It depends on the browser's account.
    pub(super) stated_windows: BTreeMap<BrowserId, BTreeMap<String, u64>>,
    pub(super) config: Arc<Config>,
    /// A digest of the settings that choose a chat's tools.
    pub(super) tool_settings: String,
    pub(super) now: Duration,
    pub(super) timers: Timers,
    /// No tab opens before this time.
    pub(super) next_open: Duration,
    /// No conversation starts before this time.
    pub(super) next_start: Duration,
    pub(super) random_name: RandomName,
    pub(super) writes: Vec<Write>,
    pub(super) effects: Vec<Effect>,
}

/// What the machine cannot find out for itself.
pub struct Moment {
    /// The time since the daemon started, so that a jump of the wall clock changes nothing.
    pub now: Duration,
    /// `None` keeps the last settings. While the file is broken, refusals must still be delivered.
    pub config: Option<Arc<Config>>,
}

/// What came of one input.
pub struct Step {
    /// An error means that the input was refused, or that the step could not be saved.
    pub answer: Result<Answer>,
    pub effects: Vec<Effect>,
    /// The chats that may look different now, with their leads.
    pub touched: Vec<ChatId>,
}

impl World {
    pub fn new(chats: Vec<Chat>, models: Vec<String>, random_name: RandomName) -> Self {
        Self {
            roster: Roster::new(chats),
            pages: Vec::new(),
            closing_pages: Vec::new(),
            browsers: Vec::new(),
            links_changed_at: Duration::ZERO,
            models,
            stated_windows: BTreeMap::new(),
            config: Arc::default(),
            tool_settings: String::new(),
            now: Duration::ZERO,
            timers: Timers::default(),
            next_open: Duration::ZERO,
            next_start: Duration::ZERO,
            random_name,
            writes: Vec::new(),
            effects: Vec::new(),
        }
    }

    /// Takes one input, starts whatever can start then, and has `save` store all of it in one
    /// transaction. If the input is refused or `save` fails, the step did not happen.
    pub fn handle(
        &mut self,
        moment: Moment,
        input: Input,
        save: impl FnOnce(&Commit) -> Result<()>,
    ) -> Step {
        self.now = moment.now;
        if let Some(config) = moment.config {
            self.configure(config);
        }
        let known_models = self.models.clone();
        let answer = self.take(input).and_then(|answer| {
            self.advance();
            let has_new_model = (self.models.iter()).any(|model| !known_models.contains(model));
            let commit = Commit {
                writes: &self.writes,
                chats: self.roster.changes(),
                models: has_new_model.then_some(&self.models),
            };
            if !commit.is_empty() {
                save(&commit)?;
            }
            Ok(answer)
        });
        self.writes.clear();
        let mut effects = std::mem::take(&mut self.effects);
        if answer.is_err() {
            self.roster.roll_back();
            self.timers.keep_for(|chat| self.roster.get(chat).is_some());
            self.pages.append(&mut self.closing_pages);
            self.models = known_models;
            // Stop must end a job even when that job has filled the disk.
            effects.retain(|effect| matches!(effect, Effect::Interrupt { .. }));
        }
        self.closing_pages.clear();
        let mut touched = self.roster.end_step();
        touched.extend(self.close_idle_teams());
        touched.sort();
        touched.dedup();
        Step {
            answer,
            effects,
            touched,
        }
    }

    fn configure(&mut self, config: Arc<Config>) {
        if !Arc::ptr_eq(&self.config, &config) {
            let plugins = config.plugins.iter().filter(|(_, plugin)| plugin.enabled);
            let settings = serde_json::json!([
                config.toolset,
                config.read_only,
                config.capabilities,
                config.agents.enabled,
                config.recording.enabled,
                Vec::from_iter(plugins.map(|(name, _)| name)),
            ]);
            self.tool_settings = digest(&settings.to_string());
            self.config = config;
        }
    }

    /// Starts whatever can start now. A restart forgets what was in progress, so this also asks
    /// again for whatever a crash has cut off.
    fn advance(&mut self) {
        // Workers go first, so that a report reaches its prime's outbox before that is looked at.
        let order = |chat: &Chat| chat.worker().map_or(u32::MAX, |worker| worker.number);
        let mut ids = Vec::from_iter(self.live_chats().map(|chat| (order(chat), chat.id.clone())));
        ids.sort();
        for (_, id) in &ids {
            // A stage fails only when the chat has ended, and then no later stage applies.
            let _ = self.advance_chat(id);
        }
    }

    fn advance_chat(&mut self, id: &ChatId) -> Handled {
        self.renew_primer(id)?;
        self.watch_turn(id)?;
        self.start_next_batch(id)?;
        self.watch_member(id)?;
        self.advance_goal(id)?;
        self.advance_handoff(id)?;
        self.advance_tab(id)?;
        self.watch_delivery(id)?;
        self.begin_delivery(id)
    }

    pub fn config(&self) -> &Arc<Config> {
        &self.config
    }

    /// The models that the pages' requests have carried, the newest last.
    pub fn models(&self) -> &[String] {
        &self.models
    }

    /// The chats that a tab shows or that have work in hand, with their teams.
    pub fn live_chats(&self) -> impl Iterator<Item = &Chat> {
        self.roster.live()
    }

    /// Every chat, the closed ones too. There may be thousands, so no round of calls uses this.
    pub fn all_chats(&self) -> impl Iterator<Item = &Chat> {
        self.roster.all()
    }

    pub fn get(&self, id: &ChatId) -> Option<&Chat> {
        self.roster.get(id)
    }

    /// The chat, or the error for a user who names one that is not armed.
    pub fn known(&self, id: &ChatId) -> Result<&Chat> {
        self.chat(id).map_err(Error::from)
    }

    pub fn in_conversation(&self, conversation: &ConversationId) -> Option<&Chat> {
        self.roster.in_conversation(conversation)
    }

    /// The lead and all the chats that it answers for.
    pub fn team_of(&self, lead: &ChatId) -> Vec<ChatId> {
        self.roster.team(lead).map(|chat| chat.id.clone()).collect()
    }

    pub(super) fn chat(&self, id: &ChatId) -> Handled<&Chat> {
        self.get(id).ok_or(Ignored::Gone)
    }

    pub(super) fn edit(&mut self, id: &ChatId) -> Handled<&mut Chat> {
        self.roster.edit(id).ok_or(Ignored::Gone)
    }

    pub(super) fn armed_in(&self, conversation: &ConversationId) -> Handled<ChatId> {
        let chat = self.in_conversation(conversation).ok_or(Ignored::Unarmed)?;
        Ok(chat.id.clone())
    }

    pub(super) fn live_ids(&self, wanted: impl Fn(&Chat) -> bool) -> Vec<ChatId> {
        let chats = self.live_chats().filter(|chat| wanted(chat));
        chats.map(|chat| chat.id.clone()).collect()
    }

    pub(super) fn all_ids(&self, wanted: impl Fn(&Chat) -> bool) -> Vec<ChatId> {
        let chats = self.all_chats().filter(|chat| wanted(chat));
        chats.map(|chat| chat.id.clone()).collect()
    }

    pub(super) fn remove(&mut self, id: &ChatId) -> Option<Chat> {
        self.timers.keep_for(|chat| chat != id);
        self.roster.remove(id)
    }

    /// Whether `holds` has been true, at every look, for `limit`.
    pub(super) fn lasted(
        &mut self,
        id: &ChatId,
        timer: Timer,
        holds: bool,
        limit: Duration,
    ) -> bool {
        self.timers.lasted(id, timer, holds, self.now, limit)
    }

    pub(super) fn new_chat(&mut self, arming: Arming, role: Role) -> Chat {
        let tag = self.random_tag(grammar::TAG_CHARS);
        Chat::new(ChatId((self.random_name)(12)), tag, arming, role)
    }

    /// A delivery's id is made this way too, since a model may take it for the tag.
    pub(super) fn random_tag(&mut self, length: usize) -> String {
        loop {
            let name = (self.random_name)(length);
            if grammar::is_tag(&name) {
                return name;
            }
        }
    }
}

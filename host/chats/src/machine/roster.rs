//! Holds the chats. Closed teams are kept apart, so that a step costs the same however many there
//! are, and each step's changes are tracked, so that they can be saved or taken back.

use std::collections::{BTreeMap, HashMap};

use super::effect::ChatChange;
use super::model::Chat;
use tabhand_protocol::wire::ids::{BrowserId, ChatId, ConversationId};

/// A team is live or closed as a whole, and editing one of its chats makes it live.
pub(super) struct Roster {
    live: BTreeMap<ChatId, Chat>,
    closed: HashMap<ChatId, Chat>,
    closed_by_conversation: HashMap<ConversationId, ChatId>,
    /// The members of each closed team, by its lead.
    closed_teams: HashMap<ChatId, Vec<ChatId>>,
    /// The closed chats for which a message waits, by their id.
    waiting: BTreeMap<ChatId, Waiting>,
    /// The chats that this step has touched, as they were before it.
    before: BTreeMap<ChatId, Option<Chat>>,
}

/// A closed chat that has not finished.
pub(super) struct Waiting {
    /// The browser whose badge counts it, unless the user paused it themselves.
    pub troubles: Option<BrowserId>,
}

impl Roster {
    pub fn new(chats: Vec<Chat>) -> Self {
        Self {
            live: (chats.into_iter().map(|chat| (chat.id.clone(), chat))).collect(),
            closed: HashMap::new(),
            closed_by_conversation: HashMap::new(),
            closed_teams: HashMap::new(),
            waiting: BTreeMap::new(),
            before: BTreeMap::new(),
        }
    }

    pub fn live(&self) -> impl Iterator<Item = &Chat> {
        self.live.values()
    }

    pub fn closed(&self) -> impl Iterator<Item = &Chat> {
        self.closed.values()
    }

    pub fn all(&self) -> impl Iterator<Item = &Chat> {
        let mut closed = Vec::from_iter(self.closed());
        // The same inputs must give the same effects in the same order.
        closed.sort_by_key(|chat| &chat.id);
        self.live().chain(closed)
    }

    pub fn waiting(&self) -> &BTreeMap<ChatId, Waiting> {
        &self.waiting
    }

    pub fn get(&self, id: &ChatId) -> Option<&Chat> {
        self.live.get(id).or_else(|| self.closed.get(id))
    }

    pub fn in_conversation(&self, conversation: &ConversationId) -> Option<&Chat> {
        self.live()
            .find(|chat| chat.conversation.as_ref() == Some(conversation))
            .or_else(|| self.get(self.closed_by_conversation.get(conversation)?))
    }

    pub fn team<'a>(&'a self, lead: &ChatId) -> impl Iterator<Item = &'a Chat> {
        let closed = self.closed_teams.get(lead).into_iter().flatten();
        (self.live().filter(move |chat| chat.lead() == lead))
            .chain(closed.filter_map(|id| self.closed.get(id)))
    }

    pub fn edit(&mut self, id: &ChatId) -> Option<&mut Chat> {
        self.reopen(id);
        let chat = self.live.get_mut(id)?;
        (self.before.entry(id.clone())).or_insert_with(|| Some(chat.clone()));
        Some(chat)
    }

    pub fn insert(&mut self, chat: Chat) -> ChatId {
        let id = chat.id.clone();
        self.reopen(chat.lead());
        self.before.entry(id.clone()).or_insert(None);
        self.live.insert(id.clone(), chat);
        id
    }

    pub fn remove(&mut self, id: &ChatId) -> Option<Chat> {
        self.edit(id)?;
        self.live.remove(id)
    }

    /// Makes the chat's team live, if it is closed.
    pub fn reopen(&mut self, id: &ChatId) {
        let team = (self.closed.get(id)).and_then(|chat| self.closed_teams.remove(chat.lead()));
        for member in team.into_iter().flatten() {
            self.waiting.remove(&member);
            if let Some(chat) = self.closed.remove(&member) {
                if let Some(conversation) = &chat.conversation {
                    self.closed_by_conversation.remove(conversation);
                }
                self.live.insert(member, chat);
            }
        }
    }

    /// Closes a live team. Only call this between steps.
    pub fn close(&mut self, lead: &ChatId, members: Vec<ChatId>, waiting: Option<Waiting>) {
        for member in &members {
            if let Some(chat) = self.live.remove(member) {
                let conversation = chat.conversation.clone();
                (self.closed_by_conversation).extend(conversation.zip(Some(member.clone())));
                self.closed.insert(member.clone(), chat);
            }
        }
        self.closed_teams.insert(lead.clone(), members);
        self.waiting.extend(Some(lead.clone()).zip(waiting));
    }

    /// The chats whose stored form this step has changed.
    pub fn changes(&self) -> Vec<ChatChange<'_>> {
        let changes = self.before.iter().map(|(id, before)| ChatChange {
            id,
            before: before.as_ref(),
            after: self.live.get(id),
        });
        let stored = |chat: Option<&Chat>| serde_json::to_vec(&chat).ok();
        changes
            .filter(|change| stored(change.before) != stored(change.after))
            .collect()
    }

    pub fn roll_back(&mut self) {
        for (id, chat) in std::mem::take(&mut self.before) {
            match chat {
                Some(chat) => self.live.insert(id, chat),
                None => self.live.remove(&id),
            };
        }
    }

    /// Gives the chats that the step has touched, and their leads.
    pub fn end_step(&mut self) -> Vec<ChatId> {
        let mut touched = Vec::from_iter(std::mem::take(&mut self.before).into_keys());
        let leads = touched.iter().filter_map(|id| self.get(id).map(Chat::lead));
        touched.extend(Vec::from_iter(leads.cloned()));
        touched
    }
}

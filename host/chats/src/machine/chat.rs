//! What can be told from one chat, and done to it, without looking at any other.

use std::collections::VecDeque;

use super::input::Arming;
use super::model::{Chat, Content, InHand, OutboxItem, Role, Thread, Work, Worker};
use tabhand_protocol::identity::Attested;
use tabhand_protocol::text::clip;
use tabhand_protocol::wire::ids::{BrowserId, ChatId, MessageId, TabId};
use tabhand_protocol::wire::page::Place;

/// This many are enough to recognise any event that a page could still repeat.
const SEEN_MESSAGES: usize = 48;
/// A note past this many replaces the oldest.
const MAX_NOTES: usize = 20;
const MAX_NOTE_CHARS: usize = 2000;
/// The first request and the three latest ones are kept.
const KEPT_REQUESTS: usize = 4;
/// A worker's shared context and task fit in this whole.
const MAX_REQUEST_CHARS: usize = 8200;

impl Chat {
    pub(super) fn new(id: ChatId, tag: String, arming: Arming, role: Role) -> Self {
        Self {
            id,
            role,
            tag,
            folder: arming.folder,
            mode: arming.mode,
            relay: arming.relay,
            conversation: None,
            thread: Thread::default(),
            outbox: Vec::new(),
            next_item: 0,
            delivery: None,
            batches: VecDeque::new(),
            pause: None,
            notice: None,
            warning: None,
            work: Work::default(),
            in_hand: InHand::default(),
        }
    }

    pub(super) fn arming(&self) -> Arming {
        Arming {
            folder: self.folder.clone(),
            mode: self.mode,
            relay: self.relay,
        }
    }

    /// The chat whose folder, mode, pause and message cap this one shares.
    pub fn lead(&self) -> &ChatId {
        match &self.role {
            Role::Prime | Role::Superseded { .. } => &self.id,
            Role::Worker(worker) => &worker.prime,
            Role::Judge { prime, .. } | Role::Successor { prime } => prime,
        }
    }

    /// Whether its only way to call a tool is the connector.
    pub fn needs_app(&self) -> bool {
        !self.relay && !matches!(self.role, Role::Judge { .. })
    }

    pub fn is_prime(&self) -> bool {
        matches!(self.role, Role::Prime)
    }

    pub fn worker(&self) -> Option<&Worker> {
        match &self.role {
            Role::Worker(worker) => Some(worker),
            _ => None,
        }
    }

    pub(super) fn worker_mut(&mut self) -> Option<&mut Worker> {
        match &mut self.role {
            Role::Worker(worker) => Some(worker),
            _ => None,
        }
    }

    /// Only a worker that has given up its slot is not awake.
    pub(super) fn is_awake(&self) -> bool {
        self.worker().is_none_or(Worker::holds_slot)
    }

    /// Whether the user sees it as a chat of its own.
    pub fn is_shown(&self) -> bool {
        matches!(self.role, Role::Prime | Role::Worker(_))
    }

    pub fn is_answering(&self) -> bool {
        self.thread.turn.as_ref().is_some_and(|turn| turn.answering)
    }

    /// Whether its newest turn began with this message.
    pub fn is_turn_of(&self, message: &MessageId) -> bool {
        (self.thread.turn.as_ref()).is_some_and(|turn| turn.message == *message)
    }

    /// Whether a reply to its newest message would run unasked.
    pub(super) fn awaits_reply(&self) -> bool {
        self.thread.turn.as_ref().is_some_and(|turn| !turn.spent)
    }

    /// What a document must show to send this chat's messages.
    pub fn place(&self) -> Place {
        (self.conversation.clone()).map_or(Place::New, |conversation| Place::Chat { conversation })
    }

    pub(super) fn is_leased_to(&self, browser: &BrowserId, tab: TabId) -> bool {
        self.thread.lease.browser.as_ref() == Some(browser) && self.thread.lease.tab == Some(tab)
    }

    pub(super) fn lease_to(&mut self, page: &Attested) {
        if !self.is_leased_to(page.browser(), page.tab()) {
            let lease = &mut self.thread.lease;
            (lease.browser, lease.tab) = (Some(page.browser().clone()), Some(page.tab()));
            (lease.ours, lease.released) = (false, lease.released + 1);
        }
    }

    /// Marks the message as dealt with, and tells whether it was new.
    pub(super) fn see(&mut self, message: &MessageId) -> bool {
        let seen = &mut self.thread.seen;
        if seen.contains(message) {
            return false;
        }
        if seen.len() == SEEN_MESSAGES {
            seen.pop_front();
        }
        seen.push_back(message.clone());
        true
    }

    /// Ends the turn. A reply that still comes for it runs as usual.
    pub(super) fn end_turn(&mut self) {
        if let Some(turn) = &mut self.thread.turn {
            (turn.answering, turn.unwatched) = (false, false);
        }
    }

    /// Ends the turn so that no reply to it runs unasked.
    pub(super) fn spend_turn(&mut self) {
        if let Some(turn) = &mut self.thread.turn {
            (turn.answering, turn.unwatched, turn.spent) = (false, false, true);
        }
    }

    /// Gives up the delivery, which may or may not have left.
    pub(super) fn abandon_delivery(&mut self) {
        if let Some(delivery) = self.delivery.take().filter(|own| !own.rides_along) {
            self.thread.abandoned = Some(delivery.id);
        }
    }

    pub(super) fn push(&mut self, content: Content) {
        self.next_item += 1;
        self.outbox.push(OutboxItem {
            id: self.next_item,
            content,
            failures: 0,
            has_pictures: false,
            editing: false,
        });
    }

    /// Adds words for the model that ride along with the next message.
    pub(super) fn note(&mut self, note: &str) {
        let is_note =
            |item: &&OutboxItem| matches!(item.content, Content::Note(_)) && !self.is_claimed(item);
        let notes = Vec::from_iter(self.outbox.iter().filter(is_note).map(|item| item.id));
        if notes.len() >= MAX_NOTES {
            self.outbox.retain(|item| item.id != notes[0]);
        }
        self.push(Content::Note(clip(note, MAX_NOTE_CHARS)));
    }

    /// Whether a message that may already have left holds this item.
    pub(super) fn is_claimed(&self, item: &OutboxItem) -> bool {
        (self.delivery.as_ref()).is_some_and(|delivery| delivery.items.contains(&item.id))
    }

    /// Whether it is open for editing, or was queued after a message that is.
    pub(super) fn is_held_back(&self, item: &OutboxItem) -> bool {
        matches!(item.content, Content::Queued(_))
            && (self.outbox.iter()).any(|other| other.editing && other.id <= item.id)
    }

    pub fn items(&self, ids: &[u64]) -> Vec<OutboxItem> {
        let items = self.outbox.iter().filter(|item| ids.contains(&item.id));
        items.cloned().collect()
    }

    pub(super) fn drop_items(&mut self, ids: &[u64]) {
        self.outbox.retain(|item| !ids.contains(&item.id));
        self.in_hand.offered.retain(|item, _| !ids.contains(item));
    }

    /// Drops the unclaimed items that `unwanted` picks.
    pub(super) fn withdraw(&mut self, unwanted: impl Fn(&Content) -> bool) {
        let claimed = (self.delivery.as_ref()).map_or(&[][..], |delivery| &delivery.items);
        (self.outbox).retain(|item| claimed.contains(&item.id) || !unwanted(&item.content));
    }

    pub fn unread_letters(&self) -> usize {
        let is_letter = |item: &&OutboxItem| {
            matches!(item.content, Content::Letter { .. } | Content::Queued(_))
        };
        self.outbox.iter().filter(is_letter).count()
    }
}

impl Work {
    pub(super) fn count_call(&mut self, changed: bool) {
        self.called = true;
        self.changed |= changed;
    }

    pub(super) fn keep_request(&mut self, text: &str) {
        if text.trim().is_empty() {
            return;
        }
        if self.requests.len() == KEPT_REQUESTS {
            self.requests.remove(1);
        }
        self.requests.push(clip(text.trim(), MAX_REQUEST_CHARS));
    }
}

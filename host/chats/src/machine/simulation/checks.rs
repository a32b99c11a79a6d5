//! What must hold in every schedule. The checks go by their own ledger of what has happened, since
//! the machine's word for it is what they test.

use std::collections::{BTreeMap, BTreeSet};

use tabhand_protocol::wire::ids::{ChatId, MessageId};
use tabhand_protocol::wire::page::{Ending, PageEvent, Trouble};
use tabhand_protocol::wire::views::{Goal, Pause};

use super::Simulation;
use super::browsers::{TabKey, browser_id, number_of};
use super::chatgpt::{Conversation, Outcome, calls_in};
use super::runtime::Task;
use super::store::row_of;
use crate::machine::{Chat, Effect, Role, Step};

/// A schedule that never comes to these would pass for no good reason.
pub const MUST_REACH: [&str; 21] = [
    "ChatGPT refuses a message",
    "a conversation is barred",
    "a goal is checked",
    "a hand-off is made",
    "a held reply is run",
    "a letter is posted",
    "a limit is met",
    "a message is carried by hand",
    "a page will not send",
    "a paste is refused",
    "a paste is taken",
    "a question is edited",
    "a reply is cut off",
    "a reply is regenerated",
    "a reply is stopped",
    "a save fails",
    "a team is closed beside its twin",
    "a turn dies unseen",
    "a turn fails",
    "a turn offers Work",
    "the user chooses an answer",
];

#[derive(Default)]
pub struct Ledger {
    /// Each letter and report that was accepted, and the chat that it is for.
    pub posted: Vec<(String, ChatId)>,
    /// The text of each reply whose calls were started.
    pub started: BTreeSet<String>,
    /// The text of each reply that the machine knows to be stopped, replaced or written after.
    void: BTreeSet<String>,
    /// The requests that the user made, each with the text of the reply that it overtook.
    pub by_user: BTreeMap<MessageId, Option<String>>,
    /// Those of them that no page has reported.
    pub unheard: BTreeSet<MessageId>,
    /// The leads that a limit or the user has halted, until the user lets them go on.
    pub halted: BTreeSet<ChatId>,
    /// The chats to which the user has spoken.
    pub spoken_to: BTreeSet<ChatId>,
}

/// What the machine held of a tab's chat before the tab reported.
pub struct TabsChat {
    id: ChatId,
    lead: ChatId,
    is_bound: bool,
    report: Option<String>,
}

impl Simulation {
    pub(super) fn before_event(&mut self, key: TabKey) -> Option<TabsChat> {
        self.check_always();
        let shown = self.browsers.tabs[&key].shows.as_ref();
        let bound = shown.and_then(|id| self.world().in_conversation(id));
        let chat = bound.or_else(|| self.world().unbound_in(&browser_id(key.0), key.1))?;
        Some(TabsChat {
            id: chat.id.clone(),
            lead: chat.lead().clone(),
            is_bound: chat.conversation.is_some(),
            report: chat.worker().and_then(|worker| worker.report.clone()),
        })
    }

    /// Enters an event that the machine has acknowledged.
    pub(super) fn after_event(&mut self, key: TabKey, event: &PageEvent, chat: Option<TabsChat>) {
        match (event, &chat) {
            (PageEvent::Shown(_), _) => self.browsers.tab(key).is_known = true,
            (PageEvent::Sent(sent), Some(chat)) => {
                self.ledger.unheard.remove(&sent.message);
                let is_users = !sent.text.starts_with("[tabhand") || sent.text.contains("copy<");
                if sent.regenerate || is_users {
                    let overtaken = self.ledger.by_user.get(&sent.message);
                    self.ledger.void.extend(overtaken.cloned().flatten());
                }
                if is_users && !sent.regenerate {
                    self.ledger.halted.remove(&chat.lead);
                    self.ledger.spoken_to.insert(chat.id.clone());
                }
            }
            (PageEvent::Accepted { conversation, .. }, Some(chat))
                if !chat.is_bound
                    && chat.id == chat.lead
                    && self.world().in_conversation(conversation).is_none() =>
            {
                self.reach("a conversation is barred");
                let is_barred = self.daemon.store.barred.contains(conversation);
                assert!(
                    is_barred,
                    "a conversation in an armed tab is neither bound nor barred"
                );
            }
            (
                PageEvent::Rejected {
                    status: Some(403 | 429),
                    ..
                },
                _,
            ) => {
                self.reach("a limit is met");
                let browser = Some(browser_id(key.0));
                let chats = self.daemon.world.all_chats();
                let of_browser = chats.filter(|chat| chat.thread.lease.browser == browser);
                (self.ledger.halted).extend(of_browser.map(|chat| chat.lead().clone()));
            }
            (
                PageEvent::Trouble {
                    trouble: Trouble::Allowance,
                    ..
                },
                Some(chat),
            ) if chat.is_bound => {
                self.ledger.halted.insert(chat.lead.clone());
            }
            (PageEvent::Reply { reply, .. }, _) if reply.ending == Ending::Stopped => {
                self.ledger.void.insert(reply.text.clone());
            }
            _ => {}
        }
        if let Some(chat) = chat
            && let Some(worker) = self.world().get(&chat.id).and_then(Chat::worker)
            && worker.report != chat.report
        {
            let report = worker
                .report
                .clone()
                .filter(|text| text.starts_with("answer"));
            self.ledger.posted.extend(report.zip(Some(chat.lead)));
        }
    }

    pub(super) fn check_start(&mut self, message: &MessageId) {
        let call = &self.daemon.store.journal[message].calls[0].call;
        let reply = call.arguments["reply"].as_str().unwrap().to_owned();
        assert!(
            !self.ledger.void.contains(&reply),
            "{reply} starts though it was stopped or replaced"
        );
        assert!(self.ledger.started.insert(reply), "a reply runs twice");
    }

    /// Nothing that must outlive a crash is in memory alone.
    pub(super) fn check_store(&self) {
        let chats = self.world().all_chats();
        let rows = BTreeMap::from_iter(chats.map(|chat| (chat.id.clone(), row_of(chat))));
        assert!(
            rows == self.daemon.store.rows,
            "memory and the store differ"
        );
    }

    /// Closing a team changes nothing that can be seen.
    pub(super) fn check_twin(&mut self, step: &Step, twins: &Step) {
        let Some(twin) = &mut self.twin else { return };
        assert_eq!(
            step.effects, twins.effects,
            "a closed team acts differently"
        );
        assert!(
            twin.store.rows == self.daemon.store.rows,
            "a closed team is stored differently"
        );
        let closed = Vec::from_iter(twin.world.roster.closed().map(|chat| chat.id.clone()));
        closed.iter().for_each(|id| twin.world.roster.reopen(id));
        if !closed.is_empty() {
            self.reached.insert("a team is closed beside its twin", 1);
        }
    }

    /// Looks at the effects that are new, and at the chats as they are now.
    pub(super) fn check_always(&mut self) {
        if self
            .tasks
            .iter()
            .any(|task| matches!(task, Task::Effect(_)))
        {
            for task in std::mem::take(&mut self.tasks) {
                let task = match task {
                    Task::Effect(effect) => {
                        self.check_effect(&effect);
                        Task::Checked(effect)
                    }
                    other => other,
                };
                self.tasks.push(task);
            }
        }
        for (key, tab) in &self.browsers.tabs {
            let page = || self.world().page_in(tab.page.browser(), key.1);
            assert!(
                !tab.is_known || page().is_some(),
                "the page of an open tab was dropped"
            );
        }
        self.world()
            .live_chats()
            .for_each(|chat| self.check_chat(chat));
    }

    fn check_effect(&mut self, effect: &Effect) {
        match effect {
            Effect::Send { chat, .. } => {
                let lead = self.world().get(chat).map(Chat::lead);
                let is_halted = lead.is_some_and(|lead| self.ledger.halted.contains(lead));
                assert!(
                    !is_halted,
                    "a message is sent though a limit or the user has halted its chat"
                );
            }
            Effect::CloseTab { browser, tab } => {
                if let Some(tab) = self.browsers.tabs.get_mut(&(number_of(browser), *tab)) {
                    tab.is_known = false;
                }
            }
            _ => {}
        }
    }

    fn check_chat(&self, chat: &Chat) {
        // A reload can lose the only proof of the conversation that the user began in an armed tab.
        let has_lost_proof = chat.conversation.is_none() && chat.thread.launch.is_none();
        assert!(
            chat.pause != Some(Pause::WrongChat) || has_lost_proof,
            "a message went astray"
        );
        if chat.is_prime() {
            let workers = self.world().workers_of(&chat.id).into_iter();
            // Only the user can wake a worker for which no slot is free, by writing to it.
            let at_work = workers.filter(|(chat, worker)| {
                worker.holds_slot() && !self.ledger.spoken_to.contains(&chat.id)
            });
            assert!(
                at_work.count() <= self.config.agents.workers,
                "more workers than slots"
            );
        }
        if let Some(conversation) = &chat.conversation {
            let owner = match &chat.role {
                Role::Superseded { by } => by,
                _ => &chat.id,
            };
            let begun_by = self.chatgpt.conversations[conversation].begun_by.as_ref();
            assert_eq!(begun_by, Some(owner), "bound to another's conversation");
            let first = self.world().in_conversation(conversation).unwrap();
            assert_eq!(first.id, chat.id, "bound twice");
        }
    }

    pub(super) fn check_at_rest(&mut self) {
        self.check_store();
        for (text, addressee) in &self.ledger.posted {
            self.check_arrival(text, addressee);
        }
        for chat in self.world().all_chats() {
            match &chat.role {
                Role::Prime => self.check_nothing_is_left(chat),
                Role::Worker(worker) => {
                    assert!(
                        self.begun_by(&chat.id).count() <= 1,
                        "a worker was opened twice"
                    );
                    let report = format!("Report {{ from: {:?}", worker.name());
                    assert!(
                        self.was_told(&worker.prime, &report)
                            || self.was_told(&worker.prime, UNDELIVERED),
                        "a worker stopped unreported"
                    );
                }
                Role::Judge { .. } | Role::Successor { .. } => panic!("a helper chat is left over"),
                Role::Superseded { .. } => {}
            }
        }
        if (self.world().all_chats()).any(|chat| matches!(chat.role, Role::Superseded { .. })) {
            self.reach("a hand-off is made");
        }
    }

    fn begun_by(&self, chat: &ChatId) -> impl Iterator<Item = &Conversation> {
        let conversations = self.chatgpt.conversations.values();
        conversations.filter(move |one| one.begun_by.as_ref() == Some(chat))
    }

    pub(super) fn was_told(&self, chat: &ChatId, text: &str) -> bool {
        let mut messages = self.begun_by(chat).flat_map(Conversation::messages);
        messages.any(|message| message.contains(text))
    }

    fn check_arrival(&self, text: &str, addressee: &ChatId) {
        let messages = self
            .chatgpt
            .conversations
            .values()
            .flat_map(Conversation::messages);
        let arrivals = messages.filter(|message| message.contains(text)).count();
        assert!(arrivals <= 1, "{text} arrived twice");
        if arrivals == 1 {
            return assert!(
                self.was_told(addressee, text),
                "{text} reached the wrong chat"
            );
        }
        // A worker that stopped early keeps its letters or has failed, and its prime is told.
        let chat = self.chat(addressee);
        let is_kept = format!("{:?}", chat.outbox).contains(text);
        let has_stopped = chat
            .worker()
            .is_some_and(|worker| worker.is_retired() || is_kept);
        assert!(
            has_stopped || self.was_told(addressee, UNDELIVERED),
            "{text} was lost"
        );
    }

    /// The user has attended to every pause, so a prime that is idle now must have finished.
    fn check_nothing_is_left(&self, prime: &Chat) {
        let Some(own) = &prime.conversation else {
            return;
        };
        let conversation = &self.chatgpt.conversations[own];
        // A page that is closed in time takes with it all sign of a request of the user's own.
        let last = conversation.last();
        let is_unheard = self.ledger.unheard.contains(&last.asked.id);
        let is_final = |outcome: &Outcome| matches!(outcome, Outcome::Ended(reply) if reply.ending == Ending::Finished && calls_in(&reply.text).is_empty());
        assert!(
            is_final(&last.outcome) || is_unheard,
            "{} is idle in mid-task, and no pause says why",
            prime.id
        );
        let asked = &last.asked.text;
        let is_brief = asked.contains("BriefRequest") && asked.contains("Results");
        assert!(
            !is_brief,
            "{} is idle after a hand-off in mid-task",
            prime.id
        );
        let goal = prime.work.goal.as_ref().map(|progress| &progress.goal);
        assert!(
            !matches!(goal, Some(Goal::Goal { .. })),
            "{} is idle with its goal unmet",
            prime.id
        );
    }
}

/// What stands in for something that could not be sent in three tries.
const UNDELIVERED: &str = "DELIVERY_FAILED";

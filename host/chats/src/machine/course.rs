//! Tells someone who waits for a chat whether it works, has answered, or cannot go on.

use std::time::Duration;

use super::model::{Chat, FinalAnswer};
use super::view::is_fault;
use super::world::World;
use tabhand_protocol::wire::follow::Halt;
use tabhand_protocol::wire::page::Obstacle;
use tabhand_protocol::wire::views::Activity;

/// A page that loads looks broken for a moment, and its history settles what was in doubt.
const FAULT_PATIENCE: Duration = Duration::from_secs(30);
/// This is enough to restart a browser, or to finish a draft.
const USER_PATIENCE: Duration = Duration::from_secs(300);

#[derive(Clone, Debug, PartialEq)]
pub enum Course {
    Working,
    /// Nothing follows the answer, unless the end of a job wakes the chat.
    Answered(FinalAnswer),
    /// It cannot go on, and that is unlikely to pass once it has lasted for `patience`.
    Hindered {
        halt: Halt,
        worker: Option<String>,
        patience: Duration,
    },
}

impl World {
    pub fn course(&self, chat: &Chat) -> Course {
        let hindered = |halt, patience| Course::Hindered {
            halt,
            worker: None,
            patience,
        };
        let (pause, goal) = (self.pause_of(chat), chat.work.goal.as_ref());
        let is_busy = chat.is_answering()
            || self.has_more_coming(chat)
            || goal.is_some_and(|goal| goal.checking);
        if let Some(held) = &chat.thread.held {
            return hindered(Halt::Held(held.reason), FAULT_PATIENCE);
        }
        // A pause takes nothing from an answer that is there, unless it cuts a goal short.
        if let Some(answer) = &chat.work.answer
            && !is_busy
            && (pause.is_none() || goal.is_none())
        {
            return Course::Answered(answer.clone());
        }
        if let Some(reason) = pause {
            return hindered(Halt::Paused(reason), Duration::ZERO);
        }
        for (member, worker) in self.workers_of(&chat.id) {
            if let Some(reason) = member.pause.filter(|_| worker.holds_slot()) {
                return Course::Hindered {
                    halt: Halt::Paused(reason),
                    worker: Some(worker.name()),
                    patience: Duration::ZERO,
                };
            }
        }
        if !is_busy && !chat.awaits_reply() {
            return hindered(Halt::NoAnswer, Duration::ZERO);
        }
        match self.hindrance(chat) {
            Some((halt, patience)) => hindered(halt, patience),
            None if is_busy => Course::Working,
            None => hindered(Halt::NoAnswer, FAULT_PATIENCE),
        }
    }

    fn hindrance(&self, chat: &Chat) -> Option<(Halt, Duration)> {
        let needs_page = self.needs_page(chat);
        if !self.is_paired(chat) && (needs_page || self.team_is_busy(&chat.id)) {
            return Some((Halt::NoBrowser, USER_PATIENCE));
        }
        if !needs_page {
            return None;
        }
        let Some(page) = self.leaseholder(chat) else {
            let is_loading = chat.thread.lease.tab.is_some() || chat.in_hand.opening;
            let patience = if is_loading {
                USER_PATIENCE
            } else {
                FAULT_PATIENCE
            };
            return Some((Halt::NoTab, patience));
        };
        match self.activity(chat) {
            Activity::Unconfirmed => Some((Halt::Unconfirmed, FAULT_PATIENCE)),
            Activity::Blocked { obstacle } => match obstacle {
                Obstacle::Answering => None,
                Obstacle::LoggedOut => Some((Halt::Blocked(obstacle), Duration::ZERO)),
                _ if is_fault(obstacle) => Some((Halt::Blocked(obstacle), FAULT_PATIENCE)),
                _ => Some((Halt::Blocked(obstacle), USER_PATIENCE)),
            },
            _ => (!page.state.can_read).then_some((Halt::CannotRead, FAULT_PATIENCE)),
        }
    }

    /// Whether it has something to send or to read.
    fn needs_page(&self, chat: &Chat) -> bool {
        chat.awaits_reply() || chat.delivery.is_some() || self.has_news(chat)
    }

    /// Whether its task is unfinished, and no tab shows it or is about to.
    pub fn lacks_tab(&self, chat: &Chat) -> bool {
        let has_tab = chat.thread.lease.tab.is_some()
            || chat.in_hand.opening
            || self.leaseholder(chat).is_some();
        !has_tab && (self.needs_page(chat) || self.has_more_coming(chat))
    }
}

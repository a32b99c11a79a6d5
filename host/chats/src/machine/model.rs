//! What is known about one chat. All but [`Live`] is stored as JSON, so a field added after a
//! release needs a default.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use tabhand_protocol::identity::Identity;
use tabhand_protocol::output::Output;
use tabhand_protocol::wire::ids::{
    BrowserId, ChatId, ConversationId, DeliveryId, DocumentId, MessageId, TabId,
};
use tabhand_protocol::wire::page::Obstacle;
use tabhand_protocol::wire::views::{Goal, HeldReply, Mode, Pause, PlanStep, Warning, WorkerState};

use super::Arming;
use crate::Worktree;

/// Small contexts hold about 40,000 tokens, and the primer must not fall out of one.
const PRIMER_EVERY_TOKENS: u64 = 30_000;
/// Enough to recognise any event that a page could still repeat.
const SEEN_MESSAGES: usize = 48;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Chat {
    pub id: ChatId,
    pub role: Role,
    pub tag: String,
    /// A worker's folder and mode are read from its prime.
    pub folder: PathBuf,
    pub mode: Mode,
    /// Whether it gets the primer, and its replies are searched for calls.
    pub relay: bool,
    pub conversation: Option<ConversationId>,
    #[serde(default)]
    pub thread: Thread,
    #[serde(default)]
    pub outbox: Vec<Item>,
    #[serde(default)]
    pub next_item: u64,
    pub delivery: Option<Delivery>,
    /// Replies whose calls are running or about to, oldest first.
    #[serde(default)]
    pub batches: VecDeque<Batch>,
    pub pause: Option<Pause>,
    pub warning: Option<Warning>,
    #[serde(default)]
    pub work: Work,
    #[serde(skip)]
    pub live: Live,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Role {
    /// Armed by the user.
    Prime,
    Worker(Box<Worker>),
    /// A temporary chat that gives a second opinion on a goal.
    Judge {
        prime: ChatId,
        round: u32,
    },
    /// The new conversation of a hand-off, until its first message is accepted.
    Successor {
        prime: ChatId,
    },
    /// The old conversation of a hand-off. Its calls are refused.
    Superseded {
        by: ChatId,
    },
}

/// What belongs to the conversation, and so stays behind at a hand-off.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Thread {
    pub seat: Seat,
    /// Set when Tabhand opens this chat's tabs itself.
    pub launch: Option<Launch>,
    /// The newest message seen leaving one of its tabs.
    pub turn: Option<Turn>,
    pub held: Option<HeldReply>,
    /// Messages that have been dealt with.
    pub seen: VecDeque<MessageId>,
    /// An estimate of its length.
    pub tokens: u64,
    /// Its length when the primer was last sent.
    pub primed_at: Option<u64>,
    /// Stands for the mode and settings that chose the tools in its primer.
    pub primed_for: String,
    /// Its length when it took over from another.
    pub resumed_at: u64,
    /// Replies in a row that held a malformed call.
    pub corrections: u8,
    /// Learnt from messages that were refused as too long.
    pub max_chars: Option<usize>,
    /// The user carries its messages by copy and paste.
    pub by_hand: bool,
    /// What its requests really carried.
    pub model: Option<String>,
    pub effort: Option<String>,
}

/// Where the chat last spoke, or was opened.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Seat {
    pub browser: Option<BrowserId>,
    pub tab: Option<TabId>,
    /// Tabhand opened the tab and the user has not touched it, so Tabhand may close it.
    pub ours: bool,
    /// Tabs given up so far. It keys the next one, so that asking twice opens one.
    pub released: u32,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Launch {
    pub model: Option<String>,
    pub effort: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Turn {
    pub message: MessageId,
    pub answering: bool,
    /// No further reply to this message runs unasked.
    pub spent: bool,
}

/// What belongs to the task, and so moves on at a hand-off.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Work {
    pub plan: Vec<PlanStep>,
    /// The jobs that the model believes to be running, with their commands.
    pub jobs: BTreeMap<String, String>,
    pub goal: Option<Pursuit>,
    /// Since the last final answer: a call ran; one that could change something succeeded.
    pub called: bool,
    pub changed: bool,
    pub handoff: Option<Handoff>,
    /// A hand-off was cancelled or failed, so none starts by itself.
    pub handoff_declined: bool,
    /// For the whole team.
    pub messages_sent: u64,
    pub auto_messages: u32,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Pursuit {
    pub goal: Goal,
    /// Numbers the checks, so that a late verdict is ignored.
    pub round: u32,
    pub checking: bool,
    /// Turns in a row without progress.
    pub stalls: u8,
    pub last_answer: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Handoff {
    /// Waiting for the turn and its calls to end.
    Draining,
    /// The chat is asked for a brief, and has answered with calls this often.
    Asked {
        refusals: u8,
    },
    /// The chat cannot answer.
    FromRecord,
    Opening {
        successor: ChatId,
    },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Worker {
    pub prime: ChatId,
    pub number: u32,
    pub label: Option<String>,
    pub state: WorkerState,
    /// A digest of the `spawn` that made it, so that repeating the call makes no more.
    pub request: String,
    pub worktree: Option<Worktree>,
    pub report: Option<String>,
    /// Reports that wait for a list of the worktree's changes.
    #[serde(default)]
    pub unsurveyed: Vec<String>,
    /// Its binding to a conversation is gone or contradicted.
    #[serde(default)]
    pub lost: bool,
    #[serde(default)]
    pub files: BTreeSet<PathBuf>,
}

impl Worker {
    pub fn name(&self) -> String {
        format!("worker-{}", self.number)
    }

    pub fn holds_slot(&self) -> bool {
        matches!(
            self.state,
            WorkerState::Invited | WorkerState::Active | WorkerState::Waking
        )
    }

    pub fn is_retired(&self) -> bool {
        matches!(self.state, WorkerState::Finished | WorkerState::Failed)
    }
}

/// One entry of the outbox.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Item {
    pub id: u64,
    pub content: Content,
    #[serde(default)]
    pub failures: u8,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", content = "value", rename_all = "snake_case")]
pub enum Content {
    /// The user's first message.
    Task(String),
    Queued(String),
    /// The results of this reply's calls, which are in the journal.
    Results(MessageId),
    JobEnded {
        job: String,
        report: Output,
    },
    /// From another agent of the team.
    Letter {
        from: String,
        text: String,
    },
    Report {
        from: String,
        text: String,
    },
    /// Tabhand's own words.
    Notice(String),
    /// The same, but it only rides along with other messages.
    Note(String),
    FollowUp(String),
    BriefRequest,
    Brief(String),
}

/// A message on its way into the conversation.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Delivery {
    pub id: DeliveryId,
    pub items: Vec<u64>,
    pub primer: bool,
    pub tab: TabId,
    pub document: DocumentId,
    /// It was added to a message of the user's own.
    pub rides_along: bool,
    /// The request that carried it, once that was seen to leave.
    pub message: Option<MessageId>,
    /// Only a history load or the user can settle it now.
    pub unconfirmed: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Batch {
    pub message: MessageId,
    pub pasted: bool,
    /// It came after the brief was asked for, so each of its calls is refused.
    #[serde(default)]
    pub too_late: bool,
    /// Until its calls are started.
    #[serde(skip)]
    pub caller: Option<Identity>,
}

/// What this daemon has in hand.
#[derive(Clone, Debug, Default)]
pub struct Live {
    pub order: Order,
    /// The text of the delivery.
    pub meant: Option<String>,
    /// The message last copied by hand, in case the clipboard lost it.
    pub copied: Option<String>,
    pub opening: bool,
    pub checking: bool,
    pub briefing: bool,
    pub surveying: bool,
    pub retry_at: Duration,
    /// What stopped the last attempt to send.
    pub blocked: Option<Obstacle>,
    /// Items given to a connector call whose answer has not left yet, and since when.
    pub offered: BTreeMap<u64, Duration>,
    pub last_report_at: Duration,
    /// When it last started a job, or ended a turn with no call.
    pub awaits_job_since: Option<Duration>,
}

/// How far the order to send has come.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Order {
    #[default]
    Unanswered,
    Running,
    Clicked,
}

impl Chat {
    pub(super) fn new(
        id: ChatId,
        tag: String,
        Arming {
            folder,
            mode,
            relay,
        }: Arming,
        role: Role,
    ) -> Self {
        Self {
            id,
            role,
            tag,
            folder,
            mode,
            relay,
            conversation: None,
            thread: Thread::default(),
            outbox: Vec::new(),
            next_item: 0,
            delivery: None,
            batches: VecDeque::new(),
            pause: None,
            warning: None,
            work: Work::default(),
            live: Live::default(),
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

    /// Whether the user sees it as a chat of its own.
    pub fn is_shown(&self) -> bool {
        matches!(self.role, Role::Prime | Role::Worker(_))
    }

    pub fn is_answering(&self) -> bool {
        self.thread.turn.as_ref().is_some_and(|turn| turn.answering)
    }

    pub(super) fn primer_due(&self) -> bool {
        let Thread {
            tokens, primed_at, ..
        } = self.thread;
        let wanted = self.relay && !matches!(self.role, Role::Superseded { .. });
        wanted && primed_at.is_none_or(|at| tokens >= at + PRIMER_EVERY_TOKENS)
    }

    /// Whether it had not been seen before.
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

    /// Ends the turn so that no reply to it runs unasked.
    pub(super) fn spend_turn(&mut self) {
        if let Some(turn) = &mut self.thread.turn {
            (turn.answering, turn.spent) = (false, true);
        }
    }

    pub(super) fn push(&mut self, content: Content) {
        self.next_item += 1;
        self.outbox.push(Item {
            id: self.next_item,
            content,
            failures: 0,
        });
    }

    /// Whether a message that may already have left holds this item.
    pub(super) fn is_claimed(&self, item: &Item) -> bool {
        self.delivery
            .as_ref()
            .is_some_and(|delivery| delivery.items.contains(&item.id))
    }

    /// Drops the unclaimed items that `unwanted` picks.
    pub(super) fn withdraw(&mut self, unwanted: impl Fn(&Content) -> bool) {
        let claimed = self
            .delivery
            .as_ref()
            .map_or(&[][..], |delivery| &delivery.items);
        self.outbox
            .retain(|item| claimed.contains(&item.id) || !unwanted(&item.content));
    }
}

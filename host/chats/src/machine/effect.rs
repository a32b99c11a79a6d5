//! What comes out of a step: what must be stored with it, and the work that follows it.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::input::{LastResult, WrittenCall};
use super::model::Chat;
use crate::Worktree;
use tabhand_protocol::identity::{Attested, Identity};
use tabhand_protocol::output::Image;
use tabhand_protocol::wire::browser::{AlertKind, OpenTab};
use tabhand_protocol::wire::ids::{
    BrowserId, ChatId, ConversationId, DeliveryId, MessageId, TabId,
};
use tabhand_protocol::wire::views::Mode;

/// All that one step stores, in one transaction and in the order of these fields.
pub struct Commit<'a> {
    pub writes: &'a [Write],
    pub chats: Vec<ChatChange<'a>>,
    /// The whole list of models, if it has a new one.
    pub models: Option<&'a [String]>,
}

impl Commit<'_> {
    pub(super) fn is_empty(&self) -> bool {
        self.writes.is_empty() && self.chats.is_empty() && self.models.is_none()
    }
}

/// A new chat has no `before`, and one that was disarmed has no `after`.
pub struct ChatChange<'a> {
    pub id: &'a ChatId,
    pub before: Option<&'a Chat>,
    pub after: Option<&'a Chat>,
}

/// A change to what is stored beside the chats.
#[derive(Clone, Debug)]
pub enum Write {
    /// Enters a reply's calls in the journal. With `held`, they wait for the user's click.
    EnterCalls {
        chat: ChatId,
        message: MessageId,
        calls: Vec<WrittenCall>,
        held: bool,
    },
    /// Lets the calls of a held reply run.
    ReleaseCalls { chat: ChatId, message: MessageId },
    /// Stores the result of a reply's last call.
    FinishCalls {
        chat: ChatId,
        message: MessageId,
        last: Box<LastResult>,
    },
    /// Gives a result to each call of the reply that a dead daemon left without one.
    AbandonCalls { chat: ChatId, message: MessageId },
    /// Keeps pictures for as long as that item is in the outbox.
    KeepPictures {
        chat: ChatId,
        item: u64,
        pictures: Vec<Image>,
    },
    /// Refuses the conversation's calls, since it may be this chat's and nothing proves that.
    BarConversation {
        chat: ChatId,
        conversation: ConversationId,
    },
}

/// Work for the runtime, once the step is saved. Most kinds are answered by a later input.
#[derive(Clone, Debug, PartialEq, strum::IntoStaticStr)]
pub enum Effect {
    /// Opens a tab, and is answered by `TabOpened`.
    OpenTab {
        chat: ChatId,
        browser: BrowserId,
        order: OpenTab,
    },
    CloseTab {
        browser: BrowserId,
        tab: TabId,
    },
    /// Writes the message and has the page send it, and is answered by `SendEnded`.
    Send {
        chat: ChatId,
        delivery: DeliveryId,
        page: Attested,
    },
    /// Runs a journalled reply's calls, and is answered by `BatchEnded`.
    Run {
        chat: ChatId,
        message: MessageId,
        pasted: bool,
        caller: Identity,
    },
    /// Withdraws the approval card and skips the calls that have not started. With `stop`, it also
    /// ends the running call and the chat's jobs.
    Interrupt {
        chat: ChatId,
        stop: bool,
    },
    /// Judges the goal, and is answered by `Checked` or `AskJudge`.
    Check {
        chat: ChatId,
        round: u32,
        answer: String,
    },
    /// Writes a hand-off brief from the record, and is answered by `Briefed`.
    BriefFromRecord {
        chat: ChatId,
    },
    /// Lists what a worker changed, and is answered by `Surveyed`.
    Survey {
        chat: ChatId,
        worktree: Worktree,
        mode: Mode,
    },
    /// Removes a worktree if all its work is merged.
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

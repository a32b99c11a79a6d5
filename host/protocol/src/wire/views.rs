//! What the user sees of chats and approvals, in the extension's pages and on the command line.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::ids::{BrowserId, ChatId, ConversationId, MessageId, TabId};
use super::page::Obstacle;

/// Ordered from the strictest.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, clap::ValueEnum,
)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
pub enum Mode {
    /// Read and search only
    ReadOnly,
    /// Change files (undoable); ask before commands
    Ask,
    /// As ask, but commands run unasked in a sandbox
    Sandboxed,
    /// Never ask
    Auto,
}

impl Mode {
    /// Whether some calls wait for the user's word.
    pub fn asks(self) -> bool {
        self != Self::Auto
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct ChatView {
    pub id: ChatId,
    /// Null until its first message has been accepted.
    pub conversation: Option<ConversationId>,
    /// The conversation's title, or else the start of its task. It is empty before there is one.
    #[serde(default)]
    pub title: String,
    pub folder: String,
    pub mode: Mode,
    #[serde(default)]
    pub access: Access,
    /// False when armed for the connector alone.
    pub relay: bool,
    pub activity: Activity,
    /// Whether a hand-off is under way, which a pause or an approval may hide in `activity`.
    #[serde(default)]
    pub compacting: bool,
    pub browser: Option<BrowserId>,
    /// The tab that holds the lease.
    pub tab: Option<TabId>,
    /// Whether it needs the user for something other than an approval. The badge counts these.
    #[serde(default)]
    pub troubled: bool,
    pub can_read: bool,
    pub can_send: bool,
    /// Whether its page is driven by fallbacks, since selectors have stopped matching.
    pub fallbacks: bool,
    /// ChatGPT's own words about why the chat waits.
    pub notice: Option<String>,
    /// A reply whose calls wait for `chat.run`.
    pub held: Option<HeldReply>,
    pub warning: Option<Warning>,
    /// Why `chat.remind` is on offer.
    #[serde(default)]
    pub reminder: Option<Reminder>,
    /// It is set while the chat runs on another model than it did, or than was asked for.
    pub switched: Option<ModelSwitch>,
    pub plan: Vec<PlanStep>,
    pub queued: Vec<QueuedMessage>,
    pub goal: Option<Goal>,
    /// An estimate of the conversation's length.
    pub context_tokens: u64,
    /// The tokens that its model can see.
    pub context_window: u64,
    /// ChatGPT messages that Tabhand has spent on this chat and its workers.
    pub messages_sent: u64,
    /// Those since the user last wrote or pressed Continue.
    pub auto_messages: u32,
    /// Set on a worker.
    pub prime: Option<ChatId>,
    pub workers: Vec<WorkerView>,
}

/// How a chat's rights differ from what its mode says.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Access {
    pub limit: Option<Limit>,
    /// What the mode would ask about, and the user has allowed for the whole chat.
    pub unasked: Vec<UnaskedKind>,
}

/// What holds a chat back, whatever its mode. The widest comes first.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum Limit {
    FolderRevoked,
    /// The setting `read_only`.
    ReadOnly,
    FolderReadOnly,
    /// `capabilities.command` is off.
    NoCommands,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct UnaskedKind {
    /// For `approvals.forget`.
    pub id: i64,
    pub kind: AskKind,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Activity {
    /// Armed; the primer will be added to the user's next message.
    Ready,
    #[default]
    Idle,
    Answering,
    Running,
    /// A call of the chat, or of one of its workers, waits for its approval.
    Approval,
    Sending,
    /// A message waits, because the page cannot take it now.
    Blocked {
        obstacle: Obstacle,
    },
    /// A message waits, because no tab shows the chat.
    NoTab,
    /// A message may or may not have been sent: `chat.resend` or `chat.skip`.
    Unconfirmed,
    Paused {
        reason: Pause,
    },
    Compacting,
    /// Deciding whether the goal is met.
    Checking,
    /// A worker of which its state says the most, as when it starts or sleeps.
    Worker {
        state: WorkerState,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum Pause {
    /// Pause, Stop or `tabhand stop`.
    User,
    MessageCap,
    RateLimit,
    /// The account has spent its allowance of messages.
    Allowance,
    /// A notice of ChatGPT's keeps Send disabled.
    SendDisabled,
    SafetyBlock,
    LoggedOut,
    Deleted,
    ChatFull,
    /// A turn ended with no answer.
    TurnFailed,
    /// A turn only offered to go on in Work mode.
    OffersWork,
    /// The page is in Work mode.
    WorkMode,
    /// One message got two answers, and the user has not chosen.
    TwoAnswers,
    /// A worker's request carried a model or an effort that nobody asked for.
    WrongLevel,
    /// The model went on writing malformed calls after two corrections.
    Corrections,
    /// A message landed in another conversation than the one meant.
    WrongChat,
    /// No way to send works.
    SendBroken,
    /// Even a short message could not be sent.
    CannotSend,
    /// A goal or loop made no progress in three turns.
    NoProgress,
    /// The goal's check or second opinion could not be had.
    CheckFailed,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum Warning {
    /// The page's request did not carry the text that was typed.
    TextAltered,
    /// The user's first message left without the primer, which follows in a message of its own.
    PrimerLate,
    /// Compact & Resume failed, and this chat works on.
    HandoffFailed,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct ModelSwitch {
    pub from: String,
    pub to: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct HeldReply {
    pub message: MessageId,
    pub reason: HoldReason,
    /// The tool of each call.
    pub tools: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum Reminder {
    /// The first reply to the primer made no call.
    NoCall,
    /// The turn used ChatGPT's own sandbox, and made no call.
    OwnSandbox,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum HoldReason {
    Regenerated,
    /// It answers a message that did not leave this chat's tab.
    SentElsewhere,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(deny_unknown_fields)]
pub struct PlanStep {
    /// One short line
    pub step: String,
    /// How far it is
    pub status: StepStatus,
    /// More about it
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "typescript", ts(optional))]
    pub details: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum StepStatus {
    Pending,
    InProgress,
    Completed,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct QueuedMessage {
    pub id: u64,
    pub text: String,
    /// It is open for editing, and waits with those after it until it is saved or let go.
    #[serde(default)]
    pub editing: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Goal {
    /// Go on until `until` exits 0 or, without it, a second opinion says that `text` is met.
    Goal { text: String, until: Option<String> },
    /// Send `text` after each turn that did work.
    Loop { text: String },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct WorkerView {
    pub chat: ChatId,
    /// `worker-N`.
    pub id: String,
    pub label: Option<String>,
    pub state: WorkerState,
    /// The same as in its own chat's view.
    #[serde(default)]
    pub activity: Activity,
    /// What the page's request really carried.
    pub model: Option<String>,
    pub reasoning_effort: Option<String>,
    pub report: Option<String>,
    pub branch: Option<String>,
    pub conversation: Option<ConversationId>,
    pub tab: Option<TabId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum WorkerState {
    Invited,
    Active,
    Sleeping,
    Waking,
    Finished,
    Failed,
}

/// One card: every call of a message that needs the user's word.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct ApprovalView {
    pub id: u64,
    /// The chat that answers for it: a worker's approvals appear with its prime's. Null for a
    /// connector call that no armed chat made.
    pub chat: Option<ChatId>,
    /// The chat that made the calls: that one, or one of its workers.
    pub asker: Option<ChatId>,
    /// `worker-N`, when a worker asks.
    pub worker: Option<String>,
    pub asks: Vec<Ask>,
    /// What `prefix` would allow for good, with further arguments.
    pub prefixes: Vec<String>,
    /// What it would allow for good just as it is. That answer is on offer unless both are empty.
    pub commands: Vec<String>,
    /// Whether `kind` is on offer.
    pub can_remember_kind: bool,
}

/// One call, shown whole.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Ask {
    pub kind: AskKind,
    pub tool: String,
    /// The folder that a command runs in, or the files that would change.
    pub target: String,
    /// The whole command, diff or arguments.
    pub detail: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum AskKind {
    Command,
    /// Typing into a running command.
    Input,
    /// A change to a dot-file, a dot-folder or `AGENTS.md`.
    GuardedFile,
    /// A delete too large to be undone.
    LargeDelete,
    Desktop,
    Plugin,
    /// A call of a pasted reply, which always asks.
    Pasted,
    /// A command that is to run outside the sandbox.
    Escalation,
    /// Any change to a file, by a connector call that no armed chat made.
    FileChange,
    /// The first read in another approved folder.
    OtherProject,
    /// The first look at the screen.
    Screen,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum Answer {
    Once,
    /// These kinds, in this chat.
    Kind,
    /// These prefixes and commands, in this folder.
    Prefix,
    No,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Remembered {
    pub id: i64,
    #[serde(flatten)]
    pub rule: Rule,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Rule {
    Kind {
        chat: ChatId,
        kind: AskKind,
    },
    Prefix {
        folder: String,
        prefix: String,
    },
    /// This very command, run in this very folder.
    Command {
        folder: String,
        command: String,
    },
    /// This chat may read this other project.
    Folder {
        chat: ChatId,
        folder: String,
    },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct BrowserView {
    pub id: BrowserId,
    pub name: String,
    /// Its chatgpt.com tabs that have reported.
    pub tabs: Vec<TabId>,
}

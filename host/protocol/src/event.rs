//! What has happened in the daemon. A service publishes an event after the fact, and does not know
//! who listens.

use serde::{Deserialize, Serialize};

use crate::call::Call;
use crate::output::Output;
use crate::wire::browser::AlertKind;
use crate::wire::follow::Excerpt;
use crate::wire::ids::{BrowserId, ChatId, ConversationId, MessageId};
use crate::wire::record::{Author, CallSummary};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum Event {
    BrowserPaired {
        browser: BrowserId,
    },
    BrowserLeft {
        browser: BrowserId,
    },
    /// A tab of this browser now shows something else.
    PageChanged {
        browser: BrowserId,
    },

    /// The chat machine took a step, which changed these chats or their workers. There may be none.
    ChatsStepped {
        changed: Vec<ChatId>,
    },
    /// The user stopped or disarmed the chat, so its jobs must end.
    ChatStopped {
        chat: ChatId,
    },
    /// The chat has finished a long task, or cannot go on without the user.
    ChatAlerted {
        chat: ChatId,
        kind: AlertKind,
    },
    /// A message appeared in the conversation of an armed chat.
    MessageSeen(SeenMessage),
    /// A page gave the title of a conversation, which may never have been armed.
    TitleSeen {
        conversation: ConversationId,
        title: String,
    },
    /// A relayed reply's calls entered the journal, or one of them began or ended.
    CallsAdvanced {
        chat: ChatId,
    },
    /// A call of an armed chat reached the dispatcher, by any route.
    CallBegan {
        chat: ChatId,
        number: u64,
        summary: CallSummary,
    },
    /// That call has its result, whose end is in `excerpt`.
    CallEnded {
        chat: ChatId,
        number: u64,
        summary: CallSummary,
        excerpt: Excerpt,
    },
    /// A relayed call did not reach the dispatcher, or a crash hid its end.
    CallNotRun {
        chat: ChatId,
        message: MessageId,
        call: Call,
        output: Box<Output>,
    },

    /// `chat` is the one in which the user answers, if an armed chat asked.
    ApprovalAsked {
        approval: u64,
        chat: Option<ChatId>,
    },
    /// The approval was answered or withdrawn.
    ApprovalClosed {
        approval: u64,
    },
    RememberedApprovalsChanged,

    /// A file tool of this chat, or of one of its workers, changed files.
    FilesChanged {
        chat: ChatId,
    },
    /// The user undid or redid these changes.
    ChangesReplayed {
        changes: Vec<i64>,
    },

    JobStarted {
        job: i64,
        chat: Option<ChatId>,
    },
    /// The job's command has ended, and processes that it started run on.
    JobOutlived {
        job: i64,
    },
    /// The job's last process is gone.
    JobEnded {
        job: i64,
        chat: Option<ChatId>,
    },

    /// Entries of this chat's record were written or deleted. `None` means that old ones expired.
    RecordChanged {
        chat: Option<ChatId>,
    },
    SettingsChanged,
    FoldersChanged,
    SelectorsChanged,
    MascotChanged,
    /// A plugin was added, removed, started or ended, or listed other tools.
    PluginsChanged,
    /// The connector or its tunnel changed state, or served a request.
    ConnectorChanged,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SeenMessage {
    pub chat: ChatId,
    pub conversation: ConversationId,
    pub id: MessageId,
    pub author: Author,
    pub text: String,
    /// Set when the message carries what another chat of the team wrote.
    pub letter: Option<TeamLetter>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TeamLetter {
    pub from: String,
    pub text: String,
}

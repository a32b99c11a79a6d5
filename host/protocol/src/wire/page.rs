//! What a chatgpt.com document reports, and what it is asked to do.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::ids::{ConversationId, DeliveryId, DocumentId, MessageId, TabId};

/// The sender of a content script's message, copied by the service worker from what Chrome attests.
#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Source {
    pub origin: String,
    pub tab: TabId,
    pub frame: u32,
    pub document: DocumentId,
}

/// Parameters of `page.event`. A document sends its events in order and repeats each until it is
/// answered without error or refused as `INVALID_ARGUMENTS`; a repeat is harmless.
#[derive(Debug, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct PageReport {
    pub source: Source,
    pub event: PageEvent,
}

#[derive(Clone, Debug, Deserialize, strum::IntoStaticStr)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum PageEvent {
    /// Sent at the start, on each change, and after each pairing once older events are through.
    Shown(PageState),
    /// A conversation request is leaving the page.
    Sent(Sent),
    /// The request's own stream named its conversation and, in a known chat, went on with no error.
    Accepted {
        message: MessageId,
        conversation: ConversationId,
    },
    /// The request ended before that. `status` is null when no HTTP answer came.
    Rejected {
        message: MessageId,
        status: Option<u16>,
        trouble: Option<Trouble>,
        /// ChatGPT's own words.
        notice: Option<String>,
    },
    /// A live stream, never a history load, tied a `metadata.request_id` to a conversation.
    Evidence {
        conversation: ConversationId,
        request: String,
    },
    /// A turn ended in a stream.
    Reply {
        conversation: ConversationId,
        reply: Reply,
    },
    /// One message got two answers. The one that the user chooses follows as a `Reply`.
    TwoAnswers {
        conversation: ConversationId,
        /// The user's message.
        answers: Option<MessageId>,
    },
    /// A stream, a history load, a rename or the list of chats gave the conversation's title.
    Title {
        conversation: ConversationId,
        title: String,
    },
    /// The page loaded the account's models.
    Models { models: Vec<ModelWindow> },
    /// The page asked ChatGPT to stop answering.
    Stopped { conversation: ConversationId },
    /// The page loaded the newest part of a conversation. Older pages are not reported.
    History(History),
    /// Seen outside the answer to a send: in a dialog, a stream or a history load.
    Trouble {
        conversation: Option<ConversationId>,
        trouble: Trouble,
        /// ChatGPT's own words.
        notice: Option<String>,
    },
    /// The user pressed a key or a button in this document. Reported once.
    Touched,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct PageState {
    pub place: Place,
    /// Why nothing can be sent now. A draft that holds a delivery id is ours, and no obstacle.
    pub obstacle: Option<Obstacle>,
    /// Whether the page's traffic is being observed and understood.
    pub can_read: bool,
    /// Whether the editor or Send was found by a fallback, since no selector matched.
    #[serde(default)]
    pub fallbacks: bool,
    /// The page's own words beside a Send that is disabled.
    pub notice: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct ModelWindow {
    pub slug: String,
    /// The size that ChatGPT states, which is more than a chat can use.
    pub max_tokens: u64,
}

/// What the document shows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Place {
    /// An empty chat, or one whose stream has not named it yet.
    New,
    /// Named by the route or, on a provisional or temporary route, by the stream of the
    /// request that left this view.
    Chat { conversation: ConversationId },
    /// A shared chat, the login page, or anything else.
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum Obstacle {
    Answering,
    /// The user's own text or attachment is in the composer.
    Draft,
    /// An input method is composing.
    Composing,
    /// The next queued message is open for editing. Only the host says this.
    Editing,
    WrongPlace,
    /// Not exactly one visible, writable editor.
    NoEditor,
    /// The editor did not hold the inserted text.
    ReadBack,
    /// No way to send works.
    NoSend,
    /// Send is there, and stays disabled.
    SendDisabled,
    /// The composer is that of Work mode, and could not be switched to Chat.
    WorkMode,
    /// The page offers to log in.
    LoggedOut,
    Upload,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum Trouble {
    TooLong,
    RateLimit,
    /// The account has spent its allowance of messages.
    Allowance,
    /// The turn ran in Work mode.
    WorkMode,
    SafetyBlock,
    ChatFull,
    Deleted,
    LoggedOut,
}

#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Sent {
    /// Null for the first message of a new chat.
    pub conversation: Option<ConversationId>,
    /// The user message that the reply will answer.
    pub message: MessageId,
    pub text: String,
    /// Any action but `next`: the request asks for another answer to an existing message.
    pub regenerate: bool,
    pub model: Option<String>,
    pub effort: Option<String>,
}

#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Reply {
    /// The final assistant message. Null when the turn ended without one.
    pub message: Option<MessageId>,
    /// The user message that began the turn, where the traffic shows it.
    pub answers: Option<MessageId>,
    /// The Markdown source of the final message: no reasoning, commentary or tool output.
    pub text: String,
    pub ending: Ending,
    /// The model that really answered.
    pub model: Option<String>,
    /// ChatGPT's own words about a turn that failed.
    pub notice: Option<String>,
    /// The turn ran code in ChatGPT's own sandbox.
    #[cfg_attr(feature = "typescript", ts(optional))]
    pub used_sandbox: Option<bool>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    Finished,
    /// The answer reached its greatest length.
    CutOff,
    /// The turn has no answer but an offer to go on in Work mode.
    OffersWork,
    Stopped,
    Failed,
}

#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct History {
    pub conversation: ConversationId,
    /// The last 10 user messages of the current branch, oldest first.
    pub user_messages: Vec<UserMessage>,
    /// The answer to the last of them. Null while that turn has not ended.
    pub reply: Option<Reply>,
}

#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct UserMessage {
    pub id: MessageId,
    pub text: String,
}

/// Parameters of `page.addition`.
#[derive(Debug, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct UsersDraft {
    pub source: Source,
    /// What the user is sending, so that the files and skills that it names can come with it.
    #[cfg_attr(feature = "typescript", ts(optional))]
    pub text: Option<String>,
}

/// Parameters of `page.wanted`, which a page asks before it presses a Send that had seemed broken.
/// The answer is `false` if the user has taken the message over meanwhile.
#[derive(Debug, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct IsWanted {
    pub source: Source,
    pub delivery: DeliveryId,
}

/// Parameters of `page.send`. A document clicks at most once for a delivery id, also across a
/// reload of the extension, so the host may repeat the request.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct SendOrder {
    pub tab: TabId,
    pub document: DocumentId,
    pub delivery: DeliveryId,
    /// Checked before inserting and again just before the click.
    pub place: Place,
    /// Holds `[tabhand DELIVERY]`, and has no CR, no NUL and no final newline.
    pub text: String,
    pub attachments: Vec<Attachment>,
    /// A reasoning effort to choose in the picker first, if the page does not show it already.
    /// Failing to is no obstacle.
    pub effort: Option<String>,
    /// Whether to add the mention of Tabhand's connector app. Failing to is no obstacle.
    pub mention_app: bool,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Attachment {
    pub name: String,
    pub mime: String,
    pub base64: String,
}

/// The answer to `page.send`, within 90 s. An error instead means that the outcome is unknown.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum SendOutcome {
    /// Send was clicked, now or earlier.
    Clicked,
    /// Send was not clicked, and nothing of ours is left in the composer.
    Blocked {
        obstacle: Obstacle,
        /// The page's own words beside a Send that is disabled.
        notice: Option<String>,
    },
}

/// The answer to `page.check`. It holds no message text and no id.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct PageCheck {
    /// `classic`, `app` or `unknown`.
    pub shell: String,
    pub can_read: bool,
    /// What stopped a dry insertion, which sends nothing and spares a draft.
    pub obstacle: Option<Obstacle>,
    /// The tab is hidden, so that obstacle may only be its slow timers.
    #[serde(default)]
    pub unsure: bool,
    /// Whether the editor or Send was found by a fallback, since no selector matched.
    #[serde(default)]
    pub fallbacks: bool,
    pub selectors: Vec<SelectorHits>,
    /// How often each shape of stream event was seen: types, operations and key names only.
    pub event_shapes: BTreeMap<String, u32>,
    /// The last turns' traffic and the composer's markup, as lines of JSON for `tests/replay`.
    /// Every text and id in them is replaced.
    #[serde(default)]
    pub capture: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct SelectorHits {
    pub name: String,
    pub hits: u32,
    /// Whether the page, as it is now, should have a match.
    pub expected: bool,
    /// False when an override is not valid CSS.
    pub valid: bool,
}

//! What the host and the extension's service worker say to each other.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::ids::{BrowserId, ChatId, ConversationId, DocumentId, TabId};
use super::page::{PageCheck, SendOrder, SendOutcome};
use super::views::Activity;

/// Parameters of `hello`, the first request on a port. Until it succeeds nothing else is served.
#[derive(Debug, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Hello {
    /// The version in the extension's manifest.
    pub version: String,
    pub browser: BrowserId,
    /// For people: "Chromium 156".
    pub name: String,
    /// The chatgpt.com tabs that are open now.
    pub tabs: Vec<TabId>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Welcome {
    pub version: String,
}

/// Parameters of `tab.gone`: a document ended, by navigation, reload, discard or closing.
#[derive(Debug, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct TabGone {
    pub tab: TabId,
    /// Null when the tab itself was closed.
    pub document: Option<DocumentId>,
}

/// Parameters of `tab.discarded`. The answer says whether a chat needs the tab loaded again.
#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct TabDiscarded {
    pub tab: TabId,
    /// Its id before, since Chrome may give a discarded tab a new one.
    pub was: TabId,
    /// The conversation that its address names.
    pub conversation: Option<ConversationId>,
}

/// A request from the host to the service worker.
pub trait Order: Serialize {
    const METHOD: &str;
    type Answer: serde::de::DeserializeOwned;
}

/// Opens a tab that is never discarded. While the tab opened for `key` exists, it is the answer.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct OpenTab {
    pub key: String,
    pub url: String,
    pub active: bool,
}

impl Order for OpenTab {
    const METHOD: &str = "tab.open";
    type Answer = TabId;
}

/// Closes a tab that the host had opened, unless it is its window's active tab.
#[derive(Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct CloseTab {
    pub tab: TabId,
}

impl Order for CloseTab {
    const METHOD: &str = "tab.close";
    type Answer = ();
}

impl Order for SendOrder {
    const METHOD: &str = "page.send";
    type Answer = SendOutcome;
}

#[derive(Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct CheckPage {
    pub tab: TabId,
}

impl Order for CheckPage {
    const METHOD: &str = "page.check";
    type Answer = PageCheck;
}

/// Answered once the host has heard all that the tab has seen so far: `false` if that takes too long.
#[derive(Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct CatchUp {
    pub tab: TabId,
}

impl Order for CatchUp {
    const METHOD: &str = "page.catch_up";
    type Answer = bool;
}

/// A real round trip, for `doctor`. Answered with the chatgpt.com tabs that are open and awake.
#[derive(Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct ListTabs {}

impl Order for ListTabs {
    const METHOD: &str = "tab.list";
    type Answer = Vec<TabId>;
}

/// A JSON-RPC notification from the host. The service worker passes each to the extension's pages.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(tag = "method", content = "params", rename_all = "snake_case")]
pub enum Notice {
    /// Sent after `hello` and on each change.
    Standing(Standing),
    /// A view is out of date. `chat` narrows it to one chat, where that is known.
    Changed { topic: Topic, chat: Option<ChatId> },
    /// Worth a desktop notification if the tab is hidden.
    Alert {
        kind: AlertKind,
        chat: Option<ChatId>,
        /// That chat's title, which may be empty.
        title: String,
        tab: Option<TabId>,
    },
    /// The overrides in `selectors.json`, by name. Sent after `hello` and on each change.
    Selectors(BTreeMap<String, String>),
    /// A slice of a message too large for one frame. The slices of one message come in order,
    /// with no other message between them; joined, they are its JSON text.
    Part { text: String, last: bool },
    /// The host cannot serve this port, or could not read a frame. `message` names the next step.
    Fault { message: String },
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Standing {
    /// The tabs that show an armed chat.
    pub tabs: Vec<ArmedTab>,
    /// Approvals waiting for an answer.
    pub approvals: usize,
    /// Chats that cannot go on without the user.
    pub troubled: usize,
    /// What those of them that are open wait for, each kind once.
    pub causes: Vec<Activity>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct ArmedTab {
    pub tab: TabId,
    pub chat: ChatId,
    pub tag: String,
    /// When the user sends, hold the send, ask `page.addition` for text, append it, and go on.
    pub addition_due: bool,
    /// Its calls come by the connector, so the user's messages get the app's mention.
    pub mention_app: bool,
    /// The host knows no title for it. The page may have seen one before the chat was armed.
    pub title_due: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum Topic {
    Chats,
    Approvals,
    Timeline,
    Changes,
    Jobs,
    Settings,
    Connector,
    Plugins,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum AlertKind {
    Approval,
    /// A long task ended.
    Finished,
    Halted,
}

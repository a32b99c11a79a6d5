//! Who speaks: a document of a browser, and the caller of a tool.

use std::path::PathBuf;

use crate::error::{Code, Error, Result};
use crate::wire::ids::{BrowserId, ChatId, ConversationId, DocumentId, TabId};
use crate::wire::page::Source;
use crate::wire::views::Mode;

const CHATGPT_ORIGIN: &str = "https://chatgpt.com";

/// A top-level chatgpt.com document, as the browser attests it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Attested {
    browser: BrowserId,
    tab: TabId,
    document: DocumentId,
}

impl Attested {
    pub fn new(browser: BrowserId, source: Source) -> Result<Self> {
        if source.origin != CHATGPT_ORIGIN || source.frame != 0 {
            let message =
                "only the top frame of a chatgpt.com tab can speak for a chat. Nothing ran.";
            return Err(Error::new(Code::UnidentifiedCaller, message));
        }
        let Source { tab, document, .. } = source;
        Ok(Self {
            browser,
            tab,
            document,
        })
    }

    pub fn browser(&self) -> &BrowserId {
        &self.browser
    }

    pub fn tab(&self) -> TabId {
        self.tab
    }

    pub fn document(&self) -> &DocumentId {
        &self.document
    }
}

/// Who is said to be calling. It is plain data: only the daemon's `Caller` carries authority.
#[derive(Clone, Debug, PartialEq)]
pub enum Identity {
    /// Proven by the page's traffic. Its rights are those of the chat armed on it, if any.
    Conversation(ConversationId),
    /// The user pasted this chat's reply, pressed Run on it, or gave it a check to run.
    Vouched(ChatId),
    Unproven(UnprovenCaller),
}

/// A caller with no proof: an MCP client on stdio, or a connector call from a phone.
#[derive(Clone, Debug, PartialEq)]
pub struct UnprovenCaller {
    /// The owner of its jobs: its stdio connection, else its `openai/session`, else a name that all
    /// callers with neither share.
    pub owner: String,
    /// The working directory of `tabhand mcp`.
    pub folder: Option<PathBuf>,
    /// The strictest mode of the armed chats that it might be.
    pub held_to: Option<Mode>,
    /// Whether it came by the connector, and so could be anyone who has the URL.
    pub is_remote: bool,
}

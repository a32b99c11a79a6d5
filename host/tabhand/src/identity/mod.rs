//! Who is calling. Only this module can make a proven [`Caller`]: its fields are private, and each
//! way to one takes evidence from the browser or an act of the user.

mod evidence;

use std::path::PathBuf;

use crate::control::User;
use crate::error::{Code, Error, Result};
use crate::wire::ids::{BrowserId, ChatId, ConversationId, DocumentId, TabId};
use crate::wire::page::Source;
use crate::wire::views::Mode;
pub use evidence::{Claim, Evidence, Finding};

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

    /// The caller behind a conversation that this document's own traffic named.
    pub fn caller(&self, conversation: ConversationId) -> Caller {
        Caller(Identity::Conversation(conversation))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Caller(Identity);

/// What a [`Caller`] is. Anyone can read one, but none can be turned back into a caller.
#[derive(Clone, Debug, PartialEq)]
pub enum Identity {
    /// Proven by the page's traffic. Its rights are those of the chat armed on it, if any.
    Conversation(ConversationId),
    /// The user pasted this chat's reply, pressed Run on it, or gave it a check to run.
    Vouched(ChatId),
    Unproven(Stranger),
}

/// A caller with no proof: an MCP client on stdio, or a connector call from a phone.
#[derive(Clone, Debug, PartialEq)]
pub struct Stranger {
    /// Owns its jobs: names its stdio connection, else its `openai/session`, else all strangers.
    pub owner: String,
    /// The working directory of `tabhand mcp`.
    pub folder: Option<PathBuf>,
    /// The strictest mode of the armed chats that it might be.
    pub held_to: Option<Mode>,
}

impl Caller {
    pub fn unproven(stranger: Stranger) -> Self {
        Self(Identity::Unproven(stranger))
    }

    pub fn vouched(_by: &User, chat: ChatId) -> Self {
        Self(Identity::Vouched(chat))
    }

    /// The chat's own caller, for running the check that its user gave it.
    pub fn checking(chat: &crate::chats::state::Chat) -> Option<Self> {
        chat.work
            .goal
            .as_ref()
            .map(|_| Self(Identity::Vouched(chat.id.clone())))
    }

    pub fn identity(&self) -> &Identity {
        &self.0
    }
}

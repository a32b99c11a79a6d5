//! The record of armed chats, as the extension and `tabhand log` see it.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::ids::{ChatId, ConversationId};
use super::views::PlanStep;
use crate::cause::Cause;
use crate::error::Code;

/// An estimate in o200k tokens. Input is the calls, output their results.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Usage {
    pub input_tokens: u64,
    pub output_tokens: u64,
    pub total_tokens: u64,
    /// What those tokens would cost at API prices. Nobody is charged it.
    pub estimated_usd: f64,
}

/// What a shorter `recording.days` would delete at once.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Expiring {
    pub entries: u64,
    pub chats: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct RecordedChat {
    pub id: ChatId,
    /// The latest, after Compact & Resume.
    pub conversation: Option<ConversationId>,
    /// That conversation's title, or else the start of its first message.
    pub title: String,
    pub folder: String,
    /// Milliseconds since 1970, as are all times here.
    pub updated: i64,
    /// The ChatGPT messages that the user and Tabhand have sent to it.
    #[serde(default)]
    pub messages: u64,
    pub calls: u64,
    pub usage: Usage,
    /// Its oldest entries have gone, for their age or to make room. The totals may count them.
    #[serde(default)]
    pub partly_expired: bool,
    /// Where a search found its text.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "typescript", ts(optional))]
    pub excerpt: Option<String>,
}

#[derive(Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct RecordedChats {
    /// The most recently active first.
    pub chats: Vec<RecordedChat>,
    pub more: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum Author {
    User,
    Tabhand,
    Assistant,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    /// Its reply waits for the user to press Run.
    Held,
    /// It waits for the calls before it, or for the answer to another call's approval.
    Queued,
    /// It waits for its approval.
    Approval,
    /// A command runs for as long as its job does, also after the call has given its result.
    Running,
    Done,
    Failed,
    /// By the user or a setting.
    Refused,
    /// Malformed, or after a failure or a pause.
    Skipped,
    Stopped,
    /// The daemon ended while it ran.
    Unknown,
}

/// A call in one line.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct CallSummary {
    pub tool: String,
    pub target: String,
    pub outcome: Outcome,
    /// Lines.
    pub added: u64,
    pub removed: u64,
    /// The start of its error, as the model was told it.
    pub reason: Option<String>,
    /// That error, for people.
    pub code: Option<Code>,
    pub cause: Option<Box<Cause>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum EntrySummary {
    Message {
        role: Author,
        preview: String,
        /// The member of the team whose letter the preview shows.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        #[cfg_attr(feature = "typescript", ts(optional))]
        from: Option<String>,
    },
    Call(CallSummary),
    Plan {
        preview: String,
    },
}

#[derive(Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct RecordEntry {
    pub id: i64,
    pub summary: EntrySummary,
    /// For `record.image`.
    pub images: Vec<i64>,
}

#[derive(Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct TimelinePage {
    /// The oldest first.
    pub entries: Vec<RecordEntry>,
    /// Whether there are earlier ones.
    pub more: bool,
    /// On the newest page, the calls that have not begun, and so are not in the record yet.
    pub coming: Vec<CallSummary>,
}

#[derive(Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum EntryContent {
    Message {
        role: Author,
        text: String,
    },
    Call {
        tool: String,
        arguments: Value,
        outcome: Outcome,
        /// As the tool gave it, before it was cut to a message's budget.
        result: Option<String>,
        usage: Option<Usage>,
    },
    Plan {
        steps: Vec<PlanStep>,
    },
}

#[derive(Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct WholeEntry {
    pub at: i64,
    #[serde(flatten)]
    pub content: EntryContent,
}

#[derive(Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct RecordedImage {
    pub mime: String,
    pub base64: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum ExportFormat {
    Markdown,
    Json,
}

/// The pieces of an export, joined, are the document.
#[derive(Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct ExportPiece {
    pub text: String,
    /// Ask again with this as `after`. Null on the last piece.
    pub next: Option<i64>,
}

impl Usage {
    pub fn priced(input_tokens: u64, output_tokens: u64) -> Self {
        /// Dollars for a million tokens. The model writes the calls, so those are the dear ones.
        const INPUT_PRICE: f64 = 30.0;
        const OUTPUT_PRICE: f64 = 5.0;

        Self {
            input_tokens,
            output_tokens,
            total_tokens: input_tokens + output_tokens,
            estimated_usd: (input_tokens as f64 * INPUT_PRICE
                + output_tokens as f64 * OUTPUT_PRICE)
                / 1e6,
        }
    }
}

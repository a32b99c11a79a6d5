//! The JSON that the store keeps, defined apart from what crosses the wire.
//!
//! Each definition here mirrors a type that the daemon works with, and alone decides how that type
//! is stored. Renaming a field on the wire therefore leaves stored data readable, and a new field or
//! variant does not compile until its stored form is chosen here. A new field needs a default.

use serde::{Deserialize, Serialize};
use tabhand_chats::stored_output::StoredOutput;
use tabhand_protocol::cause::Cause;
use tabhand_protocol::error::{Code, Result};
use tabhand_protocol::output::Output;
use tabhand_protocol::wire::ids::ChatId;
use tabhand_protocol::wire::record::{Author, CallSummary, EntrySummary, Outcome};
use tabhand_protocol::wire::views::{AskKind, Rule};

/// A value that is kept as JSON in a column of its own.
pub trait Stored: Sized {
    fn to_stored(&self) -> Result<String>;
    fn from_stored(json: &str) -> Result<Self>;
}

macro_rules! stored_as {
    ($($type:ty: $format:ident,)*) => {$(
        impl Stored for $type {
            fn to_stored(&self) -> Result<String> {
                #[derive(Serialize)]
                struct Borrowed<'a>(#[serde(with = "Format")] &'a $type);
                use $format as Format;
                Ok(serde_json::to_string(&Borrowed(self))?)
            }

            fn from_stored(json: &str) -> Result<Self> {
                Ok($format::deserialize(&mut serde_json::Deserializer::from_str(json))?)
            }
        }
    )*};
}

stored_as! {
    Rule: StoredRule,
    EntrySummary: StoredEntrySummary,
    Outcome: StoredOutcome,
    Output: StoredOutput,
}

// Remembered approvals. The column is unique, so equal rules must give equal text.

#[derive(Serialize, Deserialize)]
#[serde(remote = "Rule", tag = "type", rename_all = "snake_case")]
enum StoredRule {
    Kind {
        chat: ChatId,
        #[serde(with = "StoredAskKind")]
        kind: AskKind,
    },
    Prefix {
        folder: String,
        prefix: String,
    },
    Command {
        folder: String,
        command: String,
    },
    Folder {
        chat: ChatId,
        folder: String,
    },
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "AskKind", rename_all = "snake_case")]
enum StoredAskKind {
    Command,
    Input,
    GuardedFile,
    LargeDelete,
    Desktop,
    Plugin,
    Pasted,
    Escalation,
    FileChange,
    OtherProject,
    Screen,
}

// The record. Its queries and indexes name `type`, `outcome`, `preview` and `from`.

#[derive(Serialize, Deserialize)]
#[serde(remote = "EntrySummary", tag = "type", rename_all = "snake_case")]
enum StoredEntrySummary {
    Message {
        #[serde(with = "StoredAuthor")]
        role: Author,
        preview: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        from: Option<String>,
    },
    Call(#[serde(with = "StoredCallSummary")] CallSummary),
    Plan {
        preview: String,
    },
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Author", rename_all = "snake_case")]
enum StoredAuthor {
    User,
    Tabhand,
    Assistant,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "CallSummary")]
struct StoredCallSummary {
    tool: String,
    target: String,
    #[serde(with = "StoredOutcome")]
    outcome: Outcome,
    added: u64,
    removed: u64,
    reason: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    code: Option<Code>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    cause: Option<Box<Cause>>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Outcome", rename_all = "snake_case")]
enum StoredOutcome {
    Held,
    Queued,
    Approval,
    Running,
    Done,
    Failed,
    Refused,
    Skipped,
    Stopped,
    Unknown,
}

#[cfg(test)]
#[path = "formats_tests.rs"]
mod tests;

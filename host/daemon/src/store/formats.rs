//! The JSON that the store keeps, defined apart from what crosses the wire.
//!
//! Each definition here mirrors a type that the daemon works with, and alone decides how that type
//! is stored. Renaming a field on the wire therefore leaves stored data readable, and a new field or
//! variant does not compile until its stored form is chosen here. A new field needs a default.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use tabhand_protocol::error::{Code, Result};
use tabhand_protocol::output::{Image, JobSeen, Output, Rest, Section, Summary, Verdict};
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
    Output: StoredOutput,
}

/// Makes a module for `serde(with)` that stores each item of a list in `$format`.
macro_rules! each {
    ($module:ident: $type:ident as $format:ident) => {
        mod $module {
            use super::{$format as Format, *};

            #[derive(Serialize)]
            struct Borrowed<'a>(#[serde(with = "Format")] &'a $type);
            #[derive(Deserialize)]
            struct Owned(#[serde(with = "Format")] $type);

            pub fn serialize<S: serde::Serializer>(
                items: &[$type],
                out: S,
            ) -> Result<S::Ok, S::Error> {
                out.collect_seq(items.iter().map(Borrowed))
            }

            pub fn deserialize<'de, D: serde::Deserializer<'de>>(
                input: D,
            ) -> Result<Vec<$type>, D::Error> {
                let items = Vec::<Owned>::deserialize(input)?;
                Ok(items.into_iter().map(|Owned(item)| item).collect())
            }
        }
    };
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
}

// The record. Its queries and indexes name `type`, `outcome` and `preview`.

#[derive(Serialize, Deserialize)]
#[serde(remote = "EntrySummary", tag = "type", rename_all = "snake_case")]
enum StoredEntrySummary {
    Message {
        #[serde(with = "StoredAuthor")]
        role: Author,
        preview: String,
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
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Outcome", rename_all = "snake_case")]
enum StoredOutcome {
    Running,
    Done,
    Failed,
    Refused,
    Skipped,
    Stopped,
    Unknown,
}

// The journal's results.

#[derive(Serialize, Deserialize)]
#[serde(remote = "Output")]
struct StoredOutput {
    #[serde(skip)]
    job: Option<JobSeen>,
    #[serde(with = "sections")]
    sections: Vec<Section>,
    #[serde(with = "images")]
    images: Vec<Image>,
    #[serde(skip)]
    structured: Option<Value>,
    #[serde(skip)]
    passed: Option<Vec<Value>>,
    #[serde(with = "StoredVerdict")]
    verdict: Verdict,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    code: Option<Code>,
    #[serde(with = "StoredSummary")]
    summary: Summary,
}

each!(sections: Section as StoredSection);
each!(images: Image as StoredImage);

#[derive(Serialize, Deserialize)]
#[serde(remote = "Section")]
struct StoredSection {
    text: String,
    #[serde(with = "StoredRest")]
    rest: Rest,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Rest", tag = "type", rename_all = "snake_case")]
enum StoredRest {
    Heading,
    Lines { first: u64, advice: String },
    Middle { offset: u64, advice: String },
    Rows { advice: String },
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Image")]
struct StoredImage {
    mime: String,
    base64: String,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Verdict", rename_all = "snake_case")]
enum StoredVerdict {
    Ok,
    Failed,
    Error,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Summary")]
struct StoredSummary {
    target: String,
    added: u64,
    removed: u64,
    change: Option<i64>,
}

#[cfg(test)]
#[path = "formats_tests.rs"]
mod tests;

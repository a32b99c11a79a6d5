//! The stored form of a tool's result, in the journal and in a chat's outbox.
//!
//! These definitions alone decide how a result is stored, so a change to its form on the wire leaves
//! stored data readable. Never change a name here, and give a new field a default.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use tabhand_protocol::cause::Cause;
use tabhand_protocol::error::Code;
use tabhand_protocol::output::{Guidance, Image, JobSeen, Output, Rest, Section, Summary, Verdict};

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

#[derive(Serialize, Deserialize)]
#[serde(remote = "Output")]
pub struct StoredOutput {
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
    #[serde(default, skip_serializing_if = "Option::is_none")]
    cause: Option<Box<Cause>>,
    #[serde(with = "StoredSummary")]
    summary: Summary,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    expendable: bool,
    #[serde(default, with = "guidance", skip_serializing_if = "Vec::is_empty")]
    guidance: Vec<Guidance>,
}

each!(sections: Section as StoredSection);
each!(images: Image as StoredImage);
each!(guidance: Guidance as StoredGuidance);

#[derive(Serialize, Deserialize)]
#[serde(remote = "Guidance")]
struct StoredGuidance {
    text: String,
    short: Option<String>,
}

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
    File {
        path: String,
        cut: String,
        matched: bool,
    },
    Outline {
        needed: bool,
    },
    Lines {
        first: u64,
        advice: String,
    },
    Middle {
        offset: u64,
        advice: String,
    },
    Rows {
        advice: String,
    },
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

//! A tool's result, in a form that can be cut to any budget and still say how to get the rest.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::cause::Cause;
use crate::error::{Code, Error};
use crate::wire::record::Outcome;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Output {
    /// Shown one after another, each from a new line.
    pub sections: Vec<Section>,
    pub images: Vec<Image>,
    /// Never holds less than the text.
    #[serde(skip)]
    pub structured: Option<Value>,
    /// A plugin's own content blocks, which MCP clients get in place of the sections and images.
    #[serde(skip)]
    pub passed: Option<Vec<Value>>,
    pub verdict: Verdict,
    /// Set when the result is one of Tabhand's own errors.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub code: Option<Code>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cause: Option<Box<Cause>>,
    pub summary: Summary,
    /// It is what a command printed that succeeded, and so gives way to other results.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub expendable: bool,
    /// Instructions that come with the result. They are no part of its data.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub guidance: Vec<Guidance>,
    /// The job whose state the result shows.
    #[serde(skip)]
    pub job: Option<JobSeen>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Guidance {
    pub text: String,
    /// What stands for it where there is no room. Without one, it was made to fit.
    pub short: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct JobSeen {
    pub id: String,
    /// It still runs, and has not printed a text that a call was waiting for.
    pub is_open: bool,
    /// How the job stands. It is `None` for a call that only typed into it or stopped it, whose
    /// outcome is its own.
    pub outcome: Option<Outcome>,
    pub exit_code: Option<i32>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    #[default]
    Ok,
    /// The call worked and its command did not. Later changes are skipped; it is not `isError`.
    Failed,
    Error,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Section {
    pub text: String,
    pub rest: Rest,
}

impl Section {
    pub fn is_shown(&self) -> bool {
        self.rest != Rest::Outline { needed: false }
    }
}

/// How a section is cut, and how the model gets what was cut.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Rest {
    /// A heading, or a short answer: cut last, at its end.
    Heading,
    /// The heading of a file, whose text is in the next section that is no heading. If that is cut,
    /// the heading becomes `cut`, with `{lines}` replaced by the lines that stay. A file that a glob
    /// `matched` gives way to one that was named.
    File {
        path: String,
        cut: String,
        matched: bool,
    },
    /// The outline of the file before it. It is shown once it is `needed`, because the file is cut.
    Outline { needed: bool },
    /// One row for each line of a file, from line `first`. The first rows are kept. `advice`
    /// follows them, with `{line}` replaced by the first line left out.
    Lines { first: u64, advice: String },
    /// Output that starts at byte `offset` of a job's. Its two ends are kept. `advice` stands
    /// between them, with `{offset}` replaced by the first byte left out.
    Middle { offset: u64, advice: String },
    /// The first rows are kept, and `advice` follows them.
    Rows { advice: String },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS), ts(rename = "Picture"))]
pub struct Image {
    pub mime: String,
    pub base64: String,
}

/// For one-line cards.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Summary {
    /// The path, query or command.
    pub target: String,
    /// Lines added and removed.
    pub added: u64,
    pub removed: u64,
    /// The change in the undo history, if files changed.
    pub change: Option<i64>,
}

impl Output {
    pub fn text(text: impl Into<String>) -> Self {
        Self::default().with(text, Rest::Heading)
    }

    pub fn with(mut self, text: impl Into<String>, rest: Rest) -> Self {
        self.add(text, rest);
        self
    }

    pub fn add(&mut self, text: impl Into<String>, rest: Rest) {
        let text = text.into();
        self.sections.push(Section { text, rest });
    }

    /// How its call has fared, as the user is told.
    pub fn outcome(&self) -> Outcome {
        if let Some(outcome) = self.job.as_ref().and_then(|job| job.outcome) {
            return outcome;
        }
        match (self.verdict, self.code) {
            (Verdict::Ok, _) => Outcome::Done,
            (_, Some(Code::Skipped | Code::MalformedCall | Code::UnknownTool)) => Outcome::Skipped,
            (
                _,
                Some(
                    Code::ApprovalDenied
                    | Code::ToolDisabled
                    | Code::CompactionInProgress
                    | Code::ConversationSuperseded,
                ),
            ) => Outcome::Refused,
            (_, Some(Code::Cancelled)) => Outcome::Stopped,
            (_, Some(Code::OutcomeUnknown)) => Outcome::Unknown,
            (Verdict::Failed | Verdict::Error, _) => Outcome::Failed,
        }
    }

    /// For a call that typed into its job or stopped it, and so is over whatever the job does next.
    pub fn part_from_job(&mut self) {
        if let Some(job) = &mut self.job {
            job.outcome = None;
        }
    }

    pub fn shown(&self) -> impl Iterator<Item = &Section> {
        self.sections.iter().filter(|section| section.is_shown())
    }

    /// Takes out the guidance, and its bytes from `room`.
    pub fn take_guidance(&mut self, room: &mut usize) -> Vec<String> {
        /// A long text leaves this for the short forms of those after it.
        const SPARED_BYTES: usize = 400;
        let fitting = |Guidance { text, short }| {
            let kept = match short {
                Some(short) if short.len() > *room => return None,
                Some(short) if text.len() + SPARED_BYTES > *room => short,
                _ => text,
            };
            *room = room.saturating_sub(kept.len());
            Some(kept)
        };
        self.guidance.drain(..).filter_map(fitting).collect()
    }

    /// About the memory that it holds.
    pub fn bytes(&self) -> usize {
        let texts = self.sections.iter().map(|section| section.text.len());
        let images = self.images.iter().map(|image| image.base64.len());
        let json = serde_json::to_vec(&(&self.structured, &self.passed)).unwrap_or_default();
        texts.chain(images).sum::<usize>() + json.len()
    }

    /// Drops the rows past `bytes` of a section, and says so. Other sections have limits of their own.
    pub fn keep_rows_within(&mut self, bytes: usize) {
        let mut dropped = 0;
        for Section { text, rest } in &mut self.sections {
            if matches!(rest, Rest::Rows { .. }) {
                dropped += text.drain(text.floor_char_boundary(bytes)..).as_str().len();
            }
        }
        if dropped > 0 {
            self.add(
                format!("[{dropped} more bytes were not kept.]"),
                Rest::Heading,
            );
        }
    }

    pub fn render(&self) -> String {
        let size = self
            .sections
            .iter()
            .map(|section| section.text.len() + 1)
            .sum();
        let mut text = String::with_capacity(size);
        for section in self.shown() {
            if !text.is_empty() && !text.ends_with('\n') {
                text.push('\n');
            }
            text += &section.text;
        }
        text
    }
}

impl From<Error> for Output {
    fn from(error: Error) -> Self {
        Self {
            verdict: Verdict::Error,
            code: Some(error.code),
            cause: error.cause.clone(),
            ..Self::text(error.to_string())
        }
    }
}

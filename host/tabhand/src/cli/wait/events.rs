//! The events of a wait. `--json` prints them as they are, so every name here is public, and
//! `docs/terminal.md` lists them. Add to them, and never rename or remove.

use serde::Serialize;
use serde_json::Value;

use crate::cli::card::Ask;
use crate::cli::exit::Exit;

#[derive(Clone, Debug, Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum WaitEvent {
    Chat {
        chat: String,
        title: String,
        folder: String,
        mode: String,
    },
    Activity {
        activity: String,
        text: String,
    },
    Message {
        worker: Option<String>,
        text: String,
    },
    Plan {
        steps: Vec<Step>,
    },
    CallStarted(Call),
    CallEnded {
        #[serde(flatten)]
        call: Call,
        #[serde(flatten)]
        end: CallEnd,
    },
    ApprovalAsked {
        id: u64,
        worker: Option<String>,
        asks: Vec<Ask>,
    },
    ApprovalClosed {
        id: u64,
    },
    Worker {
        worker: String,
        label: Option<String>,
        state: String,
    },
    Notice {
        text: String,
    },
    Outcome(Outcome),
}

#[derive(Clone, Debug, Serialize)]
pub struct Step {
    pub step: String,
    pub status: String,
}

#[derive(Clone, Debug, Serialize)]
pub struct Call {
    pub id: u64,
    pub worker: Option<String>,
    pub tool: String,
    pub target: String,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct CallEnd {
    pub outcome: String,
    pub added: u64,
    pub removed: u64,
    pub error: Option<String>,
    pub output: String,
    /// What a person is shown of a command that failed.
    #[serde(skip)]
    pub printed: String,
    #[serde(skip)]
    pub exit_code: Option<i32>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Outcome {
    pub status: Status,
    pub exit_code: u8,
    pub chat: Option<String>,
    pub answer: Option<String>,
    pub reason: Option<String>,
    pub text: Option<String>,
    pub files: Vec<File>,
    pub messages: u64,
    pub jobs: Vec<String>,
    pub undo: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Answered,
    GoalReached,
    Failed,
    WrongUsage,
    NeedsUser,
    Interrupted,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct File {
    pub path: String,
    pub status: String,
    pub added: u32,
    pub removed: u32,
    pub undoable: bool,
}

impl Status {
    pub fn exit(self) -> Exit {
        match self {
            Self::Answered | Self::GoalReached => Exit::Done,
            Self::Failed => Exit::Failed,
            Self::WrongUsage => Exit::WrongUsage,
            Self::NeedsUser => Exit::NeedsUser,
            Self::Interrupted => Exit::Interrupted,
        }
    }
}

/// The name that a variant has on the wire.
pub fn name_of(variant: impl Serialize) -> String {
    let name = match serde_json::json!(variant) {
        Value::Object(mut fields) => fields.remove("type").unwrap_or_default(),
        name => name,
    };
    name.as_str().unwrap_or_default().to_owned()
}

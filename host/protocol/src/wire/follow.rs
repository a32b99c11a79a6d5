//! What the daemon streams to a command that follows a chat. The public events of `--json` are made
//! from these, so that these can change.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::page::Obstacle;
use super::record::CallSummary;
use super::views::{ChatView, HoldReason, Pause};

/// The method of the notifications that precede the answer to `chat.follow`.
pub const UPDATE_METHOD: &str = "chat.update";

#[derive(Debug, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Update {
    /// It comes first, and again after each change.
    State(Box<TeamState>),
    /// What the model wrote in one reply, without its calls.
    Said {
        worker: Option<String>,
        text: String,
    },
    CallBegan {
        number: u64,
        worker: Option<String>,
        summary: CallSummary,
    },
    /// A call that never began has no `number`.
    CallEnded {
        number: Option<u64>,
        worker: Option<String>,
        summary: CallSummary,
        excerpt: Excerpt,
    },
}

/// The end of a call's result, where a command says why it failed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Excerpt {
    pub text: String,
    /// The same without the headings, which are written for the model.
    pub printed: String,
    pub exit_code: Option<i32>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TeamState {
    pub view: ChatView,
    /// Each is an `ApprovalView`, which the command line shows without knowing all its fields.
    pub approvals: Vec<Value>,
    /// What keeps the chat from going on, while that may still pass.
    pub hindrance: Option<Halt>,
    /// The commands whose end will wake the chat, once it waits for nothing else.
    pub awaited_jobs: Vec<String>,
    /// The reasoning effort that its page sent in place of the one that was asked for.
    pub other_effort: Option<String>,
}

/// The answer to `chat.follow`.
#[derive(Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Conclusion {
    Answered {
        answer: String,
        met_goal: bool,
        /// The chat's commands that still run.
        jobs: Vec<String>,
    },
    Halted {
        halt: Halt,
        /// Set when it is a worker that cannot go on.
        worker: Option<String>,
    },
}

/// Why a chat does not come to an answer.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(tag = "type", content = "cause", rename_all = "snake_case")]
pub enum Halt {
    Paused(Pause),
    Blocked(Obstacle),
    Held(HoldReason),
    Unconfirmed,
    CannotRead,
    NoTab,
    NoBrowser,
    /// It has nothing to do, and has given no answer.
    NoAnswer,
    Disarmed,
}

//! A call of a tool, by whichever route it came.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

pub type JsonObject = Map<String, Value>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Call {
    pub tool: String,
    pub arguments: JsonObject,
}

/// How far a relayed call has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Stage {
    /// Its reply waits for a click.
    Held,
    Pending,
    Running,
    Ok,
    Failed,
    NotRun,
    /// It was running when the daemon died.
    Unknown,
}

impl std::fmt::Display for Stage {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.serialize(out)
    }
}

//! JSON-RPC 2.0 messages, and the frame that opens a connection to the daemon.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::browser::Notice;
use super::frame::MAX_FRAME_BYTES;
use crate::error::{Code, Error, Result};

/// Half the size at which Chrome closes the port.
const MAX_BROWSER_FRAME_BYTES: usize = 512 << 10;
/// JSON text at most doubles when it is quoted again; the rest is room for the envelope.
const PART_BYTES: usize = MAX_BROWSER_FRAME_BYTES / 2 - 128;

/// A named pipe cannot be half closed, so each side of an MCP connection ends with this byte, which
/// JSON never holds raw: the client's when its input has ended, the daemon's when it owes no more answers.
pub const END_OF_MCP: u8 = 0x04;

/// The environment variable that sets the level of the daemon's log.
pub const LOG_VARIABLE: &str = "TABHAND_LOG";

/// Reads the value of [`LOG_VARIABLE`].
pub fn wants_debug(level: Option<std::ffi::OsString>) -> Result<bool> {
    match level
        .unwrap_or_default()
        .to_string_lossy()
        .trim()
        .to_lowercase()
        .as_str()
    {
        "debug" => Ok(true),
        "" | "info" => Ok(false),
        other => Err(Error::invalid(format!(
            "{LOG_VARIABLE} is {other:?}. Set it to `debug` or `info`, or unset it."
        ))),
    }
}

/// The first frame on the daemon's socket. Its shape never changes, so that any version of the
/// program can ask any other for `status` and `stop`.
#[derive(Debug, Serialize, Deserialize)]
pub struct Opening {
    pub version: String,
    /// The client was started with `TABHAND_LOG=debug`, which a running daemon cannot see otherwise.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub debug_log: bool,
    #[serde(flatten)]
    pub route: Route,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(tag = "route", rename_all = "snake_case")]
pub enum Route {
    Browser,
    Cli,
    /// `tabhand mcp`, with its working directory. One frame answers it; then MCP's lines follow.
    Mcp {
        folder: Option<std::path::PathBuf>,
    },
}

/// A request or notification when it has a method, else a response.
#[derive(Debug, Deserialize)]
pub struct Message {
    #[serde(default)]
    pub id: Value,
    pub method: Option<String>,
    #[serde(default)]
    pub params: Value,
    #[serde(default)]
    result: Value,
    error: Option<Failure>,
}

#[derive(Debug, Deserialize)]
struct Failure {
    message: String,
    #[serde(default)]
    data: Value,
}

impl Message {
    pub fn into_result(self) -> Result<Value> {
        let Some(Failure { message, data }) = self.error else {
            return Ok(self.result);
        };
        let code = Code::deserialize(&data["code"]).unwrap_or(Code::Internal);
        Err(Error::new(code, message))
    }
}

pub fn request(id: u64, method: &str, params: &impl Serialize) -> String {
    json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params }).to_string()
}

/// A client drops its link over a longer message than a frame holds, so that is answered as an error.
pub fn response(id: &Value, result: Result<Value>) -> String {
    let whole = unchecked_response(id, result);
    if whole.len() <= MAX_FRAME_BYTES {
        return whole;
    }
    let message = format!(
        "the answer is over {} MiB, and cannot be shown. Ask for less at a time.",
        MAX_FRAME_BYTES >> 20
    );
    unchecked_response(id, Err(Error::new(Code::TooLarge, message)))
}

fn unchecked_response(id: &Value, result: Result<Value>) -> String {
    let mut response = json!({ "jsonrpc": "2.0", "id": id });
    match result {
        Ok(result) => response["result"] = result,
        Err(Error {
            code,
            message,
            cause,
        }) => {
            let number = match code {
                Code::InvalidArguments => -32602,
                _ => -32000,
            };
            response["error"] = json!({ "code": number, "message": message, "data": { "code": code, "cause": cause } });
        }
    }
    response.to_string()
}

pub fn notification(notice: &Notice) -> String {
    let mut message = json!(notice);
    message["jsonrpc"] = "2.0".into();
    message.to_string()
}

/// One message as frames that the browser accepts.
pub fn parts(json: String) -> Vec<String> {
    if json.len() <= MAX_BROWSER_FRAME_BYTES {
        return vec![json];
    }
    let mut frames = Vec::new();
    let mut rest = json.as_str();
    while !rest.is_empty() {
        let (text, after) = rest.split_at(rest.floor_char_boundary(PART_BYTES));
        rest = after;
        frames.push(notification(&Notice::Part {
            text: text.to_owned(),
            last: rest.is_empty(),
        }));
    }
    frames
}

#[cfg(test)]
#[path = "rpc_tests.rs"]
mod tests;

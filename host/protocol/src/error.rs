//! The one error that reaches a model, the extension or the terminal.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::cause::Cause;

/// Shown in `UPPER_CASE`, and listed with its remedy in `docs/troubleshooting.md`. The extension
/// words each for people, with its message `error_CODE`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS), ts(rename = "ErrorCode"))]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Code {
    // Any call
    InvalidArguments,
    UnknownTool,
    MalformedCall,
    Skipped,
    Cancelled,
    OutcomeUnknown,
    NotFound,
    Busy,
    Timeout,
    Internal,

    // Permission
    ToolDisabled,

    ApprovalDenied,
    WorkspaceRequired,

    // Files
    PathOutsideWorkspace,
    PathHidden,
    ReadOnlyFolder,
    InvalidPath,
    NotAFile,
    NotEmpty,
    TooLarge,
    UnsupportedEncoding,
    InvalidImage,
    InvalidPatch,
    NoMatch,
    AmbiguousMatch,
    FileChanged,
    FileLocked,
    AccessDenied,
    DiskFull,
    IoFailed,
    UndoConflict,
    NotUndoable,

    // The desktop
    DesktopUnavailable,
    DesktopFailed,
    DesktopResultTooLarge,
    ControlsUnavailable,
    WindowNotFound,
    WindowHidden,
    FrameRequired,
    StaleFrame,
    OutOfFrame,
    StaleRef,
    UnknownUiRef,
    BrowserTabChord,
    InputFailed,
    VerifyTimeout,
    PartialBatch,
    // Commands
    CommandFailed,
    ShellNotFound,
    SandboxUnavailable,
    InputRefused,
    ExecSessionUnavailable,
    ExecSessionOwnerMismatch,

    // Plugins
    PluginFailed,
    PluginResultTooLarge,

    // The installation
    ConfigInvalid,
    StoreFailed,
    VersionMismatch,
    Disconnected,
    NoBrowser,
    NotSent,

    // Identity
    UnidentifiedCaller,
    CallerIdentityRequired,
    WorkerIdentityLost,

    // Teams and long tasks
    NoFreeSlot,
    QueueFull,
    UnknownAgent,
    WorkerRetired,
    NotPermitted,
    WorktreeFailed,
    CompactionInProgress,
    ConversationSuperseded,
}

impl fmt::Display for Code {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(out)
    }
}

/// `message` says what happened, what ran, and what to do next.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
#[error("{code}: {message}")]
pub struct Error {
    pub code: Code,
    pub message: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cause: Option<Box<Cause>>,
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        let message = message.into();
        Self {
            code,
            message,
            cause: None,
        }
    }

    /// Gives people more to go by than the code.
    pub fn because(self, cause: Cause) -> Self {
        Self {
            cause: Some(Box::new(cause)),
            ..self
        }
    }

    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(Code::InvalidArguments, message)
    }

    /// Arguments that the caller can mend.
    pub fn unfit(cause: impl fmt::Display) -> Self {
        Self::invalid(format!("{cause}. Nothing ran; mend it and call again."))
    }

    pub fn internal(cause: impl fmt::Display) -> Self {
        let advice = "This is a fault in Tabhand; `tabhand doctor --report` helps to report it.";
        Self::new(Code::Internal, format!("{cause}. {advice}"))
    }
}

impl From<tokio::task::JoinError> for Error {
    fn from(error: tokio::task::JoinError) -> Self {
        Self::internal(error)
    }
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        Self::internal(error)
    }
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        use rusqlite::ErrorCode;
        let advice = match error.sqlite_error_code() {
            Some(ErrorCode::DiskFull) => "Free some disk space, then try again.",
            Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => {
                "The store is damaged: run `tabhand stop`, move the `store` folder aside, and run `tabhand setup`."
            }
            _ => {
                "Check that Tabhand's folder is writable and its disk not full; `tabhand doctor` tests it."
            }
        };
        let message =
            format!("Tabhand's store failed ({error}), and nothing runs unrecorded. {advice}");
        Self::new(Code::StoreFailed, message)
    }
}

/// Reads typed parameters, naming the key that is wrong.
pub fn parse_arguments<'de, T: Deserialize<'de>>(
    value: impl serde::Deserializer<'de>,
) -> Result<T> {
    serde_path_to_error::deserialize(value).map_err(|error| {
        // serde quotes the offending value, which may be a whole file.
        Error::unfit(crate::text::clip(&error.to_string(), 600))
    })
}

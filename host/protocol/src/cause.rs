//! What went wrong, more exactly than an error's code says, for people to read in their language.

use serde::{Deserialize, Serialize};

/// An error's message is English, and is often written for a model. The extension words the cause
/// instead, with its message `cause_NAME`, in which `$1`, `$2` and `$3` stand for the details.
///
/// Results and the record store these, so a name and its details never change.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(tag = "type", content = "details", rename_all = "snake_case")]
pub enum Cause {
    // Any code
    /// The path, name or id that the code's own words are about.
    About(String),

    // Permission
    ReadOnly,
    ReadOnlyMode,
    ReadOnlyFolder,
    /// The dotted key.
    Setting(String),
    NotApprovedInTime,
    Disarmed,
    DesktopInUse,
    StartedByJob,

    // Folders
    NoSuchFolder(String),
    FolderTooWide(String),
    FolderNotUnicode(String),
    PathNotFull(String),
    FolderNotApproved(String),

    // Settings
    /// The file, the line and the parser's words.
    BrokenLine(String, usize, String),
    /// The file, and the system's or the parser's words.
    UnusableFile(String, String),
    EmptiedFile(String),
    /// The dotted key and the parser's words.
    ValueRefused(String, String),
    NoSandbox(String),
    PortTaken(u16, String),
    NotAnAddress(String),

    // Chats
    Settled,
    ArmedAlready,
    NoChatInTab,
    ReplyOvertaken,
    MessageGone,
    EmptyText,
    /// Its characters, and the limit.
    TextTooLong(usize, usize),
    OnlyForPrime,
    NothingSaid,
    EmptyReply,
    ReplyRan,
    ReplyHeld,

    // A new chat's task
    TaskTabClosed,
    TaskUnconfirmed,
    TaskLoggedOut,
    TaskLimited,
    TaskRefused,
    TaskNotice(String),
    TaskInWorkMode,
    TaskPaused,
    TaskBehindDraft,
    TaskWithoutPage,
    TaskNotTaken,

    // The record and the undo history
    Expired,
    SearchTooLong(usize),
    NothingToReplay,

    // A plugin's settings
    UnclosedQuote,
    NotJson(String),
    NoServers,
    /// The longest that a name may be.
    PluginName(usize),
    PluginNameTaken,
    PluginSource,
    PluginUrl,
    PluginHeader(String),
    PluginVariablesForUrl,
    PluginHeadersForCommand,
    PluginOldTransport,
    PluginVariableUnset(String),
    PluginUnfillable(String),
    PluginShape(String),

    // A plugin's faults. Each has the plugin's name first
    PluginMisconfigured(String, String),
    PluginUnstartable(String, String),
    PluginStarting(String),
    PluginIsTabhand(String),
    PluginEnded(String, String),
    PluginStopped(String),
    PluginSilent(String, u64),
    PluginPrinted(String, String),
    PluginSentTooMuch(String),
    PluginUnexpected(String),
    PluginRefused(String, String),
    PluginUnreachable(String, String),

    // Why a plugin's tool is not offered
    PluginDisabled,
    ToolWithdrawn(String),
    ToolName,
    ToolMalformed(String),
    ToolNameIsOurs,
    ToolNameShared(String),
    ToolsFull,
}

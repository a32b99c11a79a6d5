//! What a check can find, for the side panel to say in the user's language.

use serde::{Deserialize, Serialize};

/// The extension words each with its message `finding_NAME`, in which `$1` and `$2` stand for the
/// details. Unless the name ends in `Ok`, that message has the remedy on a second line.
#[derive(Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "DoctorFinding"))]
#[serde(tag = "type", content = "details", rename_all = "snake_case")]
pub enum Finding {
    // The installation
    BinaryOk,
    BinaryUnchecked,
    BinaryMissing,
    BinaryDiffers,
    ExtensionOk,
    ExtensionMissing,
    ExtensionDiffers,
    NoBrowser,
    /// The browser, and the kind of its package.
    BrowserConfined(String, String),
    ManifestOk(String),
    /// The browser, and the command that mends it, as in the next three.
    ManifestMissing(String, String),
    ManifestUnusable(String, String),
    ManifestForOtherExtensions(String, String),
    ManifestForOtherProgram(String, String),
    NativeHostOk,
    NativeHostFails,

    // The daemon
    DaemonOk,
    DaemonDiffers,
    DaemonSilent,
    SettingsOk,
    SettingsBroken,
    StoreOk,
    StoreDamaged,
    StoreUnusable(String),
    FoldersOk,
    NoFolder,
    FolderUnreadable,
    WorktreesKept,
    ShellOk,
    ShellFails,
    SandboxOnOk,
    SandboxOffOk,
    SandboxOnFails,
    SandboxOffFails,

    // The desktop
    /// The part that was tried.
    DesktopOk(String),
    NoDisplay,
    /// The display, and the system's words.
    DisplayUnreachable(String, String),
    Wayland,
    DisplayLacks(String),
    NoAccessibilityBus,
    /// The program to allow, as in the next.
    NoScreenRecording(String),
    NoAccessibility(String),
    ScreenLocked,
    ProgramElevated,

    // Browsers and their pages
    PairingOk,
    /// The extension's folder.
    Unpaired(String),
    ExtensionSilent,
    ReadingUntried,
    SendingUntried,
    TabSilent,
    ReadingOk,
    ReadingFails,
    SendingOk,
    SendingSlow,
    Answering,
    Draft,
    LoggedOut,
    NoEditor,
    TextNotKept,
    NoSend,
    SendDisabled,
    WorkMode,
    UploadFails,
    Fallbacks,
    SelectorsFail,
}

use std::time::Duration;

use crate::{Chord, FrameId, Halt, Point, WindowId};

/// Something that the user must set up before the desktop can be used.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Unavailable {
    #[error("there is no display: DISPLAY was not set when Tabhand started")]
    NoDisplay,
    #[error("the X11 display {display} cannot be opened ({cause})")]
    Unreachable { display: String, cause: String },
    #[error("this is a Wayland session, which lets no program see or drive the windows of others")]
    Wayland,
    #[error("the X server lacks {0}")]
    XServerLacks(&'static str),
    #[error("there is no accessibility bus ({0})")]
    NoAccessibilityBus(String),
    #[error("macOS has not given Tabhand the Screen Recording permission")]
    ScreenRecordingDenied,
    #[error("macOS has not given Tabhand the Accessibility permission")]
    AccessibilityDenied,
    #[error("the screen is locked, shows a system prompt, or belongs to another session")]
    Locked,
    #[error("the active program runs as administrator, so Windows keeps input from it")]
    Elevated,
}

impl Unavailable {
    /// What the user can do about it.
    pub fn remedy(&self) -> String {
        const RESTART: &str = "run `tabhand stop`, then `tabhand status`";
        let grant = |pane| {
            format!(
                "Allow {} in System Settings > Privacy & Security > {pane}, then {RESTART}. \
                 After an upgrade, remove the old entry there and add it again.",
                std::env::current_exe()
                    .unwrap_or_else(|_| "tabhand".into())
                    .display()
            )
        };
        match self {
            Self::NoDisplay | Self::Unreachable { .. } => format!(
                "In a terminal on an X11 desktop, {RESTART}, so that Tabhand starts with that \
                 desktop's DISPLAY and XAUTHORITY."
            ),
            Self::Wayland => format!(
                "Choose an X11 (Xorg) session at the login screen, and in a terminal there {RESTART}."
            ),
            Self::XServerLacks(_) => "Start the X server with it.".to_owned(),
            Self::NoAccessibilityBus(_) => "Install at-spi2-core and log in again. Screenshots \
                                            and coordinates work without it."
                .to_owned(),
            Self::ScreenRecordingDenied => grant("Screen Recording"),
            Self::AccessibilityDenied => grant("Accessibility"),
            Self::Locked => "Unlock the screen or answer the prompt.".to_owned(),
            Self::Elevated => {
                "Switch to another program, or start this one without administrator rights."
                    .to_owned()
            }
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Unavailable(#[from] Unavailable),
    /// The gate said no.
    #[error(transparent)]
    Halted(#[from] Halt),
    #[error("another batch still has the pointer and keyboard")]
    Busy,

    #[error("{what} must be from {min} to {max}")]
    Limit {
        what: &'static str,
        min: i64,
        max: i64,
    },
    #[error("there is no key {0:?}")]
    UnknownKey(String),
    #[error("the text holds the control character {0:?}, which cannot be typed")]
    Untypable(char),
    #[error("{chord} would close, open or leave a tab of the browser window {title:?}")]
    BrowserChord { chord: Chord, title: String },

    #[error("coordinates were given without a frame")]
    FrameRequired,
    #[error("frame {0} is not among those that are kept")]
    FrameExpired(FrameId),
    #[error("since frame {frame} was taken, {change}")]
    FrameChanged {
        frame: FrameId,
        change: &'static str,
    },
    #[error("{point} is outside the frame, which is {width}x{height}")]
    OutOfFrame {
        point: Point,
        width: u32,
        height: u32,
    },
    #[error("that point is on no monitor")]
    OffScreen,

    #[error("no snapshot has a control {0:?}")]
    UnknownRef(String),
    #[error("ref {reference} is stale: {change}")]
    StaleRef {
        reference: String,
        change: &'static str,
    },
    #[error("the program does not publish this window's controls")]
    NoControls,
    #[error("the control is disabled")]
    Disabled,
    #[error("the control has neither an action nor a place on the screen")]
    NotClickable,
    #[error("the control takes no such value")]
    NotSettable,
    #[error("the control did not take the whole value, and now holds {0:?}")]
    ValueDiffers(String),

    #[error("there is no window {0}")]
    WindowNotFound(WindowId),
    #[error("no window is active")]
    NoActiveWindow,
    #[error("no window with {title:?} in its title showed within {} ms", timeout.as_millis())]
    NoWindowTitled { title: String, timeout: Duration },
    #[error("window {0} is minimised or on another workspace")]
    WindowHidden(WindowId),
    #[error("another window stays in front of window {0} at that point")]
    Covered(WindowId),
    #[error("window {0} did not take the focus")]
    FocusRefused(WindowId),
    #[error("the program does not respond")]
    NotResponding,
    #[error("the condition did not hold within {} ms", .0.as_millis())]
    VerifyTimeout(Duration),

    #[error("the system reported: {0}")]
    System(Box<dyn std::error::Error + Send + Sync>),
}

impl Error {
    pub(crate) fn system(cause: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Self {
        Self::System(cause.into())
    }

    /// Refuses a `value` that is outside `range`.
    pub fn unless_within(
        what: &'static str,
        value: impl TryInto<i64>,
        range: std::ops::RangeInclusive<i64>,
    ) -> Result<(), Self> {
        match value.try_into() {
            Ok(value) if range.contains(&value) => Ok(()),
            _ => Err(Self::Limit {
                what,
                min: *range.start(),
                max: *range.end(),
            }),
        }
    }
}

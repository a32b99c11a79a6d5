//! Gives each failure of the desktop its code, and the model's next step.

use tabhand_desktop::{Error as Cause, Refusal, Unavailable};
use tabhand_protocol::error::{Code, Error};

/// For a call that did nothing.
pub fn refused(cause: impl Into<Refusal>) -> Error {
    let Refusal { index, error } = cause.into();
    let place = index
        .map(|index| format!("actions[{index}]: "))
        .unwrap_or_default();
    match error {
        Cause::Halted(halt) => own(halt),
        cause => {
            let (code, next) = advise(&cause);
            Error::new(code, format!("{place}{cause}. Nothing ran. {next}"))
        }
    }
}

/// For a call that says by itself what ran.
pub fn failed(cause: Cause) -> Error {
    match cause {
        Cause::Halted(halt) => {
            let Error { code, message, .. } = own(halt);
            Error::new(
                code,
                message
                    .replace(", so nothing ran", "")
                    .replace(" Nothing ran.", ""),
            )
        }
        cause => {
            let (code, next) = advise(&cause);
            Error::new(code, format!("{cause}. {next}"))
        }
    }
}

/// The error that the gate gave to the engine.
fn own(halt: tabhand_desktop::Halt) -> Error {
    halt.downcast().map_or_else(Error::internal, |error| *error)
}

fn advise(cause: &Cause) -> (Code, String) {
    const LOOK: &str = "Observe again, and go by what you see then.";
    const MEND: &str = "Mend it and call again.";
    const BY_PIXELS: &str = "Use a screenshot and coordinates.";
    let (code, next) = match cause {
        Cause::Unavailable(problem) => {
            let code = match problem {
                Unavailable::NoAccessibilityBus(_) => Code::ControlsUnavailable,
                _ => Code::DesktopUnavailable,
            };
            return (code, format!("Tell the user: {}", problem.remedy()));
        }
        Cause::Halted(_) => (Code::Cancelled, "Wait for the user."),
        Cause::Busy => (Code::Busy, "Observe again in a moment."),
        Cause::Limit { .. } | Cause::Untypable(_) => (Code::InvalidArguments, MEND),
        Cause::UnknownKey(_) => (
            Code::InvalidArguments,
            "Use one character, or ctrl, shift, alt, cmd, enter, tab, esc, space, backspace, delete, \
             insert, home, end, pageup, pagedown, left, right, up, down, menu, printscreen, f1 to f20.",
        ),
        Cause::BrowserChord { .. } => (
            Code::BrowserTabChord,
            "That tab may be this chat's own. Open the page in a window of its own, and click there.",
        ),
        Cause::FrameRequired => (
            Code::FrameRequired,
            "Pass a screenshot's frame as `frameId`.",
        ),
        Cause::FrameExpired(_) | Cause::FrameChanged { .. } => (Code::StaleFrame, LOOK),
        Cause::OutOfFrame { .. } => (
            Code::OutOfFrame,
            "Give pixels of that screenshot, from 0,0.",
        ),
        Cause::OffScreen => (
            Code::OutOfFrame,
            "Use a ref, or bring that part onto the screen.",
        ),
        Cause::UnknownRef(_) => (Code::UnknownUiRef, "Use a ref that `observe` listed."),
        Cause::StaleRef { .. } => (Code::StaleRef, LOOK),
        Cause::NoControls => (Code::ControlsUnavailable, BY_PIXELS),
        Cause::NotClickable | Cause::NotSettable => (Code::InputFailed, BY_PIXELS),
        Cause::Disabled | Cause::ValueDiffers(_) => (Code::InputFailed, LOOK),
        Cause::Covered(_) | Cause::FocusRefused(_) => (
            Code::InputFailed,
            "List the windows: a dialog may need an answer first.",
        ),
        Cause::WindowNotFound(_) | Cause::NoActiveWindow | Cause::NoWindowTitled { .. } => (
            Code::WindowNotFound,
            "List the windows with `observe` {\"what\":\"windows\"}.",
        ),
        Cause::WindowHidden(_) => (Code::WindowHidden, "A `focus` action brings it back."),
        Cause::NotResponding => (Code::Timeout, "Observe again in a moment."),
        Cause::VerifyTimeout(_) => (Code::VerifyTimeout, "Observe before you repeat anything."),
        Cause::System(_) => (Code::DesktopFailed, LOOK),
    };
    (code, next.to_owned())
}

//! Sees the screen and drives other programs, on X11, Windows and macOS.
//!
//! [`Desktop`] remembers what has been shown. Each call opens a [`Session`], which reaches the
//! system through the traits in `platform`; all else is the same on every system.
//! Everything here blocks, so an async program calls it from a blocking thread.

mod action;
mod batch;
mod clipboard;
mod controls;
mod error;
#[cfg(test)]
mod fake;
mod frame;
mod geometry;
mod hands;
mod keys;
mod platform;
mod recent;
mod roles;
mod screenshot;
mod step;
mod verify;
mod wait;

use std::sync::Mutex;
use std::time::Duration;

pub use action::{Action, Button, Need, Route};
pub use batch::{Batch, CaptureRequest, Failure, Outcome, Refusal};
pub use clipboard::ClipboardText;
pub use controls::{Control, Filter, Listing};
pub use error::{Error, Unavailable};
pub use frame::{Frame, FrameId};
pub use geometry::{Point, Rect};
pub use keys::Chord;
pub use platform::{Check, Window, WindowId, health};
pub use screenshot::{Screenshot, Source, Target};
pub use verify::{Condition, Verify};
pub use wait::{Gate, Halt};

/// What lasts between calls. It touches no display, bus or thread until a session uses it.
#[derive(Default)]
pub struct Desktop {
    frames: recent::Recent<Frame>,
    snapshots: recent::Recent<controls::Snapshot>,
    clipboard: clipboard::Clipboard,
    /// Held by the batch that runs: there is only one pointer and one keyboard.
    turn: Mutex<()>,
}

impl Desktop {
    /// Connects anew each time, so that a display that restarted is found again.
    pub fn connect(&self) -> Result<Session<'_>, Error> {
        Ok(Session {
            desktop: self,
            platform: platform::connect()?,
        })
    }
}

/// One call's connection to the desktop.
pub struct Session<'a> {
    desktop: &'a Desktop,
    platform: Box<dyn platform::Platform>,
}

impl Session<'_> {
    /// The windows whose title or program holds `text`, front to back.
    pub fn windows(&self, text: &str) -> Result<Vec<Window>, Error> {
        let mut windows = self.platform.windows()?;
        windows.retain(|window| holds(&window.title, text) || holds(&window.program, text));
        Ok(windows)
    }

    pub fn window(&self, id: WindowId) -> Result<Window, Error> {
        self.find_window(|window| window.id == id)?
            .ok_or(Error::WindowNotFound(id))
    }

    pub fn active_window(&self) -> Result<Option<Window>, Error> {
        self.find_window(|window| window.active)
    }

    /// Waits for a window to show whose title holds `title`.
    pub fn wait_for_window(
        &self,
        title: &str,
        timeout: Duration,
        gate: Gate<'_>,
    ) -> Result<Window, Error> {
        let found = wait::until(timeout, || {
            gate(Some(Need::Screen))?;
            self.find_window(|window| !window.hidden && holds(&window.title, title))
        })?;
        let window = found.ok_or_else(|| Error::NoWindowTitled {
            title: title.to_owned(),
            timeout,
        })?;
        // A new window shows before its program has drawn it or published its controls.
        wait::holds_within(wait::FIRST_CONTROLS, || {
            Ok(!matches!(
                self.platform.root_element(&window),
                Err(Error::NoControls)
            ))
        })?;
        std::thread::sleep(wait::REDRAW);
        self.window(window.id)
    }

    /// `then` as it is now. X11 gives a closed window's id to the next program that starts.
    fn still_open(&self, then: &Window) -> Result<Option<Window>, Error> {
        self.find_window(|now| (now.id, now.pid) == (then.id, then.pid))
    }

    fn find_window(&self, wanted: impl Fn(&Window) -> bool) -> Result<Option<Window>, Error> {
        Ok(self.platform.windows()?.into_iter().find(wanted))
    }
}

/// Whether `part` occurs in `text`, in any letter case.
fn holds(text: &str, part: &str) -> bool {
    text.to_lowercase().contains(&part.to_lowercase())
}

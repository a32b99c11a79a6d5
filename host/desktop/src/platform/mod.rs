//! The little that each system must provide.

#[cfg(any(windows, target_os = "macos"))]
mod enigo_input;
#[cfg(target_os = "macos")]
mod macos;
#[cfg(windows)]
mod windows;
#[cfg(target_os = "linux")]
mod x11;
#[cfg(any(windows, target_os = "macos"))]
mod xcap_screen;

use std::sync::Arc;

use image::RgbImage;

#[cfg(target_os = "macos")]
use self::macos as native;
#[cfg(windows)]
use self::windows as native;
#[cfg(target_os = "linux")]
use self::x11 as native;
use crate::keys::Key;
use crate::{Button, Control, Error, Point, Rect, Unavailable};

pub(crate) use native::connect;

pub type WindowId = u32;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Window {
    pub id: WindowId,
    pub title: String,
    pub program: String,
    pub pid: Option<u32>,
    /// What a picture of the window shows, in desktop units.
    pub bounds: Rect,
    pub active: bool,
    /// Minimised, or on another workspace.
    pub hidden: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Monitor {
    /// In desktop units.
    pub bounds: Rect,
    pub primary: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Axis {
    Horizontal,
    Vertical,
}

pub(crate) trait Platform {
    fn monitors(&self) -> Result<Vec<Monitor>, Error>;
    /// Front to back.
    fn windows(&self) -> Result<Vec<Window>, Error>;
    /// At the monitor's own density.
    fn capture_monitor(&self, monitor: &Monitor) -> Result<RgbImage, Error>;
    /// The window's own pixels, or `None` if they cannot be had. Moves neither it nor the focus.
    fn capture_window(&self, window: &Window) -> Result<Option<RgbImage>, Error>;
    /// Whether a click at `point` would go to `window` or to one of its menus.
    fn reaches(&self, window: &Window, point: Point) -> Result<bool, Error>;
    /// Asks for the window to be restored, raised and focused. That may happen later, or never.
    fn focus(&self, window: &Window) -> Result<(), Error>;
    fn root_element(&self, window: &Window) -> Result<Arc<dyn Element>, Error>;
    fn input(&self) -> Result<Box<dyn Input + '_>, Error>;
}

/// One object of a program's accessibility tree.
pub(crate) trait Element: Send + Sync {
    /// `None` once it has gone. `window` is the one that holds it, as it now is.
    fn describe(&self, window: &Window) -> Result<Option<Control>, Error>;
    fn children(&self) -> Result<Vec<Arc<dyn Element>>, Error>;
    /// Does what a click would do, or returns false if the element has no such action.
    fn press(&self) -> Result<bool, Error>;
    /// Whether a `press` that opens a dialog would leave the program unreadable until that closes.
    fn press_may_block(&self) -> bool {
        false
    }
    /// Replaces the text or number, or returns false if the element does not allow that.
    fn set_value(&self, text: &str) -> Result<bool, Error>;
}

pub(crate) trait Input {
    fn pointer(&self) -> Result<Point, Error>;
    fn move_to(&mut self, point: Point) -> Result<(), Error>;
    fn button(&mut self, button: Button, down: bool) -> Result<(), Error>;
    /// Rightwards or downwards, by notches of the wheel.
    fn scroll(&mut self, axis: Axis, notches: i32) -> Result<(), Error>;
    fn key(&mut self, key: Key, down: bool) -> Result<(), Error>;
    /// Types printable characters, whatever the keyboard layout.
    fn text(&mut self, text: &[char]) -> Result<(), Error>;
    /// Gives the input so far the time to be handled.
    fn settle(&mut self) -> Result<(), Error>;
}

/// One thing that the desktop tools rely on.
#[derive(Debug)]
pub struct Check {
    pub name: &'static str,
    /// What was found, or what is amiss.
    pub outcome: Result<String, Unavailable>,
}

/// Tries what the desktop tools rely on, as this process sees it. Moves nothing, and asks the user
/// for no permission.
pub fn health() -> Vec<Check> {
    native::health()
}

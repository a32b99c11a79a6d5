//! What a batch can do, and the limits of each action.

use std::time::Duration;

use crate::{Chord, Error, Point, WindowId};

/// Typing goes key by key; longer text belongs in a value or on the clipboard.
const MAX_TYPED_CHARS: i64 = 4_000;
pub(crate) const MAX_VALUE_CHARS: i64 = 20_000;
const MAX_COPIED_CHARS: i64 = 100_000;
const MAX_PATH_POINTS: i64 = 64;
const MAX_SCROLL: i64 = 10_000;
/// A batch that waits keeps every other one from the desktop.
pub(crate) const MAX_WAIT_MS: i64 = 10_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Button {
    Left,
    Middle,
    Right,
}

/// Points are in the pixels of the batch's frame.
#[derive(Debug, Clone)]
pub enum Action {
    ClickRef(String),
    SetValue {
        reference: String,
        text: String,
    },
    Click(Point, Button),
    DoubleClick(Point, Button),
    Move(Point),
    Drag(Vec<Point>, Button),
    /// By pixels, rightwards and downwards.
    Scroll {
        at: Point,
        x: i32,
        y: i32,
    },
    Type(String),
    Keypress(Vec<String>),
    Focus(WindowId),
    Wait(Duration),
    ReadClipboard,
    WriteClipboard(String),
}

/// What the user may allow or refuse apart.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Need {
    Screen,
    Control,
    ClipboardRead,
    ClipboardWrite,
}

/// How a step reached the program.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Route {
    Accessibility,
    Pointer,
    Keyboard,
    WindowManager,
    Clipboard,
    Timer,
}

impl Action {
    pub fn need(&self) -> Option<Need> {
        match self.route() {
            Route::Timer => None,
            Route::Clipboard if matches!(self, Self::ReadClipboard) => Some(Need::ClipboardRead),
            Route::Clipboard => Some(Need::ClipboardWrite),
            Route::Accessibility | Route::Pointer | Route::Keyboard | Route::WindowManager => {
                Some(Need::Control)
            }
        }
    }

    /// The route that is tried first.
    pub(crate) fn route(&self) -> Route {
        match self {
            Self::ClickRef(_) | Self::SetValue { .. } => Route::Accessibility,
            Self::Click(..)
            | Self::DoubleClick(..)
            | Self::Move(_)
            | Self::Drag(..)
            | Self::Scroll { .. } => Route::Pointer,
            Self::Type(_) | Self::Keypress(_) => Route::Keyboard,
            Self::Focus(_) => Route::WindowManager,
            Self::Wait(_) => Route::Timer,
            Self::ReadClipboard | Self::WriteClipboard(_) => Route::Clipboard,
        }
    }

    pub(crate) fn points(&self) -> &[Point] {
        match self {
            Self::Click(at, _)
            | Self::DoubleClick(at, _)
            | Self::Move(at)
            | Self::Scroll { at, .. } => std::slice::from_ref(at),
            Self::Drag(path, _) => path,
            _ => &[],
        }
    }

    /// Checks all that can be checked without looking at the desktop.
    pub(crate) fn validate(&self) -> Result<(), Error> {
        let length = |text: &str, max| {
            Error::unless_within("the text's length", text.chars().count(), 0..=max)
        };
        match self {
            Self::SetValue { text, .. } => length(text, MAX_VALUE_CHARS).and(require_typable(text)),
            Self::Type(text) => length(text, MAX_TYPED_CHARS).and(require_typable(text)),
            Self::WriteClipboard(text) => length(text, MAX_COPIED_CHARS),
            Self::Drag(path, _) => {
                Error::unless_within("the number of points", path.len(), 2..=MAX_PATH_POINTS)
            }
            Self::Scroll { x, y, .. } => [x, y].into_iter().try_for_each(|&distance| {
                Error::unless_within("a scroll distance", distance, -MAX_SCROLL..=MAX_SCROLL)
            }),
            Self::Keypress(names) => Chord::parse(names).map(drop),
            Self::Wait(time) => {
                Error::unless_within("a wait in ms", time.as_millis(), 0..=MAX_WAIT_MS)
            }
            Self::ClickRef(_)
            | Self::Click(..)
            | Self::DoubleClick(..)
            | Self::Move(_)
            | Self::Focus(_)
            | Self::ReadClipboard => Ok(()),
        }
    }
}

fn require_typable(text: &str) -> Result<(), Error> {
    let untypable = |&letter: &char| letter.is_control() && !matches!(letter, '\n' | '\r' | '\t');
    text.chars()
        .find(untypable)
        .map_or(Ok(()), |letter| Err(Error::Untypable(letter)))
}

//! Pointer and keyboard on Windows and macOS.

use std::thread::sleep;
use std::time::Duration;

use enigo::{Direction, Enigo, InputError, Keyboard, Mouse, Settings};

use super::{Axis, Input, native};
use crate::keys::Key;
use crate::{Button, Error, Point};

/// Neither system tells when a program has handled its input.
const SETTLE: Duration = Duration::from_millis(80);
/// One macOS event carries 20 UTF-16 units, and an emoji takes two.
const CHARS_PER_EVENT: usize = 10;
/// macOS places a click where it last saw the pointer, and drops text that comes too fast.
const EVENT_PAUSE: Duration = Duration::from_millis(15);
const FUNCTION_KEYS: [enigo::Key; 20] = {
    use enigo::Key::*;
    [
        F1, F2, F3, F4, F5, F6, F7, F8, F9, F10, F11, F12, F13, F14, F15, F16, F17, F18, F19, F20,
    ]
};

/// A key by the system's own number for it.
pub(super) struct Stroke {
    pub code: u16,
    pub shifted: bool,
}

pub(super) struct EnigoInput(Enigo);

impl From<InputError> for Error {
    fn from(error: InputError) -> Self {
        Self::system(error)
    }
}

impl EnigoInput {
    pub fn open() -> Result<Self, Error> {
        native::require_input_allowed()?;
        Enigo::new(&Settings::default())
            .map(Self)
            .map_err(Error::system)
    }
}

/// Both systems drop input that is not allowed without a word, so each press asks first.
fn direction(down: bool) -> Result<Direction, Error> {
    if down {
        native::require_input_allowed().map(|()| Direction::Press)
    } else {
        Ok(Direction::Release)
    }
}

impl Input for EnigoInput {
    fn pointer(&self) -> Result<Point, Error> {
        let (x, y) = self.0.location()?;
        Ok(Point { x, y })
    }

    fn move_to(&mut self, point: Point) -> Result<(), Error> {
        // On Windows, enigo's coordinates span the main monitor only.
        #[cfg(windows)]
        native::move_pointer(point)?;
        #[cfg(not(windows))]
        self.0
            .move_mouse(point.x, point.y, enigo::Coordinate::Abs)?;
        sleep(EVENT_PAUSE);
        Ok(())
    }

    fn button(&mut self, button: Button, down: bool) -> Result<(), Error> {
        let button = match button {
            Button::Left => enigo::Button::Left,
            Button::Middle => enigo::Button::Middle,
            Button::Right => enigo::Button::Right,
        };
        Ok(self.0.button(button, direction(down)?)?)
    }

    fn scroll(&mut self, axis: Axis, notches: i32) -> Result<(), Error> {
        native::require_input_allowed()?;
        let axis = match axis {
            Axis::Horizontal => enigo::Axis::Horizontal,
            Axis::Vertical => enigo::Axis::Vertical,
        };
        Ok(self
            .0
            .scroll(notches * native::SCROLL_UNITS_PER_NOTCH, axis)?)
    }

    fn key(&mut self, key: Key, down: bool) -> Result<(), Error> {
        let direction = direction(down)?;
        if let Some(named) = named(key) {
            return Ok(self.0.key(named, direction)?);
        }
        // enigo's own look-up of a character loses the Shift that it may need.
        let stroke = native::stroke(key).ok_or_else(|| Error::UnknownKey(key.to_string()))?;
        let shift = stroke.shifted.then_some(enigo::Key::Shift);
        let code = Some(enigo::Key::Other(stroke.code.into()));
        let order = if down { [shift, code] } else { [code, shift] };
        Ok(order
            .into_iter()
            .flatten()
            .try_for_each(|key| self.0.key(key, direction))?)
    }

    fn text(&mut self, text: &[char]) -> Result<(), Error> {
        native::require_input_allowed()?;
        for piece in text.chunks(CHARS_PER_EVENT) {
            self.0.text(&piece.iter().collect::<String>())?;
            sleep(EVENT_PAUSE);
        }
        Ok(())
    }

    fn settle(&mut self) -> Result<(), Error> {
        sleep(SETTLE);
        Ok(())
    }
}

/// The keys that enigo names on both systems.
fn named(key: Key) -> Option<enigo::Key> {
    Some(match key {
        Key::Control => enigo::Key::Control,
        Key::Shift => enigo::Key::Shift,
        Key::Alt => enigo::Key::Alt,
        Key::Meta => enigo::Key::Meta,
        Key::Enter => enigo::Key::Return,
        Key::Tab => enigo::Key::Tab,
        Key::Escape => enigo::Key::Escape,
        Key::Backspace => enigo::Key::Backspace,
        Key::Delete => enigo::Key::Delete,
        Key::Home => enigo::Key::Home,
        Key::End => enigo::Key::End,
        Key::PageUp => enigo::Key::PageUp,
        Key::PageDown => enigo::Key::PageDown,
        Key::Left => enigo::Key::LeftArrow,
        Key::Right => enigo::Key::RightArrow,
        Key::Up => enigo::Key::UpArrow,
        Key::Down => enigo::Key::DownArrow,
        Key::Function(number) => *FUNCTION_KEYS.get(usize::from(number) - 1)?,
        Key::Insert | Key::Menu | Key::PrintScreen | Key::Char(_) => return None,
    })
}

//! Types on any layout. X11 sends key codes, not characters, so a character that the layout lacks
//! is put on an unused key for a moment.

use std::collections::HashMap;
use std::time::Duration;

use x11rb::connection::Connection;
use x11rb::protocol::xkb::{self, Group};
use x11rb::protocol::xproto::{self, ConnectionExt as _, Keycode, ModMask};
use xkeysym::Keysym;

use super::display::Display;
use crate::keys::Key;
use crate::{Error, Unavailable};

/// A program looks a key up only when it gets to it, so a borrowed key must stay until then.
const MAX_CATCH_UP: Duration = Duration::from_secs(10);
/// Programs drop this code, since it stands for "no key" in the kernel.
const RESERVED: Keycode = 8;
const LAST_LATIN_1: char = '\u{ff}';
const UNICODE_SYMBOLS: u32 = 0x0100_0000;

#[derive(Clone, Copy)]
struct Stroke {
    code: Keycode,
    shifted: bool,
}

pub(super) struct Keyboard<'a> {
    display: &'a Display,
    layout: HashMap<Keysym, Stroke>,
    unused: Vec<Keycode>,
    /// What is now on the first of the unused keys.
    borrowed: Vec<Keysym>,
    /// How many of the unused keys need clearing at the end.
    touched: usize,
    /// The user's Caps Lock and layout, which are set aside meanwhile.
    locks: (ModMask, Group),
}

impl<'a> Keyboard<'a> {
    pub fn prepare(display: &'a Display) -> Result<Self, Error> {
        xkb::use_extension(&display.x, 1, 0)?.reply()?;
        let state = xkb::get_state(&display.x, xkb::ID::USE_CORE_KBD.into())?.reply()?;
        let mut keyboard = Self {
            display,
            layout: HashMap::new(),
            unused: Vec::new(),
            borrowed: Vec::new(),
            touched: 0,
            locks: (state.locked_mods & ModMask::LOCK, state.locked_group),
        };
        // The server takes the layout from the device that typed last, and XTEST's may differ from
        // the real keyboard's. A key with no meaning makes it switch.
        keyboard.read_layout()?;
        if let Some(&code) = keyboard.unused.first() {
            keyboard.set(code, true).and(keyboard.set(code, false))?;
            keyboard.read_layout()?;
        }
        keyboard.lock((ModMask::default(), Group::M1))?;
        Ok(keyboard)
    }

    fn read_layout(&mut self) -> Result<(), Error> {
        let setup = self.display.x.setup();
        let codes = setup.min_keycode..=setup.max_keycode;
        let map = self
            .display
            .x
            .get_keyboard_mapping(setup.min_keycode, codes.len() as u8)?
            .reply()?;
        self.layout.clear();
        self.unused.clear();
        for (code, symbols) in codes.zip(map.keysyms.chunks(map.keysyms_per_keycode.max(1).into()))
        {
            if code != RESERVED && symbols.iter().all(|&symbol| symbol == x11rb::NO_SYMBOL) {
                self.unused.push(code);
            }
            for (&symbol, shifted) in symbols.iter().zip([false, true]) {
                self.layout
                    .entry(Keysym::new(symbol))
                    .or_insert(Stroke { code, shifted });
            }
        }
        Ok(())
    }

    pub fn key(&mut self, key: Key, down: bool) -> Result<(), Error> {
        self.press(self.symbol(key), down)
    }

    pub fn text(&mut self, text: &[char]) -> Result<(), Error> {
        for &letter in text {
            self.key(Key::Char(letter), true)?;
            self.key(Key::Char(letter), false)?;
        }
        self.free_borrowed()
    }

    /// Toolkits disagree on some of X11's older symbols, so those are used only where the layout
    /// itself has them.
    fn symbol(&self, key: Key) -> Keysym {
        let named = keysym(key);
        let in_layout = named != Keysym::NoSymbol && self.layout.contains_key(&named);
        match key {
            Key::Char(letter) if !in_layout && letter > LAST_LATIN_1 => {
                Keysym::new(UNICODE_SYMBOLS | u32::from(letter))
            }
            _ => named,
        }
    }

    fn press(&mut self, symbol: Keysym, down: bool) -> Result<(), Error> {
        let Stroke { code, shifted } = self.stroke(symbol)?;
        let shift = self
            .layout
            .get(&Keysym::Shift_L)
            .filter(|_| shifted)
            .map(|shift| shift.code);
        let order = if down {
            [shift, Some(code)]
        } else {
            [Some(code), shift]
        };
        order
            .into_iter()
            .flatten()
            .try_for_each(|code| self.set(code, down))
    }

    fn stroke(&mut self, symbol: Keysym) -> Result<Stroke, Error> {
        if let Some(&stroke) = self.layout.get(&symbol) {
            return Ok(stroke);
        }
        let index = match self
            .borrowed
            .iter()
            .position(|&borrowed| borrowed == symbol)
        {
            Some(index) => index,
            None => self.borrow_key(symbol)?,
        };
        Ok(Stroke {
            code: self.unused[index],
            shifted: false,
        })
    }

    fn borrow_key(&mut self, symbol: Keysym) -> Result<usize, Error> {
        if self.borrowed.len() == self.unused.len() {
            self.free_borrowed()?;
        }
        let index = self.borrowed.len();
        let lacking = Unavailable::XServerLacks("a key that the layout leaves unused");
        self.bind(*self.unused.get(index).ok_or(lacking)?, symbol)?;
        self.borrowed.push(symbol);
        self.touched = self.touched.max(self.borrowed.len());
        Ok(index)
    }

    fn free_borrowed(&mut self) -> Result<(), Error> {
        let waiting = !self.borrowed.is_empty();
        self.borrowed.clear();
        if waiting && !self.display.catch_up(MAX_CATCH_UP)? {
            return Err(Error::NotResponding);
        }
        Ok(())
    }

    fn bind(&self, code: Keycode, symbol: Keysym) -> Result<(), Error> {
        // Given once, a capital letter would be put on the shifted level only.
        Ok(self
            .display
            .x
            .change_keyboard_mapping(1, code, 2, &[symbol.raw(); 2])?
            .check()?)
    }

    fn set(&self, code: Keycode, down: bool) -> Result<(), Error> {
        let kind = if down {
            xproto::KEY_PRESS_EVENT
        } else {
            xproto::KEY_RELEASE_EVENT
        };
        self.display.fake(kind, code, 0, 0)
    }

    fn lock(&self, (caps, group): (ModMask, Group)) -> Result<(), Error> {
        let (keyboard, no_latches) = (xkb::ID::USE_CORE_KBD.into(), ModMask::default());
        let request = xkb::latch_lock_state(
            &self.display.x,
            keyboard,
            ModMask::LOCK,
            caps,
            true,
            group,
            no_latches,
            false,
            0,
        );
        Ok(request?.check()?)
    }
}

impl Drop for Keyboard<'_> {
    fn drop(&mut self) {
        // These fail only when the server has gone, and its keyboard with it.
        for &code in &self.unused[..self.touched] {
            let _ = self.bind(code, Keysym::NoSymbol);
        }
        let _ = self.lock(self.locks);
    }
}

fn keysym(key: Key) -> Keysym {
    match key {
        Key::Control => Keysym::Control_L,
        Key::Shift => Keysym::Shift_L,
        Key::Alt => Keysym::Alt_L,
        Key::Meta => Keysym::Super_L,
        Key::Enter => Keysym::Return,
        Key::Tab => Keysym::Tab,
        Key::Escape => Keysym::Escape,
        Key::Backspace => Keysym::BackSpace,
        Key::Delete => Keysym::Delete,
        Key::Insert => Keysym::Insert,
        Key::Home => Keysym::Home,
        Key::End => Keysym::End,
        Key::PageUp => Keysym::Page_Up,
        Key::PageDown => Keysym::Page_Down,
        Key::Left => Keysym::Left,
        Key::Right => Keysym::Right,
        Key::Up => Keysym::Up,
        Key::Down => Keysym::Down,
        Key::Menu => Keysym::Menu,
        Key::PrintScreen => Keysym::Print,
        Key::Function(number) => Keysym::new(Keysym::F1.raw() + u32::from(number) - 1),
        Key::Char(letter) => Keysym::from_char(letter),
    }
}

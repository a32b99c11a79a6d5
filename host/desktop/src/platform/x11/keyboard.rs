//! Types on any layout. X11 sends key codes, not characters, so a character that the layout lacks
//! is put on an unused key for a moment.

use std::collections::HashMap;
use std::time::Duration;

use x11rb::connection::{Connection, RequestConnection};
use x11rb::protocol::xkb::{self, Group, KeySymMap, MapPart, SetMapAux, SetMapFlags, VMod};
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
            locks: (state.locked_mods & ModMask::LOCK, state.locked_group),
        };
        // The server takes the layout from the device that typed last, and XTEST's may differ from
        // the real keyboard's. A key with no meaning makes it switch.
        keyboard.read_layout()?;
        if let Some(&code) = keyboard.unused.first() {
            keyboard.set(code, true).and(keyboard.set(code, false))?;
            keyboard.read_layout()?;
            // A slow program would read that press as the character that the key is lent to.
            keyboard.unused.retain(|&unused| unused != code);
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
        let symbol = self.symbol(key);
        self.provide(&[symbol])?;
        self.press(symbol, down)
    }

    pub fn text(&mut self, text: &[char]) -> Result<(), Error> {
        let symbols: Vec<_> = text
            .iter()
            .map(|&letter| self.symbol(Key::Char(letter)))
            .collect();
        let mut rest = symbols.as_slice();
        while !rest.is_empty() {
            let (now, later) = rest.split_at(self.provide(rest)?);
            for &symbol in now {
                self.press(symbol, true).and(self.press(symbol, false))?;
            }
            rest = later;
        }
        self.await_lookups()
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

    /// Makes the first of `symbols` typable, and as many of the next as fit. Returns their number.
    fn provide(&mut self, symbols: &[Keysym]) -> Result<usize, Error> {
        let mut wanted = self.borrowed.clone();
        let mut count = 0;
        for symbol in symbols {
            if !self.layout.contains_key(symbol) && !wanted.contains(symbol) {
                if self.unused.is_empty() {
                    return Err(
                        Unavailable::XServerLacks("a key that the layout leaves unused").into(),
                    );
                } else if wanted.len() == self.unused.len() && count > 0 {
                    break;
                } else if wanted.len() == self.unused.len() {
                    self.await_lookups()?;
                    wanted.clear();
                }
                wanted.push(*symbol);
            }
            count += 1;
        }
        self.borrow_keys(wanted)?;
        Ok(count)
    }

    fn press(&self, symbol: Keysym, down: bool) -> Result<(), Error> {
        let lent = self
            .borrowed
            .iter()
            .zip(&self.unused)
            .find(|(borrowed, _)| **borrowed == symbol);
        let stroke = lent
            .map(|(_, &code)| Stroke {
                code,
                shifted: false,
            })
            .or(self.layout.get(&symbol).copied());
        let Stroke { code, shifted } =
            stroke.ok_or_else(|| Error::UnknownKey(format!("{symbol:?}")))?;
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

    fn await_lookups(&self) -> Result<(), Error> {
        let done = self.borrowed.is_empty() || self.display.catch_up(MAX_CATCH_UP)?;
        done.then_some(()).ok_or(Error::NotResponding)
    }

    /// Puts `symbols` on the unused keys, and nothing on the rest of those. It takes one request,
    /// because every program on the display reloads the layout after each.
    fn borrow_keys(&mut self, symbols: Vec<Keysym>) -> Result<(), Error> {
        if symbols == self.borrowed {
            return Ok(());
        }
        let (x, device) = (&self.display.x, xkb::ID::USE_CORE_KBD.into());
        let map = xkb::GetMapRequest {
            device_spec: device,
            full: MapPart::KEY_SYMS,
            ..Default::default()
        };
        let map = x.send_trait_request_with_reply(map)?.reply()?;
        let mut keys = map.map.syms_rtrn.unwrap_or_default();
        let codes = map.first_key_sym..=Keycode::MAX;
        let unused = keys
            .iter_mut()
            .zip(codes)
            .filter(|(_, code)| self.unused.contains(code));
        for (index, (key, _)) in unused.enumerate() {
            // One group of the first key type, which has one level; or no group at all.
            let syms: Vec<_> = symbols
                .get(index)
                .map(|symbol| symbol.raw())
                .into_iter()
                .collect();
            let count = syms.len() as u8;
            *key = KeySymMap {
                kt_index: [0; 4],
                group_info: count,
                width: count,
                syms,
            };
        }
        let total = keys.iter().map(|key| key.syms.len() as u16).sum();
        // The zeros are the ranges of the map's other parts, which stay as they are.
        #[rustfmt::skip]
        xkb::set_map(
            x, device, SetMapFlags::default(), map.min_key_code, map.max_key_code, 0, 0,
            map.first_key_sym, map.n_key_syms, total, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0,
            VMod::default(), &SetMapAux::new().syms(keys),
        )?.check()?;
        self.borrowed = symbols;
        Ok(())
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
        let _ = self.borrow_keys(Vec::new());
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

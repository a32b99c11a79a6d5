//! Finds the key for a character. enigo asks the Text Input Sources for that, which recent macOS
//! allows on the main thread only; an event tells the same on any thread.

use objc2_core_graphics::CGEvent;

use crate::keys::Key;
use crate::platform::enigo_input::Stroke;

/// The keys of the US layout in the order of their codes, plain and with Shift.
const US: &str = "asdfhgzxcv§bqweryt123465=97-80]ou[ip\rlj'k;\\,/nm.\t `";
const US_SHIFTED: &str = "ASDFHGZXCV±BQWERYT!@#$^%+(&_*)}OU{IP\rLJ\"K:|<?NM>\t ~";
/// Those keys, and the keypad's, which has the digits and `+` on every layout.
const CHARACTER_KEYS: std::ops::Range<u16> = 0..93;

pub(in crate::platform) fn stroke(key: Key) -> Option<Stroke> {
    let Key::Char(letter) = key else { return None };
    if let Some(code) = CHARACTER_KEYS
        .into_iter()
        .find(|&code| typed_by(code) == Some(letter))
    {
        return Some(Stroke {
            code,
            shifted: false,
        });
    }
    // On a layout without Latin letters, shortcuts sit where the US layout has them.
    [(US, false), (US_SHIFTED, true)]
        .into_iter()
        .find_map(|(keys, shifted)| {
            let code = keys.chars().position(|key| key == letter)? as u16;
            let taken = !shifted && typed_by(code).is_some_and(|typed| typed.is_ascii_alphabetic());
            (!taken).then_some(Stroke { code, shifted })
        })
}

fn typed_by(code: u16) -> Option<char> {
    let event = CGEvent::new_keyboard_event(None, code, true)?;
    let (mut unit, mut length) = (0, 0);
    // SAFETY: there is room for the one unit that is asked for, and for the length.
    unsafe {
        CGEvent::keyboard_get_unicode_string(Some(&event), 1, &raw mut length, &raw mut unit)
    };
    char::from_u32(unit.into())
        .filter(|_| length == 1)?
        .to_lowercase()
        .next()
}

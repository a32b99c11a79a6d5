//! Key names, and the chords that a browser keeps for its tabs.

use std::fmt;

use crate::{Error, Window};

/// No shortcut has more, and keyboards themselves report no more at once.
const MAX_KEYS: i64 = 6;
/// macOS has no more.
const LAST_FUNCTION_KEY: u8 = 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Key {
    Control,
    Shift,
    Alt,
    /// Command on a Mac, else the Windows key.
    Meta,
    Enter,
    Tab,
    Escape,
    Backspace,
    Delete,
    Insert,
    Home,
    End,
    PageUp,
    PageDown,
    Left,
    Right,
    Up,
    Down,
    Menu,
    PrintScreen,
    Function(u8),
    /// The key that types this; a letter is in lower case.
    Char(char),
}

/// Each key's usual name first, then those of browsers, X11 and other systems.
const NAMES: &[(Key, &[&str])] = &[
    (Key::Control, &["ctrl", "control", "controll", "ctrll"]),
    (Key::Shift, &["shift", "shiftl"]),
    (Key::Alt, &["alt", "option", "altl"]),
    (
        Key::Meta,
        &[
            "cmd", "command", "meta", "super", "superl", "win", "windows",
        ],
    ),
    (Key::Enter, &["enter", "return"]),
    (Key::Tab, &["tab"]),
    (Key::Escape, &["esc", "escape"]),
    (Key::Backspace, &["backspace"]),
    (Key::Delete, &["delete", "del"]),
    (Key::Insert, &["insert", "ins"]),
    (Key::Home, &["home"]),
    (Key::End, &["end"]),
    (Key::PageUp, &["pageup", "pgup", "prior"]),
    (Key::PageDown, &["pagedown", "pgdn", "next"]),
    (Key::Left, &["left", "arrowleft"]),
    (Key::Right, &["right", "arrowright"]),
    (Key::Up, &["up", "arrowup"]),
    (Key::Down, &["down", "arrowdown"]),
    (Key::Menu, &["menu", "contextmenu"]),
    (Key::PrintScreen, &["printscreen", "print"]),
    (Key::Char(' '), &["space"]),
    (Key::Char('+'), &["plus"]),
    (Key::Char('-'), &["minus"]),
    (Key::Char('='), &["equal"]),
    (Key::Char(','), &["comma"]),
    (Key::Char('.'), &["period"]),
    (Key::Char('/'), &["slash"]),
];

impl Key {
    fn parse(name: &str) -> Option<Self> {
        let mut word = name.to_lowercase();
        if let [only] = word.chars().collect::<Vec<_>>()[..] {
            return (!only.is_control()).then_some(Self::Char(only));
        }
        word.retain(|letter| !matches!(letter, '_' | ' '));
        if let Some(number) = word
            .strip_prefix('f')
            .and_then(|digits| digits.parse().ok())
        {
            return (1..=LAST_FUNCTION_KEY)
                .contains(&number)
                .then_some(Self::Function(number));
        }
        let (key, _) = NAMES
            .iter()
            .find(|(_, names)| names.contains(&word.as_str()))?;
        Some(*key)
    }

    fn is_modifier(self) -> bool {
        matches!(self, Self::Control | Self::Shift | Self::Alt | Self::Meta)
    }
}

/// Keys that are held together, modifiers first.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Chord(pub(crate) Vec<Key>);

impl Chord {
    /// Takes `["ctrl", "a"]` and `["Ctrl+A"]` alike.
    pub(crate) fn parse(names: &[String]) -> Result<Self, Error> {
        let mut keys = Vec::new();
        for name in names {
            let joined = || match name.strip_suffix("++") {
                Some(rest) => rest.split('+').chain(["+"]).map(Key::parse).collect(),
                None => name
                    .split('+')
                    .map(|part| Key::parse(part.trim()))
                    .collect(),
            };
            let parsed: Option<Vec<Key>> = Key::parse(name).map(|key| vec![key]).or_else(joined);
            keys.extend(parsed.ok_or_else(|| Error::UnknownKey(name.clone()))?);
        }
        Error::unless_within("the number of keys", keys.len(), 1..=MAX_KEYS)?;
        keys.sort_by_key(|key| !key.is_modifier());
        Ok(Self(keys))
    }

    /// Refuses a chord that could close or leave a browser's tab: it may be the chat's own.
    pub(crate) fn require_harmless_in(&self, window: Option<&Window>) -> Result<(), Error> {
        match window {
            Some(window) if self.manages_tabs() && is_browser(&window.program) => {
                Err(Error::BrowserChord {
                    chord: self.clone(),
                    title: window.title.clone(),
                })
            }
            _ => Ok(()),
        }
    }

    fn manages_tabs(&self) -> bool {
        let held = |key| self.0.contains(&key);
        let command = held(Key::Control) || held(Key::Meta);
        // On a Mac, Option with an arrow moves by words.
        let history = held(Key::Alt) && (held(Key::Meta) || !cfg!(target_os = "macos"));
        self.0.iter().any(|key| match key {
            Key::Char('w' | 't' | 'n' | 'q' | '1'..='9')
            | Key::Tab
            | Key::PageUp
            | Key::PageDown => command,
            Key::Char('[' | ']' | '{' | '}') => held(Key::Meta),
            Key::Function(4) => command || held(Key::Alt),
            Key::Left | Key::Right | Key::Home => history,
            _ => false,
        })
    }
}

fn is_browser(program: &str) -> bool {
    const BROWSERS: &[&str] = &[
        "arc", "brave", "chrome", "chromium", "edge", "firefox", "msedge", "opera", "safari",
        "vivaldi",
    ];
    let program = program.to_lowercase();
    let mut words = program.split(|letter: char| !letter.is_alphanumeric());
    words.any(|word| BROWSERS.contains(&word))
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self, NAMES.iter().find(|(key, _)| key == self)) {
            (_, Some((_, names))) => f.write_str(names[0]),
            (Self::Function(number), None) => write!(f, "f{number}"),
            (Self::Char(letter), None) => write!(f, "{letter}"),
            (other, None) => write!(f, "{other:?}"),
        }
    }
}

impl fmt::Display for Chord {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: Vec<_> = self.0.iter().map(Key::to_string).collect();
        f.write_str(&names.join("+"))
    }
}

#[cfg(test)]
#[path = "keys_tests.rs"]
mod tests;

//! Ways in which two spellings can mean the same name.

use std::path::Path;

use unicode_normalization::UnicodeNormalization;

/// A path as it is shown: forward slashes, and no Windows `\\?\` prefix.
pub fn slashed(path: &Path) -> String {
    let text = path.to_string_lossy();
    if cfg!(windows) {
        super::windows::slashed(&text)
    } else {
        text.into_owned()
    }
}

/// Equal for names that a caseless or normalising file system takes for one.
pub(crate) fn caseless(name: &str) -> String {
    if name.is_ascii() {
        return name.to_ascii_lowercase();
    }
    // Going through upper case folds `ſ` into `s`, as such file systems do.
    name.nfd()
        .filter(|c| !is_invisible(*c))
        .flat_map(char::to_uppercase)
        .flat_map(char::to_lowercase)
        .nfc()
        .collect()
}

pub(crate) fn caseless_path(path: &Path) -> String {
    caseless(&slashed(path))
}

/// Equal for texts that a reader cannot tell apart: composed or not, plain or typographic.
pub(crate) fn look_alike(text: &str) -> String {
    if text.is_ascii() {
        return text.to_owned();
    }
    text.nfc()
        .filter(|c| !is_invisible(*c))
        .map(|c| match c {
            '\u{2010}'..='\u{2015}' | '\u{2212}' => '-',
            '\u{2018}'..='\u{201b}' => '\'',
            '\u{201c}'..='\u{201f}' => '"',
            '\u{a0}' | '\u{2002}'..='\u{200a}' | '\u{202f}' | '\u{205f}' | '\u{3000}' => ' ',
            other => other,
        })
        .collect()
}

/// Characters with no width. HFS+ skips most of them when it compares names.
pub(crate) fn is_invisible(c: char) -> bool {
    matches!(c, '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{206a}'..='\u{206f}' | '\u{feff}')
}

/// What follows `folder` in `path`, if `path` is that folder or lies in it. Both are slashed.
pub(crate) fn below<'a>(path: &'a str, folder: &str) -> Option<&'a str> {
    let rest = path.strip_prefix(folder.trim_end_matches('/'))?;
    if rest.is_empty() {
        Some(rest)
    } else {
        rest.strip_prefix('/')
    }
}

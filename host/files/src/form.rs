//! How a file is saved, apart from its text: encoding, byte order mark and line endings.
//!
//! A read hides these, so a caller cannot write them back. They are carried over here.

use std::borrow::Cow;
use std::time::{Duration, Instant};

use similar::DiffTag;

use crate::text::{UTF8_BOM, first_ending};
use crate::{Fault, myers};

/// Past this, a few unchanged lines of a file with mixed endings may be taken for new ones.
const DIFF_TIME: Duration = Duration::from_millis(500);

/// The byte order of a UTF-16 file. Only a byte order mark tells it: no encoding is guessed.
#[derive(Clone, Copy)]
enum Utf16 {
    Little,
    Big,
}

impl Utf16 {
    fn of(bytes: &[u8]) -> Option<Self> {
        match bytes {
            [0xff, 0xfe, ..] => Some(Self::Little),
            [0xfe, 0xff, ..] => Some(Self::Big),
            _ => None,
        }
    }

    /// The text keeps its byte order mark.
    fn decode(self, bytes: &[u8]) -> Result<String, Fault> {
        let encoding = match self {
            Self::Little => encoding_rs::UTF_16LE,
            Self::Big => encoding_rs::UTF_16BE,
        };
        let text = encoding.decode_without_bom_handling_and_without_replacement(bytes);
        text.map(Cow::into_owned).ok_or(Fault::BrokenUtf16)
    }

    fn encode(self, text: &str) -> Vec<u8> {
        let bytes_of = match self {
            Self::Little => u16::to_le_bytes,
            Self::Big => u16::to_be_bytes,
        };
        text.encode_utf16().flat_map(bytes_of).collect()
    }
}

/// Applies `change` to a file's bytes. It sees a UTF-16 file as UTF-8, and the result is UTF-16 again.
pub(crate) fn in_own_encoding(
    bytes: &[u8],
    change: impl FnOnce(&[u8]) -> Result<Vec<u8>, Fault>,
) -> Result<Vec<u8>, Fault> {
    let Some(order) = Utf16::of(bytes) else {
        return change(bytes);
    };
    let changed = change(order.decode(bytes)?.as_bytes())?;
    Ok(order.encode(&String::from_utf8_lossy(&changed)))
}

/// The bytes that replace the file `old` with `text`, saved as `old` was.
///
/// A file that is not UTF-8 becomes UTF-8, unless that would write U+FFFD over its characters.
pub fn saved_like(old: &[u8], text: &str) -> Result<Vec<u8>, Fault> {
    let saved = in_own_encoding(old, |old| {
        if old.contains(&0) {
            return Err(Fault::Binary);
        }
        if text.contains('\u{fffd}') && str::from_utf8(old).is_err() {
            return Err(Fault::Lossy);
        }
        Ok(match old.strip_prefix(UTF8_BOM) {
            Some(body) => {
                let text = text.strip_prefix('\u{feff}').unwrap_or(text);
                [UTF8_BOM, with_endings_of(body, text).as_bytes()].concat()
            }
            None => with_endings_of(old, text).into_owned().into_bytes(),
        })
    });
    match saved {
        // What was no text has no form to keep.
        Err(Fault::Binary) => Ok(text.into()),
        saved => saved,
    }
}

/// Whether `bytes` are text in an encoding that they do not name, such as Windows-1252 or Shift-JIS.
pub(crate) fn is_legacy(bytes: &[u8]) -> bool {
    str::from_utf8(bytes).is_err() && Utf16::of(bytes).is_none() && !bytes.contains(&0)
}

fn with_endings_of<'a>(old: &[u8], text: &'a str) -> Cow<'a, str> {
    if !old.contains(&b'\r') {
        // A text that brings CRLF to such a file means it.
        return text.into();
    }
    let usual = first_ending(old);
    let old = lines(old);
    let is_mixed = (old.iter()).any(|(_, ending)| !ending.is_empty() && *ending != usual);
    if is_mixed && text.contains("\r\n") {
        return text.into();
    }
    let new = lines(text.as_bytes());
    let mut endings = vec![usual; new.len()];
    if is_mixed {
        let [old_texts, new_texts] =
            [&old, &new].map(|lines| Vec::from_iter(lines.iter().map(|(text, _)| *text)));
        let deadline = Some(Instant::now() + DIFF_TIME);
        let steps = myers::steps(&old_texts, &new_texts, deadline);
        for step in steps.iter().filter(|step| step.tag() == DiffTag::Equal) {
            for (from, to) in step.old_range().zip(step.new_range()) {
                if !old[from].1.is_empty() {
                    endings[to] = old[from].1;
                }
            }
        }
    }
    let mut saved = String::with_capacity(text.len() + new.len());
    for ((line, own), ending) in text.lines().zip(&new).zip(endings) {
        saved.extend([line, if own.1.is_empty() { "" } else { ending }]);
    }
    saved.into()
}

/// Each line's text and ending. A lone CR counts as text.
fn lines(bytes: &[u8]) -> Vec<(&[u8], &'static str)> {
    let lines = bytes.split_inclusive(|byte| *byte == b'\n');
    Vec::from_iter(lines.map(|line| match line {
        [text @ .., b'\r', b'\n'] => (text, "\r\n"),
        [text @ .., b'\n'] => (text, "\n"),
        text => (text, ""),
    }))
}

#[cfg(test)]
#[path = "form_tests.rs"]
mod tests;

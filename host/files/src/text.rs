//! A file's bytes as an edit sees them. What an edit does not touch is copied, never re-encoded.

use crate::Fault;

/// Far above any source file, and small enough to hold several copies of.
pub const MAX_EDIT_BYTES: u64 = 16 << 20;
pub(crate) const UTF8_BOM: &[u8] = b"\xef\xbb\xbf";

pub(crate) struct Editable<'a> {
    pub bom: &'a [u8],
    pub body: &'a [u8],
    /// The ending that new lines take: that of the file's first line.
    pub ending: &'static str,
    pub is_utf8: bool,
}

impl<'a> Editable<'a> {
    pub fn new(bytes: &'a [u8]) -> Result<Self, Fault> {
        check_size(bytes.len())?;
        if bytes.contains(&0) {
            return Err(Fault::Binary);
        }
        let (bom, body) = bytes.split_at(if bytes.starts_with(UTF8_BOM) {
            UTF8_BOM.len()
        } else {
            0
        });
        Ok(Self {
            bom,
            body,
            ending: first_ending(body),
            is_utf8: str::from_utf8(body).is_ok(),
        })
    }

    /// Refuses text that a file in another encoding than UTF-8 cannot take.
    ///
    /// A read shows that file's own characters as U+FFFD; writing those back would destroy them.
    pub fn admit(&self, text: &str) -> Result<(), Fault> {
        if self.is_utf8 || text.is_ascii() {
            Ok(())
        } else if text.contains('\u{fffd}') {
            Err(Fault::Lossy)
        } else {
            Err(Fault::OtherEncoding)
        }
    }

    /// Whether the byte at `at` may be the second half of a character, though it looks like ASCII.
    /// Shift-JIS, GBK and Big5 have such characters.
    pub fn may_split_character(&self, at: usize) -> bool {
        let before = self.body[..at].iter().rev();
        !self.is_utf8
            && matches!(self.body.get(at), Some(b'@'..=b'~'))
            && before.take_while(|byte| !byte.is_ascii()).count() % 2 == 1
    }
}

pub(crate) fn first_ending(body: &[u8]) -> &'static str {
    match memchr::memchr(b'\n', body) {
        Some(at) if body[..at].ends_with(b"\r") => "\r\n",
        None if body.contains(&b'\r') => "\r",
        Some(_) | None => "\n",
    }
}

pub(crate) fn check_size(length: usize) -> Result<(), Fault> {
    if length as u64 > MAX_EDIT_BYTES {
        Err(Fault::TooLarge {
            limit: MAX_EDIT_BYTES,
        })
    } else {
        Ok(())
    }
}

/// The lines of `bytes`, each as its text and its ending: LF, CRLF, CR, or none at the very end.
pub(crate) fn split_lines(mut bytes: &[u8]) -> impl Iterator<Item = (&[u8], &[u8])> + Clone {
    std::iter::from_fn(move || {
        if bytes.is_empty() {
            return None;
        }
        let (text, rest) =
            bytes.split_at(memchr::memchr2(b'\n', b'\r', bytes).unwrap_or(bytes.len()));
        let (ending, rest) = rest.split_at(if rest.starts_with(b"\r\n") {
            2
        } else {
            rest.len().min(1)
        });
        bytes = rest;
        Some((text, ending))
    })
}

/// The text of each line, as a read shows it.
pub(crate) fn shown_lines(bytes: &[u8]) -> impl Iterator<Item = std::borrow::Cow<'_, str>> {
    split_lines(bytes).map(|(text, _)| String::from_utf8_lossy(text))
}

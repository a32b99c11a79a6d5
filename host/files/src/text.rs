//! A file's bytes as an edit sees them. What an edit does not touch is copied, never re-encoded.

use crate::Fault;

/// Far above any source file, and small enough to hold several copies of.
pub const MAX_EDIT_BYTES: u64 = 16 << 20;
const UTF8_BOM: &[u8] = b"\xef\xbb\xbf";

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
        if bytes.starts_with(b"\xff\xfe") || bytes.starts_with(b"\xfe\xff") {
            return Err(Fault::Utf16);
        }
        if bytes.contains(&0) {
            return Err(Fault::Binary);
        }
        let (bom, body) = bytes.split_at(if bytes.starts_with(UTF8_BOM) {
            UTF8_BOM.len()
        } else {
            0
        });
        let ending = match memchr::memchr(b'\n', body) {
            Some(at) if body[..at].ends_with(b"\r") => "\r\n",
            None if body.contains(&b'\r') => "\r",
            Some(_) | None => "\n",
        };
        Ok(Self {
            bom,
            body,
            ending,
            is_utf8: str::from_utf8(body).is_ok(),
        })
    }

    /// Whether writing `text` mixes UTF-8 into a file in another encoding.
    ///
    /// A read shows that file's own characters as U+FFFD; writing those back would destroy them.
    pub fn mixes_encodings(&self, text: &str) -> Result<bool, Fault> {
        if !self.is_utf8 && text.contains('\u{fffd}') {
            Err(Fault::Lossy)
        } else {
            Ok(!self.is_utf8 && !text.is_ascii())
        }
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
pub(crate) fn split_lines(mut bytes: &[u8]) -> impl Iterator<Item = (&[u8], &[u8])> {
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

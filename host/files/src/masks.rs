//! Masks that stand for secrets in what a caller is shown. This engine only says where they are
//! needed: before text is cut, and before a caller's text goes into a file.

use std::borrow::Cow;
use std::fmt::Debug;
use std::ops::Range;

use crate::{Fault, Scope};

/// As much text around a cut as can tell that it goes through a secret.
pub(crate) const MARGIN_BYTES: usize = 16 << 10;

pub trait Masks: Debug + Send + Sync {
    /// A part of `text`, with a mask for each secret of the whole that lies in it or runs into it.
    fn mask_part<'a>(&self, text: &'a str, part: Range<usize>) -> Cow<'a, str>;

    /// Replaces each mask in `texts` with the secret of `file` that it stands for, or else gives
    /// the first mask that stands for none.
    fn restore(&self, texts: Vec<&mut String>, file: &dyn Fn() -> String) -> Result<(), String>;
}

impl Scope {
    /// Masks `text`, which lies between `before` and `after` in its file.
    pub(crate) fn masked(&self, before: &[u8], text: String, after: &[u8]) -> String {
        let Some(masks) = &self.masks else {
            return text;
        };
        if before.is_empty() && after.is_empty() {
            return match masks.mask_part(&text, 0..text.len()) {
                Cow::Owned(masked) => masked,
                Cow::Borrowed(_) => text,
            };
        }
        let [before, after] = [before, after].map(String::from_utf8_lossy);
        let part = before.len()..before.len() + text.len();
        (masks.mask_part(&[&*before, &text, &after].concat(), part)).into_owned()
    }

    /// Masks a line that is about to be cut down to the part around byte `at`. Also gives where
    /// that byte is now.
    pub(crate) fn masked_around<'a>(&self, line: &'a [u8], at: usize) -> (Cow<'a, [u8]>, usize) {
        let Some(masks) = &self.masks else {
            return (line.into(), at);
        };
        let start = at.saturating_sub(MARGIN_BYTES);
        let text = String::from_utf8_lossy(&line[start..line.len().min(at + MARGIN_BYTES)]);
        let at = text.floor_char_boundary(String::from_utf8_lossy(&line[start..at]).len());
        let whole = masks.mask_part(&text, 0..text.len()).into_owned();
        (
            whole.into_bytes().into(),
            masks.mask_part(&text, 0..at).len(),
        )
    }

    /// Readies a caller's `texts` for the file that now holds `old`. A secret can only stay in the
    /// file that has it, so a mask neither reaches the disk nor carries its secret elsewhere.
    pub(crate) fn unmask(&self, texts: Vec<&mut String>, old: &[u8]) -> Result<(), Fault> {
        let file = || encoding_rs::UTF_8.decode(old).0.into_owned();
        (self.masks.as_ref()).map_or(Ok(()), |masks| {
            masks.restore(texts, &file).map_err(Fault::Mask)
        })
    }
}

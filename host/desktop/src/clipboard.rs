use std::sync::{Mutex, PoisonError};

use crate::Error;

/// Of one read, and of all the reads of a batch: a clipboard can hold a whole book.
const MAX_READ_CHARS: usize = 16_000;
const MAX_BATCH_CHARS: usize = 64_000;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ClipboardText {
    pub text: String,
    /// How many more characters the clipboard held.
    pub left_out: usize,
}

/// Stays open once used, because on X11 whoever copied must be there to answer each paste.
#[derive(Default)]
pub(crate) struct Clipboard(Mutex<Option<arboard::Clipboard>>);

impl Clipboard {
    /// `earlier` are the reads that the same batch has made.
    pub fn read(&self, earlier: &[ClipboardText]) -> Result<ClipboardText, Error> {
        let whole = self.with(read_text)?;
        let used: usize = earlier.iter().map(|read| read.text.chars().count()).sum();
        let mut chars = whole.chars();
        let room = MAX_READ_CHARS.min(MAX_BATCH_CHARS - used);
        Ok(ClipboardText {
            text: chars.by_ref().take(room).collect(),
            left_out: chars.count(),
        })
    }

    pub fn write(&self, text: &str) -> Result<(), Error> {
        self.with(|clipboard| {
            clipboard.set_text(text)?;
            // A round trip, so that a paste in the next step cannot overtake the copy.
            read_text(clipboard).map(drop)
        })
    }

    fn with<T>(
        &self,
        work: impl FnOnce(&mut arboard::Clipboard) -> Result<T, arboard::Error>,
    ) -> Result<T, Error> {
        let mut kept = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let opened = kept.take().map_or_else(arboard::Clipboard::new, Ok);
        let mut clipboard = opened.map_err(Error::system)?;
        // After a failure it is not kept, so that the next use connects anew.
        let result = work(&mut clipboard).map_err(Error::system)?;
        *kept = Some(clipboard);
        Ok(result)
    }
}

fn read_text(clipboard: &mut arboard::Clipboard) -> Result<String, arboard::Error> {
    match clipboard.get_text() {
        Err(arboard::Error::ContentNotAvailable) => Ok(String::new()),
        other => other,
    }
}

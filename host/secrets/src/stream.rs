//! Masking text that comes in pieces, such as a command's output.

use std::sync::Arc;

use crate::Masker;
use crate::formats::MAX_TOKEN_BYTES;

/// As much of a line as can say that a secret follows.
const LOOK_BACK_BYTES: usize = 1024;

/// Holds back an end that may be the start of a secret, until what follows settles it. All else
/// passes at once, so a prompt is seen while its program waits.
pub struct Stream {
    masker: Arc<Masker>,
    /// What has been given out and still bears on what follows, then what is held back.
    text: String,
    given: usize,
}

impl Stream {
    pub fn new(masker: Arc<Masker>) -> Self {
        Self {
            masker,
            text: String::new(),
            given: 0,
        }
    }

    /// The masked text that `piece` settles. With `is_last`, all that is left.
    pub fn push(&mut self, piece: &str, is_last: bool) -> String {
        self.text.push_str(piece);
        let text = &self.text;
        let scan = self.masker.scan_unfinished(text);
        let is_endless = text.len() - scan.unsettled > 2 * MAX_TOKEN_BYTES;
        let end = if is_last || is_endless {
            text.len()
        } else {
            scan.unsettled.max(self.given)
        };
        let masked = (self.masker.replace(text, self.given..end, &scan.secrets)).into_owned();

        let line = text[..end].rfind('\n').map_or(0, |at| at + 1);
        let look_back = line.max(end.saturating_sub(LOOK_BACK_BYTES));
        let kept = text.floor_char_boundary(look_back.min(scan.open_key.unwrap_or(end)));
        self.text.drain(..kept);
        self.given = end - kept;
        masked
    }
}

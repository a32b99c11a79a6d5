//! Keeps the end of a job's output with its escape sequences, which the log drops, so that a person
//! can be shown its colours.

use crate::Stream;

/// Of each stream, between this much and twice as much is kept.
const KEPT_BYTES: usize = 64 << 10;

/// A stream costs nothing here until it has printed an escape.
#[derive(Debug, Default)]
pub(crate) struct ColouredTails([String; 2]);

impl ColouredTails {
    pub fn push(&mut self, stream: Stream, printed: &str) {
        let tail = &mut self.0[stream as usize];
        if tail.is_empty() && memchr::memchr(0x1b, printed.as_bytes()).is_none() {
            return;
        }
        tail.push_str(printed);
        if tail.len() > 2 * KEPT_BYTES {
            tail.drain(..tail.ceil_char_boundary(tail.len() - KEPT_BYTES));
        }
    }

    pub fn all(&self) -> Vec<String> {
        let tails = self.0.iter().filter(|tail| !tail.is_empty());
        tails.cloned().collect()
    }
}

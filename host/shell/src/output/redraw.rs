//! Drops from the log what a program draws over, so that a progress bar takes one line.

use super::{Event, Log, Stream};
use crate::escapes::LINE_UP;

/// A longer line is data with a carriage return in it, and no progress bar.
const MAX_REDRAWN_BYTES: usize = 4096;
/// A line is looked for among this many of the newest chunks.
const MAX_LOOKBACK: usize = 256;
const BACKSPACE: char = '\x08';
/// The first byte of [`LINE_UP`].
const LINE_UP_LEAD: u8 = 0xef;

impl Log {
    pub(crate) fn push(&mut self, stream: Stream, text: &str) {
        let mut written = 0;
        for at in memchr::memchr3_iter(b'\r', BACKSPACE as u8, LINE_UP_LEAD, text.as_bytes()) {
            let Some(mark @ ('\r' | BACKSPACE | LINE_UP)) = text[at..].chars().next() else {
                continue;
            };
            self.write(stream, &text[written..at]);
            written = at + mark.len_utf8();
            match mark {
                '\r' => self.has_returned[stream as usize] = true,
                BACKSPACE => _ = self.erase_last(stream, |last| last != '\n'),
                _ => {
                    _ = self.erase_line(stream)
                        && self.erase_last(stream, |last| last == '\n')
                        && self.erase_line(stream);
                }
            }
        }
        self.write(stream, &text[written..]);
    }

    /// Only what follows a carriage return tells whether it ends the line or starts it anew.
    fn write(&mut self, stream: Stream, text: &str) {
        if text.is_empty() {
            return;
        }
        if std::mem::take(&mut self.has_returned[stream as usize])
            && (text.starts_with('\n') || !self.erase_line(stream))
        {
            self.append(stream, "\r");
        }
        self.append(stream, text);
    }

    fn newest(&self, stream: Stream) -> impl Iterator<Item = (usize, &Event)> {
        let chunks = self.tail.iter().enumerate().rev().take(MAX_LOOKBACK);
        chunks.filter(move |(_, chunk)| chunk.stream == stream)
    }

    /// Says whether the unfinished line was short enough to be erased.
    fn erase_line(&mut self, stream: Stream) -> bool {
        let mut bytes = 0;
        for (_, chunk) in self.newest(stream) {
            let line_start = memchr::memrchr(b'\n', chunk.text.as_bytes()).map(|at| at + 1);
            bytes += chunk.text.len() - line_start.unwrap_or(0);
            if bytes > MAX_REDRAWN_BYTES {
                return false;
            }
            if line_start.is_some() {
                break;
            }
        }
        self.erase(stream, bytes);
        true
    }

    fn erase_last(&mut self, stream: Stream, is_meant: fn(char) -> bool) -> bool {
        let last =
            (self.newest(stream).next()).and_then(|(_, chunk)| chunk.text.chars().next_back());
        let bytes = last
            .filter(|last| is_meant(*last))
            .map_or(0, char::len_utf8);
        self.erase(stream, bytes);
        bytes > 0
    }

    fn erase(&mut self, stream: Stream, mut bytes: usize) {
        while bytes > 0 {
            let Some((place, _)) = self.newest(stream).next() else {
                return;
            };
            let text = &mut self.tail[place].text;
            let erased = bytes.min(text.len());
            text.truncate(text.len() - erased);
            text.shrink_to_fit();
            if text.is_empty() {
                self.tail_cost -= self.tail.remove(place).map_or(0, |chunk| chunk.cost());
            }
            bytes -= erased;
            self.tail_cost -= erased;
            self.printed[stream as usize] -= erased as u64;
        }
    }
}

//! Taking a range of lines from a stream of any length.

use std::io::BufRead;
use std::time::Instant;

use memchr::{memchr_iter, memrchr};

use crate::masks::MARGIN_BYTES;
use crate::{Fault, Scope};

/// A larger file is not read to its end just to count its lines.
const MAX_COUNTED_BYTES: u64 = 64 << 20;

/// Lines `first` to `last`, counted from 1, as far as they fit in `max_bytes`.
#[derive(Clone, Copy, Debug)]
pub struct Span {
    pub first: u64,
    pub last: Option<u64>,
    pub max_bytes: usize,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Text {
    /// Whole lines with their endings (LF for a lone CR); or, if the first does not fit, its start.
    pub text: String,
    /// `text` is only the start of one line.
    pub line_cut: bool,
    /// The span goes on after `text`.
    pub more: bool,
    /// `None` if the file is too large to count.
    pub total_lines: Option<u64>,
    /// Some of `text` was not UTF-8, and shows as U+FFFD.
    pub bad_bytes: bool,
}

/// Lines as a model is shown them: each after its number and a tab.
#[derive(Debug, PartialEq, Eq)]
pub struct Rows {
    pub text: String,
    /// The number of the first line that is not whole in `text`.
    pub next: u64,
    /// The row of that line, if it is the one that did not fit.
    pub overflow: Option<String>,
}

impl Text {
    /// As many lines as fit in `room` bytes, the first of which is line `first`.
    pub fn rows(&self, first: u64, room: usize) -> Rows {
        let mut text = String::with_capacity(room.min(self.text.len() + self.text.len() / 4 + 200));
        let (mut next, mut start, mut number) = (first, 0, itoa::Buffer::new());
        let ends = memchr_iter(b'\n', self.text.as_bytes()).map(|at| at + 1);
        for end in ends.chain([self.text.len()]) {
            let line = &self.text[start..end];
            if line.is_empty() {
                break;
            }
            let bare = line.strip_suffix('\n');
            let bare = bare.map_or(line, |line| line.strip_suffix('\r').unwrap_or(line));
            let fitting = text.len();
            text.push_str(number.format(next));
            text.push('\t');
            text.push_str(bare);
            text.push('\n');
            if text.len() > room {
                let overflow = Some(text.split_off(fitting));
                return Rows {
                    text,
                    next,
                    overflow,
                };
            }
            (next, start) = (next + 1, end);
        }
        Rows {
            text,
            next,
            overflow: None,
        }
    }
}

/// The text has the masks of `scope`, also for a secret that begins or ends outside the span.
pub(super) fn take(
    mut reader: impl BufRead,
    newline: u8,
    span: Span,
    size: u64,
    deadline: Instant,
    scope: Option<&Scope>,
) -> Result<Text, Fault> {
    let (skipped, last) = (span.first.saturating_sub(1), span.last.unwrap_or(u64::MAX));
    // What lies past the limit shows whether there is more, and completes a character or a secret.
    let room = span.max_bytes.saturating_add(MARGIN_BYTES);
    let (mut before, mut after) = (Vec::new(), Vec::new());
    let mut kept = Vec::with_capacity(room.min(usize::try_from(size).unwrap_or(room)));
    let (mut ended, mut open_line) = (0, false);
    let total_lines = loop {
        let block = reader.fill_buf()?;
        let Some(&last_byte) = block.last() else {
            break Some(ended + u64::from(open_line));
        };
        let breaks = memchr_iter(newline, block).count() as u64;
        let end_of = |line: u64| match line.saturating_sub(ended) {
            0 => 0,
            ahead if ahead > breaks => block.len(),
            ahead => memchr_iter(newline, block)
                .nth(ahead as usize - 1)
                .map_or(0, |at| at + 1),
        };
        let start = end_of(skipped);
        before.extend_from_slice(&block[start.saturating_sub(MARGIN_BYTES)..start]);
        before.drain(..before.len().saturating_sub(MARGIN_BYTES));
        let wanted = block.get(start..end_of(last)).unwrap_or_default();
        kept.extend_from_slice(&wanted[..wanted.len().min(room - kept.len())]);
        (ended, open_line) = (ended + breaks, last_byte != newline);
        let length = block.len();
        reader.consume(length);
        if size > MAX_COUNTED_BYTES {
            if kept.len() == room || ended >= last {
                break None;
            }
            if Instant::now() > deadline {
                return Err(Fault::TimedOut);
            }
        }
    };
    let more = kept.len() > span.max_bytes;
    let mut line_cut = false;
    if more {
        let whole_lines = memrchr(newline, &kept[..span.max_bytes]).map(|at| at + 1);
        line_cut = whole_lines.is_none();
        after =
            kept.split_off(whole_lines.unwrap_or_else(|| character_start(&kept, span.max_bytes)));
    }
    let (text, bad_bytes) = encoding_rs::UTF_8.decode_without_bom_handling(&kept);
    let text = if newline == b'\r' {
        text.replace('\r', "\n")
    } else {
        text.into_owned()
    };
    Ok(Text {
        text: match scope {
            Some(scope) => scope.masked(&before, text, if line_cut { &after } else { &[] }),
            None => text,
        },
        line_cut,
        more,
        total_lines,
        bad_bytes,
    })
}

fn character_start(bytes: &[u8], at: usize) -> usize {
    (at.saturating_sub(3)..=at)
        .rfind(|&index| bytes[index] & 0xc0 != 0x80)
        .unwrap_or(at)
}

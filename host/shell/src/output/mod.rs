//! What a job printed, in bounded memory.
//!
//! A position in the output is the count of bytes printed before it, whether or not they are still
//! kept. Readers hold their own positions, so reading takes nothing away.

mod redraw;

use std::collections::VecDeque;
use std::ops::Range;

/// The start of each stream is kept for good: the first error is usually the one that matters.
const HEAD_BYTES: usize = 1 << 20;
/// Besides that, the newest output is kept.
const TAIL_BYTES: usize = 4 << 20;
/// Added to both, so that the overhead of ordinary chunks does not count against the text.
const OVERHEAD_ALLOWANCE: usize = 64 << 10;
/// Small writes to one stream are joined up to this size.
const CHUNK_BYTES: usize = 16 << 10;
/// What a chunk costs besides its text, so that a flood of one-byte writes is bounded too.
const CHUNK_OVERHEAD: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stream {
    /// Also both streams, when they are merged.
    Stdout,
    Stderr,
}

/// Text that one stream printed without a break.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Event {
    pub start: u64,
    pub stream: Stream,
    pub text: String,
}

impl Event {
    pub fn end(&self) -> u64 {
        self.start + self.text.len() as u64
    }

    fn cost(&self) -> usize {
        self.text.len() + CHUNK_OVERHEAD
    }

    /// The whole characters that lie inside `range`, and where they start.
    fn within(&self, range: &Range<u64>) -> (u64, &str) {
        let index = |position: u64| (position.clamp(self.start, self.end()) - self.start) as usize;
        let from = self.text.ceil_char_boundary(index(range.start));
        let to = self.text.floor_char_boundary(index(range.end)).max(from);
        (self.start + from as u64, &self.text[from..to])
    }
}

/// Output read forwards from a position.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Page {
    pub events: Vec<Event>,
    /// Where the next page starts.
    pub next: u64,
    /// Bytes that were passed over because they are no longer kept.
    pub lost: u64,
}

impl Page {
    /// The position of its first byte.
    pub fn start(&self) -> u64 {
        self.events.first().map_or(self.next, |event| event.start)
    }

    pub fn text(&self) -> String {
        self.events
            .iter()
            .map(|event| event.text.as_str())
            .collect()
    }
}

/// Both ends of a stretch of output.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Excerpt {
    pub head: String,
    /// What lies between the two; empty if `head` is everything.
    pub omitted: Range<u64>,
    pub tail: String,
}

#[derive(Debug, Default)]
pub struct Log {
    head: Vec<Event>,
    head_cost: [usize; 2],
    tail: VecDeque<Event>,
    tail_cost: usize,
    end: u64,
    printed: [u64; 2],
    /// A carriage return was the last thing that the stream printed.
    has_returned: [bool; 2],
    /// What was dropped for want of room, in order. Any other gap is text that was drawn over.
    lost: Vec<Range<u64>>,
}

impl Log {
    fn append(&mut self, stream: Stream, text: &str) {
        let start = self.end;
        self.end += text.len() as u64;
        self.printed[stream as usize] += text.len() as u64;
        self.tail_cost += text.len();
        match self.tail.back_mut() {
            Some(last)
                if (last.stream, last.end()) == (stream, start)
                    && last.text.len() + text.len() <= CHUNK_BYTES =>
            {
                last.text.push_str(text);
            }
            _ => {
                self.tail_cost += CHUNK_OVERHEAD;
                self.tail.push_back(Event {
                    start,
                    stream,
                    text: text.to_owned(),
                });
            }
        }
        while let Some(oldest) = self.tail.pop_front_if(|oldest| {
            self.tail_cost - oldest.cost() >= TAIL_BYTES + OVERHEAD_ALLOWANCE
        }) {
            self.tail_cost -= oldest.cost();
            let head_cost = &mut self.head_cost[oldest.stream as usize];
            if *head_cost < HEAD_BYTES + OVERHEAD_ALLOWANCE {
                *head_cost += oldest.cost();
                self.head.push(oldest);
            } else {
                let kept_to = self.head.last().map_or(0, Event::end);
                match self.lost.last_mut() {
                    Some(lost) if lost.start >= kept_to => lost.end = oldest.end(),
                    _ => self.lost.push(oldest.start..oldest.end()),
                }
            }
        }
    }

    /// The position after the last byte printed.
    pub fn end(&self) -> u64 {
        self.end
    }

    /// How many bytes one stream has printed, and not drawn over.
    pub fn printed(&self, stream: Stream) -> u64 {
        self.printed[stream as usize]
    }

    /// Roughly the memory that the kept output takes.
    pub fn kept_bytes(&self) -> usize {
        self.tail_cost + self.head_cost.iter().sum::<usize>()
    }

    /// Whether any output is no longer kept.
    pub fn has_gaps(&self) -> bool {
        !self.lost.is_empty()
    }

    fn has_lost(&self, within: Range<u64>) -> bool {
        let next = self.lost.partition_point(|lost| lost.end <= within.start);
        (self.lost.get(next)).is_some_and(|lost| lost.start < within.end)
    }

    /// The position at which the newest `bytes` start, as far as they are unbroken.
    fn start_of_last(&self, mut bytes: usize) -> u64 {
        for chunk in self.tail.iter().rev() {
            match bytes.checked_sub(chunk.text.len()) {
                Some(left) => bytes = left,
                None => return chunk.end() - bytes as u64,
            }
        }
        self.tail.front().map_or(self.end, |chunk| chunk.start)
    }

    /// The kept chunks that end after `position`.
    fn after(&self, position: u64) -> impl Iterator<Item = &Event> {
        let before = |chunk: &Event| chunk.end() <= position;
        let head = &self.head[self.head.partition_point(before)..];
        head.iter()
            .chain(self.tail.range(self.tail.partition_point(before)..))
    }

    /// Up to `max_bytes` from `from`, or from the next kept byte. A page has no gap inside it, and
    /// holds at least one character if any is left, so paging always gets to the end.
    pub fn page(&self, from: u64, max_bytes: usize) -> Page {
        let mut page = Page {
            next: from.min(self.end()),
            ..Page::default()
        };
        let mut room = max_bytes.max(char::MAX_LEN_UTF8) as u64;
        for chunk in self.after(from) {
            if chunk.start > page.next && self.has_lost(page.next..chunk.start) {
                if !page.events.is_empty() {
                    return page;
                }
                page.lost = chunk.start - page.next;
            }
            let (start, _) = chunk.within(&(page.next..u64::MAX));
            let (_, text) = chunk.within(&(start..start.saturating_add(room)));
            room -= text.len() as u64;
            page.next = start + text.len() as u64;
            if !text.is_empty() {
                page.events.push(Event {
                    start,
                    stream: chunk.stream,
                    text: text.to_owned(),
                });
            }
            if page.next < chunk.end() {
                return page;
            }
        }
        page.next = self.end;
        page
    }

    /// The newest `max_bytes`.
    pub fn last(&self, max_bytes: usize) -> String {
        self.page(self.start_of_last(max_bytes), usize::MAX).text()
    }

    /// All that follows `from` if it fits in `max_bytes`, else as much of each end.
    pub fn excerpt(&self, from: u64, max_bytes: usize) -> Excerpt {
        let (from, end) = (from.min(self.end()), self.end());
        let kept = (self.after(from)).map(|chunk| chunk.end() - chunk.start.max(from));
        let fits = kept.sum::<u64>() <= max_bytes as u64 && !self.has_lost(from..end);
        let first = self.page(from, if fits { max_bytes } else { max_bytes / 2 });
        let (head, head_end) = if first.lost == 0 {
            (first.text(), first.next)
        } else {
            (String::new(), from)
        };
        let room = max_bytes.saturating_sub(head.len());
        let tail = self.page(self.start_of_last(room).max(head_end), usize::MAX);
        Excerpt {
            head,
            omitted: head_end..tail.start(),
            tail: tail.text(),
        }
    }

    /// The first `max_bytes` that one stream printed, and the position at which it goes on.
    pub fn start_of(&self, stream: Stream, max_bytes: usize) -> (String, u64) {
        let mut text = String::new();
        let mut next = 0;
        let max_bytes = max_bytes.min(HEAD_BYTES);
        let chunks = self
            .head
            .iter()
            .chain(&self.tail)
            .filter(|chunk| chunk.stream == stream);
        for chunk in chunks {
            let part = &chunk.text[..chunk.text.floor_char_boundary(max_bytes - text.len())];
            text.push_str(part);
            next = chunk.start + part.len() as u64;
            if next < chunk.end() {
                break;
            }
        }
        (text, next)
    }

    /// The last `max_bytes` that one stream printed, as far as they are among the newest output.
    pub fn end_of(&self, stream: Stream, max_bytes: usize) -> String {
        let mut parts = Vec::new();
        let mut room = max_bytes;
        for chunk in self
            .tail
            .iter()
            .rev()
            .filter(|chunk| chunk.stream == stream)
        {
            let from = chunk
                .text
                .ceil_char_boundary(chunk.text.len().saturating_sub(room));
            parts.push(&chunk.text[from..]);
            if from > 0 {
                break;
            }
            room -= chunk.text.len();
        }
        parts.into_iter().rev().collect()
    }

    /// Whether `needle` occurs in the kept output after `from`.
    pub fn contains(&self, from: u64, needle: &str) -> bool {
        let mut window = String::new();
        self.after(from).any(|chunk| {
            let overlap = window.floor_char_boundary(window.len().saturating_sub(needle.len()));
            window.drain(..overlap);
            window.push_str(chunk.within(&(from..u64::MAX)).1);
            window.contains(needle)
        })
    }
}

#[cfg(test)]
#[path = "output_tests.rs"]
mod tests;

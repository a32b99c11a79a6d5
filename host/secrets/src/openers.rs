//! Finds where any of many fixed texts starts.
//!
//! An automaton would do this too, but takes a millisecond and much memory to build, and the set
//! changes whenever a hidden file does. A table of bits takes microseconds.

/// Texts are told apart by this many bytes at first, so none may be shorter.
pub const MIN_BYTES: usize = 3;
const TABLE_BITS: u32 = 17;
/// UTF-8 never holds this byte, so it can stand for the end of a text.
const END: u8 = 0xff;

pub struct Openers<T> {
    /// Sorted by text.
    entries: Vec<(Box<str>, T)>,
    starts: Starts,
}

/// Two bits for each text: one for its first three bytes, and one for its first four.
struct Starts(Box<[u64; 1 << (TABLE_BITS - 6)]>);

fn first_four(bytes: &[u8]) -> u32 {
    u32::from_le_bytes(match bytes.first_chunk() {
        Some(four) => *four,
        None => std::array::from_fn(|at| bytes.get(at).copied().unwrap_or(END)),
    })
}

fn first_three(four: u32) -> u32 {
    four & 0x00ff_ffff
}

fn slot(start: u32) -> (usize, u64) {
    let hash = start.wrapping_mul(0x9e37_79b1) >> (32 - TABLE_BITS);
    (hash as usize >> 6, 1 << (hash & 63))
}

impl Starts {
    fn add(&mut self, text: &str) {
        let four = first_four(text.as_bytes());
        for (word, bit) in [four, first_three(four)].map(slot) {
            self.0[word] |= bit;
        }
    }

    fn has(&self, start: u32) -> bool {
        let (word, bit) = slot(start);
        self.0[word] & bit != 0
    }

    fn may_start(&self, four: u32) -> bool {
        let three = first_three(four);
        self.has(three) && (self.has(four) || self.has(three | u32::from(END) << 24))
    }

    /// The first place from `from` on at which a text may start. Every byte of every result passes
    /// here, and inlined into a large caller this loop is several times slower.
    #[inline(never)]
    fn next(&self, haystack: &[u8], from: usize) -> Option<usize> {
        let last = haystack.len().checked_sub(MIN_BYTES)?;
        let mut fours = haystack.get(from..)?.windows(4);
        match fours.position(|four| self.may_start(first_four(four))) {
            Some(offset) => Some(from + offset),
            None => (from <= last && self.may_start(first_four(&haystack[last..]))).then_some(last),
        }
    }
}

impl<T> Openers<T> {
    pub fn new(mut entries: Vec<(Box<str>, T)>) -> Self {
        entries.retain(|(text, _)| text.len() >= MIN_BYTES);
        entries.sort_by(|a, b| a.0.cmp(&b.0));
        let mut starts = Starts(Box::new([0; _]));
        entries.iter().for_each(|(text, _)| starts.add(text));
        Self { entries, starts }
    }

    /// Shows `visit` each place at which a text starts, with that text and its value.
    pub fn find<'a>(&'a self, haystack: &[u8], mut visit: impl FnMut(usize, &'a str, &'a T)) {
        let mut from = 0;
        while let Some(at) = self.starts.next(haystack, from) {
            for (text, value) in self.starting_with(&haystack[at..at + MIN_BYTES]) {
                if haystack[at..].starts_with(text.as_bytes()) {
                    visit(at, text, value);
                }
            }
            from = at + 1;
        }
    }

    pub fn starting_with<'a>(&'a self, start: &[u8]) -> impl Iterator<Item = &'a (Box<str>, T)> {
        let first = (self.entries).partition_point(|(text, _)| text.as_bytes() < start);
        (self.entries[first..].iter())
            .take_while(move |(text, _)| text.as_bytes().starts_with(start))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_each_text_at_every_place_up_to_the_last_byte() {
        let texts = ["abc", "abca", "bcab", "cabca"];
        let openers = Openers::new(texts.map(|text| (text.into(), ())).into());
        for length in 0..12 {
            let haystack = &"abcabcaxbabc"[..=length];
            let mut found = Vec::new();
            openers.find(haystack.as_bytes(), |at, text, ()| found.push((at, text)));
            let pairs = (0..haystack.len()).flat_map(|at| texts.map(|text| (at, text)));
            let expected = pairs.filter(|(at, text)| haystack[*at..].starts_with(text));
            assert_eq!(found, Vec::from_iter(expected), "{haystack}");
        }
    }
}

//! Finds where any of many fixed texts starts.
//!
//! An automaton would do this too, but takes a millisecond and much memory to build, and the set
//! changes whenever a hidden file does. A table of bits takes microseconds.

/// Texts are told apart by this many bytes at first, so none may be shorter.
pub const MIN_BYTES: usize = 3;
const TABLE_BITS: u32 = 17;

pub struct Openers<T> {
    /// Sorted by text.
    entries: Vec<(Box<str>, T)>,
    /// A bit for the first bytes of each text.
    table: Box<[u64; 1 << (TABLE_BITS - 6)]>,
}

fn slot(start: u32) -> (usize, u64) {
    let hash = (start << 8).wrapping_mul(0x9e37_79b1) >> (32 - TABLE_BITS);
    (hash as usize >> 6, 1 << (hash & 63))
}

impl<T> Openers<T> {
    pub fn new(mut entries: Vec<(Box<str>, T)>) -> Self {
        entries.retain(|(text, _)| text.len() >= MIN_BYTES);
        entries.sort_by(|a, b| a.0.cmp(&b.0));
        let mut table = Box::new([0; 1 << (TABLE_BITS - 6)]);
        for (text, _) in &entries {
            let start = text.bytes().take(MIN_BYTES);
            let (word, bit) = slot(start.fold(0, |start, byte| start << 8 | u32::from(byte)));
            table[word] |= bit;
        }
        Self { entries, table }
    }

    /// Shows `visit` each place at which a text starts, with that text and its value.
    pub fn find<'a>(&'a self, haystack: &[u8], mut visit: impl FnMut(usize, &'a str, &'a T)) {
        let mut start = 0;
        for (last, byte) in haystack.iter().enumerate() {
            start = start << 8 | u32::from(*byte);
            let (word, bit) = slot(start);
            if self.table[word] & bit != 0
                && let Some(at) = last.checked_sub(MIN_BYTES - 1)
            {
                for (text, value) in self.starting_with(&haystack[at..=last]) {
                    if haystack[at..].starts_with(text.as_bytes()) {
                        visit(at, text, value);
                    }
                }
            }
        }
    }

    pub fn starting_with<'a>(&'a self, start: &[u8]) -> impl Iterator<Item = &'a (Box<str>, T)> {
        let first = (self.entries).partition_point(|(text, _)| text.as_bytes() < start);
        (self.entries[first..].iter())
            .take_while(move |(text, _)| text.as_bytes().starts_with(start))
    }
}

//! Finds where any of many fixed texts starts.
//!
//! An automaton would do this too, but takes a millisecond and much memory to build, and the set
//! changes whenever a hidden file does. A table of bits takes microseconds.

/// Texts are told apart by this many bytes at first, so none may be shorter.
pub const MIN_BYTES: usize = 3;
const TABLE_BITS: u32 = 16;
/// So many places are ruled out at once, with no branch between them.
const BLOCK: usize = 4;
/// The bits of a slot: a text starts with these three bytes, has only them, or starts with these four.
const THREE: u8 = 1;
const ONLY_THREE: u8 = 2;
const FOUR: u8 = 4;
/// UTF-8 never holds this byte, so it can stand for the end of a text.
const END: u8 = 0xff;

pub struct Openers<T> {
    /// Sorted by text.
    entries: Vec<(Box<str>, T)>,
    starts: Starts,
}

/// Each text sets two slots: one for its first three bytes, and one for its first four.
struct Starts(Box<[u8; 1 << TABLE_BITS]>);

fn first_four(bytes: &[u8]) -> u32 {
    u32::from_le_bytes(match bytes.first_chunk() {
        Some(four) => *four,
        None => std::array::from_fn(|at| bytes.get(at).copied().unwrap_or(END)),
    })
}

fn slot(start: u32) -> usize {
    (start.wrapping_mul(0x9e37_79b1) >> (32 - TABLE_BITS)) as usize
}

fn slot_of_three(four: u32) -> usize {
    slot(four << 8)
}

impl Starts {
    fn add(&mut self, text: &str) {
        let four = first_four(text.as_bytes());
        self.0[slot_of_three(four)] |= THREE;
        match text.len() {
            MIN_BYTES => self.0[slot(four << 8 | u32::from(END))] |= ONLY_THREE,
            _ => self.0[slot(four)] |= FOUR,
        }
    }

    fn may_start(&self, bytes: &[u8]) -> bool {
        let four = first_four(bytes);
        self.0[slot_of_three(four)] & THREE != 0
            && (self.0[slot(four)] & FOUR != 0
                || self.0[slot(four << 8 | u32::from(END))] & ONLY_THREE != 0)
    }

    fn rules_out(&self, block: &[u8; BLOCK + MIN_BYTES]) -> bool {
        let bits = (0..BLOCK).map(|at| self.0[slot_of_three(first_four(&block[at..]))]);
        bits.fold(0, |all, bits| all | bits) & THREE == 0
    }

    /// Passes the blocks in which no text starts. Every byte of every result comes here, and inlined
    /// into a larger caller this loop is much slower.
    #[inline(never)]
    fn skip(&self, haystack: &[u8], mut from: usize) -> usize {
        while let Some(block) = haystack.get(from..).and_then(<[u8]>::first_chunk)
            && self.rules_out(block)
        {
            from += BLOCK;
        }
        from
    }

    /// The first place from `from` on at which a text may start.
    fn next(&self, haystack: &[u8], mut from: usize) -> Option<usize> {
        let end = haystack.len().checked_sub(MIN_BYTES - 1)?;
        while from < end {
            from = self.skip(haystack, from);
            let mut places = from..end.min(from + BLOCK);
            if let Some(at) = places.find(|at| self.may_start(&haystack[*at..])) {
                return Some(at);
            }
            from += BLOCK;
        }
        None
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
        for (padding, length) in
            (0..3 * BLOCK).flat_map(|padding| (0..20).map(move |length| (padding, length)))
        {
            let haystack = " ".repeat(padding) + &"abcabcaxbabc        "[..=length];
            let mut found = Vec::new();
            openers.find(haystack.as_bytes(), |at, text, ()| found.push((at, text)));
            let pairs = (0..haystack.len()).flat_map(|at| texts.map(|text| (at, text)));
            let expected = pairs.filter(|(at, text)| haystack[*at..].starts_with(text));
            assert_eq!(found, Vec::from_iter(expected), "{haystack}");
        }
    }
}

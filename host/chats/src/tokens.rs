//! Counts text as ChatGPT does, in o200k tokens. The vocabulary loads on first use.

/// The tokenizer is slow on long unbroken runs, and panics on a megabyte of spaces.
const SLICE_BYTES: usize = 2048;

pub fn count(text: &str) -> usize {
    slices(text).map(count_slice).sum()
}

/// The count, or some number above `limit` without reading further.
pub fn count_up_to(text: &str, limit: usize) -> usize {
    let mut total = 0;
    for slice in slices(text) {
        total += count_slice(slice);
        if total > limit {
            break;
        }
    }
    total
}

/// A rough count that needs no vocabulary: 4 ASCII bytes, or one other character, to a token.
pub fn estimate(text: &str) -> u64 {
    let quarters = text.chars().map(|c| if c.is_ascii() { 1 } else { 4 });
    quarters.sum::<u64>().div_ceil(4)
}

fn count_slice(slice: &str) -> usize {
    tiktoken_rs::o200k_base_singleton().count_ordinary(slice)
}

/// Cuts after a line where it can, since few tokens span one.
fn slices(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let mut end = text.floor_char_boundary(SLICE_BYTES);
        if end < text.len() {
            end = text[..end].rfind('\n').map_or(end, |newline| newline + 1);
        }
        let (slice, rest) = text.split_at(end);
        text = rest;
        (!slice.is_empty()).then_some(slice)
    })
}

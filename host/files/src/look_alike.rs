//! Text that matched only by its looks: finding it, and giving its replacement the file's characters.
//!
//! Models type `'` for `’` and a space for a no-break space, in the old text and the new alike.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::ops::Range;

use unicode_normalization::char::is_combining_mark;

use crate::paths::names::{is_invisible, look_alike};

/// How many tokens on each side tell whether two marks are the same one.
const NEIGHBOURS: usize = 8;
/// What a neighbour counts for. White space and the end of the text count for 1.
const WORD_SCORE: usize = 2;
/// Enough even if the two lines are unlike, as after a paragraph was wrapped anew.
const SURE_SCORE: usize = 3 * WORD_SCORE;
/// These keep a huge change quick: each mark is compared only with those nearest to its place.
const MAX_PAIRS: usize = 1 << 20;
const MAX_REACH: usize = 128;

/// A text in the form of [`look_alike`], and the way back to its own offsets.
pub(crate) struct Folded<'a> {
    original: &'a str,
    pub text: String,
    /// The offsets in both texts, wherever their distance changes.
    shifts: Vec<(usize, usize)>,
}

impl<'a> Folded<'a> {
    pub fn new(original: &'a str) -> Self {
        let (mut text, mut shifts, mut passed) = (String::new(), vec![(0, 0)], 0);
        for piece in split(original, false) {
            let start = text.len();
            if piece.is_ascii() {
                text += piece;
            } else {
                text += &look_alike(piece);
            }
            passed += piece.len();
            if text.len() - start != piece.len() {
                shifts.push((text.len(), passed));
            }
        }
        Self {
            original,
            text,
            shifts,
        }
    }

    /// Where `range` starts in the original, and its text there. `None` if it splits a character.
    pub fn source(&self, range: Range<usize>) -> Option<(usize, &'a str)> {
        let [start, end] = [range.start, range.end].map(|at| {
            let (folded, own) = self.shifts[self.shifts.partition_point(|shift| shift.0 <= at) - 1];
            own + at - folded
        });
        let text = self.original.get(start..end)?;
        (look_alike(text) == self.text[range]).then_some((start, text))
    }
}

/// `new`, with the file's characters wherever it carries over a part of the old text.
///
/// `typed` is the old text as the caller gave it, and `real` as the file has it, line for line.
/// What `new` brings of its own stays as written.
pub(crate) fn restored(typed: &str, real: &str, new: &str) -> String {
    if typed == real {
        return new.to_owned();
    }
    let (old, new) = (Tokens::new(typed), Tokens::new(new));
    let mut in_file: Vec<&str> = Vec::with_capacity(old.all.len());
    for (line, real) in old.lines.iter().zip(real.split_inclusive('\n')) {
        let real = Vec::from_iter(split(real, true));
        let typed = &old.all[line.clone()];
        in_file.extend(if real.len() == typed.len() {
            &real[..]
        } else {
            typed
        });
    }
    let mistyped = (old.all.iter().zip(&in_file))
        .filter(|(typed, real)| typed != real)
        .map(|(typed, _)| look_alike(typed))
        .collect();
    let mut result = new.all.clone();
    for (from, to) in carried_over(&old, &new, &mistyped) {
        // One that is typed otherwise than before is meant to change.
        if let Some(real) = in_file.get(from).filter(|_| old.all[from] == new.all[to]) {
            result[to] = real;
        }
    }
    result.concat()
}

/// Pairs each token of `old` that looks like a `sought` one with what it has become in `new`.
fn carried_over(old: &Tokens, new: &Tokens, sought: &HashSet<String>) -> Vec<(usize, usize)> {
    let (sources, targets) = (old.places_of(sought), new.places_of(sought));
    let count: usize = sources.values().map(Vec::len).sum();
    let reach = (MAX_PAIRS / (2 * count + 1)).clamp(1, MAX_REACH);
    let mut candidates = Vec::new();
    for (token, targets) in &targets {
        let Some(sources) = sources.get(token) else {
            continue;
        };
        for (rank, &from) in sources.iter().enumerate() {
            let middle = rank * targets.len() / sources.len();
            let near = targets.iter().enumerate();
            for (other, &to) in near.skip(middle.saturating_sub(reach)).take(2 * reach + 1) {
                let is_word = token.contains(char::is_alphanumeric);
                let score = score(old, from, new, to) + if is_word { SURE_SCORE } else { 0 };
                if score > 0 {
                    candidates.push((Reverse(score), rank.abs_diff(other), from, to));
                }
            }
        }
    }
    candidates.sort_unstable();
    let (mut used, mut filled) = (vec![false; old.all.len()], vec![false; new.all.len()]);
    let (mut pairs, mut alike) = (Vec::new(), HashMap::new());
    for (Reverse(score), _, from, to) in candidates {
        let mut lines_are_alike = || {
            let lines = (old.line_of(from), new.line_of(to));
            *(alike.entry(lines)).or_insert_with(|| are_alike(old.line(lines.0), new.line(lines.1)))
        };
        if !used[from] && !filled[to] && (score >= SURE_SCORE || lines_are_alike()) {
            (used[from], filled[to]) = (true, true);
            pairs.push((from, to));
        }
    }
    pairs
}

/// How far the surroundings of two tokens agree.
fn score(old: &Tokens, from: usize, new: &Tokens, to: usize) -> usize {
    let side = |direction: isize| -> usize {
        let steps = (1..=NEIGHBOURS as isize).map(|distance| distance * direction);
        let mut score = 0;
        for step in steps {
            let (one, other) = (old.beside(from, step), new.beside(to, step));
            if one.unwrap_or_default().trim() != other.unwrap_or_default().trim() {
                break;
            }
            match (one, other) {
                (Some(word), Some(_)) if !word.trim().is_empty() => score += WORD_SCORE,
                (Some(_), Some(_)) => score += 1,
                _ => return score + 1,
            }
        }
        score
    };
    side(-1) + side(1)
}

/// Whether most of the shorter line is in the longer one.
fn are_alike(one: &[&str], other: &[&str]) -> bool {
    let is_spoken = |token: &&&str| !token.trim().is_empty();
    let mut left: HashMap<&str, usize> = HashMap::new();
    for token in one.iter().filter(is_spoken) {
        *left.entry(token).or_default() += 1;
    }
    let shorter = (left.values().sum::<usize>()).min(other.iter().filter(is_spoken).count());
    let mut shared = 0;
    for token in other {
        if let Some(count @ 1..) = left.get_mut(token) {
            *count -= 1;
            shared += 1;
        }
    }
    2 * shared > shorter
}

/// A text as words and single marks.
struct Tokens<'a> {
    all: Vec<&'a str>,
    lines: Vec<Range<usize>>,
}

impl<'a> Tokens<'a> {
    fn new(text: &'a str) -> Self {
        let (mut all, mut lines) = (Vec::new(), Vec::new());
        for line in text.split_inclusive('\n') {
            let start = all.len();
            all.extend(split(line, true));
            lines.push(start..all.len());
        }
        Self { all, lines }
    }

    fn places_of(&self, sought: &HashSet<String>) -> HashMap<String, Vec<usize>> {
        let mut places: HashMap<_, Vec<_>> = HashMap::new();
        for (index, token) in self.all.iter().enumerate() {
            let looks = look_alike(token);
            if sought.contains(&looks) {
                places.entry(looks).or_default().push(index);
            }
        }
        places
    }

    fn beside(&self, index: usize, step: isize) -> Option<&'a str> {
        self.all.get(index.checked_add_signed(step)?).copied()
    }

    fn line_of(&self, index: usize) -> usize {
        self.lines.partition_point(|line| line.end <= index)
    }

    fn line(&self, number: usize) -> &[&'a str] {
        &self.all[self.lines[number].clone()]
    }
}

/// Single characters, or with `words` whole words, each with the accents and invisible characters
/// that cling to it. So two texts that look alike have the same number of pieces.
fn split(mut text: &str, words: bool) -> impl Iterator<Item = &str> {
    // The last range holds the parts of a Korean syllable that was saved decomposed.
    let clings = |c: char| {
        !c.is_ascii()
            && (is_invisible(c) || is_combining_mark(c) || ('\u{1160}'..='\u{11ff}').contains(&c))
    };
    std::iter::from_fn(move || {
        let mut rest = text.trim_start_matches(is_invisible).chars();
        let rest = match rest.next() {
            Some('\n') | None => rest.as_str(),
            Some(first) if words && first.is_alphanumeric() => {
                (rest.as_str()).trim_start_matches(|c: char| c.is_alphanumeric() || clings(c))
            }
            Some(_) => rest.as_str().trim_start_matches(clings),
        };
        let piece = &text[..text.len() - rest.len()];
        text = rest;
        Some(piece).filter(|piece| !piece.is_empty())
    })
}

#[cfg(test)]
#[path = "look_alike_tests.rs"]
mod tests;

//! Finding the lines that an edit which missed was probably meant for.

use std::cmp::Reverse;
use std::collections::HashMap;

use crate::text::{Editable, shown_lines};

const SHOWN_LINES: usize = 8;
const SHOWN_CHARS: usize = 240;
const SHOWN_OF_ONE_WORD: usize = 8;
/// These keep a miss in a huge file quick.
const MAX_COMPARED_LINES: usize = 20_000;
const MAX_VOTES: usize = 200_000;
/// Below this likeness, a line is no help.
const MIN_LIKENESS: f64 = 0.5;

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Miss {
    /// The lines sought, from just before the first that differs.
    pub expected: Vec<String>,
    /// The file's most similar lines, with their numbers.
    pub closest: Vec<(usize, String)>,
    /// What was missing is the `@@` line, not the lines under it.
    pub is_anchor: bool,
    /// The text is at this line, which is not where the patch allows it.
    pub misplaced_at: Option<usize>,
    /// The file has the text, but with other white space.
    pub by_spacing: bool,
    pub is_utf8: bool,
}

impl Miss {
    pub(crate) fn new(file: &Editable, sought: &[&str]) -> Self {
        let start = by_shared_lines(file.body, sought).or_else(|| by_likeness(file.body, sought));
        let there = |start| shown_lines(file.body).enumerate().skip(start);
        let agreeing = start.map_or(0, |start| {
            there(start)
                .zip(sought)
                .take_while(|((_, line), want)| line.trim() == want.trim())
                .count()
        });
        let skipped = if sought.len() > SHOWN_LINES {
            agreeing.saturating_sub(2)
        } else {
            0
        };
        let expected: Vec<_> = sought
            .iter()
            .skip(skipped)
            .take(SHOWN_LINES)
            .map(|line| clip(line))
            .collect();
        let closest = (start.into_iter().flat_map(|start| there(start + skipped)))
            .take(expected.len() + 2)
            .map(|(index, line)| (index + 1, clip(&line)))
            .collect();
        let squeezed = |bytes: &[u8]| {
            Vec::from_iter(
                bytes
                    .iter()
                    .copied()
                    .filter(|byte| !byte.is_ascii_whitespace()),
            )
        };
        let by_spacing =
            memchr::memmem::find(&squeezed(file.body), &squeezed(sought.concat().as_bytes()))
                .is_some();
        Self {
            expected,
            closest,
            by_spacing,
            is_utf8: file.is_utf8,
            ..Self::default()
        }
    }
}

/// The start at which most of `sought` lines up with the file; a longer line counts for more.
fn by_shared_lines(body: &[u8], sought: &[&str]) -> Option<usize> {
    let offsets: HashMap<_, _> = sought
        .iter()
        .enumerate()
        .map(|(offset, line)| (line.trim(), offset))
        .collect();
    let mut votes = HashMap::new();
    let shared = shown_lines(body).enumerate().filter_map(|(index, line)| {
        let line = line.trim();
        Some((index.saturating_sub(*offsets.get(line)?), line.len())).filter(|_| !line.is_empty())
    });
    for (start, weight) in shared.take(MAX_VOTES) {
        *votes.entry(start).or_insert(0) += weight;
    }
    votes
        .into_iter()
        .max_by_key(|&(start, weight)| (weight, Reverse(start)))
        .map(|(start, _)| start)
}

fn by_likeness(body: &[u8], sought: &[&str]) -> Option<usize> {
    let (offset, longest) = sought
        .iter()
        .enumerate()
        .max_by_key(|(_, line)| line.trim().len())?;
    let start = |line: &str| line.trim().chars().take(SHOWN_CHARS).collect::<String>();
    let longest = start(longest);
    (shown_lines(body).take(MAX_COMPARED_LINES).enumerate())
        .map(|(index, line)| (strsim::sorensen_dice(&start(&line), &longest), index))
        .filter(|(likeness, _)| *likeness >= MIN_LIKENESS)
        .min_by(|a, b| b.0.total_cmp(&a.0))
        .map(|(_, index)| index.saturating_sub(offset))
}

/// It cuts between words, since half of a secret would not be known for one.
fn clip(line: &str) -> String {
    let is_of_word = |c: char| c.is_ascii_graphic() && !"\"'`".contains(c);
    match line.char_indices().nth(SHOWN_CHARS) {
        Some((end, _)) => match line[..end].trim_end_matches(is_of_word) {
            "" => format!("{}…", &line[..SHOWN_OF_ONE_WORD]),
            words => format!("{words}…"),
        },
        None => line.to_owned(),
    }
}

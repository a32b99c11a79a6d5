//! After a loose match, keeps the slips of a chunk's old lines out of its new ones.

use std::borrow::Cow;
use std::collections::HashSet;

use super::Line;
use super::indent::{self, Pair};
use crate::look_alike::restored;
use crate::text::Editable;

/// At the end of a line of Markdown, this breaks the line.
const HARD_BREAK: &str = "  ";

/// The lines that a chunk adds, as they go into the file. `found` are the file's lines that it matched.
///
/// After an exact match they are as written. `None` if their indentation cannot be told.
pub(super) fn new_lines<'a>(
    file: &Editable,
    lines: &[&'a Line],
    found: &[Cow<str>],
    is_markdown: bool,
) -> Option<Vec<Cow<'a, str>>> {
    let (mut added, mut removed, mut pairs) = (Vec::new(), Vec::new(), Vec::new());
    let (mut found, mut is_exact) = (found.iter(), true);
    for line in lines {
        let (typed, is_context) = match line {
            Line::Add(text) => {
                added.push(text.as_str());
                continue;
            }
            Line::Keep(text) => (text.as_str(), true),
            Line::Remove(text) => (text.as_str(), false),
        };
        let real = found.next()?.as_ref();
        is_exact &= typed == real;
        removed.extend((!is_context).then_some((typed, real)));
        pairs.extend((!typed.trim().is_empty()).then(|| Pair {
            typed: indent::split(typed).0,
            real: indent::split(real).0,
            is_context,
        }));
    }
    if is_exact || added.is_empty() {
        return Some(added.into_iter().map(Cow::from).collect());
    }
    let spoken = added.iter().filter(|line| !line.trim().is_empty());
    let indents = spoken.map(|line| indent::split(line).0).collect();
    let indents = indent::translate(pairs, &indents, file.body)?;
    let texts = restored(
        &joined(removed.iter().map(|(typed, _)| typed.trim_end())),
        &joined(removed.iter().map(|(_, real)| real.trim_end())),
        &joined(added.iter().copied()),
    );
    let mut fitted = Vec::with_capacity(added.len());
    for (line, text) in added.iter().zip(texts.split('\n')) {
        fitted.push(if line.trim().is_empty() {
            Cow::from(*line)
        } else {
            Cow::from([&indents[indent::split(line).0], text].concat())
        });
    }
    if is_markdown {
        keep_hard_breaks(&removed, &mut fitted);
    }
    Some(fitted)
}

/// Without their indentation.
fn joined<'a>(lines: impl Iterator<Item = &'a str>) -> String {
    lines
        .flat_map(|line| [indent::split(line).1, "\n"])
        .collect()
}

/// A break that the patch overlooked goes to the line in the same place, or with the same last word.
fn keep_hard_breaks(removed: &[(&str, &str)], added: &mut [Cow<str>]) {
    let overlooked = |(typed, real): &(&str, &str)| {
        real.ends_with(HARD_BREAK) && !typed.ends_with(' ') && !typed.is_empty()
    };
    let last_words: HashSet<_> = (removed.iter().filter(|pair| overlooked(pair)))
        .filter_map(|(_, real)| real.split_whitespace().next_back())
        .collect();
    let line_for_line = removed.len() == added.len();
    for (index, line) in added.iter_mut().enumerate() {
        let Some(last_word) = line.split_whitespace().next_back() else {
            continue;
        };
        let had_one = if line_for_line {
            // A line that is replaced by itself can only be meant to lose its spaces.
            overlooked(&removed[index]) && removed[index].1.trim() != line.trim()
        } else {
            last_words.contains(last_word)
        };
        if had_one && !line.ends_with(' ') {
            line.to_mut().push_str(HARD_BREAK);
        }
    }
}

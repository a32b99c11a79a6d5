//! The definitions of a source file or the headings of a document, with the lines that each spans.
//!
//! It goes by keywords and indentation, with no grammar. So it needs no parser for each language,
//! and it also works on a file that does not compile.

mod code;
mod languages;
mod literals;
mod markdown;

use std::fmt::Write;

use self::languages::Language;

const MAX_LABEL_BYTES: usize = 100;
const INDENT: &str = "  ";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Definition {
    /// With what qualifies it where it is defined, as in `Parser::next`.
    pub name: String,
    /// How an outline shows it, such as `fn next`.
    pub label: String,
    /// How many definitions it lies in.
    pub depth: usize,
    /// The first of the comments and attributes above it. Lines count from 1.
    pub lead: usize,
    pub first: usize,
    pub last: usize,
}

/// Whether the file's name is that of a language which has outlines.
pub fn is_known(path: &str) -> bool {
    Language::of(path).is_some()
}

/// In the order of the file.
pub fn definitions(path: &str, text: &str) -> Vec<Definition> {
    let mut found = match Language::of(path) {
        None => return Vec::new(),
        Some(Language::Markdown) => markdown::headings(text),
        Some(Language::Code(syntax)) => code::definitions(syntax, text),
    };
    let mut open_until: Vec<usize> = Vec::new();
    for definition in &mut found {
        while (open_until.pop_if(|last| *last < definition.first)).is_some() {}
        definition.depth = open_until.len();
        open_until.push(definition.last);
    }
    found
}

/// The definitions that `wanted` names: `next`, `Parser.next`, `Parser::next`, or a heading by its
/// words. If none has that exact name, letter case and punctuation do not count.
pub fn named<'a>(all: &'a [Definition], wanted: &str) -> Vec<&'a Definition> {
    let matching = |spell: fn(&str) -> String| {
        let parts = |name: &str| -> Vec<String> {
            let parts = name.split(['.', ':', '#']).map(spell);
            parts.filter(|part| !part.is_empty()).collect()
        };
        let (whole, wanted) = (spell(wanted), parts(wanted));
        let mut outer: Vec<Vec<String>> = Vec::new();
        let is_meant = |definition: &&Definition| {
            outer.truncate(definition.depth);
            outer.push(parts(&definition.name));
            let inside_out = outer.iter().flatten().rev().take(wanted.len());
            !wanted.is_empty()
                && (inside_out.eq(wanted.iter().rev())
                    || spell(&definition.name) == whole
                    || spell(&definition.label) == whole)
        };
        Vec::from_iter(all.iter().filter(is_meant))
    };
    let exact = matching(|part| part.trim().to_owned());
    if !exact.is_empty() {
        return exact;
    }
    matching(|part| {
        let letters = part.chars().filter(|c| c.is_alphanumeric());
        letters.flat_map(char::to_lowercase).collect()
    })
}

/// One row for each definition, indented by its depth: `  12-40 fn next`.
pub fn rows(all: &[Definition]) -> String {
    let mut rows = String::new();
    for definition in all {
        let (first, last, label) = (definition.first, definition.last, &definition.label);
        _ = write!(rows, "{}{first}", INDENT.repeat(definition.depth));
        if last > first {
            _ = write!(rows, "-{last}");
        }
        // A cut inside a word could leave half a secret, which no mask would know.
        _ = match label.get(label.floor_char_boundary(MAX_LABEL_BYTES)..) {
            Some("") | None => writeln!(rows, " {label}"),
            Some(rest) => {
                let start = &label[..label.len() - rest.len()];
                writeln!(rows, " {}…", start.rsplit_once(' ').unwrap_or_default().0)
            }
        };
    }
    rows
}

/// As many of an outline's `rows` as fit in `room`, outer ones before inner ones, with a last row
/// that counts the others.
pub fn thinned(rows: &str, room: u64, cost: impl Fn(&str) -> u64) -> String {
    if cost(rows) <= room {
        return rows.to_owned();
    }
    let note = |count: usize| format!("[and {count} more]\n");
    let mut rows: Vec<_> = rows.split_inclusive('\n').enumerate().collect();
    let (count, mut room) = (rows.len(), room.saturating_sub(cost(&note(rows.len()))));
    rows.sort_by_key(|(_, row)| row.len() - row.trim_start_matches(' ').len());
    let fitting = rows.iter().map_while(|(_, row)| {
        room = room.checked_sub(cost(row))?;
        Some(())
    });
    let kept = fitting.count();
    rows.truncate(kept);
    rows.sort_unstable();
    String::from_iter(rows.into_iter().map(|(_, row)| row)) + &note(count - kept)
}

#[cfg(test)]
mod outline_tests;

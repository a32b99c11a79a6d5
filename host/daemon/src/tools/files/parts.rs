//! What both sets' `read` do with a file that is too long to show whole: its outline, and
//! `path#name` for one part of it.

use std::time::Instant;

use tabhand_files::outline::{self, Definition};
use tabhand_files::{Content, Found, Scope, Span, Text};
use tabhand_protocol::error::{Code, Error, Result};
use tabhand_protocol::output::{Output, Rest};
use tabhand_protocol::text::clip;

use super::Explain;
use crate::tools::Context;

/// A larger file is generated, and is outlined only this far.
const MAX_OUTLINED_BYTES: usize = 4 << 20;
const MAX_OUTLINE_BYTES: usize = 32 << 10;
/// The outline that comes with a name that was not found.
const MAX_HINT_BYTES: usize = 2 << 10;
/// Overloads, or a type and its `impl` blocks.
const MAX_SAME_NAME: usize = 10;

/// `a.rs#parse` as its path and the name. A heading may hold a `#` too, and so may a path.
pub fn split_name<'a>(scope: &Scope, written: &'a str) -> Option<(&'a str, &'a str)> {
    let mut splits = (written.rmatch_indices('#'))
        .map(|(at, _)| (&written[..at], &written[at + 1..]))
        .filter(|(path, _)| !path.is_empty());
    let last = splits.clone().next().filter(|_| !scope.has(written))?;
    Some(splits.find(|(path, _)| scope.has(path)).unwrap_or(last))
}

/// The file from its start, as far as `max_bytes` go.
pub fn from_start(
    scope: &Scope,
    path: &str,
    max_bytes: usize,
    deadline: Instant,
) -> Result<Found, tabhand_files::FileError> {
    let span = Span {
        first: 1,
        last: None,
        max_bytes,
    };
    tabhand_files::read(scope, path, span, deadline)
}

fn definitions_in(found: &Found) -> Vec<Definition> {
    match &found.content {
        Content::Text(text) => outline::definitions(&found.path, &text.text),
        _ => Vec::new(),
    }
}

/// The first and the last line of each definition that is called `name`.
pub fn lines_named(
    scope: &Scope,
    path: &str,
    name: &str,
    deadline: Instant,
    context: &Context,
) -> Result<Vec<(u64, u64)>> {
    let found = from_start(scope, path, MAX_OUTLINED_BYTES, deadline).explain(context)?;
    let all = definitions_in(&found);
    let mut spans: Vec<(u64, u64)> = Vec::new();
    for Definition { lead, last, .. } in outline::named(&all, name) {
        // A constructor lies in the class of its name.
        if spans.last().is_none_or(|(_, end)| *end < *last as u64) {
            spans.push((*lead as u64, *last as u64));
        }
    }
    let listed = |all: &[Definition]| {
        let size = |row: &str| row.len() as u64;
        outline::thinned(&outline::rows(all), MAX_HINT_BYTES as u64, size)
    };
    let name_shown = clip(name, 100);
    match spans.len() {
        1..=MAX_SAME_NAME => Ok(spans),
        0 if all.is_empty() => Err(Error::new(
            Code::NotFound,
            format!("no definition is known in {path}. Search it for {name_shown:?}."),
        )),
        0 => Err(Error::new(
            Code::NotFound,
            format!(
                "{path} defines no {name_shown:?}. It has:\n{}",
                listed(&all)
            ),
        )),
        count => Err(Error::invalid(format!(
            "{path} defines {name_shown:?} {count} times. Put the name around it first, as in Outer.{name_shown}, or read its lines:\n{}",
            listed(&Vec::from_iter(
                outline::named(&all, name).into_iter().cloned()
            ))
        ))),
    }
}

/// Adds the outline of a file that was asked for whole, and whose start is `text`. If the tool did
/// not cut it, a route may, and shows the outline only then.
pub fn add_outline(
    output: &mut Output,
    scope: &Scope,
    (path, text): (&str, &Text),
    is_cut: bool,
    deadline: Instant,
    context: &Context,
) -> Option<String> {
    if !(is_cut || context.terms.budget.is_some()) || !outline::is_known(path) {
        return None;
    }
    let all = if text.more {
        definitions_in(&from_start(scope, path, MAX_OUTLINED_BYTES, deadline).ok()?)
    } else {
        outline::definitions(path, &text.text)
    };
    if all.is_empty() {
        return None;
    }
    let rows = format!(
        "[Its outline. Read \"{path}#name\" for one of these:]\n{}",
        outline::rows(&all)
    );
    let rows = outline::thinned(&rows, MAX_OUTLINE_BYTES as u64, |row| row.len() as u64);
    output.add(&rows, Rest::Outline { needed: is_cut });
    is_cut.then_some(rows)
}

/// Adds the heading of a file whose lines follow. It says `now`, or `if_cut` once a route cuts them.
pub fn add_heading(output: &mut Output, path: &str, now: &str, if_cut: &str, matched: bool) {
    let rest = Rest::File {
        path: path.to_owned(),
        cut: format!("--- {path} — {if_cut} ---"),
        matched,
    };
    output.add(format!("--- {path} — {now} ---"), rest);
}

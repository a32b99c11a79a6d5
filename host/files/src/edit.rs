//! Planning a whole-file write, a delete, and edits by string or by line range.

use std::ops::Range;

use memchr::{memchr_iter, memmem};

use crate::change::Planner;
use crate::error::At;
use crate::text::{Editable, check_size};
use crate::{Fault, FileError, Miss, Plan, Scope};

/// More than a model writes in one reply.
pub const MAX_WRITE_BYTES: u64 = 512 << 10;
/// How many of several matches are named.
const MAX_CANDIDATES: usize = 10;

#[derive(Clone, Debug)]
pub enum Edit {
    /// `old` must occur once, unless `all`.
    Replace { old: String, new: String, all: bool },
    /// `old` must be lines `first` to `last`, counted from 1, with their endings.
    Range {
        first: usize,
        last: usize,
        old: String,
        new: String,
    },
}

pub fn plan_write(
    scope: &Scope,
    path: &str,
    content: &str,
    create_folders: bool,
) -> Result<Plan, FileError> {
    if content.len() as u64 > MAX_WRITE_BYTES {
        return Err(Fault::TooLarge {
            limit: MAX_WRITE_BYTES,
        }
        .at(path));
    }
    let mut planner = Planner::new(scope);
    planner.write(path, content.as_bytes(), create_folders)?;
    planner.finish()
}

/// A link is removed, never followed.
pub fn plan_delete(scope: &Scope, path: &str, recursive: bool) -> Result<Plan, FileError> {
    let mut planner = Planner::new(scope);
    planner.delete(path, recursive)?;
    planner.finish()
}

/// Each edit sees the result of those before it. Also returns how many places were replaced.
pub fn plan_edit(scope: &Scope, path: &str, edits: &[Edit]) -> Result<(Plan, usize), FileError> {
    let mut planner = Planner::new(scope);
    let mut bytes = planner.content(path)?;
    let (mut replaced, mut mixed) = (0, false);
    for (part, edit) in (1..).zip(edits) {
        let file = Editable::new(&bytes).at(path)?;
        let (Edit::Replace { old, new, .. } | Edit::Range { old, new, .. }) = edit;
        mixed |= file.mixes_encodings(new).at(path)?;
        let places = places(&file, edit, part).at(path)?;
        // New lines take the file's ending, unless the edit is about endings itself.
        let spelled_out = (old.contains('\r') || new.contains('\r'))
            && file.body[places[0].clone()] == *old.as_bytes();
        let new = if spelled_out {
            new.clone()
        } else {
            new.replace("\r\n", "\n").replace('\n', file.ending)
        };
        replaced += places.len();
        bytes = splice(&file, &places, new.as_bytes()).at(path)?.into();
    }
    planner.update(path, bytes, mixed)?;
    Ok((planner.finish()?, replaced))
}

/// The ranges of the file's body that `edit` replaces: at least one.
fn places(file: &Editable, edit: &Edit, part: usize) -> Result<Vec<Range<usize>>, Fault> {
    let plain = Plain::new(file);
    let invalid = |why| Err(Fault::BadEdit { part, why });
    let (Edit::Replace { old, new, .. } | Edit::Range { old, new, .. }) = edit;
    let needle = old
        .replace("\r\n", "\n")
        .replace('\r', if file.ending == "\r" { "\n" } else { "\r" });
    let miss = || {
        let misplaced_at =
            memmem::find(&plain.bytes, needle.as_bytes()).map(|at| plain.line_of(at));
        let miss = Miss {
            misplaced_at,
            ..Miss::new(file, &needle.lines().collect::<Vec<_>>())
        };
        Err(Fault::NoMatch {
            part,
            miss: Box::new(miss),
        })
    };
    let starts = match *edit {
        _ if old.is_empty() => return invalid("the old text is empty"),
        _ if old == new => return invalid("the old and the new text are the same"),
        Edit::Replace { all: true, .. } => memmem::find_iter(&plain.bytes, &needle).collect(),
        Edit::Replace { all: false, .. } => {
            // Overlapping matches count: `aa` has no single place in `aaa`.
            let from = |at: usize| Some(at + memmem::find(&plain.bytes[at..], needle.as_bytes())?);
            let starts: Vec<_> = std::iter::successors(from(0), |at| from(at + 1))
                .take(MAX_CANDIDATES)
                .collect();
            if starts.len() > 1 {
                return Err(Fault::Ambiguous {
                    part,
                    lines: starts.iter().map(|at| plain.line_of(*at)).collect(),
                });
            }
            starts
        }
        Edit::Range { first, last, .. } => {
            let lines = || {
                plain
                    .bytes
                    .split_inclusive(|byte| *byte == b'\n')
                    .map(<[u8]>::len)
            };
            if first == 0 || last < first || last > lines().count() {
                return invalid("the range of lines is not within the file");
            }
            let range = lines().take(first - 1).sum()..lines().take(last).sum();
            Vec::from_iter(
                (plain.bytes[range.clone()] == *needle.as_bytes()).then_some(range.start),
            )
        }
    };
    if starts.is_empty() {
        return miss();
    }
    Ok(starts
        .into_iter()
        .map(|at| plain.original(at)..plain.original(at + needle.len()))
        .collect())
}

fn splice(file: &Editable, places: &[Range<usize>], new: &[u8]) -> Result<Vec<u8>, Fault> {
    let (mut out, mut copied) = (file.bom.to_vec(), 0);
    for place in places {
        out.extend_from_slice(&file.body[copied..place.start]);
        out.extend_from_slice(new);
        copied = place.end;
        check_size(out.len())?;
    }
    out.extend_from_slice(&file.body[copied..]);
    Ok(out)
}

/// A file's body with LF endings, since a model writes LF whatever the file holds.
struct Plain {
    bytes: Vec<u8>,
    /// The offsets in `bytes` of the LFs that lost a CR.
    shortened: Vec<usize>,
}

impl Plain {
    fn new(file: &Editable) -> Self {
        let (mut bytes, mut shortened, mut copied) =
            (Vec::with_capacity(file.body.len()), Vec::new(), 0);
        for at in memchr_iter(b'\r', file.body) {
            bytes.extend_from_slice(&file.body[copied..at]);
            copied = at + 1;
            match file.body.get(copied) {
                Some(b'\n') => shortened.push(bytes.len()),
                _ => bytes.push(if file.ending == "\r" { b'\n' } else { b'\r' }),
            }
        }
        bytes.extend_from_slice(&file.body[copied..]);
        Self { bytes, shortened }
    }

    fn original(&self, at: usize) -> usize {
        at + self.shortened.partition_point(|&lf| lf < at)
    }

    fn line_of(&self, at: usize) -> usize {
        memchr_iter(b'\n', &self.bytes[..at]).count() + 1
    }
}

#[cfg(test)]
#[path = "edit_tests.rs"]
mod tests;

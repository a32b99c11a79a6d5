//! Planning a whole-file write, a delete, and edits by string or by line range.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Range;

use memchr::{memchr_iter, memmem};

use crate::change::Planner;
use crate::error::At;
use crate::form::in_own_encoding;
use crate::look_alike::{Folded, restored};
use crate::paths::names::look_alike;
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
    planner.write(path, content, create_folders)?;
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
    let mut replaced = 0;
    let (content, mut edits) = (planner.content(path)?, edits.to_vec());
    let texts = (edits.iter_mut())
        .flat_map(|(Edit::Replace { old, new, .. } | Edit::Range { old, new, .. })| [old, new]);
    scope.unmask(texts.collect(), &content).at(path)?;
    let bytes = in_own_encoding(&content, |bytes| {
        let mut bytes = Cow::from(bytes);
        for (part, edit) in (1..).zip(&edits) {
            let (new, places) = edited(&Editable::new(&bytes)?, edit, part)?;
            (bytes, replaced) = (new.into(), replaced + places);
        }
        Ok(bytes.into_owned())
    });
    planner.update(path, bytes.at(path)?.into())?;
    Ok((planner.finish()?, replaced))
}

/// The file after one edit, and how many places that replaced.
fn edited(file: &Editable, edit: &Edit, part: usize) -> Result<(Vec<u8>, usize), Fault> {
    let (Edit::Replace { old, new, .. } | Edit::Range { old, new, .. }) = edit;
    file.admit(new)?;
    let (plain, needle) = (Plain::new(file), with_lf(file, old));
    let exact = starts(&plain.bytes, &needle, edit, part)?;
    let mut variants = Vec::new();
    if exact.is_empty() {
        for (real, starts) in look_alikes(&plain, &needle, edit, part)? {
            let new = restored(&needle, real, &with_lf(file, new));
            variants.push(replacement(file, &plain, &starts, real, &new));
        }
    } else {
        variants.push(replacement(file, &plain, &exact, old, new));
    }
    let mut places: Vec<_> = (variants.iter())
        .flat_map(|(places, new)| places.iter().map(move |place| (place, new.as_str())))
        .collect();
    places.sort_by_key(|(place, _)| place.start);
    if places.is_empty() {
        let found = memmem::find(&plain.bytes, needle.as_bytes());
        let miss = Box::new(Miss {
            misplaced_at: found.map(|at| line_of(&plain.bytes, at)),
            ..Miss::new(file, &needle.lines().collect::<Vec<_>>())
        });
        return Err(Fault::NoMatch { part, miss });
    }
    if places
        .iter()
        .any(|(place, _)| file.may_split_character(place.start))
    {
        return Err(Fault::SplitsCharacter { part });
    }
    Ok((splice(file, &places)?, places.len()))
}

/// The texts of the file that look like `needle`, each with its places.
fn look_alikes<'a>(
    plain: &'a Plain,
    needle: &str,
    edit: &Edit,
    part: usize,
) -> Result<BTreeMap<&'a str, Vec<usize>>, Fault> {
    let mut found: BTreeMap<_, Vec<_>> = BTreeMap::new();
    let needle = look_alike(needle);
    if let (Ok(text), false) = (str::from_utf8(&plain.bytes), needle.is_empty()) {
        let folded = Folded::new(text);
        let starts = starts(folded.text.as_bytes(), &needle, edit, part)?;
        for (start, real) in (starts.iter()).filter_map(|at| folded.source(*at..at + needle.len()))
        {
            found.entry(real).or_default().push(start);
        }
    }
    Ok(found)
}

/// Where in `text` the old text of `edit`, given as `needle`, is to be replaced.
fn starts(text: &[u8], needle: &str, edit: &Edit, part: usize) -> Result<Vec<usize>, Fault> {
    let invalid = |why| Err(Fault::BadEdit { part, why });
    let (Edit::Replace { old, new, .. } | Edit::Range { old, new, .. }) = edit;
    Ok(match *edit {
        _ if old.is_empty() => return invalid("the old text is empty"),
        _ if old == new => return invalid("the old and the new text are the same"),
        Edit::Replace { all: true, .. } => memmem::find_iter(text, needle).collect(),
        Edit::Replace { all: false, .. } => {
            // Overlapping matches count: `aa` has no single place in `aaa`.
            let from = |at: usize| Some(at + memmem::find(&text[at..], needle.as_bytes())?);
            let starts: Vec<_> = std::iter::successors(from(0), |at| from(at + 1))
                .take(MAX_CANDIDATES)
                .collect();
            if starts.len() > 1 {
                return Err(Fault::Ambiguous {
                    part,
                    lines: starts.iter().map(|at| line_of(text, *at)).collect(),
                });
            }
            starts
        }
        Edit::Range { first, last, .. } => {
            let lines = || text.split_inclusive(|byte| *byte == b'\n').map(<[u8]>::len);
            if first == 0 || last < first || last > lines().count() {
                return invalid("the range of lines is not within the file");
            }
            let range = lines().take(first - 1).sum()..lines().take(last).sum();
            Vec::from_iter((text[range.clone()] == *needle.as_bytes()).then_some(range.start))
        }
    })
}

fn line_of(text: &[u8], at: usize) -> usize {
    memchr_iter(b'\n', &text[..at]).count() + 1
}

/// The ranges of the file's body to replace, and the text for each.
fn replacement(
    file: &Editable,
    plain: &Plain,
    starts: &[usize],
    old: &str,
    new: &str,
) -> (Vec<Range<usize>>, String) {
    let places = |from: usize, to: usize| -> Vec<_> {
        starts
            .iter()
            .map(|at| plain.original(at + from)..plain.original(at + to))
            .collect()
    };
    let (plain_old, plain_new) = (with_lf(file, old), with_lf(file, new));
    // An edit that spells line endings out, and rightly, is about them.
    if old.contains('\r') || new.contains('\r') {
        let whole = places(0, plain_old.len());
        if file.body[whole[0].clone()] == *old.as_bytes() {
            return (whole, new.to_owned());
        }
    }
    // What the two texts share at their ends is only context, and keeps its own line endings.
    let head = shared_length(plain_old.chars(), plain_new.chars());
    let tail = shared_length(
        plain_old[head..].chars().rev(),
        plain_new[head..].chars().rev(),
    );
    (
        places(head, plain_old.len() - tail),
        plain_new[head..plain_new.len() - tail].replace('\n', file.ending),
    )
}

fn shared_length(one: impl Iterator<Item = char>, other: impl Iterator<Item = char>) -> usize {
    one.zip(other)
        .take_while(|(a, b)| a == b)
        .map(|(c, _)| c.len_utf8())
        .sum()
}

/// A model's text in the form of [`Plain`].
fn with_lf(file: &Editable, text: &str) -> String {
    let text = text.replace("\r\n", "\n");
    if file.ending == "\r" {
        text.replace('\r', "\n")
    } else {
        text
    }
}

fn splice(file: &Editable, places: &[(&Range<usize>, &str)]) -> Result<Vec<u8>, Fault> {
    let (mut out, mut copied) = (file.bom.to_vec(), 0);
    for (place, new) in places {
        out.extend_from_slice(&file.body[copied..place.start]);
        out.extend_from_slice(new.as_bytes());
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
}

#[cfg(test)]
#[path = "edit_tests.rs"]
mod tests;

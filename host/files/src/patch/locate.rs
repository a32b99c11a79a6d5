//! Finding where each chunk of an update belongs.

use std::cell::{Cell, OnceCell};
use std::collections::HashMap;

use memchr::memmem;

use super::{Chunk, Line};
use crate::paths::names::look_alike;
use crate::text::{Editable, shown_lines, split_lines};
use crate::{Fault, Miss};

/// How many of several fitting places are named.
const MAX_CANDIDATES: usize = 10;
/// Scanning the file this often takes about as long as indexing its lines.
const SCANS_BEFORE_INDEX: usize = 32;

/// How loosely lines are compared. Each way is tried on the whole file before the next.
#[derive(Clone, Copy)]
enum Pass {
    Exact,
    TrimmedEnd,
    Trimmed,
    LookAlike,
}

const PASSES: [Pass; 4] = [
    Pass::Exact,
    Pass::TrimmedEnd,
    Pass::Trimmed,
    Pass::LookAlike,
];

/// Lines in one pass's form, each between two LFs, so that a run of them is found in linear time.
struct Joined {
    text: String,
    /// Where the LF before each line is, then the last LF.
    breaks: Vec<u32>,
    scans: Cell<usize>,
    /// Where each line occurs. With it, many chunks need not each go through the whole file.
    index: OnceCell<HashMap<String, Vec<usize>>>,
}

impl Joined {
    fn new(pass: Pass, lines: impl Iterator<Item = impl AsRef<str>>) -> Self {
        let (mut text, mut breaks) = (String::from("\n"), vec![0]);
        for line in lines {
            let line = line.as_ref();
            match pass {
                Pass::Exact => text.push_str(line),
                Pass::TrimmedEnd => text.push_str(line.trim_end()),
                Pass::Trimmed => text.push_str(line.trim()),
                Pass::LookAlike => text.push_str(look_alike(line).trim()),
            }
            breaks.push(text.len() as u32);
            text.push('\n');
        }
        Self {
            text,
            breaks,
            scans: Cell::new(0),
            index: OnceCell::new(),
        }
    }

    /// The first line, from `from` on, that has the rarest of `needle`'s whole lines in its place.
    fn earliest(&self, needle: &str, from: usize) -> Option<usize> {
        let lines = needle[1..].strip_suffix('\n');
        let Some(lines) =
            lines.filter(|_| self.scans.replace(self.scans.get() + 1) > SCANS_BEFORE_INDEX)
        else {
            return Some(from);
        };
        let index = self.index.get_or_init(|| {
            let mut index = HashMap::<_, Vec<_>>::with_capacity(self.breaks.len());
            for (number, line) in self.text[1..].split_terminator('\n').enumerate() {
                index.entry(line.to_owned()).or_default().push(number);
            }
            index
        });
        let places = lines.split('\n').map(|line| index.get(line)).zip(0..);
        let (places, offset) = places.min_by_key(|(places, _)| places.map(Vec::len))?;
        let places = places?;
        Some(places.get(places.partition_point(|place| *place < from + offset))? - offset)
    }

    /// Each line, from `from` on, at which `needle` starts. The needle starts with an LF.
    fn find(&self, needle: String, mut from: usize) -> impl Iterator<Item = usize> {
        std::iter::from_fn(move || {
            let offset = *self.breaks.get(self.earliest(&needle, from)?)? as usize;
            let at = offset + memmem::find(&self.text.as_bytes()[offset..], needle.as_bytes())?;
            let line = self.breaks.partition_point(|&start| (start as usize) < at);
            from = line + 1;
            Some(line)
        })
    }
}

/// A chunk's lines, and the index of the file's line at which they apply.
pub(super) struct Placed<'a> {
    /// Counts the file's chunks from 1.
    pub part: usize,
    pub start: usize,
    pub lines: Vec<&'a Line>,
}

struct Locator<'a> {
    file: &'a Editable<'a>,
    line_count: usize,
    forms: [OnceCell<Joined>; 4],
}

/// A match that has no anchor to vouch for it, and so must be the only one.
struct Unanchored<'a> {
    part: usize,
    pass: Pass,
    start: usize,
    old: Vec<&'a str>,
}

/// Places every chunk, sorts them by their places, and tells whether they were written in that order.
pub(super) fn locate<'a>(
    file: &Editable,
    chunks: &'a [Chunk],
) -> Result<(Vec<Placed<'a>>, bool), Fault> {
    let locator = Locator {
        file,
        line_count: split_lines(file.body).count(),
        forms: Default::default(),
    };
    match in_order(&locator, chunks) {
        Ok(placed) => Ok((placed, true)),
        Err(fault) => {
            let is_misplaced =
                matches!(&fault, Fault::NoMatch { miss, .. } if miss.misplaced_at.is_some());
            let placed = is_misplaced.then(|| each_alone(&locator, chunks)).flatten();
            Ok((placed.ok_or(fault)?, false))
        }
    }
}

/// Places chunks whatever their order, if each fits one place and no two share a line.
fn each_alone<'a>(locator: &Locator, chunks: &'a [Chunk]) -> Option<Vec<Placed<'a>>> {
    let is_unique = |lines: &[&str]| {
        (locator.first(lines, 0))
            .is_some_and(|(line, pass)| locator.matches(pass, lines, line + 1).next().is_none())
    };
    let mut placed = Vec::new();
    for (part, chunk) in (1..).zip(chunks) {
        let alone = in_order(locator, std::slice::from_ref(chunk)).ok()?.pop()?;
        // An anchor means its next occurrence, and with no order there is no next.
        let is_clear = chunk.anchors.first().is_none_or(|anchor| {
            let is_once = |line| matches!(locator.anchor(anchor, line + 1, part), Ok(None));
            let old = old_lines(&alone.lines);
            matches!(locator.anchor(anchor, 0, part), Ok(Some(line)) if is_once(line))
                || (!old.is_empty() && is_unique(&old))
        });
        placed.push(is_clear.then_some(Placed { part, ..alone })?);
    }
    placed.sort_by_key(|chunk| chunk.start);
    let are_apart =
        |pair: &[Placed]| pair[0].start + old_lines(&pair[0].lines).len().max(1) <= pair[1].start;
    placed.windows(2).all(are_apart).then_some(placed)
}

fn in_order<'a>(locator: &Locator, chunks: &'a [Chunk]) -> Result<Vec<Placed<'a>>, Fault> {
    let (mut placed, mut cursor) = (Vec::new(), 0);
    let mut unproven: Option<Unanchored> = None;
    let mut open_anchors: &[String] = &[];
    for (part, chunk) in (1..).zip(chunks) {
        let mut anchor_lines = Vec::new();
        for anchor in &chunk.anchors {
            match locator.anchor(anchor, cursor, part)? {
                Some(line) => {
                    anchor_lines.push(line);
                    cursor = line + 1;
                }
                // A second chunk in one function often names that function again.
                None if open_anchors.contains(anchor) => {}
                None => return Err(locator.miss(&[anchor], part, true)),
            }
        }
        if !chunk.anchors.is_empty() {
            open_anchors = &chunk.anchors;
        }
        let anchored = !anchor_lines.is_empty();
        let found = locator.body(chunk, cursor, anchored, part)?;
        let old = old_lines(&found.lines);
        if anchored || !old.is_empty() {
            let begins = anchor_lines.first().copied().unwrap_or(found.start);
            locator.check_unique(unproven.take(), begins)?;
            cursor = found.start + old.len();
        }
        if !anchored && !chunk.at_end && !old.is_empty() {
            unproven = Some(Unanchored {
                part,
                pass: found.pass,
                start: found.start,
                old,
            });
        }
        placed.push(Placed {
            part,
            start: found.start,
            lines: found.lines,
        });
    }
    locator.check_unique(unproven, locator.line_count)?;
    placed.sort_by_key(|chunk| chunk.start);
    Ok(placed)
}

struct Match<'a> {
    start: usize,
    pass: Pass,
    lines: Vec<&'a Line>,
}

impl Locator<'_> {
    fn form(&self, pass: Pass) -> &Joined {
        self.forms[pass as usize].get_or_init(|| Joined::new(pass, shown_lines(self.file.body)))
    }

    fn matches(&self, pass: Pass, old: &[&str], from: usize) -> impl Iterator<Item = usize> {
        self.form(pass)
            .find(Joined::new(pass, old.iter()).text, from)
    }

    fn first(&self, old: &[&str], from: usize) -> Option<(usize, Pass)> {
        PASSES
            .into_iter()
            .find_map(|pass| Some((self.matches(pass, old, from).next()?, pass)))
    }

    fn at(&self, old: &[&str], line: usize) -> Option<(usize, Pass)> {
        let fits = |pass: &Pass| self.matches(*pass, old, line).next() == Some(line);
        Some((line, PASSES.into_iter().find(fits)?))
    }

    /// The first whole line that matches, else the only line that starts so.
    fn anchor(&self, anchor: &str, from: usize, part: usize) -> Result<Option<usize>, Fault> {
        if let Some((line, _)) = self.first(&[anchor], from) {
            return Ok(Some(line));
        }
        let start = format!("\n{}", look_alike(anchor).trim());
        let lines: Vec<_> = self
            .form(Pass::LookAlike)
            .find(start, from)
            .take(MAX_CANDIDATES)
            .collect();
        match lines[..] {
            [] => Ok(None),
            [line] if line < self.line_count => Ok(Some(line)),
            _ => Err(ambiguous(part, lines)),
        }
    }

    fn body<'c>(
        &self,
        chunk: &'c Chunk,
        cursor: usize,
        anchored: bool,
        part: usize,
    ) -> Result<Match<'c>, Fault> {
        let mut lines: Vec<_> = chunk.lines.iter().collect();
        loop {
            let old = old_lines(&lines);
            if old.is_empty() {
                // Lines whose anchor lies behind the cursor have no place that is surely right.
                if let (false, false, Some(anchor)) =
                    (anchored, chunk.at_end, chunk.anchors.first())
                {
                    return Err(self.miss(&[anchor], part, true));
                }
                let start = if anchored && !chunk.at_end {
                    cursor
                } else {
                    self.line_count
                };
                return Ok(Match {
                    start,
                    pass: Pass::Exact,
                    lines,
                });
            }
            let from = if chunk.at_end {
                self.line_count.saturating_sub(old.len()).max(cursor)
            } else {
                cursor
            };
            // The anchor's own line is often repeated as the first line of context.
            let on_anchor = || (anchored && !chunk.at_end).then(|| self.at(&old, cursor - 1))?;
            let below = self.first(&old, from);
            let found = match below {
                Some((start, _)) if start == from => below,
                _ => on_anchor().or(below),
            };
            if let Some((start, pass)) = found {
                return Ok(Match { start, pass, lines });
            }
            // A blank last line may stand for the end of the file, or only part two chunks.
            let blanks = old.iter().rev().take_while(|line| line.is_empty()).count();
            if blanks == 0 {
                return Err(self.miss(&old, part, false));
            }
            // Those that fit nowhere go at once: a search for each would take quadratic time.
            let (spoken, earliest) = (old.len() - blanks, cursor - usize::from(anchored));
            let fits = |length: &usize| self.first(&old[..*length], earliest).is_some();
            let kept = spoken + Vec::from_iter(spoken + 1..old.len()).partition_point(fits);
            let mut passed = 0;
            lines.retain(|line| {
                let is_old = !matches!(line, Line::Add(_));
                passed += usize::from(is_old);
                !is_old || passed <= kept
            });
        }
    }

    /// Refuses a match if the same lines fit again and still end by `limit`, where the next chunk begins.
    fn check_unique(&self, found: Option<Unanchored>, limit: usize) -> Result<(), Fault> {
        let Some(Unanchored {
            part,
            pass,
            start,
            old,
        }) = found
        else {
            return Ok(());
        };
        let fitting = self
            .matches(pass, &old, start)
            .take_while(|line| line + old.len() <= limit);
        let lines: Vec<_> = fitting.take(MAX_CANDIDATES).collect();
        if lines.len() > 1 {
            Err(ambiguous(part, lines))
        } else {
            Ok(())
        }
    }

    fn miss(&self, old: &[&str], part: usize, is_anchor: bool) -> Fault {
        let misplaced_at = self.first(old, 0).map(|(line, _)| line + 1);
        Fault::NoMatch {
            part,
            miss: Box::new(Miss {
                is_anchor,
                misplaced_at,
                ..Miss::new(self.file, old)
            }),
        }
    }
}

fn ambiguous(part: usize, indexes: Vec<usize>) -> Fault {
    Fault::Ambiguous {
        part,
        lines: indexes.into_iter().map(|index| index + 1).collect(),
    }
}

pub(super) fn old_lines<'a>(lines: &[&'a Line]) -> Vec<&'a str> {
    let old = lines.iter().filter_map(|line| match line {
        Line::Keep(text) | Line::Remove(text) => Some(text.as_str()),
        Line::Add(_) => None,
    });
    old.collect()
}

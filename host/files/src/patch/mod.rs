//! `apply_patch`: parse the text, locate its chunks, plan the result.

mod fit;
mod indent;
mod locate;
mod parse;

use std::cell::Cell;

pub use self::parse::{PatchError, Problem};
use crate::change::Planner;
use crate::error::At;
use crate::form::in_own_encoding;
use crate::text::{Editable, split_lines};
use crate::{Fault, FileError, Miss, Plan, Scope};

const IN_ORDER: &str = "put a file's chunks in the order of its lines";
const NO_RANGES: &str = "write `@@` with no line numbers";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Patch {
    operations: Vec<Operation>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Operation {
    Add {
        path: String,
        content: String,
    },
    Delete {
        path: String,
    },
    Update {
        path: String,
        move_to: Option<String>,
        chunks: Vec<Chunk>,
    },
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
struct Chunk {
    /// Lines to pass first, each narrowing the place further.
    anchors: Vec<String>,
    lines: Vec<Line>,
    at_end: bool,
    /// Its `@@` line had the numbers of a unified diff.
    had_ranges: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Line {
    Keep(String),
    Remove(String),
    Add(String),
}

impl Chunk {
    fn texts(&mut self) -> impl Iterator<Item = &mut String> {
        let lines = (self.lines.iter_mut())
            .map(|(Line::Keep(text) | Line::Remove(text) | Line::Add(text))| text);
        self.anchors.iter_mut().chain(lines)
    }
}

impl Patch {
    /// Works out what the patch would do. Each operation sees the result of those before it.
    pub fn plan(&self, scope: &Scope) -> Result<Plan, FileError> {
        let mut planner = Planner::new(scope);
        let (reordered, mut had_ranges) = (Cell::new(false), false);
        for operation in &self.operations {
            match operation {
                Operation::Add { path, content } => planner.write(path, content, true)?,
                Operation::Delete { path } => planner.delete_file(path)?,
                Operation::Update {
                    path,
                    move_to,
                    chunks,
                } => {
                    if !chunks.is_empty() {
                        let old = planner.content(path)?;
                        let mut chunks = chunks.clone();
                        let texts = chunks.iter_mut().flat_map(Chunk::texts);
                        scope.unmask(texts.collect(), &old).at(path)?;
                        let update =
                            |old: &[u8]| updated(old, &chunks, is_markdown(path), &reordered);
                        had_ranges |= chunks.iter().any(|chunk| chunk.had_ranges);
                        let new = in_own_encoding(&old, update).at(path)?;
                        // Context that only comes with a move is no edit.
                        if move_to.is_none() || *new != *old {
                            planner.update(path, new.into())?;
                        }
                    }
                    if let Some(target) = move_to {
                        planner.rename(path, target)?;
                    }
                }
            }
        }
        let mut plan = planner.finish()?;
        plan.advice.extend(reordered.get().then_some(IN_ORDER));
        plan.advice.extend(had_ranges.then_some(NO_RANGES));
        Ok(plan)
    }
}

fn is_markdown(path: &str) -> bool {
    let path = path.to_ascii_lowercase();
    [".md", ".markdown", ".mdx"]
        .iter()
        .any(|ending| path.ends_with(ending))
}

/// The file with its chunks applied. `reordered` is set if they were out of order.
fn updated(
    bytes: &[u8],
    chunks: &[Chunk],
    is_markdown: bool,
    reordered: &Cell<bool>,
) -> Result<Vec<u8>, Fault> {
    let file = Editable::new(bytes)?;
    let mut out = Output {
        bytes: file.bom.to_vec(),
        ending: file.ending.as_bytes(),
        last_ending: 0,
    };
    let mut source = split_lines(file.body);
    let mut passed = 0;
    let (placed, in_order) = locate::locate(&file, chunks)?;
    reordered.set(reordered.get() || !in_order);
    for chunk in placed {
        source
            .by_ref()
            .take(chunk.start.saturating_sub(passed))
            .for_each(|line| out.push(line));
        passed = passed.max(chunk.start);
        let old = locate::old_lines(&chunk.lines);
        let found = source.clone().take(old.len());
        let found: Vec<_> = found
            .map(|(text, _)| String::from_utf8_lossy(text))
            .collect();
        let Some(added) = fit::new_lines(&file, &chunk.lines, &found, is_markdown) else {
            let miss = Miss {
                by_spacing: true,
                ..Miss::new(&file, &old)
            };
            return Err(Fault::NoMatch {
                part: chunk.part,
                miss: Box::new(miss),
            });
        };
        let mut added = added.into_iter();
        for line in chunk.lines {
            match line {
                Line::Keep(_) => source.next().into_iter().for_each(|line| out.push(line)),
                Line::Remove(_) => _ = source.next(),
                Line::Add(_) => {
                    let text = added.next().unwrap_or_default();
                    file.admit(&text)?;
                    out.push((text.as_bytes(), b""));
                    continue;
                }
            }
            passed += 1;
        }
    }
    source.for_each(|line| out.push(line));
    if file.body.last().is_some_and(|last| !b"\r\n".contains(last)) {
        out.bytes.truncate(out.bytes.len() - out.last_ending);
    }
    Ok(out.bytes)
}

struct Output<'a> {
    bytes: Vec<u8>,
    /// For lines that bring none.
    ending: &'a [u8],
    last_ending: usize,
}

impl Output<'_> {
    fn push(&mut self, (text, ending): (&[u8], &[u8])) {
        let ending = if ending.is_empty() {
            self.ending
        } else {
            ending
        };
        self.bytes.extend_from_slice(text);
        self.bytes.extend_from_slice(ending);
        self.last_ending = ending.len();
    }
}

#[cfg(test)]
mod patch_tests;

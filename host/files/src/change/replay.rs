//! Undo and redo: planning a recorded change again, backwards or forwards, on today's files.

use std::collections::HashSet;
use std::sync::Arc;

use super::draft::Draft;
use super::{Entry, MAX_KEPT_BYTES, Plan, Step, diff, step_at};
use crate::error::At;
use crate::{Fault, FileError, Place};

/// Taking back many changes at once may hold more than any one of them did.
const MAX_REPLAYED_BYTES: u64 = 8 * MAX_KEPT_BYTES;
/// Merging takes time in the square of the lines that differ.
const MAX_MERGED_LINES: usize = 20_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Undo,
    Redo,
}

impl Direction {
    /// What a step's path is expected to hold, and what it should hold instead.
    fn ends(self, step: &Step) -> (&Entry, &Entry) {
        match self {
            Self::Undo => (&step.after, &step.before),
            Self::Redo => (&step.before, &step.after),
        }
    }
}

/// Plans to undo or redo `changes` in the order given, each a recorded change's steps or some of them.
///
/// Later edits are merged around. If one cannot be, there is no plan.
pub fn plan_replay<E: From<FileError>>(
    changes: impl IntoIterator<Item = Result<Vec<Step>, E>>,
    direction: Direction,
) -> Result<Plan, E> {
    let mut draft = Draft::new(MAX_REPLAYED_BYTES);
    for steps in changes {
        replay(&mut draft, &steps?, direction)?;
    }
    Ok(Plan {
        steps: draft.finish(),
        ..Plan::default()
    })
}

fn replay(draft: &mut Draft, steps: &[Step], direction: Direction) -> Result<(), FileError> {
    if let Some(step) = steps.iter().find(|step| step.before == Entry::Unkept) {
        return Err(Fault::NotKept.at(step.place.shown()));
    }
    let mut moved = HashSet::new();
    for target in steps {
        if let Some(source) = target
            .moved_from
            .as_ref()
            .and_then(|path| step_at(steps, path))
            && replay_move(draft, source, target, direction).at(&target.place.shown())?
        {
            moved.extend([&source.place.path, &target.place.path]);
        }
    }
    // What stands in the way goes first, from the inside out; then the rest comes, from the outside in.
    let (clearing, filling): (Vec<_>, Vec<_>) = (steps
        .iter()
        .filter(|step| !moved.contains(&step.place.path)))
    .partition(|step| {
        matches!(
            direction.ends(step),
            (_, Entry::Absent) | (Entry::Folder { .. }, _)
        )
    });
    for step in clearing.into_iter().rev().chain(filling) {
        let (from, to) = direction.ends(step);
        replay_step(draft, &step.place, from, to).at(&step.place.shown())?;
    }
    Ok(())
}

/// Carries a file's later edits to the other end of its move. Returns whether it did.
fn replay_move(
    draft: &mut Draft,
    source: &Step,
    target: &Step,
    direction: Direction,
) -> Result<bool, Fault> {
    let (leaving, arriving) = match direction {
        Direction::Undo => (target, source),
        Direction::Redo => (source, target),
    };
    let ((expected, left_behind), (displaced, wanted)) =
        (direction.ends(leaving), direction.ends(arriving));
    let current = draft.get(&leaving.place)?;
    if super::disk::is_alias(&arriving.place, &leaving.place)
        && draft.changed(&arriving.place.path).is_none()
    {
        draft.assume(&arriving.place, Entry::Absent);
    }
    let is_edited = current != *expected && current != Entry::Absent;
    if !is_edited || !draft.get(&arriving.place)?.has_content_of(displaced) {
        return Ok(false);
    }
    let arrived = merged(expected, &current, wanted)?;
    draft.set(&leaving.place, left_behind.clone())?;
    draft.set(&arriving.place, arrived)?;
    Ok(true)
}

fn replay_step(draft: &mut Draft, place: &Place, from: &Entry, to: &Entry) -> Result<(), Fault> {
    let current = draft.get(place)?;
    if current.is_folder()
        && from.is_folder()
        && !to.is_folder()
        && !draft.is_empty_folder(place)?
    {
        // A folder that the change made stays for as long as it holds other files.
        return if *to == Entry::Absent {
            Ok(())
        } else {
            Err(Fault::Conflict)
        };
    }
    if current.is_folder() && to.is_folder() && draft.changed(&place.path).is_none() {
        return Ok(());
    }
    draft.set(place, merged(from, &current, to)?)
}

/// `current` with the difference between `from` and `to` applied.
fn merged(from: &Entry, current: &Entry, to: &Entry) -> Result<Entry, Fault> {
    match (from, current, to) {
        (
            Entry::File {
                bytes: base,
                mode: base_mode,
            },
            Entry::File { bytes, mode },
            Entry::File {
                bytes: wanted,
                mode: wanted_mode,
            },
        ) => Ok(Entry::File {
            bytes: merged_bytes(base, bytes, wanted).ok_or(Fault::Conflict)?,
            mode: if mode == base_mode {
                *wanted_mode
            } else {
                *mode
            },
        }),
        _ if current.has_content_of(from) || (current.is_folder() && to.is_folder()) => {
            Ok(to.clone())
        }
        _ if current.has_content_of(to) => Ok(current.clone()),
        _ => Err(Fault::Conflict),
    }
}

fn merged_bytes(base: &Arc<[u8]>, current: &Arc<[u8]>, wanted: &Arc<[u8]>) -> Option<Arc<[u8]>> {
    if current == base || current == wanted {
        return Some(wanted.clone());
    }
    if base == wanted {
        return Some(current.clone());
    }
    let is_mergeable =
        |side: &[u8]| !side.contains(&0) && diff::changed_lines(base, side) <= MAX_MERGED_LINES;
    (is_mergeable(current) && is_mergeable(wanted))
        .then(|| diffy::merge_bytes(base, current, wanted).ok())?
        .map(Arc::from)
}

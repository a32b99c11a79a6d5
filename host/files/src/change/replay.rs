//! Undo and redo: planning a recorded change again, backwards or forwards, on today's files.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::draft::Draft;
use super::{MAX_KEPT_BYTES, PathState, Plan, Step, lines, step_at};
use crate::error::At;
use crate::{Fault, FileError, Place};

/// Taking back many changes at once may hold more than any one of them did.
const MAX_REPLAYED_BYTES: u64 = 8 * MAX_KEPT_BYTES;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Undo,
    Redo,
}

impl Direction {
    /// What a step's path is expected to hold, and what it should hold instead.
    fn ends(self, step: &Step) -> (&PathState, &PathState) {
        match self {
            Self::Undo => (&step.after, &step.before),
            Self::Redo => (&step.before, &step.after),
        }
    }
}

/// What replaying came to at one path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StepOutcome {
    Replayed,
    /// The change is not there to take back, or is there already.
    NothingToDo,
    /// It was edited since, and is left as it is.
    Spared,
}

/// Plans to undo or redo changes, one after another. Later edits are merged around.
pub struct Replayer {
    draft: Draft,
    direction: Direction,
}

impl Replayer {
    pub fn new(direction: Direction) -> Self {
        Self {
            draft: Draft::new(MAX_REPLAYED_BYTES),
            direction,
        }
    }

    /// Adds a recorded change's steps, or some of them. An edit that cannot be merged around is an
    /// error, after which there is no plan, unless its path `may_be_spared`.
    pub fn add(
        &mut self,
        steps: &[Step],
        may_be_spared: impl Fn(&Path) -> bool,
    ) -> Result<HashMap<PathBuf, StepOutcome>, FileError> {
        let Self { draft, direction } = self;
        let direction = *direction;
        if let Some(step) = (steps.iter()).find(|step| *direction.ends(step).1 == PathState::Unkept)
        {
            return Err(Fault::NotKept.at(step.place.shown()));
        }
        let mut outcomes = HashMap::new();
        for target in steps {
            let source = (target.moved_from.as_ref()).and_then(|path| step_at(steps, path));
            if let Some(source) = source
                && replay_move(draft, source, target, direction).at(&target.place.shown())?
            {
                let ends = [source, target].map(|step| step.place.path.clone());
                outcomes.extend(ends.map(|path| (path, StepOutcome::Replayed)));
            }
        }
        // What stands in the way goes first, from the inside out; then the rest comes, from the outside in.
        let unmoved = (steps.iter()).filter(|step| !outcomes.contains_key(&step.place.path));
        let (clearing, filling): (Vec<_>, Vec<_>) = unmoved.partition(|step| {
            matches!(
                direction.ends(step),
                (_, PathState::Absent) | (PathState::Folder { .. }, _)
            )
        });
        for step in clearing.into_iter().rev().chain(filling) {
            let (from, to) = direction.ends(step);
            let outcome = match replay_step(draft, &step.place, from, to) {
                Ok(true) => StepOutcome::Replayed,
                Ok(false) => StepOutcome::NothingToDo,
                Err(Fault::Conflict) if may_be_spared(&step.place.path) => StepOutcome::Spared,
                Err(fault) => return Err(fault.at(step.place.shown())),
            };
            outcomes.insert(step.place.path.clone(), outcome);
        }
        Ok(outcomes)
    }

    pub fn finish(self) -> Plan {
        Plan {
            steps: self.draft.finish(),
            ..Plan::default()
        }
    }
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
        draft.assume(&arriving.place, PathState::Absent);
    }
    let is_edited = current != *expected && current != PathState::Absent;
    if !is_edited || !draft.get(&arriving.place)?.has_content_of(displaced) {
        return Ok(false);
    }
    let arrived = merged(expected, &current, wanted)?;
    draft.set(&leaving.place, left_behind.clone())?;
    draft.set(&arriving.place, arrived)?;
    Ok(true)
}

/// Returns whether that changed anything.
fn replay_step(
    draft: &mut Draft,
    place: &Place,
    from: &PathState,
    to: &PathState,
) -> Result<bool, Fault> {
    let current = draft.get(place)?;
    if current.is_folder()
        && from.is_folder()
        && !to.is_folder()
        && !draft.is_empty_folder(place)?
    {
        // A folder that the change made stays for as long as it holds other files.
        return if *to == PathState::Absent {
            Ok(false)
        } else {
            Err(Fault::Conflict)
        };
    }
    // A folder that is there keeps its mode, unless the change was to that very mode.
    let is_mode_to_keep = current != *from && draft.changed(&place.path).is_none();
    if current.is_folder() && to.is_folder() && is_mode_to_keep {
        return Ok(false);
    }
    let wanted = merged(from, &current, to)?;
    let differs = wanted != current;
    draft.set(place, wanted)?;
    Ok(differs)
}

/// `current` with the difference between `from` and `to` applied.
fn merged(from: &PathState, current: &PathState, to: &PathState) -> Result<PathState, Fault> {
    match (from, current, to) {
        (
            PathState::File {
                bytes: base,
                mode: base_mode,
            },
            PathState::File { bytes, mode },
            PathState::File {
                bytes: wanted,
                mode: wanted_mode,
            },
        ) => Ok(PathState::File {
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
    let is_text = !current.contains(&0) && !wanted.contains(&0);
    (is_text.then(|| lines::merge(base, [current, wanted]))?).map(Arc::from)
}

//! Making a plan: journal it, then all of it or none of it.

use std::io;
use std::path::PathBuf;

use super::disk::{Batch, needs_removal};
use super::draft::Draft;
use super::trash::Trash;
use super::turns::{Turn, Turns};
use super::{PathState, Plan, Step};
use crate::error::At;
use crate::{Fault, FileError};

/// Where changes are recorded. One that was begun and never ended goes to [`Writer::recover`].
pub trait Journal {
    /// Records the steps under an id that no other record has. They must be durable on return.
    fn begin(&mut self, steps: &[Step]) -> io::Result<u64>;
    /// All steps were made, durably.
    fn commit(&mut self, id: u64) -> io::Result<()>;
    /// No step remains made.
    fn abandon(&mut self, id: u64) -> io::Result<()>;
}

#[derive(Debug, PartialEq, Eq)]
pub enum Recovery {
    /// Every step had been made.
    Completed,
    /// The old files are back, but for those that something else has changed since.
    RolledBack { spared: Vec<String> },
}

/// Makes the changes to any one path one at a time. A program has one.
#[derive(Debug, Default)]
pub struct Writer {
    turns: Turns,
    trash: Trash,
}

impl Writer {
    /// A writer with another trash than the user's.
    pub fn with_trash(folder: PathBuf) -> Self {
        Self {
            trash: Trash(Some(folder)),
            turns: Turns::default(),
        }
    }

    /// Plans and makes a change. Returns the plan, and its id unless it had no steps.
    ///
    /// `plan` runs again if another change was made meanwhile, so that two callers never start from
    /// the same content.
    pub fn apply<E: From<FileError>>(
        &self,
        journal: &mut impl Journal,
        plan: impl FnMut() -> Result<Plan, E>,
    ) -> Result<(Plan, Option<u64>), E> {
        let (plan, _turn) = self.plan_in_turn(plan)?;
        let Some(first) = plan.steps.first() else {
            return Ok((plan, None));
        };
        let unrecorded = |error| Fault::Journal(error).at(first.place.shown());
        let id = journal.begin(&plan.steps).map_err(unrecorded)?;
        let batch = Batch {
            id,
            steps: &plan.steps,
        };
        let made = batch
            .make()
            .and_then(|()| batch.discard(&self.trash))
            .and_then(|()| match journal.commit(id) {
                // What is in the trash stays there, and recovery will find the change complete.
                Err(error) if plan.is_undoable() => Err(unrecorded(error)),
                _ => Ok(()),
            });
        let Err(mut error) = made else {
            return Ok((plan, Some(id)));
        };
        let rolled_back = match error.fault {
            // No step was made, so whatever looks like one is somebody else's work.
            Fault::ChangedMeanwhile => batch.sweep().map(drop),
            _ => batch.sweep().and_then(|_| roll_back(&batch)).map(drop),
        };
        match rolled_back {
            // Should this fail too, recovery finds nothing made and drops the record.
            Ok(()) => _ = journal.abandon(id),
            Err(rollback) => {
                error.fault = Fault::HalfMade {
                    cause: Box::new(error.fault),
                    rollback: Box::new(rollback),
                };
            }
        }
        Err(error.into())
    }

    fn plan_in_turn<E>(
        &self,
        mut plan: impl FnMut() -> Result<Plan, E>,
    ) -> Result<(Plan, Turn<'_>), E> {
        let ended = self.turns.ended();
        let mut planned = plan()?;
        let mut turn = self.turns.take(&planned.steps, None);
        if self.turns.ended() == ended {
            return Ok((planned, turn));
        }
        loop {
            drop(planned);
            planned = plan()?;
            if turn.covers(&planned.steps) {
                return Ok((planned, turn));
            }
            turn = self.turns.take(&planned.steps, Some(turn));
        }
    }

    /// Settles a change that a crash interrupted. Safe to repeat.
    pub fn recover(
        &self,
        journal: &mut impl Journal,
        id: u64,
        steps: &[Step],
    ) -> Result<Recovery, FileError> {
        let _turn = self.turns.take(steps, None);
        let batch = Batch { id, steps };
        let unmade = |(step, found): (&Step, PathState)| {
            is_as(&found, &step.before, step) || is_midway(step, &found)
        };
        let half_made =
            batch.sweep()? || steps.iter().zip(batch.observe()?).any(unmade) || still_there(steps);
        let (recovery, recorded) = if half_made || batch.discard(&self.trash).is_err() {
            (
                Recovery::RolledBack {
                    spared: roll_back(&batch)?,
                },
                journal.abandon(id),
            )
        } else {
            (Recovery::Completed, journal.commit(id))
        };
        recorded
            .map_err(Fault::Journal)
            .at(&format!("change {id}"))?;
        Ok(recovery)
    }
}

/// Whether `found` is that `end` of `step`. Modes count only if the step changes nothing else.
fn is_as(found: &PathState, end: &PathState, step: &Step) -> bool {
    if step.before.has_content_of(&step.after) {
        found == end
    } else {
        found.has_content_of(end)
    }
}

/// The old entry is gone and the new one, of another kind, is not there yet.
fn is_midway(step: &Step, found: &PathState) -> bool {
    *found == PathState::Absent && step.after != PathState::Absent && needs_removal(step)
}

/// Whether a folder that was to be deleted unkept is still in its place.
fn still_there(steps: &[Step]) -> bool {
    let mut unkept = steps
        .iter()
        .filter(|step| step.before == PathState::Unkept && step.after == PathState::Absent);
    unkept.any(|step| matches!(step.place.metadata(), Ok(Some(_))))
}

/// Takes back the steps that were made. Returns the paths that hold neither their old nor their new content.
fn roll_back(batch: &Batch) -> Result<Vec<String>, FileError> {
    let mut draft = Draft::new(u64::MAX);
    let mut spared = Vec::new();
    let found = batch.observe()?;
    for (step, found) in batch.steps.iter().zip(&found) {
        draft.assume(&step.place, found.clone());
    }
    for (step, found) in batch.steps.iter().zip(&found).rev() {
        let is_ours = found.has_content_of(&step.after) || is_midway(step, found);
        let old = if step.before == PathState::Unkept {
            &PathState::Absent
        } else {
            &step.before
        };
        if is_as(found, old, step) || (step.before == PathState::Unkept && !is_ours) {
            continue;
        }
        let shown = step.place.shown();
        let is_free = is_ours
            && (!found.is_folder()
                || old.is_folder()
                || draft.is_empty_folder(&step.place).at(&shown)?);
        if !is_free || draft.set(&step.place, old.clone()).is_err() {
            spared.push(shown);
        }
    }
    Batch {
        id: batch.id,
        steps: &draft.finish(),
    }
    .make()?;
    batch.restore_set_aside()?;
    Ok(spared)
}

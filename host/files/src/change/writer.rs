//! Making a plan: journal it, then all of it or none of it.

use std::io;
use std::sync::{Mutex, PoisonError};

use super::disk::{Batch, needs_removal};
use super::draft::Draft;
use super::{Entry, Plan, Step};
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

/// Makes one change at a time. A program has one.
#[derive(Debug, Default)]
pub struct Writer(Mutex<()>);

impl Writer {
    /// Plans and makes a change. Returns the plan, and its id unless it had no steps.
    ///
    /// `plan` runs while no other change can, so that two callers never start from the same content.
    pub fn apply<E: From<FileError>>(
        &self,
        journal: &mut impl Journal,
        plan: impl FnOnce() -> Result<Plan, E>,
    ) -> Result<(Plan, Option<u64>), E> {
        let _turn = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let plan = plan()?;
        let Some(first) = plan.steps.first() else {
            return Ok((plan, None));
        };
        let unrecorded = |error| Fault::Journal(error).at(first.place.shown());
        let id = journal.begin(&plan.steps).map_err(unrecorded)?;
        let batch = Batch {
            id,
            steps: &plan.steps,
        };
        let made =
            batch
                .make()
                .and_then(|()| batch.purge())
                .and_then(|()| match journal.commit(id) {
                    // What was purged cannot come back, and recovery will find the change complete.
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

    /// Settles a change that a crash interrupted. Safe to repeat.
    pub fn recover(
        &self,
        journal: &mut impl Journal,
        id: u64,
        steps: &[Step],
    ) -> Result<Recovery, FileError> {
        let _turn = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let batch = Batch { id, steps };
        let unmade = |(step, found): (&Step, Entry)| {
            found.has_content_of(&step.before) || is_midway(step, &found)
        };
        let half_made =
            batch.sweep()? || steps.iter().zip(batch.observe()?).any(unmade) || still_there(steps);
        let (recovery, recorded) = if half_made {
            (
                Recovery::RolledBack {
                    spared: roll_back(&batch)?,
                },
                journal.abandon(id),
            )
        } else {
            batch.purge()?;
            (Recovery::Completed, journal.commit(id))
        };
        recorded
            .map_err(Fault::Journal)
            .at(&format!("change {id}"))?;
        Ok(recovery)
    }
}

/// The old entry is gone and the new one, of another kind, is not there yet.
fn is_midway(step: &Step, found: &Entry) -> bool {
    *found == Entry::Absent && step.after != Entry::Absent && needs_removal(step)
}

/// Whether a folder that was to be deleted unkept is still in its place.
fn still_there(steps: &[Step]) -> bool {
    let mut unkept = steps
        .iter()
        .filter(|step| step.before == Entry::Unkept && step.after == Entry::Absent);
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
        let old = if step.before == Entry::Unkept {
            &Entry::Absent
        } else {
            &step.before
        };
        if found.has_content_of(old) || (step.before == Entry::Unkept && !is_ours) {
            continue;
        }
        let shown = step.place.shown();
        let is_free =
            is_ours && (!found.is_folder() || draft.is_empty_folder(&step.place).at(&shown)?);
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

//! The file engine's journal, kept in the store.

use std::cell::RefCell;
use std::collections::HashSet;
use std::io;

use tabhand_files::{Journal, PathState, Step, slashed};

use super::checkpoints::{Checkpoints, Writing};
use super::views::described;
use crate::store::Store;
use crate::store::changes::steps::{self, End};
use crate::store::changes::{self as history, FileRow, Heading, Marks, Origin, Stage};

/// Records one change.
pub struct StoreJournal<'a> {
    store: &'a Store,
    checkpoints: &'a Checkpoints,
    origin: Origin,
    /// Filled in, by the time that the change begins, if it is an undo or a redo.
    marks: Option<&'a RefCell<Marks>>,
    is_single_step: bool,
    /// Keeps a command that runs meanwhile from claiming this change.
    writing: Option<Writing<'a>>,
    /// What the change shows.
    pub files: Vec<FileRow>,
}

impl<'a> StoreJournal<'a> {
    pub fn new(store: &'a Store, checkpoints: &'a Checkpoints, origin: Origin) -> Self {
        Self {
            store,
            checkpoints,
            origin,
            marks: None,
            is_single_step: false,
            writing: None,
            files: Vec::new(),
        }
    }

    pub fn for_replay(mut self, marks: &'a RefCell<Marks>) -> Self {
        self.marks = Some(marks);
        self
    }

    fn describe(&self, steps: &[Step]) -> Vec<FileRow> {
        let unkept = steps.iter().filter(|step| step.before == PathState::Unkept);
        let unkept: HashSet<_> = unkept.map(|step| &step.place.path).collect();
        let rows = tabhand_files::diff(steps).map(|diff| {
            let mut view = described(&diff, self.origin.folder.as_deref());
            view.kept = !unkept.contains(&diff.path);
            FileRow {
                path: slashed(&diff.path),
                view,
                undone_by: None,
            }
        });
        rows.collect()
    }
}

impl Journal for StoreJournal<'_> {
    fn begin(&mut self, steps: &[Step]) -> io::Result<u64> {
        let first = steps.first().ok_or(io::ErrorKind::InvalidInput)?;
        if self.marks.is_none() {
            self.files = self.describe(steps);
        }
        self.is_single_step = steps.len() == 1;
        self.writing = Some(self.checkpoints.writing(steps).map_err(io::Error::other)?);
        let ends: Vec<_> = (steps.iter())
            .map(|step| [&step.before, &step.after].map(End::of_entry))
            .collect();
        let marks = self.marks.map(RefCell::borrow);
        let heading = Heading {
            origin: &self.origin,
            stage: Stage::Pending,
            first: &first.place,
            command: None,
            head: None,
            replay: marks.as_deref(),
        };
        let recorded = self.store.commit(|store| {
            let id = history::begin(store, &heading)?;
            for (step, ends) in steps.iter().zip(&ends) {
                steps::add(store, id, step, ends)?;
            }
            for file in &self.files {
                history::add_file(store, id, file)?;
            }
            Ok(id as u64)
        });
        recorded.map_err(io::Error::other)
    }

    fn commit(&mut self, id: u64) -> io::Result<()> {
        let finish = |store: &rusqlite::Transaction| history::finish(store, id as i64);
        // One step cannot be half made: should this mark be lost, recovery sees the truth on disk.
        let finished = if self.is_single_step {
            self.store.commit_lazily(finish)
        } else {
            self.store.commit(finish)
        };
        finished.map_err(io::Error::other)?;
        self.writing = None;
        Ok(())
    }

    fn abandon(&mut self, id: u64) -> io::Result<()> {
        self.store
            .commit(|store| history::forget(store, id as i64))
            .map_err(io::Error::other)
    }
}

//! The file engine's journal, kept in the store.

use std::cell::OnceCell;
use std::collections::HashSet;
use std::io;

use tabhand_files::{Entry, Journal, Step, slashed};

use crate::store::Store;
use crate::store::changes::{self as history, FileRow, Origin, Replay};

/// Weeks of heavy use.
const MAX_CHANGES: i64 = 10_000;
/// Room for several of the largest changes.
const MAX_HISTORY_BYTES: i64 = 512 << 20;
/// Pruning reads the whole history, so it follows only every so many changes, and each large one.
const PRUNE_EVERY: u64 = 64;
const LARGE_CHANGE_BYTES: usize = 256 << 10;

/// Records one change.
pub struct StoreJournal<'a> {
    store: &'a Store,
    origin: Origin,
    /// Set, by the time that the change begins, if it is an undo or a redo.
    replay: Option<&'a OnceCell<Replay>>,
    is_single_step: bool,
    is_large: bool,
    /// What the change shows.
    pub files: Vec<FileRow>,
}

impl<'a> StoreJournal<'a> {
    pub fn new(store: &'a Store, origin: Origin) -> Self {
        Self {
            store,
            origin,
            replay: None,
            is_single_step: false,
            is_large: false,
            files: Vec::new(),
        }
    }

    pub(super) fn for_replay(store: &'a Store, replay: &'a OnceCell<Replay>) -> Self {
        Self {
            replay: Some(replay),
            ..Self::for_recovery(store)
        }
    }

    pub(super) fn for_recovery(store: &'a Store) -> Self {
        Self::new(store, Origin::default())
    }

    fn describe(&self, steps: &[Step]) -> Vec<FileRow> {
        let unkept = steps.iter().filter(|step| step.before == Entry::Unkept);
        let unkept: HashSet<_> = unkept.map(|step| &step.place.path).collect();
        let rows = tabhand_files::diff(steps).map(|diff| FileRow {
            path: slashed(&diff.path),
            view: super::described(&diff, self.origin.folder.as_deref()),
            kept: !unkept.contains(&diff.path),
            undone_by: None,
        });
        rows.collect()
    }
}

impl Journal for StoreJournal<'_> {
    fn begin(&mut self, steps: &[Step]) -> io::Result<u64> {
        if self.replay.is_none() {
            self.files = self.describe(steps);
        }
        let recorded = self.store.commit(|store| {
            let (id, bytes) = history::begin(
                store,
                &self.origin,
                steps,
                self.replay.and_then(OnceCell::get),
            )?;
            self.files
                .iter()
                .try_for_each(|file| history::add_file(store, id, file))?;
            Ok((id, bytes))
        });
        let (id, bytes) = recorded.map_err(io::Error::other)?;
        (self.is_single_step, self.is_large) = (steps.len() == 1, bytes >= LARGE_CHANGE_BYTES);
        Ok(id as u64)
    }

    fn commit(&mut self, id: u64) -> io::Result<()> {
        let finish = |store: &rusqlite::Transaction| {
            history::finish(store, id as i64)?;
            if self.is_large || id.is_multiple_of(PRUNE_EVERY) {
                history::prune(store, MAX_CHANGES, MAX_HISTORY_BYTES)?;
            }
            Ok(())
        };
        // One step cannot be half made: should this mark be lost, recovery sees the truth on disk.
        let finished = if self.is_single_step {
            self.store.commit_lazily(finish)
        } else {
            self.store.commit(finish)
        };
        finished.map_err(io::Error::other)
    }

    fn abandon(&mut self, id: u64) -> io::Result<()> {
        self.store
            .commit(|store| history::forget(store, id as i64))
            .map_err(io::Error::other)
    }
}

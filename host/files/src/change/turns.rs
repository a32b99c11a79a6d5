//! Which parts of the disk are being changed, so that changes elsewhere need not wait.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use super::Step;
use crate::paths::names::{below, caseless_path};

#[derive(Debug, Default)]
pub(super) struct Turns {
    state: Mutex<State>,
    freed: Condvar,
}

#[derive(Debug, Default)]
struct State {
    /// Caseless paths, none of which lies in one that another turn holds.
    held: Vec<String>,
    ended: u64,
}

/// The sole right to change what is at and below some paths.
pub(super) struct Turn<'a> {
    turns: &'a Turns,
    paths: Vec<String>,
}

impl Turns {
    /// How many turns have ended. While this stays the same, no change has been completed.
    pub fn ended(&self) -> u64 {
        self.state().ended
    }

    /// Waits until `steps` can be made. It also takes what `earlier` held, which it gives up first.
    pub fn take(&self, steps: &[Step], earlier: Option<Turn>) -> Turn<'_> {
        let mut paths = reach(steps);
        paths.extend(earlier.into_iter().flat_map(|turn| turn.paths.clone()));
        let overlaps = |held: &String| {
            (paths.iter()).any(|path| below(path, held).or(below(held, path)).is_some())
        };
        let mut state = (self.freed)
            .wait_while(self.state(), |state| state.held.iter().any(overlaps))
            .unwrap_or_else(PoisonError::into_inner);
        state.held.extend(paths.iter().cloned());
        Turn { turns: self, paths }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Turn<'_> {
    pub fn covers(&self, steps: &[Step]) -> bool {
        (reach(steps).iter()).all(|path| self.paths.iter().any(|held| below(path, held).is_some()))
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        let mut state = self.turns.state();
        state.held.retain(|held| !self.paths.contains(held));
        state.ended += 1;
        self.turns.freed.notify_all();
    }
}

/// In each approved folder, the deepest path that holds all of the steps.
fn reach(steps: &[Step]) -> Vec<String> {
    let mut by_root = BTreeMap::<&Path, PathBuf>::new();
    for Step { place, .. } in steps {
        let shared = (by_root.entry(&place.root)).or_insert_with(|| place.path.clone());
        while !place.path.starts_with(&shared) && shared.pop() {}
    }
    by_root.values().map(|path| caseless_path(path)).collect()
}

//! `tabhand forget`: a folder's undo history leaves the disk.

use std::path::Path;

use tabhand_files::slashed;
use tabhand_protocol::error::{Error, Result};

use super::Checkpoints;
use crate::store::changes::{forgetting, homes};

impl Checkpoints {
    /// Deletes every change in `folder` and every copy of its files. Returns how many changes.
    pub fn forget(&self, folder: &Path, worktrees: &Path) -> Result<usize> {
        let shown = slashed(folder);
        let folders = (self.store)
            .read(|store| forgetting::folders_of(store, &shown, &slashed(worktrees)))?;
        let mut loaded = self.loaded();
        loaded.retain(|open| (folders.iter()).any(|top| forgetting::holds(top, &open.path)));
        let unloaded: Vec<_> = loaded.iter().map(|open| open.unload()).collect();
        if loaded.iter().any(|open| open.is_watched()) {
            return Err(Error::invalid(format!(
                "a chat's command is running in {shown}, so nothing was deleted. \
                 Try again when it has ended, or after `tabhand stop`."
            )));
        }
        let count = self.store.commit(|store| {
            let counts = folders.iter().map(|top| forgetting::forget(store, top));
            counts.sum::<Result<usize>>()
        })?;
        drop(unloaded);
        self.upkeep.sweep_now()?;
        self.store.scrub()?;
        let mut all = self.store.read(homes::all)?.into_iter();
        match all.find(|home| count == 0 && homes::below(&shown, &home.path).is_some()) {
            Some(outer) => Err(Error::invalid(format!(
                "{shown} has no history of its own: it is part of {}. Name that folder.",
                outer.path
            ))),
            None => Ok(count),
        }
    }
}

//! Pruning the history, and deleting the copies of files that nothing needs any more.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::{RwLock, RwLockReadGuard};
use tabhand_protocol::error::Result;

use crate::store::Store;
use crate::store::changes::pruning::{self, Limits};

/// In each folder: weeks of heavy use, and room for several of the largest changes.
const MAX_CHANGES: i64 = 10_000;
const MAX_HISTORY_BYTES: i64 = 512 << 20;
/// Beyond this, what is no longer recent goes in every folder.
const MAX_STORE_BYTES: i64 = 4 << 30;
const RECENT_MS: i64 = 30 * 24 * 3600 * 1000;
/// Pruning reads the whole history, so it follows only every so many changes, and each large one.
const PRUNE_EVERY: i64 = 64;
const LARGE_CHANGE_BYTES: usize = 256 << 10;

pub struct Upkeep {
    store: Arc<Store>,
    /// Read while copies are stored that nothing refers to yet.
    storing: RwLock<()>,
    is_sweep_due: AtomicBool,
}

impl Upkeep {
    pub fn new(store: Arc<Store>) -> Self {
        Self {
            store,
            storing: RwLock::default(),
            is_sweep_due: AtomicBool::new(false),
        }
    }

    /// No sweep runs while this lives.
    pub(super) fn storing(&self) -> RwLockReadGuard<'_, ()> {
        self.storing.read()
    }

    /// Follows change `id`, whose files had `bytes`. Returns how many changes were pruned.
    pub(super) fn after_change(&self, id: i64, bytes: usize) -> usize {
        if bytes < LARGE_CHANGE_BYTES && id % PRUNE_EVERY != 0 {
            return 0;
        }
        // The change is made and recorded, whatever becomes of this.
        self.prune().unwrap_or_else(|error| {
            tracing::warn!("the undo history could not be pruned: {error}");
            0
        })
    }

    fn prune(&self) -> Result<usize> {
        let limits = Limits {
            changes: MAX_CHANGES,
            bytes: MAX_HISTORY_BYTES,
            store_bytes: MAX_STORE_BYTES,
            recent_since: jiff::Timestamp::now().as_millisecond() - RECENT_MS,
        };
        let pruned = (self.store).commit_lazily(|store| pruning::prune(store, limits))?;
        if pruned > 0 || self.is_sweep_due.load(Ordering::Relaxed) {
            self.sweep()?;
        }
        Ok(pruned)
    }

    /// Waits for any checkpoint that is being taken.
    pub(super) fn sweep_now(&self) -> Result<()> {
        let _alone = self.storing.write();
        self.store.commit_lazily(|store| pruning::sweep(store))
    }

    /// If a checkpoint is being taken, this is left for the next pruning.
    pub fn sweep(&self) -> Result<()> {
        let alone = self.storing.try_write();
        self.is_sweep_due.store(alone.is_none(), Ordering::Relaxed);
        match alone {
            Some(_alone) => self.store.commit_lazily(|store| pruning::sweep(store)),
            None => Ok(()),
        }
    }
}

/// What a result says when its change has pushed older ones out.
pub fn pruned_note(count: usize) -> Option<String> {
    (count > 0).then(|| {
        format!("The undo history is full, so the oldest changes ({count}) were pruned and can no longer be undone.")
    })
}

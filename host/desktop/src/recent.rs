//! The last few frames or snapshots, by number.

use std::collections::VecDeque;
use std::hash::{BuildHasher, RandomState};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// Enough for several chats to look and act in turn; older ones rarely still match the screen.
pub(crate) const KEPT: usize = 16;

pub(crate) struct Recent<T> {
    first: u32,
    items: Mutex<VecDeque<(u32, Arc<T>)>>,
}

impl<T> Default for Recent<T> {
    fn default() -> Self {
        // Numbers start at random, so that one from before a restart does not name something new.
        let random = RandomState::new().hash_one(());
        Self {
            first: 10_000 + (random % 80_000) as u32,
            items: Mutex::default(),
        }
    }
}

impl<T> Recent<T> {
    pub fn add(&self, make: impl FnOnce(u32) -> T) -> Arc<T> {
        let mut items = self.items();
        let id = items.back().map_or(self.first, |(last, _)| last + 1);
        let item = Arc::new(make(id));
        if items.len() == KEPT {
            items.pop_front();
        }
        items.push_back((id, Arc::clone(&item)));
        item
    }

    pub fn get(&self, id: u32) -> Option<Arc<T>> {
        let items = self.items();
        let (_, item) = items.iter().find(|(kept, _)| *kept == id)?;
        Some(Arc::clone(item))
    }

    /// Whether `id` was given out and has since been dropped.
    pub fn expired(&self, id: u32) -> bool {
        let items = self.items();
        items
            .front()
            .is_some_and(|(oldest, _)| (self.first..*oldest).contains(&id))
    }

    fn items(&self) -> MutexGuard<'_, VecDeque<(u32, Arc<T>)>> {
        self.items.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

//! The folders that have no instruction file. Each call asks about every folder above its files,
//! and such a file can have six names.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use tabhand_project::instructions;

use crate::stamp::Stamp;

/// Past this, all are forgotten.
const MAX_PATHS: usize = 4000;

#[derive(Default)]
pub struct BareFolders(Mutex<HashMap<PathBuf, Stamp>>);

impl BareFolders {
    /// Also true of a path that is no folder.
    pub(super) fn include(&self, path: &Path) -> bool {
        let stamp = Stamp::of(path);
        if stamp.is_some() && self.0.lock().get(path) == stamp.as_ref() {
            return true;
        }
        let is_bare = !(path.is_dir() && instructions::is_named_in(path));
        if let Some(stamp) = stamp.filter(|_| is_bare) {
            let mut known = self.0.lock();
            if known.len() >= MAX_PATHS {
                known.clear();
            }
            known.insert(path.to_owned(), stamp);
        }
        is_bare
    }
}

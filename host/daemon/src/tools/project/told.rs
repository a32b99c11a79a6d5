//! What each caller has been told of its project. A restart forgets it, and it is told again.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::services::policy::Owner;

/// Past these, the caller that has been silent longest is forgotten, or a caller's files are.
const MAX_CALLERS: usize = 256;
const MAX_FILES: usize = 1000;
/// After about 60,000 tokens of results, what came before them may have left the model's window.
const FADES_AFTER_BYTES: usize = 240_000;
/// Callers that nothing tells apart share an owner, and after a pause it may be another chat.
const FADES_AFTER: Duration = Duration::from_secs(3600);

#[derive(Default)]
pub struct Told(Mutex<HashMap<Owner, Known>>);

struct Known {
    is_introduced: bool,
    /// The instruction files whose text or path it has.
    files: HashSet<PathBuf>,
    bytes_since: usize,
    last_heard: Instant,
}

impl Known {
    fn nothing() -> Self {
        Self {
            is_introduced: false,
            files: HashSet::new(),
            bytes_since: 0,
            last_heard: Instant::now(),
        }
    }
}

impl Told {
    fn with<T>(&self, owner: &Owner, change: impl FnOnce(&mut Known) -> T) -> T {
        let mut all = self.0.lock();
        if all.len() >= MAX_CALLERS && !all.contains_key(owner) {
            let oldest = all.values().map(|known| known.last_heard).min();
            all.retain(|_, known| Some(known.last_heard) != oldest);
        }
        change(all.entry(owner.clone()).or_insert_with(Known::nothing))
    }

    /// Notes a result of `bytes`.
    pub(super) fn heard(&self, owner: &Owner, bytes: usize) {
        self.with(owner, |known| {
            if known.bytes_since > FADES_AFTER_BYTES || known.last_heard.elapsed() > FADES_AFTER {
                *known = Known::nothing();
            }
            known.bytes_since += bytes;
            known.last_heard = Instant::now();
        });
    }

    /// True for one of several calls at once, which must then introduce the project.
    pub(super) fn claim_introduction(&self, owner: &Owner) -> bool {
        self.with(owner, |known| {
            !std::mem::replace(&mut known.is_introduced, true)
        })
    }

    /// It knows these files now, and may have lost all that came before.
    pub(super) fn introduced(&self, owner: &Owner, files: HashSet<PathBuf>) {
        self.with(owner, |known| {
            *known = Known::nothing();
            (known.is_introduced, known.files) = (true, files);
        });
    }

    pub(super) fn knows_folder(&self, owner: &Owner, folder: &Path) -> bool {
        self.with(owner, |known| {
            known.files.iter().any(|file| file.parent() == Some(folder))
        })
    }

    /// Notes the file, and tells whether it was new.
    pub(super) fn tell(&self, owner: &Owner, file: &Path) -> bool {
        self.with(owner, |known| {
            if known.files.len() >= MAX_FILES {
                known.files.clear();
            }
            known.files.insert(file.to_owned())
        })
    }

    pub fn forget(&self, owner: &Owner) {
        self.0.lock().remove(owner);
    }
}

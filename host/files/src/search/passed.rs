//! Notes what a search did not look into, since "no match" would otherwise read as "not there".

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Instant;

use ignore::DirEntry;

use super::{is_folder, walker};
use crate::{Scope, outline};

/// So many of each kind are named.
const MAX_NAMED: usize = 5;
/// The look for ignored files ends after so many entries.
const MAX_SURVEYED: usize = 50_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reason {
    SkippedFolder,
    Ignored,
    DotFile,
    Link,
    Binary,
    /// The pattern has characters outside ASCII, which such a file spells in other bytes.
    NotUtf8,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub struct PassedOver {
    pub count: usize,
    /// The likeliest to matter: folders and source files, and the shortest of those. A folder's
    /// ends in a slash.
    pub paths: Vec<String>,
}

#[derive(Clone, Default)]
pub(super) struct Tally(Arc<Mutex<BTreeMap<Reason, PassedOver>>>);

impl Tally {
    pub fn note(&self, reason: Reason, scope: &Scope, path: &Path, is_folder: bool) {
        let shown = scope.show(path) + if is_folder { "/" } else { "" };
        let rank = |path: &str| (!path.ends_with('/') && !outline::is_known(path), path.len());
        let own = (rank(&shown), &shown);
        let mut all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let PassedOver { count, paths } = all.entry(reason).or_default();
        *count += 1;
        let place = paths.partition_point(|path| (rank(path), path) < own);
        paths.insert(place, shown);
        paths.truncate(MAX_NAMED);
    }

    pub fn take(&self) -> BTreeMap<Reason, PassedOver> {
        std::mem::take(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }

    /// Notes what ignore files hide below `start`. A walk does not tell, so each folder is listed
    /// again and compared with what the walk saw in it.
    pub fn note_ignored(
        &self,
        scope: &Scope,
        start: &Path,
        depth: Option<usize>,
        deadline: Instant,
        enters: impl Fn(&DirEntry) -> bool + Send + Sync + 'static,
        is_wanted: impl Fn(&Path, bool) -> bool,
    ) {
        let seen = Arc::new(Mutex::new(HashSet::<PathBuf>::new()));
        let noting = seen.clone();
        let mut walk = walker(scope, start, true, move |entry| {
            let mut seen = noting.lock().unwrap_or_else(PoisonError::into_inner);
            seen.insert(entry.path().to_owned());
            !is_folder(entry) || enters(entry)
        });
        // Folders that the walk is in, outermost first. One is compared once the walk has left it.
        let mut open: Vec<PathBuf> = Vec::new();
        let compare = |folder: PathBuf| {
            let Ok(place) = scope.admit(&folder, true) else {
                return;
            };
            let entries = place.open_folder().and_then(|folder| folder.entries());
            let mut seen = seen.lock().unwrap_or_else(PoisonError::into_inner);
            for entry in entries.into_iter().flatten().flatten() {
                let path = folder.join(entry.file_name());
                let is_folder = entry.file_type().is_ok_and(|kind| kind.is_dir());
                if !seen.remove(&path)
                    && entry.file_name() != ".git"
                    && scope.admit_child(&path, is_folder).is_ok()
                    && is_wanted(&path, is_folder)
                {
                    self.note(Reason::Ignored, scope, &path, is_folder);
                }
            }
        };
        for (count, entry) in walk.max_depth(depth).build().flatten().enumerate() {
            if count == MAX_SURVEYED || Instant::now() > deadline {
                return;
            }
            let left = entry.depth().min(open.len());
            open.drain(left..).for_each(&compare);
            if is_folder(&entry) && Some(entry.depth()) != depth {
                open.push(entry.into_path());
            }
        }
        open.into_iter().for_each(compare);
    }
}

/// Tells from a file's bytes, as they are read, whether it is in a legacy encoding.
#[derive(Default)]
pub(super) struct EncodingCheck {
    has_begun: bool,
    is_utf16: bool,
    pub is_legacy: bool,
}

impl EncodingCheck {
    pub fn add(&mut self, bytes: &[u8]) {
        if !std::mem::replace(&mut self.has_begun, true) {
            self.is_utf16 = bytes.starts_with(b"\xff\xfe") || bytes.starts_with(b"\xfe\xff");
        }
        // A block may start and end in the middle of a character.
        let split = bytes.iter().take(3).take_while(|byte| *byte & 0xc0 == 0x80);
        let checked = str::from_utf8(&bytes[split.count()..]);
        self.is_legacy |= !self.is_utf16 && checked.is_err_and(|error| error.error_len().is_some());
    }
}

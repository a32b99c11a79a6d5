//! Lists one folder and sets aside the files that are as the baseline has them.
//!
//! Asking the system about each file is nearly all that a checkpoint costs. That needs nothing from
//! other folders, so it is done for all known ones at once, before the walk.

use std::collections::{HashMap, HashSet};
use std::io;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use cap_std::fs::{Dir, Metadata};

use crate::baseline::{Known, Listings, State, joined};
use crate::system;

const MAX_THREADS: usize = 4;
/// With fewer, starting a thread takes longer than it saves.
const MIN_FOLDERS_A_THREAD: usize = 4;

#[derive(Default)]
pub(crate) struct Glance<'a> {
    pub entries: usize,
    /// The size of the unchanged files.
    pub kept_bytes: u64,
    /// Every entry but the unchanged files.
    pub others: Vec<Listed<'a>>,
    pub gone: Vec<(&'a String, &'a Known)>,
}

pub(crate) struct Listed<'a> {
    pub name: String,
    pub is_unicode: bool,
    pub metadata: Metadata,
    pub known: Option<&'a Known>,
}

#[derive(Clone, Copy)]
pub(crate) struct Glancer<'a> {
    pub root: &'a Path,
    pub listings: &'a Listings,
    /// The paths to look at, with every folder above them.
    pub only: Option<&'a HashSet<&'a str>>,
    pub max_entries: usize,
}

impl<'a> Glancer<'a> {
    /// Glances at the baseline's folders on several threads. It may leave any of them out.
    pub fn at_known(self, root: &Dir) -> HashMap<&'a str, Glance<'a>> {
        let most = (self.listings.len() / MIN_FOLDERS_A_THREAD).min(MAX_THREADS);
        if most < 2 || self.only.is_some() {
            return HashMap::new();
        }
        let paths: Vec<&'a str> = self.listings.keys().map(String::as_str).collect();
        let (next, entries) = (AtomicUsize::new(0), AtomicUsize::new(0));
        let work = || {
            let mut glances = Vec::new();
            while entries.load(Ordering::Relaxed) <= self.max_entries
                && let Some(&path) = paths.get(next.fetch_add(1, Ordering::Relaxed))
            {
                // A link that has taken a folder's place is followed here, but the walk never asks for it.
                let dir = root.open_dir(if path.is_empty() { "." } else { path });
                if let Ok(glance) = dir.and_then(|dir| self.at(&dir, path)) {
                    entries.fetch_add(glance.entries, Ordering::Relaxed);
                    glances.push((path, glance));
                }
            }
            glances
        };
        let count = thread::available_parallelism().map_or(1, |cores| most.min(cores.get()));
        thread::scope(|scope| {
            let spawn = |_| thread::Builder::new().spawn_scoped(scope, work).ok();
            let helpers: Vec<_> = (1..count).filter_map(spawn).collect();
            let own = work();
            let theirs = helpers.into_iter().filter_map(|helper| helper.join().ok());
            theirs.flatten().chain(own).collect()
        })
    }

    /// What cannot be examined is taken to be as it was. Past the limit, entries are only counted.
    pub fn at(self, dir: &Dir, path: &str) -> io::Result<Glance<'a>> {
        let entries = dir.entries()?.take(self.max_entries.saturating_add(1));
        let entries = entries.collect::<io::Result<Vec<_>>>()?;
        let mut glance = Glance {
            entries: entries.len(),
            ..Glance::default()
        };
        if glance.entries > self.max_entries {
            return Ok(glance);
        }
        let listing = self.listings.get(path);
        let is_wanted =
            |name: &str| (self.only).is_none_or(|only| only.contains(&*joined(path, name)));
        let mut present = HashSet::with_capacity(entries.len());
        for entry in entries {
            let (name, is_unicode) = match entry.file_name().into_string() {
                Ok(name) => (name, true),
                Err(name) => (name.to_string_lossy().into_owned(), false),
            };
            let found = listing.and_then(|listing| listing.get_key_value(&name));
            let known = found.map(|(_, known)| known);
            let is_examined = !is_temporary(&name) && is_wanted(&name);
            match is_examined.then(|| entry.metadata()) {
                Some(Ok(metadata)) if self.is_unchanged(path, &name, &metadata, known) => {
                    glance.kept_bytes += metadata.len();
                }
                Some(Ok(metadata)) if is_special(&metadata) => continue,
                Some(Ok(metadata)) => glance.others.push(Listed {
                    name,
                    is_unicode,
                    metadata,
                    known,
                }),
                Some(Err(error)) if error.kind() == io::ErrorKind::NotFound => continue,
                Some(Err(_)) | None => {}
            }
            present.extend(found.map(|(name, _)| name));
        }
        let known = listing.into_iter().flatten();
        glance.gone =
            (known.filter(|(name, _)| !present.contains(name) && is_wanted(name))).collect();
        Ok(glance)
    }

    fn is_unchanged(
        self,
        path: &str,
        name: &str,
        metadata: &Metadata,
        known: Option<&Known>,
    ) -> bool {
        let times = || system::times(metadata, || self.root.join(path).join(name));
        known.is_some_and(|known| {
            metadata.is_file()
                && known.settled
                && matches!(known.state, State::File { .. })
                && known.stamp == times().stamp(metadata.len())
        })
    }
}

/// A socket, pipe or device, which counts as absent.
fn is_special(metadata: &Metadata) -> bool {
    !(metadata.is_file() || metadata.is_dir() || metadata.is_symlink())
}

/// What the file engine stages beside a file that it is about to replace.
fn is_temporary(name: &str) -> bool {
    name.starts_with(".tabhand-") && (name.ends_with(".new") || name.ends_with(".old"))
}

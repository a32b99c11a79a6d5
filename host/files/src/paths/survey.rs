//! Finds the hidden and guarded files of a folder, for a sandbox to cover. It is asked before each
//! command, so it lists again only the folders that have changed.

use std::collections::HashMap;
use std::fs::{self, Metadata};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::{Scope, is_guarded_name, unversioned};
use crate::Fault;

pub const MAX_SURVEYED_FOLDERS: usize = 200_000;
/// A folder that changed this recently could change again and keep its time.
const CLOCK_GRAIN: Duration = Duration::from_secs(2);

/// Installed packages and tools' caches: too large to search, and commands must be able to write
/// them. They go by name, since a command could put a marker in any folder.
const CACHES: &str = "node_modules site-packages __pycache__ .venv .tox .nox .cache .pytest_cache \
    .mypy_cache .ruff_cache .hypothesis .gradle .next .nuxt .svelte-kit .astro .angular .turbo .vite \
    .parcel-cache .nyc_output .build .dart_tool .zig-cache .stack-work .deps .libs .eslintcache \
    .coverage .tsbuildinfo .ninja_log .ninja_deps .DS_Store";
/// What builds write. These are searched for hidden files, but nothing in them is guarded.
const OUTPUTS: &str =
    "build _build builddir dist out obj target coverage htmlcov venv .output .terraform";

/// A shallow survey passes these over. macOS asks the user before a program may list them.
const GUARDED_BY_THE_SYSTEM: &str = "Desktop Documents Downloads Library Movies Music Pictures";
/// The most that a shallow survey lists. What lies around a project must not hold up its commands.
const MAX_SHALLOW_FOLDERS: usize = 500;

/// How far below its root a survey looks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Depth {
    Top,
    /// The top, and the top of each folder in it that is no dot-folder.
    TwoLevels,
    Whole,
}

/// All by real paths.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Surveyed {
    pub hidden: Vec<PathBuf>,
    /// Those of `hidden` that git neither tracks nor would add.
    pub unversioned: Vec<PathBuf>,
    /// The outermost ones.
    pub guarded: Vec<PathBuf>,
    /// Each `.git`, be it a folder or a file.
    pub git_links: Vec<PathBuf>,
}

#[derive(Default)]
struct Listing {
    /// `None` if it must be listed again.
    changed: Option<SystemTime>,
    found: Surveyed,
    /// Links with such names. What they name can change while their folder does not.
    hidden_links: Vec<PathBuf>,
    guarded_links: Vec<PathBuf>,
    /// Each with whether anything in it is to be reported as guarded.
    folders: Vec<(PathBuf, bool)>,
}

pub struct Survey {
    scope: Scope,
    root: PathBuf,
    depth: Depth,
    listings: HashMap<PathBuf, Listing>,
    /// Whether each hidden file is unversioned, with the times of the files which said so.
    verdicts: HashMap<PathBuf, (Vec<Option<SystemTime>>, bool)>,
}

impl Survey {
    /// `root` is a real path.
    pub fn new(scope: Scope, root: PathBuf, depth: Depth) -> Self {
        let listings = HashMap::new();
        Self {
            scope,
            root,
            depth,
            listings,
            verdicts: HashMap::new(),
        }
    }

    /// What the folder holds now. `None` if that is over [`MAX_SURVEYED_FOLDERS`] folders.
    pub fn take(&mut self) -> Option<Surveyed> {
        let mut earlier = std::mem::take(&mut self.listings);
        let (mut all, mut waiting) = (Surveyed::default(), vec![(self.root.clone(), true)]);
        while let Some((folder, guards)) = waiting.pop() {
            if self.listings.len() == MAX_SURVEYED_FOLDERS {
                return None;
            }
            let changed = folder
                .symlink_metadata()
                .ok()
                .and_then(|found| change_time(&found));
            let known = (earlier.remove(&folder))
                .filter(|known| changed.is_some() && known.changed == changed);
            let listing = known.unwrap_or_else(|| self.list(&folder, guards, changed));
            let files = |links: &[PathBuf]| -> Vec<_> {
                let targets = links.iter().filter_map(|link| link.canonicalize().ok());
                targets.filter(|target| target.is_file()).collect()
            };
            all.hidden.extend_from_slice(&listing.found.hidden);
            all.hidden.extend(files(&listing.hidden_links));
            all.guarded.extend_from_slice(&listing.found.guarded);
            all.guarded.extend(files(&listing.guarded_links));
            all.git_links.extend_from_slice(&listing.found.git_links);
            waiting.extend_from_slice(&listing.folders);
            self.listings.insert(folder, listing);
        }
        if self.depth == Depth::Whole {
            all.unversioned = self.unversioned(&all.hidden);
        }
        Some(all)
    }

    fn unversioned(&mut self, hidden: &[PathBuf]) -> Vec<PathBuf> {
        let mut earlier = std::mem::take(&mut self.verdicts);
        let mut found = Vec::new();
        for file in hidden {
            let sources = unversioned::sources(file, &self.root);
            let times: Vec<_> = (sources.iter())
                .map(|source| change_time(&source.metadata().ok()?))
                .collect();
            let verdict = match earlier.remove(file) {
                Some((known, verdict)) if known == times => verdict,
                _ => unversioned::is_unversioned(file, &sources),
            };
            found.extend(verdict.then(|| file.clone()));
            self.verdicts.insert(file.clone(), (times, verdict));
        }
        found
    }

    fn list(&self, folder: &Path, guards: bool, changed: Option<SystemTime>) -> Listing {
        let is_settled = |time: &SystemTime| time.elapsed().is_ok_and(|age| age > CLOCK_GRAIN);
        let mut listing = Listing {
            changed: changed.filter(is_settled),
            ..Listing::default()
        };
        // The dot needs the right to enter the folder, as well as that to list it.
        let entries = match fs::read_dir(folder.join(".")) {
            Ok(entries) => entries,
            Err(error) if error.kind() == ErrorKind::NotFound || self.depth != Depth::Whole => {
                return Listing::default();
            }
            // A command could open it up again, and nobody knows what it holds.
            Err(_) => {
                listing.changed = None;
                listing.found.hidden.push(folder.to_owned());
                return listing;
            }
        };
        for entry in entries.flatten() {
            let name = entry.file_name();
            let path = folder.join(&name);
            let Ok(kind) = entry.file_type() else {
                continue;
            };
            let is_among = |names: &str| names.split(' ').any(|each| name == each);
            let is_guarded = guards && is_guarded_name(&name) && !is_among(OUTPUTS);
            match self.scope.admit_child(&path, kind.is_dir()) {
                Err(Fault::Hidden) if kind.is_symlink() => listing.hidden_links.push(path),
                Err(Fault::Hidden) => listing.found.hidden.push(path),
                Err(_) => {}
                Ok(()) if name == ".git" => listing.found.git_links.push(path),
                Ok(()) if is_among(CACHES) => {}
                Ok(()) if kind.is_symlink() => {
                    listing.guarded_links.extend(is_guarded.then_some(path))
                }
                Ok(()) => {
                    listing
                        .found
                        .guarded
                        .extend(is_guarded.then(|| path.clone()));
                    let is_cargos = || name == "target" && path.join("CACHEDIR.TAG").exists();
                    let is_in_reach = match self.depth {
                        Depth::Top => false,
                        Depth::TwoLevels => {
                            folder == self.root
                                && listing.folders.len() < MAX_SHALLOW_FOLDERS
                                && !is_among(GUARDED_BY_THE_SYSTEM)
                                && !is_guarded_name(&name)
                        }
                        Depth::Whole => true,
                    };
                    if kind.is_dir() && is_in_reach && !is_cargos() {
                        listing
                            .folders
                            .push((path, guards && !is_guarded && !is_among(OUTPUTS)));
                    }
                }
            }
        }
        listing
    }
}

/// On Unix, the time that no program can set.
fn change_time(metadata: &Metadata) -> Option<SystemTime> {
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        let since = Duration::new(
            metadata.ctime().try_into().ok()?,
            metadata.ctime_nsec().try_into().ok()?,
        );
        SystemTime::UNIX_EPOCH.checked_add(since)
    }
    #[cfg(not(unix))]
    metadata.modified().ok()
}

//! Which version of each file a caller has read, so that it cannot write over what it has not seen.

use std::collections::HashMap;
use std::hash::Hash;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::change::step_at;
use crate::form::is_legacy;
use crate::version::{Digest, Stamp};
use crate::{Fault, FileError, PathState, Plan, Version};

/// Past these, the reads of longest ago are forgotten. Each of its files is looked at around a
/// caller's command, which takes about a microsecond.
const MAX_FILES: usize = 1000;
const MAX_CALLERS: usize = 256;

/// The reads of all callers, each named by a `C`.
#[derive(Debug)]
pub struct Seen<C>(Mutex<Callers<C>>);

#[derive(Debug)]
struct Callers<C> {
    reads: HashMap<C, Reads>,
    /// Counts reads, to tell the oldest.
    clock: u64,
}

#[derive(Debug, Default)]
struct Reads {
    files: HashMap<PathBuf, (u64, Version)>,
    latest: u64,
}

/// The files that were as a caller knew them when its command began.
#[derive(Debug)]
pub struct Claim(Vec<PathBuf>);

impl<C> Default for Seen<C> {
    fn default() -> Self {
        Self(Mutex::new(Callers {
            reads: HashMap::new(),
            clock: 0,
        }))
    }
}

impl<C: Clone + Eq + Hash> Seen<C> {
    pub fn saw(&self, caller: &C, version: Version) {
        let mut callers = self.lock();
        callers.clock += 1;
        let now = callers.clock;
        let reads = callers.reads.entry(caller.clone()).or_default();
        reads.latest = now;
        (reads.files).insert(version.place.path.clone(), (now, version));
        drop_oldest(&mut reads.files, MAX_FILES, |(at, _)| *at);
        drop_oldest(&mut callers.reads, MAX_CALLERS, |reads| reads.latest);
    }

    /// Refuses a plan that replaces a file whole, if the caller's read missed something in it.
    /// A file that it has not read passes.
    pub fn check(&self, caller: &C, plan: &Plan) -> Result<(), FileError> {
        for replaced in &plan.replaced {
            let (Some(step), Some(version)) = (
                step_at(&plan.steps, &replaced.path),
                self.version(caller, &replaced.path),
            ) else {
                continue;
            };
            let (PathState::File { bytes: old, .. }, PathState::File { bytes: new, .. }) =
                (&step.before, &step.after)
            else {
                continue;
            };
            if !version.is(old) {
                return Err(Fault::ChangedSinceRead.at(&replaced.shown));
            }
            // The read could not show its characters, so these are a guess, in another encoding.
            if step.moved_from.is_none() && !new.is_ascii() && is_legacy(old) {
                return Err(Fault::OtherEncoding.at(&replaced.shown));
            }
        }
        Ok(())
    }

    /// Notes a change that `caller` made. It knows the result if it knew the file before.
    pub fn changed(&self, caller: &C, plan: &Plan) {
        let mut outcomes = Vec::new();
        for step in &plan.steps {
            let origin = step.moved_from.as_ref();
            let origin = (origin.and_then(|path| step_at(&plan.steps, path))).unwrap_or(step);
            let known = self.version(caller, &origin.place.path);
            let place = step.place.clone();
            outcomes.push(match (known, &origin.before, &step.after) {
                (Some(known), PathState::File { bytes, .. }, PathState::File { .. })
                    if !known.is(bytes) =>
                {
                    Some(Version { place, ..known })
                }
                (Some(_), _, PathState::File { bytes, .. }) => Some(Version {
                    stamp: Stamp::at(&place),
                    digest: Some(Digest::of(bytes)),
                    place,
                }),
                _ => None,
            });
        }
        let mut callers = self.lock();
        let now = callers.clock;
        for (reader, Reads { files, .. }) in &mut callers.reads {
            for (step, outcome) in plan.steps.iter().zip(&outcomes) {
                let path = &step.place.path;
                if reader != caller {
                    (files.get_mut(path).into_iter()).for_each(|(_, known)| known.stamp = None);
                } else if let Some(version) = outcome {
                    files.insert(path.clone(), (now, version.clone()));
                } else {
                    files.remove(path);
                }
            }
        }
    }

    /// To be taken before a command of the caller starts.
    pub fn claim(&self, caller: &C) -> Claim {
        let untouched = self
            .versions(caller)
            .into_iter()
            .filter(Version::is_untouched);
        Claim(untouched.map(|version| version.place.path).collect())
    }

    /// Takes what has changed since `claim` for the caller's own work.
    pub fn settle(&self, caller: &C, Claim(paths): &Claim) {
        let known = paths.iter().filter_map(|path| self.version(caller, path));
        for known in known.filter(|known| known.stamp.is_some() && !known.is_untouched()) {
            if let Some(version) = Version::at(&known.place) {
                self.saw(caller, version);
            }
        }
    }

    pub fn forget(&self, caller: &C) {
        self.lock().reads.remove(caller);
    }

    fn version(&self, caller: &C, path: &Path) -> Option<Version> {
        Some(self.lock().reads.get(caller)?.files.get(path)?.1.clone())
    }

    /// Copies, so that a slow disk holds up no other caller.
    fn versions(&self, caller: &C) -> Vec<Version> {
        let callers = self.lock();
        let files = (callers.reads.get(caller).into_iter()).flat_map(|reads| reads.files.values());
        files.map(|(_, version)| version.clone()).collect()
    }

    fn lock(&self) -> MutexGuard<'_, Callers<C>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn drop_oldest<K: Clone + Eq + Hash, V>(
    map: &mut HashMap<K, V>,
    limit: usize,
    time: fn(&V) -> u64,
) {
    if map.len() > limit
        && let Some((oldest, _)) = map.iter().min_by_key(|(_, value)| time(value))
    {
        map.remove(&oldest.clone());
    }
}

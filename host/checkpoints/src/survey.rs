//! Comparing a folder with its baseline, and keeping a copy of what is new.

use std::collections::HashSet;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use cap_fs_ext::{FollowSymlinks, OpenOptionsFollowExt, OpenOptionsSyncExt};
use cap_std::ambient_authority;
use cap_std::fs::{Dir, OpenOptions};

use crate::baseline::Known;
use crate::contents::Hashed;
use crate::glance::Glancer;
use crate::walk::{Finding, Walk};
use crate::{Baseline, Database, State};

/// Contents are stored about this much at a time, so that others get their turn at the database.
const BATCH_BYTES: usize = 2 << 20;

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// A folder with more files and folders than this is not covered at all.
    pub entries: usize,
    /// Beyond this in all, the largest files get no copy.
    pub folder_bytes: u64,
    pub file_bytes: u64,
    pub ignored_file_bytes: u64,
}

pub struct Terms<'a> {
    pub limits: Limits,
    /// Folders that are never looked into.
    pub excluded: &'a [PathBuf],
    /// Whether the folders that exist stay covered or skipped, whatever the ignore rules now say.
    pub keeps_coverage: bool,
    /// Look only at these relative paths, and at the folders above them.
    pub only: Option<&'a [String]>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Difference {
    /// Relative, with forward slashes.
    pub path: String,
    pub before: State,
    pub after: State,
    /// Git ignores it, so it may well be a secret.
    pub ignored: bool,
}

#[derive(Default)]
pub struct Survey {
    /// By path, so a folder comes just before what it holds.
    pub differences: Vec<Difference>,
    pub(crate) updates: Vec<(String, Known)>,
}

impl Survey {
    /// Whether there is nothing to save.
    pub fn is_empty(&self) -> bool {
        self.updates.is_empty()
    }

    fn add(&mut self, finding: Finding) {
        let Finding { path, now, .. } = finding;
        let before = (finding.before).unwrap_or(Known::unstamped(State::Absent));
        let ignored = before.ignored || now.ignored;
        let is_news = match (&before.state, &now.state) {
            // Logs and databases are written all the time.
            (State::Absent | State::Unkept, State::Unkept) if ignored => false,
            (State::Unkept, State::Unkept | State::File { .. }) => before.stamp != now.stamp,
            (before, now) => before != now,
        };
        if is_news && !finding.is_quiet {
            self.differences.push(Difference {
                path: path.clone(),
                before: before.state.clone(),
                after: now.state.clone(),
                ignored,
            });
        }
        if before != now {
            self.updates.push((path, now));
        }
    }
}

impl Baseline {
    /// What differs on the disk now. `None` if the folder has too many entries.
    pub fn survey<D: Database>(
        &mut self,
        database: &D,
        terms: &Terms,
    ) -> Result<Option<Survey>, D::Error> {
        let root = Dir::open_ambient_dir(&self.folder, ambient_authority());
        let Some((mut findings, kept_bytes)) = self.walk(&root, terms) else {
            return Ok(None);
        };
        if let Ok(root) = &root {
            let chosen = choose(&mut findings, kept_bytes, terms.limits);
            let mut chosen = chosen.into_iter();
            loop {
                let batch = read_batch(root, &mut chosen, terms.limits);
                if batch.is_empty() {
                    break;
                }
                let hashed = Vec::from_iter(batch.iter().map(|(_, bytes)| Hashed::new(bytes)));
                let stored: Vec<_> = database
                    .transact(|store| hashed.iter().map(|each| each.store(store)).collect())?;
                for ((finding, _), content) in batch.into_iter().zip(stored) {
                    let mode = finding.unread.as_ref().map_or(0, |unread| unread.mode);
                    finding.now.state = State::File { content, mode };
                }
            }
        }
        Ok(Some(summed_up(findings)))
    }

    fn walk(&mut self, root: &io::Result<Dir>, terms: &Terms) -> Option<(Vec<Finding>, u64)> {
        let only = terms.only.map(|paths| {
            let with_folders = paths.iter().flat_map(|path| {
                let folders = path.match_indices('/').map(|(end, _)| &path[..end]);
                folders.chain([path.as_str()])
            });
            HashSet::from_iter(with_folders)
        });
        let began = (SystemTime::UNIX_EPOCH.elapsed()).map_or(0, |time| time.as_nanos() as i64);
        let glancer = Glancer {
            root: &self.folder,
            listings: &self.listings,
            only: only.as_ref(),
            max_entries: terms.limits.entries,
        };
        let glances = root.as_ref().map(|root| glancer.at_known(root));
        let mut walk = Walk {
            root: &self.folder,
            glancer,
            glances: glances.unwrap_or_default(),
            cache: &mut self.rules,
            terms,
            began,
            entries: 0,
            kept_bytes: 0,
            findings: Vec::new(),
        };
        let root = root.as_ref().map_err(|error| error.kind().into());
        walk.run(root).ok()?;
        Some((walk.findings, walk.kept_bytes))
    }
}

fn summed_up(mut findings: Vec<Finding>) -> Survey {
    findings.sort_by(|one, other| one.path.split('/').cmp(other.path.split('/')));
    let mut survey = Survey::default();
    findings.into_iter().for_each(|each| survey.add(each));
    survey
}

/// The files to keep: those that had a copy, and then the smallest for as long as there is room.
fn choose(findings: &mut [Finding], mut kept_bytes: u64, limits: Limits) -> Vec<&mut Finding> {
    let sized = findings.iter_mut().filter_map(|finding| {
        let size = finding.unread.as_ref()?.size;
        let had_copy = (finding.before.as_ref())
            .is_some_and(|before| matches!(before.state, State::File { .. }));
        (size <= limit_of(finding, limits)).then_some((!had_copy, size, finding))
    });
    let mut sized: Vec<_> = sized.collect();
    sized.sort_by_key(|(is_new, size, _)| (*is_new, *size));
    let fitting = sized.into_iter().take_while(|(is_new, size, _)| {
        kept_bytes += size;
        !is_new || kept_bytes <= limits.folder_bytes
    });
    fitting.map(|(.., finding)| finding).collect()
}

fn limit_of(finding: &Finding, limits: Limits) -> u64 {
    if finding.now.ignored {
        limits.ignored_file_bytes
    } else {
        limits.file_bytes
    }
}

fn read_batch<'a>(
    root: &Dir,
    files: &mut impl Iterator<Item = &'a mut Finding>,
    limits: Limits,
) -> Vec<(&'a mut Finding, Vec<u8>)> {
    let (mut batch, mut size) = (Vec::new(), 0);
    while size < BATCH_BYTES
        && let Some(finding) = files.next()
    {
        match read(root, finding.path.as_ref(), limit_of(finding, limits)) {
            Ok(bytes) => {
                // An empty file costs a row too.
                size += bytes.len() + 1024;
                batch.push((finding, bytes));
            }
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                finding.now = Known::unstamped(State::Absent);
            }
            Err(_) => {}
        }
    }
    batch
}

/// No link leads this out of `root`, and no pipe that has taken the file's place blocks it.
fn read(root: &Dir, path: &Path, max_bytes: u64) -> io::Result<Vec<u8>> {
    let mut options = OpenOptions::new();
    options.read(true).follow(FollowSymlinks::No).nonblock(true);
    let file = root.open_with(path, &options)?;
    let metadata = file.metadata()?;
    if !metadata.is_file() {
        return Err(io::ErrorKind::InvalidInput.into());
    }
    let mut bytes = Vec::with_capacity(metadata.len().min(max_bytes) as usize + 1);
    if file.take(max_bytes + 1).read_to_end(&mut bytes)? as u64 > max_bytes {
        return Err(io::ErrorKind::FileTooLarge.into());
    }
    Ok(bytes)
}

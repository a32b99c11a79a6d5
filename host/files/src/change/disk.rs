//! The only code that changes the user's files.
//!
//! New content is first written and flushed beside its target, so that a full disk or a read-only
//! folder fails before anything has changed. Then each file takes its place by one rename.

use std::collections::{BTreeMap, HashMap};
use std::io::{self, Read, Write};
use std::time::Duration;

use cap_std::fs::{Dir, Metadata, OpenOptions};

use super::trash::Trash;
use super::{PathState, Step, attributes, step_at, system};
use crate::error::{At, is_lock};
use crate::paths::is_missing;
use crate::paths::names::caseless_path;
use crate::{Fault, FileError, Place};

/// Flushes wait on the disk, not the processor, and the system merges those that overlap.
const STAGING_THREADS: usize = 8;
/// On Windows, virus scanners and indexers hold a file for a moment after it changes.
const LOCK_RETRIES: u32 = 10;
const LOCK_PAUSE: Duration = Duration::from_millis(50);

/// What is at `place`. A file of more than `max_bytes` is [`PathState::Unkept`].
pub(super) fn observe(place: &Place, max_bytes: u64) -> Result<PathState, Fault> {
    let Some(metadata) = place.metadata()? else {
        return Ok(PathState::Absent);
    };
    let mode = Some(system::mode(&metadata));
    if metadata.is_dir() {
        return Ok(PathState::Folder { mode });
    }
    if !can_keep(&metadata) || (metadata.is_file() && metadata.len() > max_bytes) {
        return Ok(PathState::Unkept);
    }
    if metadata.is_symlink() {
        let (folder, name) = place.open_parent()?;
        let target = folder
            .read_link_contents(name)?
            .into_os_string()
            .into_string();
        return Ok(target.map_or(PathState::Unkept, |target| PathState::Link { target }));
    }
    let mut bytes = Vec::with_capacity(metadata.len() as usize + 1);
    place
        .open_file()?
        .0
        .take(max_bytes + 1)
        .read_to_end(&mut bytes)?;
    Ok(if bytes.len() as u64 > max_bytes {
        PathState::Unkept
    } else {
        PathState::File {
            bytes: bytes.into(),
            mode,
        }
    })
}

/// Making a link on Windows takes a privilege that most users lack.
pub(super) fn can_keep(metadata: &Metadata) -> bool {
    metadata.is_file() || metadata.is_dir() || (metadata.is_symlink() && cfg!(unix))
}

/// The steps of one journalled change.
pub(super) struct Batch<'a> {
    /// Names its temporary files, so that they can be found after a crash.
    pub id: u64,
    pub steps: &'a [Step],
}

impl Batch<'_> {
    /// What is now at each step's path.
    pub fn observe(&self) -> Result<Vec<PathState>, FileError> {
        let mut spellings = HashMap::new();
        for step in self.steps {
            *spellings
                .entry(caseless_path(&step.place.path))
                .or_insert(0) += 1;
        }
        let look = |step: &Step| {
            // In a move that only changes case, a caseless disk answers to both names.
            let has_twin = spellings.get(&caseless_path(&step.place.path)) > Some(&1);
            if has_twin && !is_spelled_so(&step.place) {
                return Ok(PathState::Absent);
            }
            observe(&step.place, step.before.size().max(step.after.size()))
        };
        self.steps
            .iter()
            .map(|step| look(step).at(&step.place.shown()))
            .collect()
    }

    /// Makes the steps, durably. What was not kept is only set aside, until [`Self::discard`].
    pub fn make(&self) -> Result<(), FileError> {
        self.stage_all()?;
        // Checked last, so that an editor's save during the flushes above is not overwritten.
        for (step, found) in self.steps.iter().zip(self.observe()?) {
            let unchanged = if step.before == PathState::Unkept {
                found != PathState::Absent
            } else {
                found.has_content_of(&step.before)
            };
            if !unchanged {
                return Err(Fault::ChangedMeanwhile.at(step.place.shown()));
            }
        }
        let indexed = || self.steps.iter().enumerate();
        for (index, step) in indexed().rev().filter(|(_, step)| needs_removal(step)) {
            patiently(&step.place, || self.remove(index, step)).at(&step.place.shown())?;
        }
        for (index, step) in indexed() {
            patiently(&step.place, || self.install(index, step)).at(&step.place.shown())?;
        }
        // Modes come last, since a folder's own may forbid filling it.
        for step in self.steps.iter().rev() {
            if let PathState::Folder { mode: Some(mode) } = step.after {
                system::set_folder_mode(&step.place, mode).at(&step.place.shown())?;
            }
        }
        self.flush_folders()
    }

    /// Moves what [`Self::make`] set aside to the trash.
    pub fn discard(&self, trash: &Trash) -> Result<(), FileError> {
        self.for_each_set_aside(|folder, _, _| {
            trash.check(folder).map(drop).map_err(Fault::NoTrash)
        })?;
        self.for_each_set_aside(|folder, aside, step| {
            (trash.take(folder, aside, &step.place.path)).map_err(Fault::NoTrash)
        })
    }

    pub fn restore_set_aside(&self) -> Result<(), FileError> {
        self.for_each_set_aside(|folder, aside, step| Ok(put_back(folder, aside, step)?))
    }

    /// Removes staged files that never took their place. Returns whether there were any.
    pub fn sweep(&self) -> Result<bool, FileError> {
        let above = self
            .steps
            .iter()
            .flat_map(|step| std::iter::successors(step.place.parent(), Place::parent));
        let folders: BTreeMap<_, _> = above.map(|folder| (folder.path.clone(), folder)).collect();
        let (prefix, mut found) = (format!(".tabhand-{}-", self.id), false);
        for place in folders.values() {
            let Ok(entries) = place.open_folder().and_then(|folder| folder.entries()) else {
                continue;
            };
            for entry in entries.flatten() {
                if entry
                    .file_name()
                    .to_str()
                    .is_some_and(|name| name.starts_with(&prefix) && name.ends_with(".new"))
                {
                    entry.remove_file().at(&place.shown())?;
                    found = true;
                }
            }
        }
        Ok(found)
    }

    fn temporary(&self, index: usize, purpose: &str) -> String {
        format!(".tabhand-{}-{index}.{purpose}", self.id)
    }

    /// The nearest folder above `step` that this change does not have to make first.
    fn staging_folder(&self, step: &Step) -> io::Result<Dir> {
        let mut above = std::iter::successors(step.place.parent(), Place::parent);
        let lasting = above.find(|folder| {
            step_at(self.steps, &folder.path).is_none_or(|step| step.before.is_folder())
        });
        lasting.ok_or(io::ErrorKind::NotFound)?.open_folder()
    }

    fn stage_all(&self) -> Result<(), FileError> {
        let has_content = |(_, step): &(usize, &Step)| {
            matches!(step.after, PathState::File { .. } | PathState::Link { .. })
        };
        let staged: Vec<_> = self.steps.iter().enumerate().filter(has_content).collect();
        let stage_each = |share: &[(usize, &Step)]| {
            share
                .iter()
                .try_for_each(|(index, step)| self.stage(*index, step).at(&step.place.shown()))
        };
        if staged.len() <= 1 {
            return stage_each(&staged);
        }
        std::thread::scope(|threads| {
            let shares = staged.chunks(staged.len().div_ceil(STAGING_THREADS));
            let running: Vec<_> = shares
                .map(|share| threads.spawn(move || stage_each(share)))
                .collect();
            running.into_iter().try_for_each(|thread| {
                thread
                    .join()
                    .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            })
        })
    }

    /// The file whose owner and attributes go to the one that `step` writes.
    fn predecessor<'s>(&'s self, step: &'s Step) -> Option<&'s Place> {
        let source = (step.moved_from.as_ref()).and_then(|path| step_at(self.steps, path));
        let Step { place, before, .. } = source.unwrap_or(step);
        matches!(before, PathState::File { .. }).then_some(place)
    }

    fn stage(&self, index: usize, step: &Step) -> io::Result<()> {
        let (folder, name) = (self.staging_folder(step)?, self.temporary(index, "new"));
        match &step.after {
            PathState::File { bytes, mode } => {
                let mut options = OpenOptions::new();
                system::keep_private(options.write(true).create_new(true), mode.is_some());
                let mut file = folder.open_with(name, &options)?.into_std();
                // One that is gone fails the check that follows the staging.
                let old = mode.and_then(|_| self.predecessor(step)?.open_file().ok());
                if let Some((old, metadata)) = old {
                    system::inherit_owner(&file, &metadata);
                    attributes::copy(&old.into_std(), &file)?;
                }
                file.write_all(bytes)?;
                if let Some(mode) = mode {
                    system::set_mode(&file, *mode)?;
                }
                crate::flush(&file)
            }
            PathState::Link { target } => system::link(&folder, target, &name),
            PathState::Absent | PathState::Folder { .. } | PathState::Unkept => Ok(()),
        }
    }

    fn remove(&self, index: usize, step: &Step) -> io::Result<()> {
        let (folder, name) = step.place.open_parent()?;
        match step.before {
            PathState::Folder { .. } => folder.remove_dir(name),
            PathState::File { .. } | PathState::Link { .. } => folder.remove_file(name),
            PathState::Unkept => folder.rename(name, &folder, self.temporary(index, "old")),
            PathState::Absent => Ok(()),
        }
    }

    fn install(&self, index: usize, step: &Step) -> io::Result<()> {
        match step.after {
            PathState::Folder { .. } if !step.before.is_folder() => step
                .place
                .open_parent()
                .and_then(|(folder, name)| folder.create_dir(name)),
            PathState::File { .. } | PathState::Link { .. } => {
                let (folder, name) = step.place.open_parent()?;
                self.staging_folder(step)?
                    .rename(self.temporary(index, "new"), &folder, name)
            }
            PathState::Absent | PathState::Folder { .. } | PathState::Unkept => Ok(()),
        }
    }

    fn flush_folders(&self) -> Result<(), FileError> {
        let parents = self.steps.iter().filter_map(|step| step.place.parent());
        let folders: BTreeMap<_, _> = parents
            .map(|folder| (folder.path.clone(), folder))
            .collect();
        folders
            .values()
            .try_for_each(|folder| match system::flush_folder(folder) {
                Err(error) if !is_missing(&error) => Err(error).at(&folder.shown()),
                _ => Ok(()),
            })
    }

    fn for_each_set_aside(
        &self,
        act: impl Fn(&Dir, &str, &Step) -> Result<(), Fault>,
    ) -> Result<(), FileError> {
        for (index, step) in self
            .steps
            .iter()
            .enumerate()
            .filter(|(_, step)| step.before == PathState::Unkept)
        {
            let aside = self.temporary(index, "old");
            if let Ok((folder, _)) = step.place.open_parent()
                && folder.symlink_metadata(&aside).is_ok()
            {
                act(&folder, &aside, step).at(&step.place.shown())?;
            }
        }
        Ok(())
    }
}

/// Whether the old entry has to go by itself, because no rename will replace it.
pub(super) fn needs_removal(step: &Step) -> bool {
    step.before != PathState::Absent
        && (step.after == PathState::Absent
            || step.before == PathState::Unkept
            || step.before.is_folder() != step.after.is_folder())
}

fn put_back(folder: &Dir, aside: &str, step: &Step) -> io::Result<()> {
    let name = step.place.path.file_name().unwrap_or_default();
    if folder.symlink_metadata(name).is_ok() {
        Ok(())
    } else {
        folder.rename(aside, folder, name)
    }
}

/// Whether `place` is only another spelling of `other`, and no entry of its own.
pub(super) fn is_alias(place: &Place, other: &Place) -> bool {
    caseless_path(&place.path) == caseless_path(&other.path) && !is_spelled_so(place)
}

fn is_spelled_so(place: &Place) -> bool {
    let listed = |(folder, name): (Dir, &std::ffi::OsStr)| {
        Ok(folder
            .entries()?
            .flatten()
            .any(|entry| entry.file_name() == name))
    };
    place.open_parent().and_then(listed).unwrap_or(false)
}

fn patiently(place: &Place, act: impl Fn() -> io::Result<()>) -> io::Result<()> {
    for _ in 0..LOCK_RETRIES {
        match act() {
            // Replacing a file that is open elsewhere is reported as a plain denial.
            Err(error)
                if is_lock(&error)
                    || (cfg!(windows) && error.kind() == io::ErrorKind::PermissionDenied) =>
            {
                std::thread::sleep(LOCK_PAUSE);
            }
            outcome => return outcome,
        }
    }
    act().map_err(|error| system::lock_on(place).unwrap_or(error))
}

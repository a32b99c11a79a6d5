//! The disk as it would be after some changes, held in memory.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::{MAX_KEPT_BYTES, PathState, Step, disk};
use crate::{Fault, Place};

pub(super) struct Draft {
    /// Every path looked at so far, changed or not.
    steps: BTreeMap<PathBuf, Step>,
    /// How many more bytes of old content may be loaded.
    pub room: u64,
}

impl Draft {
    pub fn new(room: u64) -> Self {
        Self {
            steps: BTreeMap::new(),
            room,
        }
    }

    pub fn step(&mut self, place: &Place) -> Result<&mut Step, Fault> {
        if !self.steps.contains_key(&place.path) {
            // Below a link or a file that the draft replaces, the disk has nothing to tell.
            let mut above = place
                .path
                .ancestors()
                .filter_map(|path| self.steps.get(path));
            let found = if above.any(|step| !step.before.is_folder()) {
                PathState::Absent
            } else {
                disk::observe(place, self.room.min(MAX_KEPT_BYTES))?
            };
            self.assume(place, found);
        }
        self.steps
            .get_mut(&place.path)
            .ok_or(Fault::ChangedMeanwhile)
    }

    /// Takes `found` to be what is at `place` now.
    pub fn assume(&mut self, place: &Place, found: PathState) {
        self.room = self.room.saturating_sub(found.size());
        let step = Step {
            place: place.clone(),
            before: found.clone(),
            after: found,
            moved_from: None,
        };
        self.steps.insert(place.path.clone(), step);
    }

    pub fn get(&mut self, place: &Place) -> Result<PathState, Fault> {
        Ok(self.step(place)?.after.clone())
    }

    /// The step for `path`, if the draft changes it.
    pub fn changed(&self, path: &Path) -> Option<&Step> {
        self.steps
            .get(path)
            .filter(|step| step.before != step.after)
    }

    /// Puts `entry` at `place`, making the folders that it needs.
    pub fn set(&mut self, place: &Place, entry: PathState) -> Result<(), Fault> {
        let mut above = place.parent().filter(|_| entry != PathState::Absent);
        while let Some(folder) = above {
            let step = self.step(&folder)?;
            match step.after {
                PathState::Folder { .. } => break,
                PathState::Absent if step.before.is_folder() => step.after = step.before.clone(),
                PathState::Absent if folder.path != folder.root => {
                    step.after = PathState::Folder { mode: None }
                }
                PathState::Absent => return Err(Fault::NoParent),
                PathState::File { .. } | PathState::Link { .. } | PathState::Unkept => {
                    return Err(Fault::NotAFolder);
                }
            }
            above = folder.parent();
        }
        self.step(place)?.after = entry;
        Ok(())
    }

    pub fn is_empty_folder(&mut self, place: &Place) -> Result<bool, Fault> {
        let on_disk = self.step(place)?.before.is_folder();
        let later = self.steps.range::<Path, _>((
            std::ops::Bound::Excluded(&*place.path),
            std::ops::Bound::Unbounded,
        ));
        if later
            .take_while(|(path, _)| path.starts_with(&place.path))
            .any(|(_, step)| step.after != PathState::Absent)
        {
            return Ok(false);
        }
        if on_disk {
            for entry in place.open_folder()?.entries()? {
                if !self
                    .steps
                    .contains_key(&place.path.join(entry?.file_name()))
                {
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }

    pub fn finish(self) -> Vec<Step> {
        let mut steps: Vec<_> = self
            .steps
            .into_values()
            .filter(|step| step.before != step.after)
            .collect();
        // A move counts as one only while its source ends up gone and its target is there.
        for index in 0..steps.len() {
            let source = steps[index]
                .moved_from
                .as_ref()
                .and_then(|path| super::step_at(&steps, path));
            if steps[index].after == PathState::Absent
                || source.is_none_or(|step| step.after != PathState::Absent)
            {
                steps[index].moved_from = None;
            }
        }
        steps
    }
}

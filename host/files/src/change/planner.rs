//! The operations that tools are made of, checked against a scope and tried on a draft.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::draft::Draft;
use super::{
    Action, ActionKind, MAX_KEPT_BYTES, MAX_KEPT_ENTRIES, Needs, PathState, Plan, Replaced, disk,
    system,
};
use crate::error::At;
use crate::paths::Last;
use crate::paths::names::{caseless, caseless_path};
use crate::text::check_size;
use crate::{Fault, FileError, MAX_EDIT_BYTES, Place, Scope, saved_like};

pub(crate) struct Planner<'a> {
    scope: &'a Scope,
    draft: Draft,
    actions: Vec<Action>,
    replaced: Vec<Replaced>,
    /// A file that is deleted and added again is, in effect, replaced.
    deleted: HashSet<PathBuf>,
    needs: Needs,
}

impl<'a> Planner<'a> {
    pub fn new(scope: &'a Scope) -> Self {
        Self {
            scope,
            draft: Draft::new(MAX_KEPT_BYTES),
            actions: Vec::new(),
            replaced: Vec::new(),
            deleted: HashSet::new(),
            needs: Needs::default(),
        }
    }

    /// The bytes of a file that is about to be edited.
    pub fn content(&mut self, path: &str) -> Result<Arc<[u8]>, FileError> {
        let place = self.resolve(path, Last::CONTENT)?;
        match self.draft.get(&place).at(path)? {
            PathState::File { bytes, .. } => Ok(bytes),
            other => Err(self.not_a_file(&place, &other, MAX_EDIT_BYTES).at(path)),
        }
    }

    pub fn update(&mut self, path: &str, bytes: Arc<[u8]>) -> Result<(), FileError> {
        let place = self.resolve(path, Last::CONTENT)?;
        self.put(&place, bytes).at(path)?;
        self.actions.push(Action {
            other_links: self.split_links(&place),
            ..self.action(ActionKind::Updated, &place)
        });
        self.needs.edit = true;
        Ok(())
    }

    pub fn write(&mut self, path: &str, text: &str, create_folders: bool) -> Result<(), FileError> {
        if path.ends_with(std::path::is_separator) {
            return Err(Fault::IsFolder.at(path));
        }
        let place = self.resolve(path, Last::NEW_CONTENT)?;
        if let (false, Some(parent)) = (create_folders, place.parent())
            && self.draft.get(&parent).at(path)? == PathState::Absent
        {
            return Err(Fault::NoParent.at(path));
        }
        if self.deleted.remove(&place.path) {
            let step = self.draft.step(&place).at(path)?;
            if let (PathState::File { .. }, PathState::Absent) = (&step.before, &step.after) {
                step.after = step.before.clone();
            }
        }
        let old = match self.draft.get(&place).at(path)? {
            PathState::File { bytes, .. } => Some(bytes),
            _ => None,
        };
        let mut text = text.to_owned();
        (self
            .scope
            .unmask(vec![&mut text], old.as_deref().unwrap_or_default()))
        .at(path)?;
        let bytes = match old {
            Some(old) => saved_like(&old, &text).at(path)?.into(),
            None => text.as_bytes().into(),
        };
        let replaced = self.put(&place, bytes).at(path)?;
        let kind = if replaced {
            self.note_replaced(&place, path);
            ActionKind::Replaced
        } else {
            ActionKind::Added
        };
        self.actions.push(Action {
            other_links: self.split_links(&place),
            ..self.action(kind, &place)
        });
        self.needs.create = true;
        self.needs.edit |= replaced;
        Ok(())
    }

    /// Moves a file or a link. Onto itself, that is no change.
    pub fn rename(&mut self, from: &str, to: &str) -> Result<(), FileError> {
        let source = self.resolve(from, Last::ENTRY)?;
        let entry = match self.draft.get(&source).at(from)? {
            entry @ (PathState::File { .. } | PathState::Link { .. }) => entry,
            other => return Err(self.not_a_file(&source, &other, MAX_KEPT_BYTES).at(from)),
        };
        let content = self.scope.resolve(from, Last::CONTENT).ok();
        let edit = self.actions.pop_if(|last| {
            last.kind == ActionKind::Updated
                && content
                    .as_ref()
                    .is_some_and(|place| last.path == self.scope.show(&place.path))
        });
        let mut target = self.resolve(to, Last::NEW_ENTRY)?;
        if target == source {
            target = self.respelled(&source, to).unwrap_or(target);
        }
        if target == source || Some(&target) == content.as_ref() {
            self.actions
                .push(edit.unwrap_or_else(|| self.action(ActionKind::Updated, &source)));
            return Ok(());
        }
        if to.ends_with(std::path::is_separator) {
            return Err(Fault::IsFolder.at(to));
        }
        let replaced = self.check_replaceable(&target).at(to)? != PathState::Absent;
        if replaced || self.deleted.contains(&target.path) {
            self.note_replaced(&target, to);
        }
        let origin = self
            .draft
            .step(&source)
            .at(from)?
            .moved_from
            .take()
            .unwrap_or_else(|| source.path.clone());
        self.draft.set(&source, PathState::Absent).at(from)?;
        self.draft.set(&target, entry).at(to)?;
        self.draft.step(&target).at(to)?.moved_from = Some(origin);
        let moved = self.action(
            ActionKind::Moved {
                from: self.scope.show(&source.path),
                replaced,
            },
            &target,
        );
        self.actions.push(Action {
            other_links: self.split_links(&source) + self.split_links(&target),
            ..moved
        });
        self.needs.moves = true;
        self.needs.edit |= replaced;
        Ok(())
    }

    pub fn delete_file(&mut self, path: &str) -> Result<(), FileError> {
        let place = self.resolve(path, Last::ENTRY)?;
        if self.draft.get(&place).at(path)?.is_folder() {
            return Err(Fault::IsFolder.at(path));
        }
        self.delete(path, false)
    }

    pub fn delete(&mut self, path: &str, recursive: bool) -> Result<(), FileError> {
        let place = self.resolve(path, Last::ENTRY)?;
        match self.draft.get(&place).at(path)? {
            PathState::Absent => return Err(self.scope.not_found(&place).at(path)),
            PathState::Folder { .. } if recursive => self.empty(&place)?,
            PathState::Folder { .. } if !self.draft.is_empty_folder(&place).at(path)? => {
                return Err(Fault::NotEmpty.at(path));
            }
            PathState::Unkept if is_special(&place) => return Err(Fault::Special.at(path)),
            PathState::Folder { .. }
            | PathState::File { .. }
            | PathState::Link { .. }
            | PathState::Unkept => {}
        }
        let undoable = self.draft.get(&place).at(path)? != PathState::Unkept;
        self.draft.set(&place, PathState::Absent).at(path)?;
        self.actions
            .push(self.action(ActionKind::Deleted { undoable }, &place));
        self.deleted.insert(place.path);
        self.needs.delete = true;
        Ok(())
    }

    pub fn finish(self) -> Result<Plan, FileError> {
        let steps = self.draft.finish();
        let mut names = HashSet::new();
        for step in &steps {
            let path = &step.place.path;
            if path.to_str().is_none() {
                return Err(Fault::BadPath("it leads to a name that is not Unicode")
                    .at(self.scope.show(path)));
            }
            let is_caseless = cfg!(any(windows, target_os = "macos"));
            if is_caseless && step.after != PathState::Absent && !names.insert(caseless_path(path))
            {
                return Err(Fault::BadPath("it is spelled in two ways in one change")
                    .at(self.scope.show(path)));
            }
        }
        Ok(Plan {
            steps,
            actions: self.actions,
            replaced: self.replaced,
            needs: self.needs,
            advice: Vec::new(),
        })
    }

    /// Resolves a path to be changed. The disk's links count only where the draft has left them.
    fn resolve(&self, path: &str, last: Last) -> Result<Place, FileError> {
        let entry = |path: &str| {
            self.scope.resolve(
                path,
                Last {
                    follow: false,
                    ..last
                },
            )
        };
        let mut place = entry(path)?;
        if last.follow && self.draft.changed(&place.path).is_none() {
            place = self.scope.resolve(path, last)?;
        }
        if self.needs.delete || self.needs.moves {
            let folders = Path::new(path)
                .ancestors()
                .skip(1)
                .filter_map(|folder| entry(folder.to_str()?).ok());
            let mut changed = folders.filter_map(|folder| self.draft.changed(&folder.path));
            if changed.any(|step| matches!(step.before, PathState::Link { .. })) {
                return Err(
                    Fault::BadPath("it leads through a link that this change removes").at(path),
                );
            }
        }
        self.scope.admit_change(&place.path).at(path)?;
        Ok(place)
    }

    /// Sets a file's content and keeps its mode. Returns whether a file was there.
    fn put(&mut self, place: &Place, bytes: Arc<[u8]>) -> Result<bool, Fault> {
        check_size(bytes.len())?;
        let (mode, replaced) = match self.check_replaceable(place)? {
            PathState::File { mode, .. } => (mode, true),
            PathState::Link { .. } => {
                return Err(Fault::BadPath("it is a link that this change moves"));
            }
            PathState::Absent | PathState::Folder { .. } | PathState::Unkept => (None, false),
        };
        self.draft.set(place, PathState::File { bytes, mode })?;
        Ok(replaced)
    }

    fn check_replaceable(&mut self, place: &Place) -> Result<PathState, Fault> {
        match self.draft.get(place)? {
            // Renaming over it might work, but its permissions are somebody's wish.
            PathState::File { .. } if system::is_read_only(place) => Err(Fault::ReadOnlyFile),
            other @ (PathState::Folder { .. } | PathState::Unkept) => {
                Err(self.not_a_file(place, &other, MAX_KEPT_BYTES))
            }
            entry => Ok(entry),
        }
    }

    /// Where names are caseless, `a.txt` and `A.txt` resolve to one place, yet the move has a point.
    fn respelled(&mut self, source: &Place, to: &str) -> Option<Place> {
        let (old, new) = (
            source.path.file_name()?.to_str()?,
            Path::new(to).file_name()?.to_str()?,
        );
        let target = source.parent()?.child(new);
        (old != new && caseless(old) == caseless(new)).then(|| {
            self.draft.assume(&target, PathState::Absent);
            target
        })
    }

    /// Removes all that `folder` holds. Each entry must pass the rules, even if none is kept.
    fn empty(&mut self, folder: &Place) -> Result<(), FileError> {
        let (mut inside, mut size, mut keepable) = (Vec::new(), 0, true);
        let mut pending = vec![folder.clone()];
        while let Some(current) = pending.pop() {
            let shown = self.scope.show(&current.path);
            for entry in current
                .open_folder()
                .and_then(|dir| dir.entries())
                .at(&shown)?
            {
                let entry = entry.at(&shown)?;
                let (child, metadata) = (
                    current.child(entry.file_name()),
                    entry.metadata().at(&shown)?,
                );
                let admitted = self.scope.admit_child(&child.path, metadata.is_dir());
                let admitted = admitted.and_then(|()| self.scope.admit_change(&child.path));
                admitted.map_err(|fault| fault.at(self.scope.show(&child.path)))?;
                size += if metadata.is_file() {
                    metadata.len()
                } else {
                    0
                };
                keepable &= size <= self.draft.room
                    && inside.len() < MAX_KEPT_ENTRIES
                    && child.path.to_str().is_some()
                    && disk::can_keep(&metadata);
                if metadata.is_dir() {
                    pending.push(child.clone());
                }
                if keepable {
                    inside.push(child);
                }
            }
        }
        if !keepable {
            self.draft.assume(folder, PathState::Unkept);
            return Ok(());
        }
        inside.iter().try_for_each(|place| {
            self.draft
                .set(place, PathState::Absent)
                .at(&self.scope.show(&place.path))
        })
    }

    fn not_a_file(&self, place: &Place, entry: &PathState, limit: u64) -> Fault {
        match entry {
            PathState::Absent => self.scope.not_found(place),
            PathState::Folder { .. } => Fault::IsFolder,
            PathState::Unkept if !is_special(place) => {
                // Earlier files of this change may have used up the room that this one needs.
                Fault::TooLarge {
                    limit: if self.draft.room < limit {
                        MAX_KEPT_BYTES
                    } else {
                        limit
                    },
                }
            }
            PathState::Unkept | PathState::Link { .. } | PathState::File { .. } => Fault::Special,
        }
    }

    fn note_replaced(&mut self, place: &Place, shown: &str) {
        self.replaced.push(Replaced {
            path: place.path.clone(),
            shown: shown.to_owned(),
        });
    }

    /// The other names of the file at `place`, if the draft parts it from them. Writing through a
    /// hard link instead could change a file outside the approved folders.
    fn split_links(&self, place: &Place) -> u64 {
        match self.draft.changed(&place.path).map(|step| &step.before) {
            Some(PathState::File { .. }) => system::link_count(place).saturating_sub(1),
            _ => 0,
        }
    }

    fn action(&self, kind: ActionKind, place: &Place) -> Action {
        Action {
            kind,
            path: self.scope.show(&place.path),
            other_links: 0,
        }
    }
}

fn is_special(place: &Place) -> bool {
    matches!(place.metadata(), Ok(Some(found)) if !found.is_file() && !found.is_dir() && !found.is_symlink())
}

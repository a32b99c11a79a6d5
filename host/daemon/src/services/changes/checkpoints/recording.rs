//! Turns the differences that one call made into a change of the history.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use rusqlite::Connection;
use tabhand_checkpoints::contents::{self, ContentId};
use tabhand_checkpoints::{Difference, State};
use tabhand_files::{Hidden, PathState, Place, Root, Scope, ScopeSpec, Step, slashed};
use tabhand_protocol::error::{Error, Result};
use tabhand_protocol::wire::changes::HeadMove;

use crate::services::changes::views::described;
use crate::store::Store;
use crate::store::changes::steps::{self, End};
use crate::store::changes::watched::WatchedCall;
use crate::store::changes::{self as history, FileRow, Heading, Stage};

pub(super) struct Recording<'a> {
    differences: Vec<&'a Difference>,
    /// One for each difference, without the bytes of its files.
    steps: Vec<Step>,
    files: Vec<FileRow>,
    /// The size of the files that were compared.
    pub bytes: usize,
}

impl<'a> Recording<'a> {
    /// Compares the files one at a time, so that a large change needs little memory.
    pub fn new(
        store: &Store,
        folder: &Path,
        call: &WatchedCall,
        differences: Vec<&'a Difference>,
    ) -> Result<Self> {
        // The file engine spells a folder as the system does.
        let root = if cfg!(windows) {
            folder.canonicalize().ok()
        } else {
            None
        };
        let root = root.unwrap_or_else(|| folder.to_owned());
        let mut steps = Vec::from_iter(differences.iter().map(|each| step_of(&root, each)));
        for (source, target) in moves(&differences) {
            steps[target].moved_from = Some(steps[source].place.path.clone());
        }
        let index: HashMap<_, _> = steps.iter().map(|step| &step.place.path).zip(0..).collect();
        let scope = scope_of(&root, call);
        let (mut files, mut bytes) = (Vec::new(), 0);
        for mut diff in tabhand_files::diff(&steps) {
            let at: usize = index[&diff.path];
            let Difference {
                before,
                after,
                ignored,
                ..
            } = differences[at];
            let secret = *ignored || scope.as_ref().is_none_or(|scope| scope.hides(&diff.path));
            (diff.added, diff.removed) = (0, 0);
            if !secret && diff.moved_from.is_none() {
                let mut step = steps[at].clone();
                bytes +=
                    fill(store, &mut step.before, before)? + fill(store, &mut step.after, after)?;
                diff = tabhand_files::diff(&[step]).next().unwrap_or(diff);
            }
            let mut view = described(&diff, call.origin.folder.as_deref());
            let had_copy = matches!(before, State::File { .. });
            view.kept = had_copy
                || (steps[at].before != PathState::Unkept && steps[at].after != PathState::Unkept);
            let is_secret_source = |path: &PathBuf| {
                differences[index[path]].ignored
                    || scope.as_ref().is_some_and(|scope| scope.hides(path))
            };
            view.secret = secret || diff.moved_from.as_ref().is_some_and(is_secret_source);
            files.push(FileRow {
                path: slashed(&diff.path),
                view,
                undone_by: None,
            });
        }
        Ok(Self {
            differences,
            steps,
            files,
            bytes,
        })
    }

    /// Returns the change's id.
    pub fn save(
        &self,
        store: &Connection,
        call: &WatchedCall,
        stage: Stage,
        head: Option<&HeadMove>,
    ) -> Result<i64> {
        let first = (self.steps.first()).ok_or_else(|| Error::internal("a change has no steps"))?;
        let heading = Heading {
            origin: &call.origin,
            stage,
            first: &first.place,
            command: call.command.as_deref(),
            head,
            replay: None,
        };
        let id = history::begin(store, &heading)?;
        for (step, Difference { before, after, .. }) in self.steps.iter().zip(&self.differences) {
            let ends = [
                End::of_state(before, &step.before),
                End::of_state(after, &step.after),
            ];
            steps::add(store, id, step, &ends)?;
        }
        for file in &self.files {
            history::add_file(store, id, file)?;
        }
        Ok(id)
    }
}

fn step_of(root: &Path, difference: &Difference) -> Step {
    let shape = |state: &State| match state {
        State::Absent => PathState::Absent,
        State::File { mode, .. } => PathState::File {
            bytes: [].into(),
            mode: Some(*mode),
        },
        State::Folder { mode } => PathState::Folder { mode: Some(*mode) },
        State::Link { target } => PathState::Link {
            target: target.clone(),
        },
        State::Unkept | State::Skipped => PathState::Unkept,
    };
    let mut path = root.to_owned();
    path.extend(difference.path.split('/'));
    Step {
        place: Place {
            root: root.to_owned(),
            path,
        },
        before: shape(&difference.before),
        after: shape(&difference.after),
        moved_from: None,
    }
}

/// Gives a file its bytes, and returns their number.
fn fill(store: &Store, entry: &mut PathState, state: &State) -> Result<usize> {
    let (PathState::File { bytes, .. }, State::File { content, .. }) = (entry, state) else {
        return Ok(0);
    };
    *bytes = store
        .read(|store| Ok(contents::load(store, *content)?))?
        .into();
    Ok(bytes.len())
}

/// Where one file went and one came with the same content: the indexes of the two.
fn moves(differences: &[&Difference]) -> Vec<(usize, usize)> {
    let mut ends = HashMap::<ContentId, [Vec<usize>; 2]>::new();
    for (index, difference) in differences.iter().enumerate() {
        match (&difference.before, &difference.after) {
            (State::File { content, .. }, State::Absent) => {
                ends.entry(*content).or_default()[0].push(index)
            }
            (State::Absent, State::File { content, .. }) => {
                ends.entry(*content).or_default()[1].push(index)
            }
            _ => {}
        }
    }
    let pairs = ends
        .values()
        .filter_map(|[gone, come]| match (&gone[..], &come[..]) {
            ([source], [target]) => Some((*source, *target)),
            _ => None,
        });
    pairs.collect()
}

/// Tells the hidden files. `None` if the setting is broken, and any file might be one.
fn scope_of(root: &Path, call: &WatchedCall) -> Option<Scope> {
    Some(Scope::new(ScopeSpec {
        roots: vec![Root {
            path: root.to_owned(),
            writable: false,
        }],
        base: None,
        hidden: Hidden::new(&call.hidden).ok()?,
        own: Vec::new(),
        replica: None,
    }))
}

//! Which changes an undo or a redo is to replay, and the plan that does it.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::Path;

use tabhand_files::{Direction, PathState, Plan, Replayer, StepOutcome, slashed};
use tabhand_protocol::cause::Cause;
use tabhand_protocol::error::{Code, Error, Result};
use tabhand_protocol::wire::changes::{ChangeView, LeftBecause, Remark};

use super::views::steps_of;
use crate::services::file_faults::ChangeError;
use crate::store::Store;
use crate::store::changes::{self as history, FileRow, Filter, homes, pruning};

/// How many files a remark names.
const MAX_NAMED_FILES: usize = 20;

pub enum Choice {
    /// These changes, or one file of them.
    These {
        changes: Vec<i64>,
        file: Option<String>,
    },
    /// For an undo, the newest change; for a redo, what the last undo took back.
    Last(Filter),
    /// Every change from the near end of the history as far as `to`, or all of them.
    Through { filter: Filter, to: Option<i64> },
}

/// Some files of one change.
pub(super) struct Part {
    pub change: ChangeView,
    pub files: Vec<FileRow>,
}

/// What a plan replays, and what there is to say about it.
#[derive(Default)]
pub(super) struct Outcome {
    pub parts: Vec<Part>,
    pub remarks: Vec<Remark>,
}

/// Plans to replay `choice` on today's files. It is an error if that would come to nothing.
pub(super) fn plan(
    store: &Store,
    choice: &Choice,
    direction: Direction,
) -> Result<(Plan, Outcome)> {
    let undoing = direction == Direction::Undo;
    let (mut ids, pruned) = store.read(|store| match choice {
        Choice::These { changes, .. } => Ok((changes.clone(), 0)),
        Choice::Last(filter) | Choice::Through { filter, .. } => Ok((
            history::ids(store, filter)?,
            pruning::pruned(store, filter)?,
        )),
    })?;
    if let Choice::Through { to: Some(to), .. } = *choice {
        if !ids.contains(&to) {
            return Err(history::unknown(to));
        }
        ids.retain(|id| if undoing { *id >= to } else { *id <= to });
    }
    ids.sort_by_key(|id| if undoing { -id } else { *id });
    ids.dedup();
    let mut candidates = (ids.into_iter())
        .map(|id| candidate(store, id, choice, direction))
        .filter_map(Result::transpose);
    let pruned = (pruned > 0 && undoing).then_some(Remark::Pruned { count: pruned });

    if undoing && matches!(choice, Choice::Last(_)) {
        while let Some(part) = candidates.next().transpose()? {
            let id = part.change.id;
            let (plan, outcome) = attempt(store, vec![part], direction)?;
            if !outcome.parts.is_empty() {
                return Ok((plan, outcome));
            }
            // Going on unasked would take back an older change in this one's place.
            if !store.read(|store| history::was_passed(store, id))? {
                let earlier = candidates.next().transpose()?.map(|part| part.change.id);
                return Err(refusal(&outcome.remarks, direction, earlier));
            }
        }
        return Err(refusal(pruned.as_slice(), direction, None));
    }

    let mut parts = candidates.collect::<Result<Vec<_>>>()?;
    if let Choice::Last(_) = choice {
        let files = parts.iter().flat_map(|part| &part.files);
        let last_undo = files.filter_map(|file| file.undone_by).max();
        for part in &mut parts {
            part.files.retain(|file| file.undone_by == last_undo);
        }
        parts.retain(|part| !part.files.is_empty());
    }
    let (plan, mut outcome) = attempt(store, parts, direction)?;
    let wants_all = matches!(choice, Choice::Through { to: None, .. });
    outcome.remarks.extend(pruned.filter(|_| wants_all));
    if outcome.parts.is_empty() {
        return Err(refusal(&outcome.remarks, direction, None));
    }
    Ok((plan, outcome))
}

/// The chosen files of change `id` that are yet to be replayed, if it has any.
fn candidate(
    store: &Store,
    id: i64,
    choice: &Choice,
    direction: Direction,
) -> Result<Option<Part>> {
    store.read(|store| {
        let mut files = history::files(store, id)?;
        files.retain(|file| file.view.undone == (direction == Direction::Redo));
        if let Choice::These {
            file: Some(only), ..
        } = choice
        {
            files.retain(|file| file.view.path == *only);
        }
        if files.is_empty() {
            return Ok(None);
        }
        let change = history::view(store, id)?;
        Ok(Some(Part { change, files }))
    })
}

fn attempt(store: &Store, candidates: Vec<Part>, direction: Direction) -> Result<(Plan, Outcome)> {
    let (mut replayer, mut outcome) = (Replayer::new(direction), Outcome::default());
    // What a later change did not keep, earlier changes cannot be taken back in.
    let mut lost: Vec<String> = Vec::new();
    for Part { change, mut files } in candidates {
        let id = change.id;
        let folders = store.read(|store| homes::of_change(store, id))?;
        if let Some(gone) = folders
            .iter()
            .map(Path::new)
            .find(|folder| !folder.is_dir())
        {
            let folder = slashed(gone);
            outcome
                .remarks
                .push(Remark::FolderGone { change: id, folder });
            continue;
        }
        let is_lost =
            |path: &Path| lost.iter().any(|gone| path.starts_with(gone)) && !path.exists();
        let is_unkept = |file: &mut FileRow| !file.view.kept || is_lost(file.path.as_ref());
        let mut unkept: Vec<_> = files.extract_if(.., is_unkept).collect();
        let newly_lost = unkept.iter().filter(|file| !file.view.kept);
        lost.extend(newly_lost.map(|file| file.path.clone()));

        let outcomes = replay_files(store, &mut replayer, id, &files, direction)?;
        let (mut replayed, mut untouched, mut spared) = (Vec::new(), Vec::new(), Vec::new());
        for file in files {
            match outcomes.get(&file.path) {
                Some(StepOutcome::Replayed) => replayed.push(file),
                Some(StepOutcome::NothingToDo) => untouched.push(file),
                Some(StepOutcome::Spared) => spared.push(file),
                None => unkept.push(file),
            }
        }
        let left = [
            (LeftBecause::NotKept, unkept),
            (LeftBecause::NothingToDo, untouched),
            (LeftBecause::EditedSince, spared),
        ];
        for (because, files) in left.into_iter().filter(|(_, files)| !files.is_empty()) {
            let named = files.iter().take(MAX_NAMED_FILES);
            outcome.remarks.push(Remark::Left {
                change: id,
                because,
                files: named.map(|file| file.view.path.clone()).collect(),
                count: files.len(),
            });
        }
        if !replayed.is_empty() {
            let moved = (change.head.clone()).map(|head| Remark::HeadMoved { change: id, head });
            outcome.remarks.extend(moved);
            outcome.parts.push(Part {
                change,
                files: replayed,
            });
        }
    }
    Ok((replayer.finish(), outcome))
}

/// What became of each file, by its path. One that would need a copy which was not kept is missing.
fn replay_files(
    store: &Store,
    replayer: &mut Replayer,
    id: i64,
    files: &[FileRow],
    direction: Direction,
) -> Result<HashMap<String, StepOutcome>> {
    let mut steps = steps_of(store, id, files.iter().map(|file| &*file.path))?;
    steps.retain(|step| direction == Direction::Undo || step.after != PathState::Unkept);
    // Tools rewrite their ignored caches and logs all the time, which must not hold up the rest.
    let ignored = files.iter().filter(|file| file.view.secret);
    let ignored: HashSet<_> = ignored.map(|file| &file.path).collect();
    let outcomes = (replayer.add(&steps, |path| ignored.contains(&slashed(path))))
        .map_err(|error| ChangeError::from(error).0)?;
    let of_files = steps.iter().filter_map(|step| {
        let source = step.moved_from.as_ref().and_then(|path| outcomes.get(path));
        let outcome = (source.filter(|outcome| **outcome == StepOutcome::Replayed))
            .or(outcomes.get(&step.place.path))?;
        Some((slashed(&step.place.path), *outcome))
    });
    Ok(of_files.collect())
}

/// `earlier` is the change that would have been next.
fn refusal(remarks: &[Remark], direction: Direction, earlier: Option<i64>) -> Error {
    let verb = match direction {
        Direction::Undo => "undo",
        Direction::Redo => "redo",
    };
    let is_beyond_reach = |remark: &Remark| {
        !matches!(
            remark,
            Remark::Left {
                because: LeftBecause::NothingToDo,
                ..
            }
        )
    };
    let (code, opening) = if remarks.iter().any(is_beyond_reach) {
        (Code::NotUndoable, format!("this cannot be {verb}ne."))
    } else {
        (Code::NotFound, format!("there is nothing to {verb} here."))
    };
    let mut sentences = vec![opening];
    sentences.extend(remarks.iter().take(MAX_NAMED_FILES).map(Remark::to_string));
    sentences.push(match earlier {
        Some(id) => {
            format!("Nothing changed. `tabhand undo --to {id}` takes back the change before it.")
        }
        None => "Nothing changed. `tabhand diff --stat` lists the changes.".to_owned(),
    });
    let places: Vec<_> = (remarks.iter().take(MAX_NAMED_FILES))
        .filter_map(|remark| match remark {
            Remark::Left { files, .. } => Some(files.join(", ")),
            Remark::FolderGone { folder, .. } => Some(folder.clone()),
            _ => None,
        })
        .collect();
    let cause = match code {
        Code::NotUndoable if !places.is_empty() => Cause::About(places.join(", ")),
        _ => Cause::NothingToReplay,
    };
    Error::new(code, sentences.join(" ")).because(cause)
}

/// The files of `parts` as they are shown, with both ends of each move.
pub(super) fn names<'a>(parts: impl IntoIterator<Item = &'a Part>) -> BTreeSet<&'a str> {
    let files = parts.into_iter().flat_map(|part| &part.files);
    let ends = files.flat_map(|file| file.view.moved_from.iter().chain([&file.view.path]));
    ends.map(String::as_str).collect()
}

//! Steps as unified diffs.

use std::borrow::Cow;
use std::collections::HashSet;
use std::path::PathBuf;
use std::time::Duration;

use similar::{DiffTag, TextDiff};

use super::{Entry, Step, step_at};

/// Past this, a file's diff is still right, but no longer the shortest.
const DIFF_TIME: Duration = Duration::from_millis(500);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileStatus {
    Added,
    Modified,
    Moved,
    Deleted,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileDiff {
    pub path: PathBuf,
    pub moved_from: Option<PathBuf>,
    pub status: FileStatus,
    pub added: usize,
    pub removed: usize,
    /// With three lines of context and no file header. `None` for a folder, or what is not text.
    pub hunks: Option<String>,
}

/// One diff for each file, a move counting as one. A folder has one only if it is empty.
pub fn diff(steps: &[Step]) -> impl Iterator<Item = FileDiff> {
    let sources: HashSet<_> = steps
        .iter()
        .filter_map(|step| step.moved_from.as_ref())
        .collect();
    let shown = steps.iter().enumerate().filter(move |(index, step)| {
        let holds_next = steps
            .get(index + 1)
            .is_some_and(|next| next.place.path.starts_with(&step.place.path));
        let is_implied =
            holds_next && (step.before == Entry::Absent || step.after == Entry::Absent);
        !is_implied && !sources.contains(&step.place.path)
    });
    shown.map(|(_, step)| {
        let source = step
            .moved_from
            .as_ref()
            .and_then(|path| step_at(steps, path));
        let status = match (source, &step.before, &step.after) {
            (Some(_), ..) => FileStatus::Moved,
            (None, Entry::Absent, _) => FileStatus::Added,
            (None, _, Entry::Absent) => FileStatus::Deleted,
            (None, ..) => FileStatus::Modified,
        };
        let (mut added, mut removed, mut hunks) = (0, 0, None);
        // A move onto another file is shown by what it does to that file.
        let before = &source
            .filter(|_| step.before == Entry::Absent)
            .unwrap_or(step)
            .before;
        if let (Some(old), Some(new)) = (text(before), text(&step.after)) {
            let lines = compare(&old, &new);
            (added, removed) = counts(&lines);
            hunks = Some(lines.unified_diff().to_string());
        }
        FileDiff {
            path: step.place.path.clone(),
            moved_from: step.moved_from.clone(),
            status,
            added,
            removed,
            hunks,
        }
    })
}

pub(super) fn changed_lines(old: &[u8], new: &[u8]) -> usize {
    let (old, new) = (String::from_utf8_lossy(old), String::from_utf8_lossy(new));
    let (added, removed) = counts(&compare(&old, &new));
    added + removed
}

fn text(entry: &Entry) -> Option<Cow<'_, str>> {
    match entry {
        Entry::Absent => Some("".into()),
        Entry::File { bytes, .. } => {
            Some(encoding_rs::UTF_8.decode(bytes).0).filter(|text| !text.contains('\0'))
        }
        Entry::Link { target } => Some(format!("link to {target}\n").into()),
        Entry::Folder { .. } | Entry::Unkept => None,
    }
}

fn compare<'a>(old: &'a str, new: &'a str) -> TextDiff<'a, 'a, str> {
    TextDiff::configure()
        .timeout(DIFF_TIME)
        .diff_lines(old, new)
}

/// Lines added and lines removed.
fn counts(lines: &TextDiff<'_, '_, str>) -> (usize, usize) {
    (lines.ops().iter().filter(|op| op.tag() != DiffTag::Equal))
        .fold((0, 0), |(added, removed), op| {
            (added + op.new_range().len(), removed + op.old_range().len())
        })
}

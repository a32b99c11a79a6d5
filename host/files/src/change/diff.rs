//! Steps as unified diffs.

use std::borrow::Cow;
use std::collections::HashSet;
use std::fmt::Write;
use std::ops::Range;
use std::path::PathBuf;

use super::lines::{self, Replacement};
use super::{PathState, Step, step_at};

const CONTEXT_LINES: usize = 3;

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
            holds_next && (step.before == PathState::Absent || step.after == PathState::Absent);
        !is_implied && !sources.contains(&step.place.path)
    });
    shown.map(|(_, step)| {
        let source = step
            .moved_from
            .as_ref()
            .and_then(|path| step_at(steps, path));
        let status = match (source, &step.before, &step.after) {
            (Some(_), ..) => FileStatus::Moved,
            (None, PathState::Absent, _) => FileStatus::Added,
            (None, _, PathState::Absent) => FileStatus::Deleted,
            (None, ..) => FileStatus::Modified,
        };
        let (mut added, mut removed, mut hunks) = (0, 0, None);
        // A move onto another file is shown by what it does to that file.
        let before = &source
            .filter(|_| step.before == PathState::Absent)
            .unwrap_or(step)
            .before;
        if let (Some(old), Some(new)) = (text(before), text(&step.after)) {
            let (old, new) = (lines::split(old.as_bytes()), lines::split(new.as_bytes()));
            let replacements = lines::compare(&old, &new);
            added = replacements.iter().map(|each| each.new.len()).sum();
            removed = replacements.iter().map(|each| each.old.len()).sum();
            hunks = Some(unified(&old, &new, &replacements));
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

fn text(entry: &PathState) -> Option<Cow<'_, str>> {
    match entry {
        PathState::Absent => Some("".into()),
        PathState::File { bytes, .. } => {
            let may_be_text =
                encoding_rs::Encoding::for_bom(bytes).is_some() || !bytes.contains(&0);
            (may_be_text.then(|| encoding_rs::UTF_8.decode(bytes).0))
                .filter(|text| !text.contains('\0'))
        }
        PathState::Link { target } => Some(format!("link to {target}\n").into()),
        PathState::Folder { .. } | PathState::Unkept => None,
    }
}

fn unified(old: &[&[u8]], new: &[&[u8]], replacements: &[Replacement]) -> String {
    let mut text = String::new();
    let are_near =
        |one: &Replacement, next: &Replacement| next.old.start - one.old.end <= 2 * CONTEXT_LINES;
    for hunk in replacements.chunk_by(are_near) {
        let (first, last) = (&hunk[0], &hunk[hunk.len() - 1]);
        let above = first.old.start.min(CONTEXT_LINES);
        let below = (old.len() - last.old.end).min(CONTEXT_LINES);
        let old_lines = numbered(first.old.start - above..last.old.end + below);
        let new_lines = numbered(first.new.start - above..last.new.end + below);
        _ = writeln!(text, "@@ -{old_lines} +{new_lines} @@");
        let mut passed = first.old.start - above;
        for each in hunk {
            push_lines(&mut text, ' ', &old[passed..each.old.start]);
            push_lines(&mut text, '-', &old[each.old.clone()]);
            push_lines(&mut text, '+', &new[each.new.clone()]);
            passed = each.old.end;
        }
        push_lines(&mut text, ' ', &old[passed..passed + below]);
    }
    text
}

fn numbered(lines: Range<usize>) -> String {
    match lines.len() {
        0 => format!("{},0", lines.start),
        1 => lines.end.to_string(),
        count => format!("{},{count}", lines.start + 1),
    }
}

fn push_lines(text: &mut String, sign: char, lines: &[&[u8]]) {
    for line in lines {
        text.push(sign);
        text.push_str(&String::from_utf8_lossy(line));
        if !text.ends_with(['\n', '\r']) {
            text.push_str("\n\\ No newline at end of file\n");
        }
    }
}

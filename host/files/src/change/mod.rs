//! Changes as data: what each path held before, and what it holds after.
//!
//! Every tool, undo and rollback comes down to a list of [`Step`]s, and only `disk` writes them.

#[cfg_attr(target_os = "macos", path = "attributes/macos.rs")]
#[cfg_attr(windows, path = "attributes/windows.rs")]
#[cfg_attr(not(any(windows, target_os = "macos")), path = "attributes/linux.rs")]
mod attributes;
mod diff;
mod disk;
mod draft;
mod lines;
mod planner;
mod replay;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;
mod trash;
mod turns;
mod writer;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use self::diff::{FileDiff, FileStatus, diff};
pub(crate) use self::planner::Planner;
pub use self::replay::{Direction, Replayer, StepOutcome};
pub use self::writer::{Journal, Recovery, Writer};
use crate::Place;

/// The most old content that one change keeps for undo. It is all in memory at once.
pub const MAX_KEPT_BYTES: u64 = 64 << 20;
/// The most files and folders that one delete keeps for undo.
pub const MAX_KEPT_ENTRIES: usize = 10_000;

/// What is at a path. A `mode` of `None` is whatever the system gives to a new entry.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum PathState {
    Absent,
    File {
        bytes: Arc<[u8]>,
        mode: Option<u32>,
    },
    Folder {
        mode: Option<u32>,
    },
    Link {
        target: String,
    },
    /// Too large or too unusual to keep a copy of. Deleting it moves it to the trash.
    Unkept,
}

impl PathState {
    /// Equal, modes apart.
    fn has_content_of(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::File { bytes, .. }, Self::File { bytes: others, .. }) => bytes == others,
            (Self::Folder { .. }, Self::Folder { .. }) => true,
            _ => self == other,
        }
    }

    fn is_folder(&self) -> bool {
        matches!(self, Self::Folder { .. })
    }

    pub fn size(&self) -> u64 {
        if let Self::File { bytes, .. } = self {
            bytes.len() as u64
        } else {
            0
        }
    }
}

/// The whole effect of a change on one path.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Step {
    pub place: Place,
    pub before: PathState,
    pub after: PathState,
    /// The path of the step whose file moved here.
    pub moved_from: Option<PathBuf>,
}

/// Looks `path` up in steps that are sorted by path.
pub(crate) fn step_at<'a>(steps: &'a [Step], path: &Path) -> Option<&'a Step> {
    steps
        .binary_search_by(|step| step.place.path.as_path().cmp(path))
        .ok()
        .map(|index| &steps[index])
}

/// The capabilities that a plan uses.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Needs {
    pub create: bool,
    pub edit: bool,
    pub moves: bool,
    pub delete: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ActionKind {
    Added,
    Updated,
    /// Written whole over a file that was there.
    Replaced,
    Moved {
        from: String,
        replaced: bool,
    },
    Deleted {
        undoable: bool,
    },
}

/// One thing that the caller asked for, with its path as the caller would write it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Action {
    pub kind: ActionKind,
    pub path: String,
    /// How many more hard links the file had. They keep the old content.
    pub other_links: u64,
}

/// A file whose content a plan puts aside whole, and not line by line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Replaced {
    pub path: PathBuf,
    /// As the caller wrote it.
    pub shown: String,
}

/// A change that has been worked out and checked, but not made.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Plan {
    /// By path, so a folder comes before what it holds. Empty if nothing would change.
    pub steps: Vec<Step>,
    pub actions: Vec<Action>,
    pub replaced: Vec<Replaced>,
    pub needs: Needs,
    /// The right form, where the change was clear without it.
    pub advice: Vec<&'static str>,
}

impl Plan {
    pub fn is_undoable(&self) -> bool {
        self.steps
            .iter()
            .all(|step| step.before != PathState::Unkept)
    }
}

#[cfg(test)]
mod change_tests;

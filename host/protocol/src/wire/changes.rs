//! The undo history, as the side panel and the command line see it.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::ids::{ChatId, MessageId};

/// What one call of a file tool changed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct ChangeView {
    pub id: i64,
    pub chat: Option<ChatId>,
    /// The assistant message that held the call.
    pub turn: Option<MessageId>,
    /// Milliseconds since 1970.
    pub time: i64,
    pub tool: String,
    /// What relative paths start from.
    pub folder: Option<String>,
    /// False if it deleted something too large to keep.
    pub undoable: bool,
    /// All of its files are.
    pub undone: bool,
    /// The first of `file_count`.
    pub files: Vec<ChangedFile>,
    pub file_count: usize,
    pub added: u32,
    pub removed: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct ChangedFile {
    /// As the model saw it. Names the file in `changes.diff`, `changes.undo` and `changes.redo`.
    pub path: String,
    pub moved_from: Option<String>,
    pub status: FileStatus,
    pub added: u32,
    pub removed: u32,
    pub undone: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum FileStatus {
    Added,
    Modified,
    Moved,
    Deleted,
}

/// Parameters of `changes.list`. Each one that is given narrows the list.
#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(default)]
#[ts(optional_fields = nullable)]
pub struct ChangesQuery {
    /// That chat and its workers.
    pub chat: Option<ChatId>,
    /// Like `chat`, by the start of a conversation id.
    pub conversation: Option<String>,
    /// Changes to something in this folder.
    pub folder: Option<PathBuf>,
    /// Only changes with a lower id.
    pub before: Option<i64>,
    pub limit: Option<usize>,
    /// List every file of each change, not only the first 200.
    pub all_files: Option<bool>,
}

#[derive(Debug, Serialize, Deserialize, TS)]
pub struct ChangesPage {
    /// Newest first.
    pub changes: Vec<ChangeView>,
    pub more: bool,
}

#[derive(Debug, Serialize, Deserialize, TS)]
pub struct DiffQuery {
    pub change: i64,
    pub file: String,
}

#[derive(Debug, Serialize, Deserialize, TS)]
pub struct DiffText {
    /// A unified diff. Null for a folder, or what is not text.
    pub text: Option<String>,
    pub cut: bool,
}

/// Parameters of `changes.undo` and `changes.redo`.
#[derive(Debug, Serialize, Deserialize, TS)]
pub struct ChosenChanges {
    pub changes: Vec<i64>,
    /// Only this file of them.
    #[ts(optional = nullable)]
    pub file: Option<String>,
}

/// Parameters of `changes.rewind`: the flags of `tabhand undo`, and the folder that it runs in.
#[derive(Debug, Serialize, Deserialize, TS)]
pub struct Rewind {
    pub folder: PathBuf,
    pub conversation: Option<String>,
    pub to: Option<i64>,
    pub redo: bool,
}

/// What an undo or a redo did.
#[derive(Debug, Default, Serialize, Deserialize, TS)]
pub struct Replayed {
    pub changes: Vec<i64>,
    pub files: Vec<String>,
    /// Changes passed over, wholly or in part: no copy was kept, or their folder is gone.
    pub skipped: Vec<i64>,
}

//! The undo history: each change, the files that it shows, and the steps that replay it.

use std::path::PathBuf;

use rusqlite::types::ValueRef;
use rusqlite::{Connection, OptionalExtension, Row, named_params, params};
use serde::{Deserialize, Serialize};
use tabhand_files::{Entry, Place, Step, slashed};
use tabhand_protocol::error::{Code, Error, Result};
use tabhand_protocol::wire::changes::{ChangeView, ChangedFile};
use tabhand_protocol::wire::ids::{ChatId, MessageId};

/// Every `path` is absolute, with forward slashes. `undone` numbers the undo that took a file back.
/// An undo or a redo is journalled as a change with `replay` set, and deleted once it is made.
pub const SCHEMA: &str = "
CREATE TABLE changes (
  id INTEGER PRIMARY KEY, chat TEXT, turn TEXT, tool TEXT NOT NULL, time INTEGER NOT NULL,
  folder TEXT, bytes INTEGER NOT NULL, pending INTEGER NOT NULL, replay TEXT);
CREATE TABLE change_files (
  change INTEGER REFERENCES changes ON DELETE CASCADE, path TEXT, shown TEXT NOT NULL,
  moved_from TEXT, status TEXT NOT NULL, added INTEGER NOT NULL, removed INTEGER NOT NULL,
  kept INTEGER NOT NULL, undone INTEGER, PRIMARY KEY (change, path)) WITHOUT ROWID;
CREATE TABLE change_steps (
  change INTEGER REFERENCES changes ON DELETE CASCADE, path TEXT, native_path TEXT NOT NULL,
  root TEXT NOT NULL, moved_from TEXT, old_kind TEXT NOT NULL, old_mode INTEGER,
  new_kind TEXT NOT NULL, new_mode INTEGER, old_bytes BLOB, new_bytes BLOB,
  PRIMARY KEY (change, path));";

/// Counted for each step besides its content, so that empty files weigh something too.
const STEP_OVERHEAD_BYTES: usize = 512;

/// Who made a change.
#[derive(Clone, Debug, Default)]
pub struct Origin {
    pub chat: Option<ChatId>,
    pub turn: Option<MessageId>,
    pub tool: String,
    pub folder: Option<String>,
}

/// The files that an undo or a redo marks once it is made, each as its change and its path.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Replay {
    pub undone: bool,
    pub files: Vec<(i64, String)>,
}

#[derive(Clone, Debug)]
pub struct FileRow {
    pub path: String,
    pub view: ChangedFile,
    pub kept: bool,
    pub undone_by: Option<i64>,
}

/// Records a change as pending. Returns its id and its size.
pub fn begin(
    store: &Connection,
    origin: &Origin,
    steps: &[Step],
    replay: Option<&Replay>,
) -> Result<(i64, usize)> {
    let size = |entry| columns(entry).2.map_or(0, <[u8]>::len);
    let bytes: usize = steps
        .iter()
        .map(|step| size(&step.before) + size(&step.after) + STEP_OVERHEAD_BYTES)
        .sum();
    let id = store
        .prepare_cached("INSERT INTO changes VALUES (NULL, ?, ?, ?, ?, ?, ?, 1, ?)")?
        .insert(params![
            origin.chat,
            origin.turn,
            origin.tool,
            jiff::Timestamp::now().as_millisecond(),
            origin.folder,
            bytes as i64,
            replay.map(serde_json::to_string).transpose()?,
        ])?;
    let mut insert = store
        .prepare_cached("INSERT INTO change_steps VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)")?;
    for Step {
        place,
        before,
        after,
        moved_from,
    } in steps
    {
        let (old, new) = (columns(before), columns(after));
        let (path, root) = (place.path.to_str(), place.root.to_str());
        let from = moved_from.as_ref().and_then(|path| path.to_str());
        insert.execute(params![
            id,
            slashed(&place.path),
            path,
            root,
            from,
            old.0,
            old.1,
            new.0,
            new.1,
            old.2,
            new.2
        ])?;
    }
    Ok((id, bytes))
}

pub fn add_file(
    store: &Connection,
    change: i64,
    FileRow {
        path, view, kept, ..
    }: &FileRow,
) -> Result<()> {
    let status = serde_json::to_value(view.status)?;
    store
        .prepare_cached("INSERT INTO change_files VALUES (?, ?, ?, ?, ?, ?, ?, ?, NULL)")?
        .execute(params![
            change,
            path,
            view.path,
            view.moved_from,
            status.as_str(),
            view.added,
            view.removed,
            kept
        ])?;
    Ok(())
}

/// A pending change was made.
pub fn finish(store: &Connection, id: i64) -> Result<()> {
    let mut finish =
        store.prepare_cached("UPDATE changes SET pending = 0 WHERE id = ? RETURNING replay")?;
    let Some(replay) = finish.query_row([id], |row| row.get::<_, Option<String>>(0))? else {
        return Ok(());
    };
    let replay: Replay = serde_json::from_str(&replay)?;
    mark(store, &replay)?;
    // A new file may have been given a mode since, which a redo must bring back with it.
    let mut keep_mode = store.prepare_cached(
        "UPDATE change_steps AS made SET new_mode = undo.old_mode FROM change_steps AS undo
         WHERE made.change = ?1 AND made.path = ?2 AND made.old_kind = 'absent'
           AND undo.change = ?3 AND undo.path = ?2 AND undo.old_kind = made.new_kind",
    )?;
    for (change, path) in replay.files.iter().filter(|_| replay.undone) {
        keep_mode.execute((change, path, id))?;
    }
    forget(store, id)
}

pub fn mark(store: &Connection, replay: &Replay) -> Result<()> {
    let next: i64 = store.query_row(
        "SELECT coalesce(max(undone), 0) + 1 FROM change_files",
        [],
        |row| row.get(0),
    )?;
    let mut mark =
        store.prepare_cached("UPDATE change_files SET undone = ? WHERE change = ? AND path = ?")?;
    for (change, path) in &replay.files {
        mark.execute((replay.undone.then_some(next), change, path))?;
    }
    Ok(())
}

pub fn forget(store: &Connection, id: i64) -> Result<()> {
    store.execute("DELETE FROM changes WHERE id = ?", [id])?;
    Ok(())
}

/// Newest first, the order in which they must be rolled back.
pub fn pending(store: &Connection) -> Result<Vec<i64>> {
    let mut query = store.prepare("SELECT id FROM changes WHERE pending ORDER BY id DESC")?;
    Ok(query
        .query_map([], |row| row.get(0))?
        .collect::<Result<_, _>>()?)
}

/// Drops the oldest changes beyond either limit.
pub fn prune(store: &Connection, max_changes: i64, max_bytes: i64) -> Result<()> {
    store
        .prepare_cached(
            "DELETE FROM changes WHERE NOT pending AND id <= (
               SELECT id FROM (SELECT id, count(*) OVER newer AS count, sum(bytes) OVER newer AS size
                               FROM changes WINDOW newer AS (ORDER BY id DESC))
               WHERE count > ? OR size > ? ORDER BY id DESC LIMIT 1)",
        )?
        .execute([max_changes, max_bytes])?;
    Ok(())
}

#[derive(Debug, Default)]
pub struct Filter {
    pub chats: Option<Vec<ChatId>>,
    /// With forward slashes.
    pub folder: Option<String>,
    pub before: Option<i64>,
}

/// The ids of the changes that were made, newest first.
pub fn ids(store: &Connection, filter: &Filter) -> Result<Vec<i64>> {
    let mut query = store.prepare_cached(
        "SELECT id FROM changes WHERE NOT pending AND (:before IS NULL OR id < :before)
           AND (:chats IS NULL OR chat IN (SELECT value FROM json_each(:chats)))
           AND (:folder IS NULL OR EXISTS (SELECT 1 FROM change_steps
                WHERE change = id AND path >= :folder || '/' AND path < :folder || '0'))
         ORDER BY id DESC",
    )?;
    let chats = filter
        .chats
        .as_ref()
        .map(serde_json::to_string)
        .transpose()?;
    let folder = filter
        .folder
        .as_ref()
        .map(|folder| folder.trim_end_matches('/'));
    let ids = query.query_map(
        named_params! { ":before": filter.before, ":chats": chats, ":folder": folder },
        |row| row.get(0),
    )?;
    Ok(ids.collect::<Result<_, _>>()?)
}

pub fn view(store: &Connection, id: i64) -> Result<ChangeView> {
    let files = files(store, id)?;
    let mut query = store.prepare_cached(
        "SELECT chat, turn, time, tool, folder FROM changes WHERE id = ? AND NOT pending",
    )?;
    let view = query.query_row([id], |row| {
        Ok(ChangeView {
            id,
            chat: row.get(0)?,
            turn: row.get(1)?,
            time: row.get(2)?,
            tool: row.get(3)?,
            folder: row.get(4)?,
            undoable: files.iter().all(|file| file.kept),
            undone: files.iter().all(|file| file.view.undone),
            file_count: files.len(),
            added: files.iter().map(|file| file.view.added).sum(),
            removed: files.iter().map(|file| file.view.removed).sum(),
            files: files.into_iter().map(|file| file.view).collect(),
        })
    });
    view.optional()?.ok_or_else(|| unknown(id))
}

pub fn origin(store: &Connection, id: i64) -> Result<Origin> {
    let mut query =
        store.prepare_cached("SELECT chat, turn, tool, folder FROM changes WHERE id = ?")?;
    Ok(query.query_row([id], |row| {
        Ok(Origin {
            chat: row.get(0)?,
            turn: row.get(1)?,
            tool: row.get(2)?,
            folder: row.get(3)?,
        })
    })?)
}

/// The approved folders that a change was made in.
pub fn roots(store: &Connection, id: i64) -> Result<Vec<String>> {
    let mut query =
        store.prepare_cached("SELECT DISTINCT root FROM change_steps WHERE change = ?")?;
    Ok(query
        .query_map([id], |row| row.get(0))?
        .collect::<Result<_, _>>()?)
}

pub fn unknown(id: i64) -> Error {
    Error::new(
        Code::NotFound,
        format!("there is no change {id} here. `tabhand diff --stat` lists those that are kept."),
    )
}

pub fn files(store: &Connection, change: i64) -> Result<Vec<FileRow>> {
    let mut query = store.prepare_cached(
        "SELECT path, shown, moved_from, status, added, removed, kept, undone FROM change_files WHERE change = ?",
    )?;
    let rows = query.query_and_then([change], |row| {
        let undone_by: Option<i64> = row.get(7)?;
        let view = ChangedFile {
            path: row.get(1)?,
            moved_from: row.get(2)?,
            status: serde_json::from_value(row.get::<_, String>(3)?.into())?,
            added: row.get(4)?,
            removed: row.get(5)?,
            undone: undone_by.is_some(),
        };
        Ok(FileRow {
            path: row.get(0)?,
            view,
            kept: row.get(6)?,
            undone_by,
        })
    })?;
    rows.collect()
}

/// The path of the file that a change shows as `shown`.
pub fn path_shown_as(store: &Connection, change: i64, shown: &str) -> Result<Option<String>> {
    let mut query = store.prepare_cached(
        "SELECT path FROM change_files WHERE change = ?1
           AND path IN (?2, (SELECT folder || '/' || ?2 FROM changes WHERE id = ?1))",
    )?;
    Ok(query
        .query_row((change, shown), |row| row.get(0))
        .optional()?)
}

pub fn step(store: &Connection, change: i64, path: &str) -> Result<Option<Step>> {
    let mut query =
        store.prepare_cached("SELECT * FROM change_steps WHERE change = ? AND path = ?")?;
    Ok(query.query_row((change, path), step_from).optional()?)
}

/// Sorted by path, as they were planned.
pub fn steps(store: &Connection, change: i64) -> Result<Vec<Step>> {
    let mut query = store.prepare("SELECT * FROM change_steps WHERE change = ? ORDER BY rowid")?;
    Ok(query
        .query_map([change], step_from)?
        .collect::<Result<_, _>>()?)
}

/// An entry's kind, mode and bytes.
fn columns(entry: &Entry) -> (&'static str, Option<u32>, Option<&[u8]>) {
    match entry {
        Entry::Absent => ("absent", None, None),
        Entry::File { bytes, mode } => ("file", *mode, Some(bytes)),
        Entry::Folder { mode } => ("folder", *mode, None),
        Entry::Link { target } => ("link", None, Some(target.as_bytes())),
        Entry::Unkept => ("unkept", None, None),
    }
}

fn step_from(row: &Row) -> rusqlite::Result<Step> {
    let entry = |kind: &str, mode: &str, bytes: &str| -> rusqlite::Result<Entry> {
        let (mode, bytes) = (
            row.get(mode)?,
            row.get_ref(bytes)?.as_blob_or_null()?.unwrap_or_default(),
        );
        Ok(match row.get_ref(kind)? {
            ValueRef::Text(b"absent") => Entry::Absent,
            ValueRef::Text(b"file") => Entry::File {
                bytes: bytes.into(),
                mode,
            },
            ValueRef::Text(b"folder") => Entry::Folder { mode },
            ValueRef::Text(b"link") => Entry::Link {
                target: String::from_utf8_lossy(bytes).into_owned(),
            },
            _ => Entry::Unkept,
        })
    };
    let path = |column: &str| {
        row.get::<_, Option<String>>(column)
            .map(|path| path.map(PathBuf::from))
    };
    Ok(Step {
        place: Place {
            root: path("root")?.unwrap_or_default(),
            path: path("native_path")?.unwrap_or_default(),
        },
        before: entry("old_kind", "old_mode", "old_bytes")?,
        after: entry("new_kind", "new_mode", "new_bytes")?,
        moved_from: path("moved_from")?,
    })
}

#[cfg(test)]
#[path = "changes_tests.rs"]
mod tests;

//! The undo history: each change, the files that it shows, and the steps that replay it.

pub mod forgetting;
pub mod homes;
pub mod pruning;
mod schema;
pub mod steps;
pub mod watched;

use rusqlite::{Connection, OptionalExtension, named_params, params};
use serde::{Deserialize, Serialize};
use tabhand_files::{Place, slashed};
use tabhand_protocol::cause::Cause;
use tabhand_protocol::error::{Code, Error, Result};
use tabhand_protocol::wire::changes::{ChangeView, ChangedFile, FileStatus, HeadMove};
use tabhand_protocol::wire::ids::{ChatId, MessageId};

pub use schema::{FORMAT_2, SCHEMA};

/// Who made a change.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Origin {
    pub chat: Option<ChatId>,
    pub turn: Option<MessageId>,
    pub tool: String,
    pub folder: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Made = 0,
    /// Journalled, and being made.
    Pending = 1,
    /// Found while a job ran on. It counts only if that job ends by itself.
    Provisional = 2,
}

/// A change apart from its files and steps.
pub struct Heading<'a> {
    pub origin: &'a Origin,
    pub stage: Stage,
    /// Where its first step is.
    pub first: &'a Place,
    pub command: Option<&'a str>,
    pub head: Option<&'a HeadMove>,
    pub replay: Option<&'a Marks>,
}

/// What an undo or a redo marks once it is made.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Marks {
    pub undone: bool,
    /// Each as its change and its path.
    pub files: Vec<(i64, String)>,
    /// The changes of which an undo had to leave something.
    #[serde(default)]
    pub passed: Vec<i64>,
}

#[derive(Clone, Debug)]
pub struct FileRow {
    pub path: String,
    pub view: ChangedFile,
    pub undone_by: Option<i64>,
}

/// Returns the new change's id.
pub fn begin(store: &Connection, heading: &Heading) -> Result<i64> {
    let Heading { origin, first, .. } = heading;
    let holds_first = |folder: &String| homes::below(&slashed(&first.path), folder).is_some();
    let home = (origin.folder.clone().filter(holds_first)).unwrap_or_else(|| slashed(&first.root));
    let mut insert = store.prepare_cached(
        "INSERT INTO changes (chat, turn, tool, time, folder, bytes, pending, replay, home, home_identity,
           command, head_before, head_after) VALUES (?, ?, ?, ?, ?, 0, ?, ?, ?, ?, ?, ?, ?)",
    )?;
    Ok(insert.insert(params![
        origin.chat,
        origin.turn,
        origin.tool,
        jiff::Timestamp::now().as_millisecond(),
        origin.folder,
        heading.stage as u8,
        heading.replay.map(serde_json::to_string).transpose()?,
        home,
        tabhand_checkpoints::folder_identity(home.as_ref()),
        heading.command,
        heading.head.map(|head| &head.from),
        heading.head.map(|head| &head.to),
    ])?)
}

pub fn add_file(
    store: &Connection,
    change: i64,
    FileRow { path, view, .. }: &FileRow,
) -> Result<()> {
    let status = match view.status {
        FileStatus::Added => "added",
        FileStatus::Modified => "modified",
        FileStatus::Moved => "moved",
        FileStatus::Deleted => "deleted",
    };
    store
        .prepare_cached("INSERT INTO change_files VALUES (?, ?, ?, ?, ?, ?, ?, ?, NULL, ?)")?
        .execute(params![
            change,
            path,
            view.path,
            view.moved_from,
            status,
            view.added,
            view.removed,
            view.kept,
            view.secret,
        ])?;
    Ok(())
}

/// A pending change was made, or a provisional one counts.
pub fn finish(store: &Connection, id: i64) -> Result<()> {
    let mut finish =
        store.prepare_cached("UPDATE changes SET pending = 0 WHERE id = ? RETURNING replay")?;
    let replay = finish.query_row([id], |row| row.get::<_, Option<String>>(0));
    let Some(replay) = replay.optional()?.flatten() else {
        return Ok(());
    };
    let marks: Marks = serde_json::from_str(&replay)?;
    mark(store, &marks)?;
    // A new file may have been given a mode since, which a redo must bring back with it.
    let mut keep_mode = store.prepare_cached(
        "UPDATE change_steps AS made SET new_mode = undo.old_mode FROM change_steps AS undo
         WHERE made.change = ?1 AND made.path = ?2 AND made.old_kind = 'absent'
           AND undo.change = ?3 AND undo.path = ?2 AND undo.old_kind = made.new_kind",
    )?;
    for (change, path) in marks.files.iter().filter(|_| marks.undone) {
        keep_mode.execute((change, path, id))?;
    }
    forget(store, id)
}

pub fn mark(store: &Connection, marks: &Marks) -> Result<()> {
    let next: i64 = store.query_row(
        "SELECT coalesce(max(undone), 0) + 1 FROM change_files",
        [],
        |row| row.get(0),
    )?;
    let mut mark =
        store.prepare_cached("UPDATE change_files SET undone = ? WHERE change = ? AND path = ?")?;
    for (change, path) in &marks.files {
        mark.execute((marks.undone.then_some(next), change, path))?;
    }
    let mut pass = store.prepare_cached("UPDATE changes SET passed = ? WHERE id = ?")?;
    let redone = marks.files.chunk_by(|one, next| one.0 == next.0);
    for files in redone.filter(|_| !marks.undone) {
        pass.execute((false, files[0].0))?;
    }
    for change in &marks.passed {
        pass.execute((true, change))?;
    }
    Ok(())
}

/// Whether an undo has gone by this change, and left some or all of it.
pub fn was_passed(store: &Connection, id: i64) -> Result<bool> {
    let mut query = store.prepare_cached("SELECT 1 FROM changes WHERE id = ? AND passed")?;
    Ok(query.exists([id])?)
}

pub fn forget(store: &Connection, id: i64) -> Result<()> {
    store.execute("DELETE FROM changes WHERE id = ?", [id])?;
    Ok(())
}

/// Newest first, the order in which pending ones must be rolled back.
pub fn at_stage(store: &Connection, stage: Stage) -> Result<Vec<i64>> {
    let mut query = store.prepare("SELECT id FROM changes WHERE pending = ? ORDER BY id DESC")?;
    Ok(query
        .query_map([stage as u8], |row| row.get(0))?
        .collect::<Result<_, _>>()?)
}

#[derive(Debug, Default)]
pub struct Filter {
    pub chats: Option<Vec<ChatId>>,
    /// With forward slashes.
    pub folder: Option<String>,
    pub before: Option<i64>,
}

impl Filter {
    fn chats_as_json(&self) -> Result<Option<String>> {
        Ok(self.chats.as_ref().map(serde_json::to_string).transpose()?)
    }

    fn bare_folder(&self) -> Option<&str> {
        (self.folder.as_deref()).map(|folder| folder.trim_end_matches('/'))
    }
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
    let (chats, folder) = (filter.chats_as_json()?, filter.bare_folder());
    let ids = query.query_map(
        named_params! { ":before": filter.before, ":chats": chats, ":folder": folder },
        |row| row.get(0),
    )?;
    Ok(ids.collect::<Result<_, _>>()?)
}

/// The chat and every other arming of its conversations.
pub fn armings(store: &Connection, chat: &ChatId) -> Result<Vec<ChatId>> {
    let mut query = store.prepare_cached(
        "WITH RECURSIVE armings (chat) AS (
           SELECT ? UNION SELECT other.chat FROM armings JOIN conversations AS own USING (chat)
                          JOIN conversations AS other ON other.id = own.id)
         SELECT chat FROM armings",
    )?;
    let chats = query.query_map([chat], |row| row.get(0))?;
    Ok(chats.collect::<Result<_, _>>()?)
}

pub fn view(store: &Connection, id: i64) -> Result<ChangeView> {
    let files = files(store, id)?;
    let mut query = store.prepare_cached(
        "SELECT chat, turn, time, tool, folder, command, head_before, head_after
         FROM changes WHERE id = ? AND NOT pending",
    )?;
    let view = query.query_row([id], |row| {
        let kept = || files.iter().filter(|file| file.view.kept);
        let head = Option::zip(row.get(6)?, row.get(7)?);
        Ok(ChangeView {
            id,
            chat: row.get(0)?,
            turn: row.get(1)?,
            request: None,
            time: row.get(2)?,
            tool: row.get(3)?,
            folder: row.get(4)?,
            command: row.get(5)?,
            head: head.map(|(from, to)| HeadMove { from, to }),
            undoable: kept().next().is_some(),
            undone: kept().next().is_some() && kept().all(|file| file.view.undone),
            file_count: files.len(),
            added: files.iter().map(|file| file.view.added).sum(),
            removed: files.iter().map(|file| file.view.removed).sum(),
            files: files.into_iter().map(|file| file.view).collect(),
        })
    });
    view.optional()?.ok_or_else(|| unknown(id))
}

pub fn unknown(id: i64) -> Error {
    Error::new(
        Code::NotFound,
        format!(
            "there is no change {id} here. `tabhand diff --stat` lists those that are kept, and says if older ones were pruned."
        ),
    ).because(Cause::Expired)
}

const FILES: &str = "SELECT path, shown, moved_from, status, added, removed, kept, undone, secret
                     FROM change_files WHERE change = ?1";

pub fn files(store: &Connection, change: i64) -> Result<Vec<FileRow>> {
    let mut query = store.prepare_cached(FILES)?;
    query.query_and_then([change], file_from)?.collect()
}

/// The file that a change shows as `shown`.
pub fn file_shown_as(store: &Connection, change: i64, shown: &str) -> Result<Option<FileRow>> {
    let mut query = store.prepare_cached(&format!(
        "{FILES} AND path IN (?2, (SELECT folder || '/' || ?2 FROM changes WHERE id = ?1))"
    ))?;
    let mut rows = query.query_and_then((change, shown), file_from)?;
    rows.next().transpose()
}

fn file_from(row: &rusqlite::Row) -> Result<FileRow> {
    let undone_by: Option<i64> = row.get(7)?;
    let view = ChangedFile {
        path: row.get(1)?,
        moved_from: row.get(2)?,
        status: match &*row.get::<_, String>(3)? {
            "added" => FileStatus::Added,
            "moved" => FileStatus::Moved,
            "deleted" => FileStatus::Deleted,
            _ => FileStatus::Modified,
        },
        added: row.get(4)?,
        removed: row.get(5)?,
        kept: row.get(6)?,
        undone: undone_by.is_some(),
        secret: row.get(8)?,
    };
    Ok(FileRow {
        path: row.get(0)?,
        view,
        undone_by,
    })
}

#[cfg(test)]
mod tests;

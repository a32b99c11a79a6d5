//! Deleting the whole history of a folder.

use std::path::Path;

use rusqlite::Connection;
use tabhand_files::slashed;
use tabhand_protocol::error::Result;

/// The folders whose history belongs to `folder`, with forward slashes: itself with all that lies
/// in it, and the worktrees of the workers whose prime worked there.
pub fn folders_of(store: &Connection, folder: &str, worktrees: &str) -> Result<Vec<String>> {
    let mut query = store.prepare(
        "SELECT ?1 UNION SELECT home FROM changes WHERE instr(home, ?2 || '/') = 1 AND chat IN (
           SELECT chat FROM conversations WHERE lead IN (
             SELECT chat FROM changes WHERE instr(home || '/', ?1 || '/') = 1
             UNION SELECT id FROM record_chats WHERE instr(folder || '/', ?1 || '/') = 1))",
    )?;
    let folders = query.query_map((folder.trim_end_matches('/'), worktrees), |row| row.get(0))?;
    Ok(folders.collect::<Result<_, _>>()?)
}

/// Deletes the changes and the baselines in and below `folder`. Returns how many changes.
/// One that is half made stays, since the next start needs it to put the files back.
pub fn forget(store: &Connection, folder: &str) -> Result<usize> {
    let inside = "instr(home || '/', ? || '/') = 1";
    store.execute(
        &format!("DELETE FROM pruned_changes WHERE {inside}"),
        [folder],
    )?;
    let mut query = store.prepare("SELECT folder FROM baselines")?;
    let baselines = query.query_map([], |row| row.get(0))?;
    for path in baselines.collect::<Result<Vec<String>, _>>()? {
        if holds(folder, Path::new(&path)) {
            store.execute("DELETE FROM baselines WHERE folder = ?", [path])?;
        }
    }
    let changes = format!("DELETE FROM changes WHERE {inside} AND NOT pending");
    Ok(store.execute(&changes, [folder])?)
}

/// Whether `path` is `folder` or lies in it.
pub fn holds(folder: &str, path: &Path) -> bool {
    super::homes::below(&format!("{}/", slashed(path)), folder).is_some()
}

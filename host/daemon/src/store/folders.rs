//! The approved folders.

use rusqlite::Connection;
use tabhand_protocol::error::Result;

use crate::folders::{Folder, holding};

pub const SCHEMA: &str = "
CREATE TABLE folders (path TEXT PRIMARY KEY, read_only INTEGER NOT NULL);";

pub(super) fn all(store: &Connection) -> Result<Vec<Folder>> {
    let mut query = store.prepare_cached("SELECT path, read_only FROM folders ORDER BY rowid")?;
    let rows = query.query_map([], |row| {
        let path = row.get::<_, String>(0)?.into();
        Ok(Folder {
            path,
            read_only: row.get(1)?,
        })
    })?;
    Ok(rows.collect::<Result<_, _>>()?)
}

pub fn put(store: &Connection, folder: &Folder) -> Result<()> {
    // An earlier release kept the approvals of a folder that was revoked.
    let approved = all(store)?;
    super::approvals::forget_folders(store, |path| holding(&approved, path).is_none())?;
    store.execute(
        "INSERT INTO folders VALUES (?1, ?2) ON CONFLICT DO UPDATE SET read_only = ?2",
        (folder.path.to_string_lossy(), folder.read_only),
    )?;
    Ok(())
}

/// Whether it was there. What was approved in it goes with it.
pub fn remove(store: &Connection, path: &std::path::Path) -> Result<bool> {
    if store.execute(
        "DELETE FROM folders WHERE path = ?",
        [path.to_string_lossy()],
    )? == 0
    {
        return Ok(false);
    }
    let mut inner = all(store)?;
    inner.retain(|folder| folder.path.starts_with(path));
    super::approvals::forget_folders(store, |named| {
        named.starts_with(path) && holding(&inner, named).is_none()
    })?;
    Ok(true)
}

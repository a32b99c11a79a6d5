//! For each folder, the call that is running in it. After a crash, it is owed a checkpoint.

use std::path::Path;

use rusqlite::Connection;
use serde::{Deserialize, Serialize};
use tabhand_protocol::error::Result;

use super::Origin;

/// A call whose changes only a checkpoint can find.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct WatchedCall {
    pub origin: Origin,
    /// What it runs, clipped.
    pub command: Option<String>,
    /// The `hidden` setting. No diff shows such a file.
    pub hidden: Vec<String>,
}

pub fn set(store: &Connection, folder: &Path, call: Option<&WatchedCall>) -> Result<()> {
    let folder = folder.to_string_lossy();
    match call {
        Some(call) => store
            .prepare_cached("INSERT OR REPLACE INTO watched_calls VALUES (?, ?)")?
            .execute((folder, serde_json::to_string(call)?))?,
        None => store
            .prepare_cached("DELETE FROM watched_calls WHERE folder = ?")?
            .execute([folder])?,
    };
    Ok(())
}

pub fn all(store: &Connection) -> Result<Vec<(String, WatchedCall)>> {
    let mut query = store.prepare("SELECT folder, call FROM watched_calls")?;
    let rows = query.query_and_then([], |row| {
        Ok((
            row.get(0)?,
            serde_json::from_str(&row.get::<_, String>(1)?)?,
        ))
    })?;
    rows.collect()
}

//! Remembered approvals.

use std::path::Path;

use rusqlite::Connection;
use tabhand_protocol::error::Result;
use tabhand_protocol::wire::views::{Remembered, Rule};

use super::formats::Stored;

pub const SCHEMA: &str = "
CREATE TABLE approvals (id INTEGER PRIMARY KEY AUTOINCREMENT, rule TEXT NOT NULL UNIQUE);";

pub fn all(store: &Connection) -> Result<Vec<Remembered>> {
    let mut query = store.prepare_cached("SELECT id, rule FROM approvals ORDER BY id")?;
    let rows = query.query_and_then([], |row| {
        let rule = Rule::from_stored(&row.get::<_, String>(1)?)?;
        Ok(Remembered {
            id: row.get(0)?,
            rule,
        })
    })?;
    rows.collect()
}

pub fn remember(store: &Connection, rule: &Rule) -> Result<()> {
    let rule = rule.to_stored()?;
    store.execute("INSERT OR IGNORE INTO approvals (rule) VALUES (?)", [rule])?;
    Ok(())
}

/// Whether it was there.
pub fn forget(store: &Connection, id: i64) -> Result<bool> {
    Ok(store.execute("DELETE FROM approvals WHERE id = ?", [id])? > 0)
}

pub fn forget_chat(store: &Connection, chat: &tabhand_protocol::wire::ids::ChatId) -> Result<()> {
    store.execute("DELETE FROM approvals WHERE rule ->> 'chat' = ?", [chat])?;
    Ok(())
}

/// Forgets the approvals that are tied to a folder for which `is_gone` holds.
pub fn forget_folders(store: &Connection, is_gone: impl Fn(&Path) -> bool) -> Result<()> {
    for Remembered { id, rule } in all(store)? {
        if let Rule::Prefix { folder, .. }
        | Rule::Command { folder, .. }
        | Rule::Folder { folder, .. } = rule
            && is_gone(folder.as_ref())
        {
            forget(store, id)?;
        }
    }
    Ok(())
}

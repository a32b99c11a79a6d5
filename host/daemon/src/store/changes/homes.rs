//! The folders that have a history, and moving a history with its folder.

use std::path::{MAIN_SEPARATOR_STR, Path};

use rusqlite::{Connection, named_params};
use tabhand_files::slashed;
use tabhand_protocol::error::Result;

pub struct Home {
    /// With forward slashes.
    pub path: String,
    /// Tells the folder under any name. `None` for changes of format 1, and where the disk has none.
    pub identity: Option<String>,
}

pub fn all(store: &Connection) -> Result<Vec<Home>> {
    let mut query = store.prepare_cached(
        "SELECT DISTINCT home, home_identity FROM changes WHERE home IS NOT NULL",
    )?;
    let homes = query.query_map([], |row| {
        Ok(Home {
            path: row.get(0)?,
            identity: row.get(1)?,
        })
    })?;
    Ok(homes.collect::<Result<_, _>>()?)
}

/// The folders that must be there for a change to be replayed.
pub fn of_change(store: &Connection, id: i64) -> Result<Vec<String>> {
    let mut query = store.prepare_cached(
        "SELECT home FROM changes WHERE id = ?1 AND home IS NOT NULL
         UNION SELECT root FROM change_steps WHERE change = ?1",
    )?;
    let folders = query.query_map([id], |row| row.get(0))?;
    Ok(folders.collect::<Result<_, _>>()?)
}

pub fn identify(store: &Connection, path: &str, identity: &str) -> Result<()> {
    let sql = "UPDATE changes SET home_identity = ?2 WHERE home = ?1 AND home_identity IS NULL";
    Ok(store.execute(sql, (path, identity)).map(drop)?)
}

/// Rewrites the history of `home`, which is now at the canonical path `to`.
pub fn relocate(store: &Connection, home: &Home, to: &Path) -> Result<()> {
    let own = "home = :old AND home_identity = :identity";
    let inside = |column: &str| format!("instr({column} || '/', :old || '/') = 1");
    let moved = |column: &str| {
        let inside = inside(column);
        format!("{column} = iif({inside}, :new || substr({column}, length(:old) + 1), {column})")
    };
    let ours = format!("change IN (SELECT id FROM changes WHERE {own})");
    let (old, identity, new) = (&home.path, &home.identity, slashed(to));
    let steps = format!(
        "UPDATE change_steps SET {}, root = :native,
           native_path = :native || replace(substr(path, length(:old) + 1), '/', :separator),
           moved_from = :native || substr(moved_from, length(native_path) - length(path) + length(:old) + 1)
         WHERE {ours} AND {}",
        moved("path"),
        inside("path"),
    );
    store.execute(
        &steps,
        named_params! {
            ":old": old, ":identity": identity, ":new": new,
            ":native": to.to_string_lossy(), ":separator": MAIN_SEPARATOR_STR,
        },
    )?;
    let files = ["path", "shown", "moved_from"].map(moved).join(", ");
    for sql in [
        format!("UPDATE change_files SET {files} WHERE {ours}"),
        format!(
            "UPDATE changes SET home = :new, {} WHERE {own}",
            moved("folder")
        ),
        format!("UPDATE OR IGNORE pruned_changes SET home = :new WHERE {own}"),
    ] {
        let parameters = named_params! { ":old": old, ":identity": identity, ":new": new };
        store.execute(&sql, parameters)?;
    }
    Ok(())
}

/// What follows `folder` in `path`, if it lies in it. Both have forward slashes.
pub fn below<'a>(path: &'a str, folder: &str) -> Option<&'a str> {
    path.strip_prefix(folder.trim_end_matches('/'))?
        .strip_prefix('/')
}

//! Keeping the history within its limits, each folder's apart, and counting what that drops.

use std::collections::HashSet;

use rusqlite::{Connection, OptionalExtension, named_params};
use tabhand_checkpoints::contents;
use tabhand_protocol::error::Result;

use super::Filter;
use super::steps::STEP_OVERHEAD_BYTES;

#[derive(Clone, Copy)]
pub struct Limits {
    /// In each folder.
    pub changes: i64,
    /// In each folder, as stored.
    pub bytes: i64,
    /// While the whole store is larger, every folder loses its changes from before `recent_since`.
    pub store_bytes: i64,
    /// Milliseconds since 1970.
    pub recent_since: i64,
}

/// Drops the oldest changes beyond the limits. Returns how many.
pub fn prune(store: &Connection, limits: Limits) -> Result<usize> {
    let size: i64 = store.query_row(
        "SELECT (page_count - freelist_count) * page_size
         FROM pragma_page_count, pragma_freelist_count, pragma_page_size",
        [],
        |row| row.get(0),
    )?;
    let mut query = store.prepare_cached(
        "SELECT home, count(*) FROM changes WHERE home IS NOT NULL GROUP BY home",
    )?;
    let homes = query.query_map([], |row| Ok((row.get(0)?, row.get(1)?)))?;
    let mut dropped = 0;
    for (home, count) in homes.collect::<Result<Vec<(String, i64)>, _>>()? {
        let newest = |condition: &str, offset: i64| {
            let sql = format!(
                "SELECT id FROM changes WHERE home = ? AND {condition} ORDER BY id DESC LIMIT 1 OFFSET ?"
            );
            (store.query_row(&sql, (&home, offset), |row| row.get::<_, i64>(0))).optional()
        };
        let mut through = None;
        if count > limits.changes {
            through = newest("true", limits.changes)?;
        }
        if size > limits.bytes {
            through = through.max(first_beyond(store, &home, limits.bytes)?);
        }
        if size > limits.store_bytes {
            through = through.max(newest(&format!("time < {}", limits.recent_since), 0)?);
        }
        if let Some(through) = through {
            dropped += drop_through(store, &home, through)?;
        }
    }
    Ok(dropped)
}

/// The newest change that does not fit `max_bytes` together with all later ones. What they share
/// counts once, and the last change always fits.
fn first_beyond(store: &Connection, home: &str, max_bytes: i64) -> Result<Option<i64>> {
    let mut query = store.prepare_cached(
        "SELECT id, old_content, new_content, coalesce(length(old_bytes), 0) + coalesce(length(new_bytes), 0)
         FROM changes JOIN change_steps ON change = id WHERE home = ? AND NOT pending ORDER BY id DESC",
    )?;
    let mut rows = query.query([home])?;
    let (mut wholes, mut parts) = (HashSet::new(), HashSet::new());
    let (mut bytes, mut last) = (0, None);
    while let Some(row) = rows.next()? {
        let id: i64 = row.get(0)?;
        bytes += STEP_OVERHEAD_BYTES + row.get::<_, i64>(3)?;
        let ends: [Option<i64>; 2] = [row.get(1)?, row.get(2)?];
        for whole in ends.into_iter().flatten().filter(|id| wholes.insert(*id)) {
            for part in contents::parts(store, whole)? {
                if parts.insert(part) {
                    bytes += contents::stored_bytes(store, part)?;
                }
            }
        }
        if *last.get_or_insert(id) != id && bytes > max_bytes {
            return Ok(Some(id));
        }
    }
    Ok(None)
}

fn drop_through(store: &Connection, home: &str, through: i64) -> Result<usize> {
    let chosen = "FROM changes WHERE home = ?1 AND id <= ?2 AND NOT pending";
    let count = format!(
        "INSERT INTO pruned_changes SELECT home, max(home_identity), coalesce(chat, ''), count(*) {chosen} GROUP BY chat
         ON CONFLICT DO UPDATE SET count = count + excluded.count"
    );
    store.execute(&count, (home, through))?;
    Ok(store.execute(&format!("DELETE {chosen}"), (home, through))?)
}

/// How many changes were pruned that `filter` might have found.
pub fn pruned(store: &Connection, filter: &Filter) -> Result<u32> {
    let mut query = store.prepare_cached(
        "SELECT coalesce(sum(count), 0) FROM pruned_changes
         WHERE (:chats IS NULL OR chat IN (SELECT value FROM json_each(:chats)))
           AND (:folder IS NULL OR instr(home || '/', :folder || '/') = 1 OR instr(:folder || '/', home || '/') = 1)",
    )?;
    let (chats, folder) = (filter.chats_as_json()?, filter.bare_folder());
    let parameters = named_params! { ":chats": chats, ":folder": folder };
    Ok(query.query_row(parameters, |row| row.get(0))?)
}

/// Deletes the copies of files that no change and no baseline needs, and gives their room back.
pub fn sweep(store: &Connection) -> Result<()> {
    let in_use =
        "SELECT old_content FROM change_steps UNION ALL SELECT new_content FROM change_steps";
    contents::sweep(store, in_use)?;
    Ok(store.pragma_query(None, "incremental_vacuum", |_| Ok(()))?)
}

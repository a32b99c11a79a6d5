//! Finds in the record the request that led to a change.

use rusqlite::{Connection, OptionalExtension};
use tabhand_chats::machine::PRIME;
use tabhand_protocol::error::Result;
use tabhand_protocol::wire::changes::ChangeView;
use tabhand_protocol::wire::ids::ChatId;

/// The start of what the user, or a worker's prime, last wrote before the change's call. `None` if
/// that call is not in the record, since an earlier request there may be about something else.
pub fn behind(store: &Connection, change: &ChangeView) -> Result<Option<String>> {
    let Some((chat, call)) = call_of(store, change)? else {
        return Ok(None);
    };
    let mut query = store.prepare_cached(
        "SELECT summary ->> 'preview' FROM record_entries WHERE chat = ?1 AND id < ?2
         AND summary ->> 'role' != 'assistant' AND summary ->> 'preview' != ''
         AND (summary ->> 'role' = 'user' OR summary ->> 'from' = ?3)
         ORDER BY id DESC LIMIT 1",
    )?;
    Ok(query
        .query_row((chat, call, PRIME), |row| row.get(0))
        .optional()?)
}

/// The record and the entry of the change's call. The record's id changes when a chat is armed again.
fn call_of(store: &Connection, change: &ChangeView) -> Result<Option<(ChatId, i64)>> {
    let place = |row: &rusqlite::Row| Ok((row.get(0)?, row.get(1)?));
    let found = match &change.turn {
        Some(turn) => store
            .prepare_cached(
                "SELECT chat, id FROM record_entries INDEXED BY record_entries_by_message
                 WHERE message = ? ORDER BY chat = ? DESC, id LIMIT 1",
            )?
            .query_row((turn, &change.chat), place),
        // A call by the connector is in no message, so its time must place it.
        None => store
            .prepare_cached(
                "SELECT chat, id FROM record_entries WHERE summary ->> 'type' != 'message' AND id =
                 (SELECT id FROM record_entries WHERE chat = ? AND at <= ? ORDER BY id DESC LIMIT 1)",
            )?
            .query_row((&change.chat, change.time), place),
    };
    Ok(found.optional()?)
}

//! The `openai/session` values that evidence has tied to a conversation.

use rusqlite::{Connection, OptionalExtension};
use tabhand_protocol::error::Result;
use tabhand_protocol::wire::ids::ConversationId;

/// One to a conversation that has used the connector. A forgotten one is proven again.
const MAX_SESSIONS: u32 = 5000;

pub const SCHEMA: &str = "
CREATE TABLE sessions (
    session TEXT PRIMARY KEY, conversation TEXT NOT NULL, request TEXT NOT NULL,
    disputed INTEGER NOT NULL DEFAULT 0);";

pub struct Binding {
    pub conversation: ConversationId,
    /// The request id that proved it.
    pub request: String,
    pub disputed: bool,
}

pub fn get(store: &Connection, session: &str) -> Result<Option<Binding>> {
    let mut query = store
        .prepare_cached("SELECT conversation, request, disputed FROM sessions WHERE session = ?")?;
    let binding = query.query_row([session], |row| {
        Ok(Binding {
            conversation: row.get(0)?,
            request: row.get(1)?,
            disputed: row.get(2)?,
        })
    });
    Ok(binding.optional()?)
}

pub fn bind(
    store: &Connection,
    session: &str,
    conversation: &ConversationId,
    request: &str,
) -> Result<()> {
    store.execute(
        "INSERT INTO sessions (session, conversation, request) VALUES (?, ?, ?)",
        (session, conversation, request),
    )?;
    store.execute(
        "DELETE FROM sessions WHERE rowid <= (SELECT max(rowid) FROM sessions) - ?",
        [MAX_SESSIONS],
    )?;
    Ok(())
}

pub fn dispute(store: &Connection, session: &str) -> Result<()> {
    store.execute(
        "UPDATE sessions SET disputed = 1 WHERE session = ? AND NOT disputed",
        [session],
    )?;
    Ok(())
}

//! What keeps the connector's URLs the same from one daemon to the next.

use rusqlite::{Connection, OptionalExtension};
use serde::{Deserialize, Serialize};
use tabhand_protocol::error::Result;
use tabhand_protocol::wire::connector::{PerSurface, TunnelProgram};

pub const SCHEMA: &str = "
CREATE TABLE connector (only INTEGER PRIMARY KEY CHECK (only = 1), saved TEXT NOT NULL);";

#[derive(Clone, Serialize, Deserialize)]
pub struct Saved {
    pub on: bool,
    pub port: u16,
    pub secrets: PerSurface,
    pub tunnel: Option<TunnelProgram>,
}

/// `None` until the connector has first been on.
pub fn get(store: &Connection) -> Result<Option<Saved>> {
    let saved = store.query_row("SELECT saved FROM connector", [], |row| {
        row.get::<_, String>(0)
    });
    Ok((saved.optional()?.as_deref().map(serde_json::from_str)).transpose()?)
}

pub fn put(store: &Connection, saved: &Saved) -> Result<()> {
    store.execute(
        "REPLACE INTO connector VALUES (1, ?)",
        [serde_json::to_string(saved)?],
    )?;
    Ok(())
}

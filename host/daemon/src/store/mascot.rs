//! What the user chose about the mascot.

use rusqlite::Connection;
use tabhand_protocol::error::Result;

pub const SCHEMA: &str = "
CREATE TABLE mascot (kept_seed INTEGER, hidden INTEGER NOT NULL);
INSERT INTO mascot VALUES (NULL, 0);";

pub struct MascotSetup {
    pub kept_seed: Option<u32>,
    pub hidden: bool,
}

pub fn load(store: &Connection) -> Result<MascotSetup> {
    let saved = store.query_row("SELECT kept_seed, hidden FROM mascot", [], |row| {
        Ok(MascotSetup {
            kept_seed: row.get(0)?,
            hidden: row.get(1)?,
        })
    });
    Ok(saved?)
}

pub fn save(store: &Connection, MascotSetup { kept_seed, hidden }: MascotSetup) -> Result<()> {
    store.execute(
        "UPDATE mascot SET kept_seed = ?, hidden = ?",
        (kept_seed, hidden),
    )?;
    Ok(())
}

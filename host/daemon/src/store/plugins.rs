//! The tools that each plugin last listed, so that it need not run until one of them is called.

use rusqlite::{Connection, OptionalExtension};
use serde_json::Value;
use tabhand_protocol::error::Result;

pub const SCHEMA: &str = "
CREATE TABLE plugin_tools (plugin TEXT PRIMARY KEY, settings TEXT NOT NULL, tools TEXT NOT NULL);";

/// `settings` is a digest of the plugin's: under others, it may list other tools.
pub fn tools(store: &Connection, plugin: &str, settings: &str) -> Result<Option<Vec<Value>>> {
    let tools = store.query_row(
        "SELECT tools FROM plugin_tools WHERE plugin = ? AND settings = ?",
        (plugin, settings),
        |row| row.get::<_, String>(0),
    );
    Ok((tools.optional()?.as_deref().map(serde_json::from_str)).transpose()?)
}

pub fn put(store: &Connection, plugin: &str, settings: &str, tools: &[Value]) -> Result<()> {
    let tools = serde_json::to_string(tools)?;
    store.execute(
        "REPLACE INTO plugin_tools VALUES (?, ?, ?)",
        (plugin, settings, tools),
    )?;
    Ok(())
}

pub fn forget(store: &Connection, plugin: &str) -> Result<()> {
    store.execute("DELETE FROM plugin_tools WHERE plugin = ?", [plugin])?;
    Ok(())
}

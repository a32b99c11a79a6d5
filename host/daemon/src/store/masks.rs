//! The key of the masks' tags. It lasts, so that a mask which a chat has seen outlives the daemon.

use rusqlite::Connection;
use tabhand_protocol::error::Result;

pub const SCHEMA: &str = "
CREATE TABLE mask_key (key BLOB NOT NULL);
INSERT INTO mask_key VALUES (randomblob(32));";

pub fn key(store: &Connection) -> Result<Vec<u8>> {
    Ok(store.query_row("SELECT key FROM mask_key", [], |row| row.get(0))?)
}

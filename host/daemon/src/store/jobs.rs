//! The next job id, so that an id which a model remembers never names another job.

use std::ops::Range;

use rusqlite::Connection;
use tabhand_protocol::error::Result;

pub const SCHEMA: &str = "
CREATE TABLE job_ids (next INTEGER NOT NULL);
INSERT INTO job_ids VALUES (1000);";

/// `count` ids that have never been given out.
pub fn reserve(store: &Connection, count: u32) -> Result<Range<i64>> {
    let query = "UPDATE job_ids SET next = next + ? RETURNING next";
    let end: i64 = store.query_row(query, [count], |row| row.get(0))?;
    Ok(end - i64::from(count)..end)
}

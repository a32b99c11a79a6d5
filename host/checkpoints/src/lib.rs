//! Tabhand's checkpoint engine: what a folder held, what differs now, and compact copies of both.
//!
//! A [`Baseline`] is a folder as it was last seen. [`Baseline::survey`] compares it with the disk and
//! stores new content. The caller decides whose the differences are, and saves them with the new
//! baseline in one transaction. Nothing here writes to the folder.

mod baseline;
pub mod contents;
mod git;
mod glance;
mod rules;
mod survey;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;
mod walk;

use rusqlite::Connection;

pub use baseline::{Baseline, State, forget_baselines};
pub use git::head;
pub use survey::{Difference, Limits, Survey, Terms};
pub use system::folder_identity;

/// The engine's tables. This text is a released migration: a change to them needs another.
///
/// A content is either `packed`, or made of parts that are. A `path` is relative, with forward slashes.
pub const SCHEMA: &str = "
CREATE TABLE contents (id INTEGER PRIMARY KEY, hash BLOB NOT NULL UNIQUE, packed BLOB);
CREATE TABLE content_parts (
  whole INTEGER, position INTEGER, part INTEGER NOT NULL, PRIMARY KEY (whole, position)) WITHOUT ROWID;
CREATE TABLE baselines (id INTEGER PRIMARY KEY, folder TEXT NOT NULL UNIQUE, used INTEGER NOT NULL);
CREATE TABLE baseline_entries (
  baseline INTEGER REFERENCES baselines ON DELETE CASCADE, path TEXT, kind TEXT NOT NULL,
  mode INTEGER, content INTEGER, target TEXT, stamp INTEGER NOT NULL, settled INTEGER NOT NULL,
  ignored INTEGER NOT NULL, PRIMARY KEY (baseline, path)) WITHOUT ROWID;";

/// The database that holds [`SCHEMA`]. Others share it, so it is only ever taken for a moment.
pub trait Database {
    type Error;

    /// Runs one transaction, which need not be flushed to the disk.
    fn transact<T>(
        &self,
        work: impl FnOnce(&Connection) -> rusqlite::Result<T>,
    ) -> Result<T, Self::Error>;
}

#[cfg(test)]
mod tests;

//! The SQLite store. Each file beside this one owns some tables and the queries on them.

pub mod approvals;
pub mod changes;
pub mod chats;
pub mod connector;
pub mod folders;
mod formats;
pub mod jobs;
pub mod journal;
pub mod mascot;
pub mod masks;
pub mod pictures;
pub mod plugins;
pub mod record;
pub mod requests;
pub mod scrubbing;
pub mod sessions;
mod witness;

use std::path::Path;

use parking_lot::Mutex;
use rusqlite::{Connection, OpenFlags, Transaction, TransactionBehavior};
use tabhand_protocol::error::{Code, Error, Result};

use self::witness::{Evidence, Witness};
use crate::folders::Folder;

/// Entry N takes a store from format N to N + 1. A released entry is never edited.
const MIGRATIONS: &[&[&str]] = &[
    &[
        folders::SCHEMA,
        approvals::SCHEMA,
        chats::SCHEMA,
        journal::SCHEMA,
        changes::SCHEMA,
        connector::SCHEMA,
        sessions::SCHEMA,
        plugins::SCHEMA,
        record::SCHEMA,
        mascot::SCHEMA,
        jobs::SCHEMA,
    ],
    &[
        tabhand_checkpoints::SCHEMA,
        changes::FORMAT_2,
        journal::FORMAT_2,
        record::FORMAT_2,
        witness::SCHEMA,
        masks::SCHEMA,
        pictures::SCHEMA,
    ],
];

pub struct Store {
    writer: Mutex<Connection>,
    witness: Witness,
    /// The approved folders, and how many rows the store had changed when they were read.
    folders: Mutex<Option<(u64, Vec<Folder>)>>,
}

impl Store {
    pub fn open(path: &Path) -> Result<Self> {
        Self::check_format(path)?;
        let count = Witness::open_count(path)?;
        let connection = Connection::open(path)?;
        connection.set_prepared_statement_cache_capacity(96);
        // On macOS a plain flush stops at the drive's cache, unless `fullfsync` is on.
        connection.execute_batch(
            "PRAGMA fullfsync = ON;
             PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;
             PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON; PRAGMA journal_size_limit = 16777216",
        )?;
        let format = format_of(&connection)?;
        let store = Self {
            writer: Mutex::new(connection),
            witness: Witness::new(path, count),
            folders: Mutex::default(),
        };
        if format < MIGRATIONS.len() {
            store.commit(|transaction| {
                transaction.execute_batch(&MIGRATIONS[format..].concat().concat())?;
                Ok(transaction.pragma_update(None, "user_version", MIGRATIONS.len() as u32)?)
            })?;
        }
        Ok(store)
    }

    /// Refuses a store that a later version wrote or that has lost something, and changes nothing.
    /// Gives the format, which is 0 before there is a store.
    pub fn check_format(path: &Path) -> Result<usize> {
        let evidence = Evidence::gather(path)?;
        if !path.exists() {
            return Ok(0);
        }
        let flags = OpenFlags::default() - OpenFlags::SQLITE_OPEN_CREATE;
        let connection = Connection::open_with_flags(path, flags)?;
        let (found, known) = (format_of(&connection)?, MIGRATIONS.len());
        if found > known {
            let message = format!(
                "{} was written by a newer Tabhand (format {found}; this one knows {known}). \
                 It is untouched: install the newer version again.",
                path.display()
            );
            return Err(Error::new(Code::VersionMismatch, message));
        }
        evidence.check(&connection, found).map(|()| found)
    }

    /// Refuses once the store's files have been deleted or replaced. It costs two system calls.
    pub fn check_present(&self) -> Result<()> {
        self.witness.check_present()
    }

    /// Whether another store has taken this one's place.
    pub fn is_replaced(&self) -> bool {
        self.witness.is_replaced()
    }

    /// For the daemon's exit: moves the write-ahead log into the store, so that its one file is whole.
    pub fn consolidate(&self) {
        if let Err(error) = (self.writer.lock()).execute_batch("PRAGMA wal_checkpoint(TRUNCATE)") {
            tracing::warn!(%error, "the store's log stays beside it");
        }
    }

    pub fn read<T>(&self, query: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        query(&self.writer.lock())
    }

    /// Every call needs them, so they are read again only after a write.
    pub fn approved_folders(&self) -> Result<Vec<Folder>> {
        self.read(|store| {
            let (changes, mut known) = (store.total_changes(), self.folders.lock());
            let current = known.take().filter(|(read_at, _)| *read_at == changes);
            let approved = current.map_or_else(|| folders::all(store), |(_, same)| Ok(same))?;
            Ok(known.insert((changes, approved)).1.clone())
        })
    }

    /// One transaction, on the disk when this returns.
    pub fn commit<T>(&self, work: impl FnOnce(&Transaction) -> Result<T>) -> Result<T> {
        let mut connection = self.writer.lock();
        let (value, count) = transact(&mut connection, |transaction| {
            let before = transaction.total_changes();
            let value = work(transaction)?;
            // One that changes nothing needs no flush, and counting it would.
            let is_counted = transaction.total_changes() != before;
            Ok((
                value,
                is_counted
                    .then(|| Witness::count(transaction))
                    .transpose()?,
            ))
        })?;
        if let Some(count) = count {
            self.witness.repeat(count);
        }
        Ok(value)
    }

    /// One transaction that survives a killed daemon, but may be lost with the power until the
    /// next [`Store::commit`]. It costs no disk flush.
    pub fn commit_lazily<T>(&self, work: impl FnOnce(&Transaction) -> Result<T>) -> Result<T> {
        let mut connection = self.writer.lock();
        connection.execute_batch("PRAGMA synchronous = NORMAL")?;
        let outcome = transact(&mut connection, work);
        connection.execute_batch("PRAGMA synchronous = FULL")?;
        outcome
    }
}

fn transact<T>(
    connection: &mut Connection,
    work: impl FnOnce(&Transaction) -> Result<T>,
) -> Result<T> {
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    let value = work(&transaction)?;
    transaction.commit()?;
    Ok(value)
}

fn format_of(connection: &Connection) -> Result<usize> {
    let format: u32 = connection.pragma_query_value(None, "user_version", |row| row.get(0))?;
    Ok(format as usize)
}

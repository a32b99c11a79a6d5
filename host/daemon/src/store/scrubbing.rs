//! Making what was deleted leave the disk.

use rusqlite::Connection;
use tabhand_protocol::error::{Code, Error, Result};

use super::Store;

/// `secure_delete` zeroes a deleted row, but not a stale copy that SQLite left when it moved the row
/// between pages. Only a rebuild drops those. It is made in memory, and every call waits for it.
const MAX_REBUILT_BYTES: i64 = 128 << 20;

impl Store {
    /// After this, neither the store's file nor its write-ahead log holds what was deleted.
    pub fn scrub(&self) -> Result<()> {
        let store = self.writer.lock();
        super::record::shrink(&store)?;
        let size = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size";
        if store.query_row(size, [], |row| row.get::<_, i64>(0))? <= MAX_REBUILT_BYTES {
            let rebuilt = store.execute_batch("PRAGMA temp_store = MEMORY; VACUUM");
            store.execute_batch("PRAGMA temp_store = DEFAULT")?;
            // A disk that is too full for this must not keep the log from being emptied.
            if let Err(error) = rebuilt {
                tracing::warn!(%error, "the store was not rebuilt");
            }
        }
        empty_log(&store)
    }
}

/// The log keeps the earlier versions of pages until it is cut.
pub fn empty_log(store: &Connection) -> Result<()> {
    let is_busy: bool = store.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get(0))?;
    if is_busy {
        let message = "it is deleted, but another reader of the store keeps a copy in the store's log. \
                       Close that program, then run `tabhand stop`.";
        return Err(Error::new(Code::StoreFailed, message));
    }
    Ok(())
}

//! Notices when the store has lost what it held. SQLite does not: without its write-ahead log it
//! shows an older state, and it takes an empty file for a new store.
//!
//! An older state is not harmless. It brings back folders that were revoked, and forgets which calls
//! have run. So the store counts its durable commits, and a file beside it repeats that count.

use std::fs::{self, File};
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};

use rusqlite::Connection;
use tabhand_protocol::error::{Code, Error, Result};

pub const SCHEMA: &str = "
CREATE TABLE commits (count INTEGER NOT NULL);
INSERT INTO commits VALUES (0);";

const START_AFRESH: &str = "move the `store` folder aside and run `tabhand setup`";

/// What lies beside a store before it is opened.
pub(super) struct Evidence<'a> {
    store: &'a Path,
    /// `None` before a store is made, and beside one of format 1.
    commits: Option<i64>,
}

impl<'a> Evidence<'a> {
    /// Refuses a store that is gone or empty. SQLite would delete its log, which may hold everything.
    pub fn gather(store: &'a Path) -> Result<Self> {
        let count = fs::read_to_string(count_file(store)).ok();
        let commits = count.map(|count| count.trim().parse().unwrap_or(0));
        let has_content = |path: &Path| path.metadata().is_ok_and(|file| file.len() > 0);
        let evidence = Self { store, commits };
        if !has_content(store) && (commits > Some(0) || has_content(&log_file(store))) {
            return Err(evidence.emptied());
        }
        Ok(evidence)
    }

    /// Refuses a store that holds less than it did.
    pub fn check(&self, connection: &Connection, format: usize) -> Result<()> {
        let held = match format {
            // The count is written first, so with a count of 0 the store was never finished.
            0 if self.commits == Some(0) => return Ok(()),
            0 => return Err(self.emptied()),
            1 => 0,
            _ => connection.query_row("SELECT count FROM commits", [], |row| row.get(0))?,
        };
        if self.commits <= Some(held) {
            return Ok(());
        }
        let [store, log, count] = [self.store, &log_file(self.store), &count_file(self.store)]
            .map(|path| path.display().to_string());
        Err(lost(format!(
            "{store} has lost its newest changes, as happens when {log} is deleted or left out of a copy. \
             Put that file back. Or delete {count} to go on with the older state, and check the approved folders"
        )))
    }

    fn emptied(&self) -> Error {
        let store = self.store.display();
        lost(format!(
            "{store} is empty or gone, though a store was there. \
             Put it back together with its `-wal` file, or {START_AFRESH}"
        ))
    }
}

/// Watches over an open store.
pub(super) struct Witness {
    count: File,
    /// The store and its log, and which files those paths led to when it was opened.
    files: [(PathBuf, Option<Identity>); 2],
}

impl Witness {
    /// To be called before a new store is made.
    pub fn open_count(store: &Path) -> Result<File> {
        let mut options = File::options();
        options.create(true).truncate(false).write(true);
        options.open(count_file(store)).map_err(unwritable)
    }

    /// To be called once the store has been read, since only that makes its log.
    pub fn new(store: &Path, count: File) -> Self {
        let files = [store.to_owned(), log_file(store)].map(|path| {
            let identity = identity(&path);
            (path, identity)
        });
        Self { count, files }
    }

    /// Counts the transaction that is open.
    pub fn count(transaction: &Connection) -> Result<i64> {
        let query = "UPDATE commits SET count = count + 1 RETURNING count";
        Ok((transaction.prepare_cached(query)?).query_row([], |row| row.get(0))?)
    }

    /// Only after the commit is on the disk, so that the file is never ahead of the store. It needs
    /// no flush and may fail: a count that lags only notices less.
    pub fn repeat(&self, count: i64) {
        let (mut file, text) = (&self.count, format!("{count:020}\n"));
        _ = file.rewind().and_then(|()| file.write_all(text.as_bytes()));
    }

    /// Writes to a deleted file succeed, and are lost when it is closed.
    pub fn check_present(&self) -> Result<()> {
        let mut files = self.files.iter();
        let Some((path, _)) = files.find(|(path, known)| identity(path) != *known) else {
            return Ok(());
        };
        let remedy = match path.parent() {
            Some(folder) if folder.exists() => "Run `tabhand stop`",
            _ => "Run `tabhand stop` and `tabhand setup`",
        };
        let path = path.display();
        Err(lost(format!(
            "{path} was deleted, emptied or replaced while Tabhand ran. {remedy}"
        )))
    }

    pub fn is_replaced(&self) -> bool {
        let (path, known) = &self.files[0];
        identity(path).is_some_and(|found| Some(found.inode) != known.map(|known| known.inode))
    }
}

#[derive(Clone, Copy, PartialEq)]
struct Identity {
    /// Always 0 on Windows, where a file that SQLite has open cannot be deleted or replaced.
    inode: u64,
    is_emptied: bool,
}

fn identity(path: &Path) -> Option<Identity> {
    let file = path.metadata().ok()?;
    #[cfg(unix)]
    let inode = std::os::unix::fs::MetadataExt::ino(&file);
    #[cfg(not(unix))]
    let inode = 0;
    // A log is empty whenever all of it has gone into the store.
    let is_log = path.as_os_str().as_encoded_bytes().ends_with(b"-wal");
    let is_emptied = file.len() == 0 && !is_log;
    Some(Identity { inode, is_emptied })
}

fn log_file(store: &Path) -> PathBuf {
    beside(store, "-wal")
}

fn count_file(store: &Path) -> PathBuf {
    beside(store, "-commits")
}

fn beside(store: &Path, ending: &str) -> PathBuf {
    let mut name = store.as_os_str().to_owned();
    name.push(ending);
    name.into()
}

fn lost(what: String) -> Error {
    Error::new(
        Code::StoreFailed,
        format!("nothing runs unrecorded, and {what}."),
    )
}

fn unwritable(cause: io::Error) -> Error {
    let message = format!(
        "Tabhand's store failed ({cause}), and nothing runs unrecorded. \
         Check that Tabhand's folder is writable and its disk not full."
    );
    Error::new(Code::StoreFailed, message)
}

//! One daemon for each home.

use std::fs::{File, TryLockError};
use std::io;

use crate::home::Home;

/// Held for as long as a daemon lives. The system releases it however the process ends.
#[derive(Debug)]
pub struct DaemonLock {
    _file: File,
}

impl DaemonLock {
    /// `None` when another process holds it. Creates the home's folders.
    pub fn acquire(home: &Home) -> io::Result<Option<Self>> {
        home.create()?;
        let file = File::options()
            .create(true)
            .truncate(false)
            .write(true)
            .open(home.lock_file())?;
        match file.try_lock() {
            Ok(()) => Ok(Some(Self { _file: file })),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error),
        }
    }
}

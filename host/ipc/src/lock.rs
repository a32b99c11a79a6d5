//! One daemon for each home.

use std::fs::{File, TryLockError};
use std::io::{self, Write};

use crate::home::Home;

/// Held for as long as a daemon lives. The system releases it however the process ends.
#[derive(Debug)]
pub struct DaemonLock {
    file: File,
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
            Ok(()) => {
                // The last holder's id must not pass for this one's.
                file.set_len(0)?;
                Ok(Some(Self { file }))
            }
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error),
        }
    }

    /// Lets `tabhand stop` find a daemon that hangs before it listens. A full disk does no harm.
    pub fn sign(&self) {
        let _ = (&self.file).write_all(std::process::id().to_string().as_bytes());
    }

    /// The process that holds the lock, if it has signed it.
    pub fn holder(home: &Home) -> Option<u32> {
        let is_held = matches!(Self::acquire(home), Ok(None));
        let signature = std::fs::read_to_string(home.lock_file()).ok()?;
        signature.parse().ok().filter(|_| is_held)
    }
}

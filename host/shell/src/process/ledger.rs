//! A file that lists the running trees, so that the next daemon can end them if this one is killed.
//!
//! Each tree has one line of fixed width, written in place and never synced: the file need only
//! outlive a process, since the trees themselves don't outlive the system.

use std::fs::{File, OpenOptions};
use std::io::{self, Read};
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rustix::process::Pid;

use super::table::Root;

const LINE_BYTES: usize = 64;

#[derive(Debug)]
pub(super) struct Ledger {
    file: File,
    taken: Mutex<Vec<bool>>,
}

/// A tree's line, blanked on drop.
#[derive(Debug)]
pub(super) struct LedgerLine {
    ledger: Arc<Ledger>,
    line: usize,
}

impl Ledger {
    /// Hands each tree that is still listed to `abandoned`, then empties the file.
    pub fn open(path: &Path, abandoned: impl FnMut(Root)) -> io::Result<Self> {
        let mut options = OpenOptions::new();
        let mut file = options
            .read(true)
            .write(true)
            .create(true)
            .mode(0o600)
            .open(path)?;
        let mut listed = Vec::new();
        file.read_to_end(&mut listed)?;
        String::from_utf8_lossy(&listed)
            .lines()
            .filter_map(parse)
            .for_each(abandoned);
        file.set_len(0)?;
        Ok(Self {
            file,
            taken: Mutex::default(),
        })
    }

    pub fn note(self: &Arc<Self>, root: Root) -> LedgerLine {
        let mut taken = self.taken();
        let line = taken.iter().position(|taken| !taken).unwrap_or_else(|| {
            taken.push(false);
            taken.len() - 1
        });
        taken[line] = true;
        self.write(
            line,
            &format!(
                "{} {} {}",
                root.leader.as_raw_pid(),
                root.started,
                root.mark
            ),
        );
        LedgerLine {
            ledger: self.clone(),
            line,
        }
    }

    fn taken(&self) -> MutexGuard<'_, Vec<bool>> {
        self.taken.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn write(&self, line: usize, text: &str) {
        let padded = format!("{text:width$}\n", width = LINE_BYTES - 1);
        if let Err(error) = self
            .file
            .write_all_at(padded.as_bytes(), (line * LINE_BYTES) as u64)
        {
            tracing::warn!(%error, "the list of running jobs could not be written");
        }
    }
}

impl Drop for LedgerLine {
    fn drop(&mut self) {
        self.ledger.write(self.line, "");
        self.ledger.taken()[self.line] = false;
    }
}

fn parse(line: &str) -> Option<Root> {
    let mut numbers = line
        .split_whitespace()
        .map(|number| number.parse::<u64>().ok());
    let leader = i32::try_from(numbers.next()??)
        .ok()
        .filter(|pid| *pid > 1)?;
    Some(Root {
        leader: Pid::from_raw(leader)?,
        started: numbers.next()??,
        mark: numbers.next()??,
    })
}

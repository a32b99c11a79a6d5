//! A channel on Unix is a folder with two FIFOs.
//!
//! The sandbox forbids sockets, and many programs close the descriptors that they inherit. A FIFO
//! has neither trouble, and works through a read-only mount.

use std::ffi::CString;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use rustix::fs::{OFlags, fcntl_setfl};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::unix::pipe;

use super::record;

const REQUESTS: &str = "requests";
const ANSWERS: &str = "answers";
/// How often each side of a call that waits looks whether the other is still there.
const LOOK_EVERY: Duration = Duration::from_millis(100);

pub(super) fn link(program: &Path, name: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(program, name)
}

#[derive(Debug)]
pub(super) struct Server {
    folder: Removed,
    requests: BufReader<pipe::Receiver>,
    /// Without a writer, the FIFO would end with each call.
    kept_open: File,
}

#[derive(Debug)]
struct Removed(PathBuf);

impl Drop for Removed {
    fn drop(&mut self) {
        _ = fs::remove_dir_all(&self.0);
    }
}

impl Server {
    pub fn open(parent: &Path, name: &str) -> io::Result<Self> {
        let path = parent.join(name);
        fs::DirBuilder::new().mode(0o700).create(&path)?;
        let folder = Removed(path);
        make_fifo(&folder.0.join(REQUESTS))?;
        make_fifo(&folder.0.join(ANSWERS))?;
        Self::in_folder(folder)
    }

    fn in_folder(folder: Removed) -> io::Result<Self> {
        let requests = folder.0.join(REQUESTS);
        Ok(Self {
            requests: BufReader::new(pipe::OpenOptions::new().open_receiver(&requests)?),
            kept_open: open_to_write(&requests)?,
            folder,
        })
    }

    /// The same FIFOs, emptied, under a new name.
    pub fn renewed(self, name: &str) -> Option<Self> {
        // A FIFO forgets what it holds once nobody has it open.
        drop((self.requests, self.kept_open));
        let path = self.folder.0.with_file_name(name);
        fs::rename(&self.folder.0, &path).ok()?;
        Self::in_folder(Removed(path)).ok()
    }

    pub fn address(&self) -> &Path {
        &self.folder.0
    }

    pub async fn receive(&mut self) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        let mut bounded = (&mut self.requests).take(record::MAX_BYTES);
        match bounded.read_until(record::END, &mut bytes).await? {
            0 => Err(io::ErrorKind::UnexpectedEof.into()),
            _ => Ok(bytes),
        }
    }

    /// Completes once no program waits for an answer, or another has taken its turn.
    pub async fn abandoned(&mut self) {
        let answers = self.folder.0.join(ANSWERS);
        tokio::select! {
            _ = self.requests.fill_buf() => {}
            () = async {
                while open_to_write(&answers).is_ok() {
                    tokio::time::sleep(LOOK_EVERY).await;
                }
            } => {}
        }
    }

    pub async fn answer(&mut self, record: &[u8]) -> io::Result<()> {
        let mut answers = pipe::OpenOptions::new().open_sender(self.folder.0.join(ANSWERS))?;
        answers.write_all(record).await
    }
}

/// Waits for the job's other calls, sends `record`, and returns the way to its answer.
pub(super) fn send(folder: &Path, record: &[u8]) -> io::Result<impl Read + use<>> {
    let turn = File::open(folder)?;
    turn.lock()?;
    let answers = File::options()
        .read(true)
        .custom_flags(libc::O_NONBLOCK)
        .open(folder.join(ANSWERS))?;
    let kept_open = open_to_write(&folder.join(ANSWERS))?;
    let path = folder.join(REQUESTS);
    let mut requests = open_to_write(&path)?;
    for pipe in [&answers, &requests] {
        fcntl_setfl(pipe, OFlags::empty())?;
    }
    requests.write_all(record)?;
    // When the server has gone, this lets the answers end.
    std::thread::Builder::new().spawn(move || {
        let _held = (turn, kept_open);
        while open_to_write(&path).is_ok() {
            std::thread::sleep(LOOK_EVERY);
        }
    })?;
    Ok(answers)
}

/// Fails at once if nobody reads the FIFO.
fn open_to_write(path: &Path) -> io::Result<File> {
    File::options()
        .write(true)
        .custom_flags(libc::O_NONBLOCK)
        .open(path)
}

fn make_fifo(path: &Path) -> io::Result<()> {
    let path = CString::new(path.as_os_str().as_bytes())?;
    // SAFETY: the path ends with a NUL.
    match unsafe { libc::mkfifo(path.as_ptr(), 0o600) } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}

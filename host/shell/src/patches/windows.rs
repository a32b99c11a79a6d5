//! A channel on Windows is a named pipe, which by default only its owner can write to.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::windows::named_pipe::{NamedPipeServer, ServerOptions};
use windows_sys::Win32::Foundation::ERROR_PIPE_BUSY;

use super::record;

/// How often a call looks whether its turn has come.
const LOOK_EVERY: Duration = Duration::from_millis(10);

/// A copy. A batch file would cut a patch that is given as an argument at its first line, and a
/// hard link to a program that runs cannot be removed.
pub(super) fn link(program: &Path, name: &Path) -> io::Result<()> {
    fs::copy(program, name.with_extension("exe")).map(drop)
}

#[derive(Debug)]
pub(super) struct Server {
    address: PathBuf,
    /// The instance for the next call. There always is one, so that nobody else can take the name.
    waiting: NamedPipeServer,
    call: Option<BufReader<NamedPipeServer>>,
}

impl Server {
    pub fn open(_parent: &Path, name: &str) -> io::Result<Self> {
        let address = PathBuf::from(format!(r"\\.\pipe\tabhand-patches-{name}"));
        Ok(Self {
            waiting: ServerOptions::new()
                .first_pipe_instance(true)
                .create(&address)?,
            call: None,
            address,
        })
    }

    /// A pipe leaves nothing that could be used again.
    pub fn renewed(self, _name: &str) -> Option<Self> {
        None
    }

    pub fn address(&self) -> &Path {
        &self.address
    }

    /// A call is kept until its program hangs up, which it does once it has read the answer.
    pub async fn receive(&mut self) -> io::Result<Vec<u8>> {
        loop {
            if let Some(call) = &mut self.call {
                let mut bytes = Vec::new();
                let mut bounded = call.take(record::MAX_BYTES);
                if let Ok(1..) = bounded.read_until(record::END, &mut bytes).await {
                    return Ok(bytes);
                }
            }
            let connected = self.waiting.connect().await;
            let next = ServerOptions::new().create(&self.address)?;
            let pipe = std::mem::replace(&mut self.waiting, next);
            self.call = connected.ok().map(|()| BufReader::new(pipe));
        }
    }

    /// Completes once the program has hung up.
    pub async fn abandoned(&mut self) {
        if let Some(call) = &mut self.call {
            _ = call.fill_buf().await;
        }
    }

    pub async fn answer(&mut self, record: &[u8]) -> io::Result<()> {
        let call = self.call.as_mut().ok_or(io::ErrorKind::NotConnected)?;
        call.write_all(record).await
    }
}

/// Waits for the job's other calls, sends `record`, and returns the way to its answer.
pub(super) fn send(address: &Path, record: &[u8]) -> io::Result<impl Read + use<>> {
    let mut pipe = loop {
        match File::options().read(true).write(true).open(address) {
            Err(error) if error.raw_os_error() == Some(ERROR_PIPE_BUSY.cast_signed()) => {
                std::thread::sleep(LOOK_EVERY);
            }
            opened => break opened?,
        }
    };
    pipe.write_all(record)?;
    Ok(pipe)
}

//! The process that an MCP client starts. It copies bytes on two blocking threads, which is the
//! shortest way from its stdin to the daemon and back.

use std::io::{self, ErrorKind, Read, Write};

use anyhow::{Context, bail};
use tabhand_ipc::{Home, Stream};
use tabhand_protocol::wire::frame;
use tabhand_protocol::wire::rpc::{END_OF_MCP, Message, Route};

use crate::client;

/// Takes all that a socket can hold in one read.
const BUFFER_BYTES: usize = 256 << 10;

pub async fn run(home: &Home) -> anyhow::Result<()> {
    let folder = dunce::canonicalize(".").ok();
    let route = Route::Mcp {
        folder: folder.filter(|folder| folder.to_str().is_some()),
    };
    let mut stream = client::open(tabhand_ipc::connect_or_start(home).await?, route).await?;
    let verdict = (frame::read(&mut stream).await?)
        .context("the daemon refused the connection; run `tabhand doctor`")?;
    serde_json::from_slice::<Message>(&verdict)?.into_result()?;

    let (from_daemon, to_daemon) = blocking_halves(stream)?;
    std::thread::spawn(move || send_input(to_daemon));
    tokio::task::spawn_blocking(move || print_answers(from_daemon)).await?
}

fn send_input(mut daemon: impl Write) -> io::Result<()> {
    let mut buffer = vec![0; BUFFER_BYTES];
    let mut stdin = io::stdin().lock();
    while let length @ 1.. = read(&mut stdin, &mut buffer) {
        daemon.write_all(&buffer[..length])?;
    }
    daemon.write_all(&[b'\n', END_OF_MCP, b'\n'])
}

fn print_answers(mut daemon: impl Read) -> anyhow::Result<()> {
    let mut buffer = vec![0; BUFFER_BYTES];
    let mut stdout = io::stdout().lock();
    while let length @ 1.. = read(&mut daemon, &mut buffer) {
        let last = buffer[..length].strip_suffix(&[END_OF_MCP]);
        let answers = last.unwrap_or(&buffer[..length]);
        match stdout.write_all(answers).and_then(|()| stdout.flush()) {
            Err(error) if error.kind() == ErrorKind::BrokenPipe => return Ok(()),
            written => written.context("cannot write to the MCP client")?,
        }
        if last.is_some() {
            return Ok(());
        }
    }
    bail!(
        "the daemon went away, and a call that was running may have run in part. \
         Start this MCP server again"
    )
}

/// The length read, or 0 once the input has ended, in whatever way.
fn read(input: &mut impl Read, buffer: &mut [u8]) -> usize {
    loop {
        match input.read(buffer) {
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            length => return length.unwrap_or(0),
        }
    }
}

#[cfg(unix)]
fn blocking_halves(stream: Stream) -> io::Result<(impl Read + Send, impl Write + Send)> {
    use std::os::fd::AsFd;
    let Stream::UdSocket(socket) = stream;
    let socket = std::os::unix::net::UnixStream::from(socket.as_fd().try_clone_to_owned()?);
    socket.set_nonblocking(false)?;
    Ok((socket.try_clone()?, socket))
}

/// A named pipe in blocking mode cannot be read and written at once, so the runtime drives it.
#[cfg(windows)]
fn blocking_halves(stream: Stream) -> io::Result<(impl Read + Send, impl Write + Send)> {
    use tokio_util::io::SyncIoBridge;
    let (input, output) = tokio::io::split(stream);
    Ok((SyncIoBridge::new(input), SyncIoBridge::new(output)))
}

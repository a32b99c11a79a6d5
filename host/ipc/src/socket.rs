//! A Unix socket or a named pipe that only its owner can open.

use std::io;
use std::path::{Path, PathBuf};

use interprocess::local_socket::tokio::prelude::*;
use interprocess::local_socket::{GenericFilePath, ListenerOptions, Name};

use crate::home::Home;
use crate::system;

/// One connection. Shutting down its writing side tells the peer nothing: drop it to close it.
pub type Stream = LocalSocketStream;

/// Where a home's daemon listens.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Endpoint(PathBuf);

impl Endpoint {
    pub fn of(home: &Home) -> Self {
        Self(system::address(home))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    fn name(&self) -> io::Result<Name<'_>> {
        self.path().to_fs_name::<GenericFilePath>()
    }
}

#[derive(Debug)]
pub struct Listener(LocalSocketListener);

impl Listener {
    pub async fn accept(&self) -> io::Result<Stream> {
        self.0.accept().await
    }
}

/// Call this only while holding the [`DaemonLock`](crate::DaemonLock): it replaces a socket that
/// an earlier daemon left.
pub async fn listen(endpoint: &Endpoint) -> io::Result<Listener> {
    // A daemon that removed the socket on its way out could remove its successor's.
    let options = ListenerOptions::new()
        .name(endpoint.name()?)
        .reclaim_name(false);
    system::listen_privately(options, endpoint.path()).map(Listener)
}

/// Fails with `PermissionDenied` when the listener is another user's.
pub async fn connect(endpoint: &Endpoint) -> io::Result<Stream> {
    let stream = Stream::connect(endpoint.name()?).await?;
    if !system::is_own(&stream)? {
        let message = format!("another user listens at {}", endpoint.path().display());
        return Err(io::Error::new(io::ErrorKind::PermissionDenied, message));
    }
    Ok(stream)
}

#[cfg(test)]
#[path = "socket_tests.rs"]
mod tests;

//! Sockets and detached processes on Linux and macOS.

use std::fs::{self, File};
use std::io;
use std::os::fd::RawFd;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};

use interprocess::local_socket::ListenerOptions;
use interprocess::local_socket::tokio::prelude::*;
use rustix::process::{Pid, Signal, geteuid, kill_process};

use crate::Stream;
use crate::home::{HOME_VARIABLE, Home};

pub fn address(home: &Home) -> PathBuf {
    home.socket_file()
}

pub fn listen_privately(options: ListenerOptions, path: &Path) -> io::Result<LocalSocketListener> {
    let dir = path.parent().ok_or(io::ErrorKind::InvalidInput)?;
    fs::DirBuilder::new()
        .recursive(true)
        .mode(0o700)
        .create(dir)?;
    // Under /tmp, someone else may have made the folder first.
    let found = fs::symlink_metadata(dir)?;
    if !found.is_dir() || found.uid() != geteuid().as_raw() {
        let message = format!("{} is not this user's own folder; remove it", dir.display());
        return Err(io::Error::new(io::ErrorKind::PermissionDenied, message));
    }
    fs::set_permissions(dir, fs::Permissions::from_mode(0o700))?;
    let listener = options.try_overwrite(true).create_tokio()?;
    fs::set_permissions(path, fs::Permissions::from_mode(0o600))?;
    Ok(listener)
}

pub fn is_own(stream: &Stream) -> io::Result<bool> {
    Ok(stream.peer_creds()?.euid() == Some(geteuid().as_raw()))
}

/// The process at the other end. It is `None` for one that this process cannot see.
#[cfg(not(target_vendor = "apple"))]
pub fn peer_pid(stream: &Stream) -> Option<u32> {
    let pid = stream.peer_creds().ok()?.pid()?;
    u32::try_from(pid).ok().filter(|pid| *pid > 0)
}

#[cfg(target_vendor = "apple")]
pub fn peer_pid(stream: &Stream) -> Option<u32> {
    use std::os::fd::{AsFd, AsRawFd};
    let Stream::UdSocket(socket) = stream;
    let mut pid: libc::pid_t = 0;
    let mut size = size_of_val(&pid) as libc::socklen_t;
    // SAFETY: the socket is open, and `pid` has the type and size that the option names.
    let failed = unsafe {
        libc::getsockopt(
            socket.as_fd().as_raw_fd(),
            libc::SOL_LOCAL,
            libc::LOCAL_PEERPID,
            (&raw mut pid).cast(),
            &mut size,
        )
    };
    u32::try_from(pid)
        .ok()
        .filter(|pid| failed == 0 && *pid > 0)
}

/// Ends a process at once. One that has ended already is no error.
pub fn kill(pid: u32) -> io::Result<()> {
    let pid = i32::try_from(pid).ok().and_then(Pid::from_raw);
    match kill_process(pid.ok_or(io::ErrorKind::InvalidInput)?, Signal::KILL) {
        Ok(()) | Err(rustix::io::Errno::SRCH) => Ok(()),
        Err(error) => Err(error.into()),
    }
}

/// A daemon in a session of its own, which a signal to the browser's process group spares.
pub struct Detached(Option<Child>);

impl Detached {
    pub fn spawn(program: &Path, home: &Home, log: File) -> io::Result<Self> {
        let mut command = Command::new(program);
        command.arg("daemon").current_dir("/");
        command
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(log);
        // An MCP client passes on few variables, and the daemon serves every later caller too.
        #[cfg(target_os = "linux")]
        command
            .envs(crate::session::missing_variables())
            .envs(crate::session::missing_agent());
        if let Some(dir) = home.single_dir() {
            command.env(HOME_VARIABLE, dir);
        }
        let inherited = open_descriptors();
        // SAFETY: the closure makes only async-signal-safe system calls and allocates nothing.
        unsafe {
            command.pre_exec(move || {
                for &descriptor in &inherited {
                    libc::fcntl(descriptor, libc::F_SETFD, libc::FD_CLOEXEC);
                }
                rustix::process::setsid()?;
                Ok(())
            });
        }
        command.spawn().map(|child| Self(Some(child)))
    }

    pub fn try_wait(&mut self) -> io::Result<Option<ExitStatus>> {
        self.0.as_mut().map_or(Ok(None), Child::try_wait)
    }
}

impl Drop for Detached {
    /// Reaps the daemon, which would stay a zombie under a parent that outlives it.
    fn drop(&mut self) {
        if let Some(mut child) = self.0.take() {
            let _ = std::thread::Builder::new().spawn(move || child.wait());
        }
    }
}

/// Our own caller may have left us pipes, and would wait for as long as the daemon held them.
fn open_descriptors() -> Vec<RawFd> {
    let entries = fs::read_dir("/dev/fd").into_iter().flatten().flatten();
    entries
        .filter_map(|entry| entry.file_name().to_str()?.parse().ok())
        .filter(|&descriptor| descriptor > libc::STDERR_FILENO)
        .collect()
}

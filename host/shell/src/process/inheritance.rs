//! Linux. What a process is given besides its arguments: a network to join, and open files.

use std::os::fd::{AsRawFd, OwnedFd};
use std::path::Path;
use std::sync::Arc;
use std::{fs, io};

use rustix::fs::{Mode, OFlags};
use tokio::sync::OnceCell;

use super::Namespaces;

#[derive(Clone, Debug, Default)]
pub(crate) struct Inheritance {
    pub loopback: Option<Arc<OnceCell<Namespaces>>>,
    files: Vec<Arc<OwnedFd>>,
}

impl Inheritance {
    /// Sets no hook if there is nothing to hand on, which leaves std free to use `posix_spawn`.
    pub fn hand_to(&self, command: &mut tokio::process::Command) {
        if self.loopback.is_none() && self.files.is_empty() {
            return;
        }
        let Self { loopback, files } = self.clone();
        let hook = move || {
            for file in &files {
                rustix::io::fcntl_setfd(file, rustix::io::FdFlags::empty())?;
            }
            match loopback.as_ref().map(|shared| shared.get()) {
                Some(Some(namespaces)) => namespaces.join(),
                Some(None) => Err(io::ErrorKind::NotConnected.into()),
                None => Ok(()),
            }
        };
        // SAFETY: the hook makes system calls only, and takes no lock and no memory.
        unsafe { command.pre_exec(hook) };
    }

    /// Opens what is at `path` now, by no link, and gives its number in the child.
    pub fn hold(&mut self, path: &Path) -> io::Result<String> {
        let file = rustix::fs::open(path, OFlags::PATH | OFlags::CLOEXEC, Mode::empty())?;
        let number = file.as_raw_fd().to_string();
        if fs::read_link(format!("/proc/self/fd/{number}"))? != path {
            return Err(io::Error::other(format!(
                "{} moved meanwhile",
                path.display()
            )));
        }
        self.files.push(Arc::new(file));
        Ok(number)
    }
}

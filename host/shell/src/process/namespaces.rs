//! Linux. A network namespace with only a loopback, which several commands join.

use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::process::Stdio;

use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::Command;

/// The namespaces last for as long as these files are open, with no process in them.
#[derive(Debug)]
pub(crate) struct Namespaces {
    /// The one that owns `net`, unless the daemon is in it already.
    user: Option<File>,
    net: File,
}

impl Namespaces {
    /// bubblewrap makes them, since some systems let no other program do so.
    pub async fn make(bubblewrap: &Path) -> io::Result<Self> {
        let mut maker = Command::new(bubblewrap)
            .args(["--unshare-user-try", "--unshare-net", "--ro-bind", "/", "/"])
            .args(["--", "/bin/sh", "-c", "echo $$; read end"])
            .env_clear()
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .kill_on_drop(true)
            .spawn()?;
        let mut pid = String::new();
        if let Some(output) = &mut maker.stdout {
            BufReader::new(output).read_line(&mut pid).await?;
        }
        let opened = pid.trim().parse().ok().map(Self::of_process);
        // This closes its input, which ends it.
        let ended = maker.wait_with_output().await?;
        opened.unwrap_or_else(|| {
            let reason = String::from_utf8_lossy(&ended.stderr);
            Err(io::Error::other(reason.trim().to_owned()))
        })
    }

    fn of_process(pid: u32) -> io::Result<Self> {
        let open = |kind| File::open(format!("/proc/{pid}/ns/{kind}"));
        let user = open("user")?;
        let is_ours = user.metadata()?.ino() == std::fs::metadata("/proc/self/ns/user")?.ino();
        Ok(Self {
            user: (!is_ours).then_some(user),
            net: open("net")?,
        })
    }

    /// Moves this process into them. It is safe between `fork` and `exec`.
    pub(super) fn join(&self) -> io::Result<()> {
        for namespace in self.user.iter().chain([&self.net]) {
            // SAFETY: it takes plain numbers, and the file is open.
            if unsafe { libc::setns(namespace.as_raw_fd(), 0) } != 0 {
                return Err(io::Error::last_os_error());
            }
        }
        Ok(())
    }
}

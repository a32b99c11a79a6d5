//! A long-lived program that is spoken to over pipes, such as a plugin or a tunnel.

use std::io;
use std::path::PathBuf;
use std::process::{ExitStatus, Stdio};
use std::sync::Arc;
use std::time::Duration;

use tokio::process::{Child, ChildStderr, ChildStdin, ChildStdout};

use crate::Sandbox;
use crate::process::{Launch, Signal, Tree, Trees};
use crate::sandbox::ForbiddenPointers;

/// How long a helper has to save its state after a request to terminate.
const TERMINATE_GRACE: Duration = Duration::from_secs(1);

#[derive(Clone, Debug, Default)]
pub struct HelperSpec {
    /// A path, or a name to find on the login `PATH`. No shell reads it.
    pub program: String,
    pub args: Vec<String>,
    /// Added to the login environment.
    pub env: Vec<(String, String)>,
    /// The home folder by default.
    pub cwd: Option<PathBuf>,
    /// With one, it also has the environment of a command.
    pub sandbox: Option<Box<Sandbox>>,
}

/// Both outputs must be read, or the program stalls once a pipe is full.
#[derive(Debug)]
pub struct Helper {
    pub stdin: ChildStdin,
    pub stdout: ChildStdout,
    pub stderr: ChildStderr,
    pub process: HelperProcess,
}

/// Dropping this kills the helper and all that it started.
#[derive(Debug)]
pub struct HelperProcess {
    child: Child,
    tree: Arc<Tree>,
    pub(crate) pointers: ForbiddenPointers,
}

impl Helper {
    pub(crate) fn start(launch: Launch, trees: &Trees) -> io::Result<Self> {
        let (mut child, tree) =
            launch.spawn(trees, [Stdio::piped(), Stdio::piped(), Stdio::piped()])?;
        match (child.stdin.take(), child.stdout.take(), child.stderr.take()) {
            (Some(stdin), Some(stdout), Some(stderr)) => Ok(Self {
                stdin,
                stdout,
                stderr,
                process: HelperProcess {
                    child,
                    tree,
                    pointers: ForbiddenPointers::default(),
                },
            }),
            _ => Err(io::ErrorKind::BrokenPipe.into()),
        }
    }
}

impl HelperProcess {
    pub fn pid(&self) -> u32 {
        self.tree.pid()
    }

    /// Waits for the program itself to exit. Safe to cancel and to call again.
    pub async fn wait(&mut self) -> io::Result<ExitStatus> {
        self.child.wait().await
    }

    /// Asks the program to terminate, then kills whatever is left of its tree.
    pub async fn stop(mut self) {
        self.tree
            .end(Signal::Terminate, TERMINATE_GRACE, self.child.wait())
            .await;
        self.tree.release();
        let _ = tokio::time::timeout(TERMINATE_GRACE, self.child.wait()).await;
    }
}

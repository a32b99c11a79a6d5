//! Starts a process as the root of a tree that can be killed whole.

use std::ffi::OsString;
use std::io;
use std::path::PathBuf;
use std::pin::Pin;
use std::process::{ExitStatus, Stdio};
use std::sync::Arc;

use tokio::io::{AsyncRead, AsyncWrite};
use tokio::process::{Child, ChildStdout, Command};

use crate::Environment;

#[cfg(any(windows, test))]
mod conpty;
mod effort;
#[cfg(target_os = "linux")]
mod inheritance;
#[cfg(unix)]
mod ledger;
#[cfg(target_os = "linux")]
mod namespaces;
#[cfg(unix)]
mod table;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

#[cfg(target_os = "linux")]
pub(crate) use {inheritance::Inheritance, namespaces::Namespaces};

pub use effort::Effort;
#[cfg(unix)]
pub(crate) use unix::{Tree, Trees};
#[cfg(windows)]
pub(crate) use windows::{Tree, Trees};

/// The size of a terminal, in rows and columns.
const TERMINAL_SIZE: (u16, u16) = (24, 80);

pub(crate) type Reader = Box<dyn AsyncRead + Send + Unpin>;
pub(crate) type Writer = Box<dyn AsyncWrite + Send + Unpin>;

/// How a command's input and output are connected.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wiring {
    /// No input. Both outputs share one pipe, so their order is exact.
    Merged,
    /// No input, and a pipe for each output.
    Split,
    /// A terminal, which also takes input.
    Terminal,
}

/// How a tree is asked to end before it is killed.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Signal {
    Interrupt,
    Terminate,
}

#[derive(Debug)]
pub(crate) struct Launch {
    pub program: PathBuf,
    pub args: Vec<OsString>,
    /// The unquoted end of a Windows command line.
    pub verbatim: Option<String>,
    pub cwd: PathBuf,
    pub environment: Environment,
    /// Whether the output stays open for exactly as long as any process of the tree lives.
    #[cfg(unix)]
    pub output_spans_tree: bool,
    #[cfg(target_os = "linux")]
    pub inheritance: Inheritance,
}

pub(crate) struct Started {
    pub tree: Arc<Tree>,
    /// The exit code of the root process.
    pub exit: Pin<Box<dyn Future<Output = i32> + Send>>,
    pub stdout: Reader,
    pub stderr: Option<Reader>,
    /// A terminal's keyboard.
    pub input: Option<Writer>,
}

impl Launch {
    pub fn new(
        program: PathBuf,
        args: Vec<OsString>,
        cwd: PathBuf,
        environment: Environment,
    ) -> Self {
        Self {
            program,
            args,
            verbatim: None,
            cwd,
            environment,
            #[cfg(unix)]
            output_spans_tree: false,
            #[cfg(target_os = "linux")]
            inheritance: Default::default(),
        }
    }

    pub fn start(self, trees: &Trees, wiring: Wiring) -> io::Result<Started> {
        if wiring == Wiring::Terminal {
            return trees.spawn_in_terminal(&self);
        }
        let (stdout, stdout_end) = pipe()?;
        let (stderr, stderr_end) = if wiring == Wiring::Split {
            pipe().map(|(reader, end)| (Some(reader), end))?
        } else {
            (None, stdout_end.try_clone()?)
        };
        let (child, tree) =
            self.spawn(trees, [Stdio::null(), stdout_end.into(), stderr_end.into()])?;
        Ok(Started {
            tree,
            exit: Box::pin(exit_code(child)),
            stdout,
            stderr,
            input: None,
        })
    }

    pub fn spawn(self, trees: &Trees, stdio: [Stdio; 3]) -> io::Result<(Child, Arc<Tree>)> {
        let [stdin, stdout, stderr] = stdio;
        let mut command = self.command();
        command.stdin(stdin).stdout(stdout).stderr(stderr);
        trees.spawn(command, &self)
    }

    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        command
            .args(&self.args)
            .current_dir(&self.cwd)
            .env_clear()
            .envs(self.environment.iter());
        if let Some(verbatim) = &self.verbatim {
            #[cfg(windows)]
            command.raw_arg(verbatim);
            #[cfg(unix)]
            command.arg(verbatim);
        }
        #[cfg(target_os = "linux")]
        self.inheritance.hand_to(&mut command);
        command
    }
}

fn pipe() -> io::Result<(Reader, io::PipeWriter)> {
    let (reader, writer) = io::pipe()?;
    #[cfg(unix)]
    let reader = std::os::fd::OwnedFd::from(reader);
    #[cfg(windows)]
    let reader = std::os::windows::io::OwnedHandle::from(reader);
    Ok((Box::new(ChildStdout::from_std(reader.into())?), writer))
}

async fn exit_code(mut child: Child) -> i32 {
    child.wait().await.ok().and_then(shell_code).unwrap_or(-1)
}

fn shell_code(status: ExitStatus) -> Option<i32> {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        return Some(128 + signal);
    }
    status.code()
}

//! Process trees on Unix: a process group, and a mark in the environment for those who leave it.

use std::collections::HashSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, RandomState};
use std::io;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use rustix::process::{self, Pid};
use tokio::process::{Child, Command};
use tokio::task::spawn_blocking;

use super::ledger::{Ledger, LedgerLine};
use super::table::{self, MARK_VARIABLE, Root};
use super::{Effort, Launch, Signal, Started, TERMINAL_SIZE, exit_code};

/// Starts trees, and keeps the ledger of those that run.
#[derive(Debug)]
pub(crate) struct Trees {
    ledger: Option<Arc<Ledger>>,
    /// The upper half of every mark. It follows from the ledger's path, and so outlasts a restart.
    family: u32,
}

impl Trees {
    pub fn open(path: &Path) -> Self {
        keep_ignored_signals_from_children();
        let ledger = Ledger::open(path, table::kill_abandoned).inspect_err(|error| {
            tracing::warn!(?path, %error, "jobs that a crash leaves behind will not be found");
        });
        let family = BuildHasherDefault::<DefaultHasher>::new().hash_one(path) as u32;
        let ledger = ledger.ok().map(Arc::new);
        Self { ledger, family }
    }

    /// Whether the process stems from one of these trees, even one that has been let go.
    pub fn have_started(&self, pid: u32) -> bool {
        table::stems_from_here(pid, |mark| mark >> 32 == u64::from(self.family))
    }

    fn new_mark(&self) -> u64 {
        u64::from(self.family) << 32 | RandomState::new().hash_one(()) >> 32
    }

    /// Sets no `pre_exec` hook, so that std uses `posix_spawn`, whose cost does not grow with the
    /// daemon's memory as that of `fork` does.
    pub(super) fn spawn(
        &self,
        mut command: Command,
        launch: &Launch,
    ) -> io::Result<(Child, Arc<Tree>)> {
        let mark = self.new_mark();
        let child = command
            .env(MARK_VARIABLE, mark.to_string())
            .process_group(0)
            .spawn()?;
        let tree = self.adopt(&child, mark, launch)?;
        Ok((child, tree))
    }

    pub(super) fn spawn_in_terminal(&self, launch: &Launch) -> io::Result<Started> {
        let (terminal, far_end) = pty_process::open().map_err(io::Error::other)?;
        let (rows, columns) = TERMINAL_SIZE;
        terminal
            .resize(pty_process::Size::new(rows, columns))
            .map_err(io::Error::other)?;
        let mark = self.new_mark();
        let child = pty_process::Command::from(launch.command())
            .env(MARK_VARIABLE, mark.to_string())
            .spawn(far_end)
            .map_err(io::Error::other)?;
        let tree = self.adopt(&child, mark, launch)?;
        let (screen, keyboard) = terminal.into_split();
        Ok(Started {
            tree,
            exit: Box::pin(exit_code(child)),
            stdout: Box::new(screen),
            stderr: None,
            input: Some(Box::new(keyboard)),
        })
    }

    fn adopt(&self, child: &Child, mark: u64, launch: &Launch) -> io::Result<Arc<Tree>> {
        let leader = child.id().and_then(|id| Pid::from_raw(id.cast_signed()));
        let root = Root::started_now(leader.ok_or(io::ErrorKind::NotFound)?, mark);
        Ok(Arc::new(Tree {
            root,
            output_spans_tree: launch.output_spans_tree,
            released: AtomicBool::new(false),
            _ledger_line: self.ledger.as_ref().map(|ledger| ledger.note(root)),
        }))
    }
}

/// A program started with `&` or `nohup` ignores some signals, and so would all that it starts: no
/// command could get Ctrl-C. A handler that does nothing is the same to us, and is not inherited.
fn keep_ignored_signals_from_children() {
    extern "C" fn nothing(_: libc::c_int) {}
    use libc::{SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    for signal in [SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM] {
        // SAFETY: zeroes are a valid `sigaction`, and the handler touches nothing.
        unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            libc::sigaction(signal, std::ptr::null(), &mut action);
            if action.sa_sigaction == libc::SIG_IGN {
                libc::signal(signal, nothing as *const () as libc::sighandler_t);
            }
        }
    }
}

/// A process and all that it started. Killed on drop, unless released.
#[derive(Debug)]
pub(crate) struct Tree {
    root: Root,
    output_spans_tree: bool,
    released: AtomicBool,
    _ledger_line: Option<LedgerLine>,
}

impl Tree {
    pub fn pid(&self) -> u32 {
        self.root.leader.as_raw_pid().cast_unsigned()
    }

    /// Whether the group still has a process, given that its output is closed. One that left the
    /// group as well, as a build daemon does, meant to outlive the command and is let go.
    pub async fn is_alive(&self) -> bool {
        let leader = self.root.leader;
        !self.output_spans_tree
            && process::test_kill_process_group(leader).is_ok()
            && spawn_blocking(move || table::group_runs(leader))
                .await
                .unwrap_or(false)
    }

    /// Signals the group, waits up to `grace` for `ended`, then kills every process of the tree.
    pub async fn end(&self, signal: Signal, grace: Duration, ended: impl Future) {
        let root = self.root;
        // Listed first: once a parent has exited, nothing may tie its children to the tree.
        let known = spawn_blocking(move || table::members(root, &HashSet::new())).await;
        let signal = match signal {
            Signal::Interrupt => process::Signal::INT,
            Signal::Terminate => process::Signal::TERM,
        };
        let _ = process::kill_process_group(root.leader, signal);
        let _ = tokio::time::timeout(grace, ended).await;
        let _ = spawn_blocking(move || table::kill(root, known.unwrap_or_default())).await;
    }

    pub fn effort(&self) -> Effort {
        table::effort(self.root)
    }

    pub fn release(&self) {
        self.released.store(true, Ordering::Relaxed);
    }
}

impl Drop for Tree {
    fn drop(&mut self) {
        if !*self.released.get_mut() {
            table::kill(self.root, HashSet::new());
        }
    }
}

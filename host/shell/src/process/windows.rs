//! Process trees on Windows: a Job Object, which the system ends when its last handle closes. So a
//! daemon that is killed leaves nothing behind, and needs no ledger.

use std::io;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle, RawHandle};
use std::path::Path;
use std::ptr;
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::time::Duration;

use portable_pty::{CommandBuilder, PtySize};
use tokio::process::{Child, Command};
use windows_sys::Win32::Foundation::{HANDLE, NTSTATUS};
use windows_sys::Win32::System::JobObjects::{
    AssignProcessToJobObject, CreateJobObjectW, JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE,
    JOBOBJECT_BASIC_ACCOUNTING_INFORMATION, JOBOBJECT_EXTENDED_LIMIT_INFORMATION,
    JobObjectBasicAccountingInformation, JobObjectExtendedLimitInformation,
    QueryInformationJobObject, SetInformationJobObject, TerminateJobObject,
};
use windows_sys::Win32::System::Threading::{CREATE_NO_WINDOW, CREATE_SUSPENDED};

use super::{Effort, Launch, Signal, Started, TERMINAL_SIZE, conpty};

/// The hidden console's host is in the job too, and exits a moment after the shell.
const SETTLE_STEP: Duration = Duration::from_millis(2);
const SETTLE_STEPS: usize = 25;

#[link(name = "ntdll", kind = "raw-dylib")]
unsafe extern "system" {
    /// std keeps no handle on a child's first thread, which `ResumeThread` would need.
    fn NtResumeProcess(process: HANDLE) -> NTSTATUS;
}

#[derive(Debug)]
pub(crate) struct Trees(Mutex<Vec<Weak<Tree>>>);

impl Trees {
    pub fn open(_ledger: &Path) -> Self {
        Self(Mutex::default())
    }

    /// Whether the process is in one of these trees. One that has gone may have been, and counts.
    pub fn have_started(&self, pid: u32) -> bool {
        use windows_sys::Win32::System::JobObjects::IsProcessInJob;
        use windows_sys::Win32::System::Threading::{
            OpenProcess, PROCESS_QUERY_LIMITED_INFORMATION,
        };
        // SAFETY: it takes plain numbers.
        let process = unsafe { OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION, 0, pid) };
        if process.is_null() {
            return true;
        }
        // SAFETY: the handle is new and has no other owner.
        let process = unsafe { OwnedHandle::from_raw_handle(process) };
        let trees = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        trees.iter().filter_map(Weak::upgrade).any(|tree| {
            let (job, mut is_in) = (tree.job.as_raw_handle(), 0);
            // SAFETY: both handles are open.
            unsafe { IsProcessInJob(process.as_raw_handle(), job, &mut is_in) == 0 || is_in != 0 }
        })
    }

    fn adopt(&self, process: RawHandle, pid: u32) -> io::Result<Arc<Tree>> {
        let tree = Tree::around(process, pid)?;
        let mut trees = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        trees.retain(|earlier| earlier.strong_count() > 0);
        trees.push(Arc::downgrade(&tree));
        Ok(tree)
    }

    /// The process starts suspended, so it has no child before it is in the job.
    pub(super) fn spawn(&self, mut command: Command, _: &Launch) -> io::Result<(Child, Arc<Tree>)> {
        let child = command
            .creation_flags(CREATE_NO_WINDOW | CREATE_SUSPENDED)
            .kill_on_drop(true)
            .spawn()?;
        let (process, pid) = child
            .raw_handle()
            .zip(child.id())
            .ok_or(io::ErrorKind::NotFound)?;
        let tree = self.adopt(process, pid)?;
        // SAFETY: `child` keeps the handle open.
        match unsafe { NtResumeProcess(process) } {
            0.. => Ok((child, tree)),
            status => Err(io::Error::other(format!(
                "resuming it failed with status {status:#x}"
            ))),
        }
    }

    pub(super) fn spawn_in_terminal(&self, launch: &Launch) -> io::Result<Started> {
        let (rows, cols) = TERMINAL_SIZE;
        let size = PtySize {
            rows,
            cols,
            ..PtySize::default()
        };
        let console = portable_pty::native_pty_system()
            .openpty(size)
            .map_err(io::Error::other)?;
        let (stdout, input) = conpty::bridge(
            console
                .master
                .try_clone_reader()
                .map_err(io::Error::other)?,
            console.master.take_writer().map_err(io::Error::other)?,
        )?;
        let mut command = CommandBuilder::new(&launch.program);
        command.args(&launch.args);
        command.cwd(&launch.cwd);
        command.env_clear();
        for (name, value) in launch.environment.iter() {
            command.env(name, value);
        }
        let mut child = console
            .slave
            .spawn_command(command)
            .map_err(io::Error::other)?;
        let process = child.as_raw_handle().zip(child.process_id());
        let (process, pid) = process.ok_or(io::ErrorKind::NotFound)?;
        let tree = self
            .adopt(process, pid)
            .inspect_err(|_| drop(child.kill()))?;
        let master = console.master;
        let waiter = tokio::task::spawn_blocking(move || {
            let code = child
                .wait()
                .map_or(-1, |status| status.exit_code().cast_signed());
            // The output ends only when the console is closed.
            drop(master);
            code
        });
        let exit = Box::pin(async { waiter.await.unwrap_or(-1) });
        Ok(Started {
            tree,
            exit,
            stdout,
            stderr: None,
            input: Some(input),
        })
    }
}

/// A process and all that it started. Killed on drop.
#[derive(Debug)]
pub(crate) struct Tree {
    job: OwnedHandle,
    pid: u32,
}

impl Tree {
    fn around(process: RawHandle, pid: u32) -> io::Result<Arc<Self>> {
        // SAFETY: both arguments are optional.
        let job = unsafe { CreateJobObjectW(ptr::null(), ptr::null()) };
        if job.is_null() {
            return Err(io::Error::last_os_error());
        }
        // SAFETY: the handle is new and has no other owner.
        let tree = Self {
            job: unsafe { OwnedHandle::from_raw_handle(job) },
            pid,
        };
        let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
        limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE;
        let (class, size) = (
            JobObjectExtendedLimitInformation,
            size_of_val(&limits) as u32,
        );
        // SAFETY: both handles are open, and `limits` has the type and size that `class` names.
        let assigned = unsafe {
            SetInformationJobObject(job, class, (&raw const limits).cast(), size) != 0
                && AssignProcessToJobObject(job, process) != 0
        };
        if assigned {
            Ok(Arc::new(tree))
        } else {
            Err(io::Error::last_os_error())
        }
    }

    pub fn pid(&self) -> u32 {
        self.pid
    }

    pub async fn is_alive(&self) -> bool {
        for _ in 0..SETTLE_STEPS {
            if self.active_processes() == 0 {
                return false;
            }
            tokio::time::sleep(SETTLE_STEP).await;
        }
        true
    }

    pub fn effort(&self) -> Effort {
        let counts = self.accounts();
        let hundreds_of_nanos = (counts.TotalUserTime + counts.TotalKernelTime).unsigned_abs();
        Effort {
            processor_time: Duration::from_micros(hundreds_of_nanos / 10),
            ..Effort::default()
        }
    }

    fn active_processes(&self) -> u32 {
        self.accounts().ActiveProcesses
    }

    fn accounts(&self) -> JOBOBJECT_BASIC_ACCOUNTING_INFORMATION {
        let mut counts = JOBOBJECT_BASIC_ACCOUNTING_INFORMATION::default();
        let (class, size) = (
            JobObjectBasicAccountingInformation,
            size_of_val(&counts) as u32,
        );
        let job = self.job.as_raw_handle();
        // SAFETY: the handle is open, and `counts` has the type and size that `class` names.
        unsafe {
            QueryInformationJobObject(job, class, (&raw mut counts).cast(), size, ptr::null_mut())
        };
        counts
    }

    /// Kills at once, with the code that Unix would give: there is no signal to ask with.
    pub async fn end(&self, signal: Signal, _grace: Duration, _ended: impl Future) {
        let code = match signal {
            Signal::Interrupt => 130,
            Signal::Terminate => 143,
        };
        // SAFETY: the handle is open.
        unsafe { TerminateJobObject(self.job.as_raw_handle(), code) };
    }

    /// Nothing to do: a job is released only when it is empty.
    pub fn release(&self) {}
}

#[cfg(test)]
#[path = "windows_tests.rs"]
mod tests;

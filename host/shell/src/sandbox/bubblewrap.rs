//! Linux. bubblewrap gives the command its own view of files, processes and the network. Unix
//! sockets pass through a read-only mount, so a seccomp filter keeps it from making any.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

use seccompiler::{
    BackendError, BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition,
    SeccompFilter, SeccompRule,
};

use super::Unavailable;
use super::layout::{Access, Layout};
use crate::process::Launch;
use crate::{Environment, Wiring};

pub(super) const NAME: &str = "bubblewrap";
/// Looked at before the `PATH`, which may have a folder that confined commands can write.
const SYSTEM_PROGRAM: &str = "/usr/bin/bwrap";
/// Set in the number of a system call made through the x32 interface.
const X32_BIT: i64 = 0x4000_0000;
/// The bits of a socket's type that are not flags.
const SOCKET_TYPE_MASK: u64 = 0xf;

pub(super) fn find(environment: &Environment) -> Result<PathBuf, Unavailable> {
    let system = Some(PathBuf::from(SYSTEM_PROGRAM)).filter(|path| path.is_file());
    system
        .or_else(|| environment.which_installed("bwrap"))
        .ok_or(Unavailable::NoBubblewrap)
}

pub(super) fn wrap(program: &Path, layout: &Layout, launch: &mut Launch, wiring: Wiring) {
    let mut args: Vec<OsString> = Vec::new();
    let mut add = |option: &str, paths: &[&Path]| {
        args.push(option.into());
        args.extend(paths.iter().map(Into::into));
    };
    let root = Path::new("/");
    add(
        if layout.rules.get(root) == Some(&Access::Write) {
            "--bind"
        } else {
            "--ro-bind"
        },
        &[root, root],
    );
    add("--dev", &["/dev".as_ref()]);
    add("--proc", &["/proc".as_ref()]);
    let mut emptied = Vec::new();
    for (path, access) in layout.rules.iter().filter(|(path, _)| *path != root) {
        match access {
            Access::Write => add("--bind", &[path, path]),
            Access::Read | Access::Pipes => add("--ro-bind", &[path, path]),
            Access::None if path.is_dir() => {
                add("--tmpfs", &[path]);
                emptied.push(path);
            }
            Access::None => add("--ro-bind", &["/dev/null".as_ref(), path]),
        }
    }
    // Last, since a worktree's mount point may have to be made in one of them.
    for path in emptied {
        add("--remount-ro", &[path]);
    }
    add("--chdir", &[&launch.cwd]);
    args.extend(["--unshare-pid", "--unshare-ipc", "--cap-drop", "ALL"].map(Into::into));
    args.extend((!layout.network).then(|| "--unshare-net".into()));
    args.push("--".into());

    let shell = std::mem::replace(&mut launch.program, program.to_owned());
    if wiring == Wiring::Terminal && env_sets_signals() {
        // Ctrl-C goes to all in the terminal's group, and must end the command, not its sandbox.
        args.splice(..0, ["--ignore-signal=INT,QUIT".into(), program.into()]);
        args.extend([ENV, "--default-signal=INT,QUIT"].map(Into::into));
        launch.program = ENV.into();
    }
    args.push(shell.into());
    launch.args.splice(..0, args);
    // The first process of the namespace holds the output until the last has gone.
    launch.output_spans_tree = true;
}

const ENV: &str = "/usr/bin/env";

/// GNU's `env` does, BusyBox's does not.
fn env_sets_signals() -> bool {
    let mut trial = std::process::Command::new(ENV);
    trial
        .args(["--default-signal=INT", "true"])
        .output()
        .is_ok_and(|output| output.status.success())
}

/// Calls `spawn` on a thread that is under the filter, which its child inherits. Unlike a hook
/// between `fork` and `exec`, this leaves std free to use `posix_spawn`.
pub(super) fn restricted<T: Send>(spawn: impl FnOnce() -> io::Result<T> + Send) -> io::Result<T> {
    let runtime = tokio::runtime::Handle::current();
    let filtered = || {
        let _runtime = runtime.enter();
        seccompiler::apply_filter(&filter().map_err(io::Error::other)?)
            .map_err(io::Error::other)?;
        spawn()
    };
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().spawn_scoped(scope, filtered)?;
        thread
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

fn filter() -> Result<BpfProgram, BackendError> {
    let when = |argument, test, value: u64| {
        SeccompRule::new(vec![SeccompCondition::new(
            argument,
            SeccompCmpArgLen::Dword,
            test,
            value,
        )?])
    };
    let family = |family: i32| when(0, SeccompCmpOp::Eq, family as u64);
    let kind = |kind: i32| when(1, SeccompCmpOp::MaskedEq(SOCKET_TYPE_MASK), kind as u64);
    let mut denied = BTreeMap::from([
        (
            libc::SYS_socket,
            vec![family(libc::AF_UNIX)?, family(libc::AF_VSOCK)?],
        ),
        // A stream pair is only a pipe, but a datagram pair can be pointed at any address.
        (
            libc::SYS_socketpair,
            vec![kind(libc::SOCK_DGRAM)?, kind(libc::SOCK_RAW)?],
        ),
        // A ring makes sockets without the calls above.
        (libc::SYS_io_uring_setup, vec![]),
    ]);
    if cfg!(target_arch = "x86_64") {
        let twins: Vec<_> = denied.keys().map(|call| (call | X32_BIT, vec![])).collect();
        denied.extend(twins);
    }
    // Types into the terminal of a daemon that was started in one. Its type differs between C libraries.
    #[allow(clippy::unnecessary_cast)]
    denied.insert(
        libc::SYS_ioctl,
        vec![when(1, SeccompCmpOp::Eq, libc::TIOCSTI as u64)?],
    );
    let refuse = SeccompAction::Errno(libc::EPERM as u32);
    SeccompFilter::new(
        denied,
        SeccompAction::Allow,
        refuse,
        std::env::consts::ARCH.try_into()?,
    )?
    .try_into()
}

//! Unix sockets pass through a read-only mount, so on Linux a filter keeps a command from making any.

use std::collections::BTreeMap;
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Mutex, PoisonError, mpsc};

use seccompiler::{
    BackendError, BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition,
    SeccompFilter, SeccompRule,
};

/// Set in the number of a system call made through the x32 interface.
const X32_BIT: i64 = 0x4000_0000;
/// The bits of a socket's type that are not flags.
const SOCKET_TYPE_MASK: u64 = 0xf;

type Task = Box<dyn FnOnce() + Send>;

/// The thread stays, so that the kernel need not compile the filter again for each command.
static FILTERED_THREAD: Mutex<Option<mpsc::Sender<Task>>> = Mutex::new(None);

/// Calls `spawn` on a thread that is under the filter, which its child inherits. Unlike a hook
/// between `fork` and `exec`, this leaves std free to use `posix_spawn`.
pub(super) fn restricted<T: Send + 'static>(
    spawn: impl FnOnce() -> io::Result<T> + Send + 'static,
) -> io::Result<T> {
    let runtime = tokio::runtime::Handle::current();
    let (give, outcome) = mpsc::channel();
    let task = move || {
        let _runtime = runtime.enter();
        _ = give.send(catch_unwind(AssertUnwindSafe(spawn)));
    };
    let sent = filtered_thread()?.send(Box::new(task));
    sent.map_err(|error| io::Error::other(error.to_string()))?;
    let outcome = outcome.recv().map_err(io::Error::other)?;
    outcome.unwrap_or_else(|panic| resume_unwind(panic))
}

fn filtered_thread() -> io::Result<mpsc::Sender<Task>> {
    let mut thread = (FILTERED_THREAD.lock()).unwrap_or_else(PoisonError::into_inner);
    if let Some(thread) = &*thread {
        return Ok(thread.clone());
    }
    let program = filter().map_err(io::Error::other)?;
    let (sender, tasks) = mpsc::channel::<Task>();
    let (give, applied) = mpsc::channel();
    std::thread::Builder::new().spawn(move || {
        let outcome = seccompiler::apply_filter(&program);
        let is_filtered = outcome.is_ok();
        _ = give.send(outcome);
        if is_filtered {
            tasks.into_iter().for_each(|task| task());
        }
    })?;
    let applied = applied.recv().map_err(io::Error::other)?;
    applied.map_err(io::Error::other)?;
    Ok(thread.insert(sender).clone())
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

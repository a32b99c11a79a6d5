//! Reads the environment of the user's login shell. A browser started from a dock or a menu has
//! a `PATH` without the user's tools, and so has the daemon that it starts.

use std::ffi::OsStr;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use memchr::memmem;
use rustix::process::{Pid, Signal};
use tokio::io::{AsyncRead, AsyncReadExt};

use crate::{Environment, session};

/// Version managers such as nvm load in interactive shells only, so that kind is tried first. An
/// rc file that waits for a key or hands over to tmux fails it, and the second kind skips that file.
const ATTEMPTS: [(&[&str], Duration); 2] = [
    (&["-l", "-i", "-c"], Duration::from_secs(5)),
    (&["-l", "-c"], Duration::from_secs(3)),
];
/// Room for a talkative rc file and the largest environment that a program can be given.
const MAX_OUTPUT_BYTES: u64 = 8 << 20;
/// Valid in POSIX shells, fish and nushell. The marks are spelt in two parts so that they are not
/// found in an echo of the script itself.
const SCRIPT: &str = "/usr/bin/printf %s-begin tabhand-env; /usr/bin/env -0; \
    /usr/bin/printf %s TABHAND_UMASK=; /bin/sh -c umask; /usr/bin/printf %s-end tabhand-env";
/// The script gives the shell's umask as one more variable.
const UMASK: &str = "TABHAND_UMASK";
const BEGIN: &[u8] = b"tabhand-env-begin";
const END: &[u8] = b"tabhand-env-end";
/// These describe the shell that was asked, not the user's settings.
const OF_THAT_SHELL: [&str; 5] = ["PWD", "OLDPWD", "SHLVL", "_", UMASK];
/// What a login would have put in `SHELL`, for a daemon started without one.
const USUAL_SHELL: &str = if cfg!(target_os = "macos") {
    "/bin/zsh"
} else {
    "/bin/sh"
};

/// The login shell's environment and umask, or the session's if the shell does not answer in time.
/// Of `own`, the daemon's variables, only those that describe the session are passed on.
pub(crate) async fn read(own: &Environment) -> (Environment, u32) {
    let (mut session, umask) = (session::variables(own).await, session::umask());
    let shell = PathBuf::from(own.get("SHELL").unwrap_or(USUAL_SHELL.as_ref()));
    for (flags, limit) in ATTEMPTS {
        match ask(&shell, flags, &session, umask, limit).await {
            Ok(login) => {
                let set = (login.get(UMASK)).and_then(|text| session::parse_umask(text.to_str()?));
                return (merge(login, own), set.unwrap_or(umask));
            }
            Err(error) => tracing::warn!(?shell, ?flags, %error, "no login environment"),
        }
    }
    if let Some(path) = own.get("PATH") {
        session.set("PATH", path);
    }
    (session, umask)
}

async fn ask(
    shell: &Path,
    flags: &[&str],
    session: &Environment,
    umask: u32,
    limit: Duration,
) -> io::Result<Environment> {
    let mut command = tokio::process::Command::new(shell);
    command
        .args(flags)
        .arg(SCRIPT)
        .env_clear()
        .envs(session.iter());
    command
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::null());
    if let Some(home) = session.get("HOME").filter(|home| Path::new(home).is_dir()) {
        command.current_dir(home);
    }
    // Without a session of its own, an interactive shell would take over the terminal of a daemon
    // that runs in one.
    let detach = move || {
        session::set_umask(umask);
        Ok(rustix::process::setsid().map(drop)?)
    };
    // SAFETY: umask and setsid are async-signal-safe.
    unsafe { command.pre_exec(detach) };
    let mut child = command.spawn()?;
    let stdout = child.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?;
    let mut unanswered = KillGroup(child.id().and_then(|id| Pid::from_raw(id.cast_signed())));
    let answer = tokio::time::timeout(limit, listing(stdout))
        .await
        .map_err(io::Error::from);
    tokio::spawn(async move { child.wait().await });
    let environment = answer??;
    unanswered.0 = None;
    Ok(environment)
}

/// Ends a shell that hangs, also when the daemon stops first.
struct KillGroup(Option<Pid>);

impl Drop for KillGroup {
    fn drop(&mut self) {
        if let Some(group) = self.0 {
            let _ = rustix::process::kill_process_group(group, Signal::KILL);
        }
    }
}

/// Stops at the closing mark: an agent that an rc file started may hold the pipe open for ever.
async fn listing(stdout: impl AsyncRead + Unpin) -> io::Result<Environment> {
    let mut stdout = stdout.take(MAX_OUTPUT_BYTES);
    let mut output = Vec::new();
    loop {
        let searched = output.len().saturating_sub(END.len());
        if stdout.read_buf(&mut output).await? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        if let Some(end) = memmem::find(&output[searched..], END) {
            return parse(&output[..searched + end]).ok_or(io::ErrorKind::InvalidData.into());
        }
    }
}

fn parse(output: &[u8]) -> Option<Environment> {
    let listing = &output[memmem::find(output, BEGIN)? + BEGIN.len()..];
    let variables = listing.split(|byte| *byte == 0).filter_map(|entry| {
        let equals = memchr::memchr(b'=', entry)?;
        Some((
            OsStr::from_bytes(&entry[..equals]),
            OsStr::from_bytes(&entry[equals + 1..]),
        ))
    });
    Some(variables.collect::<Environment>()).filter(|found| found.get("PATH").is_some())
}

/// The folders of the daemon's own `PATH` go last, where they can shadow no program of the login's.
fn merge(mut login: Environment, own: &Environment) -> Environment {
    let mut folders = Vec::new();
    for path in [login.get("PATH"), own.get("PATH")].into_iter().flatten() {
        for folder in std::env::split_paths(path) {
            if !folders.contains(&folder) {
                folders.push(folder);
            }
        }
    }
    if let Ok(path) = std::env::join_paths(folders) {
        login.set("PATH", path);
    }
    for name in OF_THAT_SHELL {
        login.remove(name);
    }
    login
}

#[cfg(test)]
#[path = "login_tests.rs"]
mod tests;

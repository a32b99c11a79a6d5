//! What a login starts from, before the user's shell reads its files.
//!
//! One daemon serves every later chat, so what the terminal or the MCP client that happened to
//! start it had exported is left out.

use std::ffi::OsStr;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use crate::Environment;

/// These say who and where the user is, and no start-up file sets them.
const OF_THE_SESSION: [&str; 15] = [
    "HOME",
    "USER",
    "LOGNAME",
    "SHELL",
    "LANG",
    "LANGUAGE",
    "TZ",
    "TMPDIR",
    "DISPLAY",
    "WAYLAND_DISPLAY",
    "XAUTHORITY",
    "DBUS_SESSION_BUS_ADDRESS",
    "WSL_DISTRO_NAME",
    "WSL_INTEROP",
    "TABHAND_HOME",
];
const SESSION_PREFIX: &[u8] = b"XDG_";
const AGENT: &str = "SSH_AUTH_SOCK";
const SYSTEM_PATH: &str = "/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin";
const USUAL_UMASK: u32 = 0o022;
/// The session's manager answers within milliseconds, and the first command is waiting.
const MANAGER_WAIT: Duration = Duration::from_secs(1);

/// The variables that the system and the session's manager give to a login.
pub(crate) async fn variables(own: &Environment) -> Environment {
    let system = std::fs::read_to_string("/etc/environment").unwrap_or_default();
    combined(own, &(system + "\n" + &of_the_manager().await))
}

/// `listing` has a line `NAME=VALUE` for each variable that was published to the session.
fn combined(own: &Environment, listing: &str) -> Environment {
    let mut session = Environment::from_iter([("PATH", SYSTEM_PATH)]);
    // A terminal's agent may be a forwarded one that ends with it, so the session's own wins.
    if let Some(agent) = own.get(AGENT) {
        session.set(AGENT, agent);
    }
    for (name, value) in listing.lines().filter_map(|line| line.split_once('=')) {
        let is_name = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        // This is how systemd quotes a value with a space in it.
        let value = (value.strip_prefix("$'")).map_or(value, |rest| rest.trim_end_matches('\''));
        if is_name && !name.is_empty() && !value.is_empty() && !value.contains('\\') {
            session.set(name, value.trim_matches(['"', '\'']));
        }
    }
    let is_passed = |name: &OsStr| {
        OF_THE_SESSION.iter().any(|known| name == *known)
            || name.as_encoded_bytes().starts_with(SESSION_PREFIX)
    };
    for (name, value) in own.iter().filter(|(name, _)| is_passed(name)) {
        session.set(name, value);
    }
    session
}

async fn of_the_manager() -> String {
    if cfg!(target_os = "macos") {
        let mut launchctl = tokio::process::Command::new("/bin/launchctl");
        return format!(
            "{AGENT}={}",
            answer(launchctl.args(["getenv", AGENT])).await
        );
    }
    let runtime = format!("/run/user/{}", rustix::process::geteuid().as_raw());
    if !Path::new(&runtime).join("systemd/private").exists() {
        return String::new();
    }
    let mut systemctl = tokio::process::Command::new("systemctl");
    systemctl.args(["--user", "show-environment"]);
    answer(systemctl.env("XDG_RUNTIME_DIR", runtime)).await
}

async fn answer(command: &mut tokio::process::Command) -> String {
    let output = command.stdin(Stdio::null()).kill_on_drop(true).output();
    match tokio::time::timeout(MANAGER_WAIT, output).await {
        Ok(Ok(output)) => String::from_utf8_lossy(&output.stdout).into_owned(),
        _ => String::new(),
    }
}

/// The umask that the system gives to a login.
pub(crate) fn umask() -> u32 {
    let settings = std::fs::read_to_string("/etc/login.defs").unwrap_or_default();
    let mut values = (settings.lines()).filter_map(|line| line.trim().strip_prefix("UMASK"));
    values.find_map(parse_umask).unwrap_or(USUAL_UMASK)
}

pub(crate) fn parse_umask(text: &str) -> Option<u32> {
    // One that bars the owner would lock the daemon out of its own files.
    Some(u32::from_str_radix(text.trim(), 8).ok()? & 0o077)
}

/// Holds for this whole process, and so for its commands and for the files that it creates.
pub(crate) fn set_umask(mask: u32) {
    // SAFETY: this only sets a number, and may be called between `fork` and `exec`.
    unsafe { libc::umask(mask as libc::mode_t) };
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn takes_the_sessions_variables_and_leaves_the_starters() {
        let own = Environment::from_iter([
            ("HOME", "/home/me"),
            ("XDG_RUNTIME_DIR", "/run/user/7"),
            ("PATH", "/project/.venv/bin"),
            ("DATABASE_URL", "production"),
            (AGENT, "/tmp/forwarded"),
        ]);
        let listing = "# A=b\nPROXY=\"p\"\nHOME=/x\nTITLE=$'a b'\nSSH_AUTH_SOCK=/run/agent\n";
        let expected = Environment::from_iter([
            ("HOME", "/home/me"),
            ("XDG_RUNTIME_DIR", "/run/user/7"),
            ("PATH", SYSTEM_PATH),
            ("PROXY", "p"),
            ("TITLE", "a b"),
            (AGENT, "/run/agent"),
        ]);
        assert_eq!(combined(&own, listing), expected);
        let unpublished = combined(&own, "SSH_AUTH_SOCK=\n");
        assert_eq!(unpublished.get(AGENT), own.get(AGENT));
    }
}

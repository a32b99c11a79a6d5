//! Finds the user's desktop for a process that was started without its variables.
//!
//! MCP clients hand their servers only a few variables. The libraries that open the display read
//! the process's environment, so what is found here is meant for a process about to be started.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::process::Command;
use std::{env, fs};

const DISPLAYS: [&str; 2] = ["DISPLAY", "WAYLAND_DISPLAY"];
const COMPANIONS: [&str; 4] = [
    "XAUTHORITY",
    "XDG_SESSION_TYPE",
    "XDG_RUNTIME_DIR",
    "DBUS_SESSION_BUS_ADDRESS",
];
/// systemd answers within milliseconds, and a program's start is waiting.
const SYSTEMD_SECONDS: &str = "1";

type Variables = Vec<(OsString, OsString)>;

/// The SSH agent of the program that started this process, if it did not pass that on.
pub fn missing_agent() -> Option<(&'static str, OsString)> {
    const AGENT: &str = "SSH_AUTH_SOCK";
    let block = parents_block().filter(|_| env::var_os(AGENT).is_none())?;
    let mut entries = block.split(|&byte| byte == 0);
    let value =
        entries.find_map(|entry| entry.strip_prefix(AGENT.as_bytes())?.strip_prefix(b"="))?;
    Some((AGENT, OsStr::from_bytes(value).to_owned()))
}

/// The desktop's variables that this process lacks: as the program that started it has them, or
/// else as the desktop published them to systemd. An empty `DISPLAY` asks for none.
pub fn missing_variables() -> Variables {
    if DISPLAYS.iter().any(|name| env::var_os(name).is_some()) {
        return Vec::new();
    }
    let mut found = from_parent().or_else(from_systemd).unwrap_or_default();
    found.retain(|(name, _)| env::var_os(name).is_none());
    found
}

fn parents_block() -> Option<Vec<u8>> {
    let parent = std::os::unix::process::parent_id();
    fs::read(format!("/proc/{parent}/environ")).ok()
}

fn from_parent() -> Option<Variables> {
    select(parents_block()?.split(|&byte| byte == 0))
}

fn from_systemd() -> Option<Variables> {
    let runtime = format!("/run/user/{}", fs::metadata("/proc/self").ok()?.uid());
    // Spares a machine without a user manager the cost of a process.
    fs::metadata(format!("{runtime}/systemd/private")).ok()?;
    let output = Command::new("timeout")
        .args([SYSTEMD_SECONDS, "systemctl", "--user", "show-environment"])
        .env("XDG_RUNTIME_DIR", runtime)
        .output()
        .ok()?;
    select(output.stdout.split(|&byte| byte == b'\n'))
}

/// The desktop's among `NAME=VALUE` entries, provided that they name a display.
fn select<'a>(entries: impl Iterator<Item = &'a [u8]>) -> Option<Variables> {
    let wanted = |entry: &[u8]| {
        DISPLAYS.iter().chain(&COMPANIONS).find_map(|name| {
            let value = entry.strip_prefix(name.as_bytes())?.strip_prefix(b"=")?;
            Some((OsString::from(name), OsStr::from_bytes(value).to_owned()))
        })
    };
    let found: Variables = entries.filter_map(wanted).collect();
    let is_display = |name: &OsString| DISPLAYS.iter().any(|display| name == display);
    found
        .iter()
        .any(|(name, _)| is_display(name))
        .then_some(found)
}

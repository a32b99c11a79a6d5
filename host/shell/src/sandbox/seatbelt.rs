//! macOS. A Seatbelt profile denies all that it does not name, so also Apple events, launchd jobs,
//! Launch Services and Unix sockets, by which a command could have another process act for it.

use std::ffi::OsString;
use std::path::Path;

use super::Network;
#[cfg(target_os = "macos")]
pub(super) use super::NoNamespaces as Namespaces;
use super::layout::{Access, Layout};
use crate::Wiring;
use crate::process::Launch;

const BASE: &str = r#"(version 1)
(deny default)
(allow file-read* process-exec process-fork sysctl-read user-preference-read)
(allow ipc-posix-sem ipc-posix-shm pseudo-tty)
(allow signal process-info* (target same-sandbox))
(allow iokit-open (iokit-registry-entry-class "RootDomainUserClient"))
(allow file-write-data file-ioctl
  (literal "/dev/null") (literal "/dev/zero") (literal "/dev/tty") (literal "/dev/ptmx")
  (literal "/dev/dtracehelper") (subpath "/dev/fd"))
(allow file-write* file-ioctl
  (require-all (regex #"^/dev/ttys[0-9]+$") (extension "com.apple.sandbox.pty")))
(allow mach-lookup
  (global-name "com.apple.system.opendirectoryd.libinfo")
  (global-name "com.apple.system.opendirectoryd.membership")
  (global-name "com.apple.system.notification_center")
  (global-name "com.apple.system.logger")
  (global-name "com.apple.logd")
  (global-name "com.apple.bsd.dirhelper")
  (global-name "com.apple.FSEvents")
  (global-name "com.apple.PowerManagement.control"))
"#;

/// The internet, name lookup and certificate checks.
const NETWORK: &str = r#"(allow system-socket)
(allow network-bind network-inbound (local ip "*:*"))
(allow network-outbound (remote ip "*:*") (literal "/private/var/run/mDNSResponder"))
(allow mach-lookup
  (global-name "com.apple.SecurityServer")
  (global-name "com.apple.networkd")
  (global-name "com.apple.ocspd")
  (global-name "com.apple.trustd.agent")
  (global-name "com.apple.SystemConfiguration.DNSConfiguration")
  (global-name "com.apple.SystemConfiguration.configd"))
"#;

/// Seatbelt can't tell one process's ports from another's, so these are all of the computer's.
const LOOPBACK: &str = r#"(allow network-bind network-inbound (local ip "localhost:*"))
(allow network-outbound (remote ip "localhost:*"))
"#;

/// The command's own terminal was opened outside the sandbox, so it lacks the extension above.
const TERMINAL: &str = "(allow file-ioctl (regex #\"^/dev/ttys[0-9]+$\"))\n";

#[cfg(target_os = "macos")]
pub(super) const NAME: &str = "Seatbelt";

#[cfg(target_os = "macos")]
pub(super) fn find(_: &crate::Environment) -> Result<std::path::PathBuf, super::Unavailable> {
    Ok("/usr/bin/sandbox-exec".into())
}

/// Makes `temp` writable, and the user's temporary folder, in which Apple's `git` and compilers
/// keep files whatever `TMPDIR` says. No other folder can take the place of `/tmp`.
#[cfg(target_os = "macos")]
pub(super) fn provide_temp(
    layout: &mut Layout,
    temp: std::path::PathBuf,
    _: &super::Sandbox,
    _: &Launch,
) -> std::io::Result<std::path::PathBuf> {
    for folder in user_temp().into_iter().chain([temp.clone()]) {
        layout.rules.entry(folder).or_insert(Access::Write);
    }
    Ok(temp)
}

#[cfg(target_os = "macos")]
fn user_temp() -> Option<std::path::PathBuf> {
    let mut name = [0_u8; libc::PATH_MAX as usize];
    // SAFETY: it writes at most as many bytes as it is told there are.
    unsafe {
        libc::confstr(
            libc::_CS_DARWIN_USER_TEMP_DIR,
            name.as_mut_ptr().cast(),
            name.len(),
        )
    };
    let name = std::ffi::CStr::from_bytes_until_nul(&name).ok()?;
    Path::new(name.to_str().ok()?).canonicalize().ok()
}

/// The profile says it all.
#[cfg(target_os = "macos")]
pub(super) fn restricted<T>(spawn: impl FnOnce() -> std::io::Result<T>) -> std::io::Result<T> {
    spawn()
}

/// Paths go in as parameters, so no name can be read as part of the profile. A later rule wins.
pub(super) fn wrap(
    program: &Path,
    layout: &Layout,
    launch: &mut Launch,
    wiring: Wiring,
) -> std::io::Result<()> {
    let mut profile = BASE.to_owned();
    profile += match layout.network {
        Network::Open => NETWORK,
        Network::Shared(_) => LOOPBACK,
        Network::Cut => "",
    };
    profile.extend((wiring == Wiring::Terminal).then_some(TERMINAL));
    let mut args = Vec::new();
    let mut pins = String::new();
    let rules = (layout.rules.iter()).map(|(path, access)| (path, Some(access)));
    for (index, (path, access)) in rules
        .chain(layout.pins.iter().map(|pin| (pin, None)))
        .enumerate()
    {
        let mut parameter = OsString::from(format!("-DP{index}="));
        parameter.push(path);
        args.push(parameter);
        let inside = format!("(subpath (param \"P{index}\"))");
        pins += &format!("(deny file-write-unlink (literal (param \"P{index}\")))\n");
        let Some(access) = access else { continue };
        profile += &match access {
            Access::Write => format!("(allow file-read* file-write* {inside})\n"),
            Access::Read => format!("(allow file-read* {inside})\n(deny file-write* {inside})\n"),
            Access::Pipes => format!(
                "(deny file-write* {inside})\n(allow file-read* file-write-data {inside})\n"
            ),
            // Names may still be looked up, on the way to a worktree inside.
            Access::None => format!(
                "(deny file-read* file-write* {inside})\n(allow file-read-metadata {inside})\n"
            ),
        };
    }
    let shell = std::mem::replace(&mut launch.program, program.to_owned());
    args.extend([
        "-p".into(),
        (profile + &pins).into(),
        "--".into(),
        shell.into(),
    ]);
    launch.args.splice(..0, args);
    Ok(())
}

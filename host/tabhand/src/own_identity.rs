//! Gives the daemon one identity for macOS's privacy permissions, whoever starts it.
//!
//! macOS charges Screen Recording and Accessibility to the program that is "responsible" for a
//! process, which is inherited: Terminal, a browser or an MCP client. A bare program's grants also
//! go by its path. So the daemon starts itself once more, from the installed copy, disclaiming
//! what it inherited.

use std::path::PathBuf;

use tabhand_ipc::Home;

/// Holds the id of the process that has done this already. An id, unlike a flag, means nothing
/// to a daemon that one of its commands starts.
const DONE_VARIABLE: &str = "TABHAND_OWN_IDENTITY";

/// Replaces this process and keeps its id. It returns where there is nothing to do. Call it
/// before any thread starts.
pub fn assume(home: &Home) {
    let pid = std::process::id().to_string();
    if !cfg!(target_os = "macos") || std::env::var(DONE_VARIABLE).is_ok_and(|done| done == pid) {
        return;
    }
    if let Ok(own) = std::env::current_exe() {
        let mark = (DONE_VARIABLE.into(), pid.into());
        let others = std::env::vars_os().filter(|(name, _)| name != DONE_VARIABLE);
        let error = tabhand_ipc::exec_disclaiming(&program(home, own), others.chain([mark]));
        eprintln!("The daemon has the permissions of the program that started it: {error}");
    }
}

/// Another build must run as itself, since it was started to speak its own version of the wire.
fn program(home: &Home, own: PathBuf) -> PathBuf {
    match home.binary() {
        installed if tabhand_installer::is_same_build(&own, &installed) => installed,
        _ => own,
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::fs;
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    #[test]
    fn the_installed_copy_runs_only_if_it_is_the_same_build() {
        let folder = tempfile::tempdir().unwrap();
        let (home, own) = (Home::at(folder.path()), folder.path().join("download"));
        fs::write(&own, "build 1").unwrap();
        assert_eq!(program(&home, own.clone()), own);
        fs::create_dir(home.bin_dir()).unwrap();
        fs::write(home.binary(), "build 2").unwrap();
        fs::set_permissions(home.binary(), fs::Permissions::from_mode(0o700)).unwrap();
        assert_eq!(program(&home, own.clone()), own);
        fs::write(home.binary(), "build 1").unwrap();
        assert_eq!(program(&home, own), home.binary());
    }
}

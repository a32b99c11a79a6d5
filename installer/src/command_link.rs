//! Lets the user type `tabhand` when no package put it on their `PATH`.

use std::fs;
use std::path::{Path, PathBuf};

use tabhand_ipc::Home;

use crate::Machine;

fn path(machine: &Machine) -> PathBuf {
    machine.user_dir.join(".local/bin/tabhand")
}

/// The link to make, if any. A home that `TABHAND_HOME` chose keeps all its files in one folder,
/// a file of the user's is never replaced, and Windows needs special rights for links.
pub fn wanted(home: &Home, machine: &Machine) -> Option<PathBuf> {
    let link = path(machine);
    let is_usual = Home::usual().is_ok_and(|usual| usual == *home);
    let is_free = fs::symlink_metadata(&link).is_err();
    (cfg!(unix) && is_usual && is_free && which::which("tabhand").is_err()).then_some(link)
}

/// A convenience: where it cannot be made, the user is shown the binary's whole path instead.
pub fn create(link: &Path, home: &Home) {
    let _ = link.parent().map(fs::create_dir_all);
    #[cfg(unix)]
    let _ = std::os::unix::fs::symlink(home.binary(), link);
    #[cfg(not(unix))]
    let _ = home;
}

pub fn existing(home: &Home, machine: &Machine) -> Option<PathBuf> {
    Some(path(machine)).filter(|link| fs::read_link(link).is_ok_and(|to| to == home.binary()))
}

pub fn missing_from_path(home: &Home, machine: &Machine) -> Option<PathBuf> {
    let command = existing(home, machine).unwrap_or_else(|| home.binary());
    command
        .parent()
        .filter(|_| which::which("tabhand").is_err())
        .map(Into::into)
}

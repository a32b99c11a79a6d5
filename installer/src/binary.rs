//! The copy of the program that browsers start.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};

use crate::disk;
use crate::error::{InstallError, cannot};

/// Large enough that comparing two binaries is bound by the disk.
const COMPARE_BYTES: usize = 256 * 1024;

pub fn is_same(one: &Path, other: &Path) -> bool {
    same_content(one, other).unwrap_or(false) && is_executable(other)
}

fn same_content(one: &Path, other: &Path) -> io::Result<bool> {
    let open = |path| File::open(path).map(|file| BufReader::with_capacity(COMPARE_BYTES, file));
    let (mut one, mut other) = (open(one)?, open(other)?);
    loop {
        let (left, right) = (one.fill_buf()?, other.fill_buf()?);
        let shared = left.len().min(right.len());
        if shared == 0 || left[..shared] != right[..shared] {
            return Ok(left.is_empty() && right.is_empty());
        }
        one.consume(shared);
        other.consume(shared);
    }
}

/// Replaces `target` by a rename, which spares the processes that run the old one.
pub fn install(source: &Path, target: &Path) -> Result<(), InstallError> {
    let staged = disk::stage(target, File::open(source).map_err(cannot("read", source))?)?;
    make_executable(&staged)
        .and_then(|()| tabhand_files::flush(&staged))
        .map_err(cannot("write", target))?;
    // Linux refuses to start a file that is open for writing.
    drop(staged);
    if cfg!(windows) && target.exists() {
        set_aside(target)?;
    }
    fs::rename(disk::staging_path(target), target).map_err(cannot("replace", target))
}

/// Windows lets a running program be renamed, but neither replaced nor removed.
fn set_aside(target: &Path) -> Result<(), InstallError> {
    let mut names = (1..).map(|number| target.with_added_extension(format!("old{number}")));
    let free = names.find(|name| !name.exists()).unwrap_or_default();
    fs::rename(target, free).map_err(cannot("replace", target))
}

/// Removes earlier and half-written copies. One that still runs stays until the next time.
pub fn sweep(target: &Path) {
    let _ = fs::remove_file(disk::staging_path(target));
    for leftover in set_aside_earlier(target) {
        let _ = fs::remove_file(leftover);
    }
}

fn set_aside_earlier(target: &Path) -> Vec<PathBuf> {
    disk::with_namesakes(&target.with_added_extension("old"))
}

#[cfg(unix)]
fn make_executable(file: &File) -> io::Result<()> {
    use std::os::unix::fs::PermissionsExt;
    file.set_permissions(fs::Permissions::from_mode(0o755))
}

#[cfg(not(unix))]
fn make_executable(_: &File) -> io::Result<()> {
    Ok(())
}

#[cfg(unix)]
fn is_executable(path: &Path) -> bool {
    rustix::fs::access(path, rustix::fs::Access::EXEC_OK).is_ok()
}

#[cfg(not(unix))]
fn is_executable(_: &Path) -> bool {
    true
}

#[cfg(not(windows))]
pub fn remove(target: &Path) -> Result<(), InstallError> {
    disk::remove(target)
}

/// A program cannot remove itself here, so a hidden `cmd` does it once this one has ended.
#[cfg(windows)]
pub fn remove(target: &Path) -> Result<(), InstallError> {
    use std::os::windows::process::CommandExt;
    use std::process::{Command, Stdio};
    const CREATE_NO_WINDOW: u32 = 0x0800_0000;
    // `ping` is the only pause that works without a keyboard. The paths travel in variables,
    // whose values `cmd` does not expand again. `rd` removes only empty folders.
    const SCRIPT: &str = concat!(
        r#"/d /v:off /c ping -n 4 127.0.0.1 & del /f /q "%TABHAND_BINARY%.old*""#,
        r#" & rd "%TABHAND_BIN%" & rd "%TABHAND_DATA%""#
    );

    if disk::remove(target).is_ok() && set_aside_earlier(target).is_empty() {
        return Ok(());
    }
    if target.exists() {
        set_aside(target)?;
    }
    let mut command = Command::new("cmd.exe");
    command
        .raw_arg(SCRIPT)
        .creation_flags(CREATE_NO_WINDOW)
        .current_dir(std::env::temp_dir());
    command.envs(
        ["TABHAND_BINARY", "TABHAND_BIN", "TABHAND_DATA"]
            .iter()
            .zip(target.ancestors()),
    );
    command
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    command.spawn().map(drop).map_err(cannot("remove", target))
}

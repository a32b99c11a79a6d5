//! Windows has a read-only mark where Unix has modes.

use std::fs::File;
use std::io;

use cap_std::fs::{Dir, Metadata, OpenOptions, OpenOptionsExt};

use crate::Place;
use crate::error::is_lock;

pub(super) fn mode(metadata: &Metadata) -> u32 {
    if metadata.permissions().readonly() {
        0o444
    } else {
        0o666
    }
}

pub(super) fn is_read_only(file: &Place) -> bool {
    matches!(file.metadata(), Ok(Some(found)) if found.permissions().readonly())
}

pub(super) fn keep_private(_: &mut OpenOptions, _has_own_mode: bool) {}

/// Only an open file tells.
pub(super) fn link_count(file: &Place) -> u64 {
    (file.open_file()).map_or(1, |(_, metadata)| cap_fs_ext::MetadataExt::nlink(&metadata))
}

/// Only an administrator may give a file away.
pub(super) fn inherit_owner(_: &File, _old: &Metadata) {}

pub(super) fn set_mode(file: &File, mode: u32) -> io::Result<()> {
    if mode & 0o222 != 0 {
        return Ok(());
    }
    let mut permissions = file.metadata()?.permissions();
    permissions.set_readonly(true);
    file.set_permissions(permissions)
}

pub(super) fn set_folder_mode(_: &Place, _mode: u32) -> io::Result<()> {
    Ok(())
}

pub(super) fn link(_: &Dir, _target: &str, _name: &str) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

/// NTFS logs a rename itself, and a folder opened for reading cannot be flushed.
pub(super) fn flush_folder(_: &Place) -> io::Result<()> {
    Ok(())
}

/// The sharing violation that a rename onto `file` hides behind a plain denial, if there is one.
pub(super) fn lock_on(file: &Place) -> Option<io::Error> {
    let (folder, name) = file.open_parent().ok()?;
    let mut alone = OpenOptions::new();
    alone.read(true).share_mode(0);
    folder.open_with(name, &alone).err().filter(is_lock)
}

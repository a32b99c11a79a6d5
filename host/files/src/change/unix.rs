//! Modes, owners, links and flushes on Unix.

use std::fs::{File, Permissions};
use std::io;
use std::os::unix::fs::{PermissionsExt, fchown};

use cap_std::fs::{Dir, Metadata, MetadataExt, OpenOptions, OpenOptionsExt};
use rustix::fs::{Access, AtFlags, accessat};

use crate::Place;

pub(super) fn mode(metadata: &Metadata) -> u32 {
    metadata.mode() & 0o7777
}

pub(super) fn is_read_only(file: &Place) -> bool {
    let write =
        |(folder, name): (Dir, _)| Ok(accessat(folder, name, Access::WRITE_OK, AtFlags::empty())?);
    (file.open_parent().and_then(write))
        .is_err_and(|error| error.kind() == io::ErrorKind::PermissionDenied)
}

/// A file that will get a mode of its own must not be readable by others until then.
pub(super) fn keep_private(options: &mut OpenOptions, has_own_mode: bool) {
    options.mode(if has_own_mode { 0o600 } else { 0o666 });
}

pub(super) fn link_count(file: &Place) -> u64 {
    (file.metadata().ok().flatten()).map_or(1, |metadata| metadata.nlink())
}

/// Gives a staged file the owner of the one that it replaces, where the user may.
pub(super) fn inherit_owner(file: &File, old: &Metadata) {
    _ = fchown(file, Some(old.uid()), Some(old.gid()))
        .or_else(|_| fchown(file, None, Some(old.gid())));
}

pub(super) fn set_folder_mode(folder: &Place, mode: u32) -> io::Result<()> {
    set_mode(&reopen(folder)?, mode)
}

pub(super) fn link(folder: &Dir, target: &str, name: &str) -> io::Result<()> {
    folder.symlink_contents(target, name)
}

pub(super) fn flush_folder(folder: &Place) -> io::Result<()> {
    crate::flush(&reopen(folder)?)
}

pub(super) fn set_mode(file: &File, mode: u32) -> io::Result<()> {
    match file.set_permissions(Permissions::from_mode(mode)) {
        // The entry is ours, so a denial means a file system without modes, such as FAT.
        Err(error) if error.kind() == io::ErrorKind::PermissionDenied => Ok(()),
        Err(error) if crate::flush::is_unsupported(&error) => Ok(()),
        outcome => outcome,
    }
}

/// A folder's usual handle can only be looked through, not flushed or changed.
fn reopen(folder: &Place) -> io::Result<File> {
    Ok(folder.open_folder()?.open(".")?.into_std())
}

/// No lock keeps a file from being replaced here.
pub(super) fn lock_on(_: &Place) -> Option<io::Error> {
    None
}

//! Modes, times and identities on Unix.

use std::os::unix::fs::{MetadataExt as _, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use cap_std::fs::{Metadata, MetadataExt};

use crate::walk::Times;

pub(crate) fn mode(metadata: &Metadata) -> u32 {
    metadata.mode() & 0o7777
}

pub(crate) fn times(metadata: &Metadata, _path: impl FnOnce() -> PathBuf) -> Times {
    let nanoseconds =
        |seconds: i64, rest: i64| seconds.wrapping_mul(1_000_000_000).wrapping_add(rest);
    Times {
        modified: nanoseconds(metadata.mtime(), metadata.mtime_nsec()),
        changed: nanoseconds(metadata.ctime(), metadata.ctime_nsec()),
        inode: metadata.ino(),
    }
}

pub(crate) fn never_block(options: &mut std::fs::OpenOptions) {
    options.custom_flags(libc::O_NONBLOCK);
}

/// Stays the same when a folder is renamed, and differs for one that is made in its place.
pub fn folder_identity(folder: &Path) -> Option<String> {
    let metadata = (folder.symlink_metadata().ok()).filter(|metadata| metadata.is_dir())?;
    // An inode's number is used again, so without a time of birth it proves nothing.
    let born = metadata.created().ok()?;
    let born = born.duration_since(SystemTime::UNIX_EPOCH).ok()?;
    Some(format!("{}-{}", metadata.ino(), born.as_nanos()))
}

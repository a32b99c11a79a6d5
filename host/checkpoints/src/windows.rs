//! Modes, times and identities on Windows.

use std::fs::File;
use std::os::windows::fs::{MetadataExt as _, OpenOptionsExt};
use std::os::windows::io::AsRawHandle;
use std::path::{Path, PathBuf};

use cap_std::fs::{Metadata, MetadataExt};
use windows_sys::Win32::Storage::FileSystem::{
    FILE_BASIC_INFO, FILE_FLAG_OPEN_REPARSE_POINT, FILE_READ_ATTRIBUTES, FileBasicInfo,
    GetFileInformationByHandleEx,
};

use crate::walk::Times;

/// Windows counts in 100 ns from 1601.
const TICKS_BEFORE_1970: i64 = 116_444_736_000_000_000;

/// The read-only mark, as the file engine writes it.
pub(crate) fn mode(metadata: &Metadata) -> u32 {
    if metadata.permissions().readonly() {
        0o444
    } else {
        0o666
    }
}

/// A folder's listing lags behind an open file and has no time of change, so the file is asked.
pub(crate) fn times(metadata: &Metadata, path: impl FnOnce() -> PathBuf) -> Times {
    let listed = metadata.last_write_time() as i64;
    let (modified, changed) =
        basic_info(&path()).map_or((listed, 0), |info| (info.LastWriteTime, info.ChangeTime));
    let nanoseconds = |ticks: i64| ticks.wrapping_sub(TICKS_BEFORE_1970).wrapping_mul(100);
    Times {
        modified: nanoseconds(modified),
        // FAT has none.
        changed: nanoseconds(if changed == 0 { modified } else { changed }),
        inode: 0,
    }
}

fn basic_info(path: &Path) -> Option<FILE_BASIC_INFO> {
    let file = File::options()
        .access_mode(FILE_READ_ATTRIBUTES)
        .custom_flags(FILE_FLAG_OPEN_REPARSE_POINT)
        .open(path)
        .ok()?;
    let mut info = FILE_BASIC_INFO::default();
    // SAFETY: the handle is open, and the buffer has the type and size that this class asks for.
    let found = unsafe {
        GetFileInformationByHandleEx(
            file.as_raw_handle(),
            FileBasicInfo,
            (&raw mut info).cast(),
            size_of::<FILE_BASIC_INFO>() as u32,
        )
    };
    (found != 0).then_some(info)
}

/// No pipe can stand in a folder here.
pub(crate) fn never_block(_: &mut std::fs::OpenOptions) {}

/// Stays the same when a folder is renamed, and differs for one that is made in its place.
pub fn folder_identity(folder: &Path) -> Option<String> {
    let metadata = (folder.symlink_metadata().ok()).filter(|metadata| metadata.is_dir())?;
    // Folders that are made together, as by a clone or from an archive, share their time.
    let handle = winapi_util::Handle::from_path_any(folder).ok()?;
    let index = winapi_util::file::information(&handle).ok()?.file_index();
    // A network drive may give every folder the number 0.
    (index != 0).then(|| format!("{index}-{}", metadata.creation_time()))
}

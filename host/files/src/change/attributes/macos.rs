//! macOS copies a file's ACL and extended attributes, Finder tags among them, in one call.

use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;

/// Gives `new` the attributes of `old`.
pub(in crate::change) fn copy(old: &File, new: &File) -> io::Result<()> {
    let what = libc::COPYFILE_ACL | libc::COPYFILE_XATTR;
    // SAFETY: both descriptors are open, and the state is optional.
    let code =
        unsafe { libc::fcopyfile(old.as_raw_fd(), new.as_raw_fd(), std::ptr::null_mut(), what) };
    match io::Error::last_os_error() {
        error if code < 0 && error.raw_os_error() != Some(libc::ENOTSUP) => Err(error),
        _ => Ok(()),
    }
}

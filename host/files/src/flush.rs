//! Waits until a file's content is on its disk, as far as the file system can promise that.

use std::fs::File;
use std::io;

/// Use this in place of `File::sync_all`. On macOS that asks the drive itself to flush, which a
/// network share refuses; the plain flush that it does know still puts the bytes on the server.
pub fn flush(file: &File) -> io::Result<()> {
    #[cfg(unix)]
    let plain = || Ok(rustix::fs::fsync(file)?);
    #[cfg(not(unix))]
    let plain = || file.sync_data();
    first_supported(file.sync_all(), plain)
}

fn first_supported(full: io::Result<()>, plain: impl FnOnce() -> io::Result<()>) -> io::Result<()> {
    match full {
        Err(error) if is_unsupported(&error) => match plain() {
            Err(error) if is_unsupported(&error) => Ok(()),
            outcome => outcome,
        },
        outcome => outcome,
    }
}

/// Network and shared-folder file systems lack some operations, and no retry would help.
pub(crate) fn is_unsupported(error: &io::Error) -> bool {
    // The standard library has no kind for these; on macOS `ENOTSUP` is not `EOPNOTSUPP`.
    #[cfg(unix)]
    if let Some(rustix::io::Errno::NOTSUP | rustix::io::Errno::NOTTY) =
        rustix::io::Errno::from_io_error(error)
    {
        return true;
    }
    matches!(
        error.kind(),
        io::ErrorKind::Unsupported | io::ErrorKind::InvalidInput
    )
}

#[cfg(all(test, unix))]
mod tests {
    use rustix::io::Errno;

    use super::*;

    #[test]
    fn a_share_gets_the_plain_flush_and_a_failing_disk_is_reported() {
        let outcome = |full: Result<(), Errno>, plain: Result<(), Errno>| {
            first_supported(full.map_err(Into::into), || Ok(plain?))
                .map_err(|error| Errno::from_io_error(&error).unwrap())
        };
        assert_eq!(outcome(Ok(()), Err(Errno::IO)), Ok(()));
        assert_eq!(outcome(Err(Errno::IO), Ok(())), Err(Errno::IO));
        for refusal in [Errno::NOTSUP, Errno::OPNOTSUPP, Errno::NOTTY, Errno::INVAL] {
            assert_eq!(outcome(Err(refusal), Ok(())), Ok(()));
            assert_eq!(outcome(Err(refusal), Err(refusal)), Ok(()));
            assert_eq!(outcome(Err(refusal), Err(Errno::NOSPC)), Err(Errno::NOSPC));
        }
    }
}

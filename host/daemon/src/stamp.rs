//! Tells whether a file may have changed, without opening it.

use std::io::ErrorKind;
use std::path::Path;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

/// Two writes this close together can get the same time from a file system with a fine clock.
const FINE_TICK: Duration = Duration::from_millis(50);
/// The same for a file system that keeps whole seconds. FAT keeps only every second one.
const COARSE_TICK: Duration = Duration::from_millis(2050);

/// Two equal stamps of one path mean that its content is the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stamp {
    Missing,
    Present {
        bytes: u64,
        inode: u64,
        changed: Duration,
    },
}

impl Stamp {
    /// `None` if it cannot be told, or if the file is so new that another write could leave the same stamp.
    pub fn of(path: &Path) -> Option<Self> {
        let file = match std::fs::metadata(path) {
            Ok(file) => file,
            Err(error) => return (error.kind() == ErrorKind::NotFound).then_some(Self::Missing),
        };
        // Unlike the time of modification, this one cannot be set back by an editor or by `cp -p`.
        #[cfg(unix)]
        let (inode, changed) = {
            use std::os::unix::fs::MetadataExt;
            let (seconds, nanoseconds) = (file.ctime().try_into(), file.ctime_nsec().try_into());
            (file.ino(), Duration::new(seconds.ok()?, nanoseconds.ok()?))
        };
        #[cfg(not(unix))]
        let (inode, changed) = (0, file.modified().ok()?.duration_since(UNIX_EPOCH).ok()?);

        let tick = if changed.subsec_nanos() == 0 {
            COARSE_TICK
        } else {
            FINE_TICK
        };
        let now = SystemTime::now().duration_since(UNIX_EPOCH).ok()?;
        let bytes = file.len();
        (now.abs_diff(changed) > tick).then_some(Self::Present {
            bytes,
            inode,
            changed,
        })
    }
}

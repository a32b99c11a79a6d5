//! Opening a resolved path in a way that cannot be led elsewhere.

use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};

use cap_fs_ext::{DirExt, FollowSymlinks, OpenOptionsFollowExt, OpenOptionsSyncExt};
use cap_std::ambient_authority;
use cap_std::fs::{Dir, File, Metadata, OpenOptions};

use crate::Fault;

/// A path that held no link when it was resolved, and the approved folder that it lies in.
///
/// It is opened name by name from a handle on that folder, following no link. If a part of it is
/// swapped for a link after the rules were checked, opening fails.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    pub root: PathBuf,
    pub path: PathBuf,
}

impl Place {
    pub(crate) fn child(&self, name: impl AsRef<Path>) -> Self {
        Self {
            root: self.root.clone(),
            path: self.path.join(name),
        }
    }

    /// `None` for the root itself.
    pub(crate) fn parent(&self) -> Option<Self> {
        let path = self.path.parent().filter(|_| self.path != self.root)?;
        Some(Self {
            root: self.root.clone(),
            path: path.to_owned(),
        })
    }

    pub(crate) fn shown(&self) -> String {
        super::slashed(&self.path)
    }

    pub(crate) fn open_folder(&self) -> io::Result<Dir> {
        let names = self
            .path
            .strip_prefix(&self.root)
            .map_err(io::Error::other)?;
        let root = Dir::open_ambient_dir(&self.root, ambient_authority())?;
        names
            .iter()
            .try_fold(root, |folder, name| folder.open_dir_nofollow(name))
    }

    /// The folder that holds this place, and its name there.
    pub(crate) fn open_parent(&self) -> io::Result<(Dir, &OsStr)> {
        match (self.parent(), self.path.file_name()) {
            (Some(parent), Some(name)) => Ok((parent.open_folder()?, name)),
            _ => Ok((self.open_folder()?, OsStr::new("."))),
        }
    }

    /// `None` if nothing is there. A link is described, not followed.
    pub(crate) fn metadata(&self) -> io::Result<Option<Metadata>> {
        match self
            .open_parent()
            .and_then(|(folder, name)| folder.symlink_metadata(name))
        {
            Err(error) if is_missing(&error) => Ok(None),
            other => other.map(Some),
        }
    }

    /// Opens a regular file. Anything else is refused unopened, since opening a device can act on it.
    pub(crate) fn open_file(&self) -> Result<(File, Metadata), Fault> {
        let regular = |metadata: Metadata| match metadata.file_type() {
            kind if kind.is_file() => Ok(metadata),
            kind if kind.is_dir() => Err(Fault::IsFolder),
            kind if kind.is_symlink() => Err(Fault::ChangedMeanwhile),
            _ => Err(Fault::Special),
        };
        let (folder, name) = self.open_parent()?;
        regular(folder.symlink_metadata(name)?)?;
        let file = open_unfollowed(&folder, Path::new(name))?;
        let metadata = regular(file.metadata()?)?;
        Ok((file, metadata))
    }
}

/// Does not block, should a FIFO have taken the file's place.
pub(crate) fn open_unfollowed(folder: &Dir, path: &Path) -> io::Result<File> {
    folder.open_with(
        path,
        OpenOptions::new()
            .read(true)
            .follow(FollowSymlinks::No)
            .nonblock(true),
    )
}

pub(crate) fn is_missing(error: &io::Error) -> bool {
    matches!(
        error.kind(),
        io::ErrorKind::NotFound | io::ErrorKind::NotADirectory
    )
}

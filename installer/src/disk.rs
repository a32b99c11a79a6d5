//! File changes that a kill can interrupt and a second run can repeat.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use crate::error::{InstallError, cannot};

/// Where the next content of `path` is written. The name is fixed, so that what a killed run
/// left is overwritten by the next one; the installer's lock keeps two runs apart.
pub fn staging_path(path: &Path) -> PathBuf {
    path.with_added_extension("new")
}

/// Writes `content` beside `path`, ready to be renamed over it.
pub fn stage(path: &Path, mut content: impl Read) -> Result<File, InstallError> {
    let staged = staging_path(path);
    let written = path
        .parent()
        .map_or(Ok(()), fs::create_dir_all)
        .and_then(|()| {
            let mut file = File::create(&staged)?;
            io::copy(&mut content, &mut file)?;
            Ok(file)
        });
    written.map_err(cannot("write", path)).inspect_err(|_| {
        // On a full disk the part that was written is in the user's way.
        let _ = fs::remove_file(&staged);
    })
}

/// Readers see the old content or the new, never a part. Says whether the content differed.
pub fn write(path: &Path, content: &[u8]) -> Result<bool, InstallError> {
    if holds(path, content) {
        return Ok(false);
    }
    stage(path, content)?;
    fs::rename(staging_path(path), path).map_err(cannot("write", path))?;
    Ok(true)
}

pub fn holds(path: &Path, content: &[u8]) -> bool {
    fs::read(path).is_ok_and(|found| found == content)
}

/// Removes a file, a link or a whole folder, if there is one.
pub fn remove(path: &Path) -> Result<(), InstallError> {
    let removed = match fs::symlink_metadata(path) {
        Ok(found) if found.is_dir() => fs::remove_dir_all(path),
        Ok(_) => fs::remove_file(path),
        Err(error) if is_absent(&error) => Ok(()),
        Err(error) => Err(error),
    };
    removed.map_err(cannot("remove", path))
}

pub fn is_absent(error: &io::Error) -> bool {
    matches!(
        error.kind(),
        io::ErrorKind::NotFound | io::ErrorKind::NotADirectory
    )
}

/// What a folder holds; nothing when it cannot be listed.
pub fn children(dir: &Path) -> Vec<PathBuf> {
    fs::read_dir(dir)
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path())
        .collect()
}

/// `path` and the files named after it, such as a rotated log or a store's journal.
pub fn with_namesakes(path: &Path) -> Vec<PathBuf> {
    let own = path.as_os_str().as_encoded_bytes();
    let mut found = path.parent().map(children).unwrap_or_default();
    found.retain(|other| other.as_os_str().as_encoded_bytes().starts_with(own));
    found
}

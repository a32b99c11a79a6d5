//! The extension, built into the binary and unpacked for the browser to load.

use std::path::Path;

use include_dir::{Dir, File, include_dir};

use crate::disk;
use crate::error::InstallError;

static BUNDLED: Dir = include_dir!("$CARGO_MANIFEST_DIR/../extension");

fn files_under(dir: &'static Dir) -> Vec<&'static File<'static>> {
    dir.files()
        .chain(dir.dirs().flat_map(files_under))
        .collect()
}

pub fn is_current(dir: &Path) -> bool {
    files_under(&BUNDLED)
        .iter()
        .all(|file| disk::holds(&dir.join(file.path()), file.contents()))
}

/// Brings `dir` up to date file by file, since a running browser reads from it and the folder
/// must never be missing. Says whether any file changed.
pub fn unpack(dir: &Path) -> Result<bool, InstallError> {
    remove_strays(dir, Path::new(""))?;
    let mut files = files_under(&BUNDLED);
    // The manifest carries the version, which must not run ahead of the code.
    files.sort_by_key(|file| file.path() == Path::new("manifest.json"));
    files.iter().try_fold(false, |changed, file| {
        Ok(disk::write(&dir.join(file.path()), file.contents())? || changed)
    })
}

fn remove_strays(root: &Path, inner: &Path) -> Result<(), InstallError> {
    for found in disk::children(&root.join(inner)) {
        let relative = inner.join(found.file_name().unwrap_or_default());
        let is_dir = found.is_dir() && !found.is_symlink();
        match BUNDLED.get_entry(&relative) {
            Some(entry) if entry.as_dir().is_some() != is_dir => disk::remove(&found)?,
            Some(_) if is_dir => remove_strays(root, &relative)?,
            Some(_) => {}
            None => disk::remove(&found)?,
        }
    }
    Ok(())
}

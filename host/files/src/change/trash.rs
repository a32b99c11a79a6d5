//! The user's trash, which takes what is too large for the undo history.
//!
//! Things go there only by a rename, which is quick and cannot stop half-way. So the trash takes
//! nothing from another disk. Windows' can be reached only through its shell, and is not used.

use std::io;
use std::path::{Path, PathBuf};

use cap_std::fs::Dir;

#[derive(Debug)]
pub(super) struct Trash(#[cfg_attr(windows, allow(dead_code))] pub Option<PathBuf>);

impl Default for Trash {
    fn default() -> Self {
        let in_home = |path| Some(std::env::home_dir()?.join(path));
        Self(if cfg!(target_os = "macos") {
            in_home(".Trash")
        } else {
            let data = std::env::var_os("XDG_DATA_HOME").map(PathBuf::from);
            (data.filter(|data| data.is_absolute()))
                .or_else(|| in_home(".local/share"))
                .map(|data| data.join("Trash"))
        })
    }
}

#[cfg(windows)]
impl Trash {
    pub fn check(&self, _folder: &Dir) -> io::Result<&Path> {
        Err(io::Error::other("Tabhand does not use the Recycle Bin"))
    }

    pub fn take(&self, folder: &Dir, _name: &str, _original: &Path) -> io::Result<()> {
        self.check(folder).map(drop)
    }
}

#[cfg(unix)]
mod unix {
    use std::fs::{self, DirBuilder};
    use std::io::Write;
    use std::os::unix::fs::{DirBuilderExt, MetadataExt};

    use super::{Dir, Path, Trash, io};

    /// Leaves room in a name's 255 bytes for a number and `.trashinfo`.
    const MAX_NAME_BYTES: usize = 200;
    const IS_FREEDESKTOP: bool = !cfg!(target_os = "macos");

    impl Trash {
        /// The trash's folder, if it can take entries of `folder`.
        pub fn check(&self, folder: &Dir) -> io::Result<&Path> {
            let trash = self.0.as_deref().ok_or(io::ErrorKind::NotFound)?;
            let mut builder = DirBuilder::new();
            builder.recursive(true).mode(0o700).create(trash)?;
            if IS_FREEDESKTOP {
                builder.create(trash.join("files"))?;
                builder.create(trash.join("info"))?;
            }
            if trash.metadata()?.dev() == cap_std::fs::MetadataExt::dev(&folder.dir_metadata()?) {
                Ok(trash)
            } else {
                Err(io::Error::other("the trash is on another disk"))
            }
        }

        /// Moves the entry `name` of `folder`, which the user knows as `original`.
        pub fn take(&self, folder: &Dir, name: &str, original: &Path) -> io::Result<()> {
            let trash = self.check(folder)?;
            let known = original.file_name().unwrap_or_default().to_string_lossy();
            let known = &known[..known.floor_char_boundary(MAX_NAME_BYTES)];
            let files = trash.join(if IS_FREEDESKTOP { "files" } else { "" });
            let info_of = |name: &str| trash.join(format!("info/{name}.trashinfo"));
            let mut names = std::iter::once(known.to_owned())
                .chain((2_u32..).map(|number| format!("{known} {number}")));
            let is_free = |name: &String| {
                files.join(name).symlink_metadata().is_err() && !info_of(name).exists()
            };
            let free = names.find(is_free).unwrap_or_default();
            if IS_FREEDESKTOP {
                fs::File::create_new(info_of(&free))?.write_all(info(original).as_bytes())?;
            }
            rustix::fs::renameat(folder, name, rustix::fs::CWD, files.join(&free))
                .inspect_err(|_| _ = fs::remove_file(info_of(&free)))
                .map_err(io::Error::from)
        }
    }

    /// What lets a file manager put the entry back.
    fn info(original: &Path) -> String {
        let escaped = |byte: &u8| {
            if byte.is_ascii_alphanumeric() || b"/-_.~".contains(byte) {
                char::from(*byte).to_string()
            } else {
                format!("%{byte:02X}")
            }
        };
        let path = String::from_iter(original.as_os_str().as_encoded_bytes().iter().map(escaped));
        let now = jiff::Timestamp::now().to_zoned_datetime(jiff::tz::TimeZone::system());
        let date = now.strftime("%FT%T");
        format!("[Trash Info]\nPath={path}\nDeletionDate={date}\n")
    }
}

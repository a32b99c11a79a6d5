//! The folders that the user has approved.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use tabhand_protocol::cause::Cause;
use tabhand_protocol::error::{Code, Error, Result};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Folder {
    /// Absolute, with links resolved.
    pub path: PathBuf,
    pub read_only: bool,
}

impl Folder {
    /// Checks that `path` may be approved. One that holds the whole home folder needs `force`.
    pub fn checked(path: &Path, read_only: bool, force: bool) -> Result<Self> {
        let path = resolve(path)?;
        let home = std::env::home_dir().and_then(|home| dunce::canonicalize(home).ok());
        let sweeping = path.parent().is_none() || home.is_some_and(|home| home.starts_with(&path));
        if sweeping && !force {
            return Err(Error::invalid(format!(
                "{} holds far more than a project. Name a folder inside it, or add --force.",
                path.display()
            ))
            .because(Cause::FolderTooWide(path.display().to_string())));
        }
        Ok(Self { path, read_only })
    }
}

/// An existing folder by its real name.
pub fn resolve(path: &Path) -> Result<PathBuf> {
    let refused = |cause: &dyn std::fmt::Display| {
        let message = format!("{}: {cause}. Name a folder that exists.", path.display());
        Error::new(Code::NotFound, message).because(Cause::NoSuchFolder(path.display().to_string()))
    };
    let real = dunce::canonicalize(path).map_err(|error| refused(&error))?;
    if !real.is_dir() {
        return Err(refused(&"not a folder"));
    }
    if real.to_str().is_none() {
        return Err(Error::invalid(format!(
            "the name {} is not Unicode. Rename it.",
            real.display()
        ))
        .because(Cause::FolderNotUnicode(real.display().to_string())));
    }
    Ok(real)
}

/// The innermost approved folder that holds `path`.
pub fn holding<'a>(folders: &'a [Folder], path: &Path) -> Option<&'a Folder> {
    let holders = folders
        .iter()
        .filter(|folder| path.starts_with(&folder.path));
    holders.max_by_key(|folder| folder.path.as_os_str().len())
}

/// A path as typed into the panel, where no shell expands `~` and nothing is relative.
pub fn typed(path: &Path) -> Result<PathBuf> {
    let expanded = match (path.strip_prefix("~"), std::env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => path.to_owned(),
    };
    if !expanded.is_absolute() {
        return Err(Error::invalid(format!(
            "{} is not a full path. Give the whole of it.",
            path.display()
        ))
        .because(Cause::PathNotFull(path.display().to_string())));
    }
    Ok(expanded)
}

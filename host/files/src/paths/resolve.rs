//! The one path resolver.

use std::ffi::{OsStr, OsString};
use std::path::{Component, Path, PathBuf};

use super::names::{caseless, look_alike, slashed};
use super::{Place, Scope, windows};
use crate::error::At;
use crate::{Fault, FileError};

const MAX_PATH_CHARS: usize = 4096;
/// As many links as Linux follows in one path.
const MAX_LINKS: usize = 40;
/// Enough to show a usual folder whole.
const MAX_NEAR_NAMES: usize = 40;
/// Keeps a miss in a huge folder quick.
const MAX_COMPARED_NAMES: usize = 20_000;

/// How to treat the last name of a path.
#[derive(Clone, Copy)]
pub(crate) struct Last {
    /// If it is a link, mean what it points to.
    pub follow: bool,
    /// If it is missing, mean the one entry that looks the same.
    pub look_alike: bool,
}

impl Last {
    pub const CONTENT: Self = Self {
        follow: true,
        look_alike: true,
    };
    pub const ENTRY: Self = Self {
        follow: false,
        look_alike: true,
    };
    pub const NEW_CONTENT: Self = Self {
        follow: true,
        look_alike: false,
    };
    pub const NEW_ENTRY: Self = Self {
        follow: false,
        look_alike: false,
    };
}

impl Scope {
    /// Resolves `written` and checks that it may be read. It need not exist.
    pub(crate) fn resolve(&self, written: &str, last: Last) -> Result<Place, FileError> {
        let path = self.absolute(written).at(written)?;
        let mut walk = Walk {
            scope: self,
            real: PathBuf::new(),
            links: 0,
            is_folder: false,
        };
        walk.along(&path, last).at(written)?;
        self.admit(&walk.real, walk.is_folder).at(written)
    }

    /// Whether something that may be read is at `written`.
    pub fn has(&self, written: &str) -> bool {
        self.resolve(written, Last::CONTENT)
            .is_ok_and(|place| matches!(place.metadata(), Ok(Some(_))))
    }

    /// Where exactly `written` leads, if something that may be read is there.
    pub fn locate(&self, written: &str) -> Option<PathBuf> {
        let path = self.resolve(written, Last::NEW_CONTENT).ok()?.path;
        path.symlink_metadata().is_ok().then_some(path)
    }

    /// Whether a resolved path may be read. It need not exist.
    pub fn admits(&self, path: &Path, is_folder: bool) -> bool {
        self.admit(path, is_folder).is_ok()
    }

    /// Resolves the path of an existing folder.
    pub fn folder(&self, written: &str) -> Result<PathBuf, FileError> {
        let place = self.resolve(written, Last::CONTENT)?;
        match place.metadata().at(written)? {
            Some(metadata) if metadata.is_dir() => Ok(place.path),
            Some(_) => Err(Fault::NotAFolder.at(written)),
            None => Err(self.not_found(&place).at(written)),
        }
    }

    /// The fault for a missing place, with the names that may have been meant.
    pub(crate) fn not_found(&self, place: &Place) -> Fault {
        let mut missing = place.clone();
        while let Some(folder) = missing.parent() {
            if let Some(mut near) = self.visible_names(&folder) {
                let wanted = caseless(
                    &missing
                        .path
                        .file_name()
                        .unwrap_or_default()
                        .to_string_lossy(),
                );
                near.sort_by_cached_key(|name| {
                    let likeness = strsim::jaro_winkler(&caseless(name), &wanted);
                    (((1.0 - likeness) * 1000.0) as u32, name.clone())
                });
                near.truncate(MAX_NEAR_NAMES);
                return Fault::NotFound {
                    folder: self.show(&folder.path),
                    near,
                };
            }
            missing = folder;
        }
        Fault::NotFound {
            folder: self.show(&place.root),
            near: Vec::new(),
        }
    }

    fn visible_names(&self, folder: &Place) -> Option<Vec<String>> {
        let entries = folder.open_folder().ok()?.entries().ok()?;
        let names = entries
            .take(MAX_COMPARED_NAMES)
            .flatten()
            .filter_map(|entry| {
                let name = entry.file_name().into_string().ok()?;
                let is_folder = entry.file_type().ok()?.is_dir();
                self.admit_child(&folder.path.join(&name), is_folder)
                    .ok()
                    .map(|()| name)
            });
        Some(names.collect())
    }

    /// The one entry of `folder` that looks like the missing `name`.
    fn twin(&self, folder: &Path, name: &OsStr) -> Option<OsString> {
        let wanted = look_alike(name.to_str()?);
        let mut names = self.visible_names(&self.admit(folder, true).ok()?)?;
        names.retain(|name| look_alike(name) == wanted);
        names.pop().filter(|_| names.is_empty()).map(OsString::from)
    }

    fn absolute(&self, written: &str) -> Result<PathBuf, Fault> {
        if written.trim().is_empty() {
            return Err(Fault::BadPath("it is empty"));
        }
        if written.chars().count() > MAX_PATH_CHARS {
            return Err(Fault::BadPath("it is longer than 4096 characters"));
        }
        if written.contains(char::is_control) {
            return Err(Fault::BadPath(
                "it holds a control character; use forward slashes",
            ));
        }
        let path = if cfg!(windows) {
            let plain = windows::slashed(written);
            windows::check(&plain).map_err(Fault::BadPath)?;
            self.admit_share(&plain)?;
            expand_home(&plain)
        } else {
            expand_home(written)
        };
        if path.is_absolute() {
            Ok(path)
        } else {
            Ok(self.base.as_ref().ok_or(Fault::NoBase)?.join(path))
        }
    }

    /// Merely looking at a network share sends the user's credentials to its server.
    pub(super) fn admit_share(&self, path: &str) -> Result<(), Fault> {
        let Some(share) = windows::share(path).map(caseless) else {
            return Ok(());
        };
        let approved =
            |root: &Path| windows::share(&slashed(root)).map(caseless).as_ref() == Some(&share);
        if self.roots().any(|root| approved(&root.path)) {
            Ok(())
        } else {
            Err(Fault::Outside)
        }
    }
}

/// Goes along a path name by name, as the system would, but on past names that are missing.
struct Walk<'a> {
    scope: &'a Scope,
    real: PathBuf,
    links: usize,
    is_folder: bool,
}

impl Walk<'_> {
    fn along(&mut self, path: &Path, last: Last) -> Result<(), Fault> {
        let mut parts = path.components().peekable();
        while let Some(part) = parts.next() {
            self.is_folder = true;
            match part {
                Component::Prefix(_) => self.real.push(part),
                Component::RootDir => {
                    self.real.push(part);
                    self.respell();
                }
                Component::CurDir => {}
                Component::ParentDir => _ = self.real.pop(),
                Component::Normal(name) if parts.peek().is_some() => {
                    self.enter(name, Last::CONTENT)?
                }
                Component::Normal(name) => self.enter(name, last)?,
            }
        }
        Ok(())
    }

    fn enter(&mut self, name: &OsStr, last: Last) -> Result<(), Fault> {
        let mut next = self.real.join(name);
        let mut found = next.symlink_metadata();
        if found.is_err()
            && last.look_alike
            && let Some(twin) = self.scope.twin(&self.real, name)
        {
            next.set_file_name(twin);
            found = next.symlink_metadata();
        }
        // A name that cannot be examined stays as written, and opening it tells why.
        let kind = found.ok().map(|metadata| metadata.file_type());
        self.is_folder = kind.is_some_and(|kind| kind.is_dir());
        match kind {
            Some(kind) if kind.is_symlink() && last.follow => return self.follow(&next),
            Some(kind) if !kind.is_symlink() => {
                self.real = next;
                self.respell();
            }
            Some(_) | None => self.real = next,
        }
        Ok(())
    }

    fn follow(&mut self, link: &Path) -> Result<(), Fault> {
        // A link called `.env` is hidden, whatever its target is called.
        if let Err(Fault::Hidden) = self.scope.admit(link, false) {
            return Err(Fault::Hidden);
        }
        self.links += 1;
        if self.links > MAX_LINKS {
            return Err(Fault::LinkLoop);
        }
        let target = link.read_link()?;
        if cfg!(windows) {
            self.scope.admit_share(&slashed(&target))?;
        }
        self.along(&target, Last::NEW_CONTENT)
    }

    /// Takes the system's own spelling, which settles letter case, short names and mapped drives.
    fn respell(&mut self) {
        if cfg!(any(windows, target_os = "macos"))
            && let Ok(real) = self.real.canonicalize()
        {
            self.real = real;
        }
    }
}

pub(super) fn expand_home(path: &str) -> PathBuf {
    let in_home = path
        .strip_prefix("~/")
        .and_then(|rest| Some(std::env::home_dir()?.join(rest)));
    in_home.unwrap_or_else(|| path.into())
}

/// A trusted path with the links resolved in as much of it as exists.
pub(super) fn real_so_far(path: &Path) -> PathBuf {
    path.canonicalize()
        .unwrap_or_else(|_| match (path.parent(), path.file_name()) {
            (Some(parent), Some(name)) => real_so_far(parent).join(name),
            _ => path.to_owned(),
        })
}

//! Listing a folder and expanding a glob.

use std::collections::BinaryHeap;
use std::io;

use globset::GlobBuilder;

use crate::error::At;
use crate::paths::names::caseless;
use crate::paths::slashed;
use crate::search::walker;
use crate::{Fault, FileError, Place, Scope};

/// What a model can take in; past that, a search serves it better.
const MAX_LISTED: usize = 200;
pub const MAX_GLOB_MATCHES: usize = 20;
/// Keeps `**` in a huge tree quick.
pub const MAX_GLOB_ENTRIES: usize = 5000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Folder,
    File,
    Link,
    Special,
}

#[derive(Debug, PartialEq, Eq)]
pub struct FolderEntry {
    pub kind: Kind,
    pub name: String,
    pub size: u64,
}

#[derive(Debug)]
pub struct Listing {
    /// The first entries: folders, then files, each by name.
    pub entries: Vec<FolderEntry>,
    pub total: usize,
}

pub(super) fn list(scope: &Scope, place: &Place) -> io::Result<Listing> {
    let folder = place.open_folder()?;
    let (mut first, mut total) = (BinaryHeap::new(), 0);
    for entry in folder.entries()? {
        let entry = entry?;
        let kind = match entry.file_type()? {
            kind if kind.is_dir() => Kind::Folder,
            kind if kind.is_file() => Kind::File,
            kind if kind.is_symlink() => Kind::Link,
            _ => Kind::Special,
        };
        let name = entry.file_name();
        if scope
            .admit_child(&place.path.join(&name), kind == Kind::Folder)
            .is_ok()
        {
            total += 1;
            first.push((kind, name));
            if first.len() > MAX_LISTED {
                first.pop();
            }
        }
    }
    let entries = first
        .into_sorted_vec()
        .into_iter()
        .map(|(kind, name)| FolderEntry {
            kind,
            size: folder
                .symlink_metadata(&name)
                .map_or(0, |metadata| metadata.len()),
            name: name.to_string_lossy().into_owned(),
        });
    Ok(Listing {
        entries: entries.collect(),
        total,
    })
}

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Expansion {
    pub paths: Vec<String>,
    /// A limit ended the scan, so other files may match.
    pub cut: bool,
}

/// The files that `*`, `?` and `**` match, whatever their case. `None` if `pattern` is a plain path.
///
/// Brackets and braces are literal, since web frameworks put them in file names.
pub fn expand_glob(scope: &Scope, pattern: &str) -> Result<Option<Expansion>, FileError> {
    let written = slashed(pattern.as_ref());
    let Some(wildcard) = written.find(['*', '?']) else {
        return Ok(None);
    };
    if scope.has(pattern) {
        return Ok(None);
    }
    let (folder, glob) = written.split_at(written[..wildcard].rfind('/').map_or(0, |at| at + 1));
    let start = scope.folder(if folder.is_empty() { "." } else { folder })?;
    let escaped = globset::escape(&caseless(glob))
        .replace("[*]", "*")
        .replace("[?]", "?");
    let matcher = GlobBuilder::new(&escaped)
        .literal_separator(true)
        .backslash_escape(false)
        .build();
    let matcher = matcher
        .map_err(|error| Fault::BadPattern(error.to_string()))
        .at(pattern)?
        .compile_matcher();

    // Only `**` would wander into build output, so only it honours ignore files.
    let recursive = glob.contains("**");
    let mut walk = walker(scope, &start, recursive, |_| true);
    walk.max_depth((!recursive).then(|| glob.split('/').count()))
        .sort_by_file_name(Ord::cmp);
    let mut found = Expansion::default();
    for (scanned, entry) in walk.build().flatten().skip(1).enumerate() {
        let relative = entry
            .path()
            .strip_prefix(&start)
            .map(slashed)
            .unwrap_or_default();
        let matches = entry.file_type().is_some_and(|kind| !kind.is_dir())
            && matcher.is_match(caseless(&relative));
        if scanned == MAX_GLOB_ENTRIES || (matches && found.paths.len() == MAX_GLOB_MATCHES) {
            found.cut = true;
            break;
        }
        if matches {
            found.paths.push(scope.show(entry.path()));
        }
    }
    Ok(Some(found))
}

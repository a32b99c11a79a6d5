//! Where a git repository keeps its data, and which parts of that make git run programs.

use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

/// A git link file holds one path.
const MAX_LINK_BYTES: u64 = 8 << 10;

/// The nearest `.git` at or above `folder`.
pub fn link_above(folder: &Path) -> Option<PathBuf> {
    let mut links = folder.ancestors().map(|root| root.join(".git"));
    links.find(|link| link.symlink_metadata().is_ok())
}

/// The git folder in which a linked worktree keeps its commits. A command could have written the
/// worktree's `.git` file, so the repository must name the worktree in turn.
pub(super) fn of_worktree(link: &Path) -> Option<PathBuf> {
    let entry = named_by(link)?;
    let named_back = entry
        .join(first_line(&entry.join("gitdir"))?)
        .canonicalize()
        .ok()?;
    let repository = entry
        .parent()
        .filter(|list| list.ends_with("worktrees"))?
        .parent()?;
    let is_repository = repository.join("HEAD").is_file() && repository.join("objects").is_dir();
    (named_back == link && is_repository).then(|| repository.to_owned())
}

/// The hooks and settings behind the `.git` at `link`, and the files that say where those are.
/// The hooks come first. Not all of them need exist.
pub(super) fn controls(link: &Path) -> Option<[PathBuf; 5]> {
    let own = named_by(link).or_else(|| link.is_dir().then(|| link.to_owned()))?;
    let pointer = own.join("commondir");
    let common = first_line(&pointer).map_or(own.clone(), |common| own.join(common));
    let common = common.canonicalize().ok()?;
    let config = common.join("config");
    common.join("HEAD").is_file().then(|| {
        [
            common.join("hooks"),
            config.clone(),
            own.join("config.worktree"),
            pointer,
            if link.is_dir() { config } else { link.into() },
        ]
    })
}

fn named_by(link: &Path) -> Option<PathBuf> {
    let line = first_line(link)?;
    let named = link.parent()?.join(line.strip_prefix("gitdir: ")?);
    named.canonicalize().ok()
}

fn first_line(path: &Path) -> Option<String> {
    // Opening a FIFO would block.
    let file = path.is_file().then(|| fs::File::open(path).ok())??;
    let text = io::read_to_string(file.take(MAX_LINK_BYTES)).ok()?;
    text.lines().next().map(str::to_owned)
}

//! Where a git repository keeps its data, and which parts of that make git run programs.

use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

/// A git link file holds one path.
const MAX_LINK_BYTES: u64 = 8 << 10;
const MAX_SETTINGS_BYTES: u64 = 1 << 20;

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
pub(super) struct Controls {
    /// Not all of them need exist.
    pub paths: Vec<PathBuf>,
    hooks: Option<PathBuf>,
    /// The settings of this checkout alone, if git looks for such.
    own_settings: Option<PathBuf>,
    /// The pointer that an ordinary repository does not have.
    pub missing_pointer: Option<PathBuf>,
}

impl Controls {
    pub fn behind(link: &Path) -> Option<Self> {
        let own = named_by(link).or_else(|| link.is_dir().then(|| link.to_owned()))?;
        let pointer = own.join("commondir");
        let common = first_line(&pointer).and_then(|common| own.join(common).canonicalize().ok());
        // A command can remove `HEAD` or write a pointer, and neither may uncover anything.
        let is_repository =
            |folder: &&PathBuf| folder.join("config").is_file() || folder.join("HEAD").is_file();
        let folders: Vec<_> = [&own]
            .into_iter()
            .chain(&common)
            .filter(is_repository)
            .collect();
        let settings = folders.last()?.join("config");
        let has_own_settings = start_of(&settings, MAX_SETTINGS_BYTES)
            .is_some_and(|text| text.to_lowercase().contains("worktreeconfig"));
        let own_settings = own.join("config.worktree");
        let mut paths = vec![pointer.clone(), own_settings.clone()];
        paths.extend(
            folders
                .iter()
                .flat_map(|folder| [folder.join("hooks"), folder.join("config")]),
        );
        paths.extend((!link.is_dir()).then(|| link.to_owned()));
        Some(Self {
            paths,
            hooks: folders.last().map(|folder| folder.join("hooks")),
            own_settings: has_own_settings.then_some(own_settings),
            missing_pointer: pointer.symlink_metadata().is_err().then_some(pointer),
        })
    }

    /// Only what exists can be made read-only, so this makes the empty ones that git would obey.
    pub fn complete(&self, is_writable: impl Fn(&Path) -> bool) {
        if let Some(hooks) = self.hooks.as_ref().filter(|path| is_writable(path)) {
            let _ = fs::create_dir(hooks);
        }
        if let Some(settings) = self.own_settings.as_ref().filter(|path| is_writable(path)) {
            let _ = fs::File::create_new(settings);
        }
    }
}

/// The `commondir` files that a command must not leave behind, since git would take its hooks and
/// settings from the folder that one names. An empty one would break git, so none can be covered.
#[derive(Debug, Default)]
pub(crate) struct ForbiddenPointers(pub(super) Vec<PathBuf>);

impl ForbiddenPointers {
    pub fn remove(&self) {
        for pointer in &self.0 {
            if fs::remove_file(pointer).is_ok() {
                tracing::warn!("a confined command redirected a repository, which was undone");
            }
        }
    }
}

impl Drop for ForbiddenPointers {
    fn drop(&mut self) {
        self.remove();
    }
}

fn named_by(link: &Path) -> Option<PathBuf> {
    let line = first_line(link)?;
    let named = link.parent()?.join(line.strip_prefix("gitdir: ")?);
    named.canonicalize().ok()
}

fn first_line(path: &Path) -> Option<String> {
    start_of(path, MAX_LINK_BYTES)?
        .lines()
        .next()
        .map(str::to_owned)
}

fn start_of(path: &Path, max_bytes: u64) -> Option<String> {
    // Opening a FIFO would block.
    let file = path.is_file().then(|| fs::File::open(path).ok())??;
    io::read_to_string(file.take(max_bytes)).ok()
}

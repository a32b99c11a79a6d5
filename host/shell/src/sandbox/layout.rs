//! Resolves a [`Sandbox`] into rules on real paths, for either system to enforce.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::Sandbox;
use crate::{Environment, PatchAccess};

/// A git link file holds one path.
const MAX_LINK_BYTES: u64 = 8 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Access {
    Write,
    Read,
    /// As `Read`, and the FIFOs in it can be written to.
    Pipes,
    None,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct Layout {
    /// A folder sorts before what it holds, and the deepest rule counts. The rest is read-only.
    /// No path named here can be renamed or removed.
    pub rules: BTreeMap<PathBuf, Access>,
    pub network: bool,
}

impl Layout {
    pub fn new(sandbox: &Sandbox, temp: &Path, environment: &Environment) -> io::Result<Self> {
        let home = environment.get("HOME").map(PathBuf::from);
        let expand = |path: &PathBuf| match path.strip_prefix("~") {
            Ok(rest) => Some(home.as_ref()?.join(rest)),
            Err(_) => path.is_absolute().then(|| path.clone()),
        };
        let folder = sandbox.folder.canonicalize()?;
        let mut writable: Vec<PathBuf> = sandbox.writable.iter().filter_map(expand).collect();
        if sandbox.folder_writable {
            writable.push(sandbox.folder.clone());
            writable.extend(repository_of_worktree(&folder));
        }
        // A command could have swapped a place inside a writable one for a link to anywhere.
        let nested = |path: &&PathBuf| {
            writable
                .iter()
                .any(|outer| *path != outer && path.starts_with(outer))
        };
        let outermost = writable.iter().filter(|path| !nested(path));

        // With its cookie, an X server that listens on TCP would take keystrokes from the sandbox.
        let cookies = [
            environment.get("XAUTHORITY").map(PathBuf::from),
            expand(&"~/.Xauthority".into()),
        ];
        let hidden = existing(sandbox.hidden.iter().chain(cookies.iter().flatten()));
        let read_only = existing(&sandbox.read_only);
        let is_hidden = |path: &PathBuf| hidden.iter().any(|hidden| path.starts_with(hidden));

        let mut layout = Self {
            rules: BTreeMap::new(),
            network: sandbox.network,
        };
        for path in existing(outermost).into_iter().chain([temp.to_owned()]) {
            layout
                .rules
                .extend((!is_hidden(&path)).then_some((path, Access::Write)));
        }
        for path in read_only.into_iter().filter(|path| !is_hidden(path)) {
            layout.restrict(path, Access::Read);
        }
        for path in &hidden {
            layout.restrict(path.clone(), Access::None);
        }
        if let Some(shown) = existing(&sandbox.shown).pop() {
            let holds_folder = folder.starts_with(&shown);
            layout.rules.insert(shown, Access::Read);
            layout
                .rules
                .extend(holds_folder.then(|| (folder.clone(), Access::Write)));
        }
        if !sandbox.folder_writable {
            layout.restrict(folder, Access::Read);
        }
        Ok(layout)
    }

    /// Shows `apply_patch` and the job's own channel. Other jobs' channels stay hidden.
    pub fn admit(&mut self, patches: &PatchAccess) {
        for path in existing([&patches.names, &patches.program]) {
            if self.access(&path) == Access::None {
                self.rules.insert(path, Access::Read);
            }
        }
        let channel = existing(&patches.channel).pop();
        self.rules.extend(channel.map(|path| (path, Access::Pipes)));
    }

    fn access(&self, path: &Path) -> Access {
        path.ancestors()
            .find_map(|path| self.rules.get(path).copied())
            .unwrap_or(Access::Read)
    }

    /// Also pins the writable folders above `path`: by renaming one, a command could put a file of
    /// its own where the restricted one was.
    fn restrict(&mut self, path: PathBuf, access: Access) {
        if [access, Access::None].contains(&self.access(&path)) {
            return;
        }
        for above in path.ancestors().skip(1) {
            if self.access(above) == Access::Write {
                self.rules.insert(above.to_owned(), Access::Write);
            }
        }
        self.rules.insert(path, access);
    }
}

/// Sorted, so that a folder comes before what it holds.
fn existing<'a>(paths: impl IntoIterator<Item = &'a PathBuf>) -> Vec<PathBuf> {
    let mut found: Vec<_> = paths
        .into_iter()
        .filter_map(|path| path.canonicalize().ok())
        .collect();
    found.sort();
    found
}

/// The git folder in which a linked worktree keeps its commits. A command can rewrite the
/// worktree's `.git` file, so the repository must name the worktree in turn.
fn repository_of_worktree(folder: &Path) -> Option<PathBuf> {
    let (root, link) = folder.ancestors().find_map(|root| {
        let link = root.join(".git");
        link.symlink_metadata().is_ok().then_some((root, link))
    })?;
    let entry = root
        .join(first_line(&link)?.strip_prefix("gitdir: ")?)
        .canonicalize()
        .ok()?;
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

fn first_line(path: &Path) -> Option<String> {
    // Opening a FIFO would block.
    let file = path.is_file().then(|| fs::File::open(path).ok())??;
    let text = io::read_to_string(file.take(MAX_LINK_BYTES)).ok()?;
    text.lines().next().map(str::to_owned)
}

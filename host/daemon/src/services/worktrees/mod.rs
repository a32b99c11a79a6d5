//! Gives a worker a git worktree and a branch of its own. Unmerged work is never removed.

mod dependencies;
mod git;
mod state;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tabhand_chats::Worktree;
use tabhand_files::slashed;
use tabhand_ipc::Home;
use tabhand_protocol::config::Sandbox;
use tabhand_protocol::error::{Error, Result};
use tabhand_protocol::wire::views::Mode;
use tabhand_shell::Runner;

use crate::config_file::ConfigFile;
use crate::folders;
use crate::services::chats::Chats;
use crate::services::policy::Capability;
use git::{Git, failed};
pub use state::GitState;

const MAX_LISTED_FILES: usize = 50;
/// What tools make again by themselves. So is any folder that holds a `CACHEDIR.TAG` or a `pyvenv.cfg`.
const CACHES: &[&str] = &[
    ".DS_Store",
    ".cache",
    ".eslintcache",
    ".gradle",
    ".mypy_cache",
    ".next",
    ".nox",
    ".nuxt",
    ".parcel-cache",
    ".pytest_cache",
    ".ruff_cache",
    ".svelte-kit",
    ".tox",
    ".turbo",
    ".venv",
    "__pycache__",
    "node_modules",
];
/// Ends the name of a file beside a worktree that was kept for the user, and is theirs to remove.
const KEPT_MARK: &str = "kept";

pub struct Worktrees {
    pub home: Home,
    pub config: Arc<ConfigFile>,
    pub runner: Arc<Runner>,
}

impl Worktrees {
    pub async fn create(&self, folder: &Path, mode: Mode) -> Result<Worktree> {
        let repository = Git::in_repository(self, folder);
        let query = [
            "rev-parse",
            "--path-format=absolute",
            "--git-common-dir",
            "HEAD",
            "--show-prefix",
        ];
        let found = repository.run(&query).await?;
        let mut lines = found.lines();
        let [git_dir, base, prefix] = std::array::from_fn(|_| lines.next().unwrap_or_default());
        let config = self.config.load()?;
        let is_confined = config.sandbox != Sandbox::Off || mode == Mode::Sandboxed;
        if is_confined || Capability::Command.check(&config, None).is_err() {
            check_belongs(&repository, folder).await?;
        }
        let name = crate::random::name(8);
        let root = self.home.worktrees_dir().join(&name);
        let (branch, path) = (format!("tabhand/{name}"), root.to_string_lossy());
        let add = [
            "worktree",
            "add",
            "--no-checkout",
            "-b",
            &branch,
            &path,
            base,
        ];
        repository.run(&add).await?;
        let filled = async {
            let checkout = Git::in_checkout(self, &root, mode).await?;
            checkout.run(&["reset", "--hard", "--quiet"]).await?;
            // The prime's folder may hold no tracked file.
            let inside = root.join(prefix);
            std::fs::create_dir_all(&inside).map_err(failed)?;
            let tree = Worktree {
                folder: folders::resolve(&inside)?,
                root: folders::resolve(&root)?,
                git_dir: folders::resolve(Path::new(git_dir))?,
                branch: branch.clone(),
                base: base.to_owned(),
            };
            // A tracked link in the folder's place would give the worker whatever it names.
            (tree.folder.starts_with(&tree.root).then_some(tree))
                .ok_or_else(|| failed("the commit has a link in this folder's place"))
        };
        let filled = filled.await;
        if filled.is_err() {
            let _ = remove(&repository, &root, &branch).await;
        }
        filled
    }

    /// The lines of a report that say where the work is.
    pub async fn survey(&self, tree: &Worktree, mode: Mode) -> String {
        let (branch, root) = (&tree.branch, slashed(&tree.root));
        let changes = async {
            let git = Git::in_checkout(self, &tree.root, mode).await?;
            let tracked = [
                "diff",
                "--name-only",
                "--no-renames",
                "-z",
                &tree.base,
                "--",
            ];
            let new = ["ls-files", "--others", "--exclude-standard", "-z"];
            let names = git.run(&tracked).await? + &git.run(&new).await?;
            Ok::<_, Error>((names, is_dirty(&git).await?))
        };
        match changes.await {
            Ok((names, dirty)) => {
                let names: Vec<_> = names.split_terminator('\0').collect();
                let listed = &names[..names.len().min(MAX_LISTED_FILES)];
                let state = if dirty {
                    "Some of it is not committed, and is only in"
                } else {
                    "All of it is committed; its worktree is"
                };
                format!(
                    "Branch: {branch}. Files changed ({}): {listed:?}. {state} {root}",
                    names.len()
                )
            }
            Err(error) => format!(
                "Branch: {branch}, in {root}. Its changes could not be listed: {}",
                error.message
            ),
        }
    }

    /// Removes a worktree that holds no work of its own. `written` is what file tools changed in it.
    pub async fn tidy(&self, tree: &Worktree, folder: &Path, written: &BTreeSet<PathBuf>) {
        self.remove_or_keep(&tree.root, &tree.branch, folder, written)
            .await;
    }

    /// The worktrees that no worker has: those that were kept, and those that a crash left.
    pub fn strays(&self, chats: &Chats) -> Vec<PathBuf> {
        let in_use: Vec<_> = chats.read(|world| {
            let trees = world
                .all_chats()
                .filter_map(|chat| chat.worker()?.worktree.as_ref());
            trees.map(|tree| tree.root.clone()).collect()
        });
        let entries = self
            .home
            .worktrees_dir()
            .read_dir()
            .into_iter()
            .flatten()
            .flatten();
        let roots = entries.filter_map(|entry| folders::resolve(&entry.path()).ok());
        roots.filter(|root| !in_use.contains(root)).collect()
    }

    /// Does for each of `strays` what a crash kept Disarm from doing.
    pub async fn tidy_strays(self: Arc<Self>, strays: Vec<PathBuf>) {
        for root in strays
            .iter()
            .filter(|root| !root.with_extension(KEPT_MARK).exists())
        {
            let git = Git::in_repository(&self, root);
            let listed = git
                .run(&["worktree", "list", "--porcelain"])
                .await
                .unwrap_or_default();
            let main = listed
                .lines()
                .find_map(|line| line.strip_prefix("worktree "));
            let branch = format!("tabhand/{}", root.file_name().unwrap_or_default().display());
            match main.map(Path::new).filter(|main| main != root) {
                Some(main) => {
                    self.remove_or_keep(root, &branch, main, &BTreeSet::new())
                        .await
                }
                None => keep(root, &branch),
            }
        }
    }

    async fn remove_or_keep(
        &self,
        root: &Path,
        branch: &str,
        folder: &Path,
        written: &BTreeSet<PathBuf>,
    ) {
        let removed = async {
            let repository = Git::in_repository(self, folder);
            let git = Git::in_checkout(self, root, Mode::ReadOnly).await?;
            let head = git.run(&["rev-parse", "HEAD"]).await?;
            let is_merged = ["merge-base", "--is-ancestor", head.trim(), "HEAD"];
            repository.run(&is_merged).await?;
            if is_dirty(&git).await? || holds_unseen_work(&git, root, written).await? {
                return Err(failed("it has changes"));
            }
            remove(&repository, root, branch).await
        };
        if removed.await.is_err() {
            keep(root, branch);
        }
    }
}

fn keep(root: &Path, branch: &str) {
    // Without the mark, the next start only looks at it once more.
    let _ = std::fs::write(root.with_extension(KEPT_MARK), "");
    tracing::info!("the branch {branch} may hold unmerged work, and is kept in {root:?}");
}

/// By rewriting `.git`, a model that is kept to its folder could name any other repository.
async fn check_belongs(repository: &Git<'_>, folder: &Path) -> Result<()> {
    let listed = repository.run(&["worktree", "list", "--porcelain"]).await?;
    (listed.lines())
        .filter_map(|line| folders::resolve(Path::new(line.strip_prefix("worktree ")?)).ok())
        .any(|checkout| folder.starts_with(checkout))
        .then_some(())
        .ok_or_else(|| failed("the repository that `.git` names does not list this folder"))
}

async fn is_dirty(git: &Git<'_>) -> Result<bool> {
    let status = ["status", "--porcelain", "--ignore-submodules=all"];
    Ok(!git.run(&status).await?.is_empty())
}

/// What `git status` leaves out: a checked-out submodule, or a file that git ignores. A new
/// worktree has only caches, so each is the worker's work, unless it is a cache that no file tool wrote to.
async fn holds_unseen_work(
    git: &Git<'_>,
    root: &Path,
    written: &BTreeSet<PathBuf>,
) -> Result<bool> {
    let folders = git.run(&["ls-tree", "-r", "-d", "-z", "HEAD"]).await?;
    let has_submodule = (folders.split('\0'))
        .filter_map(|entry| entry.strip_prefix("160000 ")?.split_once('\t'))
        .any(|(_, path)| root.join(path).join(".git").exists());
    let list_ignored = [
        "ls-files",
        "--others",
        "--ignored",
        "--exclude-standard",
        "--directory",
        "-z",
    ];
    let ignored = git.run(&list_ignored).await?;
    let names: Vec<_> = ignored.split_terminator('\0').collect();
    // Git also lists a folder that is not ignored itself, but holds only what is.
    let innermost = names.iter().enumerate().filter(|(index, name)| {
        !name.ends_with('/')
            || names
                .get(index + 1)
                .is_none_or(|next| !next.starts_with(**name))
    });
    let has_ignored = innermost.into_iter().any(|(_, name)| {
        let ignored = root.join(name);
        let is_written = |file: &PathBuf| file.starts_with(&ignored) && file.exists();
        !is_cache(root, Path::new(name)) || written.iter().any(is_written)
    });
    Ok(has_submodule || has_ignored)
}

fn is_cache(root: &Path, relative: &Path) -> bool {
    let mut paths = relative
        .ancestors()
        .filter(|path| !path.as_os_str().is_empty());
    paths.any(|path| {
        CACHES.iter().any(|name| path.ends_with(name))
            || root.join(path).join("CACHEDIR.TAG").exists()
            || root.join(path).join("pyvenv.cfg").exists()
    })
}

/// Without `--force`, git would look at the files once more, and so run filters.
async fn remove(repository: &Git<'_>, root: &Path, branch: &str) -> Result<()> {
    let root = root.to_string_lossy();
    repository
        .run(&["worktree", "remove", "--force", &root])
        .await?;
    repository.run(&["branch", "-d", branch]).await.map(drop)
}

//! Gives a worker a git worktree and a branch of its own. Unmerged work is never removed.

use std::path::Path;
use std::time::Duration;

use tabhand_files::slashed;
use tabhand_shell::HelperSpec;
use tokio::io::{AsyncRead, AsyncReadExt};

use crate::config::Sandbox;
use crate::daemon::Daemon;
use crate::error::{Code, Error, Result};
use crate::folders;
use crate::policy::{Capability, Worktree};
use crate::text::clip;

/// A checkout of a very large repository.
const GIT_TIMEOUT: Duration = Duration::from_secs(300);
const MAX_GIT_OUTPUT: u64 = 1 << 20;
const MAX_LISTED_FILES: usize = 50;

pub async fn create(daemon: &Daemon, folder: &Path) -> Result<Worktree> {
    let query = [
        "rev-parse",
        "--path-format=absolute",
        "--git-common-dir",
        "HEAD",
        "--show-prefix",
    ];
    let found = git(daemon, folder, &query).await?;
    let mut lines = found.lines();
    let [git_dir, base, prefix] = std::array::from_fn(|_| lines.next().unwrap_or_default());
    let name = crate::random::name(8);
    let (root, branch) = (
        daemon.home.worktrees_dir().join(&name),
        format!("tabhand/{name}"),
    );
    git(
        daemon,
        folder,
        &[
            "worktree",
            "add",
            "-b",
            &branch,
            &root.to_string_lossy(),
            base,
        ],
    )
    .await?;
    // The prime's folder may hold no tracked file.
    let inside = root.join(prefix);
    std::fs::create_dir_all(&inside).map_err(failed)?;
    Ok(Worktree {
        folder: folders::resolve(&inside)?,
        root: folders::resolve(&root)?,
        git_dir: folders::resolve(Path::new(git_dir))?,
        branch,
        base: base.to_owned(),
    })
}

/// The lines of a report that say where the work is.
pub async fn survey(daemon: &Daemon, tree: &Worktree) -> String {
    let (branch, root) = (&tree.branch, slashed(&tree.root));
    let changes = async {
        let tracked = git(
            daemon,
            &tree.root,
            &[
                "diff",
                "--name-only",
                "--no-renames",
                "-z",
                &tree.base,
                "--",
            ],
        )
        .await?;
        let new = git(
            daemon,
            &tree.root,
            &["ls-files", "--others", "--exclude-standard", "-z"],
        )
        .await?;
        let dirty = !git(daemon, &tree.root, &["status", "--porcelain"])
            .await?
            .is_empty();
        Ok::<_, Error>((tracked + &new, dirty))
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

/// Git itself refuses to remove a worktree with changes, or to delete an unmerged branch.
pub async fn tidy(daemon: &Daemon, tree: &Worktree, repository: &Path) {
    let removed = async {
        let head = git(daemon, &tree.root, &["rev-parse", "HEAD"]).await?;
        git(
            daemon,
            repository,
            &["merge-base", "--is-ancestor", head.trim(), "HEAD"],
        )
        .await?;
        git(
            daemon,
            repository,
            &["worktree", "remove", &tree.root.to_string_lossy()],
        )
        .await?;
        git(daemon, repository, &["branch", "-d", &tree.branch]).await
    };
    if removed.await.is_err() {
        tracing::info!(
            "the branch {} may hold unmerged work, and is kept",
            tree.branch
        );
    }
}

/// Git runs here unconfined and unasked, and a model can write the repository's settings. So no
/// hook runs, nor, unless it may run any command anyway, a filter that those settings name.
async fn git(daemon: &Daemon, folder: &Path, args: &[&str]) -> Result<String> {
    let no_hooks = daemon
        .home
        .data_dir()
        .join("no-hooks")
        .to_string_lossy()
        .into_owned();
    let mut settings = vec![("core.hooksPath".to_owned(), no_hooks)];
    let off =
        ["core.fsmonitor", "submodule.recurse"].map(|key| (key.to_owned(), "false".to_owned()));
    settings.extend(
        off.into_iter()
            .chain([("diff.ignoreSubmodules".to_owned(), "all".to_owned())]),
    );
    let config = daemon.config.load()?;
    if config.sandbox != Sandbox::Off || Capability::Command.check(&config, None).is_err() {
        let keys = run_git(
            daemon,
            folder,
            &["config", "--list", "--name-only", "-z"],
            &[],
        )
        .await?;
        let filters = keys.split('\0').filter(|key| key.starts_with("filter."));
        settings.extend(filters.map(|key| (key.to_owned(), String::new())));
    }
    run_git(daemon, folder, args, &settings).await
}

async fn run_git(
    daemon: &Daemon,
    folder: &Path,
    args: &[&str],
    settings: &[(String, String)],
) -> Result<String> {
    let mut env = vec![("GIT_CONFIG_COUNT".to_owned(), settings.len().to_string())];
    for (index, (key, value)) in settings.iter().enumerate() {
        env.extend([
            (format!("GIT_CONFIG_KEY_{index}"), key.clone()),
            (format!("GIT_CONFIG_VALUE_{index}"), value.clone()),
        ]);
    }
    // Fetching a missing object would run the repository's transport.
    env.push(("GIT_ALLOW_PROTOCOL".to_owned(), "none".to_owned()));
    let args = args.iter().map(|arg| arg.to_string()).collect();
    let spec = HelperSpec {
        program: "git".to_owned(),
        args,
        env,
        cwd: Some(folder.to_owned()),
    };
    let mut git = daemon
        .jobs
        .runner
        .start_helper(&spec)
        .await
        .map_err(failed)?;
    let ended =
        async { tokio::try_join!(text_of(git.stdout), text_of(git.stderr), git.process.wait()) };
    let (output, errors, status) = tokio::time::timeout(GIT_TIMEOUT, ended)
        .await
        .map_err(failed)?
        .map_err(failed)?;
    if status.success() {
        Ok(output)
    } else {
        Err(failed(clip(errors.trim(), 400)))
    }
}

async fn text_of(stream: impl AsyncRead + Unpin) -> std::io::Result<String> {
    let mut bytes = Vec::new();
    stream.take(MAX_GIT_OUTPUT).read_to_end(&mut bytes).await?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

fn failed(cause: impl std::fmt::Display) -> Error {
    let message = format!(
        "git failed ({cause}). A worktree needs a repository with a commit; or spawn without `worktree`."
    );
    Error::new(Code::WorktreeFailed, message)
}

//! Tabhand's own git calls. They are not asked about, and a model can write the repository's
//! settings, so those must not get git to run what the model could not run itself.

use std::path::Path;
use std::time::Duration;

use tabhand_protocol::config;
use tabhand_protocol::error::{Code, Error, Result};
use tabhand_protocol::text::clip;
use tabhand_protocol::wire::views::Mode;
use tabhand_shell::{HelperSpec, Sandbox};
use tokio::io::{AsyncRead, AsyncReadExt};

use super::Worktrees;
use crate::services::jobs;
use crate::services::policy::Capability;

/// A checkout of a very large repository.
const TIMEOUT: Duration = Duration::from_secs(300);
const MAX_OUTPUT_BYTES: u64 = 1 << 20;

pub struct Git<'a> {
    worktrees: &'a Worktrees,
    folder: &'a Path,
    settings: Vec<(String, String)>,
    sandbox: Option<Sandbox>,
}

impl<'a> Git<'a> {
    /// For calls that neither read nor write a checkout's files, and so run no filter.
    pub fn in_repository(worktrees: &'a Worktrees, folder: &'a Path) -> Self {
        let no_hooks = worktrees.home.data_dir().join("no-hooks");
        let settings = [
            ("core.hooksPath", &*no_hooks.to_string_lossy()),
            ("core.fsmonitor", "false"),
            ("submodule.recurse", "false"),
            ("diff.ignoreSubmodules", "all"),
            ("status.showUntrackedFiles", "normal"),
        ]
        .map(|(key, value)| (key.to_owned(), value.to_owned()));
        Self {
            worktrees,
            folder,
            settings: settings.into(),
            sandbox: None,
        }
    }

    /// For calls on the files of the worktree at `root`. Filters, such as Git LFS, run only if a
    /// chat in `mode` may run any command, and are confined as its commands are.
    pub async fn in_checkout(worktrees: &'a Worktrees, root: &'a Path, mode: Mode) -> Result<Self> {
        let mut git = Self::in_repository(worktrees, root);
        let config = worktrees.config.load()?;
        let commands_are_on = Capability::Command.check(&config, None).is_ok();
        if commands_are_on && config.sandbox != config::Sandbox::Off {
            git.sandbox = Some(jobs::sandbox::around(&worktrees.home, &config, root));
        }
        if !commands_are_on || mode != Mode::Auto {
            return git.without_filters().await;
        }
        Ok(git)
    }

    /// The filters are listed in the folder itself, since an include can depend on its branch.
    pub async fn without_filters(mut self) -> Result<Self> {
        let keys = self.run(&["config", "--list", "--name-only", "-z"]).await?;
        for key in keys.split('\0').filter(|key| key.starts_with("filter.")) {
            if key.contains(char::REPLACEMENT_CHARACTER) {
                return Err(failed(
                    "a filter's name is not UTF-8, so it cannot be turned off",
                ));
            }
            self.settings.push((key.to_owned(), String::new()));
        }
        Ok(self)
    }

    /// What it printed, if it succeeded.
    pub async fn run(&self, args: &[&str]) -> Result<String> {
        let count = self.settings.len().to_string();
        let mut env = vec![
            ("GIT_CONFIG_COUNT".to_owned(), count),
            // Fetching a missing object would run the repository's transport.
            ("GIT_ALLOW_PROTOCOL".to_owned(), "none".to_owned()),
        ];
        for (index, (key, value)) in self.settings.iter().enumerate() {
            env.extend([
                (format!("GIT_CONFIG_KEY_{index}"), key.clone()),
                (format!("GIT_CONFIG_VALUE_{index}"), value.clone()),
            ]);
        }
        let folder = dunce::simplified(self.folder).to_string_lossy();
        let spec = HelperSpec {
            program: "git".to_owned(),
            args: ["-C", &folder]
                .iter()
                .chain(args)
                .map(|arg| arg.to_string())
                .collect(),
            env,
            // From the project, a relative entry of `PATH` could lead to a `git` of its own.
            cwd: self.sandbox.is_some().then(|| self.folder.to_owned()),
            sandbox: self.sandbox.clone().map(Box::new),
        };
        let runner = &self.worktrees.runner;
        let mut git = runner.start_helper(&spec).await.map_err(failed)?;
        let ended = async {
            tokio::try_join!(text_of(git.stdout), text_of(git.stderr), git.process.wait())
        };
        let (output, errors, status) = tokio::time::timeout(TIMEOUT, ended)
            .await
            .map_err(failed)?
            .map_err(failed)?;
        if status.success() {
            Ok(output)
        } else {
            Err(failed(clip(errors.trim(), 400)))
        }
    }
}

async fn text_of(stream: impl AsyncRead + Unpin) -> std::io::Result<String> {
    let mut bytes = Vec::new();
    stream
        .take(MAX_OUTPUT_BYTES)
        .read_to_end(&mut bytes)
        .await?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

pub fn failed(cause: impl std::fmt::Display) -> Error {
    let message = format!(
        "git failed ({cause}). A worktree needs a repository with a commit; or spawn without `worktree`."
    );
    Error::new(Code::WorktreeFailed, message)
}

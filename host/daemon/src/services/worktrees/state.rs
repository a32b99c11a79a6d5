//! Reads a repository's branch, uncommitted files and last commits, and runs none of its code.

use std::path::{Path, PathBuf};

use tabhand_protocol::error::Result;

use super::Worktrees;
use super::git::Git;

pub struct GitState {
    /// Where the paths in `status` start.
    pub top: PathBuf,
    pub status: String,
    pub log: String,
}

impl Worktrees {
    /// Of `folder` alone, in the checkout whose top is `top`.
    pub async fn state_of(&self, top: &Path, folder: &Path) -> Result<GitState> {
        let git = Git::in_repository(self, folder).without_filters().await?;
        // The repository's settings could name any other folder as its files.
        let files = format!("--work-tree={}", dunce::simplified(top).display());
        let status = [
            files.as_str(),
            "--no-optional-locks",
            "status",
            "--porcelain",
            "--branch",
            "--no-renames",
            "--ignore-submodules=all",
            "-z",
            "--",
            ".",
        ];
        let mut log = vec![
            files.as_str(),
            "--no-pager",
            "log",
            "--max-count=5",
            "--no-show-signature",
            "--no-follow",
            "--encoding=UTF-8",
            "--format=%h %s",
        ];
        if top != folder {
            log.extend(["--", "."]);
        }
        let (status, log) = tokio::join!(git.run(&status), git.run(&log));
        Ok(GitState {
            top: top.to_owned(),
            status: status?,
            // It fails where there is no commit yet.
            log: log.unwrap_or_default(),
        })
    }
}

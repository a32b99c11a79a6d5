//! The little that is read of a git repository, without git.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

/// Room for the packed references of a very large repository.
const MAX_FILE_BYTES: u64 = 16 << 20;
const SHORT_COMMIT: usize = 10;
const MAX_BRANCH_CHARS: usize = 200;

pub(crate) struct Repository {
    /// The top of the checkout.
    pub top: PathBuf,
    own: PathBuf,
    /// What all of its worktrees share.
    pub common: PathBuf,
}

impl Repository {
    pub fn around(folder: &Path) -> Option<Self> {
        let top = folder.ancestors().find(|top| top.join(".git").exists())?;
        let entry = top.join(".git");
        let own = match text_of(&entry) {
            Some(text) => top.join(text.strip_prefix("gitdir:")?.trim()),
            None => entry,
        };
        let common = text_of(&own.join("commondir")).unwrap_or_default();
        Some(Self {
            top: top.to_owned(),
            common: own.join(common.trim()),
            own,
        })
    }

    fn commit_of(&self, reference: &str) -> Option<String> {
        text_of(&self.common.join(reference)).or_else(|| {
            let packed = text_of(&self.common.join("packed-refs"))?;
            let mut commits = packed
                .lines()
                .filter_map(|line| line.strip_suffix(reference)?.strip_suffix(' '));
            commits.next().map(str::to_owned)
        })
    }
}

/// Where `HEAD` is, such as `main at 1a2b3c4d5e`, if `folder` lies in a repository.
pub fn head(folder: &Path) -> Option<String> {
    let repository = Repository::around(folder)?;
    let head = text_of(&repository.own.join("HEAD"))?;
    let Some(reference) = head.strip_prefix("ref:").map(str::trim) else {
        return short(&head);
    };
    let branch = reference.trim_start_matches("refs/heads/").chars();
    let branch: String = branch.take(MAX_BRANCH_CHARS).collect();
    let commit = repository.commit_of(reference);
    Some(match commit.as_deref().and_then(short) {
        Some(commit) => format!("{branch} at {commit}"),
        None => branch,
    })
}

fn short(commit: &str) -> Option<String> {
    let start = commit.get(..SHORT_COMMIT)?;
    (start.bytes().all(|byte| byte.is_ascii_hexdigit())).then(|| start.to_owned())
}

/// Reads a regular file. Anything else could block.
pub(crate) fn text_of(path: &Path) -> Option<String> {
    path.is_file().then_some(())?;
    let mut options = File::options();
    crate::system::never_block(options.read(true));
    let mut bytes = Vec::new();
    let file = options.open(path).ok()?;
    file.take(MAX_FILE_BYTES).read_to_end(&mut bytes).ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

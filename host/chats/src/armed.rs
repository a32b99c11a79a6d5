//! An armed chat, as the tools see it.

use std::path::PathBuf;

use tabhand_protocol::wire::ids::{ChatId, ConversationId};
use tabhand_protocol::wire::views::Mode;

/// An armed chat, as one call sees it.
#[derive(Clone, Debug, PartialEq)]
pub struct Armed {
    pub id: ChatId,
    pub conversation: Option<ConversationId>,
    /// A worker's is its prime's, also when it works in a worktree.
    pub folder: PathBuf,
    pub mode: Mode,
    pub worktree: Option<Worktree>,
    /// For a worker: its prime, and its own name in the team.
    pub worker: Option<(ChatId, String)>,
}

impl Armed {
    /// The chat in which the user answers for this one.
    pub fn lead(&self) -> &ChatId {
        self.worker.as_ref().map_or(&self.id, |(prime, _)| prime)
    }
}

#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Worktree {
    /// The top of the checkout, under Tabhand's `worktrees` folder.
    pub root: PathBuf,
    /// Where the prime's folder lies in it.
    pub folder: PathBuf,
    /// The repository's own git folder, which commits write to.
    pub git_dir: PathBuf,
    pub branch: String,
    /// The commit that it started from.
    pub base: String,
}

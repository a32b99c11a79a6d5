//! `changes.*`: the undo history.

use std::path::Path;
use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;
use tabhand_files::Direction;
use tabhand_protocol::error::Result;
use tabhand_protocol::wire::changes::{
    ChangesPage, ChangesQuery, ChosenChanges, DiffQuery, Replayed, Rewind,
};
use tabhand_protocol::wire::ids::ChatId;

use super::{Methods, WireType};
use crate::daemon::Daemon;
use crate::folders;
use crate::services::changes::Choice;
use crate::store::changes::Filter;

const DEFAULT_PAGE: usize = 50;
const MAX_PAGE: usize = 200;
/// Keeps a page small even when each change is a large delete.
const MAX_LISTED_FILES: usize = 200;

pub fn register(methods: &mut Methods) {
    add_blocking(methods, "changes.list", list);
    add_blocking(methods, "changes.diff", |daemon, query: DiffQuery| {
        daemon.changes.diff(query.change, &query.file)
    });
    add_blocking(methods, "changes.undo", |daemon, chosen| {
        replay_chosen(daemon, chosen, Direction::Undo)
    });
    add_blocking(methods, "changes.redo", |daemon, chosen| {
        replay_chosen(daemon, chosen, Direction::Redo)
    });
    add_blocking(methods, "changes.rewind", rewind);
    methods.add_async(
        "changes.forget",
        |request, ForgetHistory { folder }| async move {
            request.user()?;
            tokio::task::spawn_blocking(move || forget(&request.daemon, &folder)).await?
        },
    );
}

#[derive(serde::Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct ForgetHistory {
    /// Absolute, with links resolved. It need not exist.
    folder: std::path::PathBuf,
}

fn forget(daemon: &Daemon, folder: &Path) -> Result<usize> {
    let folder = folders::typed(folder)?;
    if folder.is_dir() {
        // This brings the history of a folder that was renamed to its new name.
        daemon.changes.filter(None, Some(&folder))?;
    }
    (daemon.changes.checkpoints).forget(&folder, &daemon.home.worktrees_dir())
}

fn add_blocking<P, R>(
    methods: &mut Methods,
    name: &'static str,
    method: fn(&Arc<Daemon>, P) -> Result<R>,
) where
    P: DeserializeOwned + WireType + Send + 'static,
    R: Serialize + WireType + Send + 'static,
{
    methods.add_async(name, move |request, params| async move {
        tokio::task::spawn_blocking(move || method(&request.daemon, params)).await?
    });
}

fn list(daemon: &Arc<Daemon>, query: ChangesQuery) -> Result<ChangesPage> {
    let filter = Filter {
        before: query.before,
        ..filter(
            daemon,
            query.chat,
            query.conversation,
            query.folder.as_deref(),
        )?
    };
    let limit = query.limit.unwrap_or(DEFAULT_PAGE).clamp(1, MAX_PAGE);
    let max_files = match query.all_files {
        Some(true) => usize::MAX,
        _ => MAX_LISTED_FILES,
    };
    daemon.changes.list(&filter, limit, max_files)
}

fn replay_chosen(
    daemon: &Arc<Daemon>,
    ChosenChanges { changes, file }: ChosenChanges,
    direction: Direction,
) -> Result<Replayed> {
    daemon.approvals.check_not_frozen()?;
    daemon
        .changes
        .replay(&Choice::These { changes, file }, direction)
}

fn rewind(
    daemon: &Arc<Daemon>,
    Rewind {
        folder,
        conversation,
        to,
        redo,
    }: Rewind,
) -> Result<Replayed> {
    daemon.approvals.check_not_frozen()?;
    let filter = if conversation.is_some() {
        // The current folder may be the new place of the chat's, but it does not narrow the choice.
        let here = Some(&*folder).filter(|folder| folder.is_dir());
        Filter {
            folder: None,
            ..filter(daemon, None, conversation, here)?
        }
    } else {
        filter(daemon, None, None, Some(&folder))?
    };
    let choice = if filter.chats.is_none() && to.is_none() {
        Choice::Last(filter)
    } else {
        Choice::Through { filter, to }
    };
    daemon.changes.replay(
        &choice,
        if redo {
            Direction::Redo
        } else {
            Direction::Undo
        },
    )
}

fn filter(
    daemon: &Daemon,
    chat: Option<ChatId>,
    conversation: Option<String>,
    folder: Option<&Path>,
) -> Result<Filter> {
    let chat = conversation
        .map(|start| daemon.chats.named(&start))
        .transpose()?
        .or(chat);
    let folder = folder.map(folders::resolve).transpose()?;
    daemon.changes.filter(chat.as_ref(), folder.as_deref())
}

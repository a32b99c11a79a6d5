//! Asks the daemon which chat a command means.

use std::path::{Path, PathBuf};

use anyhow::Context;
use tabhand_daemon::shared::{ChoiceRule, ChooseChats, resolve_folder};
use tabhand_protocol::wire::views::ChatView;

use crate::client::Client;

pub fn here() -> anyhow::Result<PathBuf> {
    Ok(resolve_folder(&std::env::current_dir()?)?)
}

/// `start` is the value of `--chat`, and `folder` is the current one unless it is given.
pub async fn several(
    client: &mut Client,
    start: Option<String>,
    folder: Option<&Path>,
    rule: ChoiceRule,
) -> anyhow::Result<Vec<ChatView>> {
    let folder = match folder {
        Some(folder) => resolve_folder(folder)?,
        None => here().unwrap_or_default(),
    };
    let choice = ChooseChats {
        start,
        folder,
        rule,
    };
    client.call("chat.choose", choice).await
}

pub async fn one(
    client: &mut Client,
    start: Option<String>,
    folder: Option<&Path>,
    rule: ChoiceRule,
) -> anyhow::Result<ChatView> {
    let chat = several(client, start, folder, rule).await?.pop();
    chat.context("no chat is armed. `tabhand chat` starts one")
}

/// What the user calls a chat: its conversation's id.
pub fn name(chat: &ChatView) -> &str {
    (chat.conversation.as_ref()).map_or("(not yet sent)", |id| &id.0)
}

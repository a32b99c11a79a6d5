//! Finds the chat that a command means.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use tabhand_chats::machine::{Chat, Course, World};
use tabhand_protocol::error::{Code, Error, Result};
use tabhand_protocol::wire::follow::Halt;
use tabhand_protocol::wire::views::ChatView;

use super::chats::view;
use super::views::Circumstances;
use super::{Methods, Request};
use crate::store;

pub fn register(methods: &mut Methods) {
    methods.add("chat.choose", choose);
}

#[derive(Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct ChooseChats {
    /// The start of a conversation's id. If it is given, nothing else counts.
    pub start: Option<String>,
    pub folder: PathBuf,
    pub rule: ChoiceRule,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum ChoiceRule {
    /// The newest chat of the folder.
    Newest,
    /// The newest of those that are likely to be meant.
    Likeliest,
    /// The one that is likely to be meant, if only one is.
    Unmistakable,
    All,
}

fn choose(request: &Request, choice: ChooseChats) -> Result<Vec<ChatView>> {
    let (daemon, folder) = (&request.daemon, &choice.folder);
    if let Some(start) = &choice.start {
        return Ok(vec![view(daemon, &daemon.chats.named(start)?)?]);
    }
    let ages = daemon.store.read(store::chats::ranks)?;
    let circumstances = Circumstances::of(daemon);
    daemon.chats.read(|world| {
        let shown = |chat: &Chat| circumstances.complete(world, world.view(chat));
        let mut chats = Vec::from_iter(world.all_chats().filter(|chat| chat.is_prime()));
        if choice.rule == ChoiceRule::All {
            return Ok(chats.into_iter().map(shown).collect());
        }
        chats.retain(|chat| chat.conversation.is_some());
        chats.sort_by_key(|chat| ages.get(&chat.id));
        let chats = match choice.rule {
            ChoiceRule::Newest => around(&chats, folder),
            _ => likely(world, chats, folder),
        };
        match (chats.as_slice(), choice.rule) {
            ([], ChoiceRule::Newest) => Err(Error::new(
                Code::NotFound,
                format!(
                    "no armed chat works in {}. Start one with `tabhand chat`, or name one with --chat or --folder.",
                    folder.display()
                ),
            )),
            ([], _) => Err(Error::new(
                Code::NotFound,
                "no chat is armed. `tabhand chat` starts one.",
            )),
            ([_, _, ..], ChoiceRule::Unmistakable) => Err(Error::invalid(
                "several chats are armed. Name one with --chat, or give --all; `tabhand status` lists them.",
            )),
            ([.., newest], _) => Ok(vec![shown(newest)]),
        }
    })
}

/// The chats of this folder, or else of the nearest one above it that has any.
fn around<'a>(chats: &[&'a Chat], folder: &Path) -> Vec<&'a Chat> {
    let of = |folder| Vec::from_iter(chats.iter().copied().filter(|chat| chat.folder == folder));
    (folder.ancestors().map(of))
        .find(|chats| !chats.is_empty())
        .unwrap_or_default()
}

/// Chats of this folder come before others, and among those, chats that are at work.
fn likely<'a>(world: &World, chats: Vec<&'a Chat>, folder: &Path) -> Vec<&'a Chat> {
    let or_all = |some: Vec<_>, all| if some.is_empty() { all } else { some };
    let chats = or_all(around(&chats, folder), chats);
    let is_at_work = |chat: &&Chat| match world.course(chat) {
        Course::Working => true,
        Course::Answered(_) => false,
        Course::Hindered { halt, .. } => matches!(halt, Halt::Blocked(_) | Halt::Unconfirmed),
    };
    or_all(chats.iter().copied().filter(is_at_work).collect(), chats)
}

//! What a caller may do right now: the global settings, narrowed by its chat's mode and folder.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use tabhand_chats::Armed;
use tabhand_protocol::config::Config;
use tabhand_protocol::error::{Code, Error, Result};
use tabhand_protocol::identity::Identity;
use tabhand_protocol::wire::ids::ChatId;
use tabhand_protocol::wire::views::Mode;

use super::chats::Chats;
use crate::config_file::ConfigFile;
use crate::folders::{self, Folder};
use crate::services::identity::Caller;
use crate::store::{self, Store};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Capability {
    Read,
    Search,
    Create,
    Edit,
    Move,
    Delete,
    Command,
    Screen,
    Control,
    ClipboardRead,
    ClipboardWrite,
    /// Has no setting of its own: each plugin is enabled by name.
    Plugin,
}

impl Capability {
    /// Its key under `capabilities`, and whether that is on.
    fn setting(self, config: &Config) -> (&'static str, bool) {
        let on = &config.capabilities;
        match self {
            Self::Read => ("read", on.read),
            Self::Search => ("search", on.search),
            Self::Create => ("create", on.create),
            Self::Edit => ("edit", on.edit),
            Self::Move => ("move", on.r#move),
            Self::Delete => ("delete", on.delete),
            Self::Command => ("command", on.command),
            Self::Screen => ("screen", on.screen),
            Self::Control => ("control", on.control),
            Self::ClipboardRead => ("clipboard_read", on.clipboard_read),
            Self::ClipboardWrite => ("clipboard_write", on.clipboard_write),
            Self::Plugin => ("", true),
        }
    }

    /// Refuses with the setting or mode that forbids it.
    pub fn check(self, config: &Config, mode: Option<Mode>) -> Result<()> {
        let (key, on) = self.setting(config);
        let looks_only = matches!(self, Self::Read | Self::Search | Self::Screen);
        if config.read_only && !looks_only && self != Self::ClipboardRead {
            Err(disabled(
                "`read_only` is on",
                "run `tabhand config set read_only false`",
            ))
        } else if !on {
            let remedy = format!("run `tabhand config set capabilities.{key} true`");
            Err(disabled(&format!("`capabilities.{key}` is off"), &remedy))
        } else if mode == Some(Mode::ReadOnly) && !looks_only {
            Err(disabled(
                "the chat's mode is `read-only`",
                "change the mode beside the composer",
            ))
        } else {
            Ok(())
        }
    }
}

pub fn disabled(cause: &str, remedy: &str) -> Error {
    let message = format!("{cause}, so nothing ran. Only the user can {remedy}.");
    Error::new(Code::ToolDisabled, message)
}

/// Whose jobs a call can see.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Owner {
    Chat(ChatId),
    /// Anyone but an armed chat.
    Other(String),
}

/// Taken afresh for each call.
#[derive(Clone, Debug)]
pub struct Rights {
    pub config: Arc<Config>,
    /// What may be read. The innermost one that holds a path says whether it may be changed:
    /// for an armed chat, only its own folder is not `read_only`.
    pub folders: Vec<Folder>,
    pub chat: Option<Armed>,
    /// `None`: the global settings alone.
    pub mode: Option<Mode>,
    pub owner: Owner,
    workspace: Option<PathBuf>,
}

pub struct Policy {
    pub config: Arc<ConfigFile>,
    pub store: Arc<Store>,
    pub chats: Arc<Chats>,
}

impl Policy {
    pub fn rights(&self, caller: &Caller) -> Result<Rights> {
        // With the home, the settings have gone too, and the defaults may be wider.
        self.store.check_present()?;
        let config = self.config.load()?;
        let folders = self.store.read(store::folders::all)?;
        if let Some(chat) = self.chats.armed(caller.identity())? {
            return Ok(Rights::of_chat(config, folders, chat));
        }
        let (owner, folder, mode) = match caller.identity() {
            Identity::Unproven(unproven) => (
                unproven.owner.clone(),
                unproven.folder.clone(),
                unproven.held_to,
            ),
            // The global settings alone would be wider than the mode that the chat had.
            Identity::Conversation(id)
                if !self
                    .store
                    .read(|store| store::chats::was_armed(store, id))? =>
            {
                (format!("conversation {id}"), None, None)
            }
            Identity::Conversation(_) | Identity::Vouched(_) => {
                return Err(Error::new(
                    Code::Cancelled,
                    "the user disarmed this chat, or its arming did not take, so nothing ran. Only they can arm it again.",
                ));
            }
        };
        let only = match folders.as_slice() {
            [only] => Some(only.path.clone()),
            _ => None,
        };
        let workspace = folder
            .filter(|folder| folders::holding(&folders, folder).is_some())
            .or(only);
        Ok(Rights {
            config,
            folders,
            chat: None,
            mode,
            owner: Owner::Other(owner),
            workspace,
        })
    }
}

impl Rights {
    pub fn of_chat(config: Arc<Config>, mut folders: Vec<Folder>, chat: Armed) -> Self {
        let own = folders::holding(&folders, &chat.folder).map(|holder| Folder {
            path: chat
                .worktree
                .as_ref()
                .map_or(&chat.folder, |tree| &tree.folder)
                .clone(),
            read_only: holder.read_only,
        });
        for folder in &mut folders {
            folder.read_only |= !own
                .as_ref()
                .is_some_and(|own| folder.path.starts_with(&own.path));
        }
        let workspace = own.as_ref().map(|own| own.path.clone());
        folders.retain(|folder| Some(&folder.path) != workspace.as_ref());
        folders.splice(0..0, own);
        let (mode, owner) = (Some(chat.mode), Owner::Chat(chat.id.clone()));
        Self {
            config,
            folders,
            chat: Some(chat),
            mode,
            owner,
            workspace,
        }
    }

    pub fn require(&self, capability: Capability) -> Result<()> {
        capability.check(&self.config, self.mode)
    }

    /// The caller's folder, to which paths are relative. Always within [`Rights::folders`].
    pub fn workspace(&self) -> Result<&Path> {
        self.workspace.as_deref().ok_or_else(|| {
            let approved: Vec<_> = self.folders.iter().map(|folder| tabhand_files::slashed(&folder.path)).collect();
            let message = match &self.chat {
                Some(chat) => format!(
                    "this chat's folder {} is no longer approved. Nothing ran. The user can run `tabhand allow` on it.",
                    tabhand_files::slashed(&chat.folder)
                ),
                None if approved.is_empty() => {
                    "no folder is approved. Nothing ran. The user can run `tabhand allow FOLDER`.".to_owned()
                }
                None => format!(
                    "this caller has no folder of its own. Nothing ran. Give an absolute path in one of: {}.",
                    approved.join(", ")
                ),
            };
            Error::new(Code::WorkspaceRequired, message)
        })
    }

    /// The armed chat behind the call, for the tools that fail closed without one.
    pub fn proven_chat(&self) -> Result<&Armed> {
        self.chat.as_ref().ok_or_else(|| {
            let message = "nothing proves that this call comes from an armed ChatGPT chat, so nothing ran. \
                           The user can arm the chat in a browser that has the Tabhand extension.";
            Error::new(Code::UnidentifiedCaller, message)
        })
    }
}

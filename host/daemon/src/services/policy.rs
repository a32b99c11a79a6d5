//! What a caller may do right now: the global settings, narrowed by its chat's mode and folder.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use tabhand_chats::Armed;
use tabhand_protocol::cause::Cause;
use tabhand_protocol::config::Config;
use tabhand_protocol::error::{Code, Error, Result};
use tabhand_protocol::identity::Identity;
use tabhand_protocol::wire::ids::{ChatId, ConversationId};
use tabhand_protocol::wire::views::{Mode, Rule};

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
            )
            .because(Cause::ReadOnly))
        } else if !on {
            let remedy = format!("run `tabhand config set capabilities.{key} true`");
            Err(disabled(&format!("`capabilities.{key}` is off"), &remedy)
                .because(Cause::Setting(format!("capabilities.{key}"))))
        } else if mode == Some(Mode::ReadOnly) && !looks_only {
            Err(disabled(
                "the chat's mode is `read-only`",
                "change the mode beside the composer",
            )
            .because(Cause::ReadOnlyMode))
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

/// A caller on the connector that is no armed chat.
#[derive(Clone, Debug)]
pub struct UnarmedCaller {
    /// Set if it is proven.
    pub conversation: Option<ConversationId>,
}

/// Taken afresh for each call.
#[derive(Clone, Debug)]
pub struct Rights {
    pub config: Arc<Config>,
    /// The approved folders. The innermost one that holds a path says whether it may be changed:
    /// for an armed chat, only its own folder is not `read_only`.
    pub folders: Vec<Folder>,
    /// Those of them that are other projects, which the chat has no leave to read yet.
    pub closed: Vec<PathBuf>,
    pub chat: Option<Armed>,
    pub unarmed: Option<UnarmedCaller>,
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
        let folders = self.store.approved_folders()?;
        if let Some(chat) = self.chats.armed(caller.identity())? {
            return self.with_leave(Rights::of_chat(config, folders, chat));
        }
        let (owner, folder, held_to, unarmed) = match caller.identity() {
            Identity::Unproven(unproven) => (
                unproven.owner.clone(),
                unproven.folder.clone(),
                unproven.held_to,
                (unproven.is_remote).then_some(UnarmedCaller { conversation: None }),
            ),
            // The global settings alone would be wider than the mode that the chat had.
            Identity::Conversation(id)
                if !self
                    .store
                    .read(|store| store::chats::was_armed(store, id))? =>
            {
                let conversation = Some(id.clone());
                (
                    format!("conversation {id}"),
                    None,
                    None,
                    Some(UnarmedCaller { conversation }),
                )
            }
            Identity::Conversation(_) | Identity::Vouched(_) => {
                return Err(Error::new(
                    Code::Cancelled,
                    "the user disarmed this chat, or its arming did not take, so nothing ran. Only they can arm it again.",
                ).because(Cause::Disarmed));
            }
        };
        let only = match folders.as_slice() {
            [only] => Some(only.path.clone()),
            _ => None,
        };
        let workspace = folder
            .filter(|folder| folders::holding(&folders, folder).is_some())
            .or(only);
        let of_connector = unarmed.as_ref().map(|_| config.connector.mode);
        Ok(Rights {
            config,
            folders,
            closed: Vec::new(),
            chat: None,
            unarmed,
            mode: held_to.into_iter().chain(of_connector).min(),
            owner: Owner::Other(owner),
            workspace,
        })
    }

    /// Opens the other projects that the user has let this chat read.
    fn with_leave(&self, mut rights: Rights) -> Result<Rights> {
        if rights.closed.is_empty() {
            return Ok(rights);
        }
        for remembered in self.store.read(store::approvals::all)? {
            if let Rule::Folder { chat, folder } = remembered.rule
                && rights.chat.as_ref().map(Armed::lead) == Some(&chat)
            {
                (rights.closed).retain(|closed| tabhand_files::slashed(closed) != folder);
            }
        }
        Ok(rights)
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
        let is_other_project = |folder: &&Folder| {
            let is_shared =
                |outer: &Folder| outer.read_only && folder.path.starts_with(&outer.path);
            chat.mode.asks()
                && !folders.iter().any(is_shared)
                && !folder.path.starts_with(&chat.folder)
        };
        let others = folders.iter().filter(is_other_project);
        let closed = others.map(|folder| folder.path.clone()).collect();
        // A worker in a worktree reads its prime's folder, also where that is part of a larger one.
        if own.is_some() && !folders.iter().any(|folder| folder.path == chat.folder) {
            let path = chat.folder.clone();
            folders.push(Folder {
                path,
                read_only: true,
            });
        }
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
            closed,
            chat: Some(chat),
            unarmed: None,
            mode,
            owner,
            workspace,
        }
    }

    pub fn require(&self, capability: Capability) -> Result<()> {
        capability.check(&self.config, self.mode)?;
        if capability == Capability::Command
            && self.chat.is_some()
            && folders::holding(&self.folders, self.workspace()?).is_some_and(|own| own.read_only)
        {
            let remedy = "allow changes to it, with `tabhand allow FOLDER`";
            return Err(disabled("this chat's folder is approved read-only", remedy)
                .because(Cause::ReadOnlyFolder));
        }
        Ok(())
    }

    /// Whether some of its calls wait for the user's word.
    pub fn asks(&self) -> bool {
        self.mode.is_some_and(Mode::asks)
    }

    /// Whether each change to a file does, and not only one to a guarded file.
    pub fn asks_for_every_change(&self) -> bool {
        self.unarmed.is_some() && self.config.connector.mode.asks()
    }

    /// The folders that it reads unasked, its own first.
    pub fn readable(&self) -> impl Iterator<Item = &Path> {
        let paths = self.folders.iter().map(|folder| &folder.path);
        (paths.filter(|path| !self.closed.contains(path))).map(PathBuf::as_path)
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

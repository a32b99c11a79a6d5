//! What the settings let a caller's commands do.

use std::path::Path;

use tabhand_ipc::Home;
use tabhand_protocol::config::{self, Config};
use tabhand_protocol::error::Result;
use tabhand_shell::Sandbox;
use tabhand_shell::sandbox::USUAL_CACHES;

use crate::folders;
use crate::services::policy::Rights;

/// `None` while the sandbox is off.
pub fn of(home: &Home, rights: &Rights, cwd: &Path) -> Result<Option<Sandbox>> {
    let config = &rights.config;
    if config.sandbox == config::Sandbox::Off {
        return Ok(None);
    }
    // A caller with no folder of its own chooses an approved one by working in it.
    let own = match (rights.workspace(), folders::holding(&rights.folders, cwd)) {
        (Err(_), Some(holder)) => &holder.path,
        (workspace, _) => workspace?,
    };
    // git works on the whole of a checkout, also from a folder inside it.
    let worktree = rights.chat.as_ref().and_then(|chat| chat.worktree.as_ref());
    let inner = rights
        .folders
        .iter()
        .filter(|folder| folder.read_only && folder.path.starts_with(own));
    let folder = worktree.map_or(own, |worktree| &worktree.root);
    Ok(around(home, config, folder).map(|sandbox| Sandbox {
        folder_writable: folders::holding(&rights.folders, own)
            .is_some_and(|holder| !holder.read_only),
        read_only: inner.map(|folder| folder.path.clone()).collect(),
        ..sandbox
    }))
}

/// For a program that may change all of `folder`. `None` while the sandbox is off.
pub fn around(home: &Home, config: &Config, folder: &Path) -> Option<Sandbox> {
    (config.sandbox != config::Sandbox::Off).then(|| Sandbox {
        folder: folder.to_owned(),
        folder_writable: true,
        writable: match &config.sandbox_writable {
            Some(paths) => paths.iter().map(Into::into).collect(),
            None => USUAL_CACHES.iter().map(Into::into).collect(),
        },
        hidden: home.own_dirs(),
        // If it could not see them, `git worktree prune` would take other workers' for deleted.
        shown: Some(home.worktrees_dir()),
        read_only: Vec::new(),
        network: config.sandbox_network,
    })
}

//! `tabhand allow` and `tabhand revoke`.

use std::path::PathBuf;

use serde_json::json;
use tabhand_daemon::shared::Folder;
use tabhand_ipc::Home;

use super::terminal::print;
use crate::client::Client;

#[derive(clap::Args)]
pub struct Allow {
    pub folder: PathBuf,
    /// Let chats read it but not change it
    #[arg(long)]
    pub read_only: bool,
    /// Allow even `/` or the whole home folder
    #[arg(long)]
    pub force: bool,
}

impl Allow {
    pub async fn run(self, home: &Home) -> anyhow::Result<()> {
        let Folder { path, read_only } = Folder::checked(&self.folder, self.read_only, self.force)?;
        let params = json!({ "path": path, "read_only": read_only, "force": self.force });
        Client::connect(home)
            .await?
            .call::<Folder>("folders.allow", params)
            .await?;
        let how = if read_only { " (read-only)" } else { "" };
        Ok(print(format!("Approved {}{how}", path.display()))?)
    }
}

#[derive(clap::Args)]
pub struct Revoke {
    folder: PathBuf,
}

impl Revoke {
    pub async fn run(self, home: &Home) -> anyhow::Result<()> {
        let path: PathBuf = std::path::absolute(&self.folder)?.components().collect();
        let params = json!({ "path": path.to_string_lossy() });
        Client::connect(home)
            .await?
            .call::<()>("folders.revoke", params)
            .await?;
        Ok(print(format!("Revoked {}", path.display()))?)
    }
}

//! `tabhand forget`.

use std::path::PathBuf;

use serde_json::json;
use tabhand_ipc::Home;
use tabhand_protocol::text::counted;

use super::terminal::{print, waiting};
use crate::client::Client;

#[derive(clap::Args)]
pub struct Forget {
    /// It need not exist any more
    #[arg(default_value = ".")]
    folder: PathBuf,
}

impl Forget {
    pub async fn run(self, home: &Home) -> anyhow::Result<()> {
        let folder = tabhand_ipc::resolve(&self.folder);
        let mut client = Client::connect(home).await?;
        let params = json!({ "folder": folder.to_string_lossy() });
        let count: usize = waiting("Deleting", client.call("changes.forget", params)).await?;
        Ok(print(format!(
            "Deleted the undo history of {}: {}, and the copies of its files.",
            folder.display(),
            counted(count, "change", "changes")
        ))?)
    }
}

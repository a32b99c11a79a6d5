//! `tabhand undo`.

use anyhow::Context;
use tabhand_ipc::Home;
use tabhand_protocol::wire::changes::{Replayed, Rewind};

use super::terminal::print;
use crate::client::Client;

#[derive(clap::Args)]
pub struct Undo {
    /// All changes of the chat whose conversation id starts so, in any folder
    #[arg(long, value_name = "ID")]
    chat: Option<String>,
    /// Every change as far as this one, itself included; `tabhand diff` numbers them
    #[arg(long, value_name = "CHANGE")]
    to: Option<i64>,
    /// Restore what was undone
    #[arg(long)]
    redo: bool,
}

impl Undo {
    pub async fn run(self, home: &Home) -> anyhow::Result<()> {
        let folder = std::env::current_dir().context("cannot tell the current folder")?;
        let rewind = Rewind {
            folder,
            conversation: self.chat,
            to: self.to,
            redo: self.redo,
        };
        let Replayed {
            changes,
            files,
            skipped,
        } = Client::connect(home)
            .await?
            .call("changes.rewind", rewind)
            .await?;
        print(format!(
            "{} {}:",
            if self.redo { "Redid" } else { "Undid" },
            numbered(&changes)
        ))?;
        files
            .iter()
            .try_for_each(|file| print(format!("  {}", super::terminal::one_line(file))))?;
        if !skipped.is_empty() {
            print(format!(
                "Passed over {}: too large to keep, or in a folder that is gone.",
                numbered(&skipped)
            ))?;
        }
        Ok(())
    }
}

fn numbered(ids: &[i64]) -> String {
    let numbers: Vec<_> = ids.iter().map(i64::to_string).collect();
    format!(
        "{} {}",
        if ids.len() == 1 { "change" } else { "changes" },
        numbers.join(", ")
    )
}

//! `tabhand undo`.

use anyhow::Context;
use tabhand_ipc::Home;
use tabhand_protocol::wire::changes::{Remark, Replayed, Rewind};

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
        let folder = match std::env::current_dir() {
            Err(_) if self.chat.is_some() => Default::default(),
            folder => folder.context(
                "the current folder was deleted or cannot be read. Make it again, and enter it",
            )?,
        };
        let rewind = Rewind {
            folder,
            conversation: self.chat,
            to: self.to,
            redo: self.redo,
        };
        let Replayed {
            changes,
            files,
            remarks,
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
        for remark in remarks {
            // It comes last, and means that some of what was asked for is still in place.
            anyhow::ensure!(
                !matches!(remark, Remark::Pruned { .. }),
                "that was not all. {remark}"
            );
            print(super::terminal::one_line(&remark.to_string()))?;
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

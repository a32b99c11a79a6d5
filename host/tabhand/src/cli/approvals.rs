//! `tabhand approvals`.

use serde_json::json;
use tabhand_daemon::shared::{Nothing, Status};
use tabhand_ipc::Home;
use tabhand_protocol::wire::ids::ChatId;
use tabhand_protocol::wire::views::{Remembered, Rule};

use super::terminal::print;
use crate::client::Client;

#[derive(clap::Args)]
pub struct Approvals {
    /// Withdraw the approval with this number
    #[arg(long, value_name = "N")]
    forget: Option<i64>,
}

impl Approvals {
    pub async fn run(self, home: &Home) -> anyhow::Result<()> {
        let mut client = Client::connect(home).await?;
        if let Some(id) = self.forget {
            client
                .call::<()>("approvals.forget", json!({ "id": id }))
                .await?;
            return Ok(print(format!("Withdrew approval {id}"))?);
        }
        let remembered: Vec<Remembered> = client.call("approvals.remembered", Nothing {}).await?;
        let Status { chats, .. } = client.call("status", Nothing {}).await?;
        if remembered.is_empty() {
            print("No approval is remembered.")?;
        }
        let named = |chat: ChatId| {
            let view = chats.iter().find(|view| view.id == chat);
            (view.and_then(|view| view.conversation.clone())).map_or(chat.0, |id| id.0)
        };
        for Remembered { id, rule } in remembered {
            print(match rule {
                Rule::Prefix { folder, prefix } => {
                    format!("{id}  the prefix `{prefix}` in {folder}")
                }
                Rule::Command { folder, command } => {
                    format!("{id}  the command `{command}` in {folder}")
                }
                Rule::Kind { chat, kind } => {
                    format!(
                        "{id}  every call of kind {} in chat {}",
                        json!(kind),
                        named(chat)
                    )
                }
                Rule::Folder { chat, folder } => {
                    format!("{id}  reading {folder} in chat {}", named(chat))
                }
            })?;
        }
        Ok(())
    }
}

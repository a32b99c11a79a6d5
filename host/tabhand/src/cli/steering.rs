//! `tabhand watch`, `pause`, `disarm` and `compact`.

use serde_json::json;
use tabhand_daemon::shared::ChoiceRule;
use tabhand_ipc::Home;
use tabhand_protocol::wire::ids::ConversationId;

use super::choice;
use super::exit::Exit;
use super::terminal::{one_line, print, waiting};
use super::wait::{self, Subject};
use crate::client::{Client, is_not_found};

#[derive(clap::Args)]
#[command(after_help = wait::EXIT_CODES)]
pub struct Watch {
    /// The start of the conversation's id [default: the newest chat at work, here if there is one]
    #[arg(long, value_name = "ID")]
    chat: Option<String>,
    /// Print events as lines of JSON
    #[arg(long)]
    json: bool,
}

impl Watch {
    pub async fn run(self, home: &Home) -> Exit {
        let subject = async {
            let mut client = Client::connect_checked(home).await?;
            let view = choice::one(&mut client, self.chat, None, ChoiceRule::Likeliest).await?;
            Ok(Subject::whole(view.prime.unwrap_or(view.id)))
        };
        wait::run(home, self.json, subject).await
    }
}

#[derive(clap::Args)]
pub struct Which {
    /// The start of the conversation's id [default: the only chat, or the only one at work here]
    #[arg(long, value_name = "ID")]
    chat: Option<String>,
    /// Every armed chat
    #[arg(long, conflicts_with = "chat")]
    all: bool,
}

impl Which {
    pub async fn pause(self, home: &Home) -> anyhow::Result<()> {
        if self.act(home, "chat.pause", "Paused").await? > 0 {
            print("`tabhand chat --continue --chat ID` lets a chat go on.")?;
        }
        Ok(())
    }

    pub async fn disarm(self, home: &Home) -> anyhow::Result<()> {
        self.act(home, "chat.disarm", "Disarmed").await.map(drop)
    }

    /// Gives the number of chats that it acted on.
    async fn act(self, home: &Home, method: &str, done: &str) -> anyhow::Result<usize> {
        let mut client = Client::connect_checked(home).await?;
        let rule = if self.all {
            ChoiceRule::All
        } else {
            ChoiceRule::Unmistakable
        };
        let chats = choice::several(&mut client, self.chat, None, rule).await?;
        if chats.is_empty() {
            print("No chat is armed.")?;
        }
        for chat in &chats {
            match client.call::<()>(method, json!({ "chat": chat.id })).await {
                // One that has gone meanwhile must not keep the others from being stopped.
                Err(error) if self.all && is_not_found(&error) => continue,
                acted => acted?,
            }
            let row = format!("{done} {}  {}", choice::name(chat), chat.title);
            print(one_line(row.trim_end()))?;
        }
        Ok(chats.len())
    }
}

#[derive(clap::Args)]
pub struct Compact {
    /// The start of the conversation's id [default: the only armed chat, or the only one here]
    #[arg(long, value_name = "ID")]
    chat: Option<String>,
}

impl Compact {
    pub async fn run(self, home: &Home) -> anyhow::Result<()> {
        let mut client = Client::connect(home).await?;
        let params = json!({ "start": self.chat, "folder": choice::here().unwrap_or_default() });
        let moved: Option<ConversationId> = waiting(
            "Handing the work to a new chat",
            client.call("chat.compact_and_wait", params),
        )
        .await?;
        Ok(print(match moved {
            Some(conversation) => format!("The work goes on in chat {conversation}"),
            None => "The hand-off is still under way; `tabhand status` shows when it has ended."
                .to_owned(),
        })?)
    }
}

//! `tabhand chat` and `tabhand compact`.

use std::path::PathBuf;

use anyhow::bail;
use serde_json::json;
use tabhand_daemon::shared::{Nothing, Status};
use tabhand_ipc::Home;
use tabhand_protocol::wire::ids::ConversationId;
use tabhand_protocol::wire::views::{ChatView, Goal, Mode};

use super::terminal::{print, waiting};
use crate::client::Client;

#[derive(clap::Args)]
pub struct Chat {
    /// What the chat should do [default: the text of --goal or --loop]
    #[arg(required_unless_present_any = ["goal", "repeat"])]
    task: Option<String>,
    /// The folder that it works in [default: this one if approved, else the only approved one]
    #[arg(long, value_name = "DIR")]
    folder: Option<PathBuf>,
    #[arg(long, value_enum, default_value = "ask", ignore_case = true)]
    mode: Mode,
    /// A model's slug, such as gpt-6-thinking
    #[arg(long, value_name = "SLUG")]
    model: Option<String>,
    /// Go on after each final answer until this is reached
    #[arg(long, value_name = "TEXT")]
    goal: Option<String>,
    /// The goal is reached when this command exits 0
    #[arg(long, value_name = "COMMAND")]
    until: Option<String>,
    /// Send this after each turn that did work, until stopped
    #[arg(long = "loop", value_name = "TEXT", conflicts_with_all = ["goal", "until"])]
    repeat: Option<String>,
    /// Arm it for the ChatGPT connector alone, with no primer
    #[arg(long)]
    connector: bool,
}

impl Chat {
    pub async fn run(self, home: &Home) -> anyhow::Result<()> {
        let mut client = Client::connect(home).await?;
        let folder = match &self.folder {
            Some(folder) => tabhand_daemon::shared::resolve_folder(folder)?,
            None => default_folder(client.call("status", Nothing {}).await?)?,
        };
        let task = self
            .task
            .or(self.goal.clone())
            .or(self.repeat.clone())
            .unwrap_or_default();
        let goal = match (self.repeat, self.goal, self.until) {
            (Some(text), ..) => Some(Goal::Loop { text }),
            (None, None, None) => None,
            (None, text, until) => Some(Goal::Goal {
                text: text.unwrap_or(task.clone()),
                until,
            }),
        };
        let params = json!({
            "task": task, "folder": folder, "mode": self.mode, "model": self.model, "relay": !self.connector, "goal": goal,
        });
        let chat: ChatView = waiting("Opening a chat", client.call("chat.start", params)).await?;
        let conversation = chat.conversation.map(|id| id.0).unwrap_or_default();
        Ok(print(format!(
            "Sent. Chat {conversation} works in {}",
            chat.folder
        ))?)
    }
}

fn here() -> anyhow::Result<PathBuf> {
    Ok(tabhand_daemon::shared::resolve_folder(
        &std::env::current_dir()?,
    )?)
}

fn default_folder(
    Status {
        folders: approved, ..
    }: Status,
) -> anyhow::Result<PathBuf> {
    let here = here()
        .ok()
        .filter(|here| tabhand_daemon::shared::holding_folder(&approved, here).is_some());
    match (here, approved.as_slice()) {
        (Some(here), _) => Ok(here),
        (None, [only]) => Ok(only.path.clone()),
        (None, []) => {
            bail!("WORKSPACE_REQUIRED: no folder is approved. Run `tabhand allow FOLDER` first.")
        }
        (None, _) => bail!(
            "WORKSPACE_REQUIRED: this folder is not approved, and several others are. Choose one with --folder."
        ),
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
        let params = json!({ "start": self.chat, "folder": here().unwrap_or_default() });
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

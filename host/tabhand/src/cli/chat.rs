//! `tabhand chat`.

use std::path::PathBuf;

use anyhow::bail;
use serde_json::json;
use tabhand_daemon::shared::{ChoiceRule, Nothing, Status};
use tabhand_ipc::Home;
use tabhand_protocol::output::Image;
use tabhand_protocol::wire::ids::ChatId;
use tabhand_protocol::wire::views::{ChatView, Goal, Mode};

use super::exit::{Exit, wrong_usage};
use super::terminal::{note, print, waiting};
use super::wait::{self, Subject};
use super::{choice, status, task};
use crate::client::Client;

const EFFORTS: [&str; 9] = [
    "none", "minimal", "low", "medium", "high", "xhigh", "max", "ultra", "pro",
];

#[derive(clap::Args)]
#[command(after_help = wait::EXIT_CODES)]
pub struct Chat {
    /// What the chat should do; piped text joins it, and `-` waits for all of that [default: the text of --goal or --loop]
    task: Option<String>,
    /// Show the work on stderr, and print the final answer on stdout
    #[arg(long)]
    wait: bool,
    /// Wait, and print events as lines of JSON
    #[arg(long)]
    json: bool,
    /// Write to the folder's newest chat; with no text, let it go on
    #[arg(long = "continue", conflicts_with_all = ["model", "connector"])]
    goes_on: bool,
    /// With --continue: the chat whose conversation id starts so
    #[arg(
        long,
        value_name = "ID",
        requires = "goes_on",
        conflicts_with = "folder"
    )]
    chat: Option<String>,
    /// The folder that it works in [default: this one if approved, else the only approved one]
    #[arg(long, value_name = "DIR")]
    folder: Option<PathBuf>,
    /// What it may do unasked [default: ask; with --continue, as it is]
    #[arg(long, value_enum, ignore_case = true)]
    mode: Option<Mode>,
    /// A model's slug, such as gpt-6-thinking
    #[arg(long, value_name = "SLUG")]
    model: Option<String>,
    /// The reasoning effort
    #[arg(long, value_name = "LEVEL", value_parser = EFFORTS, ignore_case = true)]
    effort: Option<String>,
    /// Attach a PNG, JPEG, GIF or WebP picture; give it once for each
    #[arg(long = "image", value_name = "FILE")]
    images: Vec<PathBuf>,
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

struct Message {
    /// `None` only with `--continue`.
    text: Option<String>,
    pictures: Vec<Image>,
    effort: Option<String>,
    goal: Option<Goal>,
}

impl Chat {
    pub async fn run(self, home: &Home) -> anyhow::Result<Exit> {
        if self.wait || self.json {
            let subject = async { self.send(home, self.message().await?).await };
            return Ok(wait::run(home, self.json, subject).await);
        }
        let message = self.message().await?;
        let has_text = message.text.is_some();
        let chat = json!({ "chat": self.send(home, message).await?.chat });
        let mut client = Client::connect(home).await?;
        let view: ChatView =
            waiting("Opening a chat", client.call("chat.until_sent", chat)).await?;
        let verb = match (self.goes_on, has_text) {
            (false, _) => "Sent.",
            (true, true) if view.queued.is_empty() => "Sending.",
            (true, true) => "Queued.",
            (true, false) => "Continued.",
        };
        let conversation = choice::name(&view);
        print(format!(
            "{verb} Chat {conversation} works in {}",
            view.folder
        ))?;
        Ok(Exit::Done)
    }

    async fn send(&self, home: &Home, message: Message) -> anyhow::Result<Subject> {
        let mut client = Client::connect_checked(home).await?;
        let status: Status = client.call("status", Nothing {}).await?;
        if status.uncapped {
            note(status::UNCAPPED);
        }
        if self.goes_on {
            self.write(home, &mut client, message, &status).await
        } else {
            self.begin(home, &mut client, message, &status).await
        }
    }

    async fn message(&self) -> anyhow::Result<Message> {
        let pictures = task::pictures(&self.images)?;
        let mut typed = self.task.clone();
        let piped = task::piped_text(&mut typed).await?;
        let typed = typed.or(self.goal.clone()).or(self.repeat.clone());
        let text = match (typed.clone(), piped) {
            (Some(typed), Some(piped)) => Some(format!("{typed}\n\n{piped}")),
            (typed, piped) => typed.or(piped),
        };
        let needs_text = !self.goes_on || !pictures.is_empty() || self.until.is_some();
        if text.is_none() && needs_text {
            return Err(wrong_usage(
                "there is no task. Give one as an argument, or pipe it in; see `tabhand chat --help`.",
            ));
        }
        let goal = match (self.repeat.clone(), self.goal.clone(), self.until.clone()) {
            (Some(text), ..) => Some(Goal::Loop { text }),
            (None, None, None) => None,
            (None, goal, until) => Some(Goal::Goal {
                text: goal.or(typed).or(text.clone()).unwrap_or_default(),
                until,
            }),
        };
        Ok(Message {
            text,
            pictures,
            effort: self.effort.as_deref().map(str::to_lowercase),
            goal,
        })
    }

    async fn begin(
        &self,
        home: &Home,
        client: &mut Client,
        message: Message,
        status: &Status,
    ) -> anyhow::Result<Subject> {
        let folder = match &self.folder {
            Some(folder) => tabhand_daemon::shared::resolve_folder(folder)?,
            None => default_folder(status)?,
        };
        let params = json!({
            "task": message.text, "folder": folder, "mode": self.mode.unwrap_or(Mode::Ask),
            "model": self.model, "effort": message.effort, "pictures": message.pictures,
            "relay": !self.connector, "goal": message.goal,
        });
        if status.browsers.is_empty() {
            // No browser is started for a task that would be refused.
            client.call::<()>("chat.check_start", &params).await?;
            pair_browser(home, client).await?;
        }
        let chat: ChatId = client.call("chat.begin", &params).await?;
        Ok(Subject::whole(chat))
    }

    async fn write(
        &self,
        home: &Home,
        client: &mut Client,
        message: Message,
        status: &Status,
    ) -> anyhow::Result<Subject> {
        let (start, folder) = (self.chat.clone(), self.folder.as_deref());
        let view = choice::one(client, start, folder, ChoiceRule::Newest).await?;
        if status.browsers.is_empty() {
            pair_browser(home, client).await?;
        }
        let subject = Subject::from_now(client, &view).await?;
        let params = json!({
            "chat": view.id, "text": message.text, "pictures": message.pictures,
            "mode": self.mode, "effort": message.effort, "goal": message.goal,
        });
        client.call::<()>("chat.write", params).await?;
        Ok(subject)
    }
}

/// Starts the registered browser unless it runs, and waits until one has paired.
async fn pair_browser(home: &Home, client: &mut Client) -> anyhow::Result<()> {
    let machine = tabhand_installer::Machine::current()?;
    let started = tabhand_installer::start_browser(home, &machine)?;
    if let Some(name) = &started {
        note(format!("Starting {name}."));
    }
    let paired = client.call("browser.await", json!({ "launched": started.is_some() }));
    waiting("Waiting for the browser to pair", paired).await
}

fn default_folder(status: &Status) -> anyhow::Result<PathBuf> {
    let approved = &status.folders;
    let here = choice::here()
        .ok()
        .filter(|here| tabhand_daemon::shared::holding_folder(approved, here).is_some());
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

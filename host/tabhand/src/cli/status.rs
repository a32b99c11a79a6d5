//! `tabhand status` and `tabhand stop`.

use serde_json::{Value, json};
use tabhand_daemon::shared::{ConfigFile, Stop};
use tabhand_ipc::Home;
use tabhand_protocol::text::counted;
use tabhand_protocol::wire::views::{Activity, ChatView};

use super::terminal::{note, print, print_raw, waiting};
use super::{choice, reasons};
use crate::client::{Client, Silent};

pub const UNCAPPED: &str =
    "relay.max_auto_messages is 0, so a chat may spend any number of messages.";

#[derive(clap::Args)]
pub struct Status {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Status {
    pub async fn run(self, home: &Home) -> anyhow::Result<()> {
        let status: Value = Client::connect_promptly(home).await?.1?;
        if self.json {
            return Ok(print_raw(format_args!("{status:#}"))?);
        }
        let status: tabhand_daemon::shared::Status = serde_json::from_value(status)?;
        print(format!("Tabhand {}, daemon {}", status.version, status.pid))?;
        if let Some(problem) = status.problem {
            print(problem)?;
        }
        if status.uncapped {
            print(UNCAPPED)?;
        }
        let browsers = status.browsers.iter().map(|browser| browser.name.clone());
        section(
            "Browsers",
            browsers,
            "none paired; start the browser, or run `tabhand doctor`",
        )?;
        let folders = status.folders.iter().map(|folder| {
            format!(
                "{}{}",
                folder.path.display(),
                if folder.read_only { " (read-only)" } else { "" }
            )
        });
        section("Folders", folders, "none; run `tabhand allow FOLDER`")?;
        // Each worker stands below its prime.
        let mut chats = status.chats;
        chats.sort_by_cached_key(|chat| {
            let lead = chat.prime.as_ref().unwrap_or(&chat.id);
            (lead.clone(), chat.prime.is_some())
        });
        let chats = chats.iter().flat_map(|chat| {
            let reasons = reasons::of(chat)
                .into_iter()
                .map(|reason| format!("  {reason}"));
            chat_lines(chat).into_iter().chain(reasons)
        });
        let closed = (status.closed_chats > 0).then(|| {
            let chats = counted(
                status.closed_chats,
                "more armed chat has",
                "more armed chats have",
            );
            format!("{chats} no tab. Such a chat works again when you open it.")
        });
        let set_aside = status.set_aside.iter().map(|conversation| {
            format!("{conversation}  set aside: its stored state could not be read. Arm it again to go on.")
        });
        let rows = Vec::from_iter(chats.chain(set_aside).chain(closed));
        section("Chats", rows.into_iter(), "none armed")?;
        if status.approvals > 0 {
            let approvals = counted(status.approvals, "waits", "wait");
            print(format!("Approvals: {approvals}; run `tabhand approve`"))?;
        }
        let jobs = status.jobs.iter().map(|job| {
            let command = tabhand_protocol::text::clip(&job.command, 100);
            format!("{}  {} s  {command}", job.id, job.elapsed_ms / 1000)
        });
        section("Jobs", jobs, "none running")?;
        Ok(())
    }
}

fn section(
    title: &str,
    rows: impl ExactSizeIterator<Item = String>,
    empty: &str,
) -> std::io::Result<()> {
    if rows.len() == 0 {
        return print(format!("{title}: {empty}"));
    }
    print(format!("{title}:"))?;
    rows.into_iter()
        .try_for_each(|row| print(format!("  {}", super::terminal::one_line(&row))))
}

fn chat_lines(chat: &ChatView) -> Vec<String> {
    let words = |value: Value| match value {
        Value::Object(fields) => fields
            .values()
            .filter_map(Value::as_str)
            .collect::<Vec<_>>()
            .join(": "),
        word => word.as_str().unwrap_or_default().to_owned(),
    };
    let role = if chat.prime.is_some() { "  worker" } else { "" };
    let activity = match chat.activity {
        Activity::Approval => "waits for an approval".to_owned(),
        Activity::Worker { state } => reasons::keyed("worker", state).to_lowercase(),
        _ => words(json!(chat.activity)).replace('_', " "),
    };
    let (id, mode) = (choice::name(chat), words(json!(chat.mode)));
    let title = (!chat.title.is_empty()).then(|| format!("  {}", chat.title));
    let state = format!("{id}  {mode}  {activity}{role}  {}", chat.folder);
    std::iter::once(state).chain(title).collect()
}

pub async fn stop(home: &Home) -> anyhow::Result<()> {
    stop_daemon(home).await?;
    ConfigFile::new(home).accept_blank();
    Ok(())
}

async fn stop_daemon(home: &Home) -> anyhow::Result<()> {
    if !home.store_file().exists() && Client::connect_if_running(home).await.is_none() {
        return Ok(print("Tabhand is not running.")?);
    }
    // With no daemon running there may still be chats to pause, which only a daemon can do.
    let client = match Client::connect_promptly(home).await {
        Ok((client, _)) => Ok(client),
        Err(error) => match error.downcast::<Silent>() {
            Ok(silent) => {
                note("The daemon does not answer, so it is killed.");
                silent.kill(home).await?;
                // The next daemon ends the jobs that this one leaves.
                Client::connect(home).await
            }
            Err(error) => Err(error),
        },
    };
    match client {
        Ok(client) => waiting("Stopping", client.stop(Stop::default())).await?,
        Err(error) => return Ok(print(format!("Tabhand is not running: {error:#}"))?),
    }
    Ok(print(
        "Stopped. Every chat is paused until you write to it or press Continue.",
    )?)
}

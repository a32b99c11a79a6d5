//! `tabhand approve`.

use anyhow::{Context, bail};
use serde_json::json;
use tabhand_daemon::shared::Nothing;
use tabhand_ipc::Home;
use tabhand_protocol::wire::views::ChatView;

use super::card::Card;
use super::choice;
use super::exit::wrong_usage;
use super::prompt::{self, Prompt};
use super::terminal::{Stream, note, one_line, print, print_raw};
use crate::client::Client;

const GONE: &str = "that approval was answered or withdrawn already";

#[derive(clap::Args)]
pub struct Approve {
    /// Answer this one without being asked; `tabhand approve` shows the ids
    id: Option<u64>,
    /// Refuse it
    #[arg(long)]
    deny: bool,
}

impl Approve {
    pub async fn run(self, home: &Home) -> anyhow::Result<()> {
        let mut client = Client::connect_checked(home).await?;
        let cards = pending(&mut client).await?;
        if let Some(id) = self.id {
            let card = cards.iter().find(|card| card.id == id).with_context(|| {
                format!("no approval {id} waits. `tabhand approve` shows those that do")
            })?;
            return self.answer_unasked(home, &mut client, card).await;
        }
        if cards.is_empty() {
            return Ok(print("No approval waits.")?);
        }
        match (Prompt::open(), cards.as_slice()) {
            (Some(_), [only]) if self.deny => self.answer_unasked(home, &mut client, only).await,
            (Some(prompt), _) if !self.deny => ask_each(home, &mut client, prompt, &cards).await,
            _ => {
                for card in &cards {
                    show(&mut client, card).await?;
                }
                Err(wrong_usage(
                    "nothing was answered. Name one: `tabhand approve ID`, or `tabhand approve ID --deny`.",
                ))
            }
        }
    }

    async fn answer_unasked(
        &self,
        home: &Home,
        client: &mut Client,
        card: &Card,
    ) -> anyhow::Result<()> {
        show(client, card).await?;
        let (answer, done) = if self.deny {
            ("no", "Denied.")
        } else {
            ("once", "Allowed.")
        };
        if !prompt::give(home, card.id, answer).await? {
            bail!(GONE);
        }
        Ok(print(done)?)
    }
}

async fn pending(client: &mut Client) -> anyhow::Result<Vec<Card>> {
    client.call("approvals.pending", Nothing {}).await
}

async fn ask_each(
    home: &Home,
    client: &mut Client,
    mut prompt: Prompt,
    cards: &[Card],
) -> anyhow::Result<()> {
    for card in cards {
        if !pending(client).await?.iter().any(|one| one.id == card.id) {
            continue;
        }
        note(origin(client, card).await);
        prompt.show(card);
        let answer = (prompt.answer().await).context("the input ended, and the approval waits")?;
        if !prompt::give(home, card.id, answer).await? {
            note(format!("Too late: {GONE}."));
        }
    }
    Ok(())
}

async fn show(client: &mut Client, card: &Card) -> anyhow::Result<()> {
    print(origin(client, card).await)?;
    Ok(card.lines(Stream::Out).iter().try_for_each(print_raw)?)
}

async fn origin(client: &mut Client, card: &Card) -> String {
    let Some(chat) = &card.chat else {
        return "From a call that belongs to no armed chat".to_owned();
    };
    match (client.call::<ChatView>("chat.view", json!({ "chat": chat }))).await {
        Ok(view) => one_line(&format!("Chat {}  {}", choice::name(&view), view.title)),
        Err(_) => "From a chat that has been disarmed".to_owned(),
    }
}

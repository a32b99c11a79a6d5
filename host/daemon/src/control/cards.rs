//! What the cards in a chat show: how each call of a reply has fared.

use std::collections::BTreeMap;

use rusqlite::Connection;
use serde::{Deserialize, Serialize};
use tabhand_protocol::error::{Error, Result};
use tabhand_protocol::wire::ids::{ChatId, MessageId};
use tabhand_protocol::wire::page::Source;
use tabhand_protocol::wire::record::{CallSummary, EntrySummary, Outcome};
use tabhand_protocol::wire::views::HeldReply;

use super::Request;
use crate::services::record::summary;
use crate::store::journal;
use crate::store::record as stored;
use tabhand_protocol::call::Stage;

/// A page draws far fewer replies at a time.
const MAX_MESSAGES: usize = 100;

#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct CardsWanted {
    source: Source,
    messages: Vec<MessageId>,
}

#[derive(Default, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Cards {
    calls: BTreeMap<MessageId, Vec<CallSummary>>,
    held: Option<HeldReply>,
}

/// A page is told only of the chat that it shows.
pub fn cards(request: &Request, CardsWanted { source, messages }: CardsWanted) -> Result<Cards> {
    if messages.len() > MAX_MESSAGES {
        return Err(Error::invalid(format!(
            "ask for at most {MAX_MESSAGES} messages at a time."
        )));
    }
    let page = request.attest(source)?;
    let shown = request.daemon.chats.read(|world| {
        let chat = world.in_tab(page.browser(), page.tab())?;
        Some((chat.id.clone(), chat.thread.held.clone()))
    });
    let Some((chat, held)) = shown else {
        return Ok(Cards::default());
    };
    let calls = request.daemon.store.read(|store| {
        let each = messages
            .into_iter()
            .map(|id| calls_of(store, &chat, &id).map(|calls| (id, calls)));
        each.collect()
    })?;
    Ok(Cards { calls, held })
}

/// The journal lists the calls whether or not recording is on, but forgets their details once they
/// are delivered. The record has those, in the same order.
fn calls_of(store: &Connection, chat: &ChatId, message: &MessageId) -> Result<Vec<CallSummary>> {
    let mut recorded = stored::calls_of(store, chat, message)?.into_iter();
    let calls = journal::of_message(store, chat, message)?
        .into_iter()
        .map(|entry| {
            let journalled = summary::of_call(&entry.call, entry.output.as_ref());
            match (entry.output, recorded.next()) {
                (Some(output), _) if output.code.is_some() => journalled,
                (Some(_), _) => CallSummary {
                    outcome: outcome_at(entry.stage),
                    ..journalled
                },
                (None, Some(EntrySummary::Call(call))) if call.tool == journalled.tool => call,
                (None, Some(EntrySummary::Plan { preview })) => CallSummary {
                    target: preview,
                    outcome: outcome_at(entry.stage),
                    ..journalled
                },
                (None, _) => CallSummary {
                    outcome: outcome_at(entry.stage),
                    ..journalled
                },
            }
        });
    Ok(calls.collect())
}

fn outcome_at(stage: Stage) -> Outcome {
    match stage {
        Stage::Pending | Stage::Running => Outcome::Running,
        Stage::Ok => Outcome::Done,
        Stage::Failed => Outcome::Failed,
        Stage::Held | Stage::NotRun => Outcome::Skipped,
        Stage::Unknown => Outcome::Unknown,
    }
}

//! What the cards in a chat show: how each call of a reply has fared.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use tabhand_chats::machine::Role;
use tabhand_protocol::error::{Error, Result};
use tabhand_protocol::wire::ids::{ChatId, MessageId};
use tabhand_protocol::wire::page::Source;
use tabhand_protocol::wire::record::{CallSummary, EntrySummary, Outcome};
use tabhand_protocol::wire::views::HeldReply;

use super::Request;
use crate::daemon::Daemon;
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
        // The journal has moved on with the work.
        let owners = match &chat.role {
            Role::Superseded { by } => vec![by.clone(), chat.id.clone()],
            _ => vec![chat.id.clone()],
        };
        Some((owners, chat.thread.held.clone()))
    });
    let Some((owners, held)) = shown else {
        return Ok(Cards::default());
    };
    let mut calls = BTreeMap::new();
    for message in messages {
        let is_held = held.as_ref().is_some_and(|held| held.message == message);
        let mut found = Vec::new();
        for chat in &owners {
            let staged = calls_of(&request.daemon, chat, &message, is_held)?;
            found.extend(staged.into_iter().map(|(_, call)| call));
        }
        calls.insert(message, found);
    }
    Ok(Cards { calls, held })
}

/// The chat's calls that wait to begin, in order.
pub(super) fn coming(daemon: &Daemon, chat: &ChatId) -> Result<Vec<CallSummary>> {
    let replies = daemon.chats.read(|world| {
        let chat = world.get(chat)?;
        let running = (chat.batches.iter()).map(|batch| (batch.message.clone(), false));
        let held = (chat.thread.held.iter()).map(|held| (held.message.clone(), true));
        Some(Vec::from_iter(running.chain(held)))
    });
    let mut coming = Vec::new();
    for (message, is_held) in replies.unwrap_or_default() {
        let calls = calls_of(daemon, chat, &message, is_held)?.into_iter();
        let waiting = calls.filter(|(stage, _)| matches!(stage, Stage::Held | Stage::Pending));
        coming.extend(waiting.map(|(_, call)| call));
    }
    Ok(coming)
}

/// The journal knows how each call stands whether or not recording is on, but forgets its details
/// once they are delivered. The record has those, in the same order.
fn calls_of(
    daemon: &Daemon,
    chat: &ChatId,
    message: &MessageId,
    is_held: bool,
) -> Result<Vec<(Stage, CallSummary)>> {
    let asking = daemon.approvals.held_up_in(message);
    let (entries, recorded) = daemon.store.read(|store| {
        let entries = journal::of_message(store, chat, message)?;
        Ok((entries, stored::calls_of(store, chat, message)?))
    })?;
    let mut recorded = recorded.into_iter();
    let calls = entries.into_iter().enumerate().map(|(position, entry)| {
        let journalled = summary::of_call(&entry.call, entry.output.as_ref());
        let details = match recorded.next().filter(|_| entry.output.is_none()) {
            Some(EntrySummary::Call(call)) if call.tool == journalled.tool => call,
            Some(EntrySummary::Plan { preview }) => CallSummary {
                target: preview,
                ..journalled
            },
            _ => journalled,
        };
        let outcome = match (entry.stage, entry.outcome) {
            _ if asking.contains(&position) => Outcome::Approval,
            (_, Some(outcome)) => outcome,
            // A malformed call has its error from the start, and an earlier release kept no outcome.
            _ if details.outcome != Outcome::Running => details.outcome,
            (Stage::Held, _) if is_held => Outcome::Held,
            (Stage::Held | Stage::NotRun, _) => Outcome::Skipped,
            (Stage::Pending, _) => Outcome::Queued,
            (Stage::Running, _) => Outcome::Running,
            (Stage::Ok, _) => Outcome::Done,
            (Stage::Failed, _) => Outcome::Failed,
            (Stage::Unknown, _) => Outcome::Unknown,
        };
        (entry.stage, CallSummary { outcome, ..details })
    });
    Ok(calls.collect())
}

//! The journal of relayed calls. A call's row is here before it runs, and its key stays for as
//! long as its chat is armed, as does its outcome. Its arguments and result are dropped once they
//! are delivered.

use rusqlite::Connection;
use tabhand_chats::machine::WrittenCall;
use tabhand_protocol::call::{Call, Stage};
use tabhand_protocol::error::{Code, Error, Result};
use tabhand_protocol::output::Output;
use tabhand_protocol::wire::ids::{ChatId, MessageId};
use tabhand_protocol::wire::record::Outcome;

use super::formats::Stored;

pub const SCHEMA: &str = "
CREATE TABLE journal (
    chat TEXT NOT NULL REFERENCES chats ON DELETE CASCADE,
    message TEXT NOT NULL,
    position INTEGER NOT NULL,
    tool TEXT NOT NULL,
    stage TEXT NOT NULL,
    arguments TEXT,
    output TEXT,
    PRIMARY KEY (chat, message, position)
);";

pub const FORMAT_2: &str = r#"
ALTER TABLE journal ADD COLUMN outcome TEXT;
CREATE INDEX journal_running ON journal (chat) WHERE outcome = '"running"';"#;

/// The stored name of each stage. The wire's names may change, and these may not.
const STAGE_NAMES: [(Stage, &str); 7] = [
    (Stage::Held, "held"),
    (Stage::Pending, "pending"),
    (Stage::Running, "running"),
    (Stage::Ok, "ok"),
    (Stage::Failed, "failed"),
    (Stage::NotRun, "not-run"),
    (Stage::Unknown, "unknown"),
];

fn stored_name(stage: Stage) -> &'static str {
    let named = STAGE_NAMES.iter().find(|(known, _)| *known == stage);
    named.map_or("unknown", |(_, name)| name)
}

fn stage_named(name: &str) -> Stage {
    let named = STAGE_NAMES.iter().find(|(_, known)| *known == name);
    named.map_or(Stage::Unknown, |(stage, _)| *stage)
}

#[derive(Clone, Debug)]
pub struct JournalEntry {
    pub call: Call,
    pub stage: Stage,
    /// A malformed call has its error here from the start.
    pub output: Option<Output>,
    /// Set with its result, and again at the end of a command that it left running.
    pub outcome: Option<Outcome>,
}

/// Whether the reply's calls were ever started.
pub fn has_run(store: &Connection, chat: &ChatId, message: &MessageId) -> Result<bool> {
    let sql = "SELECT 1 FROM journal WHERE chat = ? AND message = ? AND stage != 'held'";
    Ok(store.prepare_cached(sql)?.exists((chat, message))?)
}

/// Fails, and so undoes its transaction, if the reply has run before.
pub fn enter(
    store: &Connection,
    chat: &ChatId,
    message: &MessageId,
    calls: &[WrittenCall],
    held: bool,
) -> Result<()> {
    let sql = "DELETE FROM journal WHERE chat = ? AND message = ? AND stage = 'held'";
    store.prepare_cached(sql)?.execute((chat, message))?;
    let stage = stored_name(if held { Stage::Held } else { Stage::Pending });
    let mut insert =
        store.prepare_cached("INSERT INTO journal VALUES (?, ?, ?, ?, ?, ?, ?, NULL)")?;
    for (WrittenCall { call, fault }, position) in calls.iter().zip(0u32..) {
        let arguments = serde_json::to_string(&call.arguments)?;
        let output = fault.as_ref().map(Output::to_stored).transpose()?;
        insert.execute((
            chat, message, position, &call.tool, stage, arguments, output,
        ))?;
    }
    Ok(())
}

/// Notes the calls of a reply that ended early, so that its card can say that they did not run.
/// They count as held, so that the reply can still run if it turns out whole. Whether they were new.
pub fn enter_unfinished(
    store: &Connection,
    chat: &ChatId,
    message: &MessageId,
    calls: &[WrittenCall],
) -> Result<bool> {
    let sql = "INSERT OR IGNORE INTO journal (chat, message, position, tool, stage) VALUES (?, ?, ?, ?, 'held')";
    let mut insert = store.prepare_cached(sql)?;
    let mut added = 0;
    for (WrittenCall { call, .. }, position) in calls.iter().zip(0u32..) {
        added += insert.execute((chat, message, position, &call.tool))?;
    }
    Ok(added > 0)
}

pub fn release(store: &Connection, chat: &ChatId, message: &MessageId) -> Result<()> {
    let sql =
        "UPDATE journal SET stage = 'pending' WHERE chat = ? AND message = ? AND stage = 'held'";
    Ok(store.execute(sql, (chat, message)).map(drop)?)
}

/// Gives a result to each call of a reply that was still waiting for a click.
pub fn decline_held(store: &Connection, chat: &ChatId, message: &MessageId) -> Result<()> {
    let why =
        "this chat was interrupted, so this call did not run. Send it again if it is still wanted.";
    let output = Output::from(Error::new(Code::Skipped, why)).to_stored()?;
    let sql = "UPDATE journal SET stage = 'not-run', output = coalesce(output, ?)
        WHERE chat = ? AND message = ? AND stage = 'held'";
    Ok(store
        .prepare_cached(sql)?
        .execute((output, chat, message))
        .map(drop)?)
}

/// Leaves only the keys of a held reply's calls, which will now never run.
pub fn forget_held(store: &Connection, chat: &ChatId, message: &MessageId) -> Result<()> {
    let sql = "UPDATE journal SET arguments = NULL, output = NULL
        WHERE chat = ? AND message = ? AND stage = 'held'";
    Ok(store
        .prepare_cached(sql)?
        .execute((chat, message))
        .map(drop)?)
}

pub fn advance(
    store: &Connection,
    chat: &ChatId,
    message: &MessageId,
    position: usize,
    stage: Stage,
    output: Option<&Output>,
) -> Result<()> {
    // A command may end, and be concluded, before the result that says that it runs is stored.
    let sql = "UPDATE journal SET stage = ?, output = ?, outcome = coalesce(outcome, ?)
        WHERE chat = ? AND message = ? AND position = ?";
    let outcome = (output.map(|output| output.outcome().to_stored())).transpose()?;
    let output = output.map(Output::to_stored).transpose()?;
    store.prepare_cached(sql)?.execute((
        stored_name(stage),
        output,
        outcome,
        chat,
        message,
        position as u32,
    ))?;
    Ok(())
}

/// Gives a call the outcome of the command that it left running.
pub fn conclude(
    store: &Connection,
    chat: &ChatId,
    message: &MessageId,
    position: usize,
    outcome: Outcome,
) -> Result<()> {
    let sql = "UPDATE journal SET outcome = ? WHERE chat = ? AND message = ? AND position = ?";
    store.execute(sql, (outcome.to_stored()?, chat, message, position as u32))?;
    Ok(())
}

/// At the start: no command of an earlier daemon is running any more.
pub fn abandon_commands(store: &Connection) -> Result<()> {
    let sql = r#"UPDATE journal SET outcome = '"unknown"' WHERE outcome = '"running"'"#;
    Ok(store.execute(sql, []).map(drop)?)
}

pub fn delivered(store: &Connection, chat: &ChatId, message: &MessageId) -> Result<()> {
    let sql = "UPDATE journal SET arguments = NULL, output = NULL WHERE chat = ? AND message = ?";
    Ok(store
        .prepare_cached(sql)?
        .execute((chat, message))
        .map(drop)?)
}

pub fn of_message(
    store: &Connection,
    chat: &ChatId,
    message: &MessageId,
) -> Result<Vec<JournalEntry>> {
    let sql = "SELECT tool, stage, arguments, output, outcome FROM journal WHERE chat = ? AND message = ? ORDER BY position";
    let mut query = store.prepare_cached(sql)?;
    let rows = query.query_and_then((chat, message), |row| {
        let (arguments, output): (Option<String>, Option<String>) = (row.get(2)?, row.get(3)?);
        let outcome: Option<String> = row.get(4)?;
        Ok(JournalEntry {
            call: Call {
                tool: row.get(0)?,
                arguments: serde_json::from_str(arguments.as_deref().unwrap_or("{}"))?,
            },
            stage: stage_named(&row.get::<_, String>(1)?),
            output: output.as_deref().map(Output::from_stored).transpose()?,
            outcome: outcome.as_deref().map(Outcome::from_stored).transpose()?,
        })
    })?;
    rows.collect()
}

/// Gives a result to each call that a dead daemon left without one.
pub fn abandon(
    store: &Connection,
    chat: &ChatId,
    message: &MessageId,
) -> Result<Vec<(Call, Output)>> {
    let mut abandoned = Vec::new();
    for (position, entry) in of_message(store, chat, message)?.into_iter().enumerate() {
        let (stage, error) = match entry.stage {
            Stage::Running => (
                Stage::Unknown,
                Error::new(
                    Code::OutcomeUnknown,
                    "Tabhand stopped while this call ran, so it may have taken effect in whole, in part or not at all. Check before you repeat it.",
                ),
            ),
            Stage::Held | Stage::Pending => (
                Stage::NotRun,
                Error::new(
                    Code::Skipped,
                    "Tabhand stopped before this call, so it did not run. Send it again if it is still wanted.",
                ),
            ),
            Stage::Ok | Stage::Failed | Stage::NotRun | Stage::Unknown => continue,
        };
        let output = entry.output.unwrap_or_else(|| error.into());
        advance(store, chat, message, position, stage, Some(&output))?;
        abandoned.push((entry.call, output));
    }
    Ok(abandoned)
}

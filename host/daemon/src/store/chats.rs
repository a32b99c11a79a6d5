//! Armed chats with their outboxes, and which conversations each has lived in.

use std::collections::HashMap;

use rusqlite::{Connection, OptionalExtension};
use tabhand_chats::machine::{Chat, ChatChange, Commit, Content, Role, Write};
use tabhand_protocol::call::Call;
use tabhand_protocol::error::Result;
use tabhand_protocol::output::Output;
use tabhand_protocol::wire::ids::{ChatId, ConversationId, MessageId};

use super::{approvals, journal, pictures};

pub const SCHEMA: &str = "
CREATE TABLE chats (id TEXT PRIMARY KEY, state TEXT NOT NULL);
CREATE TABLE conversations (
    id TEXT NOT NULL, chat TEXT NOT NULL, lead TEXT NOT NULL, UNIQUE (id, chat)
);
CREATE INDEX conversations_by_lead ON conversations (lead);
CREATE TABLE models (slug TEXT NOT NULL);";

/// The stored chats, and the ids of those that are set aside: a row that does not decode, and the
/// chats that such a row leads. Those rows stay as they are, for a later release or a person to read.
pub fn load(store: &Connection) -> Result<(Vec<Chat>, Vec<ChatId>)> {
    let (mut chats, mut set_aside) = (Vec::<Chat>::new(), Vec::new());
    let mut query = store.prepare("SELECT id, CAST(state AS BLOB) FROM chats")?;
    let mut rows = query.query([])?;
    while let Some(row) = rows.next()? {
        let id: ChatId = row.get(0)?;
        match serde_json::from_slice(&row.get::<_, Vec<u8>>(1)?) {
            Ok(chat) => chats.push(chat),
            Err(error) => {
                let (line, column) = (error.line(), error.column());
                tracing::error!(
                    "the stored chat {id} is set aside: it does not decode at {line}:{column}"
                );
                set_aside.push(id);
            }
        }
    }
    chats.retain(|chat| !set_aside.contains(chat.lead()));
    Ok((chats, set_aside))
}

/// The chat's newest conversation, unless another chat has been armed on that since.
pub fn own_conversation(store: &Connection, chat: &ChatId) -> Result<Option<ConversationId>> {
    let sql = "SELECT id FROM conversations AS own
        WHERE rowid = (SELECT max(rowid) FROM conversations WHERE chat = ?)
        AND NOT EXISTS (SELECT 1 FROM conversations WHERE id = own.id AND rowid > own.rowid)";
    Ok(store.query_row(sql, [chat], |row| row.get(0)).optional()?)
}

/// A call that a dead daemon left without a result, and the result that it has been given.
pub struct AbandonedCall {
    pub chat: ChatId,
    pub message: MessageId,
    pub call: Call,
    pub output: Output,
}

/// Stores one step of the chat machine.
pub fn commit(store: &Connection, commit: &Commit) -> Result<Vec<AbandonedCall>> {
    let mut abandoned = Vec::new();
    for write in commit.writes {
        match write {
            Write::EnterCalls {
                chat,
                message,
                calls,
                held,
            } => journal::enter(store, chat, message, calls, *held)?,
            Write::ReleaseCalls { chat, message } => journal::release(store, chat, message)?,
            Write::FinishCalls {
                chat,
                message,
                last,
            } => {
                journal::advance(
                    store,
                    chat,
                    message,
                    last.position,
                    last.stage,
                    Some(&last.output),
                )?;
            }
            Write::AbandonCalls { chat, message } => {
                let calls = journal::abandon(store, chat, message)?.into_iter();
                abandoned.extend(calls.map(|(call, output)| AbandonedCall {
                    chat: chat.clone(),
                    message: message.clone(),
                    call,
                    output,
                }));
            }
            Write::KeepPictures {
                chat,
                item,
                pictures,
            } => pictures::keep(store, chat, *item, pictures)?,
            Write::BarConversation { chat, conversation } => {
                lived_in(store, conversation, chat, chat)?
            }
        }
    }
    for change in &commit.chats {
        save(store, change)?;
    }
    if let Some(models) = commit.models {
        save_models(store, models)?;
    }
    Ok(abandoned)
}

/// Writes a chat's change, and drops what the journal no longer needs because of it.
fn save(store: &Connection, &ChatChange { id, before, after }: &ChatChange) -> Result<()> {
    if let Some(before) = before {
        pictures::drop_unwanted(store, before, after)?;
    }
    let Some(chat) = after else {
        store.execute("DELETE FROM chats WHERE id = ?", [id])?;
        return approvals::forget_chat(store, id);
    };
    let sql = "INSERT INTO chats VALUES (?1, ?2) ON CONFLICT DO UPDATE SET state = ?2";
    store
        .prepare_cached(sql)?
        .execute((id, serde_json::to_string(chat)?))?;
    if chat.is_shown()
        && let Some(conversation) = &chat.conversation
        && before.is_none_or(|old| old.conversation != chat.conversation)
    {
        lived_in(store, conversation, id, chat.lead())?;
    }
    let Some(before) = before.filter(|old| !matches!(old.role, Role::Successor { .. })) else {
        return Ok(());
    };
    for message in
        results(before).filter(|message| !results(chat).any(|waiting| waiting == *message))
    {
        journal::delivered(store, id, message)?;
    }
    for message in results(chat).filter(|message| !results(before).any(|old| old == *message)) {
        journal::decline_held(store, id, message)?;
    }
    match &before.thread.held {
        Some(held) if before.thread.held != chat.thread.held => {
            journal::forget_held(store, id, &held.message)
        }
        _ => Ok(()),
    }
}

/// From now on the conversation [`was_armed`].
fn lived_in(
    store: &Connection,
    conversation: &ConversationId,
    chat: &ChatId,
    lead: &ChatId,
) -> Result<()> {
    let sql = "INSERT OR IGNORE INTO conversations VALUES (?, ?, ?)";
    Ok(store.execute(sql, (conversation, chat, lead)).map(drop)?)
}

fn results(chat: &Chat) -> impl Iterator<Item = &MessageId> {
    chat.outbox.iter().filter_map(|item| match &item.content {
        Content::Results(message) => Some(message),
        _ => None,
    })
}

/// For each conversation whose id starts so, the chat last armed on it, disarmed or not.
pub fn named(store: &Connection, start: &str) -> Result<Vec<ChatId>> {
    let sql = "SELECT DISTINCT chat FROM (
        SELECT chat, max(rowid) FROM conversations WHERE substr(id, 1, length(?1)) = ?1 COLLATE NOCASE GROUP BY id)";
    Ok(store
        .prepare(sql)?
        .query_map([start], |row| row.get(0))?
        .collect::<Result<_, _>>()?)
}

/// A number for each armed chat, which is higher the later its conversation was armed.
pub fn ranks(store: &Connection) -> Result<HashMap<ChatId, i64>> {
    let sql = "SELECT chat, max(rowid) FROM conversations WHERE chat IN (SELECT id FROM chats) GROUP BY chat";
    Ok(store
        .prepare(sql)?
        .query_map([], |row| Ok((row.get(0)?, row.get(1)?)))?
        .collect::<Result<_, _>>()?)
}

pub fn was_armed(store: &Connection, conversation: &ConversationId) -> Result<bool> {
    let mut query = store.prepare_cached("SELECT 1 FROM conversations WHERE id = ?")?;
    Ok(query.exists([conversation])?)
}

/// The chat and its workers, disarmed or not.
pub fn team(store: &Connection, chat: &ChatId) -> Result<Vec<ChatId>> {
    let sql = "SELECT ?1 UNION SELECT chat FROM conversations WHERE lead = ?1";
    Ok(store
        .prepare_cached(sql)?
        .query_map([chat], |row| row.get(0))?
        .collect::<Result<_, _>>()?)
}

pub fn models(store: &Connection) -> Result<Vec<String>> {
    let mut query = store.prepare("SELECT slug FROM models ORDER BY rowid")?;
    Ok(query
        .query_map([], |row| row.get(0))?
        .collect::<Result<_, _>>()?)
}

fn save_models(store: &Connection, models: &[String]) -> Result<()> {
    store.execute("DELETE FROM models", [])?;
    Ok(models.iter().try_for_each(|slug| {
        store
            .execute("INSERT INTO models VALUES (?)", [slug])
            .map(drop)
    })?)
}

//! The record's tables. A chat's totals are kept in its row, so that no view reads all its entries.

use rusqlite::{Connection, OptionalExtension, Row, params};
use tabhand_protocol::error::Result;
use tabhand_protocol::output::Image;
use tabhand_protocol::wire::ids::{ChatId, ConversationId, MessageId};
use tabhand_protocol::wire::record::{
    Author, EntrySummary, Expiring, Outcome, RecordEntry, RecordedChat, RecordedImage, Usage,
};

use super::formats::Stored;

pub const SCHEMA: &str = "
CREATE TABLE record_chats (
    id TEXT PRIMARY KEY, conversation TEXT, title TEXT NOT NULL DEFAULT '', folder TEXT NOT NULL DEFAULT '',
    updated INTEGER NOT NULL, calls INTEGER NOT NULL DEFAULT 0,
    input_tokens INTEGER NOT NULL DEFAULT 0, output_tokens INTEGER NOT NULL DEFAULT 0);
CREATE TABLE record_conversations (
    conversation TEXT PRIMARY KEY,
    chat TEXT NOT NULL REFERENCES record_chats ON DELETE CASCADE ON UPDATE CASCADE);
CREATE TABLE record_entries (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    chat TEXT NOT NULL REFERENCES record_chats ON DELETE CASCADE ON UPDATE CASCADE,
    at INTEGER NOT NULL, message TEXT, summary TEXT NOT NULL, bytes INTEGER NOT NULL,
    input_tokens INTEGER, output_tokens INTEGER,
    body TEXT NOT NULL, result TEXT);
CREATE INDEX record_entries_in_order ON record_entries (chat, id);
CREATE INDEX record_entries_by_message ON record_entries (message);
CREATE INDEX record_entries_by_age ON record_entries (at);
CREATE INDEX record_entries_running ON record_entries (id) WHERE summary ->> 'outcome' = 'running';
CREATE UNIQUE INDEX record_messages_once ON record_entries (chat, message) WHERE summary ->> 'type' = 'message';
CREATE TABLE record_images (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    entry INTEGER NOT NULL REFERENCES record_entries ON DELETE CASCADE,
    mime TEXT NOT NULL, base64 TEXT NOT NULL);
CREATE INDEX record_images_by_entry ON record_images (entry);
CREATE TABLE record_size (bytes INTEGER NOT NULL);
INSERT INTO record_size VALUES (0);
CREATE TRIGGER record_grows AFTER INSERT ON record_entries
    BEGIN UPDATE record_size SET bytes = bytes + new.bytes; END;
CREATE TRIGGER record_changes AFTER UPDATE OF bytes ON record_entries
    BEGIN UPDATE record_size SET bytes = bytes + new.bytes - old.bytes; END;
CREATE TRIGGER record_shrinks AFTER DELETE ON record_entries
    BEGIN UPDATE record_size SET bytes = bytes - old.bytes; END;";

/// `record_expired` names the armed conversations whose whole record has expired, since they may go on.
pub const FORMAT_2: &str = "
ALTER TABLE record_chats ADD COLUMN partly_expired INTEGER NOT NULL DEFAULT 0;
UPDATE record_chats SET partly_expired = calls > (SELECT count(*) FROM record_entries
    WHERE chat = record_chats.id AND summary ->> 'type' != 'message');
UPDATE record_entries SET summary = json_set(summary, '$.from', 'prime')
    WHERE summary ->> 'role' = 'tabhand' AND instr(summary ->> 'preview', 'prime: ') = 1;
CREATE TABLE record_expired (conversation TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE INDEX record_words_sent ON record_entries (chat, id)
    WHERE summary ->> 'role' != 'assistant' AND summary ->> 'preview' != '';
ALTER TABLE record_chats ADD COLUMN messages INTEGER NOT NULL DEFAULT 0;
UPDATE record_chats SET messages = (SELECT count(*) FROM record_entries
    WHERE chat = record_chats.id AND summary ->> 'role' IN ('user', 'tabhand'));";

const CHAT_COLUMNS: &str = "id, conversation, title, folder, updated, calls, input_tokens, output_tokens, messages, partly_expired";
const ENTRY_COLUMNS: &str = "id, at, summary, input_tokens, output_tokens, body, result";

pub struct NewEntry {
    pub chat: ChatId,
    pub conversation: Option<ConversationId>,
    /// The message itself, or the one that holds the call.
    pub message: Option<MessageId>,
    pub at: i64,
    pub summary: EntrySummary,
    /// A message's text, or a call's arguments as JSON.
    pub body: String,
}

pub struct RecordRow {
    pub id: i64,
    pub at: i64,
    pub summary: EntrySummary,
    pub usage: Option<Usage>,
    pub body: String,
    pub result: Option<String>,
}

/// The new entry's id, or `None` for a message that is there already.
pub fn add(store: &Connection, entry: &NewEntry) -> Result<Option<i64>> {
    let NewEntry {
        chat,
        conversation,
        message,
        at,
        summary,
        body,
    } = entry;
    // A conversation that is armed again carries on its earlier record.
    store
        .prepare_cached(
            "UPDATE OR IGNORE record_chats SET id = ?1
             WHERE id != ?1 AND id = (SELECT chat FROM record_conversations WHERE conversation = ?2)",
        )?
        .execute((chat, conversation))?;
    store
        .prepare_cached("INSERT OR IGNORE INTO record_chats (id, updated) VALUES (?, ?)")?
        .execute((chat, at))?;
    let written = summary.to_stored()?;
    let added = store
        .prepare_cached(
            "INSERT OR IGNORE INTO record_entries (chat, at, message, summary, body, bytes)
             VALUES (?1, ?2, ?3, ?4, ?5, octet_length(?4) + octet_length(?5))",
        )?
        .execute((chat, at, message, written, body))?;
    if added == 0 {
        return Ok(None);
    }
    let id = store.last_insert_rowid();
    let (title, calls) = match summary {
        EntrySummary::Message { preview, .. } => (preview.as_str(), 0),
        EntrySummary::Call(_) | EntrySummary::Plan { .. } => ("", 1),
    };
    let is_sent =
        matches!(summary, EntrySummary::Message { role, .. } if *role != Author::Assistant);
    store
        .prepare_cached(
            "UPDATE record_chats SET conversation = coalesce(?2, conversation), updated = ?3,
             title = iif(title = '', ?4, title), calls = calls + ?5, messages = messages + ?6,
             partly_expired = partly_expired OR EXISTS (SELECT 1 FROM record_expired WHERE conversation = ?2)
             WHERE id = ?1",
        )?
        .execute((chat, conversation, at, title, calls, is_sent))?;
    store
        .prepare_cached(
            "INSERT OR REPLACE INTO record_conversations SELECT ?1, ?2 WHERE ?1 NOT NULL",
        )?
        .execute((conversation, chat))?;
    Ok(Some(id))
}

pub fn set_folder(store: &Connection, chat: &ChatId, folder: &str) -> Result<()> {
    let mut update = store
        .prepare_cached("UPDATE record_chats SET folder = ?2 WHERE id = ?1 AND folder != ?2")?;
    update.execute((chat, folder))?;
    Ok(())
}

/// The record that this conversation is the latest of, if its title is another. Nothing is kept of a
/// conversation that was never armed, though its connector calls have a record.
pub fn titled_otherwise(
    store: &Connection,
    conversation: &ConversationId,
    title: &str,
) -> Result<Option<ChatId>> {
    let mut query = store.prepare_cached(
        "SELECT id FROM record_chats WHERE id = (SELECT chat FROM record_conversations WHERE conversation = ?1)
         AND conversation = ?1 AND title != ?2 AND EXISTS (SELECT 1 FROM conversations WHERE id = ?1)",
    )?;
    Ok(query
        .query_row((conversation, title), |row| row.get(0))
        .optional()?)
}

pub fn set_title(store: &Connection, chat: &ChatId, title: &str) -> Result<()> {
    store.execute(
        "UPDATE record_chats SET title = ?2 WHERE id = ?1",
        (chat, title),
    )?;
    Ok(())
}

/// Does nothing if the entry was deleted while its call ran.
pub fn finish(
    store: &Connection,
    id: i64,
    summary: &EntrySummary,
    result: &str,
    images: &[Image],
) -> Result<()> {
    let pictured: usize = images.iter().map(|image| image.base64.len()).sum();
    let found = store
        .prepare_cached(
            "UPDATE record_entries SET summary = ?2, result = ?3,
             bytes = octet_length(?2) + octet_length(body) + octet_length(?3) + ?4 WHERE id = ?1",
        )?
        .execute((id, summary.to_stored()?, result, pictured as i64))?;
    for Image { mime, base64 } in images.iter().filter(|_| found > 0) {
        store.execute(
            "INSERT INTO record_images (entry, mime, base64) VALUES (?, ?, ?)",
            (id, mime, base64),
        )?;
    }
    Ok(())
}

/// Gives a call the outcome of the command that it left running.
pub fn conclude(store: &Connection, id: i64, outcome: Outcome) -> Result<()> {
    let sql = "UPDATE record_entries SET summary = json_set(summary, '$.outcome', json(?2)) WHERE id = ?1";
    store.execute(sql, (id, outcome.to_stored()?))?;
    Ok(())
}

pub fn add_usage(store: &Connection, id: i64, usage: Usage) -> Result<()> {
    let values = (id, usage.input_tokens as i64, usage.output_tokens as i64);
    store
        .prepare_cached(
            "UPDATE record_entries SET input_tokens = ?2, output_tokens = ?3 WHERE id = ?1",
        )?
        .execute(values)?;
    store
        .prepare_cached(
            "UPDATE record_chats SET input_tokens = input_tokens + ?2, output_tokens = output_tokens + ?3
             WHERE id = (SELECT chat FROM record_entries WHERE id = ?1)",
        )?
        .execute(values)?;
    Ok(())
}

/// At the start: no call of an earlier daemon is running any more.
pub fn abandon_running(store: &Connection) -> Result<()> {
    store.execute(
        "UPDATE record_entries SET summary = json_set(summary, '$.outcome', 'unknown')
         WHERE summary ->> 'outcome' = 'running'",
        [],
    )?;
    Ok(())
}

/// The chat's last entry, if it is a call of that message that never got a result.
pub fn abandoned(
    store: &Connection,
    chat: &ChatId,
    message: Option<&MessageId>,
) -> Result<Option<i64>> {
    let found = store.query_row(
        "SELECT id FROM record_entries WHERE id = (SELECT max(id) FROM record_entries WHERE chat = ?)
         AND message = ? AND summary ->> 'outcome' = 'unknown' AND result IS NULL",
        (chat, message),
        |row| row.get(0),
    );
    Ok(found.optional()?)
}

/// Drops up to `most` of the oldest entries: those from before `oldest`, and any while the record
/// is above `max_bytes`. Whether it dropped some.
pub fn prune(store: &Connection, oldest: i64, max_bytes: i64, most: usize) -> Result<bool> {
    let mut drop_one = store.prepare_cached(
        "DELETE FROM record_entries WHERE id = (SELECT id FROM record_entries ORDER BY at, id LIMIT 1)
         AND (at < ? OR (SELECT bytes FROM record_size) > ?) RETURNING chat",
    )?;
    let mut mark =
        store.prepare_cached("UPDATE record_chats SET partly_expired = 1 WHERE id = ?")?;
    let mut dropped = 0;
    while dropped < most {
        let chat = drop_one.query_row((oldest, max_bytes), |row| row.get::<_, ChatId>(0));
        let Some(chat) = chat.optional()? else { break };
        mark.execute([chat])?;
        dropped += 1;
    }
    if dropped > 0 {
        let is_empty = "NOT EXISTS (SELECT 1 FROM record_entries WHERE chat = record_chats.id)";
        store.execute_batch(&format!(
            "INSERT OR IGNORE INTO record_expired SELECT conversation FROM record_chats
             WHERE {is_empty} AND conversation IN (SELECT id FROM conversations);
             DELETE FROM record_chats WHERE {is_empty}"
        ))?;
    }
    Ok(dropped > 0)
}

/// Counts the entries from before `oldest`, and their chats.
pub fn expiring(store: &Connection, oldest: i64) -> Result<Expiring> {
    store.query_row_and_then(
        "SELECT count(*), count(DISTINCT chat) FROM record_entries WHERE at < ?",
        [oldest],
        |row| {
            Ok(Expiring {
                entries: count_in(row, 0)?,
                chats: count_in(row, 1)?,
            })
        },
    )
}

/// Also deletes the records of its workers, those of its earlier armings included. Whether it was there.
pub fn delete(store: &Connection, chat: &ChatId) -> Result<bool> {
    store.execute(
        "DELETE FROM record_chats WHERE id != ?1 AND id IN (
           SELECT chat FROM conversations WHERE chat != lead AND (lead = ?1 OR lead IN (
             SELECT chat FROM conversations
             WHERE id IN (SELECT conversation FROM record_conversations WHERE chat = ?1))))",
        [chat],
    )?;
    Ok(store.execute("DELETE FROM record_chats WHERE id = ?", [chat])? > 0)
}

/// Hands the pages that deleted entries took back to the file system.
pub fn shrink(store: &Connection) -> Result<()> {
    Ok(store.pragma_query(None, "incremental_vacuum", |_| Ok(()))?)
}

fn count_in(row: &Row, column: usize) -> Result<u64> {
    Ok(row.get::<_, i64>(column)?.unsigned_abs())
}

fn chat_in(row: &Row) -> Result<RecordedChat> {
    Ok(RecordedChat {
        id: row.get(0)?,
        conversation: row.get(1)?,
        title: row.get(2)?,
        folder: row.get(3)?,
        updated: row.get(4)?,
        messages: count_in(row, 8)?,
        calls: count_in(row, 5)?,
        usage: Usage::priced(count_in(row, 6)?, count_in(row, 7)?),
        partly_expired: row.get(9)?,
        excerpt: None,
    })
}

fn row_in(row: &Row) -> Result<RecordRow> {
    let counted = row.get::<_, Option<i64>>(3)?.is_some();
    Ok(RecordRow {
        id: row.get(0)?,
        at: row.get(1)?,
        summary: EntrySummary::from_stored(&row.get::<_, String>(2)?)?,
        usage: if counted {
            Some(Usage::priced(count_in(row, 3)?, count_in(row, 4)?))
        } else {
            None
        },
        body: row.get(5)?,
        result: row.get(6)?,
    })
}

/// The most recently active first.
pub fn chats(store: &Connection) -> Result<Vec<RecordedChat>> {
    let mut query = store.prepare(&format!(
        "SELECT {CHAT_COLUMNS} FROM record_chats ORDER BY updated DESC, id"
    ))?;
    query.query_and_then([], chat_in)?.collect()
}

pub fn chat(store: &Connection, id: &ChatId) -> Result<Option<RecordedChat>> {
    let mut query = store.prepare_cached(&format!(
        "SELECT {CHAT_COLUMNS} FROM record_chats WHERE id = ?"
    ))?;
    query.query_and_then([id], chat_in)?.next().transpose()
}

/// The chats with a conversation whose id starts so. One that never had any goes by its own id.
pub fn named(store: &Connection, start: &str) -> Result<Vec<ChatId>> {
    let mut query = store.prepare(
        "SELECT chat FROM record_conversations WHERE instr(lower(conversation), lower(?1)) = 1
         UNION SELECT id FROM record_chats WHERE conversation IS NULL AND instr(id, lower(?1)) = 1",
    )?;
    query
        .query_and_then([start], |row| Ok(row.get(0)?))?
        .collect()
}

/// The newest `limit` entries before `before`, newest first. Messages that hold nothing but calls or
/// results are left out, since those have entries of their own.
pub fn page(
    store: &Connection,
    chat: &ChatId,
    before: i64,
    limit: usize,
) -> Result<Vec<RecordEntry>> {
    let mut query = store.prepare_cached(
        "SELECT id, summary, (SELECT json_group_array(id) FROM record_images WHERE entry = record_entries.id)
         FROM record_entries WHERE chat = ? AND id < ? AND summary ->> 'preview' IS NOT ''
         ORDER BY id DESC LIMIT ?",
    )?;
    let rows = query.query_and_then(params![chat, before, limit as i64], |row| {
        Ok(RecordEntry {
            id: row.get(0)?,
            summary: EntrySummary::from_stored(&row.get::<_, String>(1)?)?,
            images: serde_json::from_str(&row.get::<_, String>(2)?)?,
        })
    })?;
    rows.collect()
}

pub fn calls_of(
    store: &Connection,
    chat: &ChatId,
    message: &MessageId,
) -> Result<Vec<EntrySummary>> {
    let mut query = store.prepare_cached(
        "SELECT summary FROM record_entries INDEXED BY record_entries_by_message
         WHERE chat = ? AND message = ? AND summary ->> 'type' != 'message' ORDER BY id",
    )?;
    let rows = query.query_and_then((chat, message), |row| {
        EntrySummary::from_stored(&row.get::<_, String>(0)?)
    });
    rows?.collect()
}

pub fn entry(store: &Connection, id: i64) -> Result<Option<RecordRow>> {
    let mut query = store.prepare_cached(&format!(
        "SELECT {ENTRY_COLUMNS} FROM record_entries WHERE id = ?"
    ))?;
    query.query_and_then([id], row_in)?.next().transpose()
}

#[derive(Clone, Copy)]
pub enum Walk {
    After(i64),
    Backwards,
}

/// Shows `visit` a chat's entries, one at a time, until it returns something.
pub fn walk<T>(
    store: &Connection,
    chat: &ChatId,
    walk: Walk,
    mut visit: impl FnMut(RecordRow) -> Result<Option<T>>,
) -> Result<Option<T>> {
    let (after, order) = match walk {
        Walk::After(id) => (id, "ASC"),
        Walk::Backwards => (0, "DESC"),
    };
    let mut query = store.prepare_cached(&format!(
        "SELECT {ENTRY_COLUMNS} FROM record_entries WHERE chat = ? AND id > ? ORDER BY id {order}"
    ))?;
    let mut visited = query.query_and_then((chat, after), |row| visit(row_in(row)?))?;
    visited.find_map(Result::transpose).transpose()
}

fn image_in(row: &Row) -> Result<RecordedImage> {
    Ok(RecordedImage {
        mime: row.get(0)?,
        base64: row.get(1)?,
    })
}

pub fn image(store: &Connection, id: i64) -> Result<Option<RecordedImage>> {
    let mut query = store.prepare_cached("SELECT mime, base64 FROM record_images WHERE id = ?")?;
    query.query_and_then([id], image_in)?.next().transpose()
}

pub fn images_of(store: &Connection, entry: i64) -> Result<Vec<RecordedImage>> {
    let mut query = store
        .prepare_cached("SELECT mime, base64 FROM record_images WHERE entry = ? ORDER BY id")?;
    query.query_and_then([entry], image_in)?.collect()
}

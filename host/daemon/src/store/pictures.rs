//! The pictures of the user's messages that wait in an outbox. They are kept apart from their chat,
//! which is written whole at every step.

use rusqlite::Connection;
use tabhand_chats::machine::Chat;
use tabhand_protocol::error::Result;
use tabhand_protocol::output::Image;
use tabhand_protocol::wire::ids::ChatId;

pub const SCHEMA: &str = "
CREATE TABLE outbox_pictures (
    chat TEXT NOT NULL, item INTEGER NOT NULL, mime TEXT NOT NULL, base64 TEXT NOT NULL
);";

pub fn keep(store: &Connection, chat: &ChatId, item: u64, pictures: &[Image]) -> Result<()> {
    let mut insert = store.prepare("INSERT INTO outbox_pictures VALUES (?, ?, ?, ?)")?;
    for Image { mime, base64 } in pictures {
        insert.execute((chat, item.cast_signed(), mime, base64))?;
    }
    Ok(())
}

pub fn of_item(store: &Connection, chat: &ChatId, item: u64) -> Result<Vec<Image>> {
    let sql = "SELECT mime, base64 FROM outbox_pictures WHERE chat = ? AND item = ? ORDER BY rowid";
    let mut query = store.prepare(sql)?;
    let rows = query.query_map((chat, item.cast_signed()), |row| {
        let (mime, base64) = (row.get(0)?, row.get(1)?);
        Ok(Image { mime, base64 })
    })?;
    Ok(rows.collect::<Result<_, _>>()?)
}

/// Drops the pictures of the items that have left the outbox in this step.
pub fn drop_unwanted(store: &Connection, before: &Chat, after: Option<&Chat>) -> Result<()> {
    let waits = |id| after.is_some_and(|chat| chat.outbox.iter().any(|item| item.id == id));
    for item in &before.outbox {
        if item.has_pictures && !waits(item.id) {
            let sql = "DELETE FROM outbox_pictures WHERE chat = ? AND item = ?";
            store.execute(sql, (&before.id, item.id.cast_signed()))?;
        }
    }
    Ok(())
}

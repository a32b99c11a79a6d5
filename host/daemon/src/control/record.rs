//! The control methods on the record.

use rusqlite::{Connection, OpenFlags};
use serde::{Deserialize, Serialize};
use tabhand_chats::machine::{Input, UserAction};
use tabhand_protocol::cause::Cause;
use tabhand_protocol::error::{Code, Error, Result};
use tabhand_protocol::event::Event;
use tabhand_protocol::wire::ids::ChatId;
use tabhand_protocol::wire::record::{EntrySummary, ExportFormat, Outcome, TimelinePage, Usage};

use super::{Methods, Request, cards};
use crate::services::record::{export, oldest_kept, reading};
use crate::store::record as stored;

/// More than a tall panel shows.
const ENTRIES_A_PAGE: usize = 40;

pub fn register(methods: &mut Methods) {
    methods.add("record.timeline", timeline);
    methods.add("record.usage", usage);
    methods.add("record.entry", |request, RecordItem { id }| {
        let entry = request
            .daemon
            .store
            .read(|store| stored::entry(store, id))?;
        reading::whole(entry.ok_or_else(gone)?)
    });
    methods.add("record.image", |request, RecordItem { id }| {
        request
            .daemon
            .store
            .read(|store| stored::image(store, id))?
            .ok_or_else(gone)
    });
    methods.add_async("record.chats", |request, RecordSearch { query, offset }| {
        read_at_length(request, move |store| {
            reading::search(store, query.trim(), offset)
        })
    });
    methods.add_async("record.named", |request, RecordName { start }| {
        read_at_length(request, move |store| named(store, start.trim()))
    });
    methods.add_async(
        "record.export",
        |request,
         RecordExport {
             chat,
             format,
             after,
         }| {
            read_at_length(request, move |store| {
                export::piece(
                    store,
                    &stored::chat(store, &chat)?.ok_or_else(gone)?,
                    format,
                    after,
                )
            })
        },
    );
    methods.add_async("record.expiring", |request, KeptFor { days }| {
        read_at_length(request, move |store| {
            stored::expiring(store, oldest_kept(days))
        })
    });
    methods.add_async("record.delete", delete);
}

#[derive(Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct RecordOf {
    pub chat: ChatId,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct KeptFor {
    days: u32,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct RecordItem {
    id: i64,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct RecordPage {
    chat: ChatId,
    /// An entry's id. Null gives the newest page.
    before: Option<i64>,
}

#[derive(Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct RecordSearch {
    pub query: String,
    pub offset: usize,
}

#[derive(Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct RecordName {
    /// The start of a conversation's id.
    pub start: String,
}

#[derive(Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct RecordExport {
    pub chat: ChatId,
    pub format: ExportFormat,
    pub after: Option<i64>,
}

fn gone() -> Error {
    Error::new(
        Code::NotFound,
        "that is no longer in the record: it was deleted, or has expired.",
    )
    .because(Cause::Expired)
}

/// Reads on a connection and a thread of its own, so that no reply waits for it.
async fn read_at_length<T: Send + 'static>(
    Request { daemon, .. }: Request,
    query: impl FnOnce(&Connection) -> Result<T> + Send + 'static,
) -> Result<T> {
    daemon.recorder.flush().await;
    let file = daemon.home.store_file();
    tokio::task::spawn_blocking(move || {
        query(&Connection::open_with_flags(
            file,
            OpenFlags::SQLITE_OPEN_READ_ONLY,
        )?)
    })
    .await?
}

fn timeline(request: &Request, RecordPage { chat, before }: RecordPage) -> Result<TimelinePage> {
    let daemon = &request.daemon;
    let is_recording = (daemon.config.load()).is_ok_and(|config| config.recording.enabled);
    let coming = match before {
        None if is_recording => cards::coming(daemon, &chat)?,
        _ => Vec::new(),
    };
    let before = before.unwrap_or(i64::MAX);
    let mut entries = daemon
        .store
        .read(|store| stored::page(store, &chat, before, ENTRIES_A_PAGE + 1))?;
    let more = entries.len() > ENTRIES_A_PAGE;
    entries.truncate(ENTRIES_A_PAGE);
    entries.reverse();
    for entry in &mut entries {
        if let EntrySummary::Call(call) = &mut entry.summary
            && daemon.approvals.holds_up(entry.id)
        {
            call.outcome = Outcome::Approval;
        }
    }
    Ok(TimelinePage {
        entries,
        more,
        coming,
    })
}

fn usage(request: &Request, RecordOf { chat }: RecordOf) -> Result<Usage> {
    let recorded = request
        .daemon
        .store
        .read(|store| stored::chat(store, &chat))?;
    Ok(recorded.map(|chat| chat.usage).unwrap_or_default())
}

fn named(store: &Connection, start: &str) -> Result<ChatId> {
    let found = if start.is_empty() {
        Vec::new()
    } else {
        stored::named(store, start)?
    };
    let start = tabhand_protocol::text::clip(start, 80);
    match found.as_slice() {
        [only] => Ok(only.clone()),
        [] => Err(Error::new(
            Code::NotFound,
            format!(
                "no recorded chat has an id that starts with `{start}`. `tabhand log` lists them."
            ),
        )),
        several => Err(Error::invalid(format!(
            "{} recorded chats have an id that starts with `{start}`. Give more of it.",
            several.len()
        ))),
    }
}

async fn delete(request: Request, RecordOf { chat }: RecordOf) -> Result<()> {
    request.user()?;
    let daemon = request.daemon;
    daemon.recorder.flush().await;
    tokio::task::spawn_blocking(move || {
        daemon
            .store
            .commit(|store| stored::delete(store, &chat))?
            .then_some(())
            .ok_or_else(gone)?;
        if daemon.chats.read(|world| world.get(&chat).is_some()) {
            (daemon.chats).handle(Input::User(chat.clone(), UserAction::ForgetWords))?;
        }
        daemon
            .events
            .publish(Event::RecordChanged { chat: Some(chat) });
        daemon.store.scrub()
    })
    .await?
}

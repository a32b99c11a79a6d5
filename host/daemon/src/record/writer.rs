//! Writes the record and counts its tokens, in order and off the path of any reply.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use parking_lot::Mutex;
use tabhand_protocol::call::Call;
use tabhand_protocol::error::Result;
use tabhand_protocol::output::Image;
use tabhand_protocol::wire::browser::Topic;
use tabhand_protocol::wire::ids::ChatId;
use tabhand_protocol::wire::record::EntrySummary;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc, oneshot};

use super::usage;
use crate::daemon::Daemon;
use crate::store::record::{self as stored, NewEntry};

/// Past this the oldest entries go, whatever their age.
const MAX_RECORD_BYTES: i64 = 1024 * 1024 * 1024;
/// What may wait to be written. Only a stalled disk fills it; further notes are then dropped.
const MAX_QUEUED_BYTES: usize = 128 * 1024 * 1024;
/// What a note costs beside its texts.
const NOTE_BYTES: usize = 1024;
/// Entries dropped in one transaction, which a reply may have to wait for.
const PRUNE_BATCH: usize = 100;
/// How soon old entries go while nothing is being recorded.
const PRUNE_EVERY: Duration = Duration::from_secs(600);
const DAY_MS: i64 = 86_400_000;

pub enum Note {
    Said(NewEntry),
    /// With the chat's folder, and a place for the entry's id.
    Began(NewEntry, String, Arc<OnceLock<i64>>),
    Ended(ChatId, Arc<OnceLock<i64>>, Ending),
    NotRun(NewEntry, Ending),
    Reached(oneshot::Sender<()>),
}

pub struct Ending {
    pub call: Call,
    pub budget: Option<usize>,
    pub summary: EntrySummary,
    pub result: String,
    pub images: Vec<Image>,
}

impl Note {
    fn bytes(&self) -> usize {
        let of_ending = |ending: &Ending| {
            ending.result.len()
                + ending
                    .images
                    .iter()
                    .map(|image| image.base64.len())
                    .sum::<usize>()
        };
        NOTE_BYTES
            + match self {
                Self::Said(entry) => entry.body.len(),
                // The arguments are held again until the call's end is written.
                Self::Began(entry, ..) => 2 * entry.body.len(),
                Self::Ended(_, _, ending) => of_ending(ending),
                Self::NotRun(entry, ending) => 2 * entry.body.len() + of_ending(ending),
                Self::Reached(_) => 0,
            }
    }
}

type Queued = (Note, OwnedSemaphorePermit);

pub struct Recorder {
    notes: mpsc::UnboundedSender<Queued>,
    /// A permit for each byte that the queue can still take.
    room: Arc<Semaphore>,
    unstarted: Mutex<Option<mpsc::UnboundedReceiver<Queued>>>,
}

impl Default for Recorder {
    fn default() -> Self {
        let (notes, queue) = mpsc::unbounded_channel();
        Self {
            notes,
            room: Arc::new(Semaphore::new(MAX_QUEUED_BYTES)),
            unstarted: Mutex::new(Some(queue)),
        }
    }
}

impl Recorder {
    pub(super) fn queue(&self, note: Note) {
        let bytes = u32::try_from(note.bytes()).unwrap_or(u32::MAX);
        match self.room.clone().try_acquire_many_owned(bytes) {
            Ok(room) => drop(self.notes.send((note, room))),
            Err(_) => tracing::warn!("the record is too far behind; an entry is left out"),
        }
    }

    /// Waits until all that has been noted so far is in the store, and what is too old is not.
    pub async fn flush(&self) {
        let (reached, wait) = oneshot::channel();
        self.queue(Note::Reached(reached));
        let _ = wait.await;
    }
}

pub fn start(daemon: &Arc<Daemon>) -> Result<()> {
    daemon
        .store
        .commit_lazily(|store| stored::abandon_running(store))?;
    let Some(mut queue) = daemon.recorder.unstarted.lock().take() else {
        return Ok(());
    };
    let daemon = daemon.clone();
    tokio::spawn(async move {
        let mut next: Option<Queued> = None;
        loop {
            let daemon = daemon.clone();
            let step = tokio::task::spawn_blocking(move || {
                let (note, _room) = next.unzip();
                let pruned = prune(&daemon);
                note.map_or(Ok(()), |note| write(&daemon, note)).and(pruned)
            });
            if let Err(error) = step.await.unwrap_or_else(|panic| Err(panic.into())) {
                tracing::warn!("cannot write the record: {error}");
            }
            next = tokio::time::timeout(PRUNE_EVERY, queue.recv())
                .await
                .ok()
                .flatten();
        }
    });
    Ok(())
}

fn write(daemon: &Daemon, note: Note) -> Result<()> {
    let Daemon {
        store, browsers, ..
    } = daemon;
    let chat = match note {
        Note::Said(entry) => {
            let view = daemon
                .chats
                .views()
                .into_iter()
                .find(|view| view.id == entry.chat);
            add(daemon, &entry, view.map(|view| view.folder))?;
            entry.chat
        }
        Note::Began(entry, folder, id) => {
            if let Some(added) = add(daemon, &entry, Some(folder))? {
                id.get_or_init(|| added);
            }
            entry.chat
        }
        Note::Ended(chat, id, ending) => {
            finish(daemon, id.get().copied(), &ending)?;
            chat
        }
        Note::NotRun(entry, ending) => {
            let id = match store
                .read(|store| stored::abandoned(store, &entry.chat, entry.message.as_ref()))?
            {
                Some(id) => Some(id),
                None => add(daemon, &entry, None)?,
            };
            finish(daemon, id, &ending)?;
            entry.chat
        }
        Note::Reached(reached) => {
            let _ = reached.send(());
            return Ok(());
        }
    };
    browsers.changed(Topic::Timeline, Some(&chat));
    Ok(())
}

fn add(daemon: &Daemon, entry: &NewEntry, folder: Option<String>) -> Result<Option<i64>> {
    daemon.store.commit_lazily(|store| {
        let id = stored::add(store, entry)?;
        folder.map_or(Ok(()), |folder| {
            stored::set_folder(store, &entry.chat, &folder)
        })?;
        Ok(id)
    })
}

fn finish(daemon: &Daemon, id: Option<i64>, ending: &Ending) -> Result<()> {
    let Some(id) = id else { return Ok(()) };
    let usage = usage::estimate(&ending.call, &ending.result, ending.budget);
    daemon.store.commit_lazily(|store| {
        stored::finish(store, id, &ending.summary, &ending.result, &ending.images)?;
        stored::add_usage(store, id, usage)
    })
}

fn prune(daemon: &Daemon) -> Result<()> {
    // A broken config says nothing about how long to keep things, so none expire.
    let days = daemon
        .config
        .load()
        .map_or(0, |config| config.recording.days);
    let oldest = if days == 0 {
        0
    } else {
        super::now() - i64::from(days) * DAY_MS
    };
    while daemon
        .store
        .commit_lazily(|store| stored::prune(store, oldest, MAX_RECORD_BYTES, PRUNE_BATCH))?
    {
        daemon.store.read(stored::shrink)?;
        daemon.browsers.changed(Topic::Timeline, None);
    }
    Ok(())
}

//! Writes the record and counts its tokens, in order and off the path of any reply.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use tabhand_protocol::call::Call;
use tabhand_protocol::error::Result;
use tabhand_protocol::event::Event;
use tabhand_protocol::output::Image;
use tabhand_protocol::wire::ids::{ChatId, ConversationId};
use tabhand_protocol::wire::record::{EntrySummary, Outcome};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc, oneshot};

use super::usage;
use crate::config_file::ConfigFile;
use crate::services::chats::Chats;
use crate::services::events::Events;
use crate::services::secrets::Secrets;
use crate::store::record::{self as stored, NewEntry};
use crate::store::{Store, scrubbing};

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

pub enum RecordWrite {
    Said(NewEntry),
    Titled(ConversationId, String),
    /// With the chat's folder, and a place for the entry's id.
    Began(NewEntry, String, Arc<OnceLock<i64>>),
    Ended(ChatId, Arc<OnceLock<i64>>, CallEnding),
    /// The command that a call left running has ended.
    Concluded(ChatId, Arc<OnceLock<i64>>, Outcome),
    NotRun(NewEntry, CallEnding),
    Reached(oneshot::Sender<()>),
}

pub struct CallEnding {
    pub call: Call,
    pub budget: Option<usize>,
    pub summary: EntrySummary,
    pub result: String,
    pub images: Vec<Image>,
}

impl RecordWrite {
    fn bytes(&self) -> usize {
        let of_ending = |ending: &CallEnding| {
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
                Self::Concluded(..) | Self::Titled(..) | Self::Reached(_) => 0,
            }
    }
}

type Queued = (RecordWrite, OwnedSemaphorePermit);

pub struct Recorder {
    pub(super) config: Arc<ConfigFile>,
    pub(super) store: Arc<Store>,
    pub(super) secrets: Arc<Secrets>,
    chats: Arc<Chats>,
    events: Events,
    notes: mpsc::UnboundedSender<Queued>,
    /// A permit for each byte that the queue can still take.
    room: Arc<Semaphore>,
}

impl Recorder {
    /// Starts the task that writes what is queued.
    pub fn start(
        config: Arc<ConfigFile>,
        store: Arc<Store>,
        chats: Arc<Chats>,
        secrets: Arc<Secrets>,
        events: Events,
    ) -> Result<Arc<Self>> {
        store.commit_lazily(|store| stored::abandon_running(store))?;
        let (notes, mut queue) = mpsc::unbounded_channel();
        let room = Arc::new(Semaphore::new(MAX_QUEUED_BYTES));
        let recorder = Arc::new(Self {
            config,
            store,
            secrets,
            chats,
            events,
            notes,
            room,
        });
        let writer = recorder.clone();
        tokio::spawn(async move {
            let mut next: Option<Queued> = None;
            loop {
                let recorder = writer.clone();
                let step = tokio::task::spawn_blocking(move || {
                    let (note, _room) = next.unzip();
                    let pruned = recorder.prune();
                    note.map_or(Ok(()), |note| recorder.write(note)).and(pruned)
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
        Ok(recorder)
    }

    fn write(&self, note: RecordWrite) -> Result<()> {
        let chat = match note {
            RecordWrite::Said(entry) => {
                let known = self.chats.read(|world| {
                    let chat = world.get(&entry.chat).filter(|chat| chat.is_shown())?;
                    let titled = chat.conversation.clone().zip(chat.thread.title.clone());
                    Some((world.view(chat).folder, titled))
                });
                let (folder, titled) = known.unzip();
                self.add(&entry, folder)?;
                // A conversation that was armed late had its title before it had a record.
                if let Some((conversation, title)) = titled.flatten() {
                    self.retitle(&conversation, title)?;
                }
                entry.chat
            }
            RecordWrite::Titled(conversation, title) => {
                let Some(chat) = self.retitle(&conversation, title)? else {
                    return Ok(());
                };
                chat
            }
            RecordWrite::Began(entry, folder, id) => {
                if let Some(added) = self.add(&entry, Some(folder))? {
                    id.get_or_init(|| added);
                }
                entry.chat
            }
            RecordWrite::Ended(chat, id, ending) => {
                self.finish(id.get().copied(), &ending)?;
                chat
            }
            RecordWrite::Concluded(chat, id, outcome) => {
                if let Some(id) = id.get() {
                    (self.store).commit_lazily(|store| stored::conclude(store, *id, outcome))?;
                }
                chat
            }
            RecordWrite::NotRun(entry, ending) => {
                let id = match self
                    .store
                    .read(|store| stored::abandoned(store, &entry.chat, entry.message.as_ref()))?
                {
                    Some(id) => Some(id),
                    None => self.add(&entry, None)?,
                };
                self.finish(id, &ending)?;
                entry.chat
            }
            RecordWrite::Reached(reached) => {
                let _ = reached.send(());
                return Ok(());
            }
        };
        self.events
            .publish(Event::RecordChanged { chat: Some(chat) });
        Ok(())
    }

    fn add(&self, entry: &NewEntry, folder: Option<String>) -> Result<Option<i64>> {
        self.store.commit_lazily(|store| {
            let id = stored::add(store, entry)?;
            folder.map_or(Ok(()), |folder| {
                stored::set_folder(store, &entry.chat, &folder)
            })?;
            Ok(id)
        })
    }

    /// Gives the chat whose record took the title, if one did.
    fn retitle(&self, conversation: &ConversationId, mut title: String) -> Result<Option<ChatId>> {
        let Some(masking) = self.masking() else {
            return Ok(None);
        };
        masking.text(&mut title);
        let found =
            (self.store).read(|store| stored::titled_otherwise(store, conversation, &title))?;
        if let Some(chat) = &found {
            (self.store).commit_lazily(|store| stored::set_title(store, chat, &title))?;
        }
        Ok(found)
    }

    fn finish(&self, id: Option<i64>, ending: &CallEnding) -> Result<()> {
        let Some(id) = id else { return Ok(()) };
        let usage = usage::estimate(&ending.call, &ending.result, ending.budget);
        self.store.commit_lazily(|store| {
            stored::finish(store, id, &ending.summary, &ending.result, &ending.images)?;
            stored::add_usage(store, id, usage)
        })
    }

    fn prune(&self) -> Result<()> {
        // A broken config says nothing about how long to keep things, so none expire.
        let days = self.config.load().map_or(0, |config| config.recording.days);
        let oldest = super::oldest_kept(days);
        let mut has_dropped = false;
        while self
            .store
            .commit_lazily(|store| stored::prune(store, oldest, MAX_RECORD_BYTES, PRUNE_BATCH))?
        {
            self.store.read(stored::shrink)?;
            self.events.publish(Event::RecordChanged { chat: None });
            has_dropped = true;
        }
        if has_dropped {
            self.store.read(scrubbing::empty_log)?;
        }
        Ok(())
    }

    pub(super) fn queue(&self, note: RecordWrite) {
        let bytes = u32::try_from(note.bytes()).unwrap_or(u32::MAX);
        match self.room.clone().try_acquire_many_owned(bytes) {
            Ok(room) => drop(self.notes.send((note, room))),
            Err(_) => tracing::warn!("the record is too far behind; an entry is left out"),
        }
    }

    /// Waits until all that has been noted so far is in the store, and what is too old is not.
    pub async fn flush(&self) {
        let (reached, wait) = oneshot::channel();
        self.queue(RecordWrite::Reached(reached));
        let _ = wait.await;
    }
}

//! The undo history. A file tool's change is journalled here before it is made, and a command's is
//! found by checkpoints.

mod checkpoints;
mod choice;
mod head_start;
mod journal;
mod renames;
mod replay;
mod upkeep;
mod views;

use std::path::PathBuf;
use std::sync::Arc;

use tabhand_chats::Armed;
use tabhand_files::{Plan, Recovery, Writer};
use tabhand_protocol::error::Result;
use tabhand_protocol::event::Event;

use crate::services::chats::Chats;
use crate::services::events::Events;
use crate::services::file_faults::ChangeError;
use crate::store::Store;
use crate::store::changes::{self as history, FileRow, Origin, Stage, steps};
use checkpoints::Checkpoints;
pub use checkpoints::{Noted, Watch};
pub use choice::Choice;
pub use head_start::HeadStart;
use journal::StoreJournal;
use upkeep::Upkeep;
pub use views::{described, unified};

pub struct Changes {
    pub checkpoints: Arc<Checkpoints>,
    pub upkeep: Arc<Upkeep>,
    store: Arc<Store>,
    chats: Arc<Chats>,
    events: Events,
    writer: Writer,
}

/// What became of a file tool's plan.
pub struct Applied {
    pub plan: Plan,
    /// `None` if nothing changed.
    pub id: Option<u64>,
    pub files: Vec<FileRow>,
    /// Says so if older changes had to make room for this one.
    pub pruned_note: Option<String>,
}

impl Changes {
    /// `own` are Tabhand's own folders, which no checkpoint enters.
    pub fn new(store: Arc<Store>, chats: Arc<Chats>, events: Events, own: Vec<PathBuf>) -> Self {
        let upkeep = Arc::new(Upkeep::new(store.clone()));
        let checkpoints = Checkpoints::new(
            store.clone(),
            chats.clone(),
            events.clone(),
            upkeep.clone(),
            own,
        );
        Self {
            checkpoints: Arc::new(checkpoints),
            upkeep,
            store,
            chats,
            events,
            writer: Writer::default(),
        }
    }

    /// Plans and makes one change of a file tool. `plan` runs again if another change came between.
    pub fn make(
        &self,
        origin: Origin,
        chat: Option<&Armed>,
        mut plan: impl FnMut() -> Result<Plan>,
    ) -> Result<Applied> {
        let mut journal = self.journal(origin);
        let (plan, id) = (self.writer).apply(&mut journal, || plan().map_err(ChangeError))?;
        let files = journal.files;
        let sizes = plan
            .steps
            .iter()
            .map(|step| step.before.size() + step.after.size());
        let pruned = id.map_or(0, |id| {
            self.upkeep
                .after_change(id as i64, sizes.sum::<u64>() as usize)
        });
        if let (Some(chat), Some(_)) = (chat, id) {
            let paths: Vec<_> = files.iter().map(|file| file.path.clone().into()).collect();
            self.chats.files_changed(&chat.id, &paths);
            self.events.publish(Event::FilesChanged {
                chat: chat.lead().clone(),
            });
        }
        Ok(Applied {
            plan,
            id,
            files,
            pruned_note: upkeep::pruned_note(pruned),
        })
    }

    fn journal(&self, origin: Origin) -> StoreJournal<'_> {
        StoreJournal::new(&self.store, &self.checkpoints, origin)
    }

    /// Settles the changes that the last daemon left half made. One that cannot be waits for the next start.
    pub fn recover(&self) -> Result<()> {
        for id in self
            .store
            .read(|store| history::at_stage(store, Stage::Pending))?
        {
            let steps = self.store.read(|store| steps::all(store, id))?;
            if let Some(step) = steps.iter().find(|step| !step.place.root.is_dir()) {
                tracing::warn!(
                    "change {id} was interrupted, and waits for {:?} to be there again",
                    step.place.root
                );
                continue;
            }
            let mut journal = self.journal(Origin::default());
            match self.writer.recover(&mut journal, id as u64, &steps) {
                Ok(Recovery::Completed) => {
                    tracing::info!("change {id} was interrupted, but had been made whole")
                }
                Ok(Recovery::RolledBack { spared }) => {
                    tracing::warn!(
                        "change {id} was interrupted and is rolled back; left as others changed them: {spared:?}"
                    );
                }
                Err(error) => tracing::error!(
                    "change {id} was interrupted and cannot be rolled back yet: {error:?}"
                ),
            }
        }
        self.checkpoints.recover()
    }
}

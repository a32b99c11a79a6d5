//! The checkpoints around one command or plugin call, and what its result says of them.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use tabhand_protocol::error::Result;
use tabhand_protocol::event::Event;
use tabhand_protocol::output::Summary;
use tabhand_protocol::wire::changes::{ChangedFile, FileStatus};

use super::Checkpoints;
use super::folder::{Call, Folder, Found, LIMITS, Phase};
use crate::services::changes::upkeep::pruned_note;
use crate::store::changes as history;

/// A job that runs on for longer than this after its call is taken for a server.
const MAX_LINGERING: Duration = Duration::from_secs(600);
const MAX_NAMED_FILES: usize = 12;
const MAX_NAME_CHARS: usize = 120;
/// A team's state lists the files that each worker has changed.
const MAX_FILES_TOLD_TO_TEAM: usize = 200;

/// If it is dropped while its call waits, what the call changed is still recorded.
pub struct Watch(Arc<Watching>);

struct Watching {
    checkpoints: Arc<Checkpoints>,
    folder: Arc<Folder>,
    call: Arc<Call>,
}

/// What a call has changed since that was last reported.
#[derive(Clone, Debug, Default)]
pub struct Noted {
    /// For the model.
    pub line: Option<String>,
    added: u64,
    removed: u64,
    change: Option<i64>,
}

impl Noted {
    pub fn then(self, later: Self) -> Self {
        Self {
            line: self
                .line
                .into_iter()
                .chain(later.line)
                .reduce(|one, next| one + " " + &next),
            added: self.added + later.added,
            removed: self.removed + later.removed,
            change: later.change.or(self.change),
        }
    }

    pub fn add_to(&self, summary: &mut Summary) {
        (summary.added, summary.removed, summary.change) = (self.added, self.removed, self.change);
    }
}

impl Watch {
    pub(super) fn new(checkpoints: Arc<Checkpoints>, folder: Arc<Folder>, call: Arc<Call>) -> Self {
        Self(Arc::new(Watching {
            checkpoints,
            folder,
            call,
        }))
    }

    pub fn is_attended(&self) -> bool {
        self.0.phase() == Phase::Attended
    }

    /// Counts a change that is in the history already as this call's work.
    pub fn credit(&self, change: i64) {
        self.0.call.found.lock().changes.push(change);
    }

    /// From now on, what changes is this call's work.
    pub async fn attend(&self) -> Result<()> {
        let watching = self.0.clone();
        tokio::task::spawn_blocking(move || {
            if watching.phase() != Phase::Attended {
                watching.disclaim()?;
                watching.shift(Phase::Attended)?;
            }
            Ok(())
        })
        .await?
    }

    /// The call returns, and its job runs on. A server claims nothing more.
    pub async fn leave(&self, is_server: bool) -> Noted {
        let until = Instant::now() + MAX_LINGERING;
        let next = if is_server {
            Phase::Idle
        } else {
            Phase::Lingering { until }
        };
        self.report(move |watching| watching.shift(next)).await
    }

    /// It is over. What changed after its call had returned counts only if it `ended_by_itself`.
    pub async fn close(self, ended_by_itself: bool) -> Noted {
        self.report(move |watching| watching.close(ended_by_itself))
            .await
    }

    async fn report(&self, step: impl FnOnce(&Watching) -> Result<()> + Send + 'static) -> Noted {
        let watching = self.0.clone();
        let noted =
            tokio::task::spawn_blocking(move || step(&watching).and_then(|()| watching.noted()));
        let noted = noted.await.unwrap_or_else(|crash| Err(crash.into()));
        noted.unwrap_or_else(|error| Noted {
            line: Some(format!(
                "What this changed could not be recorded for undo yet. Tell the user: {error}"
            )),
            ..Noted::default()
        })
    }
}

impl Drop for Watching {
    fn drop(&mut self) {
        let mut phase = self.call.phase.lock();
        if *phase != Phase::Attended {
            *phase = if *phase == Phase::Owed {
                Phase::Owed
            } else {
                Phase::Closed
            };
            return;
        }
        *phase = Phase::Owed;
        let (checkpoints, folder) = (self.checkpoints.clone(), self.folder.clone());
        // If this fails, the folder's next checkpoint makes up for it.
        std::thread::spawn(move || checkpoints.checkpoint(&folder, None, None));
    }
}

impl Watching {
    fn phase(&self) -> Phase {
        *self.call.phase.lock()
    }

    fn shift(&self, next: Phase) -> Result<()> {
        (self.checkpoints).checkpoint(&self.folder, Some((&self.call, next)), None)
    }

    fn close(&self, ended_by_itself: bool) -> Result<()> {
        match self.phase() {
            Phase::Attended | Phase::Owed => {}
            Phase::Lingering { until } if ended_by_itself && Instant::now() < until => {}
            Phase::Lingering { .. } | Phase::Idle | Phase::Closed => return self.disclaim(),
        }
        *self.call.phase.lock() = Phase::Owed;
        self.shift(Phase::Closed)?;
        let provisional = std::mem::take(&mut self.call.found.lock().provisional);
        if !provisional.is_empty() {
            let store = &self.checkpoints.store;
            store.commit(|store| {
                provisional
                    .iter()
                    .try_for_each(|id| history::finish(store, *id))
            })?;
            self.call.found.lock().changes.extend(provisional);
        }
        Ok(())
    }

    /// What changed while it ran on was somebody else's work.
    fn disclaim(&self) -> Result<()> {
        *self.call.phase.lock() = Phase::Idle;
        let provisional = std::mem::take(&mut self.call.found.lock().provisional);
        let store = &self.checkpoints.store;
        (provisional.into_iter())
            .try_for_each(|id| store.commit_lazily(|store| history::forget(store, id)))
    }

    fn noted(&self) -> Result<Noted> {
        let Checkpoints {
            store,
            chats,
            events,
            ..
        } = &*self.checkpoints;
        let mut found = std::mem::take(&mut *self.call.found.lock());
        found.changes.sort_unstable();
        let mut rows = Vec::new();
        for id in &found.changes {
            rows.extend(store.read(|store| history::files(store, *id))?);
        }
        if let Some(chat) = self.call.chat.as_ref().filter(|_| !rows.is_empty()) {
            let told = rows.iter().take(MAX_FILES_TOLD_TO_TEAM);
            let paths: Vec<_> = told.map(|row| PathBuf::from(&row.path)).collect();
            chats.files_changed(&chat.id, &paths);
            events.publish(Event::FilesChanged {
                chat: chat.lead().clone(),
            });
        }
        let files: Vec<_> = rows.into_iter().map(|row| row.view).collect();
        let noted = Noted {
            line: line(&files, &found),
            added: files.iter().map(|file| u64::from(file.added)).sum(),
            removed: files.iter().map(|file| u64::from(file.removed)).sum(),
            change: found.changes.last().copied(),
        };
        self.call.found.lock().provisional.extend(found.provisional);
        Ok(noted)
    }
}

fn line(files: &[ChangedFile], found: &Found) -> Option<String> {
    let (all, unkept) = (files.iter(), files.iter().filter(|file| !file.kept));
    let sentences = [
        listed(all.collect()).map(|list| format!("Files changed: {list}.")),
        (found.is_shared && !files.is_empty())
            .then(|| "Another chat's command ran at the same time, and may have made some of these.".to_owned()),
        listed(unkept.collect()).map(|list| format!("Too large or ignored, so the user cannot undo: {list}.")),
        found.is_uncovered.then(|| {
            let limit = LIMITS.entries;
            format!("The folder has over {limit} entries that are not ignored, so the user cannot undo what commands change in it.")
        }),
        pruned_note(found.pruned),
    ];
    let sentences: Vec<_> = sentences.into_iter().flatten().collect();
    (!sentences.is_empty()).then(|| sentences.join(" "))
}

fn listed(mut files: Vec<&ChangedFile>) -> Option<String> {
    let letter = |file: &ChangedFile| match file.status {
        FileStatus::Added => 'A',
        FileStatus::Modified => 'M',
        FileStatus::Moved => 'R',
        FileStatus::Deleted => 'D',
    };
    // One call may have changed a file in several changes.
    let mut met = HashSet::new();
    files.retain(|&file| met.insert((letter(file), &file.path)));
    let named = files.iter().take(MAX_NAMED_FILES).map(|file| {
        let name = tabhand_protocol::text::clip(&file.path, MAX_NAME_CHARS);
        let name = name.replace(char::is_control, "\u{fffd}");
        format!("{} {name}", letter(file))
    });
    let list = Vec::from_iter(named).join(", ");
    match files.len() {
        0 => None,
        1..=MAX_NAMED_FILES => Some(list),
        count => Some(format!("{list} and {} more", count - MAX_NAMED_FILES)),
    }
}

//! The undo history. Every change by a file tool is journalled here before it is made.

mod journal;
pub mod replay;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use rusqlite::Connection;
use tabhand_chats::Armed;
use tabhand_files::{Entry, FileDiff, Plan, Recovery, Step, Writer, slashed};
use tabhand_protocol::error::Result;
use tabhand_protocol::event::Event;
use tabhand_protocol::wire::changes::{ChangeView, ChangedFile, DiffText, FileStatus};

use crate::services::chats::Chats;
use crate::services::events::Events;
use crate::services::file_faults::ChangeError;
use crate::store::Store;
use crate::store::changes::{self as history, FileRow, Origin};
use journal::StoreJournal;

/// More than anyone reads; the rest would only slow the page that shows it.
const MAX_DIFF_BYTES: usize = 1 << 20;

pub struct Changes {
    pub store: Arc<Store>,
    pub chats: Arc<Chats>,
    pub events: Events,
    pub writer: Writer,
}

impl Changes {
    /// Plans and makes one change of a file tool, while no other change can be made. Gives the plan,
    /// the change's id unless nothing changed, and its files.
    pub fn make(
        &self,
        origin: Origin,
        chat: Option<&Armed>,
        plan: impl FnOnce() -> Result<Plan>,
    ) -> Result<(Plan, Option<u64>, Vec<FileRow>)> {
        let mut journal = StoreJournal::new(&self.store, origin);
        let (plan, id) = self
            .writer
            .apply(&mut journal, || plan().map_err(ChangeError))?;
        if let (Some(chat), Some(_)) = (chat, id) {
            let paths: Vec<_> = journal
                .files
                .iter()
                .map(|file| file.path.clone().into())
                .collect();
            self.chats.files_changed(&chat.id, &paths);
            self.events.publish(Event::FilesChanged {
                chat: chat.lead().clone(),
            });
        }
        Ok((plan, id, journal.files))
    }

    /// Settles the changes that the last daemon left half made. One that cannot be waits for the next start.
    pub fn recover(&self) -> Result<()> {
        for id in self.store.read(history::pending)? {
            let steps = self.store.read(|store| history::steps(store, id))?;
            if let Some(step) = steps.iter().find(|step| !step.place.root.is_dir()) {
                tracing::warn!(
                    "change {id} was interrupted, and waits for {:?} to be there again",
                    step.place.root
                );
                continue;
            }
            let mut journal = StoreJournal::for_recovery(&self.store);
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
        Ok(())
    }

    pub fn view(&self, id: i64) -> Result<ChangeView> {
        self.store.read(|store| history::view(store, id))
    }
    /// The diff of the file that change `id` shows as `shown`.
    pub fn diff(&self, id: i64, shown: &str) -> Result<DiffText> {
        let (folder, steps) = self.store.read(|store| {
            let path =
                history::path_shown_as(store, id, shown)?.ok_or_else(|| history::unknown(id))?;
            Ok((
                history::origin(store, id)?.folder,
                steps_of(store, id, [path.as_str()])?,
            ))
        })?;
        let found = tabhand_files::diff(&steps).next();
        let text = found.and_then(|diff| {
            Some(unified(
                &described(&diff, folder.as_deref()),
                diff.hunks.as_ref()?,
            ))
        });
        let cut = text
            .as_ref()
            .is_some_and(|text| text.len() > MAX_DIFF_BYTES);
        let text = text.map(|mut text| {
            text.truncate(text.floor_char_boundary(MAX_DIFF_BYTES));
            text
        });
        Ok(DiffText { text, cut })
    }
}

/// A file's diff under its `---` and `+++` lines.
pub fn unified(file: &ChangedFile, hunks: &str) -> String {
    let side = |prefix: &str, path: &str, is_missing: bool| {
        if is_missing {
            "/dev/null".to_owned()
        } else {
            format!("{prefix}/{}", path.trim_start_matches('/'))
        }
    };
    let old = side(
        "a",
        file.moved_from.as_ref().unwrap_or(&file.path),
        file.status == FileStatus::Added,
    );
    let new = side("b", &file.path, file.status == FileStatus::Deleted);
    format!("--- {old}\n+++ {new}\n{hunks}")
}

/// A diff's summary, with paths relative to `folder` where they lie in it.
pub fn described(diff: &FileDiff, folder: Option<&str>) -> ChangedFile {
    let shown = |path: &Path| {
        let path = slashed(path);
        let relative = folder.and_then(|folder| path.strip_prefix(folder)?.strip_prefix('/'));
        relative.unwrap_or(&path).to_owned()
    };
    ChangedFile {
        path: shown(&diff.path),
        moved_from: diff.moved_from.as_deref().map(shown),
        status: match diff.status {
            tabhand_files::FileStatus::Added => FileStatus::Added,
            tabhand_files::FileStatus::Modified => FileStatus::Modified,
            tabhand_files::FileStatus::Moved => FileStatus::Moved,
            tabhand_files::FileStatus::Deleted => FileStatus::Deleted,
        },
        added: diff.added as u32,
        removed: diff.removed as u32,
        undone: false,
    }
}

/// The steps behind some files of a change: their own, the other end of a move, and the folders
/// that were made or removed around them.
fn steps_of<'a>(
    store: &Connection,
    id: i64,
    paths: impl IntoIterator<Item = &'a str>,
) -> Result<Vec<Step>> {
    let mut steps = BTreeMap::new();
    for path in paths {
        let step = history::step(store, id, path)?.ok_or_else(|| history::unknown(id))?;
        let source = step
            .moved_from
            .as_deref()
            .map(|source| history::step(store, id, &slashed(source)));
        let mut related = Vec::from_iter(source.transpose()?.flatten());
        for folder in step
            .place
            .path
            .ancestors()
            .skip(1)
            .take_while(|folder| !steps.contains_key(*folder))
        {
            let Some(made) = history::step(store, id, &slashed(folder))? else {
                break;
            };
            if made.before == Entry::Absent || made.after == Entry::Absent {
                related.push(made);
            }
        }
        steps.extend(
            related
                .into_iter()
                .chain([step])
                .map(|step| (step.place.path.clone(), step)),
        );
    }
    Ok(steps.into_values().collect())
}

//! The history as the user reads it: lists of changes, and each file's diff.

use std::collections::BTreeMap;
use std::path::Path;

use tabhand_files::{FileDiff, PathState, Step, slashed};
use tabhand_protocol::error::Result;
use tabhand_protocol::wire::changes::{ChangeView, ChangedFile, ChangesPage, DiffText, FileStatus};
use tabhand_protocol::wire::ids::ChatId;

use super::{Changes, renames};
use crate::store::changes::{self as history, Filter, homes, pruning, steps};
use crate::store::{self, Store};

/// More than anyone reads; the rest would only slow the page that shows it.
const MAX_DIFF_BYTES: usize = 1 << 20;

impl Changes {
    /// Finds the changes in `folder` of `chat`, of other armings of its conversations, and of the
    /// workers of all those.
    pub fn filter(&self, chat: Option<&ChatId>, folder: Option<&Path>) -> Result<Filter> {
        renames::follow(&self.store, folder)?;
        let teams = chat.map(|chat| {
            self.store.read(|store| {
                let armings = history::armings(store, chat)?;
                let teams = armings.iter().map(|chat| store::chats::team(store, chat));
                Ok(teams.collect::<Result<Vec<_>>>()?.concat())
            })
        });
        Ok(Filter {
            chats: teams.transpose()?,
            folder: folder.map(slashed),
            before: None,
        })
    }

    /// The newest `limit` changes, each with at most `max_files` of its files.
    pub fn list(&self, filter: &Filter, limit: usize, max_files: usize) -> Result<ChangesPage> {
        let uncovered = self.checkpoints.uncovered(filter);
        self.store.read(|store| {
            let ids = history::ids(store, filter)?;
            let views = ids.iter().take(limit).map(|id| {
                let mut view = history::view(store, *id)?;
                view.files.truncate(max_files);
                view.request = store::requests::behind(store, &view)?;
                Ok(view)
            });
            Ok(ChangesPage {
                changes: views.collect::<Result<_>>()?,
                more: ids.len() > limit,
                pruned: pruning::pruned(store, filter)?,
                uncovered,
            })
        })
    }

    pub fn view(&self, id: i64) -> Result<ChangeView> {
        self.store.read(|store| history::view(store, id))
    }

    /// The diff of the file that change `id` shows as `shown`.
    pub fn diff(&self, id: i64, shown: &str) -> Result<DiffText> {
        let file = (self.store).read(|store| history::file_shown_as(store, id, shown))?;
        let file = file.ok_or_else(|| history::unknown(id))?;
        let paths = (!file.view.secret).then_some(&*file.path);
        let steps = steps_of(&self.store, id, paths)?;
        let found = tabhand_files::diff(&steps).find(|diff| slashed(&diff.path) == file.path);
        let text = found.and_then(|diff| Some(unified(&file.view, &diff.hunks?)));
        let cut = (text.as_ref()).is_some_and(|text| text.len() > MAX_DIFF_BYTES);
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
        let relative = folder.and_then(|folder| homes::below(&path, folder));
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
        kept: true,
        secret: false,
    }
}

/// The steps behind some files of a change: their own, the other end of a move, and the folders
/// that were made or removed around them. The store is taken for one step at a time.
pub(super) fn steps_of<'a>(
    store: &Store,
    id: i64,
    paths: impl IntoIterator<Item = &'a str>,
) -> Result<Vec<Step>> {
    let load = |path: &str| store.read(|store| steps::one(store, id, path));
    let mut found = BTreeMap::new();
    for path in paths {
        let step = load(path)?.ok_or_else(|| history::unknown(id))?;
        let source = step.moved_from.as_deref().map(|path| load(&slashed(path)));
        for step in source.transpose()?.flatten().into_iter().chain([step]) {
            for folder in step.place.path.ancestors().skip(1) {
                if found.contains_key(folder) {
                    break;
                }
                match load(&slashed(folder))? {
                    Some(made)
                        if made.before == PathState::Absent || made.after == PathState::Absent =>
                    {
                        found.insert(folder.to_owned(), made);
                    }
                    _ => break,
                }
            }
            found.insert(step.place.path.clone(), step);
        }
    }
    Ok(found.into_values().collect())
}

//! Undo and redo: choosing from the history, and telling the chats what became of their changes.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use rusqlite::Connection;
use tabhand_files::{Direction, plan_replay};
use tabhand_protocol::error::{Code, Error, Result};
use tabhand_protocol::event::Event;
use tabhand_protocol::wire::changes::Replayed;
use tabhand_protocol::wire::ids::ChatId;

use super::{Changes, StoreJournal, steps_of};
use crate::services::file_faults::ChangeError;
use crate::store::changes::{self as history, FileRow, Filter, Replay};

/// How many files a note to the model names.
const MAX_NAMED_FILES: usize = 20;

pub enum Choice {
    /// These changes, or one file of them.
    These {
        changes: Vec<i64>,
        file: Option<String>,
    },
    /// For an undo, the newest change; for a redo, what the last undo took back.
    Last(Filter),
    /// Every change from the near end of the history as far as `to`, or all of them.
    Through { filter: Filter, to: Option<i64> },
}

/// Some files of one change.
struct Part {
    id: i64,
    chat: Option<ChatId>,
    files: Vec<FileRow>,
}

impl Changes {
    /// Undoes or redoes all of `choice`, or nothing.
    pub fn replay(&self, choice: &Choice, direction: Direction) -> Result<Replayed> {
        let (store, marks) = (&self.store, OnceCell::new());
        let (mut parts, mut skipped) = (Vec::new(), Vec::new());
        let (_, made) = self
            .writer
            .apply(&mut StoreJournal::for_replay(store, &marks), || {
                (parts, skipped) = store.read(|store| choose(store, choice, direction))?;
                let files = parts
                    .iter()
                    .flat_map(|part| part.files.iter().map(|file| (part.id, file.path.clone())));
                marks.get_or_init(|| Replay {
                    undone: direction == Direction::Undo,
                    files: files.collect(),
                });
                let load = |part: &Part| {
                    store
                        .read(|store| {
                            steps_of(store, part.id, part.files.iter().map(|file| &*file.path))
                        })
                        .map_err(ChangeError)
                };
                plan_replay(parts.iter().map(load), direction)
            })?;
        // The files were as wanted already.
        if let (None, Some(marks)) = (made, marks.get()) {
            store.commit(|store| history::mark(store, marks))?;
        }
        self.tell_chats(&parts, direction);
        let changes: Vec<_> = parts.iter().map(|part| part.id).collect();
        self.events.publish(Event::ChangesReplayed {
            changes: changes.clone(),
        });
        Ok(Replayed {
            changes,
            files: names(&parts).into_iter().map(str::to_owned).collect(),
            skipped,
        })
    }

    fn tell_chats(&self, parts: &[Part], direction: Direction) {
        let mut by_chat = BTreeMap::<_, Vec<_>>::new();
        for part in parts {
            if let Some(chat) = &part.chat {
                by_chat.entry(chat).or_default().push(part);
            }
        }
        for (chat, parts) in by_chat {
            let names = Vec::from_iter(names(parts));
            let mut list = names[..names.len().min(MAX_NAMED_FILES)].join(", ");
            if names.len() > MAX_NAMED_FILES {
                list += &format!(" and {} more", names.len() - MAX_NAMED_FILES);
            }
            let note = match direction {
                Direction::Undo => format!(
                    "The user undid your changes to: {list}. Read these again before editing them, and do not repeat the changes unless asked."
                ),
                Direction::Redo => format!(
                    "The user restored your undone changes to: {list}. Read these again before editing them."
                ),
            };
            self.chats.tell(chat, note);
            if let Some((prime, worker)) = self.chats.prime_of(chat) {
                let verb = if direction == Direction::Undo {
                    "undid"
                } else {
                    "restored"
                };
                self.chats.tell(
                    &prime,
                    format!("The user {verb} {worker}'s changes to: {list}."),
                );
            }
        }
    }
}

/// The parts to replay, in order, and the changes that had to be passed over.
fn choose(
    store: &Connection,
    choice: &Choice,
    direction: Direction,
) -> Result<(Vec<Part>, Vec<i64>)> {
    let undoing = direction == Direction::Undo;
    let mut ids = match choice {
        Choice::These { changes, .. } => changes.clone(),
        Choice::Last(filter) | Choice::Through { filter, .. } => history::ids(store, filter)?,
    };
    if let Choice::Through { to: Some(to), .. } = *choice {
        if !ids.contains(&to) {
            return Err(history::unknown(to));
        }
        ids.retain(|id| if undoing { *id >= to } else { *id <= to });
    }
    ids.sort_by_key(|id| if undoing { -id } else { *id });
    ids.dedup();

    let mut candidates = Vec::new();
    for id in ids {
        let mut files = history::files(store, id)?;
        files.retain(|file| file.view.undone != undoing);
        if let Choice::These {
            file: Some(only), ..
        } = choice
        {
            files.retain(|file| file.view.path == *only);
        }
        if !files.is_empty() {
            candidates.push((id, files));
            if undoing && matches!(choice, Choice::Last(_)) {
                break;
            }
        }
    }
    if let Choice::Last(_) = choice {
        let last_undo = candidates
            .iter()
            .flat_map(|(_, files)| files)
            .filter_map(|file| file.undone_by)
            .max();
        candidates
            .iter_mut()
            .for_each(|(_, files)| files.retain(|file| file.undone_by == last_undo));
    }

    let (mut parts, mut skipped) = (Vec::new(), Vec::new());
    // What a later delete did not keep, earlier changes cannot be taken back in.
    let mut lost: Vec<String> = Vec::new();
    for (id, mut files) in candidates
        .into_iter()
        .filter(|(_, files)| !files.is_empty())
    {
        // A worker's worktree is removed when its work is done.
        let folder_is_there = history::roots(store, id)?
            .iter()
            .all(|root| Path::new(root).is_dir());
        let is_lost =
            |path: &Path| !path.exists() && lost.iter().any(|gone| path.starts_with(gone));
        let passed_over: Vec<_> = files
            .extract_if(.., |file| {
                !file.kept || !folder_is_there || is_lost(file.path.as_ref())
            })
            .collect();
        if !passed_over.is_empty() {
            skipped.push(id);
        }
        lost.extend(
            passed_over
                .into_iter()
                .filter(|file| undoing && !file.kept)
                .map(|file| file.path),
        );
        if !files.is_empty() {
            parts.push(Part {
                id,
                chat: history::origin(store, id)?.chat,
                files,
            });
        }
    }
    match (parts.is_empty(), skipped.first()) {
        (false, _) => Ok((parts, skipped)),
        (true, Some(id)) => Err(Error::new(
            Code::NotUndoable,
            format!(
                "change {id} deleted something too large to keep, or its folder is gone. Nothing changed. \
                 `tabhand undo --to CHANGE` reaches earlier changes."
            ),
        )),
        (true, None) => Err(Error::new(
            Code::NotFound,
            format!(
                "there is nothing to {} here. `tabhand diff --stat` lists the changes.",
                if undoing { "undo" } else { "redo" }
            ),
        )),
    }
}

fn names<'a>(parts: impl IntoIterator<Item = &'a Part>) -> BTreeSet<&'a str> {
    let files = parts.into_iter().flat_map(|part| &part.files);
    files
        .flat_map(|file| {
            file.view
                .moved_from
                .as_deref()
                .into_iter()
                .chain([&*file.view.path])
        })
        .collect()
}

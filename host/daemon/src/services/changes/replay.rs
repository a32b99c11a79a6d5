//! Undo and redo: making the plan, and telling the chats what became of their changes.

use std::cell::RefCell;
use std::collections::BTreeMap;

use tabhand_files::Direction;
use tabhand_protocol::error::Result;
use tabhand_protocol::event::Event;
use tabhand_protocol::wire::changes::{Remark, Replayed};

use super::choice::{self, Choice, Outcome, Part, names};
use super::{Changes, renames};
use crate::services::file_faults::ChangeError;
use crate::store::changes::{self as history, Marks, Origin};

/// How many files a note to the model names.
const MAX_NAMED_FILES: usize = 20;

impl Changes {
    /// Undoes or redoes `choice`. If a later edit is in the way, nothing changes.
    pub fn replay(&self, choice: &Choice, direction: Direction) -> Result<Replayed> {
        renames::follow(&self.store, None)?;
        let (marks, mut outcome) = (RefCell::default(), Outcome::default());
        let mut journal = self.journal(Origin::default()).for_replay(&marks);
        let (_, made) = self.writer.apply(&mut journal, || {
            let plan;
            (plan, outcome) = choice::plan(&self.store, choice, direction).map_err(ChangeError)?;
            marks.replace(marks_of(&outcome, direction));
            Ok::<_, ChangeError>(plan)
        })?;
        // The changes cancel each other out.
        if made.is_none() {
            (self.store).commit(|store| history::mark(store, &marks.borrow()))?;
        }
        let Outcome { parts, remarks } = outcome;
        self.tell_chats(&parts, direction)?;
        let changes: Vec<_> = parts.iter().map(|part| part.change.id).collect();
        self.events.publish(Event::ChangesReplayed {
            changes: changes.clone(),
        });
        Ok(Replayed {
            changes,
            files: names(&parts).into_iter().map(str::to_owned).collect(),
            remarks,
        })
    }

    fn tell_chats(&self, parts: &[Part], direction: Direction) -> Result<()> {
        let (mut by_chat, mut armings) = (BTreeMap::<_, Vec<_>>::new(), BTreeMap::new());
        for part in parts {
            let Some(maker) = &part.change.chat else {
                continue;
            };
            if !armings.contains_key(maker) {
                armings.insert(
                    maker,
                    self.store.read(|store| history::armings(store, maker))?,
                );
            }
            for chat in &armings[maker] {
                by_chat.entry(chat.clone()).or_default().push(part);
            }
        }
        for (chat, parts) in by_chat {
            let names = Vec::from_iter(names(parts));
            let mut list = names[..names.len().min(MAX_NAMED_FILES)].join(", ");
            if names.len() > MAX_NAMED_FILES {
                list += &format!(" and {} more", names.len() - MAX_NAMED_FILES);
            }
            let (verb, note) = match direction {
                Direction::Undo => (
                    "undid",
                    format!(
                        "The user undid your changes to: {list}. Read these again before editing them, and do not repeat the changes unless asked."
                    ),
                ),
                Direction::Redo => (
                    "restored",
                    format!(
                        "The user restored your undone changes to: {list}. Read these again before editing them."
                    ),
                ),
            };
            self.chats.tell(&chat, note);
            if let Some((prime, worker)) = self.chats.prime_of(&chat) {
                let note = format!("The user {verb} {worker}'s changes to: {list}.");
                self.chats.tell(&prime, note);
            }
        }
        Ok(())
    }
}

fn marks_of(Outcome { parts, remarks }: &Outcome, direction: Direction) -> Marks {
    let undone = direction == Direction::Undo;
    let files = (parts.iter())
        .flat_map(|part| (part.files.iter()).map(|file| (part.change.id, file.path.clone())));
    let passed = remarks.iter().filter_map(|remark| match remark {
        Remark::Left { change, .. } | Remark::FolderGone { change, .. } => {
            undone.then_some(*change)
        }
        Remark::HeadMoved { .. } | Remark::Pruned { .. } => None,
    });
    Marks {
        undone,
        files: files.collect(),
        passed: passed.collect(),
    }
}

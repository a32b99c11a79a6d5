//! What outlives a crash: only that which the machine has asked to be saved.

use std::collections::{BTreeMap, BTreeSet};

use tabhand_protocol::wire::ids::{ChatId, MessageId};

use crate::machine::{Chat, Commit, Write};

#[derive(Default)]
pub struct Store {
    rows: BTreeMap<ChatId, String>,
    pub models: Vec<String>,
    /// The replies whose calls were let run.
    pub journal: BTreeSet<MessageId>,
}

impl Store {
    pub fn save(&mut self, commit: &Commit) {
        for write in commit.writes {
            if let Write::EnterCalls {
                message,
                held: false,
                ..
            }
            | Write::ReleaseCalls { message, .. } = write
            {
                let is_new = self.journal.insert(message.clone());
                assert!(is_new, "a reply was journalled twice");
            }
        }
        for change in &commit.chats {
            match change
                .after
                .map(|chat| serde_json::to_string(chat).unwrap())
            {
                Some(row) => self.rows.insert(change.id.clone(), row),
                None => self.rows.remove(change.id),
            };
        }
        if let Some(models) = commit.models {
            self.models = models.to_vec();
        }
    }

    pub fn chats(&self) -> Vec<Chat> {
        let rows = self.rows.values();
        rows.map(|row| serde_json::from_str(row).unwrap()).collect()
    }
}

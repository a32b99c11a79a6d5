//! What outlives a crash: only that which the machine has asked to be saved.

use std::collections::{BTreeMap, BTreeSet};

use tabhand_protocol::wire::ids::{ChatId, ConversationId, MessageId};

use crate::machine::{Chat, Commit, Write, WrittenCall};

#[derive(Default)]
pub struct Store {
    pub rows: BTreeMap<ChatId, String>,
    pub models: Vec<String>,
    pub journal: BTreeMap<MessageId, JournalledReply>,
    pub barred: BTreeSet<ConversationId>,
}

pub struct JournalledReply {
    pub calls: Vec<WrittenCall>,
    pub held: bool,
}

impl Store {
    pub fn save(&mut self, commit: &Commit) {
        commit
            .writes
            .iter()
            .for_each(|write| self.write(write.clone()));
        for change in &commit.chats {
            match change.after {
                Some(chat) => self.rows.insert(change.id.clone(), row_of(chat)),
                None => self.rows.remove(change.id),
            };
        }
        if let Some(models) = commit.models {
            self.models = models.to_vec();
        }
    }

    fn write(&mut self, write: Write) {
        match write {
            Write::EnterCalls {
                message,
                calls,
                held,
                ..
            } => {
                assert!(!self.has_run(&message), "a reply was journalled twice");
                (self.journal).insert(message, JournalledReply { calls, held });
            }
            Write::ReleaseCalls { message, .. } => {
                let reply = self.journal.get_mut(&message).unwrap();
                assert!(std::mem::take(&mut reply.held), "it was not held");
            }
            Write::FinishCalls { message, .. } | Write::AbandonCalls { message, .. } => {
                assert!(self.has_run(&message), "calls ended that never began");
            }
            Write::KeepPictures { .. } => {}
            Write::BarConversation { conversation, .. } => _ = self.barred.insert(conversation),
        }
    }

    pub fn has_run(&self, message: &MessageId) -> bool {
        self.journal.get(message).is_some_and(|reply| !reply.held)
    }

    pub fn chats(&self) -> Vec<Chat> {
        let rows = self.rows.values();
        rows.map(|row| serde_json::from_str(row).unwrap()).collect()
    }
}

pub fn row_of(chat: &Chat) -> String {
    serde_json::to_string(chat).unwrap()
}

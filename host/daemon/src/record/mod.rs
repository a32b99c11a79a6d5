//! The record of armed chats: messages, calls with their real results, and plans. It is for the
//! user alone; no tool reads it. Noting something here only queues it for [`writer`].

mod cards;
pub mod export;
pub mod methods;
mod reading;
#[cfg(test)]
mod record_tests;
pub mod summary;
pub mod usage;
mod writer;

pub use reading::recent;
pub use tabhand_protocol::wire::record::Author;
pub use writer::{Recorder, start};

use std::sync::{Arc, OnceLock};

use tabhand_protocol::call::Call;
use tabhand_protocol::error::{Code, Error, Result};
use tabhand_protocol::output::Output;
use tabhand_protocol::wire::ids::{ChatId, ConversationId, MessageId};
use tabhand_protocol::wire::record::EntrySummary;

use crate::daemon::Daemon;
use crate::store::record::NewEntry;
use crate::tools::Context;
use writer::{Ending, Note};

/// As base64. Larger pictures are left out of the record.
const MAX_IMAGE_BYTES: usize = 8 * 1024 * 1024;

fn is_on(daemon: &Daemon) -> bool {
    daemon
        .config
        .load()
        .is_ok_and(|config| config.recording.enabled)
}

fn now() -> i64 {
    jiff::Timestamp::now().as_millisecond()
}

/// A message of an armed chat. A repeat of its id changes nothing.
pub fn message(
    daemon: &Daemon,
    chat: &ChatId,
    conversation: &ConversationId,
    id: &MessageId,
    role: Author,
    text: &str,
) {
    if !is_on(daemon) {
        return;
    }
    let body = summary::kept(text);
    let summary = summary::of_message(role, &body);
    daemon.recorder.queue(Note::Said(NewEntry {
        chat: chat.clone(),
        conversation: Some(conversation.clone()),
        message: Some(id.clone()),
        at: now(),
        summary,
        body,
    }));
}

/// A call that has been noted as running.
pub struct Running {
    daemon: Arc<Daemon>,
    chat: ChatId,
    call: Call,
    budget: Option<usize>,
    /// The writer sets it.
    entry: Arc<OnceLock<i64>>,
}

/// Notes a call as running, if it is an armed chat's and recording is on.
pub fn begin(context: &Context, call: &Call) -> Option<Running> {
    let Context {
        daemon,
        rights,
        terms,
        ..
    } = context;
    let chat = rights
        .chat
        .as_ref()
        .filter(|_| rights.config.recording.enabled)?;
    let call = summary::kept_call(call);
    let entry = Arc::default();
    let new = call_entry(
        &chat.id,
        chat.conversation.as_ref(),
        terms.message.as_ref(),
        &call,
    );
    let folder = tabhand_files::slashed(&chat.folder);
    daemon
        .recorder
        .queue(Note::Began(new, folder, Arc::clone(&entry)));
    Some(Running {
        daemon: daemon.clone(),
        chat: chat.id.clone(),
        call,
        budget: terms.budget,
        entry,
    })
}

impl Running {
    /// Waits until the call's entry is in the store.
    pub async fn stored(&self) -> Result<()> {
        self.daemon.recorder.flush().await;
        self.entry.get().map(drop).ok_or_else(|| {
            let message = "Tabhand's store would not take this call, and nothing runs unrecorded. \
                           The user can free some disk space, or run `tabhand doctor`.";
            Error::new(Code::StoreFailed, message)
        })
    }

    pub fn end(self, output: &Output) {
        let ending = ending(self.call, output, self.budget);
        self.daemon
            .recorder
            .queue(Note::Ended(self.chat, self.entry, ending));
    }
}

/// A relayed call that did not reach the dispatcher, or whose end the dispatcher never saw.
pub fn not_run(daemon: &Daemon, chat: &ChatId, message: &MessageId, call: &Call, output: &Output) {
    if is_on(daemon) {
        let call = summary::kept_call(call);
        let new = call_entry(chat, None, Some(message), &call);
        daemon
            .recorder
            .queue(Note::NotRun(new, ending(call, output, None)));
    }
}

fn call_entry(
    chat: &ChatId,
    conversation: Option<&ConversationId>,
    message: Option<&MessageId>,
    call: &Call,
) -> NewEntry {
    NewEntry {
        chat: chat.clone(),
        conversation: conversation.cloned(),
        message: message.cloned(),
        at: now(),
        summary: EntrySummary::Call(summary::of_call(call, None)),
        body: serde_json::Value::from(call.arguments.clone()).to_string(),
    }
}

fn ending(call: Call, output: &Output, budget: Option<usize>) -> Ending {
    let images = output
        .images
        .iter()
        .filter(|image| image.base64.len() <= MAX_IMAGE_BYTES);
    Ending {
        summary: summary::of_ended(&call, output),
        result: summary::kept(&output.render()),
        images: images.cloned().collect(),
        call,
        budget,
    }
}

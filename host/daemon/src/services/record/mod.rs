//! The record of armed chats: messages, calls with their real results, and plans. It is for the
//! user alone; no tool reads it. Noting something here only queues it for [`writer`].

pub mod export;
pub mod reading;
#[cfg(test)]
mod record_tests;
pub mod summary;
pub mod usage;
mod writer;

pub use writer::Recorder;

use std::sync::{Arc, OnceLock};

use tabhand_files::slashed;
use tabhand_protocol::call::Call;
use tabhand_protocol::error::{Code, Error, Result};
use tabhand_protocol::event::{Event, SeenMessage};
use tabhand_protocol::output::Output;
use tabhand_protocol::wire::ids::{ChatId, ConversationId, MessageId};
use tabhand_protocol::wire::record::{EntrySummary, Outcome};

use crate::services::events::Subscriber;
use crate::services::policy::Rights;
use crate::services::secrets::Masking;
use crate::services::terms::Terms;
use crate::store::record::NewEntry;
use writer::{CallEnding, RecordWrite};

/// As base64. Larger pictures are left out of the record.
const MAX_IMAGE_BYTES: usize = 8 * 1024 * 1024;
const DAY_MS: i64 = 86_400_000;

impl Recorder {
    /// What masks an entry, if recording is on.
    fn masking(&self) -> Option<Masking> {
        let config = self.config.load().ok()?;
        (config.recording.enabled).then(|| self.secrets.masking(&config))
    }

    /// Notes a call as running, if it is an armed chat's or the connector's, and recording is on.
    pub fn begin(
        self: &Arc<Self>,
        rights: &Rights,
        terms: &Terms,
        call: &Call,
    ) -> Option<RecordedCall> {
        let (chat, conversation, folder) =
            subject(rights).filter(|_| rights.config.recording.enabled)?;
        let call = summary::kept_call(&self.secrets.masking(&rights.config).call(call));
        let entry = Arc::default();
        let new = call_entry(&chat, conversation, terms.message.as_ref(), &call);
        self.queue(RecordWrite::Began(new, folder, Arc::clone(&entry)));
        Some(RecordedCall {
            recorder: self.clone(),
            chat,
            call,
            budget: terms.budget,
            entry,
        })
    }

    /// A repeat of the message's id changes nothing.
    fn message(&self, seen: &SeenMessage) {
        let Some(masking) = self.masking() else {
            return;
        };
        let (mut text, mut letter) = (seen.text.clone(), seen.letter.clone());
        masking.text(&mut text);
        letter
            .iter_mut()
            .for_each(|letter| masking.text(&mut letter.text));
        let body = summary::kept(&text);
        let summary = summary::of_message(seen.author, &body, letter.as_ref());
        self.queue(RecordWrite::Said(NewEntry {
            chat: seen.chat.clone(),
            conversation: Some(seen.conversation.clone()),
            message: Some(seen.id.clone()),
            at: now(),
            summary,
            body,
        }));
    }

    /// A relayed call that did not reach the dispatcher, or whose end the dispatcher never saw.
    fn not_run(&self, chat: &ChatId, message: &MessageId, call: &Call, output: &Output) {
        if let Some(masking) = self.masking() {
            let (call, mut output) = (summary::kept_call(&masking.call(call)), output.clone());
            masking.output(&mut output);
            let new = call_entry(chat, None, Some(message), &call);
            self.queue(RecordWrite::NotRun(new, ending(call, &output, None)));
        }
    }
}

/// The record that a caller's calls go in, with its conversation and folder. Calls of the
/// connector that nothing proves share one.
fn subject(rights: &Rights) -> Option<(ChatId, Option<&ConversationId>, String)> {
    if let Some(chat) = &rights.chat {
        return Some((
            chat.id.clone(),
            chat.conversation.as_ref(),
            slashed(&chat.folder),
        ));
    }
    let conversation = rights.unarmed.as_ref()?.conversation.as_ref();
    let id = conversation.map_or("unproven".to_owned(), |id| format!("unarmed-{id}"));
    Some((
        ChatId(id),
        conversation,
        rights.workspace().map(slashed).unwrap_or_default(),
    ))
}

/// The time before which entries expire, when they are kept for `days`.
pub fn oldest_kept(days: u32) -> i64 {
    match days {
        0 => 0,
        _ => now() - i64::from(days) * DAY_MS,
    }
}

fn now() -> i64 {
    jiff::Timestamp::now().as_millisecond()
}

impl Subscriber for Recorder {
    fn on_event(&self, event: &Event) {
        match event {
            Event::MessageSeen(seen) => self.message(seen),
            Event::TitleSeen {
                conversation,
                title,
            } => self.queue(RecordWrite::Titled(conversation.clone(), title.clone())),
            Event::CallNotRun {
                chat,
                message,
                call,
                output,
            } => self.not_run(chat, message, call, output),
            _ => {}
        }
    }
}

/// A call that has been noted as running.
pub struct RecordedCall {
    recorder: Arc<Recorder>,
    chat: ChatId,
    call: Call,
    budget: Option<usize>,
    /// The writer sets it.
    entry: Arc<OnceLock<i64>>,
}

impl RecordedCall {
    /// Waits until the call's entry is in the store.
    pub async fn stored(&self) -> Result<()> {
        self.recorder.flush().await;
        self.entry.get().map(drop).ok_or_else(|| {
            let message = "Tabhand's store would not take this call, and nothing runs unrecorded. \
                           The user can free some disk space, or run `tabhand doctor`.";
            Error::new(Code::StoreFailed, message)
        })
    }

    /// Holds the id of its entry, once that is written.
    pub fn entry(&self) -> Arc<OnceLock<i64>> {
        self.entry.clone()
    }

    pub fn end(self, output: &Output) -> EndedCall {
        let ending = ending(self.call, output, self.budget);
        let ended = RecordWrite::Ended(self.chat.clone(), self.entry.clone(), ending);
        self.recorder.queue(ended);
        EndedCall {
            recorder: self.recorder,
            chat: self.chat,
            entry: self.entry,
        }
    }
}

/// A call whose result has been noted. Its command may run on.
pub struct EndedCall {
    recorder: Arc<Recorder>,
    chat: ChatId,
    entry: Arc<OnceLock<i64>>,
}

impl EndedCall {
    /// Notes how that command ended.
    pub fn conclude(self, outcome: Outcome) {
        self.recorder
            .queue(RecordWrite::Concluded(self.chat, self.entry, outcome));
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

fn ending(call: Call, output: &Output, budget: Option<usize>) -> CallEnding {
    let images = output
        .images
        .iter()
        .filter(|image| image.base64.len() <= MAX_IMAGE_BYTES);
    CallEnding {
        summary: summary::of_ended(&call, output),
        result: summary::kept(&output.render()),
        images: images.cloned().collect(),
        call,
        budget,
    }
}

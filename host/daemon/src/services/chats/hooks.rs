//! What the rest of the daemon tells the chats. None of these may be called with the store locked.

use std::path::PathBuf;

use tabhand_protocol::error::Result;
use tabhand_protocol::output::Output;
use tabhand_protocol::wire::ids::ChatId;

use super::Chats;

pub(super) fn log_failure(outcome: Result<()>) {
    if let Err(error) = outcome {
        tracing::error!("{error}");
    }
}

impl Chats {
    /// A note that rides on the chat's next message, and sends none of its own.
    pub fn tell(&self, chat: &ChatId, note: String) {
        log_failure(self.apply(|world| world.note(chat, note)));
    }

    /// A result has told the chat that this job still runs. After a crash it is reported as lost.
    pub fn job_running(&self, chat: &ChatId, job: &str, command: &str) {
        log_failure(self.apply(|world| world.job_running(chat, job, command)));
    }

    /// That job has ended. `report` wakes the chat, unless [`job_reported`] comes first.
    pub fn job_ended(&self, chat: &ChatId, job: &str, report: Output) {
        log_failure(self.apply(|world| world.job_ended(chat, job, report)));
    }

    /// A result has told the chat of the job's end. It may come before or after [`job_ended`].
    pub fn job_reported(&self, chat: &ChatId, job: &str) {
        log_failure(self.apply(|world| world.job_reported(chat, job)));
    }

    /// A file tool of this chat changed these files, given as absolute paths.
    pub fn files_changed(&self, chat: &ChatId, paths: &[PathBuf]) {
        log_failure(self.apply(|world| world.files_changed(chat, paths)));
    }

    /// A connector call of this chat ran, and its arguments and result added about `tokens` to it.
    pub fn called(&self, chat: &ChatId, changing: bool, tokens: u64) {
        log_failure(self.apply(|world| world.called(chat, changing, tokens)));
    }
}

//! What the rest of the daemon tells the chats. None of these may be called with the store locked.

use std::path::PathBuf;
use std::sync::Arc;

use crate::daemon::Daemon;
use crate::tools::Output;
use crate::wire::ids::ChatId;

/// A note that rides on the chat's next message, and sends none of its own.
pub fn tell(daemon: &Arc<Daemon>, chat: &ChatId, note: String) {}

/// A result has told the chat that this job still runs. After a crash it is reported as lost.
pub fn job_running(daemon: &Arc<Daemon>, chat: &ChatId, job: &str, command: &str) {}

/// That job has ended. `report` wakes the chat, unless [`job_reported`] comes first.
pub fn job_ended(daemon: &Arc<Daemon>, chat: &ChatId, job: &str, report: Output) {}

/// A result has told the chat of the job's end. It may come before or after [`job_ended`].
pub fn job_reported(daemon: &Arc<Daemon>, chat: &ChatId, job: &str) {}

/// A file tool of this chat changed these files, given as absolute paths.
pub fn files_changed(daemon: &Arc<Daemon>, chat: &ChatId, paths: &[PathBuf]) {}

pub fn approval_waits(daemon: &Daemon, chat: &ChatId) {}

pub fn publish_standing(daemon: &Daemon) {}

//! One job, and how much of it its owner has been told.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tabhand_protocol::output::{JobSeen, Output, Summary};
use tabhand_protocol::wire::ids::ChatId;
use tabhand_protocol::wire::views::Mode;
use tabhand_shell::{Dialect, Job, JobSpec, Outcome, Sandbox, Script, Status, Until};

use super::Start;
use super::own_edits::OwnEdits;
use super::watch::JobWatch;
use crate::services::chats::Chats;
use crate::services::policy::{Owner, Rights};

pub type JobId = i64;

/// A command is kept to show, and a longer one is a file being written.
const MAX_COMMAND_CHARS: usize = 2000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum JobState {
    Running,
    Succeeded,
    Failed,
    Cancelled,
    TimedOut,
}

impl JobState {
    pub fn of(status: Status) -> Self {
        match status.ending.map(|ending| (ending.outcome, ending.code)) {
            None => Self::Running,
            Some((Outcome::Exited, 0)) => Self::Succeeded,
            Some((Outcome::Exited, _)) => Self::Failed,
            Some((Outcome::Cancelled, _)) => Self::Cancelled,
            Some((Outcome::TimedOut, _)) => Self::TimedOut,
        }
    }
}

pub struct TrackedJob {
    pub id: JobId,
    pub owner: Owner,
    pub job: Job,
    /// Clipped; a batch has one command on each line.
    pub command: String,
    /// Set if `command` is one command, whole.
    pub dialect: Option<Dialect>,
    pub cwd: PathBuf,
    pub timeout: Option<Duration>,
    pub sandbox: Option<Sandbox>,
    /// Whether it is confined as the mode `sandboxed` confines.
    pub is_hands_free: bool,
    /// The folder whose approval lets it run.
    pub folder: PathBuf,
    pub start: Start,
    /// The stretch of output that the last draining read covered.
    pub drained: Mutex<Range<u64>>,
    /// It has printed a text that a call was waiting for, as a server does once it is up.
    pub is_ready: AtomicBool,
    pub own_edits: OwnEdits,
    told: Mutex<OwnerKnows>,
    pub watch: JobWatch,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum OwnerKnows {
    Nothing,
    Running,
    Ended,
}

impl TrackedJob {
    /// What a result that shows this `status` says of the job.
    pub fn seen(&self, status: Status) -> JobSeen {
        JobSeen {
            id: self.id.to_string(),
            is_open: status.ending.is_none() && !self.is_ready.load(Ordering::Relaxed),
        }
    }

    /// Whether it has printed a text that a call waited for, as a server does once it is up.
    pub fn is_server(&self) -> bool {
        self.is_ready.load(Ordering::Relaxed)
    }

    pub(super) fn new(
        id: JobId,
        rights: &Rights,
        job: Job,
        spec: JobSpec,
        dialect: Dialect,
        start: Start,
        own_edits: OwnEdits,
    ) -> Self {
        let command =
            tabhand_protocol::text::clip(&spec.script.commands().join("\n"), MAX_COMMAND_CHARS);
        let whole = matches!(&spec.script, Script::Single(single) if *single == command);
        Self {
            id,
            owner: rights.owner.clone(),
            is_hands_free: spec.sandbox.is_some() && rights.mode == Some(Mode::Sandboxed),
            folder: (rights.chat.as_ref())
                .map_or(&spec.cwd, |chat| &chat.folder)
                .clone(),
            job,
            command,
            dialect: whole.then_some(dialect),
            cwd: spec.cwd,
            timeout: spec.timeout,
            sandbox: spec.sandbox,
            start,
            drained: Mutex::default(),
            is_ready: AtomicBool::default(),
            own_edits,
            told: Mutex::new(OwnerKnows::Nothing),
            watch: JobWatch::default(),
        }
    }

    pub fn chat(&self) -> Option<&ChatId> {
        match &self.owner {
            Owner::Chat(chat) => Some(chat),
            Owner::Other(_) => None,
        }
    }

    /// Brings what its next report says of changed files up to date.
    pub async fn settle(&self) {
        self.watch.settle(&self.job, false).await;
    }

    /// What its card shows.
    pub fn summary(&self) -> Summary {
        let mut summary = Summary {
            target: self.command.clone(),
            ..Summary::default()
        };
        self.watch.noted().add_to(&mut summary);
        summary
    }

    pub fn is_reported(&self) -> bool {
        *self.told.lock() == OwnerKnows::Ended
    }

    /// Notes that a result showed the owner `status`. A chat that was told of a running job is woken
    /// by its end, with what `report` then makes of it, unless a result tells it first.
    pub fn tell(self: &Arc<Self>, chats: &Arc<Chats>, status: Status, report: fn(&Self) -> Output) {
        self.own_edits.settle(status);
        let now = if status.ending.is_some() {
            OwnerKnows::Ended
        } else {
            OwnerKnows::Running
        };
        let before = {
            let mut told = self.told.lock();
            if *told == OwnerKnows::Ended {
                return;
            }
            std::mem::replace(&mut *told, now)
        };
        let Some(chat) = self.chat().cloned() else {
            return;
        };
        let id = self.id.to_string();
        match (before, now) {
            (OwnerKnows::Nothing, OwnerKnows::Running) => {
                chats.job_running(&chat, &id, &self.command);
                let (chats, entry) = (chats.clone(), self.clone());
                tokio::spawn(async move {
                    entry.job.wait(Until::Ended).await;
                    entry.settle().await;
                    if !entry.is_reported() {
                        chats.job_ended(&chat, &id, report(&entry));
                    }
                });
            }
            (OwnerKnows::Running, OwnerKnows::Ended) => chats.job_reported(&chat, &id),
            _ => {}
        }
    }

    /// Kills a job that nobody is left to hear of.
    pub fn abandon(&self) {
        *self.told.lock() = OwnerKnows::Ended;
        self.job.cancel();
    }
}

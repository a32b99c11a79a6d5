//! Jobs as the user sees them: listed, watched and stopped.

use serde::{Deserialize, Serialize};
use tabhand_protocol::error::Result;
use tabhand_protocol::wire::ids::ChatId;
use tabhand_shell::{Stream, Until};

use super::colours::{self, Span};
use super::{Methods, Request};
use crate::services::jobs::{JobId, JobState, StopCause, TrackedJob};

/// More than a panel shows, and well inside one frame.
const MAX_OUTPUT_BYTES: usize = 64 << 10;

pub fn register(methods: &mut Methods) {
    methods.add("jobs.list", list);
    methods.add("jobs.output", output);
    methods.add_async("jobs.stop", stop);
}

#[derive(Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct JobView {
    pub id: JobId,
    /// Null unless an armed chat started it.
    pub chat: Option<ChatId>,
    pub command: String,
    pub folder: String,
    pub pid: u32,
    pub state: JobState,
    #[serde(default)]
    pub stop_cause: Option<StopCause>,
    /// Whether there is a process to stop. Background ones may outlive the command.
    pub alive: bool,
    /// Null unless `state` is the command's own doing.
    pub exit_code: Option<i32>,
    pub elapsed_ms: u64,
}

impl JobView {
    pub fn of(entry: &TrackedJob) -> Self {
        let (state, status) = (entry.job).read(|log, status| (entry.state_at(log, status), status));
        Self {
            id: entry.id,
            chat: entry.chat().cloned(),
            command: entry.command.clone(),
            folder: tabhand_files::slashed(&entry.cwd),
            pid: entry.job.pid(),
            state,
            stop_cause: entry.stop_cause(status),
            alive: status.alive,
            exit_code: (status.ending.map(|ending| ending.code))
                .filter(|_| matches!(state, JobState::Succeeded | JobState::Failed)),
            elapsed_ms: status.lifetime.as_millis() as u64,
        }
    }
}

#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct ListJobs {
    /// Only those of this chat and its workers.
    #[cfg_attr(test, ts(optional))]
    chat: Option<ChatId>,
}

/// Running and lately finished, newest first.
fn list(request: &Request, ListJobs { chat }: ListJobs) -> Result<Vec<JobView>> {
    let team = chat
        .map(|chat| request.daemon.chats.team(&chat))
        .transpose()?;
    let mut entries = request.daemon.jobs.all();
    if let Some(team) = team {
        entries.retain(|entry| entry.chat().is_some_and(|chat| team.contains(chat)));
    }
    Ok(entries
        .iter()
        .rev()
        .map(|entry| JobView::of(entry))
        .collect())
}

#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct OfJob {
    id: JobId,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct JobOutput {
    job: JobView,
    /// The newest 64 KiB. Reading it takes nothing from the model.
    text: String,
    /// The same text in its colours. It is empty if it has none.
    spans: Vec<Span>,
    /// The bytes printed before `text`, but for those that were drawn over.
    skipped: u64,
}

fn output(request: &Request, OfJob { id }: OfJob) -> Result<JobOutput> {
    let entry = request.daemon.jobs.find(id)?;
    let job = JobView::of(&entry);
    let (text, printed) = entry.job.read(|log, _| {
        let printed = log.printed(Stream::Stdout) + log.printed(Stream::Stderr);
        (log.last(MAX_OUTPUT_BYTES), printed)
    });
    Ok(JobOutput {
        job,
        spans: colours::spans(&text, &entry.job.coloured_tails()),
        skipped: printed.saturating_sub(text.len() as u64),
        text,
    })
}

async fn stop(request: Request, OfJob { id }: OfJob) -> Result<JobView> {
    let entry = request.daemon.jobs.find(id)?;
    entry.stop(StopCause::User);
    entry.job.wait(Until::Gone).await;
    Ok(JobView::of(&entry))
}

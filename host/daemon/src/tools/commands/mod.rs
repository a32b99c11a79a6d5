//! The command tools of both sets, and what they share: the folder, the approval and the waiting.

mod approval;
mod cancel_command;
mod exec_command;
mod patience;
mod poll_command;
mod report;
mod run_command;
mod snapshot;
mod start_command;
mod transcript;
mod write_stdin;

use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use tabhand_protocol::error::{Code, Error, Result};
use tabhand_protocol::output::{Output, Verdict};
use tabhand_shell::{JobSpec, Script, Until, Wiring};

use self::patience::Window;
use super::Context;
use super::files::{self, Explain};
use crate::services::jobs::{Confinement, JobState, Start, TrackedJob};
use crate::services::policy::Capability;

pub use cancel_command::CancelCommand;
pub use exec_command::ExecCommand;
pub use poll_command::PollCommand;
pub use run_command::RunCommand;
pub use start_command::StartCommand;
pub use write_stdin::WriteStdin;

/// The longest wait off the relay: clients give up on a call after a minute.
const MAX_WAIT_MS: u64 = 30_000;
/// A command's last words and its exit come a moment apart, and belong in one result.
const SETTLE: Duration = Duration::from_millis(50);
/// `wait_for` is a phrase, and is compared with each new piece of output.
const MAX_WAIT_FOR_BYTES: usize = 1000;
/// A goal's check may be a whole test suite.
const CHECK_TIMEOUT: Duration = Duration::from_secs(30 * 60);

/// Runs the user's own check of a goal in the caller's folder, to its end and without asking.
/// The verdict is `Ok` only for exit code 0.
pub async fn run_check(context: &Context, command: &str) -> Result<Output> {
    context.rights.require(Capability::Command)?;
    let spec = spec(context, Script::Single(command.to_owned()), None)?;
    let entry = start(
        context,
        "goal check",
        JobSpec {
            timeout: Some(CHECK_TIMEOUT),
            ..spec
        },
        Start::Awaited,
        Confinement::Usual,
    )
    .await?;
    wait_or_kill(
        context,
        &entry,
        Until::Ended,
        Window::Fixed(2 * CHECK_TIMEOUT),
    )
    .await?;
    let mut output = transcript::drain(context, &entry, &transcript::Reading::new(context, None));
    let passed = JobState::of(entry.job.status()) == JobState::Succeeded;
    output.verdict = if passed { Verdict::Ok } else { Verdict::Failed };
    Ok(output)
}

fn spec(context: &Context, script: Script, folder: Option<&str>) -> Result<JobSpec> {
    if script
        .commands()
        .iter()
        .any(|command| command.trim().is_empty())
    {
        return Err(Error::invalid(
            "a command is empty. Nothing ran; give one and call again.",
        ));
    }
    Ok(JobSpec::new(script, working_folder(context, folder)?))
}

/// A job of the `catdesk` set: its two streams apart, and killed at `timeout`.
fn timed_spec(
    context: &Context,
    command: &str,
    folder: Option<&str>,
    timeout: Duration,
) -> Result<JobSpec> {
    Ok(JobSpec {
        timeout: Some(timeout),
        wiring: Wiring::Split,
        ..spec(context, Script::Single(command.to_owned()), folder)?
    })
}

fn working_folder(context: &Context, written: Option<&str>) -> Result<PathBuf> {
    match written.filter(|written| !written.is_empty()) {
        Some(written) => {
            let folder = files::scope(context)?.folder(written).explain(context)?;
            // cmd.exe can't work in a `\\?\` path.
            Ok(dunce::simplified(&folder).to_owned())
        }
        None => Ok(context.rights.workspace()?.to_owned()),
    }
}

async fn start(
    context: &Context,
    tool: &str,
    spec: JobSpec,
    start: Start,
    confinement: Confinement,
) -> Result<Arc<TrackedJob>> {
    // The first command may have to wait for the login environment.
    let environment = context.services.jobs.runner.environment();
    context
        .terms
        .cancel
        .run_until_cancelled(environment)
        .await
        .ok_or_else(Context::cancelled)?;
    let command = spec.script.commands().join("\n");
    let watch = context.watch(tool, Some(&command)).await?;
    let (access, channel) = context.services.patch_command.open();
    let spec = JobSpec {
        patches: Some(access),
        filters: context.masking().for_jobs(),
        ..spec
    };
    let job = (context.services.jobs)
        .start(&context.rights, spec, start, confinement)
        .await?;
    if let Some(watch) = watch {
        job.watch.begin(watch).await;
        // Its changes are recorded even if no call asks about it again.
        let job = job.clone();
        tokio::spawn(async move {
            job.job.wait(Until::Ended).await;
            job.settle().await;
        });
    }
    if let Some(channel) = channel {
        tokio::spawn(files::serve_patches(channel, job.clone(), context.clone()));
    }
    Ok(job)
}

/// Refuses a number of milliseconds that is out of range.
fn checked_ms(name: &str, given: u64, allowed: RangeInclusive<u64>) -> Result<Duration> {
    super::within(&format!("`{name}`, in milliseconds,"), given, allowed).map(Duration::from_millis)
}

fn checked_wait_for(text: Option<&str>) -> Result<Option<&str>> {
    if text.is_some_and(|text| text.len() > MAX_WAIT_FOR_BYTES) {
        let message = format!(
            "`wait_for` is over {MAX_WAIT_FOR_BYTES} bytes. Nothing ran; give a short phrase."
        );
        return Err(Error::invalid(message));
    }
    Ok(text.filter(|text| !text.is_empty()))
}

/// Waits for `until`, the end of the `window` or the call's deadline. If the call is cancelled, the job runs on.
async fn wait(
    context: &Context,
    entry: &TrackedJob,
    until: Until<'_>,
    window: Window,
) -> Result<()> {
    let has_come = wait_unsettled(context, entry, until, window).await;
    entry.settle().await;
    has_come.map(drop)
}

/// Says whether `until` came in time.
async fn wait_unsettled(
    context: &Context,
    entry: &TrackedJob,
    until: Until<'_>,
    window: Window,
) -> Result<bool> {
    let comes = async {
        entry.job.wait(until).await;
        if let Until::Text(from, text) = until
            && entry.job.read(|log, _| log.contains(from, text))
        {
            entry.is_ready.store(true, Ordering::Relaxed);
        }
        if matches!(until, Until::Output(_) | Until::Text(..)) {
            let _ = tokio::time::timeout(SETTLE, entry.job.wait(Until::Ended)).await;
        }
    };
    let waited = async {
        tokio::select! {
            biased;
            () = comes => true,
            () = window.closes(&context.terms, &entry.job) => false,
        }
    };
    match context.terms.cancel.run_until_cancelled(waited).await {
        Some(has_come) => Ok(has_come),
        None => Err(Error::new(
            Code::Cancelled,
            format!("the wait was stopped. Job {} is untouched.", entry.id),
        )),
    }
}

/// The wait of the call that started the job. If it is cancelled, nobody will learn the job's id.
async fn wait_or_kill(
    context: &Context,
    entry: &TrackedJob,
    until: Until<'_>,
    window: Window,
) -> Result<()> {
    if let Ok(has_come) = wait_unsettled(context, entry, until, window).await {
        // What says that it is ready and runs on is a server.
        let is_server = has_come && matches!(until, Until::Text(..));
        entry.watch.settle(&entry.job, is_server).await;
        return Ok(());
    }
    entry.abandon();
    entry.job.wait(Until::Gone).await;
    entry.settle().await;
    let changed = entry
        .watch
        .noted()
        .line
        .map(|line| line + " ")
        .unwrap_or_default();
    let message = format!(
        "the call was stopped and its command killed, perhaps half-way. {changed}Wait for the user."
    );
    Err(Error::new(Code::Cancelled, message))
}

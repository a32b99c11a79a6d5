//! What the results of both tool sets have in common: how a job's end is judged, and their size.

use tabhand_chats::tokens;
use tabhand_protocol::output::Output;
use tabhand_shell::sandbox::Denial;
use tabhand_shell::{Log, Status};

use crate::services::jobs::{JobState, LAST_WORDS_BYTES, TrackedJob};

/// Left in a budget for what a route puts around a result.
const FRAME_TOKENS: usize = 100;
/// Of a success that is over the budget, the budget divided by this is shown.
const SUCCESS_DIVISOR: usize = 4;
/// Output is never cut below this to fit; the route cuts further if it must.
const LEAST_BYTES: usize = 256;

pub struct ExitReport {
    pub failed: bool,
    /// The exit code is not 0, and says only that nothing was found.
    pub benign: bool,
    /// For the model, one sentence or two each.
    pub notes: Vec<String>,
}

/// `how_to_stop` is the call that ends the job, in the caller's tool set.
pub fn judge(
    entry: &TrackedJob,
    log: &Log,
    status: Status,
    how_to_stop: impl Fn() -> String,
) -> ExitReport {
    let state = JobState::of(status);
    let last_words = || log.last(LAST_WORDS_BYTES);
    let benign = entry.is_benign(log, status);
    let mut notes = Vec::new();
    match state {
        JobState::Failed if benign => {
            notes.push("This exit code is no failure: the search found nothing more.".into())
        }
        JobState::Cancelled => {
            notes.push("The command was stopped, with all that it started.".into())
        }
        JobState::TimedOut => notes
            .push("The command ran out of time and was killed, with all that it started.".into()),
        JobState::Running if entry.job.is_interrupted() => {
            notes.push("A second Ctrl-C would kill it.".into())
        }
        JobState::Running | JobState::Succeeded | JobState::Failed => {}
    }
    notes.extend(
        entry
            .stop_cause(status)
            .map(|cause| cause.explain().to_owned()),
    );
    if status.ending.is_some() && status.alive {
        let until = if entry.timeout.is_some() {
            " until its timeout"
        } else {
            ""
        };
        notes.push(format!(
            "Background processes of this command run on{until}. To stop them: {}",
            how_to_stop()
        ));
    }
    let denial = entry
        .sandbox
        .as_ref()
        .and_then(|sandbox| sandbox.denial(&last_words()));
    notes.extend(denial.map(|denial| explain(denial, entry.is_hands_free)));
    notes.extend(entry.watch.noted().line);
    let failed = !benign && !matches!(state, JobState::Running | JobState::Succeeded);
    ExitReport {
        failed,
        benign,
        notes,
    }
}

fn explain(denial: Denial, is_hands_free: bool) -> String {
    if !is_hands_free {
        return explain_setting(denial).to_owned();
    }
    let cause = match denial {
        Denial::Read => "a read: commands can't see hidden files, credentials or other projects",
        Denial::Write => {
            "a write: commands can change only this folder and $TMPDIR, and there no dot-file or instruction file"
        }
        Denial::Socket => "a Unix socket",
        Denial::Network => "the network",
    };
    format!(
        "The sandbox may have denied {cause}. If the command needs that, send it again with \
         sandbox_permissions: \"require_escalated\" and a justification, and the user is asked."
    )
}

fn explain_setting(denial: Denial) -> &'static str {
    match denial {
        Denial::Read => {
            "The setting `sandbox = \"workspace\"` may have denied a read: commands can't see hidden files, \
             credentials or other projects. Ask the user for what you need."
        }
        Denial::Write => {
            "The setting `sandbox = \"workspace\"` may have denied a write: commands can change only this \
             folder, $TMPDIR and `sandbox_writable`. Work there, or ask the user to add the path to `sandbox_writable`."
        }
        Denial::Socket => {
            "The setting `sandbox = \"workspace\"` may have denied a Unix socket: commands can't use any, so \
             not Docker, the desktop or Tabhand either. Use a TCP port, or ask the user to run this."
        }
        Denial::Network => {
            "The setting `sandbox_network = false` cuts the network. Only the user can change it."
        }
    }
}

/// The budget for what the job printed after `from`. When a success does not fit, its two ends say
/// all that matters, whereas the cause of a failure may stand anywhere.
pub fn budget_for(entry: &TrackedJob, from: u64, budget: Option<usize>) -> Option<usize> {
    let budget = budget?;
    let room = budget.saturating_sub(FRAME_TOKENS);
    let is_long_success = entry.job.read(|log, status| {
        JobState::of(status) == JobState::Succeeded && log.end().saturating_sub(from) > room as u64
    });
    let is_over = || {
        let all = entry.job.read(|log, _| log.excerpt(from, room * 4));
        !all.omitted.is_empty() || (all.head.len() > room && tokens::count(&all.head) > room)
    };
    Some(match is_long_success && is_over() {
        true => FRAME_TOKENS + room / SUCCESS_DIVISOR,
        false => budget,
    })
}

/// The result that `make` gives for the most bytes of output that fit `budget`, up to `max_bytes`.
/// A result that the route had to cut would lose its structured content.
pub fn fitted<T>(
    budget: Option<usize>,
    mut max_bytes: usize,
    make: impl Fn(usize) -> (Output, T),
) -> (Output, T) {
    let Some(room) = budget.map(|budget| budget.saturating_sub(FRAME_TOKENS)) else {
        return make(max_bytes);
    };
    // Few texts average over four bytes a token, and a page takes about as many characters.
    max_bytes = max_bytes.min(room * 4).max(LEAST_BYTES);
    loop {
        let made = make(max_bytes);
        // ChatGPT shows a model the structured content, which is the larger.
        let text = made
            .0
            .structured
            .as_ref()
            .map_or_else(|| made.0.render(), ToString::to_string);
        // A token is at least a byte, so a short result needs no count.
        let cost = if text.len() <= room {
            0
        } else {
            tokens::count(&text)
        };
        if cost <= room || max_bytes == LEAST_BYTES {
            return made;
        }
        max_bytes = (max_bytes.min(text.len()) * room / cost * 19 / 20).max(LEAST_BYTES);
    }
}

/// Stands where output was left out. `how_to_read` is the call that gives it.
pub fn gap(bytes: u64, how_to_read: &str) -> String {
    format!("\n[... {bytes} bytes omitted. {how_to_read} ...]\n")
}

pub fn lost(bytes: u64) -> String {
    format!(
        "{bytes} bytes before this are gone: a job keeps its first 1 MiB and its newest 4 MiB. Send such output to a file."
    )
}

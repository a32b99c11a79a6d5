//! The result of `exec_command` and `write_stdin`, in the form that Codex gives it.

use std::sync::Arc;
use std::time::Instant;

use serde_json::json;
use tabhand_protocol::output::{Output, Rest, Verdict};
use tabhand_shell::{Excerpt, Log, Status};

use super::report;
use crate::random;
use crate::services::jobs::{JobState, TrackedJob};
use crate::tools::Context;

const BYTES_PER_TOKEN: usize = 4;
const USUAL_OUTPUT_TOKENS: usize = 10_000;
/// 1 MiB.
const MAX_OUTPUT_TOKENS: usize = 1 << 18;

/// How one call reads a job.
pub struct Reading {
    began: Instant,
    max_bytes: usize,
    budget: Option<usize>,
    /// The call said how much it wants, so a success is not trimmed below that.
    is_sized: bool,
}

#[derive(Clone, Copy)]
enum Part {
    /// Both ends of what follows this position.
    Unread(u64),
    /// The same, for a result that was given before.
    Replayed(u64),
    /// What follows this position, as far as it fits.
    Page(u64),
}

impl Reading {
    pub fn new(context: &Context, max_output_tokens: Option<usize>) -> Self {
        let usual = context.terms.budget.unwrap_or(0).max(USUAL_OUTPUT_TOKENS);
        let tokens = max_output_tokens.unwrap_or(usual).min(MAX_OUTPUT_TOKENS);
        Self {
            began: Instant::now(),
            max_bytes: tokens * BYTES_PER_TOKEN,
            budget: context.terms.budget,
            is_sized: max_output_tokens.is_some(),
        }
    }

    /// Also gives the status that was shown, and the position that was read to.
    fn read(&self, entry: &TrackedJob, part: Part) -> (Output, (Status, u64)) {
        let budget = match part {
            Part::Unread(from) | Part::Replayed(from) if !self.is_sized => {
                report::budget_for(entry, from, self.budget)
            }
            _ => self.budget,
        };
        report::fitted(budget, self.max_bytes, |max_bytes| {
            entry.job.read(|log, status| {
                (
                    self.render(entry, log, status, part, max_bytes),
                    (status, log.end()),
                )
            })
        })
    }

    fn render(
        &self,
        entry: &TrackedJob,
        log: &Log,
        status: Status,
        part: Part,
        max_bytes: usize,
    ) -> Output {
        let id = entry.id;
        let read_from = |offset: &dyn std::fmt::Display| {
            format!("To read them: write_stdin {{\"session_id\": {id}, \"offset\": {offset}}}")
        };
        let stop = || format!("write_stdin {{\"session_id\": {id}, \"chars\": \"\\u0003\"}}");
        let mut judgement = report::judge(entry, log, status, stop);
        let (from, text) = match part {
            Part::Unread(from) | Part::Replayed(from) => match log.excerpt(from, max_bytes) {
                Excerpt {
                    head,
                    omitted,
                    tail,
                } if omitted.is_empty() => (from, head + &tail),
                Excerpt {
                    head,
                    omitted,
                    tail,
                } => {
                    let gap = report::gap(omitted.end - omitted.start, &read_from(&omitted.start));
                    (from, head + &gap + &tail)
                }
            },
            Part::Page(from) => {
                let page = log.page(from, max_bytes);
                judgement
                    .notes
                    .extend((page.lost > 0).then(|| report::lost(page.lost)));
                let (mut text, left) = (page.text(), log.end() - page.next);
                let from = page.start();
                text.extend((left > 0).then(|| report::gap(left, &read_from(&page.next))));
                (from, text)
            }
        };

        let chunk = tabhand_protocol::text::hex(&random::bytes::<3>());
        let seconds = (self.began.elapsed().as_secs_f64() * 1e4).round() / 1e4;
        let original_tokens = (log.end() - from).div_ceil(BYTES_PER_TOKEN as u64);
        let mut structured = json!({ "chunk_id": chunk, "wall_time_seconds": seconds, "original_token_count": original_tokens });
        let mut heading = format!("Chunk ID: {chunk}\nWall time: {seconds:.4} seconds\n");
        if let Some(ending) = status.ending {
            heading += &format!("Process exited with code {}\n", ending.code);
            structured["exit_code"] = ending.code.into();
            structured["completed_session_id"] = id.into();
        } else {
            heading += &format!("Process running with session ID {id}\n");
            structured["session_id"] = id.into();
        }
        if judgement.benign {
            structured["expected_exit"] = true.into();
        }
        if matches!(part, Part::Replayed(_)) {
            judgement
                .notes
                .push("Nothing is new: this is its last result again.".into());
            structured["output_replayed"] = true.into();
        }
        heading += &format!("Original token count: {original_tokens}\n");
        if !judgement.notes.is_empty() {
            let note = judgement.notes.join(" ");
            heading += &format!("Note: {note}\n");
            structured["note"] = note.into();
        }
        structured["output"] = text.as_str().into();

        let rest = Rest::Middle {
            offset: from,
            advice: read_from(&"{offset}"),
        };
        let mut output = Output::text(heading + "Output:\n").with(text, rest);
        output.structured = Some(structured);
        output.summary = entry.summary();
        output.expendable = JobState::of(status) == JobState::Succeeded
            && !self.is_sized
            && !matches!(part, Part::Page(_));
        // A failure stops later calls when it is news, not each time that it is looked at.
        if judgement.failed && matches!(part, Part::Unread(_)) {
            output.verdict = Verdict::Failed;
        }
        output
    }
}

/// What the job has printed since the last such read.
pub fn drain(context: &Context, entry: &Arc<TrackedJob>, reading: &Reading) -> Output {
    let mut drained = entry.drained.lock();
    let nothing_new = entry.is_reported() && entry.job.read(|log, _| log.end()) == drained.end;
    let from = if nothing_new {
        drained.start
    } else {
        drained.end
    };
    let part = if nothing_new {
        Part::Replayed(from)
    } else {
        Part::Unread(from)
    };
    let (mut output, (status, end)) = reading.read(entry, part);
    output.job = Some(entry.seen(status));
    *drained = from..end;
    drop(drained);
    entry.tell(&context.services.chats, status, ending);
    output
}

/// The output from `offset` on, which leaves what is unread as it is.
pub fn page(entry: &TrackedJob, reading: &Reading, offset: u64) -> Output {
    reading.read(entry, Part::Page(offset)).0
}

/// What wakes a chat. It drains nothing, since a call of that chat may be reading too.
fn ending(entry: &TrackedJob) -> Output {
    let began = Instant::now()
        .checked_sub(entry.job.status().elapsed)
        .unwrap_or_else(Instant::now);
    let reading = Reading {
        began,
        max_bytes: USUAL_OUTPUT_TOKENS * BYTES_PER_TOKEN,
        budget: None,
        is_sized: false,
    };
    let unread = entry.drained.lock().end;
    reading.read(entry, Part::Unread(unread)).0
}

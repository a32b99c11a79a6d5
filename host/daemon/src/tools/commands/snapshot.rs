//! The result of `start_command`, `poll_command` and `cancel_command`, with the fields that CatDesk
//! gives it. An event's `seq`, and so a cursor, is the position in the output at which it ends.

use std::borrow::Cow;
use std::fmt::Display;
use std::sync::Arc;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Deserializer, de};
use serde_json::{Value, json};
use tabhand_protocol::output::{Output, Rest, Verdict};
use tabhand_shell::{Excerpt, Log, Status, Stream};

use super::report;
use crate::services::jobs::{JobId, JobState, TrackedJob};
use crate::tools::Context;

const MAX_PAGE_BYTES: usize = 128 << 10;
/// What a message that wakes a chat shows of the output.
const ENDING_BYTES: usize = 40_000;

/// A job's id as this set writes it, in a string. Models also leave out the quotes.
pub struct JobName(pub JobId);

impl<'de> Deserialize<'de> for JobName {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let written = Value::deserialize(input)?;
        let id = written
            .as_i64()
            .or_else(|| written.as_str()?.trim().parse().ok());
        id.map(Self)
            .ok_or_else(|| de::Error::custom("expected the `jobId` of a result"))
    }
}

impl JsonSchema for JobName {
    fn schema_name() -> Cow<'static, str> {
        String::schema_name()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        String::json_schema(generator)
    }
}

pub fn read_from(id: JobId, after: impl Display) -> String {
    format!("To read them: poll_command {{\"job_id\": \"{id}\", \"after\": {after}}}")
}

pub fn judge(entry: &TrackedJob, log: &Log, status: Status) -> report::ExitReport {
    report::judge(entry, log, status, || {
        format!("cancel_command {{\"job_id\": \"{}\"}}", entry.id)
    })
}

/// The fields that `run_command` has too.
pub fn fields(tool: &str, entry: &TrackedJob, status: Status, notes: &[String]) -> Value {
    let mut fields = json!({
        "toolName": tool,
        "jobId": entry.id.to_string(),
        "command": entry.command,
        "cwd": tabhand_files::slashed(&entry.cwd),
        "state": JobState::of(status),
        "elapsedMs": status.elapsed.as_millis() as u64,
        "exitCode": status.ending.map(|ending| ending.code),
        "timeoutMs": entry.timeout.map(|timeout| timeout.as_millis() as u64),
    });
    if !notes.is_empty() {
        fields["message"] = notes.join(" ").into();
    }
    fields
}

/// `Job 1000 ended with exit code 2 after 15 ms.`, and the notes.
pub fn heading(entry: &TrackedJob, status: Status, notes: &[String]) -> String {
    let state = status.ending.map_or("is running".to_owned(), |ending| {
        format!("ended with exit code {}", ending.code)
    });
    let first = format!(
        "Job {} {state} after {} ms.",
        entry.id,
        status.elapsed.as_millis()
    );
    std::iter::once(&first)
        .chain(notes)
        .map(String::as_str)
        .collect::<Vec<_>>()
        .join(" ")
}

/// One page of the output that follows `after`.
pub fn take(context: &Context, tool: &str, entry: &Arc<TrackedJob>, after: u64) -> Output {
    let (mut output, (status, next)) =
        report::fitted(context.terms.budget, MAX_PAGE_BYTES, |max_bytes| {
            entry
                .job
                .read(|log, status| render(tool, entry, log, status, after, max_bytes))
        });
    told(context, entry, status, next);
    output.job = Some(entry.seen(status));
    output
}

/// Notes what a result showed, so that a chat is woken with the rest.
pub fn told(context: &Context, entry: &Arc<TrackedJob>, status: Status, read_to: u64) {
    let mut drained = entry.drained.lock();
    drained.end = drained.end.max(read_to);
    drop(drained);
    entry.tell(&context.services.chats, status, ending);
}

fn render(
    tool: &str,
    entry: &TrackedJob,
    log: &Log,
    status: Status,
    after: u64,
    max_bytes: usize,
) -> (Output, (Status, u64)) {
    let page = log.page(after, max_bytes);
    let report::ExitReport {
        failed, mut notes, ..
    } = judge(entry, log, status);
    notes.extend((page.lost > 0).then(|| report::lost(page.lost)));
    let left = log.end() - page.next;
    if left > 0 {
        notes.push(format!(
            "{left} more bytes follow. {}",
            read_from(entry.id, page.next)
        ));
    }
    let events = page.events.iter().map(|event| {
        let stream = match event.stream {
            Stream::Stdout => "stdout",
            Stream::Stderr => "stderr",
        };
        json!({ "seq": event.end(), "stream": stream, "text": event.text })
    });
    let mut structured = fields(tool, entry, status, &notes);
    structured["events"] = events.collect();
    structured["nextCursor"] = page.next.into();
    structured["hasMoreOutput"] = (left > 0).into();
    structured["outputTruncated"] = log.has_gaps().into();
    structured["commandSuccess"] = status.ending.map(|_| !failed).into();
    structured["success"] = true.into();

    let text = page.text();
    let rest = Rest::Middle {
        offset: page.start(),
        advice: read_from(entry.id, "{offset}"),
    };
    let heading = format!(
        "{}\nnextCursor: {}, hasMoreOutput: {}",
        heading(entry, status, &notes),
        page.next,
        left > 0
    );
    let mut output = Output::text(heading).with(text, rest);
    output.structured = Some(structured);
    output.summary = entry.summary();
    if failed && JobState::of(status) != JobState::Cancelled && !entry.is_reported() {
        output.verdict = Verdict::Failed;
    }
    (output, (status, page.next))
}

/// What wakes a chat: both ends of what it has not seen.
fn ending(entry: &TrackedJob) -> Output {
    let offset = entry.drained.lock().end;
    entry.job.read(|log, status| {
        let Excerpt {
            mut head,
            omitted,
            tail,
        } = log.excerpt(offset, ENDING_BYTES);
        if !omitted.is_empty() {
            head += &report::gap(
                omitted.end - omitted.start,
                &read_from(entry.id, omitted.start),
            );
        }
        let judgement = judge(entry, log, status);
        let rest = Rest::Middle {
            offset,
            advice: read_from(entry.id, "{offset}"),
        };
        let mut output =
            Output::text(heading(entry, status, &judgement.notes)).with(head + &tail, rest);
        output.summary = entry.summary();
        output.expendable = JobState::of(status) == JobState::Succeeded;
        output.verdict = if judgement.failed {
            Verdict::Failed
        } else {
            Verdict::Ok
        };
        output
    })
}

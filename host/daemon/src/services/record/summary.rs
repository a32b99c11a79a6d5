//! Boils messages and calls down to what fits on a line, and long texts to what is kept.

use serde::Deserialize;
use serde_json::Value;
use tabhand_protocol::call::Call;
use tabhand_protocol::event::TeamLetter;
use tabhand_protocol::output::{Output, Rest, Section, Verdict};
use tabhand_protocol::text::clip;
use tabhand_protocol::wire::follow::Excerpt;
use tabhand_protocol::wire::record::{Author, CallSummary, EntrySummary, Outcome};
use tabhand_protocol::wire::views::{PlanStep, StepStatus};

/// Two lines of a wide panel.
const LINE_CHARS: usize = 200;
const EXCERPT_BYTES: usize = 2000;
/// Of one message, argument or result: the most that `read` gives of a file.
pub const MAX_TEXT_BYTES: usize = 256 * 1024;

/// The arguments that say what a call is about, the most telling first.
const TARGET_KEYS: [&str; 10] = [
    "cmd", "cmds", "command", "query", "pattern", "path", "paths", "action", "chars", "job_id",
];

/// The text, or its two ends with a mark between them.
pub fn kept(text: &str) -> String {
    if text.len() <= MAX_TEXT_BYTES {
        return text.to_owned();
    }
    let head = text.floor_char_boundary(MAX_TEXT_BYTES / 2);
    let tail = text.ceil_char_boundary(text.len() - MAX_TEXT_BYTES / 2);
    format!(
        "{}\n[{} bytes were not recorded]\n{}",
        &text[..head],
        tail - head,
        &text[tail..]
    )
}

/// The call with each of its texts [`kept`].
pub fn kept_call(call: &Call) -> Call {
    fn shorten(value: &Value) -> Value {
        match value {
            Value::String(text) => kept(text).into(),
            Value::Array(items) => items.iter().map(shorten).collect(),
            Value::Object(fields) => fields
                .iter()
                .map(|(key, value)| (key.clone(), shorten(value)))
                .collect(),
            Value::Null | Value::Bool(_) | Value::Number(_) => value.clone(),
        }
    }
    let arguments = call
        .arguments
        .iter()
        .map(|(key, value)| (key.clone(), shorten(value)));
    Call {
        tool: clip(&call.tool, LINE_CHARS),
        arguments: arguments.collect(),
    }
}

/// What a person or the model said in a message, without the calls in it or what Tabhand added.
pub fn prose(author: Author, text: &str) -> String {
    match author {
        Author::Assistant => tabhand_chats::grammar::without_calls(text),
        Author::User | Author::Tabhand => tabhand_chats::machine::users_words(text).trim().into(),
    }
}

/// Its preview is empty when it holds nothing but calls or results.
pub fn of_message(author: Author, text: &str, letter: Option<&TeamLetter>) -> EntrySummary {
    let words = prose(author, text);
    let (role, preview) = match author {
        Author::Tabhand if words.is_empty() => {
            let shown = letter.map(|TeamLetter { from, text }| format!("{from}: {text}"));
            (author, shown.unwrap_or_default())
        }
        // Tabhand also carries the user's own words: a task, or a queued message.
        Author::Tabhand => (Author::User, words),
        Author::User | Author::Assistant => (author, words),
    };
    EntrySummary::Message {
        role,
        preview: one_line(&preview),
        from: (letter.filter(|_| role == Author::Tabhand)).map(|letter| letter.from.clone()),
    }
}

pub fn one_line(text: &str) -> String {
    let words: Vec<_> = text.split_whitespace().take(LINE_CHARS).collect();
    clip(&words.join(" "), LINE_CHARS)
}

/// `output` is `None` while the call runs.
pub fn of_call(call: &Call, output: Option<&Output>) -> CallSummary {
    let told = output
        .map(|output| output.summary.clone())
        .unwrap_or_default();
    let error = output.filter(|output| output.verdict == Verdict::Error);
    let error = error
        .and_then(|output| output.sections.first())
        .map(|section| section.text.as_str());
    CallSummary {
        tool: clip(&call.tool, LINE_CHARS),
        target: one_line(&if told.target.is_empty() {
            target_in(call)
        } else {
            told.target
        }),
        outcome: output.map_or(Outcome::Running, Output::outcome),
        added: told.added,
        removed: told.removed,
        reason: error.map(one_line),
        code: output.and_then(|output| output.code),
        cause: output.and_then(|output| output.cause.clone()),
    }
}

pub fn excerpt(output: &Output) -> Excerpt {
    let sections = output.sections.iter();
    Excerpt {
        text: end_of(sections.clone()),
        printed: end_of(sections.filter(|section| section.rest != Rest::Heading)),
        exit_code: output.job.as_ref().and_then(|job| job.exit_code),
    }
}

/// It copies no more than it keeps.
fn end_of<'a>(sections: impl DoubleEndedIterator<Item = &'a Section>) -> String {
    let (mut pieces, mut room) = (Vec::new(), EXCERPT_BYTES);
    for section in sections.rev() {
        let text = section.text.trim_end_matches('\n');
        let start = text.ceil_char_boundary(text.len().saturating_sub(room));
        if start > 0 {
            pieces.push(format!("…{}", &text[start..]));
            break;
        }
        pieces.push(text.to_owned());
        room = room.saturating_sub(text.len() + 1);
    }
    pieces.reverse();
    pieces.join("\n")
}

/// A plan that was accepted stands for its call.
pub fn of_ended(call: &Call, output: &Output) -> EntrySummary {
    let accepted = call.tool == "update_plan" && output.verdict == Verdict::Ok;
    match steps_in(call.arguments.get("plan")).filter(|_| accepted) {
        Some(steps) => {
            let done = steps
                .iter()
                .filter(|step| step.status == StepStatus::Completed)
                .count();
            let next = steps
                .iter()
                .find(|step| step.status != StepStatus::Completed);
            let next = next.map_or("", |step| &step.step);
            EntrySummary::Plan {
                preview: one_line(&format!("{done}/{} {next}", steps.len())),
            }
        }
        None => EntrySummary::Call(of_call(call, Some(output))),
    }
}

pub fn steps_in(plan: Option<&Value>) -> Option<Vec<PlanStep>> {
    Vec::deserialize(plan?).ok()
}

/// For a call that has not said what it is about: it is running, or never ran.
fn target_in(call: &Call) -> String {
    let texts: Vec<_> = match TARGET_KEYS.iter().find_map(|key| call.arguments.get(*key)) {
        Some(Value::Array(items)) => items.iter().filter_map(Value::as_str).collect(),
        Some(value) => value.as_str().into_iter().collect(),
        None => {
            let patch = call
                .arguments
                .get("patch")
                .and_then(Value::as_str)
                .unwrap_or_default();
            let files = patch
                .lines()
                .filter_map(|line| line.strip_prefix("*** ")?.split_once(" File: "));
            files.map(|(_, path)| path).collect()
        }
    };
    texts.join(", ")
}

//! A recorded chat as a Markdown or JSON document, in pieces of bounded size.

use rusqlite::Connection;
use serde_json::{Value, json};
use tabhand_protocol::error::Result;
use tabhand_protocol::wire::record::{
    Author, EntryContent, ExportFormat, ExportPiece, Outcome, RecordedChat, RecordedImage, Usage,
    WholeEntry,
};
use tabhand_protocol::wire::views::StepStatus;

use super::reading::whole;
use crate::store::record::{self as stored, Walk};

/// A piece ends with the entry that takes it past this.
pub const PIECE_BYTES: usize = 2 * 1024 * 1024;
const PARTLY_EXPIRED: &str = "\n> The oldest part of this record has expired, and is missing here. The totals above may count it.\n";

pub fn piece(
    store: &Connection,
    chat: &RecordedChat,
    format: ExportFormat,
    after: Option<i64>,
) -> Result<ExportPiece> {
    let mut text = match (after, format) {
        (Some(_), _) => String::new(),
        (None, ExportFormat::Markdown) => heading(chat),
        (None, ExportFormat::Json) => format!("{{\"chat\":{},\"entries\":[", json!(chat)),
    };
    let mut first = after.is_none();
    let next = stored::walk(store, &chat.id, Walk::After(after.unwrap_or(0)), |entry| {
        let id = entry.id;
        let (entry, images) = (whole(entry)?, stored::images_of(store, id)?);
        match format {
            ExportFormat::Markdown => text += &markdown(&entry, &images),
            ExportFormat::Json => {
                let mut object = json!(entry);
                if !images.is_empty() {
                    object["images"] = json!(images);
                }
                text += if std::mem::take(&mut first) {
                    "\n"
                } else {
                    ",\n"
                };
                text += &object.to_string();
            }
        }
        Ok((text.len() > PIECE_BYTES).then_some(id))
    })?;
    if next.is_none() && format == ExportFormat::Json {
        text += "\n]}\n";
    }
    Ok(ExportPiece { text, next })
}

pub fn name_of(author: Author) -> &'static str {
    match author {
        Author::User => "User",
        Author::Tabhand => "Tabhand",
        Author::Assistant => "ChatGPT",
    }
}

pub fn word_for(outcome: Outcome) -> &'static str {
    match outcome {
        Outcome::Held | Outcome::Queued | Outcome::Approval => "waiting",
        Outcome::Running => "running",
        Outcome::Done => "done",
        Outcome::Failed => "failed",
        Outcome::Refused => "refused",
        Outcome::Skipped => "not run",
        Outcome::Stopped => "stopped",
        Outcome::Unknown => "outcome unknown",
    }
}

/// In the user's time zone.
pub fn local_time(milliseconds: i64) -> String {
    let instant = jiff::Timestamp::from_millisecond(milliseconds).unwrap_or_default();
    instant
        .to_zoned_datetime(jiff::tz::TimeZone::system())
        .strftime("%Y-%m-%d %H:%M")
        .to_string()
}

fn estimate(usage: Usage) -> String {
    let Usage {
        input_tokens,
        output_tokens,
        total_tokens,
        estimated_usd,
    } = usage;
    format!(
        "Estimate: ↓ {input_tokens} ↑ {output_tokens} Σ {total_tokens} tokens, ${estimated_usd:.4}\n"
    )
}

/// A fence that `text` cannot close, so that nothing in it is rendered.
fn fenced(language: &str, text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!(
        "\n{fence}{language}\n{}\n{fence}\n",
        text.strip_suffix('\n').unwrap_or(text)
    )
}

/// A name within a line of Markdown.
fn escaped(text: &str) -> String {
    let line = text.replace(['\r', '\n'], " ");
    let marked = line
        .chars()
        .flat_map(|c| ["\\`*[]<&".contains(c).then_some('\\'), Some(c)]);
    marked.flatten().collect()
}

fn heading(chat: &RecordedChat) -> String {
    let conversation = chat.conversation.as_ref().map_or("none", |id| &id.0);
    format!(
        "# {}\n\n- Conversation: {}\n- Folder: {}\n- Messages: {}\n- Calls: {}\n- {}{}",
        escaped(if chat.title.is_empty() {
            "Untitled chat"
        } else {
            &chat.title
        }),
        escaped(conversation),
        escaped(&chat.folder),
        chat.messages,
        chat.calls,
        estimate(chat.usage),
        if chat.partly_expired {
            PARTLY_EXPIRED
        } else {
            ""
        }
    )
}

fn markdown(WholeEntry { at, content }: &WholeEntry, images: &[RecordedImage]) -> String {
    match content {
        EntryContent::Message { role, text } => {
            format!(
                "\n## {}, {}\n{}",
                name_of(*role),
                local_time(*at),
                fenced("text", text)
            )
        }
        EntryContent::Call {
            tool,
            arguments,
            outcome,
            result,
            usage,
        } => {
            let mut text = format!("\n### {}: {}\n", escaped(tool), word_for(*outcome));
            for (name, value) in arguments.as_object().into_iter().flatten() {
                text += &format!("\n{}:\n", escaped(name));
                text += &match value {
                    Value::String(string) => fenced("text", string),
                    other => fenced("json", &other.to_string()),
                };
            }
            text.extend(
                result
                    .iter()
                    .map(|result| format!("\nResult:\n{}", fenced("text", result))),
            );
            text.extend(images.iter().map(|image| {
                format!(
                    "\nAn image ({}), which the JSON export holds.\n",
                    escaped(&image.mime)
                )
            }));
            text.extend(usage.map(|usage| format!("\n{}", estimate(usage))));
            text
        }
        EntryContent::Plan { steps } => {
            let items = steps.iter().map(|step| {
                let (tick, note) = match step.status {
                    StepStatus::Completed => ('x', ""),
                    StepStatus::InProgress => (' ', " (in progress)"),
                    StepStatus::Pending => (' ', ""),
                };
                format!("- [{tick}] {}{note}\n", escaped(&step.step))
            });
            format!("\n### Plan\n\n{}", items.collect::<String>())
        }
    }
}

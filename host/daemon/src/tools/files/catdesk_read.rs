//! The catdesk set's `read`: whole files, as they are, with no line numbers.

use std::collections::HashSet;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use tabhand_files::{Content, Found, Scope, Span};
use tabhand_protocol::config::Toolset;
use tabhand_protocol::error::{Code, Error, Result};
use tabhand_protocol::output::{Output, Rest};

use super::read::{BAD_BYTES, BINARY, MAX_CALL_BYTES, add_listing, judge, next_image};
use super::{
    Explain, blocking, counted, note_read, scan_deadline, scope, size, view_image, within,
};
use crate::services::policy::Capability;
use crate::tools::{Context, Effect, Spec, Surface, Tool};

/// As in CatDesk.
const MAX_PATHS: usize = 32;

pub struct ReadWhole;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Arguments {
    /// Files or folders
    #[serde(default)]
    #[schemars(length(max = MAX_PATHS), !default)]
    paths: Vec<String>,
    /// The older spelling, for one file.
    #[schemars(skip)]
    path: Option<String>,
    /// First line to give
    start_line: Option<u64>,
}

impl Tool for ReadWhole {
    type Arguments = Arguments;
    const SPEC: Spec<'static> = Spec {
        name: "read",
        surface: Surface::Core(Toolset::Catdesk),
        effect: Effect::Reads,
        capabilities: &[Capability::Read],
        description: "Read files whole, 512 KiB in all; start_line goes on after a cut. Also lists a folder or shows an image.",
        brief: "{paths:[…], start_line?} whole files; also a folder or an image",
        text_argument: None,
    };

    async fn run(
        Arguments {
            mut paths,
            path,
            start_line,
        }: Arguments,
        context: Context,
    ) -> Result<Output> {
        paths.extend(path);
        within("the number of `paths`", paths.len(), 1..=MAX_PATHS)?;
        let first = within(
            "`start_line`",
            start_line.unwrap_or(1),
            1..=u64::from(u32::MAX),
        )?;
        blocking(context, move |context| {
            let scope = scope(context)?;
            let (mut output, mut files, mut failures) = (Output::default(), Vec::new(), Vec::new());
            for (path, found) in read_all(&scope, &paths, first, context) {
                files.push(
                    found
                        .and_then(|found| add(&mut output, found, first, &scope, context))
                        .unwrap_or_else(|error| {
                            output.add(format!("--- {path} — ERROR ---\n{error}"), Rest::Heading);
                            failures.push(error.clone());
                            json!({ "path": path, "error": error.to_string() })
                        }),
                );
            }
            let targets = files.len();
            output.structured = Some(json!({ "toolName": Self::SPEC.name, "files": files }));
            judge(output, &paths, targets, &failures)
        })
        .await
    }
}

/// Each distinct file, in the order asked for. The smallest get their share of the limit first.
fn read_all<'a>(
    scope: &Scope,
    paths: &'a [String],
    first: u64,
    context: &Context,
) -> Vec<(&'a str, Result<Found>)> {
    let deadline = scan_deadline(context);
    let read = |path, max_bytes| {
        tabhand_files::read(
            scope,
            path,
            Span {
                first,
                last: None,
                max_bytes,
            },
            deadline,
        )
        .explain(context)
    };
    let mut all: Vec<_> = paths
        .iter()
        .map(|path| (path.as_str(), read(path, MAX_CALL_BYTES)))
        .collect();
    let mut seen = HashSet::new();
    all.retain(|(path, found)| {
        seen.insert(found.as_ref().map_or(*path, |found| &found.path).to_owned())
    });
    let length = |found: &Result<Found>| match found {
        Ok(Found {
            content: Content::Text(text),
            ..
        }) => text.text.len(),
        _ => 0,
    };
    let mut by_size: Vec<_> = all.iter_mut().collect();
    by_size.sort_by_key(|(_, found)| length(found));
    let mut room = MAX_CALL_BYTES;
    for (path, found) in by_size {
        if length(found) > room {
            *found = read(path, room);
        }
        room = room.saturating_sub(length(found));
    }
    all
}

/// Adds one file's text to `output`, and returns its structured form.
fn add(
    output: &mut Output,
    found: Found,
    first: u64,
    scope: &Scope,
    context: &Context,
) -> Result<Value> {
    note_read(&found, context);
    let Found {
        path,
        size: size_bytes,
        content,
        ..
    } = found;
    let mut entry = json!({ "path": path, "sizeBytes": size_bytes });
    let mut heading = |about: &str| output.add(format!("--- {path} — {about} ---"), Rest::Heading);
    match content {
        Content::Text(text) => {
            let lines = text
                .total_lines
                .map_or("too many lines to count".to_owned(), |total| {
                    counted(total as usize, "line", "lines")
                });
            heading(&format!("{lines}, {}", size(size_bytes)));
            let resume = |line: &str| format!("To go on, read it alone with start_line {line}.");
            let by_budget = text.more && size_bytes <= MAX_CALL_BYTES as u64;
            let next = first + text.text.matches('\n').count() as u64;
            let cut = match (
                text.more,
                text.line_cut && text.text.len() + 4 > MAX_CALL_BYTES,
            ) {
                (true, true) => format!(
                    "\n[Line {next} is longer than the limit. {}]",
                    resume(&(next + 1).to_string())
                ),
                (true, false) => format!(
                    "{}[{}]",
                    if text.line_cut { "\n" } else { "" },
                    resume(&next.to_string())
                ),
                (false, _) => String::new(),
            };
            if text.bad_bytes {
                output.add(BAD_BYTES, Rest::Heading);
            }
            output.add(
                [text.text.as_str(), &cut].concat(),
                Rest::Lines {
                    first,
                    advice: resume("{line}"),
                },
            );
            entry["bytes"] = text.text.len().into();
            entry["lineCount"] = text.total_lines.into();
            entry["text"] = text.text.into();
            entry["truncated"] = text.more.into();
            entry["budgetTruncated"] = by_budget.into();
            let note = [
                if text.bad_bytes { BAD_BYTES } else { "" },
                cut.trim_start(),
            ]
            .concat();
            if !note.is_empty() {
                entry["note"] = note.into();
            }
        }
        Content::Folder(listing) => {
            let rows = add_listing(output, &path, &listing);
            (entry["entryCount"], entry["text"]) = (listing.total.into(), rows.into());
        }
        Content::Image => {
            let image = next_image(output, scope, &path, context)?;
            (entry["mimeType"], entry["width"], entry["height"]) = (
                image.mime_type.into(),
                image.width.into(),
                image.height.into(),
            );
            view_image::attach(output, image);
        }
        Content::Binary => {
            let message = format!(
                "{path} is {BINARY}, {}. Use a command to look inside.",
                size(size_bytes)
            );
            return Err(Error::new(Code::UnsupportedEncoding, message));
        }
    }
    Ok(entry)
}

//! The catdesk set's `read`: whole files, as they are, with no line numbers.

use std::collections::HashSet;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use tabhand_files::{Content, Found, Scope, Span};
use tabhand_protocol::config::Toolset;
use tabhand_protocol::error::{Code, Error, Result};
use tabhand_protocol::output::{Output, Rest};

use super::notebook::{self, Notebook};
use super::read::{BAD_BYTES, BINARY, MAX_CALL_BYTES};
use super::read_results::{add_listing, judge, next_image};
use super::{
    Explain, blocking_unless, counted, is_one_small_file, note_read, parts, reading_scope,
    scan_deadline, size, view_image, within,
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
        description: "Read files whole, 512 KiB in all; start_line goes on after a cut. `path#name` gives one definition. Also lists a folder or shows an image.",
        brief: "{paths:[…], start_line?} whole files, or \"a.rs#name\" for a definition; also a folder or an image. Too long a file gives its outline",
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
        within(
            "`start_line`",
            start_line.unwrap_or(1),
            1..=u64::from(u32::MAX),
        )?;
        let is_small = is_one_small_file(&context, &paths);
        blocking_unless(is_small, context, move |context| {
            let scope = reading_scope(context, &paths)?;
            let (mut output, mut files, mut failures) = (Output::default(), Vec::new(), Vec::new());
            for (path, found) in read_all(&scope, &paths, start_line, context) {
                files.push(
                    found
                        .and_then(|found| add(&mut output, found, &scope, context))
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

/// What one of the `paths` stands for.
enum Item {
    /// These lines of a file, or whatever else is at the path.
    Found(Box<Found>, Span),
    Notebook(Notebook),
}

impl Item {
    fn length(&self) -> usize {
        match self {
            Self::Found(found, _) => match &found.content {
                Content::Text(text) => text.text.len(),
                _ => 0,
            },
            Self::Notebook(notebook) => notebook.text.len(),
        }
    }
}

/// `first` is the `start_line`, if one was given.
fn read_one(
    scope: &Scope,
    written: &str,
    first: Option<u64>,
    max_bytes: usize,
    context: &Context,
) -> Result<Vec<Item>> {
    let deadline = scan_deadline(context);
    let split = parts::split_name(scope, written);
    let (path, name) = split.map_or((written, None), |(path, name)| (path, Some(name)));
    if (first.is_none() || name.is_some())
        && let Some(notebook) = notebook::read(scope, (path, name), max_bytes, deadline, context)?
    {
        return Ok(vec![Item::Notebook(notebook)]);
    }
    let spans = match name {
        None => vec![(first.unwrap_or(1), None)],
        Some(name) => {
            let spans = parts::lines_named(scope, path, name, deadline, context)?;
            Vec::from_iter(spans.into_iter().map(|(first, last)| (first, Some(last))))
        }
    };
    let max_bytes = max_bytes / spans.len();
    let read = |(first, last)| {
        let span = Span {
            first,
            last,
            max_bytes,
        };
        let found = tabhand_files::read(scope, path, span, deadline).explain(context)?;
        Ok(Item::Found(Box::new(found), span))
    };
    spans.into_iter().map(read).collect()
}

/// Each distinct file, in the order asked for. The smallest get their share of the limit first.
fn read_all<'a>(
    scope: &Scope,
    paths: &'a [String],
    first: Option<u64>,
    context: &Context,
) -> Vec<(&'a str, Result<Item>)> {
    let read = |path, max_bytes| read_one(scope, path, first, max_bytes, context);
    let mut all: Vec<_> = paths
        .iter()
        .map(|path| (path.as_str(), read(path, MAX_CALL_BYTES)))
        .collect();
    let mut seen = HashSet::new();
    all.retain(|(path, items)| {
        seen.insert(match items.as_deref() {
            Ok([Item::Found(found, Span { last: None, .. })]) => found.path.clone(),
            _ => (*path).to_owned(),
        })
    });
    let length =
        |items: &Result<Vec<Item>>| items.iter().flatten().map(Item::length).sum::<usize>();
    let mut by_size: Vec<_> = all.iter_mut().collect();
    by_size.sort_by_key(|(_, items)| length(items));
    let mut room = MAX_CALL_BYTES;
    for (path, items) in by_size {
        if length(items) > room {
            *items = read(path, room);
        }
        room = room.saturating_sub(length(items));
    }
    let each = all.into_iter().flat_map(|(path, items)| match items {
        Ok(items) => Vec::from_iter(items.into_iter().map(|item| (path, Ok(item)))),
        Err(error) => vec![(path, Err(error))],
    });
    each.collect()
}

/// Adds one file's text to `output`, and returns its structured form.
fn add(output: &mut Output, item: Item, scope: &Scope, context: &Context) -> Result<Value> {
    let (found, Span { first, last, .. }) = match item {
        Item::Found(found, span) => (*found, span),
        Item::Notebook(notebook) => {
            notebook.add_to(output, false);
            let Notebook {
                path, size, text, ..
            } = notebook;
            return Ok(json!({ "path": path, "sizeBytes": size, "text": text }));
        }
    };
    note_read(&found, context);
    let Found {
        path,
        size: size_bytes,
        content,
        ..
    } = found;
    let mut entry = json!({ "path": path, "sizeBytes": size_bytes });
    match content {
        Content::Text(text) => {
            let lines = text
                .total_lines
                .map_or("too many lines to count".to_owned(), |total| {
                    counted(total as usize, "line", "lines")
                });
            let about = format!("{lines}, {}", size(size_bytes));
            let is_whole = first == 1 && last.is_none();
            let now = match text.text.lines().count() as u64 {
                count @ 1.. if text.more || !is_whole => {
                    format!("lines {first}-{} of {about}", first + count - 1)
                }
                _ => about.clone(),
            };
            parts::add_heading(output, &path, &now, &format!("{{lines}} of {about}"), false);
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
            let (file, deadline) = ((path.as_str(), &text), scan_deadline(context));
            if is_whole
                && let Some(rows) =
                    parts::add_outline(output, scope, file, text.more, deadline, context)
            {
                entry["outline"] = rows.into();
            }
            if last.is_some() {
                entry["startLine"] = first.into();
            }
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

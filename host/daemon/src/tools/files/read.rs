//! `read`: numbered lines, folders, globs and images.

use std::fmt::Write;
use std::time::Instant;

use schemars::JsonSchema;
use serde::Deserialize;
use tabhand_files::{
    Content, Fault, Found, Image, Kind, Listing, MAX_GLOB_ENTRIES, MAX_GLOB_MATCHES, Scope, Span,
    Text, slashed,
};
use tabhand_protocol::config::Toolset;
use tabhand_protocol::error::{Code, Error, Result};
use tabhand_protocol::output::{Output, Rest, Verdict};

use super::{
    Explain, blocking, counted, note_read, scan_deadline, scope, size, view_image, within,
};
use crate::services::policy::Capability;
use crate::tools::{Context, Effect, Spec, Surface, Tool};

// The limits of the tool that models know from Chat On Steroids.
const MAX_PATHS: usize = 20;
const MAX_TARGETS: usize = 40;
const DEFAULT_FILE_BYTES: usize = 256 << 10;
pub const MAX_CALL_BYTES: usize = 512 << 10;
const MAX_IMAGES: usize = 4;
const MAX_IMAGES_BASE64: usize = 12 << 20;

pub const BAD_BYTES: &str = "[Not valid UTF-8: other bytes show as \u{fffd}.]";
pub const BINARY: &str = "binary (or UTF-16 without a byte order mark)";

pub struct Read;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Arguments {
    /// Files, folders or globs
    #[schemars(length(max = MAX_PATHS))]
    paths: Vec<String>,
    /// First line of each file
    start_line: Option<u64>,
    /// Last line of each file
    end_line: Option<u64>,
    /// Bytes per file, default 262144
    max_bytes: Option<usize>,
}

impl Tool for Read {
    type Arguments = Arguments;
    const SPEC: Spec<'static> = Spec {
        name: "read",
        surface: Surface::Core(Toolset::Codex),
        effect: Effect::Reads,
        capabilities: &[Capability::Read],
        description: "Read files (lines numbered from 1), folders, globs and images. `path:12-40` picks lines; `/` lists the approved folders.",
        brief: "{paths:[…]} files (numbered lines), folders, globs; \"a.rs:10-40\" picks lines",
        text_argument: None,
    };

    async fn run(arguments: Arguments, context: Context) -> Result<Output> {
        within(
            "the number of `paths`",
            arguments.paths.len(),
            1..=MAX_PATHS,
        )?;
        let max_bytes = within(
            "`max_bytes`",
            arguments.max_bytes.unwrap_or(DEFAULT_FILE_BYTES),
            1..=MAX_CALL_BYTES,
        )?;
        let span = span(
            arguments.start_line.unwrap_or(1),
            arguments.end_line,
            max_bytes,
        )?;
        blocking(context, move |context| {
            let (scope, deadline, output) =
                (scope(context)?, scan_deadline(context), Output::default());
            let mut reading = Reading {
                context,
                scope,
                deadline,
                output,
                room: MAX_CALL_BYTES,
                read: 0,
                failures: Vec::new(),
            };
            for path in &arguments.paths {
                let outcome = reading.add(path, span);
                reading.settle(path, outcome);
            }
            judge(
                reading.output,
                &arguments.paths,
                reading.read + reading.failures.len(),
                &reading.failures,
            )
        })
        .await
    }
}

fn span(first: u64, last: Option<u64>, max_bytes: usize) -> Result<Span> {
    if first == 0 || last.is_some_and(|last| last < first) {
        return Err(Error::invalid(
            "lines count from 1, and a range cannot end before it starts. Mend it and call again.",
        ));
    }
    Ok(Span {
        first,
        last,
        max_bytes,
    })
}

/// `a.rs:12-40` or `a.rs:12` as its path, first line and last line.
fn split_range(written: &str) -> Option<(&str, u64, Option<u64>)> {
    let (path, range) = written.rsplit_once(':')?;
    let (first, last) = range.split_once('-').unwrap_or((range, ""));
    Some((
        path,
        first.parse().ok()?,
        if last.is_empty() {
            None
        } else {
            Some(last.parse().ok()?)
        },
    ))
}

/// One call's result, and what is left of its limits.
struct Reading<'a> {
    context: &'a Context,
    scope: Scope,
    deadline: Instant,
    output: Output,
    room: usize,
    read: usize,
    failures: Vec<Error>,
}

impl Reading<'_> {
    fn add(&mut self, written: &str, whole: Span) -> Result<()> {
        let (path, span) = match split_range(written).filter(|_| !self.scope.has(written)) {
            Some((path, first, last)) => (path, span(first, last, whole.max_bytes)?),
            None => (written, whole),
        };
        let Some(matched) = tabhand_files::expand_glob(&self.scope, path).explain(self.context)?
        else {
            return self.add_target(path, span);
        };
        for path in &matched.paths {
            let outcome = self.add_target(path, span);
            self.settle(path, outcome);
        }
        let limits = format!(
            "a glob stops after {MAX_GLOB_MATCHES} files or {MAX_GLOB_ENTRIES} entries; narrow it"
        );
        match (matched.paths.is_empty(), matched.cut) {
            (true, true) => {
                return Err(Error::new(
                    Code::NotFound,
                    format!("no match so far: {limits}."),
                ));
            }
            (true, false) => {
                return Err(Error::new(
                    Code::NotFound,
                    "no file matches. Read the folder to see what it holds.",
                ));
            }
            (false, true) => self.heading(path, &format!("more may match: {limits}")),
            (false, false) => {}
        }
        Ok(())
    }

    fn add_target(&mut self, path: &str, span: Span) -> Result<()> {
        if self.read == MAX_TARGETS {
            return Err(over(&format!("{MAX_TARGETS} files")));
        }
        let found = match tabhand_files::read(&self.scope, path, span, self.deadline) {
            Err(error) if path == "/" && matches!(error.fault, Fault::Outside | Fault::NoBase) => {
                self.add_roots();
                return Ok(());
            }
            found => found.explain(self.context)?,
        };
        match &found.content {
            Content::Text(text) => self.add_text(&found, text, span)?,
            Content::Folder(listing) => {
                self.room = self
                    .room
                    .saturating_sub(add_listing(&mut self.output, &found.path, listing).len());
            }
            Content::Image => {
                let image = next_image(&self.output, &self.scope, path, self.context)?;
                view_image::attach(&mut self.output, image);
            }
            Content::Binary => self.heading(&found.path, &format!("{BINARY}, {}", facts(&found))),
        }
        note_read(&found, self.context);
        self.read += 1;
        Ok(())
    }

    fn add_text(&mut self, found: &Found, text: &Text, span: Span) -> Result<()> {
        let mut rows =
            String::with_capacity(self.room.min(text.text.len() + text.text.len() / 4 + 200));
        let (mut next, mut more, mut line_cut) = (span.first, text.more, text.line_cut);
        for line in text.text.lines() {
            let fitting = rows.len();
            _ = write!(rows, "{next}\t");
            rows.extend([line, "\n"]);
            if rows.len() > self.room {
                // A line that no call could hold is shown in part, or reading would stall on it.
                (more, line_cut) = (true, fitting == 0 && self.room == MAX_CALL_BYTES);
                rows.truncate(if line_cut {
                    rows.floor_char_boundary(self.room)
                } else {
                    fitting
                });
                next += u64::from(line_cut);
                break;
            }
            next += 1;
        }
        self.room -= rows.len();
        let lines = match text.total_lines {
            _ if rows.is_empty() && more && !line_cut => {
                return Err(over(&size(MAX_CALL_BYTES as u64)));
            }
            Some(0) => "empty".to_owned(),
            Some(total) if span.first > total => {
                format!("no line {}: the last is {total}", span.first)
            }
            Some(total) => format!("lines {}-{} of {total}", span.first, next - 1),
            None => format!("lines {}-{} of too many to count", span.first, next - 1),
        };
        self.heading(&found.path, &format!("{lines}, {}", facts(found)));
        if text.bad_bytes {
            self.output.add(BAD_BYTES, Rest::Heading);
        }
        let end = span.last.map(|last| format!("-{last}")).unwrap_or_default();
        let resume = |line: &str| format!("To go on, read \"{}:{line}{end}\".", found.path);
        if line_cut {
            _ = writeln!(
                rows,
                "\n[Line {} is cut: it is longer than the limit. A command can show the rest.]",
                span.first
            );
        }
        if more
            && [span.last, text.total_lines]
                .into_iter()
                .flatten()
                .all(|last| next <= last)
        {
            _ = writeln!(rows, "[{}]", resume(&next.to_string()));
        }
        self.output.add(
            rows,
            Rest::Lines {
                first: span.first,
                advice: resume("{line}"),
            },
        );
        Ok(())
    }

    fn add_roots(&mut self) {
        self.heading("/", "the approved folders");
        let rows = self.scope.roots().map(|root| {
            format!(
                "d {}{}\n",
                slashed(&root.path),
                if root.writable { "" } else { " (read-only)" }
            )
        });
        self.output.add(rows.collect::<String>(), Rest::Heading);
        self.read += 1;
    }

    fn heading(&mut self, path: &str, about: &str) {
        self.output
            .add(format!("--- {path} — {about} ---"), Rest::Heading);
    }

    fn settle(&mut self, path: &str, outcome: Result<()>) {
        if let Err(error) = outcome {
            self.heading(&tabhand_protocol::text::clip(path, 300), "ERROR");
            self.output.add(error.to_string(), Rest::Heading);
            self.failures.push(error);
        }
    }
}

/// Returns the rows that it added.
pub fn add_listing(
    output: &mut Output,
    path: &str,
    Listing { entries, total }: &Listing,
) -> String {
    let part = if entries.len() < *total {
        format!(", the first {} shown", entries.len())
    } else {
        String::new()
    };
    output.add(
        format!(
            "--- {path} — folder, {}{part} ---",
            counted(*total, "entry", "entries")
        ),
        Rest::Heading,
    );
    let rows = entries.iter().map(|entry| {
        let name = entry.name.replace('\n', "\\n");
        match entry.kind {
            Kind::Folder => format!("d {name}\n"),
            Kind::File => format!("f {name} {}\n", size(entry.size)),
            Kind::Link => format!("l {name}\n"),
            Kind::Special => format!("? {name}\n"),
        }
    });
    let rows: String = rows.collect();
    output.add(
        &rows,
        Rest::Rows {
            advice: "Narrow it with a glob or a search.".to_owned(),
        },
    );
    rows
}

/// Loads an image, if `output` has room for one more.
pub fn next_image(output: &Output, scope: &Scope, path: &str, context: &Context) -> Result<Image> {
    if output.images.len() == MAX_IMAGES {
        return Err(over(&format!("{MAX_IMAGES} images")));
    }
    let image = tabhand_files::read_image(scope, path).explain(context)?;
    let attached: usize = output.images.iter().map(|image| image.base64.len()).sum();
    if attached + image.bytes.len().div_ceil(3) * 4 > MAX_IMAGES_BASE64 {
        return Err(over(&format!(
            "{} of encoded images",
            size(MAX_IMAGES_BASE64 as u64)
        )));
    }
    Ok(image)
}

/// Makes `output` an error if each of its `targets` failed.
pub fn judge(
    mut output: Output,
    paths: &[String],
    targets: usize,
    failures: &[Error],
) -> Result<Output> {
    match failures {
        [only] if targets == 1 => return Err(only.clone()),
        [first, ..] if failures.len() == targets => {
            output.sections.splice(
                0..0,
                Output::from(Error::new(first.code, "no path could be read.")).sections,
            );
            (output.verdict, output.code) = (Verdict::Error, Some(first.code));
        }
        _ => {}
    }
    output.summary.target = paths.join(", ");
    Ok(output)
}

fn over(limit: &str) -> Error {
    Error::new(
        Code::TooLarge,
        format!("not read, since one call returns at most {limit}. Read it in another call."),
    )
}

fn facts(found: &Found) -> String {
    let modified = found
        .modified
        .and_then(|time| jiff::Timestamp::try_from(time).ok());
    let modified = modified
        .map(|time| format!(", modified {time:.0}"))
        .unwrap_or_default();
    format!("{}{modified}", size(found.size))
}

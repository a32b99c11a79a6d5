//! `read`: numbered lines, folders, globs and images.

use std::collections::HashSet;
use std::fmt::Write;
use std::time::Instant;

use schemars::JsonSchema;
use serde::Deserialize;
use tabhand_files::{
    Content, Fault, Found, MAX_GLOB_ENTRIES, MAX_GLOB_MATCHES, Rows, Scope, Span, Text, slashed,
};
use tabhand_protocol::config::Toolset;
use tabhand_protocol::error::{Code, Error, Result};
use tabhand_protocol::output::{Output, Rest};

use super::read_results::{add_listing, judge, next_image, over};
use super::{
    Explain, blocking_unless, is_one_small_file, note_read, notebook, parts, reading_scope,
    scan_deadline, size, view_image, within,
};
use crate::services::policy::Capability;
use crate::tools::{Context, Effect, Spec, Surface, Tool};

// The limits of the tool that models know from Chat On Steroids.
const MAX_PATHS: usize = 20;
const MAX_TARGETS: usize = 40;
const DEFAULT_FILE_BYTES: usize = 256 << 10;
pub const MAX_CALL_BYTES: usize = 512 << 10;
/// A route with a large budget is given this many bytes of a file for each of its tokens.
const BYTES_PER_TOKEN: usize = 5;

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
        description: "Read files (lines numbered from 1), folders, globs and images. `path:12-40` picks lines, `path#name` a definition; `/` lists the approved folders.",
        brief: "{paths:[…]} files (numbered lines), folders, globs; \"a.rs:10-40\" picks lines, \"a.rs#name\" a definition. Too long a file gives its outline",
        text_argument: None,
    };

    async fn run(arguments: Arguments, context: Context) -> Result<Output> {
        within(
            "the number of `paths`",
            arguments.paths.len(),
            1..=MAX_PATHS,
        )?;
        let usual = context.terms.budget.unwrap_or(0) * BYTES_PER_TOKEN;
        let max_bytes = within(
            "`max_bytes`",
            (arguments.max_bytes).unwrap_or(usual.clamp(DEFAULT_FILE_BYTES, MAX_CALL_BYTES)),
            1..=MAX_CALL_BYTES,
        )?;
        let span = span(
            arguments.start_line.unwrap_or(1),
            arguments.end_line,
            max_bytes,
        )?;
        let is_small = is_one_small_file(&context, &arguments.paths);
        blocking_unless(is_small, context, move |context| {
            let (scope, deadline, output) = (
                reading_scope(context, &arguments.paths)?,
                scan_deadline(context),
                Output::default(),
            );
            let mut reading = Reading {
                context,
                scope,
                deadline,
                output,
                room: MAX_CALL_BYTES,
                read: 0,
                failures: Vec::new(),
                named: HashSet::new(),
                matched: false,
            };
            let is_glob = |path: &&String| path.contains(['*', '?']) && !reading.is_named(path);
            let (globs, named): (Vec<_>, Vec<_>) = arguments.paths.iter().partition(is_glob);
            for path in named.into_iter().chain(globs) {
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
    /// The files that were asked for whole by name, which a glob need not give again.
    named: HashSet<String>,
    /// The files that are being added are a glob's.
    matched: bool,
}

impl Reading<'_> {
    fn is_named(&self, written: &str) -> bool {
        let path = parts::split_name(&self.scope, written).map_or(written, |(path, _)| path);
        self.scope.has(path)
    }

    fn add(&mut self, written: &str, whole: Span) -> Result<()> {
        let range = split_range(written).filter(|_| !self.scope.has(written));
        let (path, span) = match range {
            Some((path, first, last)) => (path, span(first, last, whole.max_bytes)?),
            None => (written, whole),
        };
        let is_whole = range.is_none() && span.first == 1 && span.last.is_none();
        self.matched = false;
        if let Some((file, name)) = parts::split_name(&self.scope, path)
            && (self.scope.has(file) || !path.contains(['*', '?']))
        {
            return self.add_part(file, name, whole.max_bytes);
        }
        let Some(matched) = tabhand_files::expand_glob(&self.scope, path).explain(self.context)?
        else {
            return self.add_target(path, span, is_whole);
        };
        self.matched = true;
        for path in &matched.paths {
            if !self.named.contains(path) {
                let outcome = self.add_target(path, span, is_whole);
                self.settle(path, outcome);
            }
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

    fn add_part(&mut self, path: &str, name: &str, max_bytes: usize) -> Result<()> {
        if self.add_notebook(path, Some(name), max_bytes)? {
            return Ok(());
        }
        let spans = parts::lines_named(&self.scope, path, name, self.deadline, self.context)?;
        spans.into_iter().try_for_each(|(first, last)| {
            self.add_target(path, span(first, Some(last), max_bytes)?, false)
        })
    }

    /// Says whether the file is one.
    fn add_notebook(&mut self, path: &str, cells: Option<&str>, max_bytes: usize) -> Result<bool> {
        let (asked, max_bytes) = ((path, cells), max_bytes.min(self.room));
        let found = notebook::read(&self.scope, asked, max_bytes, self.deadline, self.context)?;
        let Some(notebook) = found else {
            return Ok(false);
        };
        notebook.add_to(&mut self.output, self.matched);
        self.room = self.room.saturating_sub(notebook.text.len());
        self.read += 1;
        Ok(true)
    }

    fn add_target(&mut self, path: &str, span: Span, is_whole: bool) -> Result<()> {
        if self.read >= MAX_TARGETS {
            return Err(over(&format!("{MAX_TARGETS} files")));
        }
        if is_whole && self.add_notebook(path, None, span.max_bytes)? {
            return Ok(());
        }
        let found = match tabhand_files::read(&self.scope, path, span, self.deadline) {
            Err(error) if path == "/" && matches!(error.fault, Fault::Outside | Fault::NoBase) => {
                self.add_roots();
                return Ok(());
            }
            found => found.explain(self.context)?,
        };
        match &found.content {
            Content::Text(text) => self.add_text(&found, text, span, is_whole)?,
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
        if is_whole && !self.matched {
            self.named.insert(found.path);
        }
        self.read += 1;
        Ok(())
    }

    fn add_text(&mut self, found: &Found, text: &Text, span: Span, is_whole: bool) -> Result<()> {
        let Rows {
            text: mut rows,
            mut next,
            overflow,
        } = text.rows(span.first, self.room);
        let (mut more, mut line_cut) = (text.more, text.line_cut);
        if let Some(row) = overflow {
            // A line that no call could hold is shown in part, or reading would stall on it.
            (more, line_cut) = (true, rows.is_empty() && self.room == MAX_CALL_BYTES);
            if line_cut {
                rows.push_str(&row[..row.floor_char_boundary(self.room)]);
                next += 1;
            }
        }
        self.room -= rows.len();
        let total =
            (text.total_lines).map_or("too many to count".into(), |total| total.to_string());
        let lines = match text.total_lines {
            _ if rows.is_empty() && more && !line_cut => {
                return Err(over(&size(MAX_CALL_BYTES as u64)));
            }
            Some(0) => "empty".to_owned(),
            Some(total) if span.first > total => {
                format!("no line {}: the last is {total}", span.first)
            }
            _ => format!("lines {}-{} of {total}", span.first, next - 1),
        };
        let now = format!("{lines}, {}", facts(found));
        let if_cut = format!("{{lines}} of {total}, {}", size(found.size));
        parts::add_heading(&mut self.output, &found.path, &now, &if_cut, self.matched);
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
        if is_whole {
            let (output, file) = (&mut self.output, (found.path.as_str(), text));
            let outline =
                parts::add_outline(output, &self.scope, file, more, self.deadline, self.context);
            self.room = self
                .room
                .saturating_sub(outline.map_or(0, |rows| rows.len()));
        }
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

fn facts(found: &Found) -> String {
    let modified = found
        .modified
        .and_then(|time| jiff::Timestamp::try_from(time).ok());
    let modified = modified
        .map(|time| format!(", modified {time:.0}"))
        .unwrap_or_default();
    format!("{}{modified}", size(found.size))
}

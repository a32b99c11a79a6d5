//! Shows a Jupyter notebook as its cells. Its JSON is mostly pictures, which would hide the code.

use std::fmt::Write;
use std::ops::RangeInclusive;
use std::time::Instant;

use serde_json::Value;
use tabhand_files::{Content, Scope};
use tabhand_protocol::error::{Code, Error, Result};
use tabhand_protocol::output::{Output, Rest};

use super::{Explain, counted, note_read, parts, size};
use crate::tools::Context;

/// A larger one is read as any text.
const MAX_NOTEBOOK_BYTES: usize = 32 << 20;
/// Of each output, when the whole notebook is read and when its cell is asked for.
const OUTPUT_BYTES: usize = 600;
const CHOSEN_OUTPUT_BYTES: usize = 20_000;
/// Code takes about this many bytes for a token.
const BYTES_PER_TOKEN: usize = 3;

pub struct Notebook {
    pub path: String,
    pub size: u64,
    about: String,
    pub text: String,
}

/// `cells` is what followed a `#`. `None` if the file is no notebook.
pub fn read(
    scope: &Scope,
    (path, cells): (&str, Option<&str>),
    max_bytes: usize,
    deadline: Instant,
    context: &Context,
) -> Result<Option<Notebook>> {
    if !path.to_ascii_lowercase().ends_with(".ipynb") || max_bytes == 0 {
        return Ok(None);
    }
    let found = parts::from_start(scope, path, MAX_NOTEBOOK_BYTES, deadline).explain(context)?;
    let Content::Text(raw) = &found.content else {
        return Ok(None);
    };
    let json: Value = serde_json::from_str(&raw.text).unwrap_or_default();
    let Some(all) = json["cells"].as_array() else {
        return Ok(None);
    };
    let chosen = cells.map_or(Ok(1..=all.len()), |cells| range(cells, all.len()))?;
    let sources = (raw.text.lines().zip(1..))
        .filter(|(line, _)| line.trim_start().starts_with("\"source\":"))
        .map(|(_, number)| number);
    let lines = Some(Vec::from_iter(sources)).filter(|lines| lines.len() == all.len());
    let render = |output_bytes| {
        let numbered = all.iter().zip(1..);
        let cells = numbered.filter(|(_, number)| chosen.contains(number));
        String::from_iter(cells.map(|(content, number)| {
            let line = lines.as_ref().map(|lines| lines[number - 1]);
            cell(content, number, line, output_bytes)
        }))
    };
    let budget = (context.terms.budget).map_or(max_bytes, |tokens| tokens * BYTES_PER_TOKEN);
    // The code comes first, so outputs give way until all of it fits.
    let mut text = render(cells.map_or(OUTPUT_BYTES, |_| CHOSEN_OUTPUT_BYTES));
    for output_bytes in [OUTPUT_BYTES, 0] {
        if text.len() > max_bytes.min(budget) && chosen.start() < chosen.end() {
            text = render(output_bytes);
        }
    }
    if text.len() > max_bytes {
        text.truncate(start(&text, max_bytes).len());
        _ = writeln!(text, "\n[The rest is cut. {}]", advice(&found.path));
    }
    note_read(&found, context);
    let about = format!(
        "notebook of {}, {}; \"#2\" reads a cell with its whole output, and a line number reads the JSON",
        counted(all.len(), "cell", "cells"),
        size(found.size)
    );
    Ok(Some(Notebook {
        path: found.path,
        size: found.size,
        about,
        text,
    }))
}

impl Notebook {
    pub fn add_to(&self, output: &mut Output, matched: bool) {
        let if_cut = format!("the start of a {}", self.about);
        parts::add_heading(output, &self.path, &self.about, &if_cut, matched);
        let advice = advice(&self.path);
        output.add(&self.text, Rest::Rows { advice });
    }
}

fn advice(path: &str) -> String {
    format!("Read \"{path}#N-\" for the cells from N on.")
}

/// `3`, `3-5` or `3-`.
fn range(written: &str, count: usize) -> Result<RangeInclusive<usize>> {
    let numbers = written.trim_start_matches(|c: char| !c.is_ascii_digit());
    let (first, last) = numbers.split_once('-').unwrap_or((numbers, numbers));
    let last = if last.is_empty() {
        Ok(count)
    } else {
        last.parse()
    };
    match (first.parse(), last) {
        (Ok(first), Ok(last)) if (1..=last.min(count)).contains(&first) => Ok(first..=last),
        _ => Err(Error::new(
            Code::NotFound,
            format!("a notebook's cells go by number, as in #2 or #2-5, and this one has {count}."),
        )),
    }
}

fn cell(cell: &Value, number: usize, line: Option<usize>, output_bytes: usize) -> String {
    let kind = cell["cell_type"].as_str().unwrap_or("code");
    let line = line.map_or(String::new(), |line| format!(", at line {line}"));
    let source = without_inline_data(&joined(&cell["source"]));
    let mut text = format!("[Cell {number}, {kind}{line}]\n{}\n", source.trim_end());
    let attachments = cell["attachments"].as_object().into_iter().flatten();
    for (_, data) in attachments {
        text += &marks(data);
    }
    for output in cell["outputs"].as_array().into_iter().flatten() {
        let (data, pictures) = (&output["data"], marks(&output["data"]));
        let printed = match output["output_type"].as_str() {
            Some("error") => format!(
                "{}: {}",
                joined(&output["ename"]),
                joined(&output["evalue"])
            ),
            Some("stream") => joined(&output["text"]),
            _ => joined(&data["text/plain"]),
        };
        let printed = tabhand_shell::plain_text(&printed);
        let printed = printed.trim_end();
        _ = match start(printed, output_bytes) {
            _ if printed.is_empty() => Ok(()),
            shown if shown == printed => writeln!(text, "[Output]\n{shown}"),
            "" => writeln!(text, "[Output of {}]", size(printed.len() as u64)),
            shown => writeln!(
                text,
                "[Output, the start of {}]\n{shown}",
                size(printed.len() as u64)
            ),
        };
        text += &pictures;
    }
    text
}

/// A line for each form of an output that is not plain text.
fn marks(data: &Value) -> String {
    let forms = data.as_object().into_iter().flatten();
    let forms = forms.filter(|(kind, _)| *kind != "text/plain");
    String::from_iter(forms.map(|(kind, content)| {
        let bytes = size(content.to_string().len() as u64);
        format!("[{kind}, {bytes} of data left out]\n")
    }))
}

/// Markdown cells hold pictures as `data:` addresses.
fn without_inline_data(source: &str) -> String {
    const MARK: &str = ";base64,";
    let mut pieces = source.split(MARK);
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let rest =
            piece.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || "+/=".contains(c));
        _ = match piece.len() - rest.len() {
            ..OUTPUT_BYTES => write!(text, "{MARK}{piece}"),
            bytes => write!(
                text,
                "{MARK}[{} of data left out]{rest}",
                size(bytes as u64)
            ),
        };
    }
    text
}

/// A notebook writes a text as one string, or as a list of its lines.
fn joined(text: &Value) -> String {
    match text {
        Value::Array(lines) => lines.iter().filter_map(Value::as_str).collect(),
        text => text.as_str().unwrap_or_default().to_owned(),
    }
}

/// Ends between words, since half a secret would pass the masks.
fn start(text: &str, bytes: usize) -> &str {
    if text.len() <= bytes {
        return text;
    }
    let start = &text[..text.floor_char_boundary(bytes)];
    &start[..start.rfind('\n').or(start.rfind(' ')).unwrap_or(0)]
}

//! Finds the calls in a reply's Markdown source.
//!
//! A call runs from a line `tabhand TAG TOOL [JSON]` to a line `end TAG`. Fences mean nothing here,
//! and neither do the tags that a model may write in their place.

mod markup;

use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::Value;
use tabhand_protocol::call::JsonObject;
use tabhand_protocol::text::clip;

pub use markup::without_markup;

/// More than any model writes in one reply, and as many results as one message can show.
pub const MAX_CALLS: usize = 64;
const PATH_KEYS: [&str; 4] = ["path", "paths", "workdir", "cwd"];
/// Text arguments whose last newline is part of their meaning.
const KEEP_LAST_NEWLINE: [&str; 2] = ["content", "chars"];

/// What the grammar must know of a tool.
pub struct Signature {
    pub keys: Vec<String>,
    pub text_argument: Option<String>,
}

#[derive(Debug, PartialEq)]
pub struct Parsed {
    /// Empty when the text names none.
    pub tool: String,
    pub arguments: Result<JsonObject, Fault>,
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum Fault {
    #[error("the call has no end line. Close every call with a line of its own")]
    NoEnd,
    #[error("the line {0:?} is no opener. An opener is a whole line, with nothing before it")]
    NoOpener(String),
    #[error(
        "the line {0:?} holds the tag outside a call. Write the tag only in a call's first and last lines"
    )]
    Mention(String),
    #[error("there is no such tool. Use one of those named at the end of this message")]
    UnknownTool,
    #[error(
        "its JSON is broken: {0}. Keep the JSON small, write paths with /, and put long text in the body, where nothing is escaped"
    )]
    Json(String),
    #[error("`{0}` is given twice. Give it once, in the JSON or as the body")]
    Twice(String),
    #[error("this tool takes no body. Put all its arguments in the JSON")]
    NeedlessBody,
    #[error("`{0}` holds a control character, as a backslash in JSON makes. Write paths with /")]
    ControlInPath(String),
    #[error(
        "a code fence stands inside the call, around its body. Put one fence around the whole call, and none inside"
    )]
    StrayFence,
    #[error("a reply can hold {MAX_CALLS} calls. Send this one and those after it again")]
    TooMany,
}

impl Fault {
    /// What is wrong, and where it helps, the right form with this chat's tag.
    pub fn explain(&self, tag: &str) -> String {
        match self {
            Self::NoEnd => format!("{self}: end {tag}"),
            Self::NoOpener(_) => format!("{self}: tabhand {tag} TOOL {{JSON}}"),
            _ => self.to_string(),
        }
    }
}

struct Opener<'a> {
    indent: &'a str,
    tool: &'a str,
    json: &'a str,
}

pub fn parse(text: &str, tag: &str, signature: impl Fn(&str) -> Option<Signature>) -> Vec<Parsed> {
    let text = markup::without_marks(text);
    let text = markup::with_tags_apart(&text, tag, |line| opener(line, tag).is_some());
    let lines: Vec<&str> = text.split_inclusive('\n').collect();
    let is_end = |line: &str| line.split_whitespace().eq(["end", tag]);
    let (mut calls, mut at) = (Vec::new(), 0);
    while let Some(start) = (at..lines.len()).find(|line| mentions(lines[*line], tag)) {
        if calls.len() == MAX_CALLS {
            calls.push(Parsed {
                tool: String::new(),
                arguments: Err(Fault::TooMany),
            });
            break;
        }
        let (line, opened) = (lines[start], opener(lines[start], tag));
        let stop = (start..lines.len())
            .find(|next| {
                is_end(lines[*next]) || (*next > start && opener(lines[*next], tag).is_some())
            })
            .unwrap_or(lines.len());
        let ended = lines.get(stop).is_some_and(|line| is_end(line));
        at = stop + usize::from(ended);
        let quoted = || clip(line.trim(), 120);
        let tool = opened
            .as_ref()
            .map_or_else(|| tool_named_in(line, tag), |opened| opened.tool);
        let arguments = match opened {
            None if ended || !tool.is_empty() => Err(Fault::NoOpener(quoted())),
            None => Err(Fault::Mention(quoted())),
            Some(_) if !ended => Err(Fault::NoEnd),
            Some(opened) => (signature(tool).ok_or(Fault::UnknownTool))
                .and_then(|signature| arguments(&opened, &lines[start + 1..stop], &signature)),
        };
        calls.push(Parsed {
            tool: clip(tool, 128),
            arguments,
        });
    }
    calls
}

fn mentions(line: &str, tag: &str) -> bool {
    line.contains(tag)
        && line
            .split(|c: char| !c.is_ascii_alphanumeric())
            .any(|word| word == tag)
}

fn split_tool(text: &str) -> (&str, &str) {
    let text = text.trim_start();
    let end = text.find(|c: char| !c.is_ascii_alphanumeric() && !"_-./".contains(c));
    text.split_at(end.unwrap_or(text.len()))
}

fn opener<'a>(line: &'a str, tag: &str) -> Option<Opener<'a>> {
    let words = line.trim_start();
    let after_name = words
        .strip_prefix("tabhand")?
        .strip_prefix(char::is_whitespace)?;
    let (tool, json) = split_tool(
        after_name
            .trim_start()
            .strip_prefix(tag)?
            .strip_prefix(char::is_whitespace)?,
    );
    let json = json.trim_start();
    let indent = &line[..line.len() - words.len()];
    (!tool.is_empty() && (json.is_empty() || json.starts_with('{'))).then_some(Opener {
        indent,
        tool,
        json,
    })
}

/// The tool that a line which is no opener seems to mean.
fn tool_named_in<'a>(line: &'a str, tag: &str) -> &'a str {
    match line.split_once(tag) {
        Some((before, after)) if before.trim_end().to_lowercase().ends_with("tabhand") => {
            split_tool(after).0
        }
        _ => "",
    }
}

fn arguments(opener: &Opener, lines: &[&str], signature: &Signature) -> Result<JsonObject, Fault> {
    let indented = lines
        .iter()
        .all(|line| line.trim().is_empty() || line.starts_with(opener.indent));
    let indent = if indented { opener.indent } else { "" };
    let mut text = opener.json.to_owned();
    text.extend(
        lines
            .iter()
            .map(|line| line.strip_prefix(indent).unwrap_or(line)),
    );
    let has_json = !opener.json.is_empty() || starts_with_arguments(&text, signature);
    let (mut arguments, body) = if has_json {
        split_json(text.trim_start())?
    } else {
        (JsonObject::new(), text.as_str())
    };
    for key in PATH_KEYS {
        let paths = arguments.get(key).map(|value| {
            value
                .as_array()
                .map_or(std::slice::from_ref(value), Vec::as_slice)
        });
        if paths
            .into_iter()
            .flatten()
            .filter_map(Value::as_str)
            .any(|path| path.contains(char::is_control))
        {
            return Err(Fault::ControlInPath(key.to_owned()));
        }
    }
    let blank = body.trim().is_empty();
    let Some(key) = &signature.text_argument else {
        return if blank {
            Ok(arguments)
        } else {
            Err(Fault::NeedlessBody)
        };
    };
    if arguments.contains_key(key) {
        return if blank {
            Ok(arguments)
        } else {
            Err(Fault::Twice(key.clone()))
        };
    }
    if is_fenced(body) && !is_markdown(key, &arguments) {
        return Err(Fault::StrayFence);
    }
    if KEEP_LAST_NEWLINE.contains(&key.as_str()) {
        arguments.insert(key.clone(), body.into());
    } else if !blank {
        let body = body
            .strip_suffix("\r\n")
            .or(body.strip_suffix('\n'))
            .unwrap_or(body);
        arguments.insert(key.clone(), body.into());
    }
    Ok(arguments)
}

/// A shell group or a JSON file also starts with a brace; arguments start with a key of the tool's.
fn starts_with_arguments(text: &str, signature: &Signature) -> bool {
    let Some(inside) = text.trim_start().strip_prefix('{') else {
        return false;
    };
    let first_key = inside
        .trim_start()
        .strip_prefix('"')
        .and_then(|quoted| quoted.split_once('"'));
    signature.text_argument.is_none()
        || first_key.is_some_and(|(key, _)| signature.keys.iter().any(|known| known == key))
}

/// Takes the object that `text` starts with. Its strings may hold raw newlines and tabs.
fn split_json(text: &str) -> Result<(JsonObject, &str), Fault> {
    let (mut json, mut end) = (String::new(), text.len());
    let (mut depth, mut in_string, mut escaped) = (0usize, false, false);
    for (at, c) in text.char_indices() {
        match c {
            '\n' | '\r' | '\t' if in_string && !escaped => json.extend(c.escape_default()),
            _ => json.push(c),
        }
        match c {
            _ if escaped => escaped = false,
            '\\' if in_string => escaped = true,
            '"' => in_string = !in_string,
            '{' if !in_string => depth += 1,
            '}' if !in_string && depth > 1 => depth -= 1,
            '}' if !in_string => {
                end = at + 1;
                break;
            }
            _ => {}
        }
    }
    let parsed = serde_json::Deserializer::from_str(&json).deserialize_map(Entries);
    let mut arguments = JsonObject::new();
    for (key, value) in parsed.map_err(|error| Fault::Json(error.to_string()))? {
        if arguments.insert(key.clone(), value).is_some() {
            return Err(Fault::Twice(clip(&key, 80)));
        }
    }
    let rest = &text[end..];
    match rest.split_once('\n').unwrap_or((rest, "")) {
        (same_line, body) if same_line.trim().is_empty() => Ok((arguments, body)),
        _ if rest.starts_with(' ') && !rest.trim_start().starts_with(['}', ']', ',']) => {
            Ok((arguments, rest.trim_start()))
        }
        _ => Err(Fault::Json(
            "something follows its closing brace".to_owned(),
        )),
    }
}

/// An object's entries, with those that share a key kept apart.
struct Entries;

impl<'de> Visitor<'de> for Entries {
    type Value = Vec<(String, Value)>;

    fn expecting(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str("an object")
    }

    fn visit_map<M: MapAccess<'de>>(self, mut map: M) -> Result<Self::Value, M::Error> {
        std::iter::from_fn(|| map.next_entry().transpose()).collect()
    }
}

/// Whether a fence opens the body, or one that nothing opened closes it.
fn is_fenced(body: &str) -> bool {
    let is_fence =
        |line: &&str| line.trim_start().starts_with("```") || line.trim_start().starts_with("~~~");
    let lines: Vec<_> = body
        .lines()
        .filter(|line| !line.trim().is_empty())
        .collect();
    let unpaired = lines
        .iter()
        .copied()
        .filter(|line| line.trim_start().starts_with("```"))
        .count()
        % 2
        == 1;
    lines.first().is_some_and(is_fence) || (unpaired && lines.last().is_some_and(is_fence))
}

fn is_markdown(key: &str, arguments: &JsonObject) -> bool {
    let path = arguments
        .get("path")
        .and_then(Value::as_str)
        .unwrap_or_default()
        .to_lowercase();
    matches!(key, "text" | "result")
        || (key == "content"
            && [".md", ".mdx", ".markdown"]
                .iter()
                .any(|end| path.ends_with(end)))
}

#[cfg(test)]
#[path = "grammar_tests.rs"]
mod tests;

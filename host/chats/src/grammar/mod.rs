//! Finds the calls in a reply's Markdown source.
//!
//! A call runs from a line `tabhand TAG TOOL [JSON]` to a line `end TAG`. Fences mean nothing here,
//! and neither do the tags that a model may write in their place. A slip whose meaning is clear is
//! read as it was meant. What might be cut off, or means two things, never is.

mod markup;
mod names;
mod prose;
mod slips;
mod spans;

use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::Value;
use tabhand_protocol::call::JsonObject;
use tabhand_protocol::text::clip;

pub use markup::without_marks;
pub use names::has_other_names;
pub use prose::without_calls;
pub use slips::Slip;
use spans::{Opener, Reply, split_tool};

pub const TAG_CHARS: usize = 6;
/// More than any model writes in one reply, and as many results as one message can show.
pub const MAX_CALLS: usize = 64;
const PATH_KEYS: [&str; 4] = ["path", "paths", "workdir", "cwd"];
/// Text arguments whose last newline is part of their meaning.
const KEEP_LAST_NEWLINE: [&str; 2] = ["content", "chars"];

/// Text arguments that can never start with a fence, so one around them is no part of them.
const NEVER_FENCED: [&str; 3] = ["cmd", "command", "patch"];

/// What the grammar must know of a tool.
pub struct Signature {
    /// The `properties` of its schema.
    pub properties: JsonObject,
    pub text_argument: Option<String>,
    /// A plugin may take arguments that its schema does not list, so they pass as they are written.
    pub is_plugin: bool,
}

#[derive(Debug, PartialEq)]
pub struct Parsed {
    /// Empty when the text names none.
    pub tool: String,
    pub arguments: Result<JsonObject, Fault>,
    pub slips: Vec<Slip>,
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum Fault {
    #[error("the call has no end line. Close every call with a line of its own")]
    NoEnd,
    #[error("the call has two end lines. Close every call with one plain line")]
    TwoEnds,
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
            Self::NoEnd | Self::TwoEnds => format!("{self}: end {tag}"),
            Self::NoOpener(_) => format!("{self}: tabhand {tag} TOOL {{JSON}}"),
            _ => self.to_string(),
        }
    }
}

/// Whether `word` can be a tag. With a digit, it is no word that a model might write by chance.
pub fn is_tag(word: &str) -> bool {
    word.len() >= TAG_CHARS && word.contains(|c: char| c.is_ascii_digit())
}

/// `signature` knows the tools that may be called.
pub fn parse(text: &str, tag: &str, signature: impl Fn(&str) -> Option<Signature>) -> Vec<Parsed> {
    let text = spans::prepared(text, tag);
    let reply = Reply::new(&text, tag);
    let (lines, mut calls) = (&reply.lines, Vec::new());
    for span in reply.spans() {
        if calls.len() == MAX_CALLS {
            calls.push(Parsed {
                tool: String::new(),
                arguments: Err(Fault::TooMany),
                slips: Vec::new(),
            });
            break;
        }
        let (start, end, next) = (span.start, span.end, span.next);
        let mut slips = Vec::new();
        if reply.is_dressed(start) || end.is_some_and(|end| reply.is_dressed(end)) {
            slips.push(Slip::Dressed);
        }
        let quoted = || clip(lines[start].trim(), 120);
        let opened = reply.opener_at(start);
        let mut tool =
            (opened.as_ref()).map_or_else(|| tool_named_in(lines[start], tag), |own| own.tool);
        let arguments = match opened {
            None if end.is_some() || !tool.is_empty() => Err(Fault::NoOpener(quoted())),
            None => Err(Fault::Mention(quoted())),
            Some(_) if span.second_end.is_some() => Err(Fault::TwoEnds),
            Some(opened) => match (tool_meant(&mut tool, &signature, &mut slips), end) {
                (None, Some(_)) => Err(Fault::UnknownTool),
                (None, None) => Err(Fault::NoEnd),
                (Some(signature), Some(end)) => {
                    arguments(&opened, &lines[start + 1..end], &signature, &mut slips)
                }
                (Some(signature), None) => {
                    let (rest, opener_follows) = (&lines[start + 1..next], next < lines.len());
                    slips.push(Slip::NoEnd);
                    unended(&opened, rest, opener_follows, &signature, &mut slips)
                        .ok_or(Fault::NoEnd)
                }
            },
        };
        calls.push(Parsed {
            tool: clip(tool, 128),
            arguments,
            slips,
        });
    }
    calls
}

/// The calls of a reply that has none with the tag, because it took the `id` that headed Tabhand's
/// last message for it. Like the tag, that id is random and is known to this chat alone.
pub fn parse_with_id(
    text: &str,
    id: &str,
    signature: impl Fn(&str) -> Option<Signature>,
) -> Vec<Parsed> {
    let mut calls = parse(text, id, signature);
    // A model may quote the id, or the line that holds it, without meaning a call.
    calls.retain(|call| !call.tool.is_empty());
    for call in &mut calls {
        call.slips.insert(0, Slip::IdAsTag);
    }
    calls
}

/// The signature of `tool`, which becomes the tool's own name if it was another for it.
fn tool_meant(
    tool: &mut &str,
    signature: impl Fn(&str) -> Option<Signature>,
    slips: &mut Vec<Slip>,
) -> Option<Signature> {
    signature(tool).or_else(|| {
        let (name, found) =
            names::tools_like(tool).find_map(|name| Some((name, signature(name)?)))?;
        slips.push(Slip::Name {
            written: std::mem::replace(tool, name).to_owned(),
            right: name.to_owned(),
        });
        Some(found)
    })
}

/// The arguments of a call with no end line, if it is whole without one: a patch up to its last
/// line, or JSON that leaves no place for a body.
fn unended(
    opener: &Opener,
    lines: &[&str],
    opener_follows: bool,
    signature: &Signature,
    slips: &mut Vec<Slip>,
) -> Option<JsonObject> {
    let text_argument = signature.text_argument.as_deref();
    let length = match text_argument {
        Some("patch") => slips::patch_length(lines, opener.indent)?,
        _ if opener.json.is_empty() => return None,
        _ => 0,
    };
    let (body, rest) = lines.split_at(length);
    // What follows a fence would be the body, if that fence opens one and does not close the call.
    let lacks_body = |key: &str| {
        let given = split_json(opener.json, &mut Vec::new()).map(|(given, _)| given);
        let means_it = |name: &String| {
            names::key_for(name, &signature.properties).is_some_and(|meant| meant == key)
        };
        !given.is_ok_and(|given| given.keys().any(means_it))
    };
    let is_whole = length > 0 || !text_argument.is_some_and(lacks_body);
    (is_whole && slips::is_closed_by(rest, opener_follows))
        .then(|| arguments(opener, body, signature, slips).ok())?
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

fn arguments(
    opener: &Opener,
    lines: &[&str],
    signature: &Signature,
    slips: &mut Vec<Slip>,
) -> Result<JsonObject, Fault> {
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
    let text_argument = signature.text_argument.as_deref();
    if text_argument.is_none_or(|key| NEVER_FENCED.contains(&key))
        && let Some(inside) = slips::unfenced(&text[opener.json.len()..])
    {
        text = [opener.json, inside].concat();
        slips.push(Slip::InnerFence);
    }
    let has_json = !opener.json.is_empty() || starts_with_arguments(&text, signature);
    let (mut arguments, body) = if has_json {
        split_json(text.trim_start(), slips)?
    } else {
        (JsonObject::new(), text.as_str())
    };
    if !signature.is_plugin {
        arguments = names::mend(arguments, &signature.properties, slips);
    }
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
        || first_key.is_some_and(|(key, _)| names::key_for(key, &signature.properties).is_some())
}

/// Takes the object that `text` starts with. Its strings may hold raw newlines and tabs.
fn split_json<'a>(text: &'a str, slips: &mut Vec<Slip>) -> Result<(JsonObject, &'a str), Fault> {
    let (mut json, mut end) = (String::new(), text.len());
    let (mut depth, mut in_string, mut escaped) = (0usize, false, false);
    for (at, c) in text.char_indices() {
        match c {
            '\n' | '\r' | '\t' if in_string && !escaped => json.extend(c.escape_default()),
            '}' | ']' if !in_string && json.trim_end().ends_with(',') => {
                json.truncate(json.trim_end().len() - 1);
                json.push(c);
                slips.push(Slip::TrailingComma);
            }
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
    let is_fence = |line: &&str| slips::is_fence(line);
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

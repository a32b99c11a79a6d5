//! The names and types that models bring along from other tools.

use serde_json::Value;
use tabhand_protocol::call::JsonObject;

use super::Slip;

/// Names for one thing. A tool that has one of them is given it for any of the others.
const SAME_ARGUMENT: [&[&str]; 9] = [
    &["path", "paths", "file", "files", "file_path", "filename"],
    &["cmd", "command"],
    &["workdir", "cwd", "working_directory"],
    &["query", "pattern"],
    &["include", "glob"],
    &["session_id", "job_id"],
    &["content", "contents"],
    &["patch", "input"],
    &["chars", "input"],
];
/// These are all in milliseconds. A bare `timeout` may be in seconds, so it stands for none of them.
const FOR_TIMEOUT_MS: [&str; 3] = ["timeout", "yield_time_ms", "wait_ms"];
/// Names of one tool, in the same way.
const SAME_TOOL: [&[&str]; 2] = [
    &["read", "read_file", "read_files"],
    &["exec_command", "run_command", "shell", "bash"],
];

/// The names of the tools that `written` may mean.
pub fn tools_like(written: &str) -> impl Iterator<Item = &'static str> {
    let group = SAME_TOOL.into_iter().find(|names| names.contains(&written));
    group.into_iter().flatten().copied()
}

pub fn has_other_names(tool: &str) -> bool {
    tools_like(tool).next().is_some()
}

/// The one argument that `written` means.
pub fn key_for<'a>(written: &str, properties: &'a JsonObject) -> Option<&'a String> {
    let is_meant = |key: &&String| {
        let is_same = |names: &&[&str]| names.contains(&written) && names.contains(&key.as_str());
        SAME_ARGUMENT.iter().any(is_same)
            || (written == "timeout_ms" && FOR_TIMEOUT_MS.contains(&key.as_str()))
    };
    let mut meant = properties.keys().filter(is_meant);
    (properties.keys().find(|key| *key == written))
        .or_else(|| meant.next().filter(|_| meant.next().is_none()))
}

/// Gives each argument the name and the type that `properties` has for it, where that is clear.
pub fn mend(written: JsonObject, properties: &JsonObject, slips: &mut Vec<Slip>) -> JsonObject {
    let keys = Vec::from_iter(written.keys().map(|name| key_for(name, properties)));
    let is_once = |key: &&String| keys.iter().filter(|other| **other == Some(*key)).count() == 1;
    let mend_one = |((name, value), key): ((String, Value), &Option<&String>)| {
        let Some(key) = key.filter(is_once) else {
            return (name, value);
        };
        if *key != name {
            slips.push(Slip::Name {
                written: name,
                right: key.clone(),
            });
        }
        let Some((value, right)) = retyped(&value, &properties[key]) else {
            return (key.clone(), value);
        };
        slips.push(Slip::Type {
            key: key.clone(),
            right,
        });
        (key.clone(), value)
    };
    written.into_iter().zip(&keys).map(mend_one).collect()
}

fn retyped(value: &Value, schema: &Value) -> Option<(Value, &'static str)> {
    Some(match (schema["type"].as_str()?, value) {
        // A text that spells a list could also be one odd name.
        ("array", Value::String(text)) if text.starts_with("[\"") => return None,
        ("array", Value::String(_) | Value::Object(_)) => (vec![value.clone()].into(), "a list"),
        ("string", Value::Array(items)) if matches!(items[..], [Value::String(_)]) => {
            (items[0].clone(), "a string")
        }
        ("string", Value::Number(number)) if number.is_u64() => {
            (number.to_string().into(), "a string")
        }
        ("integer", Value::String(text)) => (text.parse::<u64>().ok()?.into(), "a number"),
        ("boolean", Value::String(text)) => (text.parse::<bool>().ok()?.into(), "true or false"),
        _ => return None,
    })
}

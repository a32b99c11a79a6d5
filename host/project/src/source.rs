//! Reading a project's small files, and showing its names.

use std::path::Path;
use std::time::{Duration, Instant};

use tabhand_files::{Content, Scope, Span, slashed};

/// Far more than any message takes of one file.
const MAX_BYTES: usize = 256 << 10;
const READ_TIME: Duration = Duration::from_secs(1);

/// What is at `path`, if it may be read. Text is cut after `max_bytes`.
pub fn content(scope: &Scope, path: &Path, max_bytes: usize) -> Option<Content> {
    // Most of the files that are looked for are missing, and the engine's answer to that is costly.
    path.symlink_metadata().ok()?;
    let span = Span {
        first: 1,
        last: None,
        max_bytes,
    };
    let found = tabhand_files::read(scope, &slashed(path), span, Instant::now() + READ_TIME);
    Some(found.ok()?.content)
}

/// With LF for each line ending.
pub fn text(scope: &Scope, path: &Path) -> Option<String> {
    match content(scope, path, MAX_BYTES)? {
        Content::Text(found) => Some(found.text.replace("\r\n", "\n")),
        _ => None,
    }
}

/// A name as one word, which no character of it can end or continue on another line.
pub fn word(name: &str) -> String {
    if name.contains(|c: char| c.is_whitespace() || c.is_control() || c == '"') {
        serde_json::Value::from(name).to_string()
    } else {
        name.to_owned()
    }
}

pub fn one_line(text: &str) -> String {
    let words = text.split(|c: char| c.is_whitespace() || c.is_control());
    Vec::from_iter(words.filter(|word| !word.is_empty())).join(" ")
}

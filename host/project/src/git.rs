//! Puts what git has printed into a few lines.

use std::fmt::Write;

use tabhand_protocol::text::clip;

use crate::source::{one_line, word};

const MAX_FILES: usize = 20;
const MAX_LINE_CHARS: usize = 100;

/// `status` is from `git status --porcelain --branch --no-renames -z`, and `log` has a commit on
/// each line. `shown` turns a path of the repository into the model's, or leaves it out.
pub fn describe(status: &str, log: &str, shown: impl Fn(&str) -> Option<String>) -> String {
    let mut entries = status.split_terminator('\0');
    let head = entries.next().and_then(|head| head.strip_prefix("## "));
    let branch = match head.unwrap_or_default() {
        "HEAD (no branch)" => "on no branch".to_owned(),
        head => match head.strip_prefix("No commits yet on ") {
            Some(name) => format!("branch {name}, no commit yet"),
            None => format!("branch {}", head.replace("...", ", tracking ")),
        },
    };
    let changed = Vec::from_iter(entries.filter_map(|entry| {
        let (state, path) = entry.split_at_checked(3)?;
        Some(format!("{} {}", state.trim(), word(&shown(path)?)))
    }));
    let mut text = format!("Git: {}. ", clip(&one_line(&branch), MAX_LINE_CHARS));
    let _ = match changed.split_at_checked(MAX_FILES) {
        _ if changed.is_empty() => write!(text, "Nothing is uncommitted."),
        Some((first, rest @ [_, ..])) => write!(
            text,
            "Uncommitted: {}, and {} more",
            first.join(", "),
            rest.len()
        ),
        _ => write!(text, "Uncommitted: {}", changed.join(", ")),
    };
    if !log.trim().is_empty() {
        text += "\nLast commits:";
    }
    for commit in log.lines() {
        let _ = write!(text, "\n{}", clip(&one_line(commit), MAX_LINE_CHARS));
    }
    text
}

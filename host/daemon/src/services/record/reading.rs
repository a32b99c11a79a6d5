//! Reads the record: whole entries, a search, and the end of a chat for a hand-off.

use regex::{Regex, RegexBuilder};
use rusqlite::Connection;
use serde_json::Value;
use tabhand_protocol::cause::Cause;
use tabhand_protocol::error::{Error, Result};
use tabhand_protocol::text::clip;
use tabhand_protocol::wire::ids::ChatId;
use tabhand_protocol::wire::record::{
    Author, CallSummary, EntryContent, EntrySummary, RecordedChat, RecordedChats, WholeEntry,
};

use super::Recorder;
use super::summary::{one_line, prose, steps_in};
use crate::store::record::{self as stored, RecordRow, Walk};

const CHATS_A_PAGE: usize = 50;
/// Far above a phrase or a path that someone searches for.
const MAX_QUERY_CHARS: usize = 1000;
/// Shown on each side of what a search found.
const EXCERPT_BYTES: usize = 50;

pub fn whole(
    RecordRow {
        at,
        summary,
        usage,
        body,
        result,
        ..
    }: RecordRow,
) -> Result<WholeEntry> {
    let content = match summary {
        EntrySummary::Message { role, .. } => EntryContent::Message { role, text: body },
        EntrySummary::Call(CallSummary { tool, outcome, .. }) => EntryContent::Call {
            tool,
            arguments: serde_json::from_str(&body)?,
            outcome,
            result,
            usage,
        },
        EntrySummary::Plan { .. } => {
            let arguments: Value = serde_json::from_str(&body)?;
            EntryContent::Plan {
                steps: steps_in(arguments.get("plan")).unwrap_or_default(),
            }
        }
    };
    Ok(WholeEntry { at, content })
}

/// The chats that hold `query`, whatever its letter case. An empty one is in all.
pub fn search(store: &Connection, query: &str, offset: usize) -> Result<RecordedChats> {
    let pattern = (!query.is_empty())
        .then(|| pattern_for(query))
        .transpose()?;
    let matches = stored::chats(store)?.into_iter().filter_map(|chat| {
        let Some(pattern) = &pattern else {
            return Some(Ok(chat));
        };
        let excerpt = excerpt_in(store, &chat, pattern).transpose()?;
        Some(excerpt.map(|excerpt| RecordedChat {
            excerpt: Some(excerpt),
            ..chat
        }))
    });
    let mut chats = matches
        .skip(offset)
        .take(CHATS_A_PAGE + 1)
        .collect::<Result<Vec<_>>>()?;
    let more = chats.len() > CHATS_A_PAGE;
    chats.truncate(CHATS_A_PAGE);
    Ok(RecordedChats { chats, more })
}

fn pattern_for(query: &str) -> Result<Regex> {
    if query.chars().count() > MAX_QUERY_CHARS {
        return Err(Error::invalid(format!(
            "a search is at most {MAX_QUERY_CHARS} characters. Shorten it."
        ))
        .because(Cause::SearchTooLong(MAX_QUERY_CHARS)));
    }
    // Arguments are stored as JSON, where quotes and backslashes are escaped.
    let quoted = Value::from(query).to_string();
    let forms = [query, &quoted[1..quoted.len() - 1]].map(regex::escape);
    RegexBuilder::new(&forms.join("|"))
        .case_insensitive(true)
        .build()
        .map_err(Error::internal)
}

fn excerpt_in(store: &Connection, chat: &RecordedChat, pattern: &Regex) -> Result<Option<String>> {
    let around = |text: &str| {
        let found = pattern.find(text)?;
        let start = text.floor_char_boundary(found.start().saturating_sub(EXCERPT_BYTES));
        Some(one_line(
            &text[start..text.ceil_char_boundary(found.end() + EXCERPT_BYTES)],
        ))
    };
    let found = stored::walk(store, &chat.id, Walk::After(0), |entry| {
        Ok(match entry.summary {
            // The primer is the same in every chat, and would match in all of them.
            EntrySummary::Message { role, preview, .. } if role != Author::Assistant => {
                around(&prose(role, &entry.body)).or_else(|| around(&preview))
            }
            _ => around(&entry.body).or_else(|| around(entry.result.as_deref()?)),
        })
    })?;
    Ok(found.or_else(|| around(&chat.title).or_else(|| around(&chat.folder))))
}

impl Recorder {
    /// The first message of a chat and as many of its last entries as fit in `max_chars`, as plain
    /// text. Empty when nothing was recorded.
    pub fn recent(&self, chat: &ChatId, max_chars: usize) -> String {
        self.store
            .read(|store| digest(store, chat, max_chars))
            .unwrap_or_default()
    }
}

pub(super) fn digest(store: &Connection, chat: &ChatId, max_chars: usize) -> Result<String> {
    const GAP: &str = "[…]\n";
    // No one message may crowd out the rest.
    let line = |entry: &RecordRow| told(entry).map(|text| clip(&text, max_chars / 4) + "\n");
    let first = stored::walk(store, chat, Walk::After(0), |entry| {
        Ok(line(&entry).map(|text| (entry.id, text)))
    })?;
    let Some((first_id, first)) = first else {
        return Ok(String::new());
    };
    let mut room = max_chars.saturating_sub(first.chars().count() + GAP.chars().count());
    let mut last = Vec::new();
    stored::walk(store, chat, Walk::Backwards, |entry| {
        let text = line(&entry)
            .filter(|_| entry.id != first_id)
            .unwrap_or_default();
        let Some(left) = room.checked_sub(text.chars().count()) else {
            last.push(GAP.to_owned());
            return Ok(Some(()));
        };
        room = left;
        last.push(text);
        Ok(None)
    })?;
    last.push(first);
    Ok(last.into_iter().rev().collect())
}

/// Results stay out: a brief is read as instructions, and they are data.
fn told(entry: &RecordRow) -> Option<String> {
    match &entry.summary {
        EntrySummary::Message { preview, role, .. }
            if preview.is_empty() || *role == Author::Tabhand =>
        {
            None
        }
        EntrySummary::Message { role, .. } => Some(format!(
            "{}: {}",
            super::export::name_of(*role),
            prose(*role, &entry.body)
        )),
        EntrySummary::Call(CallSummary {
            tool,
            target,
            outcome,
            ..
        }) => Some(format!(
            "Call: {tool} {target} ({})",
            super::export::word_for(*outcome)
        )),
        EntrySummary::Plan { .. } => None,
    }
}

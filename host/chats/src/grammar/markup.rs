//! Takes ChatGPT's own markup out of the way of a reply's calls.

use std::ops::Range;

/// Private-use characters. A mark is `START kind FIELD value … END`.
const START: char = '\u{e200}';
const END: char = '\u{e201}';
const FIELD: char = '\u{e202}';
/// How each block that a model may use in place of a fence begins, ends its opening tag, and closes.
const BLOCKS: [(&str, char, &str); 3] = [
    ("<CodeBlock", '>', "</CodeBlock"),
    ("<WritingBlock", '>', "</WritingBlock"),
    (":::writing{", '}', ":::"),
];
/// Longer than the attributes of any such tag.
const MAX_TAG_BYTES: usize = 1000;

/// Drops citation marks, and writes an entity as the name that the page shows for it.
///
/// Icon fonts use the same characters, so one that is not part of a whole mark stays.
pub fn without_marks(text: &str) -> String {
    let mut pieces = text.split(START);
    let mut plain = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        match split_mark(piece) {
            Some((shown, rest)) => plain.extend([shown.as_str(), rest]),
            None => {
                plain.push(START);
                plain.push_str(piece);
            }
        }
    }
    plain
}

/// Gives what the mark at the start of `text` stands for, and what follows it.
fn split_mark(text: &str) -> Option<(String, &str)> {
    let (mark, rest) = text.split_once(END)?;
    let mut fields = mark.split(FIELD);
    let (kind, first) = (fields.next()?, fields.next()?);
    let is_name = !kind.is_empty() && kind.chars().all(|c| c.is_ascii_lowercase() || c == '_');
    if !is_name || mark.contains('\n') {
        return None;
    }
    let shown = match kind {
        "entity" => serde_json::from_str::<serde_json::Value>(first)
            .ok()
            .and_then(|entity| Some(entity.get(1)?.as_str()?.replace(char::is_control, " "))),
        "url" => Some(first.to_owned()),
        _ => None,
    };
    Some((shown.unwrap_or_default(), rest))
}

/// Breaks a line between a block's opening tag and a call's opener, and between a call's end line
/// and a closing tag. Any other tag is left where it is, since it may be part of a body.
pub fn with_tags_apart(text: &str, tag: &str, is_opener: impl Fn(&str) -> bool) -> String {
    let mut apart = String::with_capacity(text.len());
    for mut line in text.split_inclusive('\n') {
        let indent = &line[..line.len() - line.trim_start().len()];
        if let Some(at) = closing_tag_in(line, tag) {
            apart.extend([&line[..at], "\n"]);
            line = &line[at..];
        }
        match opening_tags(line)
            .map(|tag| tag.end)
            .find(|at| is_opener(&line[*at..]))
        {
            Some(at) => apart.extend([&line[..at], "\n", indent, line[at..].trim_start()]),
            None => apart.push_str(line),
        }
    }
    apart
}

/// A reply as it is shown to a reader: without marks, and with a line break in place of each block's tag.
pub fn without_markup(text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    for line in without_marks(text).lines() {
        let opened = opening_tags(line).min_by_key(|tag| tag.start);
        let (before, rest) =
            opened.map_or(("", line), |tag| (&line[..tag.start], &line[tag.end..]));
        let closed = BLOCKS.into_iter().find_map(|(.., close)| {
            let (inside, after) = rest.split_once(close)?;
            let after = after.strip_prefix('>').or(after.is_empty().then_some(""))?;
            Some((inside, after))
        });
        let (inside, after) = closed.unwrap_or((rest, ""));
        for piece in [before, inside, after] {
            if !piece.is_empty() {
                plain.extend([piece, "\n"]);
            }
        }
        if line.is_empty() {
            plain.push('\n');
        }
    }
    plain
}

/// Where a closing tag starts, if only `end TAG` stands before it.
fn closing_tag_in(line: &str, tag: &str) -> Option<usize> {
    let after_end = line.trim_start().strip_prefix("end")?;
    let after_tag = after_end
        .strip_prefix(char::is_whitespace)?
        .trim_start()
        .strip_prefix(tag)?;
    let closes = |(.., close): &(&str, char, &str)| after_tag.trim_start().starts_with(close);
    BLOCKS
        .iter()
        .any(closes)
        .then_some(line.len() - after_tag.len())
}

fn opening_tags(line: &str) -> impl Iterator<Item = Range<usize>> {
    BLOCKS.into_iter().flat_map(move |(open, last, _)| {
        line.match_indices(open).filter_map(move |(start, _)| {
            let mut quoted = false;
            let (end, _) = (line[start..].char_indices())
                .take_while(|(at, _)| *at < MAX_TAG_BYTES)
                .find(|(_, c)| {
                    quoted ^= *c == '"';
                    *c == last && !quoted
                })?;
            Some(start..start + end + 1)
        })
    })
}

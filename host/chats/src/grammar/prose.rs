//! What a reply says apart from its calls.

use std::ops::Range;

use super::spans::{self, Reply, Span};
use super::{is_tag, markup, slips};

/// Leaves out the calls, with the fences around them and ChatGPT's markup. The tag is taken from
/// the reply itself, since a record outlives its chat.
pub fn without_calls(text: &str) -> String {
    let shown = markup::without_markup(text);
    let Some(tag) = shown.lines().find_map(tag_of_opener) else {
        return shown.trim().to_owned();
    };
    let text = spans::prepared(text, tag);
    let reply = Reply::new(&text, tag);
    let (mut words, mut at) = (String::new(), 0);
    for call in reply.spans().filter_map(|span| lines_of(&reply, &span)) {
        let before = &reply.lines[at..call.start];
        let before = before[..before.len() - up_to_fence(before.iter().rev())].concat();
        words.extend((!before.trim().is_empty()).then_some(before));
        let after = reply.lines[call.end..].iter();
        // A fence that holds the tag is the next call's opener.
        at = call.end + up_to_fence(after.take_while(|line| !line.contains(tag)));
    }
    words.extend(reply.lines[at..].iter().copied());
    markup::without_markup(&words).trim().to_owned()
}

fn tag_of_opener(line: &str) -> Option<&str> {
    let tag = spans::words(line).nth(1).filter(|word| is_tag(word))?;
    spans::opener(&spans::plain_form(line, tag), tag).map(|_| tag)
}

/// `None` where the tag is only mentioned. A call with no end line stops at its closing fence.
fn lines_of(reply: &Reply, span: &Span) -> Option<Range<usize>> {
    if let Some(end) = span.second_end.or(span.end) {
        return Some(span.start..end + 1);
    }
    let (indent, body) = (reply.opener_at(span.start)?.indent, span.start + 1);
    let patch = slips::patch_length(&reply.lines[body..span.next], indent).unwrap_or(0);
    let fence = (body + patch..span.next).find(|line| slips::is_bare_fence(reply.lines[*line]));
    Some(span.start..fence.unwrap_or(span.next))
}

/// How many of `lines` are blank ones and then a fence. It is 0 if words come first.
fn up_to_fence<'a>(lines: impl Iterator<Item = &'a &'a str>) -> usize {
    let first = lines.enumerate().find(|(_, line)| !line.trim().is_empty());
    (first.filter(|(_, line)| slips::is_fence(line))).map_or(0, |(at, _)| at + 1)
}

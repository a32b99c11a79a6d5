//! Finds the lines at which each call of a reply begins and ends.

use std::borrow::Cow;

use super::{markup, slips};

pub struct Opener<'a> {
    pub indent: &'a str,
    pub tool: &'a str,
    pub json: &'a str,
}

/// A line that holds the tag, and what follows it. Each field counts lines.
pub struct Span {
    pub start: usize,
    pub end: Option<usize>,
    /// Set only after a dressed end line, which may also be a line of the body that quotes one.
    pub second_end: Option<usize>,
    /// The next opener, or the end of the reply.
    pub next: usize,
}

pub struct Reply<'a> {
    tag: &'a str,
    pub lines: Vec<&'a str>,
    /// The same lines, with each opener and end line in its plain form.
    plain: Vec<Cow<'a, str>>,
}

impl<'a> Reply<'a> {
    /// `text` must come from [`prepared`].
    pub fn new(text: &'a str, tag: &'a str) -> Self {
        let lines: Vec<&str> = text.split_inclusive('\n').collect();
        let plain = lines.iter().map(|line| plain_form(line, tag)).collect();
        Self { tag, lines, plain }
    }

    pub fn opener_at(&self, line: usize) -> Option<Opener<'_>> {
        opener(&self.plain[line], self.tag)
    }

    pub fn is_dressed(&self, line: usize) -> bool {
        self.plain[line] != self.lines[line]
    }

    pub fn spans(&self) -> impl Iterator<Item = Span> {
        let (mut at, mut next, length) = (0, 0, self.lines.len());
        std::iter::from_fn(move || {
            let start = (at..length).find(|line| mentions(&self.plain[*line], self.tag))?;
            // Many stray end lines can precede one opener, which is then looked for only once.
            next = (next.max(start + 1)..length)
                .find(|line| self.opener_at(*line).is_some())
                .unwrap_or(length);
            let mut ends = (start..next).filter(|line| is_end(&self.plain[*line], self.tag));
            let end = ends.next();
            let second_end = (ends.next()).filter(|_| end.is_some_and(|end| self.is_dressed(end)));
            at = second_end.or(end).map_or(next, |end| end + 1);
            Some(Span {
                start,
                end,
                second_end,
                next,
            })
        })
    }
}

/// The reply without ChatGPT's marks, and with each opener and end line on a line of its own.
pub fn prepared(text: &str, tag: &str) -> String {
    let text = markup::without_marks(text);
    markup::with_tags_apart(&text, tag, |line| opener(line, tag).is_some())
}

pub fn plain_form<'a>(line: &'a str, tag: &str) -> Cow<'a, str> {
    let is_dressed = line.contains(tag) && !is_end(line, tag) && opener(line, tag).is_none();
    let undressed = is_dressed.then(|| slips::undressed(line, tag)).flatten();
    undressed.unwrap_or(Cow::Borrowed(line))
}

fn is_end(line: &str, tag: &str) -> bool {
    line.split_whitespace().eq(["end", tag])
}

pub fn words(line: &str) -> impl Iterator<Item = &str> {
    (line.split(|c: char| !c.is_ascii_alphanumeric())).filter(|word| !word.is_empty())
}

fn mentions(line: &str, tag: &str) -> bool {
    line.contains(tag) && words(line).any(|word| word == tag)
}

pub fn split_tool(text: &str) -> (&str, &str) {
    let text = text.trim_start();
    let end = text.find(|c: char| !c.is_ascii_alphanumeric() && !"_-./".contains(c));
    text.split_at(end.unwrap_or(text.len()))
}

pub fn opener<'a>(line: &'a str, tag: &str) -> Option<Opener<'a>> {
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

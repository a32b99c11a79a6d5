//! Calls that break the grammar in a way that leaves their meaning clear.

use std::borrow::Cow;

const END_OF_PATCH: &str = "*** End Patch";
/// Markdown's marks for emphasis and code.
const MARKS: [char; 3] = ['*', '_', '`'];

/// A fault that was read as it was meant.
#[derive(Clone, Debug, PartialEq)]
pub enum Slip {
    Dressed,
    IdAsTag,
    NoEnd,
    InnerFence,
    TrailingComma,
    Name { written: String, right: String },
    Type { key: String, right: &'static str },
}

impl Slip {
    /// The right form, with this chat's tag.
    pub fn explain(&self, tag: &str) -> String {
        match self {
            Self::Dressed => {
                "write a call's first and last lines plain, each alone on its line".to_owned()
            }
            Self::IdAsTag => format!("use the tag {tag}, not the code at the top of my message"),
            Self::NoEnd => format!("close every call with the line `end {tag}`"),
            Self::InnerFence => "put one fence around the whole call, and none inside".to_owned(),
            Self::TrailingComma => "put no comma before a closing bracket".to_owned(),
            Self::Name { written, right } => format!("write `{right}` for `{written}`"),
            Self::Type { key, right } => format!("give `{key}` as {right}"),
        }
    }
}

/// The plain form of an opener or an end line that has marks around it or capitals in it. It keeps
/// the line's indent and ending.
pub fn undressed<'a>(line: &'a str, tag: &str) -> Option<Cow<'a, str>> {
    let words = line.trim();
    let inside = words.trim_start_matches(MARKS);
    let marks = &words[..words.len() - inside.len()];
    let closing = String::from_iter(marks.chars().rev());
    let (first, rest) = inside.trim_start().split_once(char::is_whitespace)?;
    let plain = if first.eq_ignore_ascii_case("end") {
        let rest = rest.trim_start().trim_start_matches("tabhand ");
        let is_end = rest.trim_end_matches(MARKS).trim_end() == tag;
        is_end.then(|| format!("end {tag}"))?
    } else if first.eq_ignore_ascii_case("tabhand") {
        // The marks may close before the JSON, and a fence closes on a later line.
        let rest = match rest.split_once(&closing) {
            _ if let Some(rest) = rest.strip_suffix(&closing) => rest.to_owned(),
            Some((tool, json)) if !tool.contains('{') => format!("{tool} {}", json.trim()),
            _ if marks.starts_with("```") => rest.to_owned(),
            _ => return None,
        };
        format!("tabhand {}", rest.trim_end())
    } else {
        return None;
    };
    let indent = &line[..line.len() - line.trim_start().len()];
    let ending = &line[line.trim_end_matches(['\r', '\n']).len()..];
    Some(format!("{indent}{plain}{ending}").into())
}

pub fn is_fence(line: &str) -> bool {
    line.trim_start().starts_with("```") || line.trim_start().starts_with("~~~")
}

pub fn is_bare_fence(line: &str) -> bool {
    let line = line.trim();
    let is_all = |mark| line.chars().all(|c| c == mark);
    (line.len() >= 3 && (is_all('`') || is_all('~'))) || line.starts_with("</CodeBlock")
}

/// Whether a call with no end line is seen to be over where `rest` begins.
pub fn is_closed_by(rest: &[&str], opener_follows: bool) -> bool {
    let mut spoken = rest.iter().filter(|line| !line.trim().is_empty());
    match spoken.find(|line| line.trim() != "end") {
        Some(line) => is_bare_fence(line),
        None => opener_follows,
    }
}

/// How many of `lines` are a patch, if they hold just one.
pub fn patch_length(lines: &[&str], indent: &str) -> Option<usize> {
    let is_last = |line: &&str| line.trim_end().strip_prefix(indent) == Some(END_OF_PATCH);
    let length = lines.iter().position(is_last)? + 1;
    let goes_on = (lines[length..].iter()).any(|line| line.trim_start().starts_with("*** "));
    (!goes_on).then_some(length)
}

/// What stands in a fence that is all of `text`. A patch may also have only the closing one.
pub fn unfenced(text: &str) -> Option<&str> {
    let (before, last) = text.trim_end().rsplit_once('\n')?;
    if !is_bare_fence(last) {
        return None;
    }
    let before = &text[..=before.len()];
    let (first, inside) = before.trim_start().split_once('\n')?;
    let language = first.trim_end().strip_prefix(last.trim());
    if language.is_some_and(|name| name.chars().all(|c| c.is_ascii_alphanumeric())) {
        let has_another = inside.lines().any(|line| line.starts_with(last.trim()));
        (!has_another).then_some(inside)
    } else {
        before.trim_end().ends_with(END_OF_PATCH).then_some(before)
    }
}

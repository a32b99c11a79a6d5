//! Takes comments and the insides of strings out of source code, since neither defines anything.

use super::languages::Syntax;

pub(super) struct Line<'a> {
    /// As written, without its indentation.
    pub text: &'a str,
    /// The same without comments, and with each string as `""`. Empty if it began inside either.
    pub code: String,
    pub indent: usize,
    /// It began inside a string or a comment.
    pub continues: bool,
}

pub(super) fn lines<'a>(syntax: &Syntax, text: &'a str) -> Vec<Line<'a>> {
    let mut open = None;
    let lines = text.lines().map(|line| {
        let (text, continues) = (line.trim_start(), open.is_some());
        let code = code_of(syntax, text, &mut open);
        Line {
            text,
            code: if continues { String::new() } else { code },
            indent: line.len() - text.len(),
            continues,
        }
    });
    lines.collect()
}

/// The mark that closes a literal, and whether a backslash escapes it.
type Open = (&'static str, bool);

fn code_of(syntax: &Syntax, mut rest: &str, open: &mut Option<Open>) -> String {
    let mut code = String::new();
    loop {
        if let Some((closer, escapes)) = *open {
            let Some(after) = after(rest, closer, escapes) else {
                break;
            };
            (rest, *open) = (after, None);
        }
        let Some(next) = rest.chars().next() else {
            break;
        };
        let inside = &rest[next.len_utf8()..];
        if next.is_ascii_alphanumeric() && next != 'r' {
            code.push(next);
            rest = inside;
        } else if let Some((opener, closer)) =
            (syntax.long.iter()).find(|(opener, _)| rest.starts_with(opener))
        {
            if !opener.starts_with(['/', '-']) {
                code += "\"\"";
            }
            *open = Some((*closer, opener == closer));
            rest = &rest[opener.len()..];
        } else if rest.starts_with(syntax.comment) && !code.ends_with(['$', '{']) {
            break;
        } else if let Some(closer) = short_closer(syntax, next, inside, &code) {
            code += "\"\"";
            rest = after(inside, closer, true).unwrap_or_default();
        } else {
            code.push(next);
            rest = inside;
        }
    }
    code.truncate(code.trim_end().len());
    code
}

/// What closes the one-line literal that `mark` opens, if it opens one after the code `before`.
fn short_closer(syntax: &Syntax, mark: char, inside: &str, before: &str) -> Option<&'static str> {
    let is_character = || inside.starts_with('\\') || inside.chars().nth(1) == Some('\'');
    let wants_value = || {
        let before = before.trim_end();
        before.is_empty()
            || before.ends_with(['(', ',', '=', ':', '[', '!', '&', '|', '?', '>'])
            || before.ends_with("return")
    };
    match mark {
        '"' => Some("\""),
        '\'' if !syntax.lifetimes || is_character() => Some("'"),
        '/' if syntax.regexes && wants_value() => Some("/"),
        _ => None,
    }
}

/// What follows the first `closer` in `text`.
fn after<'a>(text: &'a str, closer: &str, escapes: bool) -> Option<&'a str> {
    let mut chars = text.char_indices();
    while let Some((at, next)) = chars.next() {
        if let Some(rest) = text[at..].strip_prefix(closer) {
            return Some(rest);
        }
        if escapes && next == '\\' {
            chars.next();
        }
    }
    None
}

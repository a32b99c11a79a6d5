//! Finds the lines of source code that start a definition, and where each one ends.

use super::Definition;
use super::languages::{Syntax, has};
use super::literals::{self, Line};

/// A longer line is data, or minified.
const MAX_LINE_BYTES: usize = 1000;
/// Parameters, and the comments above a definition, are followed for this many lines.
const MAX_SIGNATURE_LINES: usize = 40;
const MAX_LEAD_LINES: usize = 200;

const MODIFIERS: &str = "pub export default declare async static public private protected internal \
    fileprivate abstract final sealed open override virtual partial readonly unsafe extern inline const \
    local data value suspend operator infix mutating implicit case companion typedef enum";
/// These are followed by brackets and a block as a function's name is.
const STATEMENTS: &str = "if else elif elsif elseif for foreach while until unless do switch case \
    catch try with using lock fixed synchronized return throw new await yield function sizeof";
const TESTS: &str = "describe it test suite";

pub(super) fn definitions(syntax: &Syntax, text: &str) -> Vec<Definition> {
    let lines = literals::lines(syntax, text);
    let mut found: Vec<Definition> = Vec::new();
    // The definitions that have not ended, each with its indentation.
    let mut open: Vec<(usize, usize)> = Vec::new();
    for (index, line) in lines.iter().enumerate() {
        let is_directive = line.code.starts_with('#') && !line.code.starts_with("#[");
        if is_directive || (line.code.is_empty() && !line.continues) {
            continue;
        }
        if !line.continues {
            let reach = line.indent + usize::from(goes_on(&line.code));
            while open.pop_if(|(_, indent)| *indent >= reach).is_some() {}
        }
        // The later lines of a comment belong to whatever follows it.
        let is_comment = line.continues && (line.text.starts_with('*') || line.text.is_empty());
        for (place, _) in open.iter().filter(|_| !is_comment) {
            found[*place].last = index + 1;
        }
        if line.code.len() <= MAX_LINE_BYTES
            && let Some((name, label)) = recognise(syntax, &lines[index..])
        {
            let above = lines[..index].iter().rev().take(MAX_LEAD_LINES);
            let floor = found.last().map_or(0, |earlier| earlier.last.min(index));
            let floor = if open.is_empty() { floor } else { 0 };
            let lead = index - above.take_while(|line| leads(line)).count();
            open.push((found.len(), line.indent));
            found.push(Definition {
                name,
                label,
                depth: 0,
                lead: lead.max(floor) + 1,
                first: index + 1,
                last: index + 1,
            });
        }
    }
    found
}

/// Whether a line belongs to a definition that is indented as far as it is.
fn goes_on(code: &str) -> bool {
    code.starts_with(['}', ')', ']', '{', '>'])
        || has("end where rescue ensure", word(code).0)
        || code
            .strip_suffix(':')
            .is_some_and(|label| has("public private protected", label))
}

fn leads(line: &Line) -> bool {
    let is_comment = line.code.is_empty() && !line.continues && !line.text.is_empty();
    is_comment
        || (line.continues && line.text.starts_with('*'))
        || line.code.starts_with("#[")
        || line.code.starts_with("template")
        || (line.code.starts_with('@') && !line.code.ends_with(['}', ';']))
        || (line.code.starts_with('[') && line.code.ends_with(']'))
}

/// The name and the label of what the first of `lines` defines.
fn recognise(syntax: &Syntax, lines: &[Line]) -> Option<(String, String)> {
    let line = lines.first().filter(|line| !line.code.is_empty())?;
    let mut rest = line.code.trim_start();
    let mut value_keyword = None;
    loop {
        let (first, after) = word(rest);
        if has(syntax.keywords, first) && !has("class struct", word(after).0) {
            return keyed(syntax, first, after).or_else(|| bare_function(syntax, lines));
        }
        value_keyword = has(syntax.values, first).then_some(first).or(value_keyword);
        if !has(MODIFIERS, first) && !has(syntax.values, first) && !has(syntax.keywords, first) {
            break;
        }
        rest = match first {
            "pub" => skip_group(after, '(', ')'),
            _ => after.trim_start_matches(['"', ' ']),
        };
    }
    value(syntax, line, value_keyword, rest)
        .or_else(|| test_case(syntax, line))
        .or_else(|| bare_function(syntax, lines))
}

fn keyed(syntax: &Syntax, keyword: &str, after: &str) -> Option<(String, String)> {
    let rest = skip_group(after.trim_start_matches(['*', '!', '&', ' ']), '<', '>');
    if keyword == "impl" {
        let head = rest.split('{').next()?.trim();
        let target = head.rsplit(" for ").next()?.trim_start_matches('&');
        return Some((word(target).0.to_owned(), format!("impl {head}")));
    }
    // A method of Go names its receiver first.
    let named = match keyword {
        "func" => skip_group(rest, '(', ')'),
        _ => rest,
    };
    let receiver = rest[..rest.len() - named.len()].split(['[', ')']).next()?;
    let (own, tail) = path(named);
    let name = match receiver.rsplit([' ', '*', '(']).next()? {
        "" => own.to_owned(),
        receiver if tail.starts_with(['(', '[']) => format!("{receiver}.{own}"),
        _ => return None,
    };
    // In C, `struct point` also starts a variable, a parameter or a function that returns one.
    let is_type_in_use = syntax.bare_functions
        && has("struct union enum", keyword)
        && (tail.ends_with([';', ',']) && !tail.contains('{')
            || tail.starts_with('*')
            || word(tail).1.starts_with(['(', '=', '[']));
    let is_listed = keyword == "type" && (tail.is_empty() || tail.starts_with([',', '}']));
    (!own.is_empty() && !is_type_in_use && !is_listed)
        .then(|| (name.clone(), format!("{keyword} {name}")))
}

fn value(
    syntax: &Syntax,
    line: &Line,
    keyword: Option<&str>,
    rest: &str,
) -> Option<(String, String)> {
    let (name, tail) = path(rest.trim_start_matches("mut "));
    let assigned = tail.split_once('=').map(|(_, value)| value.trim_start());
    let is_bare_assignment = syntax.bare_values
        && tail.starts_with(['=', ':'])
        && assigned.is_some_and(|value| !value.starts_with(['=', '>']));
    let value = assigned.filter(|_| keyword.is_some() || is_bare_assignment);
    let member = tail.strip_prefix(':').filter(|_| syntax.regexes);
    let is_function = value.or(member).is_some_and(|value| {
        let value = value.trim_start().trim_start_matches("async ");
        let is_arrow = word(skip_group(value, '(', ')')).1.starts_with("=>");
        word(value).0 == "function" || (is_arrow && !value.ends_with([';', ',']))
    });
    let is_top = line.indent == 0 && (keyword.is_some() || is_bare_assignment);
    let label = keyword.map_or(name.to_owned(), |keyword| format!("{keyword} {name}"));
    (!name.is_empty() && (is_top || is_function)).then(|| (name.to_owned(), label))
}

/// `test('adds', () => {` defines `adds`.
fn test_case(syntax: &Syntax, line: &Line) -> Option<(String, String)> {
    let (call, rest) = word(line.text);
    let quoted = rest.strip_prefix('(')?;
    let quote = quoted.chars().next().filter(|c| "'\"`".contains(*c))?;
    let (name, _) = quoted[1..].split_once(quote)?;
    (syntax.regexes && has(TESTS, call)).then(|| (name.to_owned(), format!("{call} {name}")))
}

/// A name, its parameters, and then a block.
fn bare_function(syntax: &Syntax, lines: &[Line]) -> Option<(String, String)> {
    let code = &lines.first().filter(|_| syntax.bare_functions)?.code;
    let before = code.split_once('(')?.0;
    let head = before.trim_end();
    let head =
        (head.strip_suffix('>').and_then(|_| head.rsplit_once('<'))).map_or(head, |(head, _)| head);
    let name = head.rsplit([' ', '\t', '*', '&']).next()?;
    if head.contains(['=', '{', '}', '"', ';', '!', '|'])
        || head.starts_with([':', ',', '?', '&'])
        || name.contains('.')
        || has(STATEMENTS, word(head).0)
        || has(STATEMENTS, name)
        || path(name.trim_start_matches(['~', '#'])).0.is_empty()
    {
        return None;
    }
    let mut following = (lines.iter().take(MAX_SIGNATURE_LINES))
        .map(|line| line.code.as_str())
        .take_while(|code| code.len() <= MAX_LINE_BYTES);
    let mut depth = 0;
    let tail = following.find_map(|code| {
        let closes = |c: char| {
            depth += i32::from(c == '(') - i32::from(c == ')');
            c == ')' && depth == 0
        };
        code.split_once(closes).map(|(_, tail)| tail.trim_start())
    })?;
    let next = following.next().unwrap_or_default();
    let opens_block = if tail.contains('{') {
        tail.starts_with(|c: char| c.is_alphabetic() || "{:-".contains(c))
    } else {
        !tail.ends_with([';', ',', ')'])
            && (next.starts_with('{')
                || word(next).0 == "throws"
                || (next.starts_with(':') && !syntax.regexes))
    };
    opens_block.then(|| (name.to_owned(), format!("{name}()")))
}

/// The identifier that `text` starts with, and what follows it.
fn word(text: &str) -> (&str, &str) {
    split_at_first(text, |c| !(c.is_alphanumeric() || "_$".contains(c)))
}

/// As [`word`], for a name such as `a.b`, `a::b`, `Get-Item` or `empty?`.
fn path(text: &str) -> (&str, &str) {
    if word(text).0.is_empty() {
        return ("", text);
    }
    let (name, _) = split_at_first(text, |c| !(c.is_alphanumeric() || "_$.:-?!".contains(c)));
    let name = name.trim_end_matches([':', '.', '-']);
    (name, text[name.len()..].trim_start())
}

fn split_at_first(text: &str, ends: impl Fn(char) -> bool) -> (&str, &str) {
    let (start, rest) = text.split_at(text.find(ends).unwrap_or(text.len()));
    (start, rest.trim_start())
}

/// What follows the brackets that `text` starts with, or all of it if it starts with none.
fn skip_group(text: &str, open: char, close: char) -> &str {
    let mut depth = 0;
    let closes = |c: char| {
        depth += i32::from(c == open) - i32::from(c == close);
        depth == 0
    };
    let after = text.starts_with(open).then(|| text.split_once(closes));
    after.flatten().map_or(text, |(_, rest)| rest.trim_start())
}

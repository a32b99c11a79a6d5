//! Secrets of no particular form, which the text before them gives away.

use std::ops::Range;

use crate::formats::{MAX_TOKEN_BYTES, is_token_byte};
use crate::judging::{Naming, has_letter_and_digit, is_path, is_random, is_stand_in};

const MAX_LOGIN_BYTES: usize = 512;
const MAX_NAME_BYTES: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Context {
    /// `https://me:PASSWORD@host`, or `https://TOKEN@host`.
    Url,
    /// `Authorization: Bearer TOKEN`, also as git stores it.
    Header,
    /// `DB_PASSWORD=VALUE`, as `env` prints it and as an old version of `.env` has it.
    Variable,
    /// `?user=me&password=VALUE` in a URL, or `Server=db;Password=VALUE` in a connection string.
    Parameter,
}

pub const OPENERS: [(Context, &[&str]); 4] = [
    (Context::Url, &["://"]),
    (
        Context::Header,
        &["Authorization", "authorization", "AUTHORIZATION"],
    ),
    (
        Context::Variable,
        &[
            "KEY=",
            "PASS=",
            "PASSPHRASE=",
            "PASSWD=",
            "PASSWORD=",
            "SECRET=",
            "TOKEN=",
            "_PWD=",
            "_authToken=",
            "aws_secret_access_key",
            "aws_session_token",
        ],
    ),
    (
        // These are the ends of names, so that most serve for either letter case.
        Context::Parameter,
        &[
            "sword=", "sswd=", "pwd=", "Pwd=", "PWD=", "cret=", "oken=", "key=", "Key=",
        ],
    ),
];

/// A value in a place where secrets stand.
pub struct Candidate<'a> {
    pub range: Range<usize>,
    pub name: &'a str,
    /// As it stands. If the text ends with it, what follows may yet make it one.
    pub is_secret: bool,
}

impl Context {
    /// The value that follows the opener at `opener`.
    pub fn candidate(self, text: &str, opener: Range<usize>) -> Option<Candidate<'_>> {
        match self {
            Self::Url => in_url(text, opener.end),
            Self::Header => in_header(text, opener.end),
            Self::Variable => in_variable(text, opener),
            Self::Parameter => in_parameter(text, opener.end),
        }
    }
}

fn run(text: &str, start: usize, most: usize, belongs: impl Fn(u8) -> bool) -> Range<usize> {
    let bytes = text.as_bytes()[start..].iter().take(most);
    start..text.floor_char_boundary(start + bytes.take_while(|byte| belongs(**byte)).count())
}

fn in_url(text: &str, start: usize) -> Option<Candidate<'_>> {
    let authority = run(text, start, MAX_LOGIN_BYTES, |byte| {
        byte > b' ' && !b"/\"'`<>\\[".contains(&byte)
    });
    let login_end = text[authority.clone()].rfind('@').map(|at| start + at);
    let login = &text[start..login_end.unwrap_or(authority.end)];
    let (user, name, value) = match login.split_once(':') {
        // GitHub takes the token as the user, with a fixed word as the password.
        Some((token, "" | "x-oauth-basic")) if is_random(token) => ("", "url-token", token),
        Some((user, password)) => (user, "url-password", password),
        None => ("", "url-token", login),
    };
    // Here the `@` is in a query, and what is before the colon is the host.
    let is_port = |value: &str| {
        let rest = value.trim_start_matches(|c: char| c.is_ascii_digit());
        rest.len() < value.len()
            && (rest.starts_with(['?', '#', ',']) || (rest.is_empty() && value.len() <= 5))
    };
    let is_possible = match name {
        "url-token" => is_random(value) && !value.contains('.'),
        _ => !user.contains(['?', '#']) && !is_port(value),
    };
    let from = start
        + if name == "url-token" {
            0
        } else {
            user.len() + 1
        };
    is_possible.then(|| Candidate {
        range: from..from + value.len(),
        name,
        is_secret: login_end.is_some() && value != user && !is_stand_in(value),
    })
}

fn in_header(text: &str, after: usize) -> Option<Candidate<'_>> {
    let between = run(text, after, 8, |byte| b"\"':= \\".contains(&byte));
    let scheme = run(text, between.end, 8, |byte| byte.is_ascii_alphabetic());
    let is_scheme = |known: &&str| text[scheme.clone()].eq_ignore_ascii_case(known);
    if !["basic", "bearer", "token"].iter().any(is_scheme) || !text[scheme.end..].starts_with(' ') {
        return None;
    }
    let range = run(text, scheme.end + 1, MAX_TOKEN_BYTES, |byte| {
        is_token_byte(byte) && byte != b'\\'
    });
    let value = &text[range.clone()];
    let is_encoded = has_letter_and_digit(value) || value.ends_with('=');
    Some(Candidate {
        is_secret: value.len() >= 16 && is_encoded && !is_stand_in(value),
        name: "authorization",
        range,
    })
}

fn in_variable(text: &str, opener: Range<usize>) -> Option<Candidate<'_>> {
    let before = text.as_bytes()[..opener.start]
        .iter()
        .rev()
        .take(MAX_NAME_BYTES);
    let earlier = before.take_while(|byte| matches!(byte, b'A'..=b'Z' | b'0'..=b'9' | b'_'));
    let name = text[opener.start - earlier.count()..opener.end].trim_end_matches('=');
    let mut start = opener.end;
    if !text[opener].ends_with('=') {
        let between = run(text, start, 4, |byte| b" =".contains(&byte));
        start = text[between.clone()].contains('=').then_some(between.end)?;
    }
    start += usize::from(text[start..].starts_with(['"', '\'']));
    assigned(text, name, Naming::of(name), start)
}

fn in_parameter(text: &str, start: usize) -> Option<Candidate<'_>> {
    let sign = start - 1;
    let before = text.as_bytes()[..sign].iter().rev().take(MAX_NAME_BYTES);
    let length = before.take_while(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(byte));
    let (lead, name) = text[..sign].split_at(sign - length.count());
    let is_parameter = lead.ends_with(['?', '&', ';', ',']) || lead.ends_with("; ");
    let mut value =
        assigned(text, name, naming_of_parameter(name), start).filter(|_| is_parameter)?;
    // A short token in a URL is public, as that of a badge is.
    value.is_secret &= !name.ends_with("oken") || is_random(&text[value.range.clone()]);
    Some(value)
}

/// In a connection string, `PWD` is no folder.
pub fn naming_of_parameter(name: &str) -> Naming {
    if name == "PWD" {
        Naming::Secret
    } else {
        Naming::of(name)
    }
}

/// The value that begins at `start`.
fn assigned<'a>(
    text: &'a str,
    name: &'a str,
    naming: Naming,
    start: usize,
) -> Option<Candidate<'a>> {
    let range = run(text, start, MAX_TOKEN_BYTES, |byte| {
        byte.is_ascii_graphic() && !b"\"'`\\,;&()[]{}<>".contains(&byte)
    });
    let value = &text[range.clone()];
    // Code that computes a value has a bracket after a word, or a dot between two.
    let is_code = text[range.end..].starts_with(['(', '[', '{']) || value.starts_with('$');
    let is_plain = value.len() >= 8 && has_letter_and_digit(value) && !value.contains('.');
    let is_key = name.to_ascii_lowercase().ends_with("key");
    let is_drawn = is_random(value) || (is_plain && !is_key);
    (naming >= Naming::Doubtful).then(|| Candidate {
        is_secret: is_drawn && !is_code && !is_stand_in(value) && !is_path(value),
        name,
        range,
    })
}

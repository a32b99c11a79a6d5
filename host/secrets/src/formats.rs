//! Tokens whose form tells what they are.

use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

use regex::bytes::{Regex, RegexBuilder};

use crate::judging::{is_random, is_stand_in};

/// Of a longer token, this much is masked.
pub const MAX_TOKEN_BYTES: usize = 8 << 10;

/// Providers of models change the lengths of their keys faster than rule sets follow. Like the rows
/// of the file, this gives the name, the openers and the pattern.
const ANY_API_KEY: &str = "api-key\tsk-\tsk-[\\w-]{32,}";

pub static FORMATS: LazyLock<Vec<Format>> = LazyLock::new(|| {
    let rows = include_str!("../formats/gitleaks.tsv").lines();
    rows.chain([ANY_API_KEY])
        .filter_map(Format::parse)
        .collect()
});

pub struct Format {
    pub name: &'static str,
    pub openers: &'static str,
    pattern: &'static str,
    /// Most are never needed.
    compiled: OnceLock<Option<Regex>>,
}

impl Format {
    fn parse(row: &'static str) -> Option<Self> {
        let (name, rest) = row.split_once('\t')?;
        let (openers, pattern) = rest.split_once('\t')?;
        Some(Self {
            name,
            openers,
            pattern,
            compiled: OnceLock::new(),
        })
    }

    pub fn regex(&self) -> Option<&Regex> {
        let anchored = || format!("^(?:{})", self.pattern);
        let compile = || RegexBuilder::new(&anchored()).unicode(false).build().ok();
        self.compiled.get_or_init(compile).as_ref()
    }

    /// The token that starts with `opener` at byte `at`.
    pub fn token_at(&self, text: &str, at: usize, opener: &str) -> Option<Range<usize>> {
        let rest = &text.as_bytes()[at..text.len().min(at + MAX_TOKEN_BYTES)];
        // Words such as `path` share an opener with a token, and are not worth compiling a pattern.
        let is_long = |run: &[u8]| run.iter().all(|byte| is_token_byte(*byte));
        if !starts_word(text, at) || !rest.get(..MIN_TOKEN_BYTES).is_some_and(is_long) {
            return None;
        }
        let mut end = self.regex()?.find(rest)?.end();
        let goes_on = |byte: &&u8| byte.is_ascii_alphanumeric() || b"_-".contains(byte);
        let more = rest[end..].iter().take_while(goes_on).count();
        // An opener of letters and digits alone also turns up by chance in base64.
        if opener.bytes().all(|byte| byte.is_ascii_alphanumeric())
            && self.name != "jwt"
            && (more > 0 || rest.get(end) == Some(&b'+') || text[..at].ends_with('+'))
        {
            return None;
        }
        end += more;
        // A pattern may take the backslash that escapes a closing quote.
        let token = text.get(at..at + end)?.trim_end_matches('\\');
        let is_real = !is_stand_in(token) && (self.name != "api-key" || is_random(token));
        is_real.then_some(at..at + token.len())
    }
}

const MIN_TOKEN_BYTES: usize = 13;

pub fn is_token_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_-+/=.~\\".contains(&byte)
}

/// Whether no word runs into byte `at`. The end of an escape such as `\n`, `%3D` or a colour is none.
pub fn starts_word(text: &str, at: usize) -> bool {
    match &text.as_bytes()[..at] {
        [.., b'\\', b'n' | b'r' | b't'] | [.., b'%', _, _] => true,
        [before @ .., b'm'] => {
            let mut code = before
                .iter()
                .rev()
                .skip_while(|byte| matches!(byte, b'0'..=b'9' | b';'));
            code.next() == Some(&b'[') && code.next() == Some(&0x1b)
        }
        [.., last] => !last.is_ascii_alphanumeric(),
        [] => true,
    }
}

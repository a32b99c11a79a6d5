//! One pass over a text for every kind of secret.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use ring::hmac;

use crate::contexts::{self, Context};
use crate::formats::{FORMATS, Format, MAX_TOKEN_BYTES, is_token_byte, starts_word};
use crate::mask::{self, masks_in};
use crate::openers::Openers;
use crate::{Known, private_keys};

/// A shorter start of a known value is too common at the end of a prompt to be held back.
const MIN_HELD_BYTES: usize = 4;

static RULES_ALONE: LazyLock<Openers<Rule>> = LazyLock::new(|| rules(Vec::new()));

pub struct Masker {
    rules: Openers<Rule>,
    key: hmac::Key,
}

/// Of two that find the same text, the earlier names it.
enum Rule {
    Known { from: usize, name: String },
    Format(&'static Format),
    PrivateKey,
    Context(Context),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Secret<'a> {
    pub range: Range<usize>,
    pub name: &'a str,
}

#[derive(Default)]
pub(crate) struct Scan<'a> {
    /// In order, and apart from each other.
    pub secrets: Vec<Secret<'a>>,
    /// From here on, more text could make a secret or lengthen one.
    pub unsettled: usize,
    /// The opener of a private key whose end has not come.
    pub open_key: Option<usize>,
}

fn rules(mut known: Vec<Known>) -> Openers<Rule> {
    // Of several names for one value, a variable's sorts before a file's or a form's.
    known.sort_by_cached_key(|known| {
        (
            known.text.clone(),
            known.name.starts_with('.'),
            known.name.clone(),
        )
    });
    known.dedup_by(|a, b| a.text == b.text);
    let known = (known.into_iter())
        .map(|Known { text, from, name }| (text.into(), Rule::Known { from, name }));
    let formats = FORMATS.iter().flat_map(|format| {
        (format.openers.split(' ')).map(move |opener| (opener.into(), Rule::Format(format)))
    });
    let keys = private_keys::OPENERS.map(|opener| (opener.into(), Rule::PrivateKey));
    let contexts = contexts::OPENERS.iter().flat_map(|(context, openers)| {
        (openers.iter()).map(|opener| ((*opener).into(), Rule::Context(*context)))
    });
    Openers::new(known.chain(formats).chain(keys).chain(contexts).collect())
}

/// The secrets that their form or their context gives away.
pub(crate) fn by_form(text: &str) -> Vec<Secret<'_>> {
    scan(&RULES_ALONE, text).secrets
}

fn scan<'a>(rules: &'a Openers<Rule>, text: &'a str) -> Scan<'a> {
    let (mut found, mut unsettled, mut open_key) = (Vec::new(), text.len(), None);
    let trailing = |belongs: fn(u8) -> bool| {
        let run = text
            .bytes()
            .rev()
            .take(MAX_TOKEN_BYTES)
            .take_while(|byte| belongs(*byte));
        text.len() - run.count()
    };
    let last_word = trailing(is_token_byte);
    rules.find(text.as_bytes(), |at, opener, rule| {
        let after = at + opener.len();
        let mut add = |rank: u8, range, name| found.push((rank, Secret { range, name }));
        match rule {
            Rule::Known { from, name } => {
                // `PASS=post` is not found in `PASS=postgres`.
                if *from == 0 || !text[after..].starts_with(|c: char| c.is_alphanumeric()) {
                    add(0, at + from..after, name.as_str());
                }
                if *from > 0 && after == text.len() {
                    unsettled = unsettled.min(at + from);
                }
            }
            Rule::Format(format) => {
                if let Some(range) = format.token_at(text, at, opener) {
                    add(
                        if format.name == "api-key" { 2 } else { 1 },
                        range,
                        format.name,
                    );
                }
                // A prompt may well end in a word such as `path`.
                let is_telling =
                    !opener.bytes().all(|byte| byte.is_ascii_lowercase()) || text.len() - at > 12;
                if at >= last_word && is_telling && starts_word(text, at) {
                    unsettled = unsettled.min(at);
                }
            }
            Rule::PrivateKey => {
                if let Some(body) = private_keys::body(text, at..after) {
                    (body.lines.into_iter()).for_each(|line| add(3, line, private_keys::NAME));
                    if body.is_open {
                        open_key.get_or_insert(at);
                        unsettled = unsettled.min(trailing(private_keys::is_base64));
                    }
                }
            }
            Rule::Context(context) => {
                if let Some(value) = context.candidate(text, at..after) {
                    if value.range.end == text.len() {
                        unsettled = unsettled.min(value.range.start);
                    }
                    if value.is_secret {
                        add(4, value.range, value.name);
                    }
                }
            }
        }
    });
    Scan {
        secrets: apart(found, text),
        unsettled,
        open_key,
    }
}

/// Joins the secrets that overlap, and drops those inside a mask, so that masking twice is harmless.
fn apart<'a>(mut found: Vec<(u8, Secret<'a>)>, text: &str) -> Vec<Secret<'a>> {
    if found.is_empty() {
        return Vec::new();
    }
    found.sort_by_key(|(rank, Secret { range, .. })| (range.start, usize::MAX - range.end, *rank));
    let mut masks = masks_in(text).map(|(mask, _)| mask).peekable();
    let mut secrets: Vec<Secret> = Vec::new();
    for (_, secret) in found {
        while masks
            .next_if(|mask| mask.end <= secret.range.start)
            .is_some()
        {}
        match secrets.last_mut() {
            _ if masks
                .peek()
                .is_some_and(|mask| mask.start < secret.range.end) => {}
            Some(last) if secret.range.start < last.range.end => {
                last.range.end = last.range.end.max(secret.range.end);
            }
            _ => secrets.push(secret),
        }
    }
    secrets
}

impl Masker {
    /// Masks stay the same for as long as `key` does.
    pub fn new(key: &[u8], known: Vec<Known>) -> Self {
        Self {
            rules: rules(known),
            key: hmac::Key::new(hmac::HMAC_SHA256, key),
        }
    }

    /// In order, and apart from each other.
    pub fn find<'a>(&'a self, text: &'a str) -> Vec<Secret<'a>> {
        scan(&self.rules, text).secrets
    }

    pub fn mask<'a>(&self, text: &'a str) -> Cow<'a, str> {
        self.mask_part(text, 0..text.len())
    }

    /// Masks a part of `text` as the whole would be masked: a secret that the part's edge cuts through
    /// becomes a whole mask.
    pub fn mask_part<'a>(&self, text: &'a str, part: Range<usize>) -> Cow<'a, str> {
        self.replace(text, part, &self.find(text))
    }

    pub(crate) fn tag_of(&self, secret: &str) -> String {
        mask::tag(&self.key, secret)
    }

    pub(crate) fn replace<'a>(
        &self,
        text: &'a str,
        part: Range<usize>,
        secrets: &[Secret],
    ) -> Cow<'a, str> {
        let inside =
            |secret: &&Secret| secret.range.start.max(part.start) < secret.range.end.min(part.end);
        let (mut masked, mut copied) = (String::new(), part.start);
        for Secret { range, name } in secrets.iter().filter(inside) {
            masked.push_str(&text[copied..range.start.max(copied)]);
            mask::write(&mut masked, name, &self.tag_of(&text[range.clone()]));
            copied = range.end.min(part.end);
        }
        match masked.is_empty() {
            true => text[part].into(),
            false => (masked + &text[copied..part.end]).into(),
        }
    }

    /// Also finds where the text ends with the start of a known value.
    pub(crate) fn scan_unfinished<'a>(&'a self, text: &'a str) -> Scan<'a> {
        let mut scan = scan(&self.rules, text);
        let bytes = text.as_bytes();
        let line = memchr::memrchr2(b'\n', b'\r', bytes).map_or(0, |at| at + 1);
        let first = line.max(bytes.len().saturating_sub(MAX_TOKEN_BYTES));
        for at in first..bytes.len().saturating_sub(MIN_HELD_BYTES - 1) {
            for (longer, rule) in self.rules.starting_with(&bytes[at..]) {
                if let Rule::Known { from, .. } = rule
                    && longer.len() > bytes.len() - at
                {
                    scan.unsettled = scan.unsettled.min(at + from);
                }
            }
        }
        let mut secrets = scan.secrets.iter().map(|secret| &secret.range);
        let cut = secrets.find(|range| range.contains(&scan.unsettled));
        scan.unsettled = cut.map_or(scan.unsettled, |range| range.start);
        scan
    }
}

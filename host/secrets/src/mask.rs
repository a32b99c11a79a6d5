//! The text that stands for a secret: `[masked:NAME:3fa91c]`.

use std::ops::Range;

use memchr::memmem;
use ring::hmac;

const OPENING: &str = "[masked:";
const MAX_NAME_CHARS: usize = 60;
const TAG_DIGITS: usize = 6;

/// The tag tells two secrets of one name apart. It is keyed, so it is no help in guessing one.
pub fn tag(key: &hmac::Key, secret: &str) -> String {
    let signature = hmac::sign(key, secret.as_bytes());
    let bytes = signature.as_ref().iter().take(TAG_DIGITS / 2);
    let number = bytes.fold(0, |number, byte| number << 8 | u32::from(*byte));
    format!("{number:0TAG_DIGITS$x}")
}

pub fn write(out: &mut String, name: &str, tag: &str) {
    let plain = |c| if is_name_char(c) { c } else { '_' };
    out.push_str(OPENING);
    out.extend(name.chars().take(MAX_NAME_CHARS).map(plain));
    out.extend([":", tag, "]"]);
}

fn is_name_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '_' | '-' | '.')
}

/// Where each mask is in `text`, and its tag, which is the same wherever one secret is found.
pub fn masks_in(text: &str) -> impl Iterator<Item = (Range<usize>, &str)> {
    memmem::find_iter(text.as_bytes(), OPENING).filter_map(|start| {
        let rest = text[start + OPENING.len()..].trim_start_matches(is_name_char);
        let (tag, rest) = rest.strip_prefix(':')?.split_at_checked(TAG_DIGITS)?;
        let end = text.len() - rest.strip_prefix(']')?.len();
        (tag.bytes().all(|byte| byte.is_ascii_hexdigit())).then_some((start..end, tag))
    })
}

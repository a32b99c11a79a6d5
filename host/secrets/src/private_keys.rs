//! The body of a private key, line by line. Its lines may each follow a number or a path, or be
//! joined by `\n` in a string, and its end may be cut off.

use std::ops::Range;

pub const NAME: &str = "private-key";
pub const OPENERS: [&str; 3] = [
    "PRIVATE KEY-----",
    "PRIVATE KEY BLOCK-----",
    "Private-Lines: ",
];
/// Room for an RSA key of 16,384 bits.
pub const MAX_KEY_BYTES: usize = 16 << 10;
/// Room between two lines of a body for a path, or for the headers of an encrypted key.
const MAX_GAP_BYTES: usize = 300;
/// Every line of a body but the last is longer, and hardly any word is.
const MIN_LINE_BYTES: usize = 40;
const MIN_LAST_LINE_BYTES: usize = 12;

pub struct Body {
    pub lines: Vec<Range<usize>>,
    /// More of it may follow the end of the text.
    pub is_open: bool,
}

pub fn is_base64(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"+/=".contains(&byte)
}

/// The body that follows the opener at `opener`, unless that closes a key.
pub fn body(text: &str, opener: Range<usize>) -> Option<Body> {
    let before = &text[text.floor_char_boundary(opener.start.saturating_sub(20))..opener.start];
    if before
        .rsplit("-----")
        .next()
        .is_some_and(|label| label.starts_with("END "))
    {
        return None;
    }
    let bytes = &text.as_bytes()[..text.len().min(opener.end + MAX_KEY_BYTES)];
    let (mut lines, mut at, mut last) = (Vec::new(), opener.end, opener.end);
    while at < bytes.len() && at - last <= MAX_GAP_BYTES && !bytes[at..].starts_with(b"-----END") {
        let length = bytes[at..]
            .iter()
            .take_while(|byte| is_base64(**byte))
            .count();
        if length == 0 {
            // The letter of an escape such as `\n` is no part of a line.
            at += if matches!(bytes[at..], [b'\\', b'n' | b'r' | b't', ..]) {
                2
            } else {
                1
            };
            continue;
        }
        let end = at + length;
        // In a diff, this is the line's sign.
        at += usize::from(bytes[at] == b'+' && bytes[at - 1] == b'\n' && length % 2 == 1);
        let ends_line = bytes
            .get(end)
            .is_none_or(|next| b"\r\n\\\"'".contains(next));
        let is_last = !lines.is_empty() && ends_line && end - at >= MIN_LAST_LINE_BYTES;
        if end - at >= MIN_LINE_BYTES || is_last {
            lines.push(at..end);
            last = end;
        }
        at = end;
    }
    Some(Body {
        lines,
        is_open: at == text.len(),
    })
}

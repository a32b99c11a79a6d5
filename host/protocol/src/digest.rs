//! Short names for long texts.

/// A short name that stands for `text`: 128 bits of its SHA-256.
pub fn digest(text: &str) -> String {
    let digest = ring::digest::digest(&ring::digest::SHA256, text.as_bytes());
    crate::text::hex(&digest.as_ref()[..16])
}

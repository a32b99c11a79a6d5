//! What passes through a channel: three texts. A request is an id, a folder and a patch; its answer
//! is that id, a verdict and what to print.
//!
//! A record stands between two NULs and states its lengths. So one that a killed program left
//! unfinished is recognised, and does not spoil the next.

/// As large as the largest file that can be edited.
pub(super) const MAX_PATCH_BYTES: usize = 16 << 20;
/// With room for the folder.
pub(super) const MAX_BYTES: u64 = MAX_PATCH_BYTES as u64 + (256 << 10);
pub(super) const END: u8 = 0;
pub(super) const APPLIED: &str = "applied";
pub(super) const REFUSED: &str = "refused";

pub(super) fn encode(texts: [&str; 3]) -> Vec<u8> {
    let texts = texts.map(|text| text.replace('\0', " "));
    let fields = texts.map(|text| format!("{}:{text}", text.len()));
    format!("\0{}\0", fields.concat()).into_bytes()
}

/// `bytes` reach up to and including a NUL.
pub(super) fn decode(bytes: &[u8]) -> Option<[String; 3]> {
    let mut rest = str::from_utf8(bytes).ok()?;
    let mut field = || {
        let (length, after) = rest.split_once(':')?;
        let (text, after) = after.split_at_checked(length.parse().ok()?)?;
        rest = after;
        Some(text.to_owned())
    };
    let texts = [field()?, field()?, field()?];
    (rest == "\0").then_some(texts)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn a_record_that_was_cut_off_is_passed_over(
            first in prop::array::uniform3("[0-9:é\n]{0,12}"),
            second in prop::array::uniform3("[0-9:é\n]{0,12}"),
            cut: prop::sample::Index,
        ) {
            let mut stream = encode(first.each_ref().map(String::as_str));
            stream.truncate(cut.index(stream.len() - 1));
            stream.extend(encode(second.each_ref().map(String::as_str)));
            let records = stream.split_inclusive(|byte| *byte == END).filter_map(decode);
            prop_assert_eq!(Vec::from_iter(records), [second]);
        }
    }
}

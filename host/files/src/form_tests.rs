use proptest::prelude::*;

use super::{Utf16, saved_like};
use crate::Fault;
use crate::testing::seeded;

#[test]
fn a_replaced_file_keeps_its_endings_and_its_mark() {
    for (old, text, saved) in [
        ("a\r\nb\r\n", "a\nc\nd", "a\r\nc\r\nd"),
        ("a\r\nb\r\n", "a\r\nc\n", "a\r\nc\r\n"),
        ("a\rb\r", "a\nc\n", "a\rc\r"),
        ("a\nb\n", "a\r\nc\r\n", "a\r\nc\r\n"),
        ("a\nb\r\nc\r\n", "x\na\nb\nc\n", "x\na\nb\r\nc\r\n"),
        ("1%\r2%\nb\n", "1%\r2%\nc\n", "1%\r2%\nc\n"),
        ("\u{feff}a\n", "b\n", "\u{feff}b\n"),
        ("\u{feff}a\r\n", "\u{feff}b\n", "\u{feff}b\r\n"),
        ("\0\r\n", "b\n", "b\n"),
    ] {
        assert_eq!(saved_like(old.as_bytes(), text).unwrap(), saved.as_bytes());
    }
}

#[test]
fn characters_that_a_read_could_not_show_are_not_written_over() {
    let saved = saved_like(b"caf\xe9\n", "caf\u{fffd}s\n");
    assert!(matches!(saved, Err(Fault::Lossy)));
    let saved = saved_like(b"\xff\xfe\x00\xd8a\0", "\u{fffd}b");
    assert!(matches!(saved, Err(Fault::BrokenUtf16)));
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn writing_back_what_was_read_changes_nothing(
        text in "([abé字 ]{0,3}\r?\n){0,8}[ab]?", mark in "\u{feff}?", width in 0..3,
    ) {
        let old = match width {
            0 => format!("{mark}{text}").into_bytes(),
            1 => Utf16::Little.encode(&format!("\u{feff}{text}")),
            _ => Utf16::Big.encode(&format!("\u{feff}{text}")),
        };
        prop_assert_eq!(&saved_like(&old, &text).unwrap(), &old);
        prop_assert_eq!(&saved_like(&old, &text.replace('\r', "")).unwrap(), &old);
    }
}

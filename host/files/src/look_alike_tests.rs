use proptest::prelude::*;

use super::{Folded, restored};
use crate::paths::names::look_alike;
use crate::testing::seeded;

#[test]
fn what_is_carried_over_keeps_the_characters_of_the_file() {
    for (real, new, expected) in [
        (
            "It’s “done” in 2 days",
            "It's \"done\" in 3 days",
            "It’s “done” in 3 days",
        ),
        (
            "“done” now",
            "\"new\" and \"done\" now",
            "\"new\" and “done” now",
        ),
        (
            "title: “Old”",
            "title: \"A whole new name\"",
            "title: “A whole new name”",
        ),
        (
            "say(\"a “b”\")",
            "say(\"a “c”\", \"d\")",
            "say(\"a “c”\", \"d\")",
        ),
        ("say(\"a “b” c\")", "say(\"a \"b\" d\")", "say(\"a “b” d\")"),
        (
            "in 2\u{a0}days – or so",
            "in 3 days - or so",
            "in 3\u{a0}days – or so",
        ),
        ("cafe\u{301} 1", "le café 2", "le cafe\u{301} 2"),
        (
            "we don’t know it yet",
            "as of today, we\ndon't know\nit",
            "as of today, we\ndon’t know\nit",
        ),
    ] {
        assert_eq!(restored(&look_alike(real), real, new), expected);
    }
}

#[test]
fn new_code_gets_no_typographic_quote() {
    for (real, new) in [
        ("# the “foo” option", "get(\"foo\")"),
        ("print(\"it’s\", a, b)", "print('x', a, b)"),
        ("\"a\" “b”", "\"a\""),
    ] {
        assert_eq!(restored(&look_alike(real), real, new), new);
    }
    let real = "# the “foo” option";
    let new = "x = get(\"foo\")\n# the \"foo\" setting";
    let expected = "x = get(\"foo\")\n# the “foo” setting";
    assert_eq!(restored(&look_alike(real), real, new), expected);
}

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn the_new_text_still_looks_as_it_was_written(
        real in "[ab’“”'\"– \u{a0}\u{200b}\u{301}\n]{0,20}", new in "[ab'\"’ \n-]{0,20}",
    ) {
        let typed = look_alike(&real);
        prop_assert_eq!(look_alike(&restored(&typed, &real, &new)), look_alike(&new));
        let folded = Folded::new(&real);
        for (end, _) in folded.text.char_indices() {
            _ = folded.source(0..end);
        }
    }

    #[test]
    fn a_line_that_only_grows_keeps_all_that_it_had(real in "[ab’“”'\"– \u{a0}]{1,30}") {
        let typed = look_alike(&real);
        let new = format!("start {typed} end");
        prop_assume!(!real.trim().is_empty());
        prop_assert_eq!(restored(&typed, &real, &new), format!("start {real} end"));
    }
}

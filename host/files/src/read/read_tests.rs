use std::io::BufReader;

use proptest::prelude::*;

use crate::testing::{Project, assert_fault, far_off, seeded};
use crate::*;

const WHOLE: Span = Span {
    first: 1,
    last: None,
    max_bytes: 1 << 20,
};

fn text(project: &Project, path: &str, span: Span) -> Text {
    match read(&project.scope(), path, span, far_off())
        .unwrap()
        .content
    {
        Content::Text(text) => text,
        other => panic!("{other:?}"),
    }
}

#[test]
fn byte_order_marks_are_decoded_and_bad_bytes_flagged() {
    let project = Project::new(&[("bom", "\u{feff}é\n")]);
    project.write("utf16", b"\xff\xfe\xe9\0\n\0");
    project.write("latin1", b"\xe9\n");
    for (path, expected) in [("bom", "é\n"), ("utf16", "é\n"), ("latin1", "\u{fffd}\n")] {
        let found = text(&project, path, WHOLE);
        assert_eq!(
            (found.text.as_str(), found.bad_bytes),
            (expected, path == "latin1")
        );
    }
}

#[test]
fn lines_may_end_in_cr_alone() {
    let project = Project::new(&[("mac", "a\rb\rc\r")]);
    let found = text(&project, "mac", Span { first: 2, ..WHOLE });
    assert_eq!(
        (found.text.as_str(), found.total_lines),
        ("b\nc\n", Some(3))
    );
}

#[test]
fn a_missing_file_names_its_neighbours_but_no_hidden_one() {
    let project = Project::new(&[("src/a.rs", ""), ("src/Reader.rs", ""), ("src/.env", "")]);
    assert_fault!(
        read(&project.scope(), "src/reeder.rs", WHOLE, far_off()),
        Fault::NotFound { folder, near } if folder == "src" && near == ["Reader.rs", "a.rs"]
    );
}

#[test]
fn globs_ignore_case_and_take_brackets_literally() {
    let project = Project::new(&[
        ("app/[id]/Page.TSX", ""),
        ("app/i/page.tsx", ""),
        ("app/.env", ""),
        ("app/x", ""),
    ]);
    let paths = |pattern| {
        expand_glob(&project.scope(), pattern)
            .unwrap()
            .map(|found| found.paths)
    };
    assert_eq!(paths("**/[id]/*.tsx").unwrap(), ["app/[id]/Page.TSX"]);
    assert_eq!(paths("app/*").unwrap(), ["app/x"]);
    assert_eq!(paths("app/?/*").unwrap(), ["app/i/page.tsx"]);
    assert_eq!(paths("app/[id]/Page.TSX"), None);
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn a_span_is_the_same_however_the_stream_is_split(
        source in "[aあ\n]{0,40}", first in 1..8u64, length in 0..8u64, max_bytes in 1..40usize, block in 1..9usize,
    ) {
        let span = Span { first, last: Some(first + length), max_bytes };
        let reader = BufReader::with_capacity(block, source.as_bytes());
        let found = super::lines::take(reader, b'\n', span, source.len() as u64, far_off(), None).unwrap();
        let wanted: String = source.split_inclusive('\n').skip(first as usize - 1).take(length as usize + 1).collect();
        prop_assert!(wanted.starts_with(&found.text) && found.text.len() <= max_bytes && !found.bad_bytes);
        prop_assert_eq!(found.more, wanted.len() > max_bytes);
        prop_assert_eq!(found.line_cut, found.more && !found.text.ends_with('\n'));
        prop_assert_eq!(found.total_lines, Some(source.lines().count() as u64));
    }
}

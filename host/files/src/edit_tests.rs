use crate::testing::{Project, assert_fault, make};
use crate::*;

fn replace(old: &str, new: &str, all: bool) -> Edit {
    Edit::Replace {
        old: old.into(),
        new: new.into(),
        all,
    }
}

fn range(first: usize, last: usize, old: &str, new: &str) -> Edit {
    Edit::Range {
        first,
        last,
        old: old.into(),
        new: new.into(),
    }
}

fn edited(before: &str, edits: &[Edit]) -> Result<String, FileError> {
    let project = Project::new(&[("f", before)]);
    make(plan_edit(&project.scope(), "f", edits).map(|(plan, _)| plan)).map(|_| project.text("f"))
}

#[test]
fn edits_are_literal_and_see_each_other() {
    let edits = [
        replace("a", "$$100\n$1", false),
        range(3, 3, "b\n", "\\n\n"),
        replace("c", "d", true),
    ];
    assert_eq!(edited("a\nb\nc c", &edits).unwrap(), "$$100\n$1\n\\n\nd d");
}

#[test]
fn line_endings_follow_the_file_unless_they_are_the_point() {
    assert_eq!(
        edited("\u{feff}a\r\nb\r\nc\n", &[replace("a\nb", "x\ny", false)]).unwrap(),
        "\u{feff}x\r\ny\r\nc\n"
    );
    assert_eq!(
        edited("a\r\nb\r\n", &[replace("\nb", "", false)]).unwrap(),
        "a\r\n"
    );
    assert_eq!(
        edited("a\r\nb\r\n", &[range(2, 2, "b\n", "c\n")]).unwrap(),
        "a\r\nc\r\n"
    );
    assert_eq!(
        edited("a\r\nb\r\n", &[replace("\r\n", "\n", true)]).unwrap(),
        "a\nb\n"
    );
    assert_eq!(
        edited("a\nb\n", &[replace("a\r\n", "c\r\n", false)]).unwrap(),
        "c\nb\n"
    );
    assert_eq!(
        edited("a\rb\r", &[replace("a\nb", "c\nd", false)]).unwrap(),
        "c\rd\r"
    );
}

#[test]
fn context_keeps_its_own_line_endings() {
    assert_eq!(
        edited("a\r\nb\nc\nd\n", &[replace("b\nc\nd", "b\nx\nd", false)]).unwrap(),
        "a\r\nb\nx\nd\n"
    );
}

#[test]
fn a_miss_by_white_space_alone_is_named() {
    assert_fault!(edited("a \n\tb\n", &[replace("a\n  b", "c", false)]), Fault::NoMatch { miss, .. } if miss.by_spacing);
}

#[test]
fn an_unclear_edit_is_refused() {
    assert_fault!(edited("a\nb\na\n", &[replace("a", "c", false)]), Fault::Ambiguous { lines, .. } if lines == [1, 3]);
    assert_fault!(
        edited("aaa", &[replace("aa", "c", false)]),
        Fault::Ambiguous { .. }
    );
    assert_fault!(edited("a\nb\n", &[range(1, 1, "b\n", "c\n")]), Fault::NoMatch { miss, .. } if miss.misplaced_at == Some(2));
    for edit in [
        replace("", "a", false),
        replace("a", "a", false),
        range(0, 1, "a", "b"),
        range(1, 2, "a", "b"),
    ] {
        assert_fault!(edited("a\n", &[edit]), Fault::BadEdit { .. });
    }
    assert_fault!(
        edited(&"a".repeat(5000), &[replace("a", &"b".repeat(5000), true)]),
        Fault::TooLarge { .. }
    );
}

#[test]
fn a_recursive_delete_stops_at_a_hidden_file() {
    let project = Project::new(&[("app/a", ""), ("app/deep/.env", "")]);
    assert_fault!(plan_delete(&project.scope(), "app", false), Fault::NotEmpty);
    assert_fault!(plan_delete(&project.scope(), "app", true), Fault::Hidden);
}

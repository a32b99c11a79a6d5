use proptest::prelude::*;

use super::{Operation, updated};
use crate::testing::{Project, assert_fault, seeded};
use crate::*;

fn update(before: impl AsRef<[u8]>, chunks: &str) -> Result<Vec<u8>, FileError> {
    let patch = Patch::parse(&format!(
        "*** Begin Patch\n*** Update File: f\n{chunks}\n*** End Patch"
    ))
    .unwrap();
    let [Operation::Update { chunks, .. }] = &patch.operations[..] else {
        panic!("{patch:?}")
    };
    updated(before.as_ref(), chunks, false, &Default::default()).map_err(|fault| fault.at("f"))
}

#[track_caller]
fn check(before: &str, chunks: &str, after: &str) {
    assert_eq!(
        String::from_utf8(update(before, chunks).unwrap()).unwrap(),
        after
    );
}

#[test]
fn untouched_bytes_stay() {
    check(
        "a\r\nb\nc\rd\r\n",
        " b\n-c\n+x\n+y",
        "a\r\nb\nx\r\ny\r\nd\r\n",
    );
    check("\u{feff}a\nb\n", "-a\n+x", "\u{feff}x\nb\n");
    check("\n\u{feff}b\n", "-", "\u{feff}b\n");
    check("a\nb", "-a\n+x", "x\nb");
    check("a\nb", "-b\n+x\n+y", "a\nx\ny");
    check("a", "+b", "a\nb");
    check("", "+a", "a\n");
    check("a", "-a", "");
    check(
        "  say(“hi”) \nb\n",
        " say(\"hi\")\n-b\n+c",
        "  say(“hi”) \nc\n",
    );
    assert_eq!(
        update(b"caf\xe9\nb\n", " caf\u{fffd}\n-b\n+c").unwrap(),
        b"caf\xe9\nc\n"
    );
}

#[test]
fn what_would_be_damaged_is_refused() {
    assert_fault!(
        update(b"caf\xe9\n", "-caf\u{fffd}\n+caf\u{fffd}s"),
        Fault::Lossy
    );
    assert_fault!(update(b"caf\xe9\n", "+é"), Fault::OtherEncoding);
    assert_fault!(update(b"a\0", "+b"), Fault::Binary);
}

#[test]
fn after_a_loose_match_new_lines_take_the_indentation_of_the_file() {
    for (unit, chunk, added) in [
        ("    ", "     c\n+    d", ">>d"),
        ("    ", " b\n     c\n+    d\n+e", ">>d\n>e"),
        ("    ", "     c\n+    d\n+        e\n+f", ">>d\n>>>e\n>f"),
        ("    ", "     c\n+    d\n+      e", ">>d\n>>>e"),
        (
            "  ",
            "         c\n+        d\n+\n+            e",
            ">>d\n\n>>>e",
        ),
        ("\t", "         c\n+            d\n+    e", ">>>d\n>e"),
        ("    ", " \t\tc\n+\t\t\td", ">>>d"),
        // The context lacks its leading space, and the new lines are right.
        (
            "    ",
            "    b\n        c\n+        d\n+            e",
            ">>d\n>>>e",
        ),
        (
            "  ",
            " \u{a0}\u{a0}\u{a0}\u{a0}c\n+    d\n+     e",
            ">>d\n>> e",
        ),
    ] {
        let file = "a\n>b\n>>c\n";
        let after = format!("{file}{added}\n");
        check(&file.replace('>', unit), chunk, &after.replace('>', unit));
    }
}

#[test]
fn indentation_that_is_in_doubt_is_refused() {
    for chunk in [
        "     c\n+        d",
        " b\n c\n+d",
        "     c\n+    d\n+       e",
        "        c\n+           d",
    ] {
        assert_fault!(
            update("a\n    b\n        c\n", chunk),
            Fault::NoMatch { miss, .. } if miss.by_spacing
        );
    }
    check("a\n    b\n", "     b\n+\t c", "a\n    b\n\t c\n");
}

#[test]
fn anchors_narrow_the_place() {
    let classes = "class A:\n  def f():\n    x\nclass B:\n  def f():\n    x\n    y\n";
    let in_b = |text: &str| classes.replace("    x\n    y\n", text);
    check(
        classes,
        "@@ class B:\n@@ def f():\n-    x\n+    z",
        &in_b("    z\n    y\n"),
    );
    check(classes, "@@ class B\n-    x", &in_b("    y\n"));
    check(
        classes,
        "@@ class B:\n class B:\n   def f():\n-    x",
        &in_b("    y\n"),
    );
    check(
        classes,
        "@@ class B:\n-    x\n@@ class B:\n-    y",
        &in_b(""),
    );
    check(
        classes,
        "@@ class A:\n-    x",
        &classes.replacen("    x\n", "", 1),
    );
    check(
        classes,
        "@@ class A:\n@@   def f():\n   def f():\n-    x\n+    z",
        &classes.replacen("    x\n", "    z\n", 1),
    );
    check("a\na\nb\n", "@@ a\n-a\n+x", "a\nx\nb\n");
    check("a\nb\n\nc\n", "@@ a\n+x\n", "a\nx\nb\n\nc\n");
    check("a\nb\n", "@@\n+z\n@@\n-a\n+x", "x\nb\nz\n");
    assert_fault!(update(classes, "@@ class\n-    x"), Fault::Ambiguous { lines, .. } if lines == [1, 4]);
    assert_fault!(update(classes, "@@ class C\n+x"), Fault::NoMatch { miss, .. } if miss.is_anchor);
}

#[test]
fn chunks_without_an_anchor_must_fit_in_one_way() {
    assert_fault!(update("x\na\nx\n", "-x\n+y"), Fault::Ambiguous { part: 1, lines } if lines == [1, 3]);
    check("x\na\nx\n", "-x\n+y\n@@\n-a\n+b", "y\nb\nx\n");
    check("x\na\nx\n", "-a\n+b\n@@\n-x\n+y", "x\nb\ny\n");
    check("x\nx\n", "-x\n+1\n@@\n-x\n+2", "1\n2\n");
    check("x\na\nx\n", "-x\n+y\n*** End of File", "x\na\ny\n");
    check(" x\nx\n", "-x\n+y", " x\ny\n");
    assert_fault!(
        update("x\nx\nx\n", "-x\n+1\n@@\n-x\n+2"),
        Fault::Ambiguous { part: 2, .. }
    );
}

#[test]
fn a_blank_last_line_of_context_may_be_missing() {
    check("a\nb\n", "-b\n+c\n", "a\nc\n");
    check("a\nb\n", " b\n\n+c", "a\nb\nc\n");
}

#[test]
fn of_a_flood_of_blank_lines_as_many_count_as_the_file_has() {
    let flood = "\n".repeat(100_000);
    check("a\n\n \nb\n", &format!(" a{flood}+c"), "a\n\n \nc\nb\n");
    check(
        &format!("a\n\nb{flood}"),
        &format!(" a{flood}+c"),
        &format!("a\n\nc\nb{flood}"),
    );
    check("a\n\n\nb\n", &format!("@@ a\n a{flood}+c"), "a\n\n\nc\nb\n");
    check("a\n\n", &format!("-a\n+c{flood}*** End of File"), "c\n\n");
    assert_fault!(update("a\n", &format!("-b{flood}")), Fault::NoMatch { .. });
}

#[test]
fn a_miss_shows_the_closest_lines() {
    let file = "use x;\nfn total() {\n    a + b\n}\n";
    assert_fault!(
        update(file, " fn total() {\n-    a - b\n+    c"),
        Fault::NoMatch { miss, .. } if miss.closest[..2] == [(2, "fn total() {".into()), (3, "    a + b".into())]
    );
    assert_fault!(update(file, "-fn totals( ) {"), Fault::NoMatch { miss, .. } if miss.closest[0].0 == 2);
    assert_fault!(update(file, "-use x;\n@@\n-use x;"), Fault::NoMatch { part: 2, miss } if miss.misplaced_at == Some(1));
}

#[test]
fn chunks_out_of_order_apply_only_if_each_fits_one_place() {
    let file = "def a():\n  one\ndef b():\n  one\nend\n";
    let both = "@@ def b():\n-  one\n+  B\n@@ def a():\n-  one\n+  A";
    assert_eq!(
        update(file, both).ok().as_deref(),
        Some("def a():\n  A\ndef b():\n  B\nend\n".as_bytes())
    );
    for unclear in [
        "-end\n@@\n-  one",
        "-end\n@@   one\n+  two",
        " def b():\n-  one\n@@\n-def b():",
    ] {
        assert_fault!(update(file, unclear), Fault::NoMatch { part: 2, .. });
    }
}

#[test]
fn a_malformed_patch_names_its_line() {
    for (body, line, problem) in [
        ("", 3, Problem::NoOperations),
        ("*** Rename File: a", 2, Problem::BadHeader),
        ("*** Add File: ", 2, Problem::NoPath),
        ("*** Add File: a\n+x\n\n+y", 4, Problem::BadAddLine),
        ("*** Update File: a", 2, Problem::EmptyUpdate),
        ("*** Update File: a\n@@ f", 3, Problem::EmptyChunk),
        (
            "*** Update File: a\n-x\n\\ No newline at end of file",
            4,
            Problem::BadChunkLine,
        ),
        (
            "*** Update File: a\n-x\n*** End of File\n+y",
            5,
            Problem::AfterEndOfFile,
        ),
    ] {
        assert_eq!(
            Patch::parse(&format!("*** Begin Patch\n{body}\n*** End Patch")),
            Err(PatchError { line, problem })
        );
    }
    assert_eq!(
        Patch::parse("```\n*** Begin Patch").unwrap_err().problem,
        Problem::NoBegin
    );
    assert_eq!(
        Patch::parse("*** Begin Patch\n*** Delete File: a")
            .unwrap_err()
            .problem,
        Problem::NoEnd
    );
    assert!(
        Patch::parse(
            "<<'EOF'\r\n*** Begin Patch\r\n*** Delete File: a\r\n*** End Patch\r\nEOF\r\n"
        )
        .is_ok()
    );
}

#[test]
fn each_operation_needs_its_own_capability() {
    let project = Project::new(&[("a", "1\n"), ("b", "2\n")]);
    let needs = |operations| {
        let Needs {
            create,
            edit,
            moves,
            delete,
        } = project.plan(operations).unwrap().needs;
        [create, edit, moves, delete].map(u8::from)
    };
    assert_eq!(needs("*** Add File: d/c\n+x"), [1, 0, 0, 0]);
    assert_eq!(needs("*** Add File: a\n+x"), [1, 1, 0, 0]);
    assert_eq!(needs("*** Update File: a\n*** Move to: c"), [0, 0, 1, 0]);
    assert_eq!(
        needs("*** Update File: a\n*** Move to: c\n@@\n 1"),
        [0, 0, 1, 0]
    );
    assert_eq!(needs("*** Update File: a\n*** Move to: b"), [0, 1, 1, 0]);
    assert_eq!(
        needs("*** Update File: a\n*** Move to: ./a\n-1\n+3"),
        [0, 1, 0, 0]
    );
    assert_eq!(needs("*** Delete File: a"), [0, 0, 0, 1]);
    assert_fault!(
        project.plan("*** Update File: a\n*** Move to: .env"),
        Fault::Hidden
    );
}

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn no_patch_panics(
        lines in prop::collection::vec("(\\*\\*\\* (Update File: f|Add File: g|Move to: h|End of File)|@@|@@ [ab\u{200b}]|[ +-][ab é]?|\\PC{0,3})", 0..10),
        file in "[ab é\r\n]{0,12}",
    ) {
        let text = format!("*** Begin Patch\n*** Update File: f\n{}\n*** End Patch", lines.join("\n"));
        match Patch::parse(&text) {
            Err(error) => prop_assert!((1..=text.lines().count()).contains(&error.line)),
            Ok(patch) => for operation in patch.operations {
                if let Operation::Update { chunks, .. } = operation {
                    _ = updated(file.as_bytes(), &chunks, true, &Default::default());
                }
            },
        }
    }

    #[test]
    fn a_diff_of_two_files_turns_one_into_the_other(
        lines in prop::collection::vec(("[ +-]", "[ -~é]{0,6}"), 1..30), ending in "\r?\n", final_ending: bool,
    ) {
        let numbered = || lines.iter().enumerate().map(|(index, (sign, text))| (sign, format!("{index}:{text}")));
        let side = |without: &str| {
            let kept = numbered().filter(|(sign, _)| *sign != without);
            let rest: String = kept.map(|(_, text)| format!("{ending}{text}")).collect();
            format!("first{ending}second{rest}{}", if final_ending { &ending } else { "" })
        };
        let chunk: Vec<_> = numbered().map(|(sign, text)| format!("{sign}{text}")).collect();
        prop_assert_eq!(update(side("+"), &chunk.join("\n")).unwrap(), side("-").into_bytes());
    }
}

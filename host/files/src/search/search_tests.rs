use std::time::{Duration, Instant};

use crate::testing::{Project, assert_fault, far_off};
use crate::*;

fn contents(pattern: &str) -> Search {
    Search {
        target: Target::Contents,
        pattern: pattern.to_owned(),
        is_regex: true,
        case_sensitive: true,
        path: None,
        glob: None,
        skip_folders: Vec::new(),
        output_folders: Vec::new(),
        dot_files: true,
        honour_ignore_files: true,
        before: 0,
        after: 0,
        max_matches: 100,
        max_per_file: None,
        deadline: far_off(),
    }
}

fn paths(project: &Project, request: &Search) -> Vec<String> {
    search(&project.scope(), request)
        .unwrap()
        .hits
        .into_iter()
        .map(|hit| hit.path)
        .collect()
}

#[test]
fn ignored_files_can_be_searched_but_hidden_ones_never() {
    let names = [
        "a.rs",
        "out/b.rs",
        ".env",
        "secrets/c.rs",
        "home/d.rs",
        ".git/e.rs",
    ];
    let project = Project::new(&names.map(|name| (name, "needle\n")));
    project.write(".gitignore", "out/\n");
    assert_eq!(
        paths(
            &project,
            &Search {
                glob: Some("**".into()),
                ..contents("needle")
            }
        ),
        ["a.rs"]
    );
    let everything = Search {
        honour_ignore_files: false,
        ..contents("needle")
    };
    assert_eq!(paths(&project, &everything), ["a.rs", "out/b.rs"]);
    assert_eq!(
        paths(
            &project,
            &Search {
                target: Target::Names,
                ..contents("env|rs")
            }
        ),
        ["a.rs"]
    );
    assert_fault!(
        search(
            &project.scope(),
            &Search {
                path: Some(".env".into()),
                ..everything
            }
        ),
        Fault::Hidden
    );
}

#[test]
fn a_line_matches_however_the_file_was_saved() {
    let project = Project::new(&[
        ("crlf", "end\r\nx\r\n"),
        ("bom", "\u{feff}end\n"),
        ("nfd", "cafe\u{301}\n"),
    ]);
    project.write("utf16", b"\xff\xfee\0n\0d\0");
    assert_eq!(
        paths(&project, &contents("^end$")),
        ["bom", "crlf", "utf16"]
    );
    assert_eq!(
        paths(
            &project,
            &Search {
                is_regex: false,
                ..contents("caf\u{e9}")
            }
        ),
        ["nfd"]
    );
}

#[test]
fn lines_may_end_in_cr_alone() {
    let project = Project::new(&[("mac", "a\rend\rb\r")]);
    let hits = search(&project.scope(), &contents("^end$")).unwrap().hits;
    assert_eq!(
        Vec::from_iter(hits.iter().map(|hit| (hit.line, &*hit.text))),
        [(Some(2), "end")]
    );
}

#[test]
fn a_long_line_is_shown_around_its_match() {
    let project = Project::new(&[(
        "min.js",
        &format!("{}needle{}", "あ".repeat(900), "b".repeat(900)),
    )]);
    let text = search(&project.scope(), &contents("needle"))
        .unwrap()
        .hits
        .remove(0)
        .text;
    assert!(
        text.starts_with("…あ") && text.contains("needle") && text.ends_with("b…"),
        "{text}"
    );
}

#[test]
fn the_caps_are_for_the_whole_search() {
    let project = Project::new(&[("a", "x\nx\n"), ("b", "x\nx\n")]);
    let outcome = |request| {
        search(&project.scope(), &request)
            .map(|found| (found.hits.len(), found.cut))
            .unwrap()
    };
    assert_eq!(
        outcome(Search {
            max_matches: 4,
            ..contents("x")
        }),
        (4, None)
    );
    assert_eq!(
        outcome(Search {
            max_matches: 3,
            ..contents("x")
        }),
        (3, Some(Cut::Matches))
    );
    assert_eq!(
        outcome(Search {
            max_per_file: Some(1),
            ..contents("x")
        }),
        (2, None)
    );
    let deadline = Instant::now() - Duration::from_millis(1);
    assert_eq!(
        outcome(Search {
            deadline,
            ..contents("x")
        }),
        (0, Some(Cut::Time))
    );
}

use std::fs;

use super::layout::Access;
use super::*;
use crate::testing::Bench;

fn sandbox(bench: &Bench, folder: &str) -> Sandbox {
    fs::create_dir_all(bench.path(folder)).unwrap();
    Sandbox {
        folder: bench.path(folder),
        folder_writable: true,
        network: Network::Open,
        ..Sandbox::default()
    }
}

/// The rules, by path from the bench's folder.
fn rules(bench: &Bench, sandbox: &Sandbox) -> Vec<(String, Access)> {
    let environment = Environment::from_iter([("HOME", bench.path("home"))]);
    let layout = Layout::new(sandbox, &environment).unwrap();
    let relative =
        |path: PathBuf| Some(path.strip_prefix(bench.path("")).ok()?.to_str()?.to_owned());
    layout
        .rules
        .into_iter()
        .filter_map(|(path, access)| Some((relative(path)?, access)))
        .collect()
}

#[tokio::test]
async fn folders_above_a_hidden_one_are_pinned_and_a_worktree_inside_it_shows() {
    let bench = Bench::new();
    let hidden = vec![bench.path("home/.local/own")];
    let worktree = Sandbox {
        hidden: hidden.clone(),
        shown: Some(bench.path("home/.local/own/tree")),
        ..sandbox(&bench, "home/.local/own/tree")
    };
    let expected = [
        ("home/.local/own".into(), Access::None),
        ("home/.local/own/tree".into(), Access::Write),
    ];
    assert_eq!(rules(&bench, &worktree), expected);
    let home = Sandbox {
        hidden,
        writable: vec!["~/.local/own/tree".into()],
        ..sandbox(&bench, "home")
    };
    let expected = [
        ("home".into(), Access::Write),
        ("home/.local".into(), Access::Write),
        expected[0].clone(),
    ];
    assert_eq!(rules(&bench, &home), expected);
}

#[tokio::test]
async fn links_that_a_command_can_make_widen_nothing() {
    let bench = Bench::new();
    let mut confined = sandbox(&bench, "project");
    for folder in [
        "other/.git/worktrees/w",
        "other/.git/objects",
        "home/.cache",
    ] {
        fs::create_dir_all(bench.path(folder)).unwrap();
    }
    fs::write(bench.path("other/.git/HEAD"), "").unwrap();
    fs::write(
        bench.path("project/.git"),
        "gitdir: ../other/.git/worktrees/w\n",
    )
    .unwrap();
    fs::write(bench.path("other/.git/worktrees/w/gitdir"), "../../HEAD\n").unwrap();
    std::os::unix::fs::symlink(bench.path("other"), bench.path("home/.cache/tool")).unwrap();
    confined.writable = vec![
        "~/.cache".into(),
        "~/.cache/tool".into(),
        "~/missing".into(),
    ];
    let mut expected = vec![
        ("home/.cache".into(), Access::Write),
        ("project".into(), Access::Write),
    ];
    assert_eq!(rules(&bench, &confined), expected);

    fs::write(
        bench.path("other/.git/worktrees/w/gitdir"),
        "../../../../project/.git\n",
    )
    .unwrap();
    expected.insert(1, ("other/.git".into(), Access::Write));
    assert_eq!(rules(&bench, &confined), expected);
}

#[tokio::test]
async fn only_an_error_message_reads_as_a_denial() {
    let online = sandbox(&Bench::new(), "project");
    let offline = Sandbox {
        network: Network::Cut,
        ..online.clone()
    };
    let no_host = "curl: (6) Could not resolve host: example.com\n";
    assert_eq!(
        [online.denial(no_host), offline.denial(no_host)],
        [None, Some(Denial::Network)]
    );
    assert_eq!(
        offline.denial("connect(filePermissions, FileNotFound, numberOfSockets)"),
        None
    );
}

#[test]
fn a_seatbelt_profile_takes_paths_as_parameters() {
    let rules = [
        ("/a \"b\")".into(), Access::Write),
        ("/a \"b\")/own".into(), Access::None),
    ];
    let mut launch = Launch::new(
        "/bin/zsh".into(),
        vec!["-c".into()],
        "/".into(),
        Environment::default(),
    );
    let layout = Layout {
        rules: rules.into(),
        pins: ["/pinned".into()].into(),
        network: Network::Shared(Loopback::default()),
        ..Layout::default()
    };
    seatbelt::wrap(
        "/usr/bin/sandbox-exec".as_ref(),
        &layout,
        &mut launch,
        Wiring::Merged,
    )
    .unwrap();
    let profile = launch.args.remove(4).into_string().unwrap();
    assert_eq!(
        launch.args,
        [
            "-DP0=/a \"b\")",
            "-DP1=/a \"b\")/own",
            "-DP2=/pinned",
            "-p",
            "--",
            "/bin/zsh",
            "-c"
        ]
    );
    let at = |rule: &str| profile.find(rule).unwrap();
    assert!(
        at(r#"(allow file-read* file-write* (subpath (param "P0")))"#)
            < at(r#"(deny file-read* file-write* (subpath (param "P1")))"#)
    );
    assert!(
        at(r#"(remote ip "localhost:*")"#)
            < at(r#"(deny file-write-unlink (literal (param "P2")))"#)
    );
    assert!(!profile.contains("*:*") && !profile.contains("/a "));
    assert_eq!(profile.matches('(').count(), profile.matches(')').count());
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_kernel_that_refuses_is_quoted() {
    let bench = Bench::new();
    let program = bench.path("bwrap");
    // Written by another process, so that no fork of this one holds the file open for writing.
    let write = "printf '#!/bin/sh\\necho no user namespaces >&2; exit 1' > bwrap; chmod +x bwrap";
    bench.run(&bench.spec(write)).await;
    let refusal = trial(&program, &Environment::inherited())
        .await
        .unwrap_err()
        .to_string();
    assert_eq!(
        refusal,
        "bubblewrap does not work on this computer: no user namespaces"
    );
}

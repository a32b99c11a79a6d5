use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::Dialect::{self, Cmd, Posix, PowerShell};

fn offered_prefix(command: &str, dialect: Dialect) -> Option<String> {
    let words = simple_words(command, dialect)?;
    Some(words[..prefixed(&words)?.length].join(" "))
}

fn matches_prefix(command: &str, prefix: &str, dialect: Dialect) -> bool {
    let prefix = simple_words(prefix, dialect).unwrap();
    simple_words(command, dialect).is_some_and(|words| words.starts_with(&prefix))
}

#[test]
fn offers_a_prefix_that_says_what_is_allowed() {
    for (command, prefix) in [
        ("cargo test -p api", Some("cargo test")),
        (
            "cargo clippy --all-targets -- -D warnings",
            Some("cargo clippy"),
        ),
        ("npm run build -- --watch", Some("npm run build")),
        ("npm run test:unit", Some("npm run test:unit")),
        ("npm test\n", Some("npm test")),
        ("python3.12 -m pytest -xq", Some("python3.12 -m pytest")),
        ("uv run pytest -k 'a or b'", Some("uv run pytest")),
        ("npx tsc --noEmit", Some("npx tsc")),
        ("node --test", Some("node --test")),
        ("go test -run=X -count 1 ./...", Some("go test")),
        ("make test -j 4 lint", Some("make test")),
        ("./gradlew build", Some("./gradlew build")),
        ("git diff --stat HEAD~1 -- src", Some("git diff")),
        ("git log -5 --format=%h", Some("git log")),
        ("git reset HEAD f", None),
        ("git checkout -b x", None),
        ("git clean -n", None),
        ("git push", None),
        ("git branch", None),
        ("cat README.md", None),
        ("gh repo view", None),
        ("aws s3 ls", None),
        ("tabhand config get", None),
        ("cargo run", None),
        ("npm run deploy", None),
        ("npm run build:publish", None),
        ("uv run python tool.py", None),
        ("git diff --output=f", None),
        ("git diff --outp f", None),
        ("git diff --ext-diff", None),
        ("git grep -nOvim x", None),
        ("git diff .e*", None),
        ("git diff ~/a", None),
        ("go test -exec x", None),
        ("go test --toolexec=x", None),
        ("cargo test --config x", None),
        ("npm test --script-shell=x", None),
        ("node --test --import x", None),
        ("pytest -p x", None),
        ("pytest --basetemp=src", None),
        ("pytest @more", None),
        ("make test CC=x", None),
        ("make test install", None),
        ("mvn test deploy", None),
        ("git -C other push", None),
        ("python -c 'print(1)'", None),
        ("uv run bash -c x", None),
        ("npm run", None),
        ("bash build.sh", None),
        ("/usr/bin/env ls", None),
        ("sudo ls", None),
        ("rm -rf build", None),
        (". ./x", None),
        ("A=1 ls", None),
        ("ls | wc", None),
        ("", None),
    ] {
        assert_eq!(
            offered_prefix(command, Posix).as_deref(),
            prefix,
            "{command}"
        );
    }
    assert_eq!(
        offered_prefix(r".\gradlew.bat test", PowerShell).unwrap(),
        r".\gradlew.bat test"
    );
}

#[test]
fn every_part_that_could_be_a_path_is_an_operand() {
    let words = simple_words("git show -s HEAD:.env --format=../a -- b,c", Posix).unwrap();
    assert_eq!(
        prefixed(&words).unwrap().operands,
        ["HEAD", ".env", "../a", "b", "c"]
    );
}

#[test]
fn a_prefix_matches_whole_words_of_simple_commands_only() {
    for dialect in [Posix, PowerShell, Cmd] {
        let matches = |rest: &str| matches_prefix(&format!("npm test{rest}"), "npm test", dialect);
        assert!(matches("") && matches("  -- --grep \"a b\" x@1/漢"));
        for rest in [
            "s",
            "; x",
            " && x",
            " || x",
            " | x",
            " & x",
            "\nx",
            "\rx",
            " > f",
            " < f",
            " 2>&1",
            " $(x)",
            " `x`",
            " \"$(x)\"",
            " \"`x`\"",
            " <(x)",
            " (x)",
            " {x}",
            " $X",
            " ${X@P}",
            " <<E\nE",
            " #\nx",
            " \"open",
            " $'\\''; x #'",
        ] {
            assert!(!matches(rest), "{dialect:?}: {rest}");
        }
    }
    for (rest, dialect) in [
        ("'a & x'", Cmd),
        ("%X%", Cmd),
        ("'a&x'", PowerShell),
        ("'a’; x ‘'", PowerShell),
        ("\\\"; x \\\"\"", PowerShell),
        ("@x", PowerShell),
    ] {
        assert!(
            !matches_prefix(&format!("npm test {rest}"), "npm test", dialect),
            "{rest}"
        );
    }
}

#[test]
fn only_a_search_that_found_nothing_is_benign() {
    let benign = |command, code, output| is_benign_exit(command, Posix, code, output);
    for command in [
        "rg x",
        "/bin/grep -r \"$x\" . 2>/dev/null",
        "git grep x",
        "cd a; ls | grep x;",
        "grep 'a&&b' f",
    ] {
        assert!(
            benign(command, 1, "") && !benign(command, 2, ""),
            "{command}"
        );
    }
    for command in [
        "false && rg x",
        "rg x || false",
        "rg x | false",
        "rg x; false",
        "git diff",
        "exit 1; rg x",
        "false # ; rg",
        "rgx",
    ] {
        assert!(!benign(command, 1, ""), "{command}");
    }
    assert!(!benign(
        "grep x < f",
        1,
        "/bin/bash: line 1: f: No such file or directory\n"
    ));
    assert!(is_benign_exit(
        "git log | Select-Object -First 3",
        PowerShell,
        -1,
        "commit"
    ));
    assert!(!is_benign_exit(
        "git diff --check | Select-Object -First 3",
        PowerShell,
        1,
        "x"
    ));
    assert!(is_benign_exit(r"C:\bin\RG.exe x", Cmd, 1, ""));
}

#[test]
fn recognises_a_patch_only_when_it_is_the_whole_command() {
    let patch = "*** Begin Patch\n*** Add File: a\n+$x && `y`\n EOF\n*** End Patch\n";
    let call = |folder: Option<&str>| {
        Some(PatchCall::Apply {
            folder: folder.map(Into::into),
            patch: patch.into(),
        })
    };
    for opener in [
        "apply_patch <<'EOF'",
        "applypatch<<\"EOF\"",
        "apply_patch << EOF",
        "apply_patch <<-EOF\r",
    ] {
        assert_eq!(
            patch_call(&format!("{opener}\n{patch}EOF\n")),
            call(None),
            "{opener}"
        );
    }
    assert_eq!(patch_call(&format!("apply_patch '{patch}'")), call(None));
    assert_eq!(
        patch_call(&format!("cd 'a b' && apply_patch <<EOF\n{patch}EOF")),
        call(Some("a b"))
    );
    assert_eq!(patch_call(patch), Some(PatchCall::Bare));
    for (before, after) in [
        ("ls; ", ""),
        ("cd a b && ", ""),
        ("cd $D && ", ""),
        ("", "\nls"),
        ("", "\ncat <<EOF\nEOF"),
        ("my_", ""),
    ] {
        assert_eq!(
            patch_call(&format!("{before}apply_patch <<EOF\n{patch}EOF{after}")),
            None
        );
    }
    assert_eq!(
        patch_call(&format!("apply_patch <<EOF && ls\n{patch}EOF")),
        None
    );
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn nothing_panics(command in "(cd |apply_patch|<<|EOF|npm |run |git diff |[ \n'\"\\\\$|;&é-]){0,12}", dialect in prop::sample::select(&[Posix, PowerShell, Cmd][..])) {
        patch_call(&command);
        is_benign_exit(&command, dialect, 1, &command);
        offered_prefix(&command, dialect);
    }

    #[cfg(unix)]
    #[test]
    fn a_real_shell_agrees_on_the_words_of_a_simple_command(rest in r#"([ab \\'"]|'[ab;|$\n]{0,3}'|"[ab;&'\\]{0,3}"|\\[;$\n]|[;$#]){0,7}"#) {
        let command = format!("printf '<%s>' first {rest}");
        if let Some(words) = simple_words(&command, Posix) {
            let printed = std::process::Command::new("bash").args(["-c", &command]).output().unwrap().stdout;
            let expected: String = words[2..].iter().map(|word| format!("<{word}>")).collect();
            prop_assert_eq!(String::from_utf8(printed).unwrap(), expected);
        }
    }
}

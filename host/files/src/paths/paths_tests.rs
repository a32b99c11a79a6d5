use super::names::caseless;
use super::{Last, windows};
use crate::testing::{Project, assert_fault};
use crate::*;

fn resolve(scope: &Scope, path: &str) -> Result<String, FileError> {
    scope
        .resolve(path, Last::CONTENT)
        .map(|place| scope.show(&place.path))
}

#[test]
fn nothing_leads_outside() {
    let project = Project::new(&[("src/a", ""), ("../project2/b", "")]);
    let scope = project.scope();
    assert_eq!(
        resolve(&scope, "src/../../project/./src/a").unwrap(),
        "src/a"
    );
    for path in [
        "..",
        "../new",
        "missing/../../new",
        "../project2/b",
        &slashed(&project.outer),
    ] {
        assert_fault!(resolve(&scope, path), Fault::Outside);
    }
    for path in ["", "a\0b", "src\nlib", &"a/".repeat(2049)] {
        assert_fault!(resolve(&scope, path), Fault::BadPath(_));
    }
    assert_fault!(
        resolve(
            &Scope::new(ScopeSpec {
                base: None,
                ..project.spec()
            }),
            "a"
        ),
        Fault::NoBase
    );
}

#[test]
fn hidden_and_own_files_are_refused_in_any_case() {
    let project = Project::new(&[
        (".env", ""),
        ("secrets/a/key", ""),
        ("home/config.toml", ""),
    ]);
    let scope = project.scope();
    for path in [
        ".env",
        ".ENV",
        "a/.env.local",
        "Secrets/a/key",
        "id_r\u{17f}a",
        ".e\u{200c}nv",
    ] {
        assert_fault!(resolve(&scope, path), Fault::Hidden);
    }
    for path in [
        "home",
        "HOME/config.toml",
        "home/worktrees/two/a",
        "home/worktrees/one/../x",
    ] {
        assert_fault!(resolve(&scope, path), Fault::Own);
    }
    for path in [".env.example", "homework", "home/worktrees/one/a"] {
        assert_eq!(resolve(&scope, path).unwrap(), path);
    }
}

#[test]
fn a_hidden_pattern_may_be_a_whole_path() {
    let project = Project::new(&[("notes/a", ""), ("docs/notes/a", "")]);
    let hidden = Hidden::new(&[slashed(&project.dir.join("notes"))]).unwrap();
    let scope = Scope::new(ScopeSpec {
        hidden,
        ..project.spec()
    });
    assert_fault!(resolve(&scope, "notes/a"), Fault::Hidden);
    assert!(resolve(&scope, "docs/notes/a").is_ok());
}

#[test]
fn the_inner_root_says_what_may_change() {
    let project = Project::new(&[("lib/vendor/a", "")]);
    let mut spec = project.spec();
    spec.roots.push(Root {
        path: project.dir.join("lib/vendor"),
        writable: false,
    });
    let scope = Scope::new(spec);
    assert!(plan_write(&scope, "lib/b", "", false).is_ok());
    assert_fault!(
        plan_write(&scope, "lib/vendor/b", "", false),
        Fault::ReadOnlyFolder
    );
    assert_fault!(
        plan_write(&scope, "lib/VENDOR/b", "", true),
        Fault::ReadOnlyFolder
    );
    assert_fault!(plan_delete(&scope, "lib", true), Fault::ReadOnlyFolder);
    assert_fault!(plan_delete(&scope, ".", true), Fault::IsRoot);
}

#[test]
fn a_look_alike_name_is_found_only_if_it_is_the_only_one() {
    let project = Project::new(&[
        ("cafe\u{301}/1.00\u{202f}PM.png", ""),
        ("a\u{a0}b", ""),
        ("a\u{2002}b", ""),
    ]);
    let scope = project.scope();
    assert_eq!(
        resolve(&scope, "caf\u{e9}/1.00 PM.png").unwrap(),
        "cafe\u{301}/1.00\u{202f}PM.png"
    );
    assert_eq!(resolve(&scope, "a b").unwrap(), "a b");
    assert_eq!(caseless("CAFE\u{301}"), "caf\u{e9}");
}

#[cfg(unix)]
#[test]
fn links_are_judged_by_where_they_lead() {
    use std::os::unix::fs::symlink;
    let project = Project::new(&[("a", "text"), (".env", ""), ("../out/b", "")]);
    let links = [
        ("a", "in"),
        ("../out", "out"),
        ("../new", "dangling"),
        (".env", "env"),
        ("loop", "loop"),
        ("a", ".env.dev"),
    ];
    links
        .iter()
        .for_each(|(target, link)| symlink(target, project.dir.join(link)).unwrap());
    let scope = project.scope();
    assert_eq!(resolve(&scope, "in").unwrap(), "a");
    assert_fault!(resolve(&scope, "out/b"), Fault::Outside);
    assert_fault!(resolve(&scope, "dangling"), Fault::Outside);
    assert_fault!(resolve(&scope, "env"), Fault::Hidden);
    assert_fault!(resolve(&scope, ".env.dev"), Fault::Hidden);
    assert_fault!(resolve(&scope, "loop"), Fault::LinkLoop);

    let alias = project.outer.join("alias");
    symlink(&project.dir, &alias).unwrap();
    let roots = vec![Root {
        path: alias.clone(),
        writable: true,
    }];
    let scope = Scope::new(ScopeSpec {
        roots,
        ..project.spec()
    });
    assert_eq!(resolve(&scope, &slashed(&alias.join("a"))).unwrap(), "a");
    assert_eq!(
        resolve(&scope, &slashed(&project.dir.join("a"))).unwrap(),
        "a"
    );
}

#[cfg(unix)]
#[test]
fn a_folder_swapped_for_a_link_in_mid_call_is_not_followed() {
    let project = Project::new(&[("src/a", "old\n"), ("../out/a", "old\n")]);
    let place = project.scope().resolve("src/a", Last::CONTENT).unwrap();
    let plan = project.plan("*** Update File: src/a\n-old\n+new");
    std::fs::rename(project.dir.join("src"), project.dir.join("was")).unwrap();
    std::os::unix::fs::symlink("../out", project.dir.join("src")).unwrap();
    assert!(place.open_file().is_err());
    assert!(crate::testing::make(plan).is_err());
    assert_eq!(project.text("../out/a"), "old\n");
}

#[test]
fn windows_paths() {
    assert_eq!(windows::slashed(r"\\?\C:\Users\a"), "C:/Users/a");
    assert_eq!(
        windows::slashed(r"\\?\UNC\server\share\a"),
        "//server/share/a"
    );
    assert_eq!(windows::share("//server/share/a/b"), Some("//server/share"));
    assert_eq!(windows::share("//server/share"), Some("//server/share"));
    assert_eq!(windows::share("C:/a"), None);
    for good in [
        r"c:\a\..\b.txt",
        r"\\server\share\a",
        "console.log",
        "COM10",
        "com0",
        "./a b/.env",
    ] {
        assert_eq!(windows::check(&windows::slashed(good)), Ok(()), "{good}");
    }
    let devices = [
        r"\\.\PhysicalDrive0",
        r"\\?\GLOBALROOT\Device",
        r"\??\C:\a",
        "NUL",
        "a/con.txt",
        "aux .c",
        "LPT¹",
    ];
    for bad in devices.into_iter().chain([
        "C:a",
        ".env::$DATA",
        "a.txt:stream",
        ".env.",
        ".env ",
        "a./b",
        "a*",
    ]) {
        assert!(windows::check(&windows::slashed(bad)).is_err(), "{bad}");
    }
}

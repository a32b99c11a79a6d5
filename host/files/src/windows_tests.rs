//! What only Windows has: locks, junctions and short names.

use std::fs;
use std::io::{self, Write};
use std::os::windows::fs::OpenOptionsExt;
use std::os::windows::process::CommandExt;
use std::process::Command;

use crate::testing::{Project, assert_fault};
use crate::*;

const FILE_SHARE_READ: u32 = 1;

/// What a line of cmd.exe printed, run in the project.
fn cmd(project: &Project, line: &str) -> String {
    let mut command = Command::new("cmd");
    command.args(["/d", "/c"]).raw_arg(line);
    let output = command.current_dir(slashed(&project.dir)).output().unwrap();
    assert!(output.status.success(), "{line}: {output:?}");
    String::from_utf8_lossy(&output.stdout).trim().to_owned()
}

#[test]
fn a_file_that_another_program_has_locked_fails_the_change_whole() {
    let project = Project::new(&[("a", "1\n"), ("z", "1\n")]);
    let before = project.tree();
    let change = "*** Update File: a\n-1\n+2\n*** Update File: z\n-1\n+2";
    let mut options = fs::File::options();
    options.read(true).share_mode(FILE_SHARE_READ);
    let lock = options.open(project.dir.join("z")).unwrap();
    assert_fault!(project.patch(change), Fault::Locked);
    assert_eq!(project.tree(), before);
    drop(lock);
    project.patch(change).unwrap();
    assert_eq!(project.text("z"), "2\n");
}

#[test]
fn a_short_name_does_not_reach_a_hidden_file() {
    let project = Project::new(&[(".env.production", "x\n")]);
    let listing = cmd(&project, "dir /x /a");
    let line = listing.lines().find(|line| line.ends_with(".production"));
    let short = (line
        .unwrap()
        .split_whitespace()
        .find(|word| word.contains('~')))
    .expect("this volume has no short names");
    assert_fault!(
        project.plan(&format!("*** Delete File: {short}")),
        Fault::Hidden
    );
}

#[test]
fn a_junction_does_not_lead_outside() {
    if std::env::var_os("WINEPREFIX").is_some() {
        // Straight to the stream, which the test harness does not capture.
        return writeln!(io::stderr(), "NOT RUN: Wine 8 has no junctions").unwrap();
    }
    let project = Project::new(&[("../elsewhere/a", "x\n")]);
    cmd(&project, r"mklink /j door ..\elsewhere");
    assert_eq!(project.text("door/a"), "x\n");
    assert_fault!(project.plan("*** Delete File: door/a"), Fault::Outside);
}

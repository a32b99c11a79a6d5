use std::fs;

use proptest::prelude::*;

use super::disk::Batch;
use crate::Direction::{Redo, Undo};
use crate::testing::{Memory, Project, assert_fault, replay, replay_all, seeded};
use crate::*;

const LINES: &str = "1\n2\n3\n4\n5\n";
const MIXED: &str = "*** Update File: a\n-1\n+one\n*** Delete File: b\n*** Add File: b/c\n+new\n*** Update File: d\n*** Move to: e/f";

fn mixed_project() -> Project {
    Project::new(&[("a", LINES), ("b", "b\n"), ("d", "d\n")])
}

#[test]
fn a_failure_after_the_last_rename_puts_everything_back() {
    let project = mixed_project();
    let before = project.tree();
    let mut journal = Memory {
        fails_to_commit: true,
        ..Memory::default()
    };
    assert_fault!(
        Writer::default().apply(&mut journal, || project.plan(MIXED)),
        Fault::Journal(_)
    );
    assert_eq!((project.tree(), journal.abandoned), (before, vec![1]));
}

#[test]
fn a_save_in_mid_call_is_not_overwritten() {
    let project = mixed_project();
    let path = project.dir.join("a");
    let meanwhile = Box::new(move || fs::write(path, "saved").unwrap());
    let mut journal = Memory {
        meanwhile: Some(meanwhile),
        ..Memory::default()
    };
    assert_fault!(
        Writer::default().apply(&mut journal, || project.plan(MIXED)),
        Fault::ChangedMeanwhile
    );
    assert_eq!(
        (project.text("a"), project.tree().len()),
        ("saved".into(), 3)
    );
}

#[test]
fn callers_that_change_one_file_at_once_lose_nothing() {
    let (project, writer) = (Project::new(&[("log", "")]), Writer::default());
    std::thread::scope(|threads| {
        for _ in 0..8 {
            threads.spawn(|| {
                writer
                    .apply(&mut Memory::default(), || {
                        project.plan("*** Update File: log\n+line")
                    })
                    .unwrap()
            });
        }
    });
    assert_eq!(project.text("log"), "line\n".repeat(8));
}

#[test]
fn a_change_elsewhere_does_not_wait_for_one_that_is_being_made() {
    let (project, other) = (mixed_project(), mixed_project());
    let writer = std::sync::Arc::new(Writer::default());
    let same_writer = writer.clone();
    let meanwhile = Box::new(move || {
        let made = same_writer.apply(&mut Memory::default(), || other.plan(MIXED));
        assert!(made.unwrap().1.is_some());
    });
    let mut journal = Memory {
        meanwhile: Some(meanwhile),
        ..Memory::default()
    };
    writer.apply(&mut journal, || project.plan(MIXED)).unwrap();
}

#[test]
fn recovery_after_any_number_of_steps_leaves_all_old_or_all_new() {
    for made in 0..=6 {
        let project = mixed_project();
        let (before, steps) = (project.tree(), project.plan(MIXED).unwrap().steps);
        Batch {
            id: 7,
            steps: &steps[..made],
        }
        .make()
        .unwrap();
        let after = project.tree();
        if made < steps.len() {
            project.write(".tabhand-7-5.new", "staged");
        }
        let recovery = Writer::default()
            .recover(&mut Memory::default(), 7, &steps)
            .unwrap();
        let expected = if made == steps.len() {
            (Recovery::Completed, after)
        } else {
            (Recovery::RolledBack { spared: vec![] }, before)
        };
        assert_eq!((recovery, project.tree()), expected, "after {made} steps");
    }
}

#[test]
fn recovery_spares_what_others_changed() {
    let project = mixed_project();
    let steps = project.plan(MIXED).unwrap().steps;
    Batch {
        id: 1,
        steps: &steps[..4],
    }
    .make()
    .unwrap();
    project.write("a", "the user's");
    let recovery = Writer::default()
        .recover(&mut Memory::default(), 1, &steps)
        .unwrap();
    assert_eq!(
        recovery,
        Recovery::RolledBack {
            spared: vec![slashed(&project.dir.join("a"))]
        }
    );
    assert_eq!(
        ["a", "b", "d"].map(|path| project.text(path)),
        ["the user's", "b\n", "d\n"]
    );
}

#[test]
fn undo_merges_around_later_edits_even_across_a_move() {
    let project = Project::new(&[("a", LINES)]);
    let plan = project
        .patch("*** Update File: a\n*** Move to: new/b\n-1\n+one")
        .unwrap();
    project.write("new/b", "one\n2\n3\n4\nfive\n");
    project.write("new/mine", "");
    replay(&plan, Undo).unwrap();
    assert_eq!(
        (project.text("a"), project.tree().len()),
        ("1\n2\n3\n4\nfive\n".into(), 3)
    );
    replay(&plan, Redo).unwrap();
    assert_eq!(
        (project.text("new/b"), project.tree().len()),
        ("one\n2\n3\n4\nfive\n".into(), 3)
    );
}

#[test]
fn undo_refuses_what_it_cannot_merge() {
    for (path, text) in [
        ("a", "uno\n2\n3\n4\n5\n"),
        ("b/c", "edited\n"),
        ("d", "made again\n"),
    ] {
        let project = mixed_project();
        let plan = project.patch(MIXED).unwrap();
        project.write(path, text);
        let before = project.tree();
        assert_fault!(replay(&plan, Undo), Fault::Conflict);
        assert_eq!(project.tree(), before);
    }
}

#[cfg(unix)]
#[test]
fn a_deleted_tree_comes_back_with_its_modes_links_and_empty_folders() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let project = Project::new(&[("t/run.sh", "x"), ("../out/keep", "")]);
    fs::create_dir(project.dir.join("t/empty")).unwrap();
    symlink(project.outer.join("out"), project.dir.join("t/link")).unwrap();
    for (path, mode) in [("t/run.sh", 0o751), ("t/empty", 0o500), ("t", 0o710)] {
        fs::set_permissions(project.dir.join(path), fs::Permissions::from_mode(mode)).unwrap();
    }
    let before = project.tree();
    let plan = crate::testing::make(plan_delete(&project.scope(), "t", true)).unwrap();
    assert!(project.tree().is_empty() && project.outer.join("out/keep").exists());
    replay(&plan, Undo).unwrap();
    assert_eq!(project.tree(), before);
}

#[cfg(unix)]
#[test]
fn an_update_goes_through_a_link_and_a_delete_does_not() {
    let project = Project::new(&[("a", "1\n")]);
    std::os::unix::fs::symlink("a", project.dir.join("link")).unwrap();
    project
        .patch("*** Update File: link\n*** Move to: a\n-1\n+2")
        .unwrap();
    assert!(project.dir.join("link").is_symlink());
    project
        .patch("*** Delete File: link\n*** Add File: link\n+own")
        .unwrap();
    assert_eq!([project.text("a"), project.text("link")], ["2\n", "own\n"]);
}

#[test]
#[cfg(unix)]
fn a_delete_too_large_to_keep_is_made_but_not_undone() {
    let project = Project::new(&[("t/a", "")]);
    fs::File::create(project.dir.join("t/big"))
        .unwrap()
        .set_len(MAX_KEPT_BYTES + 1)
        .unwrap();
    let plan = crate::testing::make(plan_delete(&project.scope(), "t", true)).unwrap();
    assert!(!plan.is_undoable() && project.tree().is_empty());
    assert_fault!(replay(&plan, Undo), Fault::NotKept);
}

#[test]
#[cfg(unix)]
fn what_was_set_aside_comes_back_unless_the_change_was_whole() {
    for made in 1..=2 {
        let project = Project::new(&[("z", "1\n")]);
        let big = project.dir.join("big");
        fs::File::create(&big)
            .unwrap()
            .set_len(MAX_KEPT_BYTES + 1)
            .unwrap();
        let steps = project
            .plan("*** Delete File: big\n*** Update File: z\n+2")
            .unwrap()
            .steps;
        Batch {
            id: 1,
            steps: &steps[..made],
        }
        .make()
        .unwrap();
        (crate::testing::writer().0)
            .recover(&mut Memory::default(), 1, &steps)
            .unwrap();
        let entries = fs::read_dir(&project.dir).unwrap().count();
        assert_eq!(
            (big.exists(), entries),
            if made == 1 { (true, 2) } else { (false, 1) }
        );
    }
}

#[test]
fn a_move_may_change_only_the_case() {
    let project = Project::new(&[("readme", "x")]);
    let before = project.tree();
    let plan = project
        .patch("*** Update File: readme\n*** Move to: README")
        .unwrap();
    assert_eq!(
        Vec::from_iter(project.tree().into_keys()),
        [project.dir.join("README")]
    );
    replay(&plan, Undo).unwrap();
    assert_eq!(project.tree(), before);
}

#[test]
fn diffs_count_lines_and_join_the_ends_of_a_move() {
    let project = Project::new(&[("a", "1\n2\n")]);
    let plan = project
        .plan("*** Update File: a\n*** Move to: new/b\n-1\n+x\n+y")
        .unwrap();
    let expected = FileDiff {
        path: project.dir.join("new").join("b"),
        moved_from: Some(project.dir.join("a")),
        status: FileStatus::Moved,
        added: 2,
        removed: 1,
        hunks: Some("@@ -1,2 +1,3 @@\n-1\n+x\n+y\n 2\n".into()),
    };
    assert_eq!(Vec::from_iter(diff(&plan.steps)), [expected]);
}

fn operation() -> impl Strategy<Value = String> {
    ("[ab](/[ab])?", "[ab](/[ab])?", "[xyz]", 0..4).prop_map(|(path, other, text, kind)| match kind
    {
        0 => format!("*** Add File: {path}\n+{text}"),
        1 => format!("*** Delete File: {path}"),
        2 => format!("*** Update File: {path}\n+{text}"),
        _ => format!("*** Update File: {path}\n*** Move to: {other}"),
    })
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn any_history_is_undone_and_redone_byte_for_byte(
        patches in prop::collection::vec(prop::collection::vec(operation(), 1..4), 1..12),
    ) {
        let project = Project::new(&[("a", "\u{feff}1\r\n2"), ("b/a", "3\n")]);
        let (mut trees, mut plans) = (vec![project.tree()], Vec::new());
        for patch in patches {
            match project.patch(&patch.join("\n")) {
                Ok(plan) => {
                    plans.push(plan);
                    trees.push(project.tree());
                }
                Err(_) => prop_assert_eq!(Some(&project.tree()), trees.last()),
            }
        }
        replay_all(plans.iter().rev(), Undo).unwrap();
        prop_assert_eq!(&project.tree(), &trees[0]);
        for (plan, tree) in plans.iter().zip(&trees[1..]) {
            replay(plan, Redo).unwrap();
            prop_assert_eq!(&project.tree(), tree);
        }
    }
}

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::mentions::{Naming, candidates};
use crate::skills::{self, Skill};
use crate::{git, tree};

fn skill(text: &str) -> Option<Skill> {
    Skill::parse(text, "folder", "folder/SKILL.md".to_owned())
}

#[test]
fn a_description_is_read_in_each_form_of_yaml() {
    for written in [
        "Use when: it's \"late\"",
        "Use when:\n  it's \"late\"",
        "Use when: it's \"late\" # why",
        "'Use when: it''s \"late\"'",
        "\"Use when: it's \\\"late\\\"\" # why",
        ">-\n  Use when:\n\n  it's \"late\"",
        "|\n  Use when:\n  it's \"late\"",
    ] {
        let text = format!(
            "---\nmetadata:\n  name: other\ndescription: {written}\nname: late\n---\nBody\n---\n"
        );
        let expected = Skill {
            name: "late".into(),
            description: "Use when: it's \"late\"".into(),
            shown: "folder/SKILL.md".into(),
            body: "Body\n---".into(),
        };
        assert_eq!(skill(&text), Some(expected), "{written}");
    }
}

#[test]
fn a_skill_is_named_only_by_its_whole_name() {
    let skill = skill("---\nname: pdf\n---\n").expect("a skill");
    let texts = ["用$pdf處理", "($PDF)", "$pdf-tools", "US$pdf", "pdf"];
    assert_eq!(
        texts.map(|text| skill.is_named_in(text)),
        [true, true, false, false, false]
    );
}

#[test]
fn many_skills_get_shorter_descriptions_and_then_a_count() {
    let text = format!("---\ndescription: {}\n---\n", "d".repeat(500));
    let all = vec![skill(&text).expect("a skill"); 20];
    let listed = |room| skills::list(&all, room).expect("a list");
    assert!(!listed(20_000).contains('…'));
    assert_eq!(listed(4000).matches('…').count(), 20);
    assert!(listed(500).contains("\n15 more are in"), "{}", listed(500));
}

#[test]
fn paths_are_found_in_prose() {
    let text = "See (src/a.py:12), `b.rs` and @README. 請改c/d.ts的錯, then the Makefile. A test";
    let found = candidates(text, Naming::Any);
    for name in ["src/a.py", "b.rs", "README", "c/d.ts", "Makefile"] {
        assert!(found.contains(&name), "{name} in {found:?}");
    }
    assert!(!found.contains(&"test"));
    assert_eq!(candidates(text, Naming::Marked), ["README"]);
}

#[test]
fn source_is_shown_before_documents() {
    let many = |folder: &'static str| (0..9).map(move |n| format!("{folder}/file-number-{n}.txt"));
    let mut paths = Vec::from_iter(many("docs").chain(many("src/main/java/shop")));
    paths.extend([".editorconfig".into(), "read me.md".into()]);
    let shown = tree::render(&paths, 350);
    let lines = Vec::from_iter(shown.lines());
    assert_eq!(lines[0], "./: docs/(9) \"read me.md\" .editorconfig");
    assert!(lines[1].starts_with("src/main/java/shop/: file-number-0.txt "));
    assert_eq!(lines.len(), 2, "{shown}");
}

#[test]
fn git_is_told_in_a_few_lines() {
    let status = "## main...origin/main [ahead 1]\0 M a.py\0?? .env\0?? b\nc\0";
    let shown = |path: &str| (path != ".env").then(|| path.to_owned());
    assert_eq!(
        git::describe(status, "abc1234 Start\n", shown),
        "Git: branch main, tracking origin/main [ahead 1]. Uncommitted: M a.py, ?? \"b\\nc\"\n\
         Last commits:\nabc1234 Start"
    );
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::with_cases(128) })]

    #[test]
    fn a_tree_keeps_to_its_room(paths in prop::collection::vec("((src|docs|漢|a b)/){0,4}[a-z漢]{1,30}", 0..120), room in 0..2000usize) {
        prop_assert!(tree::render(&paths, room).chars().count() <= room);
    }

    #[test]
    fn any_front_matter_gives_one_line(front in "((name|description): |[\"'>|#\\\\ \n漢a-]|\\\\n){0,30}") {
        let skill = skill(&format!("---\n{front}\n---\nBody")).expect("a skill");
        prop_assert!(!(skill.name + &skill.description).contains('\n'));
    }
}

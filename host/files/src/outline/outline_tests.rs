use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

/// Each sample is a file's name, its text, and its outline.
const SAMPLES: &str = include_str!("samples.txt");

fn samples() -> impl Iterator<Item = (&'static str, &'static str, &'static str)> {
    SAMPLES.split("==== ").skip(1).map(|sample| {
        let (path, rest) = sample.split_once('\n').unwrap();
        let (text, outline) = rest.split_once("---- outline\n").unwrap();
        (path, text, outline)
    })
}

fn sample(path: &str) -> Vec<Definition> {
    definitions(path, samples().find(|found| found.0 == path).unwrap().1)
}

#[test]
fn each_language_gives_its_definitions_however_its_lines_end() {
    let outlines = |ending| {
        let outline = |(path, text, _): (_, &str, _)| {
            let found = definitions(path, &text.replace('\n', ending));
            format!("{path}\n{}", rows(&found))
        };
        String::from_iter(samples().map(outline))
    };
    let expected = samples().map(|(path, _, outline)| format!("{path}\n{outline}"));
    let found = outlines("\n");
    assert!(found == String::from_iter(expected), "{found}");
    assert_eq!(outlines("\r\n"), found);
}

#[test]
fn a_name_finds_its_definition_with_the_comments_above_it() {
    let spans = |path, name| {
        let all = sample(path);
        let found = named(&all, name).into_iter();
        Vec::from_iter(found.map(|found| (found.lead, found.last)))
    };
    assert_eq!(spans("a.py", "Cart.total"), [(9, 14)]);
    assert_eq!(spans("a.py", "total"), [(9, 14), (17, 18)]);
    assert_eq!(spans("a.py", "cart"), [(4, 14)]);
    assert_eq!(spans("a.py", "Other.total"), []);
    assert_eq!(spans("a.rs", "Parser::next"), [(8, 16)]);
    assert_eq!(spans("a.go", "Server.Run"), [(5, 9)]);
    assert_eq!(spans("a.md", "set-up-c"), [(6, 10)]);
    assert_eq!(spans("a.md", "Set up C#"), [(6, 10)]);
    assert_eq!(spans("a.md", ""), []);
}

#[test]
fn a_thinned_outline_keeps_the_outer_definitions() {
    let rows = "1-9 class A\n  2 def long_name\n  3 def long_name\n10 class B\n";
    let thin = thinned(rows, 40, |text| text.len() as u64);
    assert_eq!(thin, "1-9 class A\n10 class B\n[and 2 more]\n");
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_text_gives_spans_that_lie_in_it(
        text in "(fn |func |def |impl|class |const |it|r|end|漢|é|[ \n(){}<>'\"`/*#=:;.\\\\a-]){0,60}",
    ) {
        for (path, ..) in samples() {
            let all = definitions(path, &text);
            prop_assert_eq!(rows(&all).lines().count(), all.len());
            for found in &all {
                prop_assert!(1 <= found.lead && found.lead <= found.first && found.first <= found.last);
                prop_assert!(found.last <= text.lines().count());
            }
        }
    }
}

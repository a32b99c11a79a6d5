use proptest::prelude::*;

use super::*;
use crate::testing::seeded;
use crate::tokens;

const ROOMY: usize = 1_000_000;

fn file(lines: usize, line: &str) -> Output {
    let rows: String = (1..=lines)
        .map(|number| format!("{number}\t{line}\n"))
        .collect();
    let advice = "Read a:{line}".to_owned();
    Output::text("--- a ---").with(rows, Rest::Lines { first: 1, advice })
}

fn log(text: &str) -> Output {
    let advice = "Poll from {offset}".to_owned();
    Output::default().with(
        text,
        Rest::Middle {
            offset: 100,
            advice,
        },
    )
}

fn fitted<const N: usize>(mut outputs: [Output; N], tokens: usize, chars: usize) -> [String; N] {
    fit(&mut outputs, Budget { tokens, chars });
    outputs.map(|output| output.render())
}

#[test]
fn a_small_result_stays_whole_and_large_ones_share_the_rest_by_tokens() {
    let outputs = [
        file(3, "short"),
        file(5000, "some English words"),
        file(5000, "一些中文的字句在這裡"),
    ];
    let [small, english, chinese] = fitted(outputs, 2000, ROOMY);
    assert_eq!(small, file(3, "short").render());
    for large in [english, chinese] {
        assert!(
            (850..=1000).contains(&tokens::count(&large)),
            "{}",
            tokens::count(&large)
        );
    }
}

#[test]
fn a_cut_file_names_the_first_line_left_out() {
    let [text] = fitted([file(5000, "words")], 500, ROOMY);
    let lines: Vec<_> = text.lines().collect();
    let last: usize = lines[lines.len() - 2]
        .strip_suffix("\twords")
        .unwrap()
        .parse()
        .unwrap();
    assert!(text.ends_with(&format!("Read a:{}]", last + 1)), "{text}");
}

#[test]
fn a_line_that_no_budget_holds_is_shown_in_part_and_passed() {
    let [text] = fitted([file(2, &" ".repeat(1 << 20))], 500, 4000);
    assert!(
        text.starts_with("--- a ---\n1\t   ") && text.ends_with("Read a:2]"),
        "{text}"
    );
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn a_cut_log_keeps_both_ends_within_both_limits(
        piece in "[a-z =\n漢😀]{1,30}",
        tokens in 600..1500usize,
        chars in 1500..6000usize,
    ) {
        let whole = piece.repeat(30_000 / piece.len());
        let [text] = fitted([log(&whole)], tokens, chars);
        prop_assert!(tokens::count(&text) <= tokens && text.encode_utf16().count() <= chars);
        let (_, note) = text.split_once('[').unwrap();
        let (note, tail) = note.split_once("]\n").unwrap();
        let left_out: usize = note.split(' ').next().unwrap().parse().unwrap();
        let head = note.rsplit(' ').next().unwrap().parse::<usize>().unwrap() - 100;
        prop_assert!(head > 0 && text.starts_with(&whole[..head]));
        prop_assert_eq!(tail, &whole[head + left_out..]);
    }
}

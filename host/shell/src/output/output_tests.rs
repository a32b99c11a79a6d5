use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

fn log_of(writes: &[(bool, String)]) -> Log {
    let mut log = Log::default();
    for (error, text) in writes {
        log.push(
            if *error {
                Stream::Stderr
            } else {
                Stream::Stdout
            },
            text,
        );
    }
    log
}

fn writes() -> impl Strategy<Value = Vec<(bool, String)>> {
    prop::collection::vec((any::<bool>(), "[aé漢😀\n]{1,9}"), 0..12)
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn pages_of_any_size_add_up_to_the_output(writes in writes(), size in 0..20usize) {
        let (log, mut read, mut next) = (log_of(&writes), String::new(), 0);
        while next < log.end() {
            let page = log.page(next, size);
            prop_assert!(page.next > next && page.text().len() <= size.max(4));
            read += &page.text();
            next = page.next;
        }
        prop_assert_eq!(read, writes.into_iter().map(|(_, text)| text).collect::<String>());
    }

    #[test]
    fn an_excerpt_names_exactly_what_it_leaves_out(writes in writes(), size in 8..60usize) {
        let log = log_of(&writes);
        let all = log.page(0, usize::MAX).text();
        let Excerpt { head, omitted, tail } = log.excerpt(0, size);
        prop_assert_eq!(omitted.is_empty(), all.len() <= size);
        prop_assert!(head.len() + tail.len() <= size);
        prop_assert_eq!(head + &all[omitted.start as usize..omitted.end as usize] + &tail, all);
    }

    #[test]
    fn text_is_found_across_writes_from_any_position(writes in writes(), from in 0..40usize, needle in "[aé漢]{1,3}") {
        let log = log_of(&writes);
        let all = log.page(0, usize::MAX).text();
        let rest = &all[all.ceil_char_boundary(from)..];
        prop_assert_eq!(log.contains(from as u64, &needle), rest.contains(&needle));
        prop_assert_eq!(log.page(from as u64, usize::MAX).text(), rest);
    }
}

#[test]
fn a_flood_keeps_the_start_of_each_stream_and_the_newest_output() {
    let mut log = Log::default();
    let line = "x".repeat(1023) + "\n";
    for count in 0..20_000 {
        log.push(Stream::Stdout, &line);
        if count == 9_000 {
            log.push(Stream::Stderr, "the error\n");
        }
    }
    assert!(log.kept_bytes() < HEAD_BYTES + TAIL_BYTES + (256 << 10));
    assert_eq!(log.start_of(Stream::Stderr, 99).0, "the error\n");
    assert_eq!(
        log.start_of(Stream::Stdout, usize::MAX),
        (line.repeat(1024), 1 << 20)
    );
    assert_eq!(
        log.page(log.end() - TAIL_BYTES as u64, usize::MAX)
            .text()
            .len(),
        TAIL_BYTES
    );

    assert_eq!(log.end_of(Stream::Stdout, 20 << 10), line.repeat(20));

    let after_gap = log.page(2 << 20, 99);
    assert_eq!(
        (after_gap.lost, after_gap.text()),
        (9_001 * 1024 - (2 << 20), "the error\n".into())
    );
    let excerpt = log.excerpt(2 << 20, 2048);
    assert_eq!(
        excerpt,
        Excerpt {
            head: String::new(),
            omitted: 2 << 20..log.end() - 2048,
            tail: line.repeat(2)
        }
    );
}

#[test]
fn a_flood_of_tiny_writes_is_bounded_too() {
    let mut log = Log::default();
    for _ in 0..200_000 {
        log.push(Stream::Stdout, "a");
        log.push(Stream::Stderr, "b");
    }
    assert!((log.head.len() + log.tail.len()) * CHUNK_OVERHEAD < 7 << 20);
}

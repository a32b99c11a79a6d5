use futures::executor::block_on;
use proptest::prelude::*;

use super::*;

proptest! {
    #![proptest_config(crate::testing::seeded(256))]

    #[test]
    fn each_line_is_given_whole_or_refused_once(text in "[ab\n]{0,60}", limit in 1usize..6) {
        let expected: Vec<_> = (text.split_inclusive('\n'))
            .map(|line| match line.trim_end().len() > limit {
                true => Line::TooLong,
                false => Line::Whole(line.into()),
            })
            .collect();
        let mut reader = LineReader::new(text.as_bytes(), limit);
        let read: Vec<_> = std::iter::from_fn(|| block_on(reader.next())).collect();
        prop_assert_eq!(read, expected);
    }
}

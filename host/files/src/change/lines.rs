//! Comparing and merging texts by their lines, in time that grows with their size and no faster.

use std::collections::HashMap;
use std::ops::Range;
use std::time::{Duration, Instant};

use similar::DiffTag;

use crate::myers;

/// Past this, a comparison is still right, but no longer the shortest.
const COMPARE_TIME: Duration = Duration::from_millis(500);
/// Up to this many lines, the search for the shortest difference is quick in any case.
const FEW_LINES: usize = 200;

/// Lines of the old text, and those that stand in their place in the new one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Replacement {
    pub old: Range<usize>,
    pub new: Range<usize>,
}

/// Each line with its ending.
pub(super) fn split(text: &[u8]) -> Vec<&[u8]> {
    let (mut lines, mut start) = (Vec::new(), 0);
    for end in memchr::memchr2_iter(b'\n', b'\r', text) {
        if text[end] == b'\n' || text.get(end + 1) != Some(&b'\n') {
            lines.push(&text[start..=end]);
            start = end + 1;
        }
    }
    lines.extend(Some(&text[start..]).filter(|rest| !rest.is_empty()));
    lines
}

/// What differs, in order. No two replacements adjoin.
///
/// The shortest difference takes time in the square of its size, so it is sought only between
/// lines that each text has once.
pub(super) fn compare(old: &[&[u8]], new: &[&[u8]]) -> Vec<Replacement> {
    let deadline = Some(Instant::now() + COMPARE_TIME);
    let same = |(one, other): &(&&[u8], &&[u8])| one == other;
    let head = old.iter().zip(new).take_while(same).count();
    let (old, new) = (&old[head..], &new[head..]);
    let ends = old.iter().rev().zip(new.iter().rev());
    let tail = ends.take_while(same).count();
    let (old, new) = (&old[..old.len() - tail], &new[..new.len() - tail]);

    let mut found: Vec<Replacement> = Vec::new();
    let mut from = (0, 0);
    for to in anchors(old, new)
        .into_iter()
        .chain([(old.len(), new.len())])
    {
        let (old, new) = (&old[from.0..to.0], &new[from.1..to.1]);
        let (mut old_at, mut new_at) = (head + from.0, head + from.1);
        from = (to.0 + 1, to.1 + 1);
        if old == new {
            continue;
        }
        for op in myers::steps(old, new, deadline) {
            let old = old_at..old_at + op.old_range().len();
            let new = new_at..new_at + op.new_range().len();
            (old_at, new_at) = (old.end, new.end);
            match found.last_mut() {
                _ if op.tag() == DiffTag::Equal => {}
                Some(last) if last.old.end == old.start => {
                    (last.old.end, last.new.end) = (old.end, new.end);
                }
                _ => found.push(Replacement { old, new }),
            }
        }
    }
    found
}

/// The most lines that occur once in each text and in the same order, as their two indexes.
fn anchors(old: &[&[u8]], new: &[&[u8]]) -> Vec<(usize, usize)> {
    if old.len().min(new.len()) <= FEW_LINES {
        return Vec::new();
    }
    // For each line: how often the old text has it, how often the new one, and where the new one.
    let mut seen = HashMap::<&[u8], (u32, u32, usize)>::with_capacity(old.len());
    for line in old {
        seen.entry(line).or_default().0 += 1;
    }
    for (index, line) in new.iter().enumerate() {
        if let Some(counts) = seen.get_mut(line) {
            *counts = (counts.0, counts.1 + 1, index);
        }
    }
    let unique = old.iter().enumerate().filter_map(|(index, line)| {
        let (in_old, in_new, place) = seen[line];
        (in_old == 1 && in_new == 1).then_some((index, place))
    });
    let pairs: Vec<_> = unique.collect();
    // `ends[n]` is the pair that ends a rising run of n + 1 pairs at the lowest place.
    let (mut ends, mut previous) = (Vec::<usize>::new(), Vec::new());
    for (index, (_, place)) in pairs.iter().enumerate() {
        let length = ends.partition_point(|end| pairs[*end].1 < *place);
        previous.push(length.checked_sub(1).map(|shorter| ends[shorter]));
        match ends.get_mut(length) {
            Some(end) => *end = index,
            None => ends.push(index),
        }
    }
    let run = std::iter::successors(ends.last().copied(), |index| previous[*index]);
    let mut run: Vec<_> = run.map(|index| pairs[index]).collect();
    run.reverse();
    run
}

/// `base` with the changes of both sides. `None` if two different ones touch or adjoin.
pub(super) fn merge(base: &[u8], sides: [&[u8]; 2]) -> Option<Vec<u8>> {
    let (base, sides) = (split(base), sides.map(split));
    let changes = sides.iter().flat_map(|side| {
        (compare(&base, side).into_iter()).map(|each| (each.old, &side[each.new]))
    });
    let mut changes: Vec<_> = changes.collect();
    changes.sort_by_key(|(old, _)| old.start);
    changes.dedup();
    let (mut merged, mut passed) = (Vec::<&[u8]>::new(), None);
    for (old, lines) in changes {
        if passed.is_some_and(|passed| old.start <= passed) {
            return None;
        }
        merged.extend(&base[passed.unwrap_or(0)..old.start]);
        merged.extend(lines);
        passed = Some(old.end);
    }
    merged.extend(&base[passed.unwrap_or(0)..]);
    Some(merged.concat())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    fn text() -> impl Strategy<Value = String> {
        prop::collection::vec("[a-t]{0,2}(\n|\r\n)", 0..400).prop_map(|lines| lines.concat())
    }

    proptest! {
        #![proptest_config(seeded(32))]

        #[test]
        fn a_merge_with_one_changed_side_gives_that_side(base in text(), side in text()) {
            let (base, side) = (base.as_bytes(), side.as_bytes());
            for sides in [[base, side], [side, base], [side, side]] {
                prop_assert_eq!(merge(base, sides), Some(side.to_vec()));
            }
        }
    }

    #[test]
    fn changes_merge_unless_they_adjoin() {
        let merged = |other: &[u8]| merge(b"1\n2\n3", [b"a\n2\n3", other]);
        assert_eq!(merged(b"1\n2\nc"), Some(b"a\n2\nc".to_vec()));
        assert_eq!(merged(b"1\nb\n3"), None);
        assert_eq!(merged(b"0\n1\n2\n3"), None);
    }
}

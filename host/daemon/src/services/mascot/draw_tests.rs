use std::collections::BTreeSet;

use tabhand_protocol::wire::mascot::Mood;

use super::draw::{as_text, draw};

#[test]
fn every_seed_gives_a_whole_picture_for_each_mood() {
    for seed in 0..300 {
        let mascot = draw(seed);
        let distinct: BTreeSet<_> = mascot.frames.values().collect();
        assert_eq!(distinct.len(), Mood::ALL.len());
        for row in mascot.frames.values().flatten() {
            assert_eq!(row.len(), 24);
            assert!(
                row.chars()
                    .all(|pixel| pixel == '.' || mascot.palette.contains_key(&pixel))
            );
        }
    }
}

#[test]
fn seeds_differ_in_shape_and_a_seed_repeats() {
    let shapes: BTreeSet<_> = (0..100).map(|seed| as_text(&draw(seed))).collect();
    assert!(shapes.len() > 80, "only {} shapes", shapes.len());
    assert_eq!(draw(7), draw(7));
}

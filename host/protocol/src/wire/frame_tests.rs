use futures::executor::block_on;
use proptest::prelude::*;

use super::*;
use crate::testing::seeded;

fn read_all(mut input: &[u8]) -> (Vec<Vec<u8>>, Option<FrameError>) {
    let mut frames = Vec::new();
    loop {
        match block_on(read(&mut input)) {
            Ok(Some(frame)) => frames.push(frame),
            Ok(None) => return (frames, None),
            Err(error) => return (frames, Some(error)),
        }
    }
}

fn write_all(bodies: &[Vec<u8>]) -> Vec<u8> {
    let mut bytes = Vec::new();
    for body in bodies {
        block_on(write(&mut bytes, body)).unwrap();
    }
    bytes
}

proptest! {
    #![proptest_config(seeded(256))]

    #[test]
    fn a_cut_stream_yields_whole_frames_only(
        bodies in prop::collection::vec(any::<Vec<u8>>(), 0..6),
        cut in any::<prop::sample::Index>(),
    ) {
        let bytes = write_all(&bodies);
        let kept = &bytes[..cut.index(bytes.len() + 1)];
        let (frames, error) = read_all(kept);
        prop_assert_eq!(&frames[..], &bodies[..frames.len()]);
        prop_assert_eq!(error.is_none(), write_all(&frames) == kept);
    }

    #[test]
    fn any_bytes_give_frames_that_were_in_them(bytes in prop::collection::vec(prop_oneof![Just(0u8), 0..9u8, any::<u8>()], 0..64)) {
        prop_assert!(bytes.starts_with(&write_all(&read_all(&bytes).0)));
    }
}

#[test]
fn the_limit_is_checked_before_the_body_is_read() {
    let header = |length: usize| (length as u32).to_ne_bytes();
    let over = read_all(&header(MAX_FRAME_BYTES + 1)).1;
    assert!(matches!(over, Some(FrameError::Oversize(_))));
    let at = read_all(&header(MAX_FRAME_BYTES)).1;
    assert!(matches!(at, Some(FrameError::Short)));
}

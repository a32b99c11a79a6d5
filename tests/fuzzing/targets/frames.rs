//! Any bytes give all the frames that they start with, and an error unless nothing is left over.

#![no_main]

#[path = "../../../host/protocol/src/wire/frame.rs"]
mod frame;

use futures_executor::block_on;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (mut unread, mut rewritten) = (bytes, Vec::new());
    let is_whole = loop {
        match block_on(frame::read(&mut unread)) {
            Ok(Some(body)) => block_on(frame::write(&mut rewritten, &body)).expect("room"),
            ending => break ending.is_ok(),
        }
    };
    assert!(bytes.starts_with(&rewritten));
    assert_eq!(is_whole, rewritten == bytes);
    if let Some((header, body)) = bytes[rewritten.len()..].split_first_chunk() {
        assert!(u32::from_ne_bytes(*header) as usize > body.len());
    }
});

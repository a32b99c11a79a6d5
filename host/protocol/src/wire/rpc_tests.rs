use super::*;

#[test]
fn an_answer_that_no_client_could_take_becomes_an_error() {
    let answer = |bytes| response(&1.into(), Ok("x".repeat(bytes).into()));
    let room = MAX_FRAME_BYTES - answer(0).len();
    assert_eq!(answer(room).len(), MAX_FRAME_BYTES);
    let refusal: Message = serde_json::from_str(&answer(room + 1)).unwrap();
    assert_eq!(refusal.id, 1);
    assert_eq!(refusal.into_result().unwrap_err().code, Code::TooLarge);
}

#[test]
fn parts_fit_the_browser_and_join_to_the_message() {
    for filler in ["\"", "\\", "\n", "\u{1}", "漢", "😀a"] {
        let message = json!({ "text": filler.repeat(600_000) }).to_string();
        let frames = parts(message.clone());
        let mut joined = String::new();
        for (index, frame) in frames.iter().enumerate() {
            assert!(frame.len() <= MAX_BROWSER_FRAME_BYTES);
            let part: Value = serde_json::from_str(frame).unwrap();
            assert_eq!(part["params"]["last"], index + 1 == frames.len());
            joined += part["params"]["text"].as_str().unwrap();
        }
        assert!(joined == message);
    }
}

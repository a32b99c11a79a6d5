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

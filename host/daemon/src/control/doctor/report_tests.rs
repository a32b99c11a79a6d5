use super::*;

#[test]
fn an_id_used_as_a_key_stays_out_of_a_shape() {
    let shape = "patch /mapping/6f1c2a9e-0b7d-4c55-9a31-e2d4f8b07c13/status {conversation_detail_metadata,v1}";
    assert_eq!(
        without_ids(shape),
        "patch /mapping/ID/status {conversation_detail_metadata,v1}"
    );
}

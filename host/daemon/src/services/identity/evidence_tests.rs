use tabhand_protocol::wire::ids::{BrowserId, DocumentId};
use tabhand_protocol::wire::page::Source;

use super::*;

struct Court {
    evidence: Evidence,
    store: Store,
    _folder: tempfile::TempDir,
}

impl Court {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        Self {
            evidence: Evidence::default(),
            store: Store::open(&folder.path().join("store")).unwrap(),
            _folder: folder,
        }
    }

    fn see(&self, conversation: &str, request: &str) {
        let source = Source {
            origin: "https://chatgpt.com".into(),
            frame: 0,
            tab: 1,
            document: DocumentId("document".into()),
        };
        let document = Attested::new(BrowserId("browser".into()), source).unwrap();
        (self.evidence).record(
            &document,
            ConversationId(conversation.into()),
            request.into(),
        );
    }

    fn weigh(&self, request: Option<&str>, session: Option<&str>) -> Finding {
        let claim = Claim::new(request, [session, None]);
        self.evidence.weigh(&self.store, &claim).unwrap()
    }
}

fn proven(conversation: &str) -> Finding {
    Finding::Proven(Caller(Identity::Conversation(ConversationId(
        conversation.into(),
    ))))
}

#[test]
fn only_the_whole_id_of_a_turn_proves_it() {
    let court = Court::new();
    court.see("a", "wfr_12");
    court.see("a", "");
    assert_eq!(court.weigh(Some("wfr_12/call"), None), proven("a"));
    assert_eq!(court.weigh(Some("wfr_1/call"), None), Finding::Open);
    assert_eq!(court.weigh(Some("wfr_123"), None), Finding::Open);
    assert_eq!(court.weigh(Some("/call"), None), Finding::Unprovable);
    assert_eq!(court.weigh(None, Some("session")), Finding::Unprovable);
}

#[test]
fn a_proven_session_outlives_the_evidence() {
    let mut court = Court::new();
    court.see("a", "turn");
    assert_eq!(court.weigh(Some("turn"), Some("session")), proven("a"));
    court.evidence = Evidence::default();
    assert_eq!(court.weigh(None, Some("session")), proven("a"));
    assert_eq!(court.weigh(Some("unseen"), Some("session")), proven("a"));
}

#[test]
fn an_id_of_two_conversations_proves_neither_nor_the_session_that_it_proved() {
    let court = Court::new();
    court.see("a", "turn");
    court.weigh(Some("turn"), Some("session"));
    court.see("b", "turn");
    court.see("a", "turn");
    assert_eq!(court.weigh(Some("turn"), None), Finding::Unprovable);
    assert_eq!(court.weigh(None, Some("session")), Finding::Unprovable);
}

#[test]
fn a_session_seen_with_another_conversation_no_longer_proves_by_itself() {
    let court = Court::new();
    court.see("a", "turn of a");
    court.see("b", "turn of b");
    court.weigh(Some("turn of a"), Some("session"));
    for _ in 0..2 {
        assert_eq!(
            court.weigh(Some("turn of b"), Some("session")),
            Finding::Unprovable
        );
        assert_eq!(court.weigh(None, Some("session")), Finding::Unprovable);
        assert_eq!(court.weigh(Some("turn of a"), Some("session")), proven("a"));
    }
}

#[test]
fn a_call_that_names_two_sessions_claims_nothing() {
    assert!(Claim::new(Some("turn"), [Some("one"), Some("other")]).is_empty());
}

#[test]
fn the_oldest_evidence_makes_room() {
    let court = Court::new();
    for turn in 0..=MAX_REQUESTS {
        court.see("a", &turn.to_string());
    }
    assert_eq!(court.weigh(Some("0"), None), Finding::Open);
    assert_eq!(court.weigh(Some("1"), None), proven("a"));
}

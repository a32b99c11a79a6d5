use tabhand_protocol::wire::ids::{BrowserId, DocumentId};
use tabhand_protocol::wire::page::Source;

use super::*;

struct Fixture {
    evidence: Evidence,
    store: Store,
    _folder: tempfile::TempDir,
}

impl Fixture {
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
    let fixture = Fixture::new();
    fixture.see("a", "wfr_12");
    fixture.see("a", "");
    assert_eq!(fixture.weigh(Some("wfr_12/call"), None), proven("a"));
    assert_eq!(fixture.weigh(Some("wfr_1/call"), None), Finding::Open);
    assert_eq!(fixture.weigh(Some("wfr_123"), None), Finding::Open);
    assert_eq!(fixture.weigh(Some("/call"), None), Finding::Unprovable);
    assert_eq!(fixture.weigh(None, Some("session")), Finding::Unprovable);
}

#[test]
fn a_proven_session_outlives_the_evidence() {
    let mut fixture = Fixture::new();
    fixture.see("a", "turn");
    assert_eq!(fixture.weigh(Some("turn"), Some("session")), proven("a"));
    fixture.evidence = Evidence::default();
    assert_eq!(fixture.weigh(None, Some("session")), proven("a"));
    assert_eq!(fixture.weigh(Some("unseen"), Some("session")), proven("a"));
}

#[test]
fn an_id_of_two_conversations_proves_neither_nor_the_session_that_it_proved() {
    let fixture = Fixture::new();
    fixture.see("a", "turn");
    fixture.weigh(Some("turn"), Some("session"));
    fixture.see("b", "turn");
    fixture.see("a", "turn");
    assert_eq!(fixture.weigh(Some("turn"), None), Finding::Unprovable);
    assert_eq!(fixture.weigh(None, Some("session")), Finding::Unprovable);
}

#[test]
fn a_session_seen_with_another_conversation_no_longer_proves_by_itself() {
    let fixture = Fixture::new();
    fixture.see("a", "turn of a");
    fixture.see("b", "turn of b");
    fixture.weigh(Some("turn of a"), Some("session"));
    for _ in 0..2 {
        assert_eq!(
            fixture.weigh(Some("turn of b"), Some("session")),
            Finding::Unprovable
        );
        assert_eq!(fixture.weigh(None, Some("session")), Finding::Unprovable);
        assert_eq!(
            fixture.weigh(Some("turn of a"), Some("session")),
            proven("a")
        );
    }
}

#[test]
fn a_call_that_names_two_sessions_claims_nothing() {
    assert!(Claim::new(Some("turn"), [Some("one"), Some("other")]).is_empty());
}

#[test]
fn the_oldest_evidence_makes_room() {
    let fixture = Fixture::new();
    for turn in 0..=MAX_REQUESTS {
        fixture.see("a", &turn.to_string());
    }
    assert_eq!(fixture.weigh(Some("0"), None), Finding::Open);
    assert_eq!(fixture.weigh(Some("1"), None), proven("a"));
}

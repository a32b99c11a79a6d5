use tabhand_chats::machine::Content;
use tabhand_protocol::error::{Code, Error};

use super::*;
use crate::store::connector::ConnectorSetup;

/// Each text is in the form that version 0.1.0 wrote, and must be read and written back unchanged.
fn assert_kept<T: Stored>(texts: impl IntoIterator<Item = String>) {
    for text in texts {
        assert_eq!(T::from_stored(&text).unwrap().to_stored().unwrap(), text);
    }
}

#[test]
fn a_remembered_approval_keeps_its_form() {
    let kinds = "command input guarded_file large_delete desktop plugin pasted".split(' ');
    assert_kept::<Rule>(
        kinds.map(|kind| format!(r#"{{"type":"kind","chat":"c","kind":"{kind}"}}"#)),
    );
    assert_kept::<Rule>([r#"{"type":"prefix","folder":"/p","prefix":"git status"}"#.into()]);
}

#[test]
fn a_summary_in_the_record_keeps_its_form() {
    let outcomes = "running done failed refused skipped stopped unknown".split(' ');
    assert_kept::<EntrySummary>(outcomes.map(|outcome| {
        format!(r#"{{"type":"call","tool":"t","target":"a","outcome":"{outcome}","added":1,"removed":2,"reason":null}}"#)
    }));
    let cause = r#"{"type":"about","details":"a.txt"}"#;
    assert_kept::<EntrySummary>([format!(
        r#"{{"type":"call","tool":"t","target":"a","outcome":"failed","added":0,"removed":0,"reason":"r","code":"NO_MATCH","cause":{cause}}}"#
    )]);
    let roles = ["user", "tabhand", "assistant"];
    assert_kept::<EntrySummary>(
        roles.map(|role| format!(r#"{{"type":"message","role":"{role}","preview":"p"}}"#)),
    );
    assert_kept::<EntrySummary>([
        r#"{"type":"message","role":"tabhand","preview":"p","from":"prime"}"#.into(),
    ]);
    assert_kept::<EntrySummary>([r#"{"type":"plan","preview":"1/2"}"#.into()]);
}

#[test]
fn a_result_in_the_journal_keeps_its_form() {
    let rests = [
        r#"{"type":"heading"}"#,
        r#"{"type":"lines","first":3,"advice":"a"}"#,
        r#"{"type":"middle","offset":4,"advice":"a"}"#,
        r#"{"type":"rows","advice":"a"}"#,
    ];
    let sections = rests
        .map(|rest| format!(r#"{{"text":"t","rest":{rest}}}"#))
        .join(",");
    let images = r#"[{"mime":"image/png","base64":"AA=="}]"#;
    let summary = r#"{"target":"a","added":1,"removed":2,"change":7}"#;
    assert_kept::<Output>(["ok", "failed", "error"].map(|verdict| {
        format!(r#"{{"sections":[{sections}],"images":{images},"verdict":"{verdict}","summary":{summary}}}"#)
    }));

    let refusal = Output::from(Error::new(Code::ApprovalDenied, "no."));
    assert_eq!(
        Output::from_stored(&refusal.to_stored().unwrap()),
        Ok(refusal)
    );
}

#[test]
fn a_jobs_report_in_an_outbox_keeps_its_form() {
    let report = r#"{"sections":[{"text":"t","rest":{"type":"heading"}}],"images":[],"verdict":"failed","summary":{"target":"a","added":0,"removed":0,"change":null}}"#;
    let text = format!(r#"{{"type":"job_ended","value":{{"job":"7","report":{report}}}}}"#);
    let content: Content = serde_json::from_str(&text).unwrap();
    assert_eq!(serde_json::to_string(&content).unwrap(), text);
}

#[test]
fn the_connectors_setup_keeps_its_form() {
    let secrets = r#"{"core":"a","desktop":"b","plugins":"c"}"#;
    assert_kept::<ConnectorSetup>(["null", r#""cloudflared""#, r#""ngrok""#].map(|tunnel| {
        format!(r#"{{"on":true,"port":8000,"secrets":{secrets},"tunnel":{tunnel}}}"#)
    }));
}

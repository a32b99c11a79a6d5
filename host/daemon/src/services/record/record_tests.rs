use proptest::prelude::*;
use rusqlite::Connection;
use serde_json::{Value, json};
use tabhand_protocol::call::Call;
use tabhand_protocol::error::{Code, Error};
use tabhand_protocol::event::TeamLetter;
use tabhand_protocol::output::Output;
use tabhand_protocol::wire::ids::{ChatId, ConversationId, MessageId};
use tabhand_protocol::wire::record::{Author, EntrySummary, ExportFormat, Outcome, Usage};

use super::reading::{digest, search};
use super::summary::{MAX_TEXT_BYTES, kept, of_call, of_message, prose};
use super::{call_entry, ending, export, usage};
use crate::store::record::{self as stored, NewEntry};

fn store() -> Connection {
    let store = Connection::open_in_memory().unwrap();
    store.execute_batch("PRAGMA foreign_keys = ON").unwrap();
    store.execute_batch(stored::SCHEMA).unwrap();
    store.execute_batch(stored::FORMAT_2).unwrap();
    store.execute_batch(crate::store::chats::SCHEMA).unwrap();
    store
}

fn id(chat: &str) -> ChatId {
    ChatId(chat.to_owned())
}

fn call(tool: &str, arguments: Value) -> Call {
    serde_json::from_value(json!({ "tool": tool, "arguments": arguments })).unwrap()
}

/// The message's id is its time.
fn say(store: &Connection, (chat, conversation): (&str, &str), at: i64, text: &str) -> Option<i64> {
    let entry = NewEntry {
        chat: id(chat),
        conversation: Some(ConversationId(conversation.to_owned())),
        message: Some(MessageId(at.to_string())),
        at,
        summary: of_message(Author::User, text, None),
        body: text.to_owned(),
    };
    stored::add(store, &entry).unwrap()
}

fn run(store: &Connection, chat: &str, call: Call, result: &str) {
    let entry = stored::add(store, &call_entry(&id(chat), None, None, &call))
        .unwrap()
        .unwrap();
    let ending = ending(call, &Output::text(result), None);
    stored::finish(store, entry, &ending.summary, &ending.result, &[]).unwrap();
}

fn size(store: &Connection) -> i64 {
    store
        .query_row("SELECT bytes FROM record_size", [], |row| row.get(0))
        .unwrap()
}

fn exported(store: &Connection, chat: &str, format: ExportFormat) -> Vec<String> {
    let chat = stored::chat(store, &id(chat)).unwrap().unwrap();
    let first = export::piece(store, &chat, format, None).unwrap();
    let pieces = std::iter::successors(Some(first), |last| {
        Some(export::piece(store, &chat, format, Some(last.next?)).unwrap())
    });
    pieces.map(|piece| piece.text).collect()
}

#[test]
fn a_repeated_message_is_recorded_once() {
    let store = store();
    assert!(say(&store, ("a", "c1"), 1, "hello").is_some());
    assert_eq!(say(&store, ("a", "c1"), 1, "hello"), None);
}

#[test]
fn a_chat_keeps_one_record_through_compaction_and_a_second_arming() {
    let store = store();
    say(&store, ("a", "c1"), 1, "first");
    say(&store, ("a", "c2"), 2, "compacted");
    say(&store, ("b", "c2"), 3, "armed again");
    assert_eq!(stored::named(&store, "C1").unwrap(), [id("b")]);
    assert_eq!(stored::named(&store, "c").unwrap(), [id("b")]);
    assert_eq!(stored::named(&store, "%").unwrap(), []);
    assert_eq!(
        digest(&store, &id("b"), 1000).unwrap(),
        "User: first\nUser: compacted\nUser: armed again\n"
    );
}

#[test]
fn pruning_drops_the_expired_then_the_oldest_until_the_record_fits() {
    let store = store();
    say(&store, ("old", "c1"), 1, "expired");
    for at in 10..20 {
        say(&store, ("new", "c2"), at, &"x".repeat(10_000));
    }
    assert!(stored::prune(&store, 5, i64::MAX, 100).unwrap());
    assert_eq!(stored::chat(&store, &id("old")).unwrap(), None);
    assert!(!stored::prune(&store, 5, i64::MAX, 100).unwrap());

    stored::prune(&store, 0, 35_000, 100).unwrap();
    let left = stored::page(&store, &id("new"), i64::MAX, 100).unwrap();
    assert_eq!(
        left.iter().map(|entry| entry.id).collect::<Vec<_>>(),
        [11, 10, 9]
    );
    run(&store, "new", call("read", json!({})), "result");
    stored::delete(&store, &id("new")).unwrap();
    assert_eq!(size(&store), 0);
}

#[test]
fn a_search_ignores_case_takes_its_text_literally_and_skips_the_primer() {
    let store = store();
    say(
        &store,
        ("a", "c1"),
        1,
        "ZWÖLF Boxkämpfer\n\n[tabhand 0123456789ab]\nthe primer",
    );
    run(
        &store,
        "b",
        call("exec_command", json!({ "cmd": r#"type "C:\a.txt""# })),
        "100% 漢字",
    );
    let found = |query| -> Vec<_> {
        search(&store, query, 0)
            .unwrap()
            .chats
            .into_iter()
            .map(|chat| chat.id)
            .collect()
    };
    assert_eq!(found("zwölf"), [id("a")]);
    for query in [r#""c:\a"#, "%", "漢"] {
        assert_eq!(found(query), [id("b")], "{query}");
    }
    for query in [".*", "primer"] {
        assert_eq!(found(query), [], "{query}");
    }
}

#[test]
fn a_long_export_comes_in_pieces_that_join_to_json() {
    let store = store();
    let result = "x".repeat(MAX_TEXT_BYTES);
    for _ in 0..20 {
        run(
            &store,
            "a",
            call("read", json!({ "paths": ["a"] })),
            &result,
        );
    }
    let pieces = exported(&store, "a", ExportFormat::Json);
    assert_eq!(pieces.len(), 3);
    let document: Value = serde_json::from_str(&pieces.concat()).unwrap();
    assert_eq!(document["entries"].as_array().unwrap().len(), 20);
    assert_eq!(document["entries"][19]["result"], result);
}

#[test]
fn markdown_renders_nothing_of_what_it_quotes() {
    let store = store();
    say(&store, ("a", "c1"), 1, "<img src=x> ![](y)");
    run(
        &store,
        "a",
        call("read", json!({})),
        "````\n# not a heading",
    );
    let text = exported(&store, "a", ExportFormat::Markdown).concat();
    assert!(text.starts_with("# \\<img src=x> !\\[\\](y)\n"), "{text}");
    assert!(
        text.contains("\n`````text\n````\n# not a heading\n`````\n"),
        "{text}"
    );
}

#[test]
fn a_digest_keeps_the_task_and_the_end() {
    let store = store();
    say(&store, ("a", "c1"), 0, "the task");
    for at in 1..100 {
        say(&store, ("a", "c1"), at, &format!("step {at}"));
    }
    run(
        &store,
        "a",
        call("exec_command", json!({ "cmd": "ls" })),
        "secret",
    );
    let text = digest(&store, &id("a"), 200).unwrap();
    assert!(text.starts_with("User: the task\n[…]\n"), "{text}");
    assert!(
        text.ends_with("User: step 99\nCall: exec_command ls (done)\n"),
        "{text}"
    );
    assert!(text.chars().count() <= 200);
}

#[test]
fn a_message_of_tabhands_is_previewed_by_whose_words_it_carries() {
    let (from, text) = ("prime".to_owned(), "Count".to_owned());
    let letter = Some(TeamLetter { from, text });
    let quoted = "[tabhand 0123456789ab]\n<<b1 message from prime\nCount\nb1>>";
    for (text, letter, role, preview) in [
        (
            "Fix it\n\n[tabhand 0123456789ab]\nprimer",
            None,
            Author::User,
            "Fix it",
        ),
        (quoted, letter, Author::Tabhand, "prime: Count"),
        (quoted, None, Author::Tabhand, ""),
    ] {
        let preview = preview.to_owned();
        assert_eq!(
            of_message(Author::Tabhand, text, letter.as_ref()),
            EntrySummary::Message {
                role,
                preview,
                from: letter.map(|letter| letter.from)
            }
        );
    }
}

#[test]
fn the_users_words_are_kept_whole_where_they_resemble_tabhands() {
    let words = "Why this?\n```\n[tabhand mcp] failed\n```\nSee [tabhand log] and [tabhand 王";
    assert_eq!(prose(Author::User, words), words);
    let sent = format!("{words}\n\n[tabhand 0123456789ab]\nthe primer [tabhand ba9876543210]");
    assert_eq!(prose(Author::User, &sent), words);
}

#[test]
fn a_call_that_did_not_run_says_what_it_was_about_and_why() {
    let patch = call(
        "apply_patch",
        json!({ "patch": "*** Begin Patch\n*** Add File: a b.txt\n+x" }),
    );
    let summary = of_call(
        &patch,
        Some(&Error::new(Code::ApprovalDenied, "no.").into()),
    );
    assert_eq!(
        (
            summary.target.as_str(),
            summary.outcome,
            summary.reason.as_deref()
        ),
        ("a b.txt", Outcome::Refused, Some("APPROVAL_DENIED: no."))
    );
}

#[test]
fn usage_is_priced_by_the_million_and_held_to_the_budget() {
    assert_eq!(Usage::priced(1_000_000, 2_000_000).estimated_usd, 40.0);
    let usage = usage::estimate(&call("read", json!({})), &"word ".repeat(5000), Some(100));
    assert_eq!(usage.output_tokens, 100);
    assert_eq!(usage.total_tokens, usage.input_tokens + 100);
}

proptest! {
    #![proptest_config(crate::testing::seeded(24))]

    #[test]
    fn a_long_text_is_cut_between_characters(unit in "\\PC{1,5}", lead in 0..4usize) {
        let text = "a".repeat(lead) + &unit.repeat(MAX_TEXT_BYTES / unit.len() + 100);
        let kept = kept(&text);
        prop_assert!(kept.len() < MAX_TEXT_BYTES + 50 && kept.contains("were not recorded"));
        prop_assert!(kept.ends_with(&unit));
    }
}

//! No reply yields a call that it did not close and no slip, hides the next call, or reads otherwise with CRLF.

#![no_main]

// The grammar needs only these two modules of the protocol, whose whole crate would build SQLite.
extern crate self as tabhand_protocol;

#[path = "../../../host/chats/src/grammar/mod.rs"]
#[allow(unused_imports, dead_code, reason = "only the daemon uses a part")]
mod grammar;
#[path = "../../../host/protocol/src/text.rs"]
#[expect(dead_code, reason = "the grammar uses only a part")]
mod text;
mod call {
    pub type JsonObject = serde_json::Map<String, serde_json::Value>;
}

use grammar::{Fault, Parsed, Signature};
use serde_json::json;

const TAG: &str = "k7";

fn parse(reply: &str) -> Vec<Parsed> {
    grammar::parse(reply, TAG, |tool| {
        let (keys, text_argument) = match tool {
            "read" => (["paths", "max_bytes"], None),
            "exec_command" => (["cmd", "workdir"], Some("cmd")),
            "write" => (["path", "content"], Some("content")),
            "apply_patch" => (["patch", "workdir"], Some("patch")),
            _ => return None,
        };
        Some(Signature {
            properties: keys
                .map(|key| (key.to_owned(), json!({})))
                .into_iter()
                .collect(),
            is_plugin: false,
            text_argument: text_argument.map(String::from),
        })
    })
}

/// Each call's tool, and its arguments as JSON without carriage returns.
fn calls(reply: &str) -> Vec<(String, Option<String>)> {
    let plain = |arguments| json!(arguments).to_string().replace(r"\r", "");
    let call = |call: Parsed| (call.tool, call.arguments.ok().map(plain));
    parse(reply).into_iter().map(call).collect()
}

libfuzzer_sys::fuzz_target!(|reply: &str| {
    // A closing tag may follow on an end line, and a citation mark may stand anywhere in it.
    let is_end = |line: &&str| {
        let words = line.split(['<', ':']).next().unwrap_or_default();
        line.contains('\u{e200}') || words.split_whitespace().eq(["end", TAG])
    };
    let found = calls(reply);
    let is_exact = |call: &Parsed| call.arguments.is_ok() && call.slips.is_empty();
    let whole = parse(reply).into_iter().filter(is_exact);
    assert!(whole.count() <= reply.lines().filter(is_end).count());

    let followed = format!("{reply}\ntabhand {TAG} read {{\"paths\": [\"z\"]}}\nend {TAG}");
    match parse(&followed).pop().expect("a call").arguments {
        Ok(arguments) => assert_eq!(json!(arguments), json!({ "paths": ["z"] })),
        Err(fault) => assert_eq!(fault, Fault::TooMany),
    }

    // An escaped line break stays as it is, so two keys that were equal may no longer be.
    if !reply.contains(['\\', '\r']) {
        assert_eq!(calls(&reply.replace('\n', "\r\n")), found);
    }
});

use proptest::prelude::*;
use serde_json::json;

use super::*;
use crate::testing::seeded;

const TAG: &str = "k7f2qa";

fn signature(tool: &str) -> Option<Signature> {
    let (types, text): (&[(&str, &str)], _) = match tool {
        "read" => (&[("paths", "array")], None),
        "exec_command" => (
            &[
                ("cmd", "string"),
                ("workdir", "string"),
                ("tty", "boolean"),
                ("yield_time_ms", "integer"),
            ],
            Some("cmd"),
        ),
        "write" => (
            &[("path", "string"), ("content", "string")],
            Some("content"),
        ),
        "apply_patch" => (&[("patch", "string")], Some("patch")),
        _ => return None,
    };
    let property = |(key, kind): &(&str, &str)| (key.to_string(), json!({ "type": kind }));
    Some(Signature {
        properties: types.iter().map(property).collect(),
        text_argument: text.map(String::from),
        is_plugin: false,
    })
}

fn calls(text: &str) -> Vec<Result<Value, Fault>> {
    let parsed = parse(&text.replace("TAG", TAG), TAG, signature);
    parsed
        .into_iter()
        .map(|call| call.arguments.map(Value::Object))
        .collect()
}

#[test]
fn well_formed_calls_give_their_arguments() {
    let cases = [
        (
            "tabhand TAG read {\"paths\": [\"a\"]}\nend TAG",
            json!({"paths": ["a"]}),
        ),
        (
            "tabhand  TAG read{\"paths\":\n[\"a\"]}\r\nend TAG \r\n",
            json!({"paths": ["a"]}),
        ),
        (
            "tabhand TAG read\n{\"paths\": [\"a\"]}\n\nend TAG",
            json!({"paths": ["a"]}),
        ),
        (
            "tabhand TAG exec_command {\"workdir\": \"w\"}\ngrep \"it's \\d+\"\nend TAG",
            json!({"workdir": "w", "cmd": "grep \"it's \\d+\""}),
        ),
        (
            "tabhand TAG exec_command {\"workdir\": \"w\"} ls\nend TAG",
            json!({"workdir": "w", "cmd": "ls"}),
        ),
        (
            "tabhand TAG exec_command {\"cmd\": \"a\n\tb }\"}\nend TAG",
            json!({"cmd": "a\n\tb }"}),
        ),
        (
            "tabhand TAG exec_command\n{ a; b; }\nend TAG",
            json!({"cmd": "{ a; b; }"}),
        ),
        (
            "tabhand TAG exec_command\n{\"cmd\": \"a\"}\nend TAG",
            json!({"cmd": "a"}),
        ),
        (
            "tabhand TAG exec_command\necho TAG\nend other1\nend TAG",
            json!({"cmd": "echo k7f2qa\nend other1"}),
        ),
        (
            "tabhand TAG write {\"path\": \"a\"}\n{\"path\": 1}\nend TAG",
            json!({"path": "a", "content": "{\"path\": 1}\n"}),
        ),
        (
            "tabhand TAG write {\"path\": \"a\"}\nend TAG",
            json!({"path": "a", "content": ""}),
        ),
        (
            "tabhand TAG write {\"path\": \"a\"}\nx\n```\ny\n```\nend TAG",
            json!({"path": "a", "content": "x\n```\ny\n```\n"}),
        ),
        (
            "tabhand TAG write {\"path\": \"A.MD\"}\n```\ny\n```\nend TAG",
            json!({"path": "A.MD", "content": "```\ny\n```\n"}),
        ),
        (
            "  tabhand TAG exec_command\n  a\n\n    b\n  end TAG",
            json!({"cmd": "a\n\n  b"}),
        ),
        (
            "  tabhand TAG exec_command\n  a\nb\n  end TAG",
            json!({"cmd": "  a\nb"}),
        ),
    ];
    for (text, expected) in cases {
        assert_eq!(calls(text), [Ok(expected)], "{text}");
    }
}

#[test]
fn each_malformed_call_is_named_once() {
    let line = |text: &str| text.replace("TAG", TAG);
    let cases = [
        ("tabhand TAG exec_command\nls", Fault::NoEnd),
        ("tabhand TAG launch\nend TAG", Fault::UnknownTool),
        (
            "- tabhand TAG read {}\nend TAG",
            Fault::NoOpener(line("- tabhand TAG read {}")),
        ),
        (
            "`Tabhand TAG read` comes next",
            Fault::NoOpener(line("`Tabhand TAG read` comes next")),
        ),
        (
            "tabhand TAG exec_command ls\nend TAG",
            Fault::NoOpener(line("tabhand TAG exec_command ls")),
        ),
        (
            "tabhand k7f2qb read {}\nend TAG",
            Fault::NoOpener(line("end TAG")),
        ),
        ("My tag is TAG.", Fault::Mention(line("My tag is TAG."))),
        (
            "tabhand TAG exec_command {\"cmd\": \"a\"}\nb\nend TAG",
            Fault::Twice("cmd".into()),
        ),
        (
            "tabhand TAG read {\"paths\": [], \"paths\": []}\nend TAG",
            Fault::Twice("paths".into()),
        ),
        (
            "tabhand TAG read {\"paths\": []}\na.txt\nend TAG",
            Fault::NeedlessBody,
        ),
        (
            "tabhand TAG read {\"paths\": [\"src\\new\"]}\nend TAG",
            Fault::ControlInPath("paths".into()),
        ),
        (
            "tabhand TAG exec_command\n```sh\nls\n```\npwd\nend TAG",
            Fault::StrayFence,
        ),
        (
            "tabhand TAG write {\"path\": \"a.py\"}\nx\n````\nend TAG",
            Fault::StrayFence,
        ),
    ];
    for (text, expected) in cases {
        assert_eq!(calls(text), [Err(expected)], "{text}");
    }
    for json in [
        "{\"paths\": [\"a\"]",
        "{paths: []}",
        "{\"paths\": [\"C:\\Users\"]}",
        "{\"paths\": []}}",
    ] {
        let parsed = calls(&format!("tabhand TAG read {json}\nend TAG"));
        assert!(matches!(parsed[..], [Err(Fault::Json(_))]), "{json}");
    }
}

#[test]
fn a_slip_whose_meaning_is_clear_is_read_as_it_was_meant() {
    let read = || json!({"paths": ["a"]});
    let ls = || json!({"cmd": "ls *_"});
    let patch = || json!({"patch": "*** Begin Patch\n ```\n*** End Patch"});
    let cases = [
        ("**tabhand TAG read {'paths': ['a']}**\n**end TAG**", read()),
        ("`tabhand TAG read {'paths': ['a']}`\n`end TAG`", read()),
        ("**`tabhand TAG read`** {'paths': ['a']}\n_end TAG_", read()),
        ("```tabhand TAG read {'paths': ['a']}\nend TAG```", read()),
        ("Tabhand TAG read {'paths': ['a']}\nEnd TAG", read()),
        ("tabhand TAG read {'paths': ['a']}\nend tabhand TAG", read()),
        (
            "tabhand TAG read\n```json\n{'paths': ['a']}\n```\nend TAG",
            read(),
        ),
        (
            "````\ntabhand TAG read {'paths': ['a']}\n````\nThen more.",
            read(),
        ),
        ("tabhand TAG read {'paths': ['a',],}\nend TAG", read()),
        ("tabhand TAG read {'paths': 'a'}\nend TAG", read()),
        ("tabhand TAG read_file {'path': 'a'}\nend TAG", read()),
        (
            "  **tabhand TAG exec_command**\n  ls *_\n  **end TAG**",
            ls(),
        ),
        (
            "`tabhand TAG exec_command`\n```sh\nls *_\n```\n`end TAG`",
            ls(),
        ),
        ("tabhand TAG shell\n{'command': ['ls *_']}\nend TAG", ls()),
        (
            "```\ntabhand TAG exec_command {'command': 'ls *_'}\n```",
            ls(),
        ),
        (
            "tabhand TAG exec_command {'cwd': 'w', 'timeout_ms': '5', 'tty': 'true'}\nls\nend TAG",
            json!({"workdir": "w", "yield_time_ms": 5, "tty": true, "cmd": "ls"}),
        ),
        ("````\ntabhand TAG apply_patch\nPATCH\n````\nDone.", patch()),
        ("````\ntabhand TAG apply_patch\nPATCH\nend\n````", patch()),
        ("tabhand TAG apply_patch\nPATCH\n````\nend TAG", patch()),
    ];
    for (text, expected) in cases {
        let text = text.replace('\'', "\"").replace("TAG", TAG);
        let text = text.replace("PATCH", "*** Begin Patch\n ```\n*** End Patch");
        for text in [text.replace('\n', "\r\n"), text] {
            let [call] = &parse(&text, TAG, signature)[..] else {
                panic!("not one call: {text}");
            };
            let found = call
                .arguments
                .as_ref()
                .map(|found| json!(found).to_string());
            let found = found.map(|json| json.replace("\\r", ""));
            assert_eq!(found, Ok(expected.to_string()), "{text}");
            assert!(!call.slips.is_empty(), "{text}");
        }
    }
}

#[test]
fn what_may_be_cut_off_or_means_two_things_is_refused() {
    for text in [
        "tabhand TAG apply_patch\n*** Begin Patch\n*** End Patch",
        "tabhand TAG apply_patch\n*** Begin Patch\n+a\n```",
        "tabhand TAG apply_patch\n*** Begin Patch\n *** End Patch\n```",
        "tabhand TAG apply_patch\n*** End Patch\n```\n```\n*** Begin Patch\n*** End Patch\n```",
        "```\ntabhand TAG exec_command\nrm -r a\n```",
        "tabhand TAG write {\"path\": \"a\"}\n```\ntext\n```",
        "tabhand TAG read {\"paths\": [\"a\"]}",
        "`tabhand TAG read {\"paths\": [\"a\"]}`\nwould read it.",
    ] {
        assert_eq!(calls(text), [Err(Fault::NoEnd)], "{text}");
    }
    let quoting = "tabhand TAG write {\"path\": \"a\"}\n`end TAG`\nmore\nend TAG";
    assert_eq!(calls(quoting), [Err(Fault::TwoEnds)]);
    let quoted = calls("> tabhand TAG read {}\n> end TAG");
    assert!(quoted.iter().all(Result::is_err));
    // These are left for the tool to refuse.
    for json in [
        json!({"cmd": "a", "command": "b"}),
        json!({"cmd": "a", "timeout": 5}),
        json!({"cmd": ["ls", "-l"]}),
    ] {
        let text = format!("tabhand TAG exec_command {json}\nend TAG");
        assert_eq!(calls(&text), [Ok(json)]);
    }
}

#[test]
fn an_opener_inside_a_body_starts_the_next_call() {
    let parsed = calls("tabhand TAG exec_command\nrm a\ntabhand TAG read {}\nend TAG");
    assert_eq!(parsed, [Err(Fault::NoEnd), Ok(json!({}))]);
}

#[test]
fn a_call_in_a_block_tag_is_read_as_written() {
    let body =
        "<CodeBlock language=\"js\">\nmy_list[0] &amp; *x*\n</CodeBlock>\nend</WritingBlock>\n";
    let call = format!("tabhand TAG write {{\"path\": \"a\"}}\n{body}end TAG");
    let expected = || Ok(json!({"path": "a", "content": body}));
    for (open, close) in [
        ("<CodeBlock language=\"text\">", "</CodeBlock>"),
        ("<CodeBlock>\n", "\n</CodeBlock>"),
        ("Now: <CodeBlock title=\"a > b\"> ", " </CodeBlock> Done."),
        (
            "<WritingBlock id=\"1\"><CodeBlock>",
            "</CodeBlock></WritingBlock>",
        ),
        ("<WritingBlock id=\"1\">", "</WritingBlock>"),
        (":::writing{id=\"1\"} ", ":::"),
    ] {
        let block = format!("{open}{call}{close}");
        assert_eq!(calls(&block.repeat(2)), [expected(), expected()], "{block}");
    }
    let indented = "  <CodeBlock>tabhand TAG exec_command\n  a\n  end TAG</CodeBlock>";
    assert_eq!(calls(indented), [Ok(json!({"cmd": "a"}))]);
}

#[test]
fn a_fence_in_a_heredoc_does_not_end_a_short_fence() {
    let cmd = "cat > a.md <<'E'\n```py\nmy_list[0]\n```\nmy_list[0]\nE";
    let reply = format!("```text\ntabhand TAG exec_command\n{cmd}\nend TAG\n```");
    assert_eq!(calls(&reply), [Ok(json!({ "cmd": cmd }))]);
}

#[test]
fn citation_marks_reach_no_argument() {
    let marked = |text: &str| {
        text.replace('«', "\u{e200}")
            .replace('¦', "\u{e202}")
            .replace('»', "\u{e201}")
    };
    let cite = "«cite¦turn0search0¦turn0news1»";
    let reply = format!(
        "tabhand TAG write {{\"path\": \"a{cite}\"}}{cite}\n\
         In «entity¦[\"city\", \"Brno\", \"Czechia\"]», see «url¦the map¦https://a.example».«filecite¦turn0file0»\n\
         end TAG{cite}"
    );
    let written = json!({"path": "a", "content": "In Brno, see the map.\n"});
    assert_eq!(calls(&marked(&reply)), [Ok(written)]);

    let icons = marked("icons = \"« » ¦\"\n«a¦\n»«»\n");
    let reply = format!("tabhand TAG write {{\"path\": \"a\"}}\n{icons}end TAG");
    assert_eq!(calls(&reply), [Ok(json!({"path": "a", "content": icons}))]);
}

#[test]
fn another_tag_is_plain_text() {
    assert_eq!(
        calls("tabhand abc123 read {}\nend abc123\ntabhand TAGx read\nend TAGx"),
        []
    );
}

#[test]
fn calls_past_the_limit_are_refused_together() {
    let many = |count| calls(&"tabhand TAG read {}\nend TAG\n".repeat(count));
    assert!(many(MAX_CALLS).iter().all(Result::is_ok));
    assert_eq!(many(MAX_CALLS + 5)[MAX_CALLS..], [Err(Fault::TooMany)]);
}

#[test]
fn the_words_of_a_reply_leave_out_each_form_of_call_and_nothing_else() {
    let code = "```sh\ntabhand config set\n```\n\nLooking.";
    for call in [
        "````text\ntabhand TAG write {}\n```\nbody\n```\nend TAG\n````",
        "```\ntabhand TAG read {}\nend TAG\n\ntabhand TAG read {}\nend TAG\n```",
        "```\ntabhand TAG read {}\nend TAG\n```\n```\ntabhand TAG read {}\nend TAG\n```",
        "```tabhand TAG read {}\nend TAG```\n```tabhand TAG read {}\nend TAG\n```",
        "**Tabhand TAG read** {}\n**End TAG**",
        "~~~\ntabhand  TAG read{}\r\nend  TAG\r\n~~~",
        "```text\ntabhand TAG read {}\n```",
        "````\ntabhand TAG apply_patch\n*** Begin Patch\n ```\n*** End Patch\n````",
        "tabhand 0123456789ab read {}\nend 0123456789ab",
        "<CodeBlock language=\"text\">tabhand TAG read {}\nend TAG</CodeBlock>",
        "<CodeBlock>\ntabhand TAG read {}\n</CodeBlock>",
        "<WritingBlock id=\"1\">\ntabhand TAG read {}\nend TAG\n</WritingBlock>",
        ":::writing{id=\"1\"}\ntabhand TAG read {}\nend TAG\n:::",
    ] {
        let reply = format!("{code}\u{e200}cite\u{e202}turn0\u{e201}\n{call}\nMy tag is TAG.");
        let words = without_calls(&reply.replace("TAG", TAG));
        assert_eq!(words, format!("{code}\nMy tag is {TAG}."), "{call}");
    }
    assert_eq!(without_calls(code), code);
}

fn fragments() -> impl Strategy<Value = String> {
    let piece = prop::sample::select(vec![
        "tabhand TAG ",
        "end TAG",
        "TAG",
        "read",
        "write",
        "exec_command",
        " ",
        "\n",
        "\r\n",
        "{",
        "}",
        "\"",
        "\\",
        "\"cmd\":",
        "\"path\":",
        "[",
        "]",
        ",",
        "```",
        "**",
        "apply_patch",
        "*** End Patch",
        "\t",
        "漢",
        "\u{a0}",
        "1",
        "<CodeBlock>",
        "</CodeBlock>",
        "\u{e200}cite\u{e202}",
        "\u{e201}",
    ]);
    prop::collection::vec(piece, 0..40).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(seeded(512))]

    #[test]
    fn a_body_arrives_verbatim(body in "([ -~\t漢😀]{0,20}\n){0,8}", prose in "[ -~\n]{0,40}", indent in " {0,4}") {
        let content = format!("first\n{body}last\n");
        let call = format!("````text\ntabhand TAG write {{\"path\": \"a\"}}\n{content}end TAG\n````\n");
        prop_assume!(!format!("{body}{prose}").contains("TAG"));
        let indented: String = call.split_inclusive('\n').flat_map(|line| [indent.as_str(), line]).collect();
        prop_assert_eq!(calls(&format!("{prose}\n{indented}{prose}")), [Ok(json!({"path": "a", "content": content}))]);
    }

    #[test]
    fn a_body_in_a_tag_arrives_verbatim(body in "(([ -~]{0,8}|</?CodeBlock>|<WritingBlock a=\"|:::){0,3}\n){0,6}") {
        let content = format!("first\n{body}last\n");
        prop_assume!(!body.contains("TAG"));
        let call = format!("<CodeBlock>tabhand TAG write {{\"path\": \"a\"}}\n{content}end TAG</CodeBlock>");
        prop_assert_eq!(calls(&call), [Ok(json!({"path": "a", "content": content}))]);
    }

    #[test]
    fn no_text_yields_more_exact_calls_than_it_has_end_lines(text in fragments()) {
        let ends = markup::without_marks(&text).matches("end TAG").count();
        let parsed = parse(&text.replace("TAG", TAG), TAG, signature);
        let exact = parsed.iter().filter(|call| call.arguments.is_ok() && call.slips.is_empty());
        prop_assert!(exact.count() <= ends);
    }

    #[test]
    fn nothing_before_a_call_can_swallow_it(text in fragments(), open in "(<CodeBlock>)?") {
        let parsed = calls(&format!("{text}\n{open}tabhand TAG read {{\"paths\": [\"z\"]}}\nend TAG"));
        prop_assert_eq!(parsed.last(), Some(&Ok(json!({"paths": ["z"]}))));
    }

    #[test]
    fn no_call_is_left_among_the_words(text in fragments()) {
        let reply = format!("{text}\ntabhand TAG read {{\"paths\": [\"z9\"]}}\nend TAG\nDone.");
        let words = without_calls(&reply.replace("TAG", TAG));
        prop_assert!(!words.contains("z9") && words.ends_with("Done."), "{words}");
    }
}

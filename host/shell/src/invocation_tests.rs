use super::*;

fn batch(commands: &[&str]) -> Script {
    Script::Batch(
        commands
            .iter()
            .map(|command| (*command).to_owned())
            .collect(),
    )
}

fn for_cmd(script: &Script, terminal: bool) -> Invocation {
    let shell = Shell {
        path: "cmd.exe".into(),
        name: "cmd".into(),
        dialect: Dialect::Cmd,
    };
    let temp = std::env::temp_dir();
    Invocation::new(
        &shell,
        script,
        StartOptions {
            login: false,
            terminal,
            temp: &temp,
            first_on_path: None,
        },
    )
    .unwrap()
}

#[test]
fn cmd_gets_one_line_verbatim_and_anything_else_in_a_file() {
    let line = Script::Single(r#"echo "a b" 漢"#.into());
    assert_eq!(
        for_cmd(&line, false).verbatim.unwrap(),
        r#""chcp 65001>nul & echo "a b" 漢""#
    );
    let Invocation { args, files, .. } = for_cmd(&line, true);
    let path = files[0].to_path_buf();
    assert_eq!(args.last().unwrap(), &path);
    let text = std::fs::read_to_string(&path).unwrap();
    assert_eq!(text, "@echo off\r\nchcp 65001>nul\r\necho \"a b\" 漢\r\n");
    drop(files);
    assert!(!path.exists());
    assert_eq!(for_cmd(&batch(&["npm test", "dir"]), false).files.len(), 3);
}

#[test]
fn powershell_quoting_covers_typographic_quotes() {
    assert_eq!(powershell_quote("it's ‘so’ $x"), "'it''s ‘‘so’’ $x'");
}

#[cfg(unix)]
mod in_real_shells {
    use super::*;
    use crate::JobSpec;
    use crate::testing::Bench;

    async fn run(shell: &str, script: Script) -> (i32, String) {
        let bench = Bench::new();
        bench
            .run(&JobSpec {
                script,
                shell: Some(shell.into()),
                ..bench.spec("")
            })
            .await
    }

    #[tokio::test]
    async fn a_batch_shares_its_state_and_outlives_failures() {
        for shell in ["bash", "sh", "zsh"] {
            let commands = [
                "cd /; x=\"it's\" # note",
                "(exit 3)",
                "printf \"$x $PWD\"",
                "exec 2>&-",
                "if",
                "false",
            ];
            let (code, output) = run(shell, batch(&commands)).await;
            let start = "--- command 1/6 ---\n\n--- exit code 0 ---\n--- command 2/6 ---\n\n--- exit code 3 ---\n\
                --- command 3/6 ---\nit's /\n--- exit code 0 ---\n";
            assert!(output.starts_with(start), "{shell}: {output}");
            assert!(
                output.ends_with("--- command 6/6 ---\n\n--- exit code 1 ---\n"),
                "{shell}: {output}"
            );
            assert_eq!(code, 3);
        }
    }

    #[tokio::test]
    async fn a_command_longer_than_an_argument_runs() {
        let command = format!(
            "wc -c <<'EOF' | tr -d ' '\n{}\nEOF\nexit 4",
            "x".repeat(300_000)
        );
        assert_eq!(
            run("bash", Script::Single(command)).await,
            (4, "300001\n".to_owned())
        );
    }

    #[tokio::test]
    async fn powershell_keeps_quotes_codes_and_utf8() {
        if which::which("pwsh").is_err() {
            assert!(std::env::var_os("CI").is_none(), "pwsh is not installed");
            // Straight to the stream, which the test harness does not capture.
            return writeln!(io::stderr(), "NOT RUN: pwsh is not installed").unwrap();
        }
        let single = async |command: &str| run("pwsh", Script::Single(command.into())).await;
        assert_eq!(
            single(r#"$x = 'it''s'; "$x `"漢`" \" # note"#).await,
            (0, "it's \"漢\" \\\n".into())
        );
        assert_eq!(single("sh -c 'exit 7'").await.0, 7);
        assert_eq!(single("sh -c 'exit 7'; 'fine'").await, (0, "fine\n".into()));
        for failing in ["Get-Item /nowhere", "no-such-program", "if (", "throw 'up'"] {
            assert_eq!(single(failing).await.0, 1, "{failing}");
        }
        let long = format!("'{}'.Length", "漢".repeat(50_000));
        assert_eq!(single(&long).await, (0, "50000\n".into()));

        let commands = [
            "$x = 5; cd /",
            "sh -c 'exit 3'",
            "if (",
            "[pscustomobject]@{ Key = \"$x$PWD\" }",
        ];
        let (code, output) = run("pwsh", batch(&commands)).await;
        let frames = output
            .lines()
            .filter(|line| line.starts_with("--- exit") || *line == "5/");
        let codes = [
            "--- exit code 0 ---",
            "--- exit code 3 ---",
            "--- exit code 1 ---",
            "5/",
            "--- exit code 0 ---",
        ];
        assert_eq!(
            (code, frames.collect::<Vec<_>>()),
            (3, codes.to_vec()),
            "{output}"
        );
    }
}

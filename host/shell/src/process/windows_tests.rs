use tokio::io::AsyncReadExt;

use crate::testing::{Bench, finish, wait};
use crate::{HelperSpec, JobSpec, Outcome, Script, Until};

/// Waits without reading its input, as `timeout` would.
const SLEEP: &str = "ping -n 999 127.0.0.1";

/// What a script that exits with `code` gives. Wine's `call` makes every failure a 1.
fn as_called(code: i32) -> i32 {
    if std::env::var_os("WINEPREFIX").is_some() {
        1
    } else {
        code
    }
}

#[tokio::test]
async fn cmd_keeps_quotes_and_the_exit_code() {
    let bench = Bench::new();
    let (code, output) = bench.run(&bench.spec(r#"echo "a & b"&exit 7"#)).await;
    assert_eq!((code, output.as_str()), (7, "\"a & b\"\r\n"));
    let (code, output) = bench.run(&bench.spec("echo 1\necho 2\nexit /b 4")).await;
    assert_eq!((code, output.as_str()), (as_called(4), "1\r\n2\r\n"));
}

#[tokio::test]
async fn a_batch_shares_its_state_and_outlives_failures() {
    let bench = Bench::new();
    let script = Script::Batch(["set x=5", "exit /b 3", "echo %x%"].map(Into::into).into());
    let (code, output) = bench
        .run(&JobSpec {
            script,
            ..bench.spec("")
        })
        .await;
    let lines: Vec<_> = output
        .lines()
        .filter(|line| !line.is_empty() && !line.contains("command"))
        .collect();
    let expected = [
        "--- exit code 0 ---",
        &format!("--- exit code {} ---", as_called(3)),
        "5",
        "--- exit code 0 ---",
    ];
    assert_eq!((code, lines), (as_called(3), expected.to_vec()));
}

#[tokio::test]
async fn cancelling_ends_a_child_that_holds_the_pipe() {
    let bench = Bench::new();
    let job = bench
        .start(&format!("start /b {SLEEP} & echo started & {SLEEP}"))
        .await;
    wait(&job, Until::Output(0)).await;
    job.cancel();
    assert_eq!(finish(&job).await.0, 143);
    assert_eq!(job.status().ending.unwrap().outcome, Outcome::Cancelled);
}

#[tokio::test]
async fn a_helper_is_found_by_pathext_and_its_tree_ends_with_it() {
    let bench = Bench::new();
    std::fs::write(bench.path("tool.cmd"), format!("@echo %1\r\n@{SLEEP}\r\n")).unwrap();
    let folder = bench.spec("").cwd;
    let path = format!("{};{}", folder.display(), std::env::var("PATH").unwrap());
    let spec = HelperSpec {
        program: "tool".into(),
        args: vec!["hi".into()],
        env: vec![("Path".into(), path)],
        ..HelperSpec::default()
    };
    let mut helper = bench.runner.start_helper(&spec).await.unwrap();
    let mut greeting = [0; 2];
    helper.stdout.read_exact(&mut greeting).await.unwrap();
    assert_eq!(&greeting, b"hi");
    drop(helper.process);
    // The pipe ends only when the last process that holds it has.
    helper.stdout.read_to_end(&mut Vec::new()).await.unwrap();
}

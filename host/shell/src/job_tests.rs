use tokio::io::{AsyncBufReadExt, BufReader};

use super::*;
use crate::testing::{Bench, assert_all_end, finish, output, runner, runs, wait};
use crate::{HelperSpec, JobSpec, Wiring};

/// Prints the ids of children that ignore signals, leave the group, lose their parent and clear
/// their environment.
const STUBBORN_FAMILY: &str = r#"
    trap '' INT TERM HUP
    sleep 999 & echo $!
    perl -MPOSIX -e '$| = 1; exit if fork; setsid; print "$$\n"; exec "sleep", 999' | head -1
    exec 3< <(env -i perl -MPOSIX -e '$| = 1; setsid; print "$$\n"; sleep 999'); head -1 <&3
    echo $$ ready; sleep 999"#;

#[tokio::test]
async fn merges_both_streams_in_order_and_keeps_the_code() {
    let bench = Bench::new();
    let ran = bench
        .run(&bench.spec("echo 1; echo 2 >&2; echo 3; cat; exit 7"))
        .await;
    assert_eq!(ran, (7, "1\n2\n3\n".to_owned()));
    assert_eq!(bench.run(&bench.spec("kill -9 $$")).await.0, 137);
}

#[tokio::test]
async fn split_streams_are_told_apart() {
    let bench = Bench::new();
    let spec = JobSpec {
        wiring: Wiring::Split,
        ..bench.spec("echo out; echo err >&2")
    };
    let job = bench.runner.start(&spec).await.unwrap();
    finish(&job).await;
    let of = |stream| job.read(|log, _| log.start_of(stream, 99).0);
    assert_eq!([of(Stream::Stdout), of(Stream::Stderr)], ["out\n", "err\n"]);
}

#[tokio::test]
async fn a_character_split_between_writes_is_whole_and_bad_bytes_are_marked() {
    let bench = Bench::new();
    let ran = bench
        .run(&bench.spec(r"printf '\343\201'; sleep 0.1; printf '\202\377\343'"))
        .await;
    assert_eq!(ran.1, "あ\u{fffd}\u{fffd}");
}

#[tokio::test]
async fn a_terminal_takes_input_and_an_end_of_file() {
    let bench = Bench::new();
    let command = r"stty -echo; printf '\033[31m%s\033[0m\n' $(stty size); wc -l | tr -d ' '";
    let spec = JobSpec {
        wiring: Wiring::Terminal,
        ..bench.spec(command)
    };
    let job = bench.runner.start(&spec).await.unwrap();
    wait(&job, Until::Text(0, "80")).await;
    job.write("a\nb\n\u{4}").unwrap();
    assert_eq!(finish(&job).await, (0, "24\r\n80\r\n2\r\n".to_owned()));
    assert!(matches!(job.write("more"), Err(Error::Ended)));
}

#[tokio::test]
async fn without_a_terminal_only_ctrl_c_is_taken() {
    let bench = Bench::new();
    let job = bench
        .start("trap 'echo bye; exit 5' INT; echo ready; while :; do sleep 0.05; done")
        .await;
    wait(&job, Until::Output(0)).await;
    assert!(matches!(job.write("x"), Err(Error::InputClosed)));
    job.write(CTRL_C).unwrap();
    assert_eq!(finish(&job).await, (5, "ready\nbye\n".to_owned()));
}

#[tokio::test]
async fn every_way_to_stop_kills_the_whole_family() {
    let bench = Bench::new();
    let stops: [fn(Job) -> Option<Job>; 3] = [
        |job| Some(job).inspect(Job::cancel),
        |job| Some(job).inspect(|job| job.write(CTRL_C).unwrap()),
        |_| None,
    ];
    for stop in stops {
        let job = bench.start(STUBBORN_FAMILY).await;
        wait(&job, Until::Text(0, "ready")).await;
        let pids = output(&job);
        assert_eq!(pids.lines().count(), 4, "{pids}");
        let _kept = stop(job);
        assert_all_end(&pids).await;
    }
}

#[tokio::test]
async fn endless_output_is_bounded_and_times_out() {
    let bench = Bench::new();
    let spec = JobSpec {
        timeout: Some(Duration::from_millis(500)),
        ..bench.spec("yes")
    };
    let job = bench.runner.start(&spec).await.unwrap();
    wait(&job, Until::Gone).await;
    assert_eq!(job.status().ending.unwrap().outcome, Outcome::TimedOut);
    assert!(job.read(|log, _| log.kept_bytes()) < 6 << 20);
}

#[tokio::test]
async fn a_background_process_does_not_hold_the_result_and_stays_in_reach() {
    let bench = Bench::new();
    for command in ["sleep 999 & echo $!", "sleep 999 >/dev/null 2>&1 & echo $!"] {
        let job = bench.start(command).await;
        let (code, pid) = finish(&job).await;
        assert_eq!(
            (code, job.status().alive, runs(pid.trim())),
            (0, true, true)
        );
        job.cancel();
        wait(&job, Until::Gone).await;
        assert_eq!(job.status().ending.unwrap().outcome, Outcome::Exited);
        assert_all_end(&pid).await;
    }
    let job = bench.start("(sleep 0.3; echo late) &").await;
    wait(&job, Until::Text(0, "late")).await;
    assert_eq!(output(&job), "late\n");
    wait(&job, Until::Gone).await;
}

#[tokio::test]
async fn the_next_runner_kills_what_the_last_one_left_and_spares_strangers() {
    let bench = Bench::new();
    let job = bench.start(STUBBORN_FAMILY).await;
    wait(&job, Until::Text(0, "ready")).await;
    let stranger = Bench::new();
    let spared = stranger.start("sleep 999").await;
    let listed = std::fs::read_to_string(bench.path("ledger")).unwrap();
    let copy = bench.path("copy");
    std::fs::write(
        &copy,
        format!("{listed}{} 1000 42\nnot a line\n", spared.pid()),
    )
    .unwrap();
    runner(&copy);
    assert_all_end(&output(&job)).await;
    assert!(runs(&spared.pid().to_string()));
}

#[tokio::test]
async fn bad_requests_are_named() {
    let bench = Bench::new();
    let refusal = async |spec: JobSpec| bench.runner.start(&spec).await.unwrap_err();
    let with_shell = |shell: &str| JobSpec {
        shell: Some(shell.into()),
        ..bench.spec("true")
    };
    assert!(matches!(
        refusal(with_shell("python3")).await,
        Error::UnsupportedShell(_)
    ));
    assert!(matches!(
        refusal(with_shell("/nowhere/bash")).await,
        Error::ShellNotFound(_)
    ));
    assert!(matches!(
        refusal(bench.spec("a\0b")).await,
        Error::NulInCommand
    ));
    let lost = JobSpec {
        cwd: bench.path("gone"),
        ..bench.spec("true")
    };
    assert!(matches!(refusal(lost).await, Error::NotAFolder(_)));
}

#[tokio::test]
async fn a_helper_talks_over_pipes_and_takes_its_children_with_it() {
    let bench = Bench::new();
    let script = "read name; sleep 999 & echo $GREETING $name $! $$; wait";
    let spec = HelperSpec {
        program: "sh".into(),
        args: vec!["-c".into(), script.into()],
        env: vec![("GREETING".into(), "hello".into())],
        ..HelperSpec::default()
    };
    for graceful in [true, false] {
        let mut helper = bench.runner.start_helper(&spec).await.unwrap();
        helper.stdin.write_all(b"you\n").await.unwrap();
        let line = BufReader::new(helper.stdout)
            .lines()
            .next_line()
            .await
            .unwrap()
            .unwrap();
        assert!(line.starts_with("hello you "), "{line}");
        if graceful {
            helper.process.stop().await
        } else {
            drop(helper.process)
        }
        assert_all_end(&line).await;
    }
    let missing = HelperSpec {
        program: "no-such-program".into(),
        ..spec
    };
    assert!(matches!(
        bench.runner.start_helper(&missing).await,
        Err(Error::ProgramNotFound(_))
    ));
}

//! What the daemon needs of this computer, tried from inside the daemon: its environment and its
//! rights may differ from the terminal's.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, ensure};
use rusqlite::{Connection, OpenFlags};
use tabhand_desktop::Unavailable;
use tabhand_protocol::config::{Config, Sandbox};
use tabhand_protocol::error::Result;
use tabhand_shell::{JobSpec, Runner, Script, Until};

use super::{Check, Finding, Verdict};
use crate::daemon::Daemon;

/// Room for a slow login shell and a first start of PowerShell.
const SHELL_LIMIT: Duration = Duration::from_secs(20);
const SHELL_WORD: &str = "tabhand-doctor";
/// More than any shell adds to one echoed word.
const SHELL_OUTPUT_BYTES: usize = 2000;

pub async fn checks(daemon: &Arc<Daemon>) -> Result<Vec<Check>> {
    let mut checks = vec![Check::ok(
        Finding::DaemonOk,
        "Daemon",
        "answers, and is of this version",
    )];
    let config = daemon.config.load();
    checks.push(
        match config
            .as_ref()
            .err()
            .cloned()
            .or(daemon.selectors.load().err())
        {
            None => Check::ok(Finding::SettingsOk, "Settings", "are valid"),
            Some(error) => Check::fail(
                Finding::SettingsBroken,
                "Settings",
                "cannot be used",
                "Mend the file named above.",
            )
            .error(error),
        },
    );
    let config = config.unwrap_or_default();

    let (own, settings) = (daemon.clone(), config.clone());
    let slow =
        tokio::task::spawn_blocking(move || ([store(&own), folders(&own)], desktop(&settings)));
    let runner = &daemon.jobs.runner;
    let (shell, sandbox) = tokio::join!(shell(runner, &config), sandbox(runner, &config));
    let (stored, desktop) = slow.await?;
    checks.extend(stored.into_iter().chain([shell, sandbox]).chain(desktop));
    checks.extend(worktrees(daemon));
    Ok(checks)
}

fn worktrees(daemon: &Daemon) -> Option<Check> {
    let strays = daemon.worktrees.strays(&daemon.chats);
    let paths: Vec<_> = strays
        .iter()
        .map(|root| root.display().to_string())
        .collect();
    let fix = "Take what you need from each, then run `git worktree remove --force` on it.";
    (!paths.is_empty()).then(|| {
        Check::warn(
            Finding::WorktreesKept,
            "Worktrees",
            "some were kept from workers that have ended",
            fix,
        )
        .detail(paths.join("\n"))
    })
}

/// Something that does not work is a failure only where a setting asks for it.
fn verdict(wanted: bool) -> Verdict {
    if wanted { Verdict::Fail } else { Verdict::Note }
}

fn store(daemon: &Daemon) -> Check {
    let file = daemon.home.store_file();
    let tried = || -> Result<String> {
        daemon.store.commit(|store| {
            let format: u32 = store.pragma_query_value(None, "user_version", |row| row.get(0))?;
            Ok(store.pragma_update(None, "user_version", format)?)
        })?;
        // On a connection of its own, so that calls go on while a large store is read.
        let reader = Connection::open_with_flags(&file, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
        Ok(reader.query_row("PRAGMA quick_check(1)", [], |row| row.get(0))?)
    };
    match tried() {
        Ok(found) if found == "ok" => {
            Check::ok(Finding::StoreOk, "Store", "takes a write, and is intact")
                .detail(file.display())
        }
        Ok(found) => Check::fail(
            Finding::StoreDamaged,
            "Store",
            "is damaged",
            "Run `tabhand stop`, move the `store` folder aside, and run `tabhand setup FOLDER`.",
        )
        .detail(format_args!("{}: {found}", file.display())),
        Err(error) => Check::fail(
            Finding::StoreUnusable(error.message.clone()),
            "Store",
            "cannot be used",
            &error.message,
        )
        .detail(file.display()),
    }
}

fn folders(daemon: &Daemon) -> Check {
    let approved = match daemon.store.approved_folders() {
        Ok(approved) => approved,
        Err(error) => {
            return Check::fail(
                Finding::StoreUnusable(error.message.clone()),
                "Folders",
                "cannot be listed",
                &error.message,
            );
        }
    };
    let unreadable = approved.iter().filter_map(|folder| {
        let cause = std::fs::read_dir(&folder.path).err()?;
        Some(format!("{}: {cause}", folder.path.display()))
    });
    let unreadable: Vec<_> = unreadable.collect();
    if approved.is_empty() {
        Check::warn(
            Finding::NoFolder,
            "Folders",
            "none is approved",
            "Run `tabhand allow FOLDER`.",
        )
    } else if unreadable.is_empty() {
        Check::ok(
            Finding::FoldersOk,
            "Folders",
            "every approved one can be read",
        )
    } else {
        let fix = "Bring it back, or run `tabhand revoke FOLDER`.";
        Check::warn(
            Finding::FolderUnreadable,
            "Folders",
            "an approved one cannot be read",
            fix,
        )
        .detail(unreadable.join("\n"))
    }
}

async fn shell(runner: &Runner, config: &Config) -> Check {
    let tried = async {
        let script = Script::Single(format!("echo {SHELL_WORD}"));
        let mut spec = JobSpec::new(script, std::env::temp_dir());
        (spec.shell, spec.timeout) = (config.shell.clone(), Some(SHELL_LIMIT));
        let job = runner.start(&spec).await?;
        job.wait(Until::Ended).await;
        let (output, ending) =
            job.read(|log, now| (log.page(0, SHELL_OUTPUT_BYTES).text(), now.ending));
        let code = ending.context("it did not end")?.code;
        ensure!(
            code == 0 && output.contains(SHELL_WORD),
            "`echo` exited {code}: {output}"
        );
        Ok(runner.shell(config.shell.as_deref()).await?.path)
    };
    match tried.await {
        Ok(path) => Check::ok(Finding::ShellOk, "Shell", "runs a command").detail(path.display()),
        Err(error) => {
            let fix = "Name one that works: tabhand config set shell PATH";
            let wanted = config.capabilities.command;
            Check::problem(
                Finding::ShellFails,
                "Shell",
                verdict(wanted),
                "does not run a command",
                fix,
            )
            .detail(error)
        }
    }
}

async fn sandbox(runner: &Runner, config: &Config) -> Check {
    let wanted = config.sandbox != Sandbox::Off;
    match runner.check_sandbox().await {
        Ok(mechanism) if wanted => {
            Check::ok(Finding::SandboxOnOk, "Sandbox", "is on, and works").detail(mechanism)
        }
        Ok(mechanism) => {
            Check::ok(Finding::SandboxOffOk, "Sandbox", "is off, and would work").detail(mechanism)
        }
        Err(cause) if wanted => Check::fail(
            Finding::SandboxOnFails,
            "Sandbox",
            "is on but cannot be enforced, so commands are refused",
            "Mend the cause above, or run commands unconfined: tabhand config set sandbox off",
        )
        .detail(cause),
        Err(cause) => {
            let fix = "Nothing, unless you want to turn it on.";
            Check::problem(
                Finding::SandboxOffFails,
                "Sandbox",
                Verdict::Note,
                "is off, and would not work",
                fix,
            )
            .detail(cause)
        }
    }
}

fn desktop(config: &Config) -> Vec<Check> {
    let on = &config.capabilities;
    let wanted = on.screen || on.control || on.clipboard_read || on.clipboard_write;
    let summary = if wanted {
        "is unavailable"
    } else {
        "is unavailable; no desktop tool is on"
    };
    let checks = tabhand_desktop::health().into_iter().map(|part| {
        let name = part.name[..1].to_uppercase() + &part.name[1..];
        match part.outcome {
            Ok(found) => Check::ok(
                Finding::DesktopOk(part.name.into()),
                &name,
                "is available to the desktop tools",
            )
            .detail(found),
            Err(cause) => Check::problem(
                desktop_finding(&cause),
                &name,
                verdict(wanted),
                summary,
                &cause.remedy(),
            )
            .detail(cause),
        }
    });
    checks.collect()
}

fn desktop_finding(cause: &Unavailable) -> Finding {
    let program = || {
        let path = std::env::current_exe().unwrap_or_else(|_| "tabhand".into());
        path.display().to_string()
    };
    match cause {
        Unavailable::NoDisplay => Finding::NoDisplay,
        Unavailable::Unreachable { display, cause } => {
            Finding::DisplayUnreachable(display.clone(), cause.clone())
        }
        Unavailable::Wayland => Finding::Wayland,
        Unavailable::XServerLacks(what) => Finding::DisplayLacks((*what).into()),
        Unavailable::NoAccessibilityBus(_) => Finding::NoAccessibilityBus,
        Unavailable::ScreenRecordingDenied => Finding::NoScreenRecording(program()),
        Unavailable::AccessibilityDenied => Finding::NoAccessibility(program()),
        Unavailable::Locked => Finding::ScreenLocked,
        Unavailable::Elevated => Finding::ProgramElevated,
    }
}

//! `tabhand doctor`.

use std::path::PathBuf;

use anyhow::{Context, bail};
use console::style;
use tabhand_daemon::shared::{Check, Findings, Nothing, Verdict, installation, report};
use tabhand_ipc::Home;

use super::terminal::{print, print_raw, visible, waiting};
use crate::client::{Client, Silent};

/// Where a check's own words begin.
const NAME_WIDTH: usize = 16;

#[derive(clap::Args)]
pub struct Doctor {
    /// Also write a file for a bug report, with no message text, id, path or secret
    #[arg(long, value_name = "FILE", num_args = 0..=1, default_missing_value = "tabhand-report.txt")]
    report: Option<PathBuf>,
}

impl Doctor {
    pub async fn run(self, home: &Home) -> anyhow::Result<()> {
        let findings = waiting("Checking each link", examine(home)).await;
        findings.checks.iter().try_for_each(show)?;
        if let Some(file) = self.report {
            std::fs::write(&file, report(&findings)).with_context(|| {
                format!(
                    "cannot write {}; name another file after --report",
                    file.display()
                )
            })?;
            print(format!(
                "\nWrote {}. Attach it to your bug report.",
                file.display()
            ))?;
        }
        match findings
            .checks
            .iter()
            .filter(|check| check.verdict == Verdict::Fail)
            .count()
        {
            0 => Ok(()),
            1 => bail!("1 check failed"),
            failed => bail!("{failed} checks failed"),
        }
    }
}

/// The installation is checked here, since it may be why no daemon starts.
async fn examine(home: &Home) -> Findings {
    let connected = Client::connect_promptly(home).await;
    let is_silent = connected.as_ref().is_err_and(anyhow::Error::is::<Silent>);
    let mut installation = installation::checks(home).await;
    // The host would only wait for the same daemon.
    if !is_silent {
        installation.extend(installation::native_host(home).await);
    }
    let asked = async { connected?.0.call("doctor.daemon", Nothing {}).await };
    let mut findings = asked
        .await
        .unwrap_or_else(|error| Findings::without_daemon(&error));
    findings.checks.splice(..0, installation);
    findings
}

fn show(check: &Check) -> std::io::Result<()> {
    let mark = style(format!("{:4}", check.verdict.word()));
    let mark = match check.verdict {
        Verdict::Ok => mark.green(),
        Verdict::Note => mark.dim(),
        Verdict::Warn => mark.yellow(),
        Verdict::Fail => mark.red().bold(),
    };
    print_raw(format!(
        "{mark}  {:NAME_WIDTH$} {}",
        visible(&check.name),
        visible(&check.summary)
    ))?;
    let fix = check.fix.as_ref().map(|fix| format!("Fix: {fix}"));
    let mut lines = check
        .detail
        .iter()
        .chain(&fix)
        .flat_map(|text| text.lines());
    lines.try_for_each(|line| print(format!("      {:NAME_WIDTH$} {line}", "")))
}

//! Tries each link between a chat and this computer, for `tabhand doctor` and the side panel.

mod browsers;
mod daemon;
mod finding;
pub mod installation;
mod report;

use std::fmt::Display;

use serde::{Deserialize, Serialize};
use tabhand_protocol::cause::Cause;
use tabhand_protocol::error::{Code, Error, Result};
use tabhand_protocol::event::Event;
use tabhand_protocol::wire::page::PageCheck;

use crate::control::{Methods, Nothing, Request};

use finding::Finding;
pub use report::report;

const RUN_SETUP: &str = "Run `tabhand setup`.";

pub fn register(methods: &mut Methods) {
    methods.add_async("doctor", diagnose);
    methods.add_async("doctor.daemon", examine);
    methods.add("log.get", |request, _: Nothing| {
        Ok(LogView {
            debug: request.daemon.debug_log.is_on(),
            file: request.daemon.home.log_file().display().to_string(),
        })
    });
    methods.add("log.set", |request, SetLog { debug }| {
        request.daemon.debug_log.set(debug);
        request.daemon.events.publish(Event::SettingsChanged);
        Ok(())
    });
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct LogView {
    /// Whether each step of a call is logged. It holds until the daemon exits.
    debug: bool,
    file: String,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct SetLog {
    debug: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
#[cfg_attr(test, ts(rename = "DoctorVerdict"))]
pub enum Verdict {
    Ok,
    /// Unavailable, but no setting asks for it.
    Note,
    Warn,
    Fail,
}

impl Verdict {
    pub fn word(self) -> &'static str {
        match self {
            Self::Ok => "ok",
            Self::Note => "note",
            Self::Warn => "warn",
            Self::Fail => "FAIL",
        }
    }
}

#[derive(Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[cfg_attr(test, ts(rename = "DoctorCheck"))]
pub struct Check {
    pub name: String,
    pub verdict: Verdict,
    /// Fixed wording, which is all that a bug report takes.
    pub summary: String,
    /// May hold paths and other programs' words.
    pub detail: Option<String>,
    pub fix: Option<String>,
    /// The summary and the fix, for the side panel.
    pub finding: Finding,
    /// The detail, where that is an error of Tabhand's own.
    pub cause: Option<Box<Cause>>,
}

impl Check {
    fn ok(finding: Finding, name: &str, summary: &'static str) -> Self {
        let (name, summary) = (name.into(), summary.into());
        Self {
            name,
            verdict: Verdict::Ok,
            summary,
            detail: None,
            fix: None,
            finding,
            cause: None,
        }
    }

    /// Nothing goes wrong without a word on how to mend it.
    fn problem(
        finding: Finding,
        name: &str,
        verdict: Verdict,
        summary: &'static str,
        fix: &str,
    ) -> Self {
        Self {
            verdict,
            fix: Some(fix.into()),
            ..Self::ok(finding, name, summary)
        }
    }

    fn warn(finding: Finding, name: &str, summary: &'static str, fix: &str) -> Self {
        Self::problem(finding, name, Verdict::Warn, summary, fix)
    }

    fn fail(finding: Finding, name: &str, summary: &'static str, fix: &str) -> Self {
        Self::problem(finding, name, Verdict::Fail, summary, fix)
    }

    fn error(self, error: Error) -> Self {
        let check = self.detail(&error);
        Self {
            cause: error.cause,
            ..check
        }
    }

    fn detail(self, detail: impl Display) -> Self {
        Self {
            detail: Some(detail.to_string()),
            ..self
        }
    }
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[cfg_attr(test, ts(rename = "DoctorFindings"))]
pub struct Findings {
    pub checks: Vec<Check>,
    /// Of the daemon and of each paired browser.
    pub versions: Vec<String>,
    pub pages: Vec<PageCheck>,
}

impl Findings {
    pub fn without_daemon(cause: &anyhow::Error) -> Self {
        let check = match cause.downcast_ref::<Error>().map(|error| error.code) {
            Some(Code::VersionMismatch) => Check::fail(
                Finding::DaemonDiffers,
                "Versions",
                "the daemon is of another version",
                "Run `tabhand setup` with the newer of the two, then reload the extension.",
            ),
            _ => Check::fail(
                Finding::DaemonSilent,
                "Daemon",
                "does not answer, so the links behind it were not tried",
                "Mend the cause above. If it lasts, run `tabhand setup`.",
            ),
        };
        Self {
            checks: vec![check.detail(format_args!("{cause:#}"))],
            ..Self::default()
        }
    }
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Diagnosis {
    pub checks: Vec<Check>,
    /// The text of a bug report.
    pub report: String,
}

/// Every check, as the side panel shows them.
async fn diagnose(request: Request, _: Nothing) -> Result<Diagnosis> {
    let mut installation = installation::checks(&request.daemon.home).await;
    installation.extend(installation::native_host(&request.daemon.home).await);
    let mut findings = examine(request, Nothing {}).await?;
    findings.checks.splice(..0, installation);
    Ok(Diagnosis {
        report: report(&findings),
        checks: findings.checks,
    })
}

/// The checks that only the daemon can make.
async fn examine(request: Request, _: Nothing) -> Result<Findings> {
    let daemon = &request.daemon;
    let (own, mut findings) = tokio::join!(daemon::checks(daemon), browsers::examine(daemon));
    findings.checks.splice(..0, own?);
    findings
        .versions
        .insert(0, format!("Daemon {}", tabhand_protocol::wire::VERSION));
    Ok(findings)
}

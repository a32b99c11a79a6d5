//! The files that `setup` put in place, and a round trip through the program that they name.

use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, bail};
use tabhand_installer::{Confinement, Installed, Machine, ManifestFault, Registration};
use tabhand_ipc::{HOME_VARIABLE, Home};
use tabhand_protocol::error::Code;
use tabhand_protocol::wire::frame;
use tabhand_protocol::wire::rpc::{self, Message};

use super::{Check, Finding, RUN_SETUP};
use crate::control::Nothing;

pub const NO_BROWSER: &str = "Install Chrome, Chromium, Edge, Brave or Vivaldi and run `tabhand \
    setup`. For another Chromium browser, name its data folder with `setup --user-data-dir DIR`.";
pub const USE_ANOTHER_PACKAGE: &str =
    "Install the browser from its maker's or your distribution's own .deb or .rpm package.";

/// Above the time that the host itself gives a daemon to start.
const HOST_LIMIT: Duration = Duration::from_secs(35);

pub fn why_confined(by: Confinement) -> &'static str {
    match by {
        Confinement::Snap => {
            "is a Snap, which cannot start a program outside itself and so cannot pair."
        }
        Confinement::Flatpak => {
            "is a Flatpak, which cannot start a program outside itself and so cannot pair."
        }
    }
}

pub async fn checks(home: &Home) -> Vec<Check> {
    let own = home.clone();
    let looked = tokio::task::spawn_blocking(move || {
        let program = std::env::current_exe()?;
        anyhow::Ok(tabhand_installer::inspect(
            &own,
            &Machine::current()?,
            &program,
        ))
    });
    let found = match looked.await.unwrap_or_else(|error| Err(error.into())) {
        Ok(found) => found,
        Err(error) => {
            return vec![
                Check::fail(
                    Finding::BinaryUnchecked,
                    "Binary",
                    "cannot be checked",
                    RUN_SETUP,
                )
                .detail(error),
            ];
        }
    };

    let binary = match found.binary {
        Installed::Current => Check::ok(Finding::BinaryOk, "Binary", "is installed"),
        Installed::Missing => Check::fail(
            Finding::BinaryMissing,
            "Binary",
            "is not installed",
            RUN_SETUP,
        ),
        Installed::Different => Check::warn(
            Finding::BinaryDiffers,
            "Binary",
            "the installed one is another build than this",
            "Run `tabhand setup` with the build that you want to keep.",
        ),
    };
    let extension = match found.extension {
        Installed::Current => Check::ok(Finding::ExtensionOk, "Extension", "is unpacked"),
        Installed::Missing => Check::fail(
            Finding::ExtensionMissing,
            "Extension",
            "is not unpacked",
            RUN_SETUP,
        ),
        Installed::Different => Check::fail(
            Finding::ExtensionDiffers,
            "Extension",
            "its files are not this build's",
            "Run `tabhand setup`, then reload the extension.",
        ),
    };
    let mut checks = vec![
        binary.detail(home.binary().display()),
        extension.detail(home.extension_dir().display()),
    ];
    if found.registrations.is_empty() {
        checks.push(Check::fail(
            Finding::NoBrowser,
            "Manifest",
            "no browser that can pair was found",
            NO_BROWSER,
        ));
    }
    checks.extend(
        found
            .registrations
            .iter()
            .map(|(one, state)| manifest(one, state)),
    );
    let confined = found.confined.iter();
    checks.extend(confined.map(|one| {
        let package = match one.by {
            Confinement::Snap => "Snap",
            Confinement::Flatpak => "Flatpak",
        };
        let finding = Finding::BrowserConfined(one.name.clone(), package.into());
        Check::warn(
            finding,
            &one.name,
            why_confined(one.by),
            USE_ANOTHER_PACKAGE,
        )
    }));
    checks
}

/// `None` while no binary is installed.
pub async fn native_host(home: &Home) -> Option<Check> {
    if !home.binary().exists() {
        return None;
    }
    Some(match round_trip(home).await {
        Ok(()) => Check::ok(
            Finding::NativeHostOk,
            "Native host",
            "starts as a browser starts it, and reaches the daemon",
        ),
        Err(error) => Check::fail(
            Finding::NativeHostFails,
            "Native host",
            "does not reach the daemon",
            RUN_SETUP,
        )
        .detail(format_args!("{error:#}")),
    })
}

fn manifest(registration: &Registration, state: &Result<(), ManifestFault>) -> Check {
    let Registration {
        browser,
        profile,
        place,
    } = registration;
    let Err(fault) = state else {
        return Check::ok(
            Finding::ManifestOk(browser.clone()),
            browser,
            "has the host's manifest",
        )
        .detail(place);
    };
    let command = profile.as_ref().map_or("tabhand setup".into(), |dir| {
        format!("tabhand setup --user-data-dir \"{}\"", dir.display())
    });
    let fix = format!("Run `{command}`.");
    let failed = |finding: fn(String, String) -> Finding, summary| {
        Check::fail(finding(browser.clone(), command), browser, summary, &fix)
    };
    match fault {
        ManifestFault::Missing => {
            failed(Finding::ManifestMissing, "has no manifest for the host").detail(place)
        }
        ManifestFault::Damaged => {
            failed(Finding::ManifestUnusable, "has a damaged manifest").detail(place)
        }
        ManifestFault::OtherOrigins => failed(
            Finding::ManifestForOtherExtensions,
            "has a manifest for other extensions",
        )
        .detail(place),
        ManifestFault::Unreadable(cause) => {
            failed(Finding::ManifestUnusable, "cannot read the host's manifest")
                .detail(format_args!("{place}: {cause}"))
        }
        ManifestFault::OtherProgram(other) => failed(
            Finding::ManifestForOtherProgram,
            "has a manifest for another program",
        )
        .detail(format_args!("{place} names {}", other.display())),
    }
}

/// Sends a request before `hello`. Only the daemon can refuse that, and no pairing comes of it.
async fn round_trip(home: &Home) -> anyhow::Result<()> {
    let mut host = tokio::process::Command::new(home.binary())
        .args(tabhand_installer::allowed_origins(home).first())
        .env_remove(HOME_VARIABLE)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .kill_on_drop(true)
        .spawn()
        .context("it cannot be started")?;
    let (mut input, mut output) = host
        .stdin
        .take()
        .zip(host.stdout.take())
        .context("no pipes")?;
    // A host that has given up already has left its reason in its output.
    let _ = frame::write(
        &mut input,
        rpc::request(1, "status", &Nothing {}).as_bytes(),
    )
    .await;
    let answer = tokio::time::timeout(HOST_LIMIT, frame::read(&mut output)).await;
    let answer = answer
        .ok()
        .context("it does not answer")??
        .context("it ended without an answer")?;
    let message: Message = serde_json::from_slice(&answer)?;
    if message.id.is_null() {
        bail!(
            "{}",
            message.params["message"]
                .as_str()
                .unwrap_or("it gave an unknown answer")
        );
    }
    match message.into_result() {
        Err(error) if error.code == Code::VersionMismatch => bail!(error),
        _ => Ok(()),
    }
}

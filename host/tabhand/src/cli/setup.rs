//! `tabhand setup`: the first installation, every upgrade and every repair.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, bail};
use serde::Deserialize;
use serde::de::IgnoredAny;
use tabhand_daemon::shared::installation::{NO_BROWSER, USE_ANOTHER_PACKAGE, why_confined};
use tabhand_daemon::shared::{Folder, Nothing, Stop, Store};
use tabhand_installer::{
    Change, ExtensionId, Installer, Machine, ManifestFault, SetupOutcome, SetupRequest,
};
use tabhand_ipc::Home;
use tabhand_protocol::error::Code;
use tabhand_protocol::wire::VERSION;
use tabhand_protocol::wire::ids::BrowserId;

use super::folders::Allow;
use super::terminal::{print, waiting};
use crate::client::Client;

/// Time enough to find the extensions page; pairing needs no `setup` to be running.
const PAIRING_LIMIT: Duration = Duration::from_secs(600);
/// An extension that is loaded already finds a restarted daemon within this.
const RECONNECT_LIMIT: Duration = Duration::from_secs(5);
const PAIRING_POLL: Duration = Duration::from_millis(200);

#[derive(clap::Args)]
pub struct Setup {
    /// A project folder to approve
    #[arg(value_hint = clap::ValueHint::DirPath)]
    folder: Option<PathBuf>,
    /// Register only with the browser that is started with this --user-data-dir
    #[arg(long, value_name = "DIR", value_hint = clap::ValueHint::DirPath)]
    user_data_dir: Option<PathBuf>,
    /// Open no browser, and do not wait for pairing
    #[arg(long)]
    no_open: bool,
    /// Also admit this extension, such as a build from a store
    #[arg(long, value_name = "ID")]
    extension_id: Vec<ExtensionId>,
    /// Approve FOLDER even if it is `/` or the whole home folder
    #[arg(long)]
    force: bool,
    /// Upgrade without asking, even if that ends running jobs
    #[arg(long, short)]
    yes: bool,
}

/// The part of `status` that every version gives.
#[derive(Deserialize)]
struct Running {
    version: String,
    browsers: Vec<Paired>,
    folders: Vec<Folder>,
    #[serde(default)]
    jobs: Vec<IgnoredAny>,
}

#[derive(Deserialize)]
struct Paired {
    id: BrowserId,
    name: String,
}

impl Setup {
    pub async fn run(self, home: &Home) -> anyhow::Result<()> {
        let folder = self
            .folder
            .as_deref()
            .map(|path| Folder::checked(path, false, self.force));
        let folder = folder.transpose()?;
        let machine = Machine::current()?;
        let installer = Installer::lock(home, machine.clone())?;
        let (outcome, before) = self.install(home, &installer).await?;
        describe(home, &machine, &outcome)?;
        // From the installed copy, so that the one which ran `setup` can be deleted.
        let installed = home.binary();
        let started = tabhand_ipc::connect_or_start_from(home, &installed);
        let _keeps_it_alive = waiting("Starting the daemon", started).await?;
        self.approve(home, folder).await?;
        drop(installer);

        if outcome.registered.iter().any(|one| one.failure.is_some()) {
            bail!("Tabhand is installed, but not every browser could be registered; see above");
        }
        if outcome.registered.is_empty() {
            let problem = format!("No browser that can pair was found. {NO_BROWSER}");
            return if self.no_open {
                Ok(print(problem)?)
            } else {
                bail!(problem)
            };
        }
        self.pair(home, &machine, &outcome, before).await
    }

    /// Puts the files in place and ends a daemon of another build. Gives the browsers that were
    /// paired beforehand.
    async fn install(
        &self,
        home: &Home,
        installer: &Installer,
    ) -> anyhow::Result<(SetupOutcome, Vec<Paired>)> {
        // Any other trouble with the store is for the daemon to report, once the files are mended.
        if let Err(error) = Store::check_format(&home.store_file())
            && error.code == Code::VersionMismatch
        {
            bail!(error);
        }
        let program = &std::env::current_exe().context("cannot find this program's own file")?;
        let running = status(home).await;
        let restart = installer.needs_restart(program)
            || running
                .as_ref()
                .is_some_and(|daemon| daemon.version != VERSION);
        let jobs = running.as_ref().map_or(0, |daemon| daemon.jobs.len());
        if restart && jobs > 0 && !self.yes && !agrees_to_end(jobs)? {
            bail!("nothing was changed. Run this again when the jobs have ended, or add --yes");
        }
        let request = SetupRequest {
            program,
            profile: self.user_data_dir.as_deref(),
            extension_ids: &self.extension_id,
        };
        let outcome = waiting("Installing", async { installer.install(request) }).await?;
        if restart {
            if let Some(daemon) = Client::connect_if_running(home).await {
                let stop = Stop {
                    keep_chats_going: true,
                };
                waiting("Stopping the earlier daemon", daemon.stop(stop)).await?;
            }
            installer.restarted()?;
        }
        Ok((
            outcome,
            running.map(|daemon| daemon.browsers).unwrap_or_default(),
        ))
    }

    async fn approve(&self, home: &Home, folder: Option<Folder>) -> anyhow::Result<()> {
        let approved = status(home)
            .await
            .map(|daemon| daemon.folders)
            .unwrap_or_default();
        let Some(Folder { path, .. }) = folder else {
            if approved.is_empty() {
                print("No folder is approved yet. Approve one with: tabhand allow FOLDER")?;
            }
            return Ok(());
        };
        // Repeating the command for an upgrade must not widen what the user has since narrowed.
        let read_only = approved
            .iter()
            .any(|known| known.path == path && known.read_only);
        Allow {
            folder: path,
            read_only,
            force: self.force,
        }
        .run(home)
        .await
    }

    async fn pair(
        &self,
        home: &Home,
        machine: &Machine,
        outcome: &SetupOutcome,
        mut before: Vec<Paired>,
    ) -> anyhow::Result<()> {
        let profile = self.user_data_dir.as_deref();
        let browser = machine
            .browsers()
            .into_iter()
            .find(|browser| browser.program.is_some());
        let page = browser
            .as_ref()
            .map_or("chrome://extensions", |one| &one.extensions_page);
        let is_new = outcome
            .registered
            .iter()
            .all(|one| one.earlier_fault.is_some());
        let is_loaded = !is_new && !before.is_empty();
        // When a profile is added, those paired already are not the one to wait for.
        before.retain(|_| is_new && profile.is_some());

        if outcome.extension == Change::Updated {
            print(format!(
                "\nThe extension changed: press Reload on Tabhand's card at {page}."
            ))?;
        }
        if !is_loaded {
            print(manual_step(page, &home.extension_dir()))?;
        }
        if self.no_open {
            return Ok(());
        }
        let waited = async {
            if is_loaded && let Ok(name) = paired(home, &before, RECONNECT_LIMIT).await {
                return Ok(name);
            }
            if let Some(browser) = browser.as_ref().filter(|_| !is_loaded)
                && let Err(error) = tabhand_installer::open_guide(home, browser, profile)
            {
                print(format!("Open the browser yourself: {error}"))?;
            }
            paired(home, &before, PAIRING_LIMIT).await
        };
        let name = waiting(
            "Waiting for the browser to pair (Ctrl-C loses nothing)",
            waited,
        )
        .await?;
        Ok(print(format!(
            "\nPaired with {name}. In an approved folder, try: tabhand chat \"explain this project\""
        ))?)
    }
}

async fn status(home: &Home) -> Option<Running> {
    Client::connect_if_running(home)
        .await?
        .call("status", Nothing {})
        .await
        .ok()
}

/// The name of the first browser to be paired that is not among `known`.
async fn paired(home: &Home, known: &[Paired], limit: Duration) -> anyhow::Result<String> {
    let first = async {
        loop {
            let mut browsers = status(home)
                .await
                .into_iter()
                .flat_map(|daemon| daemon.browsers);
            match browsers.find(|one| known.iter().all(|other| other.id != one.id)) {
                Some(browser) => return browser.name,
                None => tokio::time::sleep(PAIRING_POLL).await,
            }
        }
    };
    tokio::time::timeout(limit, first).await.ok().context(
        "Tabhand is installed, but no browser has paired yet. It will by itself once the \
         extension is loaded; if it does not, run `tabhand doctor`",
    )
}

/// No answer, as in a script, is a no.
fn agrees_to_end(jobs: usize) -> std::io::Result<bool> {
    let jobs = tabhand_protocol::text::counted(jobs, "running job", "running jobs");
    eprint!("Upgrading restarts the daemon, which ends {jobs}. Go on? [y/N] ");
    std::io::stderr().flush()?;
    let mut answer = String::new();
    std::io::stdin().read_line(&mut answer)?;
    Ok(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"))
}

fn describe(home: &Home, machine: &Machine, outcome: &SetupOutcome) -> std::io::Result<()> {
    let binary = home.binary();
    print(match outcome.binary {
        Change::Installed => format!("Installed Tabhand {VERSION} as {}", binary.display()),
        Change::Updated => format!("Updated {} to Tabhand {VERSION}", binary.display()),
        Change::Unchanged => format!("Tabhand {VERSION} is in place as {}", binary.display()),
    })?;
    if let Some(dir) = &outcome.missing_from_path {
        let dir = dir.display();
        print(match outcome.on_later_path {
            true => format!("  {dir} is on your PATH now. Open a new terminal to run `tabhand`."),
            false => format!("  To run it as `tabhand`, add {dir} to your PATH."),
        })?;
    }
    if std::env::var_os("SUDO_USER").is_some() && std::env::var("USER").is_ok_and(|u| u == "root") {
        print("  This is for root alone. For your own browser, run `setup` without sudo.")?;
    }
    for one in &outcome.registered {
        let (browser, place) = (&one.registration.browser, &one.registration.place);
        print(match (&one.failure, &one.earlier_fault) {
            (Some(error), _) => format!("Could not register with {browser}: {error}"),
            (None, Some(ManifestFault::OtherProgram(other))) => {
                format!(
                    "Registered with {browser}, in place of {}: {place}",
                    other.display()
                )
            }
            (None, _) => format!("Registered with {browser}: {place}"),
        })?;
    }
    machine.confined_browsers().iter().try_for_each(|browser| {
        print(format!(
            "{} {} {USE_ANOTHER_PACKAGE}",
            browser.name,
            why_confined(browser.by)
        ))
    })
}

fn manual_step(page: &str, extension: &Path) -> String {
    format!(
        "\nOne step is yours, unless the extension is loaded already:\n  \
         1. Open {page} and turn on Developer mode.\n  \
         2. Press \"Load unpacked\" and choose {}",
        extension.display()
    )
}

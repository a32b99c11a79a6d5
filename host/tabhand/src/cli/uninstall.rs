//! `tabhand uninstall`.

use std::time::Duration;

use anyhow::Context;
use tabhand_daemon::shared::Stop;
use tabhand_installer::{History, Installer, Machine};
use tabhand_ipc::{DaemonLock, Home};

use super::terminal::{print, waiting};
use crate::client::Client;

/// For a daemon to end its jobs, or for one that was just starting to come up and be stopped.
const STOP_LIMIT: Duration = Duration::from_secs(30);
const STOP_POLL: Duration = Duration::from_millis(20);

#[derive(clap::Args)]
pub struct Uninstall {
    /// Also delete the settings, the recorded chats and the undo history
    #[arg(long)]
    purge: bool,
}

impl Uninstall {
    pub async fn run(self, home: &Home) -> anyhow::Result<()> {
        let installer = Installer::lock(home, Machine::current()?)?;
        for place in installer.unregister()? {
            print(format!("Removed {place}"))?;
        }
        let stopped = tokio::time::timeout(STOP_LIMIT, stop_daemon(home));
        waiting("Stopping the daemon", stopped)
            .await
            .ok()
            .context(
                "the daemon did not stop. End the `tabhand daemon` process and run this again",
            )??;
        let history = if self.purge {
            History::Remove
        } else {
            History::Keep
        };
        let kept = installer.remove_files(history)?.kept;
        print("Tabhand is uninstalled. Remove its extension on the browser's extensions page.")?;
        for dir in kept {
            print(match history {
                History::Keep => format!(
                    "Kept your settings and history in {}. Delete that folder if you want them gone.",
                    dir.display()
                ),
                History::Remove => format!(
                    "Kept {}, which holds workers' checkouts or files that are not Tabhand's.",
                    dir.display()
                ),
            })?;
        }
        Ok(())
    }
}

/// Only a free lock shows that no daemon is left: a client may have been starting another.
async fn stop_daemon(home: &Home) -> std::io::Result<()> {
    // Only a daemon can pause the chats, and end the jobs that a crashed one left.
    if home.store_file().exists() {
        let _ = Client::connect(home).await;
    }
    while DaemonLock::acquire(home)?.is_none() {
        if let Some(daemon) = Client::connect_if_running(home).await {
            // One that fails to pause its chats, or is exiting already, ends all the same.
            let _ = daemon.stop(Stop::default()).await;
        }
        tokio::time::sleep(STOP_POLL).await;
    }
    Ok(())
}

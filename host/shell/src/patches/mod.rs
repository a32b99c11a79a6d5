//! `apply_patch` as a program on a job's `PATH`.
//!
//! The program changes no file. It hands its patch to whoever serves the job's [`Channel`], which
//! carries nothing else and says nothing of who is calling: the channel itself names the job.

mod client;
mod record;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;

use std::hash::{BuildHasher, RandomState};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::{fs, io};

pub use client::run_if_called;

use crate::Environment;
use crate::syntax::PATCH_PROGRAMS;

/// Tells the program where its job's channel is.
const CHANNEL_VARIABLE: &str = "TABHAND_PATCH_CHANNEL";

/// The program, under its names, and the channels of one runner's jobs.
#[derive(Debug)]
pub struct PatchCommand {
    folder: PathBuf,
    program: PathBuf,
    /// The first job pays for that, so that a daemon starts no slower.
    is_installed: Mutex<bool>,
    /// Open, and waiting for the next job. On some disks, making and removing a channel takes half
    /// as long as a short command.
    spare: Mutex<Option<system::Server>>,
}

/// What a job needs to use the program.
#[derive(Clone, Debug)]
pub struct PatchAccess {
    /// Holds the program's names, and nothing else.
    pub(crate) names: PathBuf,
    pub(crate) program: PathBuf,
    /// On Linux this folder holds the names too.
    pub(crate) channel: Option<PathBuf>,
}

/// One call of the program.
#[derive(Debug, PartialEq, Eq)]
pub struct PatchRequest {
    /// Its working folder, as it claims.
    pub folder: String,
    pub patch: String,
}

/// The serving end of one job's channel. Dropping it closes the channel.
#[derive(Debug)]
pub struct Channel(system::Server);

impl PatchCommand {
    /// `folder` is for this alone, and is emptied. `program` must call [`run_if_called`] first of all.
    pub fn new(folder: PathBuf, program: PathBuf) -> Self {
        Self {
            folder,
            program,
            is_installed: Mutex::new(false),
            spare: Mutex::default(),
        }
    }

    /// Call it inside a tokio runtime. A job runs even if it gets no channel, since on a full disk
    /// it may be the one to make room; the program then says that it applied nothing.
    pub fn open(&self) -> (PatchAccess, Option<Channel>) {
        let spare = self.spare().take();
        let server = (spare.filter(|spare| spare.address().exists()))
            .map_or_else(|| self.new_server(), Ok)
            .inspect_err(|error| tracing::warn!(%error, "a job has no channel for patches"))
            .ok();
        let access = PatchAccess {
            names: self.names(),
            program: self.program.clone(),
            channel: server.as_ref().map(|server| server.address().to_owned()),
        };
        (access, server.map(Channel))
    }

    /// Closes a job's channel, and leaves its place to a later job. No process of this one may be
    /// left, since a confined one would see that job's channel.
    pub fn hand_on(&self, Channel(server): Channel) {
        let renewed = server.renewed(&random_name());
        *self.spare() = renewed;
    }

    fn spare(&self) -> MutexGuard<'_, Option<system::Server>> {
        self.spare.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn new_server(&self) -> io::Result<system::Server> {
        self.install()?;
        let server = system::Server::open(&self.folder, &random_name())?;
        // One mount then gives a confined job both.
        #[cfg(target_os = "linux")]
        self.link_names(server.address())?;
        Ok(server)
    }

    fn link_names(&self, folder: &Path) -> io::Result<()> {
        (PATCH_PROGRAMS.iter()).try_for_each(|name| system::link(&self.program, &folder.join(name)))
    }

    fn install(&self) -> io::Result<()> {
        let mut is_installed = self
            .is_installed
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        if !*is_installed || !self.folder.exists() {
            _ = fs::remove_dir_all(&self.folder);
            fs::create_dir_all(self.names())?;
            self.link_names(&self.names())?;
            *is_installed = true;
        }
        Ok(())
    }

    fn names(&self) -> PathBuf {
        self.folder.join("bin")
    }
}

impl PatchAccess {
    /// Puts the program first, since another of its name would pass by the permissions and the undo.
    pub(crate) fn announce(&self, environment: &mut Environment) {
        let others = environment.get("PATH").map(std::env::split_paths);
        let folders = [self.names.clone()].into_iter();
        if let Ok(path) = std::env::join_paths(folders.chain(others.into_iter().flatten())) {
            environment.set("PATH", path);
        }
        let channel = self.channel.as_deref().unwrap_or(Path::new(""));
        environment.set(CHANNEL_VARIABLE, channel);
    }
}

impl Channel {
    /// Answers one call after another, until the channel breaks. `apply` gives what the program
    /// prints: `Ok` on its standard output, `Err` as an error. It is dropped if the program exits first.
    pub async fn serve<F>(&mut self, mut apply: impl FnMut(PatchRequest) -> F) -> io::Result<()>
    where
        F: Future<Output = Result<String, String>>,
    {
        loop {
            let Some([id, folder, patch]) = record::decode(&self.0.receive().await?) else {
                continue;
            };
            let outcome = tokio::select! {
                outcome = apply(PatchRequest { folder, patch }) => outcome,
                () = self.0.abandoned() => continue,
            };
            let (verdict, text) = match &outcome {
                Ok(text) => (record::APPLIED, text),
                Err(text) => (record::REFUSED, text),
            };
            // If this fails, the program has gone.
            _ = self.0.answer(&record::encode([&id, verdict, text])).await;
        }
    }
}

fn random_name() -> String {
    format!("{:016x}", random())
}

fn random() -> u64 {
    RandomState::new().hash_one(())
}

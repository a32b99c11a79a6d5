//! Starts a daemon that outlives whoever needed it first.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::time::{Duration, Instant};

use crate::home::Home;
use crate::system::Detached;
use crate::{DaemonLock, Endpoint, Stream, connect};

/// Room for an old daemon to end its jobs and a new one to recover its store on a busy machine.
const START_LIMIT: Duration = Duration::from_secs(30);
/// A daemon listens within a few milliseconds, and its first caller waits for that.
const POLL_STEP: Duration = Duration::from_millis(1);
/// A start that took this long is held up by something else, and is polled less eagerly.
const EAGER_FOR: Duration = Duration::from_millis(500);
const PATIENT_STEP: Duration = Duration::from_millis(20);
/// Far more than one line of the log.
const LOG_TAIL_BYTES: u64 = 8 * 1024;

#[derive(Debug, thiserror::Error)]
pub enum StartError {
    #[error("cannot prepare Tabhand's folders: {0}. Check that they can be written")]
    Folders(io::Error),
    #[error("cannot reach the daemon: {0}. Check that Tabhand's folders belong to this user")]
    Connect(io::Error),
    #[error("cannot start {}: {cause}. Run `tabhand setup` again", .program.display())]
    Spawn { program: PathBuf, cause: io::Error },
    #[error("the daemon could not start ({status}): {last_line} (from {})", .log.display())]
    Exited {
        status: ExitStatus,
        last_line: String,
        log: PathBuf,
    },
    #[error(
        "the daemon did not answer within {} s. End any `tabhand daemon` process and try again; \
         its log is {}", START_LIMIT.as_secs(), .log.display()
    )]
    TimedOut { log: PathBuf },
}

/// Connects to the home's daemon, starting one if none runs.
///
/// `tabhand daemon` must exit with success when another daemon holds the lock.
pub async fn connect_or_start(home: &Home) -> Result<Stream, StartError> {
    // An upgrade unlinks the file that a long-lived process was started from.
    let own = std::env::current_exe().ok().filter(|exe| exe.is_file());
    connect_or_start_from(home, &own.unwrap_or_else(|| home.binary())).await
}

/// Like [`connect_or_start`], with the binary that a new daemon is to run.
pub async fn connect_or_start_from(home: &Home, program: &Path) -> Result<Stream, StartError> {
    let endpoint = Endpoint::of(home);
    let began = Instant::now();
    let mut started: Option<Started> = None;
    loop {
        match connect(&endpoint).await {
            Ok(stream) => return Ok(stream),
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
                return Err(StartError::Connect(error));
            }
            Err(_) => {}
        }
        let on_its_way = match &mut started {
            Some(daemon) => daemon.is_running(home)?,
            None => false,
        };
        // Whoever holds the lock is about to listen or about to exit: wait for either.
        if !on_its_way
            && DaemonLock::acquire(home)
                .map_err(StartError::Folders)?
                .is_some()
        {
            started = Some(Started::spawn(home, program.into())?);
        }
        let waited = began.elapsed();
        if waited > START_LIMIT {
            return Err(StartError::TimedOut {
                log: home.log_file(),
            });
        }
        tokio::time::sleep(if waited < EAGER_FOR {
            POLL_STEP
        } else {
            PATIENT_STEP
        })
        .await;
    }
}

struct Started {
    process: Detached,
    program: PathBuf,
}

impl Started {
    fn spawn(home: &Home, program: PathBuf) -> Result<Self, StartError> {
        // The log takes stderr, so that a panic or a refusal to start leaves its reason.
        let log = File::options()
            .create(true)
            .append(true)
            .open(home.log_file());
        match Detached::spawn(&program, home, log.map_err(StartError::Folders)?) {
            Ok(process) => Ok(Self { process, program }),
            Err(cause) => Err(StartError::Spawn { program, cause }),
        }
    }

    fn is_running(&mut self, home: &Home) -> Result<bool, StartError> {
        match self.process.try_wait() {
            Ok(None) => Ok(true),
            Ok(Some(status)) if status.success() => Ok(false),
            Ok(Some(status)) => Err(StartError::Exited {
                status,
                last_line: last_log_line(home).unwrap_or_else(|| "it logged nothing".into()),
                log: home.log_file(),
            }),
            Err(cause) => Err(StartError::Spawn {
                program: self.program.clone(),
                cause,
            }),
        }
    }
}

fn last_log_line(home: &Home) -> Option<String> {
    let mut log = File::open(home.log_file()).ok()?;
    let from = log.metadata().ok()?.len().saturating_sub(LOG_TAIL_BYTES);
    log.seek(SeekFrom::Start(from)).ok()?;
    let mut tail = Vec::new();
    log.read_to_end(&mut tail).ok()?;
    let tail = String::from_utf8_lossy(&tail);
    tail.lines()
        .map(str::trim)
        .rfind(|line| !line.is_empty())
        .map(Into::into)
}

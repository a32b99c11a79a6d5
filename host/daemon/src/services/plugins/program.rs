//! A plugin's own process: the pipes that carry its messages, and what went wrong with it.

use std::io;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use rmcp::RoleClient;
use rmcp::model::{ClientJsonRpcMessage, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use tabhand_protocol::config::Sandbox;
use tabhand_protocol::text::clip;
use tabhand_shell::{Helper, HelperProcess, HelperSpec};
use tokio::io::AsyncWriteExt;
use tokio::process::{ChildStderr, ChildStdin, ChildStdout};
use tokio::sync::{Mutex, watch};
use tokio_util::sync::{CancellationToken, DropGuard};

use super::{Fault, PluginHost};
use crate::lines::{self, Line, LineReader};

/// Room for the screenshot of a long page.
pub const MAX_MESSAGE_BYTES: usize = 16 << 20;
/// Many servers log to stdout by mistake, so a stray line is forgiven if the answer comes this soon.
const STRAY_PATIENCE: Duration = Duration::from_secs(15);
/// For the exit status and the last lines of a program whose pipes have closed.
const LAST_WORDS_WAIT: Duration = Duration::from_millis(500);
const LAST_WORDS_LINES: usize = 12;
const QUOTED_CHARS: usize = 200;

pub struct Health {
    ended: CancellationToken,
    retired: CancellationToken,
    fault: OnceLock<Fault>,
    /// The last line of its stdout that was no message.
    stray: watch::Sender<String>,
}

impl Health {
    pub fn new(retired: &CancellationToken) -> Arc<Self> {
        Arc::new(Self {
            ended: retired.child_token(),
            retired: retired.clone(),
            fault: OnceLock::new(),
            stray: watch::Sender::default(),
        })
    }

    /// Cancelled when the connection is over; cancelling it ends the connection.
    pub fn token(&self) -> CancellationToken {
        self.ended.clone()
    }

    pub fn fault(&self) -> Option<Fault> {
        let retired = || self.retired.is_cancelled().then_some(Fault::Retired);
        self.fault.get().cloned().or_else(retired)
    }

    fn fail(&self, fault: Fault) {
        self.fault.get_or_init(|| fault);
        self.ended.cancel();
    }

    /// Awaits an exchange with the plugin, and gives the truest cause if it fails.
    pub async fn watch<T>(
        &self,
        limit: Duration,
        exchange: impl Future<Output = Result<T, Fault>>,
    ) -> Result<T, Fault> {
        let (mut stray, seen) = (self.stray.subscribe(), self.stray.subscribe());
        let rubbish = || Fault::Rubbish(self.stray.borrow().clone());
        let strayed = async {
            let _ = stray.changed().await;
            tokio::time::sleep(STRAY_PATIENCE).await;
        };
        let fault = tokio::select! {
            biased;
            outcome = exchange => match outcome {
                Ok(value) => return Ok(value),
                Err(fault) => fault,
            },
            () = self.ended.cancelled() => Fault::Retired,
            () = strayed => rubbish(),
            () = tokio::time::sleep(limit) => match seen.has_changed() {
                Ok(true) => rubbish(),
                _ => Fault::Silent(limit),
            },
        };
        if let Fault::Unreachable(_) = fault {
            // A broken pipe is noticed before the exit that explains it.
            let _ = tokio::time::timeout(2 * LAST_WORDS_WAIT, self.ended.cancelled()).await;
            self.fail(fault.clone());
        }
        Err(self.fault().unwrap_or(fault))
    }
}

/// `npx` and `uvx` run a plugin from their caches, and a sandboxed command can write the usual ones.
fn own_caches(host: &PluginHost) -> Vec<(String, String)> {
    // A chat can be put in the mode `sandboxed` at any time, so those two always have their own.
    let is_off = (host.config.load()).is_ok_and(|config| config.sandbox == Sandbox::Off);
    let caches = host.home.plugin_cache_dir();
    [
        ("npm_config_cache", "npm"),
        ("UV_CACHE_DIR", "uv"),
        ("XDG_CACHE_HOME", "other"),
    ]
    .into_iter()
    .filter(|(_, name)| !is_off || *name != "other")
    .map(|(variable, name)| (variable.to_owned(), caches.join(name).display().to_string()))
    .collect()
}

pub async fn start(
    host: &PluginHost,
    spec: &HelperSpec,
    health: Arc<Health>,
) -> Result<Pipes, Fault> {
    let mut spec = spec.clone();
    spec.env.splice(0..0, own_caches(host));
    let started = host.runner.start_plugin(&spec).await;
    let Helper {
        stdin,
        stdout,
        stderr,
        process,
    } = started.map_err(|error| Fault::Unstartable(error.to_string()))?;
    let unused = CancellationToken::new();
    host.programs
        .spawn(oversee(process, stderr, health.clone(), unused.clone()));
    Ok(Pipes {
        stdin: Arc::new(Mutex::new(stdin)),
        stdout: LineReader::new(stdout, MAX_MESSAGE_BYTES),
        health,
        _in_use: unused.drop_guard(),
    })
}

/// Reads the program's stderr until it exits or is no longer used, then ends its whole tree.
async fn oversee(
    mut process: HelperProcess,
    stderr: ChildStderr,
    health: Arc<Health>,
    unused: CancellationToken,
) {
    let mut stderr = LineReader::new(stderr, 16 << 10);
    let mut last_words = Vec::new();
    let mut listen = async || {
        while let Some(line) = stderr.next_text().await {
            // The frames of a stack trace would push out the message above them.
            if !line.starts_with("at ") {
                last_words.push(clip(&line, QUOTED_CHARS));
                last_words.drain(..last_words.len().saturating_sub(LAST_WORDS_LINES));
            }
        }
    };
    let exited = tokio::select! {
        status = process.wait() => status.ok(),
        () = async { listen().await; std::future::pending().await } => None,
        () = health.ended.cancelled() => None,
        () = async { unused.cancelled().await; tokio::time::sleep(LAST_WORDS_WAIT).await } => None,
    };
    if let Some(status) = exited.filter(|_| !health.retired.is_cancelled()) {
        let _ = tokio::time::timeout(LAST_WORDS_WAIT / 2, listen()).await;
        last_words.insert(0, status.to_string());
        health.fail(Fault::Ended(last_words.join("; ")));
    }
    process.stop().await;
}

pub struct Pipes {
    stdin: Arc<Mutex<ChildStdin>>,
    stdout: LineReader<ChildStdout>,
    health: Arc<Health>,
    _in_use: DropGuard,
}

impl Transport<RoleClient> for Pipes {
    type Error = io::Error;

    fn send(
        &mut self,
        message: ClientJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        let stdin = self.stdin.clone();
        async move {
            let mut line = serde_json::to_vec(&message)?;
            line.push(b'\n');
            let mut stdin = stdin.lock().await;
            stdin.write_all(&line).await?;
            stdin.flush().await
        }
    }

    async fn receive(&mut self) -> Option<ServerJsonRpcMessage> {
        loop {
            let Line::Whole(line) = self.stdout.next().await? else {
                self.health.fail(Fault::TooLarge);
                return None;
            };
            let line = lines::content(&line);
            match serde_json::from_slice(line) {
                Ok(message) => return Some(message),
                Err(_) if line.is_empty() => {}
                Err(_) => {
                    let start = &line[..line.len().min(QUOTED_CHARS)];
                    self.health
                        .stray
                        .send_replace(String::from_utf8_lossy(start).into_owned());
                }
            }
        }
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}

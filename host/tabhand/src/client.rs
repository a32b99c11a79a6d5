//! The command line's connection to the daemon.

use std::fmt;
use std::time::Duration;

use anyhow::{Context, bail};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tabhand_daemon::shared::{Nothing, Stop};
use tabhand_ipc::{DaemonLock, Endpoint, Home, Stream};
use tabhand_protocol::error::{Code, Error};
use tabhand_protocol::wire::rpc::{self, Message, Opening, Route};
use tabhand_protocol::wire::{VERSION, frame};
use tokio::sync::mpsc;

/// Above the longest wait of any method.
const ANSWER_TIMEOUT: Duration = Duration::from_secs(300);
/// For the daemon to end its jobs and exit.
const EXIT_TIMEOUT: Duration = Duration::from_secs(15);

/// A daemon that is well answers `status` at once. This lets a command report within 5 s.
const PROMPT_ANSWER: Duration = Duration::from_secs(4);
/// Above the time that a daemon is given to start.
const PATIENT_ANSWER: Duration = Duration::from_secs(35);
const DEATH_POLL: Duration = Duration::from_millis(10);
/// What a stream reads ahead.
const MAX_UNREAD: usize = 64;

pub struct Client(Stream);

/// A daemon runs, and does not answer.
#[derive(Debug)]
pub struct Silent {
    pid: Option<u32>,
    waited: Duration,
}

impl fmt::Display for Silent {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let seconds = self.waited.as_secs();
        write!(
            out,
            "the daemon does not answer (waited {seconds} s). `tabhand stop` ends it"
        )
    }
}

impl std::error::Error for Silent {}

impl Silent {
    /// Returns once it no longer listens. Until then, a new connection would reach the dying daemon.
    pub async fn kill(self, home: &Home) -> anyhow::Result<()> {
        let advice = "the daemon cannot be killed. End the `tabhand daemon` process yourself";
        tabhand_ipc::kill(self.pid.context(advice)?).context(advice)?;
        let gone = async {
            while let Ok(stream) = tabhand_ipc::connect(&Endpoint::of(home)).await
                && tabhand_ipc::peer_pid(&stream).is_none_or(|pid| Some(pid) == self.pid)
            {
                tokio::time::sleep(DEATH_POLL).await;
            }
        };
        let ended = tokio::time::timeout(EXIT_TIMEOUT, gone).await;
        ended.context(advice)
    }
}

/// A piece of the answer to a method that streams.
pub enum Heard {
    Notification(Value),
    Answer(Value),
}

impl Heard {
    fn from_frame(bytes: &[u8]) -> anyhow::Result<Self> {
        let message: Message = serde_json::from_slice(bytes)?;
        Ok(match message.method {
            Some(_) => Self::Notification(message.params),
            None => Self::Answer(message.into_result()?),
        })
    }
}

/// Whether the daemon refused because what was named is not there, or no longer.
pub fn is_not_found(error: &anyhow::Error) -> bool {
    (error.downcast_ref::<Error>()).is_some_and(|error| error.code == Code::NotFound)
}

/// Tells the daemon what a new connection is for.
pub async fn open(mut stream: Stream, route: Route) -> anyhow::Result<Stream> {
    let opening = Opening {
        version: VERSION.to_owned(),
        debug_log: rpc::wants_debug(std::env::var_os(rpc::LOG_VARIABLE)).unwrap_or_else(|error| {
            eprintln!("tabhand: {}", error.message);
            false
        }),
        route,
    };
    frame::write(&mut stream, &serde_json::to_vec(&opening)?).await?;
    Ok(stream)
}

impl Client {
    /// Starts the daemon if none runs.
    pub async fn connect(home: &Home) -> anyhow::Result<Self> {
        Ok(Self(
            open(tabhand_ipc::connect_or_start(home).await?, Route::Cli).await?,
        ))
    }

    /// Like [`Client::connect`], but fails with [`Silent`] if a daemon runs and does not answer.
    pub async fn connect_checked(home: &Home) -> anyhow::Result<Self> {
        Ok(Self::connect_within(home, PATIENT_ANSWER).await?.0)
    }

    /// Like [`Client::connect_checked`], with less patience. It also gives the answer to `status`.
    pub async fn connect_promptly(home: &Home) -> anyhow::Result<(Self, anyhow::Result<Value>)> {
        Self::connect_within(home, PROMPT_ANSWER).await
    }

    async fn connect_within(
        home: &Home,
        waited: Duration,
    ) -> anyhow::Result<(Self, anyhow::Result<Value>)> {
        let mut pid = None;
        let has_daemon = matches!(DaemonLock::acquire(home), Ok(None));
        let asked = async {
            let mut client = Self::connect(home).await?;
            pid = tabhand_ipc::peer_pid(&client.0);
            let status = client.call("status", Nothing {}).await;
            Ok((client, status))
        };
        // A daemon that this command starts takes the time that it needs.
        if !has_daemon {
            return asked.await;
        }
        let answered = tokio::time::timeout(waited, asked).await;
        answered.unwrap_or_else(|_| {
            let pid = pid.or_else(|| DaemonLock::holder(home));
            Err(Silent { pid, waited }.into())
        })
    }

    /// Calls a method that may take any time, and sends notifications until it answers. The channel
    /// closes without an answer if the daemon goes away.
    pub async fn stream(
        home: &Home,
        method: &'static str,
        params: &Value,
    ) -> anyhow::Result<mpsc::Receiver<anyhow::Result<Heard>>> {
        let stream = tabhand_ipc::connect_or_start(home).await?;
        let request = rpc::request(1, method, params);
        let (heard, unread) = mpsc::channel(MAX_UNREAD);
        tokio::spawn(async move {
            let mut stream = open(stream, Route::Cli).await.ok()?;
            frame::write(&mut stream, request.as_bytes()).await.ok()?;
            while let Ok(Some(bytes)) = frame::read(&mut stream).await {
                heard.send(Heard::from_frame(&bytes)).await.ok()?;
            }
            Some(())
        });
        Ok(unread)
    }

    pub async fn connect_if_running(home: &Home) -> Option<Self> {
        let stream = tabhand_ipc::connect(&Endpoint::of(home)).await.ok()?;
        open(stream, Route::Cli).await.ok().map(Self)
    }

    pub async fn call<R: DeserializeOwned>(
        &mut self,
        method: &str,
        params: impl Serialize,
    ) -> anyhow::Result<R> {
        frame::write(&mut self.0, rpc::request(1, method, &params).as_bytes()).await?;
        let answer = tokio::time::timeout(ANSWER_TIMEOUT, frame::read(&mut self.0))
            .await
            .context("the daemon did not answer; run `tabhand doctor`")??
            .context("the daemon went away before it answered; run the command again")?;
        let result = serde_json::from_slice::<Message>(&answer)?.into_result()?;
        Ok(serde_json::from_value(result)?)
    }

    /// Stops the daemon, of whatever version, and waits until it has exited.
    pub async fn stop(mut self, stop: Stop) -> anyhow::Result<()> {
        self.call::<()>("stop", stop).await?;
        // The daemon keeps the connection open to its last instant.
        if tokio::time::timeout(EXIT_TIMEOUT, frame::read(&mut self.0))
            .await
            .is_err()
        {
            bail!("the daemon did not exit within {EXIT_TIMEOUT:?}; its log may say why");
        }
        Ok(())
    }
}

//! The command line's connection to the daemon.

use std::time::Duration;

use anyhow::{Context, bail};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tabhand_daemon::shared::Stop;
use tabhand_ipc::{Endpoint, Home, Stream};
use tabhand_protocol::wire::rpc::{self, Message, Opening, Route};
use tabhand_protocol::wire::{VERSION, frame};

/// Above the longest wait of any method.
const ANSWER_TIMEOUT: Duration = Duration::from_secs(300);
/// For the daemon to end its jobs and exit.
const EXIT_TIMEOUT: Duration = Duration::from_secs(15);

pub struct Client(Stream);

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

//! The process that the browser starts. It checks its caller, then only passes frames to the
//! daemon and back: Chrome kills it 2 s after its port closes.

use std::time::Duration;

use anyhow::{Context, bail};
use tabhand_ipc::Home;
use tabhand_protocol::wire::browser::Notice;
use tabhand_protocol::wire::frame::{self, FrameError};
use tabhand_protocol::wire::rpc::{self, Route};
use tokio::io::{AsyncRead, AsyncWrite, BufReader};

use crate::client;

/// After the browser's last frame, answers already on their way may still be passed on.
const DRAIN: Duration = Duration::from_millis(200);

pub async fn run(home: &Home, origin: &str) -> anyhow::Result<()> {
    let outcome = pipe(home, origin).await;
    if let Err(error) = &outcome {
        let fault = rpc::notification(&Notice::Fault {
            message: format!("{error:#}"),
        });
        // If the browser is gone, stderr has the message.
        let _ = frame::write(&mut tokio::io::stdout(), fault.as_bytes()).await;
    }
    outcome
}

async fn pipe(home: &Home, origin: &str) -> anyhow::Result<()> {
    if !tabhand_installer::allowed_origins(home)
        .iter()
        .any(|allowed| allowed == origin)
    {
        bail!(
            "the origin {origin} is not Tabhand's extension, so nothing ran. \
             If it is a store build, admit it with `tabhand setup --extension-id ID`"
        );
    }
    let stream = client::open(tabhand_ipc::connect_or_start(home).await?, Route::Browser).await?;
    let (from_daemon, to_daemon) = tokio::io::split(stream);
    let mut down = std::pin::pin!(forward(from_daemon, tokio::io::stdout()));
    tokio::select! {
        // The extension pairs again when its port closes, and so starts the next daemon.
        _ = &mut down => Ok(()),
        up = forward(tokio::io::stdin(), to_daemon) => {
            let _ = tokio::time::timeout(DRAIN, down).await;
            match up {
                Err(FrameError::Io(_)) => Ok(()),
                up => up.context("the browser sent a bad frame, which did not run; reload the extension"),
            }
        }
    }
}

async fn forward(
    input: impl AsyncRead + Unpin,
    mut output: impl AsyncWrite + Unpin,
) -> Result<(), FrameError> {
    let mut input = BufReader::new(input);
    while let Some(body) = frame::read(&mut input).await? {
        frame::write(&mut output, &body).await?;
    }
    Ok(())
}

//! The loopback port, and how long a connection may keep quiet on it.

use std::convert::Infallible;
use std::io;
use std::net::Ipv4Addr;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use tabhand_protocol::cause::Cause;
use tabhand_protocol::error::{Code, Error, Result};
use tokio::io::AsyncWriteExt;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;

use super::{Connector, gate};

/// Below the ports that systems hand to outgoing connections, so that ours is still free tomorrow.
const PORTS: Range<u16> = 20_000..32_000;
const PORT_ATTEMPTS: usize = 20;
/// For a request's headers to arrive, and so also the life of an idle connection.
const HEADER_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_HEADER_BYTES: usize = 64 << 10;
/// Connections that have shown no secret yet: half the descriptors that macOS gives a process.
const MAX_UNVERIFIED: usize = 128;
/// When there are that many, each has this long to show one.
const CROWDED_PATIENCE: Duration = Duration::from_millis(500);
/// Lets refusals and the answers of cancelled calls leave before their connections close.
const CLOSING_GRACE: Duration = Duration::from_secs(2);

/// With no port, picks a free one.
pub async fn bind(port: Option<u16>) -> Result<(u16, TcpListener)> {
    let bind = async |port| -> io::Result<_> {
        let socket = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await?;
        Ok((socket.local_addr()?.port(), socket))
    };
    let mut attempts = if port.is_some() { 1 } else { PORT_ATTEMPTS };
    loop {
        let random = u16::from_le_bytes(crate::random::bytes());
        let port = port.unwrap_or(PORTS.start + random % (PORTS.end - PORTS.start));
        attempts -= 1;
        match bind(port).await {
            Ok(bound) => return Ok(bound),
            Err(_) if attempts > 0 => {}
            Err(error) => {
                let message = format!(
                    "the connector cannot listen on port {port}: {error}. End the program that \
                     holds it, or choose another with `tabhand connector --port PORT`."
                );
                return Err(Error::new(Code::Busy, message)
                    .because(Cause::PortTaken(port, error.to_string())));
            }
        }
    }
}

pub struct Listener {
    port: u16,
    closing: CancellationToken,
    accepting: JoinHandle<()>,
}

impl Listener {
    pub fn serve(connector: Arc<Connector>, port: u16, socket: TcpListener) -> Self {
        let closing = CancellationToken::new();
        let accepting = tokio::spawn(accept(connector, port, socket, closing.clone()));
        Self {
            port,
            closing,
            accepting,
        }
    }

    pub fn port(&self) -> u16 {
        self.port
    }

    /// The port is free when this returns.
    pub async fn close(self) {
        self.closing.cancel();
        self.accepting.abort();
        let _ = self.accepting.await;
    }
}

async fn accept(
    connector: Arc<Connector>,
    port: u16,
    socket: TcpListener,
    closing: CancellationToken,
) {
    let unverified = Arc::new(Semaphore::new(MAX_UNVERIFIED));
    while let Ok(place) = unverified.clone().acquire_owned().await {
        match socket.accept().await {
            Ok((stream, _)) => {
                tokio::spawn(converse(
                    connector.clone(),
                    port,
                    stream,
                    place,
                    closing.clone(),
                ));
            }
            Err(error) => {
                tracing::warn!("the connector cannot accept a connection: {error}");
                tokio::time::sleep(CROWDED_PATIENCE).await;
            }
        }
    }
}

async fn converse(
    connector: Arc<Connector>,
    port: u16,
    mut stream: TcpStream,
    place: OwnedSemaphorePermit,
    closing: CancellationToken,
) {
    let _ = stream.set_nodelay(true);
    let showed_secret = CancellationToken::new();
    let service = service_fn(|request| {
        let (connector, showed_secret) = (connector.clone(), showed_secret.clone());
        async move { Ok::<_, Infallible>(gate::respond(connector, port, request, showed_secret).await) }
    });
    let connection = http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(HEADER_TIMEOUT)
        .max_buf_size(MAX_HEADER_BYTES)
        .serve_connection(TokioIo::new(&mut stream), service);
    let mut connection = Box::pin(connection);
    let mut crowded_out = std::pin::pin!(async {
        if showed_secret
            .run_until_cancelled(crowded(place))
            .await
            .is_none()
        {
            std::future::pending::<()>().await;
        }
    });
    let is_refused = tokio::select! {
        biased;
        served = &mut connection => served.is_err_and(|error| error.is_parse()),
        () = &mut crowded_out => false,
        () = closing.cancelled() => {
            connection.as_mut().graceful_shutdown();
            let _ = tokio::time::timeout(CLOSING_GRACE, &mut connection).await;
            false
        }
    };
    drop(connection);
    if is_refused {
        tokio::select! {
            _ = tokio::time::timeout(CLOSING_GRACE, discard_the_rest(stream)) => {}
            () = crowded_out => {}
        }
    }
}

/// Closing with a request half read resets the connection, and its sender never sees the refusal.
async fn discard_the_rest(mut stream: TcpStream) -> io::Result<u64> {
    stream.shutdown().await?;
    tokio::io::copy(&mut stream, &mut tokio::io::sink()).await
}

/// Holds the place of a connection that has shown no secret, until another needs it.
async fn crowded(place: OwnedSemaphorePermit) {
    loop {
        tokio::time::sleep(CROWDED_PATIENCE).await;
        if place.semaphore().available_permits() == 0 {
            return;
        }
    }
}

//! Decides whether an HTTP request reaches rmcp: by its secret, its host, its origin, its
//! caller's rate and the size and speed of its body.

use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, BodyDataStream};
use axum::http::request::Parts;
use axum::http::{HeaderValue, Method, Request, StatusCode, header};
use axum::response::{IntoResponse, Response};
use futures::StreamExt;
use hyper::body::Incoming;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use serde_json::json;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::addresses::{self, ServedSurface};
use super::request::{AdmittedRequest, SESSION_HEADER};
use super::{Connector, rate, sessions};
use crate::routes::mcp::Server;

/// Far more than a model can write in one call.
const MAX_BODY_BYTES: usize = 8 << 20;
const BODY_TIMEOUT: Duration = Duration::from_secs(10);
/// A client that is still sending sees a reset, not our refusal, unless its bytes are taken.
const LINGER: Duration = Duration::from_secs(1);

#[derive(Debug, thiserror::Error)]
enum Refusal {
    /// The same for a wrong secret as for any other path.
    #[error("Not found. `tabhand connector` prints the present URLs.")]
    NotFound,
    #[error(
        "This host name is not the connector's. Set `connector.public_url` to your tunnel's address."
    )]
    ForeignHost,
    #[error("Pages of this origin may not call the connector.")]
    ForeignOrigin,
    #[error(
        "More than {} requests a second. Nothing ran; try again shortly.",
        rate::PER_SECOND
    )]
    TooMany,
    #[error("The request is larger than {} MiB. Nothing ran; send less at a time.", MAX_BODY_BYTES >> 20)]
    TooLarge,
    #[error("The request did not arrive whole within {BODY_TIMEOUT:?}. Nothing ran.")]
    TooSlow,
    #[error("The request is not JSON, or is nested too deeply: {0}. Nothing ran.")]
    Unreadable(serde_json::Error),
    #[error(transparent)]
    Settings(tabhand_protocol::error::Error),
    #[error("This session has ended. Open another.")]
    SessionEnded,
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let (status, code) = match self {
            Self::NotFound | Self::SessionEnded => (StatusCode::NOT_FOUND, -32000),
            Self::ForeignHost | Self::ForeignOrigin => (StatusCode::FORBIDDEN, -32000),
            Self::Settings(_) => (StatusCode::SERVICE_UNAVAILABLE, -32000),
            Self::TooMany => (StatusCode::TOO_MANY_REQUESTS, -32000),
            Self::TooLarge => (StatusCode::PAYLOAD_TOO_LARGE, -32600),
            Self::TooSlow => (StatusCode::REQUEST_TIMEOUT, -32000),
            Self::Unreadable(_) => (StatusCode::BAD_REQUEST, -32700),
        };
        let error = json!({ "code": code, "message": self.to_string() });
        let body = json!({ "jsonrpc": "2.0", "error": error }).to_string();
        let mut response =
            (status, [(header::CONTENT_TYPE, "application/json")], body).into_response();
        if let Self::TooMany = self {
            (response.headers_mut()).insert(header::RETRY_AFTER, HeaderValue::from(1));
        }
        response
    }
}

/// Cancels `showed_secret` if the request does.
pub async fn respond(
    connector: Arc<Connector>,
    port: u16,
    request: Request<Incoming>,
    showed_secret: CancellationToken,
) -> Response {
    let (head, body) = request.into_parts();
    let mut body = Body::new(body).into_data_stream();
    let served = async {
        let admitted = admit(connector, port, &head, &showed_secret)?;
        let content = tokio::time::timeout(BODY_TIMEOUT, read(&mut body)).await;
        serve(admitted, head, content.or(Err(Refusal::TooSlow))??).await
    };
    served.await.unwrap_or_else(|refusal| {
        let discard = body
            .take_while(|chunk| std::future::ready(chunk.is_ok()))
            .count();
        tokio::spawn(tokio::time::timeout(LINGER, discard));
        refusal.into_response()
    })
}

fn admit(
    connector: Arc<Connector>,
    port: u16,
    head: &Parts,
    showed_secret: &CancellationToken,
) -> Result<AdmittedRequest, Refusal> {
    let (serving, arrived) = (&connector.serving, Instant::now());
    let keys = serving.parts.lock().keys.clone().ok_or(Refusal::NotFound)?;
    let surface = ServedSurface::at(head.uri.path(), &keys.secrets).ok_or(Refusal::NotFound)?;
    showed_secret.cancel();

    let configured = (connector.config.load()).and_then(|config| addresses::configured(&config));
    let tunnel = connector.tunnel_url().and_then(|url| url.parse().ok());
    let public: Vec<_> = configured.iter().flatten().cloned().chain(tunnel).collect();
    if !addresses::host_is_ours(&head.headers, &public) {
        // Settings that cannot be read may well name this host.
        return Err(configured.map_or_else(Refusal::Settings, |_| Refusal::ForeignHost));
    }
    if !addresses::origin_is_ours(&head.headers, port, &public) {
        return Err(Refusal::ForeignOrigin);
    }
    if !(serving.rates).admit(surface, head.headers.get(SESSION_HEADER), arrived) {
        return Err(Refusal::TooMany);
    }
    let stated = head.headers.get(header::CONTENT_LENGTH);
    if stated.and_then(|length| length.to_str().ok()?.parse().ok()) > Some(MAX_BODY_BYTES) {
        return Err(Refusal::TooLarge);
    }
    let revoked = keys.revoked.clone();
    Ok(AdmittedRequest {
        connector,
        surface,
        arrived,
        revoked,
    })
}

async fn read(body: &mut BodyDataStream) -> Result<Vec<u8>, Refusal> {
    let mut content = Vec::new();
    while let Some(chunk) = body.next().await {
        content.extend_from_slice(&chunk.or(Err(Refusal::TooSlow))?);
        if content.len() > MAX_BODY_BYTES {
            return Err(Refusal::TooLarge);
        }
    }
    Ok(content)
}

async fn serve(
    admitted: AdmittedRequest,
    head: Parts,
    content: Vec<u8>,
) -> Result<Response, Refusal> {
    let sessions = &admitted.connector.serving.sessions;
    match head.headers.get(sessions::HEADER) {
        Some(id) if !sessions.is_live(id) => return Err(Refusal::SessionEnded),
        Some(id) if head.method == Method::DELETE => {
            sessions.end(id);
            return Ok(StatusCode::OK.into_response());
        }
        _ => {}
    }
    if head.method == Method::POST {
        serde_json::from_slice::<serde_json::Value>(&content).map_err(Refusal::Unreadable)?;
    }
    let opened = sessions::opened_by(&content);
    // Plain JSON answers, since Cloudflare's quick tunnels do not carry event streams.
    let config = StreamableHttpServerConfig::default()
        .with_legacy_session_mode(false)
        .with_json_response(true)
        .with_max_request_body_bytes(MAX_BODY_BYTES)
        .disable_allowed_hosts();
    let server = move || Ok(Server(admitted.clone()));
    let service =
        StreamableHttpService::new(server, Arc::new(NeverSessionManager::default()), config);
    let request = Request::from_parts(head, Body::from(content));
    let mut response = service.handle(request).await.into_response();
    if let Some(id) = opened.filter(|_| response.status().is_success()) {
        response.headers_mut().insert(sessions::HEADER, id);
    }
    Ok(response)
}

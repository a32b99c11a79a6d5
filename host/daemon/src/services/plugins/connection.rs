//! Speaks MCP to one plugin, over its stdio or Streamable HTTP.

use std::collections::HashMap;
use std::error::Error;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use rmcp::model::{
    CallToolRequest, CallToolRequestParams, CallToolResult, ClientCapabilities, ClientConfig,
    ClientRequest, Implementation, ListToolsRequest, PaginatedRequestParams,
    ProgressNotificationParam, ProgressToken, ProtocolVersion, ServerResult,
};
use rmcp::service::{
    ClientInitializeError, ClientLifecycleMode, NotificationContext, PeerRequestOptions,
    RunningService, serve_client_with_lifecycle_and_ct,
};
use rmcp::transport::streamable_http_client::{
    StreamableHttpClientTransportConfig, StreamableHttpError,
};
use rmcp::transport::{StreamableHttpClientTransport, Transport};
use rmcp::{ClientHandler, RoleClient, ServiceError};
use serde_json::{Value, json};
use tabhand_protocol::call::Call;
use tabhand_protocol::cause::Cause;
use tabhand_protocol::config::PluginConfig;
use tabhand_protocol::text::clip;
use tabhand_protocol::wire::{MCP_NAME, VERSION};
use tokio::sync::Notify;
use tokio_util::sync::CancellationToken;

use super::PluginHost;
use super::program::{self, Health, MAX_MESSAGE_BYTES};
use super::settings::Source;
use crate::services::terms::{Progress, Terms};

/// Many times what can be published, so that the user can still see what was left out.
const MAX_LISTED_TOOLS: usize = 2000;
const MAX_PAGES: usize = 500;
const MAX_CAUSE_CHARS: usize = 600;

/// Each reads on from the plugin's name.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Fault {
    #[error("is set up wrongly: {0}")]
    Misconfigured(String),
    #[error("could not be started: {0}")]
    Unstartable(String),
    #[error("is still starting")]
    StillStarting,
    #[error("is Tabhand itself")]
    Ourselves,
    #[error("ended ({0})")]
    Ended(String),
    #[error("was stopped, or its settings changed")]
    Retired,
    #[error("did not answer within {} s", .0.as_secs())]
    Silent(Duration),
    #[error("printed `{0}`, which is not MCP, and no answer")]
    Rubbish(String),
    #[error("sent more than {} MiB in one message", MAX_MESSAGE_BYTES >> 20)]
    TooLarge,
    #[error("lists tools without end")]
    EndlessList,
    #[error("gave an answer that is not the result that was asked for")]
    Unexpected,
    #[error("answered with an error: {0}")]
    Refused(String),
    #[error("cannot be reached: {0}")]
    Unreachable(String),
    #[error("was told to cancel the call")]
    Cancelled,
}

impl Fault {
    pub fn cause(&self, plugin: &str) -> Cause {
        let name = plugin.to_owned();
        match self.clone() {
            Self::Misconfigured(words) => Cause::PluginMisconfigured(name, words),
            Self::Unstartable(words) => Cause::PluginUnstartable(name, words),
            Self::StillStarting => Cause::PluginStarting(name),
            Self::Ourselves => Cause::PluginIsTabhand(name),
            Self::Ended(words) => Cause::PluginEnded(name, words),
            Self::Retired | Self::Cancelled => Cause::PluginStopped(name),
            Self::Silent(limit) => Cause::PluginSilent(name, limit.as_secs()),
            Self::Rubbish(line) => Cause::PluginPrinted(name, line),
            Self::TooLarge | Self::EndlessList => Cause::PluginSentTooMuch(name),
            Self::Unexpected => Cause::PluginUnexpected(name),
            Self::Refused(words) => Cause::PluginRefused(name, words),
            Self::Unreachable(words) => Cause::PluginUnreachable(name, words),
        }
    }
}

impl From<ServiceError> for Fault {
    fn from(error: ServiceError) -> Self {
        match error {
            ServiceError::McpError(error) => Self::Refused(clip(&error.message, MAX_CAUSE_CHARS)),
            ServiceError::ResponseTooLarge { .. } => Self::TooLarge,
            // The library gives no more than this for an HTTP event that is too large.
            ServiceError::TransportClosed => Self::Unreachable(format!(
                "the connection closed with no answer, as it also does for more than {} MiB in one message",
                MAX_MESSAGE_BYTES >> 20
            )),
            ServiceError::TransportSend(error) => match error
                .error
                .downcast::<StreamableHttpError<reqwest::Error>>()
                .map(|error| *error)
            {
                // The URL may hold a key, which no model should see.
                Ok(StreamableHttpError::Client(error)) => {
                    Self::Unreachable(root_cause(&error.without_url()))
                }
                Ok(StreamableHttpError::ResponseBodyTooLarge { .. }) => Self::TooLarge,
                Ok(error) => Self::Unreachable(root_cause(&error)),
                Err(error) => Self::Unreachable(root_cause(&*error)),
            },
            error => Self::Unreachable(root_cause(&error)),
        }
    }
}

impl From<ClientInitializeError> for Fault {
    fn from(error: ClientInitializeError) -> Self {
        match error {
            ClientInitializeError::JsonRpcError(error) => ServiceError::McpError(error).into(),
            ClientInitializeError::TransportError { error, .. } => {
                ServiceError::TransportSend(error).into()
            }
            error => Self::Unreachable(root_cause(&error)),
        }
    }
}

fn root_cause(error: &(dyn Error + 'static)) -> String {
    let last = std::iter::successors(Some(error), |error| (*error).source()).last();
    clip(&last.unwrap_or(error).to_string(), MAX_CAUSE_CHARS)
}

/// Hears what a plugin says unasked.
#[derive(Default)]
struct Listener {
    tools_changed: Notify,
    progress: Mutex<HashMap<ProgressToken, Progress>>,
}

impl ClientHandler for Listener {
    fn get_info(&self) -> ClientConfig {
        ClientConfig::new(
            ClientCapabilities::default(),
            Implementation::new(MCP_NAME, VERSION),
        )
        .with_protocol_version(ProtocolVersion::LATEST_WITH_INITIALIZE)
    }

    async fn on_tool_list_changed(&self, _: NotificationContext<RoleClient>) {
        self.tools_changed.notify_one();
    }

    async fn on_progress(
        &self,
        step: ProgressNotificationParam,
        _: NotificationContext<RoleClient>,
    ) {
        if let Some(listener) = self.progress.lock().get(&step.progress_token) {
            let _ = listener.try_send(step);
        }
    }
}

/// Dropping it ends the plugin's program.
pub struct Connection {
    service: RunningService<RoleClient, Listener>,
    health: Arc<Health>,
}

impl Connection {
    pub async fn open(
        host: &PluginHost,
        settings: &PluginConfig,
        retired: &CancellationToken,
        limit: Duration,
    ) -> Result<Self, Fault> {
        let source = super::variables::expanded(settings, host.runner.environment().await)
            .and_then(|settings| Source::of(&settings))
            .map_err(|flaw| Fault::Misconfigured(flaw.to_string()))?;
        let open = async |lifecycle| {
            let health = Health::new(retired);
            match &source {
                Source::Program(spec) => {
                    let pipes = program::start(host, spec, health.clone()).await?;
                    Self::greet(pipes, lifecycle, health, limit).await
                }
                Source::Http { url, headers } => {
                    crate::http::prepare_tls();
                    let config = StreamableHttpClientTransportConfig::with_uri(url.as_str())
                        .custom_headers(headers.clone())
                        .max_sse_event_size(MAX_MESSAGE_BYTES)
                        .max_json_response_size(MAX_MESSAGE_BYTES);
                    Self::greet(
                        StreamableHttpClientTransport::from_config(config),
                        lifecycle,
                        health,
                        limit,
                    )
                    .await
                }
            }
        };
        // The handshake comes first: older servers hang or exit on `server/discover`.
        match open(ClientLifecycleMode::Initialize).await {
            Err(fault @ (Fault::Refused(_) | Fault::Unreachable(_))) => {
                let preferred_versions = vec![ProtocolVersion::V_2026_07_28];
                open(ClientLifecycleMode::Discover { preferred_versions })
                    .await
                    .or(Err(fault))
            }
            opened => opened,
        }
    }

    async fn greet(
        transport: impl Transport<RoleClient> + 'static,
        lifecycle: ClientLifecycleMode,
        health: Arc<Health>,
        limit: Duration,
    ) -> Result<Self, Fault> {
        let serving = serve_client_with_lifecycle_and_ct(
            Listener::default(),
            transport,
            lifecycle,
            health.token(),
        );
        let service = health.watch(limit, async { Ok(serving.await?) }).await?;
        let server = service
            .peer_info()
            .and_then(|info| info.server_info.clone());
        if server.is_some_and(|server| server.name == MCP_NAME) {
            return Err(Fault::Ourselves);
        }
        Ok(Self { service, health })
    }

    /// Why it can no longer be used.
    pub fn fault(&self) -> Option<Fault> {
        let closed = || Fault::Unreachable("the connection closed".to_owned());
        self.health
            .fault()
            .or_else(|| self.service.is_transport_closed().then(closed))
    }

    /// Completes with `false` when the connection is over.
    pub async fn tools_changed(&self) -> bool {
        let changed = self.service.service().tools_changed.notified();
        self.health
            .token()
            .run_until_cancelled(changed)
            .await
            .is_some()
    }

    /// As plain JSON, so that one tool that is out of shape does not spoil the rest.
    pub async fn tools(&self, limit: Duration) -> Result<Vec<Value>, Fault> {
        let listing = async {
            let (mut tools, mut cursor, mut bytes) = (Vec::new(), None, 0);
            for _ in 0..MAX_PAGES {
                let request = ListToolsRequest::with_param(
                    PaginatedRequestParams::default().with_cursor(cursor),
                );
                let mut page = json!(self.service.send_request(request.into()).await?);
                cursor = page["nextCursor"]
                    .as_str()
                    .filter(|next| !next.is_empty())
                    .map(str::to_owned);
                bytes += page.to_string().len();
                tools.append(
                    page.get_mut("tools")
                        .and_then(Value::as_array_mut)
                        .ok_or(Fault::Unexpected)?,
                );
                if tools.len() > MAX_LISTED_TOOLS || bytes > MAX_MESSAGE_BYTES {
                    break;
                }
                if cursor.is_none() {
                    return Ok(tools);
                }
            }
            Err(Fault::EndlessList)
        };
        self.health.watch(limit, listing).await
    }

    pub async fn call(
        &self,
        call: Call,
        terms: &Terms,
        limit: Duration,
    ) -> Result<CallToolResult, Fault> {
        let params = CallToolRequestParams::new(call.tool).with_arguments(call.arguments);
        let request = ClientRequest::from(CallToolRequest::new(params));
        let calling = async {
            let sent = self
                .service
                .send_cancellable_request(request, PeerRequestOptions::no_options())
                .await?;
            let (listeners, token) = (
                &self.service.service().progress,
                sent.progress_token.clone(),
            );
            listeners.lock().extend(
                terms
                    .progress
                    .clone()
                    .map(|progress| (token.clone(), progress)),
            );
            scopeguard::defer!(drop(listeners.lock().remove(&token)));
            // However this ends without an answer, the plugin is told to give the call up.
            let mut unanswered =
                scopeguard::guard(sent, |sent| drop(tokio::spawn(sent.cancel(None))));
            let answer = terms
                .cancel
                .run_until_cancelled(&mut unanswered.rx)
                .await
                .ok_or(Fault::Cancelled)?;
            scopeguard::ScopeGuard::into_inner(unanswered);
            match answer.unwrap_or(Err(ServiceError::TransportClosed))? {
                ServerResult::CallToolResult(result) => Ok(result),
                _ => Err(Fault::Unexpected),
            }
        };
        self.health.watch(limit, calling).await
    }
}

//! The MCP server that stdio and the connector share. A [`Door`] supplies what differs.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
    ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig, SubscriptionFilter,
    Tool, ToolAnnotations,
};
use rmcp::service::{NotificationContext, RequestContext, SubscriptionContext};
use rmcp::{ErrorData, RoleServer, ServerHandler};

use crate::daemon::Daemon;
use crate::dispatch::{self, Call};
use crate::error::{Error, Result};
use crate::tools::output::Verdict;
use crate::tools::{AnyTool, Effect, Output, Surface};
use crate::wire::VERSION;

/// How soon a client hears that the settings have changed its list of tools.
const WATCH_INTERVAL: Duration = Duration::from_secs(1);

pub trait Door: Send + Sync + 'static {
    /// Whether its clients stay connected, and so can be told of a changed list.
    const ANNOUNCES_CHANGES: bool;

    fn daemon(&self) -> &Arc<Daemon>;
    fn listing(&self) -> &Arc<Listing>;
    fn answer(
        &self,
        call: Call,
        request: RequestContext<RoleServer>,
    ) -> impl Future<Output = CallToolResult> + Send;
}

/// The tools that a client has been shown. One that is revoked stays, to answer `TOOL_DISABLED`:
/// a model whose tool vanishes concludes that the server is broken.
pub struct Listing {
    holds: fn(Surface) -> bool,
    shown: Mutex<Vec<Tool>>,
}

impl Listing {
    pub fn new(holds: fn(Surface) -> bool) -> Arc<Self> {
        let shown = Mutex::default();
        Arc::new(Self { holds, shown })
    }

    fn tools(&self, daemon: &Daemon) -> Result<Vec<Tool>> {
        let mut shown = self.shown.lock();
        match self.merged(daemon, shown.clone()) {
            Ok(tools) => *shown = tools,
            Err(error) if shown.is_empty() => return Err(error),
            // Each call will name the broken line.
            Err(_) => {}
        }
        Ok(shown.clone())
    }

    fn merged(&self, daemon: &Daemon, mut tools: Vec<Tool>) -> Result<Vec<Tool>> {
        let config = daemon.config.load()?;
        for tool in dispatch::catalogue(daemon) {
            let spec = tool.spec();
            if (self.holds)(spec.surface) && spec.is_listed(&config) {
                let described = describe(tool.as_ref());
                match tools.iter_mut().find(|old| old.name == spec.name) {
                    Some(old) => *old = described,
                    None => tools.push(described),
                }
            }
        }
        Ok(tools)
    }

    /// Completes when the list is no longer `known`, which it brings up to date.
    async fn changed(&self, daemon: &Daemon, known: &mut Vec<Tool>) {
        loop {
            tokio::time::sleep(WATCH_INTERVAL).await;
            if let Ok(now) = self.merged(daemon, known.clone())
                && now != *known
            {
                *known = now;
                return;
            }
        }
    }
}

fn describe(tool: &dyn AnyTool) -> Tool {
    let spec = tool.spec();
    // A hint left out has MCP's default: not read-only, destructive, open to the world.
    let hints = ToolAnnotations::new().read_only(spec.effect == Effect::Reads);
    let hints = match spec.effect {
        Effect::Reads | Effect::ChangesFiles => hints.open_world(false),
        Effect::Notes => hints.destructive(false).open_world(false),
        Effect::Acts => hints,
    };
    let (name, description) = (spec.name.to_owned(), spec.description.to_owned());
    Tool::new(name, description, tool.schema()).with_annotations(hints)
}

pub fn result_of(output: Output) -> CallToolResult {
    let text = output.render();
    let text = (!text.is_empty() || output.images.is_empty()).then(|| ContentBlock::text(text));
    let images =
        (output.images.into_iter()).map(|image| ContentBlock::image(image.base64, image.mime));
    let content = text.into_iter().chain(images).collect();
    let mut result = match output.verdict {
        Verdict::Ok | Verdict::Failed => CallToolResult::success(content),
        Verdict::Error => CallToolResult::error(content),
    };
    result.structured_content = output.structured;
    result
}

fn protocol_error(error: Error) -> ErrorData {
    ErrorData::internal_error(error.to_string(), None)
}

pub struct Server<D>(pub D);

impl<D: Door> Server<D> {
    fn tools_now(&self) -> Vec<Tool> {
        (self.0.listing().merged(self.0.daemon(), Vec::new())).unwrap_or_default()
    }
}

impl<D: Door> ServerHandler for Server<D> {
    fn get_info(&self) -> ServerConfig {
        let mut capabilities = ServerCapabilities::builder().enable_tools().build();
        if let Some(tools) = &mut capabilities.tools {
            tools.list_changed = D::ANNOUNCES_CHANGES.then_some(true);
        }
        ServerConfig::new(capabilities).with_server_info(Implementation::new("tabhand", VERSION))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let tools = self.0.listing().tools(self.0.daemon());
        tools
            .map(ListToolsResult::with_all_items)
            .map_err(protocol_error)
    }

    async fn call_tool(
        &self,
        params: CallToolRequestParams,
        request: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let call = Call {
            tool: params.name.into_owned(),
            arguments: params.arguments.unwrap_or_default(),
        };
        Ok(self.0.answer(call, request).await.into())
    }

    /// Up to revision 2025-11-25, changes are announced unasked.
    async fn on_initialized(&self, context: NotificationContext<RoleServer>) {
        if !D::ANNOUNCES_CHANGES {
            return;
        }
        let (peer, mut known) = (context.peer, self.tools_now());
        while !peer.is_transport_closed() {
            let changed = self.0.listing().changed(self.0.daemon(), &mut known);
            if tokio::time::timeout(2 * WATCH_INTERVAL, changed)
                .await
                .is_ok()
            {
                let _ = peer.notify_tool_list_changed().await;
            }
        }
    }

    fn accepted_subscription_filter(
        &self,
        requested: &SubscriptionFilter,
    ) -> Option<SubscriptionFilter> {
        // rmcp narrows it to what the capabilities declare.
        Some(requested.clone())
    }

    async fn listen(&self, context: SubscriptionContext) -> Result<(), ErrorData> {
        let mut known = self.tools_now();
        let wanted = context.accepted().tools_list_changed == Some(true);
        loop {
            tokio::select! {
                () = context.cancelled() => return Ok(()),
                () = self.0.listing().changed(self.0.daemon(), &mut known), if wanted => {
                    let _ = context.sink().notify_tool_list_changed().await;
                }
            }
        }
    }
}

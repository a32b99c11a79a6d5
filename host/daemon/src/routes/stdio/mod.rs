//! `tabhand mcp`: MCP over stdio. The client's process is a pipe; the server runs in the daemon.

mod transport;

use std::path::PathBuf;
use std::sync::Arc;

use rmcp::model::CallToolResult;
use rmcp::service::RequestContext;
use rmcp::{RoleServer, ServiceExt};
use serde_json::Value;
use tabhand_ipc::Stream;
use tabhand_protocol::call::Call;
use tabhand_protocol::error::Result;
use tabhand_protocol::identity::UnprovenCaller;
use tabhand_protocol::wire::frame;
use tabhand_protocol::wire::rpc::{self, END_OF_MCP};
use tokio_util::sync::CancellationToken;

use super::mcp::{self, Listing, McpRoute, Server};
use crate::services::identity::Caller;
use crate::services::jobs::Jobs;
use crate::services::policy::Owner;
use crate::services::terms::{Progress, Terms};
use crate::tools::{Catalogue, Dispatcher};

/// Instructions past this are named, and not quoted.
const GUIDANCE_BYTES: usize = 64 << 10;

pub struct Stdio {
    pub catalogue: Arc<Catalogue>,
    pub dispatcher: Arc<Dispatcher>,
    pub jobs: Arc<Jobs>,
}

struct Connection {
    dispatcher: Arc<Dispatcher>,
    closed: CancellationToken,
    listing: Arc<Listing>,
    caller: Caller,
}

impl McpRoute for Connection {
    fn connection(&self) -> Option<&CancellationToken> {
        Some(&self.closed)
    }

    fn listing(&self) -> &Arc<Listing> {
        &self.listing
    }

    async fn answer(
        &self,
        call: Call,
        request: &RequestContext<RoleServer>,
        progress: Option<Progress>,
    ) -> CallToolResult {
        if let Err(error) = self.listing.admit(&call.tool).await {
            return mcp::result_of(error.into());
        }
        let terms = Terms {
            cancel: request.ct.clone(),
            progress,
            ..Terms::default()
        };
        let mut output = self.dispatcher.dispatch(&self.caller, &call, terms).await;
        let guidance = output.take_guidance(&mut { GUIDANCE_BYTES }).join("\n");
        mcp::result_of(mcp::with_supplement(output, guidance))
    }
}

impl Stdio {
    /// Tells the pipe whether it is `admitted`, then serves its client, whose directory is `folder`.
    pub async fn serve(&self, mut stream: Stream, folder: Option<PathBuf>, admitted: Result<()>) {
        let verdict = rpc::response(&Value::Null, admitted.clone().map(|()| Value::Null));
        if frame::write(&mut stream, verdict.as_bytes()).await.is_err() || admitted.is_err() {
            return;
        }
        let owner = format!("stdio {}", crate::random::name(16));
        let closed = CancellationToken::new();
        let _close_at_the_end = closed.clone().drop_guard();
        let connection = Connection {
            dispatcher: self.dispatcher.clone(),
            closed,
            listing: Listing::new(self.catalogue.clone(), |_| true),
            caller: Caller::unproven(UnprovenCaller {
                owner: owner.clone(),
                folder,
                held_to: None,
                is_remote: false,
            }),
        };
        let lines = transport::Lines::new(stream);
        let (writer, gone) = (lines.writer(), lines.gone());
        // Calls still running when the client goes are cancelled at once.
        if let Ok(service) = Server(connection).serve_with_ct(lines, gone).await {
            let _ = service.waiting().await;
        }
        self.jobs.end_owner(&Owner::Other(owner));
        let _ = writer.write(&[END_OF_MCP]).await;
    }
}

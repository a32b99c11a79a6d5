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
use tabhand_protocol::identity::Stranger;
use tabhand_protocol::wire::frame;
use tabhand_protocol::wire::rpc::{self, END_OF_MCP};

use super::mcp::{self, Door, Listing, Server};
use crate::daemon::Daemon;
use crate::dispatch::{Progress, Terms, dispatch};
use crate::identity::Caller;
use crate::policy::Owner;

struct Connection {
    daemon: Arc<Daemon>,
    listing: Arc<Listing>,
    caller: Caller,
}

impl Door for Connection {
    const ANNOUNCES_CHANGES: bool = true;

    fn daemon(&self) -> &Arc<Daemon> {
        &self.daemon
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
        if let Err(error) = self.listing.admit(&self.daemon, &call.tool).await {
            return mcp::result_of(error.into());
        }
        let terms = Terms {
            cancel: request.ct.clone(),
            progress,
            ..Terms::default()
        };
        mcp::result_of(dispatch(&self.daemon, &self.caller, &call, terms).await)
    }
}

/// Tells the pipe whether it is `admitted`, then serves its client, whose directory is `folder`.
pub async fn serve(
    daemon: Arc<Daemon>,
    mut stream: Stream,
    folder: Option<PathBuf>,
    admitted: Result<()>,
) {
    let verdict = rpc::response(&Value::Null, admitted.clone().map(|()| Value::Null));
    if frame::write(&mut stream, verdict.as_bytes()).await.is_err() || admitted.is_err() {
        return;
    }
    let owner = format!("stdio {}", crate::random::name(16));
    let connection = Connection {
        daemon: daemon.clone(),
        listing: Listing::new(|_| true),
        caller: Caller::unproven(Stranger {
            owner: owner.clone(),
            folder,
            held_to: None,
        }),
    };
    let lines = transport::Lines::new(stream);
    let (outlet, gone) = (lines.outlet(), lines.gone());
    // Calls still running when the client goes are cancelled at once.
    if let Ok(service) = Server(connection).serve_with_ct(lines, gone).await {
        let _ = service.waiting().await;
    }
    daemon.jobs.end_owner(&Owner::Other(owner));
    let _ = outlet.write(&[END_OF_MCP]).await;
}

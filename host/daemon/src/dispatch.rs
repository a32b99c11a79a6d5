//! The one way from any route to any tool: identify, permit, run, record.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use futures::FutureExt;
use tabhand_protocol::call::Call;
use tabhand_protocol::config::Config;
use tabhand_protocol::error::{Code, Error, Result};
use tabhand_protocol::output::Output;
use tabhand_protocol::wire::ids::{ChatId, MessageId};
use tabhand_protocol::wire::views::Mode;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use crate::approvals::Need;
use crate::daemon::Daemon;
use crate::identity::Caller;
use crate::plugins;
use crate::tools::{AnyTool, Context, Effect};

/// Takes reports of how far a call has come.
pub type Progress = tokio::sync::mpsc::Sender<rmcp::model::ProgressNotificationParam>;

/// All that differs between routes.
#[derive(Clone, Debug, Default)]
pub struct Terms {
    /// When the answer is due, all waits included.
    pub deadline: Option<Instant>,
    /// The tokens that the result will be cut to. `None`: only the tool's own limits.
    pub budget: Option<usize>,
    /// Waiting costs nothing here and each further call costs a message, so commands wait long.
    pub patient: bool,
    /// Set when the caller wants to hear how far the call has come.
    pub progress: Option<Progress>,
    /// Ends the call.
    pub cancel: CancellationToken,
    /// Ends only its wait for an approval.
    pub withdraw: CancellationToken,
    /// The chat that the call was taken for. If that is disarmed, the call is refused, not widened.
    pub chat: Option<ChatId>,
    /// The assistant message that holds the call.
    pub message: Option<MessageId>,
    /// What the user allowed on the card for the whole message.
    pub granted: Vec<Need>,
}

impl Terms {
    /// Completes at the deadline, if there is one.
    pub async fn expired(&self) {
        match self.deadline {
            Some(deadline) => tokio::time::sleep_until(deadline).await,
            None => std::future::pending().await,
        }
    }
}

/// Every tool that exists now, usable or not.
pub fn catalogue(daemon: &Daemon) -> Vec<Arc<dyn AnyTool>> {
    match daemon.config.load() {
        Ok(config) => [daemon.tools.clone(), plugins::tools(daemon, &config)].concat(),
        Err(_) => daemon.tools.clone(),
    }
}

/// A tool that cannot be told from one that changes something is taken for one.
pub fn could_change(daemon: &Daemon, name: &str) -> bool {
    let tools = catalogue(daemon);
    let mut specs = tools.iter().map(|tool| tool.spec());
    !specs.any(|spec| spec.name == name && matches!(spec.effect, Effect::Reads | Effect::Notes))
}

/// Of two tools with one name, the usable one.
pub fn find(tools: &[Arc<dyn AnyTool>], config: &Config, name: &str) -> Result<Arc<dyn AnyTool>> {
    let in_other_set = |tool: &&Arc<dyn AnyTool>| matches!(tool.spec().surface, crate::tools::Surface::Core(set) if set != config.toolset);
    let named = tools.iter().filter(|tool| tool.spec().name == name);
    named.min_by_key(in_other_set).cloned().ok_or_else(|| {
        let specs = tools.iter().map(|tool| tool.spec());
        let usable: Vec<_> = specs
            .filter(|spec| spec.check(config, None).is_ok())
            .map(|spec| spec.name)
            .collect();
        let name = tabhand_protocol::text::clip(name, 80);
        let message = format!(
            "there is no tool `{name}`. Nothing ran. Use one of: {}.",
            usable.join(", ")
        );
        Error::new(Code::UnknownTool, message)
    })
}

pub async fn dispatch(daemon: &Arc<Daemon>, caller: &Caller, call: &Call, terms: Terms) -> Output {
    let context = match Context::new(daemon, caller, terms) {
        Ok(context) => context,
        Err(error) => return error.into(),
    };
    let recorded = crate::record::begin(&context, call);
    // A relayed call is in the journal already.
    if let Some(recorded) = &recorded
        && context.terms.message.is_none()
        && could_change(daemon, &call.tool)
        && let Err(error) = recorded.stored().await
    {
        return error.into();
    }
    let outcome = AssertUnwindSafe(permit_and_run(call, context))
        .catch_unwind()
        .await;
    let outcome = outcome.unwrap_or_else(|_| {
        Err(Error::internal(format!(
            "`{}` crashed, and may have run in part",
            call.tool
        )))
    });
    let output = outcome.unwrap_or_else(Output::from);
    if let Some(recorded) = recorded {
        recorded.end(&output);
    }
    output
}

/// What the user would be asked about `call` if it ran now.
pub async fn needs(call: &Call, context: &Context) -> Result<Vec<Need>> {
    let tool = usable(call, context)?;
    if context.rights.mode != Some(Mode::Ask) {
        return Ok(Vec::new());
    }
    let (arguments, context) = (call.arguments.clone(), context.clone());
    tokio::task::spawn_blocking(move || tool.needs(&arguments, &context)).await?
}

fn usable(call: &Call, context: &Context) -> Result<Arc<dyn AnyTool>> {
    let config = &context.rights.config;
    let daemon = &context.daemon;
    let tool = find(&daemon.tools, config, &call.tool)
        .or_else(|_| find(&catalogue(daemon), config, &call.tool))
        .map_err(|unknown| {
            daemon
                .plugins
                .withdrawn(config, &call.tool)
                .unwrap_or(unknown)
        })?;
    tool.spec().check(config, context.rights.mode)?;
    Ok(tool)
}

async fn permit_and_run(call: &Call, mut context: Context) -> Result<Output> {
    if context.rights.mode == Some(Mode::Ask) {
        let needs = needs(call, &context).await?;
        context.permit(needs.clone()).await?;
        // The user may have revoked something while the card waited.
        context.terms.granted.extend(needs);
        context.terms.chat = context.rights.chat.map(|chat| chat.id);
        context = Context::new(&context.daemon, &context.caller, context.terms)?;
    }
    if context.terms.cancel.is_cancelled() {
        return Err(Context::cancelled());
    }
    usable(call, &context)?.run(&call.arguments, context).await
}

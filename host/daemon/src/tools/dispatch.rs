//! The one way from any route to any tool: identify, permit, run, record.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use futures::FutureExt;
use tabhand_protocol::call::Call;
use tabhand_protocol::error::{Error, Result};
use tabhand_protocol::output::Output;
use tabhand_protocol::wire::views::Mode;

use super::{AnyTool, Context, ToolServices};
use crate::services::approvals::Need;
use crate::services::identity::Caller;
use crate::services::record::Recorder;
use crate::services::terms::Terms;

pub struct Dispatcher {
    services: Arc<ToolServices>,
    recorder: Arc<Recorder>,
}

impl Dispatcher {
    pub fn new(services: ToolServices, recorder: Arc<Recorder>) -> Self {
        let services = Arc::new(services);
        Self { services, recorder }
    }

    /// Takes the caller's rights as they are now.
    pub fn context(&self, caller: &Caller, terms: Terms) -> Result<Context> {
        Context::new(self.services.clone(), caller.clone(), terms)
    }

    pub async fn dispatch(&self, caller: &Caller, call: &Call, terms: Terms) -> Output {
        let context = match self.context(caller, terms) {
            Ok(context) => context,
            Err(error) => return error.into(),
        };
        let recorded = self.recorder.begin(&context.rights, &context.terms, call);
        // A relayed call is in the journal already.
        if let Some(recorded) = &recorded
            && context.terms.message.is_none()
            && self.services.catalogue.could_change(&call.tool)
            && let Err(error) = recorded.stored().await
        {
            return error.into();
        }
        let outcome = AssertUnwindSafe(self.permit_and_run(call, context))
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
    pub async fn needs(&self, call: &Call, context: &Context) -> Result<Vec<Need>> {
        let tool = self.usable(call, context)?;
        if context.rights.mode != Some(Mode::Ask) {
            return Ok(Vec::new());
        }
        let (arguments, context) = (call.arguments.clone(), context.clone());
        tokio::task::spawn_blocking(move || tool.needs(&arguments, &context)).await?
    }

    fn usable(&self, call: &Call, context: &Context) -> Result<Arc<dyn AnyTool>> {
        let config = &context.rights.config;
        let tool = self.services.catalogue.find(config, &call.tool)?;
        tool.spec().check(config, context.rights.mode)?;
        Ok(tool)
    }

    async fn permit_and_run(&self, call: &Call, mut context: Context) -> Result<Output> {
        if context.rights.mode == Some(Mode::Ask) {
            let needs = self.needs(call, &context).await?;
            context.permit(needs.clone()).await?;
            // The user may have revoked something while the card waited.
            context.terms.granted.extend(needs);
            context.terms.chat = context.rights.chat.as_ref().map(|chat| chat.id.clone());
            context = context.renewed()?;
        }
        if context.terms.cancel.is_cancelled() {
            return Err(Context::cancelled());
        }
        self.usable(call, &context)?
            .run(&call.arguments, context)
            .await
    }
}

//! The one way from any route to any tool: identify, permit, run, mask, record.

use std::collections::HashSet;
use std::panic::AssertUnwindSafe;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Instant;

use futures::FutureExt;
use tabhand_protocol::call::Call;
use tabhand_protocol::cause::Cause;
use tabhand_protocol::error::{Error, Result};
use tabhand_protocol::event::Event;
use tabhand_protocol::identity::Identity;
use tabhand_protocol::output::Output;
use tabhand_protocol::wire::views::AskKind;
use tracing::Instrument;

use super::agents::Agents;
use super::{AnyTool, Context, Effect, Tool, ToolServices, project};
use crate::services::approvals::Need;
use crate::services::events::Events;
use crate::services::identity::Caller;
use crate::services::policy::{Capability, disabled};
use crate::services::record::{Recorder, summary};
use crate::services::secrets::Look;
use crate::services::terms::Terms;

pub struct Dispatcher {
    services: Arc<ToolServices>,
    recorder: Arc<Recorder>,
    events: Events,
    /// Numbers the calls, so that the log's lines about each can be told apart.
    calls: AtomicU64,
}

impl Dispatcher {
    pub fn new(services: ToolServices, recorder: Arc<Recorder>, events: Events) -> Self {
        let services = Arc::new(services);
        let calls = AtomicU64::new(1);
        Self {
            services,
            recorder,
            events,
            calls,
        }
    }

    /// Takes the caller's rights as they are now.
    pub fn context(&self, caller: &Caller, terms: Terms) -> Result<Context> {
        Context::new(self.services.clone(), caller.clone(), terms)
    }

    pub async fn dispatch(&self, caller: &Caller, call: &Call, terms: Terms) -> Output {
        let number = self.calls.fetch_add(1, Ordering::Relaxed);
        let steps = async {
            let began = Instant::now();
            let output = (self
                .identify_and_record(number, caller, call, terms)
                .boxed())
            .await;
            tracing::debug!(
                verdict = ?output.verdict,
                code = output.code.map(tracing::field::display),
                bytes = output.sections.iter().map(|section| section.text.len()).sum::<usize>(),
                images = output.images.len(),
                ms = began.elapsed().as_millis(),
                "ended"
            );
            output
        };
        steps.instrument(tracing::debug_span!("call", number)).await
    }

    async fn identify_and_record(
        &self,
        number: u64,
        caller: &Caller,
        call: &Call,
        terms: Terms,
    ) -> Output {
        tracing::debug!(
            proven = !matches!(caller.identity(), Identity::Unproven(_)),
            "received"
        );
        let mut context = match self.context(caller, terms) {
            Ok(context) => context,
            Err(error) => return error.into(),
        };
        tracing::debug!(
            chat = context
                .rights
                .chat
                .as_ref()
                .map(|chat| tracing::field::display(&chat.id)),
            mode = context.rights.mode.map(tracing::field::debug),
            "identified"
        );
        let (secrets, rights) = (&self.services.secrets, context.rights.clone());
        let look = self.look_for(call, &context);
        let learning = (context.terms.cancel).run_until_cancelled(secrets.learn(&rights, look));
        let learnt = learning.await.unwrap_or_else(|| Err(Context::cancelled()));
        let recorded = self.recorder.begin(&context.rights, &context.terms, call);
        if let Some(recorded) = &recorded {
            context.terms.places.in_record = recorded.entry();
        }
        // A relayed call is in the journal already.
        if let Some(recorded) = &recorded
            && context.terms.message.is_none()
            && self.services.catalogue.could_change(&call.tool)
            && let Err(error) = recorded.stored().await
        {
            return error.into();
        }
        let shown = (rights.chat.as_ref()).map(|chat| {
            let masked = secrets.masking(&rights.config).call(call);
            (chat.id.clone(), masked)
        });
        if let Some((chat, call)) = &shown {
            self.events.publish(Event::CallBegan {
                chat: chat.clone(),
                number,
                summary: summary::of_call(call, None),
            });
        }
        let outcome = AssertUnwindSafe(async {
            learnt?;
            let outcome = self.permit_and_run(call, context).boxed().await;
            // A command may have made the hidden file that it prints.
            if look == Look::Whole {
                secrets.learn(&rights, look).await?;
            }
            outcome
        })
        .catch_unwind()
        .await;
        let outcome = outcome.unwrap_or_else(|_| {
            Err(Error::internal(format!(
                "`{}` crashed, and may have run in part",
                call.tool
            )))
        });
        let mut output = outcome.unwrap_or_else(Output::from);
        secrets.masking(&rights.config).output(&mut output);
        if let Some(recorded) = recorded {
            let ended = recorded.end(&output);
            (self.services.jobs).follow(&output, move |outcome| ended.conclude(outcome));
        }
        if let Some((chat, call)) = shown {
            self.events.publish(Event::CallEnded {
                chat,
                number,
                summary: summary::of_call(&call, Some(&output)),
                excerpt: summary::excerpt(&output),
            });
        }
        output
    }

    /// How far to look for new secrets: the further, the more a tool could come upon.
    fn look_for(&self, call: &Call, context: &Context) -> Look {
        let tool = (self.services.catalogue).find(&context.rights.config, &call.tool);
        match tool.map(|tool| tool.spec().effect) {
            Ok(Effect::Acts) => Look::Whole,
            Ok(Effect::Reads) => Look::Top,
            Ok(Effect::ChangesFiles | Effect::Notes) | Err(_) => Look::Files,
        }
    }

    /// What the user would be asked about `call` if it ran now.
    pub async fn needs(&self, call: &Call, context: &Context) -> Result<Vec<Need>> {
        let tool = self.usable(call, context)?;
        if !context.rights.asks() {
            return Ok(Vec::new());
        }
        let (arguments, context) = (call.arguments.clone(), context.clone());
        tokio::task::spawn_blocking(move || tool.needs(&arguments, &context)).await?
    }

    fn usable(&self, call: &Call, context: &Context) -> Result<Arc<dyn AnyTool>> {
        let config = &context.rights.config;
        let tool = self.services.catalogue.find(config, &call.tool)?;
        let (spec, rights) = (tool.spec(), &context.rights);
        if rights.unarmed.is_some() && spec.check(config, None).is_ok() {
            let cause = "`connector.mode` is `read-only` and no armed chat made this call";
            (spec.check(config, Some(config.connector.mode))).map_err(|_| {
                disabled(cause, "arm the chat, or change that setting")
                    .because(Cause::Setting("connector.mode".into()))
            })?;
        }
        spec.check(config, rights.mode)?;
        if spec.capabilities == [Capability::Command] {
            rights.require(Capability::Command)?;
        }
        // A letter to another chat may well quote a mask.
        if spec.effect == Effect::Acts && spec.name != Agents::SPEC.name {
            context.masking().check_no_mask(call)?;
        }
        Ok(tool)
    }

    /// Which projects a call reads shows only as its paths are followed. So a call that was refused
    /// one, and has changed nothing, is made again once the user has given leave.
    async fn permit_and_run(&self, call: &Call, mut context: Context) -> Result<Output> {
        let mut asked = HashSet::new();
        loop {
            let (has_run, outcome) = match self.permit(call, &mut context).await {
                Ok(()) => (true, self.run(call, context.clone()).await),
                Err(refusal) => (false, Err(refusal)),
            };
            let mut projects = std::mem::take(&mut *context.refused_projects.lock());
            projects.retain(|project| asked.insert(project.clone()));
            if projects.is_empty() || (has_run && self.services.catalogue.could_change(&call.tool))
            {
                return outcome;
            }
            let need = |project: PathBuf| {
                let detail = serde_json::Value::from(call.arguments.clone()).to_string();
                Need::new(
                    AskKind::OtherProject,
                    &call.tool,
                    tabhand_files::slashed(&project),
                    detail,
                )
            };
            context
                .permit(projects.into_iter().map(need).collect())
                .await?;
            context = context.renewed()?;
        }
    }

    async fn permit(&self, call: &Call, context: &mut Context) -> Result<()> {
        while context.rights.asks() {
            let needs = self.needs(call, context).await?;
            if context.obtain(needs).await? {
                break;
            }
        }
        Ok(())
    }

    async fn run(&self, call: &Call, context: Context) -> Result<Output> {
        if context.terms.cancel.is_cancelled() {
            return Err(Context::cancelled());
        }
        let tool = self.usable(call, &context)?;
        tracing::debug!(tool = %tool.spec().name, "permitted");
        let mut output = tool.run(&call.arguments, context.clone()).await?;
        project::guide(call, context, &mut output).boxed().await;
        Ok(output)
    }
}

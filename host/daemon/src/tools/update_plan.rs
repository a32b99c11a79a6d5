//! `update_plan`: the steps that the user sees beside the chat, and that a hand-off carries on.

use schemars::JsonSchema;
use serde::Deserialize;
use tabhand_chats::machine::{Input, ToolAction};
use tabhand_protocol::cause::Cause;
use tabhand_protocol::config::Toolset;
use tabhand_protocol::error::{Error, Result};
use tabhand_protocol::output::Output;
use tabhand_protocol::wire::views::{PlanStep, StepStatus};

use super::{Context, Effect, Spec, Surface, Tool};
use crate::services::policy::disabled;

const MAX_STEPS: usize = 12;
const MAX_STEP_CHARS: usize = 160;
const MAX_DETAILS_CHARS: usize = 2000;
const MAX_EXPLANATION_CHARS: usize = 1000;
const MAX_PLAN_CHARS: usize = 12_000;

pub struct UpdatePlan;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Arguments {
    /// All steps, in order
    plan: Vec<PlanStep>,
    /// Why the plan changed
    explanation: Option<String>,
}

impl Tool for UpdatePlan {
    type Arguments = Arguments;
    const SPEC: Spec<'static> = Spec {
        name: "update_plan",
        surface: Surface::Core(Toolset::Codex),
        effect: Effect::Notes,
        capabilities: &[],
        description: "Replace the plan shown to the user: up to 12 steps, at most one in_progress.",
        brief: "{plan:[{step, status:pending|in_progress|completed}]} shows me your plan",
        text_argument: None,
    };

    async fn run(Arguments { plan, explanation }: Arguments, context: Context) -> Result<Output> {
        let chat = context.rights.proven_chat()?;
        if !context.rights.config.recording.enabled {
            return Err(disabled("`recording.enabled` is off", "turn it on")
                .because(Cause::Setting("recording.enabled".into())));
        }
        let explanation = explanation.unwrap_or_default();
        let mut total =
            super::check_length("explanation", &explanation, 0..=MAX_EXPLANATION_CHARS)?;
        for PlanStep { step, details, .. } in &plan {
            total += super::check_length("step", step.trim(), 1..=MAX_STEP_CHARS)?;
            total += super::check_length(
                "details",
                details.as_deref().unwrap_or_default(),
                0..=MAX_DETAILS_CHARS,
            )?;
        }
        let mut in_progress = plan
            .iter()
            .filter(|step| step.status == StepStatus::InProgress);
        let mut output = Output::text("Plan updated");
        output.summary.target = in_progress
            .next()
            .map(|step| step.step.clone())
            .unwrap_or_default();
        if plan.len() > MAX_STEPS || total > MAX_PLAN_CHARS || in_progress.next().is_some() {
            return Err(Error::invalid(format!(
                "a plan has up to {MAX_STEPS} steps and {MAX_PLAN_CHARS} characters, with at most one step in_progress. It is unchanged."
            )));
        }
        context
            .services
            .chats
            .handle(Input::Tool(chat.id.clone(), ToolAction::SetPlan(plan)))?;
        Ok(output)
    }
}

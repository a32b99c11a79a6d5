use schemars::JsonSchema;
use serde::Deserialize;
use tabhand_protocol::config::Toolset;
use tabhand_protocol::error::Result;
use tabhand_protocol::output::Output;
use tabhand_shell::Until;

use super::patience::{MAX_PATIENT_WAIT_MS, Window};
use super::snapshot::{self, JobName};
use super::{MAX_WAIT_MS, checked_ms, wait};
use crate::services::policy::Capability;
use crate::tools::{Context, Effect, Spec, Surface, Tool};

pub struct PollCommand;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Arguments {
    /// The jobId from start_command
    job_id: JobName,
    /// The last nextCursor
    #[serde(default)]
    after: u64,
    /// How long to wait for new output, at most 30000
    #[serde(default)]
    wait_ms: u64,
}

impl Tool for PollCommand {
    type Arguments = Arguments;
    const SPEC: Spec<'static> = Spec {
        name: "poll_command",
        surface: Surface::Core(Toolset::Catdesk),
        effect: Effect::Reads,
        capabilities: &[Capability::Command],
        description: "Get a job's state and its output after a cursor. Poll again while hasMoreOutput, also once it has ended.",
        brief: "{job_id, after?, wait_ms?} a job's output after the last nextCursor.",
        text_argument: None,
    };

    async fn run(arguments: Arguments, context: Context) -> Result<Output> {
        let most = if context.terms.patient {
            MAX_PATIENT_WAIT_MS
        } else {
            MAX_WAIT_MS
        };
        let limit = checked_ms("wait_ms", arguments.wait_ms, 0..=most)?;
        let entry = context
            .services
            .jobs
            .owned(arguments.job_id.0, &context.rights.owner)?;
        if limit.is_zero() {
            entry.settle().await;
        } else {
            wait(
                &context,
                &entry,
                Until::Output(arguments.after),
                Window::Fixed(limit),
            )
            .await?;
        }
        Ok(snapshot::take(
            &context,
            Self::SPEC.name,
            &entry,
            arguments.after,
        ))
    }
}

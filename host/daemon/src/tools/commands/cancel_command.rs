use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use tabhand_protocol::config::Toolset;
use tabhand_protocol::error::Result;
use tabhand_protocol::output::{Output, Verdict};
use tabhand_shell::Until;

use super::snapshot::{self, JobName};
use super::{Window, wait};
use crate::services::policy::Capability;
use crate::tools::{Context, Effect, Spec, Surface, Tool};

const KILL_WAIT: Duration = Duration::from_secs(5);

pub struct CancelCommand;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Arguments {
    /// The jobId from start_command
    job_id: JobName,
}

impl Tool for CancelCommand {
    type Arguments = Arguments;
    const SPEC: Spec<'static> = Spec {
        name: "cancel_command",
        surface: Surface::Core(Toolset::Catdesk),
        effect: Effect::Acts,
        capabilities: &[Capability::Command],
        description: "Kill a job and every process that it started.",
        brief: "{job_id} kills a job.",
        text_argument: None,
    };

    async fn run(arguments: Arguments, context: Context) -> Result<Output> {
        let entry = context
            .services
            .jobs
            .owned(arguments.job_id.0, &context.rights.owner)?;
        entry.job.cancel();
        wait(&context, &entry, Until::Gone, Window::Fixed(KILL_WAIT)).await?;
        let mut output = snapshot::take(&context, Self::SPEC.name, &entry, 0);
        output.verdict = Verdict::Ok;
        output.part_from_job();
        Ok(output)
    }
}

use schemars::JsonSchema;
use serde::Deserialize;
use tabhand_protocol::config::Toolset;
use tabhand_protocol::error::{Error, Result};
use tabhand_protocol::output::{Output, Verdict};
use tabhand_protocol::wire::views::{AskKind, Mode};
use tabhand_shell::Until;

use super::patience::KILL_WAIT;
use super::transcript::{self, Reading};
use super::{MAX_WAIT_MS, Window, checked_wait_for, wait};
use crate::services::approvals::Need;
use crate::services::jobs::JobId;
use crate::services::policy::Capability;
use crate::tools::{Context, Effect, Spec, Surface, Tool};

/// A poll ends at the first output, so it may as well be long.
const LEAST_POLL_MS: u64 = 5_000;
const MAX_POLL_MS: u64 = 300_000;
/// A write waits out its whole window, since nothing says when a program has finished answering.
const WRITE_WAIT_MS: u64 = 250;
const PATIENT_WRITE_WAIT_MS: u64 = 2_000;
const MAX_INPUT_BYTES: usize = 1 << 20;

pub struct WriteStdin;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Arguments {
    /// The ID from exec_command
    session_id: JobId,
    /// Text to type
    #[serde(default)]
    chars: String,
    /// How long to wait for output
    yield_time_ms: Option<u64>,
    /// Return once output has this text
    wait_for: Option<String>,
    /// Cut longer output
    max_output_tokens: Option<usize>,
    /// Reread output from this byte
    offset: Option<u64>,
}

impl Tool for WriteStdin {
    type Arguments = Arguments;
    const SPEC: Spec<'static> = Spec {
        name: "write_stdin",
        surface: Surface::Core(Toolset::Codex),
        effect: Effect::Acts,
        capabilities: &[Capability::Command],
        description: "Type into a session and get its new output. Empty chars polls; \\u0003 is Ctrl-C.",
        brief: "{session_id, chars?, wait_for?, offset?} body: text to type (needs tty). With none it polls; chars \"\\u0003\" stops it.",
        text_argument: Some("chars"),
    };

    /// Looking at a job, or stopping it, allows nothing new.
    fn needs(arguments: &Arguments, context: &Context) -> Result<Vec<Need>> {
        let Arguments {
            session_id, chars, ..
        } = arguments;
        let entry = context
            .services
            .jobs
            .owned(*session_id, &context.rights.owner)?;
        // Nor does typing into what could have been started unasked.
        let is_free = entry.is_hands_free && context.rights.mode == Some(Mode::Sandboxed);
        if is_free || matches!(chars.as_str(), "" | "\u{3}") {
            return Ok(Vec::new());
        }
        Ok(vec![Need::new(
            AskKind::Input,
            Self::SPEC.name,
            entry.command.clone(),
            chars.clone(),
        )])
    }

    async fn run(arguments: Arguments, context: Context) -> Result<Output> {
        let Arguments {
            chars,
            yield_time_ms: asked,
            ..
        } = arguments;
        let wait_for = checked_wait_for(arguments.wait_for.as_deref())?;
        let entry = context
            .services
            .jobs
            .owned(arguments.session_id, &context.rights.owner)?;
        let reading = Reading::new(&context, arguments.max_output_tokens);
        match arguments.offset {
            Some(offset) if chars.is_empty() => {
                return Ok(transcript::page(&entry, &reading, offset));
            }
            Some(_) => {
                return Err(Error::invalid(
                    "`offset` only reads. Nothing was written; send `chars` without it.",
                ));
            }
            None if chars.len() > MAX_INPUT_BYTES => {
                return Err(Error::invalid(format!(
                    "`chars` is over {} MiB. Nothing was written; put the text in a file.",
                    MAX_INPUT_BYTES >> 20
                )));
            }
            None => {}
        }

        let stops = entry.job.is_stopped_by(&chars);
        let (until, limit) = if chars.is_empty() {
            let unread = entry.drained.lock().end;
            let until = wait_for.map_or(Until::Output(unread), |text| Until::Text(unread, text));
            (
                until,
                Window::of(
                    &context.terms,
                    asked,
                    LEAST_POLL_MS,
                    LEAST_POLL_MS..=MAX_POLL_MS,
                ),
            )
        } else {
            // The answer to what is typed now, and not a prompt from before it.
            let now = entry.job.read(|log, _| log.end());
            if chars != "\u{3}" {
                entry.watch.attend().await?;
                entry.own_edits.renew();
            }
            let written = entry.job.write(&chars);
            if written.is_err() {
                entry.settle().await;
            }
            written.map_err(crate::services::jobs::refusal::of_shell)?;
            let allowed = WRITE_WAIT_MS..=MAX_WAIT_MS;
            match wait_for {
                _ if stops => (Until::Gone, Window::Fixed(KILL_WAIT)),
                Some(text) => (
                    Until::Text(now, text),
                    Window::of(&context.terms, asked, MAX_WAIT_MS, allowed),
                ),
                None => {
                    let asked = asked.or(context.terms.patient.then_some(PATIENT_WRITE_WAIT_MS));
                    (
                        Until::Ended,
                        Window::of(&context.terms, asked, WRITE_WAIT_MS, allowed),
                    )
                }
            }
        };
        wait(&context, &entry, until, limit).await?;
        let mut output = transcript::drain(&context, &entry, &reading);
        if !chars.is_empty() {
            output.part_from_job();
        }
        if chars == "\u{3}" {
            // It ended as it was asked to, so the calls after this one should run.
            output.verdict = Verdict::Ok;
        }
        Ok(output)
    }
}

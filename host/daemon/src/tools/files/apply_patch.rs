//! `apply_patch`, as a tool and as a heredoc that `exec_command` hands over.

use std::time::Instant;

use schemars::JsonSchema;
use serde::Deserialize;
use tabhand_files::{ActionKind, Patch, Plan, Scope};
use tabhand_protocol::config::Toolset;
use tabhand_protocol::error::{Code, Error, Result};
use tabhand_protocol::output::{Output, Rest};

use super::change::Made;
use super::{Explain, blocking, change, scope};
use crate::services::approvals::Need;
use crate::services::policy::Capability;
use crate::tools::{Context, Effect, Spec, Surface, Tool};

pub(super) const SUCCESS: &str = "Success. Updated the following files:";

pub struct ApplyPatch;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Arguments {
    /// The whole patch
    patch: String,
}

impl Tool for ApplyPatch {
    type Arguments = Arguments;
    const SPEC: Spec<'static> = Spec {
        name: "apply_patch",
        surface: Surface::Core(Toolset::Codex),
        effect: Effect::ChangesFiles,
        capabilities: &[
            Capability::Edit,
            Capability::Create,
            Capability::Move,
            Capability::Delete,
        ],
        description: "Change files, all or nothing, undoably. Context must fit one place.\n\
                      *** Begin Patch\n*** Add File: a\n+line\n*** Update File: b\n*** Move to: c (optional)\n\
                      @@ line above (optional)\n context\n-old\n+new\n*** Delete File: d\n*** End Patch",
        brief: "body: `*** Begin Patch`, operations, `*** End Patch`. Operations: `*** Add File: P` and +lines; \
                `*** Delete File: P`; `*** Update File: P`, optional `*** Move to: Q`, then chunks: `@@ [a line above]`, \
                and lines starting with space, - or +. All or nothing",
        text_argument: Some("patch"),
    };

    fn needs(arguments: &Arguments, context: &Context) -> Result<Vec<Need>> {
        Ok(PatchCall {
            patch: arguments.patch.clone(),
            folder: None,
        }
        .needs(context))
    }

    async fn run(Arguments { patch }: Arguments, context: Context) -> Result<Output> {
        PatchCall {
            patch,
            folder: None,
        }
        .run(context)
        .await
    }
}

/// A patch, with the same permissions and undo wherever it came from.
pub struct PatchCall {
    pub patch: String,
    /// Where its relative paths start, as the caller wrote it. `None`: the caller's folder.
    pub folder: Option<String>,
}

impl PatchCall {
    /// What `ask` mode must ask first. It may block.
    pub fn needs(&self, context: &Context) -> Vec<Need> {
        let needs = |scope| {
            change::needs(
                ApplyPatch::SPEC.name,
                &scope,
                self.plan(&scope, context),
                context,
            )
        };
        self.scope(context).map(needs).unwrap_or_default()
    }

    pub async fn run(self, context: Context) -> Result<Output> {
        blocking(context, move |context| {
            let started = Instant::now();
            let made = self.apply(context)?;
            let seconds = started.elapsed().as_secs_f64();
            let heading =
                format!("Exit code: 0\nWall time: {seconds:.1} seconds\nOutput:\n{SUCCESS}");
            let advice = "The whole patch was applied.".to_owned();
            let mut output = Output::text(heading).with(rows(&made), Rest::Rows { advice });
            output.summary = made.summary;
            made.notes
                .into_iter()
                .for_each(|note| output.add(note, Rest::Heading));
            Ok(output)
        })
        .await
    }

    /// It blocks.
    pub(super) fn apply(&self, context: &Context) -> Result<Made> {
        let scope = self.scope(context)?;
        change::make(
            ApplyPatch::SPEC.name,
            &scope,
            || self.plan(&scope, context),
            context,
        )
    }

    fn scope(&self, context: &Context) -> Result<Scope> {
        let Some(folder) = &self.folder else {
            return scope(context);
        };
        let base = Some(scope(context)?.folder(folder).explain(context)?);
        (context.services.scopes).scope_from(&context.rights, base)
    }

    fn plan(&self, scope: &Scope, context: &Context) -> Result<Plan> {
        let parsed = Patch::parse(&self.patch).map_err(|error| {
            Error::new(
                Code::InvalidPatch,
                format!("{error}. Nothing changed; mend it and send the whole patch again."),
            )
        });
        parsed
            .and_then(|patch| patch.plan(scope).explain(context))
            .map_err(|error| Error {
                message: format!("apply_patch verification failed: {}", error.message),
                ..error
            })
    }
}

/// One line for each file, as Codex prints it.
pub(super) fn rows(made: &Made) -> String {
    let rows = made.actions.iter().map(|action| {
        let letter = match action.kind {
            ActionKind::Added => 'A',
            ActionKind::Updated | ActionKind::Replaced | ActionKind::Moved { .. } => 'M',
            ActionKind::Deleted { .. } => 'D',
        };
        format!("{letter} {}\n", action.path)
    });
    rows.collect()
}

//! The catdesk set's `write`, `edit` and `delete`.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use tabhand_files::{PathState, Plan, Scope, plan_delete, plan_edit, plan_write};
use tabhand_protocol::config::Toolset;
use tabhand_protocol::error::Result;
use tabhand_protocol::output::Output;

use super::change::{self, Made};
use super::{Explain, blocking, counted, scope, within};
use crate::services::approvals::Need;
use crate::services::policy::Capability;
use crate::tools::{Context, Effect, Spec, Surface, Tool};

/// Each edit goes through the whole file.
const MAX_EDITS: usize = 1000;

pub struct Write;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WriteArguments {
    /// The file
    path: String,
    /// Its whole new text
    content: String,
    /// Create missing parent folders
    #[serde(default)]
    create_dirs: bool,
}

impl WriteArguments {
    fn plan(&self, scope: &Scope, context: &Context) -> Result<Plan> {
        plan_write(scope, &self.path, &self.content, self.create_dirs).explain(context)
    }
}

impl Tool for Write {
    type Arguments = WriteArguments;
    const SPEC: Spec<'static> = Spec {
        name: "write",
        surface: Surface::Core(Toolset::Catdesk),
        effect: Effect::ChangesFiles,
        capabilities: &[Capability::Create],
        description: "Create a file, or replace one whole; at most 512 KiB. Undoable.",
        brief: "{path, create_dirs?} body: the whole new content",
        text_argument: Some("content"),
    };

    fn needs(arguments: &WriteArguments, context: &Context) -> Result<Vec<Need>> {
        needs(Self::SPEC, context, |scope| arguments.plan(scope, context))
    }

    async fn run(arguments: WriteArguments, context: Context) -> Result<Output> {
        blocking(context, move |context| {
            let made = make(Self::SPEC, context, |scope| arguments.plan(scope, context))?;
            let bytes = arguments.content.len();
            let fields = json!({ "bytesWritten": bytes, "createDirs": arguments.create_dirs });
            Ok(report(
                Self::SPEC,
                made,
                &format!("Wrote {} to", counted(bytes, "byte", "bytes")),
                fields,
            ))
        })
        .await
    }
}

pub struct Edit;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct EditArguments {
    /// The file
    path: String,
    /// Each applies to the result of the one before
    edits: Vec<Operation>,
}

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case", deny_unknown_fields)]
enum Operation {
    Replace {
        /// The exact text to find
        old_string: String,
        /// What takes its place
        new_string: String,
        /// Replace it everywhere, instead of requiring one place
        #[serde(default)]
        replace_all: bool,
    },
    Range {
        /// The first line, counted from 1
        start_line: usize,
        /// The last line
        end_line: usize,
        /// What those lines hold now
        old_text: String,
        /// What takes their place
        new_text: String,
    },
}

impl EditArguments {
    /// Also counts the places replaced.
    fn plan(&self, scope: &Scope, context: &Context) -> Result<(Plan, usize)> {
        within("the number of `edits`", self.edits.len(), 1..=MAX_EDITS)?;
        let edits = self.edits.iter().cloned().map(|operation| match operation {
            Operation::Replace {
                old_string: old,
                new_string: new,
                replace_all: all,
            } => tabhand_files::Edit::Replace { old, new, all },
            Operation::Range {
                start_line: first,
                end_line: last,
                old_text: old,
                new_text: new,
            } => tabhand_files::Edit::Range {
                first,
                last,
                old,
                new,
            },
        });
        plan_edit(scope, &self.path, &edits.collect::<Vec<_>>()).explain(context)
    }
}

impl Tool for Edit {
    type Arguments = EditArguments;
    const SPEC: Spec<'static> = Spec {
        name: "edit",
        surface: Surface::Core(Toolset::Catdesk),
        effect: Effect::ChangesFiles,
        capabilities: &[Capability::Edit],
        description: "Edit a file: in order, all or none, undoably. old_string must occur once unless replace_all. \
                      old_text is the range's whole lines, with their endings.",
        brief: "{path, edits:[{type:\"replace\", old_string, new_string, replace_all?} or \
                {type:\"range\", start_line, end_line, old_text, new_text}]} in order, all or none",
        text_argument: None,
    };

    fn needs(arguments: &EditArguments, context: &Context) -> Result<Vec<Need>> {
        needs(Self::SPEC, context, |scope| {
            Ok(arguments.plan(scope, context)?.0)
        })
    }

    async fn run(arguments: EditArguments, context: Context) -> Result<Output> {
        blocking(context, move |context| {
            let (mut replaced, mut bytes) = (0, 0);
            let plan = |scope: &Scope| {
                let (plan, places) = arguments.plan(scope, context)?;
                if let Some(PathState::File { bytes: new, .. }) = plan.steps.first().map(|step| &step.after) {
                    (replaced, bytes) = (places, new.len());
                }
                Ok(plan)
            };
            let made = make(Self::SPEC, context, plan)?;
            let count = arguments.edits.len();
            let fields = json!({ "operationCount": count, "appliedOperations": count, "replacedOccurrences": replaced, "bytesWritten": bytes });
            Ok(report(Self::SPEC, made, &format!("Replaced {} in", counted(replaced, "place", "places")), fields))
        })
        .await
    }
}

pub struct Delete;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DeleteArguments {
    /// The file, link or folder
    path: String,
    /// Also delete what a folder holds
    #[serde(default)]
    recursive: bool,
}

impl DeleteArguments {
    fn plan(&self, scope: &Scope, context: &Context) -> Result<Plan> {
        plan_delete(scope, &self.path, self.recursive).explain(context)
    }
}

impl Tool for Delete {
    type Arguments = DeleteArguments;
    const SPEC: Spec<'static> = Spec {
        name: "delete",
        surface: Surface::Core(Toolset::Catdesk),
        effect: Effect::ChangesFiles,
        capabilities: &[Capability::Delete],
        description: "Delete a file, link or folder; a non-empty folder needs recursive. Undoable up to 64 MiB.",
        brief: "{path, recursive?}",
        text_argument: None,
    };

    fn needs(arguments: &DeleteArguments, context: &Context) -> Result<Vec<Need>> {
        needs(Self::SPEC, context, |scope| arguments.plan(scope, context))
    }

    async fn run(arguments: DeleteArguments, context: Context) -> Result<Output> {
        blocking(context, move |context| {
            let made = make(Self::SPEC, context, |scope| arguments.plan(scope, context))?;
            Ok(report(
                Self::SPEC,
                made,
                "Deleted",
                json!({ "recursive": arguments.recursive }),
            ))
        })
        .await
    }
}

fn needs(
    spec: Spec,
    context: &Context,
    plan: impl FnOnce(&Scope) -> Result<Plan>,
) -> Result<Vec<Need>> {
    let scope = scope(context)?;
    Ok(change::needs(spec.name, &scope, plan(&scope), context))
}

fn make(
    spec: Spec,
    context: &Context,
    mut plan: impl FnMut(&Scope) -> Result<Plan>,
) -> Result<Made> {
    let scope = scope(context)?;
    change::make(spec.name, &scope, || plan(&scope), context)
}

/// `did` is followed by the path.
fn report(spec: Spec, Made { summary, notes, .. }: Made, did: &str, mut fields: Value) -> Output {
    let message = [vec![format!("{did} {}.", summary.target)], notes]
        .concat()
        .join("\n");
    (fields["toolName"], fields["success"]) = (spec.name.into(), true.into());
    (fields["path"], fields["message"]) = (summary.target.clone().into(), message.clone().into());
    Output {
        structured: Some(fields),
        summary,
        ..Output::text(message)
    }
}

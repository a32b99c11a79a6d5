//! The one way from a planned change to the disk: capabilities, approval, journal, write.

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

use tabhand_files::{Action, ActionKind, Basis, Plan, Scope, Step, slashed};
use tabhand_protocol::error::{Code, Error, Result};
use tabhand_protocol::output::Summary;
use tabhand_protocol::wire::views::AskKind;

use super::Explain;
use crate::services::approvals::{Need, ShownChange};
use crate::services::changes::{self, Applied};
use crate::services::policy::Capability;
use crate::store::changes::Origin;
use crate::tools::Context;

/// A card shows a change whole, up to far more than anyone reads.
const MAX_CARD_BYTES: usize = 1 << 20;
const MAX_NAMED_FILES: usize = 5;

/// A change that was made.
pub struct Made {
    pub actions: Vec<Action>,
    pub summary: Summary,
    /// What the model should know besides.
    pub notes: Vec<String>,
}

/// What `ask` mode asks about a plan. One that fails asks nothing: running it tells why.
pub fn needs(tool: &str, scope: &Scope, plan: Result<Plan>, context: &Context) -> Vec<Need> {
    let allowed = plan.and_then(|plan| check(&plan, context).map(|()| plan));
    allowed
        .map(|plan| needs_of(tool, scope, &plan, context))
        .unwrap_or_default()
}

/// Plans afresh, and makes the change if the caller may.
pub fn make(
    tool: &str,
    scope: &Scope,
    mut plan: impl FnMut() -> Result<Plan>,
    context: &Context,
) -> Result<Made> {
    let Context {
        services,
        rights,
        terms,
        ..
    } = context;
    let chat = rights.chat.as_ref().map(|chat| chat.id.clone());
    let origin = Origin {
        chat,
        turn: terms.message.clone(),
        tool: tool.to_owned(),
        folder: rights.workspace().ok().map(slashed),
    };
    let Applied {
        plan,
        id,
        files,
        pruned_note,
    } = services.changes.make(origin, rights.chat.as_ref(), || {
        let plan = plan()?;
        check(&plan, context)?;
        if rights.asks() {
            check_approved(needs_of(tool, scope, &plan, context), context)?;
        }
        if terms.cancel.is_cancelled() {
            Err(Context::cancelled())
        } else {
            Ok(plan)
        }
    })?;
    services.seen.changed(&rights.owner, &plan);
    let folders = plan
        .steps
        .iter()
        .filter_map(|step| step.place.path.parent());
    terms.touched.lock().extend(folders.map(slashed));
    let summary = Summary {
        target: named(
            plan.actions
                .iter()
                .map(|action| action.path.clone())
                .collect(),
        ),
        added: files.iter().map(|file| u64::from(file.view.added)).sum(),
        removed: files.iter().map(|file| u64::from(file.view.removed)).sum(),
        change: id.map(|id| id as i64),
    };
    let mut notes: Vec<_> = plan.actions.iter().flat_map(notes).collect();
    notes.extend(
        id.is_none()
            .then(|| "Note: the files were like this already; nothing changed.".to_owned()),
    );
    notes.extend((plan.advice.iter()).map(|advice| format!("Note: next time, {advice}.")));
    notes.extend(pruned_note);
    Ok(Made {
        actions: plan.actions,
        summary,
        notes,
    })
}

fn check(plan: &Plan, context: &Context) -> Result<()> {
    check_capabilities(plan, context)?;
    let seen = &context.services.seen;
    seen.check(&context.rights.owner, plan).explain(context)
}

fn check_capabilities(Plan { needs, .. }: &Plan, context: &Context) -> Result<()> {
    let each = [
        (needs.create, Capability::Create),
        (needs.edit, Capability::Edit),
        (needs.moves, Capability::Move),
        (needs.delete, Capability::Delete),
    ];
    each.into_iter()
        .filter(|(needed, _)| *needed)
        .try_for_each(|(_, capability)| context.rights.require(capability))
}

/// The files may have changed since the user was asked, and the plan with them.
fn check_approved(needs: Vec<Need>, context: &Context) -> Result<()> {
    if context.unanswered(needs)?.is_empty() {
        return Ok(());
    }
    let message = "the files changed meanwhile, and this call now needs the user's approval. Nothing changed; call again.";
    Err(Error::new(Code::FileChanged, message))
}

fn needs_of(tool: &str, scope: &Scope, plan: &Plan, context: &Context) -> Vec<Need> {
    let paths = || plan.steps.iter().map(|step| step.place.path.as_path());
    // `AGENTS.md` is often a link to another assistant's file.
    let instructions: Vec<_> = (scope.roots().map(|root| root.path))
        .chain(scope.base().map(Into::into))
        .filter_map(|folder| folder.join("AGENTS.md").canonicalize().ok())
        .collect();
    let guarded: HashSet<_> = paths()
        .filter(|path| is_guarded(scope, path) || instructions.iter().any(|file| file == path))
        .collect();
    let outermost = paths().filter(|path| {
        guarded.contains(path) && !path.parent().is_some_and(|parent| guarded.contains(parent))
    });
    let unkept = plan
        .actions
        .iter()
        .filter(|action| action.kind == ActionKind::Deleted { undoable: false });
    let is_plain = guarded.is_empty() && context.rights.asks_for_every_change();
    let plain = plan.actions.iter().filter(|_| is_plain);
    let asks: [(_, Vec<_>); 3] = [
        (
            AskKind::FileChange,
            plain.map(|action| action.path.clone()).collect(),
        ),
        (
            AskKind::GuardedFile,
            outermost.map(|path| scope.show(path)).collect(),
        ),
        (
            AskKind::LargeDelete,
            unkept.map(|action| action.path.clone()).collect(),
        ),
    ];
    let asks = asks.into_iter().filter(|(_, paths)| !paths.is_empty());
    let need = |(kind, paths): (_, Vec<_>)| {
        let (diff, gist) = whole_diff(scope, plan);
        let basis = Basis::of(plan);
        Need {
            change: Some(ShownChange { basis, gist }),
            ..Need::new(kind, tool, paths.join(", "), diff)
        }
    };
    asks.map(need).collect()
}

fn is_guarded(scope: &Scope, path: &Path) -> bool {
    let below_roots = scope
        .roots()
        .filter_map(|root| path.strip_prefix(root.path).ok());
    let mut names = below_roots
        .min_by_key(|rest| rest.as_os_str().len())
        .unwrap_or(path)
        .iter();
    names.any(tabhand_files::is_guarded_name)
}

/// The text of a card, and its [`ShownChange::gist`].
fn whole_diff(scope: &Scope, plan: &Plan) -> (String, u64) {
    let (folder, mut text) = (scope.base().map(slashed), String::new());
    // As a move, a file would come to its guarded place unseen.
    let unlinked = |step: &Step| Step {
        moved_from: None,
        ..step.clone()
    };
    let mut gist = DefaultHasher::new();
    for diff in tabhand_files::diff(&Vec::from_iter(plan.steps.iter().map(unlinked))) {
        let described = changes::described(&diff, folder.as_deref());
        let part = changes::unified(&described, &diff.hunks.unwrap_or_default());
        let changed = part.lines().filter(|line| line.starts_with(['+', '-']));
        changed.for_each(|line| line.hash(&mut gist));
        diff.path.hash(&mut gist);
        if text.len() <= MAX_CARD_BYTES {
            text += &part;
        }
    }
    if text.len() > MAX_CARD_BYTES {
        text.truncate(text.floor_char_boundary(MAX_CARD_BYTES));
        text += "\n[the rest is too long to show]\n";
    }
    (text, gist.finish())
}

fn notes(
    Action {
        kind,
        path,
        other_links,
    }: &Action,
) -> impl Iterator<Item = String> {
    let on_kind = match kind {
        ActionKind::Replaced | ActionKind::Moved { replaced: true, .. } => {
            Some("existed, and was replaced whole")
        }
        ActionKind::Deleted { undoable: false } => Some(
            "was too large or unusual to keep, so this cannot be undone; it is in the user's trash",
        ),
        ActionKind::Added
        | ActionKind::Updated
        | ActionKind::Moved { .. }
        | ActionKind::Deleted { .. } => None,
    };
    let on_links = (*other_links > 0).then(|| {
        let others = tabhand_protocol::text::counted(
            *other_links as usize,
            "other name keeps",
            "other names keep",
        );
        format!("was a hard link, and is now a file of its own: its {others} the old content")
    });
    (on_kind.map(str::to_owned).into_iter())
        .chain(on_links)
        .map(move |note| format!("Note: {path} {note}."))
}

fn named(paths: Vec<String>) -> String {
    match paths.split_at_checked(MAX_NAMED_FILES) {
        Some((first, rest @ [_, ..])) => format!("{} and {} more", first.join(", "), rest.len()),
        _ => paths.join(", "),
    }
}

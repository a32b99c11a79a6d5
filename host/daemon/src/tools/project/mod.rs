//! Tells a caller of its project: at its start, and when it first touches a folder that has
//! instructions of its own. It gets only what it could read.

mod bare;
mod introduction;
mod named;
mod told;
mod touched;

use std::path::{Path, PathBuf};

use tabhand_protocol::call::Call;
use tabhand_protocol::output::{Guidance, Output};

use super::{Context, Surface};
use crate::services::secrets::Look;

pub use bare::BareFolders;
pub use introduction::introduce;
pub use named::{Named, named_in};
pub use told::Told;

/// What a result may hold where the route sets no budget.
const USUAL_BUDGET_TOKENS: usize = 20_000;

/// The characters that a result's budget stands for, counting on a script with dense tokens.
pub fn room_in_result(context: &Context) -> usize {
    2 * context.terms.budget.unwrap_or(USUAL_BUDGET_TOKENS)
}

/// Adds to the result of `call` what its caller has not been told yet.
pub async fn guide(call: &Call, context: Context, output: &mut Output) {
    let Context {
        services, rights, ..
    } = &context;
    let is_core = (services.catalogue.built_in())
        .any(|spec| spec.name == call.tool && matches!(spec.surface, Surface::Core(_)));
    if !is_core || output.code.is_some() {
        return;
    }
    let bytes = output.sections.iter().map(|section| section.text.len());
    let bytes = bytes.sum::<usize>().min(2 * room_in_result(&context));
    services.told.heard(&rights.owner, bytes);
    if context.terms.introduces && services.told.claim_introduction(&rights.owner) {
        let parts = introduce(&context, room_in_result(&context)).await;
        let parts = parts.into_iter().map(|text| Guidance { text, short: None });
        output.guidance.extend(parts);
    }
    let written = touched::written_in(call, rights.workspace().ok());
    // This is a few `stat`s as a rule, which take less time than the way to another thread and back.
    (output.guidance).extend(touched::instructions(&context, &written));
}

/// Nothing may be told unless this succeeds, since it could not be masked.
async fn learn_secrets(context: &Context) -> bool {
    let secrets = &context.services.secrets;
    secrets.learn(&context.rights, Look::Whole).await.is_ok()
}

/// The folders from the top of the outermost approved one that holds `path`, down to `path`.
fn folders_down_to<'a>(path: &'a Path, roots: &[PathBuf]) -> Vec<&'a Path> {
    let is_approved = |folder: &&Path| roots.iter().any(|root| folder.starts_with(root));
    let mut folders = Vec::from_iter(path.ancestors().take_while(is_approved));
    folders.reverse();
    folders
}

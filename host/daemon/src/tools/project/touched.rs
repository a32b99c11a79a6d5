//! The instructions of the folders that a call has touched.

use std::collections::BTreeSet;
use std::path::{Component, Path};

use tabhand_project::instructions;
use tabhand_protocol::call::Call;
use tabhand_protocol::output::Guidance;

use super::{folders_down_to, room_in_result};
use crate::services::policy::Capability;
use crate::tools::{Context, files};

const PLACE_ARGUMENTS: [&str; 3] = ["path", "workdir", "cwd"];
const COMMAND_ARGUMENTS: [&str; 3] = ["cmd", "cmds", "command"];
/// The rest of a long command is mostly the text of a file.
const MAX_COMMAND_WORDS: usize = 40;
/// Further files come with the next result that touches them.
const MAX_FILES: usize = 8;

/// What may be paths in a call's arguments. Reads and changes note theirs as they resolve them.
pub fn written_in(call: &Call, own: Option<&Path>) -> Vec<String> {
    let texts = |keys: [&str; 3]| {
        let values = keys
            .map(|key| call.arguments.get(key))
            .into_iter()
            .flatten();
        let values = values.flat_map(|value| match value.as_array() {
            Some(several) => several.as_slice(),
            None => std::slice::from_ref(value),
        });
        Vec::from_iter(values.filter_map(|value| value.as_str()))
    };
    let places = texts(PLACE_ARGUMENTS);
    let folder = places.first().copied().unwrap_or(".");
    let words = (texts(COMMAND_ARGUMENTS).into_iter())
        .flat_map(|command| command.split(|c: char| c.is_whitespace() || ";&|<>()=\"'".contains(c)))
        .filter(|word| !word.is_empty() && !word.starts_with('-'))
        .take(MAX_COMMAND_WORDS)
        .map(|word| Path::new(folder).join(word))
        // Most words name nothing, which is far quicker to tell than where a path leads.
        .filter(|path| path.starts_with("~") || !own.is_some_and(|own| is_missing(path, own)))
        .map(|path| tabhand_files::slashed(&path));
    words.chain(places.into_iter().map(String::from)).collect()
}

/// Looks only at the first name of a relative path, and follows no link. More could reach a network
/// share, which only the resolver may admit.
fn is_missing(path: &Path, own: &Path) -> bool {
    let first = path.components().find(|part| *part != Component::CurDir);
    matches!(first, Some(Component::Normal(name)) if own.join(name).symlink_metadata().is_err())
}

/// Those that the caller has not been told of, the outermost first.
pub fn instructions(context: &Context, written: &[String]) -> Vec<Guidance> {
    let Context {
        services,
        rights,
        terms,
        ..
    } = context;
    let resolved = std::mem::take(&mut *terms.touched.lock());
    if resolved.is_empty() && written.is_empty() {
        return Vec::new();
    }
    let may_read = rights.require(Capability::Read);
    let read_scope = context.read_scope.get().cloned();
    let Ok(scope) = may_read.and_then(|()| read_scope.map_or_else(|| files::scope(context), Ok))
    else {
        return Vec::new();
    };
    // A resolved path that is relative has no link in it, and need not be followed again.
    let real = resolved.iter().filter_map(|path| match scope.base() {
        Some(base) if Path::new(path).is_relative() => Some(base.join(path)),
        _ => scope.locate(path),
    });
    let paths =
        BTreeSet::from_iter(real.chain(written.iter().filter_map(|path| scope.locate(path))));
    let roots = Vec::from_iter(scope.roots().map(|root| root.path));
    let folders = BTreeSet::from_iter(paths.iter().flat_map(|path| folders_down_to(path, &roots)));
    // A relayed chat has those of its own folder from the primer, also after a restart.
    let is_in_primer = |folder: &Path| {
        terms.message.is_some() && scope.base().is_some_and(|own| own.starts_with(folder))
    };
    let (told, owner) = (&services.told, &rights.owner);
    (folders.into_iter())
        .filter(|folder| !is_in_primer(folder) && !told.knows_folder(owner, folder))
        .filter(|folder| !services.bare_folders.include(folder))
        .filter_map(|folder| instructions::in_folder(&scope, folder))
        .filter(|found| told.tell(owner, &found.file))
        .filter(|found| {
            !resolved
                .iter()
                .any(|path| Some(path) == found.shown.as_ref())
        })
        .take(MAX_FILES)
        .map(|found| {
            let path = found.shown.clone().unwrap_or_default();
            Guidance {
                text: format!(
                    "These instructions hold for the files in their folder. {}",
                    found.render(room_in_result(context) / 3)
                ),
                short: Some(format!("Read {path} before you work in its folder.")),
            }
        })
        .collect()
}

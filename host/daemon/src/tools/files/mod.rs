//! The file tools of both sets, as faces on the file engine.

mod apply_patch;
mod catdesk_change;
mod catdesk_read;
mod change;
mod find;
mod notebook;
mod parts;
mod patch_command;
mod read;
mod read_results;
mod search;
mod user_skills;
mod view_image;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tabhand_files::{Fault, FileError, Hidden, Replica, Root, Scope, ScopeSpec};
use tabhand_ipc::Home;
use tabhand_protocol::config::Config;
use tabhand_protocol::error::{Code, Error, Result};
use tabhand_protocol::output::Output;
use tabhand_protocol::text::{counted, size};

use super::Context;
use crate::services::file_faults;
use crate::services::policy::Rights;
use crate::services::secrets::Secrets;
use crate::tools::within;

pub use apply_patch::{ApplyPatch, PatchCall};
pub use catdesk_change::{Delete, Edit, Write};
pub use catdesk_read::ReadWhole;
pub use find::Find;
pub use patch_command::serve_patches;
pub use read::Read;
pub use search::Search;
pub use view_image::ViewImage;

/// How long a search, or seeking a line in a huge file, may take.
const SCAN_TIME: Duration = Duration::from_secs(10);

/// Turns a caller's rights into the scope that the file engine enforces.
pub struct Scopes {
    home: Home,
    own_dirs: Vec<PathBuf>,
    secrets: Arc<Secrets>,
    /// The `hidden` setting and its compiled form, which takes longer to make than a read.
    hidden: Mutex<Option<(Vec<String>, Hidden)>>,
}

impl Scopes {
    pub fn new(home: Home, secrets: Arc<Secrets>) -> Self {
        let hidden = Mutex::default();
        Self {
            own_dirs: home.own_dirs(),
            home,
            secrets,
            hidden,
        }
    }

    fn hidden(&self, config: &Config) -> Result<Hidden> {
        let patterns = &config.hidden;
        let mut cached = self.hidden.lock();
        if let Some((_, hidden)) = cached.as_ref().filter(|(known, _)| known == patterns) {
            return Ok(hidden.clone());
        }
        let hidden = Hidden::new(&config.hidden_patterns()).map_err(|error| {
            Error::new(
                Code::ConfigInvalid,
                format!("in `hidden`, {error}. Nothing ran; the user must mend config.toml."),
            )
        })?;
        *cached = Some((patterns.to_vec(), hidden.clone()));
        Ok(hidden)
    }

    /// Where the user's own `AGENTS.md` lies.
    pub fn config_dir(&self) -> PathBuf {
        self.home.config_dir()
    }

    pub fn scope(&self, rights: &Rights) -> Result<Scope> {
        self.scope_from(rights, rights.workspace().ok().map(Into::into))
    }

    /// For the instructions and skills in the folders above a chat's own, which it gets unasked.
    pub fn scope_above(&self, rights: &Rights) -> Result<Scope> {
        let spec = self.spec(rights, rights.workspace().ok().map(Into::into))?;
        let masks = self.secrets.masking(&rights.config).for_files();
        Ok(Scope::new(spec).with_masks(masks))
    }

    /// Relative paths start at `base`.
    fn scope_from(&self, rights: &Rights, base: Option<PathBuf>) -> Result<Scope> {
        Ok(self.scope_of(self.spec(rights, base)?, rights))
    }

    fn spec(&self, rights: &Rights, base: Option<PathBuf>) -> Result<ScopeSpec> {
        let roots = rights.folders.iter().map(|folder| Root {
            path: folder.path.clone(),
            writable: !folder.read_only,
        });
        let replica = rights.chat.as_ref().and_then(|chat| {
            Some(Replica {
                folder: chat.worktree.as_ref()?.folder.clone(),
                original: chat.folder.clone(),
            })
        });
        Ok(ScopeSpec {
            roots: roots.collect(),
            base,
            hidden: self.hidden(&rights.config)?,
            own: self.own_dirs.clone(),
            replica,
        })
    }

    fn scope_of(&self, spec: ScopeSpec, rights: &Rights) -> Scope {
        let scope = Scope::new(spec).closing(&rights.closed);
        scope.with_masks(self.secrets.masking(&rights.config).for_files())
    }
}

/// What the caller may reach.
pub fn scope(context: &Context) -> Result<Scope> {
    context.services.scopes.scope(&context.rights)
}

/// The same, and the user's own skills. It is for reading only.
pub fn scope_with_skills(context: &Context) -> Result<Scope> {
    let (scopes, rights) = (&context.services.scopes, &context.rights);
    let mut spec = scopes.spec(rights, rights.workspace().ok().map(Into::into))?;
    spec.roots.extend(user_skills::roots(&spec));
    Ok(scopes.scope_of(spec, rights))
}

/// The scope in which to read `paths`. Only a whole path that is not in the caller's own folder
/// needs the user's skills, which take a while to list.
fn reading_scope(context: &Context, paths: &[String]) -> Result<Scope> {
    let own = context.rights.workspace().ok();
    let is_elsewhere = |path: &Path| {
        let is_own = own.is_some_and(|own| path.starts_with(own));
        path.starts_with("~")
            || (path.is_absolute() && !is_own)
            || path.iter().any(|part| part == ".agents")
    };
    if (paths.iter()).any(|path| path != "/" && is_elsewhere(Path::new(path))) {
        return scope_with_skills(context);
    }
    let scope = scope(context)?;
    Ok(context.read_scope.get_or_init(|| scope).clone())
}

/// Notes that the caller is shown this file, as it is now.
fn note_read(found: &tabhand_files::Found, context: &Context) {
    context.terms.touched.lock().push(found.path.clone());
    if let Some(version) = &found.version {
        (context.services.seen).saw(&context.rights.owner, version.clone());
    }
}

/// Runs a tool's body where it may block.
async fn blocking(
    context: Context,
    body: impl FnOnce(&Context) -> Result<Output> + Send + 'static,
) -> Result<Output> {
    tokio::task::spawn_blocking(move || body(&context)).await?
}

/// As [`blocking`]. One small file is read in less time than the way to another thread and back takes.
async fn blocking_unless(
    is_small: bool,
    context: Context,
    body: impl FnOnce(&Context) -> Result<Output> + Send + 'static,
) -> Result<Output> {
    if is_small {
        return body(&context);
    }
    blocking(context, body).await
}

/// Whether `paths` is one small file of the caller's own folder.
#[cfg(unix)]
fn is_one_small_file(context: &Context, paths: &[String]) -> bool {
    use std::os::unix::fs::MetadataExt;
    const SMALL_BYTES: u64 = 16 << 10;
    let (Ok(own), [path]) = (context.rights.workspace(), paths) else {
        return false;
    };
    // A file with no blocks may have to come from a cloud drive first.
    let is_small =
        |file: std::fs::Metadata| file.is_file() && file.len() <= SMALL_BYTES && file.blocks() > 0;
    let path = own.join(path);
    path.starts_with(own) && path.symlink_metadata().is_ok_and(is_small)
}

/// On Windows a virus scanner may hold up the opening of any file.
#[cfg(not(unix))]
fn is_one_small_file(_: &Context, _: &[String]) -> bool {
    false
}

fn scan_deadline(context: &Context) -> Instant {
    let own = Instant::now() + SCAN_TIME;
    context
        .terms
        .deadline
        .map_or(own, |deadline| own.min(deadline.into_std()))
}

/// Words the engine's refusals for one caller.
pub trait Explain<T> {
    fn explain(self, context: &Context) -> Result<T>;
}

impl<T> Explain<T> for Result<T, FileError> {
    fn explain(self, context: &Context) -> Result<T> {
        self.map_err(|error| match (&error.fault, context.rights.workspace()) {
            (Fault::NoBase, Err(refusal)) => refusal,
            (Fault::Closed(project), _) => {
                let project = dunce::simplified(project).to_owned();
                context.refused_projects.lock().insert(project);
                file_faults::explain(error, Some(&context.rights))
            }
            _ => file_faults::explain(error, Some(&context.rights)),
        })
    }
}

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
mod view_image;

use std::path::PathBuf;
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
use crate::services::policy::{Capability, Rights};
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
    secrets: Arc<Secrets>,
    /// The `hidden` setting and its compiled form, which takes longer to make than a read.
    hidden: Mutex<Option<(Vec<String>, Hidden)>>,
}

impl Scopes {
    pub fn new(home: Home, secrets: Arc<Secrets>) -> Self {
        let hidden = Mutex::default();
        Self {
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

    /// The `AGENTS.md` of the caller's folder, in whatever letter case, read under the rules for any file.
    pub fn agents_md(&self, rights: &Rights) -> Option<String> {
        const MAX_BYTES: usize = 64 << 10;
        rights.require(Capability::Read).ok()?;
        let scope = self.scope(rights).ok()?;
        let span = tabhand_files::Span {
            first: 1,
            last: None,
            max_bytes: MAX_BYTES,
        };
        let names = ["AGENTS.md", "agents.md", "Agents.md", "AGENTS.MD"];
        names.into_iter().find_map(|name| {
            match tabhand_files::read(&scope, name, span, Instant::now() + SCAN_TIME)
                .ok()?
                .content
            {
                tabhand_files::Content::Text(found) => {
                    Some(found.text).filter(|text| !text.trim().is_empty())
                }
                tabhand_files::Content::Binary => {
                    Some("(Left out, since it holds a NUL byte. Tell the user.)".to_owned())
                }
                _ => None,
            }
        })
    }

    pub fn scope(&self, rights: &Rights) -> Result<Scope> {
        self.scope_from(rights, rights.workspace().ok().map(Into::into))
    }

    /// Relative paths start at `base`.
    fn scope_from(&self, rights: &Rights, base: Option<PathBuf>) -> Result<Scope> {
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
        let spec = ScopeSpec {
            roots: roots.collect(),
            base,
            hidden: self.hidden(&rights.config)?,
            own: self.home.own_dirs(),
            replica,
        };
        let scope = Scope::new(spec).closing(&rights.closed);
        Ok(scope.with_masks(self.secrets.masking(&rights.config).for_files()))
    }
}

/// What the caller may reach.
pub fn scope(context: &Context) -> Result<Scope> {
    context.services.scopes.scope(&context.rights)
}

/// Notes that the caller is shown this file, as it is now.
fn note_read(found: &tabhand_files::Found, context: &Context) {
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

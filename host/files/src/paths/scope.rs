//! What one caller may reach, and the rules that a resolved path must pass.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::names::{below, caseless_path, slashed};
use super::{Hidden, Place};
use crate::{Fault, Masks};

/// An approved folder. Where two are nested, the inner one says whether its files may change.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Root {
    pub path: PathBuf,
    pub writable: bool,
}

pub struct ScopeSpec {
    pub roots: Vec<Root>,
    /// Where relative paths start.
    pub base: Option<PathBuf>,
    pub hidden: Hidden,
    /// Tabhand's own folders and files, which are off limits even inside a root.
    pub own: Vec<PathBuf>,
    /// The one folder inside `own` that is not: a worker's worktree.
    pub replica: Option<Replica<PathBuf>>,
}

/// A copy of a folder. What is hidden in the original is hidden in it.
#[derive(Clone, Debug)]
pub struct Replica<P> {
    pub folder: P,
    pub original: P,
}

/// A [`ScopeSpec`] with its links resolved. Make one for each call, since folders come and go.
#[derive(Clone, Debug)]
pub struct Scope {
    /// Outermost first.
    roots: Vec<RealRoot>,
    pub(super) base: Option<PathBuf>,
    hidden: Hidden,
    own: Vec<String>,
    replica: Option<Replica<String>>,
    pub(crate) masks: Option<Arc<dyn Masks>>,
}

/// A rule that grants compares `path` exactly; one that denies compares `caseless`.
#[derive(Clone, Debug)]
struct RealRoot {
    path: PathBuf,
    caseless: String,
    writable: bool,
    is_closed: bool,
}

impl Scope {
    /// Roots that no longer exist are left out.
    pub fn new(spec: ScopeSpec) -> Self {
        let real = |path: PathBuf| super::resolve::real_so_far(&path);
        let mut real_base = None;
        let mut roots: Vec<_> = (spec.roots.into_iter())
            .filter_map(|Root { path, writable }| {
                let is_base = spec.base.as_ref() == Some(&path);
                let path = path.canonicalize().ok()?;
                if is_base {
                    real_base = Some(path.clone());
                }
                Some(RealRoot {
                    caseless: caseless_path(&path),
                    path,
                    writable,
                    is_closed: false,
                })
            })
            .collect();
        roots.sort_by_key(|root| (root.caseless.len(), !root.writable));
        Self {
            roots,
            base: real_base.or_else(|| spec.base.map(real)),
            hidden: spec.hidden,
            own: spec
                .own
                .into_iter()
                .map(|path| caseless_path(&real(path)))
                .collect(),
            replica: spec.replica.map(|Replica { folder, original }| Replica {
                folder: caseless_path(&real(folder)),
                original: caseless_path(&real(original)),
            }),
            masks: None,
        }
    }

    /// With these, what is read is masked, and what is written holds no mask.
    pub fn with_masks(self, masks: Option<Arc<dyn Masks>>) -> Self {
        Self { masks, ..self }
    }

    /// The same, but these roots give no right to read. What is hidden below them stays hidden.
    pub fn closing(mut self, closed: &[PathBuf]) -> Self {
        for path in closed.iter().filter_map(|path| path.canonicalize().ok()) {
            (self.roots.iter_mut()).for_each(|root| root.is_closed |= root.path == path);
        }
        self
    }

    /// Whether `written` leads to a place in `folder` that may be read. It need not exist.
    pub fn leads_into(&self, written: &str, folder: &Path) -> bool {
        let place = self.resolve(written, super::Last::NEW_CONTENT);
        place.is_ok_and(|place| place.path.starts_with(super::resolve::real_so_far(folder)))
    }

    pub fn roots(&self) -> impl Iterator<Item = Root> {
        self.roots.iter().map(|root| Root {
            path: root.path.clone(),
            writable: root.writable,
        })
    }

    pub fn base(&self) -> Option<&Path> {
        self.base.as_deref()
    }

    /// A resolved path as the caller would write it: relative if it lies in the base folder.
    pub fn show(&self, path: &Path) -> String {
        match self.base().and_then(|base| path.strip_prefix(base).ok()) {
            Some(rest) if rest.as_os_str().is_empty() => ".".to_owned(),
            Some(rest) => slashed(rest),
            None => slashed(path),
        }
    }

    /// Whether the `hidden` setting covers the file at a resolved path.
    pub fn hides(&self, path: &Path) -> bool {
        matches!(self.admit(path, false), Err(Fault::Hidden))
    }

    /// The same for a folder, and so for all that it holds.
    pub fn hides_folder(&self, path: &Path) -> bool {
        matches!(self.admit(path, true), Err(Fault::Hidden))
    }

    /// Lets a resolved path be read, or says why not.
    pub(crate) fn admit(&self, path: &Path, is_folder: bool) -> Result<Place, Fault> {
        let holders = || {
            self.roots
                .iter()
                .filter(|root| path.starts_with(&root.path))
        };
        let root = holders()
            .find(|root| !root.is_closed)
            .or(holders().next_back());
        let root = root.ok_or(Fault::Outside)?;
        let place = Place {
            root: root.path.clone(),
            path: path.to_owned(),
        };
        let whole = caseless_path(path);
        if self.is_own(&whole) {
            return Err(Fault::Own);
        }
        // What lies in a hidden folder is hidden too.
        let mut folders = whole.match_indices('/').map(|(end, _)| &whole[..end]);
        if self.is_hidden(&whole, is_folder) || folders.any(|folder| self.is_hidden(folder, true)) {
            return Err(Fault::Hidden);
        }
        if root.is_closed {
            return Err(Fault::Closed(place.root));
        }
        Ok(place)
    }

    /// [`Self::admit`] for an entry of a folder that was admitted already.
    pub fn admit_child(&self, path: &Path, is_folder: bool) -> Result<(), Fault> {
        let whole = caseless_path(path);
        if self.is_own(&whole) {
            Err(Fault::Own)
        } else if self.is_hidden(&whole, is_folder) {
            Err(Fault::Hidden)
        } else {
            Ok(())
        }
    }

    /// Lets an admitted path be changed, or says why not.
    pub(crate) fn admit_change(&self, path: &Path) -> Result<(), Fault> {
        let whole = caseless_path(path);
        let innermost = self.roots.iter().rev().find(|root| {
            if root.writable {
                path.starts_with(&root.path)
            } else {
                below(&whole, &root.caseless).is_some()
            }
        });
        match innermost {
            Some(root) if !root.writable => Err(Fault::ReadOnlyFolder),
            Some(root) if root.path == path => Err(Fault::IsRoot),
            Some(_) => Ok(()),
            None => Err(Fault::Outside),
        }
    }

    fn is_own(&self, whole: &str) -> bool {
        let holds = |folder: &String| below(whole, folder).is_some();
        self.own.iter().any(holds) && !self.replica.iter().any(|replica| holds(&replica.folder))
    }

    fn is_hidden(&self, whole: &str, is_folder: bool) -> bool {
        let original = self
            .replica
            .as_ref()
            .and_then(|Replica { folder, original }| {
                let rest = below(whole, folder).filter(|rest| !rest.is_empty())?;
                Some(format!("{}/{rest}", original.trim_end_matches('/')))
            });
        self.is_named(whole, is_folder)
            || original.is_some_and(|path| self.is_named(&path, is_folder))
    }

    fn is_named(&self, whole: &str, is_folder: bool) -> bool {
        (self
            .roots
            .iter()
            .filter_map(|root| below(whole, &root.caseless)))
        .any(|relative| !relative.is_empty() && self.hidden.names(whole, relative, is_folder))
    }
}

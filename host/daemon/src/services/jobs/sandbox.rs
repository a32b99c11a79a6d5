//! What the settings and the mode let a caller's commands do.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use tabhand_files::{Depth, Hidden, MAX_SURVEYED_FOLDERS, Replica, Root, Scope, ScopeSpec, Survey};
use tabhand_ipc::Home;
use tabhand_protocol::config::{self, Config};
use tabhand_protocol::error::{Code, Error, Result};
use tabhand_protocol::hidden::USER_CREDENTIALS;
use tabhand_protocol::wire::views::Mode;
use tabhand_shell::Sandbox;
use tabhand_shell::sandbox::{
    Found, Loopback, Network, USUAL_CACHES, git_link_above, private_folders,
};

use crate::folders;
use crate::services::policy::{Owner, Rights};

/// The surveys, and the idle loopbacks, that are kept for the next command.
const MAX_KEPT: usize = 64;
/// Of the hidden files around a project. Each adds a mount, and more would slow every command.
const MAX_NEARBY: usize = 500;

/// All that decides what a survey finds, beside the files themselves.
#[derive(PartialEq, Eq, Hash)]
struct SurveyKey {
    root: PathBuf,
    depth: Depth,
    approved: Vec<PathBuf>,
    hidden: Vec<String>,
}

pub struct Sandboxes {
    home: Home,
    surveys: Mutex<HashMap<SurveyKey, Arc<Mutex<Survey>>>>,
    loopbacks: Mutex<HashMap<Owner, Loopback>>,
}

/// Whether the caller's commands run in the sandbox, unless the user lets one out.
pub fn confines(rights: &Rights) -> bool {
    rights.config.sandbox != config::Sandbox::Off || rights.mode == Some(Mode::Sandboxed)
}

impl Sandboxes {
    pub fn new(home: Home) -> Self {
        let (surveys, loopbacks) = Default::default();
        Self {
            home,
            surveys,
            loopbacks,
        }
    }

    /// It looks through the caller's folders, and so blocks.
    pub fn of(&self, rights: &Rights, cwd: &Path) -> Result<Sandbox> {
        // A caller with no folder of its own chooses an approved one by working in it.
        let own = match (rights.workspace(), folders::holding(&rights.folders, cwd)) {
            (Err(_), Some(holder)) => &holder.path,
            (workspace, _) => workspace?,
        };
        // git works on the whole of a checkout, also from a folder inside it.
        let worktree = rights.chat.as_ref().and_then(|chat| chat.worktree.as_ref());
        let folder = worktree.map_or(own, |worktree| &worktree.root);
        let checkout = git_link_above(folder).and_then(|link| Some(link.parent()?.to_owned()));
        let mut readable: Vec<_> = rights.readable().map(Path::to_owned).collect();
        readable.extend(checkout);
        let inner = (rights.folders.iter())
            .filter(|folder| folder.read_only && folder.path.starts_with(own));

        let mut sandbox = around(&self.home, &rights.config, folder);
        let is_hands_free = rights.mode == Some(Mode::Sandboxed);
        if is_hands_free && rights.config.sandbox_network != Some(true) {
            sandbox.network = Network::Shared(self.loopback(&rights.owner));
        }
        sandbox.private.extend(rights.closed.iter().cloned());
        Ok(Sandbox {
            folder_writable: folders::holding(&rights.folders, own)
                .is_some_and(|holder| !holder.read_only),
            read_only: inner.map(|folder| folder.path.clone()).collect(),
            found: self.look_through(rights, folder, &readable, is_hands_free)?,
            readable,
            ..sandbox
        })
    }

    fn loopback(&self, owner: &Owner) -> Loopback {
        let mut loopbacks = self.loopbacks.lock();
        if loopbacks.len() >= MAX_KEPT {
            loopbacks.retain(|_, loopback| loopback.is_in_use());
        }
        loopbacks.entry(owner.clone()).or_default().clone()
    }

    /// The hidden files in and around all that is `readable`. With `guards`, also what `ask`
    /// guards in `own`.
    fn look_through(
        &self,
        rights: &Rights,
        own: &Path,
        readable: &[PathBuf],
        guards: bool,
    ) -> Result<Found> {
        let user = std::env::home_dir().and_then(|home| dunce::canonicalize(home).ok());
        // A whole home folder is too much to search before each command.
        let mut roots: Vec<&Path> = (readable.iter().map(PathBuf::as_path))
            .filter(|root| {
                !root.starts_with(own) && !user.iter().any(|user| user.starts_with(root))
            })
            .collect();
        roots.sort();
        roots.dedup_by(|inner, outer| inner.starts_with(outer));

        let mut found = Found {
            stand_ins: self.home.run_dir().join("stand-ins"),
            ..Found::default()
        };
        roots.insert(0, own);
        for &root in &roots {
            let surveyed = self.survey(rights, root, Depth::Whole)?.lock().take().ok_or_else(|| {
                let message = format!(
                    "{} holds over {MAX_SURVEYED_FOLDERS} folders, too many to search for hidden files. \
                     Nothing ran. The user can approve a smaller folder in its place.",
                    root.display()
                );
                Error::new(Code::SandboxUnavailable, message)
            })?;
            found.hidden.extend(surveyed.hidden);
            found.unversioned.extend(surveyed.unversioned);
            if root == own {
                found.git_links = surveyed.git_links;
                found
                    .read_only
                    .extend(surveyed.guarded.into_iter().filter(|_| guards));
            }
        }
        let nearby = self.nearby(rights, &roots, user.as_deref())?;
        // They are in no checkout of the caller's, so it cannot commit what stands in for them.
        found.unversioned.extend_from_slice(&nearby);
        found.hidden.extend(nearby);
        // A folder comes before what it holds.
        found.hidden.sort();
        Ok(found)
    }

    /// The hidden files at the top of the user's home, and of each folder beside the caller's
    /// checkout, approved or not. `searched` begins with the caller's folder.
    fn nearby(
        &self,
        rights: &Rights,
        searched: &[&Path],
        user: Option<&Path>,
    ) -> Result<Vec<PathBuf>> {
        let own = (rights.chat.as_ref()).map_or(searched[0], |chat| &chat.folder);
        let link = git_link_above(own);
        let checkout = link.as_deref().and_then(Path::parent);
        // A home folder can be a checkout too, of its dot-files.
        let is_below_home = |folder: &&Path| !user.is_some_and(|user| user.starts_with(folder));
        let shelf = (checkout.into_iter().chain([own]).find(is_below_home))
            .and_then(Path::parent)
            .filter(|shelf| shelf.parent().is_some());
        let places = [(user, Depth::Top), (shelf, Depth::TwoLevels)];
        // The user's logins are covered already, and `!` shows a place.
        let shown = (rights.config.hidden.iter())
            .filter_map(|pattern| place_in(pattern).strip_prefix("!~/"));
        let in_home = (shown.chain(USER_CREDENTIALS.iter().copied()))
            .filter_map(|place| Some(user?.join(place)));
        let settled: Vec<_> = in_home.chain(searched.iter().map(PathBuf::from)).collect();
        let mut found = Vec::new();
        for (root, depth) in places
            .into_iter()
            .filter_map(|(root, depth)| Some((root?, depth)))
        {
            let surveyed = self.survey(rights, root, depth)?.lock().take();
            found.extend(surveyed.unwrap_or_default().hidden);
        }
        found.retain(|path| {
            !(settled.iter()).any(|place| path.starts_with(place) || place.starts_with(path))
        });
        found.truncate(MAX_NEARBY);
        Ok(found)
    }

    fn survey(&self, rights: &Rights, root: &Path, depth: Depth) -> Result<Arc<Mutex<Survey>>> {
        let key = SurveyKey {
            root: root.to_owned(),
            depth,
            approved: rights
                .folders
                .iter()
                .map(|folder| folder.path.clone())
                .collect(),
            hidden: rights.config.hidden.clone(),
        };
        let mut surveys = self.surveys.lock();
        if let Some(survey) = surveys.get(&key) {
            return Ok(survey.clone());
        }
        let hidden = Hidden::new(&rights.config.hidden_patterns()).map_err(|error| {
            let message =
                format!("in `hidden`, {error}. Nothing ran; the user must mend config.toml.");
            Error::new(Code::ConfigInvalid, message)
        })?;
        let roots = key.approved.iter().chain([&key.root]).cloned();
        let mut own = self.home.own_dirs();
        own.retain(|own| !root.starts_with(dunce::canonicalize(own).as_ref().unwrap_or(own)));
        let scope = Scope::new(ScopeSpec {
            roots: roots
                .map(|path| Root {
                    path,
                    writable: false,
                })
                .collect(),
            base: None,
            hidden,
            own,
            replica: rights.chat.as_ref().and_then(|chat| {
                let (folder, original) =
                    (chat.worktree.as_ref()?.folder.clone(), chat.folder.clone());
                Some(Replica { folder, original })
            }),
        });
        if surveys.len() >= MAX_KEPT {
            surveys.clear();
        }
        let survey = Arc::new(Mutex::new(Survey::new(scope, root.to_owned(), depth)));
        Ok(surveys.entry(key).or_insert(survey).clone())
    }
}

/// For a program that may change all of `folder`.
pub fn around(home: &Home, config: &Config, folder: &Path) -> Sandbox {
    Sandbox {
        folder: folder.to_owned(),
        folder_writable: true,
        writable: match &config.sandbox_writable {
            Some(paths) => paths.iter().map(Into::into).collect(),
            None => USUAL_CACHES.iter().map(Into::into).collect(),
        },
        hidden: home.own_dirs(),
        // If it could not see them, `git worktree prune` would take other workers' for deleted.
        shown: Some(home.worktrees_dir()),
        private: private(config),
        network: match config.sandbox_network {
            None | Some(true) => Network::Open,
            Some(false) => Network::Cut,
        },
        ..Sandbox::default()
    }
}

/// The usual places of credentials, and those below `~` that `hidden` names, less those after a `!`.
fn private(config: &Config) -> Vec<PathBuf> {
    let files = USER_CREDENTIALS
        .iter()
        .map(|file| Path::new("~").join(file));
    let mut places: Vec<_> = private_folders().map(PathBuf::from).chain(files).collect();
    for place in config.hidden.iter().map(|pattern| place_in(pattern)) {
        match place.strip_prefix('!') {
            Some(shown) if shown.starts_with("~/") => {
                places.retain(|place| !place.starts_with(shown))
            }
            _ => places.extend(place.starts_with("~/").then(|| place.into())),
        }
    }
    places
}

fn place_in(pattern: &str) -> &str {
    pattern.trim_end_matches(['/', '*'])
}

//! Finds what commands and plugins change, by comparing their folder before and after.

mod folder;
mod forgetting;
mod recording;
mod watch;

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tabhand_chats::Armed;
use tabhand_checkpoints::{Database, forget_baselines};
use tabhand_files::{Step, slashed};
use tabhand_protocol::error::Result;
use tabhand_protocol::wire::changes::Uncovered;

use self::folder::{Call, Folder, Phase};
pub use self::watch::{Noted, Watch};
use super::upkeep::Upkeep;
use crate::services::chats::Chats;
use crate::services::events::Events;
use crate::store::Store;
use crate::store::changes::watched::{self, WatchedCall};
use crate::store::changes::{self as history, Filter, Stage, homes};

/// A baseline leaves memory after the first, and the store after the second.
const KEEP_LOADED: Duration = Duration::from_secs(3600);
const KEEP_STORED: Duration = Duration::from_secs(7 * 24 * 3600);

pub struct Checkpoints {
    store: Arc<Store>,
    chats: Arc<Chats>,
    events: Events,
    upkeep: Arc<Upkeep>,
    /// Tabhand's own folders, which may lie inside a chat's.
    own: Vec<PathBuf>,
    /// Each with the time of its last use.
    folders: Mutex<HashMap<PathBuf, (Arc<Folder>, Instant)>>,
    /// The paths of each change that a file tool or an undo is making now, with forward slashes.
    writes: Mutex<Vec<Arc<HashSet<String>>>>,
}

/// Lives while the file engine makes a change. No command claims what differs at its paths.
pub struct Writing<'a> {
    checkpoints: &'a Checkpoints,
    paths: Arc<HashSet<String>>,
}

impl Checkpoints {
    pub fn new(
        store: Arc<Store>,
        chats: Arc<Chats>,
        events: Events,
        upkeep: Arc<Upkeep>,
        own: Vec<PathBuf>,
    ) -> Self {
        Self {
            store,
            chats,
            events,
            upkeep,
            own: Vec::from_iter(own.iter().filter_map(|path| dunce::canonicalize(path).ok())),
            folders: Mutex::default(),
            writes: Mutex::default(),
        }
    }

    /// Takes a folder's first checkpoint in the background, so that no command has to wait for it.
    pub fn prepare(self: &Arc<Self>, path: &Path, chat: &Armed) {
        let is_new = !self.folders.lock().contains_key(path);
        let (checkpoints, folder) = (self.clone(), self.folder(path, Some(chat)));
        if is_new {
            std::thread::spawn(move || {
                if let Err(error) = checkpoints.checkpoint(&folder, None, None) {
                    tracing::warn!("no checkpoint of {:?} was taken: {error}", folder.path);
                }
            });
        }
    }

    /// Takes the checkpoint that precedes a call of `chat` in the folder `path`.
    pub async fn watch(
        self: &Arc<Self>,
        path: &Path,
        chat: &Armed,
        call: WatchedCall,
    ) -> Result<Watch> {
        let folder = self.folder(path, Some(chat));
        let call = folder.enter(Call::new(call, Some(chat.clone()), Phase::Idle));
        let watch = Watch::new(self.clone(), folder, call);
        watch.attend().await?;
        Ok(watch)
    }

    /// First records what a running command has done to these paths, so the history keeps its order.
    pub(super) fn writing(&self, steps: &[Step]) -> Result<Writing<'_>> {
        let paths = steps.iter().map(|step| slashed(&step.place.path));
        let paths = Arc::new(HashSet::from_iter(paths));
        self.checkpoint_paths(&paths)?;
        self.writes.lock().push(paths.clone());
        Ok(Writing {
            checkpoints: self,
            paths,
        })
    }

    /// Costs nothing unless a call is being watched in a folder that holds some of `paths`.
    fn checkpoint_paths(&self, paths: &HashSet<String>) -> Result<()> {
        for folder in self.loaded().iter().filter(|folder| folder.is_watched()) {
            let top = slashed(&folder.path);
            let inside = paths.iter().filter_map(|path| homes::below(path, &top));
            let inside = Vec::from_iter(inside.map(str::to_owned));
            if !inside.is_empty() {
                self.checkpoint(folder, None, Some(&inside))?;
            }
        }
        Ok(())
    }

    /// What checkpoints leave out, in the folders that `filter` concerns.
    pub(super) fn uncovered(&self, filter: &Filter) -> Vec<Uncovered> {
        let folders = self.loaded();
        let concerned = folders.iter().filter(|folder| {
            let is_near = |path: &String| {
                folder.path.starts_with(path) || Path::new(path).starts_with(&folder.path)
            };
            let has_used =
                |chats: &Vec<_>| chats.iter().any(|chat| folder.chats.lock().contains(chat));
            filter.folder.as_ref().is_none_or(is_near) && filter.chats.as_ref().is_none_or(has_used)
        });
        concerned
            .filter_map(|folder| folder.uncovered.lock().clone())
            .collect()
    }

    /// Records what the calls had changed that were running when the last daemon died.
    pub(super) fn recover(&self) -> Result<()> {
        for id in (self.store).read(|store| history::at_stage(store, Stage::Provisional))? {
            self.store.commit(|store| history::forget(store, id))?;
        }
        for (path, call) in self.store.read(watched::all)? {
            let folder = self.folder(path.as_ref(), None);
            folder.enter(Call::new(call, None, Phase::Owed));
            // If this fails, the folder's next checkpoint makes up for it.
            if let Err(error) = self.checkpoint(&folder, None, None) {
                tracing::error!("what a command changed in {path:?} is not recorded yet: {error}");
            }
        }
        let loaded = self.loaded();
        let is_loaded = |path: &Path| loaded.iter().any(|folder| folder.path == path);
        if self
            .store
            .transact(|store| forget_baselines(store, KEEP_STORED, is_loaded))?
        {
            self.upkeep.sweep()?;
        }
        Ok(())
    }

    fn loaded(&self) -> Vec<Arc<Folder>> {
        let folders = self.folders.lock();
        folders.values().map(|(folder, _)| folder.clone()).collect()
    }

    fn folder(&self, path: &Path, chat: Option<&Armed>) -> Arc<Folder> {
        let mut folders = self.folders.lock();
        let fresh = || (Arc::new(Folder::new(path)), Instant::now());
        let (folder, used) = folders.entry(path.to_owned()).or_insert_with(fresh);
        *used = Instant::now();
        folder.chats.lock().extend(chat.map(|chat| chat.id.clone()));
        let folder = folder.clone();
        folders.retain(|_, (folder, used)| {
            Arc::strong_count(folder) > 1 || folder.is_watched() || used.elapsed() < KEEP_LOADED
        });
        folder
    }
}

impl Drop for Writing<'_> {
    fn drop(&mut self) {
        if let Err(error) = self.checkpoints.checkpoint_paths(&self.paths) {
            tracing::warn!("a running command may be credited with an edit: {error}");
        }
        (self.checkpoints.writes.lock()).retain(|paths| !Arc::ptr_eq(paths, &self.paths));
    }
}

impl Database for Store {
    type Error = tabhand_protocol::error::Error;

    fn transact<T>(
        &self,
        work: impl FnOnce(&rusqlite::Connection) -> rusqlite::Result<T>,
    ) -> Result<T> {
        self.commit_lazily(|store| Ok(work(store)?))
    }
}

//! One folder's checkpoints, and whose each difference is.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use parking_lot::Mutex;
use tabhand_chats::Armed;
use tabhand_checkpoints::{Baseline, Database, Difference, Limits, Survey, Terms};
use tabhand_files::{MAX_KEPT_BYTES, slashed};
use tabhand_protocol::error::Result;
use tabhand_protocol::wire::changes::{HeadMove, Uncovered};
use tabhand_protocol::wire::ids::ChatId;

use super::Checkpoints;
use super::recording::Recording;
use crate::store::changes::Stage;
use crate::store::changes::watched::{self, WatchedCall};

pub(super) const LIMITS: Limits = Limits {
    entries: 200_000,
    // One undo holds all that it restores in memory.
    folder_bytes: 512 << 20,
    file_bytes: MAX_KEPT_BYTES,
    ignored_file_bytes: 1 << 20,
};
const MAX_NAMED_FILES: usize = 20;
/// Each saved checkpoint may leave copies that nothing needs.
const SWEEP_EVERY: u32 = 64;

pub(super) struct Folder {
    pub path: PathBuf,
    /// Those that have worked here.
    pub chats: Mutex<HashSet<ChatId>>,
    pub uncovered: Mutex<Option<Uncovered>>,
    /// Oldest first.
    calls: Mutex<Vec<Arc<Call>>>,
    /// Held for the whole of a checkpoint.
    seen: Mutex<Option<Seen>>,
}

struct Seen {
    baseline: Baseline,
    head: Option<String>,
    /// The last survey gave up, so nobody can say since when something differs.
    is_stale: bool,
    saved: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Phase {
    /// It claims nothing.
    Idle,
    /// A call waits for it, and what changes is its work.
    Attended,
    /// It runs on after its call. What changes until then is its work if it ends by itself.
    Lingering {
        until: Instant,
    },
    /// It is over, and the next checkpoint is its last.
    Owed,
    Closed,
}

pub(super) struct Call {
    pub watched: WatchedCall,
    pub chat: Option<Armed>,
    pub phase: Mutex<Phase>,
    pub found: Mutex<Found>,
}

/// What has been recorded for a call and not yet reported.
#[derive(Default)]
pub(super) struct Found {
    pub changes: Vec<i64>,
    pub provisional: Vec<i64>,
    pub pruned: usize,
    /// Another chat's command was running too.
    pub is_shared: bool,
    pub is_uncovered: bool,
}

impl Call {
    pub fn new(watched: WatchedCall, chat: Option<Armed>, phase: Phase) -> Self {
        Self {
            watched,
            chat,
            phase: Mutex::new(phase),
            found: Mutex::default(),
        }
    }

    fn names(&self, path: &str) -> bool {
        let words = (self.watched.command.iter()).flat_map(|command| {
            command.split(|c: char| c.is_whitespace() || "'\"<>;&|()=".contains(c))
        });
        (words.map(|word| word.trim_start_matches("./")))
            .any(|word| !word.is_empty() && Path::new(path).starts_with(word))
    }
}

impl Folder {
    pub fn new(path: &Path) -> Self {
        Self {
            path: path.to_owned(),
            chats: Mutex::default(),
            uncovered: Mutex::default(),
            calls: Mutex::default(),
            seen: Mutex::default(),
        }
    }

    pub fn enter(&self, call: Call) -> Arc<Call> {
        let call = Arc::new(call);
        self.calls.lock().push(call.clone());
        call
    }

    /// Drops the baseline from memory, unless a call needs it. No checkpoint is taken while the
    /// result lives.
    pub fn unload(&self) -> impl Sized {
        let mut seen = self.seen.lock();
        seen.take_if(|_| !self.is_watched());
        seen
    }

    pub fn is_watched(&self) -> bool {
        !self.calls_in(|_| true).is_empty()
    }

    fn calls_in(&self, is_wanted: impl Fn(Phase) -> bool) -> Vec<Arc<Call>> {
        let mut calls = self.calls.lock();
        calls.retain(|call| *call.phase.lock() != Phase::Closed);
        let wanted = calls.iter().filter(|call| is_wanted(*call.phase.lock()));
        wanted.cloned().collect()
    }

    /// The calls that may have made what differs now, the likeliest last.
    fn claimants(&self, due: Option<&Arc<Call>>) -> (Vec<Arc<Call>>, Stage) {
        let mut found = (
            self.calls_in(|phase| matches!(phase, Phase::Attended | Phase::Owed)),
            Stage::Made,
        );
        if found.0.is_empty() {
            let lingers =
                |phase| matches!(phase, Phase::Lingering { until } if Instant::now() < until);
            found = (self.calls_in(lingers), Stage::Provisional);
        }
        (found.0).sort_by_key(|call| due.is_some_and(|due| Arc::ptr_eq(call, due)));
        found
    }

    fn set_uncovered(&self, unkept: Option<Vec<String>>) {
        let named = unkept.iter().flatten().take(MAX_NAMED_FILES).cloned();
        let uncovered = Uncovered {
            folder: slashed(&self.path),
            max_entries: unkept.is_none().then_some(LIMITS.entries),
            files: named.collect(),
            count: unkept.as_ref().map_or(0, Vec::len),
        };
        *self.uncovered.lock() = (unkept.is_none() || uncovered.count > 0).then_some(uncovered);
    }
}

impl Checkpoints {
    /// Records what differs in `folder`, or at `only` some of its paths, as the work of the calls that
    /// were running. Then the call that is `due` enters its next phase.
    pub(super) fn checkpoint(
        &self,
        folder: &Folder,
        due: Option<(&Arc<Call>, Phase)>,
        only: Option<&[String]>,
    ) -> Result<()> {
        let mut guard = folder.seen.lock();
        let is_first = guard.is_none();
        let seen = match &mut *guard {
            Some(seen) => seen,
            None => guard.insert(Seen {
                baseline: self
                    .store
                    .transact(|store| Baseline::load(store, &folder.path))?,
                head: None,
                is_stale: false,
                saved: 0,
            }),
        };
        let (claimants, stage) = folder.claimants(due.map(|(call, _)| call));
        let terms = Terms {
            limits: LIMITS,
            excluded: &self.own,
            keeps_coverage: !claimants.is_empty(),
            only,
        };
        let storing = self.upkeep.storing();
        let survey = seen.baseline.survey(&*self.store, &terms)?;
        let is_blind = survey.is_none() || seen.is_stale;
        let is_too_large = survey.is_none();
        let survey = survey.unwrap_or_default();
        let head = only
            .is_none()
            .then(|| tabhand_checkpoints::head(&folder.path));
        let moved = Option::zip(seen.head.clone(), head.clone().flatten());
        let moved = moved
            .filter(|(from, to)| from != to)
            .map(|(from, to)| HeadMove { from, to });
        let recordings =
            self.recordings(folder, &survey, if is_blind { &[] } else { &claimants })?;

        let next_phase = |call: &Arc<Call>| match (due, *call.phase.lock()) {
            (Some((due, next)), _) if Arc::ptr_eq(due, call) => Some(next),
            (_, Phase::Owed) if only.is_none() => Some(Phase::Closed),
            _ => None,
        };
        let calls = folder.calls_in(|_| true).into_iter();
        let shifts = Vec::from_iter(calls.map(|call| (next_phase(&call), call)));
        let running = shifts.iter().rev().find(|(next, call)| {
            let phase = next.unwrap_or_else(|| *call.phase.lock());
            !is_too_large && matches!(phase, Phase::Attended | Phase::Owed)
        });
        let save = |store: &rusqlite::Transaction| {
            seen.baseline.save(store, &survey)?;
            watched::set(store, &folder.path, running.map(|(_, call)| &call.watched))?;
            let each = recordings.iter().map(|(call, recording)| {
                recording.save(store, &call.watched, stage, moved.as_ref())
            });
            each.collect::<Result<Vec<_>>>()
        };
        // A copy must be on the disk before a command can delete the original.
        let has_news = !survey.is_empty();
        let ids = if has_news {
            self.store.commit(save)?
        } else {
            self.store.commit_lazily(save)?
        };
        drop(storing);

        for (call, recording, id) in recordings
            .iter()
            .zip(ids)
            .map(|((call, each), id)| (call, each, id))
        {
            let mut found = call.found.lock();
            match stage {
                Stage::Provisional => found.provisional.push(id),
                Stage::Made | Stage::Pending => found.changes.push(id),
            }
            found.is_shared |= claimants
                .iter()
                .any(|other| other.watched.origin.chat != call.watched.origin.chat);
            found.pruned += self.upkeep.after_change(id, recording.bytes);
        }
        for call in claimants.iter().filter(|_| is_blind) {
            call.found.lock().is_uncovered = true;
        }
        for (next, call) in shifts {
            next.into_iter().for_each(|next| *call.phase.lock() = next);
        }
        seen.baseline.advance(survey);
        if let Some(head) = head {
            if has_news || is_first || is_blind {
                folder.set_uncovered((!is_too_large).then(|| seen.baseline.unkept()));
            }
            (seen.head, seen.is_stale) = (head, is_too_large);
        }
        seen.saved += u32::from(has_news);
        if has_news && seen.saved % SWEEP_EVERY == 1 {
            let swept = self.upkeep.sweep();
            swept.unwrap_or_else(|error| tracing::warn!("old copies of files remain: {error}"));
        }
        Ok(())
    }

    /// Of several calls, a path goes to one whose command names it, and else to the likeliest.
    fn recordings<'a>(
        &self,
        folder: &Folder,
        survey: &'a Survey,
        claimants: &[Arc<Call>],
    ) -> Result<Vec<(Arc<Call>, Recording<'a>)>> {
        let Some(likeliest) = claimants.len().checked_sub(1) else {
            return Ok(Vec::new());
        };
        let (writes, top) = (self.writes.lock().clone(), slashed(&folder.path));
        let is_written = |path: &str| {
            let whole = format!("{}/{path}", top.trim_end_matches('/'));
            writes.iter().any(|paths| paths.contains(&whole))
        };
        let mut shares = BTreeMap::<usize, Vec<&Difference>>::new();
        for difference in survey
            .differences
            .iter()
            .filter(|each| !is_written(&each.path))
        {
            let named = claimants
                .iter()
                .rposition(|call| likeliest > 0 && call.names(&difference.path));
            shares
                .entry(named.unwrap_or(likeliest))
                .or_default()
                .push(difference);
        }
        let each = shares.into_iter().map(|(index, differences)| {
            let call = claimants[index].clone();
            let recording = Recording::new(&self.store, &folder.path, &call.watched, differences)?;
            Ok((call, recording))
        });
        each.collect()
    }
}

//! Armed chats. `state/` decides; this module saves each decision before it is carried out.

mod effects;
mod git;
pub mod hooks;
pub mod images;
pub mod message;
mod opinion;
pub mod primer;
pub mod worktree;

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rusqlite::Transaction;
use tabhand_chats::Armed;
use tabhand_chats::machine::{self, World};
use tabhand_protocol::error::{Code, Error, Result};
use tabhand_protocol::wire::browser::{Standing, Topic};
use tabhand_protocol::wire::ids::{BrowserId, ChatId, MessageId, TabId};
use tabhand_protocol::wire::page::Sent;
use tabhand_protocol::wire::views::ChatView;
use tokio_util::sync::CancellationToken;

use crate::daemon::Daemon;
use crate::identity::Caller;
use crate::routes::relay;
use crate::store::{self, Store};

const STORE_RETRY: Duration = Duration::from_secs(2);
/// Requests of armed chats that can be waiting for their streams at once.
const MAX_UNACCEPTED: usize = 32;

pub struct Chats {
    world: Mutex<World>,
    started: Instant,
    runtime: tokio::runtime::Handle,
    signals: Mutex<HashMap<ChatId, Signals>>,
    /// What each browser was last told.
    standings: Mutex<HashMap<BrowserId, Standing>>,
    /// Texts for the record, until it is known which conversation took them.
    unaccepted: Mutex<VecDeque<(MessageId, String)>>,
    /// Why the last step could not be saved, if it could not.
    pub failure: Mutex<Option<Error>>,
}

/// Fired by the user, and then replaced: a call sees those that were current when it began.
#[derive(Clone, Default)]
pub struct Signals {
    /// Pause, Stop or Disarm.
    pub pause: CancellationToken,
    /// Stop or Disarm.
    pub stop: CancellationToken,
}

impl Chats {
    pub fn load(store: &Store) -> Result<Self> {
        let mut world = World::new(
            store.read(store::chats::all)?,
            Box::new(crate::random::name),
        );
        world.models = store.read(store::chats::models)?;
        Ok(Self {
            world: Mutex::new(world),
            started: Instant::now(),
            runtime: tokio::runtime::Handle::current(),
            signals: Mutex::default(),
            standings: Mutex::default(),
            unaccepted: Mutex::default(),
            failure: Mutex::default(),
        })
    }

    pub fn read<T>(&self, look: impl FnOnce(&World) -> T) -> T {
        look(&self.world.lock())
    }

    pub fn armed(&self, caller: &Caller) -> Result<Option<Armed>> {
        match caller.identity() {
            tabhand_protocol::identity::Identity::Unproven(_) => Ok(None),
            _ => self.read(|world| world.armed(caller.identity())),
        }
    }

    pub fn tabs_of(&self, browser: &BrowserId) -> Vec<TabId> {
        self.read(|world| world.tabs_of(browser))
    }

    pub fn views(&self) -> Vec<ChatView> {
        self.read(|world| {
            world
                .chats()
                .filter(|chat| chat.is_shown())
                .map(|chat| world.view(chat))
                .collect()
        })
    }

    pub fn signals(&self, chat: &ChatId) -> Signals {
        self.signals.lock().entry(chat.clone()).or_default().clone()
    }

    pub fn keep_until_accepted(&self, sent: &Sent) {
        let begins_turn = |chat: &machine::Chat| {
            chat.thread
                .turn
                .as_ref()
                .is_some_and(|turn| turn.message == sent.message)
        };
        if !sent.regenerate && self.read(|world| world.chats().any(begins_turn)) {
            let mut unaccepted = self.unaccepted.lock();
            unaccepted.truncate(MAX_UNACCEPTED);
            unaccepted.push_front((sent.message.clone(), sent.text.clone()));
        }
    }

    pub fn take_accepted(&self, message: &MessageId) -> Option<String> {
        let mut unaccepted = self.unaccepted.lock();
        let place = unaccepted.iter().position(|(id, _)| id == message)?;
        unaccepted.remove(place).map(|(_, text)| text)
    }
}

/// The chat, armed or not, one of whose conversations has an id that starts with `start`.
pub fn named(daemon: &Daemon, start: &str) -> Result<ChatId> {
    let listed = "`tabhand status` and `tabhand log` list chats";
    match daemon
        .store
        .read(|store| store::chats::named(store, start.trim()))?
        .as_slice()
    {
        [only] => Ok(only.clone()),
        [] => Err(Error::new(
            Code::NotFound,
            format!("no chat's id starts with {start:?}. {listed}."),
        )),
        several => Err(Error::invalid(format!(
            "{} chats' ids start with {start:?}. Give more of it; {listed}.",
            several.len()
        ))),
    }
}

/// The chat and its workers, armed or not.
pub fn team(daemon: &Daemon, chat: &ChatId) -> Result<Vec<ChatId>> {
    daemon.store.read(|store| store::chats::team(store, chat))
}

/// For a worker: its prime, and its own name in the team.
pub fn prime_of(daemon: &Daemon, chat: &ChatId) -> Option<(ChatId, String)> {
    daemon
        .chats
        .read(|world| world.as_armed(world.get(chat)?).ok()?.worker)
}

/// One step: `change`, all that follows from it, one transaction that `write` can add to, and
/// then the effects. If any part fails, none of it happened.
pub fn update_with<T>(
    daemon: &Arc<Daemon>,
    change: impl FnOnce(&mut World) -> Result<T>,
    write: impl FnOnce(&Transaction, &T) -> Result<()>,
) -> Result<T> {
    let chats = &daemon.chats;
    let config = daemon.config.load();
    let mut world = chats.world.lock();
    world.now = chats.started.elapsed();
    // While the file is broken, calls are refused, and their refusals must still be delivered.
    if let Ok(config) = config {
        world.configure(config);
    }
    let models = world.models.clone();
    let outcome = change(&mut world).inspect(|_| world.advance());
    let step = world.take_step();
    let saved = outcome.and_then(|value| {
        let differs = |(id, before): &(&ChatId, &Option<machine::Chat>)| {
            serde_json::to_vec(before).ok() != serde_json::to_vec(&world.get(id)).ok()
        };
        let changed: Vec<_> = step.before.iter().filter(differs).collect();
        let new_model = world.models.iter().any(|model| !models.contains(model));
        if changed.is_empty() && !new_model {
            return Ok(value);
        }
        let saved = daemon.store.commit(|store| {
            write(store, &value)?;
            for (id, before) in changed {
                store::chats::save(store, id, before.as_ref(), world.get(id))?;
            }
            if new_model {
                store::chats::save_models(store, &world.models)
            } else {
                Ok(())
            }
        });
        *chats.failure.lock() = saved.clone().err();
        saved.map(|()| value)
    });
    if saved.is_err() {
        world.roll_back(step.before);
        drop(world);
        // Stop must end a job even when that job has filled the disk.
        let interrupts = step
            .effects
            .into_iter()
            .filter(|effect| matches!(effect, machine::Effect::Interrupt { .. }));
        interrupts.for_each(|effect| effects::carry_out(daemon, effect));
        return saved;
    }
    let mut touched: Vec<_> = step
        .before
        .keys()
        .flat_map(|id| [Some(id), world.get(id).map(machine::Chat::lead)])
        .flatten()
        .cloned()
        .collect();
    drop(world);
    for effect in step.effects {
        effects::carry_out(daemon, effect);
    }
    touched.sort();
    touched.dedup();
    touched
        .iter()
        .for_each(|chat| daemon.browsers.changed(Topic::Chats, Some(chat)));
    hooks::publish_standing(daemon);
    saved
}

pub fn update<T>(daemon: &Arc<Daemon>, change: impl FnOnce(&mut World) -> Result<T>) -> Result<T> {
    update_with(daemon, change, |_, _| Ok(()))
}

/// For a change that cannot be refused.
pub fn apply<T>(daemon: &Arc<Daemon>, change: impl FnOnce(&mut World) -> T) -> Result<()> {
    update(daemon, |world| Ok(change(world))).map(drop)
}

/// Tries until the store takes it, as it will once the user has freed some disk.
pub async fn insist<T>(mut attempt: impl FnMut() -> Result<T>) -> T {
    let mut told = false;
    loop {
        match attempt() {
            Ok(value) => return value,
            Err(error) if !std::mem::replace(&mut told, true) => tracing::error!("{error}"),
            Err(_) => tokio::time::sleep(STORE_RETRY).await,
        }
    }
}

/// Accounts for what the last daemon left unfinished.
pub fn recover(daemon: &Arc<Daemon>) -> Result<()> {
    let mut abandoned = Vec::new();
    update_with(
        daemon,
        |world| Ok(world.recover()),
        |store, cut_off| {
            for (chat, message) in cut_off {
                abandoned.push((
                    chat.clone(),
                    message.clone(),
                    relay::batch::abandon(store, chat, message)?,
                ));
            }
            Ok(())
        },
    )?;
    for (chat, message, calls) in abandoned {
        calls.iter().for_each(|(call, output)| {
            crate::record::not_run(daemon, &chat, &message, call, output)
        });
    }
    Ok(())
}

pub fn tick(daemon: &Arc<Daemon>) {
    // A failure shows in `status`, and the next tick tries again.
    let _ = apply(daemon, |_| ());
}

pub fn pause_all(daemon: &Arc<Daemon>) -> Result<()> {
    apply(daemon, World::pause_all)
}

pub fn browser_paired(daemon: &Arc<Daemon>, browser: &BrowserId, tabs: &[TabId]) {
    daemon.chats.standings.lock().remove(browser);
    hooks::log_failure(apply(daemon, |world| world.browser_paired(browser, tabs)));
    daemon.browsers.changed(Topic::Chats, None);
}

pub fn browser_left(daemon: &Arc<Daemon>, browser: &BrowserId) {
    hooks::log_failure(apply(daemon, |world| world.browser_left(browser)));
    daemon.browsers.changed(Topic::Chats, None);
}

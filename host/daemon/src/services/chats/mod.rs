//! Armed chats. The machine decides; this service saves each decision before it is carried out.

mod hooks;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rusqlite::Transaction;
use tabhand_chats::Armed;
use tabhand_chats::machine::{self, Effect, World};
use tabhand_protocol::error::{Code, Error, Result};
use tabhand_protocol::event::Event;
use tabhand_protocol::identity::Identity;
use tabhand_protocol::wire::ids::{BrowserId, ChatId, TabId};
use tabhand_protocol::wire::views::ChatView;
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

use crate::config_file::ConfigFile;
use crate::services::events::{Events, Watch};
use crate::store::{self, Store};

const STORE_RETRY: Duration = Duration::from_secs(2);

pub struct Chats {
    config: Arc<ConfigFile>,
    store: Arc<Store>,
    events: Events,
    orders: mpsc::UnboundedSender<Order>,
    world: Mutex<World>,
    started: Instant,
    signals: Mutex<HashMap<ChatId, Signals>>,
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

/// An effect for the relay to carry out.
pub struct Order {
    pub effect: Effect,
    /// For a reply's calls, the signals that were current when the machine decided to run them.
    pub signals: Signals,
}

/// The machine has only a few effects open for each chat, which is what bounds this channel.
pub type Orders = mpsc::UnboundedReceiver<Order>;

impl Chats {
    /// Also gives the channel on which the machine's effects leave.
    pub fn load(
        config: Arc<ConfigFile>,
        store: Arc<Store>,
        events: Events,
    ) -> Result<(Self, Orders)> {
        let mut world = World::new(
            store.read(store::chats::all)?,
            Box::new(crate::random::name),
        );
        world.models = store.read(store::chats::models)?;
        let (orders, unread) = mpsc::unbounded_channel();
        let chats = Self {
            config,
            store,
            events,
            orders,
            world: Mutex::new(world),
            started: Instant::now(),
            signals: Mutex::default(),
            failure: Mutex::default(),
        };
        Ok((chats, unread))
    }

    pub fn read<T>(&self, look: impl FnOnce(&World) -> T) -> T {
        look(&self.world.lock())
    }

    pub fn armed(&self, caller: &Identity) -> Result<Option<Armed>> {
        match caller {
            Identity::Unproven(_) => Ok(None),
            _ => self.read(|world| world.armed(caller)),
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

    /// The chat, armed or not, one of whose conversations has an id that starts with `start`.
    pub fn named(&self, start: &str) -> Result<ChatId> {
        let listed = "`tabhand status` and `tabhand log` list chats";
        match self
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
    pub fn team(&self, chat: &ChatId) -> Result<Vec<ChatId>> {
        self.store.read(|store| store::chats::team(store, chat))
    }

    /// For a worker: its prime, and its own name in the team.
    pub fn prime_of(&self, chat: &ChatId) -> Option<(ChatId, String)> {
        self.read(|world| world.as_armed(world.get(chat)?).ok()?.worker)
    }

    /// One step: `change`, all that follows from it, one transaction that `write` can add to, and
    /// then the effects. If any part fails, none of it happened.
    pub fn update_with<T>(
        &self,
        change: impl FnOnce(&mut World) -> Result<T>,
        write: impl FnOnce(&Transaction, &T) -> Result<()>,
    ) -> Result<T> {
        let config = self.config.load();
        let mut world = self.world.lock();
        world.now = self.started.elapsed();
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
            let saved = self.store.commit(|store| {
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
            *self.failure.lock() = saved.clone().err();
            saved.map(|()| value)
        });
        if saved.is_err() {
            world.roll_back(step.before);
            drop(world);
            // Stop must end a job even when that job has filled the disk.
            let interrupts = step
                .effects
                .into_iter()
                .filter(|effect| matches!(effect, Effect::Interrupt { .. }));
            interrupts.for_each(|effect| self.hand_on(effect));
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
            self.hand_on(effect);
        }
        touched.sort();
        touched.dedup();
        self.events
            .publish(Event::ChatsStepped { changed: touched });
        saved
    }

    pub fn update<T>(&self, change: impl FnOnce(&mut World) -> Result<T>) -> Result<T> {
        self.update_with(change, |_, _| Ok(()))
    }

    /// For a change that cannot be refused.
    pub fn apply<T>(&self, change: impl FnOnce(&mut World) -> T) -> Result<()> {
        self.update(|world| Ok(change(world))).map(drop)
    }

    pub fn tick(&self) {
        // A failure shows in `status`, and the next tick tries again.
        let _ = self.apply(|_| ());
    }

    pub fn pause_all(&self) -> Result<()> {
        self.apply(World::pause_all)
    }

    pub fn browser_paired(&self, browser: &BrowserId, tabs: &[TabId]) {
        hooks::log_failure(self.apply(|world| world.browser_paired(browser, tabs)));
        self.events.publish(Event::BrowserPaired {
            browser: browser.clone(),
        });
    }

    pub fn browser_left(&self, browser: &BrowserId) {
        hooks::log_failure(self.apply(|world| world.browser_left(browser)));
        self.events.publish(Event::BrowserLeft {
            browser: browser.clone(),
        });
    }

    /// Wakes its holder after each step that changed a chat.
    pub fn watch(&self) -> Arc<Watch> {
        self.events
            .watch(|event| matches!(event, Event::ChatsStepped { changed } if !changed.is_empty()))
    }
    fn hand_on(&self, effect: Effect) {
        let signals = match effect {
            // These take effect before the step's caller is answered, so they do not wait in the channel.
            Effect::Interrupt { chat, stop } => return self.interrupt(chat, stop),
            Effect::Alert { chat, kind } => {
                return self.events.publish(Event::ChatAlerted { chat, kind });
            }
            Effect::Run { ref chat, .. } => self.signals(chat),
            _ => Signals::default(),
        };
        // The channel closes only as the daemon exits, and the next one asks again for what was cut off.
        let _ = self.orders.send(Order { effect, signals });
    }

    fn interrupt(&self, chat: ChatId, stop: bool) {
        let mut all = self.signals.lock();
        if let Some(signals) = all.get_mut(&chat) {
            std::mem::take(&mut signals.pause).cancel();
        }
        if stop {
            all.remove(&chat).inspect(|signals| signals.stop.cancel());
            drop(all);
            self.events.publish(Event::ChatStopped { chat });
        }
    }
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

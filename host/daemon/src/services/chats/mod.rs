//! Armed chats. The machine decides; this service saves each decision before it is carried out.

mod hooks;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tabhand_chats::Armed;
use tabhand_chats::machine::{Answer, Effect, Input, Moment, World, Write};
use tabhand_protocol::config::Config;
use tabhand_protocol::error::{Code, Error, Result};
use tabhand_protocol::event::Event;
use tabhand_protocol::identity::Identity;
use tabhand_protocol::wire::ids::{BrowserId, ChatId, ConversationId, TabId};
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

use crate::config_file::ConfigFile;
use crate::services::events::{Events, Watch};
use crate::store::chats::AbandonedCall;
use crate::store::{self, Store};

const STORE_RETRY: Duration = Duration::from_secs(2);

pub struct Chats {
    config: Arc<ConfigFile>,
    store: Arc<Store>,
    events: Events,
    orders: mpsc::UnboundedSender<Order>,
    world: Mutex<World>,
    /// The stored chats that could not be read.
    set_aside: Vec<ChatId>,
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
    /// Send results now.
    pub hurry: CancellationToken,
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
        let (stored, set_aside) = store.read(store::chats::load)?;
        let models = store.read(store::chats::models)?;
        let world = World::new(stored, models, Box::new(crate::random::name));
        let (orders, unread) = mpsc::unbounded_channel();
        let chats = Self {
            config,
            store,
            events,
            orders,
            world: Mutex::new(world),
            set_aside,
            started: Instant::now(),
            signals: Mutex::default(),
            failure: Mutex::default(),
        };
        Ok((chats, unread))
    }

    pub fn read<T>(&self, look: impl FnOnce(&World) -> T) -> T {
        look(&self.world.lock())
    }

    /// The last valid settings, which the chats keep to while `config.toml` is broken.
    pub fn settings(&self) -> Arc<Config> {
        self.read(|world| world.config().clone())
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

    /// The conversations whose stored chats could not be read, until the user arms them again.
    pub fn set_aside(&self) -> Result<Vec<ConversationId>> {
        let of = |chat| {
            self.store
                .read(|store| store::chats::own_conversation(store, chat))
        };
        self.set_aside
            .iter()
            .filter_map(|chat| of(chat).transpose())
            .collect()
    }

    pub fn signals(&self, chat: &ChatId) -> Signals {
        self.signals.lock().entry(chat.clone()).or_default().clone()
    }

    /// Makes the calls that are running wait no longer for their commands.
    pub fn hurry(&self, chat: &ChatId) {
        if let Some(signals) = self.signals.lock().get_mut(chat) {
            std::mem::take(&mut signals.hurry).cancel();
        }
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

    /// Takes one step of the machine: saves it, and then hands on its effects and tells of it.
    pub fn handle(&self, input: Input) -> Result<Answer> {
        let config = self.config.load().ok();
        let is_tick = matches!(input, Input::Tick);
        let (kind, chat) = input.label();
        let chat = chat.map(ChatId::to_string);
        let mut events = Vec::new();
        let mut world = self.world.lock();
        let now = self.started.elapsed();
        let step = world.handle(Moment { now, config }, input, |commit| {
            let saved = self
                .store
                .commit(|store| store::chats::commit(store, commit));
            *self.failure.lock() = saved.as_ref().err().cloned();
            events.extend(saved?.into_iter().map(AbandonedCall::into_event));
            events.extend(commit.writes.iter().filter_map(event_of));
            Ok(())
        });
        drop(world);
        if !is_tick || !step.effects.is_empty() {
            let outcome = match &step.answer {
                Ok(Answer::Ignored(why)) => format!("ignored ({why:?})"),
                Ok(_) => "taken".to_owned(),
                Err(error) => format!("refused ({:?})", error.code),
            };
            let effects = Vec::from_iter(step.effects.iter().map(<&str>::from));
            tracing::debug!(chat, ?effects, "{kind} {outcome}");
        }
        step.effects
            .into_iter()
            .for_each(|effect| self.hand_on(effect));
        if step.answer.is_ok() {
            events.push(Event::ChatsStepped {
                changed: step.touched,
            });
            events
                .into_iter()
                .for_each(|event| self.events.publish(event));
        }
        step.answer
    }

    pub fn tick(&self) {
        // A failure shows in `status`, and the next tick tries again.
        let _ = self.handle(Input::Tick);
    }

    pub fn browser_paired(&self, browser: &BrowserId, tabs: &[TabId]) {
        let (browser, tabs) = (browser.clone(), tabs.to_vec());
        self.handle_or_log(Input::BrowserPaired {
            browser: browser.clone(),
            tabs,
        });
        self.events.publish(Event::BrowserPaired { browser });
    }

    pub fn browser_left(&self, browser: &BrowserId) {
        let browser = browser.clone();
        self.handle_or_log(Input::BrowserLeft {
            browser: browser.clone(),
        });
        self.events.publish(Event::BrowserLeft { browser });
    }

    fn handle_or_log(&self, input: Input) {
        if let Err(error) = self.handle(input) {
            tracing::error!("{error}");
        }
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

impl AbandonedCall {
    fn into_event(self) -> Event {
        Event::CallNotRun {
            chat: self.chat,
            message: self.message,
            call: self.call,
            output: Box::new(self.output),
        }
    }
}

fn event_of(write: &Write) -> Option<Event> {
    match write {
        Write::EnterCalls { chat, .. }
        | Write::ReleaseCalls { chat, .. }
        | Write::FinishCalls { chat, .. } => Some(Event::CallsAdvanced { chat: chat.clone() }),
        Write::AbandonCalls { .. } | Write::KeepPictures { .. } | Write::BarConversation { .. } => {
            None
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

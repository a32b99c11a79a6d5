//! Drives the state machine through random schedules: teams at work and hand-offs, while the
//! daemon crashes and tabs reload, close and restart. `SIMULATION_SEED=N` replays one, aloud.

mod browser;
mod checks;
mod store;
mod timing;

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use tabhand_protocol::call::Call;
use tabhand_protocol::config::Config;
use tabhand_protocol::error::Result;
use tabhand_protocol::identity::Identity;
use tabhand_protocol::wire::ids::{ChatId, ConversationId, DeliveryId, MessageId, TabId};
use tabhand_protocol::wire::page::{PageEvent, Reply, SendOutcome};
use tabhand_protocol::wire::views::{Activity, Mode};

use super::*;
use browser::{Browser, browser_id};
use store::Store;

const SCHEDULES: u64 = 1000;
const FAULTY_STEPS: usize = 90;
const SETTLING_STEPS: usize = 3000;
const CALLS: &str = "calls";

/// Work that the runtime has in hand, and that a crash loses.
#[derive(Debug)]
enum Task {
    Effect(Effect),
    Opened(ChatId, TabId),
    SendEnded(ChatId, DeliveryId, Option<SendOutcome>),
    BatchEnded(ChatId, MessageId),
}

struct Simulation {
    random: fastrand::Rng,
    now: Duration,
    config: Arc<Config>,
    world: World,
    store: Store,
    browser: Browser,
    tasks: Vec<Task>,
    aloud: bool,
    faulty: bool,
    /// The replies whose calls were started.
    started: BTreeSet<MessageId>,
    /// Each letter and report that was accepted, and the chat that it is for.
    posted: Vec<(String, ChatId)>,
}

fn world_of(store: &Store, seed: u64) -> World {
    let mut random = fastrand::Rng::with_seed(seed);
    World::new(
        store.chats(),
        store.models.clone(),
        Box::new(move |length| (0..length).map(|_| random.digit(36)).collect()),
    )
}

impl Simulation {
    fn new(seed: u64, aloud: bool) -> Self {
        let mut simulation = Self {
            random: fastrand::Rng::with_seed(seed),
            now: Duration::ZERO,
            config: Arc::default(),
            world: world_of(&Store::default(), !seed),
            store: Store::default(),
            browser: Browser::default(),
            tasks: Vec::new(),
            aloud,
            faulty: true,
            started: BTreeSet::new(),
            posted: Vec::new(),
        };
        simulation.pair();
        for _ in 0..1 + usize::from(seed.is_multiple_of(4)) {
            let arming = Arming {
                folder: "/project".into(),
                mode: Mode::Auto,
                relay: true,
            };
            let start = Start {
                arming,
                task: "task".into(),
                model: None,
                goal: None,
                browser: None,
            };
            simulation.step(Input::Start(start)).unwrap();
        }
        simulation
    }

    fn say(&self, what: impl std::fmt::Debug) {
        if self.aloud {
            println!("{:?} {what:?}", self.now);
        }
    }

    fn step(&mut self, input: Input) -> Result<Answer> {
        let moment = Moment {
            now: self.now,
            config: Some(self.config.clone()),
        };
        let step = self.world.handle(moment, input, |commit| {
            self.store.save(commit);
            Ok(())
        });
        self.tasks
            .extend(step.effects.into_iter().map(Task::Effect));
        self.check_always();
        step.answer
    }

    /// Hands in what the machine never refuses.
    fn report(&mut self, input: Input) {
        self.step(input).unwrap();
    }

    fn primes(&self) -> Vec<ChatId> {
        self.world.all_ids(Chat::is_prime)
    }

    fn pair(&mut self) {
        let tabs: Vec<_> = self.browser.tabs.keys().copied().collect();
        self.report(Input::BrowserPaired {
            browser: browser_id(),
            tabs: tabs.clone(),
        });
        tabs.into_iter().for_each(|tab| self.browser.show(tab));
    }

    fn crash(&mut self) {
        self.say("the daemon crashes");
        self.world = world_of(&self.store, self.random.u64(..));
        self.now = Duration::ZERO;
        self.tasks.clear();
        self.report(Input::Restarted);
        self.pair();
    }

    fn close(&mut self, tab: TabId) {
        if self.browser.tabs.remove(&tab).is_some() {
            self.report(Input::PageGone {
                browser: browser_id(),
                tab,
                document: None,
            });
        }
    }

    fn fault(&mut self) {
        let tab = self
            .random
            .choice(self.browser.tabs.keys().copied().collect::<Vec<_>>());
        let kind = self.random.u8(..8);
        self.say(("fault", kind, tab));
        match (kind, tab) {
            (0..=2, _) => self.crash(),
            (3 | 4, Some(tab)) => self.reload(tab),
            (5, Some(tab)) => self.close(tab),
            (6, _) => {
                self.browser.tabs.clear();
                self.report(Input::BrowserLeft {
                    browser: browser_id(),
                });
                self.pair();
            }
            _ => {
                let prime = self.random.choice(self.primes());
                prime.map(|prime| self.step(Input::User(prime, UserAction::Compact)));
            }
        }
    }

    fn reload(&mut self, id: TabId) {
        let tab = self.browser.tabs.remove(&id).unwrap();
        self.report(Input::PageGone {
            browser: browser_id(),
            tab: id,
            document: Some(tab.page.document().clone()),
        });
        self.browser.load(id, tab.key, tab.shows);
    }

    fn report_event(&mut self, id: TabId) {
        let tab = self.browser.tabs.get_mut(&id).unwrap();
        let (page, event) = (tab.page.clone(), tab.events[0].clone());
        // Now and then an acknowledgement is lost, and the event comes again.
        if !self.faulty || self.random.u8(..12) > 0 {
            tab.events.pop_front();
        }
        self.say((id, &event));
        let (conversation, reply) = match &event {
            PageEvent::Reply {
                conversation,
                reply,
            } => (Some(conversation.clone()), Some(reply.clone())),
            PageEvent::History(history) => {
                (Some(history.conversation.clone()), history.reply.clone())
            }
            _ => (None, None),
        };
        let found = reply
            .as_ref()
            .map(|reply| self.find_calls(reply))
            .unwrap_or_default();
        let last_report = |world: &World| {
            let worker = world.in_conversation(conversation.as_ref()?)?.worker()?;
            Some((worker.report.clone()?, worker.prime.clone()))
        };
        let before = last_report(&self.world);
        self.report(Input::Page { page, event, found });
        let is_reply = |text: &String| reply.as_ref().is_some_and(|reply| reply.text == *text);
        let after = last_report(&self.world);
        if after != before {
            self.posted.extend(after.filter(|(text, _)| is_reply(text)));
        }
    }

    fn find_calls(&self, reply: &Reply) -> FoundCalls {
        let call = Call {
            tool: "agents".into(),
            arguments: Default::default(),
        };
        let calls = (reply.text == CALLS).then_some(WrittenCall { call, fault: None });
        FoundCalls {
            calls: calls.into_iter().collect(),
            ran: (reply.message.as_ref())
                .is_some_and(|message| self.store.journal.contains(message)),
        }
    }

    fn unique_text(&mut self) -> String {
        format!("<{}>", self.browser.fresh())
    }

    /// What a model might ask of `agents`. Refusals are part of the game.
    fn call_agents(&mut self, chat: &ChatId, caller: &Identity) {
        if !matches!(self.world.armed(caller), Ok(Some(armed)) if armed.id == *chat) {
            return;
        }
        let (text, lead) = (
            self.unique_text(),
            self.world.known(chat).unwrap().lead().clone(),
        );
        let workers: Vec<_> = self
            .world
            .workers_of(chat)
            .into_iter()
            .map(|(chat, worker)| (worker.name(), chat.id.clone()))
            .collect();
        let addressee = if lead == *chat {
            self.random.choice(workers)
        } else {
            Some((PRIME.to_owned(), lead.clone()))
        };
        match (self.random.u8(..3), addressee) {
            (0, _) if lead != *chat => {
                let finish = ToolAction::Finish(text.clone());
                if let Ok(Answer::Done) = self.step(Input::Tool(chat.clone(), finish)) {
                    self.posted.push((text, lead));
                }
            }
            (1 | 2, Some((to, addressee))) => {
                let post = ToolAction::Post(vec![Letter {
                    to,
                    text: text.clone(),
                }]);
                if self.step(Input::Tool(chat.clone(), post)).is_ok() {
                    self.posted.push((text, addressee));
                }
            }
            _ => {
                let tasks: Vec<_> = (0..self.random.usize(1..=2))
                    .map(|_| self.unique_text())
                    .collect();
                let hire = |task: &String| Hire {
                    assignment: task.clone(),
                    label: None,
                    launch: Launch::default(),
                    worktree: None,
                };
                let request = format!("request {}", self.random.u8(..3));
                let spawn = ToolAction::Spawn {
                    request,
                    hires: tasks.iter().map(hire).collect(),
                };
                if let Ok(Answer::Workers(hired)) = self.step(Input::Tool(chat.clone(), spawn)) {
                    self.posted.extend(tasks.into_iter().zip(hired));
                }
            }
        }
    }

    fn carry_out(&mut self, effect: Effect) -> Option<Task> {
        match effect {
            Effect::OpenTab { chat, order, .. } => {
                let shows = order
                    .url
                    .split_once("/c/")
                    .map(|(_, id)| ConversationId(id.into()));
                Some(Task::Opened(
                    chat,
                    self.browser.open(Some(order.key), shows),
                ))
            }
            Effect::CloseTab { tab, .. } => {
                self.close(tab);
                None
            }
            Effect::Send {
                chat,
                delivery,
                page,
            } => {
                let (state, pending) = self.world.pending(&chat, &delivery)?;
                let items = state
                    .outbox
                    .iter()
                    .filter(|item| pending.items.contains(&item.id));
                let text = format!(
                    "{delivery} {:?}",
                    items.map(|item| &item.content).collect::<Vec<_>>()
                );
                let owner = if matches!(state.role, Role::Successor { .. }) {
                    state.lead()
                } else {
                    &chat
                };
                let outcome = self
                    .browser
                    .send(owner, &page, &delivery, &state.place(), text);
                Some(Task::SendEnded(chat, delivery, outcome))
            }
            Effect::Run {
                chat,
                message,
                caller,
                ..
            } => {
                assert!(
                    self.started.insert(message.clone()),
                    "a reply's calls were started twice"
                );
                assert!(
                    self.store.journal.contains(&message),
                    "calls were started that are not in the journal"
                );
                self.call_agents(&chat, &caller);
                Some(Task::BatchEnded(chat, message))
            }
            Effect::BriefFromRecord { chat } => {
                self.report(Input::Done(chat, Finished::Briefed("brief".into())));
                None
            }
            _ => None,
        }
    }

    fn finish_task(&mut self, index: usize) {
        let task = self.tasks.swap_remove(index);
        self.say(&task);
        let (chat, finished) = match task {
            Task::Effect(effect) => {
                let next = self.carry_out(effect);
                return self.tasks.extend(next);
            }
            Task::Opened(chat, tab) => (
                chat,
                Finished::TabOpened {
                    browser: browser_id(),
                    tab: Some(tab),
                },
            ),
            Task::SendEnded(chat, delivery, outcome) => {
                (chat, Finished::SendEnded { delivery, outcome })
            }
            Task::BatchEnded(chat, message) => {
                let end = BatchEnd {
                    message,
                    last: None,
                    any_malformed: false,
                    any_started: true,
                    any_ran: true,
                    any_changed: false,
                };
                (chat, Finished::BatchEnded(end))
            }
        };
        self.report(Input::Done(chat, finished));
    }

    /// Does one of the things that can happen now. False if there is none.
    fn progress(&mut self) -> bool {
        let tabs: Vec<_> = self
            .browser
            .tabs
            .iter()
            .filter(|(_, tab)| !tab.events.is_empty())
            .map(|(id, _)| *id)
            .collect();
        let answering: Vec<_> = self
            .browser
            .conversations
            .iter()
            .filter(|(_, one)| one.is_answering())
            .map(|(id, _)| id.clone())
            .collect();
        let Some(choice) = self
            .random
            .choice(0..self.tasks.len() + tabs.len() + answering.len())
        else {
            return false;
        };
        match choice.checked_sub(self.tasks.len()) {
            None => self.finish_task(choice),
            Some(tab) if tab < tabs.len() => self.report_event(tabs[tab]),
            Some(other) => {
                let conversation = &answering[other - tabs.len()];
                let first = self.browser.conversations.len() == 1;
                let text = if self.faulty && (first || self.random.u8(..3) > 0) {
                    CALLS.into()
                } else {
                    self.unique_text()
                };
                self.browser.answer(conversation, text);
            }
        }
        true
    }

    fn wait(&mut self, time: Duration) {
        self.now += time;
        self.report(Input::Tick);
    }

    /// What a user does when the badge asks for them. Gives whether any chat is still unsettled.
    fn attend(&mut self) -> bool {
        let mut unsettled = false;
        for id in self.primes() {
            let Some(chat) = self.world.get(&id).cloned() else {
                continue;
            };
            let activity = self.world.activity(&chat);
            unsettled |= activity != Activity::Idle || self.world.team_is_busy(&id);
            match (&chat.conversation, activity) {
                (Some(own), _) if self.browser.showing(own).is_empty() => {
                    _ = self.browser.open(None, Some(own.clone()))
                }
                (Some(own), Activity::Unconfirmed) => self.reload(self.browser.showing(own)[0]),
                (None, Activity::Unconfirmed) => self.report(Input::User(id, UserAction::Skip)),
                (_, Activity::Paused { .. }) => self.report(Input::User(id, UserAction::Continue)),
                _ => {}
            }
        }
        unsettled
    }

    fn run(mut self) -> Self {
        for _ in 0..FAULTY_STEPS {
            match self.random.u8(..40) {
                0..=1 => self.fault(),
                2 => self.wait(Duration::from_millis(400)),
                _ if self.progress() => {}
                _ => {
                    self.attend();
                    self.wait(Duration::from_millis(2200));
                }
            }
        }
        self.faulty = false;
        for _ in 0..SETTLING_STEPS {
            if !self.progress() {
                if !self.attend() && !self.progress() {
                    self.check_at_rest();
                    return self;
                }
                self.wait(Duration::from_secs(4));
            }
        }
        panic!(
            "it never came to rest: {:#?}",
            Vec::from_iter(self.world.all_chats())
        );
    }
}

fn run_seeds(seeds: impl Iterator<Item = u64>) {
    if let Ok(seed) = std::env::var("SIMULATION_SEED") {
        return drop(Simulation::new(seed.parse().unwrap(), true).run());
    }
    let (mut schedules, mut letters, mut handoffs) = (0, 0, 0);
    for seed in seeds {
        let outcome = std::panic::catch_unwind(|| Simulation::new(seed, false).run());
        let done = outcome.unwrap_or_else(|_| panic!("replay this with SIMULATION_SEED={seed}"));
        schedules += 1;
        letters += done.posted.len();
        handoffs += done
            .world
            .all_chats()
            .filter(|chat| matches!(chat.role, Role::Superseded { .. }))
            .count();
    }
    println!("{schedules} schedules, {letters} letters and reports, {handoffs} hand-offs");
    assert!(
        letters > 2 * schedules && handoffs > schedules / 20,
        "the schedules reach too little"
    );
}

// Two tests, so that two cores share the work.
#[test]
fn even_schedules_keep_every_slot_binding_and_message_right() {
    run_seeds((0..SCHEDULES).step_by(2));
}

#[test]
fn odd_schedules_keep_every_slot_binding_and_message_right() {
    run_seeds((1..SCHEDULES).step_by(2));
}

//! Drives the state machine through random schedules: teams at work and hand-offs, while the
//! daemon crashes and tabs reload, close and restart. `SIMULATION_SEED=N` replays one, aloud.

mod browser;
mod checks;
mod timing;

use std::collections::BTreeSet;
use std::time::Duration;

use tabhand_protocol::wire::page::{PageEvent, Reply, SendOutcome};
use tabhand_protocol::wire::views::{Activity, Mode};

use super::*;
use browser::{Browser, browser_id};

const SCHEDULES: u64 = 10_000;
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
    world: World,
    browser: Browser,
    tasks: Vec<Task>,
    aloud: bool,
    faulty: bool,
    /// Replies entered in the journal, and those whose calls were started.
    journal: BTreeSet<MessageId>,
    started: BTreeSet<MessageId>,
    /// Each letter and report that was accepted, and the chat that it is for.
    posted: Vec<(String, ChatId)>,
}

fn world_of(chats: Vec<Chat>, seed: u64) -> World {
    let mut random = fastrand::Rng::with_seed(seed);
    World::new(
        chats,
        Box::new(move |length| (0..length).map(|_| random.digit(36)).collect()),
    )
}

impl Simulation {
    fn new(seed: u64, aloud: bool) -> Self {
        let mut simulation = Self {
            random: fastrand::Rng::with_seed(seed),
            world: world_of(Vec::new(), !seed),
            browser: Browser::default(),
            tasks: Vec::new(),
            aloud,
            faulty: true,
            journal: BTreeSet::new(),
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
            simulation.step(|world| world.start(start)).unwrap();
        }
        simulation
    }

    fn say(&self, what: impl std::fmt::Debug) {
        if self.aloud {
            println!("{:?} {what:?}", self.world.now);
        }
    }

    fn step<T>(&mut self, change: impl FnOnce(&mut World) -> T) -> T {
        let value = change(&mut self.world);
        self.world.advance();
        self.tasks
            .extend(self.world.take_step().effects.into_iter().map(Task::Effect));
        self.check_always();
        value
    }

    fn pair(&mut self) {
        let tabs: Vec<_> = self.browser.tabs.keys().copied().collect();
        self.step(|world| world.browser_paired(&browser_id(), &tabs));
        tabs.into_iter().for_each(|tab| self.browser.show(tab));
    }

    fn crash(&mut self) {
        self.say("the daemon crashes");
        let stored = serde_json::to_string(&self.world.chats().collect::<Vec<_>>()).unwrap();
        self.world = world_of(serde_json::from_str(&stored).unwrap(), self.random.u64(..));
        self.tasks.clear();
        self.step(World::recover);
        self.pair();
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
            (5, Some(tab)) => {
                self.browser.tabs.remove(&tab);
                self.step(|world| world.page_gone(&browser_id(), tab, None));
            }
            (6, _) => {
                self.browser.tabs.clear();
                self.step(|world| world.browser_left(&browser_id()));
                self.pair();
            }
            _ => {
                let prime = self.random.choice(self.world.ids_where(Chat::is_prime));
                prime.map(|prime| self.step(|world| world.compact(&prime)));
            }
        }
    }

    fn reload(&mut self, id: TabId) {
        let tab = self.browser.tabs.remove(&id).unwrap();
        self.step(|world| world.page_gone(&browser_id(), id, Some(tab.page.document())));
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
        match event {
            PageEvent::Shown(state) => self.step(|world| world.shown(&page, state)),
            PageEvent::Sent(sent) => _ = self.step(|world| world.sent(&page, &sent)),
            PageEvent::Accepted {
                message,
                conversation,
            } => _ = self.step(|world| world.accepted(&page, &message, &conversation)),
            PageEvent::Reply {
                conversation,
                reply,
            } => self.hear(&page, &conversation, &reply),
            PageEvent::History(history) => {
                self.step(|world| world.history(&page, &history));
                history
                    .reply
                    .iter()
                    .for_each(|reply| self.hear(&page, &history.conversation, reply));
            }
            other => panic!("the model of the page never reports {other:?}"),
        }
    }

    fn hear(&mut self, page: &Attested, conversation: &ConversationId, reply: &Reply) {
        let message = reply.message.clone().unwrap();
        let tools = if reply.text == CALLS {
            vec!["agents".into()]
        } else {
            Vec::new()
        };
        let heard = Heard {
            reply,
            tools,
            ran: self.journal.contains(&message),
        };
        let last_report = |world: &World| {
            world
                .in_conversation(conversation)?
                .worker()
                .map(|worker| (worker.report.clone(), worker.prime.clone()))
        };
        let before = last_report(&self.world);
        if self.step(|world| world.replied(page, conversation, heard)) == Some(Taken::Run) {
            assert!(self.journal.insert(message), "a reply was journalled twice");
        }
        match last_report(&self.world) {
            after if after == before => {}
            Some((Some(report), prime)) if report == reply.text => {
                self.posted.push((report, prime))
            }
            _ => {}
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
        let (text, lead) = (self.unique_text(), self.world.chats[chat].lead().clone());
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
                if self.step(|world| world.finish(chat, &text)) == Ok(false) {
                    self.posted.push((text, lead));
                }
            }
            (1 | 2, Some((to, addressee))) => {
                if self
                    .step(|world| {
                        world.post(
                            chat,
                            vec![Letter {
                                to,
                                text: text.clone(),
                            }],
                        )
                    })
                    .is_ok()
                {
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
                if let Ok((hired, false)) =
                    self.step(|world| world.spawn(chat, &request, tasks.iter().map(hire).collect()))
                {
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
            Effect::CloseTab { browser, tab } => {
                self.browser.tabs.remove(&tab)?;
                self.step(|world| world.page_gone(&browser, tab, None));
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
                self.call_agents(&chat, &caller);
                Some(Task::BatchEnded(chat, message))
            }
            Effect::BriefFromRecord { chat } => self
                .step(|world| world.briefed(&chat, "brief".into()))
                .and(None),
            _ => None,
        }
    }

    fn finish_task(&mut self, index: usize) {
        let task = self.tasks.swap_remove(index);
        self.say(&task);
        match task {
            Task::Effect(effect) => {
                let next = self.carry_out(effect);
                self.tasks.extend(next);
            }
            Task::Opened(chat, tab) => {
                self.step(|world| world.tab_opened(&chat, &browser_id(), Some(tab)))
            }
            Task::SendEnded(chat, delivery, outcome) => {
                _ = self.step(|world| world.send_ended(&chat, &delivery, outcome))
            }
            Task::BatchEnded(chat, message) => {
                _ = self.step(|world| world.batch_ended(&chat, &message, false))
            }
        }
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
        self.world.now += time;
        self.step(|_| ());
    }

    /// What a user does when the badge asks for them. Gives whether any chat is still unsettled.
    fn attend(&mut self) -> bool {
        let mut unsettled = false;
        for id in self.world.ids_where(Chat::is_prime) {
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
                (None, Activity::Unconfirmed) => self.step(|world| world.skip(&id)).unwrap(),
                (_, Activity::Paused { .. }) => _ = self.step(|world| world.resume(&id)),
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
        panic!("it never came to rest: {:#?}", self.world.chats);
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
            .chats()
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

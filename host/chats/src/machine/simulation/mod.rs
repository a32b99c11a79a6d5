//! Drives the machine through random schedules. Teams work, pursue goals and hand off in two
//! browsers, while ChatGPT refuses and fails, the user steps in, saves fail, the daemon crashes and
//! tabs come and go. `SIMULATION_SEED=N` replays one schedule, and prints each step.
//! `SIMULATION_SCHEDULES=N` runs more of them.

mod browsers;
mod chatgpt;
mod checks;
mod faults;
mod runtime;
mod scenarios;
mod store;
mod user;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use tabhand_protocol::config::Config;
use tabhand_protocol::error::{Error, Result};
use tabhand_protocol::wire::ids::ChatId;

use super::{Answer, Chat, Input, Moment, Step, World};
use browsers::{BROWSERS, Browsers};
use chatgpt::ChatGpt;
use checks::Ledger;
use runtime::Task;
use store::Store;

const SCHEDULES: u64 = 600;
const FAULTY_STEPS: usize = 160;
const SETTLING_STEPS: usize = 3000;

/// A machine with all that it has saved.
struct Daemon {
    world: World,
    store: Store,
}

impl Daemon {
    fn start(store: Store, seed: u64) -> Self {
        let mut random = fastrand::Rng::with_seed(seed);
        let names = move |length| (0..length).map(|_| random.digit(36)).collect();
        let world = World::new(store.chats(), store.models.clone(), Box::new(names));
        Self { world, store }
    }

    fn handle(&mut self, moment: Moment, input: Input, disk_is_full: bool) -> Step {
        self.world.handle(moment, input, |commit| {
            if disk_is_full {
                return Err(Error::internal("the disk is full"));
            }
            self.store.save(commit);
            Ok(())
        })
    }
}

struct Simulation {
    random: fastrand::Rng,
    now: Duration,
    config: Arc<Config>,
    daemon: Daemon,
    /// It gets the same inputs, and none of its teams stays closed.
    twin: Option<Daemon>,
    chatgpt: ChatGpt,
    browsers: Browsers,
    tasks: Vec<Task>,
    ledger: Ledger,
    /// How often each thing of note has happened, to show that the schedules reach it.
    reached: BTreeMap<&'static str, usize>,
    aloud: bool,
    faulty: bool,
}

impl Simulation {
    fn new(seed: u64) -> Self {
        let daemon = || Daemon::start(Store::default(), !seed);
        let mut simulation = Self {
            random: fastrand::Rng::with_seed(seed),
            now: Duration::ZERO,
            config: Arc::default(),
            daemon: daemon(),
            twin: seed.is_multiple_of(3).then(daemon),
            chatgpt: ChatGpt::default(),
            browsers: Browsers::default(),
            tasks: Vec::new(),
            ledger: Ledger::default(),
            reached: BTreeMap::new(),
            aloud: false,
            faulty: false,
        };
        (0..BROWSERS).for_each(|browser| simulation.pair(browser));
        simulation
    }

    fn world(&self) -> &World {
        &self.daemon.world
    }

    fn chat(&self, id: &ChatId) -> &Chat {
        self.world().known(id).unwrap()
    }

    fn primes(&self) -> Vec<ChatId> {
        self.world().all_ids(Chat::is_prime)
    }

    fn say(&self, what: impl std::fmt::Debug) {
        if self.aloud {
            println!("{:?} {what:?}", self.now);
        }
    }

    fn reach(&mut self, what: &'static str) {
        self.say(what);
        *self.reached.entry(what).or_default() += 1;
    }

    /// Whether something goes wrong now that does so once in `times`.
    fn happens(&mut self, times: u8) -> bool {
        self.faulty && self.random.u8(..times) == 0
    }

    /// Hands the machine an input, whose save may fail.
    fn step(&mut self, input: Input) -> Result<Answer> {
        let disk_is_full = !matches!(input, Input::Restarted) && self.happens(30);
        self.say(&input);
        let moment = || Moment {
            now: self.now,
            config: Some(self.config.clone()),
        };
        let twins =
            (self.twin.as_mut()).map(|twin| twin.handle(moment(), input.clone(), disk_is_full));
        let step = self.daemon.handle(moment(), input, disk_is_full);
        self.say(("  gives", &step.answer, &step.effects));
        if disk_is_full && step.answer.is_err() {
            self.reach("a save fails");
            self.check_store();
        }
        if let Some(twins) = twins {
            self.check_twin(&step, &twins);
        }
        self.tasks
            .extend(step.effects.into_iter().map(Task::Effect));
        step.answer
    }

    /// Does one of the things that can happen now, and tells whether there was one.
    fn progress(&mut self) -> bool {
        self.check_always();
        let (tabs, answering) = (self.browsers.reporting(), self.chatgpt.answering());
        let choices = self.tasks.len() + tabs.len() + answering.len();
        let Some(choice) = self.random.choice(0..choices) else {
            return false;
        };
        match choice.checked_sub(self.tasks.len()) {
            None => self.finish_task(choice),
            Some(tab) if tab < tabs.len() => self.report_event(tabs[tab]),
            Some(other) => self.answer(&answering[other - tabs.len()]),
        }
        true
    }

    fn wait(&mut self, time: Duration) {
        self.now += time;
        let _ = self.step(Input::Tick);
    }

    fn run(&mut self) {
        for _ in 0..1 + self.random.u8(..2) {
            self.start_chat();
        }
        self.faulty = true;
        for _ in 0..FAULTY_STEPS {
            match self.random.u8(..50) {
                0..=1 => self.fault(),
                2..=5 => self.step_in(),
                6 => self.wait(Duration::from_millis(400)),
                _ if self.progress() => {}
                7..=10 => self.wait(Duration::from_secs(200)),
                11..=20 => self.step_in(),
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
                    return self.check_at_rest();
                }
                self.wait(Duration::from_secs(8));
            }
        }
        let chats = Vec::from_iter(self.world().live_chats());
        panic!("it never came to rest: {chats:?}");
    }
}

fn number_in(variable: &str) -> Option<u64> {
    Some(std::env::var(variable).ok()?.parse().unwrap())
}

/// Runs every second seed from `first` on.
fn run_seeds(first: u64) {
    if let Some(seed) = number_in("SIMULATION_SEED") {
        if seed % 2 != first {
            return;
        }
        let mut simulation = Simulation::new(seed);
        simulation.aloud = true;
        return simulation.run();
    }
    let (mut reached, mut failed) = (BTreeMap::<&str, usize>::new(), Vec::new());
    let schedules = number_in("SIMULATION_SCHEDULES").unwrap_or(SCHEDULES);
    for seed in (first..schedules).step_by(2) {
        let run = move || {
            let mut simulation = Simulation::new(seed);
            simulation.run();
            simulation.reached
        };
        match std::panic::catch_unwind(run) {
            Ok(counts) => (counts.into_iter())
                .for_each(|(what, count)| *reached.entry(what).or_default() += count),
            Err(_) => {
                println!("replay this with SIMULATION_SEED={seed}");
                failed.push(seed);
            }
        }
    }
    println!("{reached:#?}");
    assert!(failed.is_empty(), "these seeds fail: {failed:?}");
    for what in checks::MUST_REACH {
        assert!(reached.contains_key(what), "in no schedule: {what}");
    }
}

// There are two tests, so that two cores share the work.
#[test]
fn even_schedules_keep_every_invariant() {
    run_seeds(0);
}

#[test]
fn odd_schedules_keep_every_invariant() {
    run_seeds(1);
}

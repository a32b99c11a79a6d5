//! What the state machine does as time passes, with no fault in the way.

use tabhand_protocol::wire::views::WorkerState;

use super::*;

const TICK: Duration = Duration::from_millis(100);

impl Simulation {
    /// One prime, which has given its first answer.
    fn calm() -> (Self, ChatId) {
        let mut simulation = Self::new(1, false);
        simulation.faulty = false;
        simulation.pass(Duration::from_secs(10));
        let prime = simulation.primes().remove(0);
        (simulation, prime)
    }

    fn pass(&mut self, time: Duration) {
        let end = self.now + time;
        while self.now < end {
            while self.progress() {}
            self.wait(TICK);
        }
    }

    fn hire(&mut self, prime: &ChatId, count: usize) -> Vec<ChatId> {
        let hire = |number| Hire {
            assignment: format!("task {number}"),
            label: None,
            launch: Launch::default(),
            worktree: None,
        };
        let hires = (0..count).map(hire).collect();
        let spawn = ToolAction::Spawn {
            request: "request".into(),
            hires,
        };
        match self.step(Input::Tool(prime.clone(), spawn)) {
            Ok(Answer::Workers(hired)) => hired,
            other => panic!("nobody was hired: {other:?}"),
        }
    }
}

#[test]
fn tabs_open_and_conversations_start_two_to_three_seconds_apart() {
    let (mut simulation, prime) = Simulation::calm();
    simulation.hire(&prime, 2);
    let (mut opened, mut started) = (Vec::new(), Vec::new());
    for _ in 0..100 {
        simulation.pass(TICK);
        opened.resize(simulation.browser.tabs.len(), simulation.now);
        started.resize(simulation.browser.conversations.len(), simulation.now);
    }
    for times in [opened, started] {
        let gap = times[2] - times[1];
        assert!((2.0..=3.0).contains(&gap.as_secs_f64()), "{gap:?}");
    }
}

#[test]
fn a_sleeping_workers_tab_is_closed_after_five_minutes_unless_it_was_touched() {
    let (mut simulation, prime) = Simulation::calm();
    let workers = simulation.hire(&prime, 2);
    simulation.pass(Duration::from_secs(20));
    let tab_of = |simulation: &Simulation, index: usize| {
        let chat = simulation.world.known(&workers[index]).unwrap();
        assert_eq!(chat.worker().unwrap().state, WorkerState::Sleeping);
        let conversation = chat.conversation.as_ref().unwrap();
        simulation.browser.showing(conversation).pop()
    };
    let touched = simulation.browser.tabs[&tab_of(&simulation, 1).unwrap()]
        .page
        .clone();
    simulation.report(Input::Page {
        page: touched,
        event: PageEvent::Touched,
        found: FoundCalls::default(),
    });
    simulation.pass(Duration::from_secs(270));
    assert!(tab_of(&simulation, 0).is_some());
    simulation.pass(Duration::from_secs(30));
    assert!(tab_of(&simulation, 0).is_none() && tab_of(&simulation, 1).is_some());
}

#[test]
fn a_long_brief_does_not_start_a_second_hand_off() {
    let (mut simulation, prime) = Simulation::calm();
    let at = simulation.world.sizes_of(&prime).compact_at.unwrap();
    let mut hands_off_at = |tokens, resumed_at| {
        let thread = &mut simulation.world.edit(&prime).unwrap().thread;
        (thread.tokens, thread.resumed_at) = (tokens, resumed_at);
        simulation.report(Input::User(
            prime.clone(),
            UserAction::Queue("go on".into()),
        ));
        let began = simulation
            .world
            .known(&prime)
            .unwrap()
            .work
            .handoff
            .is_some();
        simulation.pass(Duration::from_secs(10));
        began
    };
    assert!(!hands_off_at(at - 1, 0));
    assert!(!hands_off_at(at + 1, at));
    assert!(hands_off_at(at + at / 2, at));
}

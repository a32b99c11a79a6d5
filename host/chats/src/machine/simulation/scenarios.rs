//! Single schedules with no chance in them: what the machine does as time passes, and orders of
//! events that are rare or easy to get wrong.

use std::time::Duration;

use tabhand_protocol::error::Error;
use tabhand_protocol::identity::Identity;
use tabhand_protocol::wire::ids::{ChatId, ConversationId};
use tabhand_protocol::wire::page::{Ending, PageEvent};
use tabhand_protocol::wire::views::{Pause, WorkerState};

use super::Simulation;
use super::browsers::{TabKey, browser_id};
use super::user::{goal, start};
use crate::machine::{Input, Moment, UserAction};

const TICK: Duration = Duration::from_millis(100);

impl Simulation {
    /// Gives one prime, which has given its first answer.
    fn calm() -> (Self, ChatId) {
        let mut simulation = Self::new(0);
        simulation.start_task(0, None);
        simulation.pass(5);
        let prime = simulation.primes().remove(0);
        (simulation, prime)
    }

    /// Gives one prime, whose answer to the user's second message is being written.
    fn answering() -> (Self, ChatId) {
        let (mut simulation, prime) = Self::calm();
        simulation.write(simulation.tab_of(&prime));
        simulation.hear_out(simulation.tab_of(&prime));
        (simulation, prime)
    }

    fn pass(&mut self, seconds: u64) {
        for _ in 0..seconds {
            while self.progress() {}
            self.wait(Duration::from_secs(1));
        }
    }

    /// Lets the daemon and the tabs do all that they can, while ChatGPT ends no turn.
    fn catch_up(&mut self) {
        while !(self.tasks.is_empty() && self.browsers.reporting().is_empty()) {
            self.browsers
                .reporting()
                .into_iter()
                .for_each(|tab| self.hear_out(tab));
            self.finish_tasks();
        }
    }

    fn finish_tasks(&mut self) {
        while !self.tasks.is_empty() {
            self.finish_task(0);
        }
    }

    fn conversation_of(&self, chat: &ChatId) -> ConversationId {
        self.chat(chat).conversation.clone().unwrap()
    }

    fn tab_of(&self, chat: &ChatId) -> TabKey {
        self.browsers.showing(&self.conversation_of(chat))[0]
    }

    /// Ends the chat's turn, and gives the reply's text. Its tab has not reported that yet.
    fn reply(&mut self, chat: &ChatId, ending: Ending, calls: bool) -> String {
        let id = self.conversation_of(chat);
        self.end_turn(&id, ending, calls);
        self.chatgpt.conversations[&id]
            .reply()
            .unwrap()
            .text
            .clone()
    }

    fn user(&mut self, chat: &ChatId, action: UserAction) {
        self.act(chat, action).unwrap();
    }
}

#[test]
fn tabs_open_and_conversations_start_two_to_three_seconds_apart() {
    let (mut simulation, prime) = Simulation::calm();
    simulation.hire(&prime, 2);
    let (mut opened, mut started) = (Vec::new(), Vec::new());
    for _ in 0..100 {
        while simulation.progress() {}
        simulation.wait(TICK);
        opened.resize(simulation.browsers.tabs.len(), simulation.now);
        started.resize(simulation.chatgpt.conversations.len(), simulation.now);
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
    simulation.pass(20);
    let has_tab = |simulation: &Simulation, index: usize| {
        let worker = simulation.chat(&workers[index]).worker().unwrap();
        assert_eq!(worker.state, WorkerState::Sleeping);
        let conversation = simulation.conversation_of(&workers[index]);
        !simulation.browsers.showing(&conversation).is_empty()
    };
    let touched = simulation.tab_of(&workers[1]);
    simulation
        .browsers
        .tab(touched)
        .events
        .push_back(PageEvent::Touched);
    simulation.pass(270);
    assert!(has_tab(&simulation, 0));
    simulation.pass(30);
    assert!(!has_tab(&simulation, 0) && has_tab(&simulation, 1));
}

#[test]
fn a_long_brief_does_not_start_a_second_hand_off() {
    let (mut simulation, prime) = Simulation::calm();
    simulation.twin = None;
    let at = simulation.world().sizes_of(&prime).compact_at.unwrap();
    let mut hands_off_at = |tokens, resumed_at| {
        let thread = &mut simulation.daemon.world.edit(&prime).unwrap().thread;
        (thread.tokens, thread.resumed_at) = (tokens, resumed_at);
        simulation.user(&prime, UserAction::Queue("go on".into()));
        let began = simulation.chat(&prime).work.handoff.is_some();
        simulation.pass(10);
        began
    };
    assert!(!hands_off_at(at - 1, 0));
    assert!(!hands_off_at(at + 1, at));
    assert!(hands_off_at(at + at / 2, at));
}

#[test]
fn a_turn_that_died_while_no_tab_showed_it_pauses_the_chat_once_one_does() {
    for ask in [Simulation::write, Simulation::regenerate] {
        let (mut simulation, prime) = Simulation::calm();
        let (tab, conversation) = (
            simulation.tab_of(&prime),
            simulation.conversation_of(&prime),
        );
        ask(&mut simulation, tab);
        simulation.hear_out(tab);
        simulation.close(tab);
        simulation.lose_turn(&conversation);
        simulation.pass(200);
        assert_eq!(simulation.world().live_chats().count(), 0);
        simulation.open(0, None, Some(conversation));
        simulation.pass(200);
        assert_eq!(simulation.chat(&prime).pause, Some(Pause::TurnFailed));
    }
}

#[test]
fn a_second_try_that_fails_pauses_the_chat_until_a_third_begins() {
    let (mut simulation, prime) = Simulation::calm();
    simulation.regenerate(simulation.tab_of(&prime));
    simulation.reply(&prime, Ending::Failed, false);
    simulation.catch_up();
    assert_eq!(simulation.chat(&prime).pause, Some(Pause::TurnFailed));
    simulation.regenerate(simulation.tab_of(&prime));
    simulation.catch_up();
    assert_eq!(simulation.chat(&prime).pause, None);
}

#[test]
fn a_second_try_that_is_seen_only_as_stopped_pauses_the_chat() {
    let (mut simulation, prime) = Simulation::calm();
    simulation.regenerate(simulation.tab_of(&prime));
    simulation.reply(&prime, Ending::Stopped, false);
    simulation.catch_up();
    assert_eq!(simulation.chat(&prime).pause, Some(Pause::User));
}

#[test]
fn a_second_try_that_dies_unseen_pauses_the_chat() {
    let (mut simulation, prime) = Simulation::calm();
    simulation.regenerate(simulation.tab_of(&prime));
    simulation.lose_turn(&simulation.conversation_of(&prime));
    simulation.pass(200);
    assert_eq!(simulation.chat(&prime).pause, Some(Pause::TurnFailed));
}

#[test]
fn a_chat_whose_start_cannot_be_saved_leaves_no_timer() {
    let mut world = Simulation::new(0).daemon.world;
    let moment = Moment {
        now: Duration::ZERO,
        config: None,
    };
    let mut unsaved = None;
    world.handle(moment, Input::Start(start(0, None)), |commit| {
        unsaved = Some(commit.chats[0].id.clone());
        Err(Error::internal("the disk is full"))
    });
    assert!(!world.timers.any_runs_for(&unsaved.unwrap()));
}

#[test]
fn a_goal_is_checked_after_a_second_try_that_needs_no_call() {
    let (mut simulation, prime) = Simulation::answering();
    let tab = simulation.tab_of(&prime);
    simulation.user(&prime, UserAction::SetGoal(goal()));
    simulation.reply(&prime, Ending::Finished, false);
    simulation.write(tab);
    simulation.reply(&prime, Ending::Finished, true);
    simulation.regenerate(tab);
    simulation.hear_out(tab);
    simulation.pass(5);
    assert!(simulation.chat(&prime).work.goal.is_none());
}

#[test]
fn a_reload_does_not_stop_a_reply_from_elsewhere_that_the_user_has_let_run() {
    let (mut simulation, prime) = Simulation::calm();
    let tab = simulation.tab_of(&prime);
    simulation.write_elsewhere(tab);
    simulation.hear_out(tab);
    let message = simulation.chat(&prime).thread.held.clone().unwrap().message;
    let caller = Identity::Vouched(prime.clone());
    simulation.user(&prime, UserAction::RunHeld { message, caller });
    simulation.reload(tab);
    simulation.catch_up();
    assert_eq!(simulation.ledger.started.len(), 1);
}

#[test]
fn a_reply_runs_nothing_more_once_a_reload_shows_another_in_its_place() {
    let (mut simulation, prime) = Simulation::answering();
    let tab = simulation.tab_of(&prime);
    simulation.reply(&prime, Ending::Finished, true);
    simulation.hear_out(tab);
    simulation.regenerate(tab);
    simulation.reply(&prime, Ending::Finished, true);
    simulation.reload(tab);
    simulation.catch_up();
    assert!(simulation.ledger.started.is_empty());
}

#[test]
fn a_reply_that_was_pasted_before_its_request_was_seen_runs_once() {
    let (mut simulation, prime) = Simulation::calm();
    simulation.user(&prime, UserAction::Queue("go on".into()));
    simulation.finish_tasks();
    let text = simulation.reply(&prime, Ending::Finished, true);
    simulation.paste(&prime, text.clone()).unwrap();
    simulation.reload(simulation.tab_of(&prime));
    simulation.pass(5);
    assert_eq!(simulation.daemon.store.journal.len(), 1);
    assert!(simulation.paste(&prime, text).is_err());
}

#[test]
fn a_late_message_of_tabhands_own_does_not_end_a_pause() {
    let (mut simulation, prime) = Simulation::calm();
    let worker = simulation.hire(&prime, 1).remove(0);
    simulation.pass(10);
    simulation.user(&worker, UserAction::Queue("go on".into()));
    simulation.finish_tasks();
    simulation.user(&prime, UserAction::Pause);
    simulation.user(&worker, UserAction::Disarm);
    simulation.catch_up();
    assert_eq!(simulation.chat(&prime).pause, Some(Pause::User));
}

#[test]
fn continue_carries_on_a_task_whose_hand_off_was_stopped() {
    let (mut simulation, prime) = Simulation::answering();
    simulation.reply(&prime, Ending::Finished, true);
    simulation.hear_out(simulation.tab_of(&prime));
    simulation.user(&prime, UserAction::Compact);
    simulation.catch_up();
    simulation.user(&prime, UserAction::Stop);
    simulation.pass(5);
    simulation.user(&prime, UserAction::Continue);
    simulation.pass(5);
    assert!(simulation.was_told(&prime, "Go on with the task"));
}

#[test]
fn a_message_that_is_queued_after_stop_does_not_ask_for_the_old_task() {
    let (mut simulation, prime) = Simulation::answering();
    simulation.press_stop(simulation.tab_of(&prime));
    simulation.catch_up();
    simulation.user(&prime, UserAction::Queue("Forget that.".into()));
    simulation.pass(5);
    assert!(!simulation.was_told(&prime, "Forget that."));
    simulation.user(&prime, UserAction::Continue);
    simulation.pass(5);
    assert!(simulation.was_told(&prime, "Forget that."));
    assert!(!simulation.was_told(&prime, "Go on with the task"));
}

#[test]
fn a_request_for_a_brief_is_not_sent_again_once_the_hand_off_is_cancelled() {
    let (mut simulation, prime) = Simulation::calm();
    simulation.user(&prime, UserAction::Compact);
    simulation.user(&prime, UserAction::CancelCompact);
    simulation.reload(simulation.tab_of(&prime));
    simulation.pass(5);
    assert!(simulation.chat(&prime).delivery.is_none());
    assert!(!simulation.was_told(&prime, "BriefRequest"));
}

#[test]
fn a_new_chat_keeps_its_tab_while_its_stream_names_it() {
    let mut simulation = Simulation::new(0);
    simulation.start_task(0, None);
    simulation.finish_tasks();
    let tab = simulation.browsers.reporting()[0];
    let prime = simulation.primes().remove(0);
    while !simulation.browsers.reporting().is_empty() {
        simulation.report_event(tab);
        simulation.finish_tasks();
        let shown = simulation.world().in_tab(&browser_id(tab.0), tab.1);
        assert_eq!(shown.map(|chat| &chat.id), Some(&prime));
    }
    assert!(simulation.chat(&prime).conversation.is_some());
}

#[test]
fn a_new_tab_settles_a_message_whose_order_to_a_closed_tab_has_not_ended() {
    let (mut simulation, prime) = Simulation::calm();
    let conversation = simulation.conversation_of(&prime);
    simulation.user(&prime, UserAction::Queue("go on".into()));
    simulation.close(simulation.tab_of(&prime));
    let new = simulation.open(0, None, Some(conversation));
    simulation.hear_out(new);
    simulation.pass(5);
    assert!(simulation.was_told(&prime, "go on"));
}

#[test]
fn an_answer_in_another_tab_confirms_a_message() {
    let (mut simulation, prime) = Simulation::calm();
    let own = simulation.tab_of(&prime);
    let other = simulation.open(1, None, Some(simulation.conversation_of(&prime)));
    simulation.catch_up();
    simulation.user(&prime, UserAction::Queue("go on".into()));
    simulation.finish_tasks();
    simulation.report_event(own);
    simulation.close(own);
    simulation.reply(&prime, Ending::Finished, false);
    simulation.hear_out(other);
    assert!(simulation.chat(&prime).outbox.is_empty());
}

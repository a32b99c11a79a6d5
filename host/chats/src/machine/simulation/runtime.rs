//! A model of the daemon around the machine: it carries out effects, and reports how they ended.

use tabhand_protocol::identity::{Attested, Identity};
use tabhand_protocol::output::Output;
use tabhand_protocol::wire::ids::{ChatId, ConversationId, DeliveryId, MessageId};

use super::Simulation;
use super::browsers::number_of;
use super::chatgpt::QUESTION;
use crate::machine::{
    Answer, BatchEnd, Effect, Finished, GoalVerdict, Hire, Input, Launch, Letter, OutboxItem,
    PRIME, Role, ToolAction,
};

/// Work that the daemon has in hand, and that a crash loses.
#[derive(Debug)]
pub enum Task {
    /// An effect that the checks have not seen yet.
    Effect(Effect),
    Checked(Effect),
    /// It is repeated until it has been saved.
    Report(Input),
}

impl Simulation {
    pub(super) fn finish_task(&mut self, index: usize) {
        match self.tasks.remove(index) {
            Task::Effect(effect) | Task::Checked(effect) => {
                let next = self.carry_out(effect);
                self.tasks.extend(next.map(Task::Report));
            }
            Task::Report(input) => {
                if self.step(input.clone()).is_err() {
                    self.tasks.push(Task::Report(input));
                }
            }
        }
    }

    fn carry_out(&mut self, effect: Effect) -> Option<Input> {
        let (chat, finished) = match effect {
            Effect::OpenTab {
                chat,
                browser,
                order,
            } => {
                let shows = (order.url.split_once("/c/")).map(|(_, id)| ConversationId(id.into()));
                let (_, tab) = self.open(number_of(&browser), Some(order.key), shows);
                (
                    chat,
                    Finished::TabOpened {
                        browser,
                        tab: Some(tab),
                    },
                )
            }
            Effect::CloseTab { browser, tab } => {
                self.close((number_of(&browser), tab));
                return None;
            }
            Effect::Send {
                chat,
                delivery,
                page,
            } => (chat.clone(), self.deliver(&chat, delivery, &page)?),
            Effect::Run {
                chat,
                message,
                caller,
                ..
            } => (chat.clone(), self.run_calls(&chat, message, &caller)),
            Effect::Check { chat, round, .. } => (chat, self.check_goal(round)),
            Effect::BriefFromRecord { chat } => (chat, Finished::Briefed("brief".into())),
            Effect::Survey { chat, .. } => (chat, Finished::Surveyed("no changes".into())),
            Effect::Interrupt { .. } | Effect::Tidy { .. } | Effect::Alert { .. } => return None,
        };
        Some(Input::Done(chat, finished))
    }

    fn deliver(&mut self, id: &ChatId, delivery: DeliveryId, page: &Attested) -> Option<Finished> {
        let (chat, pending) = self.world().pending(id, &delivery)?;
        let (place, text) = (
            chat.place(),
            text_of(&delivery, &chat.items(&pending.items)),
        );
        let is_successor = matches!(chat.role, Role::Successor { .. });
        let owner = if is_successor { chat.lead() } else { id }.clone();
        let outcome = self.send(owner, page, &delivery, &place, text);
        Some(Finished::SendEnded { delivery, outcome })
    }

    fn run_calls(&mut self, chat: &ChatId, message: MessageId, caller: &Identity) -> Finished {
        assert!(
            self.daemon.store.has_run(&message),
            "calls are run that are not in the journal"
        );
        let is_armed = matches!(self.world().armed(caller), Ok(Some(armed)) if armed.id == *chat);
        let starts = self.world().bars_batch(chat, &message).is_none();
        if starts && is_armed {
            self.check_start(&message);
        }
        if starts && is_armed && self.faulty {
            self.call_tool(chat);
        }
        Finished::BatchEnded(BatchEnd {
            message,
            last: None,
            any_malformed: self.happens(20),
            any_started: starts,
            any_ran: starts && is_armed,
            any_changed: starts && is_armed && self.random.bool(),
        })
    }

    /// Makes a call that concerns the machine. The machine may well refuse it.
    fn call_tool(&mut self, chat: &ChatId) {
        let (text, lead) = (
            self.chatgpt.unique("letter"),
            self.chat(chat).lead().clone(),
        );
        let workers = self.world().workers_of(chat).into_iter();
        let workers =
            Vec::from_iter(workers.map(|(chat, worker)| (worker.name(), chat.id.clone())));
        let addressee = if lead == *chat {
            self.random.choice(workers)
        } else {
            Some((PRIME.to_owned(), lead.clone()))
        };
        let tool = |action| Input::Tool(chat.clone(), action);
        match (self.random.u8(..8), addressee) {
            (0..=1, _) if lead != *chat => {
                if let Ok(Answer::Done) = self.step(tool(ToolAction::Finish(text.clone()))) {
                    self.ledger.posted.push((text, lead));
                }
            }
            (2..=4, Some((to, addressee))) => {
                let letters = vec![Letter {
                    to,
                    text: text.clone(),
                }];
                if self.step(tool(ToolAction::Post(letters))).is_ok() {
                    self.reach("a letter is posted");
                    self.ledger.posted.push((text, addressee));
                }
            }
            (5, _) => {
                let (job, command) = (self.chatgpt.unique("job"), "build".to_owned());
                if self
                    .step(tool(ToolAction::JobRunning {
                        job: job.clone(),
                        command,
                    }))
                    .is_ok()
                {
                    let report = Box::new(Output::text("done"));
                    self.tasks
                        .push(Task::Report(tool(ToolAction::JobEnded { job, report })));
                }
            }
            (6, _) => {}
            _ => {
                let count = self.random.usize(1..=2);
                self.hire(chat, count);
            }
        }
    }

    pub(super) fn hire(&mut self, prime: &ChatId, count: usize) -> Vec<ChatId> {
        let tasks = Vec::from_iter((0..count).map(|_| self.chatgpt.unique("task")));
        let hire = |task: &String| Hire {
            assignment: task.clone(),
            label: None,
            launch: Launch::default(),
            worktree: None,
        };
        let spawn = ToolAction::Spawn {
            request: format!("request {}", self.random.u8(..3)),
            hires: tasks.iter().map(hire).collect(),
        };
        let Ok(Answer::Workers(hired)) = self.step(Input::Tool(prime.clone(), spawn)) else {
            return Vec::new();
        };
        self.ledger
            .posted
            .extend(tasks.into_iter().zip(hired.clone()));
        hired
    }

    fn check_goal(&mut self, round: u32) -> Finished {
        self.reach("a goal is checked");
        let verdict = match self.random.u8(..6) {
            _ if !self.faulty => GoalVerdict::Met,
            0 => GoalVerdict::Met,
            1 => GoalVerdict::Unknown,
            2 | 3 => GoalVerdict::NotMet("go on".into()),
            _ => {
                return Finished::AskJudge {
                    round,
                    question: QUESTION.into(),
                };
            }
        };
        Finished::Checked { round, verdict }
    }
}

pub fn text_of(delivery: &DeliveryId, items: &[OutboxItem]) -> String {
    let contents = Vec::from_iter(items.iter().map(|item| &item.content));
    format!("{} {contents:?}", crate::machine::marker(delivery))
}

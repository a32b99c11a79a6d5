//! Goal and Loop: what follows a final answer.

use std::time::Duration;

use serde::Deserialize;

use super::effect::Effect;
use super::input::{Arming, GoalVerdict, Handled, Ignored};
use super::model::{Chat, Content, GoalProgress, Launch, Role};
use super::timers::Timer;
use super::world::World;
use tabhand_protocol::cause::Cause;
use tabhand_protocol::error::{Code, Error, Result};
use tabhand_protocol::text::clip;
use tabhand_protocol::wire::browser::AlertKind;
use tabhand_protocol::wire::ids::ChatId;
use tabhand_protocol::wire::views::{Goal, Mode, Pause};

const MAX_STALLS: u8 = 3;
/// A temporary chat has this long to give its opinion.
const JUDGE_WITHIN: Duration = Duration::from_secs(300);
/// This is enough for a build or a test run. A job that takes longer may be a server, which never ends.
const JOB_PATIENCE: Duration = Duration::from_secs(300);
/// This much of an answer is enough to tell it from the one before, and to judge it.
const ANSWER_CHARS: usize = 4000;

impl GoalVerdict {
    /// Reads a second opinion: the last `{"action": "stop" | "continue", "reply": …}` in its text.
    pub fn of_opinion(text: &str) -> Self {
        #[derive(Deserialize)]
        struct Opinion {
            action: String,
            reply: Option<String>,
        }
        let parse = |start: usize| {
            serde_json::Deserializer::from_str(&text[start..])
                .into_iter::<Opinion>()
                .next()?
                .ok()
        };
        // An opinion is short; a text with more braces than this is something else.
        let opinion = text
            .rmatch_indices('{')
            .take(200)
            .find_map(|(start, _)| parse(start));
        match opinion.map(|opinion| {
            (
                opinion.action.to_lowercase(),
                opinion.reply.unwrap_or_default(),
            )
        }) {
            Some((action, _)) if action == "stop" => Self::Met,
            Some((action, reply)) if action == "continue" => {
                Self::NotMet(clip(&reply, ANSWER_CHARS))
            }
            _ => Self::Unknown,
        }
    }
}

impl World {
    pub(super) fn set_goal(&mut self, id: &ChatId, goal: Option<Goal>) -> Result<()> {
        let chat = self.known(id)?;
        if !chat.is_prime() {
            return Err(Error::new(
                Code::NotPermitted,
                "a worker takes its task from its prime. Set the goal there.",
            )
            .because(Cause::OnlyForPrime));
        }
        match &goal {
            Some(Goal::Goal { text, until }) => [Some(text), until.as_ref()]
                .into_iter()
                .flatten()
                .try_for_each(|text| self.check_text(chat, text))?,
            Some(Goal::Loop { text }) => self.check_text(chat, text)?,
            None => {}
        }
        self.give_way(id);
        if let Some(Goal::Goal { text, until }) = &goal {
            let check = until.as_ref().map_or(String::new(), |until| {
                format!("\nIt is met when this command exits 0: {until}")
            });
            (self.edit(id)?).note(&format!("The user's goal for this chat: {text}{check}"));
        }
        let chat = self.edit(id)?;
        let (work, has_begun) = (&mut chat.work, chat.conversation.is_some());
        let round = work.goal.as_ref().map_or(0, |old| old.round + 1);
        work.goal = goal.map(|goal| GoalProgress {
            goal,
            round,
            checking: has_begun,
            stalls: 0,
            last_answer: String::new(),
        });
        Ok(())
    }

    /// Drops the follow-up and the check in hand, since the user has spoken.
    pub(super) fn give_way(&mut self, id: &ChatId) {
        for judge in self.live_ids(|chat| chat.is_judge_for(id)) {
            self.disarm(&judge);
        }
        if let Ok(chat) = self.edit(id) {
            chat.withdraw(|content| matches!(content, Content::FollowUp(_)));
            chat.drop_check();
        }
    }

    /// Whether the chat will go on with no follow-up.
    pub(super) fn has_more_coming(&self, chat: &Chat) -> bool {
        let in_hand =
            chat.work.handoff.is_some() || !chat.batches.is_empty() || chat.delivery.is_some();
        in_hand || self.has_news(chat) || self.team_is_busy(&chat.id)
    }

    /// A follow-up waits for a job that the chat is waiting for, whose end will wake it anyway.
    pub(super) fn follow_up_lingers(&self, chat: &Chat) -> bool {
        let is_recent = |since| self.now < since + JOB_PATIENCE;
        !chat.work.jobs.is_empty()
            && chat.in_hand.awaits_job_since.is_some_and(is_recent)
            && (self.waiting(chat))
                .all(|item| matches!(item.content, Content::FollowUp(_) | Content::Note(_)))
    }

    /// The chat gave a final answer, and nothing else is on its way to it.
    pub(super) fn pursue_goal(&mut self, id: &ChatId, answer: &str) -> Handled {
        let now = self.now;
        let Chat { work, in_hand, .. } = self.edit(id)?;
        let (called, changed) = (
            std::mem::take(&mut work.called),
            std::mem::take(&mut work.changed),
        );
        // It may be doing as it was told, and waiting for a job to wake it.
        if !called {
            in_hand.awaits_job_since = Some(now);
        }
        let Some(progress) = &mut work.goal else {
            return Ok(());
        };
        let answer = clip(answer, ANSWER_CHARS);
        let has_advanced = changed || (called && answer != progress.last_answer);
        progress.stalls = if has_advanced {
            0
        } else {
            progress.stalls.saturating_add(1)
        };
        progress.last_answer = answer;
        progress.checking = called || matches!(progress.goal, Goal::Goal { .. });
        Ok(())
    }

    pub(super) fn advance_goal(&mut self, id: &ChatId) -> Handled {
        let chat = self.chat(id)?;
        if matches!(chat.role, Role::Judge { .. }) {
            let is_awaited = self.pause_of(chat).is_none();
            if self.lasted(id, Timer::NoOpinion, is_awaited, JUDGE_WITHIN) {
                self.retire(id, "it gave no opinion", false);
            }
            return Ok(());
        }
        let is_due = |progress: &&GoalProgress| progress.checking && !chat.in_hand.checking;
        let Some(progress) = chat.work.goal.as_ref().filter(is_due) else {
            return Ok(());
        };
        let has_judge = self.live_chats().any(|judge| judge.is_judge_for(id));
        if has_judge || chat.pause.is_some() || chat.is_answering() || self.has_more_coming(chat) {
            return Ok(());
        }
        let (round, answer) = (progress.round, progress.last_answer.clone());
        match progress.goal.clone() {
            Goal::Loop { text } => self.checked(id, round, GoalVerdict::NotMet(text)),
            Goal::Goal { .. } => {
                self.edit(id)?.in_hand.checking = true;
                self.effects.push(Effect::Check {
                    chat: id.clone(),
                    round,
                    answer,
                });
                Ok(())
            }
        }
    }

    /// Whether the verdict of this round's check is still wanted.
    pub fn is_checking(&self, id: &ChatId, round: u32) -> bool {
        let goal = self.get(id).and_then(|chat| chat.work.goal.as_ref());
        goal.is_some_and(|goal| goal.checking && goal.round == round)
    }

    /// Puts the question to a temporary chat.
    pub(super) fn ask_judge(&mut self, id: &ChatId, round: u32, question: String) -> Handled {
        if !self.is_checking(id, round) {
            return Err(Ignored::Stale);
        }
        let prime = self.chat(id)?;
        let browser = prime.thread.lease.browser.clone();
        let arming = Arming {
            mode: Mode::ReadOnly,
            relay: false,
            ..prime.arming()
        };
        let mut judge = self.new_chat(
            arming,
            Role::Judge {
                prime: id.clone(),
                round,
            },
        );
        (judge.thread.launch, judge.thread.lease.browser) = (Some(Launch::default()), browser);
        judge.push(Content::FollowUp(question));
        self.roster.insert(judge);
        Ok(())
    }

    pub(super) fn judged(&mut self, judge: &ChatId, text: &str) -> Handled {
        let Role::Judge { prime, round } = self.chat(judge)?.role.clone() else {
            return Err(Ignored::Stale);
        };
        self.disarm(judge);
        self.checked(&prime, round, GoalVerdict::of_opinion(text))
    }

    pub(super) fn checked(&mut self, id: &ChatId, round: u32, verdict: GoalVerdict) -> Handled {
        if !self.is_checking(id, round) {
            return Err(Ignored::Stale);
        }
        let chat = self.edit(id)?;
        chat.in_hand.checking = false;
        let progress = chat.work.goal.as_mut().ok_or(Ignored::Stale)?;
        // A check that Stop cut short is made again after Continue.
        if verdict == GoalVerdict::Unknown && chat.pause.is_some() {
            return Ok(());
        }
        (progress.checking, progress.round) = (false, round + 1);
        match verdict {
            GoalVerdict::Met => {
                chat.work.goal = None;
                chat.work.answer.get_or_insert_default().met_goal = true;
                self.effects.push(Effect::Alert {
                    chat: id.clone(),
                    kind: AlertKind::Finished,
                });
            }
            GoalVerdict::NotMet(_) if progress.stalls >= MAX_STALLS => {
                self.halt(id, Pause::NoProgress)
            }
            GoalVerdict::NotMet(text) if text.trim().is_empty() => {
                chat.push(Content::FollowUp(
                    "The goal is not met yet. Go on.".to_owned(),
                ));
            }
            GoalVerdict::NotMet(text) => chat.push(Content::FollowUp(text)),
            GoalVerdict::Unknown => self.halt(id, Pause::CheckFailed),
        }
        Ok(())
    }
}

impl Chat {
    fn is_judge_for(&self, id: &ChatId) -> bool {
        matches!(&self.role, Role::Judge { prime, .. } if prime == id)
    }

    /// Has the goal looked at once the chat is idle, in case what it waits for never comes.
    pub(super) fn check_when_idle(&mut self) {
        if let Some(progress) = &mut self.work.goal {
            progress.checking |= self.work.called || matches!(progress.goal, Goal::Goal { .. });
        }
    }

    /// A new turn has begun, and its answer is the one to judge.
    pub(super) fn drop_check(&mut self) {
        self.in_hand.checking = false;
        if let Some(progress) = &mut self.work.goal {
            (progress.checking, progress.round) = (false, progress.round + 1);
        }
    }
}

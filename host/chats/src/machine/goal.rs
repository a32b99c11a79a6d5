//! Goal and Loop: what follows a final answer.

use std::time::Duration;

use serde::Deserialize;
use tabhand_protocol::error::{Code, Error, Result};
use tabhand_protocol::text::clip;
use tabhand_protocol::wire::browser::AlertKind;
use tabhand_protocol::wire::ids::ChatId;
use tabhand_protocol::wire::views::{Goal, Mode, Pause};

use super::{Arming, Chat, Content, Effect, Launch, Pursuit, Role, World, not_armed};

const MAX_STALLS: u8 = 3;
/// For a temporary chat to give its opinion.
const JUDGE_WITHIN: Duration = Duration::from_secs(300);
/// For a build or a test run. A job that takes longer may be a server, which never ends.
const JOB_PATIENCE: Duration = Duration::from_secs(300);
/// Enough of an answer to tell it from the one before, and to judge it.
const ANSWER_CHARS: usize = 4000;

#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    Met,
    /// With the follow-up to send.
    NotMet(String),
    Unknown,
}

impl Verdict {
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
    pub fn set_goal(&mut self, id: &ChatId, goal: Option<Goal>) -> Result<()> {
        if !self.known(id)?.is_prime() {
            return Err(Error::new(
                Code::NotPermitted,
                "a worker takes its task from its prime. Set the goal there.",
            ));
        }
        match &goal {
            Some(Goal::Goal { text, until }) => [Some(text), until.as_ref()]
                .into_iter()
                .flatten()
                .try_for_each(|text| self.check_text(text))?,
            Some(Goal::Loop { text }) => self.check_text(text)?,
            None => {}
        }
        self.give_way(id);
        if let Some(Goal::Goal { text, until }) = &goal {
            let check = until.as_ref().map_or(String::new(), |until| {
                format!("\nIt is met when this command exits 0: {until}")
            });
            self.note(id, format!("The user's goal for this chat: {text}{check}"));
        }
        let chat = self.edit(id).ok_or_else(not_armed)?;
        let (work, has_begun) = (&mut chat.work, chat.conversation.is_some());
        let round = work.goal.as_ref().map_or(0, |old| old.round + 1);
        work.goal = goal.map(|goal| Pursuit {
            goal,
            round,
            checking: has_begun,
            stalls: 0,
            last_answer: String::new(),
        });
        Ok(())
    }

    /// Drops the follow-up and the check in hand, since the user has spoken.
    pub(super) fn give_way(&mut self, id: &ChatId) -> Option<()> {
        for judge in
            self.ids_where(|chat| matches!(&chat.role, Role::Judge { prime, .. } if prime == id))
        {
            self.disarm(&judge);
        }
        let chat = self.edit(id)?;
        chat.withdraw(|content| matches!(content, Content::FollowUp(_)));
        chat.drop_check();
        Some(())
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
            && chat.live.awaits_job_since.is_some_and(is_recent)
            && (self.waiting(chat))
                .all(|item| matches!(item.content, Content::FollowUp(_) | Content::Note(_)))
    }

    /// The chat gave a final answer, and nothing else is on its way to it.
    pub(super) fn pursue(&mut self, id: &ChatId, answer: &str) -> Option<()> {
        let now = self.now;
        let Chat { work, live, .. } = self.edit(id)?;
        let (called, changed) = (
            std::mem::take(&mut work.called),
            std::mem::take(&mut work.changed),
        );
        // It may be doing as it was told, and waiting for a job to wake it.
        if !called {
            live.awaits_job_since = Some(now);
        }
        let pursuit = work.goal.as_mut()?;
        let answer = clip(answer, ANSWER_CHARS);
        let progress = changed || (called && answer != pursuit.last_answer);
        pursuit.stalls = if progress {
            0
        } else {
            pursuit.stalls.saturating_add(1)
        };
        pursuit.last_answer = answer;
        pursuit.checking = called || matches!(pursuit.goal, Goal::Goal { .. });
        Some(())
    }

    pub(super) fn advance_goal(&mut self, id: &ChatId) -> Option<()> {
        let chat = self.get(id)?;
        if matches!(chat.role, Role::Judge { .. }) {
            let waiting = self.pause_of(chat).is_none();
            return self
                .lasted(id, "opinion", waiting, JUDGE_WITHIN)
                .then(|| self.retire(id, "", false))?;
        }
        let pursuit = chat
            .work
            .goal
            .as_ref()
            .filter(|pursuit| pursuit.checking && !chat.live.checking)?;
        let has_judge = self
            .chats()
            .any(|judge| matches!(&judge.role, Role::Judge { prime, .. } if prime == id));
        if has_judge || chat.pause.is_some() || chat.is_answering() || self.has_more_coming(chat) {
            return None;
        }
        let (round, answer) = (pursuit.round, pursuit.last_answer.clone());
        match pursuit.goal.clone() {
            Goal::Loop { text } => self.checked(id, round, Verdict::NotMet(text)),
            Goal::Goal { .. } => {
                self.edit(id)?.live.checking = true;
                self.effects.push(Effect::Check {
                    chat: id.clone(),
                    round,
                    answer,
                });
                Some(())
            }
        }
    }

    pub fn is_checking(&self, id: &ChatId, round: u32) -> Option<()> {
        self.get(id)?
            .work
            .goal
            .as_ref()
            .filter(|goal| goal.checking && goal.round == round)
            .map(drop)
    }

    /// Puts the question to a temporary chat.
    pub fn ask_judge(&mut self, id: &ChatId, round: u32, question: String) -> Option<()> {
        self.is_checking(id, round)?;
        let prime = self.get(id)?;
        let browser = prime.thread.seat.browser.clone();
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
        (judge.thread.launch, judge.thread.seat.browser) = (Some(Launch::default()), browser);
        judge.push(Content::FollowUp(question));
        self.insert(judge);
        Some(())
    }

    pub(super) fn judged(&mut self, judge: &ChatId, text: &str) -> Option<()> {
        let Role::Judge { prime, round } = self.get(judge)?.role.clone() else {
            return None;
        };
        self.disarm(judge);
        self.checked(&prime, round, Verdict::of_opinion(text))
    }

    pub fn checked(&mut self, id: &ChatId, round: u32, verdict: Verdict) -> Option<()> {
        self.is_checking(id, round)?;
        let chat = self.edit(id)?;
        chat.live.checking = false;
        let pursuit = chat.work.goal.as_mut()?;
        // A check that Stop cut short is made again after Continue.
        if verdict == Verdict::Unknown && chat.pause.is_some() {
            return None;
        }
        (pursuit.checking, pursuit.round) = (false, round + 1);
        match verdict {
            Verdict::Met => {
                chat.work.goal = None;
                self.effects.push(Effect::Alert {
                    chat: id.clone(),
                    kind: AlertKind::Finished,
                });
                Some(())
            }
            Verdict::NotMet(_) if pursuit.stalls >= MAX_STALLS => self.halt(id, Pause::NoProgress),
            Verdict::NotMet(text) => {
                let text = if text.trim().is_empty() {
                    "The goal is not met yet. Go on.".to_owned()
                } else {
                    text
                };
                chat.push(Content::FollowUp(text));
                Some(())
            }
            Verdict::Unknown => self.halt(id, Pause::CheckFailed),
        }
    }
}

impl Chat {
    /// Has the goal looked at once the chat is idle, in case what it waits for never comes.
    pub(super) fn check_when_idle(&mut self) {
        if let Some(pursuit) = &mut self.work.goal {
            pursuit.checking |= self.work.called || matches!(pursuit.goal, Goal::Goal { .. });
        }
    }

    /// A new turn has begun, and its answer is the one to judge.
    pub(super) fn drop_check(&mut self) {
        self.live.checking = false;
        if let Some(pursuit) = &mut self.work.goal {
            (pursuit.checking, pursuit.round) = (false, pursuit.round + 1);
        }
    }
}

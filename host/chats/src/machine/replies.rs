//! Decides what follows the end of a turn: calls that run or wait for a click, a final answer, or
//! a pause that says why there is neither.

use std::time::Duration;

use super::effect::{Effect, Write};
use super::input::{FoundCalls, Handled, Ignored, WrittenCall};
use super::model::{Chat, Content, FinalAnswer, Handoff, Role, Unfinished};
use super::timers::Timer;
use super::world::World;
use crate::grammar::without_marks;
use crate::tokens::estimate;
use tabhand_protocol::identity::Identity;
use tabhand_protocol::text::clip;
use tabhand_protocol::wire::browser::AlertKind;
use tabhand_protocol::wire::ids::{ChatId, ConversationId, MessageId};
use tabhand_protocol::wire::page::{Ending, Obstacle, Reply};
use tabhand_protocol::wire::views::{HeldReply, HoldReason, Pause};

/// A turn whose page shows no sign of it for this long has failed.
const TURN_LAPSES: Duration = Duration::from_secs(180);
/// A task of this many automatic messages is one that the user may have walked away from.
const LONG_TASK_MESSAGES: u32 = 3;
/// ChatGPT cuts an answer off long before this.
const MAX_ANSWER_CHARS: usize = 1_000_000;
const CUT_OFF: &str = "Your last reply was cut off at its greatest length. A call that had no end line did not run. \
Go on from there, in shorter replies; write a long file in several parts.";

impl World {
    pub(super) fn replied(
        &mut self,
        conversation: &ConversationId,
        reply: &Reply,
        found: FoundCalls,
    ) -> Handled {
        self.saw_model(reply.model.as_deref());
        let id = self.armed_in(conversation)?;
        self.arrived(&id, conversation, reply.answers.as_ref())?;
        let chat = self.edit(&id)?;
        let is_current = match &reply.answers {
            Some(asked) => chat.is_turn_of(asked),
            // A failure is not told apart by its calls, so it may be taken for the open turn's.
            None => reply.ending == Ending::Failed && chat.is_answering(),
        };
        let is_awaited = is_current && chat.awaits_reply();
        let is_open = is_awaited || (is_current && chat.is_answering());
        let was_seen = |message: &Option<MessageId>| {
            (message.as_ref()).is_some_and(|message| chat.thread.seen.contains(message))
        };
        let is_stale =
            found.ran || was_seen(&reply.message) || (!is_current && was_seen(&reply.answers));
        if is_current {
            chat.end_turn();
        }
        if is_stale {
            return Err(Ignored::Stale);
        }
        if is_current {
            self.check_answer(&id, reply.model.as_deref())?;
        }
        match reply.ending {
            Ending::Failed if is_open => {
                self.fell_short(&id, Unfinished::Failed, reply.notice.clone())
            }
            Ending::OffersWork if is_open => self.fell_short(&id, Unfinished::OffersWork, None),
            Ending::Failed | Ending::OffersWork => Err(Ignored::Stale),
            Ending::Stopped => {
                let chat = self.edit(&id)?;
                if let Some(message) = &reply.message {
                    chat.see(message);
                }
                if is_current && !found.calls.is_empty() {
                    chat.note(&format!(
                        "The user stopped your last reply, so none of its calls ran: {}.",
                        tools_of(&found.calls).join(", ")
                    ));
                }
                // The tab in which Stop was pressed may have gone before it said so.
                if is_open {
                    chat.thread.unfinished = Some(Unfinished::Stopped);
                    self.stopped(&id)
                } else {
                    Ok(())
                }
            }
            Ending::Finished | Ending::CutOff if is_awaited => {
                let chat = self.edit(&id)?;
                if reply.ending == Ending::Finished {
                    chat.watch_for_lapse(!found.calls.is_empty(), reply.used_sandbox == Some(true));
                }
                if let Some(slips) = &found.slips {
                    chat.note(slips);
                }
                self.take_reply(&id, conversation, reply, found.calls)
            }
            Ending::Finished | Ending::CutOff => {
                let reason = if is_current {
                    HoldReason::Regenerated
                } else {
                    HoldReason::SentElsewhere
                };
                self.hold_reply(&id, reply, found.calls, reason)
            }
        }
    }

    /// An answer shows that the message before it arrived, even if its stream's start was missed.
    fn arrived(
        &mut self,
        id: &ChatId,
        conversation: &ConversationId,
        asked: Option<&MessageId>,
    ) -> Handled {
        let delivery = self.chat(id)?.delivery.as_ref();
        if asked.is_some() && delivery.is_some_and(|own| own.message.as_ref() == asked) {
            self.delivered(id, conversation)?;
        }
        Ok(())
    }

    fn take_reply(
        &mut self,
        id: &ChatId,
        conversation: &ConversationId,
        reply: &Reply,
        calls: Vec<WrittenCall>,
    ) -> Handled {
        let chat = self.edit(id)?;
        chat.spend_turn();
        chat.thread.unfinished = None;
        chat.lift_turn_pause();
        chat.thread.tokens += estimate(&reply.text);
        if let Some(message) = &reply.message {
            chat.see(message);
        }
        if chat.thread.hand_work.recognise_pasted(&calls) {
            return Err(Ignored::Stale);
        }
        // Most of a brief is better than none, and a temporary chat gets no second message.
        let goes_on =
            reply.ending == Ending::CutOff && chat.is_shown() && chat.work.handoff.is_none();
        if goes_on {
            chat.push(Content::Notice(CUT_OFF.to_owned()));
        }
        match chat.calling_message(reply, &calls) {
            Some(message) => {
                chat.thread.hand_work.remember_read(&calls);
                self.writes.push(Write::EnterCalls {
                    chat: id.clone(),
                    message: message.clone(),
                    calls,
                    held: false,
                });
                self.add_batch(
                    id,
                    message,
                    Identity::Conversation(conversation.clone()),
                    false,
                )
            }
            None if goes_on => Ok(()),
            None => self.final_answer(id, &reply.text),
        }
    }

    fn hold_reply(
        &mut self,
        id: &ChatId,
        reply: &Reply,
        calls: Vec<WrittenCall>,
        reason: HoldReason,
    ) -> Handled {
        let chat = self.edit(id)?;
        if chat.thread.hand_work.recognise_pasted(&calls) {
            return Err(Ignored::Stale);
        }
        // The request that replaced a reply in hand may have gone unseen.
        self.overtake_batches(id, None)?;
        let chat = self.edit(id)?;
        let Some(message) = chat.calling_message(reply, &calls) else {
            if chat.is_prime() && reply.ending == Ending::Finished && !chat.awaits_reply() {
                chat.keep_answer(&reply.text);
            }
            chat.thread.held = None;
            chat.check_when_idle();
            // Nobody asks for the rest of a regenerated reply that was cut off, so the user is told.
            if chat.is_prime()
                && (reply.ending, reason) == (Ending::CutOff, HoldReason::Regenerated)
                && reply.message.as_ref().is_none_or(|cut| chat.see(cut))
            {
                return self.fell_short(id, Unfinished::Failed, None);
            }
            return Ok(());
        };
        chat.thread.hand_work.remember_read(&calls);
        chat.thread.held = Some(HeldReply {
            message: message.clone(),
            reason,
            tools: tools_of(&calls),
        });
        self.writes.push(Write::EnterCalls {
            chat: id.clone(),
            message,
            calls,
            held: true,
        });
        Ok(())
    }

    pub(super) fn answered_twice(
        &mut self,
        conversation: &ConversationId,
        asked: Option<&MessageId>,
    ) -> Handled {
        let id = self.armed_in(conversation)?;
        self.arrived(&id, conversation, asked)?;
        let chat = self.chat(&id)?;
        if !chat.awaits_reply() || asked.is_some_and(|asked| !chat.is_turn_of(asked)) {
            return Err(Ignored::Stale);
        }
        self.fell_short(&id, Unfinished::TwoAnswers, None)
    }

    /// The user pressed ChatGPT's own Stop.
    pub(super) fn stopped(&mut self, id: &ChatId) -> Handled {
        let chat = self.edit(id)?;
        if chat.is_answering() || chat.awaits_reply() {
            chat.thread.unfinished = Some(Unfinished::Stopped);
        }
        chat.spend_turn();
        if chat.lead() == id {
            self.cancel_handoff(id);
            self.pause(id, false);
        } else {
            self.give_up(id, "the user stopped its answer");
        }
        Ok(())
    }

    /// The turn is over, with no answer to act on. One that still comes for it runs as usual.
    fn fell_short(&mut self, id: &ChatId, how: Unfinished, notice: Option<String>) -> Handled {
        let chat = self.edit(id)?;
        chat.end_turn();
        chat.thread.unfinished = Some(how);
        match how {
            // The record stands in for a brief that does not come.
            _ if chat.work.handoff.is_some() => {}
            // The page may still fetch a member's answer, and its prime is told if it does not.
            Unfinished::Failed if chat.lead() != id => {}
            Unfinished::Failed | Unfinished::Stopped => {
                self.halt_with_notice(id, Pause::TurnFailed, notice)
            }
            Unfinished::OffersWork => self.halt(id, Pause::OffersWork),
            Unfinished::TwoAnswers => self.halt(id, Pause::TwoAnswers),
        }
        Ok(())
    }

    pub(super) fn watch_turn(&mut self, id: &ChatId) -> Handled {
        let chat = self.chat(id)?;
        let page = self.leaseholder(chat);
        let shows_no_answer =
            page.is_none_or(|page| page.state.obstacle != Some(Obstacle::Answering));
        // With no tab to look at, the answer may be waiting in the conversation's history.
        let has_failed = page.is_some();
        let is_unseen = chat.is_answering() && shows_no_answer;
        if self.lasted(id, Timer::TurnUnseen, is_unseen, TURN_LAPSES) {
            if has_failed {
                self.fell_short(id, Unfinished::Failed, None)?;
            } else if let Some(turn) = &mut self.edit(id)?.thread.turn {
                (turn.answering, turn.unwatched) = (false, true);
            }
        }
        Ok(())
    }

    pub(super) fn final_answer(&mut self, id: &ChatId, text: &str) -> Handled {
        let chat = self.edit(id)?;
        chat.thread.corrections = 0;
        match chat.role {
            Role::Worker(_) => self.worker_answered(id, text),
            Role::Judge { .. } => self.judged(id, text),
            Role::Successor { .. } | Role::Superseded { .. } => Ok(()),
            Role::Prime => {
                // What answers the request for a brief is not meant for the user.
                if matches!(chat.work.handoff, None | Some(Handoff::Draining)) {
                    chat.keep_answer(text);
                }
                let chat = self.chat(id)?;
                if self.has_more_coming(chat) {
                    self.edit(id)?.check_when_idle();
                    return self.answered_in_handoff(id, text);
                }
                if chat.work.goal.is_none() && chat.work.auto_messages >= LONG_TASK_MESSAGES {
                    self.effects.push(Effect::Alert {
                        chat: id.clone(),
                        kind: AlertKind::Finished,
                    });
                }
                self.pursue_goal(id, text)
            }
        }
    }
}

impl Chat {
    fn keep_answer(&mut self, text: &str) {
        self.work.answer = Some(FinalAnswer {
            text: clip(&without_marks(text), MAX_ANSWER_CHARS),
            met_goal: false,
        });
    }

    /// The reply's message, if it holds calls that this chat may make.
    fn calling_message(&self, reply: &Reply, calls: &[WrittenCall]) -> Option<MessageId> {
        let may_call = self.worker().is_none_or(|worker| !worker.is_retired());
        reply
            .message
            .clone()
            .filter(|_| !calls.is_empty() && may_call)
    }

    /// Ends a pause that only waited for the turn to get an answer.
    pub(super) fn lift_turn_pause(&mut self) {
        use Pause::{OffersWork, TurnFailed, TwoAnswers};
        if matches!(self.pause, Some(TurnFailed | OffersWork | TwoAnswers)) {
            (self.pause, self.notice) = (None, None);
        }
    }

    /// The user has pressed Continue, so the model is told what became of its turn.
    pub(super) fn carry_on(&mut self) {
        if !self.is_answering()
            && let Some(how) = self.thread.unfinished.take()
        {
            self.spend_turn();
            self.push(Content::Notice(format!(
                "{} Go on with the task.",
                how.explain()
            )));
        }
    }

    /// A new message has overtaken the turn. The model sees for itself that a turn was stopped or
    /// failed, but not that the calls of a whole answer were passed over.
    pub(super) fn leave_unfinished_turn(&mut self) {
        if let Some(how @ Unfinished::TwoAnswers) = self.thread.unfinished.take() {
            self.note(how.explain());
        }
    }
}

impl Unfinished {
    fn explain(self) -> &'static str {
        match self {
            Self::Stopped => {
                "The user stopped your last reply before it ended, so no call in it ran."
            }
            Self::Failed => {
                "Your last turn failed before it had a whole answer, so no call in it ran."
            }
            Self::OffersWork => {
                "Work mode cannot reach the user's computer, so stay in this chat and do not offer it."
            }
            Self::TwoAnswers => {
                "ChatGPT gave two answers to one message, so no call in either ran."
            }
        }
    }
}

fn tools_of(calls: &[WrittenCall]) -> Vec<String> {
    calls
        .iter()
        .map(|written| written.call.tool.clone())
        .collect()
}

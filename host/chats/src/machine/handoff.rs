//! Compact & Resume. Jobs, workers, queue, goal and undo history hang on the chat's id, so they
//! all move in the one step in which the chat takes over its successor's conversation.

use std::time::Duration;

use super::effect::Effect;
use super::input::{Handled, Ignored};
use super::model::{Chat, Content, Handoff, Launch, Role};
use super::timers::Timer;
use super::world::World;
use tabhand_protocol::cause::Cause;
use tabhand_protocol::error::{Code, Error, Result};
use tabhand_protocol::wire::browser::AlertKind;
use tabhand_protocol::wire::ids::{BrowserId, ChatId, TabId};
use tabhand_protocol::wire::page::Obstacle;
use tabhand_protocol::wire::views::{Pause, Warning};

/// A chat that is not at work on its brief gets this long: no tab shows it, or its turn has failed.
const SILENCE_LIMIT: Duration = Duration::from_secs(15);
/// One that is, or that waits for the user, gets this long, since the slowest models think for long.
const BRIEF_LIMIT: Duration = Duration::from_secs(3600);
/// After this many replies with calls in place of the brief, the record is used instead.
const MAX_REFUSALS: u8 = 2;

impl World {
    pub(super) fn compact(&mut self, id: &ChatId) -> Result<()> {
        let chat = self.known(id)?;
        if !chat.is_prime() {
            return Err(Error::new(
                Code::NotPermitted,
                "a worker cannot be compacted. Compact its prime.",
            )
            .because(Cause::OnlyForPrime));
        }
        if chat.conversation.is_none() {
            return Err(Error::invalid("nothing has been said in this chat yet.")
                .because(Cause::NothingSaid));
        }
        if chat.work.handoff.is_some() {
            return Err(Error::new(
                Code::CompactionInProgress,
                "this chat is being compacted already.",
            ));
        }
        let full = chat.pause == Some(Pause::ChatFull);
        self.resume(id);
        let work = &mut self.edit(id)?.work;
        work.handoff = Some(if full {
            Handoff::FromRecord
        } else {
            Handoff::Draining
        });
        work.handoff_declined = false;
        Ok(())
    }

    pub(super) fn cancel_handoff(&mut self, id: &ChatId) {
        let Ok(chat) = self.edit(id) else { return };
        let Some(handoff) = chat.work.handoff.take() else {
            return;
        };
        chat.work.handoff_declined = true;
        let unsent = (chat.outbox.iter())
            .any(|item| item.content == Content::BriefRequest && !chat.is_claimed(item));
        chat.withdraw(|content| *content == Content::BriefRequest);
        if handoff != Handoff::Draining && !unsent {
            chat.note("The hand-off is off. Your calls work again in this chat.");
        }
        // The brief has taken the place of the task's next step, or of a turn that fell short.
        let was_at_work = chat.work.called && handoff != Handoff::Draining && !unsent;
        if was_at_work || (chat.thread.unfinished.is_some() && chat.pause.is_none()) {
            chat.push(Content::FollowUp("Go on with the task.".to_owned()));
        }
        if let Handoff::Opening { successor } = handoff {
            self.disarm(&successor);
        }
    }

    pub(super) fn fail_handoff(&mut self, id: &ChatId) {
        self.cancel_handoff(id);
        if let Ok(chat) = self.edit(id) {
            chat.warning = Some(Warning::HandoffFailed);
            self.effects.push(Effect::Alert {
                chat: id.clone(),
                kind: AlertKind::Halted,
            });
        }
    }

    pub(super) fn chat_full(&mut self, id: &ChatId) {
        let Ok(chat) = self.edit(id) else { return };
        match (&chat.role, &chat.work.handoff) {
            (Role::Worker(_), _) => self.worker_full(id),
            (Role::Prime, Some(Handoff::Opening { .. })) => {}
            (Role::Prime, _) if !chat.work.handoff_declined && chat.conversation.is_some() => {
                chat.spend_turn();
                chat.lift_turn_pause();
                chat.work.handoff = Some(Handoff::FromRecord);
            }
            _ => self.halt(id, Pause::ChatFull),
        }
    }

    pub(super) fn advance_handoff(&mut self, id: &ChatId) -> Handled {
        let chat = self.chat(id)?;
        if !chat.is_prime() || chat.conversation.is_none() {
            return Ok(());
        }
        // A request that was on its way when the hand-off was cancelled has come back unsent.
        let is_request = |content: &Content| *content == Content::BriefRequest;
        if chat.work.handoff.is_none() && self.waiting(chat).any(|item| is_request(&item.content)) {
            self.edit(id)?.withdraw(is_request);
        }
        let chat = self.chat(id)?;
        let settled = chat.batches.is_empty() && chat.delivery.is_none();
        let page = self.leaseholder(chat);
        let at_work = page.is_some_and(|page| {
            let waits_for_user = matches!(
                page.state.obstacle,
                Some(Obstacle::Draft | Obstacle::Composing)
            );
            chat.is_answering()
                || waits_for_user
                || (self.has_news(chat) && page.state.obstacle.is_none())
                || !settled
        });
        let awaited = matches!(
            chat.work.handoff,
            Some(Handoff::Draining | Handoff::Asked { .. })
        ) && chat.batches.is_empty()
            && self.pause_of(chat).is_none();
        let next = match chat.work.handoff {
            None if self.is_due_for_handoff(chat) => Some(Handoff::Draining),
            Some(Handoff::Draining) if settled && !chat.is_answering() => {
                Some(Handoff::Asked { refusals: 0 })
            }
            _ => None,
        };
        let wants_record = chat.work.handoff == Some(Handoff::FromRecord)
            && chat.batches.is_empty()
            && !chat.in_hand.briefing;
        if self.lasted(
            id,
            Timer::BriefUnstarted,
            awaited && !at_work,
            SILENCE_LIMIT,
        ) | self.lasted(id, Timer::NoBrief, awaited, BRIEF_LIMIT)
        {
            self.edit(id)?.work.handoff = Some(Handoff::FromRecord);
        } else if wants_record {
            self.edit(id)?.in_hand.briefing = true;
            self.effects
                .push(Effect::BriefFromRecord { chat: id.clone() });
        } else if let Some(next) = next {
            let chat = self.edit(id)?;
            if next != Handoff::Draining {
                chat.push(Content::BriefRequest);
            }
            chat.work.handoff = Some(next);
            self.advance_handoff(id)?;
        }
        Ok(())
    }

    /// Only a chat at work is compacted, and never for the length of its own brief.
    fn is_due_for_handoff(&self, chat: &Chat) -> bool {
        let thread = &chat.thread;
        let is_long = (self.sizes(chat).compact_at)
            .is_some_and(|at| thread.tokens >= at.max(thread.resumed_at.saturating_add(at / 2)));
        let at_work =
            self.has_news(chat) || (!chat.relay && chat.is_answering() && chat.work.called);
        is_long && at_work && !chat.work.handoff_declined && !thread.by_hand && chat.pause.is_none()
    }

    pub(super) fn called_instead_of_briefing(&mut self, id: &ChatId) -> Handled {
        let chat = self.edit(id)?;
        if let Some(refusals) = chat.refusals_to_brief().map(|earlier| earlier + 1) {
            chat.work.handoff = Some(if refusals < MAX_REFUSALS {
                Handoff::Asked { refusals }
            } else {
                Handoff::FromRecord
            });
        }
        Ok(())
    }

    pub(super) fn answered_in_handoff(&mut self, id: &ChatId, text: &str) -> Handled {
        let chat = self.edit(id)?;
        if chat.refusals_to_brief().is_some() {
            chat.work.handoff = Some(Handoff::FromRecord);
            if !text.trim().is_empty() {
                self.briefed(id, text.to_owned())?;
            }
        }
        Ok(())
    }

    /// Opens the new conversation. With an empty `brief` there is nothing to go on, and it fails.
    pub(super) fn briefed(&mut self, id: &ChatId, brief: String) -> Handled {
        let chat = self.edit(id)?;
        chat.in_hand.briefing = false;
        if chat.work.handoff != Some(Handoff::FromRecord) {
            return Err(Ignored::Stale);
        }
        if brief.trim().is_empty() {
            self.fail_handoff(id);
            return Ok(());
        }
        chat.abandon_delivery();
        chat.withdraw(|content| *content == Content::BriefRequest);
        let old = chat.clone();
        let mut next = self.new_chat(old.arming(), Role::Successor { prime: id.clone() });
        (next.tag, next.next_item) = (old.tag, old.next_item);
        next.thread.launch = Some(Launch {
            model: old.thread.model,
            effort: old.thread.effort,
        });
        next.thread.window = old.thread.window;
        next.thread.lease.browser = old.thread.lease.browser;
        next.push(Content::Brief(brief));
        // Results that the old conversation never saw. They stay in its outbox until these arrive.
        next.outbox.extend(
            old.outbox
                .into_iter()
                .filter(|item| matches!(item.content, Content::Results(_))),
        );
        let next_item = next.next_item;
        let successor = self.roster.insert(next);
        let chat = self.edit(id)?;
        (chat.work.handoff, chat.next_item) = (Some(Handoff::Opening { successor }), next_item);
        Ok(())
    }

    /// The chat that has left the conversation in this tab for a new one.
    pub fn moved_from(&self, browser: &BrowserId, tab: TabId) -> Option<&Chat> {
        match &self.in_tab(browser, tab)?.role {
            Role::Superseded { by } => self.get(by),
            _ => None,
        }
    }

    /// The successor's first message, with these items, was accepted: the two trade conversations.
    pub(super) fn take_over(&mut self, successor: &ChatId, delivered: &[u64]) -> Handled {
        let mut left = self.remove(successor).ok_or(Ignored::Gone)?;
        let id = left.lead().clone();
        let chat = self.edit(&id)?;
        chat.drop_items(delivered);
        chat.abandon_delivery();
        std::mem::swap(&mut chat.conversation, &mut left.conversation);
        std::mem::swap(&mut chat.thread, &mut left.thread);
        chat.thread.resumed_at = chat.thread.tokens;
        // The chat keeps its name until ChatGPT has given the new conversation one.
        chat.thread.title.clone_from(&left.thread.title);
        chat.drop_check();
        chat.work.handoff = None;
        (left.role, left.outbox) = (Role::Superseded { by: id }, Vec::new());
        left.thread.held = None;
        self.roster.insert(left);
        Ok(())
    }
}

impl Chat {
    /// How often it has answered with calls, once the request for a brief has reached it.
    fn refusals_to_brief(&self) -> Option<u8> {
        let is_asked = (self.outbox.iter()).all(|item| item.content != Content::BriefRequest);
        match self.work.handoff {
            Some(Handoff::Asked { refusals }) if is_asked => Some(refusals),
            _ => None,
        }
    }
}

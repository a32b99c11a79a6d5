//! Compact & Resume. Jobs, workers, queue, goal and undo history hang on the chat's id, so they
//! all move in the one step in which the chat takes over its successor's conversation.

use std::time::Duration;

use tabhand_protocol::error::{Code, Error, Result};
use tabhand_protocol::wire::browser::AlertKind;
use tabhand_protocol::wire::ids::ChatId;
use tabhand_protocol::wire::page::Obstacle;
use tabhand_protocol::wire::views::{Pause, Warning};

use super::{Content, Effect, Handoff, Launch, Role, World, not_armed};

/// For a chat that is not at work on its brief: no tab shows it, or its turn has failed.
const SILENCE_LIMIT: Duration = Duration::from_secs(15);
/// For one that is, or that waits for the user. The slowest models think for a long time.
const BRIEF_LIMIT: Duration = Duration::from_secs(3600);
/// Replies with calls in place of the brief, before the record is used instead.
const MAX_REFUSALS: u8 = 2;

impl World {
    /// At the user's wish.
    pub fn compact(&mut self, id: &ChatId) -> Result<()> {
        let chat = self.known(id)?;
        if !chat.is_prime() {
            return Err(Error::new(
                Code::NotPermitted,
                "a worker cannot be compacted. Compact its prime.",
            ));
        }
        if chat.conversation.is_none() {
            return Err(Error::invalid("nothing has been said in this chat yet."));
        }
        if chat.work.handoff.is_some() {
            return Err(Error::new(
                Code::CompactionInProgress,
                "this chat is being compacted already.",
            ));
        }
        let full = chat.pause == Some(Pause::ChatFull);
        self.resume(id);
        let work = &mut self.edit(id).ok_or_else(not_armed)?.work;
        work.handoff = Some(if full {
            Handoff::FromRecord
        } else {
            Handoff::Draining
        });
        work.handoff_declined = false;
        Ok(())
    }

    pub fn cancel_handoff(&mut self, id: &ChatId) -> Option<()> {
        let chat = self.edit(id)?;
        let handoff = chat.work.handoff.take()?;
        chat.work.handoff_declined = true;
        let unsent = chat
            .outbox
            .iter()
            .any(|item| item.content == Content::BriefRequest && !chat.is_claimed(item));
        chat.withdraw(|content| *content == Content::BriefRequest);
        if handoff != Handoff::Draining && !unsent {
            self.note(
                id,
                "The hand-off is off. Your calls work again in this chat.".to_owned(),
            );
        }
        if let Handoff::Opening { successor } = handoff {
            self.disarm(&successor);
        }
        Some(())
    }

    pub(super) fn fail_handoff(&mut self, id: &ChatId) -> Option<()> {
        self.cancel_handoff(id)?;
        self.edit(id)?.warning = Some(Warning::HandoffFailed);
        self.effects.push(Effect::Alert {
            chat: id.clone(),
            kind: AlertKind::Halted,
        });
        Some(())
    }

    pub(super) fn chat_full(&mut self, id: &ChatId) -> Option<()> {
        let chat = self.edit(id)?;
        match (&chat.role, &chat.work.handoff) {
            (Role::Worker(_), _) => self.worker_full(id),
            (Role::Prime, Some(Handoff::Opening { .. })) => None,
            (Role::Prime, _) if !chat.work.handoff_declined && chat.conversation.is_some() => {
                chat.spend_turn();
                chat.work.handoff = Some(Handoff::FromRecord);
                Some(())
            }
            _ => self.halt(id, Pause::ChatFull),
        }
    }

    pub(super) fn advance_handoff(&mut self, id: &ChatId) -> Option<()> {
        let chat = self
            .get(id)
            .filter(|chat| chat.is_prime() && chat.conversation.is_some())?;
        let settled = chat.batches.is_empty() && chat.delivery.is_none();
        let page = self.holder(chat);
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
            None if self.is_due_for_handoff(id)? => Some(Handoff::Draining),
            Some(Handoff::Draining) if settled && !chat.is_answering() => {
                Some(Handoff::Asked { refusals: 0 })
            }
            _ => None,
        };
        let wants_record = chat.work.handoff == Some(Handoff::FromRecord)
            && chat.batches.is_empty()
            && !chat.live.briefing;
        if self.lasted(id, "no brief", awaited && !at_work, SILENCE_LIMIT)
            | self.lasted(id, "brief", awaited, BRIEF_LIMIT)
        {
            self.edit(id)?.work.handoff = Some(Handoff::FromRecord);
        } else if wants_record {
            self.edit(id)?.live.briefing = true;
            self.effects
                .push(Effect::BriefFromRecord { chat: id.clone() });
        } else if let Some(next) = next {
            let chat = self.edit(id)?;
            if next != Handoff::Draining {
                chat.push(Content::BriefRequest);
            }
            chat.work.handoff = Some(next);
            self.advance_handoff(id);
        }
        Some(())
    }

    /// Only a chat at work is compacted, and never for the length of its own brief.
    fn is_due_for_handoff(&self, id: &ChatId) -> Option<bool> {
        let (chat, at) = (self.get(id)?, self.config.compact.at_tokens);
        let long =
            at > 0 && chat.thread.tokens >= at.max(chat.thread.resumed_at.saturating_add(at / 2));
        let at_work =
            self.has_news(chat) || (!chat.relay && chat.is_answering() && chat.work.called);
        Some(
            long && at_work
                && !chat.work.handoff_declined
                && !chat.thread.by_hand
                && chat.pause.is_none(),
        )
    }

    fn was_asked_for_brief(&self, id: &ChatId) -> Option<u8> {
        let chat = self.get(id)?;
        match chat.work.handoff {
            Some(Handoff::Asked { refusals })
                if chat
                    .outbox
                    .iter()
                    .all(|item| item.content != Content::BriefRequest) =>
            {
                Some(refusals)
            }
            _ => None,
        }
    }

    pub(super) fn called_instead_of_briefing(&mut self, id: &ChatId) -> Option<()> {
        let refusals = self.was_asked_for_brief(id)? + 1;
        let next = if refusals < MAX_REFUSALS {
            Handoff::Asked { refusals }
        } else {
            Handoff::FromRecord
        };
        self.edit(id)?.work.handoff = Some(next);
        Some(())
    }

    pub(super) fn answered_in_handoff(&mut self, id: &ChatId, text: &str) -> Option<()> {
        self.was_asked_for_brief(id)?;
        self.edit(id)?.work.handoff = Some(Handoff::FromRecord);
        (!text.trim().is_empty()).then(|| self.briefed(id, text.to_owned()))?
    }

    /// Opens the new conversation. With an empty `brief` there is nothing to go on, and it fails.
    pub fn briefed(&mut self, id: &ChatId, brief: String) -> Option<()> {
        let chat = self.edit(id)?;
        chat.live.briefing = false;
        (chat.work.handoff == Some(Handoff::FromRecord)).then_some(())?;
        if brief.trim().is_empty() {
            return self.fail_handoff(id);
        }
        chat.delivery = None;
        chat.withdraw(|content| *content == Content::BriefRequest);
        let old = chat.clone();
        let mut next = self.new_chat(old.arming(), Role::Successor { prime: id.clone() });
        (next.tag, next.next_item) = (old.tag, old.next_item);
        next.thread.launch = Some(Launch {
            model: old.thread.model,
            effort: old.thread.effort,
        });
        next.thread.seat.browser = old.thread.seat.browser;
        next.push(Content::Brief(brief));
        // Results that the old conversation never saw. They stay in its outbox until these arrive.
        next.outbox.extend(
            old.outbox
                .into_iter()
                .filter(|item| matches!(item.content, Content::Results(_))),
        );
        let next_item = next.next_item;
        let successor = self.insert(next);
        let chat = self.edit(id)?;
        (chat.work.handoff, chat.next_item) = (Some(Handoff::Opening { successor }), next_item);
        Some(())
    }

    /// The successor's first message, with these items, was accepted: the two trade conversations.
    pub(super) fn take_over(&mut self, successor: &ChatId, delivered: &[u64]) -> Option<()> {
        let mut left = self.remove(successor)?;
        let id = left.lead().clone();
        self.taken(&id, delivered);
        let chat = self.edit(&id)?;
        std::mem::swap(&mut chat.conversation, &mut left.conversation);
        std::mem::swap(&mut chat.thread, &mut left.thread);
        chat.thread.resumed_at = chat.thread.tokens;
        chat.drop_check();
        (chat.work.handoff, chat.delivery) = (None, None);
        (left.role, left.outbox) = (Role::Superseded { by: id }, Vec::new());
        left.thread.held = None;
        self.insert(left);
        Some(())
    }
}

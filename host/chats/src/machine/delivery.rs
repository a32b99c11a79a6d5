//! Gets one message at a time into a conversation, at most once.

use std::time::Duration;

use super::effect::Effect;
use super::input::{Answer, Handled, Ignored};
use super::model::{Chat, Content, Delivery, Handoff, Role, SendProgress};
use super::pages::STAGGER;
use super::sizes::LEAST_MESSAGE_CHARS;
use super::team::PRIME;
use super::timers::Timer;
use super::world::World;
use crate::tokens;
use tabhand_protocol::identity::Attested;
use tabhand_protocol::wire::ids::{ChatId, ConversationId, DeliveryId};
use tabhand_protocol::wire::page::{History, Obstacle, SendOutcome};
use tabhand_protocol::wire::views::{Pause, WorkerState};

/// With no sign of its request for this long, a message is unconfirmed.
pub(super) const CONFIRM_WITHIN: Duration = Duration::from_secs(20);
/// A page may take longer to send, and a request that has left to get its stream.
const ACCEPT_WITHIN: Duration = Duration::from_secs(120);
pub(super) const RETRY_AFTER: Duration = Duration::from_secs(1);

pub const DELIVERY_ID_CHARS: usize = 12;
const MARKER_START: &str = "[tabhand ";

/// The line with which Tabhand's own part of a message begins.
pub fn marker(delivery: &DeliveryId) -> String {
    format!("{MARKER_START}{delivery}]")
}

/// What stands before the first [`marker`] in a message as the page sent it.
pub fn users_words(message: &str) -> &str {
    let is_marker = |at: &usize| {
        let rest = &message.as_bytes()[at + MARKER_START.len()..];
        let id = rest.iter().take_while(|byte| byte.is_ascii_alphanumeric());
        id.count() == DELIVERY_ID_CHARS && rest.get(DELIVERY_ID_CHARS) == Some(&b']')
    };
    let mut starts = message.match_indices(MARKER_START).map(|(at, _)| at);
    starts.find(is_marker).map_or(message, |at| &message[..at])
}

impl World {
    pub(super) fn begin_delivery(&mut self, id: &ChatId) -> Handled {
        if !self.has_message_ready(self.chat(id)?) {
            return Ok(());
        }
        if self.chat(id)?.thread.held.is_some() {
            self.edit(id)?.decline_held();
        }
        let chat = self.chat(id)?;
        let items = self.pick(chat, |_| true);
        if is_automatic(chat, &items) && self.cap_is_reached(chat.lead()) {
            self.halt(&chat.lead().clone(), Pause::MessageCap);
            return Ok(());
        }
        let Some(page) = self.leaseholder(chat) else {
            return Ok(());
        };
        // A page reports these two until a send works, and only another try can show that.
        use Obstacle::{NoSend, SendDisabled};
        if !matches!(page.state.obstacle, None | Some(NoSend | SendDisabled)) {
            return Ok(());
        }
        let (page, staggered) = (page.id.clone(), starts_conversation(chat));
        let too_soon = self.now < self.next_start || self.live_chats().any(is_typing_a_start);
        if self.now < chat.in_hand.retry_at || (staggered && too_soon) {
            return Ok(());
        }
        if staggered {
            self.next_start = self.now + STAGGER;
        }
        self.claim(id, &page, items, false)?;
        self.order_send(id, page)
    }

    fn has_message_ready(&self, chat: &Chat) -> bool {
        let is_busy = chat.delivery.is_some() || chat.is_answering() || !chat.batches.is_empty();
        let handoff = chat.work.handoff.as_ref();
        let is_leaving = handoff.is_some_and(|handoff| !matches!(handoff, Handoff::Asked { .. }));
        let lingers = || self.reports_linger(chat) || self.follow_up_lingers(chat);
        let may_send = !is_busy && !is_leaving && self.pause_of(chat).is_none();
        may_send && self.has_news(chat) && !self.waits_for_edit(chat) && !lingers()
    }

    /// Journals a message before anything is typed.
    pub(super) fn claim(
        &mut self,
        id: &ChatId,
        page: &Attested,
        items: Vec<u64>,
        rides_along: bool,
    ) -> Handled<&mut Delivery> {
        let delivery = Delivery {
            id: DeliveryId(self.random_tag(DELIVERY_ID_CHARS)),
            items,
            primer: self.primer_is_due(self.chat(id)?),
            tab: page.tab(),
            document: page.document().clone(),
            rides_along,
            message: None,
            unconfirmed: false,
        };
        let chat = self.edit(id)?;
        (chat.in_hand.send, chat.in_hand.meant) = (SendProgress::Unanswered, None);
        chat.lease_to(page);
        Ok(chat.delivery.insert(delivery))
    }

    fn order_send(&mut self, id: &ChatId, page: Attested) -> Handled {
        let chat = self.edit(id)?;
        chat.in_hand.send = SendProgress::Running;
        let delivery = chat.delivery.as_ref().ok_or(Ignored::Stale)?.id.clone();
        self.effects.push(Effect::Send {
            chat: id.clone(),
            delivery,
            page,
        });
        Ok(())
    }

    fn cap_is_reached(&self, lead: &ChatId) -> bool {
        let on_their_way = self.roster.team(lead).filter(|chat| {
            (chat.delivery.as_ref())
                .is_some_and(|sent| !sent.rides_along && is_automatic(chat, &sent.items))
        });
        let sent = self.get(lead).map_or(0, |lead| lead.work.auto_messages);
        let cap = self.config.relay.max_auto_messages as usize;
        cap > 0 && sent as usize + on_their_way.count() >= cap
    }

    /// The user is about to send, so this claims the primer and the notes that should ride along.
    pub(super) fn begin_addition(&mut self, page: &Attested, is_wanted: bool) -> Handled<Answer> {
        let chat = (self.in_tab(page.browser(), page.tab())).ok_or(Ignored::Unarmed)?;
        let has_addition = self.addition_is_due(chat) || (is_wanted && chat.can_take_addition());
        if !has_addition {
            return Err(Ignored::NothingWaits);
        }
        let id = chat.id.clone();
        self.edit(&id)?.delivery = None;
        let items = self.pick(self.chat(&id)?, |content| {
            matches!(content, Content::Note(_))
        });
        let delivery = self.claim(&id, page, items, true)?.id.clone();
        Ok(Answer::Addition(id, delivery))
    }

    /// The chat and its delivery, while that is still this one.
    pub fn pending(&self, id: &ChatId, delivery: &DeliveryId) -> Option<(&Chat, &Delivery)> {
        let chat = self.get(id)?;
        let pending = chat.delivery.as_ref().filter(|own| own.id == *delivery)?;
        Some((chat, pending))
    }

    /// Whether that document is still to send this delivery.
    pub fn is_wanted(&self, page: &Attested, delivery: &DeliveryId) -> bool {
        let mut pending = self.live_chats().filter_map(|chat| chat.delivery.as_ref());
        pending.any(|own| own.id == *delivery && own.document == *page.document())
    }

    pub(super) fn written(&mut self, id: &ChatId, delivery: &DeliveryId, text: String) -> Handled {
        let (chat, _) = self.pending(id, delivery).ok_or(Ignored::Stale)?;
        // Hashes and tables take twice the tokens that their length suggests. A shorter message
        // cannot be far off, and is not worth loading the vocabulary for.
        let is_counted = text.len() > self.sizes(chat).result_tokens;
        let counted = if is_counted {
            tokens::count(&text) as u64
        } else {
            0
        };
        let in_hand = &mut self.edit(id)?.in_hand;
        in_hand.unestimated_tokens = counted.saturating_sub(tokens::estimate(&text));
        in_hand.meant = Some(text);
        Ok(())
    }

    pub(super) fn send_ended(
        &mut self,
        id: &ChatId,
        delivery: &DeliveryId,
        outcome: Option<SendOutcome>,
    ) -> Handled {
        let (_, pending) = self.pending(id, delivery).ok_or(Ignored::Stale)?;
        let (has_left, retry_at) = (pending.message.is_some(), self.now + RETRY_AFTER);
        let in_hand = &mut self.edit(id)?.in_hand;
        match outcome {
            Some(SendOutcome::Blocked { obstacle, notice }) if !has_left => {
                (in_hand.blocked, in_hand.retry_at) = (Some(obstacle), retry_at);
                self.blocked(id, obstacle, notice);
            }
            Some(_) => in_hand.send = SendProgress::Clicked,
            None => (in_hand.send, in_hand.retry_at) = (SendProgress::Unanswered, retry_at),
        }
        Ok(())
    }

    pub(super) fn watch_delivery(&mut self, id: &ChatId) -> Handled {
        let chat = self.chat(id)?;
        let waits = (chat.delivery.as_ref())
            .filter(|delivery| !delivery.unconfirmed && self.is_paired(chat));
        let has_left = waits.is_some_and(|delivery| delivery.message.is_some());
        let unsent = waits.is_some() && !has_left;
        let silent = unsent && chat.in_hand.send != SendProgress::Running;
        if self.lasted(id, Timer::NoRequest, silent, CONFIRM_WITHIN)
            | self.lasted(id, Timer::NoStream, has_left, ACCEPT_WITHIN)
            | self.lasted(id, Timer::NotSent, unsent, ACCEPT_WITHIN)
        {
            self.doubt(id);
            return Ok(());
        }
        // The document that was told to send knows whether it did, and never clicks twice.
        let chat = self.chat(id)?;
        let is_due = chat.in_hand.send == SendProgress::Unanswered
            && self.now >= chat.in_hand.retry_at
            && self.pause_of(chat).is_none();
        let delivery = (chat.delivery.as_ref())
            .filter(|sent| is_due && sent.message.is_none() && !sent.rides_along);
        let page = delivery
            .and_then(|sent| (self.pages.iter()).find(|page| *page.id.document() == sent.document));
        match page {
            Some(page) => self.order_send(id, page.id.clone()),
            None => Ok(()),
        }
    }

    /// Nothing says whether the message was sent.
    pub(super) fn doubt(&mut self, id: &ChatId) {
        let Ok(chat) = self.edit(id) else { return };
        // A second primer harms no one.
        chat.delivery.take_if(|delivery| delivery.rides_along);
        if let Some(delivery) = &mut chat.delivery {
            delivery.unconfirmed = true;
        }
    }

    /// Settles a message by a history load that was made after it was, or was not, sent.
    pub(super) fn settle(&mut self, id: &ChatId, page: &Attested, history: &History) -> Handled {
        let chat = self.chat(id)?;
        let Some(delivery) = &chat.delivery else {
            return Ok(());
        };
        let reloaded = chat.is_leased_to(page.browser(), page.tab())
            && page.tab() == delivery.tab
            && *page.document() != delivery.document;
        let is_given_up = delivery.unconfirmed && chat.in_hand.send != SendProgress::Running;
        let mut messages = history.user_messages.iter();
        if let Some(message) = messages.find(|message| message.text.contains(&delivery.id.0)) {
            self.edit(id)?.begin_turn(&message.id, &message.text);
            return self.delivered(id, &history.conversation);
        }
        if reloaded || is_given_up {
            self.unsent(id);
        }
        Ok(())
    }

    /// The message is known not to have been sent, through no fault of its own.
    pub(super) fn unsent(&mut self, id: &ChatId) {
        if let Ok(chat) = self.edit(id)
            && let Some(delivery) = chat.delivery.take()
        {
            (chat.thread.turn).take_if(|turn| Some(&turn.message) == delivery.message.as_ref());
        }
    }

    pub(super) fn delivered(&mut self, id: &ChatId, conversation: &ConversationId) -> Handled {
        let chat = self.edit(id)?;
        let delivery = chat.delivery.take().ok_or(Ignored::Stale)?;
        let automatic = is_automatic(chat, &delivery.items);
        chat.conversation = Some(conversation.clone());
        chat.accept(&delivery.items, delivery.primer);
        chat.thread.effort_is_due &= automatic;
        let lead = chat.lead().clone();
        if let Some(worker) = chat.worker_mut().filter(|worker| worker.holds_slot()) {
            worker.state = WorkerState::Active;
        }
        if !delivery.rides_along {
            chat.thread.by_hand = false;
            let work = &mut self.edit(&lead)?.work;
            work.messages_sent += 1;
            work.auto_messages += u32::from(automatic);
        }
        if matches!(self.chat(id)?.role, Role::Successor { .. }) {
            self.take_over(id, &delivery.items)?;
        }
        Ok(())
    }
}

impl Chat {
    /// These items have reached the conversation.
    pub(super) fn accept(&mut self, items: &[u64], primer: bool) {
        for item in self.outbox.extract_if(.., |item| items.contains(&item.id)) {
            match item.content {
                Content::Task(text) | Content::Queued(text) => self.work.keep_request(&text),
                Content::Letter { from, text } if from == PRIME => self.work.keep_request(&text),
                _ => {}
            }
        }
        // No plan's limit is lower, so a refusal that suggests one is not held against later messages.
        self.thread.max_chars = (self.thread.max_chars).map(|chars| chars.max(LEAST_MESSAGE_CHARS));
        self.thread.tokens += std::mem::take(&mut self.in_hand.unestimated_tokens);
        if primer {
            self.thread.primed_at = Some(self.thread.tokens);
        }
        (self.in_hand.blocked, self.in_hand.meant) = (None, None);
        self.thread.hand_work.copied_text = None;
    }
}

pub(super) fn starts_conversation(chat: &Chat) -> bool {
    chat.conversation.is_none()
        || (chat.worker()).is_some_and(|worker| worker.state == WorkerState::Waking)
}

/// A slow page may take longer than the stagger, and would then click together with the next one.
fn is_typing_a_start(chat: &Chat) -> bool {
    let on_its_way = (chat.delivery.as_ref())
        .is_some_and(|delivery| delivery.message.is_none() && !delivery.unconfirmed);
    on_its_way && chat.in_hand.send != SendProgress::Unanswered && starts_conversation(chat)
}

fn is_automatic(chat: &Chat, items: &[u64]) -> bool {
    !(chat.outbox.iter()).any(|item| items.contains(&item.id) && item.content.is_from_user())
}

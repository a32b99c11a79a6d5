//! Gets one message at a time into a conversation, at most once.

use std::time::Duration;

use tabhand_protocol::identity::Attested;
use tabhand_protocol::wire::ids::{ChatId, ConversationId, DeliveryId};
use tabhand_protocol::wire::page::{History, Obstacle, SendOutcome};
use tabhand_protocol::wire::views::{Pause, WorkerState};

use super::pages::STAGGER;
use super::{Chat, Content, Delivery, Effect, Handoff, Item, Order, Role, World};

/// With no sign of its request for this long, a message is unconfirmed.
const CONFIRM_WITHIN: Duration = Duration::from_secs(20);
/// A page may take longer to send, and a request that has left to get its stream.
const ACCEPT_WITHIN: Duration = Duration::from_secs(120);
const RETRY_AFTER: Duration = Duration::from_secs(1);
const MAX_FAILURES: u8 = 3;
/// Below this even an error would not fit.
const MIN_MESSAGE_CHARS: usize = 600;
/// No plan's limit is this low, so a refusal that suggests one is not held against later messages.
const MIN_LASTING_CHARS: usize = 12_000;

impl World {
    pub(super) fn begin_delivery(&mut self, id: &ChatId) -> Option<()> {
        let chat = self.get(id)?;
        let busy = chat.delivery.is_some() || chat.is_answering() || !chat.batches.is_empty();
        let leaving = chat
            .work
            .handoff
            .as_ref()
            .is_some_and(|handoff| !matches!(handoff, Handoff::Asked { .. }));
        if busy
            || leaving
            || !self.has_news(chat)
            || self.reports_linger(chat)
            || self.follow_up_lingers(chat)
            || self.pause_of(chat).is_some()
        {
            return None;
        }
        if chat.thread.held.is_some() {
            self.edit(id)?.decline_held();
        }
        let chat = self.get(id)?;
        let items = self.pick(chat, |_| true);
        if is_automatic(chat, &items) && self.cap_is_reached(chat.lead()) {
            let lead = chat.lead().clone();
            return self.halt(&lead, Pause::MessageCap);
        }
        let page = self
            .holder(chat)
            .filter(|page| page.state.obstacle.is_none())?
            .id
            .clone();
        let staggered = starts_conversation(chat);
        let too_soon = self.now < self.next_start || self.chats().any(is_typing_a_start);
        if self.now < chat.live.retry_at || (staggered && too_soon) {
            return None;
        }
        if staggered {
            self.next_start = self.now + STAGGER;
        }
        self.claim(id, &page, items, false)?;
        self.order(id, page)
    }

    /// Journals a message before anything is typed.
    fn claim(
        &mut self,
        id: &ChatId,
        page: &Attested,
        items: Vec<u64>,
        rides_along: bool,
    ) -> Option<DeliveryId> {
        let delivery = DeliveryId((self.random_name)(12));
        let chat = self.edit(id)?;
        chat.delivery = Some(Delivery {
            id: delivery.clone(),
            items,
            primer: chat.primer_due(),
            tab: page.tab(),
            document: page.document().clone(),
            rides_along,
            message: None,
            unconfirmed: false,
        });
        (chat.live.order, chat.live.meant) = (Order::Unanswered, None);
        chat.sit_in(page);
        Some(delivery)
    }

    fn order(&mut self, id: &ChatId, page: Attested) -> Option<()> {
        let chat = self.edit(id)?;
        chat.live.order = Order::Running;
        let delivery = chat.delivery.as_ref()?.id.clone();
        self.effects.push(Effect::Send {
            chat: id.clone(),
            delivery,
            page,
        });
        Some(())
    }

    fn cap_is_reached(&self, lead: &ChatId) -> bool {
        let on_their_way = (self.chats().filter(|chat| chat.lead() == lead)).filter(|chat| {
            chat.delivery
                .as_ref()
                .is_some_and(|sent| !sent.rides_along && is_automatic(chat, &sent.items))
        });
        let sent = self.get(lead).map_or(0, |lead| lead.work.auto_messages);
        sent as usize + on_their_way.count() >= self.config.relay.max_auto_messages as usize
    }

    /// The user is about to send: claims the primer and notes that should ride along.
    pub fn begin_addition(&mut self, page: &Attested) -> Option<(ChatId, DeliveryId)> {
        let id = self
            .in_tab(page.browser(), page.tab())
            .filter(|chat| self.addition_due(chat))?
            .id
            .clone();
        self.edit(&id)?.delivery = None;
        let items = self.pick(self.get(&id)?, |content| {
            matches!(content, Content::Note(_))
        });
        Some((id.clone(), self.claim(&id, page, items, true)?))
    }

    /// The chat and its delivery, while that is still this one.
    pub fn pending(&self, id: &ChatId, delivery: &DeliveryId) -> Option<(&Chat, &Delivery)> {
        let chat = self.get(id)?;
        Some((
            chat,
            chat.delivery
                .as_ref()
                .filter(|pending| pending.id == *delivery)?,
        ))
    }

    /// Keeps the text for comparison with the request's. `None`: it is no longer wanted.
    pub fn written(&mut self, id: &ChatId, delivery: &DeliveryId, text: &str) -> Option<()> {
        self.pending(id, delivery)?;
        self.edit(id)?.live.meant = Some(text.to_owned());
        Some(())
    }

    /// With no `outcome`, the page may or may not have clicked.
    pub fn send_ended(
        &mut self,
        id: &ChatId,
        delivery: &DeliveryId,
        outcome: Option<SendOutcome>,
    ) -> Option<()> {
        let has_left = self.pending(id, delivery)?.1.message.is_some();
        let retry_at = self.now + RETRY_AFTER;
        let chat = self.edit(id)?;
        match outcome {
            Some(SendOutcome::Blocked { obstacle, .. }) if !has_left => {
                (chat.live.blocked, chat.live.retry_at) = (Some(obstacle), retry_at);
                match obstacle {
                    Obstacle::ReadBack | Obstacle::NoSend | Obstacle::SendDisabled => {
                        self.refused(id, true, obstacle == Obstacle::ReadBack)?
                    }
                    Obstacle::Upload => self.refused(id, false, true)?,
                    _ => chat.delivery = None,
                }
            }
            Some(_) => chat.live.order = Order::Clicked,
            None => (chat.live.order, chat.live.retry_at) = (Order::Unanswered, retry_at),
        }
        Some(())
    }

    /// The message was not sent. After three tries, what is to blame becomes a short error; if
    /// that cannot help, the chat waits for the user with its outbox whole.
    pub(super) fn refused(
        &mut self,
        id: &ChatId,
        shrink: bool,
        content_is_to_blame: bool,
    ) -> Option<()> {
        let retry_at = self.now + RETRY_AFTER;
        let limit = self.max_chars(self.get(id)?);
        let chat = self.edit(id)?;
        let delivery = chat.delivery.take()?;
        chat.live.retry_at = retry_at;
        let length = chat
            .live
            .meant
            .take()
            .map_or(limit, |text| text.encode_utf16().count());
        if shrink && !delivery.rides_along && length > MIN_MESSAGE_CHARS {
            chat.thread.max_chars = Some((length.min(limit) / 2).max(MIN_MESSAGE_CHARS));
        }
        let (mut exhausted, mut shortened) = (false, false);
        for item in chat
            .outbox
            .iter_mut()
            .filter(|item| delivery.items.contains(&item.id))
        {
            item.failures += 1;
            if item.failures >= MAX_FAILURES {
                (exhausted, item.failures) = (true, 0);
                if let Some(error) = short_error(item).filter(|_| content_is_to_blame) {
                    (shortened, item.content) = (true, Content::Notice(error));
                }
            }
        }
        if exhausted && !shortened {
            chat.thread.max_chars = None;
            self.halt(id, Pause::CannotSend);
        }
        Some(())
    }

    pub(super) fn watch_delivery(&mut self, id: &ChatId) -> Option<()> {
        let chat = self.get(id)?;
        let waits = chat
            .delivery
            .as_ref()
            .filter(|delivery| !delivery.unconfirmed && self.is_paired(chat));
        let has_left = waits.is_some_and(|delivery| delivery.message.is_some());
        let unsent = waits.is_some() && !has_left;
        let silent = unsent && chat.live.order != Order::Running;
        if self.lasted(id, "request", silent, CONFIRM_WITHIN)
            | self.lasted(id, "stream", has_left, ACCEPT_WITHIN)
            | self.lasted(id, "page", unsent, ACCEPT_WITHIN)
        {
            return self.doubt(id);
        }
        // The document that was told to send knows whether it did, and never clicks twice.
        let chat = self.get(id)?;
        let delivery = chat
            .delivery
            .as_ref()
            .filter(|sent| sent.message.is_none() && !sent.rides_along)?;
        let page = self
            .pages
            .iter()
            .find(|page| *page.id.document() == delivery.document)?;
        if chat.live.order == Order::Unanswered
            && self.now >= chat.live.retry_at
            && self.pause_of(chat).is_none()
        {
            self.order(id, page.id.clone());
        }
        Some(())
    }

    /// Nothing says whether the message was sent.
    pub(super) fn doubt(&mut self, id: &ChatId) -> Option<()> {
        let chat = self.edit(id)?;
        let delivery = chat.delivery.as_mut()?;
        delivery.unconfirmed = true;
        if delivery.rides_along {
            // A second primer harms no one.
            chat.delivery = None;
        }
        Some(())
    }

    /// Settles a message by a history load that was made after it was, or was not, sent.
    pub(super) fn settle(&mut self, id: &ChatId, page: &Attested, history: &History) -> Option<()> {
        let chat = self.get(id)?;
        let delivery = chat.delivery.as_ref()?;
        let reloaded = page.tab() == delivery.tab && *page.document() != delivery.document;
        match history
            .user_messages
            .iter()
            .find(|message| message.text.contains(&delivery.id.0))
        {
            Some(message) => {
                self.begin_turn(id, &message.id, &message.text);
                self.delivered(id, &history.conversation)
            }
            None if reloaded || (delivery.unconfirmed && chat.live.order != Order::Running) => {
                self.unsent(id)
            }
            None => None,
        }
    }

    /// The message is known not to have been sent, through no fault of its own.
    pub(super) fn unsent(&mut self, id: &ChatId) -> Option<()> {
        let chat = self.edit(id)?;
        let message = chat.delivery.take()?.message;
        chat.thread
            .turn
            .take_if(|turn| Some(&turn.message) == message.as_ref());
        Some(())
    }

    pub(super) fn delivered(&mut self, id: &ChatId, conversation: &ConversationId) -> Option<()> {
        let chat = self.edit(id)?;
        let delivery = chat.delivery.take()?;
        let automatic = is_automatic(chat, &delivery.items);
        chat.conversation = Some(conversation.clone());
        chat.accept(&delivery.items, delivery.primer);
        let lead = chat.lead().clone();
        if let Some(worker) = chat.worker_mut().filter(|worker| worker.holds_slot()) {
            worker.state = WorkerState::Active;
        }
        if let Some(lead) = self.edit(&lead).filter(|_| !delivery.rides_along) {
            lead.work.messages_sent += 1;
            lead.work.auto_messages += u32::from(automatic);
        }
        if matches!(self.get(id)?.role, Role::Successor { .. }) {
            self.take_over(id, &delivery.items);
        }
        Some(())
    }

    /// What the next message holds if the user carries it by hand, and whether the primer.
    pub fn next_by_hand(&mut self, id: &ChatId) -> Option<(Chat, Vec<Item>, bool)> {
        if self
            .get(id)?
            .delivery
            .as_ref()
            .is_some_and(|delivery| delivery.unconfirmed || delivery.rides_along)
        {
            self.unsent(id);
        }
        let retry_at = self.now + CONFIRM_WITHIN;
        let chat = self.get(id).filter(|chat| chat.delivery.is_none())?;
        let (ids, primer) = (self.pick(chat, |_| true), chat.primer_due());
        let items: Vec<_> = chat
            .outbox
            .iter()
            .filter(|item| ids.contains(&item.id))
            .cloned()
            .collect();
        if items.is_empty() && !primer {
            return None;
        }
        let chat = self.edit(id)?;
        // Keeps the same items from being typed while the copy is written.
        chat.live.retry_at = retry_at;
        Some((chat.clone(), items, primer))
    }

    pub fn handed_over(
        &mut self,
        id: &ChatId,
        items: &[Item],
        primer: bool,
        text: &str,
    ) -> Option<()> {
        let chat = self.edit(id)?;
        chat.accept(
            &items.iter().map(|item| item.id).collect::<Vec<_>>(),
            primer,
        );
        (chat.thread.by_hand, chat.live.retry_at) = (true, Duration::ZERO);
        chat.live.copied = Some(text.to_owned());
        chat.work.messages_sent += 1;
        Some(())
    }
}

impl Chat {
    fn accept(&mut self, items: &[u64], primer: bool) {
        self.outbox.retain(|item| !items.contains(&item.id));
        self.thread.max_chars = self
            .thread
            .max_chars
            .map(|chars| chars.max(MIN_LASTING_CHARS));
        if primer {
            self.thread.primed_at = Some(self.thread.tokens);
        }
        (self.live.blocked, self.live.meant, self.live.copied) = (None, None, None);
    }

    pub(super) fn sit_in(&mut self, page: &Attested) {
        if !super::pages::sits_in(self, page.browser(), page.tab()) {
            let seat = &mut self.thread.seat;
            (seat.browser, seat.tab, seat.ours) =
                (Some(page.browser().clone()), Some(page.tab()), false);
            seat.released += 1;
        }
    }
}

pub(super) fn starts_conversation(chat: &Chat) -> bool {
    chat.conversation.is_none()
        || chat
            .worker()
            .is_some_and(|worker| worker.state == WorkerState::Waking)
}

/// A slow page may take longer than the stagger, and would then click together with the next one.
fn is_typing_a_start(chat: &Chat) -> bool {
    let on_its_way = chat
        .delivery
        .as_ref()
        .is_some_and(|delivery| delivery.message.is_none() && !delivery.unconfirmed);
    on_its_way && chat.live.order != Order::Unanswered && starts_conversation(chat)
}

fn is_automatic(chat: &Chat, items: &[u64]) -> bool {
    !chat
        .outbox
        .iter()
        .any(|item| items.contains(&item.id) && item.content.is_from_user())
}

fn short_error(item: &Item) -> Option<String> {
    let (what, next) = match &item.content {
        Content::Results(_) => (
            "The results of your last calls".to_owned(),
            "The calls did run. Ask for less at a time",
        ),
        Content::JobEnded { job, .. } => (
            format!("The last output of job {job}"),
            "It has ended. Poll it for a smaller part",
        ),
        Content::Letter { from, .. } | Content::Report { from, .. } => {
            (format!("A message from {from}"), "Ask for a shorter one")
        }
        _ => return None,
    };
    Some(format!(
        "DELIVERY_FAILED: {what} could not be sent in three tries. {next}."
    ))
}

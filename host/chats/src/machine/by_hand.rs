//! Work by hand: the user copies messages out and pastes replies in, while the page can be read or
//! typed into only in part, or not at all.

use std::time::Duration;

use super::delivery::CONFIRM_WITHIN;
use super::effect::Write;
use super::input::{Answer, Contents, Handled, Ignored, WrittenCall};
use super::model::{Chat, Delivery, HandWork};
use super::world::World;
use crate::tokens::estimate;
use tabhand_protocol::cause::Cause;
use tabhand_protocol::digest::digest;
use tabhand_protocol::error::{Error, Result};
use tabhand_protocol::identity::Identity;
use tabhand_protocol::wire::ids::{ChatId, DeliveryId, MessageId};
use tabhand_protocol::wire::page::Obstacle;

/// Nobody scrolls back further than this for a reply to paste.
const REMEMBERED_REPLIES: usize = 16;

impl World {
    pub(super) fn begin_copy(&mut self, id: &ChatId) -> Handled<Answer> {
        let delivery = self.chat(id)?.delivery.as_ref();
        if delivery.is_some_and(|own| own.unconfirmed || own.rides_along || self.is_stuck(own)) {
            self.unsent(id);
        }
        let chat = self.chat(id)?;
        let contents = Contents {
            items: chat.items(&self.pick(chat, |_| true)),
            primer: self.primer_is_due(chat),
        };
        if chat.delivery.is_some() || (contents.items.is_empty() && !contents.primer) {
            return Err(Ignored::NothingWaits);
        }
        // This keeps the same items from being typed while the copy is written.
        self.edit(id)?.in_hand.retry_at = self.now + CONFIRM_WITHIN;
        Ok(Answer::Contents(contents))
    }

    /// Whether the page that holds the message says that it cannot send it. Such a page asks whether
    /// the message is still wanted before it presses Send after all.
    fn is_stuck(&self, delivery: &Delivery) -> bool {
        use Obstacle::{NoSend, SendDisabled};
        let page = (self.pages.iter()).find(|page| *page.id.document() == delivery.document);
        let obstacle = page.and_then(|page| page.state.obstacle);
        delivery.message.is_none() && matches!(obstacle, Some(NoSend | SendDisabled))
    }

    pub(super) fn copied(
        &mut self,
        id: &ChatId,
        delivery: DeliveryId,
        contents: &Contents,
        text: String,
    ) -> Handled {
        let is_read = self.can_read(self.chat(id)?);
        let chat = self.edit(id)?;
        if !is_read {
            chat.thread.tokens += estimate(&text);
        }
        let items = Vec::from_iter(contents.items.iter().map(|item| item.id));
        chat.accept(&items, contents.primer);
        let hand_work = &mut chat.thread.hand_work;
        (hand_work.copied, hand_work.copied_since_read) = (Some(delivery), true);
        (hand_work.copied_text, hand_work.pasted) = (Some(text), None);
        chat.thread.by_hand = true;
        chat.in_hand.retry_at = Duration::ZERO;
        chat.work.messages_sent += 1;
        Ok(())
    }

    /// A reply with no call is a final answer, as it is when it is read from the page.
    pub(super) fn paste(
        &mut self,
        id: &ChatId,
        text: &str,
        calls: Vec<WrittenCall>,
        caller: Identity,
    ) -> Result<()> {
        let chat = self.known(id)?;
        if text.trim().is_empty() {
            return Err(Error::invalid(
                "the reply is empty. Copy the whole of it, with its Copy button.",
            )
            .because(Cause::EmptyReply));
        }
        self.refuse_repeat(chat, &calls)?;
        let can_read = self.can_read(chat);
        let was_read = can_read && !chat.awaits_reply() && chat.thread.turn.is_some();
        let message = MessageId(format!("pasted-{}", (self.random_name)(12)));
        let chat = self.edit(id)?;
        chat.thread.hand_work.copied_text = None;
        if calls.is_empty() && was_read {
            return Ok(());
        }
        chat.thread.by_hand = true;
        chat.thread.tokens += estimate(text);
        chat.thread.unfinished = None;
        chat.spend_turn();
        chat.thread.hand_work.pasted_during = chat.delivery.as_ref().map(|own| own.id.clone());
        // The reply shows that the message before it arrived.
        if chat.delivery.as_ref().is_some_and(|sent| sent.unconfirmed) {
            self.skip(id)?;
        }
        self.user_wrote(id);
        if calls.is_empty() {
            return Ok(self.final_answer(id, text)?);
        }
        let hand_work = &mut self.edit(id)?.thread.hand_work;
        hand_work.pasted = Some(digest_of(&calls));
        if can_read {
            hand_work.remember_read(&calls);
        }
        self.writes.push(Write::EnterCalls {
            chat: id.clone(),
            message: message.clone(),
            calls,
            held: false,
        });
        Ok(self.add_batch(id, message, caller, true)?)
    }

    fn refuse_repeat(&self, chat: &Chat, calls: &[WrittenCall]) -> Result<()> {
        let hand_work = &chat.thread.hand_work;
        if hand_work.was_pasted(calls) {
            return Err(Error::invalid(
                "that reply was pasted already, and does not run twice. Copy its results out.",
            )
            .because(Cause::ReplyRan));
        }
        // A model may well make the same calls again. That can be a reply which Tabhand has not
        // read only if a message has gone out since, and the page could not show its answer.
        let may_be_new =
            hand_work.copied_since_read && (!self.can_read(chat) || chat.awaits_reply());
        if hand_work.read.contains(&digest_of(calls)) && !may_be_new {
            let (message, cause) = if chat.thread.held.is_some() {
                (
                    "Tabhand has read that reply from the page. Press Run to run it.",
                    Cause::ReplyHeld,
                )
            } else {
                (
                    "Tabhand has read that reply from the page and run it, and it does not run twice. Copy its results out.",
                    Cause::ReplyRan,
                )
            };
            return Err(Error::invalid(message).because(cause));
        }
        Ok(())
    }

    pub(super) fn can_read(&self, chat: &Chat) -> bool {
        self.leaseholder(chat)
            .is_some_and(|page| page.state.can_read)
    }
}

impl HandWork {
    pub(super) fn remember_read(&mut self, calls: &[WrittenCall]) {
        if self.read.len() == REMEMBERED_REPLIES {
            self.read.pop_front();
        }
        self.read.push_back(digest_of(calls));
        self.copied_since_read = false;
    }

    /// Whether a reply that the page shows is the one that was pasted, and so has run.
    pub(super) fn recognise_pasted(&mut self, calls: &[WrittenCall]) -> bool {
        let was_pasted = self.was_pasted(calls);
        if was_pasted && self.read.back() != self.pasted.as_ref() {
            self.remember_read(calls);
        }
        was_pasted
    }

    fn was_pasted(&self, calls: &[WrittenCall]) -> bool {
        (self.pasted.as_ref()).is_some_and(|pasted| *pasted == digest_of(calls))
    }
}

/// Only letters and digits count, since a copy of a reply may differ from the stream's text in its
/// escapes, line ends and indentation.
fn digest_of(calls: &[WrittenCall]) -> String {
    let mut text = String::new();
    for WrittenCall { call, .. } in calls {
        text += &call.tool;
        for value in call.arguments.values() {
            text += &value
                .as_str()
                .map_or_else(|| value.to_string(), str::to_owned);
        }
    }
    text.retain(char::is_alphanumeric);
    digest(&text)
}

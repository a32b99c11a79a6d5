//! Follows the requests that leave a chat's pages: whose they are, what they carried, and whether
//! ChatGPT took them.

use super::delivery::{starts_conversation, users_words};
use super::effect::Write;
use super::input::{Handled, Ignored};
use super::model::{Chat, Content, Turn};
use super::pages::STAGGER;
use super::site;
use super::world::World;
use crate::tokens::estimate;
use tabhand_protocol::identity::Attested;
use tabhand_protocol::wire::ids::{ChatId, ConversationId, DeliveryId, MessageId};
use tabhand_protocol::wire::page::{History, Sent, Trouble};
use tabhand_protocol::wire::views::{Pause, Warning};

const TEXT_ALTERED: &str = "The page altered the text of an earlier message of Tabhand's on its way to you. It may have \
put backslashes before punctuation, written spaces as entities, or turned URLs into links. None of that is in the files: \
copy no such text into a call, and check any change that you based on it.";
const PRIMER_LATE: &str = "These instructions were meant to come with the user's message above. Do what it asks now, with them.";

impl World {
    pub(super) fn sent(&mut self, page: &Attested, sent: &Sent) -> Handled {
        self.browser_used(page.browser());
        self.saw_model(sent.model.as_deref());
        let id = self.sender_of(page, sent)?;
        let chat = self.chat(&id)?;
        let is_carried = !sent.regenerate && carries_delivery(chat, page, sent);
        if is_carried && chat.conversation != sent.conversation {
            self.went_astray(&id, sent.conversation.as_ref());
            return Ok(());
        }
        if !sent.regenerate && chat.thread.seen.contains(&sent.message) {
            return Err(Ignored::Stale);
        }
        let is_altered = is_carried && is_altered(chat, &sent.text);
        let by_user = if is_carried {
            chat.delivery.as_ref().is_some_and(|own| own.rides_along)
        } else {
            sent.regenerate || !holds(&sent.text, &chat.thread.abandoned)
        };
        if chat.conversation.is_none() && !is_carried {
            // Its stream will name the conversation, as that of any first message does.
            self.claim(&id, page, Vec::new(), true)?.primer = false;
        }
        if !sent.regenerate && (is_carried || sent.conversation.is_none()) {
            self.delivery_left(&id, page, &sent.message)?;
        }
        let chat = self.edit(&id)?;
        chat.lease_to(page);
        if is_carried {
            chat.thread.carried = chat.delivery.as_ref().map(|own| own.id.clone());
        }
        if by_user {
            self.overtake_batches(&id, None)?;
        }
        if sent.regenerate {
            self.edit(&id)?.regenerate(&sent.message);
        } else {
            let chat = self.edit(&id)?;
            chat.begin_turn(&sent.message, &sent.text);
            chat.decline_held();
            (chat.thread.abandoned).take_if(|late| sent.text.contains(&late.0));
            if by_user {
                chat.keep_users_words(&sent.text);
                self.user_wrote(&id);
            }
        }
        let chat = self.edit(&id)?;
        chat.thread.held = None;
        if is_altered {
            chat.warning = Some(Warning::TextAltered);
            chat.withdraw(|content| matches!(content, Content::Note(text) if text == TEXT_ALTERED));
            chat.note(TEXT_ALTERED);
        }
        self.check_request(&id, sent, by_user)
    }

    /// The chat whose delivery the request holds, else the chat in which the user wrote it.
    fn sender_of(&self, page: &Attested, sent: &Sent) -> Handled<ChatId> {
        let carrier =
            (self.live_chats()).find(|chat| !sent.regenerate && carries_delivery(chat, page, sent));
        let chat = carrier.or_else(|| match &sent.conversation {
            Some(conversation) => self.in_conversation(conversation),
            // The user armed this very tab, so the chat that they begin in it is the armed one.
            None => self.unbound_in(page.browser(), page.tab()).filter(|chat| {
                let is_users = chat.thread.launch.is_none() || chat.thread.by_hand;
                let is_free = chat.delivery.as_ref().is_none_or(|own| own.rides_along);
                chat.is_prime() && is_users && is_free && !sent.regenerate
            }),
        });
        Ok(chat.ok_or(Ignored::Unarmed)?.id.clone())
    }

    fn delivery_left(&mut self, id: &ChatId, page: &Attested, message: &MessageId) -> Handled {
        if starts_conversation(self.chat(id)?) {
            self.next_start = self.now + STAGGER;
        }
        let delivery = self.edit(id)?.delivery.as_mut().ok_or(Ignored::Stale)?;
        (delivery.message, delivery.unconfirmed) = (Some(message.clone()), false);
        (delivery.tab, delivery.document) = (page.tab(), page.document().clone());
        Ok(())
    }

    /// The chat whose delivery left this document as that message.
    fn carrier_of(&self, page: &Attested, message: &MessageId) -> Option<&Chat> {
        self.live_chats().find(|chat| {
            chat.delivery.as_ref().is_some_and(|sent| {
                sent.message.as_ref() == Some(message) && sent.document == *page.document()
            })
        })
    }

    pub(super) fn accepted(
        &mut self,
        page: &Attested,
        message: &MessageId,
        conversation: &ConversationId,
    ) -> Handled {
        if let Some(chat) = self.carrier_of(page, message) {
            let id = chat.id.clone();
            let as_meant = match &chat.conversation {
                Some(own) => own == conversation,
                None => self.in_conversation(conversation).is_none(),
            };
            if as_meant {
                self.delivered(&id, conversation)?;
                self.name_new_page(page, conversation);
            } else {
                self.went_astray(&id, Some(conversation));
            }
        }
        match self.armed_in(conversation) {
            Ok(id) => self.send_missed_primer(&id, message),
            Err(_) => self.bar_if_unbound(page, conversation),
        }
    }

    /// The user's first message left without the primer, so the model could make no call for it.
    fn send_missed_primer(&mut self, id: &ChatId, message: &MessageId) -> Handled {
        let chat = self.chat(id)?;
        let is_first = chat.work.requests.len() == 1 && chat.work.messages_sent == 0;
        let is_unprimed = chat.is_prime() && chat.relay && chat.thread.primed_at.is_none();
        let is_news = chat.is_turn_of(message) && chat.warning != Some(Warning::PrimerLate);
        if is_first && is_unprimed && is_news && chat.delivery.is_none() {
            let chat = self.edit(id)?;
            chat.warning = Some(Warning::PrimerLate);
            chat.push(Content::Notice(PRIMER_LATE.to_owned()));
        }
        Ok(())
    }

    /// A conversation began in the tab of a chat that has none, and not by that chat's message.
    /// Nothing proves it to be the armed one, and the global settings may be wider than the user chose.
    fn bar_if_unbound(&mut self, page: &Attested, conversation: &ConversationId) -> Handled {
        let chat = (self.unbound_in(page.browser(), page.tab())).filter(|chat| chat.is_prime());
        self.writes.push(Write::BarConversation {
            chat: chat.ok_or(Ignored::Unarmed)?.id.clone(),
            conversation: conversation.clone(),
        });
        Ok(())
    }

    fn went_astray(&mut self, id: &ChatId, landed_in: Option<&ConversationId>) {
        self.unsent(id);
        if let Some(other) = landed_in.and_then(|landed| self.armed_in(landed).ok()) {
            self.halt(&other, Pause::WrongChat);
        }
        self.halt(id, Pause::WrongChat);
    }

    pub(super) fn rejected(
        &mut self,
        page: &Attested,
        message: &MessageId,
        status: Option<u16>,
        trouble: Option<Trouble>,
        notice: Option<String>,
    ) {
        let trouble = trouble.or(status.and_then(site::trouble_of_status));
        let carrier = self.carrier_of(page, message).map(|chat| chat.id.clone());
        let asker = self.live_ids(|chat| chat.is_turn_of(message)).pop();
        let mut by_user = false;
        if let Some(chat) = asker.as_ref().and_then(|id| self.edit(id).ok()) {
            by_user =
                chat.is_answering() && (chat.delivery.as_ref()).is_none_or(|own| own.rides_along);
            chat.end_turn();
        }
        if let Some(id) = &carrier {
            match trouble {
                // ChatGPT has said why it will not answer, in words that name no known trouble.
                None if notice.is_some() && status.is_some_and(site::is_success) => {
                    self.unsent(id);
                    return self.halt_with_notice(id, Pause::TurnFailed, notice);
                }
                _ if !site::left_no_message(status, trouble) => self.doubt(id),
                Some(Trouble::TooLong) => self.too_long(id),
                Some(_) => self.unsent(id),
                None => self.spoilt(id),
            }
        }
        match (trouble, asker) {
            // Tabhand shortens or repeats its own messages. Only the user can repeat theirs.
            (None | Some(Trouble::TooLong), Some(id)) if by_user => {
                self.halt_with_notice(&id, Pause::TurnFailed, notice);
            }
            (Some(trouble), asker) => {
                self.troubled(page.browser(), carrier.or(asker), trouble, notice)
            }
            (None, _) => {}
        }
    }

    /// Settles what the load shows. Its reply, if it has one, is dealt with next.
    pub(super) fn history_loaded(&mut self, page: &Attested, history: &History) -> Handled {
        let id = self.armed_in(&history.conversation)?;
        self.settle(&id, page, history)?;
        let chat = self.chat(&id)?;
        let mut asked = history.user_messages.iter().rev();
        let is_last = (asked.next()).is_some_and(|message| chat.is_turn_of(&message.id));
        if asked.any(|message| chat.is_turn_of(&message.id)) {
            // The user has written from somewhere else since, and may have let that reply run.
            self.edit(&id)?.spend_turn();
            let newest = history
                .reply
                .as_ref()
                .and_then(|reply| reply.message.as_ref());
            self.overtake_batches(&id, newest)?;
        } else if is_last && history.reply.is_none() && chat.thread.unfinished.is_none() {
            // The turn was given up while no tab showed it. This page can tell how it ends.
            let turn = self.edit(&id)?.thread.turn.as_mut().ok_or(Ignored::Stale)?;
            turn.answering |= turn.unwatched || !turn.spent;
        }
        Ok(())
    }
}

impl Chat {
    pub(super) fn begin_turn(&mut self, message: &MessageId, text: &str) {
        if self.see(message) {
            self.thread.turn = Some(Turn {
                message: message.clone(),
                answering: true,
                unwatched: false,
                spent: false,
            });
            self.thread.tokens += estimate(text);
            let hand_work = &mut self.thread.hand_work;
            if !holds(text, &hand_work.pasted_during) {
                hand_work.pasted = None;
            }
            self.in_hand.reminder = None;
            self.work.answer = None;
            self.leave_unfinished_turn();
            self.drop_check();
        }
    }

    /// Another answer waits for a click, unless the message has had none that could be acted on.
    fn regenerate(&mut self, message: &MessageId) {
        let is_retry = self.is_turn_of(message) && self.awaits_reply();
        self.thread.turn = Some(Turn {
            message: message.clone(),
            answering: true,
            unwatched: false,
            spent: !is_retry,
        });
        self.thread.unfinished = None;
        self.lift_turn_pause();
    }

    /// Keeps what the user wrote, without the text of Tabhand's that came with it. The words in a
    /// message that was copied out are kept already.
    fn keep_users_words(&mut self, text: &str) {
        if !holds(text, &self.thread.hand_work.copied) {
            self.work.keep_request(users_words(text));
        }
    }
}

fn holds(text: &str, delivery: &Option<DeliveryId>) -> bool {
    delivery.as_ref().is_some_and(|id| text.contains(&id.0))
}

fn carries_delivery(chat: &Chat, page: &Attested, sent: &Sent) -> bool {
    chat.delivery.as_ref().is_some_and(|delivery| {
        // From any other document, it is a copy unless it is in the chat's own conversation.
        let in_place = chat.conversation.is_some() && chat.conversation == sent.conversation;
        sent.text.contains(&delivery.id.0) && (delivery.document == *page.document() || in_place)
    })
}

fn is_altered(chat: &Chat, sent: &str) -> bool {
    // Editors turn spaces into no-break spaces, which changes nothing for a model.
    let plain = |text: &str| text.trim().replace('\u{a0}', " ");
    let has_company = chat.needs_app() || chat.delivery.as_ref().is_some_and(|own| own.rides_along);
    chat.in_hand.meant.as_deref().is_some_and(|meant| {
        let (meant, sent) = (plain(meant), plain(sent));
        if has_company {
            !sent.contains(&meant)
        } else {
            sent != meant
        }
    })
}

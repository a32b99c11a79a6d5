//! Follows a conversation through what its page reports, and decides which replies run.

use std::time::Duration;

use tabhand_protocol::identity::{Attested, Identity};
use tabhand_protocol::wire::browser::AlertKind;
use tabhand_protocol::wire::ids::{BrowserId, ChatId, ConversationId, MessageId};
use tabhand_protocol::wire::page::{Ending, History, Obstacle, Reply, Sent, Trouble};
use tabhand_protocol::wire::views::{HeldReply, HoldReason, Pause, Warning};

use super::delivery::starts_conversation;
use super::pages::STAGGER;
use super::{Batch, Chat, Content, Effect, Handoff, Role, Turn, World};
use crate::tokens::estimate;

/// A turn whose page shows no sign of it for this long holds up the outbox no more.
const TURN_LAPSES: Duration = Duration::from_secs(180);
const MAX_CORRECTIONS: u8 = 2;
/// A task of this many automatic messages is one that the user may have walked away from.
const LONG_TASK_MESSAGES: u32 = 3;
const MAX_MODEL_HINTS: usize = 12;

/// A reply, with what the runtime found in it.
pub struct Heard<'a> {
    pub reply: &'a Reply,
    /// The tool of each call, malformed ones too.
    pub tools: Vec<String>,
    /// The journal says that its calls were started before.
    pub ran: bool,
}

/// What became of a reply's calls. Unless they were dropped, they are journalled in this step.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Taken {
    Run,
    Held,
}

impl World {
    pub fn sent(&mut self, page: &Attested, sent: &Sent) -> Option<()> {
        self.browser_used(page.browser());
        self.saw_model(sent.model.as_deref());
        let carrier = self.chats().find(|chat| {
            chat.delivery.as_ref().is_some_and(|delivery| {
                // From any other document, it is a copy unless it is in the chat's own conversation.
                let in_place =
                    chat.conversation.is_some() && chat.conversation == sent.conversation;
                sent.text.contains(&delivery.id.0)
                    && (delivery.document == *page.document() || in_place)
            })
        });
        let (id, by_user) = match carrier.filter(|_| !sent.regenerate) {
            Some(chat) if chat.conversation != sent.conversation => {
                return self.went_astray(&chat.id.clone(), sent.conversation.as_ref());
            }
            Some(chat) => (chat.id.clone(), self.carried(&chat.id.clone(), page, sent)?),
            None => (
                self.in_conversation(sent.conversation.as_ref()?)?
                    .id
                    .clone(),
                true,
            ),
        };
        if sent.regenerate {
            let turn = Turn {
                message: sent.message.clone(),
                answering: true,
                spent: true,
            };
            self.edit(&id)?.thread.turn = Some(turn);
        } else {
            self.begin_turn(&id, &sent.message, &sent.text)?;
        }
        let chat = self.edit(&id)?;
        chat.sit_in(page);
        (chat.thread.model, chat.thread.effort) = (sent.model.clone(), sent.effort.clone());
        if !sent.regenerate {
            chat.decline_held();
        }
        chat.thread.held = None;
        if by_user && !sent.regenerate {
            self.user_wrote(&id);
        }
        Some(())
    }

    /// A request holds the chat's delivery. Gives whether the user sent it.
    fn carried(&mut self, id: &ChatId, page: &Attested, sent: &Sent) -> Option<bool> {
        if starts_conversation(self.get(id)?) {
            self.next_start = self.now + STAGGER;
        }
        let chat = self.edit(id)?;
        let may_have_mention = chat.needs_app();
        let delivery = chat.delivery.as_mut()?;
        (delivery.message, delivery.unconfirmed) = (Some(sent.message.clone()), false);
        (delivery.tab, delivery.document) = (page.tab(), page.document().clone());
        // Editors turn spaces into no-break spaces, which changes nothing for a model.
        let plain = |text: &str| text.trim().replace('\u{a0}', " ");
        let altered = chat.live.meant.as_deref().is_some_and(|meant| {
            let (meant, sent) = (plain(meant), plain(&sent.text));
            if delivery.rides_along || may_have_mention {
                !sent.contains(&meant)
            } else {
                sent != meant
            }
        });
        if altered || chat.warning == Some(Warning::TextAltered) {
            chat.warning = altered.then_some(Warning::TextAltered);
        }
        Some(delivery.rides_along)
    }

    /// `None` if the message was seen before.
    pub(super) fn begin_turn(
        &mut self,
        id: &ChatId,
        message: &MessageId,
        text: &str,
    ) -> Option<()> {
        let chat = self.edit(id)?;
        chat.see(message).then_some(())?;
        chat.thread.turn = Some(Turn {
            message: message.clone(),
            answering: true,
            spent: false,
        });
        chat.thread.tokens += estimate(text);
        chat.drop_check();
        Some(())
    }

    fn saw_model(&mut self, model: Option<&str>) {
        if let Some(model) = model.filter(|model| super::team::is_slug(model)) {
            self.models.retain(|known| known != model);
            self.models.push(model.to_owned());
            self.models
                .drain(..self.models.len().saturating_sub(MAX_MODEL_HINTS));
        }
    }

    fn carrying(&self, page: &Attested, message: &MessageId) -> Option<&Chat> {
        self.chats().find(|chat| {
            let delivery = chat.delivery.as_ref();
            delivery.is_some_and(|sent| {
                sent.message.as_ref() == Some(message) && sent.document == *page.document()
            })
        })
    }

    pub fn accepted(
        &mut self,
        page: &Attested,
        message: &MessageId,
        conversation: &ConversationId,
    ) -> Option<()> {
        let chat = self.carrying(page, message)?;
        let id = chat.id.clone();
        let as_meant = match &chat.conversation {
            Some(own) => own == conversation,
            None => self.in_conversation(conversation).is_none(),
        };
        if as_meant {
            self.delivered(&id, conversation)
        } else {
            self.went_astray(&id, Some(conversation))
        }
    }

    /// The new chat armed in that tab, if the tab began `conversation` without our delivery id.
    pub fn left_unbound(&self, page: &Attested, conversation: &ConversationId) -> Option<ChatId> {
        let chat = self.in_tab(page.browser(), page.tab())?;
        let is_unclaimed = self.in_conversation(conversation).is_none();
        (chat.is_prime() && chat.conversation.is_none() && is_unclaimed).then(|| chat.id.clone())
    }

    fn went_astray(&mut self, id: &ChatId, landed_in: Option<&ConversationId>) -> Option<()> {
        self.unsent(id);
        if let Some(other) = landed_in.and_then(|landed| self.in_conversation(landed)) {
            self.halt(&other.id.clone(), Pause::WrongChat);
        }
        self.halt(id, Pause::WrongChat)
    }

    pub fn rejected(
        &mut self,
        page: &Attested,
        message: &MessageId,
        status: Option<u16>,
        trouble: Option<Trouble>,
    ) {
        let trouble = trouble.or(match status {
            Some(401) => Some(Trouble::LoggedOut),
            // Also how a bot check answers. Neither is ever retried.
            Some(403) => Some(Trouble::SafetyBlock),
            Some(413) => Some(Trouble::TooLong),
            Some(429) => Some(Trouble::RateLimit),
            _ => None,
        });
        // These two may also come as the first event of a stream, under a 200.
        let surely_unsent = status.is_some_and(|status| (400..500).contains(&status))
            || matches!(trouble, Some(Trouble::TooLong | Trouble::ChatFull));
        let carrier = self.carrying(page, message).map(|chat| chat.id.clone());
        let asker = self.chats().find(|chat| {
            chat.thread
                .turn
                .as_ref()
                .is_some_and(|turn| turn.message == *message)
        });
        let asker = asker.map(|chat| chat.id.clone());
        if let Some(thread) = asker
            .as_ref()
            .and_then(|id| self.edit(id))
            .map(|chat| &mut chat.thread)
        {
            thread
                .turn
                .iter_mut()
                .for_each(|turn| turn.answering = false);
        }
        if let Some(id) = &carrier {
            match trouble {
                _ if !surely_unsent => self.doubt(id),
                Some(Trouble::TooLong) => self.refused(id, true, true),
                Some(_) => self.unsent(id),
                None => self.refused(id, false, true),
            };
        }
        if let Some(trouble) = trouble {
            self.troubled(page.browser(), carrier.or(asker), trouble);
        }
    }

    pub fn trouble(
        &mut self,
        page: &Attested,
        conversation: Option<&ConversationId>,
        trouble: Trouble,
    ) {
        let chat = match conversation {
            Some(conversation) => self.in_conversation(conversation),
            None => self
                .chats()
                .find(|chat| super::pages::sits_in(chat, page.browser(), page.tab())),
        };
        self.troubled(page.browser(), chat.map(|chat| chat.id.clone()), trouble);
    }

    fn troubled(
        &mut self,
        browser: &BrowserId,
        chat: Option<ChatId>,
        trouble: Trouble,
    ) -> Option<()> {
        let pause = match trouble {
            Trouble::TooLong => return None,
            Trouble::ChatFull => return self.chat_full(&chat?),
            Trouble::Deleted => return self.halt(&chat?, Pause::Deleted),
            Trouble::LoggedOut => return self.halt(&chat?, Pause::LoggedOut),
            Trouble::WorkMode => return self.halt(&chat?, Pause::CannotSend),
            Trouble::RateLimit | Trouble::Allowance => Pause::RateLimit,
            Trouble::SafetyBlock => Pause::SafetyBlock,
        };
        let mut halted = self.ids_where(|chat| chat.thread.seat.browser.as_ref() == Some(browser));
        halted.extend(chat);
        for id in halted {
            let lead = self.get(&id)?.lead().clone();
            self.halt(&lead, pause);
        }
        Some(())
    }

    pub fn stopped(&mut self, conversation: &ConversationId) -> Option<()> {
        let id = self.in_conversation(conversation)?.id.clone();
        self.edit(&id)?.spend_turn();
        match self.get(&id)?.role {
            Role::Prime | Role::Superseded { .. } => {
                self.cancel_handoff(&id);
                self.pause(&id, false)
            }
            _ => self.give_up(&id, "the user stopped its answer"),
        }
    }

    /// Settles what the load shows. Its reply, if any, goes to [`World::replied`] next.
    pub fn history(&mut self, page: &Attested, history: &History) -> Option<()> {
        let id = self.in_conversation(&history.conversation)?.id.clone();
        self.settle(&id, page, history);
        let turn = self.get(&id)?.thread.turn.as_ref()?;
        let (_, earlier) = history.user_messages.split_last()?;
        if earlier.iter().any(|message| message.id == turn.message) {
            self.edit(&id)?.spend_turn();
        }
        Some(())
    }

    pub fn replied(
        &mut self,
        page: &Attested,
        conversation: &ConversationId,
        heard: Heard,
    ) -> Option<Taken> {
        let Heard { reply, tools, ran } = heard;
        self.saw_model(reply.model.as_deref());
        let carrier = reply
            .answers
            .as_ref()
            .and_then(|asked| self.carrying(page, asked));
        if let Some(chat) = carrier.filter(|chat| chat.conversation.as_ref() == Some(conversation))
        {
            self.delivered(&chat.id.clone(), conversation);
        }
        let id = self.in_conversation(conversation)?.id.clone();
        let chat = self.edit(&id)?;
        let repeated = ran
            || reply
                .message
                .as_ref()
                .is_some_and(|message| chat.thread.seen.contains(message));
        let turn = chat
            .thread
            .turn
            .as_mut()
            .filter(|turn| reply.answers.as_ref() == Some(&turn.message));
        let (current, awaited) = (
            turn.is_some(),
            turn.as_ref().is_some_and(|turn| !turn.spent),
        );
        if let Some(turn) = turn {
            turn.answering = false;
            // After a failure the page may still fetch the whole answer.
            turn.spent |= reply.ending != Ending::Failed;
        }
        let older = !current
            && reply
                .answers
                .as_ref()
                .is_some_and(|asked| chat.thread.seen.contains(asked));
        if repeated || older || !matches!(reply.ending, Ending::Finished | Ending::Stopped) {
            return None;
        }
        if reply.ending == Ending::Stopped {
            if let Some(message) = &reply.message {
                chat.see(message);
            }
            return awaited.then(|| self.stopped(conversation)).and(None);
        }
        let may_call = chat.worker().is_none_or(|worker| !worker.is_retired());
        let calling = reply
            .message
            .clone()
            .filter(|_| !tools.is_empty() && may_call);
        if !awaited {
            let reason = if current {
                HoldReason::Regenerated
            } else {
                HoldReason::SentElsewhere
            };
            chat.thread.held = calling.map(|message| HeldReply {
                message,
                reason,
                tools,
            });
            return chat.thread.held.is_some().then_some(Taken::Held);
        }
        chat.thread.tokens += estimate(&reply.text);
        match calling {
            Some(message) => self
                .start_batch(
                    &id,
                    message,
                    Identity::Conversation(conversation.clone()),
                    false,
                )
                .and(Some(Taken::Run)),
            None => {
                if let Some(message) = &reply.message {
                    chat.see(message);
                }
                self.final_answer(&id, &reply.text).and(None)
            }
        }
    }

    pub(super) fn start_batch(
        &mut self,
        id: &ChatId,
        message: MessageId,
        caller: Identity,
        pasted: bool,
    ) -> Option<()> {
        let chat = self.edit(id)?;
        chat.see(&message);
        chat.thread.held = None;
        let too_late = chat
            .work
            .handoff
            .as_ref()
            .is_some_and(|handoff| *handoff != Handoff::Draining);
        chat.batches.push_back(Batch {
            message,
            pasted,
            too_late,
            caller: Some(caller),
        });
        Some(())
    }

    pub(super) fn advance_turn(&mut self, id: &ChatId) -> Option<()> {
        let chat = self.get(id)?;
        let shows_no_answer = self
            .holder(chat)
            .is_none_or(|page| page.state.obstacle != Some(Obstacle::Answering));
        if self.lasted(
            id,
            "turn",
            chat.is_answering() && shows_no_answer,
            TURN_LAPSES,
        ) {
            self.edit(id)?.thread.turn.as_mut()?.answering = false;
        }
        self.get(id)?.batches.front()?.caller.as_ref()?;
        let batch = self.edit(id)?.batches.front_mut()?;
        let (message, pasted, caller) = (batch.message.clone(), batch.pasted, batch.caller.take()?);
        self.effects.push(Effect::Run {
            chat: id.clone(),
            message,
            pasted,
            caller,
        });
        Some(())
    }

    /// Every call of the reply has its result in the journal.
    pub fn batch_ended(&mut self, id: &ChatId, message: &MessageId, malformed: bool) -> Option<()> {
        let chat = self.edit(id)?;
        let place = chat
            .batches
            .iter()
            .position(|batch| batch.message == *message)?;
        let too_late = chat.batches.remove(place)?.too_late;
        self.called_instead_of_briefing(id);
        let chat = self.edit(id)?;
        // The new conversation must not inherit refusals that were meant for the old one.
        if !too_late || matches!(chat.work.handoff, None | Some(Handoff::Asked { .. })) {
            chat.push(Content::Results(message.clone()));
        }
        let corrected = malformed || matches!(chat.role, Role::Superseded { .. });
        chat.thread.corrections = if corrected {
            chat.thread.corrections.saturating_add(1)
        } else {
            0
        };
        if chat.thread.corrections > MAX_CORRECTIONS {
            self.halt(id, Pause::Corrections);
        }
        Some(())
    }

    /// A call of this chat ran. `tokens` is what it added unseen by the page's traffic.
    pub fn called(&mut self, id: &ChatId, changing: bool, tokens: u64) -> Option<()> {
        let chat = self.edit(id)?;
        chat.work.called = true;
        chat.work.changed |= changing;
        chat.thread.tokens += tokens;
        Some(())
    }

    fn final_answer(&mut self, id: &ChatId, text: &str) -> Option<()> {
        let chat = self.edit(id)?;
        chat.thread.corrections = 0;
        match chat.role {
            Role::Worker(_) => self.worker_answered(id, text),
            Role::Judge { .. } => self.judged(id, text),
            Role::Successor { .. } | Role::Superseded { .. } => None,

            Role::Prime => {
                let chat = self.get(id)?;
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
                self.pursue(id, text)
            }
        }
    }

    /// After a restart: gives the replies whose calls were cut off, whose results are now due.
    pub fn recover(&mut self) -> Vec<(ChatId, MessageId)> {
        let mut cut_off = Vec::new();
        for id in self.ids_where(|_| true) {
            for batch in self
                .get(&id)
                .map(|chat| chat.batches.clone())
                .unwrap_or_default()
            {
                self.batch_ended(&id, &batch.message, false);
                cut_off.push((id.clone(), batch.message));
            }
            self.lose_jobs(&id, "Tabhand was restarted", true);
        }
        cut_off
    }
}

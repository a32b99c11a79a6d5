//! A model of ChatGPT: its conversations, and the ways in which a turn can end.

use std::collections::BTreeMap;

use tabhand_protocol::call::Call;
use tabhand_protocol::wire::ids::{ChatId, ConversationId, MessageId};
use tabhand_protocol::wire::page::{Ending, History, PageEvent, Reply, Trouble, UserMessage};

use super::Simulation;
use crate::machine::WrittenCall;

/// A reply that begins with this word holds a call.
const CALLS: &str = "calls";

pub enum Outcome {
    Answering,
    /// The turn has died with no sign of an end.
    Lost,
    /// There are two answers, and the user has not chosen yet.
    Undecided,
    Ended(Reply),
}

pub struct Exchange {
    pub asked: UserMessage,
    pub outcome: Outcome,
    pub regenerated: bool,
}

#[derive(Default)]
pub struct Conversation {
    /// The chat for which it was begun.
    pub begun_by: Option<ChatId>,
    pub exchanges: Vec<Exchange>,
    /// The exchanges whose question the user has edited away.
    pub replaced: Vec<Exchange>,
}

impl Conversation {
    pub fn last(&self) -> &Exchange {
        self.exchanges.last().unwrap()
    }

    pub fn is_answering(&self) -> bool {
        matches!(self.last().outcome, Outcome::Answering)
    }

    pub fn reply(&self) -> Option<&Reply> {
        match &self.last().outcome {
            Outcome::Ended(reply) => Some(reply),
            _ => None,
        }
    }

    pub fn messages(&self) -> impl Iterator<Item = &str> {
        (self.exchanges.iter().chain(&self.replaced)).map(|exchange| exchange.asked.text.as_str())
    }
}

#[derive(Default)]
pub struct ChatGpt {
    pub conversations: BTreeMap<ConversationId, Conversation>,
    counter: u32,
}

impl ChatGpt {
    /// Makes up a text that is no part of any other.
    pub fn unique(&mut self, kind: &str) -> String {
        self.counter += 1;
        format!("{kind}<{}>", self.counter)
    }

    pub fn answering(&self) -> Vec<ConversationId> {
        let answering = self
            .conversations
            .iter()
            .filter(|(_, one)| one.is_answering());
        answering.map(|(id, _)| id.clone()).collect()
    }

    pub fn begin(&mut self, begun_by: Option<ChatId>) -> ConversationId {
        self.counter += 1;
        let id = ConversationId(format!("conversation-{}", self.counter));
        let conversation = Conversation {
            begun_by,
            ..Conversation::default()
        };
        self.conversations.insert(id.clone(), conversation);
        id
    }

    pub fn edit(&mut self, conversation: &ConversationId) -> &mut Conversation {
        self.conversations.get_mut(conversation).unwrap()
    }

    pub fn last_exchange(&mut self, conversation: &ConversationId) -> &mut Exchange {
        self.edit(conversation).exchanges.last_mut().unwrap()
    }

    pub fn ask(&mut self, conversation: &ConversationId, asked: UserMessage) {
        let exchange = Exchange {
            asked,
            outcome: Outcome::Answering,
            regenerated: false,
        };
        self.edit(conversation).exchanges.push(exchange);
    }

    pub fn end_turn(
        &mut self,
        conversation: &ConversationId,
        ending: Ending,
        calls: bool,
    ) -> Reply {
        let is_judged = self
            .last_exchange(conversation)
            .asked
            .text
            .contains(QUESTION);
        let mut text = self.unique(if calls { CALLS } else { "answer" });
        if is_judged {
            let action = ["stop", "continue"][self.counter as usize % 2];
            text = format!(r#"{{"action": "{action}"}}"#);
        }
        let has_message = !matches!(ending, Ending::Failed | Ending::OffersWork);
        let message = has_message.then(|| MessageId(self.unique("reply")));
        let exchange = self.last_exchange(conversation);
        let reply = Reply {
            message,
            answers: Some(exchange.asked.id.clone()),
            text: if has_message { text } else { String::new() },
            ending,
            model: None,
            notice: None,
            used_sandbox: None,
        };
        exchange.outcome = Outcome::Ended(reply.clone());
        reply
    }

    /// What a page reports when it loads the conversation.
    pub fn load(&self, id: &ConversationId) -> Vec<PageEvent> {
        let conversation = &self.conversations[id];
        let asked = conversation
            .exchanges
            .iter()
            .map(|exchange| exchange.asked.clone());
        let mut events = vec![PageEvent::History(History {
            conversation: id.clone(),
            user_messages: asked.collect(),
            reply: conversation.reply().cloned(),
        })];
        if matches!(conversation.last().outcome, Outcome::Undecided) {
            events.push(self.two_answers(id));
        }
        events
    }

    fn two_answers(&self, id: &ConversationId) -> PageEvent {
        PageEvent::TwoAnswers {
            conversation: id.clone(),
            answers: Some(self.conversations[id].last().asked.id.clone()),
        }
    }
}

/// What a temporary chat is asked about a goal.
pub const QUESTION: &str = "Is the goal met?";

/// No two replies hold the same call, so a call names its reply.
pub fn calls_in(text: &str) -> Vec<WrittenCall> {
    let call = text.starts_with(CALLS).then(|| Call {
        tool: "agents".into(),
        arguments: [("reply".into(), text.into())].into_iter().collect(),
    });
    Vec::from_iter(call.map(|call| WrittenCall { call, fault: None }))
}

impl Simulation {
    /// Ends the conversation's turn, in one way or another.
    pub(super) fn answer(&mut self, id: &ConversationId) {
        let calls = self.faulty && self.random.u8(..4) > 0;
        if !self.happens(4) {
            return self.end_turn(id, Ending::Finished, calls);
        }
        match self.random.u8(..6) {
            0 => self.end_turn(id, Ending::CutOff, calls),
            1 => self.end_turn(id, Ending::OffersWork, false),
            2 => {
                let trouble = PageEvent::Trouble {
                    conversation: Some(id.clone()),
                    trouble: Trouble::Allowance,
                    notice: None,
                };
                self.tell_tabs(id, Some(trouble));
                self.end_turn(id, Ending::Failed, false);
            }
            3 if !self.chatgpt.last_exchange(id).regenerated => {
                self.reach("two answers");
                self.chatgpt.last_exchange(id).outcome = Outcome::Undecided;
                self.tell_tabs(id, Some(self.chatgpt.two_answers(id)));
            }
            4 => self.lose_turn(id),
            _ => self.end_turn(id, Ending::Failed, false),
        }
    }

    pub(super) fn lose_turn(&mut self, id: &ConversationId) {
        self.reach("a turn dies unseen");
        self.chatgpt.last_exchange(id).outcome = Outcome::Lost;
        self.tell_tabs(id, None);
    }

    pub(super) fn end_turn(&mut self, id: &ConversationId, ending: Ending, calls: bool) {
        self.reach(match ending {
            Ending::Finished => "a turn ends",
            Ending::CutOff => "a reply is cut off",
            Ending::OffersWork => "a turn offers Work",
            Ending::Stopped => "a reply is stopped",
            Ending::Failed => "a turn fails",
        });
        let reply = self.chatgpt.end_turn(id, ending, calls);
        self.tell_tabs(
            id,
            Some(PageEvent::Reply {
                conversation: id.clone(),
                reply,
            }),
        );
    }
}

//! A model of ChatGPT and of a browser's tabs, as the state machine sees them.

use std::collections::{BTreeMap, VecDeque};

use tabhand_protocol::identity::Attested;
use tabhand_protocol::wire::ids::{
    BrowserId, ChatId, ConversationId, DeliveryId, DocumentId, MessageId, TabId,
};
use tabhand_protocol::wire::page::*;

pub struct Exchange {
    pub asked: UserMessage,
    pub reply: Option<Reply>,
}

pub struct Conversation {
    /// The chat whose message began it.
    pub begun_by: ChatId,
    pub exchanges: Vec<Exchange>,
}

impl Conversation {
    pub fn is_answering(&self) -> bool {
        self.exchanges
            .last()
            .is_some_and(|last| last.reply.is_none())
    }
}

pub struct Tab {
    pub page: Attested,
    pub key: Option<String>,
    pub shows: Option<ConversationId>,
    /// Not yet acknowledged. A reload loses them.
    pub events: VecDeque<PageEvent>,
    clicked: Vec<DeliveryId>,
}

#[derive(Default)]
pub struct Browser {
    pub conversations: BTreeMap<ConversationId, Conversation>,
    pub tabs: BTreeMap<TabId, Tab>,
    counter: u32,
}

pub fn browser_id() -> BrowserId {
    BrowserId("browser".into())
}

impl Browser {
    pub fn fresh(&mut self) -> u32 {
        self.counter += 1;
        self.counter
    }

    pub fn open(&mut self, key: Option<String>, shows: Option<ConversationId>) -> TabId {
        if let Some((id, _)) = self
            .tabs
            .iter()
            .find(|(_, tab)| key.is_some() && tab.key == key)
        {
            return *id;
        }
        let id = self.fresh();
        self.load(id, key, shows);
        id
    }

    pub fn load(&mut self, id: TabId, key: Option<String>, shows: Option<ConversationId>) {
        let document = DocumentId(format!("document-{}", self.fresh()));
        let source = Source {
            origin: "https://chatgpt.com".into(),
            tab: id,
            frame: 0,
            document,
        };
        let history = shows.as_ref().map(|conversation| {
            let exchanges = &self.conversations[conversation].exchanges;
            PageEvent::History(History {
                conversation: conversation.clone(),
                user_messages: exchanges
                    .iter()
                    .map(|exchange| exchange.asked.clone())
                    .collect(),
                reply: exchanges.last().and_then(|last| last.reply.clone()),
            })
        });
        let page = Attested::new(browser_id(), source).unwrap();
        let tab = Tab {
            page,
            key,
            shows,
            events: history.into_iter().collect(),
            clicked: Vec::new(),
        };
        self.tabs.insert(id, tab);
        self.show(id);
    }

    fn obstacle(&self, tab: &Tab) -> Option<Obstacle> {
        let answering = tab
            .shows
            .as_ref()
            .is_some_and(|shown| self.conversations[shown].is_answering());
        answering.then_some(Obstacle::Answering)
    }

    pub fn show(&mut self, id: TabId) {
        let tab = &self.tabs[&id];
        let state = PageState {
            place: place_of(tab),
            obstacle: self.obstacle(tab),
            can_read: true,
            fallbacks: false,
            notice: None,
        };
        self.tabs
            .get_mut(&id)
            .unwrap()
            .events
            .push_back(PageEvent::Shown(state));
    }

    /// `None` when the document is gone.
    pub fn send(
        &mut self,
        chat: &ChatId,
        page: &Attested,
        delivery: &DeliveryId,
        place: &Place,
        text: String,
    ) -> Option<SendOutcome> {
        let tab = self.tabs.get(&page.tab()).filter(|tab| tab.page == *page)?;
        if tab.clicked.contains(delivery) {
            return Some(SendOutcome::Clicked);
        }
        let misplaced = (place_of(tab) != *place).then_some(Obstacle::WrongPlace);
        if let Some(obstacle) = misplaced.or(self.obstacle(tab)) {
            return Some(SendOutcome::Blocked {
                obstacle,
                notice: None,
            });
        }
        let (existing, number) = (tab.shows.clone(), self.fresh());
        let message = MessageId(format!("message-{number}"));
        let conversation = existing
            .clone()
            .unwrap_or(ConversationId(format!("conversation-{number}")));
        let begun = Conversation {
            begun_by: chat.clone(),
            exchanges: Vec::new(),
        };
        let asked = UserMessage {
            id: message.clone(),
            text: text.clone(),
        };
        self.conversations
            .entry(conversation.clone())
            .or_insert(begun)
            .exchanges
            .push(Exchange { asked, reply: None });
        let tab = self.tabs.get_mut(&page.tab())?;
        tab.clicked.push(delivery.clone());
        tab.shows = Some(conversation.clone());
        let sent = Sent {
            conversation: existing,
            message: message.clone(),
            text,
            regenerate: false,
            model: None,
            effort: None,
        };
        tab.events.extend([
            PageEvent::Sent(sent),
            PageEvent::Accepted {
                message,
                conversation,
            },
        ]);
        self.show(page.tab());
        Some(SendOutcome::Clicked)
    }

    pub fn answer(&mut self, conversation: &ConversationId, text: String) {
        let message = Some(MessageId(format!("reply-{}", self.fresh())));
        let exchange = self
            .conversations
            .get_mut(conversation)
            .unwrap()
            .exchanges
            .last_mut()
            .unwrap();
        let reply = Reply {
            message,
            answers: Some(exchange.asked.id.clone()),
            text,
            ending: Ending::Finished,
            model: None,
            notice: None,
        };
        exchange.reply = Some(reply.clone());
        for id in self.showing(conversation) {
            let event = PageEvent::Reply {
                conversation: conversation.clone(),
                reply: reply.clone(),
            };
            self.tabs.get_mut(&id).unwrap().events.push_back(event);
            self.show(id);
        }
    }

    pub fn showing(&self, conversation: &ConversationId) -> Vec<TabId> {
        let tabs = self
            .tabs
            .iter()
            .filter(|(_, tab)| tab.shows.as_ref() == Some(conversation));
        tabs.map(|(id, _)| *id).collect()
    }
}

fn place_of(tab: &Tab) -> Place {
    tab.shows
        .clone()
        .map_or(Place::New, |conversation| Place::Chat { conversation })
}

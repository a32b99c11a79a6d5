//! A model of two browsers and their tabs. Each numbers its tabs from 1, so their ids collide.

use std::collections::{BTreeMap, VecDeque};

use tabhand_protocol::identity::Attested;
use tabhand_protocol::wire::ids::{
    BrowserId, ChatId, ConversationId, DeliveryId, DocumentId, MessageId, TabId,
};
use tabhand_protocol::wire::page::{
    Obstacle, PageEvent, PageState, Place, SendOutcome, Sent, Source, Trouble, UserMessage,
};

use super::Simulation;
use super::chatgpt::calls_in;
use crate::machine::{FoundCalls, Input};

pub const BROWSERS: usize = 2;

/// A tab, by the number of its browser and its id there.
pub type TabKey = (usize, TabId);

pub struct Tab {
    pub page: Attested,
    /// The key of the order that opened it.
    order: Option<String>,
    pub shows: Option<ConversationId>,
    /// These are not acknowledged yet, and a reload loses them.
    pub events: VecDeque<PageEvent>,
    /// The machine has taken its word for what it shows, and has not had it closed.
    pub is_known: bool,
    clicked: Vec<DeliveryId>,
}

impl Tab {
    fn place(&self) -> Place {
        (self.shows.clone()).map_or(Place::New, |conversation| Place::Chat { conversation })
    }
}

#[derive(Default)]
pub struct Browsers {
    pub tabs: BTreeMap<TabKey, Tab>,
    opened: [TabId; BROWSERS],
}

impl Browsers {
    pub fn reporting(&self) -> Vec<TabKey> {
        self.tabs_where(|tab| !tab.events.is_empty())
    }

    pub fn showing(&self, conversation: &ConversationId) -> Vec<TabKey> {
        self.tabs_where(|tab| tab.shows.as_ref() == Some(conversation))
    }

    pub fn tabs_where(&self, wanted: impl Fn(&Tab) -> bool) -> Vec<TabKey> {
        let tabs = self.tabs.iter().filter(|(_, tab)| wanted(tab));
        tabs.map(|(key, _)| *key).collect()
    }

    pub fn tab(&mut self, key: TabKey) -> &mut Tab {
        self.tabs.get_mut(&key).unwrap()
    }
}

pub fn browser_id(browser: usize) -> BrowserId {
    BrowserId(browser.to_string())
}

pub fn number_of(browser: &BrowserId) -> usize {
    browser.0.parse().unwrap()
}

impl Simulation {
    pub(super) fn pair(&mut self, browser: usize) {
        let tabs = self.browsers.tabs.keys().filter(|key| key.0 == browser);
        let tabs = Vec::from_iter(tabs.map(|key| key.1));
        for tab in &tabs {
            self.browsers.tab((browser, *tab)).is_known = false;
            self.show((browser, *tab));
        }
        let _ = self.step(Input::BrowserPaired {
            browser: browser_id(browser),
            tabs,
        });
    }

    /// An order that is repeated gives the tab that it opened before.
    pub(super) fn open(
        &mut self,
        browser: usize,
        order: Option<String>,
        shows: Option<ConversationId>,
    ) -> TabKey {
        let opened = (self.browsers).tabs_where(|tab| order.is_some() && tab.order == order);
        if let Some(key) = opened.into_iter().find(|key| key.0 == browser) {
            return key;
        }
        self.browsers.opened[browser] += 1;
        let key = (browser, self.browsers.opened[browser]);
        self.load(key, order, shows);
        key
    }

    fn load(&mut self, key: TabKey, order: Option<String>, shows: Option<ConversationId>) {
        let source = Source {
            origin: "https://chatgpt.com".into(),
            tab: key.1,
            frame: 0,
            document: DocumentId(self.chatgpt.unique("document")),
        };
        let tab = Tab {
            page: Attested::new(browser_id(key.0), source).unwrap(),
            order,
            events: shows.iter().flat_map(|id| self.chatgpt.load(id)).collect(),
            shows,
            is_known: false,
            clicked: Vec::new(),
        };
        self.browsers.tabs.insert(key, tab);
        self.show(key);
    }

    pub(super) fn reload(&mut self, key: TabKey) {
        let tab = self.browsers.tabs.remove(&key).unwrap();
        self.page_gone(key, Some(tab.page.document().clone()));
        self.load(key, tab.order, tab.shows);
    }

    pub(super) fn close(&mut self, key: TabKey) {
        if self.browsers.tabs.remove(&key).is_some() {
            self.page_gone(key, None);
        }
    }

    /// The extension says this once, whether or not it can be saved.
    fn page_gone(&mut self, (browser, tab): TabKey, document: Option<DocumentId>) {
        let _ = self.step(Input::PageGone {
            browser: browser_id(browser),
            tab,
            document,
        });
    }

    pub(super) fn obstacle(&self, key: TabKey) -> Option<Obstacle> {
        let shown = self.browsers.tabs[&key].shows.as_ref()?;
        (self.chatgpt.conversations[shown].is_answering()).then_some(Obstacle::Answering)
    }

    fn show(&mut self, key: TabKey) {
        let obstacle = self.obstacle(key);
        let tab = self.browsers.tab(key);
        tab.events.push_back(PageEvent::Shown(PageState {
            place: tab.place(),
            obstacle,
            can_read: true,
            fallbacks: false,
            notice: None,
        }));
    }

    /// Each tab that shows the conversation reports the event, and then its new state.
    pub(super) fn tell_tabs(&mut self, conversation: &ConversationId, event: Option<PageEvent>) {
        for key in self.browsers.showing(conversation) {
            self.browsers.tab(key).events.extend(event.clone());
            self.show(key);
        }
    }

    /// Carries out an order to send. There is no outcome when the document is gone.
    pub(super) fn send(
        &mut self,
        chat: ChatId,
        page: &Attested,
        delivery: &DeliveryId,
        place: &Place,
        text: String,
    ) -> Option<SendOutcome> {
        let key = (number_of(page.browser()), page.tab());
        let tab = (self.browsers.tabs.get(&key)).filter(|tab| tab.page == *page)?;
        if tab.clicked.contains(delivery) {
            return Some(SendOutcome::Clicked);
        }
        let misplaced = (tab.place() != *place).then_some(Obstacle::WrongPlace);
        if let Some(obstacle) = misplaced.or(self.obstacle(key)) {
            return Some(SendOutcome::Blocked {
                obstacle,
                notice: None,
            });
        }
        if self.happens(16) {
            return Some(self.refuse_in_page());
        }
        self.browsers.tab(key).clicked.push(delivery.clone());
        if self.happens(10) {
            self.refuse_request(key, text);
        } else {
            self.submit(key, Some(chat), text);
        }
        Some(SendOutcome::Clicked)
    }

    fn refuse_in_page(&mut self) -> SendOutcome {
        use Obstacle::{Draft, NoSend, ReadBack, SendDisabled, WorkMode};
        self.reach("a page will not send");
        let obstacle = self
            .random
            .choice([Draft, NoSend, ReadBack, SendDisabled, WorkMode])
            .unwrap();
        let notice = self.random.bool().then(|| "Try later.".to_owned());
        SendOutcome::Blocked { obstacle, notice }
    }

    fn refuse_request(&mut self, key: TabKey, text: String) {
        self.reach("ChatGPT refuses a message");
        let refusals = [
            (200, Some(Trouble::Allowance)),
            (200, Some(Trouble::ChatFull)),
            (200, None),
            (400, None),
            (403, None),
            (413, None),
            (429, None),
            (500, None),
        ];
        let (status, trouble) = self.random.choice(refusals).unwrap();
        let message = self.request(key, text).id;
        self.browsers
            .tab(key)
            .events
            .push_back(PageEvent::Rejected {
                message,
                status: Some(status),
                trouble,
                notice: Some("Not now.".into()),
            });
    }

    fn request(&mut self, key: TabKey, text: String) -> UserMessage {
        let asked = UserMessage {
            id: MessageId(self.chatgpt.unique("message")),
            text,
        };
        self.report_request(key, &asked, false);
        asked
    }

    pub(super) fn report_request(&mut self, key: TabKey, asked: &UserMessage, regenerate: bool) {
        let tab = self.browsers.tab(key);
        tab.events.push_back(PageEvent::Sent(Sent {
            conversation: tab.shows.clone(),
            message: asked.id.clone(),
            text: asked.text.clone(),
            regenerate,
            model: None,
            effort: None,
        }));
    }

    /// Sends a message that ChatGPT takes. A conversation that it begins is meant for `chat`.
    pub(super) fn submit(&mut self, key: TabKey, chat: Option<ChatId>, text: String) -> MessageId {
        let asked = self.request(key, text);
        let tab = self.browsers.tab(key);
        let conversation = (tab.shows.get_or_insert_with(|| self.chatgpt.begin(chat))).clone();
        let message = asked.id.clone();
        tab.events.push_back(PageEvent::Accepted {
            message: message.clone(),
            conversation: conversation.clone(),
        });
        self.chatgpt.ask(&conversation, asked);
        self.tell_tabs(&conversation, None);
        message
    }

    /// A tab repeats its oldest event until that is acknowledged.
    pub(super) fn report_event(&mut self, key: TabKey) {
        let tab = self.browsers.tab(key);
        let (page, event) = (tab.page.clone(), tab.events[0].clone());
        let reply = match &event {
            PageEvent::Reply { reply, .. } => Some(reply),
            PageEvent::History(history) => history.reply.as_ref(),
            _ => None,
        };
        let found = reply.map_or_else(FoundCalls::default, |reply| FoundCalls {
            calls: calls_in(&reply.text),
            slips: None,
            ran: (reply.message.as_ref()).is_some_and(|id| self.daemon.store.has_run(id)),
        });
        let before = self.before_event(key);
        if self
            .step(Input::Page {
                page,
                event: event.clone(),
                found,
            })
            .is_err()
        {
            return;
        }
        self.after_event(key, &event, before);
        // Now and then an acknowledgement is lost.
        if !self.happens(12) {
            self.browsers.tab(key).events.pop_front();
        }
    }

    /// Has the tab report all that it has to.
    pub(super) fn hear_out(&mut self, key: TabKey) {
        while !self.browsers.tab(key).events.is_empty() {
            self.report_event(key);
        }
    }
}

//! Which documents show which chats, who holds each chat's lease, and the tabs that Tabhand opens.

use std::time::Duration;

use tabhand_protocol::identity::Attested;
use tabhand_protocol::wire::browser::OpenTab;
use tabhand_protocol::wire::ids::{BrowserId, ChatId, DocumentId, TabId};
use tabhand_protocol::wire::page::{PageState, Place};

use super::{Chat, Effect, Page, Role, Seat, World};

/// Between two tabs opening, and between two conversations starting: a burst earns a rate limit.
pub(super) const STAGGER: Duration = Duration::from_millis(2100);
/// After pairing, for restored tabs to say what they show before any is opened again.
const SETTLE: Duration = Duration::from_secs(3);
/// A task that could not be sent in this time must not surprise the user by leaving later.
const TASK_LAPSES: Duration = Duration::from_secs(120);
const REOPEN_AFTER: Duration = Duration::from_secs(2);
/// For a browser that lost its port to pair again, and for its tabs to report.
const BACK_WITHIN: Duration = Duration::from_secs(10);
/// More tabs than a browser could keep alive.
const MAX_PAGES: usize = 1000;

impl World {
    pub fn browser_paired(&mut self, browser: &BrowserId, tabs: &[TabId]) {
        self.browser_left(browser);
        self.browsers.push(browser.clone());
        let gone = self.ids_where(|chat| {
            let seat = &chat.thread.seat;
            seat.browser.as_ref() == Some(browser)
                && seat.tab.is_some_and(|tab| !tabs.contains(&tab))
        });
        for id in gone {
            self.lose_tab(&id);
            let at = self.now + SETTLE;
            if let Some(chat) = self.edit(&id) {
                chat.live.retry_at = at;
            }
        }
    }

    pub fn browser_left(&mut self, browser: &BrowserId) {
        self.browsers.retain(|paired| paired != browser);
        self.pages.retain(|page| page.id.browser() != browser);
        self.links_changed_at = self.now;
    }

    /// Its tab may well be open and in use, with the port to it only just lost or made.
    pub(super) fn is_out_of_sight(&self, chat: &Chat) -> bool {
        self.now < self.links_changed_at + BACK_WITHIN
            && chat.is_shown()
            && chat.thread.seat.tab.is_some()
            && self.holder(chat).is_none()
    }

    pub(super) fn browser_used(&mut self, browser: &BrowserId) {
        self.browsers.sort_by_key(|paired| paired == browser);
    }

    pub fn shown(&mut self, id: &Attested, state: PageState) {
        match self.pages.iter_mut().find(|page| page.id == *id) {
            Some(page) if page.state.place == state.place => return page.state = state,
            _ => self.pages.retain(|page| !same_tab(&page.id, id)),
        }
        if let Place::Chat { conversation } = &state.place {
            let steered = self.ids_where(|chat| {
                // An unbound chat's own stream may be about to name this conversation.
                let binding =
                    chat.conversation.is_none() && (chat.delivery.is_some() || chat.thread.by_hand);
                sits_in(chat, id.browser(), id.tab())
                    && chat.conversation.as_ref() != Some(conversation)
                    && !binding
            });
            for chat in steered {
                self.lose_tab(&chat);
                self.give_up(&chat, "its tab was taken to another chat");
            }
        }
        if self.pages.len() < MAX_PAGES {
            self.pages.push(Page {
                id: id.clone(),
                state,
            });
        }
    }

    /// With no `document`, the tab itself was closed.
    pub fn page_gone(&mut self, browser: &BrowserId, tab: TabId, document: Option<&DocumentId>) {
        self.pages.retain(|Page { id, .. }| {
            id.browser() != browser
                || id.tab() != tab
                || document.is_some_and(|gone| gone != id.document())
        });
        if document.is_none() {
            for id in self.ids_where(|chat| sits_in(chat, browser, tab)) {
                self.lose_tab(&id);
                self.give_up(&id, "its tab was closed");
            }
        }
    }

    pub fn touched(&mut self, page: &Attested) {
        for id in self.ids_where(|chat| sits_in(chat, page.browser(), page.tab())) {
            if let Some(chat) = self.edit(&id) {
                chat.thread.seat.ours = false;
            }
        }
    }

    pub fn tab_opened(&mut self, id: &ChatId, browser: &BrowserId, tab: Option<TabId>) {
        let retry_at = self.now + REOPEN_AFTER;
        match (self.edit(id), tab) {
            (Some(chat), Some(_)) => {
                chat.live.opening = false;
                let released = chat.thread.seat.released;
                chat.thread.seat = Seat {
                    browser: Some(browser.clone()),
                    tab,
                    ours: true,
                    released,
                };
            }
            (Some(chat), None) => (chat.live.opening, chat.live.retry_at) = (false, retry_at),
            (None, Some(tab)) => self.effects.push(Effect::CloseTab {
                browser: browser.clone(),
                tab,
            }),
            (None, None) => {}
        }
    }

    pub fn tabs_of(&self, browser: &BrowserId) -> Vec<TabId> {
        let pages = self
            .pages
            .iter()
            .filter(|page| page.id.browser() == browser);
        pages.map(|page| page.id.tab()).collect()
    }

    pub(super) fn page_in(&self, browser: &BrowserId, tab: TabId) -> Option<&Page> {
        self.pages
            .iter()
            .find(|page| page.id.browser() == browser && page.id.tab() == tab)
    }

    /// The chat that a tab shows.
    pub fn in_tab(&self, browser: &BrowserId, tab: TabId) -> Option<&Chat> {
        let bound = match self.page_in(browser, tab).map(|page| &page.state.place) {
            Some(Place::Chat { conversation }) => self.in_conversation(conversation),
            _ => None,
        };
        bound.or_else(|| {
            self.chats()
                .find(|chat| chat.conversation.is_none() && sits_in(chat, browser, tab))
        })
    }

    /// The document that holds the lease: where the chat last spoke, else the first to show it.
    pub(super) fn holder(&self, chat: &Chat) -> Option<&Page> {
        let place = chat.place();
        let mut showing = self.pages.iter().filter(|page| page.state.place == place);
        let seated = showing
            .clone()
            .find(|page| sits_in(chat, page.id.browser(), page.id.tab()));
        seated.or_else(|| showing.next().filter(|_| chat.conversation.is_some()))
    }

    pub(super) fn is_paired(&self, chat: &Chat) -> bool {
        self.browser_of(chat).is_some()
    }

    /// A conversation belongs to one account, so a chat keeps to the browser that it began in.
    fn browser_of(&self, chat: &Chat) -> Option<&BrowserId> {
        match &chat.thread.seat.browser {
            Some(own) => self.browsers.iter().find(|paired| *paired == own),
            None => self.browsers.last(),
        }
    }

    pub(super) fn lose_tab(&mut self, id: &ChatId) -> Option<()> {
        let chat = self.edit(id)?;
        let seat = &mut chat.thread.seat;
        let tab = seat.tab.take()?;
        (seat.ours, seat.released) = (false, seat.released + 1);
        if let Some(delivery) = chat
            .delivery
            .as_mut()
            .filter(|delivery| delivery.tab == tab)
        {
            delivery.unconfirmed = true;
        }
        // Armed by hand in a tab that has gone before anything was said.
        if chat.conversation.is_none() && chat.thread.launch.is_none() {
            self.disarm(id);
        }
        Some(())
    }

    pub(super) fn close_tab(&mut self, id: &ChatId) -> Option<()> {
        let Seat { browser, tab, .. } =
            Some(self.get(id)?.thread.seat.clone()).filter(|seat| seat.ours)?;
        self.effects.push(Effect::CloseTab {
            browser: browser?,
            tab: tab?,
        });
        // Nothing may be sent to a document that is about to close.
        self.pages.retain(|page| Some(page.id.tab()) != tab);
        self.lose_tab(id)
    }

    pub(super) fn advance_tab(&mut self, id: &ChatId) -> Option<()> {
        let chat = self.get(id)?;
        let unsent = chat.is_prime()
            && chat.thread.launch.is_some()
            && chat.conversation.is_none()
            && chat.delivery.is_none();
        if self.lasted(id, "task", unsent, TASK_LAPSES) {
            self.disarm(id);
        }
        let chat = self.get(id)?;
        let wanted = match &chat.role {
            Role::Worker(worker) => worker.holds_slot(),
            _ => chat.conversation.is_none() && chat.thread.launch.is_some(),
        };
        // A first message that may have left must not start a second conversation.
        let may_have_begun = chat.conversation.is_none() && chat.delivery.is_some();
        let has_tab =
            chat.thread.seat.tab.is_some() || chat.live.opening || self.holder(chat).is_some();
        let early = self.now < self.next_open.max(chat.live.retry_at);
        if !wanted || may_have_begun || has_tab || early || self.pause_of(chat).is_some() {
            return None;
        }
        let browser = self.browser_of(chat)?.clone();
        let order = OpenTab {
            key: format!("{id}-{}", chat.thread.seat.released),
            url: url_of(chat),
            active: matches!(chat.role, Role::Prime | Role::Successor { .. }),
        };
        self.next_open = self.now + STAGGER;
        let chat = self.edit(id)?;
        (chat.live.opening, chat.thread.seat.browser) = (true, Some(browser.clone()));
        self.effects.push(Effect::OpenTab {
            chat: id.clone(),
            browser,
            order,
        });
        Some(())
    }
}

impl Chat {
    /// What a document must show to send this chat's messages.
    pub fn place(&self) -> Place {
        self.conversation
            .clone()
            .map_or(Place::New, |conversation| Place::Chat { conversation })
    }
}

fn same_tab(one: &Attested, other: &Attested) -> bool {
    one.browser() == other.browser() && one.tab() == other.tab()
}

pub(super) fn sits_in(chat: &Chat, browser: &BrowserId, tab: TabId) -> bool {
    chat.thread.seat.browser.as_ref() == Some(browser) && chat.thread.seat.tab == Some(tab)
}

fn url_of(chat: &Chat) -> String {
    let mut url = url::Url::parse("https://chatgpt.com/").expect("a valid address");
    if let (Some(conversation), Ok(mut path)) = (&chat.conversation, url.path_segments_mut()) {
        path.clear().extend(["c", &conversation.0]);
    }
    let launch = chat.thread.launch.clone().unwrap_or_default();
    let temporary = matches!(chat.role, Role::Judge { .. }).then(|| "true".to_owned());
    let query = [
        ("model", launch.model),
        ("reasoning_effort", launch.effort),
        ("temporary-chat", temporary),
    ];
    for (name, value) in query {
        if let (Some(value), None) = (value, &chat.conversation) {
            url.query_pairs_mut().append_pair(name, &value);
        }
    }
    url.into()
}

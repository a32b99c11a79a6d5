//! Which documents show which chats, who holds each chat's lease, and the tabs that Tabhand opens.

use std::time::Duration;

use super::effect::Effect;
use super::input::{Handled, Ignored};
use super::model::{Chat, Lease, Role, SendProgress};
use super::site;
use super::timers::Timer;
use super::world::{Page, World};
use tabhand_protocol::identity::Attested;
use tabhand_protocol::wire::browser::{OpenTab, TabDiscarded};
use tabhand_protocol::wire::ids::{BrowserId, ChatId, ConversationId, DocumentId, TabId};
use tabhand_protocol::wire::page::{PageState, Place};

/// Tabs open, and conversations start, at least this far apart, since a burst earns a rate limit.
pub(super) const STAGGER: Duration = Duration::from_millis(2100);
/// After pairing, restored tabs get this long to say what they show before any is opened again.
const SETTLE: Duration = Duration::from_secs(3);
/// A task that could not be sent in this time must not surprise the user by leaving later.
const TASK_LAPSES: Duration = Duration::from_secs(120);
const REOPEN_AFTER: Duration = Duration::from_secs(2);
/// A browser that lost its port pairs again within this, and its tabs report.
const BACK_WITHIN: Duration = Duration::from_secs(10);
/// No browser could keep this many tabs alive.
const MAX_PAGES: usize = 1000;

impl World {
    pub(super) fn browser_paired(&mut self, browser: &BrowserId, tabs: &[TabId]) {
        self.browser_left(browser);
        self.browsers.push(browser.clone());
        let retry_at = self.now + SETTLE;
        let leased = |chat: &Chat| {
            let lease = &chat.thread.lease;
            lease
                .tab
                .filter(|_| lease.browser.as_ref() == Some(browser))
        };
        for id in self.all_ids(|chat| leased(chat).is_some()) {
            self.roster.reopen(&id);
            if (self.get(&id).and_then(leased)).is_some_and(|tab| !tabs.contains(&tab)) {
                self.lose_closed_tab(&id);
                if let Ok(chat) = self.edit(&id) {
                    chat.in_hand.retry_at = retry_at;
                }
            }
        }
    }

    pub(super) fn browser_left(&mut self, browser: &BrowserId) {
        self.browsers.retain(|paired| paired != browser);
        self.pages.retain(|page| page.id.browser() != browser);
        self.links_changed_at = self.now;
    }

    /// Whether its tab may well be open and in use, with the port to it only just lost or made.
    pub(super) fn is_out_of_sight(&self, chat: &Chat) -> bool {
        self.now < self.links_changed_at + BACK_WITHIN
            && chat.is_shown()
            && chat.thread.lease.tab.is_some()
            && self.leaseholder(chat).is_none()
    }

    pub(super) fn browser_used(&mut self, browser: &BrowserId) {
        self.browsers.sort_by_key(|paired| paired == browser);
    }

    pub(super) fn shown(&mut self, id: &Attested, state: PageState) {
        match self.pages.iter_mut().find(|page| page.id == *id) {
            Some(page) if page.state.place == state.place => return page.state = state,
            _ => (self.pages).retain(|page| !page.is_in(id.browser(), id.tab())),
        }
        if let Place::Chat { conversation } = &state.place {
            let steered = self.live_ids(|chat| {
                // An unbound chat's own stream may be about to name this conversation.
                let binding =
                    chat.conversation.is_none() && (chat.delivery.is_some() || chat.thread.by_hand);
                chat.is_leased_to(id.browser(), id.tab())
                    && chat.conversation.as_ref() != Some(conversation)
                    && !binding
            });
            for chat in steered {
                self.lose_tab(&chat);
                self.give_up(&chat, "its tab was taken to another chat");
            }
            if let Ok(chat) = self.armed_in(conversation) {
                self.roster.reopen(&chat);
            }
        }
        if self.pages.len() < MAX_PAGES {
            self.pages.push(Page {
                id: id.clone(),
                state,
            });
        }
    }

    /// A new chat's page has got its conversation. The page reports its place next, and until then
    /// its tab would seem to show no armed chat.
    pub(super) fn name_new_page(&mut self, id: &Attested, conversation: &ConversationId) {
        let is_new = |page: &&mut Page| page.id == *id && page.state.place == Place::New;
        if let Some(page) = self.pages.iter_mut().find(is_new) {
            let conversation = conversation.clone();
            page.state.place = Place::Chat { conversation };
        }
    }

    /// With no `document`, the tab itself was closed.
    pub(super) fn page_gone(
        &mut self,
        browser: &BrowserId,
        tab: TabId,
        document: Option<&DocumentId>,
    ) {
        self.pages.retain(|page| {
            !page.is_in(browser, tab) || document.is_some_and(|gone| gone != page.id.document())
        });
        if document.is_none() {
            for id in self.live_ids(|chat| chat.is_leased_to(browser, tab)) {
                self.lose_closed_tab(&id);
                self.give_up(&id, "its tab was closed");
            }
        }
    }

    /// The tab keeps its lease under its new id, so that its next page counts as a reload.
    pub(super) fn tab_discarded(&mut self, browser: &BrowserId, event: &TabDiscarded) -> Handled {
        let TabDiscarded { tab, was, .. } = *event;
        if tab != was {
            self.pages.retain(|page| !page.is_in(browser, was));
        }
        let leased = self.all_ids(|chat| chat.is_leased_to(browser, was));
        for id in &leased {
            let chat = self.edit(id)?;
            chat.thread.lease.tab = Some(tab);
            if let Some(delivery) = chat.delivery.as_mut().filter(|sent| sent.tab == was) {
                delivery.tab = tab;
            }
        }
        let shown = (event.conversation.as_ref()).and_then(|shown| self.in_conversation(shown));
        let was_its_only_tab = shown.is_some_and(|chat| {
            let page = self.leaseholder(chat);
            chat.is_shown() && page.is_none_or(|page| page.is_in(browser, tab))
        });
        if leased.is_empty() && !was_its_only_tab {
            return Err(Ignored::Unarmed);
        }
        Ok(())
    }

    pub(super) fn touched(&mut self, page: &Attested) {
        for id in self.live_ids(|chat| chat.is_leased_to(page.browser(), page.tab())) {
            if let Ok(chat) = self.edit(&id) {
                chat.thread.lease.ours = false;
            }
        }
    }

    pub(super) fn tab_opened(
        &mut self,
        id: &ChatId,
        browser: BrowserId,
        tab: Option<TabId>,
    ) -> Handled {
        let retry_at = self.now + REOPEN_AFTER;
        let Ok(chat) = self.edit(id) else {
            (self.effects).extend(tab.map(|tab| Effect::CloseTab { browser, tab }));
            return Err(Ignored::Gone);
        };
        chat.in_hand.opening = false;
        if tab.is_some() {
            chat.thread.lease = Lease {
                browser: Some(browser),
                tab,
                ours: true,
                ..chat.thread.lease
            };
        } else {
            chat.in_hand.retry_at = retry_at;
        }
        Ok(())
    }

    pub fn tabs_of(&self, browser: &BrowserId) -> Vec<TabId> {
        let pages = (self.pages.iter()).filter(|page| page.id.browser() == browser);
        pages.map(|page| page.id.tab()).collect()
    }

    pub(super) fn page_in(&self, browser: &BrowserId, tab: TabId) -> Option<&Page> {
        self.pages.iter().find(|page| page.is_in(browser, tab))
    }

    /// The chat that a tab shows.
    pub fn in_tab(&self, browser: &BrowserId, tab: TabId) -> Option<&Chat> {
        let bound = match self.page_in(browser, tab).map(|page| &page.state.place) {
            Some(Place::Chat { conversation }) => self.in_conversation(conversation),
            _ => None,
        };
        bound.or_else(|| self.unbound_in(browser, tab))
    }

    /// The chat that is armed in that tab and has no conversation yet.
    pub(super) fn unbound_in(&self, browser: &BrowserId, tab: TabId) -> Option<&Chat> {
        (self.live_chats())
            .find(|chat| chat.conversation.is_none() && chat.is_leased_to(browser, tab))
    }

    /// The document that holds the lease: where the chat last spoke, else the first to show it.
    pub(super) fn leaseholder(&self, chat: &Chat) -> Option<&Page> {
        let place = chat.place();
        let mut showing = self.pages.iter().filter(|page| page.state.place == place);
        let leased =
            (showing.clone()).find(|page| chat.is_leased_to(page.id.browser(), page.id.tab()));
        leased.or_else(|| showing.next().filter(|_| chat.conversation.is_some()))
    }

    /// The document that Tabhand's next message to the chat would go to.
    pub fn page_of(&self, id: &ChatId) -> Option<Attested> {
        Some(self.leaseholder(self.get(id)?)?.id.clone())
    }

    pub(super) fn is_paired(&self, chat: &Chat) -> bool {
        self.browser_of(chat).is_some()
    }

    /// A conversation belongs to one account, so a chat keeps to the browser that it began in.
    fn browser_of(&self, chat: &Chat) -> Option<&BrowserId> {
        match &chat.thread.lease.browser {
            Some(own) => self.browsers.iter().find(|paired| *paired == own),
            None => self.browsers.last(),
        }
    }

    pub(super) fn lose_tab(&mut self, id: &ChatId) {
        let Ok(chat) = self.edit(id) else { return };
        let lease = &mut chat.thread.lease;
        let Some(tab) = lease.tab.take() else { return };
        (lease.ours, lease.released) = (false, lease.released + 1);
        if let Some(delivery) = (chat.delivery.as_mut()).filter(|delivery| delivery.tab == tab) {
            delivery.unconfirmed = true;
        }
        // The user armed it in a tab that has gone before anything was said.
        if chat.conversation.is_none() && chat.thread.launch.is_none() {
            self.disarm(id);
        }
    }

    /// A closed tab sends nothing more, however long its order takes to end. So the next history
    /// load settles the message that it had.
    fn lose_closed_tab(&mut self, id: &ChatId) {
        if let Ok(chat) = self.edit(id)
            && (chat.delivery.as_ref()).is_some_and(|own| Some(own.tab) == chat.thread.lease.tab)
        {
            chat.in_hand.send = SendProgress::Unanswered;
        }
        self.lose_tab(id);
    }

    /// Closes the chat's tab if that is Tabhand's own, and tells whether it was.
    pub(super) fn close_tab(&mut self, id: &ChatId) -> bool {
        let Some(Lease {
            browser: Some(browser),
            tab: Some(tab),
            ours: true,
            ..
        }) = self.get(id).map(|chat| chat.thread.lease.clone())
        else {
            return false;
        };
        // Nothing may be sent to a document that is about to close.
        let closing = (self.pages).extract_if(.., |page| page.is_in(&browser, tab));
        self.closing_pages.extend(closing);
        self.effects.push(Effect::CloseTab { browser, tab });
        self.lose_tab(id);
        true
    }

    pub(super) fn want_tab(&mut self, id: &ChatId) -> Handled {
        let now = self.now;
        let chat = self.edit(id)?;
        // A worker's tab opens whenever it is awake.
        if chat.is_prime() {
            chat.in_hand.tab_wanted_since.get_or_insert(now);
        }
        Ok(())
    }

    /// Whether the user wants a tab for the chat, and none has turned out to show it. A leased tab
    /// that shows something else is given up.
    fn tab_is_due(&mut self, id: &ChatId) -> Handled<bool> {
        let chat = self.chat(id)?;
        let Some(since) = chat.in_hand.tab_wanted_since else {
            return Ok(false);
        };
        if self.leaseholder(chat).is_some() || chat.in_hand.opening || chat.conversation.is_none() {
            self.edit(id)?.in_hand.tab_wanted_since = None;
            return Ok(false);
        }
        let leased = self.browser_of(chat).zip(chat.thread.lease.tab);
        let may_be_loading =
            leased.is_some_and(|(browser, tab)| self.page_in(browser, tab).is_none());
        let due_at = if may_be_loading {
            since.max(self.links_changed_at) + BACK_WITHIN
        } else {
            self.links_changed_at + SETTLE
        };
        let is_due = self.now >= due_at && self.is_paired(chat);
        if is_due {
            self.lose_tab(id);
        }
        Ok(is_due)
    }

    pub(super) fn advance_tab(&mut self, id: &ChatId) -> Handled {
        let is_due = self.tab_is_due(id)?;
        let chat = self.chat(id)?;
        let is_unopened = chat.conversation.is_none() && chat.thread.launch.is_some();
        let task_waits = chat.is_prime() && is_unopened && chat.delivery.is_none();
        if self.lasted(id, Timer::TaskWaits, task_waits, TASK_LAPSES) {
            self.disarm(id);
        }
        let chat = self.chat(id)?;
        let wanted = chat
            .worker()
            .map_or(is_unopened || is_due, |worker| worker.holds_slot());
        // A first message that may have left must not start a second conversation.
        let may_have_begun = chat.conversation.is_none() && chat.delivery.is_some();
        let has_tab = chat.thread.lease.tab.is_some()
            || chat.in_hand.opening
            || self.leaseholder(chat).is_some();
        let early = self.now < self.next_open.max(chat.in_hand.retry_at);
        if !wanted || may_have_begun || has_tab || early || self.pause_of(chat).is_some() {
            return Ok(());
        }
        let Some(browser) = self.browser_of(chat).cloned() else {
            return Ok(());
        };
        let order = OpenTab {
            key: format!("{id}-{}", chat.thread.lease.released),
            url: url_of(chat),
            active: matches!(chat.role, Role::Prime | Role::Successor { .. }),
        };
        self.next_open = self.now + STAGGER;
        let chat = self.edit(id)?;
        (chat.in_hand.opening, chat.thread.lease.browser) = (true, Some(browser.clone()));
        self.effects.push(Effect::OpenTab {
            chat: id.clone(),
            browser,
            order,
        });
        Ok(())
    }
}

impl Page {
    /// Two browsers may give the same id to a tab, so the id alone never names one.
    fn is_in(&self, browser: &BrowserId, tab: TabId) -> bool {
        self.id.browser() == browser && self.id.tab() == tab
    }
}

fn url_of(chat: &Chat) -> String {
    match &chat.conversation {
        Some(conversation) => site::conversation_url(conversation),
        None => site::new_chat_url(
            &chat.thread.launch.clone().unwrap_or_default(),
            matches!(chat.role, Role::Judge { .. }),
        ),
    }
}

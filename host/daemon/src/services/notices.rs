//! Turns events into the notices that keep each paired browser up to date.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use tabhand_protocol::event::Event;
use tabhand_protocol::wire::browser::{AlertKind, Notice, Standing, Topic};
use tabhand_protocol::wire::ids::{BrowserId, ChatId};

use super::approvals::Approvals;
use super::browsers::Browsers;
use super::chats::Chats;
use super::events::Subscriber;
use super::selectors::Selectors;

pub struct Notices {
    pub approvals: Arc<Approvals>,
    pub browsers: Arc<Browsers>,
    pub chats: Arc<Chats>,
    pub selectors: Arc<Selectors>,
    /// For each browser that has paired, the standing that it was last told.
    pub standings: Mutex<HashMap<BrowserId, Option<Standing>>>,
}

impl Subscriber for Notices {
    fn on_event(&self, event: &Event) {
        match event {
            Event::BrowserPaired { browser } => {
                self.standings.lock().insert(browser.clone(), None);
                self.send_selectors();
                self.send_standings();
                self.outdate(Topic::Chats, None);
            }
            Event::BrowserLeft { .. } => self.outdate(Topic::Chats, None),
            Event::PageChanged { browser } => {
                let (topic, chat) = (Topic::Chats, None);
                self.browsers
                    .tell(browser, &Notice::Changed { topic, chat });
            }
            Event::ChatsStepped { changed } => {
                for chat in changed {
                    // A team waits with its lead, so its workers' views may have changed too.
                    let is_alone = self.chats.read(|world| world.workers_of(chat).is_empty());
                    self.outdate(Topic::Chats, is_alone.then_some(chat));
                }
                self.send_standings();
            }
            Event::ChatAlerted { chat, kind } => self.alert(chat, *kind),
            Event::ApprovalAsked { chat, .. } => {
                self.approvals_changed();
                let kind = AlertKind::Approval;
                match chat {
                    Some(chat) => self.alert(chat, kind),
                    None => self.browsers.tell_all(&Notice::Alert {
                        kind,
                        chat: None,
                        title: String::new(),
                        tab: None,
                    }),
                }
            }
            Event::ApprovalClosed { .. } => self.approvals_changed(),
            Event::CallsAdvanced { chat } => self.outdate(Topic::Timeline, Some(chat)),
            Event::RecordChanged { chat } => self.outdate(Topic::Timeline, chat.as_ref()),
            Event::FilesChanged { chat } => self.outdate(Topic::Changes, Some(chat)),
            Event::ChangesReplayed { .. } => self.outdate(Topic::Changes, None),
            // Every view is told, since a prime's view lists its workers' jobs too.
            Event::JobStarted { .. } | Event::JobOutlived { .. } | Event::JobEnded { .. } => {
                self.outdate(Topic::Jobs, None)
            }
            // A chat's view says what these let it do.
            Event::SettingsChanged | Event::FoldersChanged | Event::RememberedApprovalsChanged => {
                self.outdate(Topic::Settings, None);
                self.outdate(Topic::Chats, None);
            }
            Event::MascotChanged => self.outdate(Topic::Settings, None),
            Event::SelectorsChanged => self.send_selectors(),
            Event::PluginsChanged => self.outdate(Topic::Plugins, None),
            Event::ConnectorChanged => self.outdate(Topic::Connector, None),
            Event::ChatStopped { .. }
            | Event::CallBegan { .. }
            | Event::CallEnded { .. }
            | Event::MessageSeen(_)
            | Event::TitleSeen { .. }
            | Event::CallNotRun { .. } => {}
        }
    }
}

impl Notices {
    /// Tells the extension's pages that a view is out of date.
    fn outdate(&self, topic: Topic, chat: Option<&ChatId>) {
        let chat = chat.cloned();
        self.browsers.tell_all(&Notice::Changed { topic, chat });
    }

    /// The chats and the calls that wait for an approval say so.
    fn approvals_changed(&self) {
        for topic in [Topic::Approvals, Topic::Chats, Topic::Timeline] {
            self.outdate(topic, None);
        }
        self.send_standings();
    }

    /// A broken file leaves the built-in selectors in force; the panel and `doctor` show why.
    fn send_selectors(&self) {
        let overrides = self
            .selectors
            .load()
            .inspect_err(|error| tracing::warn!("{error}"));
        self.browsers
            .tell_all(&Notice::Selectors(overrides.unwrap_or_default()));
    }

    fn alert(&self, chat: &ChatId, kind: AlertKind) {
        let lease = self.chats.read(|world| {
            let chat = world.get(chat)?;
            let view = world.view(chat);
            Some((
                view.browser.or(chat.thread.lease.browser.clone())?,
                view.tab,
                view.title,
            ))
        });
        if let Some((browser, tab, title)) = lease {
            self.browsers.tell(
                &browser,
                &Notice::Alert {
                    kind,
                    chat: Some(chat.clone()),
                    title,
                    tab,
                },
            );
        }
    }

    /// Tells each browser its standing, if that has changed.
    fn send_standings(&self) {
        let mut told = self.standings.lock();
        let approvals = self.approvals.pending_count();
        self.chats.read(|world| {
            for (browser, mut standing) in world.standings() {
                standing.approvals = approvals;
                if let Some(last) = told.get_mut(browser)
                    && last.as_ref() != Some(&standing)
                {
                    *last = Some(standing.clone());
                    self.browsers.tell(browser, &Notice::Standing(standing));
                }
            }
        });
    }
}

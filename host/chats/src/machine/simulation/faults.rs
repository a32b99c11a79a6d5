//! What goes wrong with the daemon, the browsers and their tabs.

use std::time::Duration;

use super::browsers::{BROWSERS, browser_id};
use super::{Daemon, Simulation};
use crate::machine::Input;

impl Simulation {
    pub(super) fn fault(&mut self) {
        let tab = self.random.choice(self.browsers.tabs_where(|_| true));
        let browser = self.random.usize(..BROWSERS);
        match (self.random.u8(..9), tab) {
            (0..=1, Some(tab)) => self.reload(tab),
            (2..=4, Some(tab)) => self.close(tab),
            (5, _) => {
                self.reach("a browser restarts");
                self.browsers.tabs.retain(|key, _| key.0 != browser);
                self.reconnect(browser);
            }
            (6, _) => self.reconnect(browser),
            _ => self.crash(),
        }
    }

    fn reconnect(&mut self, browser: usize) {
        let _ = self.step(Input::BrowserLeft {
            browser: browser_id(browser),
        });
        self.pair(browser);
    }

    fn crash(&mut self) {
        self.reach("the daemon crashes");
        self.check_store();
        let seed = self.random.u64(..);
        for daemon in [Some(&mut self.daemon), self.twin.as_mut()]
            .into_iter()
            .flatten()
        {
            *daemon = Daemon::start(std::mem::take(&mut daemon.store), seed);
        }
        self.now = Duration::ZERO;
        self.tasks.clear();
        (self.browsers.tabs.values_mut()).for_each(|tab| tab.is_known = false);
        self.step(Input::Restarted).unwrap();
        (0..BROWSERS).for_each(|browser| self.pair(browser));
    }
}

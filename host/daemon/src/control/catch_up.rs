//! Hears from a chat's tab before a command acts on what the tab is known to show.

use std::time::Duration;

use tabhand_protocol::wire::ids::ChatId;

use crate::daemon::Daemon;

/// A tab takes milliseconds, and seconds on a machine that is very busy.
const CATCH_UP_WITHIN: Duration = Duration::from_secs(10);

/// A command can overtake the browser's word that the tab was closed. Its message would then go to
/// a page that is gone, and the tab would seem to have been closed on purpose, and stay closed.
pub(super) async fn with_tab_of(daemon: &Daemon, chat: &ChatId) {
    if let Some(page) = daemon.chats.read(|world| world.page_of(chat)) {
        // The browser reports a lost page before it refuses the order, so the answer adds nothing.
        daemon.browsers.catch_up(&page, CATCH_UP_WITHIN).await;
    }
}

//! Hears from the armed tabs before a call with no proof is given its rights.

use std::time::Duration;

use futures::future::join_all;
use tabhand_chats::machine::World;
use tabhand_protocol::identity::Attested;
use tabhand_protocol::wire::views::Mode;

use super::Connector;

/// A tab takes milliseconds, unless it hangs.
const CATCH_UP_WITHIN: Duration = Duration::from_secs(3);

impl Connector {
    /// The strictest mode of the armed chats that may be answering.
    ///
    /// A turn's first call can overtake the page's report of that turn, so the tabs catch up first.
    /// That may also end a turn, which must not widen the rights of a call that came during it.
    pub async fn answering_mode(&self) -> Option<Mode> {
        let before = self.chats.read(World::answering_mode);
        let unheard = self.catch_up().await;
        let after = self.chats.read(World::answering_mode);
        [before, unheard, after].into_iter().flatten().min()
    }

    /// Hears what the armed tabs have yet to report. Gives the strictest mode of those that stay silent.
    pub async fn catch_up(&self) -> Option<Mode> {
        let unless_caught_up = async |(page, mode): (Attested, Mode)| {
            (!self.browsers.catch_up(&page, CATCH_UP_WITHIN).await).then_some(mode)
        };
        let pages = self.chats.read(World::armed_pages);
        let unheard = join_all(pages.into_iter().map(unless_caught_up)).await;
        unheard.into_iter().flatten().min()
    }
}

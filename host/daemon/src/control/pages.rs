//! What a ChatGPT tab reports and asks.

use tabhand_protocol::wire::browser::TabGone;
use tabhand_protocol::wire::page::{FromPage, PageReport};

use super::{Methods, Request, cards};
use crate::routes::relay;

pub fn register(methods: &mut Methods) {
    methods.add("page.event", |request, PageReport { source, event }| {
        relay::hear(&request.daemon.relay, &request.attest(source)?, event)
    });
    methods.add_async(
        "page.addition",
        async |request: Request, FromPage { source }| {
            relay::message::addition(&request.daemon.relay, &request.attest(source)?).await
        },
    );
    methods.add("page.cards", cards::cards);
    methods.add("tab.gone", |request, TabGone { tab, document }| {
        let browser = request.browser()?;
        request
            .daemon
            .chats
            .apply(|world| world.page_gone(browser, tab, document.as_ref()))
    });
}

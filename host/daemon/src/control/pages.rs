//! What a ChatGPT tab reports and asks.

use tabhand_chats::machine::Input;
use tabhand_protocol::wire::browser::TabGone;
use tabhand_protocol::wire::page::{FromPage, PageReport};

use super::{Methods, Request, cards};
use crate::routes::relay;

pub fn register(methods: &mut Methods) {
    methods.add("page.event", |request, PageReport { source, event }| {
        relay::hearing::hear(&request.daemon.relay, &request.attest(source)?, event)
    });
    methods.add_async(
        "page.addition",
        async |request: Request, FromPage { source }| {
            relay::message::addition(&request.daemon.relay, &request.attest(source)?).await
        },
    );
    methods.add("page.cards", cards::cards);
    methods.add("tab.gone", |request, TabGone { tab, document }| {
        let browser = request.browser()?.clone();
        let gone = Input::PageGone {
            browser,
            tab,
            document,
        };
        request.daemon.chats.handle(gone).map(drop)
    });
}

//! What a ChatGPT tab reports and asks.

use tabhand_chats::machine::{Answer, Input};
use tabhand_protocol::wire::browser::{TabDiscarded, TabGone};
use tabhand_protocol::wire::page::{IsWanted, PageReport, UsersDraft};

use super::{Methods, Request, cards};
use crate::routes::relay;

pub fn register(methods: &mut Methods) {
    methods.add("page.event", |request, PageReport { source, event }| {
        relay::hearing::hear(&request.daemon.relay, &request.attest(source)?, event)
    });
    methods.add_async(
        "page.addition",
        async |request: Request, UsersDraft { source, text }| {
            let page = request.attest(source)?;
            relay::message::addition(&request.daemon.relay, &page, text.unwrap_or_default()).await
        },
    );
    methods.add("page.wanted", |request, IsWanted { source, delivery }| {
        let page = request.attest(source)?;
        Ok((request.daemon.chats).read(|world| world.is_wanted(&page, &delivery)))
    });
    methods.add("page.cards", cards::cards);
    methods.add("tab.discarded", |request, discarded: TabDiscarded| {
        let browser = request.browser()?.clone();
        let answer = (request.daemon.chats).handle(Input::TabDiscarded { browser, discarded })?;
        Ok(matches!(answer, Answer::Done))
    });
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

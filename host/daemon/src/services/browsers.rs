//! The browsers that are paired now, and the way to speak to each.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use parking_lot::Mutex;
use serde_json::Value;
use tabhand_protocol::error::{Code, Error, Result, parse_arguments};
use tabhand_protocol::identity::Attested;
use tabhand_protocol::wire::browser::{CatchUp, Notice, Order};
use tabhand_protocol::wire::ids::BrowserId;
use tabhand_protocol::wire::rpc;
use tokio::sync::{mpsc, oneshot};
use tokio_util::sync::CancellationToken;

/// Above the 90 s that a page may take to send.
const ANSWER_TIMEOUT: Duration = Duration::from_secs(100);
/// A client that leaves this many messages unread is cut off; it pairs again and catches up.
const MAX_UNREAD: usize = 4096;

/// The daemon's end of one connection.
pub struct Link {
    outgoing: mpsc::Sender<String>,
    awaited: Mutex<HashMap<u64, oneshot::Sender<Result<Value>>>>,
    next_id: AtomicU64,
    pub closed: CancellationToken,
}

impl Link {
    pub fn new() -> (Arc<Self>, mpsc::Receiver<String>) {
        let (outgoing, unread) = mpsc::channel(MAX_UNREAD);
        let (awaited, next_id, closed) = Default::default();
        (
            Arc::new(Self {
                outgoing,
                awaited,
                next_id,
                closed,
            }),
            unread,
        )
    }

    pub fn send(&self, message: String) {
        if self.outgoing.try_send(message).is_err() {
            self.closed.cancel();
        }
    }

    pub fn answered(&self, response: rpc::Message) {
        if let Some(asker) = response
            .id
            .as_u64()
            .and_then(|id| self.awaited.lock().remove(&id))
        {
            let _ = asker.send(response.into_result());
        }
    }

    async fn request(&self, method: &str, params: &impl serde::Serialize) -> Result<Value> {
        let id = self.next_id.fetch_add(1, Ordering::Relaxed) + 1;
        let (asker, answer) = oneshot::channel();
        self.awaited.lock().insert(id, asker);
        let _forget = scopeguard::guard((), |()| drop(self.awaited.lock().remove(&id)));
        self.send(rpc::request(id, method, params));
        match tokio::time::timeout(ANSWER_TIMEOUT, self.closed.run_until_cancelled(answer)).await {
            Ok(Some(Ok(answer))) => answer,
            Ok(_) => Err(unpaired()),
            Err(_) => Err(Error::new(
                Code::Timeout,
                "the browser did not answer. Reload the ChatGPT tab.",
            )),
        }
    }
}

#[derive(Default)]
pub struct Browsers(Mutex<BTreeMap<BrowserId, (String, Arc<Link>)>>);

impl Browsers {
    pub fn pair(&self, id: BrowserId, name: String, link: Arc<Link>) {
        if let Some((_, earlier)) = self.0.lock().insert(id, (name, link)) {
            earlier.closed.cancel();
        }
    }

    /// False when a newer link has taken its place.
    pub fn unpair(&self, id: &BrowserId, link: &Arc<Link>) -> bool {
        let mut paired = self.0.lock();
        paired
            .get(id)
            .is_some_and(|(_, current)| Arc::ptr_eq(current, link))
            && paired.remove(id).is_some()
    }

    /// Each with its name.
    pub fn paired(&self) -> Vec<(BrowserId, String)> {
        self.0
            .lock()
            .iter()
            .map(|(id, (name, _))| (id.clone(), name.clone()))
            .collect()
    }

    pub async fn order<O: Order>(&self, browser: &BrowserId, order: &O) -> Result<O::Answer> {
        let link = self.0.lock().get(browser).map(|(_, link)| link.clone());
        tracing::debug!(order = %O::METHOD, "the browser is given an order");
        let answer = link.ok_or_else(unpaired)?.request(O::METHOD, order).await;
        let code = answer
            .as_ref()
            .err()
            .map(|error| tracing::field::display(error.code));
        tracing::debug!(order = %O::METHOD, code, "the order ended");
        parse_arguments(answer?)
    }

    /// Whether the tab said within `limit` that the host has heard all that it has seen.
    pub async fn catch_up(&self, page: &Attested, limit: Duration) -> bool {
        let order = CatchUp { tab: page.tab() };
        let answer = tokio::time::timeout(limit, self.order(page.browser(), &order)).await;
        matches!(answer, Ok(Ok(true)))
    }

    pub fn tell(&self, browser: &BrowserId, notice: &Notice) {
        if let Some((_, link)) = self.0.lock().get(browser) {
            link.send(rpc::notification(notice));
        }
    }

    pub fn tell_all(&self, notice: &Notice) {
        for (_, link) in self.0.lock().values() {
            link.send(rpc::notification(notice));
        }
    }
}

pub fn unpaired() -> Error {
    let message = "no browser is paired. Start the browser that has the Tabhand extension, or run `tabhand doctor`.";
    Error::new(Code::NoBrowser, message)
}

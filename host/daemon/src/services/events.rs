//! Carries each [`Event`] to those who subscribe.
//!
//! A subscriber runs on the publisher's thread before `publish` returns. So nothing is queued or
//! lost, and a browser hears of a change before the answer to the request that made it. In return
//! a subscriber must be quick, and a publisher must hold no lock that a subscriber takes.

use std::sync::{Arc, Weak};
use std::time::Duration;

use parking_lot::Mutex;
use tabhand_protocol::event::Event;
use tokio::sync::Notify;

pub trait Subscriber: Send + Sync {
    fn on_event(&self, event: &Event);
}

/// Every clone publishes to the same subscribers.
#[derive(Clone, Default)]
pub struct Events(Arc<Mutex<Vec<Weak<dyn Subscriber>>>>);

impl Events {
    pub fn publish(&self, event: Event) {
        log(&event);
        let subscribers: Vec<_> = self.0.lock().iter().filter_map(Weak::upgrade).collect();
        for subscriber in subscribers {
            subscriber.on_event(&event);
        }
    }

    /// The subscription lasts for as long as the subscriber lives.
    pub fn subscribe(&self, subscriber: &Arc<impl Subscriber + 'static>) {
        let mut subscribers = self.0.lock();
        subscribers.retain(|earlier| earlier.strong_count() > 0);
        subscribers.push(Arc::downgrade(subscriber) as _);
    }

    /// Notes, from now on, each event that is `wanted`.
    pub fn watch(&self, wanted: fn(&Event) -> bool) -> Arc<Watch> {
        let watch = Arc::new(Watch {
            wanted,
            seen: Notify::new(),
        });
        self.subscribe(&watch);
        watch
    }
}

/// Logs the steps around a call. Only ids and numbers are named, since other fields hold content.
fn log(event: &Event) {
    use tracing::debug;
    match event {
        Event::MessageSeen(seen) => {
            debug!(chat = %seen.chat, author = ?seen.author, bytes = seen.text.len(), "a message was seen")
        }
        Event::CallNotRun { chat, output, .. } => {
            debug!(%chat, code = output.code.map(tracing::field::display), "a relayed call did not run")
        }
        Event::ApprovalAsked { approval, .. } => debug!(approval, "the user is asked"),
        Event::ApprovalClosed { approval } => debug!(approval, "the approval was closed"),
        Event::JobStarted { job, .. } => debug!(job, "a job started"),
        Event::JobEnded { job, .. } => debug!(job, "a job ended"),
        Event::BrowserPaired { browser } => debug!(%browser, "a browser paired"),
        Event::BrowserLeft { browser } => debug!(%browser, "a browser left"),
        _ => {}
    }
}

pub struct Watch {
    wanted: fn(&Event) -> bool,
    seen: Notify,
}

impl Subscriber for Watch {
    fn on_event(&self, event: &Event) {
        if (self.wanted)(event) {
            self.seen.notify_one();
        }
    }
}

impl Watch {
    /// Completes once a wanted event has been published since it last completed.
    pub async fn next(&self) {
        self.seen.notified().await;
    }

    /// Looks now and after each wanted event, until `look` finds something.
    pub async fn until<T>(&self, look: impl Fn() -> Option<T>) -> T {
        loop {
            match look() {
                Some(found) => return found,
                None => self.next().await,
            }
        }
    }

    /// Like [`Watch::until`], but gives up after `limit`.
    pub async fn within<T>(&self, limit: Duration, look: impl Fn() -> Option<T>) -> Option<T> {
        tokio::time::timeout(limit, self.until(look)).await.ok()
    }
}

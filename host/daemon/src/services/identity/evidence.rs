//! Proves which conversation is behind a connector call. Nothing in such a call names one, but its
//! request id also appears in the stream that the conversation's own tab receives.

use std::collections::{HashMap, VecDeque};

use parking_lot::Mutex;
use tabhand_protocol::error::Result;
use tabhand_protocol::identity::{Attested, Identity};
use tabhand_protocol::wire::ids::ConversationId;
use tokio::sync::Notify;

use super::Caller;
use crate::store::{self, Store};

/// One id to a turn: days of busy use.
const MAX_REQUESTS: usize = 4096;
/// Several times the length of ChatGPT's ids.
const MAX_ID_BYTES: usize = 512;

/// What a connector call says about itself. It proves nothing without evidence.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Claim {
    /// Shared by all the calls of a turn.
    request: Option<String>,
    /// Shared by all the calls of a conversation, and never seen by the page.
    session: Option<String>,
}

impl Claim {
    /// From the `x-request-id` header, and `openai/session` wherever the call gives it.
    pub fn new(request: Option<&str>, sessions: [Option<&str>; 2]) -> Self {
        match sessions {
            [Some(one), Some(other)] if one != other => Self::default(),
            [one, other] => Self {
                request: request.and_then(turn_of),
                session: one.or(other).and_then(plausible),
            },
        }
    }

    pub fn session(&self) -> Option<&str> {
        self.session.as_deref()
    }

    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

fn plausible(id: &str) -> Option<String> {
    (1..=MAX_ID_BYTES)
        .contains(&id.len())
        .then(|| id.to_owned())
}

/// Each call adds a suffix of its own to the turn's id.
fn turn_of(request: &str) -> Option<String> {
    request.split('/').next().and_then(plausible)
}

#[derive(Debug, PartialEq)]
pub enum Finding {
    Proven(Caller),
    /// The page may yet report this request.
    Open,
    /// The evidence conflicts, or the call gives nothing that evidence could match.
    Unprovable,
}

#[derive(Default)]
pub(super) struct Evidence {
    requests: Mutex<Requests>,
    recorded: Notify,
}

#[derive(Default)]
struct Requests {
    /// `None`: two conversations have shown this id.
    shown_by: HashMap<String, Option<ConversationId>>,
    oldest_first: VecDeque<String>,
}

impl Evidence {
    /// A live stream of that document has shown `request` as one of `conversation`'s.
    pub fn record(&self, _seen_in: &Attested, conversation: ConversationId, request: String) {
        let Some(request) = turn_of(&request) else {
            return;
        };
        let mut requests = self.requests.lock();
        if let Some(earlier) = requests.shown_by.get_mut(&request) {
            earlier.take_if(|earlier| *earlier != conversation);
        } else {
            requests
                .shown_by
                .insert(request.clone(), Some(conversation));
            requests.oldest_first.push_back(request);
            if requests.oldest_first.len() > MAX_REQUESTS
                && let Some(oldest) = requests.oldest_first.pop_front()
            {
                requests.shown_by.remove(&oldest);
            }
        }
        self.recorded.notify_waiters();
    }

    /// Judges `claim` by what is known now. A session that its request proves is remembered.
    pub fn weigh(&self, store: &Store, claim: &Claim) -> Result<Finding> {
        let proven = |conversation| Finding::Proven(Caller(Identity::Conversation(conversation)));
        let requests = self.requests.lock();
        let by_request = match claim
            .request
            .as_ref()
            .and_then(|id| requests.shown_by.get(id))
        {
            Some(None) => return Ok(Finding::Unprovable),
            shown => shown.cloned().flatten(),
        };
        let unproven = match claim.request {
            Some(_) => Finding::Open,
            None => Finding::Unprovable,
        };
        let Some(session) = claim.session() else {
            return Ok(by_request.map_or(unproven, proven));
        };
        let bound = store.read(|store| store::sessions::get(store, session))?;
        Ok(match (by_request, bound) {
            (Some(conversation), None) => {
                let request = claim.request.as_deref().unwrap_or_default();
                store.commit_lazily(|store| {
                    store::sessions::bind(store, session, &conversation, request)
                })?;
                proven(conversation)
            }
            (Some(conversation), Some(bound)) if conversation == bound.conversation => {
                proven(conversation)
            }
            (Some(_), Some(_)) => {
                store.commit(|store| store::sessions::dispute(store, session))?;
                Finding::Unprovable
            }
            (None, Some(bound)) if requests.shown_by.get(&bound.request) == Some(&None) => {
                // The evidence that once proved the session has since been contradicted.
                store.commit(|store| store::sessions::dispute(store, session))?;
                unproven
            }
            (None, Some(bound)) if !bound.disputed => proven(bound.conversation),
            (None, _) => unproven,
        })
    }

    /// Completes once the finding is no longer open.
    pub async fn settled(&self, store: &Store, claim: &Claim) -> Result<Finding> {
        loop {
            let recorded = self.recorded.notified();
            match self.weigh(store, claim)? {
                Finding::Open => recorded.await,
                finding => return Ok(finding),
            }
        }
    }
}

#[cfg(test)]
#[path = "evidence_tests.rs"]
mod tests;

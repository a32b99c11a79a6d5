//! Who is calling. A proven [`Caller`] comes only from [`Identities`], which only the holder of the
//! daemon's lock can make. The routes are given it, and the tools are not.

mod evidence;

use std::sync::Arc;

use tabhand_ipc::DaemonLock;
use tabhand_protocol::error::Result;
use tabhand_protocol::identity::{Attested, Identity, UnprovenCaller};
use tabhand_protocol::wire::ids::ConversationId;

use crate::store::Store;
use evidence::Evidence;

pub use evidence::{Claim, Finding};

/// An identity that the daemon believes.
#[derive(Clone, Debug, PartialEq)]
pub struct Caller(Identity);

impl Caller {
    pub fn unproven(caller: UnprovenCaller) -> Self {
        Self(Identity::Unproven(caller))
    }

    pub fn identity(&self) -> &Identity {
        &self.0
    }
}

pub struct Identities {
    store: Arc<Store>,
    evidence: Evidence,
}

impl Identities {
    pub fn new(_held: &DaemonLock, store: Arc<Store>) -> Self {
        let evidence = Evidence::default();
        Self { store, evidence }
    }

    /// The caller of a reply or a check that the chat machine has decided to run. The machine
    /// decides that only on the evidence of a page's own traffic, or on an act of the user.
    pub fn decided_by_machine(&self, identity: Identity) -> Caller {
        Caller(identity)
    }

    /// Notes that a live stream of `page` has shown `request` as one of `conversation`'s.
    pub fn record(&self, page: &Attested, conversation: ConversationId, request: String) {
        self.evidence.record(page, conversation, request);
    }

    /// Judges a connector call's claim by what is known now.
    pub fn weigh(&self, claim: &Claim) -> Result<Finding> {
        self.evidence.weigh(&self.store, claim)
    }

    /// Completes once the finding is no longer open.
    pub async fn settled(&self, claim: &Claim) -> Result<Finding> {
        self.evidence.settled(&self.store, claim).await
    }
}

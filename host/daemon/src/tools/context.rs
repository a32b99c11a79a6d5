//! What the dispatcher hands a tool.

use std::sync::Arc;

use tabhand_protocol::error::{Code, Error, Result};

use crate::approvals::{self, Need};
use crate::daemon::Daemon;
use crate::dispatch::Terms;
use crate::identity::Caller;
use crate::policy::Rights;

#[derive(Clone)]
pub struct Context {
    pub daemon: Arc<Daemon>,
    pub caller: Caller,
    /// As they were when the call began. `Rights::of` takes them afresh.
    pub rights: Rights,
    pub terms: Terms,
}

impl Context {
    pub fn new(daemon: &Arc<Daemon>, caller: &Caller, terms: Terms) -> Result<Self> {
        let rights = Rights::of(daemon, caller)?;
        if terms.chat.is_some() && terms.chat.as_ref() != rights.chat.as_ref().map(|chat| &chat.id)
        {
            return Err(Self::cancelled());
        }
        Ok(Self {
            daemon: daemon.clone(),
            caller: caller.clone(),
            rights,
            terms,
        })
    }

    /// Asks the user about those of `needs` that they have not allowed yet.
    pub async fn permit(&self, mut needs: Vec<Need>) -> Result<()> {
        needs.retain(|need| {
            !self
                .terms
                .granted
                .iter()
                .any(|granted| granted.covers(need))
        });
        let needs = approvals::unanswered(&self.daemon, &self.rights, needs)?;
        if needs.is_empty() {
            return Ok(());
        }
        tokio::select! {
            answer = approvals::ask(&self.daemon, &self.rights, &needs) => answer,
            () = self.terms.cancel.cancelled() => Err(Self::cancelled()),
            () = self.terms.withdraw.cancelled() => Err(Self::cancelled()),
            () = self.terms.expired() => Err(Error::new(
                Code::ApprovalDenied,
                "the user did not approve in time, so nothing ran. Ask them to watch for the approval, then call again.",
            )),
        }
    }

    pub fn cancelled() -> Error {
        Error::new(
            Code::Cancelled,
            "the call was stopped before it ran. Wait for the user.",
        )
    }
}

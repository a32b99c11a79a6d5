//! What a command changes in the files that its caller has read is no surprise to that caller.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tabhand_files::{Claim, Seen};
use tabhand_shell::{Outcome, Status};

use crate::services::policy::Owner;

/// Nothing tells a command's edits from those that the user makes while it runs. Past this, as with
/// a server or a long build, they are more likely the user's.
const MAX_CLAIMED_TIME: Duration = Duration::from_secs(60);

pub(super) struct OwnEdits {
    seen: Arc<Seen<Owner>>,
    owner: Owner,
    claim: Mutex<Option<Claim>>,
}

impl OwnEdits {
    /// To be called before the command starts.
    pub fn claim(seen: Arc<Seen<Owner>>, owner: Owner) -> Self {
        let claim = Mutex::new(Some(seen.claim(&owner)));
        Self { seen, owner, claim }
    }

    /// Acts once, when the command has ended. It has done so by the time that any call returns.
    pub fn settle(&self, status: Status) {
        let mut claim = self.claim.lock();
        if let Some(ending) = status.ending
            && let Some(claim) = claim.take()
            && ending.outcome == Outcome::Exited
            && status.elapsed <= MAX_CLAIMED_TIME
        {
            self.seen.settle(&self.owner, claim);
        }
    }
}

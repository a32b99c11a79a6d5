//! What a command or a plugin call changes in the files that its caller has read is no surprise to
//! that caller.

use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tabhand_files::{Claim, Seen};
use tabhand_shell::{Outcome, Status};

use crate::services::policy::Owner;

/// Nothing tells a command's edits from those that the user makes while it runs. Past this, as with
/// a server or a long build, they are more likely the user's.
const MAX_CLAIMED_TIME: Duration = Duration::from_secs(60);

pub struct OwnEdits {
    seen: Arc<Seen<Owner>>,
    owner: Owner,
    /// `None` once the job has ended.
    held: Mutex<Option<Held>>,
}

struct Held {
    claim: Claim,
    since: Instant,
    /// The call that started the job, or typed into it, has not returned yet.
    is_attended: bool,
}

impl OwnEdits {
    /// To be called before the command or the plugin call starts.
    pub fn claim(seen: Arc<Seen<Owner>>, owner: Owner) -> Self {
        let held = Mutex::new(Some(Held::new(&seen, &owner)));
        Self { seen, owner, held }
    }

    /// To be called before input, which counts as a new command.
    pub fn renew(&self) {
        if let Some(held) = &mut *self.held.lock() {
            *held = Held::new(&self.seen, &self.owner);
        }
    }

    /// Takes what has changed so far for the caller's own work.
    pub fn accept(&self) {
        if let Some(held) = &*self.held.lock() {
            self.accept_held(held);
        }
    }

    /// To be called when a job ends, and before each result that shows its `status`. What changes
    /// while no call waits for it is accepted only if it then exits by itself.
    pub(super) fn settle(&self, status: Status) {
        let mut slot = self.held.lock();
        let Some(held) = &mut *slot else {
            return;
        };
        let has_exited = (status.ending).is_some_and(|ending| ending.outcome == Outcome::Exited);
        if std::mem::take(&mut held.is_attended) || has_exited {
            self.accept_held(held);
        }
        if status.ending.is_some() {
            *slot = None;
        }
    }

    fn accept_held(&self, held: &Held) {
        if held.since.elapsed() <= MAX_CLAIMED_TIME {
            self.seen.settle(&self.owner, &held.claim);
        }
    }
}

impl Held {
    fn new(seen: &Seen<Owner>, owner: &Owner) -> Self {
        Self {
            claim: seen.claim(owner),
            since: Instant::now(),
            is_attended: true,
        }
    }
}

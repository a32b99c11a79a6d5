//! The checkpoints around a job of an armed chat.

use parking_lot::Mutex;
use tabhand_protocol::error::Result;
use tabhand_shell::{Job, Outcome};

use crate::services::changes::{Noted, Watch};

/// A shell gives this code and higher ones when a signal ended its command.
const FIRST_SIGNAL_CODE: i32 = 128;

#[derive(Default)]
pub struct JobWatch {
    /// `None` once the job has ended, and for a caller that is no armed chat.
    watch: tokio::sync::Mutex<Option<Watch>>,
    noted: Mutex<Noted>,
}

impl JobWatch {
    pub async fn begin(&self, watch: Watch) {
        *self.watch.lock().await = Some(watch);
    }

    /// Precedes input, which may make the job change files again.
    pub async fn attend(&self) -> Result<()> {
        match &*self.watch.lock().await {
            Some(watch) => watch.attend().await,
            None => Ok(()),
        }
    }

    /// Has the next report also tell of `change`, which the job made through `apply_patch`.
    pub async fn credit(&self, change: i64) {
        if let Some(watch) = &*self.watch.lock().await {
            watch.credit(change);
        }
    }

    /// Precedes each report on `job`, and finds what that report says of its changes.
    pub async fn settle(&self, job: &Job, is_server: bool) {
        let mut slot = self.watch.lock().await;
        let Some(watch) = &*slot else {
            return;
        };
        let mut noted = Noted::default();
        if job.status().ending.is_none() && watch.is_attended() {
            noted = watch.leave(is_server).await;
        }
        if let Some(ending) = job.status().ending
            && let Some(watch) = slot.take()
        {
            let has_exited = ending.outcome == Outcome::Exited && !job.is_interrupted();
            let by_itself = has_exited && (0..FIRST_SIGNAL_CODE).contains(&ending.code);
            noted = noted.then(watch.close(by_itself).await);
        }
        *self.noted.lock() = noted;
    }

    pub fn noted(&self) -> Noted {
        self.noted.lock().clone()
    }
}

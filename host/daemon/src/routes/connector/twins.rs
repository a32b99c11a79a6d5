//! ChatGPT sends some calls twice, under new request ids. A call that equals one whose answer is
//! still owed joins it, and so runs once.

use std::cmp::Reverse;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use futures::FutureExt;
use futures::future::{BoxFuture, Shared};
use parking_lot::Mutex;
use tabhand_protocol::call::Call;
use tabhand_protocol::error::{Code, Error, Result};
use tabhand_protocol::output::Output;
use tokio::time::Instant;

use super::addresses::ServedSurface;
use crate::services::identity::Claim;
use crate::services::policy::Owner;

/// How long an answer that nobody took is kept.
const KEPT: Duration = Duration::from_secs(120);
/// Several for each chat of the largest team.
const MAX_RUNNING: usize = 64;
/// All that were running may have lost their client at once.
const MAX_KEPT: usize = 64;
/// Past this, what is kept of a call is only that it ran. Room for a few of the largest answers.
const MAX_KEPT_BYTES: usize = 128 << 20;

/// What two calls must share to be twins.
#[derive(Clone)]
pub struct CallFingerprint {
    pub surface: ServedSurface,
    pub owner: Owner,
    pub claim: Claim,
    pub call: Arc<Call>,
}

impl CallFingerprint {
    fn matches(&self, other: &Self) -> bool {
        // Proof may arrive between a call and its twin, and give the same sender another owner.
        let same_sender =
            self.owner == other.owner || (self.claim == other.claim && !self.claim.is_empty());
        same_sender && self.surface == other.surface && self.call == other.call
    }
}

pub struct Twin {
    fingerprint: CallFingerprint,
    work: Shared<BoxFuture<'static, Arc<Answer>>>,
    delivered_at: OnceLock<Instant>,
}

struct Answer {
    ready_at: Instant,
    /// With its size. `None` once it has made room for newer ones.
    output: Mutex<Option<(Output, usize)>>,
}

impl Answer {
    fn new(output: Output) -> Arc<Self> {
        let bytes = output.bytes();
        Arc::new(Self {
            ready_at: Instant::now(),
            output: Mutex::new(Some((output, bytes))),
        })
    }
}

impl Twin {
    pub async fn output(&self) -> Output {
        let kept = self.work.clone().await.output.lock().clone();
        let message = "this call ran a moment ago, and its result was too large to keep. \
                       Do not repeat a change; send a read again.";
        kept.map_or_else(|| Error::new(Code::TooLarge, message).into(), |kept| kept.0)
    }

    /// An equal call that arrives from now on is a new one.
    pub fn delivered(&self) {
        self.delivered_at.get_or_init(Instant::now);
    }

    fn was_owed_at(&self, time: Instant) -> bool {
        self.delivered_at.get().is_none_or(|at| time < *at)
    }

    fn ready_at(&self) -> Option<Instant> {
        self.work.peek().map(|answer| answer.ready_at)
    }
}

#[derive(Default)]
pub struct Twins(Mutex<Vec<Arc<Twin>>>);

impl Twins {
    /// Starts `work`, unless the call has a twin. It runs on whether or not anyone waits.
    ///
    /// The call may have waited for proof since it `arrived`, and its twin been answered meanwhile.
    pub fn join(
        &self,
        fingerprint: CallFingerprint,
        arrived: Instant,
        work: impl Future<Output = Output> + Send + 'static,
    ) -> Result<Arc<Twin>> {
        self.forget_old();
        let mut owed = self.0.lock();
        let is_twin =
            |twin: &&Arc<Twin>| twin.was_owed_at(arrived) && twin.fingerprint.matches(&fingerprint);
        if let Some(twin) = owed.iter().find(is_twin) {
            return Ok(twin.clone());
        }
        let kept = owed.iter().filter(|twin| twin.ready_at().is_some()).count();
        if owed.len() - kept >= MAX_RUNNING {
            let message =
                format!("{MAX_RUNNING} calls are running. Nothing ran; try again shortly.");
            return Err(Error::new(Code::Busy, message));
        }
        let delivered = owed
            .iter()
            .position(|twin| twin.delivered_at.get().is_some());
        let ready = || owed.iter().position(|twin| twin.ready_at().is_some());
        if kept >= MAX_KEPT
            && let Some(oldest) = delivered.or_else(ready)
        {
            owed.remove(oldest);
        }
        let work = work.map(Answer::new).boxed().shared();
        tokio::spawn(work.clone());
        let twin = Arc::new(Twin {
            fingerprint,
            work,
            delivered_at: OnceLock::new(),
        });
        owed.push(twin.clone());
        Ok(twin)
    }

    /// Drops the calls that are too old, and the outputs that do not fit: first those delivered.
    pub fn forget_old(&self) {
        let mut owed = self.0.lock();
        owed.retain(|twin| twin.ready_at().is_none_or(|at| at.elapsed() < KEPT));
        // Whoever else holds a twin is about to hand its output over.
        let mut idle: Vec<_> = (owed.iter())
            .filter(|twin| Arc::strong_count(twin) == 1)
            .filter_map(|twin| Some((twin.delivered_at.get().is_none(), twin.work.peek()?)))
            .collect();
        idle.sort_by_key(|(undelivered, answer)| Reverse((*undelivered, answer.ready_at)));
        let mut room = MAX_KEPT_BYTES;
        for (_, answer) in idle {
            let mut output = answer.output.lock();
            output.take_if(|(_, bytes)| *bytes > room);
            room -= output.as_ref().map_or(0, |(_, bytes)| *bytes);
        }
    }
}

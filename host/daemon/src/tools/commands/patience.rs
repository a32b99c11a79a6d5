//! How long a call waits for its command. Where "still running" would cost the user a message, it
//! waits for as long as the command is at work.

use std::ops::RangeInclusive;
use std::time::Duration;

use tabhand_shell::{Effort, Job};
use tokio::time::{Instant, sleep, sleep_until};

use crate::services::terms::Terms;

/// The usual and the longest wait, where each further call would cost the user a message.
const PATIENT_WAIT_MS: u64 = 60_000;
pub const MAX_PATIENT_WAIT_MS: u64 = 600_000;
/// A command is quiet once it has gone this long with no output and little processor time.
const QUIET_AFTER: Duration = Duration::from_secs(30);
const LITTLE_PROCESSOR_TIME: Duration = Duration::from_secs(1);
/// The user wants the results now, but a quick command that was still to come may finish.
const HURRIED_WAIT: Duration = Duration::from_secs(2);
/// Left before a deadline, for the answer to be made and sent.
const DEADLINE_MARGIN: Duration = Duration::from_millis(500);
/// Longer than the engine takes to kill a tree.
pub const KILL_WAIT: Duration = Duration::from_secs(10);
/// What servers and watchers say once they are up, in either end of their output.
const SERVER_WORDS: [&str; 12] = [
    "listening on",
    "listening at",
    "serving http",
    "serving at",
    "running on http",
    "running at http",
    "local:   http",
    "watching for",
    "waiting for file changes",
    "ctrl+c to",
    "ctrl-c to",
    "with control-c",
];
const SERVER_WORDS_BYTES: usize = 8 << 10;

#[derive(Clone, Copy)]
pub enum Window {
    Fixed(Duration),
    /// The usual wait, and then for as long as the command is at work, up to the longest.
    WhileAtWork,
    /// The same, after which the command has run out of time.
    WhileAtWorkThenKill,
}

impl Window {
    /// What was `asked`, within what the route allows.
    pub fn of(terms: &Terms, asked: Option<u64>, usual: u64, allowed: RangeInclusive<u64>) -> Self {
        let most = match (terms.patient, asked) {
            (true, None) => return Self::WhileAtWork,
            (true, Some(_)) => MAX_PATIENT_WAIT_MS,
            (false, _) => *allowed.end(),
        };
        let millis = asked.unwrap_or(usual).clamp(*allowed.start(), most);
        Self::Fixed(Duration::from_millis(millis))
    }

    /// Completes when the call should wait no longer.
    pub async fn closes(self, terms: &Terms, job: &Job) {
        let own = async {
            match self {
                Self::Fixed(limit) => sleep(limit).await,
                Self::WhileAtWork => while_at_work(terms, job).await,
                Self::WhileAtWorkThenKill => {
                    while_at_work(terms, job).await;
                    job.time_out();
                    sleep(KILL_WAIT).await;
                }
            }
        };
        let hurried = async {
            match terms.hurry.is_cancelled() {
                true => sleep(HURRIED_WAIT).await,
                false => terms.hurry.cancelled().await,
            }
        };
        let due = async {
            match terms.deadline {
                Some(deadline) => sleep_until(deadline - DEADLINE_MARGIN).await,
                None => std::future::pending().await,
            }
        };
        tokio::select! {
            () = own => {}
            () = hurried => {}
            () = due => {}
        }
    }
}

async fn while_at_work(terms: &Terms, job: &Job) {
    let began = Instant::now();
    let [usual, longest] =
        [PATIENT_WAIT_MS, MAX_PATIENT_WAIT_MS].map(|ms| began + Duration::from_millis(ms));
    sleep_until(usual - QUIET_AFTER).await;
    let mut before = Look::at(job).await;
    sleep_until(usual).await;
    let further = async {
        while Instant::now() < longest {
            let now = Look::at(job).await;
            if !now.shows_work_since(&before) || says_it_serves(job) {
                return;
            }
            before = now;
            sleep_until(longest.min(Instant::now() + QUIET_AFTER)).await;
        }
    };
    // A user who has paused the chat, or written to it, is not kept waiting for this reply.
    terms.withdraw.run_until_cancelled(further).await;
}

struct Look {
    printed: u64,
    effort: Effort,
}

impl Look {
    async fn at(job: &Job) -> Self {
        Self {
            printed: job.read(|log, _| log.end()),
            effort: job.effort().await,
        }
    }

    fn shows_work_since(&self, before: &Self) -> bool {
        let (effort, earlier) = (&self.effort, &before.effort);
        // The sum falls when a process that did the work has ended.
        let has_computed =
            effort.processor_time.abs_diff(earlier.processor_time) > LITTLE_PROCESSOR_TIME;
        // Tests listen on ports too, but seldom on one for long.
        let serves = !effort.listeners.is_disjoint(&earlier.listeners);
        (self.printed > before.printed || has_computed) && !serves
    }
}

fn says_it_serves(job: &Job) -> bool {
    let ends = job.read(|log, _| log.excerpt(0, SERVER_WORDS_BYTES));
    let text = (ends.head + &ends.tail).to_lowercase();
    SERVER_WORDS.iter().any(|words| text.contains(words))
}

//! Decides whether a change may follow the calls before it in its reply. A model writes a commit
//! after its tests because it wants the commit only if they pass.

use tabhand_protocol::call::{Call, Stage};
use tabhand_protocol::output::Output;

/// The arguments with which the tools of the two sets name a job.
const JOB_ARGUMENTS: [&str; 2] = ["session_id", "job_id"];

/// What the calls so far have left. Calls are numbered from 1, as their results are.
#[derive(Default)]
pub struct Sequence {
    /// The first change that did not succeed.
    failed: Option<usize>,
    /// The jobs whose outcome is open, each with the call that first showed it so.
    open: Vec<(String, usize)>,
}

impl Sequence {
    /// Why this call, which could change something, must be skipped.
    pub fn obstacle_to(&self, call: &Call) -> Option<String> {
        if let Some(earlier) = self.failed {
            return Some(format!("call {earlier} did not succeed"));
        }
        // Typing into a job, waiting for it and stopping it are how its outcome is settled.
        let is_for_open_job = self.open.iter().any(|(job, _)| names_job(call, job));
        let (_, earlier) = self.open.first().filter(|_| !is_for_open_job)?;
        Some(format!(
            "the command of call {earlier} is still running and has met no `wait_for`"
        ))
    }

    pub fn note(&mut self, number: usize, changing: bool, stage: Stage, output: &Output) {
        let mut decides = changing;
        if let Some(job) = &output.job {
            let place = self.open.iter().position(|(id, _)| *id == job.id);
            match place {
                None if job.is_open => self.open.push((job.id.clone(), number)),
                Some(place) if !job.is_open => {
                    self.open.remove(place);
                    decides = true;
                }
                _ => {}
            }
        }
        if decides && stage != Stage::Ok {
            self.failed.get_or_insert(number);
        }
    }
}

fn names_job(call: &Call, job: &str) -> bool {
    let mut named = JOB_ARGUMENTS
        .iter()
        .filter_map(|key| call.arguments.get(*key));
    named.any(|id| match id.as_str() {
        Some(text) => text.trim() == job,
        None => id.as_u64() == job.parse().ok(),
    })
}

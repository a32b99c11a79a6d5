//! What a model must know of its task and its place. It comes with a conversation's first message
//! and with each primer, since the oldest text is the first to leave the model's window.

use std::fmt::Write;

use serde_json::json;
use tabhand_chats::machine::{Chat, Role, Work, Worker, World};
use tabhand_protocol::text::clip;

use super::Relay;

/// `room` is the number of characters that the earlier requests may take.
pub fn situation(relay: &Relay, chat: &Chat, room: usize) -> Vec<String> {
    let mut lines = Vec::from_iter(chat.worker().map(|worker| role_of(relay, worker)));
    relay.chats.read(|world| {
        let owner = match &chat.role {
            Role::Prime | Role::Worker(_) => Some(chat),
            Role::Successor { prime } => world.get(prime),
            Role::Judge { .. } | Role::Superseded { .. } => None,
        };
        // A chat's first message carries the task itself.
        if let Some(owner) =
            owner.filter(|owner| !owner.work.requests.is_empty() || owner.id != chat.id)
        {
            lines.extend(requests(owner, room));
            lines.extend(progress(world, owner));
        }
    });
    lines
}

fn role_of(relay: &Relay, worker: &Worker) -> String {
    let mut text = format!(
        "You are {}, a worker in a team of chats. Do the task that `prime` sends, and no more: other workers may be changing other files. \
         End with a reply that has no call; it is your report to the prime.",
        worker.name()
    );
    if relay.connector.is_on() {
        text += " If Tabhand's tools are in your tool menu after all, call them there: that costs no messages.";
    }
    if let Some(tree) = &worker.worktree {
        let _ = write!(
            text,
            " Your folder is a git worktree of your own, on the branch {}: commit your work there.",
            tree.branch
        );
    }
    text
}

/// The shorter requests are given whole, and the longer ones share what room they leave.
fn requests(chat: &Chat, mut room: usize) -> Option<String> {
    let mut texts = chat.work.requests.clone();
    let mut by_length = Vec::from_iter(texts.iter_mut());
    by_length.sort_by_key(|text| text.len());
    let count = by_length.len();
    for (served, text) in by_length.into_iter().enumerate() {
        *text = clip(text, room / (count - served));
        room = room.saturating_sub(text.chars().count());
    }
    let whose = if chat.worker().is_some() {
        "Your"
    } else {
        "The user's"
    };
    (count > 0).then(|| {
        format!(
            "{whose} requests so far, oldest first, as a reminder; some may be done:\n{}\n(End of the requests)",
            texts.join("\n---\n")
        )
    })
}

fn progress(world: &World, chat: &Chat) -> Vec<String> {
    let Work {
        plan, jobs, goal, ..
    } = &chat.work;
    let plan = plan.iter().map(|step| {
        let details = step.details.as_deref().unwrap_or_default();
        format!("Plan step, {}: {} {details}", json!(step.status), step.step)
    });
    let jobs = (jobs.iter()).map(|(job, command)| format!("Job {job} is running: {command:?}"));
    let workers = (world.workers_of(&chat.id).into_iter())
        .filter(|(_, worker)| !worker.is_retired())
        .map(|(_, worker)| format!("Worker {} is {}.", worker.name(), json!(worker.state)));
    let goal = (goal.iter())
        .map(|progress| format!("The user's standing order: {}", json!(progress.goal)));
    plan.chain(jobs).chain(workers).chain(goal).collect()
}

//! Turns the daemon's updates into the events of a wait. It compares each state with the last, so a
//! daemon that has restarted repeats nothing.

use std::collections::BTreeMap;

use tabhand_protocol::wire::follow::{Halt, TeamState, Update};
use tabhand_protocol::wire::record::{CallSummary, Outcome};
use tabhand_protocol::wire::views::{Activity, ChatView};

use super::events::{Call, CallEnd, Step, WaitEvent, name_of};
use crate::cli::card::Card;
use crate::cli::{choice, reasons};

#[derive(Default)]
pub struct Tracker {
    state: Option<TeamState>,
    /// A view that was asked for after the stream had ended.
    last_view: Option<ChatView>,
    /// The approvals that wait, oldest first.
    pub cards: Vec<Card>,
    /// The calls that run, by the daemon's number for each.
    running: BTreeMap<u64, Call>,
    calls: u64,
}

impl Tracker {
    pub fn view(&self) -> Option<&ChatView> {
        (self.last_view.as_ref()).or(self.state.as_ref().map(|state| &state.view))
    }

    pub fn last_seen(&mut self, view: ChatView) {
        self.last_view = Some(view);
    }

    pub fn take(&mut self, update: Update) -> anyhow::Result<Vec<WaitEvent>> {
        Ok(vec![match update {
            Update::State(state) => return self.changes_to(*state),
            Update::Said { worker, text } => WaitEvent::Message { worker, text },
            Update::CallBegan {
                number,
                worker,
                summary,
            } => {
                let call = self.call(None, worker, &summary);
                self.running.insert(number, call.clone());
                WaitEvent::CallStarted(call)
            }
            Update::CallEnded {
                number,
                worker,
                summary,
                excerpt,
            } => {
                let started = number.and_then(|number| self.running.remove(&number));
                WaitEvent::CallEnded {
                    call: self.call(started.map(|call| call.id), worker, &summary),
                    end: CallEnd {
                        outcome: name_of(summary.outcome),
                        added: summary.added,
                        removed: summary.removed,
                        error: summary.reason,
                        output: excerpt.text,
                        printed: excerpt.printed,
                        exit_code: excerpt.exit_code,
                    },
                }
            }
        }])
    }

    /// The daemon has gone, and with it the running calls and the approvals.
    pub fn lost(&mut self) -> Vec<WaitEvent> {
        let end = CallEnd {
            outcome: name_of(Outcome::Unknown),
            ..CallEnd::default()
        };
        let calls = std::mem::take(&mut self.running).into_values();
        let ended = calls.map(|call| WaitEvent::CallEnded {
            call,
            end: end.clone(),
        });
        let closed = (self.cards.drain(..)).map(|card| WaitEvent::ApprovalClosed { id: card.id });
        let text = "The daemon went away. The wait goes on with the next one.".to_owned();
        (closed.chain(ended).chain([WaitEvent::Notice { text }])).collect()
    }

    fn call(&mut self, id: Option<u64>, worker: Option<String>, summary: &CallSummary) -> Call {
        self.calls += u64::from(id.is_none());
        Call {
            id: id.unwrap_or(self.calls),
            worker,
            tool: summary.tool.clone(),
            target: summary.target.clone(),
        }
    }

    fn changes_to(&mut self, state: TeamState) -> anyhow::Result<Vec<WaitEvent>> {
        let as_json = |event: &WaitEvent| serde_json::json!(event);
        let known = self.state.iter().flat_map(facts_of);
        let known = Vec::from_iter(known.map(|event| as_json(&event)));
        let mut events = facts_of(&state);
        events.retain(|event| !known.contains(&as_json(event)));

        let cards = state.approvals.iter().cloned().map(serde_json::from_value);
        let cards: Vec<Card> = cards.collect::<Result<_, _>>()?;
        let lacks = |cards: &[Card], card: &Card| cards.iter().all(|other| other.id != card.id);
        let closed = self.cards.iter().filter(|card| lacks(&cards, card));
        events.extend(closed.map(|card| WaitEvent::ApprovalClosed { id: card.id }));
        let asked = cards.iter().filter(|card| lacks(&self.cards, card));
        events.extend(asked.map(|card| WaitEvent::ApprovalAsked {
            id: card.id,
            worker: card.worker.clone(),
            asks: card.asks.clone(),
        }));
        (self.state, self.cards) = (Some(state), cards);
        Ok(events)
    }
}

/// The events that would tell all of this state to someone who knows nothing.
fn facts_of(state: &TeamState) -> Vec<WaitEvent> {
    let view = &state.view;
    let mut events = vec![WaitEvent::Chat {
        chat: choice::name(view).to_owned(),
        title: view.title.clone(),
        folder: view.folder.clone(),
        mode: name_of(view.mode),
    }];
    if !view.plan.is_empty() {
        let steps = view.plan.iter().map(|step| Step {
            step: step.step.clone(),
            status: name_of(step.status),
        });
        events.push(WaitEvent::Plan {
            steps: steps.collect(),
        });
    }
    events.extend(view.workers.iter().map(|worker| WaitEvent::Worker {
        worker: worker.id.clone(),
        label: worker.label.clone(),
        state: name_of(worker.state),
    }));
    let effort = state.other_effort.as_ref().map(|effort| {
        format!("The page did not take the effort that was asked for, and sent {effort}.")
    });
    let job = (state.awaited_jobs.first())
        .map(|command| format!("The chat waits for the end of `{command}`."));
    let browser = (state.hindrance.filter(|halt| *halt == Halt::NoBrowser))
        .map(|_| "The browser is not paired. The wait goes on once it is.".to_owned());
    let notices = [effort, job, browser].into_iter().flatten();
    events.extend((reasons::warnings(view).chain(notices)).map(|text| WaitEvent::Notice { text }));
    let activity = name_of(&view.activity);
    let text = match state.hindrance {
        Some(Halt::Blocked(obstacle)) => reasons::keyed("obstacle", obstacle),
        Some(Halt::Held(reason)) => reasons::keyed("held", reason),
        Some(Halt::NoBrowser) => "Waiting for the browser".to_owned(),
        _ if !state.awaited_jobs.is_empty() => "Waiting for a job".to_owned(),
        None if let Activity::Worker { state } = view.activity => reasons::keyed("worker", state),
        None if activity == "idle" && !view.workers.is_empty() => {
            "Waiting for the workers".to_owned()
        }
        _ => reasons::keyed("activity", &activity),
    };
    events.push(WaitEvent::Activity { activity, text });
    events
}

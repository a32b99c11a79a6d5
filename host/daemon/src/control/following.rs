//! Streams what a chat and its workers do to a command that waits, until the chat has answered or
//! cannot go on.

use std::sync::Arc;
use std::time::Duration;

use serde_json::json;
use tabhand_chats::grammar::{without_calls, without_marks};
use tabhand_chats::machine::{Course, Input, UserAction};
use tabhand_protocol::error::Result;
use tabhand_protocol::event::{Event, SeenMessage};
use tabhand_protocol::wire::follow::{Conclusion, Halt, TeamState, UPDATE_METHOD, Update};
use tabhand_protocol::wire::ids::ChatId;
use tabhand_protocol::wire::record::Author;
use tokio::sync::mpsc;
use tokio::time::Instant;

use super::chats::OneChat;
use super::starting::until_sent;
use super::views::Circumstances;
use super::{Methods, Request, catch_up};
use crate::daemon::Daemon;
use crate::services::browsers::Link;
use crate::services::chats::Chats;
use crate::services::events::Subscriber;
use crate::services::record::summary;
use crate::services::secrets::Secrets;

/// A job that runs on for this long after an answer may be a server, which never ends.
const JOB_PATIENCE: Duration = Duration::from_secs(300);
/// A follower that falls this far behind is cut off. It connects again, and gets the state anew.
const MAX_UNSENT: usize = 4096;

pub fn register(methods: &mut Methods) {
    methods.add_async("chat.follow", async |request: Request, OneChat { chat }| {
        request.unless_left(follow(&request, chat)).await?
    });
}

async fn follow(request: &Request, chat: ChatId) -> Result<Conclusion> {
    let daemon = &request.daemon;
    let (news, mut unsent) = mpsc::channel(MAX_UNSENT);
    let listener = Arc::new(Listener {
        chats: daemon.chats.clone(),
        secrets: daemon.relay.secrets.clone(),
        chat: chat.clone(),
        link: request.link.clone(),
        news,
    });
    daemon.events.subscribe(&listener);
    // A tick is a step too, so a wait that has lasted too long is noticed.
    let changes = daemon.events.watch(|event| {
        use Event::{ApprovalAsked, ApprovalClosed, ChatsStepped};
        matches!(
            event,
            ChatsStepped { .. } | ApprovalAsked { .. } | ApprovalClosed { .. }
        )
    });
    let pairings = (daemon.events).watch(|event| matches!(event, Event::BrowserPaired { .. }));
    let is_unsent = (daemon.chats).read(|world| {
        let chat = world.get(&chat);
        chat.is_some_and(|chat| chat.conversation.is_none())
    });
    if is_unsent {
        until_sent(request, chat.clone()).await?;
    } else {
        catch_up::with_tab_of(daemon, &chat).await;
    }
    let mut follower = Follower {
        daemon,
        link: &request.link,
        chat,
        told: None,
        course: (Course::Working, Instant::now()),
    };
    follower.bring_back_tab()?;
    let mut next = None;
    loop {
        // The news is taken after the look, so that all which led to a conclusion precedes it.
        let conclusion = follower.look();
        let waiting = std::iter::from_fn(|| unsent.try_recv().ok());
        for update in next.take().into_iter().chain(waiting) {
            send(&request.link, &update);
        }
        if let Some(conclusion) = conclusion {
            return Ok(conclusion);
        }
        tokio::select! {
            update = unsent.recv() => next = update,
            () = changes.next() => {}
            // A tab that the user closes stays closed. One that went with its browser comes back.
            () = pairings.next() => follower.bring_back_tab()?,
        }
    }
}

fn send(link: &Link, update: &Update) {
    link.send(json!({ "jsonrpc": "2.0", "method": UPDATE_METHOD, "params": update }).to_string());
}

struct Follower<'a> {
    daemon: &'a Daemon,
    link: &'a Link,
    chat: ChatId,
    told: Option<TeamState>,
    /// The course at the last look, and the time since which it has been so.
    course: (Course, Instant),
}

impl Follower<'_> {
    fn bring_back_tab(&self) -> Result<()> {
        let chats = &self.daemon.chats;
        if chats.read(|world| (world.get(&self.chat)).is_some_and(|chat| world.lacks_tab(chat))) {
            chats.handle(Input::User(self.chat.clone(), UserAction::OpenTab))?;
        }
        Ok(())
    }

    /// Sends the state if it has changed, and tells whether the wait is over.
    fn look(&mut self) -> Option<Conclusion> {
        let circumstances = Circumstances::of(self.daemon);
        let seen = self.daemon.chats.read(|world| {
            let chat = world.get(&self.chat)?;
            let jobs = chat.work.jobs.clone();
            Some((
                circumstances.complete(world, world.view(chat)),
                world.course(chat),
                jobs,
                chat.other_effort(),
            ))
        });
        let Some((view, course, jobs, other_effort)) = seen else {
            let (halt, worker) = (Halt::Disarmed, None);
            return Some(Conclusion::Halted { halt, worker });
        };
        if course != self.course.0 {
            self.course = (course.clone(), Instant::now());
        }
        let mut approvals = circumstances.approvals;
        approvals.retain(|approval| approval.chat.as_ref() == Some(&self.chat));
        let mut state = TeamState {
            view,
            approvals: approvals.iter().map(|approval| json!(approval)).collect(),
            hindrance: None,
            awaited_jobs: Vec::new(),
            other_effort,
        };
        let lasted = self.course.1.elapsed();
        let conclusion = match course {
            Course::Working => None,
            Course::Answered(answer) => {
                let awaited = jobs.iter().filter(|(job, _)| !self.is_server(job));
                state.awaited_jobs = awaited.map(|(_, command)| command.clone()).collect();
                let is_over =
                    answer.met_goal || state.awaited_jobs.is_empty() || lasted >= JOB_PATIENCE;
                is_over.then(|| Conclusion::Answered {
                    answer: answer.text,
                    met_goal: answer.met_goal,
                    jobs: jobs.into_values().collect(),
                })
            }
            Course::Hindered {
                halt,
                worker,
                patience,
            } => {
                state.hindrance = Some(halt);
                (lasted >= patience).then_some(Conclusion::Halted { halt, worker })
            }
        };
        if self.told.as_ref() != Some(&state) {
            send(self.link, &Update::State(Box::new(state.clone())));
            self.told = Some(state);
        }
        conclusion
    }

    fn is_server(&self, job: &str) -> bool {
        let job = job
            .parse()
            .ok()
            .and_then(|id| self.daemon.jobs.find(id).ok());
        job.is_some_and(|job| job.is_server())
    }
}

/// Picks the team's calls and words out of the daemon's events.
struct Listener {
    chats: Arc<Chats>,
    secrets: Arc<Secrets>,
    chat: ChatId,
    link: Arc<Link>,
    news: mpsc::Sender<Update>,
}

impl Subscriber for Listener {
    fn on_event(&self, event: &Event) {
        if let Some(update) = self.update_for(event)
            && self
                .news
                .try_send(update)
                .is_err_and(|error| is_full(&error))
        {
            self.link.closed.cancel();
        }
    }
}

fn is_full(error: &mpsc::error::TrySendError<Update>) -> bool {
    matches!(error, mpsc::error::TrySendError::Full(_))
}

impl Listener {
    fn update_for(&self, event: &Event) -> Option<Update> {
        Some(match event {
            Event::MessageSeen(seen) if seen.author == Author::Assistant => {
                let (worker, mut text) = (self.member(&seen.chat)?, self.words_in(seen)?);
                self.secrets.masking(&self.chats.settings()).text(&mut text);
                Update::Said { worker, text }
            }
            Event::CallBegan {
                chat,
                number,
                summary,
            } => Update::CallBegan {
                worker: self.member(chat)?,
                number: *number,
                summary: summary.clone(),
            },
            Event::CallEnded {
                chat,
                number,
                summary,
                excerpt,
            } => Update::CallEnded {
                worker: self.member(chat)?,
                number: Some(*number),
                summary: summary.clone(),
                excerpt: excerpt.clone(),
            },
            Event::CallNotRun {
                chat, call, output, ..
            } => {
                let worker = self.member(chat)?;
                // The dispatcher, which masks all other calls, has not seen this one.
                let masking = self.secrets.masking(&self.chats.settings());
                let mut output = (**output).clone();
                masking.output(&mut output);
                Update::CallEnded {
                    worker,
                    number: None,
                    summary: summary::of_call(&masking.call(call), Some(&output)),
                    excerpt: summary::excerpt(&output),
                }
            }
            _ => return None,
        })
    }

    /// For a chat of the team, its name if it is a worker.
    fn member(&self, chat: &ChatId) -> Option<Option<String>> {
        if *chat == self.chat {
            return Some(None);
        }
        let (prime, name) = self.chats.prime_of(chat)?;
        (prime == self.chat).then_some(Some(name))
    }

    /// A page reports a reply again with each load of its history.
    fn words_in(&self, seen: &SeenMessage) -> Option<String> {
        let may_call = self.chats.read(|world| {
            let chat = world.get(&seen.chat)?;
            let id = chat.thread.carried.iter().map(|id| &id.0);
            let may_call = id.chain([&chat.tag]).any(|tag| seen.text.contains(tag));
            (!chat.thread.seen.contains(&seen.id)).then_some(may_call)
        })?;
        let words = if may_call {
            without_calls(&seen.text)
        } else {
            without_marks(&seen.text)
        };
        (!words.trim().is_empty()).then_some(words)
    }
}

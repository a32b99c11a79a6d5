//! Waits for a chat's answer and shows its work meanwhile, for `chat --wait`, `--json` and `watch`.

mod events;
mod outcome;
mod screen;
mod tracker;

use std::io::{ErrorKind, Write};
use std::time::{Duration, Instant};

use anyhow::{Context, ensure};
use console::Style;
use serde_json::json;
use tabhand_ipc::Home;
use tabhand_protocol::wire::follow::Conclusion;
use tabhand_protocol::wire::views::ChatView;

use self::events::{Outcome, Status, WaitEvent};
use self::screen::Screen;
use self::tracker::Tracker;
use super::exit::Exit;
use super::prompt::{self, Prompt};
use super::terminal::{Stream, inert_json, note};
use crate::client::{Client, Heard};

pub use outcome::Subject;

pub const EXIT_CODES: &str = "A wait exits 0 for an answer or a goal reached, 1 for a failure, 2 for wrong\n\
                              usage, and 3 when the chat needs you. Ctrl-C pauses the chat, and exits 130.";

/// A daemon that goes away this often in a row, each time within [`SHORT_LIFE`], will not stay.
const MAX_SHORT_LIVES: u32 = 10;
const SHORT_LIFE: Duration = Duration::from_secs(2);

/// Follows the chat that `subject` gives. Every error is reported as the outcome.
pub async fn run(
    home: &Home,
    json: bool,
    subject: impl Future<Output = anyhow::Result<Subject>>,
) -> Exit {
    let mut wait = Wait {
        home,
        screen: (!json).then(Screen::default),
        tracker: Tracker::default(),
        subject: None,
        prompt: None,
        asking: None,
        told: Vec::new(),
    };
    let ended = tokio::select! {
        biased;
        Ok(()) = tokio::signal::ctrl_c() => None,
        ended = wait.follow(subject) => Some(ended),
    };
    if let Some(screen) = &mut wait.screen {
        screen.hide_progress();
    }
    let outcome = match ended {
        Some(Ok(conclusion)) => Ok(Outcome::of_conclusion(conclusion, wait.tracker.view())),
        Some(Err(error)) => Err(error),
        None => wait.interrupt().await,
    };
    let mut outcome = match outcome {
        // Whoever reads the events has seen enough. The chat works on.
        Err(error) if is_closed_pipe(&error) => return Exit::Done,
        outcome => outcome.unwrap_or_else(|error| Outcome::of_error(&error)),
    };
    if let Err(error) = wait.add_up(&mut outcome).await {
        note(format!("The changed files cannot be listed: {error:#}"));
    }
    let exit = outcome.status.exit();
    match wait.emit(vec![WaitEvent::Outcome(outcome)]) {
        Err(error) if !is_closed_pipe(&error) => {
            note(format!("tabhand: cannot print the outcome: {error:#}"));
            Exit::Failed
        }
        _ => exit,
    }
}

/// Marks an error in writing the events, as opposed to one on the daemon's socket.
#[derive(Debug)]
struct ReaderGone;

impl std::fmt::Display for ReaderGone {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str("the reader of the events has gone")
    }
}

fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.is::<ReaderGone>()
}

struct Wait<'a> {
    home: &'a Home,
    /// `None` with `--json`.
    screen: Option<Screen>,
    tracker: Tracker,
    subject: Option<Subject>,
    prompt: Option<Prompt>,
    /// The approval whose question is on display, and the events that wait until it has gone.
    asking: Option<(u64, Vec<WaitEvent>)>,
    /// The approvals that need not be brought up again.
    told: Vec<u64>,
}

impl Wait<'_> {
    async fn follow(
        &mut self,
        subject: impl Future<Output = anyhow::Result<Subject>>,
    ) -> anyhow::Result<Conclusion> {
        let params = json!({ "chat": self.subject.insert(subject.await?).chat });
        let mut short_lives = 0;
        loop {
            self.emit(Vec::new())?;
            let began = Instant::now();
            if let Some(conclusion) = self.follow_one_daemon(&params).await? {
                return Ok(conclusion);
            }
            let is_short = began.elapsed() < SHORT_LIFE;
            short_lives = if is_short { short_lives + 1 } else { 0 };
            ensure!(
                short_lives < MAX_SHORT_LIVES,
                "the daemon keeps going away. Run `tabhand doctor`"
            );
            let events = self.tracker.lost();
            self.emit(events)?;
        }
    }

    /// Gives `None` if the daemon goes away.
    async fn follow_one_daemon(
        &mut self,
        params: &serde_json::Value,
    ) -> anyhow::Result<Option<Conclusion>> {
        let mut stream = Client::stream(self.home, "chat.follow", params).await?;
        loop {
            let (prompt, is_asking) = (self.prompt.as_mut(), self.asking.is_some());
            let answer = async {
                match prompt.filter(|_| is_asking) {
                    Some(prompt) => prompt.answer().await,
                    None => std::future::pending().await,
                }
            };
            tokio::select! {
                heard = stream.recv() => match heard.transpose()? {
                    Some(Heard::Notification(update)) => {
                        let events = self.tracker.take(serde_json::from_value(update)?)?;
                        self.emit(events)?;
                    }
                    Some(Heard::Answer(answer)) => return Ok(Some(serde_json::from_value(answer)?)),
                    None => return Ok(None),
                },
                answer = answer => self.pass_on(answer).await?,
            }
        }
    }

    /// `None` means that the terminal's input has ended.
    async fn pass_on(&mut self, answer: Option<&str>) -> anyhow::Result<()> {
        let (Some((id, _)), Some(prompt)) = (&self.asking, &self.prompt) else {
            return Ok(());
        };
        match answer {
            None => note(format!("\nIt waits on. {}", how_to_answer(*id))),
            Some(answer) => match prompt::give(self.home, *id, answer).await {
                Ok(true) => {}
                Ok(false) => note("Too late: it was answered elsewhere, or withdrawn."),
                Err(error) => {
                    note(format!("{error:#}"));
                    prompt.ask();
                    return Ok(());
                }
            },
        }
        let held = self.asking.take().map(|(_, held)| held);
        self.emit(held.unwrap_or_default())
    }

    fn emit(&mut self, mut events: Vec<WaitEvent>) -> anyhow::Result<()> {
        let Some(screen) = &mut self.screen else {
            return events.iter().try_for_each(print_event);
        };
        let is_over = matches!(events.last(), Some(WaitEvent::Outcome(_)));
        if let Some((id, held)) = &mut self.asking {
            held.append(&mut events);
            if self.tracker.cards.iter().any(|card| card.id == *id) && !is_over {
                return Ok(());
            }
            events = std::mem::take(held);
            self.asking = None;
            if let Some(prompt) = self.prompt.as_mut().filter(|_| !is_over) {
                prompt.withdraw();
            }
        }
        events.iter().try_for_each(|event| screen.show(event))?;
        if !is_over {
            self.bring_up_approvals();
        }
        Ok(())
    }

    /// Asks about the oldest approval that is new, or else draws the progress line.
    fn bring_up_approvals(&mut self) {
        let (Some(screen), cards) = (&mut self.screen, &self.tracker.cards) else {
            return;
        };
        (self.told).retain(|id| cards.iter().any(|card| card.id == *id));
        for card in cards {
            if self.told.contains(&card.id) {
                continue;
            }
            self.told.push(card.id);
            // The command may have been sent to the background, or fetched from it, since it began.
            if let Some(fresh) = Prompt::open() {
                screen.hide_progress();
                self.prompt.get_or_insert(fresh).show(card);
                self.asking = Some((card.id, Vec::new()));
                return;
            }
            (card.lines(Stream::Err).iter()).for_each(|line| screen.line(line));
            let text = format!("It waits for an approval. {}", how_to_answer(card.id));
            screen.paragraph("waits", Style::new().yellow(), &text);
        }
        screen.show_progress();
    }

    async fn interrupt(&mut self) -> anyhow::Result<Outcome> {
        let interrupted = |reason: &str, text: &str| {
            let (reason, text) = (Some(reason.to_owned()), Some(text.to_owned()));
            Ok(Outcome::new(Status::Interrupted, reason, text))
        };
        let Some(subject) = &self.subject else {
            return interrupted("cancelled", "interrupted, and nothing was sent.");
        };
        let chat = json!({ "chat": subject.chat });
        let not_paused = "the chat could not be paused, and may be working on";
        let mut client = (Client::connect_checked(self.home).await).context(not_paused)?;
        (client.call::<()>("chat.pause", &chat).await).context(not_paused)?;
        let view: ChatView = client.call("chat.view", &chat).await?;
        if view.conversation.is_none() {
            client.call::<()>("chat.disarm", &chat).await?;
            let text = "interrupted before ChatGPT had taken the task. The new chat is disarmed.";
            return interrupted("disarmed", text);
        }
        self.tracker.last_seen(view);
        interrupted("paused", "The chat is paused.")
    }

    async fn add_up(&self, outcome: &mut Outcome) -> anyhow::Result<()> {
        let (Some(subject), Some(view)) = (&self.subject, self.tracker.view()) else {
            return Ok(());
        };
        outcome.chat = view.conversation.as_ref().map(ToString::to_string);
        outcome.messages = subject.messages_since(view);
        let mut client = Client::connect_checked(self.home).await?;
        outcome.add_changes(&mut client, subject, view).await
    }
}

fn how_to_answer(id: u64) -> String {
    format!("Answer in the browser, or with `tabhand approve {id}`.")
}

fn print_event(event: &WaitEvent) -> anyhow::Result<()> {
    if let WaitEvent::ApprovalAsked { id, .. } = event {
        note(format!("It waits for an approval. {}", how_to_answer(*id)));
    }
    let line = inert_json(&serde_json::to_string(event)?);
    match writeln!(std::io::stdout(), "{line}") {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Err(anyhow::Error::msg(ReaderGone)),
        written => Ok(written?),
    }
}

//! Asks for the answer to an approval on the user's terminal.

use std::fs::File;
use std::io::{BufRead, BufReader, IsTerminal};
use std::time::{Duration, Instant};

use console::Style;
use serde_json::json;
use tabhand_ipc::Home;
use tokio::task::JoinHandle;

use super::card::{Card, Choice};
use super::terminal::{Stream, note, note_raw};
use crate::client::{Client, is_not_found};

/// An answer that comes this soon after a card has replaced another was meant for that other.
const SETTLE: Duration = Duration::from_secs(1);
const KEYBOARD: &str = if cfg!(windows) { "CONIN$" } else { "/dev/tty" };

/// It reads whole lines, so the terminal's mode is never changed and never needs restoring.
pub struct Prompt {
    /// A read cannot be taken back, so one that a card has left serves the next card.
    reading: Option<JoinHandle<Option<String>>>,
    choices: Vec<Choice>,
    withdrawn_at: Option<Instant>,
}

impl Prompt {
    /// `None` when nobody is there to ask. Standard input may well be a pipe.
    pub fn open() -> Option<Self> {
        let is_attended = std::io::stderr().is_terminal()
            && File::open(KEYBOARD).is_ok_and(|keyboard| is_in_foreground(&keyboard));
        is_attended.then(|| Self {
            reading: None,
            choices: Vec::new(),
            withdrawn_at: None,
        })
    }

    pub fn show(&mut self, card: &Card) {
        if let Ok(keyboard) = File::open(KEYBOARD) {
            discard_typed(&keyboard);
        }
        // A line that was finished between two cards answers neither.
        self.reading.take_if(|reading| reading.is_finished());
        self.choices = card.choices();
        for line in card.lines(Stream::Err) {
            note_raw(format_args!("{line}\n"));
        }
        for Choice { word, label, .. } in &self.choices {
            let key = Stream::Err.paint(Style::new().cyan().bold(), &word[..1]);
            let label = Stream::Err.paint(Style::new(), label);
            note_raw(format_args!("  {key}  {label}\n"));
        }
        self.ask();
    }

    pub fn ask(&self) {
        let keys = Vec::from_iter(self.choices.iter().map(|choice| &choice.word[..1]));
        note_raw(format_args!("Your answer [{}]: ", keys.join("/")));
    }

    /// The card on display needs no answer from here any more.
    pub fn withdraw(&mut self) {
        self.withdrawn_at = Some(Instant::now());
        note("\nAnswered elsewhere, or withdrawn.");
    }

    /// Waits for one of the answers on offer, and gives `None` when the input has ended. Dropping
    /// the future loses nothing.
    pub async fn answer(&mut self) -> Option<&'static str> {
        loop {
            let reading =
                (self.reading).get_or_insert_with(|| tokio::task::spawn_blocking(read_line));
            let line = reading.await.ok().flatten();
            self.reading = None;
            let typed = line?.trim().to_lowercase();
            let is_typed = |choice: &&Choice| typed == choice.word || typed == choice.word[..1];
            let is_early = self.withdrawn_at.is_some_and(|at| at.elapsed() < SETTLE);
            match self.choices.iter().find(is_typed) {
                Some(choice) if !is_early => return Some(choice.answer),
                _ => self.ask(),
            }
        }
    }
}

/// Asks a question whose answer is no unless the user says yes. Call it only if `Prompt::open` has
/// found someone to ask.
pub async fn agrees(question: &str) -> bool {
    if let Ok(keyboard) = File::open(KEYBOARD) {
        discard_typed(&keyboard);
    }
    note_raw(format_args!("{question} [y/N]: "));
    let line = tokio::task::spawn_blocking(read_line).await.ok().flatten();
    line.is_some_and(|line| matches!(line.trim().to_lowercase().as_str(), "y" | "yes"))
}

/// Tells whether this answer was the first.
pub async fn give(home: &Home, id: u64, answer: &str) -> anyhow::Result<bool> {
    let mut client = Client::connect_checked(home).await?;
    let given = client.call::<()>("approvals.answer", json!({ "id": id, "answer": answer }));
    match given.await {
        Ok(()) => Ok(true),
        Err(error) if is_not_found(&error) => Ok(false),
        Err(error) => Err(error),
    }
}

fn read_line() -> Option<String> {
    let mut line = Vec::new();
    let mut keyboard = BufReader::new(File::open(KEYBOARD).ok()?);
    (keyboard.read_until(b'\n', &mut line).ok()? > 0)
        .then(|| String::from_utf8_lossy(&line).into_owned())
}

/// The system stops a program in the background that reads its terminal.
#[cfg(unix)]
fn is_in_foreground(keyboard: &File) -> bool {
    use std::os::fd::AsRawFd;
    // SAFETY: both take and give plain numbers.
    unsafe { libc::tcgetpgrp(keyboard.as_raw_fd()) == libc::getpgrp() }
}

#[cfg(windows)]
fn is_in_foreground(_: &File) -> bool {
    true
}

/// What was typed before a card was shown is no answer to it.
#[cfg(unix)]
fn discard_typed(keyboard: &File) {
    use std::os::fd::AsRawFd;
    // SAFETY: it takes plain numbers.
    unsafe { libc::tcflush(keyboard.as_raw_fd(), libc::TCIFLUSH) };
}

#[cfg(windows)]
fn discard_typed(_: &File) {
    use std::os::windows::io::AsRawHandle;
    #[link(name = "kernel32")]
    unsafe extern "system" {
        fn FlushConsoleInputBuffer(console: std::os::windows::io::RawHandle) -> i32;
    }
    if let Ok(console) = File::options().read(true).write(true).open(KEYBOARD) {
        // SAFETY: the handle is open.
        unsafe { FlushConsoleInputBuffer(console.as_raw_handle()) };
    }
}

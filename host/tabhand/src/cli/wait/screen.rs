//! Shows the events of a wait to a person. All but the answer goes to stderr.

use std::io::IsTerminal;
use std::time::Duration;

use console::{Style, Term, measure_text_width, truncate_str};
use indicatif::{ProgressBar, ProgressStyle};
use tabhand_protocol::text::counted;

use super::events::{Call, CallEnd, File, Outcome, Status, Step, WaitEvent};
use crate::cli::terminal::{Stream, note_raw, one_line, print_raw, readable, visible};

/// Where a row's own words begin.
const MARK_WIDTH: usize = 8;
/// A failed command shows this many of its last lines.
const FAILURE_LINES: usize = 4;
/// `tabhand diff` lists the others.
const LISTED_FILES: usize = 20;

#[derive(Default)]
pub struct Screen {
    progress: Option<ProgressBar>,
    activity: String,
    running: Vec<Call>,
    chat: String,
    /// The model's last words. They are shown once something follows, since they may be the answer.
    held_words: Option<String>,
}

impl Screen {
    pub fn show(&mut self, event: &WaitEvent) -> std::io::Result<()> {
        match event {
            WaitEvent::Chat {
                chat, folder, mode, ..
            } => {
                if std::mem::replace(&mut self.chat, chat.clone()) != *chat {
                    self.row("chat", Style::new().bold(), chat);
                    self.row("", Style::new(), &format!("{folder} ({mode})"));
                }
            }
            WaitEvent::Activity { text, .. } => self.activity = text.clone(),
            WaitEvent::Message { worker: None, text } => {
                self.release_words();
                self.held_words = Some(text.clone());
            }
            WaitEvent::Message { .. } | WaitEvent::ApprovalClosed { .. } => {}
            WaitEvent::ApprovalAsked { .. } => self.release_words(),
            WaitEvent::Plan { steps } => self.plan(steps),
            WaitEvent::CallStarted(call) => {
                self.release_words();
                self.running.push(call.clone());
                // A terminal shows it in the progress line. A plan speaks for itself.
                if !std::io::stderr().is_terminal() && call.tool != "update_plan" {
                    self.row("start", Style::new(), &describe(call));
                }
            }
            WaitEvent::CallEnded { call, end } => self.call_ended(call, end),
            WaitEvent::Worker {
                worker,
                label,
                state,
            } => {
                let label = label.as_ref().map(|label| format!(" ({label})"));
                let text = format!("{worker}{} is {state}", label.unwrap_or_default());
                self.row("team", Style::new().cyan(), &text);
            }
            WaitEvent::Notice { text } => self.paragraph("note", Style::new().yellow(), text),
            WaitEvent::Outcome(outcome) => return self.close(outcome),
        }
        Ok(())
    }

    /// Draws the progress line, if stderr is a terminal.
    pub fn show_progress(&mut self) {
        let progress = self.progress.get_or_insert_with(|| {
            let style = ProgressStyle::with_template("{spinner} {elapsed:>5} {wide_msg}");
            let bar = ProgressBar::new_spinner().with_style(style.expect("a valid template"));
            if !bar.is_hidden() {
                bar.enable_steady_tick(Duration::from_millis(120));
            }
            bar
        });
        let text = match self.running.last() {
            Some(call) => describe(call),
            None if self.activity.is_empty() => "Opening the chat".to_owned(),
            None => self.activity.clone(),
        };
        progress.set_message(visible(&one_line(&text)));
    }

    pub fn hide_progress(&mut self) {
        if let Some(progress) = self.progress.take() {
            progress.finish_and_clear();
        }
    }

    /// Prints a line that is ready for the terminal.
    pub fn line(&self, line: &str) {
        let write = || note_raw(format_args!("{line}\n"));
        match &self.progress {
            Some(progress) => progress.suspend(write),
            None => write(),
        }
    }

    /// Prints one line, which is cut to the terminal's width.
    fn row(&self, mark: &str, style: Style, text: &str) {
        let text = visible(&one_line(text)).replace('\t', " ");
        let text = match room() {
            Some(room) if measure_text_width(&text) > room => truncate_str(&text, room, "…"),
            _ => text.as_str().into(),
        };
        self.marked(mark, style, &text);
    }

    /// Prints all of the text, broken between words.
    pub fn paragraph(&self, mut mark: &str, style: Style, text: &str) {
        for line in readable(text.trim()).lines() {
            for piece in wrap(line, room().unwrap_or(usize::MAX)) {
                self.marked(std::mem::take(&mut mark), style.clone(), piece);
            }
        }
    }

    fn marked(&self, mark: &str, style: Style, safe_text: &str) {
        let padding = " ".repeat(MARK_WIDTH.saturating_sub(mark.len()));
        let mark = Stream::Err.paint(style, mark);
        self.line(format!("{mark}{padding}{safe_text}").trim_end());
    }

    fn release_words(&mut self) {
        if let Some(words) = self.held_words.take() {
            self.paragraph("says", Style::new().dim(), &words);
        }
    }

    fn plan(&mut self, steps: &[Step]) {
        self.release_words();
        let mut mark = "plan";
        for Step { step, status } in steps {
            let tick = match status.as_str() {
                "completed" => 'x',
                "in_progress" => '>',
                _ => ' ',
            };
            let text = format!("[{tick}] {step}");
            self.row(std::mem::take(&mut mark), Style::new().cyan(), &text);
        }
    }

    fn call_ended(&mut self, call: &Call, end: &CallEnd) {
        self.release_words();
        self.running.retain(|other| other.id != call.id);
        let style = match end.outcome.as_str() {
            "done" if call.tool == "update_plan" && call.worker.is_none() => return,
            "done" => Style::new().green(),
            "failed" => Style::new().red(),
            _ => Style::new().yellow(),
        };
        let mut text = describe(call);
        if end.added + end.removed > 0 {
            text += &format!("  +{} -{}", end.added, end.removed);
        }
        self.row(&end.outcome, style, &text);
        if let Some(error) = &end.error {
            self.row("", Style::new(), error);
        } else if end.outcome == "failed" {
            let lines = Vec::from_iter(end.printed.lines().filter(|line| !line.trim().is_empty()));
            if let Some(code) = end.exit_code.filter(|_| lines.len() < FAILURE_LINES) {
                self.row("", Style::new(), &format!("exit code {code}"));
            }
            for line in &lines[lines.len().saturating_sub(FAILURE_LINES)..] {
                self.row("", Style::new(), &format!("| {line}"));
            }
        }
    }

    fn close(&mut self, outcome: &Outcome) -> std::io::Result<()> {
        self.hide_progress();
        let is_answer = |words: &mut String| Some(&*words) == outcome.answer.as_ref();
        self.held_words.take_if(is_answer);
        self.release_words();
        if let Some(answer) = &outcome.answer {
            if std::io::stdout().is_terminal() {
                self.line("");
            }
            print_raw(readable(answer.trim_end()))?;
        }
        let Some(chat) = &outcome.chat else {
            let text = visible(outcome.text.as_deref().unwrap_or_default());
            self.line(&format!("tabhand: {text}"));
            return Ok(());
        };
        self.line("");
        let text = outcome.text.as_deref().unwrap_or_default();
        match outcome.status {
            Status::Answered => {}
            Status::GoalReached => self.row("goal", Style::new().green(), "reached"),
            Status::Failed | Status::WrongUsage => {
                self.paragraph("failed", Style::new().red(), text)
            }
            Status::NeedsUser | Status::Interrupted => {
                self.paragraph("waits", Style::new().yellow(), text)
            }
        }
        self.files(&outcome.files);
        let bold = Style::new().bold();
        for job in &outcome.jobs {
            self.row("runs on", bold.clone(), job);
        }
        let messages = counted(outcome.messages as usize, "message", "messages");
        self.row("spent", bold.clone(), &messages);
        // A command is there to be copied, so it is never cut.
        if let Some(undo) = &outcome.undo {
            self.marked("undo", bold.clone(), &visible(undo));
        }
        if outcome.can_go_on() {
            let command = format!("tabhand chat --continue --wait --chat {chat}");
            self.marked("go on", bold, &visible(&command));
        }
        Ok(())
    }

    fn files(&self, files: &[File]) {
        let count = match files.len() {
            0 => "no file".to_owned(),
            count => counted(count, "file", "files"),
        };
        self.row("changed", Style::new().bold(), &count);
        for file in files.iter().take(LISTED_FILES) {
            let letter = match file.status.as_str() {
                "added" => 'A',
                "deleted" => 'D',
                "moved" => 'R',
                _ => 'M',
            };
            let mut text = format!("{letter} {}  +{} -{}", file.path, file.added, file.removed);
            if !file.undoable {
                text += "  (cannot be undone)";
            }
            self.marked("", Style::new(), &visible(&one_line(&text)));
        }
        if files.len() > LISTED_FILES {
            let rest = files.len() - LISTED_FILES;
            let text = format!("and {rest} more, which `tabhand diff --stat` lists");
            self.row("", Style::new(), &text);
        }
    }
}

fn describe(call: &Call) -> String {
    let worker = call.worker.as_ref().map(|worker| format!("{worker}: "));
    let text = format!(
        "{}{} {}",
        worker.unwrap_or_default(),
        call.tool,
        call.target
    );
    text.trim_end().to_owned()
}

/// The columns to the right of the marks, if stderr is a terminal.
fn room() -> Option<usize> {
    let (_, columns) = Term::stderr().size_checked()?;
    Some(usize::from(columns).saturating_sub(MARK_WIDTH).max(20))
}

/// Breaks a line at spaces. A word that is wider than `room` stays whole.
fn wrap(line: &str, room: usize) -> Vec<&str> {
    let (mut pieces, mut start, mut end, mut width) = (Vec::new(), 0, 0, 0);
    for word in line.split_inclusive(' ') {
        if width > 0 && width + measure_text_width(word.trim_end()) > room {
            pieces.push(&line[start..end]);
            (start, width) = (end, 0);
        }
        (end, width) = (end + word.len(), width + measure_text_width(word));
    }
    pieces.push(&line[start..]);
    pieces
}

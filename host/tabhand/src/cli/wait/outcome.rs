//! Says how a wait has ended, and what it has cost and changed.

use std::collections::BTreeMap;

use tabhand_protocol::error::{Code, Error};
use tabhand_protocol::wire::changes::{ChangeView, ChangesPage, ChangesQuery, FileStatus};
use tabhand_protocol::wire::follow::{Conclusion, Halt};
use tabhand_protocol::wire::ids::ChatId;
use tabhand_protocol::wire::views::{ChatView, Pause};

use super::events::{File, Outcome, Status, name_of};
use crate::cli::exit::Exit;
use crate::cli::reasons::{keyed, message};
use crate::client::Client;

/// The chat to wait for, and where it stood when the wait began.
pub struct Subject {
    pub chat: ChatId,
    messages_before: u64,
    /// Its newest change in the undo history.
    change_before: Option<i64>,
}

impl Subject {
    /// All that the chat has done counts.
    pub fn whole(chat: ChatId) -> Self {
        Self {
            chat,
            messages_before: 0,
            change_before: None,
        }
    }

    pub async fn from_now(client: &mut Client, view: &ChatView) -> anyhow::Result<Self> {
        let chat = view.prime.as_ref().unwrap_or(&view.id).clone();
        let query = ChangesQuery {
            chat: Some(chat.clone()),
            limit: Some(1),
            ..ChangesQuery::default()
        };
        let page: ChangesPage = client.call("changes.list", query).await?;
        Ok(Self {
            chat,
            messages_before: view.messages_sent,
            change_before: page.changes.first().map(|change| change.id),
        })
    }

    pub fn messages_since(&self, view: &ChatView) -> u64 {
        view.messages_sent.saturating_sub(self.messages_before)
    }

    /// The changes since the wait began that still stand, oldest first.
    async fn changes(&self, client: &mut Client) -> anyhow::Result<Vec<ChangeView>> {
        let mut query = ChangesQuery {
            chat: Some(self.chat.clone()),
            all_files: Some(true),
            ..ChangesQuery::default()
        };
        let mut changes = Vec::new();
        loop {
            let page: ChangesPage = client.call("changes.list", &query).await?;
            changes.extend(page.changes);
            query.before = changes.last().map(|change| change.id);
            if !page.more || query.before <= self.change_before {
                changes.retain(|change| Some(change.id) > self.change_before && !change.undone);
                changes.reverse();
                return Ok(changes);
            }
        }
    }
}

impl Outcome {
    pub fn new(status: Status, reason: Option<String>, text: Option<String>) -> Self {
        Self {
            status,
            exit_code: status.exit() as u8,
            chat: None,
            answer: None,
            reason,
            text,
            files: Vec::new(),
            messages: 0,
            jobs: Vec::new(),
            undo: None,
        }
    }

    pub fn of_error(error: &anyhow::Error) -> Self {
        let code = error.downcast_ref::<Error>().map(|error| error.code);
        let status = match code {
            Some(Code::NotSent | Code::NoBrowser | Code::OutcomeUnknown) => Status::NeedsUser,
            Some(Code::InvalidArguments) => Status::WrongUsage,
            _ if Exit::of(error) == Exit::WrongUsage => Status::WrongUsage,
            _ => Status::Failed,
        };
        let reason = code.map(|code| name_of(code).to_lowercase());
        Self::new(status, reason, Some(format!("{error:#}")))
    }

    pub fn of_conclusion(conclusion: Conclusion, view: Option<&ChatView>) -> Self {
        match conclusion {
            Conclusion::Answered {
                answer,
                met_goal,
                jobs,
            } => {
                let status = if met_goal {
                    Status::GoalReached
                } else {
                    Status::Answered
                };
                Self {
                    answer: Some(answer),
                    jobs,
                    ..Self::new(status, None, None)
                }
            }
            Conclusion::Halted { halt, worker } => {
                let (reason, mut text) = explain(halt);
                if let Some(worker) = worker {
                    text = format!("{worker}: {text}");
                }
                if let Some(notice) = view.and_then(|view| view.notice.as_ref()) {
                    text = format!("{text} {}", message("site_says", &[notice]));
                }
                Self::new(status_of(halt), Some(reason), Some(text))
            }
        }
    }

    /// Whether `chat --continue` is a way on.
    pub fn can_go_on(&self) -> bool {
        self.answer.is_none() && !matches!(self.reason.as_deref(), Some("disarmed" | "deleted"))
    }

    /// Adds the files changed, and the command that takes those changes back.
    pub async fn add_changes(
        &mut self,
        client: &mut Client,
        subject: &Subject,
        view: &ChatView,
    ) -> anyhow::Result<()> {
        let changes = subject.changes(client).await?;
        self.files = files_in(&changes, &view.folder);
        let first = changes.iter().find(|change| change.undoable);
        self.undo = (first.zip(self.chat.as_ref())).map(|(first, chat)| {
            let to = (subject.change_before).map(|_| format!(" --to {}", first.id));
            format!("tabhand undo --chat {chat}{}", to.unwrap_or_default())
        });
        Ok(())
    }
}

/// A chat has failed when it has tried and come to nothing. All else is for the user to clear.
fn status_of(halt: Halt) -> Status {
    use Pause::{CheckFailed, Corrections, Deleted, NoProgress, TurnFailed};
    match halt {
        Halt::Disarmed
        | Halt::Paused(TurnFailed | Corrections | NoProgress | CheckFailed | Deleted) => {
            Status::Failed
        }
        _ => Status::NeedsUser,
    }
}

/// Gives the reason's public name, and its words.
fn explain(halt: Halt) -> (String, String) {
    let text = match halt {
        Halt::Paused(Pause::User) => {
            return ("paused".to_owned(), "The chat is paused.".to_owned());
        }
        Halt::Paused(reason) => return (name_of(reason), keyed("pause", reason)),
        Halt::Blocked(obstacle) => return (name_of(obstacle), keyed("obstacle", obstacle)),
        Halt::Held(reason) => &keyed("held", reason),
        Halt::Unconfirmed => {
            "The last message may or may not have arrived. Press Resend or Skip in the chat's tab."
        }
        Halt::CannotRead => "Tabhand cannot read the page. Reload it, or run `tabhand doctor`.",
        Halt::NoTab => "No tab shows the chat.",
        Halt::NoBrowser => "The chat's browser is not paired. Start it, or run `tabhand doctor`.",
        Halt::NoAnswer => "The chat is idle, and has given no answer. Write to it.",
        Halt::Disarmed => "The chat was disarmed.",
    };
    (name_of(halt), text.to_owned())
}

/// Gives one row for each file, with the sums of its changes.
fn files_in(changes: &[ChangeView], chat_folder: &str) -> Vec<File> {
    use FileStatus::{Added, Deleted, Modified, Moved};
    let mut rows = BTreeMap::<String, (FileStatus, u32, u32, bool)>::new();
    for change in changes {
        // A worker may have a worktree of its own.
        let elsewhere = change.folder.as_deref().filter(|own| *own != chat_folder);
        let whole = |path: &str| match elsewhere {
            Some(folder) if std::path::Path::new(path).is_relative() => format!("{folder}/{path}"),
            _ => path.to_owned(),
        };
        for file in change.files.iter().filter(|file| !file.undone) {
            let earlier = rows.remove(&whole(file.moved_from.as_ref().unwrap_or(&file.path)));
            let (first, added, removed, kept) = earlier.unwrap_or((file.status, 0, 0, true));
            let status = match (first, file.status) {
                (Added, Deleted) => continue,
                (Deleted, Added) => Modified,
                (Added, _) | (Moved, Modified) => first,
                (_, last) => last,
            };
            let sums = (added + file.added, removed + file.removed);
            rows.insert(
                whole(&file.path),
                (status, sums.0, sums.1, kept && file.kept),
            );
        }
    }
    let row = |(path, (status, added, removed, undoable))| File {
        path,
        status: name_of(status),
        added,
        removed,
        undoable,
    };
    rows.into_iter().map(row).collect()
}

//! What waits to reach a chat, and which of it goes into the next message.

use std::time::Duration;

use tabhand_protocol::error::{Code, Error, Result};
use tabhand_protocol::output::Output;
use tabhand_protocol::text::clip;
use tabhand_protocol::wire::ids::ChatId;
use tabhand_protocol::wire::views::Mode;

use super::{Chat, Content, Item, Role, World};

/// Letters and queued messages past this many are refused.
pub(super) const MAX_WAITING: usize = 200;
/// Notes past this many replace the oldest.
const MAX_NOTES: usize = 20;
/// While other workers still work, a report waits this long for theirs to join it.
const REPORT_LINGER: Duration = Duration::from_secs(10);
/// Past the connector's own deadline, an answer that has not left never will.
const OFFER_LAPSES: Duration = Duration::from_secs(60);
/// The least room that a result or a brief is given before the next item waits for another message.
const CUT_ITEM_CHARS: usize = 1500;

impl Content {
    pub(super) fn is_from_user(&self) -> bool {
        matches!(self, Self::Task(_) | Self::Queued(_))
    }

    /// The room that it needs in a message.
    fn chars(&self) -> usize {
        match self {
            Self::Results(_) | Self::JobEnded { .. } | Self::Brief(_) | Self::BriefRequest => {
                CUT_ITEM_CHARS
            }
            Self::Task(text)
            | Self::Queued(text)
            | Self::Notice(text)
            | Self::Note(text)
            | Self::FollowUp(text)
            | Self::Letter { text, .. }
            | Self::Report { text, .. } => text.chars().count() + 100,
        }
    }
}

impl World {
    /// The longest message that the chat is sent.
    pub fn max_chars(&self, chat: &Chat) -> usize {
        self.config
            .relay
            .message_chars
            .min(chat.thread.max_chars.unwrap_or(usize::MAX))
    }

    pub(super) fn waiting<'a>(&'a self, chat: &'a Chat) -> impl Iterator<Item = &'a Item> {
        chat.outbox.iter().filter(move |item| {
            let offered = chat
                .live
                .offered
                .get(&item.id)
                .is_some_and(|at| self.now < *at + OFFER_LAPSES);
            // During a hand-off, whatever is new work waits for the new conversation.
            let for_this_thread = chat.work.handoff.is_none()
                || matches!(item.content, Content::Results(_) | Content::BriefRequest);
            !chat.is_claimed(item) && !offered && for_this_thread
        })
    }

    /// Whether something waits that is worth a message of its own, now or soon.
    pub(super) fn has_news(&self, chat: &Chat) -> bool {
        let awake = chat.worker().is_none_or(|worker| worker.holds_slot());
        awake
            && self
                .waiting(chat)
                .any(|item| !matches!(item.content, Content::Note(_)))
    }

    pub(super) fn reports_linger(&self, chat: &Chat) -> bool {
        let only_reports = self
            .waiting(chat)
            .all(|item| matches!(item.content, Content::Report { .. } | Content::Note(_)));
        only_reports
            && self.team_is_busy(&chat.id)
            && self.now < chat.live.last_report_at + REPORT_LINGER
    }

    /// The oldest items that `wanted` picks, as many as one message holds.
    pub(super) fn pick(&self, chat: &Chat, wanted: impl Fn(&Content) -> bool) -> Vec<u64> {
        let mut room = self.max_chars(chat) * 7 / 8;
        let mut picked = Vec::new();
        for item in self.waiting(chat).filter(|item| wanted(&item.content)) {
            if item.content.chars() > room && !picked.is_empty() {
                break;
            }
            room = room.saturating_sub(item.content.chars());
            picked.push(item.id);
        }
        picked
    }

    pub fn note(&mut self, id: &ChatId, note: String) -> Option<()> {
        let chat = self.edit(id)?;
        let notes: Vec<_> = (chat.outbox.iter())
            .filter(|item| matches!(item.content, Content::Note(_)) && !chat.is_claimed(item))
            .map(|item| item.id)
            .collect();
        if notes.len() >= MAX_NOTES {
            chat.outbox.retain(|item| item.id != notes[0]);
        }
        chat.push(Content::Note(clip(&note, 2000)));
        Some(())
    }

    pub fn job_running(&mut self, id: &ChatId, job: &str, command: &str) -> Option<()> {
        let now = self.now;
        let chat = self.edit(id)?;
        chat.work.jobs.insert(job.to_owned(), clip(command, 200));
        chat.live.awaits_job_since = Some(now);
        Some(())
    }

    pub fn job_ended(&mut self, id: &ChatId, job: &str, report: Output) -> Option<()> {
        let chat = self.edit(id)?;
        let (job, _) = chat.work.jobs.remove_entry(job)?;
        chat.push(Content::JobEnded {
            job: job.clone(),
            report,
        });
        self.wake_for_job(id, &job)
    }

    pub fn job_reported(&mut self, id: &ChatId, job: &str) -> Option<()> {
        let chat = self.edit(id)?;
        chat.work.jobs.remove(job);
        chat.withdraw(
            |content| matches!(content, Content::JobEnded { job: ended, .. } if ended == job),
        );
        Some(())
    }

    /// Tells the model that its jobs are gone, and why.
    pub(super) fn lose_jobs(&mut self, id: &ChatId, why: &str, wake: bool) -> Option<()> {
        let jobs = &self.get(id)?.work.jobs;
        let list: Vec<_> = jobs
            .iter()
            .map(|(job, command)| format!("{job} ({command:?})"))
            .collect();
        if !list.is_empty() {
            let text = format!(
                "These jobs are lost, because {why}: {}. Check what they did before you start them again.",
                list.join(", ")
            );
            let chat = self.edit(id)?;
            chat.work.jobs.clear();
            chat.push(if wake {
                Content::Notice(text)
            } else {
                Content::Note(text)
            });
        }
        Some(())
    }

    /// What can ride on a connector call's result. It is offered again unless it is [`World::taken`].
    pub fn offer(&mut self, id: &ChatId) -> Option<Vec<Item>> {
        let ids = self.pick(self.get(id)?, |content| {
            use Content::{JobEnded, Letter, Note, Notice, Report};
            matches!(
                content,
                JobEnded { .. } | Letter { .. } | Report { .. } | Notice(_) | Note(_)
            )
        });
        let now = self.now;
        let chat = self.edit(ids.first().map(|_| id)?)?;
        chat.live
            .offered
            .extend(ids.iter().map(|item| (*item, now)));
        Some(
            chat.outbox
                .iter()
                .filter(|item| ids.contains(&item.id))
                .cloned()
                .collect(),
        )
    }

    pub fn taken(&mut self, id: &ChatId, items: &[u64]) -> Option<()> {
        let chat = self.edit(id)?;
        chat.outbox.retain(|item| !items.contains(&item.id));
        chat.live.offered.retain(|item, _| !items.contains(item));
        Some(())
    }

    pub(super) fn check_room(&self, chat: &Chat, more: usize) -> Result<()> {
        if chat.outbox.len() + more > MAX_WAITING {
            let message = format!(
                "{MAX_WAITING} messages wait for that chat already. Nothing was queued; wait until it has read them."
            );
            return Err(Error::new(Code::QueueFull, message));
        }
        Ok(())
    }

    /// Checks text that the user wants sent.
    pub(super) fn check_text(&self, text: &str) -> Result<()> {
        let (chars, limit) = (text.chars().count(), self.config.relay.message_chars);
        if text.trim().is_empty() {
            return Err(Error::invalid(
                "the text is empty. Say what the chat should do.",
            ));
        }
        if chars > limit {
            return Err(Error::invalid(format!(
                "the text has {chars} characters, and `relay.message_chars` is {limit}. Nothing was sent: put it in a file and name that."
            )));
        }
        Ok(())
    }

    /// A model knows only the tools of its last primer, so another set calls for a new one.
    pub(super) fn renew_primer(&mut self, id: &ChatId) -> Option<()> {
        let chat = self.get(id).filter(|chat| chat.delivery.is_none())?;
        let may_change = self.get(chat.lead())?.mode != Mode::ReadOnly;
        let offer = format!("{} {may_change}", self.offer);
        if chat.thread.primed_for != offer {
            let thread = &mut self.edit(id)?.thread;
            (thread.primed_for, thread.primed_at) = (offer, None);
        }
        Some(())
    }

    /// Whether the user's next message should carry something of Tabhand's.
    pub(super) fn addition_due(&self, chat: &Chat) -> bool {
        let has_notes = self
            .waiting(chat)
            .any(|item| matches!(item.content, Content::Note(_)));
        let free = chat
            .delivery
            .as_ref()
            .is_none_or(|delivery| delivery.rides_along && delivery.message.is_none());
        let may_speak = match &chat.role {
            Role::Prime => chat.conversation.is_some() || chat.thread.launch.is_none(),
            Role::Worker(worker) => chat.conversation.is_some() && !worker.is_retired(),
            _ => false,
        };
        may_speak
            && free
            && (chat.primer_due()
                || has_notes
                || (chat.conversation.is_none() && !chat.thread.by_hand))
    }
}

//! A worker's life: invited, at work, asleep, woken, retired. Whenever it gives up its slot, its
//! prime gets a report.

use std::time::Duration;

use tabhand_protocol::text::clip;
use tabhand_protocol::wire::ids::ChatId;
use tabhand_protocol::wire::views::WorkerState;

use super::{Chat, Content, Effect, Role, World};

/// For a tab to load and take its first message. A full team's staggered starts fit well inside.
const START_WITHIN: Duration = Duration::from_secs(120);
/// For a document to come back after a reload, or for a turn that failed to recover.
const RETURN_WITHIN: Duration = Duration::from_secs(30);
/// For the document that was told to send to say late that it did.
const DOUBT_WITHIN: Duration = Duration::from_secs(5);
const CLOSE_TAB_AFTER: Duration = Duration::from_secs(300);
const MAX_REPORT_CHARS: usize = 4000;

impl World {
    /// It called `finish`, or ended a turn with no call.
    pub(super) fn worker_answered(&mut self, id: &ChatId, text: &str) -> Option<()> {
        let chat = self.get(id)?;
        chat.worker().filter(|worker| worker.holds_slot())?;
        let state = match self.state_at_rest(chat) {
            // It keeps its slot to read what came while it was writing.
            WorkerState::Sleeping if chat.unread_letters() > 0 => WorkerState::Active,
            state => state,
        };
        self.report(id, state, clip(text, MAX_REPORT_CHARS))
    }

    /// Something outside it has stopped it. It can be woken again.
    pub(super) fn interrupt_worker(&mut self, id: &ChatId, why: &str) -> Option<()> {
        let chat = self.get(id)?;
        chat.worker().filter(|worker| worker.holds_slot())?;
        let state = self.state_at_rest(chat);
        self.edit(id)?.spend_turn();
        self.effects.push(Effect::Interrupt {
            chat: id.clone(),
            stop: false,
        });
        self.report(
            id,
            state,
            format!("It stopped before it had finished, because {why}."),
        )
    }

    pub(super) fn fail_worker(&mut self, id: &ChatId, why: &str, lost: bool) -> Option<()> {
        let chat = self.edit(id)?;
        chat.spend_turn();
        let worker = chat.worker_mut()?;
        worker.lost |= lost;
        if worker.is_retired() {
            return None;
        }
        let code = if lost { "WORKER_IDENTITY_LOST: " } else { "" };
        self.report(
            id,
            WorkerState::Failed,
            format!("{code}It failed, because {why}."),
        )
    }

    pub(super) fn worker_full(&mut self, id: &ChatId) -> Option<()> {
        self.get(id)?
            .worker()
            .filter(|worker| !worker.is_retired())?;
        self.edit(id)?.spend_turn();
        self.report(
            id,
            WorkerState::Finished,
            "Its conversation reached ChatGPT's length limit.".to_owned(),
        )
    }

    pub(super) fn woken_by_user(&mut self, id: &ChatId) -> Option<()> {
        let worker = self.edit(id)?.worker_mut()?;
        if worker.state == WorkerState::Sleeping {
            worker.state = WorkerState::Active;
        }
        Some(())
    }

    /// With no slot free, its prime is told instead.
    pub(super) fn wake_for_job(&mut self, id: &ChatId, job: &str) -> Option<()> {
        let worker = self
            .get(id)?
            .worker()
            .filter(|worker| worker.state == WorkerState::Sleeping)?;
        let (prime, name) = (worker.prime.clone(), worker.name());
        if self.free_slots(&prime) > 0 {
            self.edit(id)?.worker_mut()?.state = WorkerState::Waking;
        } else {
            let text = format!(
                "Job {job} of {name} has ended. It sleeps, since no slot is free; a message wakes it."
            );
            self.edit(&prime)?.push(Content::Notice(text));
        }
        Some(())
    }

    fn state_at_rest(&self, chat: &Chat) -> WorkerState {
        if chat.thread.tokens >= self.config.agents.ceiling_tokens {
            WorkerState::Finished
        } else {
            WorkerState::Sleeping
        }
    }

    fn report(&mut self, id: &ChatId, state: WorkerState, text: String) -> Option<()> {
        let chat = self.edit(id)?;
        let standing = match state {
            WorkerState::Sleeping => "It is sleeping; a message wakes it.",
            WorkerState::Finished => "It has finished for good: its context is full.",
            WorkerState::Failed => "It cannot be woken; spawn another if the task remains.",
            _ => "It is now reading your last message.",
        };
        let mut lines = vec![text.clone(), standing.to_owned()];
        let unread = chat.unread_letters();
        if unread > 0 && state != WorkerState::Active {
            lines.push(format!(
                "{unread} of your messages are not confirmed to have reached it."
            ));
        }
        lines.extend(chat.model_mismatch());
        let worker = chat.worker_mut()?;
        (worker.state, worker.report) = (state, Some(text));
        let (retired, surveyed) = (worker.is_retired(), worker.worktree.is_some());
        worker.unsurveyed.push(lines.join("\n"));
        if retired {
            (chat.outbox, chat.delivery, chat.thread.held) = (Vec::new(), None, None);
            chat.work.jobs.clear();
            self.effects.push(Effect::Interrupt {
                chat: id.clone(),
                stop: state == WorkerState::Failed,
            });
        }
        if surveyed {
            Some(())
        } else {
            self.surveyed(id, None)
        }
    }

    /// Passes a worker's reports on, with what it changed in its worktree.
    pub fn surveyed(&mut self, id: &ChatId, survey: Option<String>) -> Option<()> {
        let chat = self.edit(id)?;
        chat.live.surveying = false;
        let worker = chat.worker_mut()?;
        let mut lines = std::mem::take(&mut worker.unsurveyed);
        lines.first()?;
        lines.extend(survey);
        let (from, prime, now) = (worker.name(), worker.prime.clone(), self.now);
        let prime = self.edit(&prime)?;
        prime.live.last_report_at = now;
        prime.push(Content::Report {
            from,
            text: lines.join("\n"),
        });
        Some(())
    }

    /// Also watches the other chats that Tabhand opens for a prime.
    pub(super) fn advance_worker(&mut self, id: &ChatId) -> Option<()> {
        let chat = self.get(id).filter(|chat| chat.lead() != id)?;
        let at_work = chat.worker().is_none_or(|worker| worker.holds_slot());
        let watched = at_work && self.is_paired(chat) && self.pause_of(chat).is_none();
        let starting = match &chat.role {
            Role::Worker(worker) => worker.state != WorkerState::Active,
            _ => chat.conversation.is_none(),
        };
        let unconfirmed = chat
            .delivery
            .as_ref()
            .is_some_and(|delivery| delivery.unconfirmed);
        let unbound = chat.conversation.is_none();
        let (doubted, doubt_limit) = match (&chat.delivery, self.holder(chat)) {
            _ if unbound => (unconfirmed, DOUBT_WITHIN),
            (Some(sent), Some(page)) if sent.document == *page.id.document() => {
                (unconfirmed, DOUBT_WITHIN)
            }
            // A fresh tab gets the time to load, or a slow one would be replaced without end.
            (_, page) => (unconfirmed && page.is_some(), RETURN_WITHIN),
        };
        let unseen = !starting && chat.thread.seat.tab.is_some() && self.holder(chat).is_none();
        let busy = chat.is_answering() || chat.delivery.is_some() || !chat.batches.is_empty();
        let silent = !starting && !busy && !self.has_news(chat) && chat.thread.held.is_none();
        let closable = !at_work && chat.thread.seat.ours;
        let worktree = chat
            .worker()
            .filter(|worker| !worker.unsurveyed.is_empty() && !chat.live.surveying);
        if let Some(worktree) = worktree.and_then(|worker| worker.worktree.clone()) {
            let mode = self.get(chat.lead())?.mode;
            self.edit(id)?.live.surveying = true;
            self.effects.push(Effect::Survey {
                chat: id.clone(),
                worktree,
                mode,
            });
        }
        if self.lasted(id, "start", watched && starting, START_WITHIN) {
            self.close_tab(id);
            self.lose_tab(id);
            self.give_up(id, "its tab did not load, or would not take a message");
        }
        if self.lasted(id, "unsettled", watched && unconfirmed, START_WITHIN) {
            return self.give_up(id, "its conversation would not load");
        }
        if self.lasted(id, "unconfirmed", watched && doubted, doubt_limit) {
            if unbound {
                return self.retire(
                    id,
                    "its first message may have been sent, but no conversation was named",
                    true,
                );
            }
            // A fresh tab loads the history, which settles the message.
            if self.close_tab(id).is_none() && self.get(id)?.thread.seat.tab.is_some() {
                self.give_up(
                    id,
                    "a message to it is unconfirmed, and waits for the user's Resend or Skip",
                );
            }
        }
        if self.lasted(id, "unseen", watched && unseen, RETURN_WITHIN) {
            self.close_tab(id);
            self.lose_tab(id);
            self.give_up(id, "its tab was discarded, or left ChatGPT");
        }
        if self.lasted(id, "silent", watched && silent, RETURN_WITHIN) {
            self.give_up(id, "its turn ended without an answer");
        }
        if self.lasted(id, "closable", closable, CLOSE_TAB_AFTER) {
            self.close_tab(id);
        }
        Some(())
    }
}

impl Chat {
    /// No one watches a worker's tab to press Run. When its conversation moves on past a reply
    /// that was held, it is told that those calls did not run.
    pub(super) fn decline_held(&mut self) -> Option<()> {
        self.worker()?;
        let message = self.thread.held.take()?.message;
        self.see(&message);
        self.push(Content::Results(message));
        Some(())
    }

    /// Says so if its requests did not carry the model or effort asked for.
    pub fn model_mismatch(&self) -> Option<String> {
        let launch = self
            .thread
            .launch
            .as_ref()
            .filter(|_| self.conversation.is_some())?;
        let pairs = [
            ("model", &launch.model, &self.thread.model),
            ("reasoning effort", &launch.effort, &self.thread.effort),
        ];
        let differences: Vec<_> = (pairs.into_iter())
            .filter(|(_, asked, carried)| asked.is_some() && asked != carried)
            .map(|(what, asked, carried)| {
                let (asked, carried) = (
                    asked.as_deref().unwrap_or_default(),
                    carried.as_deref().unwrap_or("none"),
                );
                format!(
                    "You asked for {what} {asked}, but its page sent {}.",
                    clip(carried, 80)
                )
            })
            .collect();
        (!differences.is_empty()).then(|| differences.join(" "))
    }

    pub fn unread_letters(&self) -> usize {
        let is_letter = |item: &&super::Item| {
            matches!(item.content, Content::Letter { .. } | Content::Queued(_))
        };
        self.outbox.iter().filter(is_letter).count()
    }
}

//! What the user can do to a chat, and the pauses that wait for them.

use std::path::PathBuf;

use tabhand_protocol::error::{Code, Error, Result};
use tabhand_protocol::identity::Identity;
use tabhand_protocol::wire::browser::AlertKind;
use tabhand_protocol::wire::ids::{BrowserId, ChatId, MessageId, TabId};
use tabhand_protocol::wire::page::Place;
use tabhand_protocol::wire::views::{Goal, Mode, Pause, PlanStep};

use super::{Chat, Content, Effect, Handoff, Launch, Role, Seat, World, not_armed};

#[derive(Clone, Debug)]
pub struct Arming {
    pub folder: PathBuf,
    pub mode: Mode,
    pub relay: bool,
}

/// A new chat in a tab of its own.
pub struct Start {
    pub arming: Arming,
    pub task: String,
    pub model: Option<String>,
    pub goal: Option<Goal>,
    /// `None`: the one last used.
    pub browser: Option<BrowserId>,
}

impl World {
    /// Arms what a tab shows, with a new tag.
    pub fn arm(&mut self, browser: &BrowserId, tab: TabId, arming: Arming) -> Result<ChatId> {
        let conversation = match self.page_in(browser, tab).map(|page| &page.state.place) {
            Some(Place::Chat { conversation }) => Some(conversation.clone()),
            Some(Place::New) => None,
            Some(Place::Other) | None => {
                return Err(Error::invalid(
                    "that tab shows no chat of yours. Open one, or reload the page.",
                ));
            }
        };
        match self.in_tab(browser, tab) {
            Some(old) if matches!(old.role, Role::Superseded { .. }) => {
                self.disarm(&old.id.clone())
            }
            Some(_) => {
                return Err(Error::new(
                    Code::Busy,
                    "this chat is armed already. Disarm it first.",
                ));
            }
            None => {}
        }
        let mut chat = self.new_chat(arming, Role::Prime);
        chat.conversation = conversation;
        chat.thread.seat = Seat {
            browser: Some(browser.clone()),
            tab: Some(tab),
            ..Seat::default()
        };
        Ok(self.insert(chat))
    }

    pub fn start(&mut self, start: Start) -> Result<ChatId> {
        self.check_text(&start.task)?;
        start
            .model
            .as_deref()
            .map(super::team::check_slug)
            .transpose()?;
        let mut chat = self.new_chat(start.arming, Role::Prime);
        chat.thread.launch = Some(Launch {
            model: start.model,
            effort: None,
        });
        chat.thread.seat.browser = start.browser;
        chat.push(Content::Task(start.task));
        let id = self.insert(chat);
        self.set_goal(&id, start.goal)?;
        Ok(id)
    }

    /// Ends the chat with its jobs and workers. A worker's prime is told.
    pub fn disarm(&mut self, id: &ChatId) {
        if self.get(id).is_some_and(|chat| chat.worker().is_some()) {
            self.effects.push(Effect::Interrupt {
                chat: id.clone(),
                stop: true,
            });
            self.retire(id, "the user disarmed it", false);
            return;
        }
        let repository = self
            .get(id)
            .map(|chat| chat.folder.clone())
            .unwrap_or_default();
        let members = self.ids_where(|chat| {
            chat.id == *id
                || chat.lead() == id
                || matches!(&chat.role, Role::Superseded { by } if by == id)
        });
        for member in members {
            if self
                .get(&member)
                .is_some_and(|chat| !chat.is_prime() && chat.lead() != &member)
            {
                self.close_tab(&member);
            }
            let tidy = self.remove(&member).and_then(|chat| {
                let worker = chat.worker()?;
                Some(Effect::Tidy {
                    worktree: worker.worktree.clone()?,
                    repository: repository.clone(),
                    written: worker.files.clone(),
                })
            });
            self.effects.push(Effect::Interrupt {
                chat: member,
                stop: true,
            });
            self.effects.extend(tidy);
        }
    }

    pub fn set_mode(&mut self, id: &ChatId, mode: Mode) -> Result<()> {
        let lead = self.known(id)?.lead().clone();
        if std::mem::replace(&mut self.edit(&lead).ok_or_else(not_armed)?.mode, mode) != mode {
            self.note(
                &lead,
                format!(
                    "The user changed this chat's mode to {}.",
                    serde_json::json!(mode)
                ),
            );
        }
        Ok(())
    }

    pub fn set_plan(&mut self, id: &ChatId, plan: Vec<PlanStep>) -> Result<()> {
        self.edit(id).ok_or_else(not_armed)?.work.plan = plan;
        Ok(())
    }

    /// A team waits with its lead.
    pub fn pause_of(&self, chat: &Chat) -> Option<Pause> {
        chat.pause.or_else(|| self.get(chat.lead())?.pause)
    }

    /// Most pauses only hold the outbox. These keep calls from running too.
    pub fn bars_calls(&self, id: &ChatId) -> bool {
        let pause = self.get(id).and_then(|chat| self.pause_of(chat));
        pause.is_some_and(bars_calls)
    }

    /// Pause or, with `stop`, Stop.
    pub fn pause(&mut self, id: &ChatId, stop: bool) -> Option<()> {
        self.edit(id)?.pause = Some(Pause::User);
        for member in self.ids_where(|chat| chat.id == *id || chat.lead() == id) {
            if stop {
                self.lose_jobs(&member, "the user stopped them", false);
            }
            self.effects.push(Effect::Interrupt { chat: member, stop });
        }
        Some(())
    }

    pub fn pause_all(&mut self) {
        for id in self.ids_where(Chat::is_prime) {
            self.pause(&id, true);
        }
    }

    /// The chat cannot go on. A prime waits for the user; any other chat's prime is told.
    pub(super) fn halt(&mut self, id: &ChatId, reason: Pause) -> Option<()> {
        let chat = self.get(id)?;
        if chat.lead() != id {
            return match reason {
                Pause::WrongChat => {
                    self.retire(id, "a message for it went to another conversation", true)
                }
                Pause::Deleted => self.retire(id, "its conversation was deleted", true),
                Pause::LoggedOut => self.give_up(id, "its tab is logged out of ChatGPT"),
                Pause::Corrections => self.give_up(id, "it went on writing malformed calls"),
                _ => self.give_up(id, "its page would not take a message"),
            };
        }
        // No other reason may let calls run again.
        let stricter = chat.pause.is_some_and(bars_calls) && reason != Pause::WrongChat;
        if stricter || chat.pause == Some(reason) {
            return None;
        }
        if chat.is_prime() && self.holder(chat).is_some() {
            self.effects.push(Effect::Alert {
                chat: id.clone(),
                kind: AlertKind::Halted,
            });
        }
        if reason == Pause::WrongChat {
            self.pause(id, false);
        }
        self.edit(id)?.pause = Some(reason);
        Some(())
    }

    /// Continue: for the whole team, and with a fresh allowance of messages.
    pub fn resume(&mut self, id: &ChatId) -> Option<()> {
        let lead = self.get(id)?.lead().clone();
        for member in self.team_of(&lead) {
            let chat = self.edit(&member)?;
            let was = chat.pause.take();
            (chat.thread.corrections, chat.work.auto_messages) = (0, 0);
            chat.warning = None;
            if let Some(goal) = &mut chat.work.goal {
                goal.stalls = 0;
                goal.checking |= matches!(was, Some(Pause::CheckFailed | Pause::NoProgress));
            }
        }
        Some(())
    }

    pub(super) fn user_wrote(&mut self, id: &ChatId) -> Option<()> {
        self.resume(id);
        self.give_way(id);
        self.woken_by_user(id)
    }

    /// Runs the calls of the reply that waits for a click.
    pub fn run_held(&mut self, id: &ChatId, message: &MessageId, caller: Identity) -> Result<()> {
        if self
            .known(id)?
            .thread
            .held
            .as_ref()
            .is_none_or(|held| held.message != *message)
        {
            return Err(Error::new(
                Code::NotFound,
                "that reply has run already, or is no longer the newest. Nothing ran.",
            ));
        }
        self.user_wrote(id);
        self.start_batch(id, message.clone(), caller, false)
            .ok_or_else(not_armed)
    }

    pub fn run_pasted(&mut self, id: &ChatId, message: &MessageId, caller: Identity) -> Result<()> {
        let chat = self.edit(id).ok_or_else(not_armed)?;
        if chat.thread.seen.contains(message) {
            return Err(Error::invalid(
                "that reply was pasted already, and does not run twice. Copy its results out.",
            ));
        }
        chat.thread.by_hand = true;
        chat.spend_turn();
        // The reply shows that the message before it arrived.
        self.skip(id).ok();
        self.user_wrote(id);
        self.start_batch(id, message.clone(), caller, true)
            .ok_or_else(not_armed)
    }

    fn unconfirmed(&self, id: &ChatId) -> Result<Vec<u64>> {
        let delivery = self
            .known(id)?
            .delivery
            .as_ref()
            .filter(|delivery| delivery.unconfirmed);
        let settled = || Error::new(Code::NotFound, "that message has been settled already.");
        Ok(delivery.ok_or_else(settled)?.items.clone())
    }

    pub fn resend(&mut self, id: &ChatId) -> Result<()> {
        self.unconfirmed(id)?;
        self.unsent(id);
        Ok(())
    }

    /// Drops an unconfirmed message. If it did arrive, its reply still runs.
    pub fn skip(&mut self, id: &ChatId) -> Result<()> {
        let items = self.unconfirmed(id)?;
        self.taken(id, &items);
        let chat = self.edit(id).ok_or_else(not_armed)?;
        chat.delivery = None;
        chat.thread
            .turn
            .iter_mut()
            .for_each(|turn| turn.answering = false);
        if chat.conversation.is_none() && !chat.thread.by_hand {
            self.disarm(id);
        }
        Ok(())
    }

    pub fn queue(&mut self, id: &ChatId, text: String) -> Result<()> {
        let chat = self.known(id)?;
        self.check_text(&text)?;
        self.check_room(chat, 1)?;
        chat.worker()
            .map(super::team::check_in_service)
            .transpose()?;
        self.edit(id)
            .ok_or_else(not_armed)?
            .push(Content::Queued(text));
        self.user_wrote(id);
        Ok(())
    }

    /// With no `text`, withdraws it.
    pub fn edit_queued(&mut self, id: &ChatId, item: u64, text: Option<String>) -> Result<()> {
        text.as_deref()
            .map(|text| self.check_text(text))
            .transpose()?;
        let chat = self.edit(id).ok_or_else(not_armed)?;
        let place = (chat.outbox.iter())
            .position(|queued| {
                queued.id == item
                    && matches!(queued.content, Content::Queued(_))
                    && !chat.is_claimed(queued)
            })
            .ok_or_else(|| {
                Error::new(
                    Code::NotFound,
                    "that message is being sent, or has been. Write a new one.",
                )
            })?;
        match text {
            Some(text) => chat.outbox[place].content = Content::Queued(text),
            None => {
                chat.outbox.remove(place);
                chat.check_when_idle();
            }
        }
        Ok(())
    }

    /// The chat's tab, page or model has failed it. Whoever waits for it is told.
    pub(super) fn give_up(&mut self, id: &ChatId, why: &str) -> Option<()> {
        let chat = self.get(id)?;
        match &chat.role {
            Role::Worker(_) if chat.conversation.is_some() => self.interrupt_worker(id, why),
            Role::Worker(_) | Role::Judge { .. } | Role::Successor { .. } => {
                self.retire(id, why, false)
            }
            Role::Prime if chat.conversation.is_none() && chat.delivery.is_none() => {
                self.disarm(id);
                Some(())
            }
            Role::Prime | Role::Superseded { .. } => None,
        }
    }

    /// The same, for good.
    pub(super) fn retire(&mut self, id: &ChatId, why: &str, lost: bool) -> Option<()> {
        match self.get(id)?.role.clone() {
            Role::Worker(_) => self.fail_worker(id, why, lost),
            Role::Judge { prime, round } => {
                self.disarm(id);
                self.checked(&prime, round, super::Verdict::Unknown)
            }
            Role::Successor { prime } => {
                let opening = Some(Handoff::Opening {
                    successor: id.clone(),
                });
                (self.get(&prime)?.work.handoff == opening).then(|| self.fail_handoff(&prime))?
            }
            Role::Prime | Role::Superseded { .. } => None,
        }
    }
}

fn bars_calls(pause: Pause) -> bool {
    matches!(pause, Pause::User | Pause::WrongChat)
}

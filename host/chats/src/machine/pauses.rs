//! Why a chat waits for the user, and how it goes on.

use super::effect::Effect;
use super::input::GoalVerdict;
use super::model::{Chat, Handoff, Role, Unfinished};
use super::world::World;
use tabhand_protocol::identity::Attested;
use tabhand_protocol::text::clip;
use tabhand_protocol::wire::browser::AlertKind;
use tabhand_protocol::wire::ids::{BrowserId, ChatId, ConversationId};
use tabhand_protocol::wire::page::Trouble;
use tabhand_protocol::wire::views::Pause;

pub(super) const MAX_NOTICE_CHARS: usize = 300;

impl World {
    /// A team waits with its lead.
    pub fn pause_of(&self, chat: &Chat) -> Option<Pause> {
        self.paused_one(chat)?.pause
    }

    /// The chat itself if it is paused, else its lead if that is. A pause that bars calls comes first.
    pub(super) fn paused_one<'a>(&'a self, chat: &'a Chat) -> Option<&'a Chat> {
        let paused = [Some(chat), self.get(chat.lead())].into_iter().flatten();
        (paused.filter(|chat| chat.pause.is_some()))
            .min_by_key(|chat| !chat.pause.is_some_and(bars_calls))
    }

    /// Most pauses only hold the outbox. Those of the user and of a stray message stop calls too.
    pub fn bars_calls(&self, id: &ChatId) -> bool {
        let pause = self.get(id).and_then(|chat| self.pause_of(chat));
        pause.is_some_and(bars_calls)
    }

    /// Pauses the chat for the user. With `stop`, it also ends the running calls and the jobs.
    pub(super) fn pause(&mut self, id: &ChatId, stop: bool) {
        let Ok(chat) = self.edit(id) else { return };
        (chat.pause, chat.notice) = (Some(Pause::User), None);
        for member in self.live_ids(|chat| chat.id == *id || chat.lead() == id) {
            if stop {
                self.lose_jobs(&member, "the user stopped them", false);
            }
            self.effects.push(Effect::Interrupt { chat: member, stop });
        }
    }

    pub(super) fn stop_all(&mut self) {
        for id in self.all_ids(|chat| chat.is_prime()) {
            self.pause(&id, true);
        }
    }

    pub(super) fn trouble_seen(
        &mut self,
        page: &Attested,
        conversation: Option<&ConversationId>,
        trouble: Trouble,
        notice: Option<String>,
    ) {
        let chat = match conversation {
            Some(conversation) => self.armed_in(conversation).ok(),
            None => (self.live_ids(|chat| chat.is_leased_to(page.browser(), page.tab()))).pop(),
        };
        // A spent allowance ends the turn in which it is met, whether or not the stream says so.
        if trouble == Trouble::Allowance
            && let Some(chat) = chat.as_ref().and_then(|id| self.edit(id).ok())
            && chat.awaits_reply()
        {
            chat.end_turn();
            chat.thread.unfinished = Some(Unfinished::Failed);
        }
        self.troubled(page.browser(), chat, trouble, notice);
    }

    pub(super) fn troubled(
        &mut self,
        browser: &BrowserId,
        chat: Option<ChatId>,
        trouble: Trouble,
        notice: Option<String>,
    ) {
        let in_browser = |chat: &Chat| chat.thread.lease.browser.as_ref() == Some(browser);
        let (reason, mut halted) = match trouble {
            Trouble::TooLong => return,
            Trouble::ChatFull => return chat.iter().for_each(|id| self.chat_full(id)),
            Trouble::Deleted => (Pause::Deleted, Vec::new()),
            Trouble::LoggedOut => (Pause::LoggedOut, Vec::new()),
            Trouble::WorkMode => (Pause::WorkMode, Vec::new()),
            Trouble::Allowance => (Pause::Allowance, Vec::new()),
            // These two are about the account, and so about every chat of its browser.
            Trouble::RateLimit => (Pause::RateLimit, self.all_ids(in_browser)),
            Trouble::SafetyBlock => (Pause::SafetyBlock, self.all_ids(in_browser)),
        };
        halted.extend(chat);
        for id in halted {
            self.halt_with_notice(&id, reason, notice.clone());
        }
    }

    pub(super) fn halt(&mut self, id: &ChatId, reason: Pause) {
        self.halt_with_notice(id, reason, None);
    }

    /// The chat cannot go on. A prime waits for the user. So does a whole team that has met a limit,
    /// and a worker whose fault only the user can judge. Of any other fault, the prime is told.
    pub(super) fn halt_with_notice(&mut self, id: &ChatId, reason: Pause, notice: Option<String>) {
        let Some(chat) = self.get(id) else { return };
        let (lead, is_worker) = (chat.lead().clone(), chat.worker().is_some());
        if lead == *id {
            return self.wait_for_user(id, reason, notice);
        }
        match reason {
            Pause::RateLimit | Pause::SafetyBlock | Pause::Allowance | Pause::SendDisabled => {
                self.wait_for_user(&lead, reason, notice);
            }
            Pause::WrongLevel | Pause::TwoAnswers if is_worker => {
                self.wait_for_user(id, reason, notice)
            }
            Pause::WrongChat => {
                self.retire(id, "a message for it went to another conversation", true)
            }
            Pause::Deleted => self.retire(id, "its conversation was deleted", true),
            Pause::LoggedOut => self.give_up(id, "its tab is logged out of ChatGPT"),
            Pause::Corrections => self.give_up(id, "it went on writing malformed calls"),
            Pause::OffersWork => self.give_up(id, "it only offered to go on in Work mode"),
            Pause::WorkMode => self.give_up(id, "its page is in Work mode"),
            Pause::TurnFailed | Pause::TwoAnswers => {
                self.give_up(id, "its turn ended without an answer")
            }
            _ => self.give_up(id, "its page would not take a message"),
        }
    }

    fn wait_for_user(&mut self, id: &ChatId, reason: Pause, notice: Option<String>) {
        let Some(chat) = self.get(id) else { return };
        let is_kept = chat.pause.is_some_and(|pause| match reason {
            Pause::WrongChat => pause == reason,
            // A turn fails for a cause, and that cause says more.
            Pause::TurnFailed => true,
            // No other reason may let calls run again, or end a limit's pause by itself.
            Pause::OffersWork | Pause::TwoAnswers => pause != Pause::TurnFailed,
            _ => pause == reason || bars_calls(pause),
        });
        if is_kept {
            return;
        }
        if chat.is_shown() && self.leaseholder(chat).is_some() {
            self.effects.push(Effect::Alert {
                chat: id.clone(),
                kind: AlertKind::Halted,
            });
        }
        if reason == Pause::WrongChat {
            self.pause(id, false);
        }
        if let Ok(chat) = self.edit(id) {
            chat.pause = Some(reason);
            chat.notice = notice.map(|notice| clip(&notice, MAX_NOTICE_CHARS));
        }
    }

    /// Continue lets the whole team go on, with a fresh allowance of messages. A worker that waits
    /// for the user's judgement goes on only when it is the chat that they continue.
    pub(super) fn resume(&mut self, id: &ChatId) {
        let Some(lead) = self.get(id).map(|chat| chat.lead().clone()) else {
            return;
        };
        for member in self.team_of(&lead) {
            let Ok(chat) = self.edit(&member) else {
                continue;
            };
            let awaits_judgement =
                matches!(chat.pause, Some(Pause::WrongLevel | Pause::TwoAnswers));
            if awaits_judgement && member != *id && member != lead {
                continue;
            }
            let was = chat.pause.take();
            chat.thread.level_accepted |= was == Some(Pause::WrongLevel);
            (chat.thread.corrections, chat.work.auto_messages) = (0, 0);
            (chat.notice, chat.warning, chat.thread.switched) = (None, None, None);
            if let Some(goal) = &mut chat.work.goal {
                goal.stalls = 0;
                goal.checking |= matches!(was, Some(Pause::CheckFailed | Pause::NoProgress));
            }
            if chat.is_shown() && chat.is_awake() {
                chat.carry_on();
            }
        }
    }

    pub(super) fn user_wrote(&mut self, id: &ChatId) {
        self.resume(id);
        self.give_way(id);
        self.wake_for_user(id);
    }

    /// The chat's tab, page or model has failed it, and whoever waits for it is told. A worker that
    /// has a conversation can be woken again.
    pub(super) fn give_up(&mut self, id: &ChatId, why: &str) {
        let Some(chat) = self.get(id) else { return };
        match &chat.role {
            Role::Worker(_) if chat.conversation.is_some() => self.interrupt_worker(id, why),
            Role::Worker(_) | Role::Judge { .. } | Role::Successor { .. } => {
                self.retire(id, why, false)
            }
            Role::Prime if chat.conversation.is_none() && chat.delivery.is_none() => {
                self.disarm(id)
            }
            Role::Prime | Role::Superseded { .. } => {}
        }
    }

    /// Ends a member of a team permanently. Unlike after `give_up`, it cannot be woken. `lost` says
    /// that its binding to a conversation is gone or contradicted.
    pub(super) fn retire(&mut self, id: &ChatId, why: &str, lost: bool) {
        match self.get(id).map(|chat| chat.role.clone()) {
            Some(Role::Worker(_)) => self.fail_worker(id, why, lost),
            Some(Role::Judge { prime, round }) => {
                self.disarm(id);
                // The prime may have moved on, and then it needs no verdict.
                let _ = self.checked(&prime, round, GoalVerdict::Unknown);
            }
            Some(Role::Successor { prime }) => {
                let opening = Some(Handoff::Opening {
                    successor: id.clone(),
                });
                if self
                    .get(&prime)
                    .is_some_and(|chat| chat.work.handoff == opening)
                {
                    self.fail_handoff(&prime);
                }
            }
            Some(Role::Prime | Role::Superseded { .. }) | None => {}
        }
    }
}

fn bars_calls(pause: Pause) -> bool {
    matches!(pause, Pause::User | Pause::WrongChat)
}

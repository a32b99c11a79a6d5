//! Arming and disarming, and what the user decides about an armed chat.

use super::effect::Effect;
use super::input::{Arming, Start};
use super::model::{Chat, Content, Launch, Lease, Role};
use super::team::check_slug;
use super::world::World;
use tabhand_protocol::cause::Cause;
use tabhand_protocol::error::{Code, Error, Result};
use tabhand_protocol::wire::ids::{BrowserId, ChatId, TabId};
use tabhand_protocol::wire::page::Place;
use tabhand_protocol::wire::views::Mode;

impl World {
    /// Arms what a tab shows, with a new tag.
    pub(super) fn arm(
        &mut self,
        browser: &BrowserId,
        tab: TabId,
        arming: Arming,
    ) -> Result<ChatId> {
        let conversation = match self.page_in(browser, tab).map(|page| &page.state.place) {
            Some(Place::Chat { conversation }) => Some(conversation.clone()),
            Some(Place::New) => None,
            Some(Place::Other) | None => {
                return Err(Error::invalid(
                    "that tab shows no chat of yours. Open one, or reload the page.",
                )
                .because(Cause::NoChatInTab));
            }
        };
        match self.in_tab(browser, tab) {
            Some(old) if matches!(old.role, Role::Superseded { .. }) => {
                self.disarm(&old.id.clone())
            }
            Some(_) => {
                return Err(
                    Error::new(Code::Busy, "this chat is armed already. Disarm it first.")
                        .because(Cause::ArmedAlready),
                );
            }
            None => {}
        }
        let mut chat = self.new_chat(arming, Role::Prime);
        chat.conversation = conversation;
        chat.thread.lease = Lease {
            browser: Some(browser.clone()),
            tab: Some(tab),
            ..Lease::default()
        };
        Ok(self.roster.insert(chat))
    }

    pub(super) fn start(&mut self, start: Start) -> Result<ChatId> {
        let mut chat = self.new_chat(start.arming, Role::Prime);
        self.check_text(&chat, &start.task)?;
        start.model.as_deref().map(check_slug).transpose()?;
        chat.thread.launch = Some(Launch {
            model: start.model,
            effort: start.effort,
        });
        chat.thread.lease.browser = start.browser;
        chat.push(Content::Task(start.task));
        let id = self.roster.insert(chat);
        self.attach(&id, start.pictures)?;
        self.set_goal(&id, start.goal)?;
        Ok(id)
    }

    /// Ends the chat with its jobs and workers. A worker's prime is told.
    pub(super) fn disarm(&mut self, id: &ChatId) {
        let Some(chat) = self.get(id) else { return };
        if chat.worker().is_some() {
            self.effects.push(Effect::Interrupt {
                chat: id.clone(),
                stop: true,
            });
            return self.retire(id, "the user disarmed it", false);
        }
        let repository = chat.folder.clone();
        let belongs = |chat: &Chat| {
            chat.lead() == id || matches!(&chat.role, Role::Superseded { by } if by == id)
        };
        let members = if chat.is_prime() {
            self.all_ids(belongs)
        } else {
            vec![id.clone()]
        };
        for member in members {
            if self.get(&member).is_some_and(|chat| *chat.lead() != member) {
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

    pub(super) fn forget_words(&mut self, id: &ChatId) -> Result<()> {
        let workers = self.workers_of(id).into_iter();
        let workers: Vec<_> = workers.map(|(chat, _)| chat.id.clone()).collect();
        for member in workers.iter().chain([id]) {
            let chat = self.edit(member)?;
            chat.work.requests.clear();
            chat.thread.hand_work.copied_text = None;
            if let Role::Worker(worker) = &mut chat.role {
                worker.report = None;
            }
        }
        Ok(())
    }

    pub(super) fn set_mode(&mut self, id: &ChatId, mode: Mode) -> Result<()> {
        let lead = self.known(id)?.lead().clone();
        let lead = self.edit(&lead)?;
        if std::mem::replace(&mut lead.mode, mode) != mode {
            let mode = serde_json::json!(mode);
            lead.note(&format!("The user changed this chat's mode to {mode}."));
        }
        Ok(())
    }

    fn unconfirmed_items(&self, id: &ChatId) -> Result<Vec<u64>> {
        let delivery = (self.known(id)?.delivery.as_ref()).filter(|delivery| delivery.unconfirmed);
        let settled = || {
            Error::new(Code::NotFound, "that message has been settled already.")
                .because(Cause::Settled)
        };
        Ok(delivery.ok_or_else(settled)?.items.clone())
    }

    pub(super) fn resend(&mut self, id: &ChatId) -> Result<()> {
        self.unconfirmed_items(id)?;
        self.unsent(id);
        Ok(())
    }

    /// Drops an unconfirmed message. If it did arrive, its reply still runs.
    pub(super) fn skip(&mut self, id: &ChatId) -> Result<()> {
        let items = self.unconfirmed_items(id)?;
        let chat = self.edit(id)?;
        chat.drop_items(&items);
        chat.abandon_delivery();
        chat.end_turn();
        if chat.conversation.is_none() && !chat.thread.by_hand {
            self.disarm(id);
        }
        Ok(())
    }
}

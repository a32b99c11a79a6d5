//! What the world looks like to the user, and to one call.

use tabhand_files::slashed;

use super::model::{Chat, Content, Handoff, Role, Worker};
use super::pauses::MAX_NOTICE_CHARS;
use super::world::World;
use crate::Armed;
use tabhand_protocol::error::{Code, Error, Result};
use tabhand_protocol::identity::{Attested, Identity};
use tabhand_protocol::text::clip;
use tabhand_protocol::wire::browser::{ArmedTab, Standing};
use tabhand_protocol::wire::ids::BrowserId;
use tabhand_protocol::wire::page::Obstacle;
use tabhand_protocol::wire::views::{
    Access, Activity, ChatView, Mode, Pause, QueuedMessage, WorkerState, WorkerView,
};

impl World {
    /// The armed chat behind a call, or why that chat may not call now.
    pub fn armed(&self, caller: &Identity) -> Result<Option<Armed>> {
        let chat = match caller {
            Identity::Conversation(conversation) => self.in_conversation(conversation),
            Identity::Vouched(chat) => self.get(chat),
            Identity::Unproven(_) => None,
        };
        let Some(chat) = chat else {
            return Ok(None);
        };
        match (&chat.role, &chat.work.handoff) {
            (Role::Worker(worker), _) => super::team::check_in_service(worker)?,
            (Role::Superseded { .. }, _) => {
                let message = "this work has moved to a new chat, so nothing ran. Make no more calls here; tell the user.";
                return Err(Error::new(Code::ConversationSuperseded, message));
            }
            (_, None) => {}
            (_, Some(Handoff::Draining)) if !chat.batches.is_empty() => {}
            (_, Some(_)) => {
                let message = "this chat is handing its work to a new one, so nothing ran. Make no calls: write the hand-off brief if you were asked for it, else end your turn.";
                return Err(Error::new(Code::CompactionInProgress, message));
            }
        }
        self.as_armed(chat).map(Some)
    }

    pub fn as_armed(&self, chat: &Chat) -> Result<Armed> {
        let lead = self.known(chat.lead())?;
        Ok(Armed {
            id: chat.id.clone(),
            conversation: chat.conversation.clone(),
            folder: lead.folder.clone(),
            mode: if matches!(chat.role, Role::Judge { .. }) {
                Mode::ReadOnly
            } else {
                lead.mode
            },
            worktree: chat.worker().and_then(|worker| worker.worktree.clone()),
            worker: chat
                .worker()
                .map(|worker| (worker.prime.clone(), worker.name())),
        })
    }

    /// The strictest mode of the armed chats that are answering, or could be with no word of it yet.
    pub fn answering_mode(&self) -> Option<Mode> {
        let is_sending = |chat: &Chat| {
            self.is_paired(chat) && chat.delivery.as_ref().is_some_and(|sent| !sent.unconfirmed)
        };
        self.live_chats()
            .filter(|chat| chat.is_answering() || is_sending(chat) || self.is_out_of_sight(chat))
            .filter_map(|chat| Some(self.as_armed(chat).ok()?.mode))
            .min()
    }

    /// The documents that show an armed chat, each with that chat's mode.
    pub fn armed_pages(&self) -> Vec<(Attested, Mode)> {
        let with_mode = |page: &Attested| {
            let chat = self.in_tab(page.browser(), page.tab());
            let chat = chat.filter(|chat| chat.is_shown())?;
            Some((page.clone(), self.as_armed(chat).ok()?.mode))
        };
        let pages = self.pages.iter();
        pages.filter_map(|page| with_mode(&page.id)).collect()
    }

    pub fn activity(&self, chat: &Chat) -> Activity {
        let page = self.leaseholder(chat);
        let waits =
            self.has_news(chat) && !self.follow_up_lingers(chat) && !self.reports_linger(chat);
        let broken_send = page
            .and_then(|page| page.state.obstacle)
            .filter(|obstacle| {
                matches!(
                    obstacle,
                    Obstacle::NoSend | Obstacle::SendDisabled | Obstacle::WorkMode
                )
            });
        if let Some(reason) = self.pause_of(chat) {
            return Activity::Paused { reason };
        }
        match &chat.delivery {
            Some(delivery) if delivery.unconfirmed => Activity::Unconfirmed,
            _ if chat.work.handoff.is_some() => Activity::Compacting,
            _ if !chat.batches.is_empty() => Activity::Running,
            _ if chat.is_answering() => Activity::Answering,
            _ if let Some(obstacle) = broken_send => Activity::Blocked { obstacle },
            Some(delivery) if !delivery.rides_along => Activity::Sending,
            None if self.waits_for_edit(chat) => Activity::Blocked {
                obstacle: Obstacle::Editing,
            },
            None if waits && page.is_none() && chat.conversation.is_some() => Activity::NoTab,
            None if waits => match page
                .and_then(|page| page.state.obstacle)
                .or(chat.in_hand.blocked)
            {
                Some(obstacle) => Activity::Blocked { obstacle },
                None => Activity::Sending,
            },
            _ if chat.work.goal.as_ref().is_some_and(|goal| goal.checking)
                && !self.has_more_coming(chat) =>
            {
                Activity::Checking
            }
            _ if chat.relay && chat.thread.primed_at.is_none() && chat.is_prime() => {
                Activity::Ready
            }
            _ => Activity::Idle,
        }
    }

    /// The activity as the user is told it. A worker that is not at work does not wait for the
    /// user's next message, and its prime's pause is nothing to it.
    fn shown_activity(&self, chat: &Chat) -> Activity {
        use WorkerState::{Failed, Finished, Invited, Sleeping, Waking};
        let activity = self.activity(chat);
        let Some(state) = chat.worker().map(|worker| worker.state) else {
            return activity;
        };
        let says_less = match (state, &activity) {
            (Finished | Failed, _) | (_, Activity::Idle) => true,
            (Sleeping, Activity::Paused { .. }) => chat.pause.is_none(),
            (Invited | Waking, Activity::Sending | Activity::NoTab) => true,
            (Invited | Waking, Activity::Blocked { obstacle }) => !is_fault(*obstacle),
            _ => false,
        };
        if says_less {
            Activity::Worker { state }
        } else {
            activity
        }
    }

    /// The machine knows nothing of approvals and approved folders, so the daemon adds those.
    pub fn view(&self, chat: &Chat) -> ChatView {
        let (lead, page) = (
            self.get(chat.lead()).unwrap_or(chat),
            self.leaseholder(chat),
        );
        let queued = chat.outbox.iter().filter_map(|item| match &item.content {
            Content::Queued(text) if !chat.is_claimed(item) => Some(QueuedMessage {
                id: item.id,
                text: text.clone(),
                editing: item.editing,
            }),
            _ => None,
        });
        let worktree = chat.worker().and_then(|worker| worker.worktree.as_ref());
        ChatView {
            id: chat.id.clone(),
            conversation: chat.conversation.clone(),
            title: chat.title(),
            folder: slashed(worktree.map_or(&lead.folder, |tree| &tree.folder)),
            mode: lead.mode,
            access: Access::default(),
            relay: chat.relay,
            activity: self.shown_activity(chat),
            compacting: chat.work.handoff.is_some(),
            browser: page.map(|page| page.id.browser().clone()),
            tab: page.map(|page| page.id.tab()),
            troubled: troubles_user_itself(chat) && self.needs_user(chat),
            can_read: page.is_some_and(|page| page.state.can_read),
            can_send: page.is_some_and(|page| {
                !page
                    .state
                    .obstacle
                    .or(chat.in_hand.blocked)
                    .is_some_and(is_fault)
            }),
            fallbacks: page.is_some_and(|page| page.state.fallbacks),
            notice: (self
                .paused_one(chat)
                .and_then(|paused| paused.notice.as_deref()))
            .or(page.and_then(|page| page.state.notice.as_deref()))
            .map(|notice| clip(notice, MAX_NOTICE_CHARS)),
            switched: chat.thread.switched.clone(),
            held: chat.thread.held.clone(),
            warning: chat.warning,
            reminder: chat.in_hand.reminder.filter(|_| !chat.is_answering()),
            plan: chat.work.plan.clone(),
            queued: queued.collect(),
            goal: chat
                .work
                .goal
                .as_ref()
                .map(|progress| progress.goal.clone()),
            context_tokens: chat.thread.tokens,
            context_window: self.sizes(chat).window,
            messages_sent: lead.work.messages_sent,
            auto_messages: lead.work.auto_messages,
            prime: chat.worker().map(|worker| worker.prime.clone()),
            workers: self
                .workers_of(&chat.id)
                .into_iter()
                .map(|(chat, worker)| self.worker_view(chat, worker))
                .collect(),
        }
    }

    /// The chats that are live or have a message waiting, and the number of the others.
    pub fn listed(&self) -> (Vec<ChatView>, usize) {
        let waiting = self
            .roster
            .waiting()
            .keys()
            .flat_map(|lead| self.roster.team(lead));
        let listed = self
            .live_chats()
            .chain(waiting)
            .filter(|chat| chat.is_shown());
        let is_counted =
            |chat: &&Chat| chat.is_prime() && !self.roster.waiting().contains_key(&chat.id);
        let views = listed.map(|chat| self.view(chat)).collect();
        (views, self.roster.closed().filter(is_counted).count())
    }

    fn worker_view(&self, chat: &Chat, worker: &Worker) -> WorkerView {
        WorkerView {
            chat: chat.id.clone(),
            id: worker.name(),
            label: worker.label.clone(),
            state: worker.state,
            activity: self.shown_activity(chat),
            model: chat.thread.model.clone(),
            reasoning_effort: chat.thread.effort.clone(),
            report: worker.report.clone(),
            branch: worker.worktree.as_ref().map(|tree| tree.branch.clone()),
            conversation: chat.conversation.clone(),
            tab: self.leaseholder(chat).map(|page| page.id.tab()),
        }
    }

    /// The standing of each paired browser. Its count of approvals is left to fill in.
    pub fn standings(&self) -> impl Iterator<Item = (&BrowserId, Standing)> {
        self.browsers.iter().map(|browser| {
            let tabs = self.tabs_of(browser).into_iter().filter_map(|tab| {
                let chat = self.in_tab(browser, tab).filter(|chat| chat.is_shown())?;
                Some(ArmedTab {
                    tab,
                    chat: chat.id.clone(),
                    tag: chat.tag.clone(),
                    addition_due: self.addition_is_due(chat),
                    mention_app: chat.needs_app(),
                    title_due: chat.thread.title.is_none(),
                })
            });
            let here = self.live_chats().filter(|chat| {
                troubles_user_itself(chat) && chat.thread.lease.browser.as_ref() == Some(browser)
            });
            let closed = (self.roster.waiting().values())
                .filter(|chat| chat.troubles.as_ref() == Some(browser));
            let (mut troubled, mut causes) = (closed.count(), Vec::new());
            for activity in here
                .filter(|chat| self.needs_user(chat))
                .map(|chat| self.activity(chat))
            {
                troubled += 1;
                if !causes.contains(&activity) {
                    causes.push(activity);
                }
            }
            (
                browser,
                Standing {
                    tabs: tabs.collect(),
                    approvals: 0,
                    troubled,
                    causes,
                },
            )
        })
    }

    pub(super) fn needs_user(&self, chat: &Chat) -> bool {
        let page = self.leaseholder(chat);
        match self.activity(chat) {
            Activity::Unconfirmed | Activity::NoTab => true,
            Activity::Blocked { obstacle } => is_fault(obstacle),
            // A rate limit halts chats that were closed long ago; those are no one's trouble.
            Activity::Paused { reason } => {
                reason != Pause::User && (page.is_some() || self.has_news(chat))
            }
            _ => page.is_some_and(|page| {
                !page.state.can_read
                    || chat.thread.held.is_some()
                    || chat.warning.is_some()
                    || chat.thread.switched.is_some()
            }),
        }
    }
}

/// A worker turns to the user only when it is paused. Its other faults are its prime's to deal with.
fn troubles_user_itself(chat: &Chat) -> bool {
    chat.is_prime() || (chat.worker().is_some() && chat.is_awake() && chat.pause.is_some())
}

/// Whether the obstacle needs the user, as opposed to being a wait that ends by itself.
pub(super) fn is_fault(obstacle: Obstacle) -> bool {
    matches!(
        obstacle,
        Obstacle::NoEditor
            | Obstacle::ReadBack
            | Obstacle::NoSend
            | Obstacle::SendDisabled
            | Obstacle::WorkMode
            | Obstacle::LoggedOut
            | Obstacle::Upload
    )
}

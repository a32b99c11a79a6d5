//! Completes the chat machine's view of a chat with what the machine does not know: the approvals
//! that wait, and the rights that the chat really has. Every view that leaves the daemon is made so.

use std::sync::Arc;

use tabhand_chats::machine::World;
use tabhand_protocol::config::Config;
use tabhand_protocol::wire::ids::ChatId;
use tabhand_protocol::wire::views::{
    Access, Activity, ApprovalView, AskKind, ChatView, Limit, Mode, Remembered, Rule, UnaskedKind,
};

use crate::daemon::Daemon;
use crate::folders::{self, Folder};
use crate::store;

/// It is gathered before the chats are locked. What cannot be read is left out, since a chat must
/// still be shown while the config is broken or the store fails.
pub(super) struct Circumstances {
    pub approvals: Vec<ApprovalView>,
    config: Option<Arc<Config>>,
    folders: Option<Vec<Folder>>,
    remembered: Vec<Remembered>,
}

impl Circumstances {
    pub fn of(daemon: &Daemon) -> Self {
        Self {
            approvals: daemon.approvals.pending(),
            config: daemon.config.load().ok(),
            folders: daemon.store.approved_folders().ok(),
            remembered: daemon.store.read(store::approvals::all).unwrap_or_default(),
        }
    }

    pub fn complete(&self, world: &World, mut view: ChatView) -> ChatView {
        self.note_approval(&view.id, &mut view.activity);
        for worker in &mut view.workers {
            self.note_approval(&worker.chat, &mut worker.activity);
        }
        if let Some(lead) = world.get(view.prime.as_ref().unwrap_or(&view.id)) {
            let limit = self.limit(&lead.folder, lead.mode);
            let mut unasked = self.unasked(&lead.id, lead.mode);
            // Each limit bars commands, whatever the user has answered before.
            if limit.is_some() {
                unasked.retain(|each| !matches!(each.kind, AskKind::Command | AskKind::Input));
            }
            view.access = Access { limit, unasked };
        }
        view
    }

    /// A prime answers for its workers. An activity that has buttons of its own is not hidden.
    fn note_approval(&self, chat: &ChatId, activity: &mut Activity) {
        let is_asked = (self.approvals.iter())
            .any(|approval| [&approval.chat, &approval.asker].contains(&&Some(chat.clone())));
        let has_buttons = matches!(
            activity,
            Activity::Paused { .. } | Activity::Unconfirmed | Activity::Blocked { .. }
        );
        if is_asked && !has_buttons {
            *activity = Activity::Approval;
        }
    }

    fn limit(&self, folder: &std::path::Path, mode: Mode) -> Option<Limit> {
        let Some(holder) = folders::holding(self.folders.as_ref()?, folder) else {
            return Some(Limit::FolderRevoked);
        };
        let config = self.config.as_ref().filter(|_| mode != Mode::ReadOnly)?;
        let limits = [
            (config.read_only, Limit::ReadOnly),
            (holder.read_only, Limit::FolderReadOnly),
            (!config.capabilities.command, Limit::NoCommands),
        ];
        (limits.into_iter()).find_map(|(holds, limit)| holds.then_some(limit))
    }

    fn unasked(&self, lead: &ChatId, mode: Mode) -> Vec<UnaskedKind> {
        let would_ask = |kind| match mode {
            Mode::ReadOnly => kind == AskKind::Screen,
            Mode::Ask => true,
            Mode::Sandboxed => kind != AskKind::Command,
            Mode::Auto => false,
        };
        let of_chat = |remembered: &Remembered| match &remembered.rule {
            Rule::Kind { chat, kind } if chat == lead && would_ask(*kind) => {
                let (id, kind) = (remembered.id, *kind);
                Some(UnaskedKind { id, kind })
            }
            _ => None,
        };
        self.remembered.iter().filter_map(of_chat).collect()
    }
}

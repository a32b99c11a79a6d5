//! What the dispatcher hands a tool.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use tabhand_desktop::Desktop;
use tabhand_files::{Scope, Seen};
use tabhand_protocol::cause::Cause;
use tabhand_protocol::error::{Code, Error, Result};
use tabhand_protocol::text::clip;
use tabhand_shell::PatchCommand;
use tokio_util::sync::CancellationToken;

use super::Catalogue;
use super::files::Scopes;
use super::project::{BareFolders, Told};
use crate::services::approvals::{Approvals, Need};
use crate::services::changes::{Changes, Watch};
use crate::services::chats::Chats;
use crate::services::identity::Caller;
use crate::services::jobs::Jobs;
use crate::services::mascot::Mascots;
use crate::services::policy::{Owner, Policy, Rights};
use crate::services::secrets::{Masking, Secrets};
use crate::services::terms::Terms;
use crate::services::worktrees::Worktrees;
use crate::store::changes::Origin;
use crate::store::changes::watched::WatchedCall;

/// As much of a command as `tabhand diff` shows above its change.
const MAX_WATCHED_COMMAND_CHARS: usize = 300;

/// The services that tools use. The store, the browsers, the record and the means to prove a
/// caller are not among them.
pub struct ToolServices {
    pub approvals: Arc<Approvals>,
    pub bare_folders: BareFolders,
    pub catalogue: Arc<Catalogue>,
    pub changes: Arc<Changes>,
    pub chats: Arc<Chats>,
    pub desktop: Arc<Desktop>,
    pub jobs: Arc<Jobs>,
    pub mascots: Arc<Mascots>,
    pub patch_command: PatchCommand,
    pub policy: Arc<Policy>,
    pub scopes: Arc<Scopes>,
    pub secrets: Arc<Secrets>,
    pub seen: Arc<Seen<Owner>>,
    pub told: Told,
    pub worktrees: Arc<Worktrees>,
    /// Cancelled when the daemon begins to exit.
    pub stopping: CancellationToken,
}

#[derive(Clone)]
pub struct Context {
    pub services: Arc<ToolServices>,
    /// The caller's rights as they were when the call began.
    pub rights: Rights,
    pub terms: Terms,
    /// The other projects that the call tried to read, and has no leave to.
    pub(super) refused_projects: Arc<Mutex<BTreeSet<PathBuf>>>,
    /// The scope in which the call has read, which takes as long to make again as a small read.
    pub(super) read_scope: Arc<OnceLock<Scope>>,
    caller: Caller,
}

impl Context {
    pub(super) fn new(services: Arc<ToolServices>, caller: Caller, terms: Terms) -> Result<Self> {
        let rights = services.policy.rights(&caller)?;
        if terms.chat.is_some() && terms.chat.as_ref() != rights.chat.as_ref().map(|chat| &chat.id)
        {
            return Err(Self::cancelled());
        }
        Ok(Self {
            services,
            rights,
            terms,
            refused_projects: Arc::default(),
            read_scope: Arc::default(),
            caller,
        })
    }

    /// The same call, with the caller's rights as they are now.
    pub(super) fn renewed(self) -> Result<Self> {
        Self::new(self.services, self.caller, self.terms)
    }

    pub fn masking(&self) -> Masking {
        self.services.secrets.masking(&self.rights.config)
    }

    /// For a tool that runs long enough for the user to change their mind.
    pub fn current_rights(&self) -> Result<Rights> {
        self.services.policy.rights(&self.caller)
    }

    /// For an armed chat, takes the checkpoint that precedes a command or a plugin call.
    pub async fn watch(&self, tool: &str, command: Option<&str>) -> Result<Option<Watch>> {
        let (Some(chat), Ok(folder)) = (&self.rights.chat, self.rights.workspace()) else {
            return Ok(None);
        };
        let call = WatchedCall {
            origin: Origin {
                chat: Some(chat.id.clone()),
                turn: self.terms.message.clone(),
                tool: tool.to_owned(),
                folder: Some(tabhand_files::slashed(folder)),
            },
            command: command.map(|command| clip(command, MAX_WATCHED_COMMAND_CHARS)),
            hidden: self.rights.config.hidden_patterns(),
        };
        let watch = self.services.changes.checkpoints.watch(folder, chat, call);
        let watch = self.terms.cancel.run_until_cancelled(watch).await;
        watch.ok_or_else(Self::cancelled)?.map(Some)
    }

    /// Those of `needs` that the user has not allowed yet.
    pub fn unanswered(&self, mut needs: Vec<Need>) -> Result<Vec<Need>> {
        needs.retain(|need| {
            !self
                .terms
                .granted
                .iter()
                .any(|granted| granted.covers(need))
        });
        self.services.approvals.unanswered(&self.rights, needs)
    }

    /// Gets the user's word for `needs`, then takes the caller's rights afresh. Returns `false` if
    /// a file or the mode changed meanwhile: then the needs must be worked out and asked again.
    pub(super) async fn obtain(&mut self, needs: Vec<Need>) -> Result<bool> {
        let asked = self.unanswered(needs.clone())?;
        self.permit(asked.clone()).await?;
        let stands = asked.iter().all(Need::is_current);
        if stands {
            self.terms.granted.extend(needs);
        }
        // The user may have revoked something while the card waited.
        self.terms.chat = self.rights.chat.as_ref().map(|chat| chat.id.clone());
        let mode = self.rights.mode;
        *self = self.clone().renewed()?;
        Ok(stands && self.rights.mode == mode)
    }

    /// Asks the user about those of `needs` that they have not allowed yet.
    pub async fn permit(&self, needs: Vec<Need>) -> Result<()> {
        let needs = self.unanswered(needs)?;
        if needs.is_empty() {
            return Ok(());
        }
        tokio::select! {
            answer = self.services.approvals.ask(&self.rights, &needs, &self.terms.places) => answer,
            () = self.terms.cancel.cancelled() => Err(Self::cancelled()),
            () = self.terms.withdraw.cancelled() => Err(Self::cancelled()),
            () = self.terms.expired() => Err(Error::new(
                Code::ApprovalDenied,
                "the user did not approve in time, so nothing ran. Ask them to watch for the approval, then call again.",
            ).because(Cause::NotApprovedInTime)),
        }
    }

    pub fn cancelled() -> Error {
        Error::new(
            Code::Cancelled,
            "the call was stopped before it ran. Wait for the user.",
        )
    }
}

//! The terms on which a call runs: its deadline, its budget, and what can end it.

use std::sync::Arc;

use parking_lot::Mutex;
use tabhand_protocol::wire::ids::{ChatId, MessageId};
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::approvals::{CallPlaces, Need};

/// Takes reports of how far a call has come.
pub type Progress = tokio::sync::mpsc::Sender<rmcp::model::ProgressNotificationParam>;

/// All that differs between routes.
#[derive(Clone, Debug, Default)]
pub struct Terms {
    /// When the answer is due, all waits included.
    pub deadline: Option<Instant>,
    /// The tokens that the result will be cut to. `None`: only the tool's own limits.
    pub budget: Option<usize>,
    /// Waiting costs nothing here and each further call costs a message, so commands wait long.
    pub patient: bool,
    /// Set when the caller wants to hear how far the call has come.
    pub progress: Option<Progress>,
    /// Ends the call.
    pub cancel: CancellationToken,
    /// Ends only its wait for an approval.
    pub withdraw: CancellationToken,
    /// Ends only its wait for a command, which runs on.
    pub hurry: CancellationToken,
    /// The chat that the call was taken for. If that is disarmed, the call is refused, not widened.
    pub chat: Option<ChatId>,
    /// The assistant message that holds the call.
    pub message: Option<MessageId>,
    /// Where the call is shown as waiting, if it has to ask.
    pub places: CallPlaces,
    /// What the user allowed on the card for the whole message.
    pub granted: Vec<Need>,
    /// No primer tells this caller of its project, so its first result does.
    pub introduces: bool,
    /// The files that the call has read or changed, as the caller would write them.
    pub touched: Arc<Mutex<Vec<String>>>,
}

impl Terms {
    /// Completes at the deadline, if there is one.
    pub async fn expired(&self) {
        match self.deadline {
            Some(deadline) => tokio::time::sleep_until(deadline).await,
            None => std::future::pending().await,
        }
    }
}

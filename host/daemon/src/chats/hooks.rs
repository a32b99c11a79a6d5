//! What the rest of the daemon tells the chats. None of these may be called with the store locked.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use futures::future::join_all;
use tabhand_chats::machine::World;
use tabhand_protocol::error::Result;
use tabhand_protocol::identity::Attested;
use tabhand_protocol::output::Output;
use tabhand_protocol::wire::browser::{AlertKind, CatchUp, Notice};
use tabhand_protocol::wire::ids::ChatId;
use tabhand_protocol::wire::views::Mode;

use super::{apply, message, update};
use crate::daemon::Daemon;

/// A tab takes milliseconds, unless it hangs.
const CATCH_UP_WITHIN: Duration = Duration::from_secs(3);

pub(super) fn log_failure(outcome: Result<()>) {
    if let Err(error) = outcome {
        tracing::error!("{error}");
    }
}

/// A note that rides on the chat's next message, and sends none of its own.
pub fn tell(daemon: &Arc<Daemon>, chat: &ChatId, note: String) {
    log_failure(apply(daemon, |world| world.note(chat, note)));
}

/// A result has told the chat that this job still runs. After a crash it is reported as lost.
pub fn job_running(daemon: &Arc<Daemon>, chat: &ChatId, job: &str, command: &str) {
    log_failure(apply(daemon, |world| world.job_running(chat, job, command)));
}

/// That job has ended. `report` wakes the chat, unless [`job_reported`] comes first.
pub fn job_ended(daemon: &Arc<Daemon>, chat: &ChatId, job: &str, report: Output) {
    log_failure(apply(daemon, |world| world.job_ended(chat, job, report)));
}

/// A result has told the chat of the job's end. It may come before or after [`job_ended`].
pub fn job_reported(daemon: &Arc<Daemon>, chat: &ChatId, job: &str) {
    log_failure(apply(daemon, |world| world.job_reported(chat, job)));
}

/// A file tool of this chat changed these files, given as absolute paths.
pub fn files_changed(daemon: &Arc<Daemon>, chat: &ChatId, paths: &[PathBuf]) {
    log_failure(apply(daemon, |world| world.files_changed(chat, paths)));
}

/// A connector call of this chat ran, and its arguments and result added about `tokens` to it.
pub fn called(daemon: &Arc<Daemon>, chat: &ChatId, changing: bool, tokens: u64) {
    log_failure(apply(daemon, |world| world.called(chat, changing, tokens)));
}

/// The strictest mode of the armed chats that may be answering.
///
/// A turn's first call can overtake the page's report of that turn, so the tabs catch up first.
/// That may also end a turn, which must not widen the rights of a call that came during it.
pub async fn answering_mode(daemon: &Daemon) -> Option<Mode> {
    let before = daemon.chats.read(World::answering_mode);
    let unheard = catch_up(daemon).await;
    let after = daemon.chats.read(World::answering_mode);
    [before, unheard, after].into_iter().flatten().min()
}

/// Hears what the armed tabs have yet to report. Gives the strictest mode of those that stay silent.
pub async fn catch_up(daemon: &Daemon) -> Option<Mode> {
    let unless_caught_up = async |(page, mode): (Attested, Mode)| {
        let order = CatchUp { tab: page.tab() };
        let answer = daemon.browsers.order(page.browser(), &order);
        let answer = tokio::time::timeout(CATCH_UP_WITHIN, answer).await;
        (!matches!(answer, Ok(Ok(true)))).then_some(mode)
    };
    let pages = daemon.chats.read(World::armed_pages);
    let unheard = join_all(pages.into_iter().map(unless_caught_up)).await;
    unheard.into_iter().flatten().min()
}

/// Letters, reports and notes that can ride on a connector call's result.
pub struct Inbox {
    pub text: String,
    chat: ChatId,
    items: Vec<u64>,
}

/// It is offered again later, unless [`inbox_delivered`] follows.
pub fn inbox(daemon: &Arc<Daemon>, chat: &ChatId) -> Option<Inbox> {
    let items = update(daemon, |world| Ok(world.offer(chat))).ok()??;
    let text = message::for_connector(&items);
    Some(Inbox {
        text,
        chat: chat.clone(),
        items: items.iter().map(|item| item.id).collect(),
    })
}

pub fn inbox_delivered(daemon: &Arc<Daemon>, inbox: &Inbox) {
    log_failure(apply(daemon, |world| {
        world.taken(&inbox.chat, &inbox.items)
    }));
}

pub fn approval_waits(daemon: &Daemon, chat: &ChatId) {
    alert(daemon, chat, AlertKind::Approval);
}

pub(super) fn alert(daemon: &Daemon, chat: &ChatId, kind: AlertKind) {
    let seat = daemon.chats.read(|world| {
        let chat = world.get(chat)?;
        let view = world.view(chat);
        Some((view.browser.or(chat.thread.seat.browser.clone())?, view.tab))
    });
    if let Some((browser, tab)) = seat {
        daemon.browsers.tell(
            &browser,
            &Notice::Alert {
                kind,
                chat: chat.clone(),
                tab,
            },
        );
    }
}

/// Tells each browser its standing, if that has changed.
pub fn publish_standing(daemon: &Daemon) {
    let mut told = daemon.chats.standings.lock();
    let approvals = daemon.approvals.pending_count();
    daemon.chats.read(|world| {
        for (browser, mut standing) in world.standings() {
            standing.approvals = approvals;
            if told.get(browser) != Some(&standing) {
                told.insert(browser.clone(), standing.clone());
                daemon.browsers.tell(browser, &Notice::Standing(standing));
            }
        }
    });
}

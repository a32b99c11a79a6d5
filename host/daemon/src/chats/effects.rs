//! Carries out what the state machine has decided, and reports back to it.

use std::sync::Arc;

use tabhand_chats::machine::{Effect, World};
use tabhand_protocol::identity::Attested;
use tabhand_protocol::wire::browser::CloseTab;
use tabhand_protocol::wire::ids::{ChatId, DeliveryId};

use super::{apply, hooks, insist, message, opinion, worktree};
use crate::daemon::Daemon;
use crate::identity::Caller;
use crate::policy::Owner;
use crate::routes::relay::batch::Batch;

pub fn carry_out(daemon: &Arc<Daemon>, effect: Effect) {
    let runtime = daemon.chats.runtime.clone();
    let daemon = daemon.clone();
    match effect {
        Effect::Interrupt { chat, stop } => interrupt(&daemon, &chat, stop),
        Effect::Alert { chat, kind } => hooks::alert(&daemon, &chat, kind),
        Effect::Run {
            chat,
            message,
            pasted,
            caller,
        } => {
            let signals = daemon.chats.signals(&chat);
            spawn(
                &runtime,
                Batch {
                    daemon,
                    chat,
                    message,
                    caller: Caller::of_reply(caller),
                    pasted,
                    signals,
                }
                .run(),
            )
        }
        Effect::Send {
            chat,
            delivery,
            page,
        } => spawn(&runtime, send(daemon, chat, delivery, page)),
        Effect::OpenTab {
            chat,
            browser,
            order,
        } => spawn(&runtime, async move {
            let tab = daemon.browsers.order(&browser, &order).await.ok();
            report(&daemon, |world| world.tab_opened(&chat, &browser, tab)).await;
        }),
        Effect::CloseTab { browser, tab } => spawn(&runtime, async move {
            // A tab that stays open is no harm.
            let _ = daemon.browsers.order(&browser, &CloseTab { tab }).await;
        }),
        Effect::Check {
            chat,
            round,
            answer,
        } => spawn(&runtime, opinion::check(daemon, chat, round, answer)),
        Effect::BriefFromRecord { chat } => spawn(&runtime, async move {
            let brief = message::brief_from_record(&daemon, &chat);
            report(&daemon, |world| world.briefed(&chat, brief.clone())).await;
        }),
        Effect::Survey {
            chat,
            worktree,
            mode,
        } => spawn(&runtime, async move {
            let survey = worktree::survey(&daemon, &worktree, mode).await;
            report(&daemon, |world| world.surveyed(&chat, Some(survey.clone()))).await;
        }),
        Effect::Tidy {
            worktree,
            repository,
            written,
        } => spawn(&runtime, async move {
            worktree::tidy(&daemon, &worktree, &repository, &written).await
        }),
    }
}

fn spawn(runtime: &tokio::runtime::Handle, task: impl Future<Output = ()> + Send + 'static) {
    runtime.spawn(task);
}

pub(super) async fn report<T>(daemon: &Arc<Daemon>, outcome: impl Fn(&mut World) -> T) {
    insist(|| apply(daemon, &outcome)).await;
}

fn interrupt(daemon: &Daemon, chat: &ChatId, stop: bool) {
    let mut all = daemon.chats.signals.lock();
    if let Some(signals) = all.get_mut(chat) {
        std::mem::take(&mut signals.pause).cancel();
    }
    if stop {
        all.remove(chat).inspect(|signals| signals.stop.cancel());
        drop(all);
        daemon.jobs.end_owner(&Owner::Chat(chat.clone()));
    }
}

async fn send(daemon: Arc<Daemon>, chat: ChatId, delivery: DeliveryId, page: Attested) {
    let outcome = match message::order(&daemon, &chat, &delivery, &page).await {
        Ok(Some(order)) => daemon.browsers.order(page.browser(), &order).await,
        Ok(None) => return,
        Err(error) => Err(error),
    };
    let outcome = outcome
        .inspect_err(|error| tracing::warn!("a message may not have been sent: {error}"))
        .ok();
    report(&daemon, |world| {
        world.send_ended(&chat, &delivery, outcome.clone())
    })
    .await;
}

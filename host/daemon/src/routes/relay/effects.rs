//! Carries out what the state machine has decided, and reports back to it.

use std::sync::Arc;

use tabhand_chats::machine::{Effect, Finished};
use tabhand_protocol::identity::Attested;
use tabhand_protocol::wire::browser::CloseTab;
use tabhand_protocol::wire::ids::{ChatId, DeliveryId};

use super::batch::Batch;
use super::{Relay, message, opinion, report};
use crate::services::chats::{Order, Orders};

/// Carries out each effect on a task of its own, for as long as the daemon runs.
pub async fn drain(relay: Arc<Relay>, mut orders: Orders) {
    while let Some(order) = orders.recv().await {
        carry_out(relay.clone(), order);
    }
}

fn carry_out(relay: Arc<Relay>, Order { effect, signals }: Order) {
    match effect {
        // The chats service has published these as events.
        Effect::Interrupt { .. } | Effect::Alert { .. } => {}
        Effect::Run {
            chat,
            message,
            pasted,
            caller,
        } => {
            let caller = relay.identities.decided_by_machine(caller);
            spawn(
                Batch {
                    relay,
                    chat,
                    message,
                    caller,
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
        } => spawn(send(relay, chat, delivery, page)),
        Effect::OpenTab {
            chat,
            browser,
            order,
        } => spawn(async move {
            let tab = relay.browsers.order(&browser, &order).await.ok();
            report(&relay, &chat, Finished::TabOpened { browser, tab }).await;
        }),
        Effect::CloseTab { browser, tab } => spawn(async move {
            // A tab that stays open is no harm.
            let _ = relay.browsers.order(&browser, &CloseTab { tab }).await;
        }),
        Effect::Check {
            chat,
            round,
            answer,
        } => spawn(opinion::check(relay, chat, round, answer)),
        Effect::BriefFromRecord { chat } => spawn(async move {
            let brief = message::brief_from_record(&relay, &chat);
            report(&relay, &chat, Finished::Briefed(brief)).await;
        }),
        Effect::Survey {
            chat,
            worktree,
            mode,
        } => spawn(async move {
            let survey = relay.worktrees.survey(&worktree, mode).await;
            report(&relay, &chat, Finished::Surveyed(survey)).await;
        }),
        Effect::Tidy {
            worktree,
            repository,
            written,
        } => spawn(async move { relay.worktrees.tidy(&worktree, &repository, &written).await }),
    }
}

fn spawn(task: impl Future<Output = ()> + Send + 'static) {
    tokio::spawn(task);
}

async fn send(relay: Arc<Relay>, chat: ChatId, delivery: DeliveryId, page: Attested) {
    let outcome = match message::order(&relay, &chat, &delivery, &page).await {
        Ok(Some(order)) => relay.browsers.order(page.browser(), &order).await,
        Ok(None) => return,
        Err(error) => Err(error),
    };
    let outcome = outcome
        .inspect_err(|error| tracing::warn!("a message may not have been sent: {error}"))
        .ok();
    report(&relay, &chat, Finished::SendEnded { delivery, outcome }).await;
}

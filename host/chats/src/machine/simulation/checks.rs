//! What must hold in every schedule.

use tabhand_protocol::wire::views::Pause;

use super::{Chat, Role, Simulation};

impl Simulation {
    pub(super) fn check_always(&self) {
        for chat in self.world.all_chats() {
            assert_ne!(chat.pause, Some(Pause::WrongChat), "a message went astray");
            let at_work = self
                .world
                .all_chats()
                .filter_map(Chat::worker)
                .filter(|worker| worker.holds_slot() && worker.prime == chat.id);
            assert!(
                at_work.count() <= self.world.config.agents.workers,
                "more workers than slots"
            );
            if let Some(conversation) = &chat.conversation {
                let owner = match &chat.role {
                    Role::Superseded { by } => by,
                    _ => &chat.id,
                };
                assert_eq!(
                    self.browser.conversations[conversation].begun_by, *owner,
                    "bound to another's conversation"
                );
                assert_eq!(
                    self.world
                        .in_conversation(conversation)
                        .map(|first| &first.id),
                    Some(&chat.id),
                    "bound twice"
                );
            }
        }
    }

    pub(super) fn check_at_rest(&self) {
        let conversations = || self.browser.conversations.values();
        for (text, addressee) in &self.posted {
            let arrivals: Vec<_> = conversations()
                .flat_map(|conversation| {
                    conversation
                        .exchanges
                        .iter()
                        .map(move |exchange| (conversation, exchange))
                })
                .filter(|(_, exchange)| exchange.asked.text.contains(text))
                .map(|(conversation, _)| &conversation.begun_by)
                .collect();
            assert!(arrivals.len() <= 1, "{text} arrived twice");
            assert!(
                arrivals.iter().all(|chat| *chat == addressee),
                "{text} reached the wrong chat"
            );
            // A worker that stopped early keeps its letters or has failed; its prime is told below.
            let chat = self.world.known(addressee).unwrap();
            let excused = chat.worker().is_some_and(|worker| {
                worker.is_retired() || format!("{:?}", chat.outbox).contains(text)
            });
            assert!(arrivals.len() == 1 || excused, "{text} was lost");
        }
        for (chat, worker) in self
            .world
            .all_chats()
            .filter_map(|chat| Some((chat, chat.worker()?)))
        {
            assert!(
                conversations()
                    .filter(|conversation| conversation.begun_by == chat.id)
                    .count()
                    <= 1,
                "a worker was opened twice"
            );
            let report = format!("Report {{ from: {:?}", worker.name());
            let mut heard = conversations()
                .filter(|conversation| conversation.begun_by == worker.prime)
                .flat_map(|own| &own.exchanges);
            assert!(
                heard.any(|exchange| exchange.asked.text.contains(&report)),
                "a worker stopped unreported"
            );
        }
    }
}

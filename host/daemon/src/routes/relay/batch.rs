//! Runs the calls of one journalled reply, in order and once.

use std::sync::Arc;

use tabhand_protocol::call::Call;
use tabhand_protocol::error::{Code, Error, Result};
use tabhand_protocol::event::Event;
use tabhand_protocol::output::{Output, Verdict};
use tabhand_protocol::wire::ids::{ChatId, MessageId};
use tabhand_protocol::wire::views::AskKind;

use super::Relay;
use crate::routes::images::ImageRoom;
use crate::services::approvals::Need;
use crate::services::chats::{self, Signals};
use crate::services::identity::Caller;
use crate::services::terms::Terms;
use crate::store::journal::{self, JournalEntry, Stage};
use crate::tools::Context;

/// Of one result's rows. Only a plugin gives more.
const MIN_KEPT_BYTES: usize = 1 << 20;

pub struct Batch {
    pub relay: Arc<Relay>,
    pub chat: ChatId,
    pub message: MessageId,
    pub caller: Caller,
    pub pasted: bool,
    pub signals: Signals,
}

/// The user's answer for one call: what they allowed, or why it may not run.
type Permit = Result<Vec<Need>>;

impl Batch {
    pub async fn run(self) {
        let (relay, chat, message) = (&self.relay, &self.chat, &self.message);
        let entries = chats::insist(|| {
            relay
                .store
                .read(|store| journal::of_message(store, chat, message))
        })
        .await;
        let permits = self.ask(&entries).await;
        let malformed = entries.iter().any(|entry| entry.output.is_some());
        let (mut failed_change, mut called, mut changed) = (None, false, false);
        let (mut unsaved, mut room) = (None, ImageRoom::default());
        for (position, (entry, permit)) in entries.iter().zip(permits).enumerate() {
            if let Some((position, stage, output)) = unsaved.take() {
                self.save(position, stage, Some(&output), false).await;
            }
            let changing = self.could_change(&entry.call);
            let (stage, output) =
                match self.clearance(entry, permit, failed_change.filter(|_| changing)) {
                    Ok(granted) => {
                        self.save(position, Stage::Running, None, changing).await;
                        let terms = Terms {
                            granted,
                            ..self.terms()
                        };
                        let mut output = relay
                            .dispatcher
                            .dispatch(&self.caller, &entry.call, terms)
                            .await;
                        // Now, since all of a reply's results are later read back at once.
                        room.fit(&mut output);
                        output.keep_rows_within(self.showable_bytes());
                        (
                            if output.verdict == Verdict::Ok {
                                Stage::Ok
                            } else {
                                Stage::Failed
                            },
                            output,
                        )
                    }
                    Err(output) => {
                        relay.events.publish(Event::CallNotRun {
                            chat: chat.clone(),
                            message: message.clone(),
                            call: entry.call.clone(),
                            output: output.clone(),
                        });
                        (Stage::NotRun, *output)
                    }
                };
            if stage != Stage::NotRun && output.verdict != Verdict::Error {
                (called, changed) = (true, changed || (changing && stage == Stage::Ok));
            }
            if changing && stage != Stage::Ok {
                failed_change.get_or_insert(position + 1);
            }
            unsaved = Some((position, stage, output));
        }
        // The last result and the outbox entry for them all commit together.
        chats::insist(|| {
            let end = |world: &mut tabhand_chats::machine::World| {
                called.then(|| world.called(chat, changed, 0));
                Ok(world.batch_ended(chat, message, malformed))
            };
            relay.chats.update_with(end, |store, _| {
                unsaved.iter().try_for_each(|(position, stage, output)| {
                    journal::advance(store, chat, message, *position, *stage, Some(output))
                })
            })
        })
        .await;
        self.relay
            .events
            .publish(Event::CallsAdvanced { chat: chat.clone() });
    }

    fn terms(&self) -> Terms {
        Terms {
            budget: self
                .relay
                .config
                .load()
                .ok()
                .map(|config| config.relay.result_tokens),
            patient: true,
            cancel: self.signals.stop.clone(),
            withdraw: self.signals.pause.clone(),
            chat: Some(self.chat.clone()),
            message: Some(self.message.clone()),
            ..Terms::default()
        }
    }

    /// No less than the longest message holds, at three bytes for each of its UTF-16 units.
    fn showable_bytes(&self) -> usize {
        let chars = (self.relay.chats).read(|world| world.config.relay.message_chars);
        MIN_KEPT_BYTES.max(3 * chars)
    }

    fn could_change(&self, call: &Call) -> bool {
        call.tool != super::MENTION && self.relay.catalogue.could_change(&call.tool)
    }

    fn is_halted(&self) -> bool {
        self.signals.pause.is_cancelled()
            || self.relay.chats.read(|world| world.bars_calls(&self.chat))
    }

    fn clearance(
        &self,
        entry: &JournalEntry,
        permit: Permit,
        failed_change: Option<usize>,
    ) -> Result<Vec<Need>, Box<Output>> {
        let skipped = |why: String| {
            Err(Error::new(
                Code::Skipped,
                format!("{why}, so this call did not run. Send it again if it is still wanted."),
            ))
        };
        let permit = match failed_change {
            _ if entry.output.is_some() => {
                return Err(Box::new(entry.output.clone().unwrap_or_default()));
            }
            _ if self.is_halted() => skipped("the user paused the chat".to_owned()),
            Some(earlier) => skipped(format!("call {earlier} did not succeed")),
            None => permit,
        };
        permit.map_err(|error| Box::new(error.into()))
    }

    /// One card for the whole reply.
    async fn ask(&self, entries: &[JournalEntry]) -> Vec<Permit> {
        let context = match self.relay.dispatcher.context(&self.caller, self.terms()) {
            Ok(context) => context,
            Err(error) => return vec![Err(error); entries.len()],
        };
        let mut needs = Vec::new();
        let mut doomed = self.is_halted();
        for JournalEntry { call, output, .. } in entries {
            let changing = self.could_change(call);
            doomed |= changing && output.is_some();
            needs.push(if output.is_some() || (doomed && changing) {
                Vec::new()
            } else {
                self.needs(call, &context).await
            });
        }
        let answer = context.permit(needs.concat()).await;
        let permit = |needs: Vec<Need>| {
            if needs.is_empty() {
                Ok(needs)
            } else {
                answer.clone().map(|()| needs)
            }
        };
        needs.into_iter().map(permit).collect()
    }

    /// A call whose needs cannot be told yet is asked about, or refused, when its turn comes.
    async fn needs(&self, call: &Call, context: &Context) -> Vec<Need> {
        let needs = self
            .relay
            .dispatcher
            .needs(call, context)
            .await
            .unwrap_or_default();
        let mut needs = context
            .services
            .approvals
            .unanswered(&context.rights, needs)
            .unwrap_or_default();
        if self.pasted && needs.is_empty() {
            needs.push(Need::new(
                AskKind::Pasted,
                &call.tool,
                String::new(),
                shown_whole(call),
            ));
        }
        needs
    }

    /// Waits for the store to take it: nothing runs unrecorded.
    async fn save(&self, position: usize, stage: Stage, output: Option<&Output>, flush: bool) {
        let write = |store: &rusqlite::Transaction| {
            journal::advance(store, &self.chat, &self.message, position, stage, output)
        };
        let store = &self.relay.store;
        chats::insist(|| {
            if flush {
                store.commit(write)
            } else {
                store.commit_lazily(write)
            }
        })
        .await;
        self.relay.events.publish(Event::CallsAdvanced {
            chat: self.chat.clone(),
        });
    }
}

fn shown_whole(call: &Call) -> String {
    let lines = call
        .arguments
        .iter()
        .map(|(key, value)| match value.as_str() {
            Some(text) => format!("{key}: {text}"),
            None => format!("{key}: {value}"),
        });
    lines.collect::<Vec<_>>().join("\n")
}

/// Gives a result to each call that a dead daemon left without one.
pub fn abandon(
    store: &rusqlite::Connection,
    chat: &ChatId,
    message: &MessageId,
) -> Result<Vec<(Call, Output)>> {
    let mut abandoned = Vec::new();
    for (position, entry) in journal::of_message(store, chat, message)?
        .into_iter()
        .enumerate()
    {
        let (stage, error) = match entry.stage {
            Stage::Running => (
                Stage::Unknown,
                Error::new(
                    Code::OutcomeUnknown,
                    "Tabhand stopped while this call ran, so it may have taken effect in whole, in part or not at all. Check before you repeat it.",
                ),
            ),
            Stage::Held | Stage::Pending => (
                Stage::NotRun,
                Error::new(
                    Code::Skipped,
                    "Tabhand stopped before this call, so it did not run. Send it again if it is still wanted.",
                ),
            ),
            Stage::Ok | Stage::Failed | Stage::NotRun | Stage::Unknown => continue,
        };
        let output = entry.output.unwrap_or_else(|| error.into());
        journal::advance(store, chat, message, position, stage, Some(&output))?;
        abandoned.push((entry.call, output));
    }
    Ok(abandoned)
}

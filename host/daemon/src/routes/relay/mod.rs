//! The relay: calls that a model writes in its reply, read from the page's own traffic.

mod batch;
pub mod effects;
pub mod message;
mod opinion;
mod pending;
mod primer;

use std::sync::Arc;

use tabhand_chats::grammar::{self, Fault, Signature};
use tabhand_chats::machine::{Chat, Heard, Taken, World};
use tabhand_protocol::call::Call;
use tabhand_protocol::error::{Code, Error, Result};
use tabhand_protocol::event::{Event, SeenMessage};
use tabhand_protocol::identity::{Attested, Identity};
use tabhand_protocol::wire::ids::{ChatId, ConversationId, MessageId};
use tabhand_protocol::wire::page::{Ending, PageEvent, Reply};
use tabhand_protocol::wire::record::Author;
use tabhand_shell::Runner;

use crate::config_file::ConfigFile;
use crate::routes::connector::Connector;
use crate::services::approvals::User;
use crate::services::browsers::Browsers;
use crate::services::chats::Chats;
use crate::services::events::Events;
use crate::services::identity::Identities;
use crate::services::record::Recorder;
use crate::services::worktrees::Worktrees;
use crate::store::Store;
use crate::store::journal::{self, JournalEntry, Stage};
use crate::tools::files::Scopes;
use crate::tools::{Catalogue, Dispatcher};

/// Stand in the journal for the tool of a line that only mentions the tag, and of one that names none.
const MENTION: &str = "(tag)";
const UNNAMED: &str = "(unnamed)";

pub struct Relay {
    pub browsers: Arc<Browsers>,
    pub catalogue: Arc<Catalogue>,
    pub chats: Arc<Chats>,
    pub config: Arc<ConfigFile>,
    pub connector: Arc<Connector>,
    pub dispatcher: Arc<Dispatcher>,
    pub events: Events,
    pub identities: Arc<Identities>,
    pub recorder: Arc<Recorder>,
    pub runner: Arc<Runner>,
    pub scopes: Arc<Scopes>,
    pub store: Arc<Store>,
    pub worktrees: Arc<Worktrees>,
    pub pending: pending::PendingMessages,
}

/// Accounts for what the last daemon left unfinished.
pub fn recover(relay: &Arc<Relay>) -> Result<()> {
    let mut abandoned = Vec::new();
    relay.chats.update_with(
        |world| Ok(world.recover()),
        |store, cut_off| {
            for (chat, message) in cut_off {
                abandoned.push((
                    chat.clone(),
                    message.clone(),
                    batch::abandon(store, chat, message)?,
                ));
            }
            Ok(())
        },
    )?;
    for (chat, message, calls) in abandoned {
        for (call, output) in calls {
            let (chat, message, output) = (chat.clone(), message.clone(), Box::new(output));
            relay.events.publish(Event::CallNotRun {
                chat,
                message,
                call,
                output,
            });
        }
    }
    Ok(())
}

/// Acts on what a page reports.
pub fn hear(relay: &Arc<Relay>, page: &Attested, event: PageEvent) -> Result<()> {
    match event {
        PageEvent::Shown(state) => {
            relay.chats.apply(|world| world.shown(page, state))?;
            relay.events.publish(Event::PageChanged {
                browser: page.browser().clone(),
            });
            Ok(())
        }
        PageEvent::Sent(sent) => {
            relay.chats.apply(|world| world.sent(page, &sent))?;
            let begins_turn = |chat: &Chat| {
                (chat.thread.turn.as_ref()).is_some_and(|turn| turn.message == sent.message)
            };
            if !sent.regenerate && relay.chats.read(|world| world.chats().any(begins_turn)) {
                relay.pending.sent(&sent);
            }
            Ok(())
        }
        PageEvent::Accepted {
            message,
            conversation,
        } => {
            relay
                .chats
                .apply(|world| world.accepted(page, &message, &conversation))?;
            bar_if_unbound(relay, page, &conversation)?;
            if let (Some(chat), Some((text, letter))) =
                (chat_in(relay, &conversation), relay.pending.take(&message))
            {
                let author = if text.starts_with("[tabhand ") {
                    Author::Tabhand
                } else {
                    Author::User
                };
                relay.events.publish(Event::MessageSeen(SeenMessage {
                    chat: chat.id,
                    conversation,
                    id: message,
                    author,
                    text,
                    letter,
                }));
            }
            Ok(())
        }
        PageEvent::Rejected {
            message,
            status,
            trouble,
            ..
        } => {
            relay.pending.take(&message);
            relay
                .chats
                .apply(|world| world.rejected(page, &message, status, trouble))
        }
        PageEvent::Evidence {
            conversation,
            request,
        } => {
            relay.identities.record(page, conversation, request);
            Ok(())
        }
        PageEvent::Reply {
            conversation,
            reply,
        } => replied(relay, page, &conversation, &reply),
        PageEvent::Stopped { conversation } => {
            relay.chats.apply(|world| world.stopped(&conversation))
        }
        PageEvent::History(history) => {
            relay.chats.apply(|world| world.history(page, &history))?;
            history
                .reply
                .iter()
                .try_for_each(|reply| replied(relay, page, &history.conversation, reply))
        }
        PageEvent::Trouble {
            conversation,
            trouble,
            ..
        } => relay
            .chats
            .apply(|world| world.trouble(page, conversation.as_ref(), trouble)),
        PageEvent::TwoAnswers { .. } | PageEvent::Models { .. } => Ok(()),
        PageEvent::Touched => relay.chats.apply(|world| world.touched(page)),
    }
}

/// Nothing proves the conversation to be the armed one, and the global settings may be wider than
/// the user chose.
fn bar_if_unbound(relay: &Relay, page: &Attested, conversation: &ConversationId) -> Result<()> {
    let unbound = relay
        .chats
        .read(|world| world.left_unbound(page, conversation));
    unbound.map_or(Ok(()), |chat| {
        (relay.store)
            .commit(|store| crate::store::chats::lived_in(store, conversation, &chat, &chat))
    })
}

fn chat_in(relay: &Relay, conversation: &ConversationId) -> Option<Chat> {
    relay
        .chats
        .read(|world| world.in_conversation(conversation).cloned())
}

fn replied(
    relay: &Arc<Relay>,
    page: &Attested,
    conversation: &ConversationId,
    reply: &Reply,
) -> Result<()> {
    let Some(chat) = chat_in(relay, conversation) else {
        return Ok(());
    };
    let finished = reply
        .message
        .as_ref()
        .filter(|_| reply.ending == Ending::Finished);
    let mut entries = if finished.is_some() && chat.relay {
        entries_in(relay, &chat, &reply.text)
    } else {
        Vec::new()
    };
    let hear = |world: &mut World| {
        let ran = finished.map(|message| {
            relay
                .store
                .read(|store| journal::has_run(store, &chat.id, message))
        });
        let tools = entries
            .iter()
            .map(|entry| entry.call.tool.clone())
            .collect();
        let heard = Heard {
            reply,
            tools,
            ran: ran.transpose()?.unwrap_or(false),
        };
        let taken = world.replied(page, conversation, heard);
        if taken == Some(Taken::Held) {
            entries
                .iter_mut()
                .for_each(|entry| entry.stage = Stage::Held);
        }
        Ok(taken.and(finished).map(|message| (message, entries)))
    };
    // Recorded first, so that it stands before its calls.
    if let Some(message) = reply
        .message
        .as_ref()
        .filter(|_| chat.is_shown() && chat.thread.turn.is_some())
    {
        relay.events.publish(Event::MessageSeen(SeenMessage {
            chat: chat.id.clone(),
            conversation: conversation.clone(),
            id: message.clone(),
            author: Author::Assistant,
            text: reply.text.clone(),
            letter: None,
        }));
    }
    relay.chats.update_with(hear, |store, taken| {
        taken
            .iter()
            .try_for_each(|(message, entries)| journal::enter(store, &chat.id, message, entries))
    })?;
    relay.events.publish(Event::CallsAdvanced { chat: chat.id });
    Ok(())
}

/// The by-hand route: the user pastes a reply that the page could not be read for.
pub fn pasted(relay: &Arc<Relay>, _by: &User, id: &ChatId, text: &str) -> Result<()> {
    let chat = relay.chats.read(|world| world.known(id).cloned())?;
    let entries = entries_in(relay, &chat, text);
    if entries.is_empty() {
        return Err(Error::invalid(
            "that text holds no call with this chat's tag. Copy the whole reply, with its Copy button.",
        ));
    }
    // The same words, in answer to the same message, are the same reply.
    let message = MessageId(format!(
        "pasted-{}-{}",
        chat.work.messages_sent,
        tabhand_protocol::digest::digest(text.trim())
    ));
    relay.chats.update_with(
        |world| world.run_pasted(id, &message, Identity::Vouched(id.clone())),
        |store, ()| journal::enter(store, id, &message, &entries),
    )
}

fn entries_in(relay: &Relay, chat: &Chat, text: &str) -> Vec<JournalEntry> {
    let config = relay.chats.read(|world| world.config.clone());
    let signature = |name: &str| {
        let tool = relay.catalogue.find(&config, name).ok()?;
        let schema = tool.schema();
        let keys = schema
            .get("properties")
            .and_then(|keys| keys.as_object())
            .into_iter()
            .flat_map(|keys| keys.keys());
        Some(Signature {
            keys: keys.cloned().collect(),
            text_argument: tool.spec().text_argument.map(String::from),
        })
    };
    let mut parsed = grammar::parse(text, &chat.tag, signature);
    if chat.work.handoff.is_some() {
        // A brief may well mention the tag.
        parsed.retain(|call| !matches!(call.arguments, Err(Fault::Mention(_))));
    }
    let entry = |grammar::Parsed { tool, arguments }| {
        let tool = match &arguments {
            Err(Fault::Mention(_)) => MENTION.to_owned(),
            _ if tool.is_empty() => UNNAMED.to_owned(),
            _ => tool,
        };
        let output = arguments.as_ref().err().map(|fault| {
            let code = if *fault == Fault::UnknownTool {
                Code::UnknownTool
            } else {
                Code::MalformedCall
            };
            Error::new(
                code,
                format!("this call did not run: {fault}.").replace("TAG", &chat.tag),
            )
            .into()
        });
        JournalEntry {
            call: Call {
                tool,
                arguments: arguments.unwrap_or_default(),
            },
            stage: Stage::Pending,
            output,
        }
    };
    parsed.into_iter().map(entry).collect()
}

//! The relay: calls that a model writes in its reply, read from the page's own traffic.

pub mod batch;

use std::sync::Arc;

use tabhand_chats::grammar::{self, Fault, Signature};
use tabhand_chats::machine::{Chat, Heard, Taken, World};
use tabhand_protocol::call::Call;
use tabhand_protocol::error::{Code, Error, Result};
use tabhand_protocol::identity::Attested;
use tabhand_protocol::wire::browser::{TabGone, Topic};
use tabhand_protocol::wire::ids::{ChatId, ConversationId, MessageId};
use tabhand_protocol::wire::page::{Ending, FromPage, PageEvent, PageReport, Reply};

use crate::control::{Methods, Request, User};
use crate::daemon::Daemon;
use crate::identity::Caller;
use crate::record::{self, Author};
use crate::store::journal::{self, Entry, Stage};
use crate::{chats, dispatch};

/// Stand in the journal for the tool of a line that only mentions the tag, and of one that names none.
const MENTION: &str = "(tag)";
const UNNAMED: &str = "(unnamed)";

pub fn register(methods: &mut Methods) {
    methods.add("page.event", event);
    methods.add_async(
        "page.addition",
        async |request: Request, FromPage { source }| {
            chats::message::addition(&request.daemon, &request.attest(source)?).await
        },
    );
    methods.add("tab.gone", |request, TabGone { tab, document }| {
        let browser = request.browser()?;
        chats::apply(&request.daemon, |world| {
            world.page_gone(browser, tab, document.as_ref())
        })
    });
}

fn event(request: &Request, PageReport { source, event }: PageReport) -> Result<()> {
    let (daemon, page) = (&request.daemon, &request.attest(source)?);
    match event {
        PageEvent::Shown(state) => {
            chats::apply(daemon, |world| world.shown(page, state))?;
            daemon.browsers.tell(
                page.browser(),
                &tabhand_protocol::wire::browser::Notice::Changed {
                    topic: Topic::Chats,
                    chat: None,
                },
            );
            Ok(())
        }
        PageEvent::Sent(sent) => {
            chats::apply(daemon, |world| world.sent(page, &sent))?;
            daemon.chats.keep_until_accepted(&sent);
            Ok(())
        }
        PageEvent::Accepted {
            message,
            conversation,
        } => {
            chats::apply(daemon, |world| {
                world.accepted(page, &message, &conversation)
            })?;
            bar_if_unbound(daemon, page, &conversation)?;
            if let (Some(chat), Some(text)) = (
                chat_in(daemon, &conversation),
                daemon.chats.take_accepted(&message),
            ) {
                let author = if text.starts_with("[tabhand ") {
                    Author::Tabhand
                } else {
                    Author::User
                };
                record::message(daemon, &chat.id, &conversation, &message, author, &text);
            }
            Ok(())
        }
        PageEvent::Rejected {
            message,
            status,
            trouble,
            ..
        } => {
            daemon.chats.take_accepted(&message);
            chats::apply(daemon, |world| {
                world.rejected(page, &message, status, trouble)
            })
        }
        PageEvent::Evidence {
            conversation,
            request,
        } => {
            daemon.evidence.record(page, conversation, request);
            Ok(())
        }
        PageEvent::Reply {
            conversation,
            reply,
        } => replied(daemon, page, &conversation, &reply),
        PageEvent::Stopped { conversation } => {
            chats::apply(daemon, |world| world.stopped(&conversation))
        }
        PageEvent::History(history) => {
            chats::apply(daemon, |world| world.history(page, &history))?;
            history
                .reply
                .iter()
                .try_for_each(|reply| replied(daemon, page, &history.conversation, reply))
        }
        PageEvent::Trouble {
            conversation,
            trouble,
            ..
        } => chats::apply(daemon, |world| {
            world.trouble(page, conversation.as_ref(), trouble)
        }),
        PageEvent::TwoAnswers { .. } | PageEvent::Models { .. } => Ok(()),
        PageEvent::Touched => chats::apply(daemon, |world| world.touched(page)),
    }
}

/// Nothing proves the conversation to be the armed one, and the global settings may be wider than
/// the user chose.
fn bar_if_unbound(daemon: &Daemon, page: &Attested, conversation: &ConversationId) -> Result<()> {
    let unbound = daemon
        .chats
        .read(|world| world.left_unbound(page, conversation));
    unbound.map_or(Ok(()), |chat| {
        (daemon.store)
            .commit(|store| crate::store::chats::lived_in(store, conversation, &chat, &chat))
    })
}

fn chat_in(daemon: &Daemon, conversation: &ConversationId) -> Option<Chat> {
    daemon
        .chats
        .read(|world| world.in_conversation(conversation).cloned())
}

fn replied(
    daemon: &Arc<Daemon>,
    page: &Attested,
    conversation: &ConversationId,
    reply: &Reply,
) -> Result<()> {
    let Some(chat) = chat_in(daemon, conversation) else {
        return Ok(());
    };
    let finished = reply
        .message
        .as_ref()
        .filter(|_| reply.ending == Ending::Finished);
    let mut entries = if finished.is_some() && chat.relay {
        entries_in(daemon, &chat, &reply.text)
    } else {
        Vec::new()
    };
    let hear = |world: &mut World| {
        let ran = finished.map(|message| {
            daemon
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
        record::message(
            daemon,
            &chat.id,
            conversation,
            message,
            Author::Assistant,
            &reply.text,
        );
    }
    chats::update_with(daemon, hear, |store, taken| {
        taken
            .iter()
            .try_for_each(|(message, entries)| journal::enter(store, &chat.id, message, entries))
    })?;
    daemon.browsers.changed(Topic::Timeline, Some(&chat.id));
    Ok(())
}

/// The by-hand route: the user pastes a reply that the page could not be read for.
pub fn pasted(daemon: &Arc<Daemon>, user: &User, id: &ChatId, text: &str) -> Result<()> {
    let chat = daemon.chats.read(|world| world.known(id).cloned())?;
    let entries = entries_in(daemon, &chat, text);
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
    let caller = Caller::vouched(user, id.clone());
    chats::update_with(
        daemon,
        |world| world.run_pasted(id, &message, caller.identity().clone()),
        |store, ()| journal::enter(store, id, &message, &entries),
    )
}

fn entries_in(daemon: &Daemon, chat: &Chat, text: &str) -> Vec<Entry> {
    let (tools, config) = (
        dispatch::catalogue(daemon),
        daemon.chats.read(|world| world.config.clone()),
    );
    let signature = |name: &str| {
        let tool = dispatch::find(&tools, &config, name).ok()?;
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
        Entry {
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

//! Passes what a page reports, or the user pastes, to the chat machine and to the record.

use tabhand_chats::machine::{
    Chat, FoundCalls, Input, ToolAction, UserAction, WrittenCall, given_title,
};
use tabhand_protocol::error::{Code, Error, Result};
use tabhand_protocol::event::{Event, SeenMessage};
use tabhand_protocol::identity::{Attested, Identity};
use tabhand_protocol::wire::ids::{ChatId, ConversationId, MessageId};
use tabhand_protocol::wire::page::{Ending, History, PageEvent, Reply};
use tabhand_protocol::wire::record::Author;

use super::Relay;
use super::calls::calls_in;
use crate::services::approvals::User;
use crate::store::journal;

pub fn hear(relay: &Relay, page: &Attested, mut event: PageEvent) -> Result<()> {
    let found = match &mut event {
        PageEvent::Evidence {
            conversation,
            request,
        } => {
            (relay.identities).record(page, conversation.clone(), request.clone());
            return Ok(());
        }
        PageEvent::Reply {
            conversation,
            reply,
        }
        | PageEvent::History(History {
            conversation,
            reply: Some(reply),
            ..
        }) => {
            let found = read_reply(relay, conversation, reply)?;
            mask_words(relay, &mut reply.text);
            found
        }
        _ => FoundCalls::default(),
    };
    relay.chats.handle(Input::Page {
        page: page.clone(),
        event: event.clone(),
        found,
    })?;
    match event {
        PageEvent::Shown(_) => relay.events.publish(Event::PageChanged {
            browser: page.browser().clone(),
        }),
        PageEvent::Sent(sent) if !sent.regenerate => {
            let is_armed = |chat: &Chat| chat.is_turn_of(&sent.message);
            if relay.chats.read(|world| world.live_chats().any(is_armed)) {
                relay.pending.sent(&sent);
            }
        }
        PageEvent::Accepted {
            message,
            conversation,
        } => record_accepted(relay, conversation, message),
        PageEvent::Title {
            conversation,
            title,
        } => {
            if let Some(title) = given_title(&title) {
                (relay.events).publish(Event::TitleSeen {
                    conversation,
                    title,
                });
            }
        }
        PageEvent::Rejected { message, .. } => drop(relay.pending.take(&message)),
        _ => {}
    }
    Ok(())
}

/// The machine stores a reply's words, as an answer, a report or a brief. Its calls must be found
/// first, since they run as they were written.
fn mask_words(relay: &Relay, reply: &mut String) {
    relay.secrets.masking(&relay.chats.settings()).text(reply);
}

fn chat_in(relay: &Relay, conversation: &ConversationId) -> Option<Chat> {
    (relay.chats).read(|world| world.in_conversation(conversation).cloned())
}

/// Records the reply, so that it stands before its calls, and finds those.
fn read_reply(relay: &Relay, conversation: &ConversationId, reply: &Reply) -> Result<FoundCalls> {
    let (Some(chat), Some(message)) = (chat_in(relay, conversation), &reply.message) else {
        return Ok(FoundCalls::default());
    };
    if chat.is_shown() && (chat.thread.turn.is_some() || chat.delivery.is_some()) {
        relay.events.publish(Event::MessageSeen(SeenMessage {
            chat: chat.id.clone(),
            conversation: conversation.clone(),
            id: message.clone(),
            author: Author::Assistant,
            text: reply.text.clone(),
            letter: None,
        }));
    }
    let (calls, slips) = if chat.relay {
        calls_in(relay, &chat, &reply.text, reply.ending)
    } else {
        Default::default()
    };
    let ran = (relay.store).read(|store| journal::has_run(store, &chat.id, message))?;
    if !ran && !calls.is_empty() && !matches!(reply.ending, Ending::Finished | Ending::CutOff) {
        // This only informs the user, so the machine must hear of the reply in any case.
        if let Err(error) = note_unfinished(relay, &chat.id, message, reply.ending, &calls) {
            tracing::warn!("the calls of an unfinished reply are not shown: {error}");
        }
    }
    Ok(FoundCalls { calls, slips, ran })
}

/// Has the card of a reply that ended early say that its calls did not run. They enter the record
/// only if the user stopped it, since a reply that failed may still turn out whole.
fn note_unfinished(
    relay: &Relay,
    chat: &ChatId,
    message: &MessageId,
    ending: Ending,
    calls: &[WrittenCall],
) -> Result<()> {
    let enter =
        |store: &rusqlite::Transaction| journal::enter_unfinished(store, chat, message, calls);
    if !relay.store.commit_lazily(enter)? {
        return Ok(());
    }
    let why = "the user stopped this reply, so this call did not run.";
    for written in calls.iter().filter(|_| ending == Ending::Stopped) {
        relay.events.publish(Event::CallNotRun {
            chat: chat.clone(),
            message: message.clone(),
            call: written.call.clone(),
            output: Box::new(Error::new(Code::Skipped, why).into()),
        });
    }
    let chat = chat.clone();
    relay.events.publish(Event::CallsAdvanced { chat });
    Ok(())
}

fn record_accepted(relay: &Relay, conversation: ConversationId, message: MessageId) {
    if let Some(sent) = relay.pending.take(&message)
        && let Some(chat) = chat_in(relay, &conversation)
    {
        relay.events.publish(Event::MessageSeen(SeenMessage {
            chat: chat.id,
            conversation,
            id: message,
            author: sent.author,
            text: sent.text,
            letter: sent.letter,
        }));
    }
}

/// Takes a reply that the user has pasted, and gives the number of its calls.
pub fn pasted(relay: &Relay, _by: &User, id: &ChatId, mut text: String) -> Result<usize> {
    let chat = relay.chats.read(|world| world.known(id).cloned())?;
    let (calls, slips) = calls_in(relay, &chat, &text, Ending::Finished);
    mask_words(relay, &mut text);
    let (count, caller) = (calls.len(), Identity::Vouched(id.clone()));
    let paste = UserAction::Paste {
        text,
        calls,
        caller,
    };
    relay.chats.handle(Input::User(id.clone(), paste))?;
    if let Some(note) = slips {
        (relay.chats).handle(Input::Tool(id.clone(), ToolAction::Note(note)))?;
    }
    Ok(count)
}

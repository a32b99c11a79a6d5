//! Writes the message that carries a chat's outbox.
//!
//! The user's own words come first, then a line `[tabhand ID]`, then all that is Tabhand's.

use std::sync::Arc;

use tabhand_chats::budget::Budget;
use tabhand_chats::machine::{
    Answer, Chat, Content, Contents, Finished, Input, Role, UserAction, marker,
};
use tabhand_protocol::error::Result;
use tabhand_protocol::identity::Attested;
use tabhand_protocol::wire::ids::{ChatId, DeliveryId};
use tabhand_protocol::wire::page::{Attachment, SendOrder};

use super::situation::situation;
use super::{Relay, primer};
use crate::random;
use crate::routes::draft::{Carrier, Draft, Part};
use crate::store::journal;
use tabhand_protocol::wire::record::Author;

async fn write(
    relay: &Arc<Relay>,
    chat: &Chat,
    id: &DeliveryId,
    contents: &Contents,
    carrier: Carrier,
) -> Result<(String, Vec<Attachment>)> {
    let (items, with_primer) = (&contents.items, contents.primer);
    let (sizes, max_chars) = (relay.chats).read(|world| (world.sizes(chat), world.max_chars(chat)));
    let mut draft = Draft::default();
    let journalled_as = if matches!(chat.role, Role::Successor { .. }) {
        chat.lead()
    } else {
        &chat.id
    };
    for item in items {
        draft.add(&item.content);
        if let Content::Results(message) = &item.content {
            let entries = relay
                .store
                .read(|store| journal::of_message(store, journalled_as, message))?;
            for (entry, number) in entries.into_iter().zip(1..) {
                let heading = format!("result {number} {} {}", entry.call.tool, entry.stage);
                draft.add_output(heading, entry.output.unwrap_or_default());
            }
        }
    }
    let rides_along = (chat.delivery.as_ref()).is_some_and(|own| own.id == *id && own.rides_along);
    let author = if rides_along || !draft.users_words.is_empty() {
        Author::User
    } else {
        Author::Tabhand
    };
    relay.pending.written(id, author, draft.letter.take());
    let mut opening = vec![marker(id)];
    let uncut = [draft.users_words.clone(), draft.body("", false)].concat();
    let room = max_chars.saturating_sub(uncut.iter().map(String::len).sum());
    if with_primer {
        opening.push(primer::primer(relay, chat, room / 3).await);
    }
    if with_primer || chat.conversation.is_none() {
        opening.extend(situation(relay, chat, room / 4));
    }
    let asks_for_brief = items
        .iter()
        .any(|item| item.content == Content::BriefRequest);
    let has_data = draft
        .parts
        .iter()
        .any(|part| !matches!(part, Part::Words(_)));
    let reminder =
        (has_data && chat.relay && !asks_for_brief).then(|| primer::reminder(relay, chat));
    let attachments = draft.attachments(&random::name(4), carrier);
    let text = tokio::task::spawn_blocking(move || {
        let boundary = random::name(10);
        let whole = |draft: &Draft, with_outputs| {
            let ours = [
                opening.clone(),
                draft.body(&boundary, with_outputs),
                reminder.clone().into_iter().collect(),
            ]
            .concat();
            [draft.users_words.clone(), vec![ours.join("\n")]]
                .concat()
                .join("\n\n")
        };
        let frame_tokens = reminder.as_deref().map_or(0, |text| text.len() / 3) + opening[0].len();
        let limits = Budget {
            tokens: sizes.result_tokens.saturating_sub(frame_tokens) + draft.brief_chars,
            chars: max_chars,
        };
        let frame = |draft: &Draft| whole(draft, false).encode_utf16().count();
        super::room::fit(&mut draft, limits, &boundary, frame);
        typable(&whole(&draft, true))
    });
    Ok((text.await?, attachments))
}

/// An editor drops or changes control characters, so each becomes its picture: ␍, ␀, ␛.
fn typable(text: &str) -> String {
    let picture = |c: char| match c {
        '\n' | '\t' => c,
        '\0'..='\x1f' => char::from_u32(0x2400 + c as u32).unwrap_or(c),
        _ => c,
    };
    text.replace("\r\n", "\n")
        .trim_end()
        .chars()
        .map(picture)
        .collect()
}

/// `None` if the delivery has been settled meanwhile.
async fn write_pending(
    relay: &Arc<Relay>,
    id: &ChatId,
    delivery: &DeliveryId,
) -> Result<Option<(Chat, String, Vec<Attachment>)>> {
    let pending = relay.chats.read(|world| {
        world
            .pending(id, delivery)
            .map(|(chat, pending)| (chat.clone(), pending.clone()))
    });
    let Some((chat, pending)) = pending else {
        return Ok(None);
    };
    let contents = Contents {
        items: chat.items(&pending.items),
        primer: pending.primer,
    };
    let (text, attachments) = write(relay, &chat, delivery, &contents, Carrier::Page).await?;
    let written = Finished::Written {
        delivery: delivery.clone(),
        text: text.clone(),
    };
    Ok(
        match relay.chats.handle(Input::Done(id.clone(), written))? {
            Answer::Ignored(_) => None,
            _ => Some((chat, text, attachments)),
        },
    )
}

pub(super) async fn order(
    relay: &Arc<Relay>,
    id: &ChatId,
    delivery: &DeliveryId,
    page: &Attested,
) -> Result<Option<SendOrder>> {
    Ok(write_pending(relay, id, delivery)
        .await?
        .map(|(chat, text, attachments)| SendOrder {
            tab: page.tab(),
            document: page.document().clone(),
            delivery: delivery.clone(),
            place: chat.place(),
            text,
            attachments,
            mention_app: chat.needs_app(),
            effort: chat.effort_to_pick(),
        }))
}

/// What to append to the message that the user is sending from `page`.
pub async fn addition(relay: &Arc<Relay>, page: &Attested) -> Result<Option<String>> {
    let page = page.clone();
    let Answer::Addition(id, delivery) = relay.chats.handle(Input::UserIsSending { page })? else {
        return Ok(None);
    };
    Ok(write_pending(relay, &id, &delivery)
        .await?
        .map(|(_, text, _)| text))
}

/// The next message, for the user to send by hand. It leaves the outbox only once it is written.
pub async fn by_hand(relay: &Arc<Relay>, id: &ChatId) -> Result<Option<String>> {
    let answer = relay
        .chats
        .handle(Input::User(id.clone(), UserAction::Copy))?;
    let chat = relay.chats.read(|world| world.known(id).cloned())?;
    let Answer::Contents(contents) = answer else {
        return Ok(chat.in_hand.copied);
    };
    let delivery = DeliveryId(random::name(12));
    let (text, _) = write(relay, &chat, &delivery, &contents, Carrier::User).await?;
    let copied = Finished::Copied {
        delivery,
        contents,
        text: text.clone(),
    };
    relay.chats.handle(Input::Done(id.clone(), copied))?;
    Ok(Some(text))
}

/// Empty when nothing is known of the chat's work.
pub(super) fn brief_from_record(relay: &Relay, id: &ChatId) -> String {
    let (room, has_plan) = relay.chats.read(|world| {
        (
            world.sizes_of(id).message_chars / 2,
            world.get(id).is_some_and(|chat| !chat.work.plan.is_empty()),
        )
    });
    let recent = relay.recorder.recent(id, room);
    if recent.trim().is_empty() && !has_plan {
        return String::new();
    }
    format!(
        "The earlier chat could not write a brief. This is what was recorded of it:\n\n{}",
        tabhand_protocol::text::clip(&recent, room)
    )
}

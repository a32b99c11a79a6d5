//! Writes the message that carries a chat's outbox.
//!
//! The user's own words come first, then a line `[tabhand ID]`, then all that is Tabhand's.

use std::sync::Arc;

use tabhand_chats::budget::Budget;
use tabhand_chats::machine::{
    Answer, Chat, Content, Contents, DELIVERY_ID_CHARS, Finished, Input, OutboxItem, PRIME, Role,
    UserAction, marker,
};
use tabhand_protocol::error::Result;
use tabhand_protocol::identity::Attested;
use tabhand_protocol::wire::ids::{ChatId, DeliveryId};
use tabhand_protocol::wire::page::{Attachment, SendOrder};

use super::situation::situation;
use super::{Relay, primer, project};
use crate::random;
use crate::routes::draft::{Carrier, Draft, Part};
use crate::store::{journal, pictures};
use crate::tools::project::Named;
use tabhand_protocol::wire::record::Author;

const NAMED_FILES: &str = "the files that the request names, as they are now";

/// The user's own message, to which Tabhand's text is added.
struct Typed {
    bytes: usize,
    named: Named,
}

async fn write(
    relay: &Arc<Relay>,
    chat: &Chat,
    id: &DeliveryId,
    contents: &Contents,
    carrier: Carrier,
    typed: Option<Typed>,
) -> Result<(String, Vec<Attachment>)> {
    let (items, with_primer) = (&contents.items, contents.primer);
    let (sizes, max_chars) = (relay.chats).read(|world| (world.sizes(chat), world.max_chars(chat)));
    let (typed_bytes, named) = typed.map(|typed| (typed.bytes, typed.named)).unzip();
    // What the user has typed may take half of the message from Tabhand's part of it.
    let max_chars = max_chars - typed_bytes.unwrap_or(0).min(max_chars / 2);
    let mut draft = Draft::default();
    let journalled_as = if matches!(chat.role, Role::Successor { .. }) {
        chat.lead()
    } else {
        &chat.id
    };
    for item in items {
        draft.add(&item.content);
        if item.has_pictures {
            let kept = (relay.store).read(|store| pictures::of_item(store, &chat.id, item.id))?;
            draft.users_pictures.extend(kept);
        }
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
        opening.push(primer::primer(relay, chat).await);
    }
    let left = |opening: &[String]| {
        room.saturating_sub(opening.iter().map(|text| text.chars().count()).sum())
    };
    let about = project::about(relay, chat, contents, named, room, left(&opening)).await;
    opening.extend(about.words);
    if with_primer || chat.conversation.is_none() {
        opening.extend(situation(relay, chat, (room / 4).min(left(&opening) / 2)));
    }
    let asks_for_brief = items
        .iter()
        .any(|item| item.content == Content::BriefRequest);
    let is_order =
        |item: &&OutboxItem| matches!(&item.content, Content::Letter { from, .. } if from == PRIME);
    let orders = items.iter().filter(is_order).count();
    let quoted = draft
        .parts
        .iter()
        .filter(|part| !matches!(part, Part::Words(_)));
    let has_data = quoted.count() > orders;
    let reminder = (has_data && chat.relay && !asks_for_brief)
        .then(|| primer::reminder(relay, chat, orders > 0));
    if let Some(files) = about.files {
        draft.put_first(NAMED_FILES.to_owned(), files);
    }
    opening.extend(draft.take_guidance(left(&opening) / 3));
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
    typed: Option<Typed>,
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
    let (text, attachments) =
        write(relay, &chat, delivery, &contents, Carrier::Page, typed).await?;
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
    Ok(write_pending(relay, id, delivery, None)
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

/// What to append to `text`, which the user is sending from `page`.
pub async fn addition(relay: &Arc<Relay>, page: &Attested, text: String) -> Result<Option<String>> {
    let chat = (relay.chats).read(|world| world.in_tab(page.browser(), page.tab()).cloned());
    let Some(chat) = chat else {
        return Ok(None);
    };
    let (page, bytes) = (page.clone(), text.len());
    let named = project::named_in_draft(relay, &chat, text).await;
    let input = if named.is_empty() {
        Input::UserIsSending { page }
    } else {
        Input::UserIsNaming { page }
    };
    let Answer::Addition(id, delivery) = relay.chats.handle(input)? else {
        return Ok(None);
    };
    Ok(
        write_pending(relay, &id, &delivery, Some(Typed { bytes, named }))
            .await?
            .map(|(_, text, _)| text),
    )
}

/// The next message, for the user to send by hand. It leaves the outbox only once it is written.
pub async fn by_hand(relay: &Arc<Relay>, id: &ChatId) -> Result<Option<String>> {
    let answer = relay
        .chats
        .handle(Input::User(id.clone(), UserAction::Copy))?;
    let chat = relay.chats.read(|world| world.known(id).cloned())?;
    let Answer::Contents(contents) = answer else {
        return Ok(chat.thread.hand_work.copied_text);
    };
    let delivery = DeliveryId(random::name(DELIVERY_ID_CHARS));
    let (text, _) = write(relay, &chat, &delivery, &contents, Carrier::User, None).await?;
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

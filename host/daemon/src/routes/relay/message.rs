//! Writes the message that carries a chat's outbox.
//!
//! The user's own words come first, then a line `[tabhand ID]`, then all that is Tabhand's.

use std::sync::Arc;

use tabhand_chats::budget::{self, Budget};
use tabhand_chats::machine::{Chat, Content, Item, Role};
use tabhand_protocol::error::Result;
use tabhand_protocol::identity::Attested;
use tabhand_protocol::wire::ids::{ChatId, DeliveryId};
use tabhand_protocol::wire::page::{Attachment, SendOrder};

use super::{Relay, primer};
use crate::random;
use crate::routes::draft::{Carrier, Draft, Part};
use crate::store::journal;

/// Results get this much even when the rest of the message leaves less.
const MIN_RESULTS: Budget = Budget {
    tokens: 60,
    chars: 240,
};
async fn write(
    relay: &Arc<Relay>,
    chat: &Chat,
    id: &DeliveryId,
    items: &[Item],
    with_primer: bool,
    carrier: Carrier,
) -> Result<(String, Vec<Attachment>)> {
    let (config, max_chars) = relay
        .chats
        .read(|world| (world.config.clone(), world.max_chars(chat)));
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
    if let Some(letter) = draft.letter.take() {
        relay.pending.written(id, letter);
    }
    let mut opening = vec![format!("[tabhand {id}]")];
    if with_primer {
        let users_chars: usize = draft.users_words.iter().map(String::len).sum();
        opening.push(primer::primer(relay, chat, max_chars.saturating_sub(users_chars) / 3).await);
    }
    opening.extend(primer::situation(relay, chat, with_primer));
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
        let headings = draft.parts.iter().filter_map(|part| match part {
            // Random letters cost about a token for every two.
            Part::Cut(heading) => Some(heading.len() / 3 + 2 * boundary.len()),
            _ => None,
        });
        let frame_tokens = headings.sum::<usize>()
            + reminder.as_deref().map_or(0, |text| text.len() / 3)
            + opening[0].len();
        let budget = Budget {
            tokens: config
                .relay
                .result_tokens
                .saturating_sub(frame_tokens)
                .max(MIN_RESULTS.tokens)
                + draft.brief_chars,
            chars: max_chars
                .saturating_sub(whole(&draft, false).encode_utf16().count())
                .max(MIN_RESULTS.chars),
        };
        budget::fit(&mut draft.outputs, budget);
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
    let items: Vec<_> = chat
        .outbox
        .iter()
        .filter(|item| pending.items.contains(&item.id))
        .cloned()
        .collect();
    let (text, attachments) = write(
        relay,
        &chat,
        delivery,
        &items,
        pending.primer,
        Carrier::Page,
    )
    .await?;
    let wanted = relay
        .chats
        .update(|world| Ok(world.written(id, delivery, &text)))?;
    Ok(wanted.map(|()| (chat, text, attachments)))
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
            effort: chat
                .thread
                .launch
                .filter(|_| chat.thread.seat.ours)
                .and_then(|launch| launch.effort),
        }))
}

/// What to append to the message that the user is sending from `page`.
pub async fn addition(relay: &Arc<Relay>, page: &Attested) -> Result<Option<String>> {
    let Some((id, delivery)) = relay.chats.update(|world| Ok(world.begin_addition(page)))? else {
        return Ok(None);
    };
    Ok(write_pending(relay, &id, &delivery)
        .await?
        .map(|(_, text, _)| text))
}

/// The next message, for the user to send by hand. It leaves the outbox only once it is written.
pub async fn by_hand(relay: &Arc<Relay>, id: &ChatId) -> Result<Option<String>> {
    let Some((chat, items, with_primer)) =
        relay.chats.update(|world| Ok(world.next_by_hand(id)))?
    else {
        return Ok(relay.chats.read(|world| world.get(id)?.live.copied.clone()));
    };
    let (text, _) = write(
        relay,
        &chat,
        &DeliveryId(random::name(12)),
        &items,
        with_primer,
        Carrier::User,
    )
    .await?;
    relay
        .chats
        .apply(|world| world.handed_over(id, &items, with_primer, &text))?;
    Ok(Some(text))
}

/// Empty when nothing is known of the chat's work.
pub(super) fn brief_from_record(relay: &Relay, id: &ChatId) -> String {
    let (room, has_plan) = relay.chats.read(|world| {
        (
            world.config.relay.message_chars / 2,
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

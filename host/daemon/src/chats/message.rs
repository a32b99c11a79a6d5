//! Writes the message that carries a chat's outbox.
//!
//! The user's own words come first, then a line `[tabhand ID]`, then all that is Tabhand's. Text
//! from tools and other agents stands between `<<BOUNDARY …` and `BOUNDARY>>`; the boundary is
//! drawn after that text exists, so the text cannot hold it.

use std::sync::Arc;

use tabhand_chats::budget::{self, Budget};
use tabhand_chats::machine::{Chat, Content, Item, Role};
use tabhand_protocol::error::Result;
use tabhand_protocol::identity::Attested;
use tabhand_protocol::output::{Output, Rest};
use tabhand_protocol::wire::ids::{ChatId, DeliveryId};
use tabhand_protocol::wire::page::{Attachment, SendOrder};

use super::images::ImageRoom;
use super::primer;
use crate::daemon::Daemon;
use crate::random;
use crate::store::journal;

/// Results get this much even when the rest of the message leaves less.
const MIN_RESULTS: Budget = Budget {
    tokens: 60,
    chars: 240,
};
/// For the output of jobs that ended, when it rides on a connector result.
const INBOX_BUDGET: Budget = Budget {
    tokens: 2000,
    chars: 12_000,
};

const BRIEF_REQUEST: &str = "This conversation is getting long, so the work moves to a new chat that will see nothing of this one. \
Write a hand-off brief for it now, and make no calls. Cover: the user's requests and constraints, in their words; what is done, with \
paths; what was learnt and decided, and why; what failed; running jobs and workers by id; the exact next steps.";

#[derive(Clone, Copy, PartialEq)]
enum Carrier {
    Page,
    /// By copy and paste, which takes text only.
    User,
}

enum Part {
    Words(String),
    /// Text that is never cut, with its heading.
    Quoted(String, String),
    /// The heading of the next output.
    Cut(String),
}

#[derive(Default)]
struct Draft {
    users_words: Vec<String>,
    parts: Vec<Part>,
    outputs: Vec<Output>,
    /// Characters of a brief, which has no budget in tokens.
    brief_chars: usize,
}

impl Draft {
    fn add_output(&mut self, heading: String, output: Output) {
        self.parts.push(Part::Cut(heading));
        self.outputs.push(output);
    }

    /// Anything but results, which are in the journal.
    fn add(&mut self, content: &Content) {
        match content.clone() {
            Content::Task(text) | Content::Queued(text) => self.users_words.push(text),
            Content::Notice(text) | Content::Note(text) | Content::FollowUp(text) => {
                self.parts.push(Part::Words(text))
            }
            Content::Letter { from, text } => self
                .parts
                .push(Part::Quoted(format!("message from {from}"), text)),
            Content::Report { from, text } => self
                .parts
                .push(Part::Quoted(format!("report from {from}"), text)),
            Content::JobEnded { job, report } => {
                self.add_output(format!("job {job} ended"), report)
            }
            Content::BriefRequest => self.parts.push(Part::Words(BRIEF_REQUEST.to_owned())),
            Content::Brief(text) => {
                self.brief_chars += text.len();
                self.parts.push(Part::Words("This chat takes over from one that grew too long. Its jobs and workers are yours now. Go on from its brief:".to_owned()));
                let rest = Rest::Middle {
                    offset: 0,
                    advice: "Look at the files for what is missing here.".to_owned(),
                };
                self.add_output("brief".to_owned(), Output::default().with(text, rest));
            }
            Content::Results(_) => {}
        }
    }

    /// Takes the images out, leaving a line in the place of each.
    fn attachments(&mut self, stem: &str, carrier: Carrier) -> Vec<Attachment> {
        let (mut attachments, mut room) = (Vec::new(), ImageRoom::default());
        for output in &mut self.outputs {
            room.fit(output);
            for image in std::mem::take(&mut output.images) {
                if carrier == Carrier::User {
                    output.add(
                        "[An image is left out: the user is copying this message by hand.]",
                        Rest::Heading,
                    );
                    continue;
                }
                let kind = image
                    .mime
                    .strip_prefix("image/")
                    .filter(|kind| kind.chars().all(char::is_alphanumeric));
                let name = format!("{stem}-{}.{}", attachments.len() + 1, kind.unwrap_or("png"));
                output.add(format!("[Image attached as {name}]"), Rest::Heading);
                attachments.push(Attachment {
                    name,
                    mime: image.mime,
                    base64: image.base64,
                });
            }
        }
        attachments
    }

    /// `with_outputs` is false to measure all but them.
    fn body(&self, boundary: &str, with_outputs: bool) -> Vec<String> {
        let mut outputs = self.outputs.iter().map(|output| {
            if with_outputs {
                output.render()
            } else {
                String::new()
            }
        });
        let quote = |heading: &str, text: &str| {
            format!(
                "<<{boundary} {heading}\n{}\n{boundary}>>",
                text.strip_suffix('\n').unwrap_or(text)
            )
        };
        let parts = self.parts.iter().map(|part| match part {
            Part::Words(text) => text.clone(),
            Part::Quoted(heading, text) => quote(heading, text),
            Part::Cut(heading) => quote(heading, &outputs.next().unwrap_or_default()),
        });
        parts.collect()
    }
}

pub fn for_connector(items: &[Item]) -> String {
    let mut draft = Draft::default();
    items.iter().for_each(|item| draft.add(&item.content));
    budget::fit(&mut draft.outputs, INBOX_BUDGET);
    let body = draft.body(&random::name(10), true).join("\n");
    format!("--- {} message(s) from Tabhand ---\n{body}", items.len())
}

async fn write(
    daemon: &Arc<Daemon>,
    chat: &Chat,
    id: &DeliveryId,
    items: &[Item],
    with_primer: bool,
    carrier: Carrier,
) -> Result<(String, Vec<Attachment>)> {
    let (config, max_chars) = daemon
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
            let entries = daemon
                .store
                .read(|store| journal::of_message(store, journalled_as, message))?;
            for (entry, number) in entries.into_iter().zip(1..) {
                let heading = format!("result {number} {} {}", entry.call.tool, entry.stage);
                draft.add_output(heading, entry.output.unwrap_or_default());
            }
        }
    }
    let mut opening = vec![format!("[tabhand {id}]")];
    if with_primer {
        let users_chars: usize = draft.users_words.iter().map(String::len).sum();
        opening.push(primer::primer(daemon, chat, max_chars.saturating_sub(users_chars) / 3).await);
    }
    opening.extend(primer::situation(daemon, chat, with_primer));
    let asks_for_brief = items
        .iter()
        .any(|item| item.content == Content::BriefRequest);
    let has_data = draft
        .parts
        .iter()
        .any(|part| !matches!(part, Part::Words(_)));
    let reminder =
        (has_data && chat.relay && !asks_for_brief).then(|| primer::reminder(daemon, chat));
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
    daemon: &Arc<Daemon>,
    id: &ChatId,
    delivery: &DeliveryId,
) -> Result<Option<(Chat, String, Vec<Attachment>)>> {
    let pending = daemon.chats.read(|world| {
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
        daemon,
        &chat,
        delivery,
        &items,
        pending.primer,
        Carrier::Page,
    )
    .await?;
    let wanted = super::update(daemon, |world| Ok(world.written(id, delivery, &text)))?;
    Ok(wanted.map(|()| (chat, text, attachments)))
}

pub(super) async fn order(
    daemon: &Arc<Daemon>,
    id: &ChatId,
    delivery: &DeliveryId,
    page: &Attested,
) -> Result<Option<SendOrder>> {
    Ok(write_pending(daemon, id, delivery)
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
pub async fn addition(daemon: &Arc<Daemon>, page: &Attested) -> Result<Option<String>> {
    let Some((id, delivery)) = super::update(daemon, |world| Ok(world.begin_addition(page)))?
    else {
        return Ok(None);
    };
    Ok(write_pending(daemon, &id, &delivery)
        .await?
        .map(|(_, text, _)| text))
}

/// The next message, for the user to send by hand. It leaves the outbox only once it is written.
pub async fn by_hand(daemon: &Arc<Daemon>, id: &ChatId) -> Result<Option<String>> {
    let Some((chat, items, with_primer)) =
        super::update(daemon, |world| Ok(world.next_by_hand(id)))?
    else {
        return Ok(daemon
            .chats
            .read(|world| world.get(id)?.live.copied.clone()));
    };
    let (text, _) = write(
        daemon,
        &chat,
        &DeliveryId(random::name(12)),
        &items,
        with_primer,
        Carrier::User,
    )
    .await?;
    super::apply(daemon, |world| {
        world.handed_over(id, &items, with_primer, &text)
    })?;
    Ok(Some(text))
}

/// Empty when nothing is known of the chat's work.
pub(super) fn brief_from_record(daemon: &Daemon, id: &ChatId) -> String {
    let (room, has_plan) = daemon.chats.read(|world| {
        (
            world.config.relay.message_chars / 2,
            world.get(id).is_some_and(|chat| !chat.work.plan.is_empty()),
        )
    });
    let recent = crate::record::recent(daemon, id, room);
    if recent.trim().is_empty() && !has_plan {
        return String::new();
    }
    format!(
        "The earlier chat could not write a brief. This is what was recorded of it:\n\n{}",
        tabhand_protocol::text::clip(&recent, room)
    )
}

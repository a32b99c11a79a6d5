//! What follows when the page or ChatGPT will not take a message.

use super::delivery::RETRY_AFTER;
use super::model::{Content, OutboxItem};
use super::world::World;
use tabhand_protocol::wire::ids::ChatId;
use tabhand_protocol::wire::page::Obstacle;
use tabhand_protocol::wire::views::Pause;

const MAX_FAILURES: u8 = 3;
/// Below this even an error would not fit.
const MIN_MESSAGE_CHARS: usize = 600;

/// What a refusal suggests about the message.
#[derive(Clone, Copy, PartialEq)]
enum Suspicion {
    /// It is too long.
    Length,
    /// It may be too long, or the page may be at fault.
    LengthOrPage,
    /// Something in it cannot be sent.
    Content,
}

impl World {
    /// The page did not click Send, and nothing of the message is left in its composer.
    pub(super) fn blocked(&mut self, id: &ChatId, obstacle: Obstacle, notice: Option<String>) {
        let pause = match obstacle {
            Obstacle::ReadBack => return self.too_long(id),
            Obstacle::Upload => return self.spoilt(id),
            Obstacle::SendDisabled if notice.is_none() => {
                return self.refused(id, Suspicion::LengthOrPage);
            }
            Obstacle::SendDisabled => Some(Pause::SendDisabled),
            Obstacle::NoSend => Some(Pause::SendBroken),
            Obstacle::WorkMode => Some(Pause::WorkMode),
            Obstacle::Answering
            | Obstacle::Draft
            | Obstacle::Composing
            | Obstacle::Editing
            | Obstacle::WrongPlace
            | Obstacle::LoggedOut
            | Obstacle::NoEditor => None,
        };
        self.unsent(id);
        if let Some(reason) = pause {
            self.halt_with_notice(id, reason, notice);
        }
    }

    pub(super) fn too_long(&mut self, id: &ChatId) {
        self.refused(id, Suspicion::Length);
    }

    pub(super) fn spoilt(&mut self, id: &ChatId) {
        self.refused(id, Suspicion::Content);
    }

    /// After three tries, what is to blame becomes a short error. If that cannot help, the chat
    /// waits for the user with its outbox whole.
    fn refused(&mut self, id: &ChatId, suspicion: Suspicion) {
        let retry_at = self.now + RETRY_AFTER;
        let Some(limit) = self.get(id).map(|chat| self.max_chars(chat)) else {
            return;
        };
        let Ok(chat) = self.edit(id) else { return };
        let Some(delivery) = chat.delivery.take() else {
            return;
        };
        chat.in_hand.retry_at = retry_at;
        let length = (chat.in_hand.meant.take()).map_or(limit, |text| text.encode_utf16().count());
        if suspicion != Suspicion::Content && !delivery.rides_along && length > MIN_MESSAGE_CHARS {
            chat.thread.max_chars = Some((length.min(limit) / 2).max(MIN_MESSAGE_CHARS));
        }
        let (mut exhausted, mut shortened) = (false, false);
        for item in (chat.outbox.iter_mut()).filter(|item| delivery.items.contains(&item.id)) {
            item.failures += 1;
            if item.failures >= MAX_FAILURES {
                (exhausted, item.failures) = (true, 0);
                if let Some(error) =
                    short_error(item).filter(|_| suspicion != Suspicion::LengthOrPage)
                {
                    (shortened, item.content) = (true, Content::Notice(error));
                }
            }
        }
        if exhausted && !shortened {
            chat.thread.max_chars = None;
            self.halt(id, Pause::CannotSend);
        }
    }
}

fn short_error(item: &OutboxItem) -> Option<String> {
    let (what, next) = match &item.content {
        Content::Results(_) => (
            "The results of your last calls".to_owned(),
            "The calls did run. Ask for less at a time",
        ),
        Content::JobEnded { job, .. } => (
            format!("The last output of job {job}"),
            "It has ended. Poll it for a smaller part",
        ),
        Content::Letter { from, .. } | Content::Report { from, .. } => {
            (format!("A message from {from}"), "Ask for a shorter one")
        }
        _ => return None,
    };
    Some(format!(
        "DELIVERY_FAILED: {what} could not be sent in three tries. {next}."
    ))
}

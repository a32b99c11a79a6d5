//! Holds what the record needs of a sent message, until it is known which conversation took it.

use std::collections::VecDeque;

use parking_lot::Mutex;
use tabhand_protocol::event::TeamLetter;
use tabhand_protocol::wire::ids::{DeliveryId, MessageId};
use tabhand_protocol::wire::page::Sent;

/// More messages than armed chats can have on their way at once. The oldest makes room.
const MAX_PENDING: usize = 32;

#[derive(Default)]
pub struct PendingMessages {
    letters: Mutex<VecDeque<(DeliveryId, TeamLetter)>>,
    texts: Mutex<VecDeque<(MessageId, String)>>,
}

impl PendingMessages {
    /// Notes that the message with this delivery id carries a letter.
    pub fn written(&self, delivery: &DeliveryId, letter: TeamLetter) {
        let mut letters = self.letters.lock();
        letters.truncate(MAX_PENDING);
        letters.push_front((delivery.clone(), letter));
    }

    pub fn sent(&self, sent: &Sent) {
        let mut texts = self.texts.lock();
        texts.truncate(MAX_PENDING);
        texts.push_front((sent.message.clone(), sent.text.clone()));
    }

    /// The message's text, and the letter that it carries.
    pub fn take(&self, message: &MessageId) -> Option<(String, Option<TeamLetter>)> {
        let (mut texts, mut letters) = (self.texts.lock(), self.letters.lock());
        let place = texts.iter().position(|(id, _)| id == message)?;
        let (_, text) = texts.remove(place)?;
        let place = letters
            .iter()
            .position(|(delivery, _)| text.contains(&delivery.0));
        let letter = place.and_then(|place| letters.remove(place));
        Some((text, letter.map(|(_, letter)| letter)))
    }
}

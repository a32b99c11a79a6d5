//! Holds what the record needs of a sent message, until it is known which conversation took it.

use std::collections::VecDeque;

use parking_lot::Mutex;
use tabhand_protocol::event::TeamLetter;
use tabhand_protocol::wire::ids::{DeliveryId, MessageId};
use tabhand_protocol::wire::page::Sent;
use tabhand_protocol::wire::record::Author;

/// Armed chats can have fewer messages on their way at once. The oldest makes room.
const MAX_PENDING: usize = 32;

#[derive(Default)]
pub struct PendingMessages {
    written: Mutex<VecDeque<(DeliveryId, Author, Option<TeamLetter>)>>,
    sent: Mutex<VecDeque<(MessageId, SentMessage)>>,
}

pub struct SentMessage {
    pub author: Author,
    pub text: String,
    pub letter: Option<TeamLetter>,
}

impl PendingMessages {
    /// Notes whose the message with this delivery id is, and the letter that it carries.
    pub fn written(&self, delivery: &DeliveryId, author: Author, letter: Option<TeamLetter>) {
        let mut written = self.written.lock();
        written.truncate(MAX_PENDING);
        written.push_front((delivery.clone(), author, letter));
    }

    pub fn sent(&self, request: &Sent) {
        let written = self.written.lock();
        let ours = (written.iter()).find(|(delivery, ..)| request.text.contains(&delivery.0));
        let message = SentMessage {
            author: ours.map_or(Author::User, |(_, author, _)| *author),
            text: request.text.clone(),
            letter: ours.and_then(|(.., letter)| letter.clone()),
        };
        let mut sent = self.sent.lock();
        sent.truncate(MAX_PENDING);
        sent.push_front((request.message.clone(), message));
    }

    pub fn take(&self, message: &MessageId) -> Option<SentMessage> {
        let mut sent = self.sent.lock();
        let place = sent.iter().position(|(id, _)| id == message)?;
        sent.remove(place).map(|(_, message)| message)
    }
}

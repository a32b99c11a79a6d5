//! Measures how long a condition of a chat has held.

use std::time::Duration;

use tabhand_protocol::wire::ids::ChatId;

/// The conditions that must not last for ever.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Timer {
    /// A turn is open, and its page shows no sign of it.
    TurnUnseen,
    /// Send was clicked, and no request has left.
    NoRequest,
    /// A request has left, and no stream has accepted it.
    NoStream,
    /// A page was told to send, and has not.
    NotSent,
    /// The first message of a chat that Tabhand opened waits.
    TaskWaits,
    /// A temporary chat owes its opinion.
    NoOpinion,
    /// A chat owes a brief, and is not at work on it.
    BriefUnstarted,
    /// A chat owes a brief.
    NoBrief,
    /// A member of a team has not taken its message.
    MemberStarts,
    /// A message to a member is unconfirmed, and no history load has settled it.
    MemberUnsettled,
    /// A message to a member is unconfirmed in a tab that could have confirmed it.
    MemberDoubted,
    /// A member's tab does not show it.
    MemberUnseen,
    /// A member is at work with nothing to do.
    MemberSilent,
    /// A worker sleeps in a tab that Tabhand may close.
    TabIdle,
}

#[derive(Default)]
pub(super) struct Timers {
    /// Each condition that holds, with the time since which it has.
    running: Vec<(ChatId, Timer, Duration)>,
}

impl Timers {
    /// Whether `holds` has been true, at every look, for `limit`. The timer then starts anew.
    pub fn lasted(
        &mut self,
        chat: &ChatId,
        timer: Timer,
        holds: bool,
        now: Duration,
        limit: Duration,
    ) -> bool {
        let place = (self.running.iter()).position(|(id, kind, _)| *kind == timer && id == chat);
        match place {
            None if holds => self.running.push((chat.clone(), timer, now)),
            Some(place) if !holds || now >= self.running[place].2 + limit => {
                self.running.swap_remove(place);
                return holds;
            }
            _ => {}
        }
        false
    }

    pub fn any_runs_for(&self, chat: &ChatId) -> bool {
        self.running.iter().any(|(id, ..)| id == chat)
    }

    pub fn keep_for(&mut self, is_kept: impl Fn(&ChatId) -> bool) {
        self.running.retain(|(id, ..)| is_kept(id));
    }
}

//! Asks the user before a call runs, and remembers the answers that they want kept.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use tabhand_chats::Armed;
use tabhand_files::{Basis, slashed};
use tabhand_protocol::cause::Cause;
use tabhand_protocol::error::{Code, Error, Result};
use tabhand_protocol::event::Event;
use tabhand_protocol::wire::ids::MessageId;
use tabhand_protocol::wire::views::{Answer, ApprovalView, Ask, AskKind, Remembered, Rule};
use tokio::sync::oneshot;

use super::events::Events;
use crate::services::policy::Rights;
use crate::store::{self, Store};

/// More cards than anyone could answer.
const MAX_PENDING: usize = 64;

/// Something about a call that needs the user's word.
#[derive(Clone, Debug, PartialEq)]
pub struct Need {
    pub ask: Ask,
    /// Set when a remembered prefix or command can answer it.
    pub command: Option<SingleCommand>,
    /// Set when the card shows a diff.
    pub change: Option<ShownChange>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ShownChange {
    /// The files that the diff was made from.
    pub basis: Basis,
    /// A hash of its files and of the lines that it adds and removes, also past the card's end.
    pub gist: u64,
}

#[derive(Clone, Debug, PartialEq)]
pub struct SingleCommand {
    /// Where it runs.
    pub folder: PathBuf,
    /// Set if it is one short line, which can be remembered whole.
    pub line: Option<String>,
    /// Empty unless it is one program with literal arguments.
    pub words: Vec<String>,
    /// How many of them are its prefix. `None` if no prefix may cover it.
    pub prefix_length: Option<usize>,
}

impl Need {
    pub fn new(kind: AskKind, tool: &str, target: String, detail: String) -> Self {
        let ask = Ask {
            kind,
            tool: tool.to_owned(),
            target,
            detail,
        };
        Self {
            ask,
            command: None,
            change: None,
        }
    }

    /// Whether a yes to this covers `other`, of the same call. The lines around a change may differ
    /// by then, since earlier calls of the message have run; those that it changes may not.
    pub fn covers(&self, other: &Self) -> bool {
        let gist = |need: &Self| need.change.as_ref().map(|change| change.gist);
        (self.ask.kind, &self.ask.target, gist(self))
            == (other.ask.kind, &other.ask.target, gist(other))
    }

    /// Whether the files are still as the card showed them. It reads them.
    pub fn is_current(&self) -> bool {
        (self.change.as_ref()).is_none_or(|change| change.basis.holds())
    }

    fn can_remember_kind(&self) -> bool {
        use AskKind::{Command, Desktop, GuardedFile, Input, Plugin};
        matches!(
            self.ask.kind,
            Command | Input | GuardedFile | Desktop | Plugin
        )
    }

    /// What is asked only once in a chat.
    fn lasting_rule(&self, rights: &Rights) -> Option<Rule> {
        let (chat, kind) = (rights.chat.as_ref()?.lead().clone(), self.ask.kind);
        let folder = self.ask.target.clone();
        match kind {
            AskKind::Screen => Some(Rule::Kind { chat, kind }),
            AskKind::OtherProject => Some(Rule::Folder { chat, folder }),
            _ => None,
        }
    }

    /// The command, if an armed chat runs it within its folder; that folder; and the way from
    /// there to where it runs. A worktree counts as the folder that it copies.
    fn in_folder<'a>(
        &'a self,
        rights: &'a Rights,
    ) -> Option<(&'a SingleCommand, &'a Path, &'a Path)> {
        let command = self.command.as_ref()?;
        let below = command.folder.strip_prefix(rights.workspace().ok()?).ok()?;
        Some((command, &rights.chat.as_ref()?.folder, below))
    }

    fn exact_rule(&self, rights: &Rights) -> Option<Rule> {
        let (command, folder, below) = self.in_folder(rights)?;
        Some(Rule::Command {
            folder: slashed(&PathBuf::from_iter(folder.iter().chain(below))),
            command: command.line.clone()?,
        })
    }

    /// Its prefix if it may have one, and else the exact command.
    fn prefix_rule(&self, rights: &Rights) -> Option<Rule> {
        let (command, folder, _) = self.in_folder(rights)?;
        let Some(length) = command.prefix_length else {
            return self.exact_rule(rights);
        };
        let prefix = shlex::try_join(command.words[..length].iter().map(String::as_str)).ok()?;
        Some(Rule::Prefix {
            folder: slashed(folder),
            prefix,
        })
    }

    fn is_remembered(&self, rights: &Rights, remembered: &[Remembered]) -> bool {
        let lead = rights.chat.as_ref().map(Armed::lead);
        let whole = self
            .exact_rule(rights)
            .or_else(|| self.lasting_rule(rights));
        remembered.iter().any(|entry| match &entry.rule {
            Rule::Kind { chat, kind } => lead == Some(chat) && *kind == self.ask.kind,
            Rule::Prefix { folder, prefix } => {
                (self.in_folder(rights)).is_some_and(|(command, here, _)| {
                    slashed(here) == *folder && command.falls_under(prefix)
                })
            }
            Rule::Command { .. } | Rule::Folder { .. } => whole.as_ref() == Some(&entry.rule),
        })
    }
}

impl SingleCommand {
    /// A stored prefix that would not be offered today covers only the command that it spells.
    fn falls_under(&self, prefix: &str) -> bool {
        shlex::split(prefix).is_some_and(|prefix| {
            let is_free = self
                .prefix_length
                .is_some_and(|length| length <= prefix.len());
            !prefix.is_empty()
                && (self.words == prefix || (is_free && self.words.starts_with(&prefix)))
        })
    }
}

/// Where the calls that an approval holds up are shown.
#[derive(Clone, Debug, Default)]
pub struct CallPlaces {
    /// On the card of a relayed reply: its message, and their positions in it.
    pub in_reply: Option<(MessageId, Vec<usize>)>,
    /// In the timeline: the entry of a call that has begun, once the record has written it.
    pub in_record: Arc<OnceLock<i64>>,
}

struct Card {
    view: ApprovalView,
    places: CallPlaces,
    kind_rules: Vec<Rule>,
    prefix_rules: Vec<Rule>,
    /// Remembered with any yes.
    lasting_rules: Vec<Rule>,
    answer: oneshot::Sender<bool>,
}

pub struct Approvals {
    store: Arc<Store>,
    events: Events,
    cards: Mutex<BTreeMap<u64, Card>>,
    next_id: AtomicU64,
    frozen: Arc<()>,
}

/// While one lives, no approval is answered and no mode or setting changes.
pub struct Freeze {
    _held: Arc<()>,
}

/// Shows that the user, and no model, made a request.
pub struct User(());

impl Approvals {
    pub fn new(store: Arc<Store>, events: Events) -> Self {
        // A card left on screen across a restart must not answer a new question.
        let first = u64::from(u32::from_ne_bytes(crate::random::bytes())) << 16;
        Self {
            store,
            events,
            cards: Mutex::default(),
            next_id: first.into(),
            frozen: Arc::default(),
        }
    }

    pub fn pending(&self) -> Vec<ApprovalView> {
        self.cards
            .lock()
            .values()
            .map(|card| card.view.clone())
            .collect()
    }

    /// The positions of the reply's calls that wait for an approval.
    pub fn held_up_in(&self, message: &MessageId) -> Vec<usize> {
        let cards = self.cards.lock();
        let replies = (cards.values()).filter_map(|card| card.places.in_reply.as_ref());
        (replies.filter(|(reply, _)| reply == message))
            .flat_map(|(_, positions)| positions.iter().copied())
            .collect()
    }

    /// Whether the call with this entry in the record waits for an approval.
    pub fn holds_up(&self, entry: i64) -> bool {
        (self.cards.lock().values()).any(|card| card.places.in_record.get() == Some(&entry))
    }

    pub fn pending_count(&self) -> usize {
        self.cards.lock().len()
    }

    pub fn freeze(&self) -> Freeze {
        Freeze {
            _held: self.frozen.clone(),
        }
    }

    /// Refuses while a chat has the mouse and keyboard, since a click may then not be the user's.
    pub fn check_not_frozen(&self) -> Result<User> {
        if Arc::strong_count(&self.frozen) > 1 {
            let message = "a chat is using the mouse and keyboard, so this could be its click. \
                           Try again when it has finished, or press Stop.";
            return Err(Error::new(Code::Busy, message).because(Cause::DesktopInUse));
        }
        Ok(User(()))
    }

    /// Those of `needs` that no remembered approval answers.
    pub fn unanswered(&self, rights: &Rights, mut needs: Vec<Need>) -> Result<Vec<Need>> {
        if !needs.is_empty() {
            let remembered = self.store.read(store::approvals::all)?;
            needs.retain(|need| !need.is_remembered(rights, &remembered));
        }
        Ok(needs)
    }

    /// Shows one card and waits for its answer. Dropping the future withdraws the card.
    pub async fn ask(&self, rights: &Rights, needs: &[Need], places: &CallPlaces) -> Result<()> {
        let lead = rights.chat.as_ref().map(|chat| chat.lead().clone());
        let kind_rules: Option<Vec<_>> = (needs.iter())
            .map(|need| {
                let chat = lead.clone().filter(|_| need.can_remember_kind())?;
                Some(Rule::Kind {
                    chat,
                    kind: need.ask.kind,
                })
            })
            .collect();
        let mut prefix_rules: Vec<_> = needs
            .iter()
            .filter_map(|need| need.prefix_rule(rights))
            .collect();
        prefix_rules.dedup();
        let id = self.next_id.fetch_add(1, Ordering::Relaxed);
        let view = ApprovalView {
            id,
            chat: lead.clone(),
            asker: rights.chat.as_ref().map(|chat| chat.id.clone()),
            worker: rights
                .chat
                .as_ref()
                .and_then(|chat| Some(chat.worker.clone()?.1)),
            asks: needs.iter().map(|need| need.ask.clone()).collect(),
            prefixes: (prefix_rules.iter())
                .filter_map(|rule| match rule {
                    Rule::Prefix { prefix, .. } => Some(prefix.clone()),
                    _ => None,
                })
                .collect(),
            commands: (prefix_rules.iter())
                .filter_map(|rule| match rule {
                    Rule::Command { command, .. } => Some(command.clone()),
                    _ => None,
                })
                .collect(),
            can_remember_kind: kind_rules.is_some(),
        };
        let (answer, answered) = oneshot::channel();
        {
            let mut cards = self.cards.lock();
            if cards.len() >= MAX_PENDING {
                let message = format!(
                    "{MAX_PENDING} approvals are waiting already. Nothing ran; ask the user to answer them."
                );
                return Err(Error::new(Code::Busy, message));
            }
            let kind_rules = kind_rules.unwrap_or_default();
            cards.insert(
                id,
                Card {
                    view,
                    places: places.clone(),
                    kind_rules,
                    prefix_rules,
                    lasting_rules: needs
                        .iter()
                        .filter_map(|need| need.lasting_rule(rights))
                        .collect(),
                    answer,
                },
            );
        }
        let _withdraw = scopeguard::guard((), |()| {
            self.cards.lock().remove(&id);
            self.events.publish(Event::ApprovalClosed { approval: id });
        });
        self.events.publish(Event::ApprovalAsked {
            approval: id,
            chat: lead,
        });
        if answered.await == Ok(true) {
            return Ok(());
        }
        let message = "the user said no, so nothing ran. Do not try another way round; ask what they want instead.";
        Err(Error::new(Code::ApprovalDenied, message))
    }

    pub fn answer(&self, id: u64, answer: Answer) -> Result<()> {
        self.check_not_frozen()?;
        let mut cards = self.cards.lock();
        let gone = || {
            Error::new(
                Code::NotFound,
                "that approval was answered or withdrawn already.",
            )
            .because(Cause::Settled)
        };
        let card = cards.get(&id).ok_or_else(gone)?;
        let rules = match answer {
            Answer::Kind => card.kind_rules.as_slice(),
            Answer::Prefix => &card.prefix_rules,
            Answer::Once | Answer::No => &[],
        };
        let lasting = card.lasting_rules.iter().filter(|_| answer != Answer::No);
        let rules: Vec<_> = rules.iter().chain(lasting).collect();
        if !rules.is_empty() {
            self.store.commit(|store| {
                rules
                    .iter()
                    .try_for_each(|rule| store::approvals::remember(store, rule))
            })?;
            self.events.publish(Event::RememberedApprovalsChanged);
        }
        // The asker may have given up in this instant; then there is no one to tell.
        let _ = cards
            .remove(&id)
            .ok_or_else(gone)?
            .answer
            .send(answer != Answer::No);
        Ok(())
    }
}

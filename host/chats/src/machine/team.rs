//! What the `agents` tool asks of a team: hiring, letters and reports.

use std::path::PathBuf;

use tabhand_files::slashed;

use super::input::{Answer, Arming, Handled, Hire, Letter};
use super::model::{Chat, Content, Role, Worker};
use super::site;
use super::world::World;
use tabhand_protocol::error::{Code, Error, Result};
use tabhand_protocol::wire::ids::ChatId;
use tabhand_protocol::wire::views::WorkerState;

pub const PRIME: &str = "prime";
/// This many workers can be at work in all teams together, since ChatGPT limits an account.
const MAX_AT_WORK: usize = 16;
/// One prime can have had this many workers.
const MAX_TEAM: usize = 200;
/// This many files are remembered for each worker, to notice two that change the same one.
const MAX_FILES: usize = 2000;

pub(super) fn check_slug(model: &str) -> Result<()> {
    let advice = "a model is named by its slug, such as `gpt-6-thinking`: up to 80 characters and no spaces. Nothing was opened.";
    site::is_slug(model)
        .then_some(())
        .ok_or_else(|| Error::invalid(advice))
}

pub(super) fn check_in_service(worker: &Worker) -> Result<()> {
    let name = worker.name();
    if worker.lost {
        let message = format!(
            "{name} is no longer bound to a conversation. Nothing ran; the prime can spawn another."
        );
        return Err(Error::new(Code::WorkerIdentityLost, message));
    }
    if worker.is_retired() {
        let message =
            format!("{name} has ended for good. Nothing ran; the prime can spawn another.");
        return Err(Error::new(Code::WorkerRetired, message));
    }
    Ok(())
}

impl World {
    /// The prime's workers, in the order in which they were hired.
    pub fn workers_of(&self, prime: &ChatId) -> Vec<(&Chat, &Worker)> {
        let team = self.roster.team(prime);
        let mut workers: Vec<_> = team
            .filter_map(|chat| Some((chat, chat.worker()?)))
            .collect();
        workers.sort_by_key(|(_, worker)| worker.number);
        workers
    }

    pub(super) fn team_is_busy(&self, prime: &ChatId) -> bool {
        self.workers_of(prime)
            .iter()
            .any(|(_, worker)| worker.holds_slot() || !worker.unsurveyed.is_empty())
    }

    pub fn free_slots(&self, prime: &ChatId) -> usize {
        let at_work: Vec<_> = self
            .live_chats()
            .filter_map(Chat::worker)
            .filter(|worker| worker.holds_slot())
            .collect();
        let own = at_work
            .iter()
            .filter(|worker| worker.prime == *prime)
            .count();
        self.config
            .agents
            .workers
            .saturating_sub(own)
            .min(MAX_AT_WORK.saturating_sub(at_work.len()))
    }

    fn check_slots(&self, prime: &ChatId, wanted: usize) -> Result<()> {
        let (free, limit) = (self.free_slots(prime), self.config.agents.workers);
        if wanted > free {
            return Err(Error::new(
                Code::NoFreeSlot,
                format!(
                    "this needs {wanted} worker slots and {free} are free (`agents.workers` is {limit}). Nothing was done. Ask for fewer, or end your turn and wait for a report."
                ),
            ));
        }
        Ok(())
    }

    /// Refuses a spawn that cannot be made whole. If this very request was made before, it gives
    /// the workers of that time.
    pub fn check_spawn(
        &self,
        prime: &ChatId,
        request: &str,
        count: usize,
    ) -> Result<Option<Vec<ChatId>>> {
        if !self.known(prime)?.is_prime() {
            let message = "workers cannot spawn. Nothing was done; ask the prime with `message`.";
            return Err(Error::new(Code::NotPermitted, message));
        }
        let team = self.workers_of(prime);
        let earlier = team.iter().filter(|(_, worker)| worker.request == request);
        if earlier.clone().any(|(_, worker)| !worker.is_retired()) {
            return Ok(Some(earlier.map(|(chat, _)| chat.id.clone()).collect()));
        }
        if team.len() + count > MAX_TEAM {
            let message = format!(
                "a prime can have {MAX_TEAM} workers in all. Nothing was done; message a sleeping one."
            );
            return Err(Error::new(Code::NoFreeSlot, message));
        }
        self.check_slots(prime, count).map(|()| None)
    }

    pub(super) fn spawn(
        &mut self,
        prime: &ChatId,
        request: &str,
        hires: Vec<Hire>,
    ) -> Result<Answer> {
        if let Some(earlier) = self.check_spawn(prime, request, hires.len())? {
            return Ok(Answer::Repeated(earlier));
        }
        hires
            .iter()
            .filter_map(|hire| hire.launch.model.as_deref())
            .try_for_each(check_slug)?;
        let lead = self.known(prime)?;
        // Nobody is there to attach the connector in a worker's tab, so it always has the relay.
        let arming = Arming {
            relay: true,
            ..lead.arming()
        };
        let browser = lead.thread.lease.browser.clone();
        let first = self.workers_of(prime).len() as u32 + 1;
        let hired = hires.into_iter().zip(first..).map(|(hire, number)| {
            let worker = Worker {
                prime: prime.clone(),
                number,
                label: hire.label,
                state: WorkerState::Invited,
                request: request.to_owned(),
                worktree: hire.worktree,
                report: None,
                needs_prime: false,
                unsurveyed: Vec::new(),
                lost: false,
                files: Default::default(),
            };
            let mut chat = self.new_chat(arming.clone(), Role::Worker(Box::new(worker)));
            (chat.thread.launch, chat.thread.lease.browser) = (Some(hire.launch), browser.clone());
            chat.push(Content::Letter {
                from: PRIME.to_owned(),
                text: hire.assignment,
            });
            self.roster.insert(chat)
        });
        Ok(Answer::Workers(hired.collect()))
    }

    fn addressee(&self, sender: &Chat, to: &str) -> Result<&Chat> {
        if sender.worker().is_some() {
            let message = "a worker can write only to `prime`. Nothing was sent.";
            return if to == PRIME {
                self.known(sender.lead())
            } else {
                Err(Error::new(Code::NotPermitted, message))
            };
        }
        let team = self.workers_of(&sender.id);
        let Some((chat, worker)) = team.iter().find(|(_, worker)| worker.name() == to) else {
            let names: Vec<_> = team.iter().map(|(_, worker)| worker.name()).collect();
            let message = format!(
                "you have no worker {to:?}. Nothing was sent. Your workers: [{}].",
                names.join(", ")
            );
            return Err(Error::new(Code::UnknownAgent, message));
        };
        check_in_service(worker).map(|()| *chat)
    }

    /// Gives the workers that the letters wake.
    pub(super) fn post(&mut self, sender: &ChatId, letters: Vec<Letter>) -> Result<Vec<ChatId>> {
        let chat = self.known(sender)?;
        let from = chat.worker().map_or(PRIME.to_owned(), Worker::name);
        let (mut addressees, mut waking) = (Vec::new(), Vec::new());
        for letter in &letters {
            let to = self.addressee(chat, &letter.to)?;
            self.check_room(
                to,
                letters.iter().filter(|other| other.to == letter.to).count(),
            )?;
            if !to.is_awake() && !waking.contains(&to.id) {
                waking.push(to.id.clone());
            }
            addressees.push(to.id.clone());
        }
        self.check_slots(sender, waking.len())?;
        for (to, Letter { text, .. }) in addressees.iter().zip(letters) {
            let chat = self.edit(to)?;
            chat.push(Content::Letter {
                from: from.clone(),
                text,
            });
            if let Some(worker) = chat.worker_mut().filter(|worker| !worker.holds_slot()) {
                worker.state = WorkerState::Waking;
            }
        }
        Ok(waking)
    }

    pub(super) fn finish(&mut self, id: &ChatId, result: &str) -> Result<Answer> {
        let Some(worker) = self.known(id)?.worker() else {
            return Err(Error::new(
                Code::NotPermitted,
                "only a worker can finish. Nothing was done; just answer the user.",
            ));
        };
        if !worker.holds_slot() {
            return Ok(Answer::Repeated(vec![id.clone()]));
        }
        self.worker_answered(id, result)?;
        Ok(Answer::Done)
    }

    /// Tells two workers, once for each file, that both have changed it.
    pub(super) fn files_changed(&mut self, id: &ChatId, paths: &[PathBuf]) -> Handled {
        let Some(worker) = self.chat(id)?.worker() else {
            return Ok(());
        };
        let name = worker.name();
        let new: Vec<_> = paths
            .iter()
            .filter(|path| !worker.files.contains(*path))
            .cloned()
            .collect();
        let mut notes = Vec::new();
        for (chat, other) in self.workers_of(&worker.prime) {
            let both: Vec<_> = new
                .iter()
                .filter(|path| other.files.contains(*path))
                .map(|path| slashed(path))
                .collect();
            if !both.is_empty() {
                let note = |who: &str| {
                    format!(
                        "{who} has also changed {}. Read it again before you change it further.",
                        both.join(", ")
                    )
                };
                notes.extend([
                    (id.clone(), note(&other.name())),
                    (chat.id.clone(), note(&name)),
                ]);
            }
        }
        if let Some(Worker { files, .. }) = self.edit(id)?.worker_mut() {
            files.extend(new.into_iter().take(MAX_FILES.saturating_sub(files.len())));
        }
        for (to, note) in notes {
            self.edit(&to)?.note(&note);
        }
        Ok(())
    }
}

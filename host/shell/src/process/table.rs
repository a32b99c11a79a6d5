//! Finds the members of a tree in the system's process table.

use std::collections::HashSet;
use std::ffi::OsString;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use rustix::process::{self, Pid, Signal};
use sysinfo::{Process, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System, UpdateKind};

use super::Effort;

/// Inherited by every process of a tree, even by one that detaches from its group and its parent.
pub(super) const MARK_VARIABLE: &str = "TABHAND_JOB";
/// A stopped process can't fork, so the second look usually finds nothing new.
const MAX_SWEEPS: usize = 8;
/// No real line of descent is this long.
const MAX_GENERATIONS: usize = 256;
/// Start times are known in whole seconds, and from two clocks.
const START_TOLERANCE_SECONDS: u64 = 2;

/// What identifies a tree.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Root {
    /// The first process, whose id is also that of the group.
    pub leader: Pid,
    /// In seconds since 1970.
    pub started: u64,
    pub mark: u64,
}

impl Root {
    pub fn started_now(leader: Pid, mark: u64) -> Self {
        let started = SystemTime::now()
            .duration_since(UNIX_EPOCH)
            .unwrap_or_default()
            .as_secs();
        Self {
            leader,
            started,
            mark,
        }
    }

    fn marks(&self) -> impl Fn(&Process) -> bool {
        let variable = OsString::from(format!("{MARK_VARIABLE}={}", self.mark));
        move |process| process.environ().contains(&variable)
    }

    fn leads(&self, pid: Pid) -> bool {
        is_in_group(pid, self.leader)
    }
}

/// Empty if the system will not show it; signals to the group then have to do.
struct Table(Option<System>);

impl Table {
    fn read(environ: UpdateKind) -> Self {
        Self::with(ProcessRefreshKind::nothing().with_environ(environ))
    }

    fn with(details: ProcessRefreshKind) -> Self {
        let details = details.without_tasks();
        let mut system = System::new().ok();
        if let Some(system) = &mut system {
            system.refresh_processes_specifics(ProcessesToUpdate::All, true, details);
        }
        Self(system)
    }

    /// Every running user process but this one.
    fn others(&self) -> impl Iterator<Item = (Pid, &Process)> {
        let running = self
            .0
            .iter()
            .flat_map(|system| system.processes().values())
            .filter(|process| {
                process.status() != ProcessStatus::Zombie
                    && process.thread_kind().is_none()
                    && process.pid().as_u32() != std::process::id()
            });
        running.filter_map(|process| Some((pid(process.pid())?, process)))
    }

    /// The chosen processes and all their descendants.
    fn families(&self, chosen: impl Fn(Pid, &Process) -> bool) -> HashSet<Pid> {
        let (found, mut rest): (Vec<_>, Vec<_>) = self
            .others()
            .partition(|(pid, process)| chosen(*pid, process));
        let mut found: HashSet<Pid> = found.into_iter().map(|(pid, _)| pid).collect();
        loop {
            let before = found.len();
            rest.retain(|(child, process)| {
                let parent = process.parent().and_then(pid);
                !(parent.is_some_and(|parent| found.contains(&parent)) && found.insert(*child))
            });
            if found.len() == before {
                return found;
            }
        }
    }
}

fn pid(pid: sysinfo::Pid) -> Option<Pid> {
    Pid::from_raw(pid.as_u32().cast_signed())
}

fn is_in_group(pid: Pid, leader: Pid) -> bool {
    // SAFETY: it takes and returns plain numbers. rustix's own is unsound for group 0, the kernel's.
    unsafe { libc::getpgid(pid.as_raw_pid()) == leader.as_raw_pid() }
}

/// Unlike a test signal, this does not count the dead that nobody has waited for.
pub(super) fn group_runs(leader: Pid) -> bool {
    let table = Table::read(UpdateKind::Never);
    table.others().any(|(pid, _)| is_in_group(pid, leader))
}

pub(super) fn members(root: Root, known: &HashSet<Pid>) -> HashSet<Pid> {
    let marked = root.marks();
    Table::read(UpdateKind::Always)
        .families(|pid, process| known.contains(&pid) || root.leads(pid) || marked(process))
}

pub(super) fn effort(root: Root) -> Effort {
    let members = members(root, &HashSet::new());
    let table = Table::with(ProcessRefreshKind::nothing().with_cpu());
    let mut effort = Effort::default();
    for (pid, process) in table.others().filter(|(pid, _)| members.contains(pid)) {
        let own_time = Duration::from_millis(process.accumulated_cpu_time());
        effort.add(pid.as_raw_pid(), own_time);
    }
    effort
}

/// Whether the process descends from this one, or it or an ancestor shares this one's own session or
/// bears one of its marks. A process that has gone can show no other descent, and so counts too.
pub(super) fn stems_from_here(pid: u32, is_ours: impl Fn(u64) -> bool) -> bool {
    let Ok(mut system) = System::new() else {
        return true;
    };
    let details = (ProcessRefreshKind::nothing().without_tasks()).with_environ(UpdateKind::Always);
    let bears_mark = |variable: &OsString| {
        let mark = (variable.to_str())
            .and_then(|variable| variable.strip_prefix(MARK_VARIABLE)?.strip_prefix('='));
        mark.and_then(|mark| mark.parse().ok())
            .is_some_and(&is_ours)
    };
    let (own, mut next) = (std::process::id(), sysinfo::Pid::from_u32(pid));
    for generation in 0..MAX_GENERATIONS {
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&[next]), true, details);
        let found = system.process(next);
        // An ancestor may be another user's, which some systems do not show.
        let Some(process) = found.filter(|found| found.status() != ProcessStatus::Zombie) else {
            return generation == 0;
        };
        // SAFETY: it takes and returns plain numbers.
        let session = unsafe { libc::getsid(next.as_u32().cast_signed()) };
        if next.as_u32() == own
            || session == own.cast_signed()
            || process.environ().iter().any(bears_mark)
        {
            return true;
        }
        match process.parent() {
            Some(parent) if parent.as_u32() > 0 => next = parent,
            _ => return false,
        }
    }
    true
}

/// Kills a tree that is known to be ours, and the `known` processes with it.
pub(super) fn kill(root: Root, known: HashSet<Pid>) {
    let _ = process::kill_process_group(root.leader, Signal::STOP);
    sweep(|stopped| members(root, &(&known | stopped)));
    let _ = process::kill_process_group(root.leader, Signal::KILL);
}

/// Kills a tree from before a crash. Its ids may have passed to other programs since, so the group
/// counts only if its leader started when ours did, or if one of its processes bears the mark.
pub(super) fn kill_abandoned(root: Root) {
    let marked = root.marks();
    let group_is_ours = Table::read(UpdateKind::Always)
        .others()
        .any(|(pid, process)| {
            let same_start = process.start_time().abs_diff(root.started) <= START_TOLERANCE_SECONDS;
            root.leads(pid) && (marked(process) || (pid == root.leader && same_start))
        });
    if group_is_ours {
        tracing::info!(
            pid = root.leader.as_raw_pid(),
            "ending a job left by an earlier daemon"
        );
        kill(root, HashSet::new());
    } else {
        sweep(|_| Table::read(UpdateKind::Always).families(|_, process| marked(process)));
    }
}

/// Stops what `find` finds until it finds no more, and only then kills: no process gets to fork
/// or to orphan a child in between.
fn sweep(find: impl Fn(&HashSet<Pid>) -> HashSet<Pid>) {
    let mut stopped = HashSet::new();
    for _ in 0..MAX_SWEEPS {
        let new = &find(&stopped) - &stopped;
        if new.is_empty() {
            break;
        }
        for pid in new {
            let _ = process::kill_process(pid, Signal::STOP);
            stopped.insert(pid);
        }
    }
    for pid in stopped {
        let _ = process::kill_process(pid, Signal::KILL);
    }
}

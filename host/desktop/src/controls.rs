//! A window's controls: snapshots of them, and the refs that name them.

use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::platform::Element;
use crate::roles::{MAX_VISITED, role_word};
use crate::{Desktop, Error, Rect, Session, Window, holds};

const MAX_WALK: Duration = Duration::from_secs(8);

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Control {
    /// One lower-case word, the same on every system for the common kinds.
    pub role: String,
    pub name: String,
    /// `None` for a password, and for a control that holds nothing.
    pub value: Option<String>,
    /// In desktop units.
    pub bounds: Option<Rect>,
    pub hidden: bool,
    pub disabled: bool,
    pub focused: bool,
    pub checked: bool,
    pub editable: bool,
}

/// Which controls are wanted. Empty strings ask for all.
#[derive(Debug, Clone, Default)]
pub struct Filter {
    /// Part of a control's name, value or role, in any case.
    pub text: String,
    pub role: String,
}

#[derive(Debug)]
pub struct Listing {
    pub snapshot: u32,
    /// Each with its ref, in the order of the window's tree.
    pub controls: Vec<(String, Control)>,
    /// Whether the whole window was searched.
    pub complete: bool,
}

pub(crate) struct Snapshot {
    id: u32,
    window: Window,
    found: Vec<Found>,
}

#[derive(Clone)]
pub(crate) struct Found {
    pub element: Arc<dyn Element>,
    pub control: Control,
}

impl Session<'_> {
    /// Takes a snapshot of at most `limit` controls.
    pub fn controls(
        &self,
        window: &Window,
        filter: &Filter,
        limit: usize,
    ) -> Result<Listing, Error> {
        let (mut found, complete) = self.search(window, filter, limit + 1)?;
        let complete = complete && found.len() <= limit;
        found.truncate(limit);
        let window = window.clone();
        let snapshot = self
            .desktop
            .snapshots
            .add(|id| Snapshot { id, window, found });
        let controls = (snapshot.found.iter().enumerate())
            .map(|(index, found)| {
                (
                    format!("e{}-{}", snapshot.id, index + 1),
                    found.control.clone(),
                )
            })
            .collect();
        Ok(Listing {
            snapshot: snapshot.id,
            controls,
            complete,
        })
    }

    /// The first `limit` matches, and whether nothing was left unvisited.
    pub(crate) fn search(
        &self,
        window: &Window,
        filter: &Filter,
        limit: usize,
    ) -> Result<(Vec<Found>, bool), Error> {
        let start = Instant::now();
        let mut pending = self.platform.root_element(window)?.children()?;
        pending.reverse();
        let mut found = Vec::new();
        for _ in 0..MAX_VISITED {
            if found.len() == limit || start.elapsed() > MAX_WALK {
                break;
            }
            let Some(element) = pending.pop() else { break };
            // One that has gone meanwhile is no fault: programs change while they are read.
            let Some(control) = element.describe(window)?.filter(|control| !control.hidden) else {
                continue;
            };
            pending.extend(element.children()?.into_iter().rev());
            if !control.is_layout() && filter.accepts(&control) {
                found.push(Found { element, control });
            }
        }
        Ok((found, pending.is_empty()))
    }

    /// The very element that `reference` was given for, as it is now. No look-alike is sought.
    pub(crate) fn resolve(&self, reference: &str) -> Result<(Window, Found), Error> {
        let unknown = || Error::UnknownRef(reference.to_owned());
        let stale = |change| Error::StaleRef {
            reference: reference.to_owned(),
            change,
        };
        let (id, index) = parse_ref(reference).ok_or_else(unknown)?;
        let snapshots = &self.desktop.snapshots;
        let snapshot = match snapshots.get(id) {
            Some(snapshot) => snapshot,
            None if snapshots.expired(id) => return Err(stale("its snapshot is no longer kept")),
            None => return Err(unknown()),
        };
        let Found {
            element,
            control: then,
        } = snapshot.found.get(index).ok_or_else(unknown)?;
        let window = self.still_open(&snapshot.window)?;
        let window = window.ok_or_else(|| stale("its window has closed"))?;
        match element.describe(&window)? {
            None => Err(stale("the control has gone")),
            Some(now) if now.hidden => Err(stale("the control is no longer shown")),
            // Lists reuse their rows for other items.
            Some(now) if (&now.role, &now.name) != (&then.role, &then.name) => {
                Err(stale("the control has a different name now"))
            }
            Some(control) => {
                let element = Arc::clone(element);
                Ok((window, Found { element, control }))
            }
        }
    }
}

impl Desktop {
    /// What `reference` named when it was given out. It does not look at the desktop.
    pub fn recall(&self, reference: &str) -> Option<Control> {
        let (id, index) = parse_ref(reference)?;
        Some(self.snapshots.get(id)?.found.get(index)?.control.clone())
    }
}

fn parse_ref(reference: &str) -> Option<(u32, usize)> {
    let (snapshot, number) = reference.trim().strip_prefix('e')?.split_once('-')?;
    Some((
        snapshot.parse().ok()?,
        number.parse::<usize>().ok()?.checked_sub(1)?,
    ))
}

impl Control {
    /// Whether it only arranges others, and so is not worth a line.
    fn is_layout(&self) -> bool {
        const LAYOUT: &[&str] = &[
            "custom",
            "filler",
            "generic",
            "group",
            "image",
            "label",
            "pane",
            "panel",
            "scrollarea",
            "scrollbar",
            "scrollpane",
            "section",
            "separator",
            "splitgroup",
            "splitpane",
            "unknown",
            "viewport",
        ];
        let silent = self.name.is_empty() && !self.editable;
        silent && LAYOUT.contains(&self.role.as_str())
    }
}

impl Filter {
    fn accepts(&self, control: &Control) -> bool {
        let texts = [
            Some(&control.name),
            control.value.as_ref(),
            Some(&control.role),
        ];
        (self.role.is_empty() || role_word(&self.role) == control.role)
            && texts
                .into_iter()
                .flatten()
                .any(|text| holds(text, &self.text))
    }
}

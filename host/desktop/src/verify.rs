//! Waits for the outcome that a batch was meant to have.

use std::time::Duration;

use crate::{Error, Filter, Gate, Need, Session, Window, WindowId, holds, wait};

#[derive(Debug, Clone)]
pub struct Verify {
    pub condition: Condition,
    pub timeout: Duration,
}

/// Windows are matched by part of their title. Controls are sought in the given window, else in
/// whichever is active.
#[derive(Debug, Clone)]
pub enum Condition {
    Foreground(WindowId),
    WindowExists(Option<WindowId>, String),
    WindowClosed(Option<WindowId>, String),
    UiAppears(Option<WindowId>, Filter),
    UiDisappears(Option<WindowId>, Filter),
}

impl Session<'_> {
    pub(crate) fn verify(&self, verify: &Verify, gate: Gate<'_>) -> Result<(), Error> {
        // A window that is just opening or closing has no controls for a moment.
        let mut unreadable = None;
        let held = wait::holds_within(verify.timeout, || {
            gate(Some(Need::Screen))?;
            unreadable = None;
            match self.holds_now(&verify.condition) {
                Err(error @ (Error::NoControls | Error::NotResponding)) => {
                    unreadable = Some(error);
                    Ok(false)
                }
                other => other,
            }
        })?;
        held.then_some(())
            .ok_or(unreadable.unwrap_or(Error::VerifyTimeout(verify.timeout)))
    }

    fn holds_now(&self, condition: &Condition) -> Result<bool, Error> {
        let titled = |id: &Option<WindowId>, title: &str| {
            self.find_window(|window| {
                id.is_none_or(|id| id == window.id) && holds(&window.title, title)
            })
        };
        let searched = |id: &Option<WindowId>| {
            self.find_window(|window: &Window| id.map_or(window.active, |id| id == window.id))
        };
        Ok(match condition {
            Condition::Foreground(id) => {
                self.active_window()?.is_some_and(|window| window.id == *id)
            }
            Condition::WindowExists(id, title) => titled(id, title)?.is_some(),
            Condition::WindowClosed(id, title) => titled(id, title)?.is_none(),
            Condition::UiAppears(id, filter) => match searched(id)? {
                Some(window) => !self.search(&window, filter, 1)?.0.is_empty(),
                None => false,
            },
            Condition::UiDisappears(id, filter) => match searched(id)? {
                Some(window) => {
                    let (found, complete) = self.search(&window, filter, 1)?;
                    found.is_empty() && complete
                }
                None => true,
            },
        })
    }
}

//! Checks a whole batch, runs it step by step, and reports how far it came.

use std::sync::{MutexGuard, TryLockError};
use std::time::Duration;

use crate::action::MAX_WAIT_MS;
use crate::step::Runner;
use crate::{
    Action, Chord, ClipboardText, Desktop, Error, FrameId, Gate, Need, Point, Route, Screenshot,
    Session, Target, Verify, wait,
};

/// Beyond this many steps, the screen is rarely still what the batch was planned on.
const MAX_ACTIONS: i64 = 20;
/// Longer than most batches take, and well within what a caller waits for an answer.
const MAX_WAIT_FOR_TURN: Duration = Duration::from_secs(15);

#[derive(Debug, Clone, Default)]
pub struct Batch {
    pub actions: Vec<Action>,
    pub frame: Option<FrameId>,
    pub verify: Option<Verify>,
    pub capture: Option<CaptureRequest>,
}

#[derive(Debug, Clone, Copy)]
pub struct CaptureRequest {
    pub target: Target,
    pub max_width: u32,
    /// Take no picture when the batch or its verification has failed.
    pub only_on_success: bool,
}

/// Why a batch was not started.
#[derive(Debug)]
pub struct Refusal {
    /// The action at fault, counted from 0.
    pub index: Option<usize>,
    pub error: Error,
}

#[derive(Debug)]
pub struct Failure {
    pub route: Route,
    pub error: Error,
}

#[derive(Debug)]
pub struct Outcome {
    /// The route of each step that was completed.
    pub completed: Vec<Route>,
    /// Of the step after those. None later was tried.
    pub failure: Option<Failure>,
    pub clipboard: Vec<ClipboardText>,
    /// In desktop units, if the batch used the pointer.
    pub pointer: Option<Point>,
    pub verified: Option<Result<(), Error>>,
    pub screenshot: Option<Result<Screenshot, Error>>,
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self { index: None, error }
    }
}

impl Batch {
    /// Everything that the batch would use.
    pub fn needs(&self) -> impl Iterator<Item = Need> {
        let looks = self.verify.is_some() || self.capture.is_some();
        self.actions
            .iter()
            .filter_map(Action::need)
            .chain(looks.then_some(Need::Screen))
    }

    /// Checks all that can be checked without looking at the desktop.
    pub fn validate(&self) -> Result<(), Refusal> {
        Error::unless_within("the number of actions", self.actions.len(), 1..=MAX_ACTIONS)?;
        if let Some(Verify { timeout, .. }) = self.verify {
            Error::unless_within("the timeout in ms", timeout.as_millis(), 0..=MAX_WAIT_MS)?;
        }
        self.check_each(Action::validate)
    }

    fn check_each(
        &self,
        mut check: impl FnMut(&Action) -> Result<(), Error>,
    ) -> Result<(), Refusal> {
        self.actions
            .iter()
            .enumerate()
            .try_for_each(|(index, action)| {
                check(action).map_err(|error| Refusal {
                    index: Some(index),
                    error,
                })
            })
    }
}

impl Desktop {
    /// Whether a batch is under way, and so may be holding a key or a button down.
    pub fn is_acting(&self) -> bool {
        matches!(self.turn.try_lock(), Err(TryLockError::WouldBlock))
    }
}

impl Session<'_> {
    pub fn run(&self, batch: &Batch, gate: Gate<'_>) -> Result<Outcome, Refusal> {
        batch.validate()?;
        let _turn = self.take_turn(gate)?;
        self.check(batch, gate)?;
        let mut outcome = self.perform(batch, gate);

        if outcome.failure.is_none() {
            outcome.verified = batch
                .verify
                .as_ref()
                .map(|verify| self.verify(verify, gate));
        }
        let succeeded = outcome.failure.is_none() && !matches!(outcome.verified, Some(Err(_)));
        let capture = batch
            .capture
            .filter(|capture| succeeded || !capture.only_on_success);
        outcome.screenshot = capture.map(|capture| {
            std::thread::sleep(wait::REDRAW);
            gate(Some(Need::Screen))?;
            self.screenshot(capture.target, capture.max_width)
        });
        Ok(outcome)
    }

    fn take_turn(&self, gate: Gate<'_>) -> Result<MutexGuard<'_, ()>, Error> {
        let turn = wait::until(MAX_WAIT_FOR_TURN, || {
            gate(None)?;
            Ok(match self.desktop.turn.try_lock() {
                Ok(turn) => Some(turn),
                Err(TryLockError::Poisoned(poisoned)) => Some(poisoned.into_inner()),
                Err(TryLockError::WouldBlock) => None,
            })
        })?;
        turn.ok_or(Error::Busy)
    }

    /// Refuses, before step one, a batch that is bound to fail further on.
    fn check(&self, batch: &Batch, gate: Gate<'_>) -> Result<(), Refusal> {
        batch
            .needs()
            .try_for_each(|need| gate(Some(need)))
            .map_err(Error::Halted)?;
        // Which window keys will go to is known only until a click; each keypress checks again.
        let mut focused = self.displaced_window(batch.frame)?;
        let mut clicked = false;
        batch.check_each(|action| {
            self.map_points(batch.frame, action)?;
            match action {
                Action::ClickRef(reference) | Action::SetValue { reference, .. } => {
                    self.resolve(reference)?;
                    clicked = true;
                }
                Action::Click(..) | Action::DoubleClick(..) | Action::Drag(..) => clicked = true,
                Action::Focus(id) => (focused, clicked) = (Some(self.window(*id)?), false),
                Action::Keypress(names) if !clicked => {
                    let window = focused
                        .clone()
                        .map_or_else(|| self.active_window(), |window| Ok(Some(window)))?;
                    Chord::parse(names)?.require_harmless_in(window.as_ref())?;
                }
                _ => {}
            }
            Ok(())
        })?;
        if let Some(capture) = batch.capture {
            self.locate(capture.target)?;
        }
        Ok(())
    }

    /// An action's points on the desktop, provided that its frame still holds.
    pub(crate) fn map_points(
        &self,
        frame: Option<FrameId>,
        action: &Action,
    ) -> Result<Vec<Point>, Error> {
        let points = action.points().iter().enumerate();
        points
            .map(|(index, &point)| {
                let frame = self.frame(frame)?;
                let point = frame.to_desktop(point)?;
                if index == 0 || index + 1 == action.points().len() {
                    self.require_fresh(&frame, point)?;
                    self.require_on_screen(point)?;
                }
                Ok(point)
            })
            .collect()
    }

    fn perform(&self, batch: &Batch, gate: Gate<'_>) -> Outcome {
        let mut runner = Runner {
            session: self,
            frame: batch.frame,
            gate,
            hands: None,
            directed: false,
            route: Route::Timer,
            clipboard: Vec::new(),
        };
        let mut completed = Vec::new();
        let result = batch.actions.iter().try_for_each(|action| {
            runner
                .perform(action)
                .map(|()| completed.push(runner.route))
        });
        let route = runner.route;
        let hands = runner.hands.filter(|_| completed.contains(&Route::Pointer));
        Outcome {
            pointer: hands.and_then(|hands| hands.0.pointer().ok()),
            completed,
            failure: result.err().map(|error| Failure { route, error }),
            clipboard: runner.clipboard,
            verified: None,
            screenshot: None,
        }
    }
}

#[cfg(test)]
#[path = "batch_tests.rs"]
mod tests;

//! Waiting, and being told to stop.

use std::time::{Duration, Instant};

use crate::{Error, Need};

/// The caller's own reason for ending the work. It comes back in [`Error::Halted`].
pub type Halt = Box<dyn std::error::Error + Send + Sync>;

/// Asked before each step and during each wait, with what is about to be used, if anything.
pub type Gate<'a> = &'a dyn Fn(Option<Need>) -> Result<(), Halt>;

/// Short enough that Stop feels immediate, long enough not to keep a program from its work.
const POLL: Duration = Duration::from_millis(50);

/// A program that has handled an event still has to draw its effect.
pub(crate) const REDRAW: Duration = Duration::from_millis(150);
/// A new window with no controls by then will have none.
pub(crate) const FIRST_CONTROLS: Duration = Duration::from_secs(1);

/// Tries `attempt` until it gives something, or `timeout` has passed. It is tried at least once.
pub(crate) fn until<T>(
    timeout: Duration,
    attempt: impl FnMut() -> Result<Option<T>, Error>,
) -> Result<Option<T>, Error> {
    every(POLL, timeout, attempt)
}

pub(crate) fn every<T>(
    interval: Duration,
    timeout: Duration,
    mut attempt: impl FnMut() -> Result<Option<T>, Error>,
) -> Result<Option<T>, Error> {
    let start = Instant::now();
    loop {
        let found = attempt()?;
        let left = timeout.saturating_sub(start.elapsed());
        if found.is_some() || left.is_zero() {
            return Ok(found);
        }
        std::thread::sleep(left.min(interval));
    }
}

/// Whether `holds` came true within `timeout`.
pub(crate) fn holds_within(
    timeout: Duration,
    mut holds: impl FnMut() -> Result<bool, Error>,
) -> Result<bool, Error> {
    Ok(until(timeout, || Ok(holds()?.then_some(())))?.is_some())
}

//! The Desktop surface: `observe` and `computer`.

mod computer;
mod errors;
mod observe;
mod steps;
mod words;

use std::time::Duration;

use tabhand_desktop::{Desktop, Gate, Need, Session};
use tabhand_protocol::error::{Code, Error, Result};
use tabhand_protocol::output::Output;
use tokio::time::Instant;

use super::Context;
use crate::services::policy::Capability;

pub use computer::Computer;
pub use observe::Observe;

const DEFAULT_WIDTH: u32 = 1280;
/// Narrower, no text can be read; wider, models scale the picture down again.
const WIDTHS: std::ops::RangeInclusive<i64> = 320..=2560;
/// Above the longest batch that the limits allow, for routes that set no deadline.
const MAX_CALL: Duration = Duration::from_secs(300);
/// Once a call must end, the step under way has this long to finish.
const LAST_STEP: Duration = Duration::from_secs(5);

/// Lets a batch release its keys and buttons before the daemon exits.
pub async fn wind_down(desktop: &Desktop) {
    let end = Instant::now() + LAST_STEP;
    while desktop.is_acting() && Instant::now() < end {
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
}

/// Runs `work` on a blocking thread, with a gate that asks afresh what the caller may do.
async fn on_desktop(
    context: Context,
    work: impl FnOnce(&Session, Gate) -> Result<Output> + Send + 'static,
) -> Result<Output> {
    let due = context
        .terms
        .deadline
        .unwrap_or_else(|| Instant::now() + MAX_CALL);
    let cancel = context.terms.cancel.clone();
    let thread = tokio::task::spawn_blocking(move || {
        let session = context
            .services
            .desktop
            .connect()
            .map_err(errors::refused)?;
        work(&session, &|need| Ok(allow(&context, due, need)?))
    });
    let stuck = async {
        cancel.cancelled().await;
        tokio::time::sleep(LAST_STEP).await;
    };
    tokio::select! {
        output = thread => return output?,
        () = stuck => {}
        () = tokio::time::sleep_until(due) => {}
    }
    let message = "the desktop or a program on it stopped answering, so the call may have run in \
                   part. No further step will run. Observe before you go on.";
    Err(Error::new(Code::OutcomeUnknown, message))
}

fn allow(context: &Context, due: Instant, need: Option<Need>) -> Result<()> {
    let Context {
        services, terms, ..
    } = context;
    if [&terms.cancel, &terms.withdraw, &services.stopping]
        .iter()
        .any(|stop| stop.is_cancelled())
    {
        return Err(Error::new(
            Code::Cancelled,
            "the call was stopped. Wait for the user.",
        ));
    }
    if Instant::now() + LAST_STEP > due {
        return Err(Error::new(
            Code::Timeout,
            "the call's time is up. Do the rest in another call.",
        ));
    }
    match need {
        Some(need) => context.current_rights()?.require(capability(need)),
        None => Ok(()),
    }
}

fn capability(need: Need) -> Capability {
    match need {
        Need::Screen => Capability::Screen,
        Need::Control => Capability::Control,
        Need::ClipboardRead => Capability::ClipboardRead,
        Need::ClipboardWrite => Capability::ClipboardWrite,
    }
}

/// An argument's value, provided that it is within `range`.
fn within(name: &'static str, value: u32, range: std::ops::RangeInclusive<i64>) -> Result<u32> {
    tabhand_desktop::Error::unless_within(name, value, range).map_err(errors::refused)?;
    Ok(value)
}

/// Refuses the first argument that was given though it would have no effect.
fn refuse_unused(with: &str, unused: &[(&str, bool)]) -> Result<()> {
    match unused.iter().find(|(_, given)| *given) {
        Some((name, _)) => Err(Error::unfit(format!("`{name}` does not apply to {with}"))),
        None => Ok(()),
    }
}

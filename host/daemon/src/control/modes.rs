//! Whether a mode can be had on this computer.

use tabhand_protocol::cause::Cause;
use tabhand_protocol::error::{Code, Error, Result};
use tabhand_protocol::wire::views::Mode;

use super::{Methods, Nothing, Request};
use crate::daemon::Daemon;

pub fn register(methods: &mut Methods) {
    methods.add_async("sandbox.obstacle", async |request: Request, _: Nothing| {
        Ok(obstacle(&request.daemon).await)
    });
}

/// Why commands can't be confined here.
async fn obstacle(daemon: &Daemon) -> Option<String> {
    let checked = daemon.jobs.runner.check_sandbox().await;
    checked.err().map(|cause| cause.to_string())
}

pub async fn check(daemon: &Daemon, mode: Mode) -> Result<()> {
    if mode == Mode::Sandboxed
        && let Some(cause) = obstacle(daemon).await
    {
        let message = format!(
            "the mode `sandboxed` cannot be enforced here: {cause}. Choose the mode `ask`."
        );
        return Err(Error::new(Code::SandboxUnavailable, message).because(Cause::NoSandbox(cause)));
    }
    Ok(())
}

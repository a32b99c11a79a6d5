//! Why a job was not started, found or written to, and what to do about it.

use std::sync::Arc;

use tabhand_protocol::cause::Cause;
use tabhand_protocol::error::{Code, Error};
use tabhand_protocol::text::clip;
use tabhand_shell::Error as ShellError;

use super::{JobId, TrackedJob};

const MAX_NAME_CHARS: usize = 300;

pub fn unknown(id: JobId) -> Error {
    let message = format!(
        "there is no job {id}: it ended long ago, was ended when Tabhand restarted, or never was. \
         Check what it did before you run its command again."
    );
    Error::new(Code::ExecSessionUnavailable, message).because(Cause::About(id.to_string()))
}

pub fn needs_identity(id: JobId) -> Error {
    let message = format!(
        "job {id} belongs to an armed chat, and nothing proves that this call comes from it. \
         The job is untouched. Call again from that chat, in a browser that has the Tabhand extension."
    );
    Error::new(Code::CallerIdentityRequired, message).because(Cause::About(id.to_string()))
}

pub fn not_yours(id: JobId) -> Error {
    let message = format!(
        "job {id} was started by another caller, and is untouched. Use an id from your own results."
    );
    Error::new(Code::ExecSessionOwnerMismatch, message).because(Cause::About(id.to_string()))
}

pub fn full(limit: usize, own: &[Arc<TrackedJob>]) -> Error {
    let ids: Vec<_> = own.iter().map(|entry| entry.id.to_string()).collect();
    let advice = if ids.is_empty() {
        "Wait for one to end; the user can stop them in the side panel.".to_owned()
    } else {
        format!(
            "Wait for one of yours to end, or stop it: {}.",
            ids.join(", ")
        )
    };
    Error::new(
        Code::Busy,
        format!("{limit} jobs are running, which is the limit. Nothing ran. {advice}"),
    )
}

pub fn of_shell(error: ShellError) -> Error {
    let cause = match &error {
        ShellError::ShellNotFound(name)
        | ShellError::UnsupportedShell(name)
        | ShellError::ProgramNotFound(name) => Some(Cause::About(clip(name, MAX_NAME_CHARS))),
        ShellError::NotAFolder(path) => Some(Cause::NoSuchFolder(clip(
            &path.to_string_lossy(),
            MAX_NAME_CHARS,
        ))),
        ShellError::Sandbox(cause) => Some(Cause::NoSandbox(cause.to_string())),
        ShellError::Spawn { program, .. } => Some(Cause::About(program.display().to_string())),
        _ => None,
    };
    let (code, advice) = match error {
        ShellError::ShellNotFound(_) | ShellError::UnsupportedShell(_) => (
            Code::ShellNotFound,
            "Nothing ran. Leave `shell` out; if you did, the user must mend the `shell` setting.",
        ),
        ShellError::ProgramNotFound(_) => (Code::NotFound, "Install it, or give its full path."),
        ShellError::NotAFolder(_) => (Code::NotFound, "Nothing ran. Name a folder that exists."),
        ShellError::NulInCommand => (
            Code::InvalidArguments,
            "Nothing ran. Write it as an escape.",
        ),
        ShellError::Sandbox(_) => (
            Code::SandboxUnavailable,
            "Commands must be confined, so nothing ran. Only the user can mend that, or choose a mode \
             other than `sandboxed` and run `tabhand config set sandbox off`.",
        ),
        ShellError::Spawn { .. } => (
            Code::CommandFailed,
            "Nothing ran. Tell the user if it happens again.",
        ),
        ShellError::InputClosed => (
            Code::InputRefused,
            "Nothing was written. Stop it with chars \"\\u0003\", and run it again with tty: true.",
        ),
        ShellError::InputFull => (
            Code::InputRefused,
            "Nothing was written. Wait for it to catch up.",
        ),
        ShellError::Ended => (
            Code::InputRefused,
            "Nothing was written. Poll with no chars for its result.",
        ),
    };
    Error {
        cause: cause.map(Box::new),
        ..Error::new(code, format!("{error}. {advice}"))
    }
}

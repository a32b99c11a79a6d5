//! Runs commands and owns their process trees.
//!
//! A [`Runner`] starts [`Job`]s (shell commands, with bounded output) and [`Helper`]s (programs
//! that are spoken to over pipes). [`syntax`] reads a command without running it.

mod coloured;
mod environment;
mod error;
mod escapes;
mod filter;
mod helper;
mod invocation;
mod job;
#[cfg(unix)]
mod login;
mod output;
mod patches;
mod powershell;
mod process;
mod runner;
pub mod sandbox;
#[cfg(unix)]
mod session;
mod shell;
pub mod syntax;
#[cfg(test)]
mod testing;

pub use environment::Environment;
pub use error::Error;
pub use escapes::plain_text;
pub use filter::{Filter, Filters};
pub use helper::{Helper, HelperProcess, HelperSpec};
pub use invocation::Script;
pub use job::{Ending, INTERRUPT_GRACE, Job, Outcome, Status, Until};
pub use output::{Event, Excerpt, Log, Page, Stream};
pub use patches::{Channel, PatchAccess, PatchCommand, PatchRequest, run_if_called};
pub use process::{Effort, Wiring};
pub use runner::{JobSpec, Runner};
pub use sandbox::Sandbox;
pub use shell::{Dialect, Shell};

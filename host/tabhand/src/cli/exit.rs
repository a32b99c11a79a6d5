//! The exit codes that scripts can rely on.

use std::fmt;
use std::process::ExitCode;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Exit {
    Done = 0,
    Failed = 1,
    WrongUsage = 2,
    NeedsUser = 3,
    /// Shells give this to a program that Ctrl-C has ended.
    Interrupted = 130,
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(exit as u8)
    }
}

impl Exit {
    pub fn of(error: &anyhow::Error) -> Self {
        if error.is::<WrongUsage>() {
            Self::WrongUsage
        } else {
            Self::Failed
        }
    }
}

/// A fault in the command's arguments or input that only shows once they are parsed.
#[derive(Debug)]
pub struct WrongUsage(String);

pub fn wrong_usage(message: impl Into<String>) -> anyhow::Error {
    WrongUsage(message.into()).into()
}

impl fmt::Display for WrongUsage {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(out)
    }
}

impl std::error::Error for WrongUsage {}

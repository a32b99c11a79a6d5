use std::io;
use std::path::PathBuf;

use crate::sandbox::Unavailable;

/// Why a process did not start, or did not take input.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the shell `{0}` is not installed")]
    ShellNotFound(String),
    #[error("`{0}` is not a supported shell (bash, zsh, sh, dash, ksh, pwsh, powershell, cmd)")]
    UnsupportedShell(String),
    #[error("the program `{0}` was not found on the PATH")]
    ProgramNotFound(String),
    #[error("{} is not a folder", .0.display())]
    NotAFolder(PathBuf),
    #[error("the command holds a NUL character")]
    NulInCommand,
    #[error(transparent)]
    Sandbox(#[from] Unavailable),
    #[error("{} could not be started: {source}", program.display())]
    Spawn { program: PathBuf, source: io::Error },
    #[error("the command has no terminal, so its input is closed")]
    InputClosed,
    #[error("the command is not reading its input")]
    InputFull,
    #[error("the command has ended")]
    Ended,
}

//! The program: the command line, and the pipes that browsers and MCP clients start.

mod cli;
mod client;
mod own_identity;
mod pipes;

use std::process::ExitCode;

fn main() -> ExitCode {
    if let Some(code) = tabhand_shell::run_if_called() {
        return code;
    }
    cli::run().unwrap_or_else(|error| {
        cli::terminal::note(format!("tabhand: {error:#}"));
        cli::exit::Exit::of(&error).into()
    })
}

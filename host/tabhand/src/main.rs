//! The program: the command line, and the pipes that browsers and MCP clients start.

mod cli;
mod client;
mod pipes;

use std::process::ExitCode;

fn main() -> ExitCode {
    cli::run().unwrap_or_else(|error| {
        eprintln!("tabhand: {}", cli::terminal::visible(&format!("{error:#}")));
        ExitCode::FAILURE
    })
}

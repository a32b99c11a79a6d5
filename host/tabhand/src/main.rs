//! Tabhand's host: the command line, the pipes that clients start, and the daemon behind them.

mod approvals;
mod budget;
mod changes;
mod chats;
mod cli;
mod config;
mod control;
mod daemon;
mod dispatch;
mod doctor;
mod error;
mod folders;
mod http;
mod identity;
mod jobs;
mod lines;
mod mascot;
mod plugins;
mod policy;
mod random;
mod record;
mod routes;
mod store;
#[cfg(test)]
mod testing;
mod text;
mod tokens;
mod tools;
mod wire;

use std::process::ExitCode;

fn main() -> ExitCode {
    cli::run().unwrap_or_else(|error| {
        eprintln!("tabhand: {}", cli::terminal::visible(&format!("{error:#}")));
        ExitCode::FAILURE
    })
}

//! The types that Tabhand's parts exchange: what crosses the wire, calls and their results, errors
//! and settings. Nothing here opens a file, a socket or a process.

pub mod call;
pub mod cause;
pub mod config;
pub mod digest;
pub mod error;
pub mod event;
pub mod hidden;
pub mod identity;
pub mod output;
#[cfg(test)]
mod testing;
pub mod text;
pub mod wire;

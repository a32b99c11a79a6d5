//! What crosses the native port and the daemon's socket: JSON-RPC in length-prefixed frames.
//! `extension/wire.d.ts` is generated from these types.

pub mod browser;
pub mod changes;
pub mod connector;
pub mod follow;
pub mod frame;
pub mod ids;
pub mod mascot;
pub mod page;
pub mod plugins;
pub mod record;
pub mod rpc;
pub mod views;

/// Host, pipe and extension must agree on this, or nothing runs.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");

/// What Tabhand calls itself in MCP, both as a server and as a client of plugins.
pub const MCP_NAME: &str = "tabhand";

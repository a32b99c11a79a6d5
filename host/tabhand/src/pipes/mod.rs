//! The processes that clients start. Each only passes bytes to the daemon and back.

pub mod mcp;
pub mod native;

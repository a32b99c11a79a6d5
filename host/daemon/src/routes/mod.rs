//! The ways by which a call arrives.

pub mod connector;
pub mod mcp;
pub mod relay;
pub mod stdio;

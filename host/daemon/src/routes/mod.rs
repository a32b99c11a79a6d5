//! The ways by which a call arrives.

pub mod connector;
mod draft;
pub mod images;
mod mcp;
pub mod relay;
pub mod stdio;

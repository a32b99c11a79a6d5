//! The ways by which a call arrives.

pub mod native;

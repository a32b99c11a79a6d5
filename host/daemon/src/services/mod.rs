//! The services. Each holds only the handles that it uses, and none knows a tool or a route.

pub mod approvals;
pub mod browsers;
pub mod changes;
pub mod chats;
pub mod events;
pub mod file_faults;
pub mod identity;
pub mod jobs;
pub mod mascot;
pub mod notices;
pub mod plugins;
pub mod policy;
pub mod record;
pub mod secrets;
pub mod selectors;
pub mod terms;
pub mod upgrade;
pub mod worktrees;

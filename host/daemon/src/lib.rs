//! The per-user daemon, which holds all state and serves every route.

mod approvals;
mod changes;
mod chats;
mod config_file;
mod control;
mod daemon;
mod dispatch;
mod doctor;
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
#[path = "../../protocol/src/testing.rs"]
mod testing;
mod tools;

pub use daemon::run;

/// What the command line shares with the daemon.
pub mod shared {
    pub use crate::config_file::{ConfigFile, read_text};
    pub use crate::control::Nothing;
    pub use crate::control::status::{Status, Stop};
    pub use crate::doctor::{Check, Findings, Verdict, installation, report};
    pub use crate::folders::{Folder, holding as holding_folder, resolve as resolve_folder};
    pub use crate::plugins::settings as plugin_settings;
    pub use crate::record::export::local_time;
    pub use crate::record::methods::{RecordExport, RecordName, RecordOf, RecordSearch};
    pub use crate::store::Store;
    pub use crate::store::changes::unknown as unknown_change;
}

//! The per-user daemon, which holds all state and serves every route.
//!
//! Imports run one way: `store`, then `services`, `tools`, `routes`, `daemon`, `control` and `run`.
//! The other modules are small helpers below them all.

mod config_file;
mod control;
mod daemon;
mod folders;
mod http;
mod lines;
mod logging;
mod random;
mod routes;
mod run;
mod services;
mod stamp;
mod store;
#[cfg(test)]
#[path = "../../protocol/src/testing.rs"]
mod testing;
mod tools;

pub use run::run;

/// What the command line shares with the daemon.
pub mod shared {
    pub use crate::config_file::{ConfigFile, read_text};
    pub use crate::control::Nothing;
    pub use crate::control::choosing::{ChoiceRule, ChooseChats};
    pub use crate::control::doctor::{Check, Findings, Verdict, installation, report};
    pub use crate::control::record::{RecordExport, RecordName, RecordOf, RecordSearch};
    pub use crate::control::status::{Status, Stop};
    pub use crate::folders::{Folder, holding as holding_folder, resolve as resolve_folder};
    pub use crate::routes::images::load_picture;
    pub use crate::services::plugins::settings as plugin_settings;
    pub use crate::services::record::export::local_time;
    pub use crate::store::Store;
    pub use crate::store::changes::unknown as unknown_change;
}

//! Installs Tabhand for one user, checks the installation and removes it.
//!
//! This crate knows files, browsers and the registry. It never talks to the daemon, and returns
//! what it did for the command line to word.

mod binary;
mod browsers;
mod command_link;
mod disk;
mod error;
mod extension;
mod extension_id;
mod guide;
mod inspect;
mod launch;
mod origins;
mod receipt;
mod registration;
mod registry;
mod setup;
mod uninstall;
mod user_path;

pub use binary::is_same as is_same_build;
pub use browsers::{Browser, Confined, Confinement, Machine};
pub use error::InstallError;
pub use extension_id::ExtensionId;
pub use guide::open_guide;
pub use inspect::{Inspection, Installed, inspect};
pub use launch::start_browser;
pub use origins::{allowed_origins, pinned_extension_id};
pub use registration::{ManifestFault, Place, Registration};
pub use setup::{Change, Installer, Registered, SetupOutcome, SetupRequest};
pub use uninstall::{History, UninstallOutcome};

#[cfg(test)]
mod scratch;

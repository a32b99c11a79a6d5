//! Installs Tabhand for one user, checks the installation and removes it.

mod home;
mod origins;
mod receipt;

pub use home::{HOME_VARIABLE, Home, HomeError};
pub use origins::{allowed_origins, pinned_extension_id};

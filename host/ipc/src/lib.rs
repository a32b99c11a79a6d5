//! The private channel to a home's daemon, and starting that daemon when none runs.

mod lock;
#[cfg(target_os = "linux")]
mod session;
mod socket;
mod start;

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;

pub use lock::DaemonLock;
pub use socket::{Endpoint, Listener, Stream, connect, listen};
pub use start::{StartError, connect_or_start, connect_or_start_from};

//! Where a home keeps its files, the private channel to its daemon, and starting that daemon.

mod disclaim;
mod home;
mod lock;
#[cfg(windows)]
mod outside_job;
#[cfg(target_os = "linux")]
mod session;
mod socket;
mod start;
#[cfg(any(windows, test))]
mod user_block;

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;

pub use disclaim::exec_disclaiming;
pub use home::{HOME_VARIABLE, Home, HomeError, RECEIPT_NAME, resolve};
pub use lock::DaemonLock;
pub use socket::{Endpoint, Listener, Stream, connect, listen};
pub use start::{StartError, connect_or_start, connect_or_start_from};
pub use system::{kill, peer_pid};

//! From a path that a model wrote to a place that may be opened.

mod guarded;
mod hidden;
pub(crate) mod names;
mod place;
mod resolve;
mod scope;
mod survey;
mod unversioned;
mod windows;

pub use guarded::is_guarded_name;
pub use hidden::Hidden;
pub use names::slashed;
pub use place::Place;
pub(crate) use place::{is_missing, open_unfollowed};
pub(crate) use resolve::Last;
pub use scope::{Replica, Root, Scope, ScopeSpec};
pub use survey::{Depth, MAX_SURVEYED_FOLDERS, Survey, Surveyed};

#[cfg(test)]
mod paths_tests;

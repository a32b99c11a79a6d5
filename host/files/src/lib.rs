//! Tabhand's file engine: confined reading and searching, and changes that are all or nothing.
//!
//! A [`Scope`] says what a caller may reach. Reads and searches act at once. A change is first
//! worked out as a [`Plan`], which touches nothing; a [`Writer`] then journals it and makes it.

mod change;
mod edit;
mod error;
mod flush;
mod form;
mod look_alike;
mod masks;
mod miss;
mod myers;
pub mod outline;
mod patch;
mod paths;
mod read;
mod search;
mod seen;
#[cfg(test)]
mod testing;
mod text;
mod transplant;
mod version;
#[cfg(test)]
#[cfg(windows)]
mod windows_tests;

pub use change::{
    Action, ActionKind, Direction, FileDiff, FileStatus, Journal, MAX_KEPT_BYTES, MAX_KEPT_ENTRIES,
    Needs, PathState, Plan, Recovery, Replaced, Replayer, Step, StepOutcome, Writer, diff,
};
pub use edit::{Edit, MAX_WRITE_BYTES, plan_delete, plan_edit, plan_write};
pub use error::{Fault, FileError};
pub use flush::flush;
pub use form::saved_like;
pub use masks::Masks;
pub use miss::Miss;
pub use patch::{Patch, PatchError, Problem};
pub use paths::{
    Depth, Hidden, MAX_SURVEYED_FOLDERS, Place, Replica, Root, Scope, ScopeSpec, Survey, Surveyed,
    is_guarded_name, slashed,
};
pub use read::{
    Content, Expansion, FileList, FolderEntry, Found, Image, Kind, Listing, MAX_GLOB_ENTRIES,
    MAX_GLOB_MATCHES, MAX_IMAGE_BYTES, Rows, Span, Text, expand_glob, list_files, load_image, read,
    read_image,
};
pub use search::{Cut, Findings, Hit, PassedOver, Reason, Search, Target, search};
pub use seen::{Claim, Seen};
pub use text::MAX_EDIT_BYTES;
pub use transplant::Transplant;
pub use version::{Basis, Version};

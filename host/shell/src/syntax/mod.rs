//! Reads a command without running it. Whatever is not plainly understood counts as compound.

mod benign;
mod lexer;
mod patch;
mod prefix;
mod runners;

pub use benign::is_benign_exit;
pub(crate) use patch::PATCH_PROGRAMS;
pub use patch::{PatchCall, patch_call};
pub use prefix::{Prefixed, prefixed, simple_words};

#[cfg(test)]
#[path = "syntax_tests.rs"]
mod tests;

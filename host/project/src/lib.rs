//! What a model should know of a project before its first call: its files, its state in git, how it
//! is tested, its instructions and its skills.
//!
//! Every file is read through a [`tabhand_files::Scope`], so nothing hidden gets in. Nothing runs.

pub mod git;
pub mod instructions;
pub mod manifests;
pub mod mentions;
pub mod skills;
mod source;
pub mod tree;

#[cfg(test)]
mod project_tests;

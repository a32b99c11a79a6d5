//! The files that steer programs and models, so that changing one can amount to running a command.

use std::ffi::OsStr;

const INSTRUCTION_FILES: [&str; 2] = ["AGENTS.MD", "CLAUDE.MD"];

/// Whether an entry of this name is a dot-file, a dot-folder or an instruction file.
pub fn is_guarded_name(name: &OsStr) -> bool {
    name.as_encoded_bytes().starts_with(b".")
        || INSTRUCTION_FILES.contains(&&*name.to_string_lossy().to_uppercase())
}

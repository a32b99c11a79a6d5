//! The globs that name files which no file tool may reach.

use std::path::Path;
use std::sync::Arc;

use ignore::gitignore::{Gitignore, GitignoreBuilder, Glob};

use super::names::{caseless, slashed};
use super::windows;
use crate::{Fault, FileError};

/// Patterns in `.gitignore` syntax, matched without regard to case. Cheap to clone.
///
/// They apply below each approved folder. One that starts with `/`, `~/` or a drive letter is also
/// tried as a whole path.
#[derive(Clone, Debug)]
pub struct Hidden(Arc<Matchers>);

#[derive(Debug)]
struct Matchers {
    relative: Gitignore,
    absolute: Gitignore,
}

impl Hidden {
    pub fn new(patterns: &[impl AsRef<str>]) -> Result<Self, FileError> {
        let mut relative = GitignoreBuilder::new(".");
        let mut absolute = GitignoreBuilder::new(".");
        for (index, pattern) in patterns.iter().enumerate() {
            // A glob's place in the list stands as its origin, so that the last match of both sets decides.
            let place = || Some(index.to_string().into());
            let pattern = pattern.as_ref();
            let (sign, glob) = pattern
                .strip_prefix('!')
                .map_or(("", pattern), |rest| ("!", rest));
            let glob = slashed(&super::resolve::expand_home(glob));
            let line = format!("{sign}{}", caseless(&glob));
            relative
                .add_line(place(), &line)
                .map_err(|error| invalid(pattern, &error))?;
            if glob.starts_with('/') || windows::has_drive(&glob) {
                let line = format!("{sign}/{}", with_real_folder(&glob).trim_start_matches('/'));
                absolute
                    .add_line(place(), &line)
                    .map_err(|error| invalid(pattern, &error))?;
            }
        }
        let build = |builder: GitignoreBuilder| builder.build().map_err(|e| invalid("hidden", &e));
        Ok(Self(Arc::new(Matchers {
            relative: build(relative)?,
            absolute: build(absolute)?,
        })))
    }

    /// Whether a pattern names this very entry. Both spellings of its path are caseless.
    pub(super) fn names(&self, absolute: &str, relative: &str, is_folder: bool) -> bool {
        let Matchers {
            relative: below_root,
            absolute: whole,
        } = &*self.0;
        let matches = [
            below_root.matched(relative, is_folder),
            whole.matched(absolute.trim_start_matches('/'), is_folder),
        ];
        let place = |glob: &&Glob| glob.from()?.to_str()?.parse::<usize>().ok();
        let globs = matches.iter().filter_map(|found| found.inner().copied());
        (globs.max_by_key(place)).is_some_and(|last| !last.is_whitelist())
    }
}

/// Rules see resolved paths, so `/tmp/keys/*` has to become `/private/tmp/keys/*` on macOS.
fn with_real_folder(glob: &str) -> String {
    let real = Path::new(glob).ancestors().skip(1).find_map(|folder| {
        let rest = glob.strip_prefix(folder.to_str()?)?.trim_start_matches('/');
        Some(format!("{}/{rest}", slashed(&folder.canonicalize().ok()?)))
    });
    caseless(real.as_deref().unwrap_or(glob))
}

fn invalid(pattern: &str, error: &ignore::Error) -> FileError {
    Fault::BadPattern(error.to_string()).at(pattern)
}

//! Matches the name of a file against a text, a regex or a glob.

use std::path::Path;

use globset::{GlobBuilder, GlobMatcher};
use grep_matcher::Matcher;
use grep_regex::RegexMatcher;

use super::Search;
use crate::Fault;
use crate::paths::names::look_alike;
use crate::paths::slashed;

pub(super) struct Names {
    glob: Option<GlobMatcher>,
    /// A pattern with a slash is tried on the path, and any other on the name alone.
    by_path: bool,
}

impl Names {
    pub fn new(search: &Search) -> Result<Self, Fault> {
        let pattern = look_alike(search.pattern.trim_start_matches("./"));
        let glob = (!search.is_regex && pattern.contains(['*', '?'])).then(|| {
            GlobBuilder::new(&format!("**/{}", pattern.trim_start_matches('/')))
                .literal_separator(true)
                .case_insensitive(!search.case_sensitive)
                .build()
                .map(|glob| glob.compile_matcher())
                .map_err(|error| Fault::BadPattern(error.to_string()))
        });
        Ok(Self {
            glob: glob.transpose()?,
            by_path: !search.is_regex && pattern.contains('/'),
        })
    }

    /// `shown` gives the path as the caller would write it.
    pub fn is_match(&self, text: &RegexMatcher, path: &Path, shown: impl Fn() -> String) -> bool {
        let name = look_alike(&if self.by_path {
            shown()
        } else {
            slashed(path.file_name().unwrap_or_default().as_ref())
        });
        match &self.glob {
            Some(glob) => glob.is_match(name),
            None => text.is_match(name.as_bytes()) == Ok(true),
        }
    }
}

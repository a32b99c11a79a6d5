//! Which entries a search leaves out, besides those that ignore files name.

use std::path::Path;

use ignore::overrides::{Override, OverrideBuilder};

use super::{Reason, Search, is_in_repository};
use crate::error::At;
use crate::{Fault, FileError};

#[derive(Clone)]
pub(super) struct Filter {
    only: Override,
    search: Search,
}

impl Filter {
    pub fn new(search: &Search, start: &Path) -> Result<Self, FileError> {
        let glob = search.glob.as_deref().unwrap_or_default();
        let only = OverrideBuilder::new(start)
            .add(glob)
            .and_then(|builder| builder.build());
        let only = only.map_err(|error| Fault::BadPattern(error.to_string()));
        Ok(Self {
            only: only.at(glob)?,
            search: search.clone(),
        })
    }

    /// Whether the search's own glob lets it in.
    pub fn is_wanted(&self, path: &Path, is_folder: bool) -> bool {
        !self.only.matched(path, is_folder).is_ignore()
    }

    pub fn reason_to_skip(&self, path: &Path, is_folder: bool) -> Option<Reason> {
        let name = path.file_name()?.as_encoded_bytes();
        let named = |skip: &String| match skip.strip_suffix('*') {
            Some(start) => name.starts_with(start.as_bytes()),
            None => name == skip.as_bytes(),
        };
        let is_output = || {
            let is_marked = |mark: &&str| path.join(mark).exists();
            ["CACHEDIR.TAG", "pyvenv.cfg"].iter().any(is_marked) || !is_in_repository(path)
        };
        if !self.search.dot_files && name.starts_with(b".") {
            return Some(Reason::DotFile);
        }
        let is_skipped = is_folder
            && (self.search.skip_folders.iter().any(named)
                || (self.search.output_folders.iter().any(named) && is_output()));
        is_skipped.then_some(Reason::SkippedFolder)
    }
}

//! Searching names and contents in parallel, with ripgrep's libraries.

mod filter;
mod hits;
mod names;
mod passed;

use std::collections::BTreeMap;
use std::io;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::Instant;

use cap_std::fs::Dir;
use grep_regex::{RegexMatcher, RegexMatcherBuilder};
use grep_searcher::{BinaryDetection, Searcher, SearcherBuilder};
use ignore::{DirEntry, WalkBuilder, WalkState};
use unicode_normalization::UnicodeNormalization;

use self::filter::Filter;
use self::hits::FileHits;
use self::names::Names;
use self::passed::{EncodingCheck, Tally};
pub use self::passed::{PassedOver, Reason};
use crate::error::At;
use crate::paths::names::look_alike;
use crate::paths::{Last, open_unfollowed, slashed};
use crate::{Fault, FileError, Scope};

/// The most that one thread buffers. A file with a longer line is counted as skipped.
const MAX_LINE_BYTES: usize = 16 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    Names,
    Contents,
}

#[derive(Clone, Debug)]
pub struct Search {
    pub target: Target,
    /// For names, one that is no regex and has `*` or `?` is a glob.
    pub pattern: String,
    pub is_regex: bool,
    pub case_sensitive: bool,
    /// A file or a folder. By default the base folder, or every root if there is none.
    pub path: Option<String>,
    /// As ripgrep's `--glob`, except that it never brings back an ignored file.
    pub glob: Option<String>,
    /// Names of folders to skip; a trailing `*` matches any ending.
    pub skip_folders: Vec<String>,
    /// Names that build output and source folders both have. In a git repository its ignore files
    /// tell the two apart, and elsewhere such a folder is skipped.
    pub output_folders: Vec<String>,
    pub dot_files: bool,
    pub honour_ignore_files: bool,
    pub before: usize,
    pub after: usize,
    pub max_matches: usize,
    pub max_per_file: Option<u64>,
    pub deadline: Instant,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Hit {
    pub path: String,
    /// `None` when the name matched.
    pub line: Option<u64>,
    pub text: String,
    pub is_context: bool,
}

/// The limit that ended a search early.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cut {
    Matches,
    Time,
}

#[derive(Debug)]
pub struct Findings {
    /// By path, then line.
    pub hits: Vec<Hit>,
    pub files_scanned: usize,
    /// Files and folders that could not be read, or hold a line that is too long.
    pub skipped: usize,
    /// After a search that matched, only the top folder is looked at for what is ignored.
    pub passed_over: BTreeMap<Reason, PassedOver>,
    pub cut: Option<Cut>,
}

pub fn search(scope: &Scope, search: &Search) -> Result<Findings, FileError> {
    let run = Run {
        scope,
        search,
        matcher: matcher(search).at(&search.pattern)?,
        names: (search.target == Target::Names)
            .then(|| Names::new(search))
            .transpose()
            .at(&search.pattern)?,
        passed: Tally::default(),
        hits: Mutex::default(),
        matches: AtomicUsize::new(0),
        scanned: AtomicUsize::new(0),
        skipped: AtomicUsize::new(0),
        cut: OnceLock::new(),
    };
    match (&search.path, scope.base()) {
        (Some(path), _) => run.under(path)?,
        (None, Some(_)) => run.under(".")?,
        (None, None) => {
            let mut roots: Vec<_> = scope.roots().map(|root| root.path).collect();
            roots.sort();
            roots.dedup_by(|inner, outer| inner.starts_with(outer));
            if roots.is_empty() {
                return Err(Fault::NoBase.at("."));
            }
            roots
                .iter()
                .try_for_each(|root| run.under(&slashed(root)))?;
        }
    }
    let mut hits = run
        .hits
        .into_inner()
        .unwrap_or_else(PoisonError::into_inner);
    hits.sort();
    Ok(Findings {
        hits,
        files_scanned: run.scanned.into_inner(),
        skipped: run.skipped.into_inner(),
        passed_over: run.passed.take(),
        cut: run.cut.into_inner(),
    })
}

fn matcher(search: &Search) -> Result<RegexMatcher, Fault> {
    let mut spellings = vec![search.pattern.clone()];
    if search.target == Target::Names {
        spellings = vec![look_alike(&search.pattern)];
    } else if !search.is_regex {
        spellings.extend([
            search.pattern.nfc().collect(),
            search.pattern.nfd().collect(),
        ]);
        spellings.dedup();
    }
    RegexMatcherBuilder::new()
        .fixed_strings(!search.is_regex)
        .case_insensitive(!search.case_sensitive)
        .multi_line(true)
        .crlf(true)
        .line_terminator(Some(b'\n'))
        .build_many(&spellings)
        .map_err(|error| Fault::BadPattern(error.to_string()))
}

/// A walk below `start` that follows no link, and shows only what `scope` and `keep` allow.
pub(crate) fn walker(
    scope: &Scope,
    start: &Path,
    honour_ignore_files: bool,
    keep: impl Fn(&DirEntry) -> bool + Send + Sync + 'static,
) -> WalkBuilder {
    let scope = scope.clone();
    let mut walk = WalkBuilder::new(start);
    // Within a repository, rules from above it must not count; outside one, `.gitignore` still does.
    let in_repository = is_in_repository(start);
    let honour_ignore_files = honour_ignore_files && !start.ancestors().any(has_endless_rules);
    walk.standard_filters(honour_ignore_files)
        .hidden(false)
        .require_git(in_repository);
    walk.filter_entry(move |entry| {
        entry.file_name() != ".git"
            && keep(entry)
            && scope.admit_child(entry.path(), is_folder(entry)).is_ok()
            && !(honour_ignore_files && is_folder(entry) && has_endless_rules(entry.path()))
    });
    walk
}

fn is_in_repository(path: &Path) -> bool {
    path.ancestors().any(|folder| folder.join(".git").exists())
}

/// Whether a folder's ignore file is a FIFO or a device, which the walk would read without end.
fn has_endless_rules(folder: &Path) -> bool {
    [".gitignore", ".ignore"].iter().any(|name| {
        (folder.join(name).metadata()).is_ok_and(|found| !found.is_file() && !found.is_dir())
    })
}

fn is_folder(entry: &DirEntry) -> bool {
    entry.file_type().is_some_and(|kind| kind.is_dir())
}

/// The state that a search's threads share.
struct Run<'a> {
    scope: &'a Scope,
    search: &'a Search,
    matcher: RegexMatcher,
    /// Set when names are searched.
    names: Option<Names>,
    passed: Tally,
    hits: Mutex<Vec<Hit>>,
    matches: AtomicUsize,
    scanned: AtomicUsize,
    skipped: AtomicUsize,
    cut: OnceLock<Cut>,
}

impl Run<'_> {
    fn under(&self, written: &str) -> Result<(), FileError> {
        let place = self.scope.resolve(written, Last::CONTENT)?;
        let confined = match (place.metadata().at(written)?, place.parent()) {
            (None, _) => return Err(self.scope.not_found(&place).at(written)),
            (Some(metadata), _) if metadata.is_dir() => place.clone(),
            (Some(metadata), Some(parent)) if metadata.is_file() => parent,
            (Some(_), _) => return Err(Fault::Special.at(written)),
        };
        let folder = confined.open_folder().at(written)?;
        let (folder, confined) = (&folder, &confined.path);
        let filter = Filter::new(self.search, confined)?;
        let (rules, scope, passed) = (filter.clone(), self.scope.clone(), self.passed.clone());
        let keep = move |entry: &DirEntry| {
            let (path, is_folder) = (entry.path(), is_folder(entry));
            if !rules.is_wanted(path, is_folder) {
                return false;
            }
            let reason = rules.reason_to_skip(path, is_folder);
            if let Some(reason) = reason
                && scope.admit_child(path, is_folder).is_ok()
            {
                passed.note(reason, &scope, path, is_folder);
            }
            reason.is_none()
        };
        let walk = walker(
            self.scope,
            &place.path,
            self.search.honour_ignore_files,
            keep,
        );
        walk.build_parallel().run(|| {
            // A clone has its own scratch space, which threads would otherwise contend for.
            let (mut searcher, matcher) = (self.searcher(), self.matcher.clone());
            Box::new(move |entry| {
                let visit = |entry| self.visit(&entry, folder, confined, &mut searcher, &matcher);
                if entry.map_err(io::Error::other).and_then(visit).is_err() && !self.is_over() {
                    self.skipped.fetch_add(1, Relaxed);
                }
                if self.is_over() {
                    WalkState::Quit
                } else {
                    WalkState::Continue
                }
            })
        });
        if self.search.honour_ignore_files && place.path == *confined && !self.is_over() {
            self.note_ignored(confined, filter);
        }
        Ok(())
    }

    /// Finding what is ignored takes a walk of its own, which goes deep only where it decides
    /// whether there is anything to find.
    fn note_ignored(&self, start: &Path, filter: Filter) {
        let depth = (self.matches.load(Relaxed) > 0).then_some(1);
        let entering = filter.clone();
        self.passed.note_ignored(
            self.scope,
            start,
            depth,
            self.search.deadline,
            move |entry| entering.reason_to_skip(entry.path(), true).is_none(),
            |path, is_folder| filter.is_wanted(path, is_folder),
        );
    }

    /// A link to something in the folder that is searched hides nothing.
    fn note_link(&self, path: &Path, start: &Path) {
        if let Ok(target) = path.canonicalize()
            && !target.starts_with(start)
            && (self.search.target == Target::Contents || target.is_dir())
        {
            (self.passed).note(Reason::Link, self.scope, path, target.is_dir());
        }
    }

    fn searcher(&self) -> Searcher {
        SearcherBuilder::new()
            .binary_detection(BinaryDetection::quit(0))
            .heap_limit(Some(MAX_LINE_BYTES))
            .before_context(self.search.before)
            .after_context(self.search.after)
            .max_matches(self.search.max_per_file)
            .build()
    }

    /// The walk goes by path, so each entry is reached again through `folder`, which confines it.
    fn visit(
        &self,
        entry: &DirEntry,
        folder: &Dir,
        folder_path: &Path,
        searcher: &mut Searcher,
        matcher: &RegexMatcher,
    ) -> io::Result<()> {
        let path = entry.path();
        let relative = path.strip_prefix(folder_path).map_err(io::Error::other)?;
        let mut found = FileHits {
            run: self,
            path,
            hits: Vec::new(),
            is_binary: false,
        };
        if entry.path_is_symlink() {
            self.note_link(path, folder_path);
        }
        let outcome = match &self.names {
            Some(names) if !is_folder(entry) => {
                if names.is_match(matcher, path, || self.scope.show(path)) {
                    folder.symlink_metadata(relative)?;
                    found.add_match(None, String::new());
                }
                Ok(())
            }
            None if entry.file_type().is_some_and(|kind| kind.is_file()) => {
                if entry.depth() == 0 {
                    // A file that was named is searched whatever it holds.
                    searcher.set_binary_detection(BinaryDetection::none());
                }
                let mut file = Timed {
                    file: open_unfollowed(folder, relative)?,
                    run: self,
                    encoding: (!self.search.pattern.is_ascii()).then(EncodingCheck::default),
                };
                let outcome = searcher.search_reader(matcher, &mut file, &mut found);
                if found.is_binary {
                    self.passed.note(Reason::Binary, self.scope, path, false);
                } else if file.encoding.is_some_and(|encoding| encoding.is_legacy) {
                    self.passed.note(Reason::NotUtf8, self.scope, path, false);
                }
                outcome
            }
            _ => return Ok(()),
        };
        self.scanned.fetch_add(1, Relaxed);
        if found.hits.iter().any(|hit| !hit.is_context) {
            self.hits
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .append(&mut found.hits);
        }
        outcome
    }

    fn is_over(&self) -> bool {
        if Instant::now() > self.search.deadline {
            self.cut.get_or_init(|| Cut::Time);
        }
        self.cut.get().is_some()
    }
}

/// Ends the search of one huge file when the whole search is over.
struct Timed<'a> {
    file: cap_std::fs::File,
    run: &'a Run<'a>,
    encoding: Option<EncodingCheck>,
}

impl io::Read for Timed<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.run.is_over() {
            return Err(io::ErrorKind::TimedOut.into());
        }
        let length = self.file.read(buffer)?;
        if let Some(encoding) = &mut self.encoding {
            encoding.add(&buffer[..length]);
        }
        Ok(length)
    }
}

#[cfg(test)]
mod search_tests;

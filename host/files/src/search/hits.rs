//! Collecting one file's matching lines.

use std::io;
use std::path::Path;
use std::sync::atomic::Ordering::Relaxed;

use grep_matcher::Matcher;
use grep_searcher::{Searcher, Sink, SinkContext, SinkMatch};

use super::{Cut, Hit, Run};
use crate::Scope;

/// A longer line is shown around its match.
const SHOWN_CHARS: usize = 300;
const SHOWN_BYTES_BEFORE_MATCH: usize = 100;

pub(super) struct FileHits<'a> {
    pub run: &'a Run<'a>,
    pub path: &'a Path,
    pub hits: Vec<Hit>,
    /// A NUL byte ended the search of it.
    pub is_binary: bool,
}

impl FileHits<'_> {
    /// Whether there was room for it.
    pub fn add_match(&mut self, line: Option<u64>, text: String) -> bool {
        let has_room = self.run.matches.fetch_add(1, Relaxed) < self.run.search.max_matches;
        if has_room {
            self.hits.push(Hit {
                path: self.run.scope.show(self.path),
                line,
                text,
                is_context: false,
            });
        } else {
            self.run.cut.get_or_init(|| Cut::Matches);
        }
        has_room
    }
}

impl Sink for FileHits<'_> {
    type Error = io::Error;

    fn matched(&mut self, _: &Searcher, line: &SinkMatch<'_>) -> io::Result<bool> {
        // A file whose lines end in CR alone comes as one line, and is searched again with LFs.
        let bytes = line.bytes();
        if line.line_number() == Some(1) && !bytes.ends_with(b"\n") && bytes.contains(&b'\r') {
            let lines: Vec<_> = bytes
                .iter()
                .map(|&byte| if byte == b'\r' { b'\n' } else { byte })
                .collect();
            let run = self.run;
            return run
                .searcher()
                .search_slice(&run.matcher, &lines, self)
                .map(|()| false);
        }
        let at = self
            .run
            .matcher
            .find(line.bytes())
            .ok()
            .flatten()
            .map_or(0, |found| found.start());
        Ok(self.add_match(
            line.line_number(),
            excerpt(self.run.scope, line.bytes(), at),
        ))
    }

    fn binary_data(&mut self, _: &Searcher, _: u64) -> io::Result<bool> {
        self.is_binary = true;
        Ok(true)
    }

    fn context(&mut self, _: &Searcher, line: &SinkContext<'_>) -> io::Result<bool> {
        let (path, text) = (
            self.run.scope.show(self.path),
            excerpt(self.run.scope, line.bytes(), 0),
        );
        self.hits.push(Hit {
            path,
            line: line.line_number(),
            text,
            is_context: true,
        });
        Ok(true)
    }
}

/// A line without its ending, cut to the part around byte `at` if it is long.
fn excerpt(scope: &Scope, line: &[u8], at: usize) -> String {
    let (line, at) = scope.masked_around(line, at);
    let from = |start: usize| {
        let end = line.len().min(start + 4 * (SHOWN_CHARS + 2));
        let text = String::from_utf8_lossy(&line[start..end]);
        let mut chars = text.trim_end_matches(['\r', '\n']).chars();
        (
            chars.by_ref().take(SHOWN_CHARS).collect::<String>(),
            chars.next().is_some(),
        )
    };
    match (from(0), at.saturating_sub(SHOWN_BYTES_BEFORE_MATCH)) {
        ((whole, false), _) => whole,
        ((start, true), 0) => format!("{start}…"),
        (_, start) => {
            let (part, more) = from(start);
            format!(
                "…{}{}",
                part.trim_start_matches('\u{fffd}'),
                if more { "…" } else { "" }
            )
        }
    }
}

//! Finds the files that a person's words name.

use std::collections::HashSet;
use std::path::Path;

use tabhand_files::{Content, Scope};

use crate::source;

/// More would leave too little of each in one message.
pub const MAX_FILES: usize = 10;
/// A pasted log can hold thousands of words that look like paths.
const MAX_CANDIDATES: usize = 400;
const BEFORE: &str = "([{<\"'`*“‘「『（";
const AFTER: &str = ")]}>\"'`*.,;:!?”’」』），。、：；！？";

/// Which words count as the name of a file.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Naming {
    /// Only those after an `@`.
    Marked,
    /// Also those that look like a path.
    Any,
}

/// Whether it is worth listing the project's files to look for those that `text` names.
pub fn may_name_file(text: &str, naming: Naming) -> bool {
    !candidates(text, naming).is_empty()
}

/// The text files in the scope's own folder that `text` names, in its order. A name that is no path
/// from there counts if it ends exactly one of `files`.
pub fn files_in(scope: &Scope, text: &str, naming: Naming, files: &[String]) -> Vec<String> {
    let lowered = Vec::from_iter(files.iter().map(|path| format!("/{}", path.to_lowercase())));
    let by_ending = |name: &str| {
        let ending = format!("/{}", name.to_lowercase());
        let mut fitting = (lowered.iter().zip(files)).filter(|(path, _)| path.ends_with(&ending));
        let (_, only) = fitting.next()?;
        fitting.next().is_none().then(|| scope.locate(only))?
    };
    let mut names = candidates(text, naming);
    // Nothing marks where a name with spaces, or one in a script without spaces, starts and ends.
    let is_unbroken = |name: &str| name.is_ascii() && !name.contains(' ');
    let odd = files.iter().filter(|path| !is_unbroken(path));
    names.extend(odd.take(MAX_CANDIDATES).filter_map(|path| {
        let name = path.rsplit('/').next().filter(|name| !is_unbroken(name));
        let written = [Some(path.as_str()), name].into_iter().flatten();
        written.into_iter().find(|written| match naming {
            Naming::Marked => text.contains(&format!("@{written}")),
            Naming::Any => written.contains('.') && text.contains(written),
        })
    }));
    let is_own_text = |path: &Path| {
        scope.base().is_some_and(|base| path.starts_with(base))
            && matches!(source::content(scope, path, 1), Some(Content::Text(_)))
    };
    let mut seen = HashSet::new();
    (names.into_iter())
        .filter_map(|name| {
            let name = name.replace('\\', "/");
            scope.locate(&name).or_else(|| by_ending(&name))
        })
        .filter(|path| seen.insert(path.clone()) && is_own_text(path))
        .map(|path| scope.show(&path))
        .take(MAX_FILES)
        .collect()
}

/// The pieces of `text` that may be paths, without their `@`, punctuation and line numbers.
pub(crate) fn candidates(text: &str, naming: Naming) -> Vec<&str> {
    let is_in_path = |c: char| c.is_ascii_alphanumeric() || "@_-./~+".contains(c);
    let words = text.split_whitespace().flat_map(|word| {
        let word = word.trim_start_matches(|c| BEFORE.contains(c));
        // A traceback or a sentence in Chinese has no space around the path.
        std::iter::once(word).chain(word.split(move |c| !is_in_path(c)))
    });
    let mut seen = HashSet::new();
    let names = words.filter_map(|word| {
        let marked = word.strip_prefix('@');
        let name = marked.unwrap_or(word);
        let name = name.trim_end_matches(|c| AFTER.contains(c));
        let is_pathlike = name.contains(['.', '/', '\\'])
            || (name.starts_with(char::is_uppercase) && name.ends_with("file"));
        let counts = marked.is_some() || (naming == Naming::Any && is_pathlike);
        (counts && name.contains(char::is_alphanumeric) && seen.insert(name)).then_some(name)
    });
    names.take(MAX_CANDIDATES).collect()
}

//! Shows a project's files in a given room, the folders that matter most first.

use std::collections::{BTreeMap, BTreeSet};

use crate::source::word;

/// A longer line would take the room of other folders.
const MAX_LINE_CHARS: usize = 700;
/// A line with less room than this says too little.
const LEAST_LINE_CHARS: usize = 80;
/// The room that `+12345 more` needs.
const MORE_CHARS: usize = 12;
const MAIN_FOLDERS: &str = "src lib app apps packages crates cmd pkg internal source";
const TEST_FOLDERS: &str = "test tests spec __tests__";
const SIDE_FOLDERS: &str = "assets bench benchmarks build data dist doc docs example examples \
    fixtures generated i18n images locale locales migrations public samples snapshots static \
    testdata third_party vendor __snapshots__";
const SIDE_ENDINGS: &str = "csv gif ico jpeg jpg lock map mo pdf png snap svg ttf webp woff woff2";

#[derive(Default)]
struct Folder<'a> {
    files: Vec<&'a str>,
    folders: BTreeSet<&'a str>,
    /// The files in it and below it.
    count: usize,
}

fn is_among(name: &str, words: &str) -> bool {
    (words.split(' ')).any(|word| word.eq_ignore_ascii_case(name))
}

fn split(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}

/// One line for each folder, in at most `room` characters. A folder that gets no line is named in
/// its parent's, with the number of its files.
pub fn render(paths: &[String], mut room: usize) -> String {
    let folders = folders_of(paths);
    let mut ranked = Vec::from_iter(folders.keys().copied());
    ranked.sort_by_cached_key(|path| (remoteness(path, &folders), path.len()));
    // A folder's name is paid for in its parent's line, which can only get shorter later.
    let mut chosen = BTreeMap::new();
    for path in ranked {
        if !path.is_empty() && !chosen.contains_key(split(path).0) {
            continue;
        }
        let limit = room.min(MAX_LINE_CHARS);
        let chars = line(path, &folders, |_| true, limit).chars().count() + 1;
        if chars > room || (limit < LEAST_LINE_CHARS && !path.is_empty()) {
            break;
        }
        room -= chars;
        chosen.insert(path, chars - 1);
    }
    let lines = chosen.iter().map(|(path, chars)| {
        let has_no_line = |folder: &str| !chosen.contains_key(folder);
        line(path, &folders, has_no_line, *chars)
    });
    Vec::from_iter(lines.filter(|line| !line.is_empty())).join("\n")
}

fn folders_of(paths: &[String]) -> BTreeMap<&str, Folder<'_>> {
    let mut folders: BTreeMap<&str, Folder> = BTreeMap::new();
    for path in paths {
        let (parent, name) = split(path);
        folders.entry(parent).or_default().files.push(name);
    }
    let counts = Vec::from_iter(folders.iter().map(|(path, own)| (*path, own.files.len())));
    for (mut path, count) in counts {
        folders.entry(path).or_default().count += count;
        while !path.is_empty() {
            let parent = split(path).0;
            let above = folders.entry(parent).or_default();
            above.folders.insert(path);
            above.count += count;
            path = parent;
        }
    }
    folders
}

/// Grows with each folder on the way, least with those that hold a project's own code.
fn remoteness(mut path: &str, folders: &BTreeMap<&str, Folder>) -> usize {
    let mut total = 0;
    while !path.is_empty() {
        let (parent, name) = split(path);
        let is_alone = folders[parent].files.is_empty() && folders[parent].folders.len() == 1;
        total += match name {
            _ if is_alone => 0,
            _ if name.starts_with('.') || is_among(name, SIDE_FOLDERS) => 9,
            _ if is_among(name, MAIN_FOLDERS) => 1,
            _ if is_among(name, TEST_FOLDERS) => 3,
            _ => 2,
        };
        path = parent;
    }
    total
}

/// Empty if there is nothing to name.
fn line(
    path: &str,
    folders: &BTreeMap<&str, Folder>,
    is_named: impl Fn(&str) -> bool,
    limit: usize,
) -> String {
    let own = &folders[path];
    let mut inner = Vec::from_iter(own.folders.iter().copied().filter(|path| is_named(path)));
    inner.sort_by_cached_key(|path| remoteness(path, folders));
    let mut files = own.files.clone();
    files.sort_by_cached_key(|name| {
        let ending = name.rsplit('.').next().unwrap_or_default();
        let is_aside = name.starts_with('.') || is_among(ending, SIDE_ENDINGS);
        (is_aside, *name)
    });
    let inner = (inner.into_iter())
        .map(|inner| format!("{}/({})", word(split(inner).1), folders[inner].count));
    let names = Vec::from_iter(inner.chain(files.into_iter().map(word)));
    if names.is_empty() {
        return String::new();
    }
    let mut text = format!(
        "{}/:",
        if path.is_empty() {
            ".".into()
        } else {
            word(path)
        }
    );
    let mut chars = text.chars().count();
    let all: usize = names.iter().map(|name| name.chars().count() + 1).sum();
    let reserved = if chars + all <= limit { 0 } else { MORE_CHARS };
    for (named, name) in names.iter().enumerate() {
        chars += name.chars().count() + 1;
        if chars + reserved > limit {
            return format!("{text} +{} more", names.len() - named);
        }
        text.extend([" ", name]);
    }
    text
}

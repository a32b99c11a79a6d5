use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use proptest::prelude::*;
use rusqlite::Connection;
use tempfile::TempDir;

use crate::contents::{self, Hashed};
use crate::{Baseline, Database, Difference, Limits, SCHEMA, State, Terms, folder_identity, head};

const TERMS: Terms = Terms {
    limits: Limits {
        entries: 50,
        folder_bytes: 300,
        file_bytes: 200,
        ignored_file_bytes: 10,
    },
    excluded: &[],
    keeps_coverage: true,
    only: None,
};

impl Database for Connection {
    type Error = rusqlite::Error;

    fn transact<T>(
        &self,
        work: impl FnOnce(&Connection) -> rusqlite::Result<T>,
    ) -> rusqlite::Result<T> {
        work(self)
    }
}

fn database() -> Connection {
    let store = Connection::open_in_memory().unwrap();
    store.execute_batch(SCHEMA).unwrap();
    store
}

struct Project {
    dir: TempDir,
    store: Connection,
}

impl Project {
    fn new(files: &[(&str, &str)]) -> Self {
        let project = Self {
            dir: TempDir::new().unwrap(),
            store: database(),
        };
        (files.iter()).for_each(|(path, text)| project.write(path, text));
        project.survey(&TERMS);
        project
    }

    fn write(&self, path: &str, text: &str) {
        let path = self.dir.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    fn remove(&self, path: &str) {
        let path = self.dir.path().join(path);
        let _ = fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path));
    }

    fn baseline(&self) -> Baseline {
        Baseline::load(&self.store, self.dir.path()).unwrap()
    }

    fn survey(&self, terms: &Terms) -> Option<Vec<Difference>> {
        let mut baseline = self.baseline();
        let survey = baseline.survey(&self.store, terms).unwrap()?;
        baseline.save(&self.store, &survey).unwrap();
        let differences = survey.differences.clone();
        baseline.advance(survey);
        assert_eq!(baseline.listings, self.baseline().listings);
        Some(differences)
    }

    fn shown(&self, state: &State) -> String {
        match state {
            State::File { content, .. } => {
                String::from_utf8(contents::load(&self.store, *content).unwrap()).unwrap()
            }
            State::Folder { .. } => "Folder".into(),
            other => format!("{other:?}"),
        }
    }

    fn changes(&self, terms: &Terms) -> Vec<String> {
        let line = |each: Difference| {
            let (before, after) = (self.shown(&each.before), self.shown(&each.after));
            let mark = if each.ignored { "!" } else { "" };
            format!("{mark}{}: {before} > {after}", each.path)
        };
        self.survey(terms).unwrap().into_iter().map(line).collect()
    }
}

fn noise(bytes: usize) -> Vec<u8> {
    let mut state = 1_u64;
    let next = |_| {
        state = state
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1);
        (state >> 56) as u8
    };
    (0..bytes).map(next).collect()
}

fn stored(store: &Connection) -> i64 {
    let sum = "SELECT coalesce(sum(length(packed)), 0) FROM contents";
    store.query_row(sum, [], |row| row.get(0)).unwrap()
}

#[test]
fn an_insertion_into_a_large_file_costs_little_and_a_sweep_keeps_what_is_shared() {
    let (store, mut bytes) = (database(), noise(4 << 20));
    let first = Hashed::new(&bytes).store(&store).unwrap();
    let once = stored(&store);
    assert_eq!(Hashed::new(&bytes).store(&store).unwrap(), first);
    bytes.insert(1 << 20, b'x');
    let second = Hashed::new(&bytes).store(&store).unwrap();
    assert!(stored(&store) - once < 300 << 10);

    contents::sweep(&store, &format!("SELECT {second} UNION SELECT NULL")).unwrap();
    assert!(contents::load(&store, second).unwrap() == bytes);
    assert!(contents::load(&store, first).is_err());
    contents::sweep(&store, "SELECT NULL").unwrap();
    assert_eq!(stored(&store), 0);
}

#[test]
fn text_is_compressed_and_damage_is_an_error() {
    let (store, text) = (database(), "let value = 1;\n".repeat(1000));
    let id = Hashed::new(text.as_bytes()).store(&store).unwrap();
    assert!(stored(&store) < 1000);
    let other = lz4_flex::block::compress_prepend_size(b"other");
    (store.execute("UPDATE contents SET packed = ?", [other])).unwrap();
    assert!(contents::load(&store, id).is_err());
}

#[test]
fn ignored_folders_are_skipped_and_small_ignored_files_are_marked() {
    let project = Project::new(&[
        (".gitignore", "\u{feff}out/\r\n.env\r\n*.log\r\n"),
        (".env", "a"),
        ("big.log", "more than ten bytes"),
        ("out/a", "a"),
        (".git/index", "a"),
    ]);
    for path in [".env", "out/a", ".git/index", "cache/a"] {
        project.write(path, "b");
    }
    project.write("cache/.gitignore", "*\n");
    project.write("big.log", "still more than ten bytes");
    assert_eq!(project.changes(&TERMS), ["!.env: a > b"]);
    project.remove("out");
    project.remove("big.log");
    assert_eq!(
        project.changes(&TERMS),
        ["!big.log: Unkept > Absent", "out: Skipped > Absent"]
    );
}

#[test]
fn a_change_of_the_rules_neither_claims_nor_hides_a_folder() {
    let project = Project::new(&[(".gitignore", "out"), ("out/a", "a"), ("src/a", "a")]);
    project.write(".gitignore", "src");
    project.remove("src/a");
    assert_eq!(
        project.changes(&TERMS),
        [".gitignore: out > src", "src/a: a > Absent"]
    );
    let afresh = Terms {
        keeps_coverage: false,
        ..TERMS
    };
    assert_eq!(project.changes(&afresh), [""; 0]);
    project.write("out/a", "b");
    project.write("src/a", "b");
    assert_eq!(project.changes(&TERMS), ["out/a: a > b"]);
}

#[test]
fn past_the_limits_the_largest_files_or_all_are_left_out() {
    let sized = [100, 200, 150, 201].map(|size| (size.to_string(), "x".repeat(size)));
    let project = Project::new(&sized.each_ref().map(|(path, text)| (&**path, &**text)));
    assert_eq!(project.baseline().unkept(), ["200", "201"]);
    project.remove("150");
    assert_eq!(project.changes(&TERMS).len(), 1);
    assert_eq!(project.baseline().unkept(), ["201"]);
    (0..47).for_each(|name| project.write(&format!("f{name}"), ""));
    assert!(project.survey(&TERMS).is_some());
    project.write("one more", "");
    assert!(project.survey(&TERMS).is_none());
}

#[test]
fn head_is_read_from_loose_and_packed_references() {
    let project = Project::new(&[("src/a", "")]);
    let now = || head(&project.dir.path().join("src")).unwrap();
    project.write(".git/HEAD", "ref: refs/heads/main\n");
    assert_eq!(now(), "main");
    project.write(".git/packed-refs", "1111111111ff refs/heads/main\n");
    assert_eq!(now(), "main at 1111111111");
    project.write(".git/refs/heads/main", "2222222222ff\n");
    assert_eq!(now(), "main at 2222222222");
    project.write(".git/HEAD", "3333333333ff\n");
    assert_eq!(now(), "3333333333");
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(48))]

    /// Writes follow each other within a tick of the clock, and have one size.
    #[test]
    fn the_differences_add_up_to_the_folder(
        steps in prop::collection::vec(("[ab](/[ab]){0,2}", prop::option::of("[xy]"), 0..3), 1..20),
    ) {
        let project = Project::new(&[]);
        let (mut told, mut files) = (BTreeMap::new(), BTreeMap::new());
        let mut follow = |terms: &Terms| {
            for each in project.survey(terms).unwrap() {
                let before = told.insert(each.path, each.after).unwrap_or(State::Absent);
                assert_eq!(before, each.before);
            }
        };
        for (path, text, look) in steps {
            let overlaps = |other: &String| other.starts_with(&path) || path.starts_with(other);
            files.extract_if(.., |other, _| overlaps(other)).for_each(|(file, _)| project.remove(&file));
            project.remove(&path);
            if let Some(text) = text {
                project.write(&path, &text);
                files.insert(path.clone(), text);
            }
            match look {
                0 => follow(&TERMS),
                1 => follow(&Terms { only: Some(&[path]), ..TERMS }),
                _ => {}
            }
        }
        follow(&TERMS);
        told.retain(|_, state| matches!(state, State::File { .. }));
        let told = told.into_iter().map(|(path, state)| (path, project.shown(&state)));
        prop_assert_eq!(BTreeMap::from_iter(told), files);
    }
}

#[test]
fn folders_made_together_are_told_apart_under_any_name() {
    let parent = TempDir::new().unwrap();
    let folders = Vec::from_iter((0..100).map(|number| parent.path().join(number.to_string())));
    for folder in &folders {
        fs::create_dir(folder).unwrap();
    }
    let identity = |folder| folder_identity(folder).unwrap();
    let identities = BTreeSet::from_iter(folders.iter().map(|folder| identity(folder)));
    assert_eq!(identities.len(), folders.len());

    let (before, renamed) = (identity(&folders[0]), parent.path().join("renamed"));
    fs::rename(&folders[0], &renamed).unwrap();
    assert_eq!(identity(&renamed), before);
}

use tabhand_files::{PathState, Step};

use super::pruning::{Limits, prune, pruned};
use super::steps::End;
use super::*;

const AMPLE: Limits = Limits {
    changes: 100,
    bytes: 1 << 30,
    store_bytes: 1 << 30,
    recent_since: i64::MAX,
};

/// A history of one change for each folder and content.
fn history(changes: &[(&str, u64)]) -> Connection {
    let store = Connection::open_in_memory().unwrap();
    let schema = [SCHEMA, tabhand_checkpoints::SCHEMA, FORMAT_2].concat();
    store.execute_batch("PRAGMA foreign_keys = ON").unwrap();
    store.execute_batch(&schema).unwrap();
    for (folder, seed) in changes {
        let step = step_of(folder, *seed);
        let heading = Heading {
            origin: &Origin::default(),
            stage: Stage::Made,
            first: &step.place,
            command: None,
            head: None,
            replay: None,
        };
        let ends = [&step.before, &step.after].map(End::of_entry);
        steps::add(&store, begin(&store, &heading).unwrap(), &step, &ends).unwrap();
    }
    store
}

/// Its file has 9,000 bytes that do not compress.
fn step_of(folder: &str, seed: u64) -> Step {
    let mut random = fastrand::Rng::with_seed(seed);
    Step {
        place: Place {
            root: folder.into(),
            path: format!("{folder}/src/a").into(),
        },
        before: PathState::Link { target: "b".into() },
        after: PathState::File {
            bytes: (0..9000).map(|_| random.u8(..)).collect(),
            mode: Some(0o755),
        },
        moved_from: Some(format!("{folder}/c").into()),
    }
}

fn under(folder: &str) -> Filter {
    Filter {
        folder: Some(folder.into()),
        ..Filter::default()
    }
}

#[test]
fn steps_come_back_as_they_went_in() {
    let store = history(&[("/app", 1)]);
    assert_eq!(steps::all(&store, 1).unwrap(), [step_of("/app", 1)]);
}

#[test]
fn pruning_drops_a_folders_own_oldest_and_counts_them() {
    let store = history(&[
        ("/other", 0),
        ("/app", 1),
        ("/app", 2),
        ("/app", 3),
        ("/app", 4),
        ("/app", 4),
    ]);
    for (limits, left) in [
        (AMPLE, vec![6, 5, 4, 3, 2, 1]),
        (
            Limits {
                changes: 4,
                ..AMPLE
            },
            vec![6, 5, 4, 3, 1],
        ),
        (
            Limits {
                bytes: 20_000,
                ..AMPLE
            },
            vec![6, 5, 4, 1],
        ),
        (Limits { bytes: 1, ..AMPLE }, vec![6, 1]),
        (
            Limits {
                store_bytes: 1,
                recent_since: 0,
                ..AMPLE
            },
            vec![6, 1],
        ),
        (
            Limits {
                store_bytes: 1,
                ..AMPLE
            },
            vec![],
        ),
    ] {
        prune(&store, limits).unwrap();
        pruning::sweep(&store).unwrap();
        assert_eq!(ids(&store, &Filter::default()).unwrap(), left);
        left.iter()
            .for_each(|id| assert_eq!(steps::all(&store, *id).unwrap().len(), 1));
    }
    let counts =
        ["/", "/app/src", "/other", "/ap"].map(|folder| pruned(&store, &under(folder)).unwrap());
    assert_eq!(counts, [6, 5, 1, 0]);
}

#[test]
fn a_folder_holds_only_what_is_below_it() {
    let store = history(&[("/app", 1)]);
    for (folder, found) in [
        ("/", 1),
        ("/app", 1),
        ("/app/src", 1),
        ("/ap", 0),
        ("/app/s%", 0),
    ] {
        assert_eq!(
            ids(&store, &under(folder)).unwrap().len(),
            found,
            "{folder}"
        );
    }
}

#[test]
#[cfg(unix)]
fn a_history_moves_with_its_folder() {
    let store = history(&[("/ápp", 1), ("/ápp2", 2)]);
    homes::identify(&store, "/ápp", "1").unwrap();
    let home = homes::Home {
        path: "/ápp".into(),
        identity: Some("1".into()),
    };
    homes::relocate(&store, &home, "/new/name".as_ref()).unwrap();
    assert_eq!(steps::all(&store, 1).unwrap(), [step_of("/new/name", 1)]);
    assert_eq!(steps::all(&store, 2).unwrap(), [step_of("/ápp2", 2)]);
}

use super::*;

fn history(sizes: &[usize]) -> Connection {
    let store = Connection::open_in_memory().unwrap();
    store
        .execute_batch(&format!("PRAGMA foreign_keys = ON; {SCHEMA}"))
        .unwrap();
    for size in sizes {
        let (id, _) = begin(&store, &Origin::default(), &[step_of(*size)], None).unwrap();
        finish(&store, id).unwrap();
    }
    store
}

fn step_of(size: usize) -> Step {
    Step {
        place: Place {
            root: "/app".into(),
            path: "/app/src/a".into(),
        },
        before: Entry::Link { target: "b".into() },
        after: Entry::File {
            bytes: vec![0xff; size].into(),
            mode: Some(0o755),
        },
        moved_from: Some("/app/c".into()),
    }
}

#[test]
fn steps_come_back_as_they_went_in() {
    let store = history(&[0, 3]);
    assert_eq!(
        [steps(&store, 1).unwrap(), steps(&store, 2).unwrap()],
        [[step_of(0)], [step_of(3)]]
    );
}

#[test]
fn pruning_drops_the_oldest_beyond_either_limit() {
    let store = history(&[9000, 9000, 9000, 9000]);
    for (max_changes, max_bytes, left) in [
        (4, 40_000, vec![4, 3, 2, 1]),
        (3, 40_000, vec![4, 3, 2]),
        (3, 20_000, vec![4, 3]),
    ] {
        prune(&store, max_changes, max_bytes).unwrap();
        assert_eq!(ids(&store, &Filter::default()).unwrap(), left);
    }
    assert_eq!(steps(&store, 2).unwrap(), []);
}

#[test]
fn a_folder_holds_only_what_is_below_it() {
    let store = history(&[1]);
    for (folder, found) in [
        ("/", 1),
        ("/app", 1),
        ("/app/src", 1),
        ("/ap", 0),
        ("/app/s%", 0),
    ] {
        let filter = Filter {
            folder: Some(folder.into()),
            ..Filter::default()
        };
        assert_eq!(ids(&store, &filter).unwrap().len(), found, "{folder}");
    }
}

//! The steps of a change: what each path held before it, and what after.

use std::path::{Path, PathBuf};

use rusqlite::types::ValueRef;
use rusqlite::{Connection, OptionalExtension, Row, params};
use tabhand_checkpoints::State;
use tabhand_checkpoints::contents::{self, ContentId, Hashed};
use tabhand_files::{PathState, Place, Step, slashed};
use tabhand_protocol::error::Result;

/// Counted for each step besides its content, so that empty files weigh something too.
pub(super) const STEP_OVERHEAD_BYTES: i64 = 512;

/// One end of a step, as it is stored.
pub struct End<'a> {
    kind: &'static str,
    mode: Option<u32>,
    target: Option<&'a str>,
    content: Content<'a>,
}

enum Content<'a> {
    None,
    New(Hashed<'a>),
    Stored(ContentId),
}

impl<'a> End<'a> {
    /// Hashes a file's bytes, so call it before the store is locked.
    pub fn of_entry(entry: &'a PathState) -> Self {
        let (kind, mode, target, content) = match entry {
            PathState::Absent => ("absent", None, None, Content::None),
            PathState::File { bytes, mode } => {
                ("file", *mode, None, Content::New(Hashed::new(bytes)))
            }
            PathState::Folder { mode } => ("folder", *mode, None, Content::None),
            PathState::Link { target } => ("link", None, Some(&**target), Content::None),
            PathState::Unkept => ("unkept", None, None, Content::None),
        };
        Self {
            kind,
            mode,
            target,
            content,
        }
    }

    /// `shape` is `state` as an entry, with or without its bytes.
    pub fn of_state(state: &State, shape: &'a PathState) -> Self {
        let mut end = Self::of_entry(shape);
        if let State::File { content, .. } = state {
            end.content = Content::Stored(*content);
        }
        end
    }

    fn stored_content(&self, store: &Connection) -> Result<Option<ContentId>> {
        Ok(match &self.content {
            Content::None => None,
            Content::New(hashed) => Some(hashed.store(store)?),
            Content::Stored(id) => Some(*id),
        })
    }
}

/// Adds a step with these two ends. Steps are added in the order of their paths.
pub fn add(store: &Connection, change: i64, step: &Step, [old, new]: &[End; 2]) -> Result<()> {
    let Step {
        place, moved_from, ..
    } = step;
    store
        .prepare_cached("INSERT INTO change_steps VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)")?
        .execute(params![
            change,
            slashed(&place.path),
            place.path.to_str(),
            place.root.to_str(),
            moved_from.as_deref().and_then(Path::to_str),
            old.kind,
            old.mode,
            new.kind,
            new.mode,
            old.target.map(str::as_bytes),
            new.target.map(str::as_bytes),
            old.stored_content(store)?,
            new.stored_content(store)?,
        ])?;
    Ok(())
}

pub fn one(store: &Connection, change: i64, path: &str) -> Result<Option<Step>> {
    let mut query =
        store.prepare_cached("SELECT * FROM change_steps WHERE change = ? AND path = ?")?;
    let step = query.query_row((change, path), |row| step_from(store, row));
    Ok(step.optional()?)
}

/// Sorted by path, as they were planned.
pub fn all(store: &Connection, change: i64) -> Result<Vec<Step>> {
    let mut query = store.prepare("SELECT * FROM change_steps WHERE change = ? ORDER BY rowid")?;
    let steps = query.query_map([change], |row| step_from(store, row))?;
    Ok(steps.collect::<Result<_, _>>()?)
}

fn step_from(store: &Connection, row: &Row) -> rusqlite::Result<Step> {
    let entry = |[kind, mode, bytes, content]: [&str; 4]| -> rusqlite::Result<PathState> {
        let mode = row.get(mode)?;
        let inline = row.get_ref(bytes)?.as_blob_or_null()?.unwrap_or_default();
        Ok(match row.get_ref(kind)? {
            ValueRef::Text(b"absent") => PathState::Absent,
            ValueRef::Text(b"file") => PathState::File {
                bytes: match row.get(content)? {
                    Some(id) => contents::load(store, id)?.into(),
                    None => inline.into(),
                },
                mode,
            },
            ValueRef::Text(b"folder") => PathState::Folder { mode },
            ValueRef::Text(b"link") => PathState::Link {
                target: String::from_utf8_lossy(inline).into_owned(),
            },
            _ => PathState::Unkept,
        })
    };
    let path = |column: &str| {
        row.get::<_, Option<String>>(column)
            .map(|path| path.map(PathBuf::from))
    };
    Ok(Step {
        place: Place {
            root: path("root")?.unwrap_or_default(),
            path: path("native_path")?.unwrap_or_default(),
        },
        before: entry(["old_kind", "old_mode", "old_bytes", "old_content"])?,
        after: entry(["new_kind", "new_mode", "new_bytes", "new_content"])?,
        moved_from: path("moved_from")?,
    })
}

//! A history follows its folder when that is renamed or moved.

use std::path::{Path, PathBuf};

use tabhand_checkpoints::folder_identity;
use tabhand_protocol::error::Result;

use crate::store::Store;
use crate::store::changes::homes::{self, Home};

/// How many entries beside a folder's old place are looked at.
const MAX_NEIGHBOURS: usize = 2000;

/// Looks for each folder that has left its place: at and above `hint`, among the approved folders,
/// and beside where it was.
pub fn follow(store: &Store, hint: Option<&Path>) -> Result<()> {
    let approved = store.approved_folders()?;
    let known = hint.into_iter().flat_map(Path::ancestors);
    let known = Vec::from_iter(known.chain(approved.iter().map(|folder| &*folder.path)));
    for home in store.read(homes::all)? {
        match (&home.identity, folder_identity(home.path.as_ref())) {
            (None, Some(now)) => store.commit(|store| homes::identify(store, &home.path, &now))?,
            (Some(identity), now) if now.as_ref() != Some(identity) => {
                if let Some(found) = find(&home, &known) {
                    store.commit(|store| homes::relocate(store, &home, &found))?;
                }
            }
            _ => {}
        }
    }
    Ok(())
}

fn find(home: &Home, known: &[&Path]) -> Option<PathBuf> {
    let old = Path::new(&home.path);
    let lasting = old.ancestors().skip(1).find(|folder| folder.is_dir())?;
    // It may be a folder above it that has the new name.
    let rest = PathBuf::from_iter(old.strip_prefix(lasting).ok()?.iter().skip(1));
    let neighbours = lasting.read_dir().into_iter().flatten().flatten();
    let neighbours = neighbours.take(MAX_NEIGHBOURS).map(|entry| entry.path());
    let mut places = (known.iter().map(PathBuf::from).chain(neighbours))
        .flat_map(|place| [place.iter().chain(&rest).collect(), place]);
    let found = places.find(|place: &PathBuf| folder_identity(place) == home.identity)?;
    found.canonicalize().ok()
}

//! The skills in the user's home, which any caller may read though no approved folder holds them.

use std::path::Path;

use tabhand_files::{Root, Scope, ScopeSpec};
use tabhand_project::skills;

/// As many as one listing of a folder shows.
const MAX_SKILLS: usize = 200;

/// The folder of skills, and each skill that is only linked into it.
pub fn roots(approved: &ScopeSpec) -> Vec<Root> {
    let Some(home) = std::env::home_dir().and_then(|home| home.canonicalize().ok()) else {
        return Vec::new();
    };
    let read_only = |path: &Path| Root {
        path: path.to_owned(),
        writable: false,
    };
    let folder = home.join(skills::FOLDER);
    // `hidden` applies only below a root, so it would miss a pattern for the folder itself.
    let whole_home = Scope::new(ScopeSpec {
        roots: vec![read_only(&home)],
        base: None,
        hidden: approved.hidden.clone(),
        own: Vec::new(),
        replica: None,
    });
    let (Ok(entries), true) = (folder.read_dir(), whole_home.admits(&folder, true)) else {
        return Vec::new();
    };
    let linked = (entries.flatten().take(MAX_SKILLS))
        .map(|entry| entry.path())
        .filter(|path| path.is_symlink() && path.join(skills::FILE).is_file())
        .filter(|path| whole_home.admits(path, true));
    (std::iter::once(folder.clone()).chain(linked))
        .map(|path| read_only(&path))
        .collect()
}

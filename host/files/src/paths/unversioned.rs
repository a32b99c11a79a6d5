//! Tells, without running git, whether git leaves a file alone.

use std::path::{Path, PathBuf};

use ignore::gitignore::Gitignore;

/// The files that decide it: each `.gitignore` up to the top of the repository, the nearest first,
/// and then the index.
pub(super) fn sources(file: &Path, root: &Path) -> Vec<PathBuf> {
    let folders = || file.ancestors().skip(1);
    let top = folders().find(|folder| folder.join(".git").exists());
    let top = top.unwrap_or(root);
    let inside = folders().take_while(|folder| folder.starts_with(top));
    let lists = inside.map(|folder| folder.join(".gitignore"));
    lists.chain([top.join(".git/index")]).collect()
}

/// Whether `file` is surely ignored and not tracked.
pub(super) fn is_unversioned(file: &Path, sources: &[PathBuf]) -> bool {
    let Some((index, lists)) = sources.split_last() else {
        return false;
    };
    let verdict = lists.iter().filter(|list| list.is_file()).find_map(|list| {
        let (rules, _) = Gitignore::new(list);
        let matched = rules.matched_path_or_any_parents(file, false);
        (!matched.is_none()).then(|| matched.is_ignore())
    });
    verdict == Some(true) && !may_be_tracked(file, index)
}

fn may_be_tracked(file: &Path, index: &Path) -> bool {
    let Some((link, top)) = index.parent().and_then(|link| Some((link, link.parent()?))) else {
        return true;
    };
    if !index.is_file() {
        // A linked worktree keeps its index elsewhere.
        return link.is_file();
    }
    let (Ok(bytes), Ok(name)) = (std::fs::read(index), file.strip_prefix(top)) else {
        return true;
    };
    // Up to version 3, an entry holds its whole path and then a NUL.
    let entry = [name.as_os_str().as_encoded_bytes(), b"\0"].concat();
    !matches!(bytes.get(7), Some(2 | 3)) || bytes.windows(entry.len()).any(|window| window == entry)
}

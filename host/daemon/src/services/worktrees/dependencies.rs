//! Gives a new worktree the packages that are installed in the prime's checkout. Without them, a
//! worker spends its first messages on finding that out.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use tabhand_chats::Worktree;
use tabhand_files::{Transplant, slashed};

use super::Worktrees;
use super::git::Git;

const COPY_WITHIN: Duration = Duration::from_secs(60);
/// A repository of many packages has more than a worker needs to hear of.
const MAX_SENTENCES: usize = 5;

struct Ecosystem {
    manifests: &'static [&'static str],
    /// Where it installs, beside a manifest.
    folders: &'static [&'static str],
    /// The first of these files that is there decides the command.
    installers: &'static [(&'static str, &'static str)],
}

const ECOSYSTEMS: [Ecosystem; 2] = [
    Ecosystem {
        manifests: &["package.json"],
        folders: &["node_modules"],
        installers: &[
            ("pnpm-lock.yaml", "pnpm install --frozen-lockfile"),
            ("yarn.lock", "yarn install"),
            ("bun.lock", "bun install"),
            ("bun.lockb", "bun install"),
            ("package-lock.json", "npm ci"),
            ("package.json", "npm install"),
        ],
    },
    Ecosystem {
        manifests: &["pyproject.toml", "setup.py", "requirements.txt"],
        folders: &[".venv", "venv"],
        installers: &[
            ("uv.lock", "uv sync"),
            ("poetry.lock", "poetry install"),
            ("pdm.lock", "pdm install"),
            ("pyproject.toml", "PIP install -e ."),
            ("setup.py", "PIP install -e ."),
            ("requirements.txt", "PIP install -r requirements.txt"),
        ],
    },
];
/// What `PIP` stands for.
const NEW_PIP: &str = if cfg!(windows) {
    "python -m venv .venv; .venv\\Scripts\\pip"
} else {
    "python3 -m venv .venv && .venv/bin/pip"
};

impl Worktrees {
    /// Gives what the worker must be told of it. `folder` is the prime's.
    pub async fn furnish(&self, tree: &Worktree, folder: &Path, due: Option<Instant>) -> String {
        let manifests = ECOSYSTEMS.iter().flat_map(|ecosystem| ecosystem.manifests);
        let patterns = Vec::from_iter(manifests.map(|name| format!(":(glob)**/{name}")));
        let mut list = vec!["ls-files", "-z", "--"];
        list.extend(patterns.iter().map(String::as_str));
        let listed = Git::in_repository(self, &tree.root).run(&list).await;
        let (listed, tree, folder) = (listed.unwrap_or_default(), tree.clone(), folder.to_owned());
        let now = Instant::now();
        // Half of a call's time is left for its other workers.
        let allowed = due.map_or(COPY_WITHIN, |due| due.saturating_duration_since(now) / 2);
        let deadline = now + allowed.min(COPY_WITHIN);
        let copying = move || copy_all(&tree, &folder, &listed, deadline);
        (tokio::task::spawn_blocking(copying).await.ok().flatten()).unwrap_or_default()
    }
}

fn copy_all(tree: &Worktree, folder: &Path, manifests: &str, deadline: Instant) -> Option<String> {
    let own = tree.folder.strip_prefix(&tree.root).ok()?;
    let top = folder.ancestors().nth(own.iter().count())?;
    let packages = (manifests.split_terminator('\0')).filter_map(|file| Path::new(file).parent());
    // Outermost first, since the others resolve through those.
    let places = packages.chain(own.ancestors());
    let places = BTreeSet::from_iter(places.map(|place| (place.iter().count(), place)));
    let mut transplant = Transplant::new(top.to_owned(), tree.root.clone(), deadline);
    let shown = |path: &Path| match path.strip_prefix(own) {
        Ok(inside) if inside.as_os_str().is_empty() => "your folder".to_owned(),
        Ok(inside) => slashed(inside),
        Err(_) => slashed(&tree.root.join(path)),
    };
    let (mut copied, mut sentences) = (Vec::<PathBuf>::new(), Vec::new());
    for ecosystem in &ECOSYSTEMS {
        let mut is_installed = false;
        for (_, place) in &places {
            let install = || {
                let mut installers = ecosystem.installers.iter();
                let (_, command) =
                    installers.find(|(file, _)| tree.root.join(place).join(file).exists())?;
                Some(format!(
                    "`{}` in {}",
                    command.replace("PIP", NEW_PIP),
                    shown(place)
                ))
            };
            let paths = ecosystem.folders.iter().map(|name| place.join(name));
            for path in paths.filter(|path| top.join(path).is_dir()) {
                is_installed = true;
                // What git tracks is there already.
                if tree.root.join(&path).symlink_metadata().is_ok() {
                    continue;
                }
                match transplant.copy(&path) {
                    Ok(()) => copied.push(path),
                    Err(why) => sentences.push(format!(
                        "{} could not be copied ({why}). Install it first{}.",
                        shown(&path),
                        install().map_or(String::new(), |how| format!(", with {how}"))
                    )),
                }
            }
            if *place == own && !is_installed {
                let advice =
                    |how| format!("No packages are installed here. If you need them, run {how}.");
                sentences.extend(install().map(advice));
            }
        }
    }
    sentences.truncate(MAX_SENTENCES);
    let names = Vec::from_iter(copied.iter().take(MAX_SENTENCES).map(|path| shown(path)));
    if !names.is_empty() {
        let more = if copied.len() > names.len() {
            " and more"
        } else {
            ""
        };
        let names = names.join(", ");
        sentences.insert(
            0,
            format!("You have your own copy of {names}{more}, so install nothing again."),
        );
    }
    let venv = copied.iter().find(|path| !path.ends_with("node_modules"));
    sentences.extend(
        venv.map(|venv| format!("{}/bin/python imports your worktree's source.", shown(venv))),
    );
    Some(sentences.join(" "))
}

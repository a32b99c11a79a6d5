//! Copies installed dependencies from one checkout into another, so that they refer to the new one.
//!
//! A link, hard or soft, would let an install in one checkout change the other's. A copy shares its
//! blocks where the file system can do that.

use std::io::{self, Write};
use std::path::{Component, Path, PathBuf};
use std::time::Instant;

use cap_fs_ext::DirExt;
use cap_std::fs::Dir;

use crate::Place;

/// Past these, installing afresh from a package cache serves the user better.
const MAX_ENTRIES: usize = 300_000;
const MAX_BYTES: u64 = 2 << 30;
const MAX_DEPTH: usize = 100;
/// Scripts and the files that name an editable install's source are far smaller.
const MAX_REWRITTEN_BYTES: u64 = 1 << 20;
/// Linux reads no longer a first line of a script.
const MAX_SHEBANG_BYTES: usize = 127;

/// The limits hold for all that one `Transplant` copies.
pub struct Transplant {
    /// The tops of the two checkouts, with no link in their paths.
    from: PathBuf,
    to: PathBuf,
    deadline: Instant,
    entries: usize,
    bytes: u64,
}

impl Transplant {
    pub fn new(from: PathBuf, to: PathBuf, deadline: Instant) -> Self {
        Self {
            from,
            to,
            deadline,
            entries: 0,
            bytes: 0,
        }
    }

    /// Copies the folder at `relative`, all or nothing, following no link.
    pub fn copy(&mut self, relative: &Path) -> io::Result<()> {
        let place = |root: &PathBuf| Place {
            root: root.clone(),
            path: root.join(relative),
        };
        let source = (place(&self.from).open_folder())
            .map_err(|_| io::Error::other("it is a link, or cannot be read"))?;
        let is_venv = source.exists("pyvenv.cfg");
        let is_plain = |c: char| !c.is_control() && !"'\"\\$`".contains(c);
        if is_venv && !(self.to.to_str()).is_some_and(|to| to.chars().all(is_plain)) {
            // So it is on Windows, where `pip.exe` holds the path of the environment that it changes.
            return Err(io::Error::other("its programs cannot be given this path"));
        }
        let target = place(&self.to);
        let (parent, name) = target.open_parent()?;
        parent.create_dir(name)?;
        let copy = parent.open_dir_nofollow(name)?;
        let venv = is_venv.then_some(relative);
        let outcome = self.folder(&source, &copy, relative, venv).and_then(|()| {
            // The checkout's own rules may not name it, and it must never be committed.
            copy.remove_file(".gitignore").ok();
            copy.write(".gitignore", "*\n")
        });
        drop(copy);
        outcome.inspect_err(|_| _ = parent.remove_dir_all(name))
    }

    fn folder(&mut self, from: &Dir, to: &Dir, at: &Path, venv: Option<&Path>) -> io::Result<()> {
        for entry in from.entries()? {
            let entry = entry?;
            let (name, metadata) = (entry.file_name(), entry.metadata()?);
            let path = at.join(&name);
            self.entries += 1;
            self.bytes += metadata.len();
            if self.entries > MAX_ENTRIES
                || self.bytes > MAX_BYTES
                || path.iter().count() > MAX_DEPTH
                || Instant::now() > self.deadline
            {
                return Err(io::Error::other("it is too large"));
            }
            if metadata.is_symlink() {
                link(
                    &self.retarget(&from.read_link_contents(&name)?, at),
                    to,
                    &name,
                )?;
            } else if metadata.is_dir() && name != "__pycache__" && name != ".cache" {
                to.create_dir(&name)?;
                let (from, to) = (from.open_dir_nofollow(&name)?, to.open_dir_nofollow(&name)?);
                self.folder(&from, &to, &path, venv)?;
            } else if metadata.is_file() {
                let may_name_checkout =
                    metadata.len() <= MAX_REWRITTEN_BYTES && holds_paths(&path, venv);
                let bytes = may_name_checkout.then(|| from.read(&name)).transpose()?;
                match bytes.map(String::from_utf8) {
                    Some(Ok(text)) => {
                        let mut file = to.create(&name)?;
                        file.write_all(self.rewrite(&text, &path, venv)?.as_bytes())?;
                        file.set_permissions(metadata.permissions())?;
                    }
                    _ => _ = from.copy(&name, to, &name)?,
                }
            }
        }
        Ok(())
    }

    /// A link into the old checkout leads into the new one, and any other leads where it did.
    fn retarget(&self, target: &Path, folder: &Path) -> PathBuf {
        let mut reached = self.from.join(folder);
        let mut stays_inside = target.is_relative();
        for part in target.components() {
            match part {
                Component::ParentDir => _ = reached.pop(),
                part => reached.push(part),
            }
            stays_inside &= reached.starts_with(&self.from);
        }
        match reached.strip_prefix(&self.from) {
            _ if stays_inside => target.to_owned(),
            Ok(inside) => self.to.join(inside),
            Err(_) => reached,
        }
    }

    fn rewrite(&self, text: &str, path: &Path, venv: Option<&Path>) -> io::Result<String> {
        let (from, to) = (self.from.to_string_lossy(), self.to.to_string_lossy());
        let mut text = replace_path(text, &from, &to);
        let Some(venv) = venv.filter(|venv| path.parent() == Some(&venv.join("bin"))) else {
            return Ok(text);
        };
        let own = self.to.join(venv).to_string_lossy().into_owned();
        // One that was made under another path, as through a link, would go on installing there.
        let python = format!(
            "/{}/bin/python",
            venv.file_name().unwrap_or_default().display()
        );
        let names_another = |line: &str| line.contains(&python) && !line.contains(&own);
        if text.starts_with("#!") && text.lines().take(2).any(names_another) {
            return Err(io::Error::other("it was made at another path"));
        }
        if let Some((first, rest)) = text.split_once('\n')
            && let Some(program) = first.strip_prefix(&format!("#!{own}"))
            && (own.contains(' ') || first.len() > MAX_SHEBANG_BYTES)
        {
            // To the shell this starts Python, and to Python it is a string.
            let (program, options) = program.split_once(' ').unwrap_or((program, ""));
            let start = format!("'''exec' \"{own}{program}\" {options} \"$0\" \"$@\"\n' '''");
            return Ok(format!("#!/bin/sh\n{start}\n{rest}"));
        }
        // The scripts that activate it leave a path unquoted if it needed no quotes.
        for before in ["VIRTUAL_ENV=", "VIRTUAL_ENV "] {
            text = text.replace(&format!("{before}{own}"), &format!("{before}'{own}'"));
        }
        Ok(text)
    }
}

/// Whether installers write absolute paths into such a file.
fn holds_paths(path: &Path, venv: Option<&Path>) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let folder = path.parent().unwrap_or(path);
    let Some(venv) = venv else {
        return folder.ends_with(".bin") || name == ".modules.yaml";
    };
    let is_editable_hook = folder.ends_with("site-packages") && name.starts_with('_');
    folder == venv
        || folder == venv.join("bin")
        || is_editable_hook
        || name == "direct_url.json"
        || [".pth", ".egg-link"].iter().any(|end| name.ends_with(end))
}

/// Leaves `/a/shop2` and `/b/a/shop` alone when it replaces `/a/shop`.
fn replace_path(text: &str, from: &str, to: &str) -> String {
    let is_name = |c: char| c.is_alphanumeric() || "-_.".contains(c);
    let (mut replaced, mut done) = (String::new(), 0);
    for (at, _) in text.match_indices(from) {
        let end = at + from.len();
        if !text[..at].ends_with(is_name) && !text[end..].starts_with(is_name) {
            replaced.extend([&text[done..at], to]);
            done = end;
        }
    }
    replaced + &text[done..]
}

#[cfg(unix)]
fn link(target: &Path, folder: &Dir, name: &std::ffi::OsStr) -> io::Result<()> {
    folder.symlink_contents(target, name)
}

#[cfg(windows)]
fn link(_: &Path, _: &Dir, _: &std::ffi::OsStr) -> io::Result<()> {
    Err(io::Error::other("it holds links, which take a privilege"))
}

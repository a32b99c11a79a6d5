//! The variables that commands and helpers start with.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

/// Credentials of the routes by which a model reaches this computer.
const WITHHELD: [&str; 6] = [
    "OPENAI_API_KEY",
    "OPENAI_ADMIN_KEY",
    "CONTROL_PLANE_API_KEY",
    "CLOUDFLARED_TOKEN",
    "CLOUDFLARED_TUNNEL_TOKEN",
    "NGROK_AUTHTOKEN",
];

/// What the MCP SDKs pass to a server, and what one needs to open a window, as a browser does.
#[cfg(not(windows))]
const MINIMAL: &[&str] = &[
    "HOME",
    "LOGNAME",
    "PATH",
    "SHELL",
    "TERM",
    "USER",
    "LANG",
    "TMPDIR",
    "DISPLAY",
    "WAYLAND_DISPLAY",
    "XAUTHORITY",
    "XDG_RUNTIME_DIR",
];
/// What the MCP SDKs pass to a server, and what one needs to find and start other programs.
#[cfg(windows)]
const MINIMAL: &[&str] = &[
    "APPDATA",
    "HOMEDRIVE",
    "HOMEPATH",
    "LOCALAPPDATA",
    "PATH",
    "PROCESSOR_ARCHITECTURE",
    "PROGRAMFILES",
    "SYSTEMDRIVE",
    "SYSTEMROOT",
    "TEMP",
    "USERNAME",
    "USERPROFILE",
    "COMSPEC",
    "PATHEXT",
    "PROGRAMFILES(X86)",
    "TMP",
];

const UTF8_LOCALE: &str = if cfg!(target_os = "macos") {
    "en_US.UTF-8"
} else {
    "C.UTF-8"
};

/// Asks programs for plain UTF-8 as it comes: no colour, no pager to wait on, no block buffering.
const PLAIN_OUTPUT: [(&str, &str); 11] = [
    ("NO_COLOR", "1"),
    ("TERM", "dumb"),
    ("COLORTERM", ""),
    ("PAGER", "cat"),
    ("GIT_PAGER", "cat"),
    ("GH_PAGER", "cat"),
    ("LANG", UTF8_LOCALE),
    ("LC_CTYPE", UTF8_LOCALE),
    ("LC_ALL", UTF8_LOCALE),
    ("PYTHONIOENCODING", "utf-8"),
    ("PYTHONUNBUFFERED", "1"),
];

/// Git takes `:` for an editor that saves at once. The list of a rebase goes to the same editor, by a
/// setting, since a variable would override a command's own `-c sequence.editor`.
const GIT_EDITOR: &str = ":";
const GIT_SEQUENCE_EDITOR: &str = r#"edit() { eval "${GIT_EDITOR:-:}" '"$@"'; }; edit"#;
/// The same for a POSIX shell whose profile has chosen the user's editor again.
pub(crate) const NO_GIT_EDITOR: &str = "export GIT_EDITOR=:; unset GIT_SEQUENCE_EDITOR";

/// A set of environment variables. Names ignore letter case on Windows.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Environment(BTreeMap<OsString, OsString>);

impl Environment {
    /// The variables of this process.
    pub fn inherited() -> Self {
        std::env::vars_os().collect()
    }

    pub fn get(&self, name: &str) -> Option<&OsStr> {
        self.0.get(&key(name.as_ref())).map(OsString::as_os_str)
    }

    pub fn set(&mut self, name: impl AsRef<OsStr>, value: impl Into<OsString>) {
        self.0.insert(key(name.as_ref()), value.into());
    }

    pub fn remove(&mut self, name: &str) {
        self.0.remove(&key(name.as_ref()));
    }

    pub fn iter(&self) -> impl Iterator<Item = (&OsString, &OsString)> {
        self.0.iter()
    }

    /// Finds a program as a shell in `cwd` would: by this `PATH`, and by `PATHEXT` on Windows.
    pub fn which(&self, program: &str, cwd: &Path) -> Option<PathBuf> {
        which::which_in(program, self.get("PATH"), cwd).ok()
    }

    /// Finds a program that Tabhand itself relies on. A relative `PATH` entry is never resolved
    /// against a project, where a command could have planted a program of that name.
    pub(crate) fn which_installed(&self, program: &str) -> Option<PathBuf> {
        let folders = std::env::split_paths(self.get("PATH")?).filter(|path| path.is_absolute());
        let path = std::env::join_paths(folders).ok()?;
        which::which_in_global(program, Some(path)).ok()?.next()
    }

    pub(crate) fn minimal(&self) -> Self {
        (MINIMAL
            .iter()
            .filter_map(|name| Some((name, self.get(name)?))))
        .collect()
    }

    pub(crate) fn for_commands(&self) -> Self {
        let mut environment = self.clone();
        for name in WITHHELD {
            environment.remove(name);
        }
        for (name, value) in PLAIN_OUTPUT {
            environment.set(name, value);
        }
        environment.keep_git_from_editors();
        environment
    }

    fn keep_git_from_editors(&mut self) {
        self.set("GIT_EDITOR", GIT_EDITOR);
        self.remove("GIT_SEQUENCE_EDITOR");
        let count = self.get("GIT_CONFIG_COUNT").and_then(OsStr::to_str);
        let count: u16 = count.and_then(|count| count.parse().ok()).unwrap_or(0);
        self.set(format!("GIT_CONFIG_KEY_{count}"), "sequence.editor");
        self.set(format!("GIT_CONFIG_VALUE_{count}"), GIT_SEQUENCE_EDITOR);
        self.set("GIT_CONFIG_COUNT", (u32::from(count) + 1).to_string());
    }
}

impl<N: AsRef<OsStr>, V: Into<OsString>> FromIterator<(N, V)> for Environment {
    fn from_iter<I: IntoIterator<Item = (N, V)>>(variables: I) -> Self {
        let pairs = variables.into_iter();
        Self(
            pairs
                .map(|(name, value)| (key(name.as_ref()), value.into()))
                .collect(),
        )
    }
}

fn key(name: &OsStr) -> OsString {
    if cfg!(windows) {
        name.to_ascii_uppercase()
    } else {
        name.to_owned()
    }
}

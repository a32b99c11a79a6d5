//! Tells from a command's output what the sandbox kept it from doing.

use super::{Network, Sandbox};

/// How programs say that there is no network.
const OFFLINE: [&str; 6] = [
    "network is unreachable",
    "could not resolve",
    "name resolution",
    "ENETUNREACH",
    "EAI_AGAIN",
    "ENOTFOUND",
];
/// How they fail on a read-only place, and on one that is held where it is.
const UNCHANGEABLE: [&str; 4] = [
    "read-only file system",
    "EROFS",
    "device or resource busy",
    "EBUSY",
];
/// How they fail on a hidden file, and in a hidden folder, which is empty.
const UNREADABLE: [&str; 4] = ["permission denied", "EACCES", "no such file", "ENOENT"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Denial {
    Read,
    Write,
    Socket,
    Network,
}

impl Sandbox {
    /// Judges by the error messages in `output`: the kernel tells only the command itself.
    pub fn denial(&self, output: &str) -> Option<Denial> {
        output.lines().rev().find_map(|line| {
            let lower = line.to_lowercase();
            let says = |phrases: &[&str]| {
                phrases
                    .iter()
                    .any(|phrase| line.contains(phrase) || lower.contains(phrase))
            };
            let forbidden = says(&["operation not permitted", "EPERM"]);
            if says(&UNCHANGEABLE) {
                Some(Denial::Write)
            } else if !matches!(self.network, Network::Open) && says(&OFFLINE) {
                Some(Denial::Network)
            } else if (forbidden || says(&UNREADABLE)) && self.names_hidden(line) {
                Some(Denial::Read)
            } else if forbidden && says(&["sock", "connect", "listen", "bus", "daemon"]) {
                Some(Denial::Socket)
            } else {
                (forbidden && cfg!(target_os = "macos")).then_some(Denial::Write)
            }
        })
    }

    fn names_hidden(&self, line: &str) -> bool {
        let hidden = self.private.iter().chain(&self.found.hidden);
        let mut names = hidden.filter_map(|path| path.file_name()?.to_str());
        // A plain word such as `token` counts only as a part of a path.
        names.any(|name| {
            line.contains(&format!("/{name}/"))
                || (name.contains(['.', '_']) && line.contains(name))
                || line.contains(&format!("/{name}:"))
        })
    }
}

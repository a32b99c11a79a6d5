//! What the processes of a tree have been doing, which tells a silent build from an idle program.

use std::collections::BTreeSet;
use std::time::Duration;

#[derive(Clone, Debug, Default)]
pub struct Effort {
    pub processor_time: Duration,
    /// Names the TCP sockets on which they wait for connections. Only Linux tells.
    pub listeners: BTreeSet<String>,
}

#[cfg(unix)]
impl Effort {
    /// Adds a process that has used `own_time` itself.
    pub(super) fn add(&mut self, pid: i32, own_time: Duration) {
        self.processor_time += own_time;
        if cfg!(target_os = "linux") {
            let folder = std::path::Path::new("/proc").join(pid.to_string());
            self.processor_time += time_of_ended_children(&folder).unwrap_or_default();
            self.listeners.extend(listeners(&folder));
        }
    }
}

/// A build does its work in compilers that come and go between two looks.
#[cfg(unix)]
fn time_of_ended_children(folder: &std::path::Path) -> Option<Duration> {
    /// Linux reports in hundredths of a second, whatever its own clock.
    const TICK_MS: u64 = 10;
    const FIELDS_BEFORE: usize = 13;
    let stat = std::fs::read_to_string(folder.join("stat")).ok()?;
    let fields = stat.rsplit_once(')')?.1.split_whitespace();
    let ticks = fields
        .skip(FIELDS_BEFORE)
        .take(2)
        .flat_map(str::parse::<u64>);
    Some(Duration::from_millis(ticks.sum::<u64>() * TICK_MS))
}

#[cfg(unix)]
fn listeners(folder: &std::path::Path) -> Vec<String> {
    const LISTENING: &str = "0A";
    let open = folder.join("fd").read_dir().into_iter().flatten().flatten();
    let sockets = BTreeSet::from_iter(open.filter_map(|entry| {
        let target = entry.path().read_link().ok()?;
        Some(
            (target
                .to_str()?
                .strip_prefix("socket:[")?
                .strip_suffix(']')?)
            .to_owned(),
        )
    }));
    let tables = ["net/tcp", "net/tcp6"]
        .iter()
        .filter(|_| !sockets.is_empty());
    let tables =
        String::from_iter(tables.flat_map(|name| std::fs::read_to_string(folder.join(name))));
    let listening = tables.lines().filter_map(|row| {
        let mut fields = row.split_whitespace();
        let (state, inode) = (fields.nth(3)?, fields.nth(5)?);
        (state == LISTENING && sockets.contains(inode)).then(|| inode.to_owned())
    });
    listening.collect()
}

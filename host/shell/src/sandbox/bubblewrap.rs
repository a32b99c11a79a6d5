//! Linux. bubblewrap gives the command its own view of files, processes and the network.

use std::ffi::OsString;
use std::fs;
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use super::layout::{Access, Layout, existing};
pub(super) use super::seccomp::restricted;
use super::{Found, Network, Sandbox, Unavailable};
pub(super) use crate::process::Namespaces;
use crate::process::{Inheritance, Launch};
use crate::{Environment, PatchAccess, Wiring};

pub(super) const NAME: &str = "bubblewrap";
/// Looked at before the `PATH`, which may have a folder that confined commands can write.
const SYSTEM_PROGRAM: &str = "/usr/bin/bwrap";
const TMP: &str = "/tmp";
/// Where a job finds `apply_patch` and its channel. `/dev` is new in each sandbox, so it has room.
const PATCHES: &str = "/dev/tabhand";

pub(super) fn patches_inside(patches: &PatchAccess) -> PatchAccess {
    PatchAccess {
        names: PATCHES.into(),
        program: patches.program.clone(),
        channel: patches.channel.as_ref().map(|_| PATCHES.into()),
    }
}

pub(super) fn find(environment: &Environment) -> Result<PathBuf, Unavailable> {
    let system = Some(PathBuf::from(SYSTEM_PROGRAM)).filter(|path| path.is_file());
    system
        .or_else(|| environment.which_installed("bwrap"))
        .ok_or(Unavailable::NoBubblewrap)
}

/// Puts `temp` in the place of `/tmp`, and gives its path inside. Of the computer's own `/tmp`,
/// the entries that hold something which the command needs stay in sight.
pub(super) fn provide_temp(
    layout: &mut Layout,
    temp: PathBuf,
    sandbox: &Sandbox,
    launch: &Launch,
) -> io::Result<PathBuf> {
    let tmp = Path::new(TMP);
    let is_plain = tmp.symlink_metadata().is_ok_and(|found| found.is_dir());
    if !is_plain
        || layout.rules.contains_key(tmp)
        || layout.access(tmp) == Access::Write
        || launch.cwd == tmp
    {
        layout.rules.insert(temp.clone(), Access::Write);
        return Ok(temp);
    }
    let entry = |path: &Path| Some(tmp.join(path.strip_prefix(tmp).ok()?.iter().next()?));
    let named = (launch.environment.iter())
        .filter(|(name, _)| *name == "PATH" || name.as_encoded_bytes().ends_with(b"HOME"))
        .flat_map(|(_, value)| std::env::split_paths(value));
    let shown = (layout.rules.iter()).filter(|(_, access)| **access != Access::None);
    let mut entries: Vec<_> = (named.chain([launch.program.clone(), launch.cwd.clone()]))
        .chain(sandbox.readable.iter().cloned())
        .chain(shown.map(|(path, _)| path.clone()))
        .filter_map(|path| entry(&path))
        .collect();
    entries.sort();
    entries.dedup();
    // A link would show what it names a second time, without the rules for that.
    let entries: Vec<_> = existing(&entries)
        .into_iter()
        .filter(|real| entries.contains(real))
        .collect();
    (layout.rules).retain(|path, _| entry(path).is_none_or(|entry| entries.contains(&entry)));
    for entry in entries {
        // A command may have left something else where the entry is to be mounted.
        let point = temp.join(entry.file_name().unwrap_or_default());
        if point
            .symlink_metadata()
            .is_ok_and(|found| found.is_symlink() || found.is_dir() != entry.is_dir())
        {
            fs::remove_file(&point).or_else(|_| fs::remove_dir_all(&point))?;
        }
        layout.rules.entry(entry).or_insert(Access::Read);
    }
    layout.own_tmp = Some(temp);
    Ok(tmp.to_owned())
}

/// What takes the place of a hidden file. In a project it is a plain file, since pytest stops at a
/// device. It can be read, so that a program which loads `.env` still starts, unless git could then
/// commit it in the place of the real one.
fn stand_in(found: &Found, hidden: &PathBuf) -> io::Result<PathBuf> {
    let (name, mode) = if found.unversioned.contains(hidden) {
        ("readable", 0o400)
    } else if found.hidden.contains(hidden) {
        ("unreadable", 0o000)
    } else {
        return Ok("/dev/null".into());
    };
    let path = found.stand_ins.join(name);
    if !path.exists() {
        fs::create_dir_all(&found.stand_ins)?;
        let mut file = tempfile::NamedTempFile::new_in(&found.stand_ins)?;
        file.write_all(b"# This file is hidden from commands in the sandbox.\n")?;
        fs::set_permissions(file.path(), fs::Permissions::from_mode(mode))?;
        file.persist(&path)?;
    }
    Ok(path)
}

/// `--perms` came with 0.5, and `--ro-bind-fd` with 0.10 and the security updates of older versions.
fn has_option(program: &Path, option: &str) -> bool {
    static HELP: OnceLock<String> = OnceLock::new();
    let help = HELP.get_or_init(|| {
        let help = std::process::Command::new(program).arg("--help").output();
        help.map_or_else(
            |_| String::new(),
            |help| String::from_utf8_lossy(&help.stdout).into(),
        )
    });
    help.contains(option)
}

fn mounts(program: &Path, layout: &Layout, given: &mut Inheritance) -> io::Result<Vec<OsString>> {
    let mut args: Vec<OsString> = Vec::new();
    let mut add = |option: &str, paths: &[&Path]| {
        args.push(option.into());
        args.extend(paths.iter().map(Into::into));
    };
    let root = Path::new("/");
    // A folder with a mount on it can't be renamed, also once that mount is covered. So the pins go
    // on first, the deepest first, and files still move freely between the folders.
    let pins_in = |place: &Path| -> Vec<&PathBuf> {
        let is_in_place = |pin: &&PathBuf| {
            pin.ancestors()
                .find(|above| layout.rules.contains_key(*above))
                == Some(place)
        };
        layout.pins.iter().rev().filter(is_in_place).collect()
    };
    add("--ro-bind", &[root, root]);
    if layout.rules.get(root) == Some(&Access::Write) {
        pins_in(root)
            .into_iter()
            .for_each(|pin| add("--tmpfs", &[pin]));
        add("--bind", &[root, root]);
    }
    add("--dev", &["/dev".as_ref()]);
    add("--proc", &["/proc".as_ref()]);
    if let Some(temp) = &layout.own_tmp {
        add("--bind", &[temp, TMP.as_ref()]);
    }
    let mut emptied = Vec::new();
    for (path, access) in layout.rules.iter().filter(|(path, _)| *path != root) {
        match access {
            Access::Write => {
                let pins = pins_in(path);
                let is_out_of_sight =
                    |above: &Path| above == Path::new(TMP) || layout.access(above) == Access::None;
                if !pins.is_empty() && path.parent().is_some_and(is_out_of_sight) {
                    add("--ro-bind", &[path, path]);
                }
                pins.into_iter().for_each(|pin| add("--tmpfs", &[pin]));
                add("--bind", &[path, path]);
            }
            Access::Read
                if layout.contested.contains(path) && has_option(program, "--ro-bind-fd") =>
            {
                add("--ro-bind-fd", &[given.hold(path)?.as_ref(), path]);
            }
            Access::Read | Access::Pipes => add("--ro-bind", &[path, path]),
            Access::None if path.is_dir() => {
                // A write there must fail, and not vanish. A mode costs less than a second mount.
                if has_option(program, "--perms") {
                    add("--perms", &["0555".as_ref()]);
                } else {
                    emptied.push(path);
                }
                add("--tmpfs", &[path]);
            }
            Access::None => add("--ro-bind", &[&stand_in(&layout.found, path)?, path]),
        }
    }
    if let Some(patches) = &layout.patches {
        add("--ro-bind", &[patches, PATCHES.as_ref()]);
    }
    // Last, since a worktree's mount point may have to be made in one of them.
    for path in emptied {
        add("--remount-ro", &[path]);
    }
    Ok(args)
}

pub(super) fn wrap(
    program: &Path,
    layout: &Layout,
    launch: &mut Launch,
    wiring: Wiring,
) -> io::Result<()> {
    let mut args = mounts(program, layout, &mut launch.inheritance)?;
    args.extend(["--chdir".into(), launch.cwd.clone().into()]);
    args.extend(["--unshare-pid", "--unshare-ipc", "--cap-drop", "ALL"].map(Into::into));
    match &layout.network {
        Network::Open => {}
        Network::Cut => args.push("--unshare-net".into()),
        Network::Shared(loopback) => launch.inheritance.loopback = Some(loopback.0.clone()),
    }
    args.push("--".into());

    let shell = std::mem::replace(&mut launch.program, program.to_owned());
    if wiring == Wiring::Terminal && env_sets_signals() {
        // Ctrl-C goes to all in the terminal's group, and must end the command, not its sandbox.
        args.splice(..0, ["--ignore-signal=INT,QUIT".into(), program.into()]);
        args.extend([ENV, "--default-signal=INT,QUIT"].map(Into::into));
        launch.program = ENV.into();
    }
    args.push(shell.into());
    launch.args.splice(..0, args);
    // The first process of the namespace holds the output until the last has gone.
    launch.output_spans_tree = true;
    Ok(())
}

const ENV: &str = "/usr/bin/env";

/// GNU's `env` does, BusyBox's does not.
fn env_sets_signals() -> bool {
    let mut trial = std::process::Command::new(ENV);
    trial
        .args(["--default-signal=INT", "true"])
        .output()
        .is_ok_and(|output| output.status.success())
}

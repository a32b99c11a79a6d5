//! Starts a browser that `setup` has registered.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::SystemTime;

use tabhand_ipc::{Home, resolve};

use crate::error::{InstallError, cannot};
use crate::receipt::Receipt;
use crate::{Browser, Machine, pinned_extension_id};

/// A registered browser, with the data folder that it would run on.
struct Candidate<'a> {
    browser: &'a Browser,
    /// It is set when that is not the browser's usual folder.
    user_data_dir: Option<&'a Path>,
}

/// Starts the registered browser in which the extension was used last, and gives its name. Nothing
/// is started if that one runs already, or if there is none.
pub fn start_browser(home: &Home, machine: &Machine) -> Result<Option<String>, InstallError> {
    let registrations = (Receipt::read(&home.data_dir()).unwrap_or_default()).registrations;
    let mut browsers = machine.browsers();
    browsers.retain(|browser| browser.program.is_some());
    let candidates = registrations.iter().filter_map(|registration| {
        let user_data_dir = registration.profile.as_deref();
        // A folder of its own does not say whose it is, so it gets the browser that `setup` opens.
        let is_meant =
            |browser: &&Browser| user_data_dir.is_some() || browser.name == registration.browser;
        Some(Candidate {
            browser: browsers.iter().find(is_meant)?,
            user_data_dir,
        })
    });
    // Of equals the last is taken, and the first registration is the likeliest.
    let chosen = (candidates.rev())
        .map(|candidate| (candidate.paired_profile(), candidate))
        .max_by_key(|(profile, _)| profile.clone());
    let Some((profile, candidate)) = chosen.filter(|(_, one)| !is_in_use(one.data_dir())) else {
        return Ok(None);
    };
    let argument = profile.map(|(_, name)| flag("--profile-directory=", name));
    launch(candidate.browser, candidate.user_data_dir, argument)?;
    Ok(Some(candidate.browser.name.clone()))
}

impl Candidate<'_> {
    fn data_dir(&self) -> &Path {
        self.user_data_dir.unwrap_or(&self.browser.data_dir)
    }

    /// The profile in which the extension has last stored something, and when that was.
    fn paired_profile(&self) -> Option<(SystemTime, OsString)> {
        let storage = PathBuf::from_iter(["Local Extension Settings", &pinned_extension_id()]);
        let profiles = fs::read_dir(self.data_dir()).ok()?.flatten();
        let used = profiles.filter_map(|profile| {
            let time = profile.path().join(&storage).metadata().ok()?.modified();
            Some((time.ok()?, profile.file_name()))
        });
        used.max()
    }
}

/// A running browser keeps a link to `HOST-PID` in its data folder, which a crash leaves behind.
#[cfg(unix)]
fn is_in_use(data_dir: &Path) -> bool {
    let holder = || {
        let link = fs::read_link(data_dir.join("SingletonLock")).ok()?;
        let pid = link.to_str()?.rsplit_once('-')?.1.parse().ok()?;
        rustix::process::Pid::from_raw(pid)
    };
    holder().is_some_and(|pid| rustix::process::test_kill_process(pid).is_ok())
}

/// The system deletes this file when the browser ends.
#[cfg(windows)]
fn is_in_use(data_dir: &Path) -> bool {
    data_dir.join("lockfile").exists()
}

fn flag(name: &str, value: impl AsRef<std::ffi::OsStr>) -> OsString {
    OsString::from_iter([name.as_ref(), value.as_ref()])
}

/// Starts the browser, or hands `argument` to the one that runs, and does not wait for it.
pub(crate) fn launch(
    browser: &Browser,
    user_data_dir: Option<&Path>,
    argument: Option<OsString>,
) -> Result<(), InstallError> {
    let Some(program) = &browser.program else {
        return Ok(());
    };
    let mut command = Command::new(program);
    if cfg!(target_os = "macos") {
        command = Command::new("/usr/bin/open");
        command.arg("-n").arg("-a").arg(program).arg("--args");
    }
    command
        .args(user_data_dir.map(|dir| flag("--user-data-dir=", resolve(dir))))
        .args(argument)
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    // Ctrl-C, which ends the wait for pairing, must not close the browser.
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    command.spawn().map(drop).map_err(cannot("start", program))
}

//! A local page that shows how to load the extension. A browser ignores its own pages, such as
//! `chrome://extensions`, on its command line, so that one cannot be opened for the user.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use tabhand_ipc::{Home, resolve};

use crate::error::{InstallError, cannot};
use crate::{Browser, disk};

const TEMPLATE: &str = include_str!("guide.html");

pub(crate) fn path(home: &Home) -> PathBuf {
    home.data_dir().join("load-the-extension.html")
}

/// Starts the browser, or hands the page to the one that runs, and does not wait for it.
pub fn open_guide(
    home: &Home,
    browser: &Browser,
    profile: Option<&Path>,
) -> Result<(), InstallError> {
    let folder = home.extension_dir().display().to_string();
    let page = TEMPLATE
        .replace("@PAGE@", &browser.extensions_page)
        .replace(
            "@FOLDER@",
            &folder.replace('&', "&amp;").replace('<', "&lt;"),
        );
    disk::write(&path(home), page.as_bytes())?;

    let Some(program) = &browser.program else {
        return Ok(());
    };
    let mut command = Command::new(program);
    if cfg!(target_os = "macos") {
        command = Command::new("/usr/bin/open");
        command.arg("-n").arg("-a").arg(program).arg("--args");
    }
    if let Some(dir) = profile {
        let mut flag = std::ffi::OsString::from("--user-data-dir=");
        flag.push(resolve(dir));
        command.arg(flag);
    }
    command
        .arg(path(home))
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    // Ctrl-C, which ends the wait for pairing, must not close the browser.
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    command.spawn().map(drop).map_err(cannot("start", program))
}

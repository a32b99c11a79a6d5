//! A local page that shows how to load the extension. A browser ignores its own pages, such as
//! `chrome://extensions`, on its command line, so that one cannot be opened for the user.

use std::path::{Path, PathBuf};

use tabhand_ipc::Home;

use crate::error::InstallError;
use crate::launch::launch;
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

    launch(browser, profile, Some(path(home).into()))
}

//! `selectors.json`: the user's overrides for the extension's table of page selectors.

use std::collections::BTreeMap;

use tabhand_ipc::Home;
use tabhand_protocol::error::{Code, Error, Result};
use tabhand_protocol::wire::browser::Notice;

use super::Daemon;
use crate::config_file::{read_text, replace_file};

pub type Overrides = BTreeMap<String, String>;

pub fn load(home: &Home) -> Result<Overrides> {
    match read_text(&home.selectors_file()) {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(Overrides::new()),
        Err(error) => Err(unusable(home, &error)),
        Ok(text) => serde_json::from_str(&text).map_err(|error| unusable(home, &error)),
    }
}

pub fn save(daemon: &Daemon, overrides: &Overrides) -> Result<()> {
    let text = serde_json::to_string_pretty(overrides)? + "\n";
    replace_file(&daemon.home.selectors_file(), &text)
        .map_err(|error| unusable(&daemon.home, &error))?;
    publish(daemon);
    Ok(())
}

/// A broken file leaves the built-in selectors in force; the panel and `doctor` show why.
pub fn publish(daemon: &Daemon) {
    let overrides = load(&daemon.home).inspect_err(|error| tracing::warn!("{error}"));
    daemon
        .browsers
        .tell_all(&Notice::Selectors(overrides.unwrap_or_default()));
}

fn unusable(home: &Home, cause: &dyn std::fmt::Display) -> Error {
    let path = home.selectors_file();
    let advice = "It should hold one JSON object of names and CSS selectors.";
    Error::new(
        Code::ConfigInvalid,
        format!("{}: {cause}. {advice}", path.display()),
    )
}

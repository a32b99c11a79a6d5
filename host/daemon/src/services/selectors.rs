//! `selectors.json`: the user's overrides for the extension's table of page selectors.

use std::collections::BTreeMap;

use tabhand_ipc::Home;
use tabhand_protocol::cause::Cause;
use tabhand_protocol::error::{Code, Error, Result};
use tabhand_protocol::event::Event;

use super::events::Events;
use crate::config_file::{read_text, replace_file};

pub type Overrides = BTreeMap<String, String>;

pub struct Selectors {
    pub home: Home,
    pub events: Events,
}

impl Selectors {
    pub fn load(&self) -> Result<Overrides> {
        match read_text(&self.home.selectors_file()) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(Overrides::new()),
            Err(error) => Err(unusable(&self.home, &error)),
            Ok(text) => serde_json::from_str(&text).map_err(|error| unusable(&self.home, &error)),
        }
    }

    pub fn save(&self, overrides: &Overrides) -> Result<()> {
        let text = serde_json::to_string_pretty(overrides)? + "\n";
        replace_file(&self.home.selectors_file(), &text)
            .map_err(|error| unusable(&self.home, &error))?;
        self.events.publish(Event::SelectorsChanged);
        Ok(())
    }
}

fn unusable(home: &Home, cause: &dyn std::fmt::Display) -> Error {
    let path = home.selectors_file();
    let advice = "It should hold one JSON object of names and CSS selectors.";
    Error::new(
        Code::ConfigInvalid,
        format!("{}: {cause}. {advice}", path.display()),
    )
    .because(Cause::UnusableFile(
        path.display().to_string(),
        cause.to_string(),
    ))
}

//! Finds this user's browsers from the table in `manifests/browsers.json`.

use std::path::{Path, PathBuf};
use std::{env, fs};

use serde::Deserialize;
use tabhand_ipc::{HomeError, resolve};

use crate::registration::{Place, Registration};

const TABLE: &str = include_str!("../../manifests/browsers.json");

/// A launcher script is smaller than this; a browser is not.
const MAX_LAUNCHER_BYTES: u64 = 64 * 1024;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct KnownBrowser {
    name: String,
    extensions_page: String,
    linux: Locations,
    macos: Locations,
    windows: Locations,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Locations {
    data: String,
    programs: Vec<String>,
    hosts: Vec<String>,
    snap: Option<String>,
    flatpak: Option<String>,
}

fn table() -> Vec<KnownBrowser> {
    serde_json::from_str(TABLE).expect("the bundled table of browsers is well formed")
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum System {
    Linux,
    MacOs,
    Windows,
}

/// Where browsers are looked for. It is data, so that any system's rules can be tested on any.
#[derive(Debug, Clone)]
pub struct Machine {
    pub(crate) system: System,
    pub(crate) root: PathBuf,
    pub(crate) user_dir: PathBuf,
    pub(crate) browser_data_dir: PathBuf,
    pub(crate) program_dirs: Vec<PathBuf>,
}

/// A browser that can start a native host.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Browser {
    pub name: String,
    pub extensions_page: String,
    pub program: Option<PathBuf>,
    /// The folder that holds its profiles.
    pub(crate) data_dir: PathBuf,
    pub(crate) places: Vec<Place>,
}

/// A browser whose package keeps it from starting programs outside the package.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Confined {
    pub name: String,
    pub by: Confinement,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Confinement {
    Snap,
    Flatpak,
}

impl Machine {
    pub fn current() -> Result<Self, HomeError> {
        let base = directories::BaseDirs::new().ok_or(HomeError::NoUserFolder)?;
        let user_dir = base.home_dir().to_path_buf();
        let variable = |name| {
            env::var_os(name)
                .filter(|value| !value.is_empty())
                .map(PathBuf::from)
        };
        let (system, browser_data_dir, program_dirs) = if cfg!(windows) {
            let local = base.data_local_dir().to_path_buf();
            let shared = ["ProgramFiles", "ProgramFiles(x86)"]
                .into_iter()
                .filter_map(variable);
            (
                System::Windows,
                local.clone(),
                shared.chain([local]).collect(),
            )
        } else if cfg!(target_os = "macos") {
            let programs = vec!["/Applications".into(), user_dir.join("Applications")];
            (System::MacOs, base.config_dir().into(), programs)
        } else {
            let data = variable("CHROME_CONFIG_HOME").unwrap_or_else(|| base.config_dir().into());
            let path = env::var_os("PATH").unwrap_or_default();
            // A relative entry would name a file in whatever folder `setup` was run from.
            let programs = env::split_paths(&path).filter(|dir| dir.is_absolute());
            (System::Linux, data, programs.collect())
        };
        Ok(Self {
            system,
            root: "/".into(),
            user_dir,
            browser_data_dir,
            program_dirs,
        })
    }

    /// The browsers that are installed or have been used, those that were used first.
    pub fn browsers(&self) -> Vec<Browser> {
        let mut found = Vec::new();
        for entry in table() {
            let at = self.locations(&entry);
            let data_dir = self.browser_data_dir.join(&at.data);
            let used = data_dir.exists();
            let program = self.program(at);
            if used || program.is_some() {
                let places = self.places(at);
                let KnownBrowser {
                    name,
                    extensions_page,
                    ..
                } = entry;
                found.push((
                    used,
                    Browser {
                        name,
                        extensions_page,
                        program,
                        data_dir,
                        places,
                    },
                ));
            }
        }
        found.sort_by_key(|(used, _)| !used);
        found.into_iter().map(|(_, browser)| browser).collect()
    }

    pub fn confined_browsers(&self) -> Vec<Confined> {
        let mut found = Vec::new();
        for entry in table() {
            let at = self.locations(&entry);
            let holds = |name: &Option<String>, dirs: &[PathBuf]| {
                name.as_ref()
                    .is_some_and(|name| dirs.iter().any(|dir| dir.join(name).exists()))
            };
            let snaps = [self.root.join("snap/bin"), self.user_dir.join("snap")];
            let flatpaks = [
                self.root.join("var/lib/flatpak/app"),
                self.user_dir.join(".local/share/flatpak/app"),
                self.user_dir.join(".var/app"),
            ];
            if holds(&at.snap, &snaps) {
                found.push(Confined {
                    name: entry.name.clone(),
                    by: Confinement::Snap,
                });
            }
            if holds(&at.flatpak, &flatpaks) {
                found.push(Confined {
                    name: entry.name.clone(),
                    by: Confinement::Flatpak,
                });
            }
        }
        found
    }

    /// Where to register: with every browser found, or for one `--user-data-dir` alone.
    pub(crate) fn registrations(&self, profile: Option<&Path>) -> Vec<Registration> {
        let for_profile = |dir: &Path, place| Registration {
            browser: "Browser profile".into(),
            profile: Some(resolve(dir)),
            place,
        };
        match (profile, self.system) {
            (Some(dir), System::Linux | System::MacOs) => {
                vec![for_profile(dir, Place::in_folder(&resolve(dir)))]
            }
            // The registry knows no profiles, and the profile does not say whose it is.
            (Some(dir), System::Windows) => self
                .every_place()
                .into_iter()
                .map(|place| for_profile(dir, place))
                .collect(),
            (None, _) => self
                .browsers()
                .into_iter()
                .flat_map(Browser::registrations)
                .collect(),
        }
    }

    /// The places of all browsers in the table, installed or not.
    pub(crate) fn every_place(&self) -> Vec<Place> {
        let mut places: Vec<_> = table()
            .iter()
            .flat_map(|entry| self.places(self.locations(entry)))
            .collect();
        places.sort();
        places.dedup();
        places
    }

    fn locations<'a>(&self, entry: &'a KnownBrowser) -> &'a Locations {
        match self.system {
            System::Linux => &entry.linux,
            System::MacOs => &entry.macos,
            System::Windows => &entry.windows,
        }
    }

    fn places(&self, at: &Locations) -> Vec<Place> {
        let place = |host: &String| match self.system {
            System::Linux | System::MacOs => Place::in_folder(&self.browser_data_dir.join(host)),
            System::Windows => Place::in_registry(host),
        };
        at.hosts.iter().map(place).collect()
    }

    fn program(&self, at: &Locations) -> Option<PathBuf> {
        let in_each_dir = |name| self.program_dirs.iter().map(move |dir| dir.join(name));
        at.programs
            .iter()
            .flat_map(in_each_dir)
            .find(|path| path.exists() && !starts_a_snap(path))
    }
}

/// A snap's command is a link to `snap`, and Ubuntu's `chromium-browser` a script that starts it.
fn starts_a_snap(program: &Path) -> bool {
    let is_small = fs::metadata(program).is_ok_and(|found| found.len() < MAX_LAUNCHER_BYTES);
    resolve(program).ends_with("snap")
        || is_small && fs::read_to_string(program).is_ok_and(|text| text.contains("/snap/bin/"))
}

impl Browser {
    fn registrations(self) -> impl Iterator<Item = Registration> {
        let Self { name, places, .. } = self;
        places.into_iter().map(move |place| Registration {
            browser: name.clone(),
            profile: None,
            place,
        })
    }
}

#[cfg(test)]
#[path = "browsers_tests.rs"]
mod tests;

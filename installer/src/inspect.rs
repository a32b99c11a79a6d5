//! What is installed, compared with what `setup` would install now. Changes nothing.

use std::path::Path;

use tabhand_ipc::Home;

use crate::receipt::Receipt;
use crate::registration::{ManifestFault, Registration};
use crate::{Confined, Machine, binary, extension};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Installed {
    Current,
    Different,
    Missing,
}

#[derive(Debug)]
pub struct Inspection {
    pub binary: Installed,
    pub extension: Installed,
    pub registrations: Vec<(Registration, Result<(), ManifestFault>)>,
    pub confined: Vec<Confined>,
}

/// `program` is the binary that the installed one should equal.
pub fn inspect(home: &Home, machine: &Machine, program: &Path) -> Inspection {
    let mut expected = Receipt::read(&home.data_dir())
        .unwrap_or_default()
        .registrations;
    let only_profiles = !expected.is_empty() && expected.iter().all(|one| one.profile.is_some());
    // Browsers come and go, so those found now count rather than those found by `setup`.
    expected.retain(|one| {
        one.profile
            .as_ref()
            .is_some_and(|dir| cfg!(windows) || dir.exists())
    });
    if !only_profiles {
        expected.extend(machine.registrations(None));
    }
    let checked = expected.into_iter().map(|registration| {
        let state = registration.place.check(home);
        (registration, state)
    });
    let (target, extension_dir) = (home.binary(), home.extension_dir());
    Inspection {
        binary: Installed::at(&target, binary::is_same(program, &target)),
        extension: Installed::at(&extension_dir, extension::is_current(&extension_dir)),
        registrations: checked.collect(),
        confined: machine.confined_browsers(),
    }
}

impl Installed {
    fn at(path: &Path, is_current: bool) -> Self {
        match (path.exists(), is_current) {
            (false, _) => Self::Missing,
            (true, false) => Self::Different,
            (true, true) => Self::Current,
        }
    }
}

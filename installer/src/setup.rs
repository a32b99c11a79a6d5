//! Installs, upgrades and mends, all by the same steps. Each is safe to repeat.

use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};

use tabhand_ipc::Home;

use crate::error::{InstallError, cannot};
use crate::receipt::Receipt;
use crate::registration::{ManifestFault, Place, Registration};
use crate::{ExtensionId, Machine, binary, command_link, disk, extension, user_path};

/// The sole right to change a home's installation, for as long as this value lives.
#[derive(Debug)]
pub struct Installer {
    pub(crate) home: Home,
    pub(crate) machine: Machine,
    _lock: File,
}

#[derive(Debug, Clone, Copy)]
pub struct SetupRequest<'a> {
    /// The binary to install.
    pub program: &'a Path,
    /// Register with this `--user-data-dir` rather than with every browser found.
    pub profile: Option<&'a Path>,
    pub extension_ids: &'a [ExtensionId],
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Change {
    Installed,
    Updated,
    Unchanged,
}

#[derive(Debug)]
pub struct Registered {
    pub registration: Registration,
    /// What kept this browser from reaching the home until now.
    pub earlier_fault: Option<ManifestFault>,
    /// One browser's failure does not keep the others from being registered.
    pub failure: Option<InstallError>,
}

#[derive(Debug)]
pub struct SetupOutcome {
    pub binary: Change,
    pub extension: Change,
    pub registered: Vec<Registered>,
    /// The folder to add to `PATH`, when typing `tabhand` finds nothing.
    pub missing_from_path: Option<PathBuf>,
    /// That folder is on the `PATH` of every terminal that is opened from now on.
    pub on_later_path: bool,
}

impl Installer {
    pub fn lock(home: &Home, machine: Machine) -> Result<Self, InstallError> {
        home.create().map_err(InstallError::Folders)?;
        let path = Self::lock_file(home);
        let opened = File::options()
            .create(true)
            .truncate(false)
            .write(true)
            .open(&path);
        let lock = opened.map_err(cannot("write", &path))?;
        match lock.try_lock() {
            Ok(()) => Ok(Self {
                home: home.clone(),
                machine,
                _lock: lock,
            }),
            Err(TryLockError::WouldBlock) => Err(InstallError::Busy),
            Err(TryLockError::Error(error)) => Err(cannot("lock", &path)(error)),
        }
    }

    pub(crate) fn lock_file(home: &Home) -> PathBuf {
        home.run_dir().join("setup.lock")
    }

    /// Whether, once `program` is installed, a running daemon would be of another build.
    pub fn needs_restart(&self, program: &Path) -> bool {
        self.receipt().is_some_and(|receipt| receipt.restart_due)
            || !binary::is_same(program, &self.home.binary())
    }

    /// Records that no daemon of an earlier build runs any more.
    pub fn restarted(&self) -> Result<(), InstallError> {
        let receipt = Receipt {
            restart_due: false,
            ..self.receipt().unwrap_or_default()
        };
        receipt.write(&self.home.data_dir())
    }

    pub fn install(&self, request: SetupRequest) -> Result<SetupOutcome, InstallError> {
        let home = &self.home;
        let (target, extension_dir) = (home.binary(), home.extension_dir());
        let had_extension = !disk::children(&extension_dir).is_empty();
        let mut receipt = match self.receipt() {
            Some(receipt) => receipt,
            // Unpacking removes whatever the extension does not hold.
            None if had_extension => return Err(InstallError::Occupied(extension_dir)),
            None => Receipt::default(),
        };
        let paths = [Some(target.as_path()), request.profile];
        if let Some(path) = paths
            .into_iter()
            .flatten()
            .find(|path| path.to_str().is_none())
        {
            return Err(InstallError::NotUnicode(path.into()));
        }

        let binary = Change::of(target.exists(), !binary::is_same(request.program, &target));
        let wanted = self.machine.registrations(request.profile);
        let link = command_link::wanted(home, &self.machine);
        receipt.restart_due |= binary != Change::Unchanged;
        self.plan(&mut receipt, request, &wanted, link.as_deref());
        receipt.write(&home.data_dir())?;

        if binary != Change::Unchanged {
            binary::install(request.program, &target)?;
        }
        binary::sweep(&target);
        let extension = Change::of(had_extension, extension::unpack(&extension_dir)?);
        if let Some(link) = &link {
            command_link::create(link, home);
        }
        // Those of earlier runs are written again too, so that all admit the same extensions.
        let registered = receipt
            .registrations
            .into_iter()
            .filter_map(|registration| {
                let asked_for = wanted.contains(&registration);
                Some(self.register(registration)).filter(|done| asked_for || done.failure.is_some())
            });
        Ok(SetupOutcome {
            binary,
            extension,
            registered: registered.collect(),
            missing_from_path: command_link::missing_from_path(home, &self.machine),
            on_later_path: user_path::add(home),
        })
    }

    pub(crate) fn receipt(&self) -> Option<Receipt> {
        Receipt::read(&self.home.data_dir())
    }

    /// Adds to the receipt all that this run is about to make.
    fn plan(
        &self,
        receipt: &mut Receipt,
        request: SetupRequest,
        wanted: &[Registration],
        link: Option<&Path>,
    ) {
        receipt.config_dir = self
            .home
            .single_dir()
            .is_none()
            .then(|| self.home.config_dir());
        for id in request.extension_ids {
            if !receipt.extension_ids.contains(id) {
                receipt.extension_ids.push(id.clone());
            }
        }
        let earlier = &mut receipt.registrations;
        earlier.retain(|kept| !wanted.contains(kept) && kept.place.belongs_to(&self.home));
        earlier.extend_from_slice(wanted);
        let manifests = wanted
            .iter()
            .filter_map(|registration| match &registration.place {
                Place::File(path) => Some(path.as_path()),
                Place::RegistryKey(_) => None,
            });
        manifests
            .chain(link)
            .for_each(|file| receipt.note_parents(file));
    }

    fn register(&self, registration: Registration) -> Registered {
        let earlier_fault = registration.place.check(&self.home).err();
        let failure = registration.place.register(&self.home).err();
        Registered {
            registration,
            earlier_fault,
            failure,
        }
    }
}

impl Change {
    fn of(existed: bool, differs: bool) -> Self {
        match (existed, differs) {
            (false, _) => Self::Installed,
            (true, true) => Self::Updated,
            (true, false) => Self::Unchanged,
        }
    }
}

#[cfg(test)]
#[path = "setup_tests.rs"]
mod tests;

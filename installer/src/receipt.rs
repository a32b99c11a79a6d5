//! What `setup` did, kept in the data folder. Its presence also marks that folder as a home.

use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::disk;
use crate::error::InstallError;
use crate::extension_id::ExtensionId;
use crate::registration::Registration;

/// Written before the things that it lists, so that `uninstall` finds what a killed `setup` made.
#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Receipt {
    /// Set when the settings live apart from the data. A browser may start the host without the
    /// variables that chose that place.
    pub config_dir: Option<PathBuf>,
    /// Extensions admitted besides the pinned one.
    pub extension_ids: Vec<ExtensionId>,
    pub registrations: Vec<Registration>,
    /// Folders outside the home that `setup` had to make.
    pub created_dirs: Vec<PathBuf>,
    /// The binary was replaced, and a daemon of the earlier one may still run.
    pub restart_due: bool,
}

impl Receipt {
    pub fn path(data_dir: &Path) -> PathBuf {
        data_dir.join(tabhand_ipc::RECEIPT_NAME)
    }

    /// `None` when `setup` never ran here. A damaged receipt admits nothing extra, and the next
    /// `setup` writes it anew.
    pub fn read(data_dir: &Path) -> Option<Self> {
        let bytes = fs::read(Self::path(data_dir)).ok()?;
        Some(serde_json::from_slice(&bytes).unwrap_or_default())
    }

    pub fn write(&self, data_dir: &Path) -> Result<(), InstallError> {
        // Only a path that is not Unicode fails to serialise.
        let json = serde_json::to_vec_pretty(self);
        let json = json.map_err(|_| InstallError::NotUnicode(data_dir.into()))?;
        disk::write(&Self::path(data_dir), &json).map(drop)
    }

    /// Notes the folders that writing `file` is about to create.
    pub fn note_parents(&mut self, file: &Path) {
        for dir in file.ancestors().skip(1).take_while(|dir| !dir.exists()) {
            if !self.created_dirs.iter().any(|noted| noted == dir) {
                self.created_dirs.push(dir.into());
            }
        }
    }
}

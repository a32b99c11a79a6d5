//! What `setup` did, kept in the data folder. Its presence also marks that folder as a home.

use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

pub(crate) const FILE_NAME: &str = "tabhand-install.json";

#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Receipt {
    /// Set when the settings live apart from the data. A browser may start the host without the
    /// variables that chose that place.
    pub config_dir: Option<PathBuf>,
    /// Extensions admitted besides the pinned one.
    pub extension_ids: Vec<String>,
}

impl Receipt {
    /// `None` when `setup` never ran here. A damaged receipt admits nothing extra, and the next
    /// `setup` writes it anew.
    pub fn read(data_dir: &Path) -> Option<Self> {
        let bytes = fs::read(data_dir.join(FILE_NAME)).ok()?;
        Some(serde_json::from_slice(&bytes).unwrap_or_default())
    }
}

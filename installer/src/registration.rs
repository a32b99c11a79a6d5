//! The manifest that tells a browser which program to start, and for which extensions.

use std::path::{Path, PathBuf};
use std::{fmt, fs, io};

use serde::{Deserialize, Serialize};
use tabhand_ipc::Home;

use crate::error::InstallError;
use crate::{allowed_origins, disk, registry};

const HOST_NAME: &str = "dev.tabhand.host";
const TEMPLATE: &str = include_str!("../../manifests/dev.tabhand.host.json");

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Manifest {
    name: String,
    description: String,
    path: PathBuf,
    r#type: String,
    allowed_origins: Vec<String>,
}

impl Manifest {
    fn of(home: &Home) -> Self {
        let template = serde_json::from_str(TEMPLATE).expect("the bundled template is well formed");
        Self {
            path: home.binary(),
            allowed_origins: allowed_origins(home),
            ..template
        }
    }
}

/// Where a browser looks for the manifest.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Place {
    File(PathBuf),
    /// A key under `HKEY_CURRENT_USER` whose value is the path of the manifest.
    RegistryKey(String),
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Registration {
    pub browser: String,
    /// The `--user-data-dir` that it was made for.
    pub profile: Option<PathBuf>,
    pub place: Place,
}

/// Why a browser would not reach this home.
#[derive(Debug, thiserror::Error)]
pub enum ManifestFault {
    #[error("the host is not registered")]
    Missing,
    #[error("the host's manifest cannot be read: {0}")]
    Unreadable(io::Error),
    #[error("the host's manifest is damaged")]
    Damaged,
    #[error("the host's manifest names another program")]
    OtherProgram(PathBuf),
    #[error("the host's manifest does not admit the extension")]
    OtherOrigins,
}

impl Place {
    pub(crate) fn in_folder(browser_data: &Path) -> Self {
        Self::File(
            browser_data
                .join("NativeMessagingHosts")
                .join(format!("{HOST_NAME}.json")),
        )
    }

    pub(crate) fn in_registry(vendor: &str) -> Self {
        let vendor = vendor.replace('/', r"\");
        Self::RegistryKey(format!(
            r"Software\{vendor}\NativeMessagingHosts\{HOST_NAME}"
        ))
    }

    pub(crate) fn register(&self, home: &Home) -> Result<(), InstallError> {
        let json = serde_json::to_vec_pretty(&Manifest::of(home));
        let json = json.map_err(|_| InstallError::NotUnicode(home.binary()))?;
        match self {
            Self::File(path) => disk::write(path, &json).map(drop),
            Self::RegistryKey(key) => {
                let path = manifest_for_registry(home);
                disk::write(&path, &json)?;
                registry::set(key, &path).map_err(|cause| InstallError::Registry {
                    key: key.clone(),
                    cause,
                })
            }
        }
    }

    /// Reads the manifest as the browser does.
    pub(crate) fn check(&self, home: &Home) -> Result<(), ManifestFault> {
        let path = match self {
            Self::File(path) => Ok(path.clone()),
            Self::RegistryKey(key) => registry::get(key),
        };
        let bytes = path
            .and_then(fs::read)
            .map_err(|error| match disk::is_absent(&error) {
                true => ManifestFault::Missing,
                false => ManifestFault::Unreadable(error),
            })?;
        let found: Manifest = serde_json::from_slice(&bytes).map_err(|_| ManifestFault::Damaged)?;
        let wanted = Manifest::of(home);
        if found.name != wanted.name || found.r#type != wanted.r#type {
            Err(ManifestFault::Damaged)
        } else if found.path != wanted.path {
            Err(ManifestFault::OtherProgram(found.path))
        } else if found.allowed_origins != wanted.allowed_origins {
            Err(ManifestFault::OtherOrigins)
        } else {
            Ok(())
        }
    }

    /// Whether there is a registration here that no other home has taken over.
    pub(crate) fn belongs_to(&self, home: &Home) -> bool {
        match self {
            Self::RegistryKey(key) => {
                registry::get(key).is_ok_and(|path| path == manifest_for_registry(home))
            }
            Self::File(_) => !matches!(
                self.check(home),
                Err(ManifestFault::Missing | ManifestFault::OtherProgram(_))
            ),
        }
    }

    pub(crate) fn unregister(&self) -> Result<(), InstallError> {
        match self {
            Self::File(path) => disk::remove(path),
            Self::RegistryKey(key) => {
                registry::remove(key).map_err(|cause| InstallError::Registry {
                    key: key.clone(),
                    cause,
                })
            }
        }
    }
}

/// The one manifest that every registry key points to.
pub(crate) fn manifest_for_registry(home: &Home) -> PathBuf {
    home.data_dir().join(format!("{HOST_NAME}.json"))
}

impl fmt::Display for Place {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::File(path) => path.display().fmt(out),
            Self::RegistryKey(key) => write!(out, r"HKEY_CURRENT_USER\{key}"),
        }
    }
}

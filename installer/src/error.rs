//! Why an installation or a removal stopped. Each message names the next step.

use std::io;
use std::path::{Path, PathBuf};

#[derive(Debug, thiserror::Error)]
pub enum InstallError {
    #[error("{0}. Make it writable, or set TABHAND_HOME to another folder")]
    Folders(io::Error),
    #[error("cannot {action} {}: {cause}. Mend that and run the command again", .path.display())]
    Disk {
        action: &'static str,
        path: PathBuf,
        cause: io::Error,
    },
    #[error("cannot change the registry key HKEY_CURRENT_USER\\{key}: {cause}")]
    Registry { key: String, cause: io::Error },
    #[error(
        "another `tabhand setup` or `tabhand uninstall` is running. Nothing was changed; try \
         again when it has ended"
    )]
    Busy,
    #[error(
        "{} holds files that Tabhand did not put there. Nothing was changed; move it away, or \
         set TABHAND_HOME to a folder of its own", .0.display()
    )]
    Occupied(PathBuf),
    #[error(
        "a browser cannot be given {}, which is not valid Unicode. Use a folder with another \
         name", .0.display()
    )]
    NotUnicode(PathBuf),
}

/// For `map_err`: names what was being done to which file.
pub(crate) fn cannot(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> InstallError {
    move |cause| InstallError::Disk {
        action,
        path: path.into(),
        cause,
    }
}

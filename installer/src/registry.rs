//! Default values of keys under `HKEY_CURRENT_USER`, which need no administrator.

#[cfg(windows)]
mod system {
    use std::ffi::OsString;
    use std::io;
    use std::path::{Path, PathBuf};

    use winreg::RegKey;
    use winreg::enums::HKEY_CURRENT_USER;

    const USER: RegKey = RegKey::predef(HKEY_CURRENT_USER);

    pub fn get(key: &str) -> io::Result<PathBuf> {
        USER.open_subkey(key)?
            .get_value::<OsString, _>("")
            .map(Into::into)
    }

    pub fn set(key: &str, value: &Path) -> io::Result<()> {
        USER.create_subkey(key)?.0.set_value("", &value.as_os_str())
    }

    pub fn remove(key: &str) -> io::Result<()> {
        USER.delete_subkey(key)
    }
}

#[cfg(not(windows))]
mod system {
    use std::io;
    use std::path::{Path, PathBuf};

    pub fn get(_: &str) -> io::Result<PathBuf> {
        Err(io::ErrorKind::NotFound.into())
    }

    pub fn set(_: &str, _: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub fn remove(_: &str) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }
}

pub use system::{get, remove, set};

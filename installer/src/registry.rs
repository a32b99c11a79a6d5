//! Values under `HKEY_CURRENT_USER`, which need no administrator.

#[cfg(windows)]
mod system {
    use std::ffi::OsString;
    use std::io;
    use std::path::{Path, PathBuf};

    use windows_sys::Win32::UI::WindowsAndMessaging::{
        HWND_BROADCAST, SMTO_ABORTIFHUNG, SendMessageTimeoutW, WM_SETTINGCHANGE,
    };
    use winreg::RegKey;
    use winreg::enums::{HKEY_CURRENT_USER, RegType};
    use winreg::types::ToRegValue;

    /// How long each open window may take to hear that the `PATH` has changed.
    const BROADCAST_MS: u32 = 1000;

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

    /// Rewrites the user's own part of `PATH`, in which `%NAME%` stays unexpanded.
    pub fn edit_user_path(edit: impl FnOnce(&str) -> String) -> io::Result<()> {
        let (key, _) = USER.create_subkey("Environment")?;
        let before = match key.get_value::<OsString, _>("Path") {
            Err(error) if error.kind() == io::ErrorKind::NotFound => String::new(),
            found => (found?.into_string()).or(Err(io::ErrorKind::InvalidData))?,
        };
        let after = edit(&before);
        if after == before {
            return Ok(());
        }
        if after.is_empty() {
            key.delete_value("Path")?;
        } else {
            let mut value = after.to_reg_value();
            value.vtype = RegType::REG_EXPAND_SZ;
            key.set_raw_value("Path", &value)?;
        }
        // Explorer then reads it again, and hands it to the terminals that it starts.
        // SAFETY: the text is a constant that ends in NUL.
        unsafe {
            let changed = windows_sys::w!("Environment") as isize;
            SendMessageTimeoutW(
                HWND_BROADCAST,
                WM_SETTINGCHANGE,
                0,
                changed,
                SMTO_ABORTIFHUNG,
                BROADCAST_MS,
                std::ptr::null_mut(),
            );
        }
        Ok(())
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

    pub fn edit_user_path(_: impl FnOnce(&str) -> String) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }
}

pub use system::{edit_user_path, get, remove, set};

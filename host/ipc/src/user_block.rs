//! The environment with which a daemon starts on Windows.
//!
//! An MCP client passes on so few variables that no program can be found, and a terminal passes on
//! what only it should have. So the daemon gets the block that Windows builds for the user's logon.

use std::collections::BTreeMap;
use std::ffi::OsString;

type Variables = Vec<(OsString, OsString)>;

const OWN_PREFIX: &[u8] = b"TABHAND_";
const USUAL_PATHEXT: &str = ".COM;.EXE;.BAT;.CMD";

/// The user's variables, sorted by name as Windows asks. Of the `starter`'s there remain Tabhand's
/// own settings, and the folders of its `PATH`, after the user's.
pub fn for_daemon(user: Variables, starter: Variables) -> Variables {
    let keyed = |(name, value): (OsString, OsString)| (name.to_ascii_uppercase(), (name, value));
    let mut all: BTreeMap<_, _> = user.into_iter().map(keyed).collect();
    for (key, (name, value)) in starter.into_iter().map(keyed) {
        if key == "PATH" {
            let (_, path) = all.entry(key).or_insert((name, OsString::new()));
            *path = extended(&path.to_string_lossy(), &value.to_string_lossy()).into();
        } else if key.as_encoded_bytes().starts_with(OWN_PREFIX) {
            all.insert(key, (name, value));
        }
    }
    let usual = ("PATHEXT".into(), USUAL_PATHEXT.into());
    all.entry("PATHEXT".into()).or_insert(usual);
    all.into_values().collect()
}

fn extended(path: &str, more: &str) -> String {
    let mut folders: Vec<&str> = Vec::new();
    for folder in path.split(';').chain(more.split(';')) {
        if !folder.is_empty() && !(folders.iter()).any(|known| known.eq_ignore_ascii_case(folder)) {
            folders.push(folder);
        }
    }
    folders.join(";")
}

/// The variables of a logon of this process's user, as the registry has them now.
#[cfg(windows)]
pub fn of_user() -> std::io::Result<Variables> {
    use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
    use std::ptr::null_mut;

    use widestring::{U16CStr, U16Str};
    use windows_sys::Win32::Security::{TOKEN_DUPLICATE, TOKEN_IMPERSONATE, TOKEN_QUERY};
    use windows_sys::Win32::System::Environment::{
        CreateEnvironmentBlock, DestroyEnvironmentBlock,
    };
    use windows_sys::Win32::System::Threading::{GetCurrentProcess, OpenProcessToken};

    let (mut token, mut block, mut variables) = (null_mut(), null_mut(), Vec::new());
    let access = TOKEN_QUERY | TOKEN_DUPLICATE | TOKEN_IMPERSONATE;
    // SAFETY: on success the token is ours to close and the block ours to destroy. The block is a
    // row of NUL-terminated strings that ends with an empty one.
    unsafe {
        if OpenProcessToken(GetCurrentProcess(), access, &mut token) == 0 {
            return Err(std::io::Error::last_os_error());
        }
        let token = OwnedHandle::from_raw_handle(token);
        if CreateEnvironmentBlock(&mut block, token.as_raw_handle(), false.into()) == 0 {
            return Err(std::io::Error::last_os_error());
        }
        let mut next = block.cast::<u16>().cast_const();
        while *next != 0 {
            let entry = U16CStr::from_ptr_str(next).as_slice();
            let text = |units: &[u16]| U16Str::from_slice(units).to_os_string();
            // A name may itself start with `=`.
            if let Some(at) = entry[1..].iter().position(|unit| *unit == u16::from(b'=')) {
                variables.push((text(&entry[..=at]), text(&entry[at + 2..])));
            }
            next = next.add(entry.len() + 1);
        }
        DestroyEnvironmentBlock(block);
    }
    Ok(variables)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn variables(pairs: &[(&str, &str)]) -> Variables {
        Vec::from_iter(
            pairs
                .iter()
                .map(|(name, value)| (name.into(), value.into())),
        )
    }

    #[test]
    fn a_daemon_gets_the_users_variables_whoever_starts_it() {
        let user = variables(&[("Path", r"C:\Windows;C:\Git;"), ("appdata", r"C:\Data")]);
        let starter = variables(&[
            ("PATH", r"C:\Client;c:\windows"),
            ("DATABASE_URL", "production"),
            ("TABHAND_LOG", "debug"),
        ]);
        let expected = variables(&[
            ("appdata", r"C:\Data"),
            ("Path", r"C:\Windows;C:\Git;C:\Client"),
            ("PATHEXT", USUAL_PATHEXT),
            ("TABHAND_LOG", "debug"),
        ]);
        assert_eq!(for_daemon(user, starter), expected);
    }
}

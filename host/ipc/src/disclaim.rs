//! Replaces this process with a daemon that macOS holds responsible for itself.

use std::ffi::OsString;
use std::io;
use std::path::Path;

/// Like `exec`, it returns only if it failed. Only macOS has the notion.
#[cfg(not(target_os = "macos"))]
pub fn exec_disclaiming(_: &Path, _: impl Iterator<Item = (OsString, OsString)>) -> io::Error {
    io::ErrorKind::Unsupported.into()
}

/// Like `exec`, it returns only if it failed.
#[cfg(target_os = "macos")]
pub fn exec_disclaiming(
    program: &Path,
    variables: impl Iterator<Item = (OsString, OsString)>,
) -> io::Error {
    use std::ffi::{CString, c_char, c_int, c_void};
    use std::os::unix::ffi::OsStrExt;
    use std::ptr::{null, null_mut};

    type Disclaim = unsafe extern "C" fn(*mut libc::posix_spawnattr_t, c_int) -> c_int;

    fn pointers(texts: &[CString]) -> Vec<*mut c_char> {
        let texts = texts.iter().map(|text| text.as_ptr().cast_mut());
        texts.chain([null_mut()]).collect()
    }

    let Ok(program) = CString::new(program.as_os_str().as_bytes()) else {
        return io::ErrorKind::InvalidInput.into();
    };
    let args = [program.clone(), c"daemon".into()];
    let variables: Vec<_> = variables
        .filter_map(|(name, value)| {
            CString::new([name.as_bytes(), b"=", value.as_bytes()].concat()).ok()
        })
        .collect();
    // SAFETY: the symbol has this signature wherever it exists, and every pointer outlives its use.
    unsafe {
        // Chromium and LLDB use this function, but it is private, so a later macOS may lack it.
        let symbol = libc::dlsym(
            libc::RTLD_DEFAULT,
            c"responsibility_spawnattrs_setdisclaim".as_ptr(),
        );
        let Some(disclaim) = std::mem::transmute::<*mut c_void, Option<Disclaim>>(symbol) else {
            return io::ErrorKind::Unsupported.into();
        };
        let mut attributes: libc::posix_spawnattr_t = null_mut();
        let mut failure = libc::posix_spawnattr_init(&mut attributes);
        if failure != 0 {
            return io::Error::from_raw_os_error(failure);
        }
        failure = libc::posix_spawnattr_setflags(&mut attributes, libc::POSIX_SPAWN_SETEXEC as i16);
        if failure == 0 {
            failure = disclaim(&mut attributes, 1);
        }
        if failure == 0 {
            let (args, variables) = (pointers(&args), pointers(&variables));
            failure = libc::posix_spawn(
                null_mut(),
                program.as_ptr(),
                null(),
                &attributes,
                args.as_ptr(),
                variables.as_ptr(),
            );
        }
        libc::posix_spawnattr_destroy(&mut attributes);
        io::Error::from_raw_os_error(failure)
    }
}

//! Named pipes and detached processes on Windows.

use std::ffi::OsString;
use std::fs::File;
use std::marker::PhantomData;
use std::os::windows::ffi::OsStrExt;
use std::os::windows::io::{AsHandle, AsRawHandle, FromRawHandle, OwnedHandle};
use std::os::windows::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::ptr::{null, null_mut};
use std::{env, io};

use interprocess::local_socket::ListenerOptions;
use interprocess::local_socket::tokio::prelude::*;
use interprocess::os::windows::local_socket::ListenerOptionsExt;
use interprocess::os::windows::security_descriptor::SecurityDescriptor;
use widestring::{U16CStr, U16CString};
use windows_sys::Win32::Foundation::{HANDLE, LocalFree, WAIT_OBJECT_0};
use windows_sys::Win32::Security::Authorization::{
    ConvertSidToStringSidW, GetSecurityInfo, SE_KERNEL_OBJECT,
};
use windows_sys::Win32::Security::{
    GetTokenInformation, OWNER_SECURITY_INFORMATION, PSID, TOKEN_QUERY, TOKEN_USER, TokenUser,
};
use windows_sys::Win32::System::Threading::{
    CREATE_BREAKAWAY_FROM_JOB, CREATE_NO_WINDOW, CREATE_UNICODE_ENVIRONMENT, CreateProcessW,
    DeleteProcThreadAttributeList, EXTENDED_STARTUPINFO_PRESENT, GetCurrentProcess,
    GetExitCodeProcess, InitializeProcThreadAttributeList, LPPROC_THREAD_ATTRIBUTE_LIST,
    OpenProcessToken, PROC_THREAD_ATTRIBUTE_HANDLE_LIST, PROC_THREAD_ATTRIBUTE_PARENT_PROCESS,
    PROCESS_INFORMATION, STARTF_USESTDHANDLES, STARTUPINFOEXW, UpdateProcThreadAttribute,
    WaitForSingleObject,
};

use crate::Stream;
use crate::home::{HOME_VARIABLE, Home};
use crate::outside_job::{LentHandle, ancestors};

pub fn address(home: &Home) -> PathBuf {
    format!(r"\\.\pipe\tabhand-{}", home.fingerprint()).into()
}

pub fn listen_privately(options: ListenerOptions, _: &Path) -> io::Result<LocalSocketListener> {
    // The default access list of a pipe lets everyone read. The owner is named because an
    // elevated process would otherwise give the pipe to the Administrators group.
    let user = current_user()?;
    let owner_only = wide(format!("O:{user}D:P(A;;GA;;;{user})"))?;
    options
        .security_descriptor(SecurityDescriptor::deserialize(&owner_only)?)
        .create_tokio()
}

/// Pipe names are shared by all users, so another could have taken ours first.
pub fn is_own(stream: &Stream) -> io::Result<bool> {
    let Stream::NamedPipe(pipe) = stream;
    let (mut owner, mut descriptor) = (null_mut(), null_mut());
    // SAFETY: the handle is open; `owner` points into `descriptor`, which is freed after its use.
    unsafe {
        let failure = GetSecurityInfo(
            pipe.as_handle().as_raw_handle(),
            SE_KERNEL_OBJECT,
            OWNER_SECURITY_INFORMATION,
            &mut owner,
            null_mut(),
            null_mut(),
            null_mut(),
            &mut descriptor,
        );
        if failure != 0 {
            return Err(io::Error::from_raw_os_error(failure.cast_signed()));
        }
        let owner = sid_text(owner);
        LocalFree(descriptor);
        Ok(owner? == current_user()?)
    }
}

/// The process at the other end.
pub fn peer_pid(stream: &Stream) -> Option<u32> {
    stream.peer_creds().ok()?.pid()
}

/// Ends a process at once.
pub fn kill(pid: u32) -> io::Result<()> {
    use windows_sys::Win32::System::Threading::{OpenProcess, PROCESS_TERMINATE, TerminateProcess};
    // SAFETY: the handle is checked before its use, and has no other owner.
    unsafe {
        let process = OpenProcess(PROCESS_TERMINATE, 0, pid);
        if process.is_null() {
            return Err(io::Error::last_os_error());
        }
        let process = OwnedHandle::from_raw_handle(process);
        if TerminateProcess(process.as_raw_handle(), 1) == 0 {
            return Err(io::Error::last_os_error());
        }
    }
    Ok(())
}

fn current_user() -> io::Result<String> {
    // SAFETY: this only names the calling process.
    user_of(unsafe { GetCurrentProcess() })
}

fn user_of(process: HANDLE) -> io::Result<String> {
    // A TOKEN_USER and its SID take at most 84 bytes; `usize` aligns them.
    let mut buffer = [0usize; 32];
    let (mut token, mut written) = (null_mut(), 0);
    // SAFETY: the token is ours to close, and the call fills `buffer` with a TOKEN_USER.
    unsafe {
        check(OpenProcessToken(process, TOKEN_QUERY, &mut token))?;
        let token = OwnedHandle::from_raw_handle(token);
        check(GetTokenInformation(
            token.as_raw_handle(),
            TokenUser,
            buffer.as_mut_ptr().cast(),
            size_of_val(&buffer) as u32,
            &mut written,
        ))?;
        sid_text((*buffer.as_ptr().cast::<TOKEN_USER>()).User.Sid)
    }
}

/// # Safety
/// `sid` points to a valid SID.
unsafe fn sid_text(sid: PSID) -> io::Result<String> {
    let mut text = null_mut();
    // SAFETY: on success `text` is a NUL-terminated string for us to free.
    unsafe {
        check(ConvertSidToStringSidW(sid, &mut text))?;
        let owned = U16CStr::from_ptr_str(text).to_string_lossy();
        LocalFree(text.cast());
        Ok(owned)
    }
}

/// A daemon outside the browser's job. Its console is hidden rather than absent, so that the
/// commands it runs open no window either.
pub struct Detached(OwnedHandle);

impl Detached {
    /// `std::process::Command` passes on every inheritable handle, the browser's pipes among
    /// them, and the browser would then never see its host end.
    pub fn spawn(program: &Path, home: &Home, log: File) -> io::Result<Self> {
        let nothing = File::options().read(true).write(true).open("NUL")?;
        let mut line = OsString::from("\"");
        line.extend([program.as_os_str(), "\" daemon".as_ref()]);
        let mut line = wide(line)?.into_vec_with_nul();
        let program = wide(program)?;
        // Windows cannot delete a folder that some process works in.
        let folder = env::var_os("SystemRoot").map(wide).transpose()?;
        let environment = environment_block(home);

        let mut create = |parent: Option<HANDLE>, flags| {
            // SAFETY: this only names the calling process.
            let holder = parent.unwrap_or(unsafe { GetCurrentProcess() });
            let nothing = LentHandle::new(nothing.as_raw_handle(), holder)?;
            let log = LentHandle::new(log.as_raw_handle(), holder)?;
            let handles = [nothing.value, log.value];
            let mut attributes = Attributes::new(&handles, parent.as_ref())?;
            let mut startup = STARTUPINFOEXW::default();
            startup.StartupInfo.cb = size_of::<STARTUPINFOEXW>() as u32;
            startup.StartupInfo.dwFlags = STARTF_USESTDHANDLES;
            startup.StartupInfo.hStdInput = nothing.value;
            startup.StartupInfo.hStdOutput = nothing.value;
            startup.StartupInfo.hStdError = log.value;
            startup.lpAttributeList = attributes.as_ptr();
            let mut made = PROCESS_INFORMATION::default();
            // SAFETY: every pointer outlives the call, and both handles it gives are ours.
            unsafe {
                check(CreateProcessW(
                    program.as_ptr(),
                    line.as_mut_ptr(),
                    null(),
                    null(),
                    true.into(),
                    flags,
                    environment.as_ptr().cast(),
                    folder.as_ref().map_or(null(), |folder| folder.as_ptr()),
                    (&raw const startup).cast(),
                    &mut made,
                ))?;
                drop(OwnedHandle::from_raw_handle(made.hThread));
                Ok::<_, io::Error>(Self(OwnedHandle::from_raw_handle(made.hProcess)))
            }
        };
        let flags = CREATE_NO_WINDOW | CREATE_UNICODE_ENVIRONMENT | EXTENDED_STARTUPINFO_PRESENT;
        let leaving = flags | CREATE_BREAKAWAY_FROM_JOB;
        match create(None, leaving) {
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {}
            outcome => return outcome,
        }
        // The daemon gets its parent's token, so that must be this user's.
        let user = current_user()?;
        let outside = ancestors()
            .filter(|ancestor| user_of(ancestor.as_raw_handle()).is_ok_and(|its| its == user))
            .find_map(|ancestor| create(Some(ancestor.as_raw_handle()), leaving).ok());
        // A daemon that ends with its job beats none.
        outside.map_or_else(|| create(None, flags), Ok)
    }

    pub fn try_wait(&mut self) -> io::Result<Option<ExitStatus>> {
        let mut code = 0;
        // SAFETY: the process handle is open.
        unsafe {
            if WaitForSingleObject(self.0.as_raw_handle(), 0) != WAIT_OBJECT_0 {
                return Ok(None);
            }
            check(GetExitCodeProcess(self.0.as_raw_handle(), &mut code))?;
        }
        Ok(Some(ExitStatus::from_raw(code)))
    }
}

/// The only handles that a new process inherits, and its parent if that is not this process.
struct Attributes<'a> {
    storage: Vec<usize>,
    values: PhantomData<&'a [HANDLE]>,
}

impl<'a> Attributes<'a> {
    fn new(handles: &'a [HANDLE], parent: Option<&'a HANDLE>) -> io::Result<Self> {
        let mut bytes = 0;
        // SAFETY: the first call only reports the size that the second needs.
        let storage = unsafe {
            InitializeProcThreadAttributeList(null_mut(), 2, 0, &mut bytes);
            let mut storage = vec![0usize; bytes.div_ceil(size_of::<usize>())];
            check(InitializeProcThreadAttributeList(
                storage.as_mut_ptr().cast(),
                2,
                0,
                &mut bytes,
            ))?;
            storage
        };
        let mut list = Self {
            storage,
            values: PhantomData,
        };
        list.set(PROC_THREAD_ATTRIBUTE_HANDLE_LIST, handles)?;
        if let Some(parent) = parent {
            list.set(
                PROC_THREAD_ATTRIBUTE_PARENT_PROCESS,
                std::slice::from_ref(parent),
            )?;
        }
        Ok(list)
    }

    fn set(&mut self, attribute: u32, value: &'a [HANDLE]) -> io::Result<()> {
        let (start, bytes) = (value.as_ptr().cast(), size_of_val(value));
        // SAFETY: the list has room for two attributes, and `value` outlives it.
        check(unsafe {
            UpdateProcThreadAttribute(
                self.as_ptr(),
                0,
                attribute as usize,
                start,
                bytes,
                null_mut(),
                null(),
            )
        })
    }

    fn as_ptr(&mut self) -> LPPROC_THREAD_ATTRIBUTE_LIST {
        self.storage.as_mut_ptr().cast()
    }
}

impl Drop for Attributes<'_> {
    fn drop(&mut self) {
        // SAFETY: an `Attributes` exists only once its storage is initialised.
        unsafe { DeleteProcThreadAttributeList(self.as_ptr()) }
    }
}

/// `NAME=value` entries, sorted by name as Windows asks, each ending in NUL, then one more NUL.
fn environment_block(home: &Home) -> Vec<u16> {
    let inherited = env::vars_os().filter(|(name, _)| !name.eq_ignore_ascii_case(HOME_VARIABLE));
    let own = home
        .single_dir()
        .map(|dir| (HOME_VARIABLE.into(), dir.into()));
    let starter: Vec<(OsString, OsString)> = inherited.chain(own).collect();
    let user = crate::user_block::of_user().unwrap_or_else(|_| starter.clone());
    let variables = crate::user_block::for_daemon(user, starter);
    let entries = variables.iter().flat_map(|(name, value)| {
        name.encode_wide()
            .chain([u16::from(b'=')])
            .chain(value.encode_wide())
            .chain([0])
    });
    entries.chain([0]).collect()
}

fn wide(text: impl AsRef<std::ffi::OsStr>) -> io::Result<U16CString> {
    U16CString::from_os_str(text).map_err(io::Error::other)
}

fn check(succeeded: i32) -> io::Result<()> {
    if succeeded == 0 {
        Err(io::Error::last_os_error())
    } else {
        Ok(())
    }
}

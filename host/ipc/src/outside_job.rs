//! Finds a process to stand as the daemon's parent when ours is in a job that forbids leaving.
//!
//! The Python MCP SDK puts each server in such a job, and kills the job when the client ends. A
//! process takes its job from its parent, and the client itself is outside the one that it made.

use std::collections::HashMap;
use std::io;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::ptr::null_mut;

use windows_sys::Win32::Foundation::{
    DUPLICATE_CLOSE_SOURCE, DUPLICATE_SAME_ACCESS, DuplicateHandle, HANDLE, INVALID_HANDLE_VALUE,
};
use windows_sys::Win32::System::Diagnostics::ToolHelp::{
    CreateToolhelp32Snapshot, PROCESSENTRY32W, Process32FirstW, Process32NextW, TH32CS_SNAPPROCESS,
};
use windows_sys::Win32::System::Threading::{
    GetCurrentProcess, OpenProcess, PROCESS_CREATE_PROCESS, PROCESS_DUP_HANDLE,
    PROCESS_QUERY_LIMITED_INFORMATION,
};

/// More than the shells and launchers between a client and its server.
const MAX_ANCESTORS: usize = 8;

/// Our parent, its parent and so on, as far as they can be opened. An id may have been used again,
/// so the caller must check whose each process is.
pub fn ancestors() -> impl Iterator<Item = OwnedHandle> {
    let parents = parents();
    let ids = std::iter::successors(Some(std::process::id()), move |id| parents.get(id).copied());
    ids.skip(1).take(MAX_ANCESTORS).filter_map(|id| {
        let access =
            PROCESS_CREATE_PROCESS | PROCESS_DUP_HANDLE | PROCESS_QUERY_LIMITED_INFORMATION;
        // SAFETY: a handle that is not null is ours to close.
        unsafe {
            let process = OpenProcess(access, false.into(), id);
            (!process.is_null()).then(|| OwnedHandle::from_raw_handle(process))
        }
    })
}

fn parents() -> HashMap<u32, u32> {
    let mut parents = HashMap::new();
    // SAFETY: the snapshot is ours to close, and `entry` states its size.
    unsafe {
        let snapshot = CreateToolhelp32Snapshot(TH32CS_SNAPPROCESS, 0);
        if snapshot == INVALID_HANDLE_VALUE {
            return parents;
        }
        let snapshot = OwnedHandle::from_raw_handle(snapshot);
        let mut entry = PROCESSENTRY32W {
            dwSize: size_of::<PROCESSENTRY32W>() as u32,
            ..Default::default()
        };
        let mut found = Process32FirstW(snapshot.as_raw_handle(), &mut entry);
        while found != 0 {
            parents.insert(entry.th32ProcessID, entry.th32ParentProcessID);
            found = Process32NextW(snapshot.as_raw_handle(), &mut entry);
        }
    }
    parents
}

/// An inheritable copy of one of our handles inside another process, since a child inherits from
/// its named parent. Dropping this closes the copy.
pub struct LentHandle {
    holder: HANDLE,
    pub value: HANDLE,
}

impl LentHandle {
    /// `holder` must stay open for as long as the result lives.
    pub fn new(ours: HANDLE, holder: HANDLE) -> io::Result<Self> {
        let mut value = null_mut();
        // SAFETY: the call only reads the handles, and fails if one is not valid.
        let copied = unsafe {
            DuplicateHandle(
                GetCurrentProcess(),
                ours,
                holder,
                &mut value,
                0,
                true.into(),
                DUPLICATE_SAME_ACCESS,
            )
        };
        match copied {
            0 => Err(io::Error::last_os_error()),
            _ => Ok(Self { holder, value }),
        }
    }
}

impl Drop for LentHandle {
    fn drop(&mut self) {
        // SAFETY: `value` is the copy that `new` made, which the holder knows nothing of.
        unsafe {
            DuplicateHandle(
                self.holder,
                self.value,
                null_mut(),
                null_mut(),
                0,
                false.into(),
                DUPLICATE_CLOSE_SOURCE,
            );
        }
    }
}

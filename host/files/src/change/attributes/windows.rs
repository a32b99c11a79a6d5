//! Windows: a file's access list, its marks such as "hidden", and its alternate streams.

use std::ffi::c_void;
use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::os::windows::fs::MetadataExt;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::ptr;

use windows_sys::Win32::Foundation::INVALID_HANDLE_VALUE;
use windows_sys::Win32::Security::{
    DACL_SECURITY_INFORMATION, GetKernelObjectSecurity, SetKernelObjectSecurity,
};
use windows_sys::Win32::Storage::FileSystem::{
    BACKUP_ALTERNATE_DATA, BACKUP_EA_DATA, BackupRead, BackupWrite, FILE_ATTRIBUTE_ARCHIVE,
    FILE_ATTRIBUTE_HIDDEN, FILE_ATTRIBUTE_NOT_CONTENT_INDEXED, FILE_ATTRIBUTE_SYSTEM,
    FILE_BASIC_INFO, FILE_SHARE_DELETE, FILE_SHARE_READ, FILE_SHARE_WRITE, FileBasicInfo,
    ReOpenFile, SetFileInformationByHandle, WRITE_DAC,
};

const KEPT_MARKS: u32 =
    FILE_ATTRIBUTE_HIDDEN | FILE_ATTRIBUTE_SYSTEM | FILE_ATTRIBUTE_NOT_CONTENT_INDEXED;
/// An access list has at most 64 KiB.
const MAX_DESCRIPTOR_BYTES: usize = 65 << 10;
/// `WIN32_STREAM_ID` without its name: kind, attributes, size, and the name's size.
const HEADER_BYTES: usize = 20;

/// Gives `new`, which is still empty, the attributes of `old`.
pub(in crate::change) fn copy(old: &File, new: &File) -> io::Result<()> {
    copy_streams(old, new)?;
    copy_marks(old, new)?;
    copy_access_list(old, new)
}

fn copy_access_list(old: &File, new: &File) -> io::Result<()> {
    // FAT and some shares have no lists. Most files have just what their folder hands down.
    let Some(mut list) = descriptor(old).filter(|list| Some(list) != descriptor(new).as_ref())
    else {
        return Ok(());
    };
    let shared = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;
    // SAFETY: `new` is open.
    let handle = unsafe { ReOpenFile(new.as_raw_handle(), WRITE_DAC, shared, 0) };
    checked(i32::from(handle != INVALID_HANDLE_VALUE))?;
    // SAFETY: the handle is new and has no other owner.
    let handle = unsafe { OwnedHandle::from_raw_handle(handle) };
    let list = list.as_mut_ptr().cast();
    // SAFETY: the handle is open, and `list` is a descriptor that the system wrote.
    checked(unsafe {
        SetKernelObjectSecurity(handle.as_raw_handle(), DACL_SECURITY_INFORMATION, list)
    })
}

/// In words, for their alignment.
fn descriptor(file: &File) -> Option<Vec<u32>> {
    let (mut words, mut needed) = (vec![0u32; MAX_DESCRIPTOR_BYTES / 4], 0);
    // SAFETY: the handle is open, and the buffer has the size that is given.
    let done = unsafe {
        GetKernelObjectSecurity(
            file.as_raw_handle(),
            DACL_SECURITY_INFORMATION,
            words.as_mut_ptr().cast(),
            MAX_DESCRIPTOR_BYTES as u32,
            &raw mut needed,
        )
    };
    (done != 0).then_some(words)
}

fn copy_marks(old: &File, new: &File) -> io::Result<()> {
    let marks = old.metadata()?.file_attributes() & KEPT_MARKS;
    if marks == 0 {
        return Ok(());
    }
    // Times of zero are left as they are.
    let info = FILE_BASIC_INFO {
        FileAttributes: marks | FILE_ATTRIBUTE_ARCHIVE,
        ..FILE_BASIC_INFO::default()
    };
    let (handle, size) = (new.as_raw_handle(), size_of_val(&info) as u32);
    // SAFETY: the handle is open, and `info` has the type and size that the class names.
    checked(unsafe {
        SetFileInformationByHandle(handle, FileBasicInfo, (&raw const info).cast(), size)
    })
}

/// One of them is the mark of a download, which keeps a script from running unasked.
fn copy_streams(old: &File, mut new: &File) -> io::Result<()> {
    let mut source = io::BufReader::new(Backup::new(old, false));
    let mut target = Backup::new(new, true);
    let mut header = [0; HEADER_BYTES];
    // A file system that has no streams ends or fails at once.
    while source.read_exact(&mut header).is_ok() {
        let number =
            |bytes: &[u8]| (bytes.iter().rev()).fold(0, |sum, byte| sum << 8 | u64::from(*byte));
        let (kind, length) = (
            number(&header[..4]),
            number(&header[8..16]) + number(&header[16..]),
        );
        let mut rest = source.by_ref().take(length);
        if [BACKUP_ALTERNATE_DATA, BACKUP_EA_DATA]
            .map(u64::from)
            .contains(&kind)
        {
            // A header must arrive in one piece with its name.
            let mut whole = io::BufWriter::new(&mut target);
            io::copy(&mut header.as_slice().chain(rest), &mut whole)?;
            whole.flush()?;
        } else {
            io::copy(&mut rest, &mut io::sink())?;
        }
    }
    drop(target);
    new.rewind()
}

/// All streams of a file as one run of bytes, each after its header.
struct Backup<'a> {
    file: &'a File,
    context: *mut c_void,
    is_written: bool,
}

impl<'a> Backup<'a> {
    fn new(file: &'a File, is_written: bool) -> Self {
        Self {
            file,
            context: ptr::null_mut(),
            is_written,
        }
    }

    /// # Safety
    /// `buffer` must hold `length` bytes, and be writable unless the backup is being written.
    unsafe fn step(&mut self, buffer: *mut u8, length: usize, ends: bool) -> io::Result<usize> {
        let (handle, context) = (self.file.as_raw_handle(), &raw mut self.context);
        let (length, ends, mut count) = (length.min(1 << 20) as u32, i32::from(ends), 0);
        // SAFETY: the handle is open, the context is this backup's, and the caller vouches for the buffer.
        checked(unsafe {
            if self.is_written {
                BackupWrite(handle, buffer, length, &raw mut count, ends, 0, context)
            } else {
                BackupRead(handle, buffer, length, &raw mut count, ends, 0, context)
            }
        })?;
        Ok(count as usize)
    }
}

impl Read for Backup<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        // SAFETY: the slice is writable.
        unsafe { self.step(buffer.as_mut_ptr(), buffer.len(), false) }
    }
}

impl Write for Backup<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        // SAFETY: only a backup that is being written is written to, and that only reads the slice.
        unsafe { self.step(bytes.as_ptr().cast_mut(), bytes.len(), false) }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Drop for Backup<'_> {
    fn drop(&mut self) {
        if !self.context.is_null() {
            // SAFETY: ending a backup uses no buffer.
            _ = unsafe { self.step(ptr::null_mut(), 0, true) };
        }
    }
}

fn checked(succeeded: i32) -> io::Result<()> {
    if succeeded == 0 {
        Err(io::Error::last_os_error())
    } else {
        Ok(())
    }
}

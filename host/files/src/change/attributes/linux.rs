//! Linux keeps a file's ACL, its security label and the user's own notes as extended attributes.

use std::fs::File;
use std::io;

use rustix::buffer::spare_capacity;
use rustix::fs::{XattrFlags, fgetxattr, flistxattr, fremovexattr, fsetxattr};
use rustix::io::Errno;

/// The kernel's limit for one value, and for the list of names.
const MAX_BYTES: usize = 64 << 10;
const ACL: &[u8] = b"system.posix_acl_access";
/// These vouch for the old content, and the kernel too drops them when a file is written.
const OF_CONTENT: [&[u8]; 3] = [b"security.capability", b"security.ima", b"security.evm"];

/// Gives `new` the attributes of `old`, and no ACL that `old` lacks.
pub(in crate::change) fn copy(old: &File, new: &File) -> io::Result<()> {
    let mut names = Vec::with_capacity(MAX_BYTES);
    match flistxattr(old, spare_capacity(&mut names)) {
        Err(Errno::NOTSUP | Errno::NOSYS) => return Ok(()),
        listed => listed?,
    };
    let mut names: Vec<_> = (names.split(|byte| *byte == 0))
        .filter(|name| !name.is_empty() && !OF_CONTENT.contains(name))
        .collect();
    if !names.contains(&ACL) {
        // A new file gets its folder's default ACL. Usually there is none to remove.
        _ = fremovexattr(new, ACL);
    }
    // The ACL comes last, since it may forbid setting the others.
    names.sort_by_key(|name| *name == ACL);
    for name in names {
        let mut value = Vec::with_capacity(MAX_BYTES);
        let copied = fgetxattr(old, name, spare_capacity(&mut value))
            .and_then(|_| fsetxattr(new, name, &value, XattrFlags::empty()));
        match copied {
            Ok(()) | Err(Errno::NODATA) => {}
            // Some are the system's to set, and a move may lead to a disk that has none. Without
            // its ACL, though, the file's group would gain the rights of the named users.
            Err(Errno::PERM | Errno::ACCESS | Errno::NOTSUP) if name != ACL => {}
            Err(cause) => {
                let name = String::from_utf8_lossy(name);
                let message = format!("its attribute {name} cannot be kept: {cause}");
                return Err(io::Error::new(cause.kind(), message));
            }
        }
    }
    Ok(())
}

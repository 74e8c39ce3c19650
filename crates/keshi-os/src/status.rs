//! What the system knows of a file: its status, and who may use it.

use crate::errno::check;
use crate::file::{File, Timespec};
use crate::identity::Role;
use crate::raw::borrow;
use rustix::fs;
use std::ffi::CStr;
use std::io;

pub use libc::{S_IFDIR, S_IFREG, S_ISGID, S_ISUID, S_ISVTX};
pub use rustix::fs::FileType;

#[derive(Clone, Copy, Default)]
pub struct Status {
    pub device: u64,
    pub inode: u64,
    /// The type and the permissions.
    pub mode: u32,
    pub links: u64,
    pub user: u32,
    pub group: u32,
    /// The device that a special file stands for.
    pub special_device: u64,
    pub size: i64,
    pub accessed: Timespec,
    pub modified: Timespec,
    pub changed: Timespec,
    pub block_size: i64,
    pub blocks: i64,
}

impl Status {
    #[inline]
    pub fn of(file: File) -> io::Result<Status> {
        Ok(Status::new(match file {
            File::Named(path) => fs::stat(path),
            File::Open(number) => fs::fstat(borrow(number)?),
        }?))
    }

    /// Does not follow a symbolic link.
    pub fn of_link(path: &CStr) -> io::Result<Status> {
        Ok(Status::new(fs::lstat(path)?))
    }

    /// The widths of the kernel's fields depend on the processor.
    #[inline]
    fn new(it: fs::Stat) -> Status {
        Status {
            device: it.st_dev as _,
            inode: it.st_ino as _,
            mode: it.st_mode as _,
            links: it.st_nlink as _,
            user: it.st_uid,
            group: it.st_gid,
            special_device: it.st_rdev as _,
            size: it.st_size as _,
            accessed: Timespec { tv_sec: it.st_atime as _, tv_nsec: it.st_atime_nsec as _ },
            modified: Timespec { tv_sec: it.st_mtime as _, tv_nsec: it.st_mtime_nsec as _ },
            changed: Timespec { tv_sec: it.st_ctime as _, tv_nsec: it.st_ctime_nsec as _ },
            block_size: it.st_blksize as _,
            blocks: it.st_blocks as _,
        }
    }

    #[inline]
    pub fn is(&self, kind: FileType) -> bool {
        FileType::from_raw_mode(self.mode) == kind
    }
}

/// Each value is its bit among the permissions for others.
#[derive(Clone, Copy, PartialEq)]
pub enum Permission {
    Read = 4,
    Write = 2,
    Execute = 1,
}

/// `access`, for the real or the effective ids. The C library works the answer out on a kernel that cannot.
pub fn check_access(path: &CStr, permission: Permission, role: Role) -> io::Result<()> {
    let flags = if role == Role::Effective { libc::AT_EACCESS } else { 0 };
    // SAFETY: the name ends in a NUL.
    check(unsafe { libc::faccessat(libc::AT_FDCWD, path.as_ptr(), permission as i32, flags) }).map(drop)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::errno::{self, ENOENT};

    #[test]
    fn a_dangling_link_has_only_its_own_status() {
        let directory = tempfile::tempdir().unwrap();
        let link = directory.path().join("link");
        std::os::unix::fs::symlink("nowhere", &link).unwrap();
        let link = crate::c_string(link.as_os_str().as_encoded_bytes());
        assert!(Status::of_link(&link).is_ok_and(|status| status.is(FileType::Symlink) && status.size == 7));
        assert_eq!(errno::of(Status::of(File::Named(&link))), Some(ENOENT));
        assert_eq!(errno::of(check_access(&link, Permission::Read, Role::Effective)), Some(ENOENT));
    }
}

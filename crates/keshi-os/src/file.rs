//! Opening files, and changing their permissions, owners, times and lengths. `std::fs` does the rest.

use crate::errno::{EINVAL, check, error};
use crate::raw::{borrow, own};
use rustix::fs::{self, AtFlags, CWD, Gid, Mode, OFlags, Timestamps, Uid};
use std::ffi::{CStr, OsStr};
use std::io;
use std::os::fd::{OwnedFd, RawFd};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

pub use libc::{O_ACCMODE, O_APPEND, O_CREAT, O_EXCL, O_RDONLY, O_RDWR, O_TRUNC, O_WRONLY};
pub use libc::{S_IFBLK, S_IFCHR, S_IFDIR, S_IFIFO, S_IFLNK, S_IFMT, S_IFREG, S_IFSOCK};
pub use rustix::fs::Timespec;

/// To [`File::set_times`], the present.
pub const NOW: Timespec = Timespec { tv_sec: 0, tv_nsec: fs::UTIME_NOW };

pub fn as_path(name: &CStr) -> &Path {
    Path::new(OsStr::from_bytes(name.to_bytes()))
}

/// The descriptor closes on `exec`.
pub fn open(path: &CStr, flags: i32, permissions: u32) -> io::Result<OwnedFd> {
    let flags = OFlags::from_bits_retain(flags as u32) | OFlags::CLOEXEC;
    Ok(fs::openat(CWD, path, flags, Mode::from_bits_retain(permissions))?)
}

/// A new file that only its owner can read, and its name, which starts with `prefix`. It closes on `exec`.
pub fn create_unique(prefix: &Path, flags: i32) -> io::Result<(OwnedFd, PathBuf)> {
    let mut name = [prefix.as_os_str().as_bytes(), b"XXXXXX\0"].concat();
    // SAFETY: the name ends in a NUL, and the descriptor is new.
    let file = unsafe { own(libc::mkostemp(name.as_mut_ptr().cast(), libc::O_CLOEXEC | flags)) }?;
    Ok((file, OsStr::from_bytes(&name[..name.len() - 1]).into()))
}

pub fn create_fifo(path: &CStr, permissions: u32) -> io::Result<()> {
    Ok(fs::mknodat(CWD, path, fs::FileType::Fifo, Mode::from_bits_retain(permissions), 0)?)
}

/// `access`, which asks for the real user.
pub fn check_real_access(path: &CStr, mode: u32) -> io::Result<()> {
    Ok(fs::access(path, fs::Access::from_bits_retain(mode))?)
}

/// `umask`. Returns the mask that there was.
pub fn replace_creation_mask(mask: u32) -> u32 {
    rustix::process::umask(Mode::from_bits_retain(mask)).bits()
}

#[derive(Clone, Copy)]
pub enum File<'a> {
    Named(&'a CStr),
    Open(RawFd),
}

impl File<'_> {
    /// Makes this the current directory.
    pub fn enter(self) -> io::Result<()> {
        Ok(match self {
            File::Named(path) => rustix::process::chdir(path),
            File::Open(number) => rustix::process::fchdir(borrow(number)?),
        }?)
    }

    pub fn set_permissions(self, mode: u32) -> io::Result<()> {
        let mode = Mode::from_bits_retain(mode);
        Ok(match self {
            File::Named(path) => fs::chmod(path, mode),
            File::Open(number) => fs::fchmod(borrow(number)?, mode),
        }?)
    }

    /// Either id may be [`crate::identity::SAME`].
    pub fn set_owner(self, user: u32, group: u32) -> io::Result<()> {
        let given = |id| Some(id).filter(|&id| id != crate::identity::SAME);
        let (user, group) = (given(user).map(Uid::from_raw), given(group).map(Gid::from_raw));
        Ok(match self {
            File::Named(path) => fs::chown(path, user, group),
            File::Open(number) => fs::fchown(borrow(number)?, user, group),
        }?)
    }

    pub fn set_times(self, last_access: Timespec, last_modification: Timespec) -> io::Result<()> {
        let times = Timestamps { last_access, last_modification };
        Ok(match self {
            File::Named(path) => fs::utimensat(CWD, path, &times, AtFlags::empty()),
            File::Open(number) => fs::futimens(borrow(number)?, &times),
        }?)
    }

    pub fn set_length(self, length: i64) -> io::Result<()> {
        let unsigned = u64::try_from(length).map_err(|_| error(EINVAL))?;
        match self {
            // SAFETY: the name ends in a NUL.
            File::Named(path) => check(unsafe { libc::truncate(path.as_ptr(), length) }).map(drop),
            File::Open(number) => Ok(fs::ftruncate(borrow(number)?, unsigned)?),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::errno::{self, EBADF, EEXIST};
    use crate::identity::SAME;
    use crate::status::Status;
    use std::os::fd::AsRawFd;

    #[test]
    fn a_file_changes_by_name_and_by_number() {
        let directory = tempfile::tempdir().unwrap();
        let (open_file, path) = create_unique(&directory.path().join("x"), 0).unwrap();
        let path = crate::c_string(path.as_os_str().as_bytes());
        assert_eq!(errno::of(open(&path, O_CREAT | O_EXCL, u32::MAX)), Some(EEXIST));
        for (file, mode, size) in [(File::Named(&path), 0o640, 5), (File::Open(open_file.as_raw_fd()), 0o604, 9)] {
            file.set_length(size).unwrap();
            file.set_owner(SAME, SAME).unwrap();
            file.set_permissions(mode).unwrap();
            file.set_times(NOW, Timespec { tv_sec: -size, tv_nsec: 0 }).unwrap();
            let status = Status::of(file).unwrap();
            assert_eq!((status.mode & 0o777, status.size, status.modified.tv_sec), (mode, size, -size));
        }
    }

    #[test]
    fn a_closed_file_is_an_error() {
        assert_eq!(errno::of(File::Open(-1).enter()), Some(EBADF));
        assert_eq!(errno::of(File::Open(-1).set_length(0)), Some(EBADF));
        assert_eq!(errno::of(File::Open(-1).set_length(-1)), Some(EINVAL));
    }
}

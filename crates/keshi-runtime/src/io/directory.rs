//! An open directory.
//!
//! Invariant: the pointer came from `opendir` and is closed only by `Drop`.

use std::ffi::CStr;
use std::io;
use std::ptr::NonNull;

pub struct Directory(NonNull<libc::DIR>);

impl Directory {
    pub fn open(path: &CStr) -> io::Result<Directory> {
        // SAFETY: `path` ends in a NUL.
        NonNull::new(unsafe { libc::opendir(path.as_ptr()) }).map(Directory).ok_or_else(io::Error::last_os_error)
    }

    /// The next name, `.` and `..` included.
    pub fn read(&mut self) -> Option<&[u8]> {
        // SAFETY: the entry stays valid until the next call on this directory, which the borrow
        // of `self` rules out.
        unsafe {
            let entry = NonNull::new(libc::readdir(self.0.as_ptr()))?;
            Some(CStr::from_ptr((&raw const (*entry.as_ptr()).d_name).cast()).to_bytes())
        }
    }

    pub fn rewind(&mut self) {
        // SAFETY: the directory is open.
        unsafe { libc::rewinddir(self.0.as_ptr()) }
    }

    pub fn tell(&mut self) -> i64 {
        // SAFETY: the directory is open.
        unsafe { libc::telldir(self.0.as_ptr()) }
    }

    pub fn seek(&mut self, position: i64) {
        // SAFETY: the directory is open, and the kernel checks the position.
        unsafe { libc::seekdir(self.0.as_ptr(), position) }
    }

    pub fn descriptor(&self) -> i32 {
        // SAFETY: the directory is open.
        unsafe { libc::dirfd(self.0.as_ptr()) }
    }
}

impl Drop for Directory {
    fn drop(&mut self) {
        // SAFETY: the directory is open, and nothing uses it afterwards.
        unsafe { libc::closedir(self.0.as_ptr()) };
    }
}

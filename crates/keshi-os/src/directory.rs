//! An open directory, with the positions of `telldir`.

use std::ffi::CStr;
use std::io;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd, RawFd};
use std::ptr::NonNull;

/// Invariant: the pointer came from `opendir` and is closed only by `Drop`.
pub struct Directory(NonNull<libc::DIR>);

impl Directory {
    pub fn open(path: &CStr) -> io::Result<Directory> {
        // SAFETY: `path` ends in a NUL.
        NonNull::new(unsafe { libc::opendir(path.as_ptr()) }).map(Directory).ok_or_else(io::Error::last_os_error)
    }

    /// The `DIR *`, for code in C.
    pub fn address(&self) -> *mut std::ffi::c_void {
        self.0.as_ptr().cast()
    }

    /// The next name, `.` and `..` included.
    pub fn read(&mut self) -> Option<&[u8]> {
        // SAFETY: the entry stays valid until the next call on this directory, which the borrow rules out.
        unsafe {
            let entry = NonNull::new(libc::readdir(self.0.as_ptr()))?;
            Some(CStr::from_ptr((&raw const (*entry.as_ptr()).d_name).cast()).to_bytes())
        }
    }

    pub fn rewind(&mut self) {
        // SAFETY: the directory is open.
        unsafe { libc::rewinddir(self.0.as_ptr()) }
    }

    pub fn tell(&self) -> i64 {
        // SAFETY: the directory is open.
        unsafe { libc::telldir(self.0.as_ptr()) }
    }

    pub fn seek(&mut self, position: i64) {
        // SAFETY: the directory is open, and the kernel checks the position.
        unsafe { libc::seekdir(self.0.as_ptr(), position) }
    }

    pub fn bookmark(&self) -> io::Result<Bookmark> {
        Ok(Bookmark(open_again(self.descriptor())?, self.tell()))
    }

    pub fn descriptor(&self) -> RawFd {
        // SAFETY: the directory is open.
        unsafe { libc::dirfd(self.0.as_ptr()) }
    }
}

/// A directory and a place in it.
pub struct Bookmark(OwnedFd, i64);

impl Bookmark {
    pub fn open(&self) -> io::Result<Directory> {
        let file = open_again(self.0.as_raw_fd())?;
        // SAFETY: the descriptor is open, and the directory takes it over.
        let opened = NonNull::new(unsafe { libc::fdopendir(file.as_raw_fd()) });
        let mut directory = opened.map(Directory).ok_or_else(io::Error::last_os_error)?;
        std::mem::forget(file);
        directory.seek(self.1);
        Ok(directory)
    }
}

/// Unlike a duplicate, this has a position of its own.
fn open_again(directory: RawFd) -> io::Result<OwnedFd> {
    // SAFETY: the name ends in a NUL, and nothing else owns the new descriptor.
    unsafe {
        let number = libc::openat(directory, c".".as_ptr(), libc::O_RDONLY | libc::O_DIRECTORY | libc::O_CLOEXEC);
        crate::errno::check(number).map(|_| OwnedFd::from_raw_fd(number))
    }
}

impl Drop for Directory {
    fn drop(&mut self) {
        // SAFETY: the directory is open, and nothing uses it afterwards.
        unsafe { libc::closedir(self.0.as_ptr()) };
    }
}

#[cfg(test)]
mod tests {
    use super::Directory;

    #[test]
    fn a_position_leads_back_to_its_name() {
        let empty = tempfile::tempdir().unwrap();
        let mut directory = Directory::open(&crate::c_string(empty.path().as_os_str().as_encoded_bytes())).unwrap();
        let first = directory.read().unwrap().to_vec();
        let (position, second) = (directory.tell(), directory.read().unwrap().to_vec());
        assert_eq!(directory.read(), None);
        directory.seek(position);
        assert_eq!(directory.read(), Some(&second[..]));
        directory.rewind();
        assert_eq!(directory.read(), Some(&first[..]));
    }
}

//! An open directory.

use std::ffi::CStr;
use std::io;
use std::ptr::NonNull;

pub struct Directory(Source);

enum Source {
    /// Invariant: the pointer came from `opendir` and is closed only by `Drop`.
    System(NonNull<libc::DIR>),
    /// Names that are packed in a frozen program, and how many have been read.
    Listed(Vec<Vec<u8>>, usize),
}

impl Directory {
    pub fn open(path: &CStr) -> io::Result<Directory> {
        // SAFETY: `path` ends in a NUL.
        let stream = NonNull::new(unsafe { libc::opendir(path.as_ptr()) }).ok_or_else(io::Error::last_os_error)?;
        Ok(Directory(Source::System(stream)))
    }

    pub fn listing(names: Vec<Vec<u8>>) -> Directory {
        Directory(Source::Listed(names, 0))
    }

    /// The next name, `.` and `..` included.
    pub fn read(&mut self) -> Option<&[u8]> {
        match &mut self.0 {
            // SAFETY: the entry stays valid until the next call on this directory, which the borrow rules out.
            Source::System(stream) => unsafe {
                let entry = NonNull::new(libc::readdir(stream.as_ptr()))?;
                Some(CStr::from_ptr((&raw const (*entry.as_ptr()).d_name).cast()).to_bytes())
            },
            Source::Listed(names, next) => names.get(*next).inspect(|_| *next += 1).map(Vec::as_slice),
        }
    }

    pub fn rewind(&mut self) {
        match &mut self.0 {
            // SAFETY: the directory is open.
            Source::System(stream) => unsafe { libc::rewinddir(stream.as_ptr()) },
            Source::Listed(_, next) => *next = 0,
        }
    }

    pub fn tell(&mut self) -> i64 {
        match self.0 {
            // SAFETY: the directory is open.
            Source::System(stream) => unsafe { libc::telldir(stream.as_ptr()) },
            Source::Listed(_, next) => next as i64,
        }
    }

    pub fn seek(&mut self, position: i64) {
        match &mut self.0 {
            // SAFETY: the directory is open, and the kernel checks the position.
            Source::System(stream) => unsafe { libc::seekdir(stream.as_ptr(), position) },
            Source::Listed(_, next) => *next = position as usize,
        }
    }

    /// -1 if there is none.
    pub fn descriptor(&self) -> i32 {
        // SAFETY: the directory is open.
        if let Source::System(stream) = self.0 { unsafe { libc::dirfd(stream.as_ptr()) } } else { -1 }
    }
}

impl Drop for Directory {
    fn drop(&mut self) {
        if let Source::System(stream) = self.0 {
            // SAFETY: the directory is open, and nothing uses it afterwards.
            unsafe { libc::closedir(stream.as_ptr()) };
        }
    }
}

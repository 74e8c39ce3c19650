//! An open directory.

use crate::{Holder, Packer, Unpacker, Walk};
use std::ffi::CStr;
use std::io;

pub struct Directory(Source);

enum Source {
    System(keshi_os::directory::Directory),
    /// Names that are packed in a frozen program, and how many have been read.
    Listed(Vec<Vec<u8>>, usize),
}

impl Directory {
    pub fn open(path: &CStr) -> io::Result<Directory> {
        Ok(Directory(Source::System(keshi_os::directory::Directory::open(path)?)))
    }

    pub fn listing(names: Vec<Vec<u8>>) -> Directory {
        Directory(Source::Listed(names, 0))
    }

    /// The next name, `.` and `..` included.
    pub fn read(&mut self) -> Option<&[u8]> {
        match &mut self.0 {
            Source::System(directory) => directory.read(),
            Source::Listed(names, next) => names.get(*next).inspect(|_| *next += 1).map(Vec::as_slice),
        }
    }

    pub fn rewind(&mut self) {
        match &mut self.0 {
            Source::System(directory) => directory.rewind(),
            Source::Listed(_, next) => *next = 0,
        }
    }

    pub fn tell(&mut self) -> i64 {
        match &self.0 {
            Source::System(directory) => directory.tell(),
            Source::Listed(_, next) => *next as i64,
        }
    }

    pub fn seek(&mut self, position: i64) {
        match &mut self.0 {
            Source::System(directory) => directory.seek(position),
            Source::Listed(_, next) => *next = position as usize,
        }
    }

    /// The `DIR *`, if there is one.
    pub fn address(&self) -> Option<*mut std::ffi::c_void> {
        if let Source::System(directory) = &self.0 { Some(directory.address()) } else { None }
    }

    /// -1 if there is none.
    pub fn descriptor(&self) -> i32 {
        if let Source::System(directory) = &self.0 { directory.descriptor() } else { -1 }
    }
}

/// Each thread goes on from the same place by itself.
impl Holder for Directory {
    fn visit(&self, _: &mut Walk) {}

    fn pack_into(&self, packer: &mut Packer) {
        let (listed, bookmark) = match &self.0 {
            Source::System(directory) => (None, directory.bookmark().ok()),
            Source::Listed(names, next) => (Some((names.clone(), *next)), None),
        };
        packer.plain(listed);
        packer.plain(bookmark);
    }

    fn unpack_from(unpacker: &mut Unpacker) -> Option<Self> {
        let (listed, bookmark) =
            (unpacker.plain::<Option<_>>()?, unpacker.shared::<Option<keshi_os::directory::Bookmark>>()?);
        Some(Directory(match listed {
            Some((names, next)) => Source::Listed(names, next),
            None => Source::System(Option::as_ref(&bookmark)?.open().ok()?),
        }))
    }
}

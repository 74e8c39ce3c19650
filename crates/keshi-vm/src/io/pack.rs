//! The files that a frozen program carries.

use crate::base::Vm;
use keshi_os::errno;
use keshi_os::status::{S_IFDIR, S_IFREG, Status};
use keshi_runtime::io::Descriptor;
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};
use std::rc::Rc;

enum Contents {
    File(Rc<Vec<u8>>),
    Directory(BTreeSet<Vec<u8>>),
}

pub struct Packed {
    contents: Contents,
    /// Data is always read from here. A module's file is seen only where the disk has none, so that a frozen tool can
    /// still work on a newer copy of it.
    is_data: bool,
}

#[derive(Default)]
pub struct Pack {
    entries: BTreeMap<PathBuf, Packed>,
    /// The directories that `@INC` had when the program was frozen. `require` looks for them only in here.
    pub(crate) sealed: Vec<Vec<u8>>,
}

/// Resolves `.` and `..` by the names alone, since the directories may not exist.
fn normalized(path: &Path) -> PathBuf {
    let mut result = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if result.file_name().is_some() => _ = result.pop(),
            other => result.push(other),
        }
    }
    result
}

impl Pack {
    /// Adds a file, and the `levels` directories above it.
    fn add(&mut self, path: &Path, levels: usize, file: Packed) {
        let path = normalized(path);
        for child in path.ancestors().take(levels) {
            let Some((parent, name)) = child.parent().zip(child.file_name()) else { break };
            let empty = || Packed { contents: Contents::Directory(BTreeSet::new()), is_data: false };
            if let Contents::Directory(names) = &mut self.entries.entry(parent.into()).or_insert_with(empty).contents {
                names.insert(name.as_bytes().into());
            }
        }
        self.entries.insert(path, file);
    }

    pub fn add_module(&mut self, directory: &Path, name: &Path, text: Vec<u8>) {
        if !self.entries.contains_key(&normalized(&directory.join(name))) {
            let file = Packed { contents: Contents::File(text.into()), is_data: false };
            self.add(&directory.join(name), name.components().count(), file);
        }
    }

    /// The file can then be reached by this path, and by its absolute one.
    pub fn add_data(&mut self, path: &Path, contents: Vec<u8>) {
        let contents = Rc::new(contents);
        for path in [std::path::absolute(path), path.canonicalize(), Ok(path.into())].into_iter().flatten() {
            self.add(&path, usize::MAX, Packed { contents: Contents::File(contents.clone()), is_data: true });
        }
    }

    fn entry(&self, path: &[u8]) -> Option<&Packed> {
        self.entries.get(&normalized(Path::new(OsStr::from_bytes(path)))).filter(|_| !path.is_empty())
    }

    pub(crate) fn has(&self, path: &[u8]) -> bool {
        self.entry(path).is_some()
    }

    /// The text of a file in one of the sealed directories.
    pub(crate) fn module(&self, path: &[u8]) -> Option<&[u8]> {
        self.entry(path)?.bytes()
    }

    /// What stands in for the path, if anything does.
    pub(crate) fn find(&self, path: &[u8]) -> Option<&Packed> {
        self.entry(path).filter(|packed| packed.is_data || !Path::new(OsStr::from_bytes(path)).exists())
    }
}

impl Packed {
    pub(crate) fn bytes(&self) -> Option<&[u8]> {
        if let Contents::File(bytes) = &self.contents { Some(bytes) } else { None }
    }

    pub fn names(&self) -> Option<Vec<Vec<u8>>> {
        let Contents::Directory(names) = &self.contents else { return None };
        Some([b".".into(), b"..".into()].into_iter().chain(names.iter().cloned()).collect())
    }

    pub(crate) fn open(&self) -> io::Result<Descriptor> {
        Descriptor::holding(self.bytes().ok_or_else(|| errno::error(errno::EISDIR))?)
    }

    pub fn status(&self) -> Status {
        Status {
            mode: if self.bytes().is_some() { S_IFREG | 0o444 } else { S_IFDIR | 0o555 },
            size: self.bytes().map_or(0, <[u8]>::len) as i64,
            links: 1,
            inode: std::ptr::from_ref(self) as u64,
            ..Status::default()
        }
    }
}

impl Vm {
    pub(crate) fn use_pack(&mut self, pack: Pack) {
        self.files.pack = Some(pack);
    }

    pub(crate) fn pack(&self) -> Option<&Pack> {
        self.files.pack.as_ref()
    }

    pub fn packed(&self, path: &[u8]) -> Option<&Packed> {
        self.files.pack.as_ref()?.find(path)
    }
}

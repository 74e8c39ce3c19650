//! The files that a frozen program carries.

use keshi_os::errno;
use keshi_os::status::{S_IFDIR, S_IFREG, Status};
use keshi_runtime::io::Descriptor;
use keshi_runtime::{HashMap, HashSet};
use keshi_syntax::transcript::Transcript;
use sha2::{Digest, Sha256};
use std::collections::BTreeSet;
use std::ffi::OsString;
use std::hash::BuildHasher;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};

#[derive(Clone)]
enum Contents {
    /// With its digest.
    File(&'static [u8], [u8; 32]),
    Directory(BTreeSet<Vec<u8>>),
}

#[derive(Clone)]
pub struct Packed {
    contents: Contents,
    /// What the user has named is always read from here. Anything else is seen only where the disk has nothing, so that a
    /// frozen tool can still work on a newer copy of it.
    pub hides_disk: bool,
    /// For a shared object, the libraries that must be loaded before it, in order.
    pub needs: Vec<&'static [u8]>,
    /// It is the main program's text.
    pub(super) is_program: bool,
}

#[derive(Default)]
pub struct Pack {
    pub(super) entries: HashMap<PathBuf, Packed>,
    /// The last part of each of those paths.
    pub(super) names: HashSet<OsString>,
    /// The directories that `@INC` began with. `require` looks for them only in here.
    pub sealed: Vec<Vec<u8>>,
    /// By the name that `require` takes, the path of each module from a directory that the program itself adds. It is
    /// found wherever that directory may now be.
    pub own_modules: HashMap<Vec<u8>, PathBuf>,
    /// Where the program's source was, as it was named and with links followed.
    pub homes: Vec<PathBuf>,
    /// By the names that their trees give, the files that need not be parsed again. No thread but the first may use them.
    pub transcripts: HashMap<Vec<u8>, Transcript>,
    pub(super) program: Option<Packed>,
    /// The hashes of the paths of what the packed modules had near them, and have no longer.
    left_out: HashSet<u64>,
}

/// Resolves `.` and `..` by the names alone, since the directories may not exist.
pub fn normalized(path: &Path) -> PathBuf {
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
    pub fn add(&mut self, path: &Path, levels: usize, file: Packed) {
        let path = normalized(path);
        for child in path.ancestors().take(levels) {
            let Some((parent, name)) = child.parent().zip(child.file_name()) else { break };
            let empty = || Packed::of(Contents::Directory(BTreeSet::new()));
            if let Contents::Directory(names) = &mut self.entries.entry(parent.into()).or_insert_with(empty).contents {
                names.insert(name.as_bytes().into());
            }
            self.names.extend(parent.file_name().map(Into::into));
        }
        self.names.extend(path.file_name().map(Into::into));
        self.entries.insert(path, file);
    }

    pub fn set_program(&mut self, text: &'static [u8]) {
        self.program = Some(Packed { is_program: true, ..Packed::file(text) });
    }

    /// Notes a file that is not packed, or a directory of which some entries are not.
    pub fn leave_out(&mut self, path: &Path) {
        self.left_out.insert(self.left_out.hasher().hash_one(normalized(path)));
    }

    pub(super) fn has_left_out(&self, path: &Path) -> bool {
        self.left_out.contains(&self.left_out.hasher().hash_one(normalized(path)))
    }
}

impl Packed {
    fn of(contents: Contents) -> Packed {
        Packed { contents, hides_disk: false, needs: Vec::new(), is_program: false }
    }

    pub fn file(bytes: &'static [u8]) -> Packed {
        Packed::of(Contents::File(bytes, Sha256::digest(bytes).into()))
    }

    pub fn bytes(&self) -> Option<&'static [u8]> {
        if let Contents::File(bytes, _) = self.contents { Some(bytes) } else { None }
    }

    pub(crate) fn digest(&self) -> Option<&[u8; 32]> {
        if let Contents::File(_, digest) = &self.contents { Some(digest) } else { None }
    }

    pub fn names(&self) -> Option<Vec<Vec<u8>>> {
        let Contents::Directory(names) = &self.contents else { return None };
        Some([b".".into(), b"..".into()].into_iter().chain(names.iter().cloned()).collect())
    }

    pub(crate) fn open(&self) -> io::Result<Descriptor> {
        let file = Descriptor::holding(self.bytes().ok_or_else(|| errno::error(errno::EISDIR))?)?;
        file.is_program.set(self.is_program);
        Ok(file)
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

//! How a frozen program finds its packed files, from wherever it is now.

use super::pack::{Pack, Packed, normalized};
use crate::base::{Result, Visit, Vm};
use keshi_os::file::O_RDONLY;
use keshi_runtime::Str;
use keshi_runtime::io::{Descriptor, Directory};
use std::ffi::{CStr, OsStr};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

/// A pack, in one process.
#[derive(Clone)]
pub struct Mount {
    pub pack: &'static Pack,
    /// The path by which the executable was started.
    pub name: PathBuf,
    /// The same, absolute and with links followed.
    pub executable: PathBuf,
    /// False if the executable has been started as a plain Perl, for which no directory is sealed.
    pub runs_program: bool,
}

/// A mount on its way to another thread.
#[derive(Clone)]
pub(super) struct Visitor(pub Box<Mount>);

// SAFETY: all of a pack is plain data that never changes, except its transcripts, which only the first thread looks at.
unsafe impl Send for Visitor {}
// SAFETY: as above.
unsafe impl Sync for Visitor {}

fn path_of(bytes: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(bytes))
}

/// A spelling of a path that leads to the same file, and that tidying without the disk leaves as it is.
fn detour(path: &Path) -> Option<PathBuf> {
    let directory = path.parent()?;
    let back = Path::new("..").join(directory.file_name().unwrap_or_default());
    Some(directory.join(&back).join(&back).join(path.file_name()?))
}

impl Mount {
    /// `$^X`. Started by this name, the executable is a plain Perl.
    pub fn interpreter(&self) -> Str {
        Str::from_bytes(detour(&self.executable).unwrap_or_default().as_os_str().as_bytes())
    }

    pub fn is_interpreter(name: &Path) -> bool {
        let directory = name.parent().filter(|_| name.is_absolute());
        let ups = directory.map(|it| it.components().rev().take(4).filter(|part| part.as_os_str() == "..").count());
        let plain = || name.components().filter(|part| part.as_os_str() != "..").count() == 2;
        ups == Some(2) && (plain() || detour(&normalized(name)).is_some_and(|spelled| spelled == name))
    }

    /// Whether the path leads to the executable.
    pub fn is_executable(&self, path: &[u8]) -> bool {
        let identity = |path: &Path| path.metadata().ok().map(|file| (file.dev(), file.ino()));
        [&self.name, &self.executable].iter().any(|own| own.file_name() == path_of(path).file_name())
            && identity(path_of(path)).is_some_and(|found| Some(found) == identity(&self.executable))
    }

    pub(crate) fn is_sealed(&self, directory: &[u8]) -> bool {
        self.runs_program && self.pack.sealed.iter().any(|sealed| sealed == directory)
    }

    /// The entry for a path, and its own path. What was beside the source, or beside its directory, is now beside the
    /// executable too.
    fn entry(&self, path: &[u8]) -> Option<(&'static PathBuf, &'static Packed)> {
        let (path, entries) = (normalized(path_of(path)), &self.pack.entries);
        if !self.pack.names.contains(path.file_name()?) {
            return None;
        }
        entries.get_key_value(&path).or_else(|| {
            let here = std::env::current_dir().unwrap_or_default();
            let (path, name) = (normalized(&here.join(path)), normalized(&here.join(&self.name)));
            let moved = |levels: usize, now: &Path| {
                let rest = path.strip_prefix(now.ancestors().nth(levels + 1)?).ok()?;
                self.pack.homes.iter().find_map(|home| entries.get_key_value(&home.ancestors().nth(levels)?.join(rest)))
            };
            let near = (0..2).find_map(|levels| moved(levels, &self.executable).or_else(|| moved(levels, &name)));
            near.or_else(|| entries.get_key_value(path.strip_prefix(&here).ok()?))
        })
    }

    /// The path that a file had when it was packed, and its text, whatever the disk has.
    pub(crate) fn module(&self, path: &[u8]) -> Option<(&'static Path, &'static [u8])> {
        self.entry(path).and_then(|(path, packed)| Some((&**path, packed.bytes()?)))
    }

    /// What stands in for the path, if anything does.
    pub fn find(&self, path: &[u8]) -> Option<&'static Packed> {
        self.entry(path).map(|entry| entry.1).filter(|packed| packed.hides_disk || !path_of(path).exists())
    }

    /// The same for reading, to which the executable is the program's source.
    pub fn contents(&self, path: &[u8]) -> Option<&'static Packed> {
        if self.is_executable(path) { self.pack.program.as_ref() } else { self.find(path) }
    }

    pub(crate) fn has_left_out(&self, path: &[u8]) -> bool {
        self.pack.has_left_out(path_of(path))
    }
}

impl Vm {
    /// Makes this the interpreter of a frozen program.
    pub fn mount(&mut self, mount: Mount) {
        self.glob("\x18").scalar().replace(self.tainted(mount.interpreter().into()));
        self.options.own_name = mount.runs_program.then(|| Str::from_bytes(mount.name.as_os_str().as_bytes()));
        self.files.mount = Some(Box::new(mount));
    }

    pub fn pack(&self) -> Option<&Mount> {
        self.files.mount.as_deref()
    }

    /// What stands in for a path that is about to be examined. It dies if that is data which was left behind.
    #[inline]
    pub fn packed(&mut self, path: &[u8]) -> Result<Option<&'static Packed>> {
        self.note_visit(Visit::Read, path);
        let Some(mount) = self.pack() else { return Ok(None) };
        match mount.find(path) {
            None => self.refuse_left_out(path).map(|()| None),
            found => Ok(found),
        }
    }

    /// The same, for one that is about to be read.
    pub fn packed_contents(&mut self, path: &[u8]) -> Result<Option<&'static Packed>> {
        self.pack().and_then(|mount| mount.contents(path)).map_or_else(|| self.packed(path), |found| Ok(Some(found)))
    }

    fn refuse_left_out(&mut self, path: &[u8]) -> Result<()> {
        if self.pack().is_some_and(|mount| mount.has_left_out(path)) && !path_of(path).exists() {
            return Err(self.left_out_error(path));
        }
        Ok(())
    }

    pub(crate) fn left_out_error(&mut self, path: &[u8]) -> Box<crate::base::Unwind> {
        let name = String::from_utf8_lossy(path);
        self.error(format!(
            "{name} was not packed with this program (freeze it with --trace, or with --include-file {name})"
        ))
    }

    /// A file's bytes, for native code that has no use for a handle.
    pub fn read_whole_file(&mut self, path: &[u8]) -> Result<std::io::Result<std::borrow::Cow<'static, [u8]>>> {
        Ok(match self.packed(path)?.and_then(Packed::bytes) {
            Some(bytes) => Ok(bytes.into()),
            None => std::fs::read(path_of(path)).map(Into::into),
        })
    }

    /// `None`, with `$!` set, if it cannot be opened.
    pub fn open_directory(&mut self, path: &CStr) -> Result<Option<Directory>> {
        if self.recorder.is_some() {
            self.record_directory(path.to_bytes());
        }
        self.note_visit(Visit::Listed, path.to_bytes());
        let names = self.packed(path.to_bytes())?.and_then(Packed::names);
        if names.is_some() {
            self.refuse_left_out(path.to_bytes())?;
        }
        Ok(self.outcome(names.map_or_else(|| Directory::open(path), |names| Ok(Directory::listing(names)))))
    }

    /// The descriptor that `flock` is to lock for a file. Each run has its own copy of the source, so a program that
    /// locks that, to be the only one running, locks the executable.
    pub fn descriptor_to_lock(&mut self, file: &Descriptor) -> i32 {
        let Some(mount) = self.pack().filter(|_| file.is_program.get()) else { return file.number() };
        let path = keshi_os::c_string(mount.executable.as_os_str().as_bytes());
        if file.locked_file.get().is_none()
            && let Ok(executable) = Descriptor::open(&path, O_RDONLY, 0)
        {
            file.locked_file.get_or_init(|| Box::new(executable));
        }
        file.locked_file.get().map_or(-1, |executable| executable.number())
    }
}

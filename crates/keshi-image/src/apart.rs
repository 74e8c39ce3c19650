//! Running a part of the build in a process of its own, which a program's compile phase may do anything to.
//!
//! It reports through a journal: a file to which it, and any process that it forks, appends records.

use keshi_vm::Visit;
use std::ffi::OsStr;
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// These five have a path as the program gave it, the same as an absolute one, and perhaps the name of a module.
    Loaded,
    Read,
    Listed,
    Written,
    Linked,
    /// An entry of `@INC` at the end of the compile phase.
    Directory,
    /// Its name, its place, and what a run does with it.
    Input,
    Note,
    Obstacle,
    /// What the arena holds, the address of its root, and whatever else the part has to say.
    Built,
}

const KINDS: [Kind; 10] = {
    use Kind::*;
    [Loaded, Read, Listed, Written, Linked, Directory, Input, Note, Obstacle, Built]
};

pub struct Record {
    pub kind: Kind,
    pub fields: Vec<Vec<u8>>,
}

impl Record {
    pub fn text(&self, index: usize) -> String {
        String::from_utf8_lossy(&self.fields[index]).into()
    }

    pub fn path(&self, index: usize) -> &Path {
        Path::new(OsStr::from_bytes(&self.fields[index]))
    }

    pub fn number(&self, index: usize) -> usize {
        usize::from_ne_bytes(self.fields[index][..].try_into().unwrap_or_default())
    }
}

pub struct Report {
    /// As a shell would give it.
    pub status: i32,
    pub records: Vec<Record>,
}

impl Report {
    pub fn all(&self, kind: Kind) -> impl Iterator<Item = &Record> {
        self.records.iter().filter(move |record| record.kind == kind)
    }

    pub fn take(&mut self, kind: Kind) -> Option<Record> {
        self.records.iter().position(|record| record.kind == kind).map(|index| self.records.remove(index))
    }
}

/// It is opened for each record, since the program may close any descriptor.
static JOURNAL: OnceLock<PathBuf> = OnceLock::new();

pub fn write(kind: Kind, fields: &[&[u8]]) {
    let mut record = vec![kind as u8, fields.len() as u8];
    for field in fields {
        record.extend(field.len().to_ne_bytes());
        record.extend(*field);
    }
    let file = JOURNAL.get().map(|path| std::fs::OpenOptions::new().append(true).open(path));
    if let Some(Err(error)) = file.map(|file| file?.write_all(&record)) {
        eprintln!("Can't write to the builder's journal: {error}.");
        keshi_os::process::exit_at_once(2);
    }
}

pub fn note_visit(visit: Visit<'_>, path: &[u8]) {
    let (kind, name) = match visit {
        Visit::Loaded(name) => (Kind::Loaded, name),
        Visit::Read => (Kind::Read, &[][..]),
        Visit::Listed => (Kind::Listed, &[][..]),
        Visit::Written => (Kind::Written, &[][..]),
        Visit::Linked => (Kind::Linked, &[][..]),
    };
    let absolute = std::path::absolute(OsStr::from_bytes(path)).unwrap_or_default();
    write(kind, &[path, absolute.as_os_str().as_bytes(), name]);
}

fn next_record(rest: &mut &[u8]) -> Option<Record> {
    let &[kind, count] = rest.split_off(..2)? else { return None };
    let mut field = || {
        let length = usize::from_ne_bytes(rest.split_off(..size_of::<usize>())?.try_into().ok()?);
        rest.split_off(..length).map(Vec::from)
    };
    Some(Record { kind: *KINDS.get(usize::from(kind))?, fields: (0..count).map(|_| field()).collect::<Option<_>>()? })
}

/// Runs `work`, which gives an exit status, in a child.
pub fn run(work: impl FnOnce() -> i32) -> io::Result<Report> {
    use keshi_os::process::{WEXITSTATUS, WIFEXITED, WTERMSIG, exit_at_once, fork, wait};
    let journal = tempfile::NamedTempFile::new()?.into_temp_path();
    let path = std::path::absolute(&journal)?;
    let child = fork()?;
    if child == 0 {
        JOURNAL.get_or_init(|| path);
        exit_at_once(std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)).unwrap_or(2));
    }
    let (_, status) = wait(child, 0)?;
    let bytes = std::fs::read(&journal)?;
    let mut rest = &bytes[..];
    let records = std::iter::from_fn(|| next_record(&mut rest)).collect();
    Ok(Report { status: if WIFEXITED(status) { WEXITSTATUS(status) } else { 128 + WTERMSIG(status) }, records })
}

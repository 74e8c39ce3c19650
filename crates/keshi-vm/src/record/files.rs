//! The files that a compile phase reads. A run checks a digest of each, and so need not repeat the reading.

use super::functions::Contact;
use super::{Question, Topic, peek};
use crate::base::{Builtin, Result, Vm};
use keshi_os::file::{O_ACCMODE, O_CREAT, O_RDONLY, O_TRUNC};
use keshi_runtime::io::Descriptor;
use keshi_runtime::{Str, Value};
use sha2::{Digest, Sha256};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

fn path_of(text: &Str) -> &Path {
    Path::new(OsStr::from_bytes(text.bytes()))
}

/// The digest of a file's contents, or undef. It is false for a device or a pipe, which reading would change.
fn contents(vm: &mut Vm, arguments: &[Value]) -> Result<Value> {
    let path = arguments[0].plain_str();
    if let Some(digest) = vm.packed_contents(path.bytes())?.and_then(|packed| packed.digest()) {
        return Ok(digest[..].into());
    }
    if path_of(&path).metadata().is_ok_and(|status| !status.is_file()) {
        return Ok(Value::False);
    }
    let digest = std::fs::File::open(path_of(&path)).and_then(|mut file| {
        let (mut digest, mut block) = (Sha256::new(), vec![0; 16 << 10]);
        while let count @ 1.. = std::io::Read::read(&mut file, &mut block)? {
            digest.update(&block[..count]);
        }
        Ok(digest.finalize())
    });
    Ok(vm.outcome(digest).map(|digest| Value::from(&digest[..])).into())
}

/// The names in a directory, or undef.
fn listing(vm: &mut Vm, arguments: &[Value]) -> Result<Value> {
    let path = keshi_os::c_string(arguments[0].plain_str().bytes());
    let Some(mut directory) = vm.open_directory(&path)? else { return Ok(Value::Undef) };
    let mut names: Vec<_> = std::iter::from_fn(|| directory.read().map(<[u8]>::to_vec)).collect();
    names.sort();
    Ok(names.join(&b'/')[..].into())
}

/// Whether a directory on the disk has a module that the frozen program would load in place of its own.
fn has_other_module(vm: &mut Vm, arguments: &[Value]) -> Result<Value> {
    let [directory, name] = [&arguments[0], &arguments[1]].map(Value::plain_str);
    let path = path_of(&directory).join(path_of(&name));
    let is_elsewhere = vm
        .pack()
        .is_some_and(|pack| !pack.is_sealed(directory.bytes()) && pack.module(path.as_os_str().as_bytes()).is_none());
    Ok((is_elsewhere && path.is_file()).into())
}

fn is_free(vm: &mut Vm, arguments: &[Value]) -> Result<Value> {
    // While it is recorded, the number is the handle's own.
    Ok((vm.pack().is_none() || Descriptor::duplicate(arguments[0].plain_number().to_int() as i32).is_err()).into())
}

impl Vm {
    /// Runs a function that opens a path, and lets that be an input.
    pub(super) fn with_path(
        &mut self,
        function: Builtin,
        arguments: &mut [Value],
        open: impl FnOnce(&mut Vm, &[Value]) -> Result<Value>,
    ) -> Result<Value> {
        let is_plain_mode =
            |mode: &Value| mode.as_str().is_some_and(|mode| !mode.bytes().iter().any(|it| b"&|".contains(it)));
        let path = match arguments {
            [_, mode, path] if function == Builtin::Open && is_plain_mode(mode) => Some(path),
            [_, path, ..] if function != Builtin::Open => Some(path),
            _ => None,
        };
        let input = path.filter(|path| path.read().as_input().is_some()).map(|path| {
            let input = path.read();
            *path = peek(&input);
            input
        });
        let outer = self.recording().map(|recorder| std::mem::replace(&mut recorder.opening, input));
        let result = open(self, arguments);
        // If it is still there, the path has gone some other way.
        let left =
            self.recording().zip(outer).and_then(|(recorder, outer)| std::mem::replace(&mut recorder.opening, outer));
        left.as_ref().map(Value::plain_str);
        result
    }

    /// The input that this path came from, or the path itself.
    fn opened_path(&mut self, path: &[u8]) -> Value {
        let is_this = |input: &mut Value| peek(input).plain_str().bytes() == path;
        self.recording().and_then(|recorder| recorder.opening.take_if(is_this)).unwrap_or_else(|| path.into())
    }

    /// Hears that a file is about to be opened with these flags.
    #[cold]
    pub(crate) fn record_file(&mut self, path: &[u8], flags: i32) -> Result<()> {
        let (name, file) = (String::from_utf8_lossy(path), Path::new(OsStr::from_bytes(path)));
        if flags & O_ACCMODE != O_RDONLY || flags & (O_CREAT | O_TRUNC) != 0 {
            return self.note_obstacle(&format!("opens {name} for writing"));
        } else if file.metadata().is_ok_and(|status| !status.is_file() && !status.is_dir()) {
            return self.note_obstacle(&format!("opens {name}, which is not a plain file,"));
        }
        let path = self.opened_path(path);
        self.guard(contents, &[path], Question::about(Topic::Other, format!("the file {name}")));
        Ok(())
    }

    #[cold]
    pub(crate) fn record_directory(&mut self, path: &[u8]) {
        let question = Question::about(Topic::Other, format!("the directory {}", String::from_utf8_lossy(path)));
        let path = self.opened_path(path);
        self.guard(listing, &[path], question);
    }

    /// Hears that `require` is about to look for a name in an entry of `@INC`. Returns that entry, as a plain value if it
    /// is an input: the program's modules are packed wherever its directories may be.
    #[cold]
    pub(crate) fn record_search(&mut self, entry: Value, name: &Str) -> Value {
        let is_added = |recorder: &mut super::Recorder| entry.as_str().is_some_and(|it| !recorder.library.contains(it));
        if entry.as_input().is_some() || self.recording().is_some_and(is_added) {
            let question = Question::about(Topic::Other, format!("the library {}", peek(&entry).plain_str()));
            self.guard(has_other_module, &[entry.clone(), name.clone().into()], question);
        }
        peek(&entry)
    }

    /// Hears that the program is asking for a handle's descriptor.
    pub(super) fn note_descriptor(&mut self, handle: &Value) {
        if let Some(file) =
            self.as_handle(handle).and_then(|target| target.descriptor()).filter(|file| file.number() > 2)
        {
            self.guard(is_free, &[file.number().into()], Question::unnamed());
        }
    }

    /// What `stat`, or the test of this letter, is for a subject.
    pub(super) fn file_contact(&mut self, letter: Option<u8>, subject: &mut Value) -> Result<Contact> {
        *subject = self.fetch(subject)?;
        if letter.is_some() && self.is_overloaded(subject) && self.overload_method(subject, "-X")?.is_some() {
            return Ok(Contact::None);
        }
        let Some(target) = self.as_handle(subject).filter(|target| target.name() != "_") else {
            return Ok(Contact::Question);
        };
        let Some(file) = target.descriptor() else {
            return Ok(if target.any_descriptor().is_none() { Contact::None } else { Contact::Setup });
        };
        let is_pristine = file.standard() == Some(file.number()) && !matches!(letter, Some(b'T' | b'B'));
        let own = self.glob(["stdin", "stdout", "stderr"].get(file.number() as usize).unwrap_or(&"stdin"));
        Ok(match letter {
            _ if is_pristine && own.io() == target.io => {
                *subject = Value::Glob(own);
                Contact::Question
            }
            // The digest of the file covers these.
            Some(letter) if file.standard().is_none() && b"efdlpSbctszTB".contains(&letter) => Contact::None,
            _ => Contact::Setup,
        })
    }
}

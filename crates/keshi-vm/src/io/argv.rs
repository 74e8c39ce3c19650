//! `<>`: the files of `@ARGV` as one stream, edited in place if `$^I` is set.

use super::{Target, error_text};
use crate::{Category, Result, Vm};
use keshi_runtime::io::{Access, Descriptor, Stream};
use keshi_runtime::{Glob, Io, Ptr, Str, Value};
use std::ffi::OsStr;
use std::fs;
use std::os::fd::IntoRawFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::rc::Rc;

/// A file's new contents, which replace it only once they are complete.
pub(super) struct Edit {
    original: PathBuf,
    work: PathBuf,
    backup: Option<PathBuf>,
    selected: Ptr<Glob>,
    /// `ARGV` and `ARGVOUT`. After `local`, others can start an edit of their own.
    input: Ptr<Io>,
    output: Ptr<Io>,
    /// A forked child must leave the files alone.
    process: u32,
}

pub(super) fn is_argv(glob: &Glob) -> bool {
    glob.name.bytes() == b"ARGV" && glob.package.bytes() == b"main"
}

impl Vm {
    /// Opens `ARGV` on the next file that can be read; false if there is none.
    #[cold]
    pub(super) fn open_next_file(&mut self, target: &mut Target, literally: bool) -> Result<bool> {
        let Some(glob) = target.glob.clone() else { return Ok(false) };
        let (io, names) = (self.glob_io(&glob), glob.array());
        target.io = Some(io.clone());
        self.finish_edits(&io, true)?;
        let suffix = self.glob("\t").scalar().get();
        let is_starting = !std::mem::replace(&mut io.handle.borrow_mut().argv_started, true) && !target.is_open();
        if is_starting {
            io.handle.borrow_mut().line_number = 0;
            if self.array_len(&names)? == 0 {
                if suffix.is_defined() {
                    self.emit_warning("-i used with no filenames on the command line, reading from STDIN.\n".into())?;
                }
                self.set_scalar(&glob.scalar(), "-".into())?;
                return Ok(self.open_glob(&glob, &["-".into()])?.plain_truth());
            }
        }
        while self.array_len(&names)? > 0 {
            let name = self.array_remove(&names, true)?;
            let text = self.to_str(&name)?;
            self.set_scalar(&glob.scalar(), name)?;
            let arguments = ["<".into(), text.clone().into()];
            let signs = text.bytes().iter().filter(|byte| !byte.is_ascii_whitespace());
            if !literally && !suffix.is_defined() && [b"|-", b"-|"].iter().any(|fork| signs.clone().eq(*fork)) {
                self.warn_by_default(Category::Inplace, format!("Forked open '{text}' not meaningful in <>"))?;
            } else if !self.open_glob(&glob, &arguments[!(literally || suffix.is_defined()) as usize..])?.plain_truth()
            {
                self.warn_by_default(Category::Inplace, format!("Can't open {text}: {}", error_text(self.errno())))?;
            } else if !suffix.is_defined() || self.start_edit(&io, &text, &suffix.plain_str())? {
                return Ok(true);
            }
        }
        let mut handle = io.handle.borrow_mut();
        (handle.stream, handle.argv_started) = (None, false);
        Ok(false)
    }

    fn start_edit(&mut self, input: &Ptr<Io>, name: &Str, suffix: &Str) -> Result<bool> {
        let path = |bytes: &[u8]| PathBuf::from(OsStr::from_bytes(bytes));
        let Some(status) = fs::metadata(path(name.bytes())).ok().filter(fs::Metadata::is_file) else {
            let message = format!("Can't do inplace edit: {name} is not a regular file");
            return self.warn_by_default(Category::Inplace, message).map(|()| false);
        };
        let backup = match suffix.bytes() {
            b"" | b"*" => None,
            pattern if pattern.contains(&b'*') => {
                Some(pattern.split(|&byte| byte == b'*').collect::<Vec<_>>().join(name.bytes()))
            }
            suffix => Some([name.bytes(), suffix].concat()),
        };
        // The program may change directory before the edit ends.
        let absolute = |bytes: &[u8]| std::path::absolute(path(bytes)).unwrap_or_else(|_| path(bytes));
        let (original, process) = (absolute(name.bytes()), std::process::id());
        let work = original.with_file_name(format!(".keshi-edit-{process}-{}", status.ino()));
        let Some(file) = self.outcome(fs::File::create_new(&work)) else {
            let message = format!("Cannot make temp name: {}", error_text(self.errno()));
            return self.warn_by_default(Category::Inplace, message).map(|()| false);
        };
        // Only root may give a file away, so the owner is kept where possible.
        drop(std::os::unix::fs::fchown(&file, Some(status.uid()), Some(status.gid())));
        drop(file.set_permissions(status.permissions()));
        let output = self.glob("ARGVOUT");
        let stream = Stream::on_descriptor(Rc::new(Descriptor::new(file.into_raw_fd())), Access::WRITE);
        let Some(stream) = self.with_default_layers(stream)? else { return Ok(false) };
        let io = self.glob_io(&output);
        self.attach(&io, stream);
        let selected = std::mem::replace(&mut self.files.selected, output);
        let (backup, input) = (backup.map(|name| absolute(&name)), input.clone());
        self.files.edits.push(Edit { original, work, backup, selected, input, output: io, process });
        Ok(true)
    }

    /// Ends the edit that reads or writes `handle`, if there is one, and any that began inside it.
    pub(super) fn finish_edits(&mut self, handle: &Ptr<Io>, keep: bool) -> Result<bool> {
        let Some(first) = self.files.edits.iter().position(|edit| edit.input == *handle || edit.output == *handle)
        else {
            return Ok(false);
        };
        self.files
            .edits
            .split_off(first)
            .into_iter()
            .rev()
            .try_for_each(|edit| self.finish_edit(edit, keep))
            .map(|()| true)
    }

    /// Replaces the file being edited or, without `keep`, throws the new contents away.
    pub(super) fn finish_edit(&mut self, edit: Edit, keep: bool) -> Result<()> {
        if edit.process != std::process::id() {
            return Ok(());
        }
        self.files.selected = edit.selected;
        let stream = edit.output.handle.borrow_mut().stream.take();
        let mut result = stream.map_or(Ok(()), |mut stream| stream.close());
        if keep {
            result = result
                .and_then(|()| edit.backup.map_or(Ok(()), |backup| fs::rename(&edit.original, backup)))
                .and_then(|()| fs::rename(&edit.work, &edit.original));
        }
        drop(fs::remove_file(&edit.work));
        if self.outcome(result).is_some() || !keep {
            return Ok(());
        }
        let name: Value = edit.original.as_os_str().as_bytes().into();
        Err(self.error(format!("Cannot complete in-place edit of {}: {}", name.plain_str(), error_text(self.errno()))))
    }
}

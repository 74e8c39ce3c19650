//! `<>`: the files of `@ARGV` as one stream, edited in place if `$^I` is set.

use super::{Target, error_text};
use crate::base::{Category, Result, Vm};
use keshi_runtime::io::{Access, Replacement, Stream};
use keshi_runtime::{Glob, Io, Str};
use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::rc::Rc;

/// How the words of `@ARGV` are opened.
#[derive(Clone, Copy, PartialEq)]
pub enum ArgvWords {
    /// As `<>` has them, so that one can be a command or `-`.
    Magic,
    /// As `<<>>` has them.
    FileNames,
}

pub(super) fn is_argv(glob: &Glob) -> bool {
    glob.name.bytes() == b"ARGV" && glob.package.bytes() == b"main"
}

impl Vm {
    /// Opens `ARGV` on the next file that can be read; false if there is none.
    #[cold]
    pub fn open_next_file(&mut self, target: &mut Target, words: ArgvWords) -> Result<bool> {
        let Some(glob) = target.glob.clone() else { return Ok(false) };
        self.note_obstacle("reads from <>")?;
        let literally = words == ArgvWords::FileNames;
        let (io, names) = (self.glob_io(&glob), glob.array());
        target.io = Some(io.clone());
        let suffix = self.glob("\t").scalar().get();
        if let Some(output) = self.glob("ARGVOUT").io().filter(|_| suffix.is_defined())
            && let Some(Err(problem)) = self.finish_edit(&output)?
        {
            return Err(self.error(problem));
        }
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
            if suffix.is_defined() {
                self.files.selected_before_edits.push(self.files.selected.clone());
            }
        }
        while self.array_len(&names)? > 0 {
            let name = self.array_shift(&names)?;
            let text = self.to_str(&name)?;
            self.set_scalar(&glob.scalar(), name)?;
            let arguments = ["<".into(), text.clone().into()];
            let signs = text.bytes().iter().filter(|byte| !byte.is_ascii_whitespace());
            if !literally && !suffix.is_defined() && [b"|-", b"-|"].iter().any(|fork| signs.clone().eq(*fork)) {
                self.warn_by_default(Category::Inplace, format!("Forked open '{text}' not meaningful in <>"))?;
            } else if !self.open_glob(&glob, &arguments[!(literally || suffix.is_defined()) as usize..])?.plain_truth()
            {
                self.warn_by_default(Category::Inplace, format!("Can't open {text}: {}", error_text(self.errno())))?;
            } else if !suffix.is_defined() || self.start_edit(&text, &suffix.plain_str())? {
                return Ok(true);
            }
        }
        if suffix.is_defined() {
            self.files.selected = self.files.selected_before_edits.pop().unwrap_or_else(|| self.glob("STDOUT"));
        }
        let mut handle = io.handle.borrow_mut();
        (handle.stream, handle.lender, handle.argv_started) = (None, None, false);
        Ok(false)
    }

    /// The edit belongs to `ARGVOUT`'s I/O object, so it is abandoned if that is freed.
    fn start_edit(&mut self, name: &Str, suffix: &Str) -> Result<bool> {
        let path = |bytes: &[u8]| PathBuf::from(OsStr::from_bytes(bytes));
        let Some(status) = fs::metadata(path(name.bytes())).ok().filter(fs::Metadata::is_file) else {
            let message = format!("Can't do inplace edit: {name} is not a regular file");
            return self.warn_by_default(Category::Inplace, message).map(|()| false);
        };
        if self.glob("ARGV").scalar().get().is_tainted() {
            self.refuse_taint("inplace open")?;
        }
        let backup = match suffix.bytes() {
            b"" | b"*" => None,
            pattern if pattern.contains(&b'*') => {
                Some(pattern.split(|&byte| byte == b'*').collect::<Vec<_>>().join(name.bytes()))
            }
            suffix => Some([name.bytes(), suffix].concat()),
        };
        // The program may change directory before the edit ends.
        let absolute = |bytes: &[u8]| std::path::absolute(path(bytes)).unwrap_or_else(|_| path(bytes));
        let started = Replacement::new(absolute(name.bytes()), backup.map(|name| absolute(&name)), &status);
        let Some((edit, file)) = self.outcome(started) else {
            let message = format!("Cannot open temp name: {}", error_text(self.errno()));
            return self.warn_by_default(Category::Inplace, message).map(|()| false);
        };
        let output = self.glob("ARGVOUT");
        let Some(stream) = self.with_default_layers(Stream::on_descriptor(Rc::new(file), Access::WRITE))? else {
            return Ok(false);
        };
        let io = self.glob_io(&output);
        self.attach(&io, stream);
        output.scalar().set(edit.work.as_os_str().as_bytes().into());
        io.handle.borrow_mut().edit = Some(Box::new(edit));
        self.files.selected = output;
        Ok(true)
    }

    /// Closes a handle that is editing a file, and replaces the file. The inner error is why that failed.
    pub fn finish_edit(&mut self, output: &Io) -> Result<Option<std::result::Result<(), String>>> {
        let Some(edit) = output.handle.borrow_mut().edit.take() else { return Ok(None) };
        let is_closed = self.close_handle(output)?;
        let here = std::env::current_dir().unwrap_or_default();
        let show = |path: &Path| Str::from_bytes(path.strip_prefix(&here).unwrap_or(path).as_os_str().as_bytes());
        let (original, work) = (show(&edit.original), show(&edit.work));
        Ok(Some(if !edit.is_ours() {
            Ok(())
        } else if !is_closed {
            Err(format!("Failed to close in-place work file {work}: {}", error_text(self.errno())))
        } else if self.outcome(edit.make_backup()).is_none() {
            let backup = edit.backup.as_deref().map(show).unwrap_or_default();
            Err(format!("Can't rename {original} to {backup}: {}, skipping file", error_text(self.errno())))
        } else if self.outcome(edit.complete()).is_none() {
            let reason = error_text(self.errno());
            Err(format!(
                "Cannot complete in-place edit of {original}: \
                 failed to rename work file '{work}' to '{original}': {reason}"
            ))
        } else {
            Ok(())
        }))
    }
}

//! Writing characters to a handle, and messages to `STDERR`.

use super::Target;
use crate::base::{Builtin, Category, Result, Unwind, Vm};
use keshi_runtime::encoding::may_be_unfit;
use keshi_runtime::io::Stream;
use keshi_runtime::{Str, Value, flag};
use keshi_syntax::pragmas::hint;
use keshi_text::utf8;
use std::io::{self, Write};

/// Whether text that is UTF-8, or that is for a stream which is, needs neither conversion nor a warning.
#[inline(never)]
fn is_written_as_held(text: &Str, stream: &Stream) -> bool {
    text.bytes().is_ascii() || text.is_utf8() && stream.is_utf8() && !may_be_unfit(text.bytes())
}

impl Vm {
    /// The whole of a `print` or `say` of one plain string, if that goes to a scalar or the buffer has room for it.
    #[inline(always)]
    pub fn print_to_buffer(&self, arguments: &[Value], builtin: Builtin) -> Option<()> {
        let (glob, text) = match arguments {
            [Value::Hole, Value::Str(text)] => (&self.files.selected, text),
            [Value::Glob(glob) | Value::GlobRef(glob), Value::Str(text)] if !glob.has(flag::OPAQUE) => (glob, text),
            _ => return None,
        };
        let io = glob.io().filter(|io| !io.has(flag::MAGIC))?;
        let handle = &mut *io.handle.borrow_mut();
        let stream = handle.stream.as_mut()?;
        if (stream.is_utf8() || text.is_utf8()) && !is_written_as_held(text, stream) {
            return None;
        }
        let ending = match &self.files.output_separator {
            _ if handle.autoflush || handle.is_unbuffered => return None,
            _ if builtin == Builtin::Say => b"\n",
            Some(ending) if ending.bytes().is_ascii() => ending.bytes(),
            None => b"",
            _ => return None,
        };
        let parts = [text.bytes(), ending];
        if stream.append(parts).is_some() { Some(()) } else { stream.write_to_scalar(&parts) }
    }

    /// Writes characters in the form that the handle takes.
    #[inline]
    pub fn write_text(&mut self, target: &Target, text: &Str, operation: &str) -> Result<bool> {
        let takes_utf8 = target.with_stream(|stream| stream.is_utf8()) == Some(true);
        if !takes_utf8 && !text.is_utf8() || text.bytes().is_ascii() {
            return self.write_bytes(target, text.bytes());
        }
        self.write_recoded(target, text, takes_utf8, operation)
    }

    fn write_recoded(&mut self, target: &Target, text: &Str, takes_utf8: bool, operation: &str) -> Result<bool> {
        if !text.is_utf8() {
            return self.write_bytes(target, &utf8::upgrade(text.bytes()));
        }
        if takes_utf8 {
            if may_be_unfit(text.bytes()) {
                text.chars()
                    .filter(|&code| code >= 0xd800)
                    .try_for_each(|code| self.warn_of_unfit_character(code, operation))?;
            }
        } else if !self.has_hint(hint::BYTES) {
            match utf8::downgrade(text.bytes())
                .filter(|_| !text.bytes().iter().fold(false, |found, byte| found | (byte & 0xfe == 0xc0)))
            {
                Some(bytes) => return self.write_bytes(target, &bytes),
                None => self.warn_by_default(Category::Utf8, format!("Wide character in {operation}"))?,
            }
        }
        self.write_bytes(target, text.bytes())
    }

    fn warn_of_unfit_character(&mut self, code: u32, operation: &str) -> Result<()> {
        let (category, message) = match code {
            0xd800..0xe000 => (Category::Surrogate, format!("Unicode surrogate U+{code:04X} is illegal in UTF-8")),
            0x11_0000.. => (
                Category::NonUnicode,
                format!("Code point 0x{code:04X} is not Unicode, may not be portable in {operation}"),
            ),
            _ if code & 0xfffe == 0xfffe || (0xfdd0..0xfdf0).contains(&code) => (
                Category::Nonchar,
                format!("Unicode non-character U+{code:04X} is not recommended for open interchange in {operation}"),
            ),
            _ => return Ok(()),
        };
        self.warn_by_default(category, message)
    }

    #[inline]
    pub fn write_bytes(&mut self, target: &Target, bytes: &[u8]) -> Result<bool> {
        match target.with_stream(|stream| (stream.write(bytes), stream.warnings.is_empty())) {
            Some((Ok(()), true)) => Ok(true),
            Some((result, _)) => self.finish_write(target, result),
            None => Ok(false),
        }
    }

    #[cold]
    fn finish_write(&mut self, target: &Target, result: io::Result<()>) -> Result<bool> {
        let mut first = Some(result);
        let is_written =
            self.use_stream(target, |stream| first.take().unwrap_or_else(|| stream.flush_output()))?.is_some();
        self.poll().map(|()| is_written)
    }

    /// Writes a message to `STDERR`.
    pub fn write_error(&mut self, text: &Str) -> Result<()> {
        let target = Target::of(self.glob("STDERR"));
        // What the tie's own method has to say goes to the real handle.
        if self.handle_tie(&target).is_some() && !std::mem::replace(&mut self.files.is_in_error_tie, true) {
            let result = match self.ask_tie(&target, "PRINT", &[text.clone().into()]).map_err(|unwind| *unwind) {
                Err(Unwind::Die(exception)) if self.frame.is_null() => self.write_error(&exception.plain_str()),
                result => result.map(drop).map_err(Box::new),
            };
            self.files.is_in_error_tie = false;
            return result;
        }
        let errno = self.errno();
        // Messages go to whichever file has taken the place of a closed `STDERR`.
        let is_heir = |other: &Target| other.descriptor().is_some_and(|file| file.number() == 2);
        let target = if target.is_open() { target } else { self.opened_handles().find(is_heir).unwrap_or(target) };
        if target.is_open() {
            let operation = if text.is_utf8() { self.operation() } else { String::new() };
            let mut text = text.clone();
            // Once the program has ended, there is no statement to blame for a wide character.
            if self.frame.is_null() && target.with_stream(|stream| stream.is_utf8()) == Some(false) && !text.downgrade()
            {
                text.set_utf8(false);
            }
            self.write_text(&target, &text, &operation)?;
            self.use_stream(&target, Stream::flush_output)?;
            self.ask_driver(&target, "flush", &[])?;
        } else if target.io.is_none() {
            drop(io::stderr().write_all(text.bytes()));
        }
        self.set_errno(errno);
        Ok(())
    }
}

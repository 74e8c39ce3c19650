//! Reading records from a handle.

use super::argv::is_argv;
use super::{ArgvWords, Direction, Target, delegate_to_tie};
use crate::base::{Builtin, Category, Context, LIST, Result, Vm};
use keshi_runtime::encoding::well_formed_length;
use keshi_runtime::io::{Separator, Stream};
use keshi_runtime::string::BYTES;
use keshi_runtime::{Str, Value, flag};

const STEP: usize = 1 << 15;

/// The next record, if it can be had at once and needs no warning.
#[inline(never)]
fn ready_record(stream: &mut Stream, separator: &Value) -> Option<Str> {
    stream.ready_record(match separator {
        Value::Str(text) if text.is_utf8() == stream.is_utf8() || text.bytes().is_ascii() => {
            Separator::Text(text.bytes())
        }
        Value::ScalarRef(length)
            if !stream.is_utf8()
                && let Value::Int(length @ 1..) = length.get() =>
        {
            Separator::Length(length as usize)
        }
        _ => return None,
    })
}

impl Vm {
    /// `words` matters only if the target is `ARGV`.
    #[inline]
    pub fn read_records(&mut self, mut target: Target, words: ArgvWords, context: Context) -> Result<Value> {
        self.note_read(target.glob.as_ref());
        delegate_to_tie!(
            self,
            target,
            "READLINE",
            &[],
            if context == Context::List { context } else { Context::Scalar }
        );
        let reads_files = |target: &Target| target.glob.as_ref().is_some_and(|glob| is_argv(glob));
        if !target.is_open() && reads_files(&target) && !self.open_next_file(&mut target, words)?
            || !self.check_access(&target, Builtin::Readline, Direction::Input)?
        {
            return Ok(LIST);
        }
        let separator = self.record_separator();
        loop {
            let record = self.read_record(&target, &separator, context != Context::List)?;
            if let Some(text) = record.as_ref().filter(|text| text.is_utf8())
                && let Some(byte) = text.bytes().get(well_formed_length(text.bytes()))
            {
                // The `:utf8` layer checks nothing, so `readline` does.
                self.warn(Category::Utf8, format!("utf8 \"\\x{byte:02X}\" does not map to Unicode"))?;
            }
            match record {
                Some(record) if context == Context::List => self.push(record),
                Some(record) => return Ok(record.into()),
                None if reads_files(&target) && self.open_next_file(&mut target, words)? => {}
                None => return Ok(LIST),
            }
        }
    }

    /// The next record of a plain handle, if it can be had at once and needs no warning.
    #[inline(always)]
    pub(crate) fn buffered_line(&mut self, handle: &Value) -> Option<Str> {
        let (Value::Glob(glob) | Value::GlobRef(glob)) = handle else { return None };
        let io = glob.io().filter(|io| !io.has(flag::MAGIC))?;
        if handle.is_blessed() && (glob.has(flag::OPAQUE) || self.is_overloaded(handle)) {
            return None;
        }
        self.note_read(Some(glob));
        let (separator, handle) = (&self.files.input_separator, &mut *io.handle.borrow_mut());
        let line = handle.with_stream(
            #[inline(always)]
            |stream| {
                if let Value::Str(separator) = separator
                    && let (&[terminator @ ..0x80], false) = (separator.bytes(), stream.is_utf8())
                    && let Some(line) = stream.buffered_line(terminator)
                {
                    return Some(Str::new_inline(line, BYTES));
                }
                ready_record(stream, separator)
            },
        )??;
        (handle.line_number, handle.has_read_record) = (handle.line_number + 1, true);
        Some(line)
    }

    /// Asks about the stream of a handle that is not tied or overloaded, which becomes the one that was last read.
    #[inline(always)]
    pub fn ask_plain_stream<T>(&mut self, handle: &Value, ask: impl FnOnce(&Stream) -> Option<T>) -> Option<T> {
        let (Value::Glob(glob) | Value::GlobRef(glob)) = handle else { return None };
        let io = glob.io().filter(|io| !io.has(flag::MAGIC) && !glob.has(flag::OPAQUE))?;
        self.note_read(Some(glob));
        ask(io.handle.borrow().stream.as_ref()?)
    }

    #[inline(never)]
    pub fn readline(&mut self, handle: &Value, context: Context) -> Result<Value> {
        if self.is_overloaded(handle)
            && let Some(method) = self.overload_method(handle, "<>")?
        {
            return self.call(&method, &[handle.clone(), Value::Undef, Value::False], context);
        }
        let target = if handle.is_defined() {
            self.to_handle(handle)?
        } else {
            self.warn_uninitialized().map(|()| Target { glob: None, io: None })?
        };
        self.read_records(target, ArgvWords::Magic, context)
    }

    /// One record, as `separator` defines it. With `allows_empty`, slurping an empty file gives `""` once.
    #[inline]
    pub fn read_record(&mut self, target: &Target, separator: &Value, allows_empty: bool) -> Result<Option<Str>> {
        let Some(io) = &target.io else { return Ok(None) };
        if let Value::Str(text) = separator
            && let [terminator @ ..0x80] = *text.bytes()
            && let handle = &mut *io.handle.borrow_mut()
            && let Some(Some(line)) = handle.with_stream(|stream| {
                let utf8 = stream.is_utf8();
                Some(Str::new(stream.buffered_line(terminator)?, utf8))
            })
        {
            (handle.line_number, handle.has_read_record) = (handle.line_number + 1, true);
            return Ok(Some(line));
        }
        self.read_any_record(target, separator, allows_empty)
    }

    fn read_any_record(&mut self, target: &Target, separator: &Value, allows_empty: bool) -> Result<Option<Str>> {
        let (Some(io), Some(utf8)) = (&target.io, target.with_stream(|stream| stream.is_utf8())) else {
            return Ok(None);
        };
        let mut text;
        let kind = match separator {
            Value::Undef => Separator::Slurp,
            Value::ScalarRef(length) => Separator::Length(length.get().plain_number().clamped().max(1) as usize),
            _ => {
                text = separator.plain_str();
                if text.bytes().is_ascii() {
                } else if utf8 {
                    text.upgrade();
                } else if !text.downgrade() {
                    return Err(self.error("Wide character in $/"));
                }
                Separator::Text(text.bytes())
            }
        };
        if let Some(Some(record)) = target.with_stream(|stream| stream.ready_record(kind)) {
            let mut handle = io.handle.borrow_mut();
            (handle.line_number, handle.has_read_record) = (handle.line_number + 1, true);
            return Ok(Some(record));
        }
        let (mut record, mut bulk) = (self.take_buffer(), None);
        let is_read = match kind {
            Separator::Slurp => {
                bulk = target.with_stream(|stream| stream.read_in_bulk(usize::MAX)).flatten();
                // The text grows by steps, so that it is never held twice.
                loop {
                    let is_read = self.use_stream(target, |stream| stream.read_bytes(STEP, &mut record))?.is_some();
                    if !is_read || record.len() < STEP {
                        break is_read;
                    }
                    bulk.get_or_insert_default().push_bytes(&record);
                    record.clear();
                }
            }
            _ => self.use_stream(target, |stream| stream.read_record(kind, &mut record))?.is_some(),
        };
        let mut handle = io.handle.borrow_mut();
        let is_empty_file = is_read && allows_empty && !separator.is_defined() && !handle.has_read_record;
        let result = match bulk.filter(|bulk| !bulk.is_empty()) {
            Some(mut bulk) => {
                bulk.push_bytes(&record);
                bulk.set_utf8(utf8);
                Some(bulk)
            }
            None => (!record.is_empty() || is_empty_file).then(|| Str::new(&record, utf8)),
        };
        handle.line_number += result.is_some() as i64;
        handle.has_read_record |= result.is_some();
        if is_read && result.is_none() {
            self.set_errno(0);
        }
        self.recycle(record);
        Ok(result)
    }
}

//! `readline`, `read`, `sysread`, `getc` and `eof`.

use super::argv::is_argv;
use super::{Target, delegate_to_tie};
use crate::window::Slot;
use crate::{Arguments, Category, Context, LIST, Result, Vm};
use keshi_os::errno;
use keshi_runtime::io::{Separator, Stream};
use keshi_runtime::{Str, Value, codepoint, flag};

pub(super) fn register(vm: &mut Vm) {
    vm.add_builtins(&[
        ("readline", |vm, arguments, context| vm.readline(arguments.at(0), context)),
        ("readline files", |vm, _, context| {
            let target = Target::of(vm.glob("ARGV"));
            read_records(vm, target, true, context)
        }),
        ("read", |vm, arguments, _| read(vm, arguments, "read")),
        ("sysread", |vm, arguments, _| read(vm, arguments, "sysread")),
        ("getc", getc),
        ("eof", eof),
        ("eof all", eof_of_all),
    ]);
}

/// With `literally`, the words of `@ARGV` are only file names.
#[inline]
fn read_records(vm: &mut Vm, mut target: Target, literally: bool, context: Context) -> Result<Value> {
    vm.note_read(target.glob.as_ref());
    delegate_to_tie!(vm, target, "READLINE", &[], if context == Context::List { context } else { Context::Scalar });
    let reads_files = |target: &Target| target.glob.as_ref().is_some_and(|glob| is_argv(glob));
    if !target.is_open() && reads_files(&target) && !vm.open_next_file(&mut target, literally)?
        || !vm.check_access(&target, "readline", false)?
    {
        return Ok(LIST);
    }
    let separator = vm.record_separator();
    loop {
        let record = vm.read_record(&target, &separator, context != Context::List)?;
        if let Some(text) = record.as_ref().filter(|text| text.is_utf8() && !text.bytes().is_ascii()) {
            vm.warn_of_bad_text(text)?;
        }
        match record {
            Some(record) if context == Context::List => vm.push(record),
            Some(record) => return Ok(record.into()),
            None if reads_files(&target) && vm.open_next_file(&mut target, literally)? => {}
            None => return Ok(LIST),
        }
    }
}

impl Vm {
    /// The next line of the handle that was last read, if it is plain bytes and in the buffer already.
    #[inline(always)]
    pub(crate) fn buffered_line(&mut self, handle: &Value) -> Option<Str> {
        let (Value::Glob(glob) | Value::GlobRef(glob)) = handle else { return None };
        let last = Slot::inside(&self.files.last_read);
        let (Value::GlobRef(last), Value::Str(separator)) = (&*last.get(), &self.files.input_separator) else {
            return None;
        };
        let io = glob.io().filter(|io| last == glob && !handle.is_blessed() && !io.has(flag::MAGIC))?;
        let (&[terminator @ ..0x80], handle) = (separator.bytes(), &mut *io.handle.borrow_mut()) else { return None };
        let line = handle.with_stream(
            #[inline(always)]
            |stream| {
                if stream.is_utf8() { None } else { Some(Str::new_inline(stream.buffered_line(terminator)?, false)) }
            },
        )??;
        handle.line_number += 1;
        Some(line)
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
        read_records(self, target, false, context)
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
            handle.line_number += 1;
            return Ok(Some(line));
        }
        self.read_any_record(target, separator, allows_empty)
    }

    /// The `:utf8` layer checks nothing, so `readline` does.
    #[inline(never)]
    fn warn_of_bad_text(&mut self, record: &Str) -> Result<()> {
        let mut rest =
            &record.bytes()[str::from_utf8(record.bytes()).map_or_else(|error| error.valid_up_to(), str::len)..];
        while let Some((_, length)) = codepoint::decode(rest) {
            rest = &rest[length..];
        }
        rest.first()
            .map_or(Ok(()), |byte| self.warn(Category::Utf8, format!("utf8 \"\\x{byte:02X}\" does not map to Unicode")))
    }

    fn read_any_record(&mut self, target: &Target, separator: &Value, allows_empty: bool) -> Result<Option<Str>> {
        let (Some(io), Some(utf8)) = (&target.io, target.with_stream(|stream| stream.is_utf8())) else {
            return Ok(None);
        };
        let mut text = separator.plain_str();
        let kind = match separator {
            Value::Undef => Separator::Slurp,
            Value::ScalarRef(length) => Separator::Length(length.get().plain_number().clamped().max(1) as usize),
            _ => {
                if utf8 {
                    text.upgrade();
                } else if !text.downgrade() {
                    return Err(self.error("Wide character in $/"));
                }
                Separator::Text(text.bytes())
            }
        };
        let bulk =
            target.with_stream(|stream| matches!(kind, Separator::Slurp).then(|| stream.read_in_bulk())?).flatten();
        let mut record = std::mem::take(&mut self.files.scratch);
        let is_read = self.use_stream(target, |stream| stream.read_record(kind, &mut record))?.is_some();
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
            self.files.errno = 0;
        }
        self.files.recycle(record);
        Ok(result)
    }

    /// Puts what was read into a buffer variable, from `offset` on.
    fn store_at(&mut self, buffer: &Value, mut text: Str, offset: usize, data: Str) -> Result<()> {
        if offset == 0 {
            return self.assign(buffer, data.into());
        }
        // Taking the string out of its variable lets it grow in place.
        if let Value::Cell(cell) = buffer
            && !cell.has(keshi_runtime::flag::SLOW_WRITE)
        {
            cell.set(Value::Undef);
        }
        text.resize(text.byte_offset(offset) + offset.saturating_sub(text.char_count()));
        text.push(&data);
        self.assign(buffer, text.into())
    }
}

fn read(vm: &mut Vm, arguments: &[Value], name: &str) -> Result<Value> {
    let (target, buffer) = (vm.to_handle(arguments.at(0))?, arguments.at(1));
    delegate_to_tie!(vm, target, "READ", arguments.rest(1), Context::Scalar);
    let old = match vm.fetch(buffer)? {
        Value::Undef => vm.assign(buffer, vm.empty.clone().into()).map(|()| vm.empty.clone())?,
        value => vm.to_str(&value)?,
    };
    let length = usize::try_from(vm.to_int(arguments.at(2))?).map_err(|_| vm.error("Negative length"))?;
    let offset = match arguments.get(3).map_or(Ok(0), |offset| vm.to_int(offset))? {
        offset @ 0.. => offset as usize,
        back => old
            .char_count()
            .checked_sub(back.unsigned_abs() as usize)
            .ok_or_else(|| vm.error("Offset outside string"))?,
    };
    if !vm.check_access(&target, name, false)? {
        return Ok(Value::Undef);
    }
    let utf8 = target.with_stream(|stream| stream.is_utf8()) == Some(true);
    let data = if name == "read" {
        let mut bytes = std::mem::take(&mut vm.files.scratch);
        let is_read = vm.use_stream(&target, |stream| stream.read(length, &mut bytes))?.is_some() || !bytes.is_empty();
        let data = is_read.then(|| Str::new(&bytes, utf8));
        vm.files.recycle(bytes);
        data
    } else if utf8 {
        return Err(vm.error("sysread() isn't allowed on :utf8 handles"));
    } else {
        let Some(file) = target.descriptor() else { return Ok(vm.fail_with(errno::EBADF)) };
        vm.interruptibly(|| file.read_text(length))?
    };
    let count = data.as_ref().map(Str::char_count);
    if let Some(data) = data {
        vm.store_at(buffer, old, offset, data)?;
    }
    vm.poll().map(|()| count.into())
}

fn getc(vm: &mut Vm, arguments: &[Value], context: Context) -> Result<Value> {
    let target = match arguments.first() {
        Some(handle) => vm.to_handle(handle)?,
        None => Target::of(vm.glob("STDIN")),
    };
    delegate_to_tie!(vm, target, "GETC", &[], context);
    if !vm.check_access(&target, "getc", false)? {
        return Ok(Value::Undef);
    }
    let mut bytes = Vec::new();
    let utf8 = vm.use_stream(&target, |stream| stream.read(1, &mut bytes).map(|()| stream.is_utf8()))?;
    Ok(utf8.filter(|_| !bytes.is_empty()).map(|utf8| vm.string(&bytes, utf8)).into())
}

fn is_at_end(vm: &mut Vm, target: &Target) -> Result<bool> {
    if !target.is_open() {
        return Ok(true);
    }
    let errno = vm.files.errno;
    let next = if vm.check_access(target, "eof", false)? { vm.use_stream(target, Stream::peek)? } else { None };
    vm.files.errno = errno;
    Ok(next.flatten().is_none())
}

fn eof(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let target = match arguments.first() {
        Some(handle) => vm.to_handle(handle)?,
        None => vm.last_read().map_or(Target { glob: None, io: None }, Target::of),
    };
    vm.note_read(target.glob.as_ref());
    delegate_to_tie!(vm, target, "EOF", &[arguments.len().into()], Context::Scalar);
    is_at_end(vm, &target).map(Value::from)
}

/// `eof()`: whether `<>` has nothing more in any file.
fn eof_of_all(vm: &mut Vm, _: &[Value], _: Context) -> Result<Value> {
    let mut target = Target::of(vm.glob("ARGV"));
    vm.note_read(target.glob.as_ref());
    delegate_to_tie!(vm, target, "EOF", &[2.into()], Context::Scalar);
    while is_at_end(vm, &target)? {
        if !vm.open_next_file(&mut target, false)? {
            // The `<>` that follows must also see the end, rather than start again on STDIN.
            target.io.inspect(|io| io.handle.borrow_mut().argv_started = true);
            return Ok(Value::True);
        }
    }
    Ok(Value::False)
}

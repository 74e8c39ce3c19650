//! `readline`, `read`, `sysread`, `getc` and `eof`.

use keshi_ops::Builtin;
use keshi_os::errno;
use keshi_runtime::io::{Separator, Stream};
use keshi_runtime::string::BYTES;
use keshi_runtime::{Str, Value, flag};
use keshi_vm::io::{ArgvWords, Direction, Target, delegate_to_tie};
use keshi_vm::{Arguments, Context, Result, Vm};

pub(crate) fn readline(vm: &mut Vm, arguments: &[Value], context: Context) -> Result<Value> {
    vm.readline(arguments.at(0), context)
}

/// `<<>>`.
pub(crate) fn readline_files(vm: &mut Vm, _: &[Value], context: Context) -> Result<Value> {
    let target = vm.arguments_handle();
    vm.read_records(target, ArgvWords::FileNames, context)
}

pub(crate) fn read(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    read_into(vm, arguments, Builtin::Read)
}

pub(crate) fn sysread(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    read_into(vm, arguments, Builtin::Sysread)
}

pub(crate) fn getc(vm: &mut Vm, arguments: &[Value], context: Context) -> Result<Value> {
    let target = match arguments.first() {
        Some(handle) => vm.to_handle(handle)?,
        None => Target::of(vm.glob("STDIN")),
    };
    delegate_to_tie!(vm, target, "GETC", &[], context);
    if let Some(Some(byte)) = target.with_stream(Stream::buffered_byte) {
        return Ok(vm.string(&[byte], BYTES).into());
    } else if let Some(Some(text)) = target.with_stream(|stream| stream.ready_record(Separator::Length(1))) {
        return Ok(text.into());
    } else if !vm.check_access(&target, Builtin::Getc, Direction::Input)? {
        return Ok(Value::Undef);
    }
    let mut bytes = Vec::new();
    let utf8 = vm.use_stream(&target, |stream| stream.read(1, &mut bytes).map(|()| stream.is_utf8()))?;
    Ok(utf8.filter(|_| !bytes.is_empty()).map(|utf8| vm.string(&bytes, utf8)).into())
}

pub(crate) fn eof(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    if vm.ask_plain_stream(arguments.at(0), |stream| stream.has_more().then_some(())).is_some() {
        return Ok(Value::False);
    }
    let target = match arguments.first() {
        Some(handle) => vm.to_handle(handle)?,
        None => vm.last_read().map_or(Target { glob: None, io: None }, Target::of),
    };
    vm.note_read(target.glob.as_ref());
    delegate_to_tie!(vm, target, "EOF", &[arguments.len().into()], Context::Scalar);
    is_at_end(vm, &target).map(Value::from)
}

/// `eof()`: whether `<>` has nothing more in any file.
pub(crate) fn eof_all(vm: &mut Vm, _: &[Value], _: Context) -> Result<Value> {
    let mut target = vm.arguments_handle();
    vm.note_read(target.glob.as_ref());
    delegate_to_tie!(vm, target, "EOF", &[2.into()], Context::Scalar);
    while is_at_end(vm, &target)? {
        if !vm.open_next_file(&mut target, ArgvWords::Magic)? {
            // The `<>` that follows must also see the end, rather than start again on STDIN.
            target.io.inspect(|io| io.handle.borrow_mut().argv_started = true);
            return Ok(Value::True);
        }
    }
    Ok(Value::False)
}

/// `read`, or `sysread`, which goes past the buffer.
fn read_into(vm: &mut Vm, arguments: &[Value], builtin: Builtin) -> Result<Value> {
    let (target, buffer) = (vm.to_handle(arguments.at(0))?, arguments.at(1));
    delegate_to_tie!(vm, target, "READ", arguments.rest(1), Context::Scalar);
    if let (Builtin::Read, [_, Value::Cell(cell), Value::Int(length @ 1..)]) = (builtin, arguments)
        && !cell.has(flag::SLOW_WRITE)
        && matches!(cell.get(), Value::Str(_) | Value::Undef)
        && let Some(Some(data)) = target.with_stream(|stream| stream.ready_record(Separator::Length(*length as usize)))
    {
        let count = data.char_count();
        cell.set(data.into());
        return vm.poll().map(|()| count.into());
    }
    let old = match vm.fetch(buffer)? {
        Value::Undef => vm.assign(buffer, vm.empty_string().into()).map(|()| vm.empty_string())?,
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
    if !vm.check_access(&target, builtin, Direction::Input)? {
        return Ok(Value::Undef);
    }
    let utf8 = target.with_stream(|stream| stream.is_utf8()) == Some(true);
    let data = if builtin == Builtin::Read
        && let Some(data @ Some(_)) = target.with_stream(|stream| stream.ready_record(Separator::Length(length)))
    {
        data
    } else if builtin == Builtin::Read {
        let is_large = length >= 1 << 17 && !utf8;
        let bulk = target.with_stream(|stream| is_large.then(|| stream.read_in_bulk(length))?).flatten();
        let (mut bytes, length) = (vm.take_buffer(), length - bulk.as_ref().map_or(0, Str::len));
        let is_read = vm.use_stream(&target, |stream| stream.read(length, &mut bytes))?.is_some() || !bytes.is_empty();
        let data = match bulk {
            Some(mut text) => {
                text.push_bytes(&bytes);
                Some(text)
            }
            None => is_read.then(|| Str::new(&bytes, utf8)),
        };
        vm.recycle(bytes);
        data
    } else if utf8 {
        return Err(vm.error("sysread() isn't allowed on :utf8 handles"));
    } else {
        let Some(file) = target.descriptor() else { return Ok(vm.fail_with(errno::EBADF)) };
        vm.interruptibly(|| file.read_text(b"", length))?
    };
    let count = data.as_ref().map(Str::char_count);
    if let Some(data) = data {
        store_at(vm, buffer, old, offset, data)?;
    }
    vm.poll().map(|()| count.into())
}

/// Puts what was read into a buffer variable, from `offset` on.
fn store_at(vm: &mut Vm, buffer: &Value, mut text: Str, offset: usize, data: Str) -> Result<()> {
    if offset == 0 {
        return vm.assign(buffer, data.into());
    }
    // Taking the string out of its variable lets it grow in place.
    if let Value::Cell(cell) = buffer
        && !cell.has(flag::SLOW_WRITE)
    {
        cell.set(Value::Undef);
    }
    match offset.checked_sub(text.char_count()) {
        Some(0) => {}
        Some(missing) => text.resize(text.len().saturating_add(missing)),
        None => text.resize(text.byte_offset(offset)),
    }
    text.push(&data);
    vm.assign(buffer, text.into())
}

fn is_at_end(vm: &mut Vm, target: &Target) -> Result<bool> {
    match target.with_stream(|stream| stream.buffered().is_empty()) {
        None => return Ok(true),
        Some(false) => return Ok(false),
        Some(true) => {}
    }
    let errno = vm.errno();
    let is_at_end = !vm.check_access(target, Builtin::Eof, Direction::Input)?
        || vm.use_stream(target, Stream::is_at_end)?.unwrap_or(true);
    vm.set_errno(errno);
    Ok(is_at_end)
}

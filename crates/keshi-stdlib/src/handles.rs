//! The native half of IO::Handle and its relatives.

use crate::system::{number, success};
use keshi_os::descriptor::{self, SEEK_SET};
use keshi_os::errno::EINVAL;
use keshi_os::{constants, readiness, socket};
use keshi_runtime::io::{Access, Descriptor, Stream};
use keshi_runtime::{Glob, Str, Value};
use keshi_vm::io::Target;
use keshi_vm::native::{Given, Rest};
use keshi_vm::{Context, Result, Vm, native};

pub fn install(vm: &mut Vm) -> Result<()> {
    vm.define_subs(
        "IO::Handle",
        &[GETLINE, GETS, GETLINES, FLUSH, ERROR, CLEARERR, UNTAINT, UNGETC, BLOCKING, SYNC, SETBUF, SETVBUF],
    );
    vm.define_subs("IO::Seekable", &[GETPOS, SETPOS]);
    vm.define_subs("IO::File", &[NEW_TMPFILE]);
    vm.define_subs("IO::Socket", &[SOCKATMARK]);
    vm.define_subs("IO::Poll", &[POLL]);
    crate::define_constants(vm, "IO::Handle", constants::STREAMS);
    crate::define_constants(vm, "IO::Poll", constants::POLL_EVENTS);
    Ok(())
}

/// `None`, with `$!` set, if the handle is not open.
fn with_stream<T>(vm: &mut Vm, handle: &Target, work: impl FnOnce(&mut Stream) -> T) -> Option<T> {
    let result = handle.with_stream(work);
    if result.is_none() {
        vm.set_errno(EINVAL);
    }
    result
}

fn number_of(handle: &Target) -> i32 {
    handle.descriptor().map_or(-1, |file| file.number())
}

/// These methods spell their usage in their own way.
fn only_handle<'a>(vm: &mut Vm, arguments: &'a [Value], method: &str) -> Result<&'a Value> {
    if let [handle] = arguments { Ok(handle) } else { Err(vm.error(format!("usage: $io->{method}()"))) }
}

#[native]
fn getline(vm: &mut Vm, arguments: Rest<'_>) -> Result<Value> {
    let handle = only_handle(vm, arguments, "getline")?;
    vm.scalar_result(|vm| vm.readline(handle, Context::Scalar))
}

#[native]
fn gets(vm: &mut Vm, arguments: Rest<'_>) -> Result<Value> {
    only_handle(vm, arguments, "gets")?;
    getline(vm, arguments)
}

#[native]
fn getlines(vm: &mut Vm, context: Context, arguments: Rest<'_>) -> Result<Value> {
    if context != Context::List {
        return Err(vm.error("Can't call $io->getlines in a scalar context, use $io->getline"));
    }
    let handle = only_handle(vm, arguments, "getlines")?;
    vm.readline(handle, context)
}

#[native]
fn flush(vm: &mut Vm, handle: Target) -> Result<Value> {
    Ok(if handle.is_open() { vm.flush(&handle)?.then_some("0 but true").into() } else { vm.fail_with(EINVAL) })
}

#[native]
fn error(vm: &mut Vm, handle: Target) -> Result<i64> {
    let has_failed = vm.ask_foreign_layer(&handle, "error")?;
    Ok((has_failed || with_stream(vm, &handle, |stream| stream.has_error()).unwrap_or(true)).into())
}

#[native]
fn clearerr(vm: &mut Vm, handle: Target) -> Result<i64> {
    vm.ask_foreign_layer(&handle, "clearerr")?;
    Ok(with_stream(vm, &handle, Stream::clear_error).map_or(-1, |()| 0))
}

#[native]
fn untaint(handle: Target) -> i64 {
    handle.io.map(|io| io.handle.borrow_mut().is_trusted = true).map_or(-1, |()| 0)
}

#[native]
fn ungetc(vm: &mut Vm, handle: Target, ord: i64) -> Result<i64> {
    let code = u32::try_from(ord).map_err(|_| vm.error("Negative character number in ungetc"))?;
    let mut text = Str::from_char(code);
    match with_stream(vm, &handle, |stream| stream.is_utf8()) {
        None => return Ok(-1),
        Some(true) => text.upgrade(),
        Some(false) if !text.downgrade() => return Err(vm.error("Wide character number in ungetc")),
        Some(false) => {}
    }
    with_stream(vm, &handle, |stream| stream.unread(text.bytes()));
    Ok(ord)
}

#[native(proto = "$;$")]
fn blocking(vm: &mut Vm, handle: Target, Given(blocks): Given<bool>) -> Option<i64> {
    let file = number_of(&handle);
    let was_blocking = vm.outcome(descriptor::is_blocking(file))?;
    if let Some(blocks) = blocks {
        vm.outcome(descriptor::set_blocking(file, blocks))?;
    }
    Some(was_blocking.into())
}

#[native]
fn sync(vm: &mut Vm, handle: Target) -> Value {
    success(vm, descriptor::sync(number_of(&handle)))
}

#[native]
fn setbuf(vm: &mut Vm) -> Result<()> {
    Err(vm.error("IO::Handle::setbuf not implemented on this architecture"))
}

#[native]
fn setvbuf(vm: &mut Vm) -> Result<()> {
    Err(vm.error("IO::Handle::setvbuf not implemented on this architecture"))
}

#[native]
fn getpos(vm: &mut Vm, handle: Target) -> Option<Str> {
    let position = with_stream(vm, &handle, Stream::tell)?;
    Some(Str::from_bytes(&vm.outcome(position)?.to_ne_bytes()))
}

#[native]
fn setpos(vm: &mut Vm, handle: Target, position: &Value) -> Value {
    let Ok(bytes) = position.plain_str().bytes().try_into() else { return vm.fail_with(EINVAL) };
    let result = with_stream(vm, &handle, |stream| stream.seek(i64::from_ne_bytes(bytes), SEEK_SET));
    result.map(|result| success(vm, result)).into()
}

#[native]
fn new_tmpfile(vm: &mut Vm, Given(class): Given<String>) -> Result<Value> {
    let Some(file) = vm.outcome(Descriptor::temporary(Access::BOTH)) else { return Ok(Value::Undef) };
    let class = class.as_deref().unwrap_or("IO::File");
    let handle = Value::GlobRef(Glob::new(class.into(), "_GEN_0".into()));
    vm.open_descriptor(&handle, file, Access::BOTH)?;
    crate::blessed(vm, handle, class)
}

#[native(proto = "$")]
fn sockatmark(vm: &mut Vm, handle: Target) -> Value {
    number(vm, socket::is_at_mark(number_of(&handle)))
}

/// Each pair is a descriptor and a mask, which is replaced by what happened.
#[native(name = "_poll", aliases)]
fn poll(vm: &mut Vm, timeout: i32, pairs: Rest<'_>) -> Result<i32> {
    let (pairs, _) = pairs.as_chunks();
    let watch = |[file, mask]: &[Value; 2]| Ok((vm.to_int(file)? as i32, vm.to_int(mask)? as i16));
    let watched = pairs.iter().map(watch).collect::<Result<Vec<_>>>()?;
    let (count, events) = vm.outcome(readiness::poll(&watched, timeout)).unwrap_or((-1, Vec::new()));
    for ([_, mask], events) in pairs.iter().zip(events) {
        vm.assign(mask, i64::from(events).into())?;
    }
    vm.poll().map(|()| count)
}

//! `seek`, `tell`, `select`, `flock` and the other controls of an open handle.

use keshi_ops::Builtin;
use keshi_os::unchecked::{self, Operand};
use keshi_os::{descriptor, errno, readiness};
use keshi_runtime::io::Stream;
use keshi_runtime::{Value, flag};
use keshi_vm::io::{Target, delegate_to_tie, true_number};
use keshi_vm::{Arguments, Category, Context, Result, Vm};
use std::io;
use std::time::Duration;

pub(crate) fn seek(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    move_position(vm, arguments, Builtin::Seek)
}

pub(crate) fn sysseek(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    move_position(vm, arguments, Builtin::Sysseek)
}

pub(crate) fn tell(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    if let Some(position) = vm.ask_plain_stream(arguments.at(0), Stream::known_position) {
        return Ok(position.into());
    }
    let target = match arguments.first() {
        Some(handle) => vm.to_handle(handle)?,
        None if let Some(glob) = vm.last_read() => Target::of(glob),
        None => return Ok((-1).into()),
    };
    vm.note_read(target.glob.as_ref());
    delegate_to_tie!(vm, target, "TELL", &[], Context::Scalar);
    if let Some(position) = vm.ask_driver(&target, "tell", &[])? {
        let ahead = target.with_stream(|stream| stream.buffered().len()).unwrap_or(0);
        return Ok((position.plain_number().clamped() - ahead as i64).max(-1).into());
    }
    let position = if vm.check_open(&target, "tell")? { vm.use_stream(&target, Stream::tell)? } else { None };
    Ok(position.unwrap_or(-1).into())
}

pub(crate) fn fileno(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let target = vm.to_handle(arguments.at(0))?;
    delegate_to_tie!(vm, target, "FILENO", &[], Context::Scalar);
    if let Some(number) = vm.ask_driver(&target, "fileno", &[])? {
        return Ok(number);
    }
    Ok(target.any_descriptor().or(target.is_open().then_some(-1)).into())
}

pub(crate) fn select(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let old = vm.selected_name();
    if let Some(handle) = arguments.first() {
        let glob = vm.to_glob(handle)?;
        vm.glob_io(&glob);
        vm.select(glob);
    }
    Ok(old)
}

/// `select` with four arguments.
pub(crate) fn select_bits(vm: &mut Vm, arguments: &[Value], context: Context) -> Result<Value> {
    let mut sets: [Vec<u8>; 3] = Default::default();
    for (set, argument) in sets.iter_mut().zip(arguments) {
        let value = vm.fetch(argument)?;
        if value.is_defined() {
            if value.as_str().is_none() {
                vm.warn(Category::Misc, "Non-string passed as bitmask")?;
            }
            *set = vm.to_bytes(&value)?.bytes().to_vec();
        }
    }
    let mut timeout = arguments.defined(3).map(|seconds| vm.to_float(seconds)).transpose()?.map(|seconds| {
        Duration::from_secs(seconds as u64) + Duration::from_micros((seconds.max(0.0).fract() * 1e6) as u64)
    });
    let found = vm.outcome(readiness::select(&mut sets, timeout.as_mut()));
    for (set, argument) in sets.iter().zip(arguments).filter(|(set, _)| !set.is_empty()) {
        vm.assign(argument, set[..].into())?;
    }
    vm.poll()?;
    vm.push(found.unwrap_or(-1));
    let left = timeout.map(|left| left.as_secs() as f64 + f64::from(left.subsec_micros()) / 1e6);
    vm.list(left.filter(|_| context == Context::List))
}

pub(crate) fn flock(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let (target, operation) = (vm.to_handle(arguments.at(0))?, vm.to_int(arguments.at(1))? as i32);
    if !vm.check_open(&target, "flock")? {
        return Ok(0.into());
    }
    vm.ask_foreign_layer(&target, "flush")?;
    target.with_stream(Stream::flush);
    let number = target.descriptor().map(|file| vm.descriptor_to_lock(&file)).or_else(|| target.any_descriptor());
    let locked = vm.interruptibly(|| descriptor::lock(number.unwrap_or(-1), operation))?;
    vm.poll().map(|()| (locked.is_some() as i64).into())
}

pub(crate) fn fcntl(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    control(vm, arguments, Builtin::Fcntl, unchecked::fcntl)
}

pub(crate) fn ioctl(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    control(vm, arguments, Builtin::Ioctl, unchecked::ioctl)
}

/// The first argument, or the selected handle if there is none.
pub(super) fn handle_or_selected(vm: &mut Vm, arguments: &[Value]) -> Result<Target> {
    if let Some(handle) = arguments.first() { vm.to_handle(handle) } else { Ok(Target::of(vm.selected())) }
}

/// `seek`, or `sysseek`, which goes past the buffer.
fn move_position(vm: &mut Vm, arguments: &[Value], builtin: Builtin) -> Result<Value> {
    let target = vm.to_handle(arguments.at(0))?;
    vm.note_read(target.glob.as_ref());
    let (offset, whence) = (vm.to_int(arguments.at(1))?, vm.to_int(arguments.at(2))? as i32);
    delegate_to_tie!(vm, target, "SEEK", &[offset.into(), whence.into()], Context::Scalar);
    let is_open = vm.check_open(&target, builtin.name)?;
    if builtin == Builtin::Seek {
        if let Some(result) = vm.ask_driver(&target, "seek", &[offset.into(), whence.into()])? {
            target.with_stream(Stream::discard_input);
            return Ok(result.plain_truth().into());
        }
        return Ok((is_open && vm.use_stream(&target, |stream| stream.seek(offset, whence))?.is_some()).into());
    }
    let Some(file) = target.descriptor() else { return Ok(vm.fail_with(errno::EBADF)) };
    Ok(vm.outcome(file.seek(offset, whence)).map(true_number).into())
}

/// `fcntl` and `ioctl`, whose last argument is a number or a buffer for the kernel.
fn control(
    vm: &mut Vm,
    arguments: &[Value],
    builtin: Builtin,
    call: fn(i32, i64, &mut Operand) -> io::Result<i32>,
) -> Result<Value> {
    let (target, request) = (vm.to_handle(arguments.at(0))?, vm.to_int(arguments.at(1))?);
    if !vm.check_open(&target, builtin.name)? {
        return Ok(Value::Undef);
    }
    let value = vm.fetch(arguments.at(2))?;
    let mut operand = if value.is_number() {
        Operand::Number(vm.to_int(&value)?)
    } else {
        Operand::Buffer(value.plain_str().bytes().into())
    };
    let file = target.any_descriptor().unwrap_or(-1);
    let result = vm.interruptibly(|| call(file, request, &mut operand))?;
    if let Operand::Buffer(buffer) = operand
        && matches!(arguments.at(2), Value::Cell(cell) if !cell.has(flag::READ_ONLY))
    {
        vm.assign(arguments.at(2), buffer[..].into())?;
    }
    vm.poll().map(|()| result.map(|number| true_number(number.into())).into())
}

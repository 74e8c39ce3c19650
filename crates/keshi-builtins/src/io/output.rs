//! `print`, `say`, `printf` and `syswrite`.

use crate::formatting::format_values;
use keshi_ops::Builtin;
use keshi_os::errno;
use keshi_runtime::Value;
use keshi_runtime::io::Stream;
use keshi_vm::io::{Direction, Target, delegate_to_tie};
use keshi_vm::{Arguments, Context, Localized, Result, Vm};

pub(crate) fn print(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    print_items(vm, arguments, Builtin::Print)
}

pub(crate) fn say(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    print_items(vm, arguments, Builtin::Say)
}

pub(crate) fn printf(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let target = destination(vm, arguments.at(0))?;
    delegate_to_tie!(vm, target, "PRINTF", arguments.rest(1), Context::Scalar);
    if !vm.check_access(&target, Builtin::Printf, Direction::Output)? {
        return Ok(Value::Undef);
    }
    let text = format_values(vm, arguments.rest(1), Builtin::Printf)?;
    Ok((vm.write_text(&target, &text, "printf")? && end_output(vm, &target)?).then_some(true).into())
}

pub(crate) fn syswrite(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let target = vm.to_handle(arguments.at(0))?;
    if let Some(tie) = vm.handle_tie(&target) {
        let mut arguments = arguments.rest(1).to_vec();
        if arguments.len() == 1 {
            arguments.push(vm.to_str(&arguments[0])?.char_count().into());
        }
        return vm.call_tie(&*tie, "WRITE", &arguments);
    }
    if !vm.check_access(&target, Builtin::Syswrite, Direction::Output)? {
        return Ok(Value::Undef);
    }
    if target.with_stream(|stream| stream.is_utf8()) == Some(true) {
        return Err(vm.error("syswrite() isn't allowed on :utf8 handles"));
    }
    let text = vm.to_bytes(arguments.at(1))?;
    let length = arguments.get(2).map_or(Ok(i64::MAX), |length| vm.to_int(length))?;
    let offset = arguments.get(3).map_or(Ok(0), |offset| vm.to_int(offset))?;
    if length < 0 {
        return Err(vm.error("Negative length"));
    }
    let start = if offset < 0 { text.len().checked_sub(offset.unsigned_abs() as usize) } else { Some(offset as usize) };
    let bytes = start.and_then(|start| text.bytes().get(start..)).ok_or_else(|| vm.error("Offset outside string"))?;
    let Some(file) = target.descriptor() else { return Ok(vm.fail_with(errno::EBADF)) };
    let written = vm.interruptibly(|| file.write(&bytes[..bytes.len().min(length as usize)]))?;
    vm.poll().map(|()| written.into())
}

fn print_items(vm: &mut Vm, arguments: &[Value], builtin: Builtin) -> Result<Value> {
    if vm.print_to_buffer(arguments, builtin).is_some() { Ok(Value::True) } else { print_any(vm, arguments, builtin) }
}

/// Every `print` and `say` that is more than a copy into the buffer.
#[inline(never)]
fn print_any(vm: &mut Vm, arguments: &[Value], builtin: Builtin) -> Result<Value> {
    let (target, items) = (destination(vm, arguments.at(0))?, arguments.rest(1));
    if let Some(tie) = vm.handle_tie(&target) {
        return vm.scoped(|vm| {
            if builtin == Builtin::Say {
                let ending = vm.glob("\\");
                let ending = vm.local_scalar(&ending, Localized::ToBeAssigned)?;
                vm.set_scalar(&ending, "\n".into())?;
            }
            vm.call_tie(&*tie, "PRINT", items)
        });
    }
    let name = builtin.name;
    if !vm.check_access(&target, builtin, Direction::Output)? {
        return Ok(Value::Undef);
    }
    let between = vm.field_separator().filter(|_| items.len() > 1);
    for (index, item) in items.iter().enumerate() {
        if let Some(between) = between.as_ref().filter(|_| index > 0)
            && let between = vm.get_scalar(between)?
            && between.is_defined()
            && !write_value(vm, &target, &between, name)?
        {
            return Ok(Value::Undef);
        }
        if !write_value(vm, &target, item, name)? {
            return Ok(Value::Undef);
        }
    }
    let is_written = match vm.output_separator() {
        _ if builtin == Builtin::Say => vm.write_bytes(&target, b"\n")?,
        Some(ending) => vm.write_text(&target, &ending, name)?,
        None => true,
    };
    Ok(if is_written && end_output(vm, &target)? { Value::True } else { Value::Undef })
}

/// The handle that a `print` names. A hole stands for the selected one.
#[inline]
fn destination(vm: &mut Vm, object: &Value) -> Result<Target> {
    match object {
        Value::Hole => Ok(Target::of(vm.selected())),
        Value::Glob(_) | Value::GlobRef(_) => vm.to_handle(object),
        _ => vm.dereference_glob(object).map(Target::of),
    }
}

#[inline]
fn write_value(vm: &mut Vm, target: &Target, value: &Value, operation: &str) -> Result<bool> {
    match value {
        Value::Str(text) => vm.write_text(target, text, operation),
        Value::Int(number) => vm.write_bytes(target, itoa::Buffer::new().format(*number).as_bytes()),
        _ => vm.to_str(value).and_then(|text| vm.write_text(target, &text, operation)),
    }
}

/// Flushes if the handle asks for that after each statement.
#[inline]
pub(super) fn end_output(vm: &mut Vm, target: &Target) -> Result<bool> {
    let handle = target.io.as_ref().map(|io| io.handle.borrow());
    if handle.is_some_and(|handle| handle.flushes_always()) {
        let is_flushed = vm.use_stream(target, |stream| stream.flush_openly(Stream::flush_output))?.is_some();
        return Ok(vm.ask_driver(target, "flush", &[])?.is_none_or(|result| result.plain_truth()) && is_flushed);
    }
    Ok(true)
}

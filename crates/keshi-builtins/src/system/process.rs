//! The functions that start, signal, wait for and ask about processes.

use keshi_os::unchecked::{self, Operand};
use keshi_os::{errno, process, signal};
use keshi_runtime::io::Access;
use keshi_runtime::{Io, Value, flag, number};
use keshi_vm::io::Target;
use keshi_vm::process::{Command, signal_number};
use keshi_vm::{Arguments, Context, LIST, Result, Vm};
use std::io;

pub(crate) fn fork(vm: &mut Vm, _: &[Value], _: Context) -> Result<Value> {
    Ok(vm.fork_process().into())
}

pub(crate) fn wait(vm: &mut Vm, _: &[Value], _: Context) -> Result<Value> {
    vm.wait_for(-1, 0).map(Value::from)
}

pub(crate) fn waitpid(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let (process, flags) = (vm.to_int(arguments.at(0))?, vm.to_int(arguments.at(1))?);
    vm.wait_for(process as i32, flags as i32).map(Value::from)
}

pub(crate) fn system(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let command = Command::new(vm, arguments.at(0), arguments.rest(1))?;
    if command.is_empty() && arguments.len() == 2 {
        vm.set_child_status(255 << 8);
        return Ok((255 << 8).into());
    }
    let Some(child) = command.spawn(vm, None)? else {
        vm.set_child_status(-1);
        return Ok((-1).into());
    };
    let waited = signal::with_child_in_foreground(|| vm.wait_for(child, 0));
    waited.map(|_| vm.child_status().into())
}

pub(crate) fn exec(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let command = Command::new(vm, arguments.at(0), arguments.rest(1))?;
    command.execute(vm).map(|()| 0.into())
}

pub(crate) fn readpipe(vm: &mut Vm, arguments: &[Value], context: Context) -> Result<Value> {
    let command = vm.to_str(arguments.at(0))?;
    let Some(mut stream) = vm.open_pipe(&[command.into()], Access::READ)? else {
        vm.set_child_status(-1);
        return Ok(LIST);
    };
    let (child, io) = (stream.child.take().unwrap_or(-1), Io::new());
    let stream = vm.with_default_layers(stream)?;
    io.handle.borrow_mut().stream = stream;
    let target = Target { glob: None, io: Some(io) };
    let separator = if context == Context::List { vm.record_separator() } else { Value::Undef };
    while let Some(record) = vm.read_record(&target, &separator, context != Context::List)? {
        vm.push(record);
    }
    drop(target);
    vm.wait_for(child, 0).map(|_| LIST)
}

pub(crate) fn kill(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let Some(signal) = arguments.first() else { return Ok(0.into()) };
    let text = vm.to_text(signal)?;
    let (to_group, name) = text.strip_prefix('-').map_or((false, &*text), |name| (true, name));
    let number = match signal_number(name.strip_prefix("SIG").unwrap_or(name)) {
        Some(number) => number,
        None if name.starts_with(char::is_alphabetic) => {
            return Err(vm.error(format!("Unrecognized signal name \"{text}\"")));
        }
        None => vm.to_int(signal)?.unsigned_abs() as i32,
    };
    let mut count = 0;
    for process in arguments.rest(1) {
        if !process.is_defined() || !process.is_number() && !number::parse(vm.to_str(process)?.bytes()).1 {
            return Err(vm.error("Can't kill a non-numeric process ID"));
        }
        let process = vm.to_int(process)?;
        let Ok(process) = i32::try_from(if to_group { process.saturating_neg() } else { process }) else {
            vm.set_errno(errno::ESRCH);
            continue;
        };
        count += vm.outcome(signal::send(process, number)).is_some() as i64;
    }
    vm.poll().map(|()| count.into())
}

pub(crate) fn getppid(_: &mut Vm, _: &[Value], _: Context) -> Result<Value> {
    Ok(std::os::unix::process::parent_id().into())
}

pub(crate) fn getpgrp(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    ask(vm, arguments, |[id, ..]| process::group(id))
}

pub(crate) fn setpgrp(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    change(vm, arguments, |[id, group, _]| process::set_group(id, group))
}

pub(crate) fn getpriority(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    ask(vm, arguments, |[which, who, _]| process::priority(which, who))
}

pub(crate) fn setpriority(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    change(vm, arguments, |[which, who, priority]| process::set_priority(which, who, priority))
}

pub(crate) fn syscall(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    if arguments.rest(1).len() > unchecked::MOST_OPERANDS {
        return Err(vm.error("Too many args to syscall"));
    }
    let (call, mut operands) = (vm.fetch(arguments.at(0))?.plain_number().to_int(), Vec::new());
    for argument in arguments.rest(1) {
        operands.push(match vm.fetch(argument)? {
            Value::Str(text) => Operand::Buffer(text.bytes().into()),
            number => Operand::Number(number.plain_number().to_int()),
        });
    }
    let result = vm.outcome(unchecked::system_call(call, &mut operands));
    for (argument, operand) in arguments.rest(1).iter().zip(operands) {
        if let Operand::Buffer(buffer) = operand
            && matches!(argument, Value::Cell(cell) if !cell.has(flag::READ_ONLY))
        {
            vm.assign(argument, buffer[..].into())?;
        }
    }
    Ok(result.unwrap_or(-1).into())
}

/// The first three arguments. Those that are left out are zero.
fn integers(vm: &mut Vm, arguments: &[Value]) -> Result<[i32; 3]> {
    let mut numbers = [0; 3];
    for (number, argument) in numbers.iter_mut().zip(arguments) {
        *number = vm.to_int(argument)? as i32;
    }
    Ok(numbers)
}

/// Gives the answer, or -1.
fn ask(vm: &mut Vm, arguments: &[Value], call: fn([i32; 3]) -> io::Result<i32>) -> Result<Value> {
    let result = call(integers(vm, arguments)?);
    Ok(vm.outcome(result).unwrap_or(-1).into())
}

/// Gives 1 or 0.
fn change(vm: &mut Vm, arguments: &[Value], call: fn([i32; 3]) -> io::Result<()>) -> Result<Value> {
    let result = call(integers(vm, arguments)?);
    Ok(i64::from(vm.outcome(result).is_some()).into())
}

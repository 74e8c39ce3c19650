//! System V message queues, semaphores and shared memory.

use keshi_ops::Builtin;
use keshi_os::errno;
use keshi_os::ipc::{self, Control, Object, Operand};
use keshi_runtime::Value;
use keshi_vm::io::true_number;
use keshi_vm::{Arguments, Context, Result, Vm};
use std::io;

pub(crate) fn msgget(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    get(vm, arguments, |[key, flags, _]| ipc::queue(key as _, flags as _))
}

pub(crate) fn semget(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    get(vm, arguments, |[key, count, flags]| ipc::semaphores(key as _, count as _, flags as _))
}

pub(crate) fn shmget(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    get(vm, arguments, |[key, size, flags]| ipc::segment(key as _, size as _, flags as _))
}

pub(crate) fn msgctl(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let queue = Object::Queue(vm.to_int(arguments.at(0))? as i32);
    control(vm, queue, arguments.rest(1), Builtin::Msgctl)
}

pub(crate) fn semctl(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let (set, index) = (vm.to_int(arguments.at(0))? as i32, vm.to_int(arguments.at(1))? as i32);
    control(vm, Object::Semaphore { set, index }, arguments.rest(2), Builtin::Semctl)
}

pub(crate) fn shmctl(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let segment = Object::Segment(vm.to_int(arguments.at(0))? as i32);
    control(vm, segment, arguments.rest(1), Builtin::Shmctl)
}

pub(crate) fn msgsnd(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let (id, message, flags) =
        (vm.to_int(arguments.at(0))? as i32, vm.to_bytes(arguments.at(1))?, vm.to_int(arguments.at(2))? as i32);
    if message.len() < ipc::MESSAGE_HEADER {
        return Err(vm.error("Arg too short for msgsnd"));
    }
    finish(vm, ipc::send(id, message.bytes(), flags))
}

pub(crate) fn msgrcv(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let (id, kind, flags) =
        (vm.to_int(arguments.at(0))? as i32, vm.to_int(arguments.at(3))?, vm.to_int(arguments.at(4))? as i32);
    let size = u32::try_from(vm.to_int(arguments.at(2))?).map_err(|_| errno::error(errno::EINVAL));
    finish_reading(vm, arguments.at(1), size.and_then(|size| ipc::receive(id, size, kind, flags)))
}

pub(crate) fn semop(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let (id, operations) = (vm.to_int(arguments.at(0))? as i32, vm.to_bytes(arguments.at(1))?);
    finish(vm, ipc::operate(id, operations.bytes()))
}

pub(crate) fn shmread(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let (id, offset, length) = span(vm, arguments)?;
    finish_reading(vm, arguments.at(1), ipc::read_segment(id, offset, length))
}

pub(crate) fn shmwrite(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let ((id, offset, length), bytes) = (span(vm, arguments)?, vm.to_bytes(arguments.at(1))?);
    finish(vm, ipc::write_segment(id, offset, length, bytes.bytes()))
}

/// The identifier that `call` finds or makes from the arguments.
fn get(vm: &mut Vm, arguments: &[Value], call: fn([i64; 3]) -> io::Result<i32>) -> Result<Value> {
    let mut numbers = [0; 3];
    for (number, argument) in numbers.iter_mut().zip(arguments) {
        *number = vm.to_int(argument)?;
    }
    Ok(vm.outcome(call(numbers)).into())
}

/// The arguments are the command and its operand.
fn control(vm: &mut Vm, object: Object, arguments: &[Value], builtin: Builtin) -> Result<Value> {
    let (command, value) = (vm.to_int(arguments.at(0))? as i32, arguments.at(1));
    let Some(control) = vm.outcome(Control::new(object, command)) else { return Ok(Value::Undef) };
    let (operand, mut number, mut buffer) = (control.operand(), 0, Vec::new());
    match operand {
        Operand::Nothing => {}
        Operand::Number => number = vm.to_int(value)?,
        Operand::Output(size) => buffer.resize(size, 0),
        Operand::Input(size) => {
            buffer.extend_from_slice(vm.to_bytes(value)?.bytes());
            if buffer.len() != size {
                let (name, length) = (builtin.name, buffer.len());
                return Err(vm.error(format!("Bad arg length for {name}, is {length}, should be {size}")));
            }
        }
    }
    let result = vm.outcome(control.run(number, &mut buffer));
    if matches!(operand, Operand::Output(_)) && result.is_some() {
        vm.assign(value, buffer[..].into())?;
    }
    Ok(result.map(|number| true_number(number.into())).into())
}

/// How the calls that may block report: 1 or 0.
fn finish<T>(vm: &mut Vm, result: io::Result<T>) -> Result<Value> {
    let is_done = vm.outcome(result).is_some();
    vm.poll().map(|()| i64::from(is_done).into())
}

fn finish_reading(vm: &mut Vm, variable: &Value, result: io::Result<Vec<u8>>) -> Result<Value> {
    if let Ok(bytes) = &result {
        vm.assign(variable, bytes[..].into())?;
    }
    finish(vm, result)
}

/// The segment, offset and length of `shmread` and `shmwrite`.
fn span(vm: &mut Vm, arguments: &[Value]) -> Result<(i32, usize, usize)> {
    Ok((vm.to_int(arguments.at(0))? as i32, vm.to_int(arguments.at(2))? as usize, vm.to_int(arguments.at(3))? as usize))
}

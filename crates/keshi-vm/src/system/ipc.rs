//! System V message queues, semaphores and shared memory.

use crate::io::true_number;
use crate::{Arguments, Context, Result, Vm};
use keshi_runtime::io::check;
use keshi_runtime::{Str, Value};
use std::io;

pub(super) fn register(vm: &mut Vm) {
    vm.add_builtins(&[
        ("msgget", |vm, arguments, _| {
            // SAFETY: no memory is passed.
            get(vm, arguments, |[key, flags, _]| unsafe { libc::msgget(key as _, flags as _) })
        }),
        ("semget", |vm, arguments, _| {
            // SAFETY: no memory is passed.
            get(vm, arguments, |[key, count, flags]| unsafe { libc::semget(key as _, count as _, flags as _) })
        }),
        ("shmget", |vm, arguments, _| {
            // SAFETY: no memory is passed.
            get(vm, arguments, |[key, size, flags]| unsafe { libc::shmget(key as _, size as _, flags as _) })
        }),
        ("msgctl", |vm, arguments, _| control(vm, arguments, "msgctl")),
        ("semctl", |vm, arguments, _| control(vm, arguments, "semctl")),
        ("shmctl", |vm, arguments, _| control(vm, arguments, "shmctl")),
        ("msgsnd", send),
        ("msgrcv", receive),
        ("semop", operate),
        ("shmread", |vm, arguments, _| transfer(vm, arguments, false)),
        ("shmwrite", |vm, arguments, _| transfer(vm, arguments, true)),
    ]);
}

fn get(vm: &mut Vm, arguments: &[Value], call: fn([i64; 3]) -> i32) -> Result<Value> {
    let mut numbers = [0; 3];
    for (number, argument) in numbers.iter_mut().zip(arguments) {
        *number = vm.to_int(argument)?;
    }
    Ok(vm.outcome(check(call(numbers))).into())
}

fn semaphore_count(id: i32) -> io::Result<usize> {
    // SAFETY: all zeros is a valid record, and the pointer is to it.
    unsafe {
        let mut status: libc::semid_ds = std::mem::zeroed();
        check(libc::semctl(id, 0, libc::IPC_STAT, &mut status)).map(|_| status.sem_nsems as usize)
    }
}

fn control(vm: &mut Vm, arguments: &[Value], name: &str) -> Result<Value> {
    let is_semaphore = name == "semctl";
    let (id, index) =
        (vm.to_int(arguments.at(0))? as i32, if is_semaphore { vm.to_int(arguments.at(1))? as i32 } else { 0 });
    let (command, operand) =
        (vm.to_int(arguments.at(1 + usize::from(is_semaphore)))? as i32, arguments.at(2 + usize::from(is_semaphore)));
    let size = match (name, command) {
        ("msgctl", libc::IPC_STAT | libc::IPC_SET) => size_of::<libc::msqid_ds>(),
        ("shmctl", libc::IPC_STAT | libc::IPC_SET) => size_of::<libc::shmid_ds>(),
        ("semctl", libc::IPC_STAT | libc::IPC_SET) => size_of::<libc::semid_ds>(),
        ("semctl", libc::GETALL | libc::SETALL) => match vm.outcome(semaphore_count(id)) {
            Some(count) => 2 * count,
            None => return Ok(Value::Undef),
        },
        _ => 0,
    };
    let is_reading = size > 0 && matches!(command, libc::IPC_STAT | libc::GETALL);
    let mut buffer = if size > 0 && !is_reading { vm.to_bytes(operand)?.bytes().to_vec() } else { vec![0; size] };
    if buffer.len() != size {
        return Err(vm.error(format!("Bad arg length for {name}, is {}, should be {size}", buffer.len())));
    }
    let word = match size {
        0 if is_semaphore && command == libc::SETVAL => vm.to_int(operand)? as usize,
        0 => 0,
        _ => buffer.as_mut_ptr() as usize,
    };
    // SAFETY: the operand is null, a plain value, or a buffer of the size that the command takes.
    let result = vm.outcome(check(unsafe {
        match name {
            "msgctl" => libc::msgctl(id, command, word as _),
            "shmctl" => libc::shmctl(id, command, word as _),
            _ => libc::semctl(id, index, command, word),
        }
    }));
    if is_reading && result.is_some() {
        vm.assign(operand, buffer[..].into())?;
    }
    Ok(result.map(|number| true_number(number.into())).into())
}

/// How the calls that may block report: 1 or 0.
fn finish<T>(vm: &mut Vm, result: io::Result<T>) -> Result<Value> {
    let is_done = vm.outcome(result).is_some();
    vm.poll().map(|()| i64::from(is_done).into())
}

fn send(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let (id, message, flags) =
        (vm.to_int(arguments.at(0))? as i32, vm.to_bytes(arguments.at(1))?, vm.to_int(arguments.at(2))? as i32);
    let length = message.len().checked_sub(size_of::<i64>()).ok_or_else(|| vm.error("Arg too short for msgsnd"))?;
    // SAFETY: the message is a type and then `length` bytes.
    finish(vm, check(unsafe { libc::msgsnd(id, message.bytes().as_ptr().cast(), length, flags) }))
}

fn receive(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let (id, kind, flags) =
        (vm.to_int(arguments.at(0))? as i32, vm.to_int(arguments.at(3))?, vm.to_int(arguments.at(4))? as i32);
    let Ok(size) = u32::try_from(vm.to_int(arguments.at(2))?) else {
        return finish::<()>(vm, Err(io::Error::from_raw_os_error(libc::EINVAL)));
    };
    let mut message = vec![0u8; size_of::<i64>() + size as usize];
    // SAFETY: the buffer has room for a type and then `size` bytes.
    let result = check(unsafe { libc::msgrcv(id, message.as_mut_ptr().cast(), size as usize, kind, flags) } as i64);
    if let Ok(length) = result {
        vm.assign(arguments.at(1), message[..size_of::<i64>() + length as usize].into())?;
    }
    finish(vm, result)
}

fn operate(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let (id, operations) = (vm.to_int(arguments.at(0))? as i32, vm.to_bytes(arguments.at(1))?);
    let count = if operations.len().is_multiple_of(size_of::<libc::sembuf>()) {
        operations.len() / size_of::<libc::sembuf>()
    } else {
        0
    };
    // SAFETY: the string holds `count` operations, which the kernel only reads. It refuses a count of zero.
    finish(vm, check(unsafe { libc::semop(id, operations.bytes().as_ptr().cast_mut().cast(), count) }))
}

/// Gives the start and size of the segment.
pub fn attach_segment(id: i32, address: usize, flags: i32) -> io::Result<(*mut u8, usize)> {
    // SAFETY: all zeros is a valid record, the pointer is to it, and without `SHM_REMAP` no mapping is replaced.
    unsafe {
        let mut status: libc::shmid_ds = std::mem::zeroed();
        check(libc::shmctl(id, libc::IPC_STAT, &mut status))?;
        let start = libc::shmat(id, address as _, flags & !libc::SHM_REMAP);
        check(start as i64).map(|_| (start.cast(), status.shm_segsz))
    }
}

fn transfer(vm: &mut Vm, arguments: &[Value], writes: bool) -> Result<Value> {
    let (id, offset, length) = (
        vm.to_int(arguments.at(0))? as i32,
        vm.to_int(arguments.at(2))? as usize,
        vm.to_int(arguments.at(3))? as usize,
    );
    let mut bytes = if writes { vm.to_bytes(arguments.at(1))? } else { Str::default() };
    let result = attach_segment(id, 0, if writes { 0 } else { libc::SHM_RDONLY }).and_then(|(start, size)| {
        let fits = offset.saturating_add(length) <= size;
        bytes.resize(if fits { length } else { 0 });
        let ours = bytes.bytes_mut().as_mut_ptr();
        // SAFETY: both spans have `length` bytes, and the segment is not used after it is detached.
        unsafe {
            match (fits, writes) {
                (true, true) => start.add(offset).copy_from(ours, length),
                (true, false) => start.add(offset).copy_to(ours, length),
                _ => {}
            }
            libc::shmdt(start.cast());
        }
        if fits { Ok(()) } else { Err(io::Error::from_raw_os_error(libc::EFAULT)) }
    });
    if result.is_ok() && !writes {
        vm.assign(arguments.at(1), bytes.into())?;
    }
    finish(vm, result)
}

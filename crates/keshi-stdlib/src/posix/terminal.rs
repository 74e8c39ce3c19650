//! Terminals, and their settings for the class in `POSIX/Classes.pm`.

use crate::system::{bytes, number, success};
use keshi_os::terminal::{self, Settings};
use keshi_runtime::Value;
use keshi_vm::native::{List, Rest};
use keshi_vm::{Arguments, Result, Vm, native};

pub(super) fn install(vm: &mut Vm) {
    vm.define_subs("POSIX::Internal", &[SETTINGS, SET_SETTINGS]);
    vm.define_subs("POSIX", &[TCDRAIN, TCFLOW, TCFLUSH, TCSENDBREAK, TCSETPGRP, TCGETPGRP, CTERMID, TTYNAME]);
}

/// The four sets of flags, the two speeds and the control characters.
#[native(name = "_terminal_settings")]
fn settings(vm: &mut Vm, fd: i32) -> List<Vec<u32>> {
    let fields = |it: Settings| [&it.flags[..], &it.speeds, &it.characters.map(u32::from)].concat();
    List(vm.outcome(Settings::of(fd)).map(fields).unwrap_or_default())
}

#[native(name = "_set_terminal_settings")]
fn set_settings(vm: &mut Vm, fd: i32, when: i32, fields: Rest<'_>) -> Result<Value> {
    let (flags, speeds) = (integers(vm, fields)?, integers(vm, fields.rest(4))?);
    let characters = integers(vm, fields.rest(6))?.map(|code| code as u8);
    Ok(success(vm, Settings { flags, speeds, characters }.apply(fd, when)))
}

fn integers<const COUNT: usize>(vm: &mut Vm, values: &[Value]) -> Result<[u32; COUNT]> {
    let mut numbers = [0; COUNT];
    for (index, number) in numbers.iter_mut().enumerate() {
        *number = vm.to_int(values.at(index))? as u32;
    }
    Ok(numbers)
}

/// These calls may wait, or make the terminal send a signal, whose handler runs before they return.
fn polled(vm: &mut Vm, result: std::io::Result<()>) -> Result<Value> {
    let result = success(vm, result);
    vm.poll().map(|()| result)
}

#[native]
fn tcdrain(vm: &mut Vm, fd: i32) -> Result<Value> {
    polled(vm, terminal::drain(fd))
}

#[native]
fn tcflow(vm: &mut Vm, fd: i32, action: i32) -> Result<Value> {
    polled(vm, terminal::control_flow(fd, action))
}

#[native]
fn tcflush(vm: &mut Vm, fd: i32, queue_selector: i32) -> Result<Value> {
    polled(vm, terminal::discard(fd, queue_selector))
}

#[native]
fn tcsendbreak(vm: &mut Vm, fd: i32, duration: i32) -> Result<Value> {
    polled(vm, terminal::send_break(fd, duration))
}

#[native]
fn tcsetpgrp(vm: &mut Vm, fd: i32, group: i32) -> Result<Value> {
    polled(vm, terminal::set_foreground_group(fd, group))
}

#[native]
fn tcgetpgrp(vm: &mut Vm, fd: i32) -> Value {
    number(vm, terminal::foreground_group(fd))
}

#[native]
fn ctermid() -> &'static str {
    "/dev/tty"
}

#[native]
fn ttyname(vm: &mut Vm, fd: i32) -> Value {
    bytes(vm.outcome(terminal::name(fd)))
}

//! Signal masks and terminal settings, for the classes in `POSIX/Classes.pm`.
//!
//! A mask is an integer whose bit N - 1 stands for signal N.

use super::integers;
use crate::system_result;
use keshi_runtime::Value;
use keshi_runtime::io::check;
use keshi_vm::process::{SignalAction, change_signal_mask, signal_number, to_signal_mask, to_signal_set};
use keshi_vm::{Arguments, Context, LIST, Result, Vm};
use std::mem::zeroed;

pub(super) fn install(vm: &mut Vm) {
    vm.define_natives(
        "POSIX::Internal",
        &[
            ("_change_signal_mask", |vm, arguments, _| {
                let how =
                    if arguments.at(1).is_defined() { vm.to_int(arguments.at(0))? as i32 } else { libc::SIG_BLOCK };
                let old = vm.outcome(change_signal_mask(how, arguments.at(1).plain_number().to_unsigned()));
                vm.poll().map(|()| old.into())
            }),
            ("_pending_signals", |_, _, _| {
                let mut set = to_signal_set(0);
                // SAFETY: the pointer is to a local.
                unsafe { libc::sigpending(&mut set) };
                Ok(to_signal_mask(&set).into())
            }),
            ("_suspend", |vm, arguments, _| {
                let set = to_signal_set(arguments.at(0).plain_number().to_unsigned());
                // SAFETY: the pointer is to a local.
                let result = system_result(vm, unsafe { libc::sigsuspend(&set) });
                vm.poll().and(result)
            }),
            ("_signal_number", |vm, arguments, _| Ok(signal_number(&vm.to_text(arguments.at(0))?).into())),
            ("_signal_action", |vm, arguments, _| {
                let [signal] = integers(vm, arguments)?;
                let Some((handler, action)) = vm.signal_action(signal as i32)? else { return Ok(LIST) };
                vm.list([handler, action.mask.into(), action.flags.into(), i64::from(!action.is_immediate).into()])
            }),
            ("_set_signal_action", |vm, arguments, _| {
                let [signal, flags] = integers(vm, arguments)?.map(|number| number as i32);
                let (mask, is_immediate) =
                    (arguments.at(2).plain_number().to_unsigned(), !vm.is_true(arguments.at(3))?);
                let action = SignalAction { mask, flags, is_immediate };
                Ok(vm.set_signal_action(signal, arguments.at(4).clone(), action)?.then_some("0 but true").into())
            }),
            ("_terminal_settings", terminal_settings),
            ("_set_terminal_settings", set_terminal_settings),
        ],
    );
}

fn terminal_settings(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let [file] = integers(vm, arguments)?;
    // SAFETY: all zeros is a valid structure, and the pointers are to a local.
    unsafe {
        let mut it: libc::termios = zeroed();
        if vm.outcome(check(libc::tcgetattr(file as i32, &mut it))).is_none() {
            return Ok(LIST);
        }
        vm.list([it.c_iflag, it.c_oflag, it.c_cflag, it.c_lflag, libc::cfgetispeed(&it), libc::cfgetospeed(&it)])?;
        vm.list(it.c_cc.map(u32::from))
    }
}

fn set_terminal_settings(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let [file, when, input, output, control, local, input_speed, output_speed] =
        integers(vm, arguments)?.map(|it| it as u32);
    let characters = integers(vm, arguments.rest(8))?.map(|it| it as u8);
    // SAFETY: as above.
    system_result(vm, unsafe {
        let mut it: libc::termios = zeroed();
        (it.c_iflag, it.c_oflag, it.c_cflag, it.c_lflag, it.c_cc) = (input, output, control, local, characters);
        libc::cfsetispeed(&mut it, input_speed);
        libc::cfsetospeed(&mut it, output_speed);
        libc::tcsetattr(file as i32, when as i32, &it)
    })
}

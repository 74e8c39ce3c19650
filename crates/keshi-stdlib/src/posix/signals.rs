//! Signal masks and terminal settings, for the classes in `POSIX/Classes.pm`.
//!
//! A mask is an integer whose bit N - 1 stands for signal N.

use super::integers;
use crate::system_result;
use keshi_runtime::Value;
use keshi_runtime::io::check;
use keshi_vm::{Arguments, Context, LIST, Result, Vm};
use libc::sigset_t;
use std::mem::zeroed;
use std::ptr;

pub(super) fn install(vm: &mut Vm) {
    vm.define_natives(
        "POSIX",
        &[
            ("_change_signal_mask", |vm, arguments, _| {
                let (how, new, mut old) =
                    (vm.to_int(arguments.at(0))? as i32, arguments.defined(1).map(to_set), to_set(&0.into()));
                // SAFETY: the pointers are null or to locals.
                let result = vm.outcome(check(unsafe {
                    libc::sigprocmask(how, new.as_ref().map_or(ptr::null(), ptr::from_ref), &mut old)
                }));
                vm.poll().map(|()| result.map(|_| to_mask(&old)).into())
            }),
            ("_pending_signals", |_, _, _| {
                let mut set = to_set(&0.into());
                // SAFETY: the pointer is to a local.
                unsafe { libc::sigpending(&mut set) };
                Ok(to_mask(&set).into())
            }),
            ("_suspend", |vm, arguments, _| {
                // SAFETY: the pointer is to a local.
                let result = system_result(vm, unsafe { libc::sigsuspend(&to_set(arguments.at(0))) });
                vm.poll().and(result)
            }),
            ("_adjust_signal_action", adjust_action),
            ("_terminal_settings", terminal_settings),
            ("_set_terminal_settings", set_terminal_settings),
        ],
    );
}

fn to_set(mask: &Value) -> sigset_t {
    let mask = mask.plain_number().to_unsigned();
    // SAFETY: all zeros is the empty set, and the pointer is to a local.
    unsafe {
        let mut set = zeroed();
        (1..=64)
            .filter(|signal| mask >> (signal - 1) & 1 == 1)
            .for_each(|signal| _ = libc::sigaddset(&mut set, signal));
        set
    }
}

fn to_mask(set: &sigset_t) -> u64 {
    // SAFETY: the pointer comes from a reference.
    (1..=64).filter(|&signal| unsafe { libc::sigismember(set, signal) } == 1).map(|signal| 1 << (signal - 1)).sum()
}

/// Adds a mask and flags to the action that `%SIG` has just set.
fn adjust_action(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let [signal, _, flags] = integers(vm, arguments)?.map(|number| number as i32);
    // SAFETY: all zeros is a valid action, and the pointers are null or to a local. The handler takes one argument, so
    // `SA_SIGINFO` stays off.
    system_result(vm, unsafe {
        let mut action: libc::sigaction = zeroed();
        libc::sigaction(signal, ptr::null(), &mut action);
        (action.sa_mask, action.sa_flags) = (to_set(arguments.at(1)), flags & !libc::SA_SIGINFO);
        libc::sigaction(signal, &action, ptr::null_mut())
    })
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

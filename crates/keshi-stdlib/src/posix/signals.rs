//! Signal masks and actions, for the classes in `POSIX/Classes.pm`.
//!
//! A mask is an integer whose bit N - 1 stands for signal N.

use crate::system::success;
use keshi_os::signal::{self, SIG_BLOCK};
use keshi_runtime::Value;
use keshi_vm::process::{self, SignalAction};
use keshi_vm::{LIST, Result, Vm, native};

pub(super) fn install(vm: &mut Vm) {
    vm.define_subs("POSIX::Internal", &[CHANGE_MASK, PENDING, SUSPEND, NUMBER, ACTION, SET_ACTION]);
    vm.define_subs("POSIX", &[PAUSE]);
}

/// Without a mask it only asks, and does not look at `how`.
#[native(name = "_change_signal_mask")]
fn change_mask(vm: &mut Vm, how: &Value, mask: Option<u64>) -> Result<Option<u64>> {
    let how = if mask.is_some() { vm.to_int(how)? as i32 } else { SIG_BLOCK };
    let old = vm.outcome(signal::change_mask(how, mask.unwrap_or(0)));
    vm.poll().map(|()| old)
}

#[native(name = "_pending_signals")]
fn pending() -> u64 {
    signal::blocked_arrivals()
}

#[native(name = "_suspend")]
fn suspend(vm: &mut Vm, mask: Option<u64>) -> Result<Value> {
    let result = success(vm, signal::suspend(mask.unwrap_or(0)));
    vm.poll().map(|()| result)
}

#[native]
fn pause(vm: &mut Vm) -> Result<Value> {
    let result = success(vm, signal::pause());
    vm.poll().map(|()| result)
}

#[native(name = "_signal_number")]
fn number(name: String) -> Option<i32> {
    process::signal_number(&name)
}

#[native(name = "_signal_action")]
fn action(vm: &mut Vm, signal: i32) -> Result<Value> {
    let Some((handler, action)) = vm.signal_action(signal)? else { return Ok(LIST) };
    vm.list([handler, action.mask.into(), action.flags.into(), i64::from(!action.is_immediate).into()])
}

#[native(name = "_set_signal_action")]
fn set_action(vm: &mut Vm, signal: i32, flags: i32, mask: Option<u64>, is_safe: bool, handler: Value) -> Result<Value> {
    let action = SignalAction { mask: mask.unwrap_or(0), flags, is_immediate: !is_safe };
    Ok(vm.set_signal_action(signal, handler, action)?.then_some("0 but true").into())
}

//! Signal sets, masks and actions. The rest of `sigaction` is in `POSIX/Classes.pm`.
//!
//! A mask is an integer whose bit N - 1 stands for signal N, and a POSIX::SigSet is a reference to one.

use crate::system::success;
use keshi_os::errno::EINVAL;
use keshi_os::signal::{self, SIG_BLOCK};
use keshi_runtime::{Ptr, Scalar, Value};
use keshi_vm::io::true_number;
use keshi_vm::native::Rest;
use keshi_vm::process::{self, SignalAction};
use keshi_vm::{LIST, Result, Vm, native};

const SET_CLASS: &str = "POSIX::SigSet";

/// The C library keeps signals 32 and 33 for itself.
const USABLE: u64 = !(3 << 31);

pub(super) fn install(vm: &mut Vm) {
    vm.define_subs("POSIX::Internal", &[NUMBER, ACTION, SET_ACTION]);
    vm.define_subs("POSIX", &[PAUSE, SIGPROCMASK, SIGPENDING, SIGSUSPEND]);
    vm.define_subs(SET_CLASS, &[NEW, ADDSET, DELSET, EMPTYSET, FILLSET, ISMEMBER]);
}

struct Set(Ptr<Scalar>);

impl Set {
    /// `role` is what an error calls the argument.
    fn of(vm: &mut Vm, object: &Value, role: &str) -> Result<Set> {
        if let Value::ScalarRef(mask) = object
            && let Some(class) = mask.class()
            && (class.name.bytes() == SET_CLASS.as_bytes() || vm.inherits(&class, &SET_CLASS.into())?)
        {
            return Ok(Set(mask.clone()));
        }
        Err(vm.error(format!("{role} is not of type {SET_CLASS}")))
    }

    fn mask(&self) -> u64 {
        self.0.get().plain_number().to_unsigned()
    }

    fn store(&self, vm: &mut Vm, mask: u64) -> Result<Value> {
        vm.set_scalar(&self.0, mask.into()).map(|()| true_number(0))
    }
}

/// `None`, with `$!` set, unless the signal is one of those `allowed`.
fn bit(vm: &mut Vm, signal: i32, allowed: u64) -> Option<u64> {
    let bit = (1..=64).contains(&signal).then(|| 1 << (signal - 1)).filter(|bit| bit & allowed != 0);
    if bit.is_none() {
        vm.set_errno(EINVAL);
    }
    bit
}

fn checked_bit(vm: &mut Vm, signal: i32, allowed: u64, name: &str) -> Result<Option<u64>> {
    if signal < 0 {
        return Err(vm.error(format!("{name}: Negative signals are not allowed {signal}")));
    }
    Ok(bit(vm, signal, allowed))
}

#[native]
fn new(vm: &mut Vm, class: Option<String>, signals: Rest<'_>) -> Result<Value> {
    let mut mask = 0;
    for signal in signals {
        let signal = vm.to_int(signal)?;
        let bit = bit(vm, signal.try_into().unwrap_or(0), USABLE);
        mask |= bit.ok_or_else(|| vm.error(format!("POSIX::Sigset->new: failed to add signal {signal}")))?;
    }
    crate::blessed(vm, Value::ScalarRef(Scalar::new(mask.into())), class.as_deref().unwrap_or(SET_CLASS))
}

#[native(usage = "POSIX::SigSet::addset(sigset, sig)")]
fn addset(vm: &mut Vm, set: &Value, signal: i32) -> Result<Value> {
    let set = Set::of(vm, set, "addset: sigset")?;
    checked_bit(vm, signal, USABLE, "addset")?.map_or(Ok(Value::Undef), |bit| set.store(vm, set.mask() | bit))
}

#[native(usage = "POSIX::SigSet::delset(sigset, sig)")]
fn delset(vm: &mut Vm, set: &Value, signal: i32) -> Result<Value> {
    let set = Set::of(vm, set, "delset: sigset")?;
    checked_bit(vm, signal, USABLE, "delset")?.map_or(Ok(Value::Undef), |bit| set.store(vm, set.mask() & !bit))
}

#[native(usage = "POSIX::SigSet::emptyset(sigset)")]
fn emptyset(vm: &mut Vm, set: &Value) -> Result<Value> {
    Set::of(vm, set, "emptyset: sigset")?.store(vm, 0)
}

#[native(usage = "POSIX::SigSet::fillset(sigset)")]
fn fillset(vm: &mut Vm, set: &Value) -> Result<Value> {
    Set::of(vm, set, "fillset: sigset")?.store(vm, USABLE)
}

#[native(usage = "POSIX::SigSet::ismember(sigset, sig)")]
fn ismember(vm: &mut Vm, set: &Value, signal: i32) -> Result<i64> {
    let set = Set::of(vm, set, "POSIX::SigSet::ismember: sigset")?;
    Ok(checked_bit(vm, signal, u64::MAX, "POSIX::SigSet::ismember")?.map_or(-1, |bit| (set.mask() & bit != 0).into()))
}

/// Without a set it only asks, and does not look at `how`.
#[native(usage = "POSIX::sigprocmask(how, sigset, oldsigset = 0)")]
fn sigprocmask(vm: &mut Vm, how: &Value, set: &Value, old: Option<&Value>) -> Result<Value> {
    let set = set.is_defined().then(|| Set::of(vm, set, "sigset")).transpose()?;
    let old = old.map(|old| Set::of(vm, old, "oldsigset")).transpose()?;
    let how = if set.is_some() { vm.to_int(how)? as i32 } else { SIG_BLOCK };
    let Some(previous) = vm.outcome(signal::change_mask(how, set.map_or(0, |set| set.mask()))) else {
        return Ok(Value::Undef);
    };
    let result = old.map_or_else(|| Ok(true_number(0)), |old| old.store(vm, previous))?;
    vm.poll().map(|()| result)
}

#[native(usage = "POSIX::sigpending(sigset)")]
fn sigpending(vm: &mut Vm, set: &Value) -> Result<Value> {
    Set::of(vm, set, "sigpending: sigset")?.store(vm, signal::blocked_arrivals())
}

#[native(usage = "POSIX::sigsuspend(sigset)")]
fn sigsuspend(vm: &mut Vm, set: &Value) -> Result<Value> {
    let mask = Set::of(vm, set, "sigsuspend: sigset")?.mask();
    let result = success(vm, signal::suspend(mask));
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

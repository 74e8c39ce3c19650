//! Calling a block once for each item, as `sort` and `first` do. It is often so short that the call would be most of its
//! time, so this goes straight to its entry.

use crate::base::{Context, Result, Routine, Slot, Vm};
use keshi_runtime::{Code, Scalar, Value, flag};

/// Code that shares the current `@_`, and is called in scalar context.
pub struct RepeatedBlock<'a>(pub &'a Code);

impl RepeatedBlock<'_> {
    #[inline(always)]
    pub fn is_true(&self, vm: &mut Vm) -> Result<bool> {
        let value = self.run(vm)?;
        let truth = match value {
            Value::True => true,
            Value::False => false,
            _ => vm.is_true(&value)?,
        };
        value.discard();
        Ok(truth)
    }

    #[inline(always)]
    pub fn is_positive(&self, vm: &mut Vm) -> Result<bool> {
        let value = self.run(vm)?;
        let order = if let Value::Int(order) = value { order } else { vm.to_int(&value)? };
        value.discard();
        Ok(order > 0)
    }

    /// Puts its value in a scalar, whatever magic that has.
    #[inline(always)]
    pub fn store_in(&self, vm: &mut Vm, scalar: &Scalar) -> Result<()> {
        let value = self.run(vm)?;
        match scalar.has(flag::SLOW_WRITE) {
            true => scalar.set(value),
            false => Slot::inside(scalar).get().overwrite(value),
        }
        Ok(())
    }

    #[inline(always)]
    fn run(&self, vm: &mut Vm) -> Result<Value> {
        let Some(routine) = Routine::of(self.0, Context::Scalar) else { return vm.call_block(self.0, Context::Scalar) };
        let (start, taint) = (vm.stack.top, vm.taint);
        // SAFETY: the entry is the code's own. It has no arguments, and can only push.
        unsafe {
            let result = routine.tiers.entry.get()(vm, self.0, std::ptr::null_mut(), Context::Scalar);
            vm.taint = taint;
            if result.is_usual() {
                result.outcome()
            } else {
                vm.finish(result.outcome(), start, start, Context::Scalar)
            }
        }
    }
}

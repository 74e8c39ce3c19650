//! Calling a block once for each item, as `sort` and `first` do. It is often so short that the call is most of its time.

use crate::base::{Context, Frame, Result, Routine, Slot, Vm};
use crate::exec::machine::{WARNED_DEPTH, status};
use keshi_runtime::{Code, Scalar, Value, flag};
use std::mem::ManuallyDrop;

impl Vm {
    /// Calls a block, and says whether its value is true.
    #[inline(always)]
    pub fn block_is_true(&mut self, code: &Code) -> Result<bool> {
        self.with_block_value(code, |vm, value| match value {
            Value::True => Ok(true),
            Value::False => Ok(false),
            _ => vm.is_true(value),
        })
    }

    /// The same, for whether it is a positive number.
    #[inline(always)]
    pub fn block_is_positive(&mut self, code: &Code) -> Result<bool> {
        self.with_block_value(code, |vm, value| {
            Ok(if let Value::Int(order) = value { *order } else { vm.to_int(value)? } > 0)
        })
    }

    /// The same, putting it in a plain scalar.
    #[inline(always)]
    pub fn block_into(&mut self, code: &Code, scalar: &Scalar) -> Result<()> {
        self.with_block_value(code, |_, value| {
            match scalar.has(flag::SLOW_WRITE) {
                true => scalar.set(value.take()),
                false => Slot::inside(scalar).get().overwrite(value.take()),
            }
            Ok(())
        })
    }

    /// [`Vm::call_block`] in scalar context. `take` gets the value where the block left it.
    #[inline(always)]
    fn with_block_value<T>(&mut self, code: &Code, take: impl FnOnce(&mut Vm, &mut Value) -> Result<T>) -> Result<T> {
        let mut value = ManuallyDrop::new(Value::Undef);
        if !self.run_compiled_block(code, &mut value)? {
            self.run_block(code, &mut value)?;
        }
        let result = take(self, &mut value);
        value.overwrite(Value::Undef);
        result
    }

    #[inline(never)]
    fn run_block(&mut self, code: &Code, value: &mut Value) -> Result<()> {
        self.call_block(code, Context::Scalar).map(|result| value.overwrite(result))
    }

    /// Enters the block's machine code as other machine code would. False, with nothing done, if that cannot be.
    #[inline(always)]
    fn run_compiled_block(&mut self, code: &Code, value: &mut Value) -> Result<bool> {
        let Some(routine) = Routine::of(code, Context::Scalar) else { return Ok(false) };
        let Some(entry) = routine.tiers.direct_entry() else { return Ok(false) };
        let (parent, registers, depth) = (self.frame, self.registers.top, code.depth());
        let top = registers.wrapping_add(routine.chunk.register_count as usize);
        let mut frame = ManuallyDrop::new(Frame {
            tables: [registers, routine.constants.as_ptr().cast_mut(), code.captures_pointer()],
            pc: routine.chunk.code.as_ptr(),
            routine,
            code,
            result: value,
            ..Frame::above(self, Context::Scalar)
        });
        let frame = &raw mut *frame;
        if frame.addr() < self.native_limit || top > self.registers.end || depth == WARNED_DEPTH {
            return Ok(false);
        }
        let (last_match, taint) = (self.last_match, self.taint);
        (self.frame, self.registers.top) = (frame, top);
        // SAFETY: the frame is complete and counted in the code's depth, and the entry is that of its routine.
        unsafe {
            code.set_depth(depth + 1);
            let ending = entry(self, frame);
            if ending == status::RETURN && !matches!(*(*frame).result, Value::Hole | Value::Cell(_)) {
                (self.frame, self.registers.top, self.last_match) = (parent, registers, last_match);
                code.set_depth(depth);
            } else {
                self.end_unusual_block(frame, ending, last_match).inspect_err(|_| self.taint = taint)?;
            }
        }
        self.taint = taint;
        Ok(true)
    }

    /// # Safety
    /// `frame` is the innermost, and its machine code has just returned `ending`.
    #[inline(never)]
    unsafe fn end_unusual_block(&mut self, frame: *mut Frame, ending: usize, last_match: u32) -> Result<()> {
        // SAFETY: as the caller promises. The block has no arguments, and can only have pushed.
        unsafe {
            let outcome = self.leave_compiled_routine(frame, ending, last_match);
            let (start, value) = ((*frame).arguments_end, &mut *(*frame).result);
            self.finish(outcome.map(|()| value.take()), start, start, Context::Scalar)
                .map(|result| value.overwrite(result))
        }
    }
}

//! Calling a block once for each item, as `sort` and `first` do. It is often so short that the call would be most of its
//! time. So once it has machine code, its frame stays in place from one item to the next.

use crate::base::{Context, Frame, Result, Routine, Slot, Taint, Vm};
use crate::exec::machine::{WARNED_DEPTH, status};
use keshi_runtime::{Code, Scalar, Value, flag};
use std::cell::{Cell, UnsafeCell};
use std::mem::MaybeUninit;

/// Invariant: while the frame is among the VM's, it is complete, follows `parent`, and is counted in the code's depth.
pub struct RepeatedBlock<'a> {
    code: &'a Code,
    parent: *mut Frame,
    frame: UnsafeCell<MaybeUninit<Frame>>,
    /// What the last run returned. Between runs it holds nothing counted.
    value: UnsafeCell<Value>,
    last_match: u32,
    taint: Cell<Taint>,
}

impl Vm {
    /// Lets `work` call the block in scalar context, as often as it likes.
    #[inline(always)]
    pub fn repeat_block<T>(&mut self, code: &Code, work: impl FnOnce(&mut Vm, &RepeatedBlock) -> T) -> T {
        let block = RepeatedBlock {
            code,
            parent: self.frame,
            frame: MaybeUninit::uninit().into(),
            value: Value::Undef.into(),
            last_match: self.last_match,
            taint: self.taint.into(),
        };
        let result = work(self, &block);
        block.leave(self);
        result
    }
}

impl RepeatedBlock<'_> {
    #[inline(always)]
    pub fn is_true(&self, vm: &mut Vm) -> Result<bool> {
        match self.run(vm)?.get() {
            Value::True => Ok(true),
            Value::False => Ok(false),
            value if value.is_reference() => self.convert(vm, Vm::is_true),
            value => Ok(value.take().plain_truth()),
        }
    }

    #[inline(always)]
    pub fn is_positive(&self, vm: &mut Vm) -> Result<bool> {
        Ok(if let Value::Int(order) = self.run(vm)?.get() { *order } else { self.convert(vm, Vm::to_int)? } > 0)
    }

    /// Puts its value in a scalar, whatever magic that has.
    #[inline(always)]
    pub fn store_in(&self, vm: &mut Vm, scalar: &Scalar) -> Result<()> {
        let value = self.run(vm)?.get();
        match scalar.has(flag::SLOW_WRITE) {
            true => scalar.set(value.take()),
            false => Slot::inside(scalar).get().overwrite(value.take()),
        }
        Ok(())
    }

    fn frame(&self) -> *mut Frame {
        self.frame.get().cast()
    }

    #[inline(always)]
    fn value(&self) -> Slot {
        // SAFETY: it stays where it is, and only a run of the block writes it.
        unsafe { Slot::new(self.value.get()) }
    }

    /// A conversion may warn, which is then about the caller's operation.
    #[inline(never)]
    fn convert<T>(&self, vm: &mut Vm, conversion: fn(&mut Vm, &Value) -> Result<T>) -> Result<T> {
        self.leave(vm);
        conversion(vm, &self.value().get().take())
    }

    #[inline(always)]
    fn run(&self, vm: &mut Vm) -> Result<Slot> {
        let frame = self.frame();
        // SAFETY: the frame is the innermost only while it is entered, and the entry is that of its routine.
        unsafe {
            let entry = if vm.frame == frame { (*(*frame).routine).tiers.direct_entry() } else { None };
            let Some(entry) = entry else { return self.run_and_enter(vm).map(|()| self.value()) };
            (*frame).arguments_end = vm.stack.top;
            let ending = entry(vm, frame);
            if ending != status::RETURN || matches!(self.value().get(), Value::Hole | Value::Cell(_)) {
                self.end_unusually(vm, ending)?;
            }
        }
        (vm.last_match, vm.taint) = (self.last_match, self.taint.get());
        Ok(self.value())
    }

    /// Makes an ordinary call, and then sets up the frame for the next if the block is ready for that.
    #[inline(never)]
    fn run_and_enter(&self, vm: &mut Vm) -> Result<()> {
        self.leave(vm);
        let value = vm.call_block(self.code, Context::Scalar)?;
        self.value().get().overwrite(value);
        let (code, registers) = (self.code, vm.registers.top);
        let Some(routine) = Routine::of(code, Context::Scalar).filter(|routine| routine.tiers.direct_entry().is_some())
        else {
            return Ok(());
        };
        let top = registers.wrapping_add(routine.chunk.register_count as usize);
        // The call has just shown that there is stack enough.
        if vm.frame != self.parent || top > vm.registers.end || code.depth() == WARNED_DEPTH {
            return Ok(());
        }
        let frame = Frame {
            tables: [registers, routine.constants.as_ptr().cast_mut(), code.captures_pointer()],
            pc: routine.chunk.code.as_ptr(),
            routine,
            code,
            result: self.value.get(),
            ..Frame::above(vm, Context::Scalar)
        };
        // SAFETY: the frame was not in use, and is now one more for the code.
        unsafe {
            self.frame().write(frame);
            code.set_depth(code.depth() + 1);
        }
        (vm.frame, vm.registers.top) = (self.frame(), top);
        self.taint.set(vm.taint);
        Ok(())
    }

    /// # Safety
    /// The frame is the innermost, and its machine code has just returned `ending`.
    #[inline(never)]
    unsafe fn end_unusually(&self, vm: &mut Vm, ending: usize) -> Result<()> {
        // SAFETY: as the caller promises. The block has no arguments, and can only have pushed.
        unsafe {
            let outcome = vm.leave_compiled_routine(self.frame(), ending, self.last_match);
            vm.taint = self.taint.get();
            let start = (*self.frame()).arguments_end;
            let value = vm.finish(outcome.map(|()| self.value().get().take()), start, start, Context::Scalar)?;
            self.value().get().overwrite(value);
        }
        Ok(())
    }

    fn leave(&self, vm: &mut Vm) {
        if vm.frame == self.frame() {
            // SAFETY: the frame is entered, and is the innermost.
            unsafe {
                (vm.frame, vm.registers.top) = (self.parent, (*self.frame()).tables[0]);
                self.code.set_depth(self.code.depth() - 1);
            }
        }
    }
}

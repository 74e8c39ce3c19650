//! Stacks that never move, so that frames and aliases can point into them.
//!
//! Each reserves far more address space than it will use. The kernel supplies pages as they are first touched.

use super::{Result, Unwind};
use crate::base::Vm;
use keshi_os::memory::{self, Mapping};
use keshi_runtime::{Value, out_of_memory};
use std::ptr;

const VALUE_STACK_BYTES: usize = 16 << 30;
const NATIVE_STACK_BYTES: usize = 8 << 30;
/// Left below the limit for built-in functions, the parser and the matcher.
const NATIVE_HEADROOM: usize = 1 << 30;

/// Zeroed address space. Settles for less where that is limited.
fn reserve(size: usize) -> Mapping {
    let share = memory::address_space_limit().map(|limit| (limit as usize / 16).next_power_of_two());
    let mut size = size.min(share.unwrap_or(size));
    while size >= 1 << 20 {
        if let Ok(mapping) = Mapping::reserve(size) {
            return mapping;
        }
        size /= 2;
    }
    out_of_memory()
}

/// Invariant: the slots below `top` hold values. On the register stack those above it hold uncounted ones.
pub(crate) struct Stack {
    pub(crate) top: *mut Value,
    pub(crate) end: *mut Value,
    mapping: Mapping,
}

impl Stack {
    pub(crate) fn new() -> Stack {
        let mapping = reserve(VALUE_STACK_BYTES);
        Stack { top: mapping.start().cast(), end: mapping.start().wrapping_add(mapping.size()).cast(), mapping }
    }

    #[inline(always)]
    pub(crate) fn push(&mut self, value: Value) {
        if self.top == self.end {
            out_of_memory();
        }
        // SAFETY: the slot is inside the mapping, and unused.
        unsafe {
            value.put(self.top);
            self.top = self.top.add(1);
        }
    }

    /// # Safety
    /// `mark` is a height of this stack, no higher than its top, and nothing borrows the values above it.
    #[inline(always)]
    pub(crate) unsafe fn truncate(&mut self, mark: *mut Value) {
        while self.top > mark {
            // SAFETY: the value leaves the stack as it is read.
            unsafe {
                self.top = self.top.sub(1);
                self.top.read().discard();
            }
        }
    }

    /// The values above `mark`. Pushing does not disturb them.
    ///
    /// # Safety
    /// As for `truncate`, and the slice is not used once any of it has been popped.
    #[inline(always)]
    pub(crate) unsafe fn above<'a>(&self, mark: *mut Value) -> &'a mut [Value] {
        // SAFETY: the slots from `mark` to the top hold values.
        unsafe { std::slice::from_raw_parts_mut(mark, self.top.offset_from_unsigned(mark)) }
    }

    /// Drops the values from `start` to `end`, and moves those above down.
    ///
    /// # Safety
    /// As for `truncate`, for both heights, with `start` the lower.
    #[inline]
    pub(crate) unsafe fn remove(&mut self, start: *mut Value, end: *mut Value) {
        // SAFETY: each value is either dropped or moved, once.
        unsafe {
            let mut slot = start;
            while slot < end {
                slot.read().discard();
                slot = slot.add(1);
            }
            let kept = self.top.offset_from_unsigned(end);
            if start != end {
                ptr::copy(end, start, kept);
            }
            self.top = start.add(kept);
        }
    }
}

impl keshi_runtime::Holder for Stack {
    fn visit(&self, walk: &mut keshi_runtime::Walk) {
        let bottom = self.mapping.start().cast::<Value>();
        // SAFETY: the slots below the top hold values, and a visit changes none.
        unsafe { std::slice::from_raw_parts(bottom, self.top.offset_from_unsigned(bottom)) }.visit(walk);
    }
}

impl Vm {
    /// Runs `work` on a native stack deep enough for recursion that only memory limits.
    pub fn on_large_stack<T>(&mut self, work: impl FnOnce(&mut Vm) -> T) -> T {
        let stack = reserve(NATIVE_STACK_BYTES);
        let limit = stack.start() as usize + NATIVE_HEADROOM.min(stack.size() / 4);
        let outer = std::mem::replace(&mut self.native_limit, limit);
        let guarded = || std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| work(self)));
        // SAFETY: the mapping is page-aligned, outlives the call, and no panic unwinds out of it.
        let result = unsafe { psm::on_stack(stack.start(), stack.size(), guarded) };
        self.native_limit = outer;
        result.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }

    /// Dies if the native stack is nearly full. Recursive native code calls this.
    #[inline(always)]
    pub fn check_depth(&mut self) -> Result<()> {
        let here = std::mem::MaybeUninit::<u8>::uninit();
        if (here.as_ptr() as usize) < self.native_limit { Err(self.too_deep()) } else { Ok(()) }
    }

    #[cold]
    pub(crate) fn too_deep(&mut self) -> Box<Unwind> {
        Box::new(Unwind::Die(format!("Out of memory in deep recursion{}", self.location()).into()))
    }
}

/// The results that a function has pushed since it made this, which it may take back.
pub struct Pushed<'a> {
    vm: &'a mut Vm,
    start: *mut Value,
}

impl<'a> Pushed<'a> {
    #[inline]
    pub fn new(vm: &'a mut Vm) -> Pushed<'a> {
        Pushed { start: vm.stack.top, vm }
    }

    #[inline]
    pub fn vm(&mut self) -> &mut Vm {
        self.vm
    }

    pub fn pop(&mut self) -> Option<Value> {
        let stack = &mut self.vm.stack;
        // SAFETY: whatever could borrow a value above the start has had to borrow this first, and has ended.
        (stack.top > self.start).then(|| unsafe {
            stack.top = stack.top.sub(1);
            stack.top.read()
        })
    }
}

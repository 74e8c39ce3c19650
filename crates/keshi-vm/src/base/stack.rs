//! Stacks that never move, so that frames and aliases can point into them.
//!
//! Each reserves far more address space than it will use. The kernel supplies pages as they are first touched. Where
//! the process's memory is limited a reservation would count against that, so a stack starts small, with nothing
//! near it, and grows where it is.

use super::{Result, Slot, Unwind};
use crate::base::Vm;
use keshi_os::memory::{self, Mapping};
use keshi_runtime::{Array, Value, out_of_memory};
use std::{io, ptr};

const VALUE_STACK_BYTES: usize = 16 << 30;
const NATIVE_STACK_BYTES: usize = 8 << 30;
/// Left below the limit for built-in functions, the parser and the matcher.
const NATIVE_HEADROOM: usize = 1 << 30;
/// The same where memory is limited.
const LEAST_HEADROOM: usize = 8 << 20;
/// How much a stack grows by.
const STEP: usize = 1 << 20;
/// A stack has this much room past its end, so that machine code can push a few values after one test.
const SLACK: usize = 4 << 10;

/// Zeroed address space: `size` bytes, or `least` that can grow.
fn reserve(size: usize, least: usize) -> io::Result<Mapping> {
    let whole = if memory::is_limited() { None } else { Mapping::reserve(size).ok() };
    whole.map_or_else(|| Mapping::apart(least), Ok)
}

pub(crate) fn reserve_value_stack() -> io::Result<Mapping> {
    reserve(VALUE_STACK_BYTES, STEP)
}

pub(crate) fn reserve_native_stack() -> io::Result<Mapping> {
    reserve(NATIVE_STACK_BYTES, LEAST_HEADROOM + STEP)
}

/// Invariant: the slots below `top` hold values. On the register stack those above it hold uncounted ones.
pub(crate) struct Stack {
    pub(crate) top: *mut Value,
    pub(crate) end: *mut Value,
    mapping: Mapping,
}

impl Stack {
    pub(crate) fn reserve() -> Stack {
        Stack::new(reserve_value_stack().unwrap_or_else(|_| out_of_memory()))
    }

    pub(crate) fn new(mapping: Mapping) -> Stack {
        Stack { top: mapping.start().cast(), end: mapping.start().wrapping_add(mapping.size() - SLACK).cast(), mapping }
    }

    #[inline(always)]
    pub(crate) fn push(&mut self, value: Value) {
        if self.top >= self.end {
            self.make_room(1);
        }
        // SAFETY: the slot is inside the mapping, and unused.
        unsafe {
            value.put(self.top);
            self.top = self.top.add(1);
        }
    }

    #[inline(always)]
    pub(crate) fn push_each(&mut self, values: impl Iterator<Item = Value>) {
        let Some(most) = values.size_hint().1.filter(|most| *most == values.size_hint().0) else {
            return values.for_each(|value| self.push(value));
        };
        if !self.has_room(most) {
            self.make_room(most);
        }
        let mut top = self.top;
        // SAFETY: that many slots are inside the mapping, and unused.
        values.take(most).for_each(|value| unsafe {
            value.put(top);
            top = top.add(1);
        });
        self.top = top;
    }

    /// Pushes what `item` makes of each element, until it gives `None`, and returns how many. It must not resize the array.
    #[inline(always)]
    pub(crate) fn push_elements(&mut self, array: &Array, item: impl Fn(Slot) -> Option<Value>) -> usize {
        let Some(first) = array.slot_pointer(0) else { return 0 };
        let (length, start, mut count) = (array.len(), self.top, 0);
        if !self.has_room(length) {
            self.make_room(length);
        }
        // SAFETY: both the array and the stack have that many slots.
        unsafe {
            while count < length
                && let Some(value) = item(Slot::new(first.add(count)))
            {
                value.put(start.add(count));
                count += 1;
            }
            self.top = start.add(count);
        }
        count
    }

    #[inline(always)]
    fn has_room(&self, count: usize) -> bool {
        self.end.addr().saturating_sub(self.top.addr()) / size_of::<Value>() >= count
    }

    #[cold]
    fn make_room(&mut self, count: usize) {
        if !self.grow(count) {
            out_of_memory();
        }
    }

    /// False if there is no memory for `count` more values.
    fn grow(&mut self, count: usize) -> bool {
        while !self.has_room(count) && self.mapping.size() < VALUE_STACK_BYTES && self.mapping.grow_up(STEP).is_ok() {
            self.end = self.end.wrapping_byte_add(STEP);
        }
        self.has_room(count)
    }

    /// # Safety
    /// `mark` is a height of this stack, no higher than its top, and nothing borrows the values above it.
    #[inline(always)]
    pub(crate) unsafe fn truncate(&mut self, mark: *mut Value) {
        let mut top = self.top;
        self.top = mark.min(top);
        while top > mark {
            // SAFETY: the value has left the stack, and freeing it pushes nothing.
            unsafe {
                top = top.sub(1);
                top.read().discard();
            }
        }
    }

    fn values(&self) -> &[Value] {
        let bottom = self.mapping.start().cast::<Value>();
        // SAFETY: the slots below the top hold values, and no Perl code runs during the borrow.
        unsafe { std::slice::from_raw_parts(bottom, self.top.offset_from_unsigned(bottom)) }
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
        self.values().iter().for_each(|value| value.visit(walk));
    }
}

impl Vm {
    /// The addresses of the scalars that are variables of running code.
    pub fn cells_in_registers(&self) -> impl Iterator<Item = usize> {
        self.registers
            .values()
            .iter()
            .filter_map(|it| if let Value::Cell(cell) = it { Some(cell.address()) } else { None })
    }

    /// Runs `work` on a native stack deep enough for recursion that only memory limits.
    pub fn on_large_stack<T>(&mut self, work: impl FnOnce(&mut Vm) -> T) -> T {
        self.on_stack(reserve_native_stack().unwrap_or_else(|_| out_of_memory()), work)
    }

    pub(crate) fn on_stack<T>(&mut self, stack: Mapping, work: impl FnOnce(&mut Vm) -> T) -> T {
        let (start, size) = (stack.start(), stack.size());
        let limit = start as usize + if size == NATIVE_STACK_BYTES { NATIVE_HEADROOM } else { LEAST_HEADROOM };
        let outer = (std::mem::replace(&mut self.native_limit, limit), self.native_stack.replace(stack));
        let guarded = || std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| work(self)));
        // SAFETY: the mapping is page-aligned, outlives the call, and no panic unwinds out of it.
        let result = unsafe { psm::on_stack(start, size, guarded) };
        (self.native_limit, self.native_stack) = outer;
        result.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }

    /// Dies if the native stack is nearly full. Recursive native code calls this.
    #[inline(always)]
    pub fn check_depth(&mut self) -> Result<()> {
        let here = std::mem::MaybeUninit::<u8>::uninit();
        if (here.as_ptr() as usize) < self.native_limit { self.deepen(here.as_ptr() as usize, 0) } else { Ok(()) }
    }

    /// Leaves at least this much more than the least below the limit, from now on. False if there is no memory for that.
    pub(crate) fn widen_headroom(&mut self, extra: usize) -> bool {
        let Some(stack) = &mut self.native_stack else { return true };
        let missing = (LEAST_HEADROOM + extra).saturating_sub(self.native_limit - stack.start() as usize);
        missing == 0 || stack.grow_down(missing.next_multiple_of(STEP)).is_ok()
    }

    /// Grows the stacks for a native frame at `address` and for more registers, or dies.
    #[cold]
    pub(crate) fn deepen(&mut self, address: usize, registers: usize) -> Result<()> {
        while address < self.native_limit
            && let Some(stack) = self.native_stack.as_mut().filter(|stack| stack.size() < NATIVE_STACK_BYTES)
            && stack.grow_down(STEP).is_ok()
        {
            self.native_limit -= STEP;
        }
        if address >= self.native_limit && self.registers.grow(registers) {
            return Ok(());
        }
        Err(Box::new(Unwind::Die(format!("Out of memory in deep recursion{}", self.location()).into())))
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

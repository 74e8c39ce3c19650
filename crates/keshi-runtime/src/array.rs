//! Arrays, which shift and unshift in constant time. These methods ignore ties, which the VM honours.
//!
//! A *slot* is what the array holds: a plain value, a cell or a hole.

use crate::object::{Header, Kind, Reaper};
use crate::{Ptr, Scalar, Value, out_of_memory};
use std::alloc::{self, Layout};
use std::cell::Cell;
use std::ptr::{self, NonNull};

/// The most elements in an array.
pub const MAX_LENGTH: usize = 1 << 31;

/// Invariant: the allocation has `front` unused slots, then `length` values from `first`, and `capacity` slots in all
/// from `first` on.
#[repr(C, align(16))]
pub struct Array {
    pub(crate) header: Header,
    first: Cell<*mut Value>,
    length: Cell<u32>,
    capacity: Cell<u32>,
    front: Cell<u32>,
    /// Where `each` has got to.
    pub cursor: Cell<u32>,
}

fn layout(slots: usize) -> Layout {
    Layout::array::<Value>(slots).unwrap_or_else(|_| out_of_memory())
}

impl Array {
    pub const FIRST_OFFSET: usize = std::mem::offset_of!(Array, first);
    pub const LENGTH_OFFSET: usize = std::mem::offset_of!(Array, length);
    pub const CAPACITY_OFFSET: usize = std::mem::offset_of!(Array, capacity);
    pub const FRONT_OFFSET: usize = std::mem::offset_of!(Array, front);

    #[inline]
    pub fn new() -> Ptr<Array> {
        Ptr::new(Array {
            header: Header::new(Kind::Array),
            first: Cell::new(NonNull::dangling().as_ptr()),
            length: Cell::new(0),
            capacity: Cell::new(0),
            front: Cell::new(0),
            cursor: Cell::new(0),
        })
    }

    /// An empty array with room for exactly this many.
    #[inline]
    pub fn with_capacity(capacity: usize) -> Ptr<Array> {
        let array = Array::new();
        if (1..MAX_LENGTH).contains(&capacity) {
            // SAFETY: the layout is not empty.
            let block = NonNull::new(unsafe { alloc::alloc(layout(capacity)) }).unwrap_or_else(|| out_of_memory());
            array.first.set(block.cast().as_ptr());
            array.capacity.set(capacity as u32);
        }
        array
    }

    #[inline]
    pub fn from_values(values: impl IntoIterator<Item = Value>) -> Ptr<Array> {
        let array = Array::new();
        array.extend(values);
        array
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.length.get() as usize
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub(crate) fn reserve_exactly(&self, extra: usize) {
        if extra > self.capacity() - self.len() {
            self.reallocate(0, extra);
        }
    }

    /// How many elements there is room for.
    pub fn capacity(&self) -> usize {
        self.capacity.get() as usize
    }

    /// For fast paths. The pointer is good until the array next changes size.
    #[inline(always)]
    pub fn slot_pointer(&self, index: usize) -> Option<*mut Value> {
        // SAFETY: the index is within the allocation.
        (index < self.len()).then(|| unsafe { self.first.get().add(index) })
    }

    /// A copy of the slot; a hole past the end.
    #[inline]
    pub fn slot(&self, index: usize) -> Value {
        // SAFETY: the slot is initialised, and the borrow ends here.
        self.slot_pointer(index).map_or(Value::Hole, |slot| unsafe { (*slot).clone() })
    }

    /// The element's value, or its cell if that has magic.
    #[inline]
    pub fn get(&self, index: usize) -> Value {
        // SAFETY: as in `slot`.
        self.slot_pointer(index).map_or(Value::Undef, |slot| unsafe { (*slot).read() })
    }

    /// Every element, as [`Array::get`] gives it.
    pub fn to_vec(&self) -> Vec<Value> {
        (0..self.len()).map(|index| self.get(index)).collect()
    }

    #[inline]
    fn reach(&self, index: usize) -> *mut Value {
        if index >= self.len() {
            self.resize(index.saturating_add(1));
        }
        // SAFETY: the array is now long enough.
        unsafe { self.first.get().add(index) }
    }

    /// Replaces the slot, even if it is a cell, and returns the old one.
    #[inline]
    pub fn replace(&self, index: usize, slot: Value) -> Value {
        // SAFETY: `reach` returns an initialised slot.
        unsafe { self.reach(index).replace(slot) }
    }

    /// The element's cell, made if need be.
    pub fn cell(&self, index: usize) -> Ptr<Scalar> {
        // SAFETY: as in `replace`; promoting touches no array.
        unsafe { (*self.reach(index)).promote() }
    }

    #[inline]
    pub fn reserve(&self, extra: usize) {
        if extra > self.capacity.get() as usize - self.len() {
            self.reallocate(0, extra.max(self.len()).max(if extra == 1 { 4 } else { 0 }));
        }
    }

    #[inline(never)]
    fn reallocate(&self, front: usize, spare: usize) {
        let length = self.len();
        let capacity = length.saturating_add(spare);
        if length >= MAX_LENGTH || front.saturating_add(capacity) > u32::MAX as usize {
            out_of_memory();
        }
        // SAFETY: callers ask for at least one slot. A block with nothing in front keeps its values as it grows;
        // otherwise they move to the new block before the old one is freed.
        unsafe {
            let grows = front == 0 && self.front.get() == 0 && length != 0;
            let (old, new) = (layout(self.capacity.get() as usize), layout(front + capacity));
            let block =
                if grows { alloc::realloc(self.first.get().cast(), old, new.size()) } else { alloc::alloc(new) };
            let first = NonNull::new(block).unwrap_or_else(|| out_of_memory()).cast::<Value>().add(front).as_ptr();
            if !grows {
                if length != 0 {
                    ptr::copy_nonoverlapping(self.first.get(), first, length);
                }
                self.free_block();
            }
            self.first.set(first);
        }
        self.front.set(front as u32);
        self.capacity.set(capacity as u32);
    }

    /// # Safety
    /// The block holds no values, and is not used again.
    #[inline]
    unsafe fn free_block(&self) {
        let slots = self.front.get() as usize + self.capacity.get() as usize;
        if slots != 0 {
            // SAFETY: this is the block's start and size, by the invariant.
            unsafe { alloc::dealloc(self.first.get().sub(self.front.get() as usize).cast(), layout(slots)) };
        }
    }

    #[inline]
    pub fn push(&self, slot: Value) {
        self.reserve(1);
        // SAFETY: there is room for one more.
        unsafe { slot.put(self.first.get().add(self.len())) };
        self.length.set(self.length.get() + 1);
    }

    #[inline]
    pub fn extend(&self, slots: impl IntoIterator<Item = Value>) {
        let slots = slots.into_iter();
        self.reserve(slots.size_hint().0);
        slots.for_each(
            #[inline(always)]
            |slot| self.push(slot),
        );
    }

    /// Adds what `slot` makes of each number below `count`. It must not change the array.
    #[inline(always)]
    pub fn extend_with(&self, count: usize, mut slot: impl FnMut(usize) -> Value) {
        self.reserve(count);
        let end = self.first.get().wrapping_add(self.len());
        for index in 0..count {
            // SAFETY: there is room for them all.
            unsafe { slot(index).put(end.add(index)) };
        }
        self.length.set((self.len() + count) as u32);
    }

    /// Adds the elements of another array, unless it has cells or holes.
    #[inline]
    pub fn copy_plain(&self, other: &Array, skipped: usize) -> bool {
        // SAFETY: the slots are initialised, and only this array changes.
        let slots =
            unsafe { std::slice::from_raw_parts(other.first.get(), other.len()) }.get(skipped..).unwrap_or_default();
        if ptr::eq(self, other) || slots.is_empty() {
            return slots.is_empty();
        }
        if slots.iter().all(|slot| !slot.is_counted() && !matches!(slot, Value::Hole)) {
            // SAFETY: such a value owns nothing.
            self.extend_with(slots.len(), |index| unsafe { ptr::read(&slots[index]) });
            return true;
        }
        let is_plain = !slots.iter().any(|slot| matches!(slot, Value::Hole | Value::Cell(_)));
        if is_plain {
            self.extend_with(slots.len(), |index| slots[index].clone());
        }
        is_plain
    }

    /// Moves the values in, and leaves undef in their places.
    #[inline]
    pub fn extend_from(&self, slots: &mut [Value]) {
        self.reserve(slots.len());
        let end = self.first.get().wrapping_add(self.len());
        for (index, slot) in slots.iter_mut().enumerate() {
            // SAFETY: there is room for them all.
            unsafe { slot.take().put(end.add(index)) };
        }
        self.length.set((self.len() + slots.len()) as u32);
    }

    #[inline]
    pub fn pop(&self) -> Option<Value> {
        self.length.set(self.length.get().checked_sub(1)?);
        // SAFETY: the value has just left the initialised part.
        Some(unsafe { self.first.get().add(self.len()).read() })
    }

    #[inline]
    pub fn shift(&self) -> Option<Value> {
        self.length.set(self.length.get().checked_sub(1)?);
        self.capacity.set(self.capacity.get() - 1);
        self.front.set(self.front.get() + 1);
        // SAFETY: the first value leaves the initialised part as it is read.
        Some(unsafe { self.first.replace(self.first.get().add(1)).read() })
    }

    pub fn unshift(&self, slot: Value) {
        if self.front.get() == 0 {
            self.reallocate(self.len() / 2 + 2, self.len() / 2);
        }
        // SAFETY: there is an unused slot in front.
        unsafe {
            self.first.set(self.first.get().sub(1));
            self.first.get().write(slot);
        }
        self.front.set(self.front.get() - 1);
        self.capacity.set(self.capacity.get() + 1);
        self.length.set(self.length.get() + 1);
    }

    /// Cuts the array short, or pads it with holes.
    pub fn resize(&self, length: usize) {
        self.truncate(length);
        self.reserve(length - self.len());
        // SAFETY: there is room for them all.
        (self.len()..length).for_each(|index| unsafe { self.first.get().add(index).write(Value::Hole) });
        self.length.set(length as u32);
    }

    #[inline]
    fn truncate(&self, length: usize) {
        let (first, old) = (self.first.get(), self.len());
        self.length.set(length.min(old) as u32);
        for index in (length..old).rev() {
            // SAFETY: the slot has left the array and is read once. Freeing a value changes no array that is still held.
            match unsafe { first.add(index).read() } {
                // A long array is most often of strings, which are freed here without a call.
                Value::Str(text) => drop(text),
                other => other.discard(),
            }
        }
    }

    #[inline]
    pub fn clear(&self) {
        self.truncate(0);
        self.cursor.set(0);
    }

    /// Replaces up to `count` slots from `start`. Of those before and after them, the fewer move.
    pub fn splice(&self, start: usize, count: usize, slots: &[Value]) {
        let start = start.min(self.len());
        let count = count.min(self.len() - start);
        (start..start + count).for_each(|index| self.replace(index, Value::Undef).discard());
        let (tail, growth) = (self.len() - start - count, slots.len() as isize - count as isize);
        let moves_head = start < tail;
        if !moves_head {
            self.reserve(growth.max(0) as usize);
        } else if growth > self.front.get() as isize {
            self.reallocate(growth as usize + self.len() / 2, self.len() / 2);
        }
        // SAFETY: there is room on the side that moves. The replaced slots own nothing, and each new one is written once.
        unsafe {
            let first = self.first.get();
            if moves_head {
                ptr::copy(first, first.offset(-growth), start);
                self.first.set(first.offset(-growth));
                self.front.set((self.front.get() as isize - growth) as u32);
                self.capacity.set((self.capacity.get() as isize + growth) as u32);
            } else if growth != 0 {
                ptr::copy(first.add(start + count), first.add(start + slots.len()), tail);
            }
            slots.iter().enumerate().for_each(|(index, slot)| slot.clone().put(self.first.get().add(start + index)));
        }
        self.length.set((start + slots.len() + tail) as u32);
    }

    pub fn reverse(&self) {
        // SAFETY: the slots are initialised, and nothing else borrows them.
        unsafe { std::slice::from_raw_parts_mut(self.first.get(), self.len()) }.reverse();
    }

    #[inline]
    pub(crate) fn release_children(&self, reaper: &mut Reaper) {
        // SAFETY: the array gives its values up, and each is read once.
        let slots = unsafe { std::slice::from_raw_parts(self.first.get(), self.length.replace(0) as usize) };
        for slot in slots.iter().rev().filter(|slot| slot.is_counted()) {
            // SAFETY: as above.
            reaper.release(unsafe { ptr::read(slot) });
        }
    }
}

impl Drop for Array {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: `release_children` has emptied the array.
        unsafe { self.free_block() };
    }
}

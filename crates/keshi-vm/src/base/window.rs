//! A running frame's slots, as instruction handlers see them.
//!
//! This is the fence around the interpreter's `unsafe` code. It rests on three things:
//! - `Chunk::verify` proves that every operand is inside its table, and that a mark comes from a `Mark` instruction;
//! - the tables do not move or end while the frame runs;
//! - a handler lets go of any `&Value` or slot that it gets here before it runs Perl code or changes the container.

use crate::base::{Frame, Result, Routine, Vm};
use keshi_bytecode::{List, Operand};
use keshi_runtime::{Array, Borrowed, Hash, Ptr, Scalar, Str, Value, flag};
use std::cell::Cell;
use std::mem::MaybeUninit;

#[derive(Clone, Copy)]
#[repr(transparent)]
pub(crate) struct Window(*mut Frame);

/// A register, an element or the inside of a cell, for a fast path to use at once.
#[derive(Clone, Copy)]
pub(crate) struct Slot(*mut Value);

impl Slot {
    /// # Safety
    /// It points to a value that stays there until Perl code next runs or its container changes.
    #[inline(always)]
    pub(crate) unsafe fn new(pointer: *mut Value) -> Slot {
        Slot(pointer)
    }

    #[inline(always)]
    pub(crate) fn inside(cell: &Scalar) -> Slot {
        Slot(cell.slot())
    }

    #[inline(always)]
    pub(crate) fn element(array: &Array, index: usize) -> Option<Slot> {
        array.slot_pointer(index).map(Slot)
    }

    /// The same, with a negative index counted from the end.
    #[inline(always)]
    pub(crate) fn indexed(array: &Array, index: i64) -> Option<Slot> {
        Slot::element(array, if index < 0 { index + array.len() as i64 } else { index } as usize)
    }

    #[inline(always)]
    pub(crate) fn entry(hash: &Hash, key: &Str) -> Option<Slot> {
        hash.slot_pointer(key).map(Slot)
    }

    /// The same for an interned key, which was last found where `hint` says.
    #[inline(always)]
    pub(crate) fn field(hash: &Hash, key: &Str, hint: &Cell<u32>) -> Option<Slot> {
        hash.hinted_slot_pointer(key, hint).map(Slot)
    }

    /// The entry, which is added if it is missing.
    #[inline(always)]
    pub(crate) fn reach(hash: &Hash, key: &Str) -> Slot {
        Slot(hash.reach(key))
    }

    /// What an argument on the list stack stands for.
    #[inline(always)]
    pub(crate) fn behind(argument: &mut Value) -> Slot {
        match *argument {
            Value::Alias(slot) | Value::Literal(slot) => Slot(slot.pointer()),
            _ => Slot(argument),
        }
    }

    #[inline(always)]
    pub(crate) fn get<'a>(self) -> &'a mut Value {
        // SAFETY: see the top of the file.
        unsafe { &mut *self.0 }
    }

    /// The value, looking through a cell unless that has magic.
    #[inline(always)]
    pub(crate) fn peek<'a>(self) -> &'a Value {
        match self.get() {
            Value::Cell(cell) if !cell.has(flag::MAGIC) => Slot(cell.slot()).get(),
            value => value,
        }
    }

    /// The same, even if it has.
    #[inline(always)]
    pub(crate) fn contents<'a>(self) -> &'a Value {
        match self.get() {
            Value::Cell(cell) => Slot(cell.slot()).get(),
            value => value,
        }
    }

    /// Where an assignment goes, unless that needs more than a store.
    #[inline(always)]
    pub(crate) fn writable(self) -> Option<Slot> {
        match self.get() {
            Value::Cell(cell) => (!cell.has(flag::SLOW_WRITE)).then(|| Slot(cell.slot())),
            _ => Some(self),
        }
    }

    /// Stores without dropping, for a slot known to hold nothing counted.
    #[inline(always)]
    pub(crate) fn init(self, value: Value) {
        // SAFETY: see the top of the file.
        unsafe { value.put(self.0) }
    }
}

impl Window {
    /// # Safety
    /// The frame is running a routine, and stays so for as long as the window is used.
    #[inline(always)]
    pub(crate) unsafe fn new(frame: *mut Frame) -> Window {
        Window(frame)
    }

    #[inline(always)]
    pub(crate) fn frame<'a>(self) -> &'a mut Frame {
        // SAFETY: see `new`.
        unsafe { &mut *self.0 }
    }

    #[inline(always)]
    pub(crate) fn routine<'a>(self) -> &'a Routine {
        // SAFETY: see `new`.
        unsafe { &*self.frame().routine }
    }

    /// The one that is running.
    #[inline]
    pub(crate) fn instruction(self) -> keshi_bytecode::Instruction {
        // SAFETY: a frame with a routine always points at one of its instructions.
        unsafe { (*self.frame().pc).instruction }
    }

    #[inline(always)]
    pub(crate) fn slot(self, operand: Operand) -> Slot {
        debug_assert!(!operand.is_none());
        // SAFETY: see the top of the file.
        unsafe { Slot(self.frame().tables.get_unchecked(operand.table()).byte_add(operand.offset())) }
    }

    #[inline(always)]
    pub(crate) fn list<'a>(self, list: List) -> &'a [Operand] {
        // SAFETY: `Chunk::verify` proves that the list is inside this vector.
        unsafe { self.routine().chunk.operands.get_unchecked(list.range()) }
    }

    /// The slot as it is, which may be a cell.
    #[inline(always)]
    pub(crate) fn raw<'a>(self, operand: Operand) -> &'a mut Value {
        self.slot(operand).get()
    }

    #[inline(always)]
    pub(crate) fn peek<'a>(self, operand: Operand) -> &'a Value {
        self.slot(operand).peek()
    }

    /// The operand as an argument that stands for its slot.
    #[inline(always)]
    pub(crate) fn alias(self, operand: Operand) -> Value {
        let slot = self.slot(operand);
        // SAFETY: arguments leave the list stack before the frame that passed them ends.
        let borrowed = unsafe { Borrowed::new(slot.0) };
        match slot.get() {
            _ if operand.is_constant() => Value::Literal(borrowed),
            Value::Alias(_) | Value::Literal(_) => slot.get().take(),
            _ => Value::Alias(borrowed),
        }
    }

    /// Where the routine puts what it returns.
    #[inline(always)]
    pub(crate) fn result(self) -> Slot {
        Slot(&raw mut *self.frame().result)
    }

    /// Where the frame's own lists start.
    #[inline(always)]
    pub(crate) fn base(self) -> Mark {
        Mark(self.frame().arguments_end)
    }

    /// Empties the operand if it is a temporary.
    #[inline(always)]
    pub(crate) fn release(self, operand: Operand) {
        if operand.is_temporary() && self.raw(operand).is_counted() {
            self.raw(operand).overwrite(Value::Undef);
        }
    }

    /// The slot as it is, moved if it is a temporary.
    #[inline(always)]
    pub(crate) fn take_raw(self, operand: Operand) -> Value {
        let slot = self.raw(operand);
        if slot.is_counted() && operand.is_temporary() { slot.take() } else { slot.clone() }
    }

    /// The operand's plain value, using up a temporary.
    #[inline(always)]
    pub(crate) fn take(self, vm: &mut Vm, operand: Operand) -> Result<Value> {
        match self.raw(operand) {
            Value::Cell(cell) if cell.has(flag::MAGIC) => {
                let mut value = Value::Undef;
                self.take_magic(vm, operand, &mut value)?;
                Ok(value)
            }
            Value::Cell(cell) => {
                let value = cell.get();
                self.release(operand);
                Ok(value)
            }
            _ => Ok(self.take_raw(operand)),
        }
    }

    #[inline(never)]
    fn take_magic(self, vm: &mut Vm, operand: Operand, value: &mut Value) -> Result<()> {
        vm.fetch(&self.take_raw(operand)).map(|fetched| *value = fetched)
    }

    /// Overwrites a temporary, or assigns to a variable.
    #[inline(always)]
    pub(crate) fn set(self, vm: &mut Vm, dst: Operand, value: Value) -> Result<()> {
        let slot = self.slot(dst);
        if slot.get().is_counted() {
            // Two words travel in registers, where a value would go through memory.
            // SAFETY: `set_counted` makes them the same value again.
            let [tag, payload] = unsafe { std::mem::transmute::<Value, [MaybeUninit<u64>; 2]>(value) };
            return self.set_counted(vm, dst, tag, payload);
        }
        slot.init(value);
        Ok(())
    }

    #[inline(never)]
    fn set_counted(self, vm: &mut Vm, dst: Operand, tag: MaybeUninit<u64>, payload: MaybeUninit<u64>) -> Result<()> {
        // SAFETY: `set` took a value apart into these.
        let value = unsafe { std::mem::transmute::<[MaybeUninit<u64>; 2], Value>([tag, payload]) };
        let slot = self.slot(dst);
        match (if dst.is_temporary() { Some(slot) } else { slot.writable() }, slot.get()) {
            (Some(slot), _) => slot.get().overwrite(value),
            (None, cell) => vm.assign(&cell.clone(), vm.taint_if_computed(self, value))?,
        }
        vm.poll()
    }

    /// Like `set`, for an instruction whose result may be unwanted.
    #[inline(always)]
    pub(crate) fn set_if_any(self, vm: &mut Vm, dst: Operand, value: Value) -> Result<()> {
        if dst.is_none() {
            value.discard();
            return vm.poll();
        }
        self.set(vm, dst, value)
    }

    pub(crate) fn cell(self, operand: Operand) -> Ptr<Scalar> {
        match self.raw(operand) {
            constant if operand.is_constant() && !matches!(constant, Value::Cell(_)) => {
                Scalar::literal(constant.clone())
            }
            slot => slot.promote(),
        }
    }

    /// The cell that a register or a glob has now.
    #[inline(always)]
    pub(crate) fn existing_cell<'a>(self, variable: Operand) -> Option<&'a Scalar> {
        match self.raw(variable) {
            // SAFETY: the glob holds the scalar until Perl code next runs.
            Value::Glob(glob) if variable.is_constant() => unsafe { glob.scalar_pointer().as_ref() },
            Value::Cell(cell) => Some(cell),
            _ => None,
        }
    }

    /// Empties registers, last first.
    #[inline(always)]
    pub(crate) fn clear(self, first: u32, end: u32) {
        let registers = self.frame().tables[0];
        for index in (first..end).rev() {
            let slot = Slot(registers.wrapping_add(index as usize)).get();
            if slot.is_counted() {
                slot.overwrite(Value::Undef);
            }
        }
    }

    /// The array that an operand stands for, if none of `flags` keeps it off the fast path.
    #[inline(always)]
    pub(crate) fn array<'a>(self, operand: Operand, flags: u16) -> Option<&'a Array> {
        let array: *const Array = match self.peek(operand) {
            Value::ArrayRef(array) => &**array,
            Value::Glob(glob) if operand.is_raw() => &*glob.existing_array()?,
            _ => return None,
        };
        // SAFETY: the operand or its glob holds a count on the array.
        Some(unsafe { &*array }).filter(|array| !array.has(flags))
    }

    #[inline(always)]
    pub(crate) fn hash<'a>(self, operand: Operand, flags: u16) -> Option<&'a Hash> {
        let hash: *const Hash = match self.peek(operand) {
            Value::HashRef(hash) => &**hash,
            Value::Glob(glob) if operand.is_raw() => &*glob.existing_hash()?,
            _ => return None,
        };
        // SAFETY: as in `array`.
        Some(unsafe { &*hash }).filter(|hash| !hash.has(flags))
    }

    /// The height that a mark holds, or the present one if there is no mark.
    #[inline(always)]
    pub(crate) fn mark(self, vm: &Vm, mark: Operand) -> Mark {
        match (!mark.is_none()).then(|| self.raw(mark)) {
            Some(Value::Int(height)) => Mark((*height as *mut Value).min(vm.stack.top)),
            _ => Mark(vm.stack.top),
        }
    }

    /// Pushes the operands' values, or for raw ones their slots.
    #[inline(always)]
    pub(crate) fn push(self, vm: &mut Vm, items: List) -> Result<()> {
        for item in self.list(items) {
            let value = if item.is_raw() { self.take_raw(*item) } else { self.take(vm, *item)? };
            vm.stack.push(value);
        }
        Ok(())
    }

    /// Hands `work` an instruction's list, and drops the list afterwards.
    #[inline(always)]
    pub(crate) fn with_list<T>(
        self,
        vm: &mut Vm,
        mark: Operand,
        items: List,
        work: impl FnOnce(&mut Vm, &mut [Value]) -> Result<T>,
    ) -> Result<T> {
        let mark = self.mark(vm, mark);
        let result = self.push(vm, items).and_then(|()| work(vm, mark.values(vm)));
        mark.truncate(vm);
        result
    }
}

/// A height of the list stack inside the running frame's own part of it.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Mark(*mut Value);

impl Mark {
    /// # Safety
    /// It is a height of the list stack, in the running frame's part of it.
    #[inline(always)]
    pub(crate) unsafe fn new(height: *mut Value) -> Mark {
        Mark(height)
    }

    #[inline(always)]
    pub(crate) fn height(self) -> *mut Value {
        self.0
    }

    /// The mark `count` values higher, or the top.
    pub(crate) fn raised(self, count: usize, vm: &Vm) -> Mark {
        Mark(self.0.wrapping_add(count).min(vm.stack.top))
    }

    #[inline(always)]
    pub(crate) fn top(vm: &Vm) -> Mark {
        Mark(vm.stack.top)
    }

    #[inline(always)]
    pub(crate) fn values<'a>(self, vm: &Vm) -> &'a mut [Value] {
        // SAFETY: only this frame's instructions pop its lists.
        unsafe { vm.stack.above(self.0) }
    }

    /// The values up to another mark.
    pub(crate) fn values_below<'a>(self, end: Mark, vm: &Vm) -> &'a mut [Value] {
        let values = self.values(vm);
        let count = values.len().saturating_sub(end.values(vm).len());
        &mut values[..count]
    }

    #[inline(always)]
    pub(crate) fn truncate(self, vm: &mut Vm) {
        // SAFETY: as in `values`.
        unsafe { vm.stack.truncate(self.0) }
    }

    /// Ends the list by appending it to an array.
    #[inline(always)]
    pub(crate) fn move_to(self, array: &Array, vm: &mut Vm) {
        // Only undef is left behind, which needs no dropping.
        array.extend_from(self.values(vm));
        vm.stack.top = self.0;
    }

    /// Drops the values up to `end`, and moves the rest down.
    #[inline(always)]
    pub(crate) fn remove_to(self, end: Mark, vm: &mut Vm) {
        if self.0 < end.0 {
            // SAFETY: as in `values`.
            unsafe { vm.stack.remove(self.0, end.0) }
        }
    }
}

impl Vm {
    pub(crate) fn window(&self) -> Option<Window> {
        self.frames().next()?.routine()?;
        // SAFETY: the frame is running a routine, which waits for whatever has called this.
        Some(unsafe { Window::new(self.frame) })
    }
}

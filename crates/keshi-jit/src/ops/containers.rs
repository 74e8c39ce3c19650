//! Whole arrays and hashes, and the list stack.

use super::strings::MOST_ITEMS;
use crate::prelude::*;

impl Translator<'_> {
    /// Passes the guards for reading each item, so that [`Translator::store_items`] cannot fail.
    pub fn check_items(&mut self, items: &[Operand]) -> Option<()> {
        let locked = Some(self.pool.locked).filter(|_| items.len() <= MOST_ITEMS)?;
        for item in items.iter().filter(|item| !item.is_raw()) {
            self.read_any(*item)?;
            self.pool.locked = locked;
        }
        Some(())
    }

    /// Moves or copies the items to new slots, `step` bytes apart. A raw one goes as it is.
    pub fn store_items(&mut self, items: &[Operand], first: Memory, step: usize) {
        let locked = self.pool.locked;
        self.is_checked = true;
        for (position, &item) in items.iter().enumerate() {
            let value = if item.is_raw() { self.slot(item) } else { self.read(item, Types::PLAIN) };
            let value = self.transfer(item, value);
            let value = self.counted(value);
            self.store(first.at(position * step), value, Types::ALL);
            self.pool.locked = locked;
        }
        self.is_checked = false;
    }

    fn consume_all(&mut self, items: &[Operand]) {
        items.iter().for_each(|item| self.consume(*item));
    }

    pub fn make_array(&mut self, dst: Operand, items: &[Operand]) -> Option<()> {
        let (target, ()) = (self.target(dst)?, self.check_items(items)?);
        self.call_for(target, function!(plain::new_array), &[Argument::Number(items.len() as u64)]);
        let array = self.returned(Types::ARRAY);
        if !items.is_empty() {
            let (address, first) = (self.payload(array), self.gpr());
            self.asm.store_number(W32, address.at(Array::LENGTH_OFFSET), items.len() as i32);
            self.asm.load(first, address.at(Array::FIRST_OFFSET));
            self.store_items(items, first.at(0), VALUE);
            self.unlock(first);
            self.consume_all(items);
        }
        self.put(target, array);
        Some(())
    }

    /// For keys that are different constants, as the instruction's note says.
    pub fn make_hash(&mut self, dst: Operand, items: &[Operand]) -> Option<()> {
        let values: Vec<_> = items.iter().copied().skip(1).step_by(2).collect();
        let (target, ()) =
            (self.target(dst)?, self.check_items(&values).filter(|()| items.is_empty() || self.op().note.get() != 0)?);
        if items.is_empty() {
            self.call_for(target, function!(plain::new_hash), &[]);
        } else {
            let arguments = [
                Argument::pointer(&*self.level.routine.constants),
                Argument::pointer(items),
                Argument::Number(values.len() as u64),
            ];
            self.call_for(target, function!(plain::hash_with_keys), &arguments);
        }
        let hash = self.returned(Types::HASH);
        if !items.is_empty() {
            let (address, first) = (self.payload(hash), self.gpr());
            self.asm.load(first, address.at(Hash::FIRST_OFFSET));
            self.store_items(&values, first.at(Hash::SLOT_OFFSET), Hash::ENTRY_SIZE);
            self.unlock(first);
            self.consume_all(&values);
        }
        self.put(target, hash);
        Some(())
    }

    pub fn array_length(&mut self, offset: i8, dst: Operand, array: Operand) -> Option<()> {
        let (target, array) = (self.target(dst)?, self.container(Sigil::Array, array, flag::SLOW_READ)?);
        let length = self.reuse(array);
        self.asm.load32(length, array.at(Array::LENGTH_OFFSET));
        if offset != 0 {
            self.asm.add(W64, length, offset.into());
        }
        self.put(target, Val::int_in(length));
        Some(())
    }

    pub fn array_push(&mut self, array: Operand, items: &[Operand]) -> Option<()> {
        let ((), array) = (self.check_items(items)?, self.container(Sigil::Array, array, flag::SLOW_WRITE)?);
        let (end, length, count) = (self.gpr(), array.at(Array::LENGTH_OFFSET), items.len());
        self.asm.load32(end, length);
        self.asm.address(RAX, end.at(count));
        self.asm.load32(RCX, array.at(Array::CAPACITY_OFFSET));
        self.asm.compare(RAX, RCX);
        self.rarely(Above, |this| {
            this.call_plain(function!(plain::reserve), &[array.into(), Argument::Number(count as u64)])
        });
        self.asm.add(W32, length, count as i32);
        self.asm.shift(Shift::Left, end, VALUE.ilog2() as u8);
        self.asm.compute(Arithmetic::Add, end, array.at(Array::FIRST_OFFSET));
        self.pool.locked = 1 << end.0;
        self.store_items(items, end.at(0), VALUE);
        self.pool.locked = 0;
        self.consume_all(items);
        Some(())
    }

    pub fn array_remove(&mut self, front: bool, dst: Operand, array: Operand) -> Option<()> {
        let seen = self.elements_seen(Seen::CELL | Types::HOLE.0)?;
        let (target, array) = (self.target(dst)?, self.container(Sigil::Array, array, flag::SLOW_WRITE)?);
        let (slot, length, may_be_empty) = (self.gpr(), array.at(Array::LENGTH_OFFSET), self.site().has(Site::MISSING));
        self.asm.load32(RDX, length);
        self.asm.load(slot, array.at(Array::FIRST_OFFSET));
        if !front {
            self.asm.address(RAX, RDX.indexed(RDX, 1));
            self.asm.address(slot, slot.indexed(RAX, 8).plus(-(VALUE as i32)));
        }
        self.asm.test(RDX);
        if may_be_empty {
            self.asm.set(RAX, super::elements::undefined());
            self.asm.load_if(Equal, slot, RAX);
        } else {
            self.fail_if(Equal);
        }
        let value = self.narrow(Val::slot(slot.at(0), Types::ALL - Types::POINTER), self.movable(seen.types()));
        let remove = |this: &mut Self| {
            this.asm.add(W32, length, -1);
            if front {
                this.asm.add(W64, array.at(Array::FIRST_OFFSET), VALUE as i32);
                this.asm.add(W32, array.at(Array::CAPACITY_OFFSET), -1);
                this.asm.add(W32, array.at(Array::FRONT_OFFSET), 1);
            }
        };
        if may_be_empty {
            self.asm.test(RDX);
            self.unless(Equal, remove);
        } else {
            remove(self);
        }
        self.put(target, value.owned());
        Some(())
    }

    /// Each target is a new variable, so a guard that fails half way leaves the same to do.
    pub fn unpack_array(&mut self, array: Operand, targets: &[Operand]) -> Option<()> {
        let seen = self.elements_seen(Seen::MAGIC_CELL | Types::HOLE.0).filter(|_| !self.site().has(Site::MISSING))?;
        self.are_new(targets).then_some(())?;
        let array = self.container(Sigil::Array, array, flag::SLOW_READ)?;
        self.asm.compare_number(W32, array.at(Array::LENGTH_OFFSET), targets.len() as i32);
        self.fail_if(Below);
        let first = self.reuse(array);
        self.asm.load(first, array.at(Array::FIRST_OFFSET));
        for (position, &dst) in targets.iter().enumerate().filter(|(_, dst)| !dst.is_none()) {
            self.pool.locked = 1 << first.0;
            let address = self.gpr();
            self.asm.address(address, first.at(position * VALUE));
            let value = self.through_cell(Val::slot(address.at(0), Types::ALL - Types::POINTER), seen, flag::MAGIC);
            let value = self.narrow(value, self.movable(self.seen_after(dst).types()));
            self.assign(self.register(dst)?, value);
        }
        Some(())
    }

    /// For a list with a plain value for each new variable, and no more.
    pub fn unpack(&mut self, mark: Operand, targets: &[Operand]) -> Option<()> {
        (!targets.iter().any(|dst| dst.is_none() || dst.is_raw()) && self.are_new(targets)).then_some(())?;
        self.pool.locked = 0;
        self.allow_fallback()?;
        let first = self.list_start(mark);
        self.asm.address(RAX, first.at(targets.len() * VALUE));
        self.asm.compare(RAX, VM.at(layout::LIST_TOP));
        self.fail_if(NotEqual);
        let values: Vec<_> = targets
            .iter()
            .enumerate()
            .map(|(position, dst)| {
                self.narrow(
                    Val::slot(first.at(position * VALUE), Types::ALL),
                    self.movable(self.seen_after(*dst).types()),
                )
            })
            .collect();
        self.asm.store(VM.at(layout::LIST_TOP), first);
        for (dst, value) in targets.iter().zip(values) {
            // Loading a value must not take the register of the list.
            let value = self.copy_out(value);
            self.assign(self.register(*dst)?, value.owned());
            self.pool.locked = 1 << first.0;
        }
        Some(())
    }

    /// Whether each target is a scalar that is being declared. They are then guarded to hold no counts.
    pub fn are_new(&mut self, targets: &[Operand]) -> bool {
        let is_new = |dst: &Operand| {
            dst.is_none()
                || dst.is_temporary() && !dst.is_raw() && self.seen(*dst).slot_types().is_within(Types::UNCOUNTED)
        };
        if targets.len() > MOST_ITEMS || !targets.iter().all(is_new) {
            return false;
        }
        for dst in targets {
            if let Some(register) = self.register(*dst).filter(|register| self.state.owns_count(*register)) {
                let old = self.view(register);
                self.narrow(old, Types::UNCOUNTED);
                self.forget(register);
            }
        }
        true
    }

    /// The top of the list stack, guarded to have room for so many more.
    pub fn list_top(&mut self, count: usize) -> Gpr {
        // The arguments of an inlined call go below whatever it pushes.
        if !self.callers.is_empty() {
            self.link();
        }
        let top = self.gpr();
        self.asm.load(top, VM.at(layout::LIST_TOP));
        if count != 0 {
            // There is room for a few past the end.
            self.asm.compare(top, VM.at(layout::LIST_END));
            self.fail_if(AboveOrEqual);
        }
        top
    }

    pub fn mark(&mut self, dst: Operand) -> Option<()> {
        let (top, target) = (self.list_top(0), self.target(dst)?);
        self.put(target, Val::int_in(top));
        Some(())
    }

    pub fn push(&mut self, items: &[Operand]) -> Option<()> {
        let (top, ()) = (self.list_top(items.len()), self.check_items(items)?);
        self.store_items(items, top.at(0), VALUE);
        self.store_address(VM.at(layout::LIST_TOP), top.at(items.len() * VALUE));
        self.pool.locked = 0;
        self.consume_all(items);
        Some(())
    }

    pub fn push_aliases(&mut self, items: &[Operand]) -> Option<()> {
        let top = (items.len() <= MOST_ITEMS).then(|| self.list_top(items.len()))?;
        items.iter().enumerate().for_each(|(position, item)| self.store_argument(top.at(position * VALUE), *item));
        self.store_address(VM.at(layout::LIST_TOP), top.at(items.len() * VALUE));
        Some(())
    }
}

//! Elements of plain arrays and hashes.

use super::arithmetic::{Forecast, choose};
use super::integers::Integer;
use crate::prelude::*;
use keshi_bytecode::Vivify;

/// What happens if an element is not there.
#[derive(Clone, Copy, PartialEq)]
enum Absent {
    Fails,
    /// It is [`plain::UNDEFINED`].
    Undefined,
    Added,
}

pub fn undefined() -> u64 {
    (&raw const plain::UNDEFINED).expose_provenance() as u64
}

impl Translator<'_> {
    /// The array or the hash that an operand stands for, guarded to have none of these flags.
    pub fn container(&mut self, sigil: Sigil, operand: Operand, flags: u16) -> Option<Gpr> {
        let (types, offset) =
            if sigil == Sigil::Array { (Types::ARRAY, Glob::ARRAY_OFFSET) } else { (Types::HASH, Glob::HASH_OFFSET) };
        let container = match self.glob(operand).filter(|_| operand.is_raw()) {
            Some(glob) => self.glob_slot(glob, offset),
            None => {
                let reference = self.expected_within(operand, types, types).map(|_| self.read(operand, types))?;
                self.payload(reference)
            }
        };
        self.require_plain(container, flags);
        Some(container)
    }

    fn key_types(&self, sigil: Sigil, key: Operand) -> Option<Types> {
        match sigil {
            Sigil::Array => self.index_types(key),
            _ => self.expected_within(key, Types::TEXT | Types::INT, Types::STR).map(Translator::text_types),
        }
    }

    /// The slot of an element. Only the register of its address stays locked.
    fn element(&mut self, sigil: Sigil, (operand, flags): (Operand, u16), key: Operand, absent: Absent) -> Option<Val> {
        let (types, locked) = (self.key_types(sigil, key)?, self.pool.locked);
        let container = self.container(sigil, operand, flags)?;
        self.pool.locked = locked | 1 << container.0;
        // A search that finds nothing needs no guard of its own.
        let is_free = sigil == Sigil::Hash && absent == Absent::Undefined;
        let absent =
            if is_free || self.site().has(Site::MISSING) || !self.is_well_known() { absent } else { Absent::Fails };
        if absent == Absent::Added {
            self.state.fields.clear();
        }
        let (slot, known) = match (sigil, self.constant(key).and_then(Value::as_str)) {
            (Sigil::Array, _) => (self.array_slot(container, key, types, absent), Types::ALL - Types::POINTER),
            (_, Some(name)) => (self.field_slot(container, name, absent), Types::PLAIN | Types::CELL),
            (_, None) => {
                let key = self.read(key, types);
                let [tag, payload] = self.words(key);
                self.pool.locked = locked;
                let function =
                    if absent == Absent::Added { function!(plain::reach_entry) } else { function!(plain::find_entry) };
                self.call_plain(function, &[container.into(), tag, payload]);
                self.require_found(absent);
                let slot = self.gpr();
                self.asm.load(slot, RAX);
                (slot.at(0), Types::PLAIN | Types::CELL)
            }
        };
        self.pool.locked = locked | 1 << slot.base.0;
        Some(Val::slot(slot, known))
    }

    /// For the slot that a function has just given.
    fn require_found(&mut self, absent: Absent) {
        if absent == Absent::Fails {
            let nothing = Integer::Known(undefined() as i64);
            self.compute(Arithmetic::Compare, RAX, nothing);
            self.fail_if(Equal);
        }
    }

    fn array_slot(&mut self, array: Gpr, key: Operand, types: Types, absent: Absent) -> Memory {
        let (index, slot, length) = (self.read_integer(key, types), self.gpr(), array.at(Array::LENGTH_OFFSET));
        let fixed = index.small().filter(|index| (0..1 << 20).contains(index));
        let offset = fixed.map_or(0, |index| index as usize * VALUE);
        let mut from_start = slot;
        if let Some(index) = fixed {
            self.asm.compare_number(W32, length, index);
        } else {
            self.asm.load32(RAX, length);
            from_start = self.integer_in(index, slot);
            if self.seen(key).has(Seen::NEGATIVE) {
                self.asm.address(RCX, RAX.indexed(from_start, 1));
                self.asm.load(slot, std::mem::replace(&mut from_start, slot));
                self.asm.test(slot);
                self.asm.load_if(Sign, slot, RCX);
            }
            self.asm.compare(RAX, from_start);
        }
        let found = self.asm.label();
        if absent == Absent::Fails {
            self.fail_if(BelowOrEqual);
        } else {
            let outside = self.aside(|this| {
                this.outside_array(array, index, absent, this.seen(key).has(Seen::NEGATIVE));
                this.asm.address(slot, RAX.plus(-(offset as i32)));
                this.asm.jump(found);
            });
            self.asm.jump_if(BelowOrEqual, outside);
        }
        if fixed.is_some() {
            self.asm.load(slot, array.at(Array::FIRST_OFFSET));
        } else {
            self.asm.address(RAX, from_start.indexed(from_start, 1));
            self.asm.load(slot, array.at(Array::FIRST_OFFSET));
            self.asm.address(slot, slot.indexed(RAX, (VALUE / 2) as u8));
        }
        self.asm.bind(found);
        slot.at(offset)
    }

    /// Puts in RAX the slot that stands for an element outside the array.
    fn outside_array(&mut self, array: Gpr, index: Integer, absent: Absent, counts_from_end: bool) {
        if absent == Absent::Added {
            self.call_plain(function!(plain::extend_to), &[array.into(), index.argument()]);
            return self.fail_if_null(RAX);
        }
        if !counts_from_end {
            let index = self.integer_in(index, RAX);
            self.asm.test(index);
            self.fail_if(Sign);
        }
        self.asm.set(RAX, undefined());
    }

    /// Looks first where the instruction last found its key.
    fn field_slot(&mut self, hash: Gpr, key: &Str, absent: Absent) -> Memory {
        let (hint, slot, key) = (&self.op().note, self.gpr(), key.address() as u64);
        let known =
            self.state.fields.iter().find(|field| (field.hash, field.key) == (hash, key)).map(|field| field.position);
        let position = known.unwrap_or((hint.get() as usize).min(1 << 20));
        let (entry, found) = (slot.at(position * Hash::ENTRY_SIZE), self.asm.label());
        self.asm.load(slot, hash.at(Hash::FIRST_OFFSET));
        if known.is_some() {
            return entry.at(Hash::SLOT_OFFSET);
        }
        let search = (self.site().has(Site::MISSING | Site::MOVED)
            || self.site().has_failed()
            || !self.is_well_known())
        .then(|| {
            self.aside(|this| {
                let function =
                    if absent == Absent::Added { function!(plain::reach_field) } else { function!(plain::find_field) };
                this.unlock(slot);
                this.call_plain(function, &[hash.into(), Argument::Number(key), Argument::pointer(hint)]);
                this.pool.lock(1 << slot.0);
                this.require_found(absent);
                this.asm.address(slot, RAX.plus(-entry.at(Hash::SLOT_OFFSET).offset));
                this.asm.jump(found);
            })
        });
        let miss_if = |this: &mut Self, condition| match search {
            Some(search) => this.asm.jump_if(condition, search),
            None => this.fail_if(condition),
        };
        if !self.state.fields.iter().any(|field| field.hash == hash && field.position >= position) {
            self.asm.compare_number(W32, hash.at(Hash::USED_OFFSET), position as i32);
            miss_if(self, BelowOrEqual);
        }
        self.compare_address(entry.into(), key);
        miss_if(self, NotEqual);
        self.asm.bind(found);
        self.state.fields.extend(search.is_none().then_some(crate::state::KnownField { hash, position, key }));
        entry.at(Hash::SLOT_OFFSET)
    }

    /// What the elements have been, with undef for those that were missing. `None` if any has had one of these bits.
    pub fn elements_seen(&self, refused: u32) -> Option<Seen> {
        let missing = if self.site().has(Site::MISSING) { Types::UNDEF.0 | Seen::DIRECT } else { 0 };
        Some(Seen(self.site().element().0 | missing)).filter(|seen| !seen.has(refused))
    }

    /// Uses up a key. A number stays where a message about the element in `dst` can find it.
    fn consume_key(&mut self, key: Operand, dst: Operand) {
        let may_be_named = dst.is_temporary();
        match self.register(key).zip(self.register(dst)) {
            Some((key_register, dst))
                if may_be_named && key.is_temporary() && !self.state.types(key_register).meets(Types::COUNTED) =>
            {
                self.state.find_mut(key_register).into_iter().for_each(|held| held.index_of = Some(dst));
            }
            _ => self.consume(key),
        }
    }

    pub fn get(&mut self, sigil: Sigil, vivify: Vivify, dst: Operand, container: Operand, key: Operand) -> Option<()> {
        let seen = self.elements_seen(Seen::MAGIC_CELL | Types::HOLE.0)?;
        let allowed = match vivify {
            Vivify::No => self.movable(seen.types()),
            _ if seen.types().meets(Types::UNDEF) => self.allow_fallback().map(|()| Types::REFERENCE)?,
            _ => self.movable(seen.types()) - Types::UNDEF,
        };
        let target = Some(self.target(dst)?).filter(|_| !(key.is_temporary() && dst.same_slot(key)))?;

        let slot = self.element(sigil, (container, flag::SLOW_READ), key, Absent::Undefined)?;
        let value = self.through_cell(slot, seen, flag::MAGIC);
        let value = self.narrow(value, allowed);
        self.put(target, value);
        self.consume_key(key, dst);
        Some(())
    }

    pub fn exists(&mut self, dst: Operand, hash: Operand, key: Operand) -> Option<()> {
        let (target, slot) =
            (self.target(dst)?, self.element(Sigil::Hash, (hash, flag::SLOW_READ), key, Absent::Undefined)?);
        let Form::Memory(memory) = slot.form else { return None };
        self.decide(Outlet::Value(true, target), &[key], |this, test| {
            this.compare_address(memory.base.into(), undefined().wrapping_sub(memory.offset as u64));
            test.end(&mut this.asm, NotEqual);
        });
        Some(())
    }

    /// An element to be changed, and its value, which is guarded to have one of these types.
    fn changed_element(
        &mut self,
        sigil: Sigil,
        container: Operand,
        key: Operand,
        seen: Seen,
        allowed: Types,
    ) -> Option<Val> {
        let slot = self.element(sigil, (container, flag::SLOW_WRITE), key, Absent::Added)?;
        let value = self.through_cell(slot, seen, flag::SLOW_WRITE);
        Some(self.narrow(value, allowed))
    }

    fn as_target(element: Val) -> Target {
        if let Form::Memory(memory) = element.form { Target::Slot(memory, element.types) } else { Target::Nowhere }
    }

    pub fn set(&mut self, sigil: Sigil, container: Operand, key: Operand, source: Operand) -> Option<()> {
        let seen = self.elements_seen(Seen::GUARDED_CELL)?;
        let value = self.read_any(source)?;
        let element = self.changed_element(sigil, container, key, seen, self.replaceable(seen.types()))?;
        let value = self.transfer(source, value);
        self.put(Translator::as_target(element), value);
        self.consume(source);
        self.consume(key);
        Some(())
    }

    pub fn update(
        &mut self,
        sigil: Sigil,
        (op, mode): (BinaryOp, Mode),
        dst: Operand,
        [container, key, value]: [Operand; 3],
    ) -> Option<()> {
        let seen = self.elements_seen(Seen::GUARDED_CELL | Types::HOLE.0)?;
        let before = Forecast { types: if seen.types().is_empty() { Types::INT } else { seen.types() }, seen };
        if op == BinaryOp::Concat {
            let types = self
                .part_types(&[value])
                .filter(|_| dst.is_none() && seen.types().is_within(Types::TEXT | Types::UNDEF))?;
            let arguments = self.gather(&[value], &types);
            let element = self.changed_element(sigil, container, key, seen, Types::TEXT | Types::UNDEF)?;
            let Form::Memory(slot) = element.form else { return None };
            self.append_to(slot, arguments);
            [value, key].into_iter().for_each(|operand| self.consume(operand));
            return Some(());
        }
        let starts_at_zero = op == BinaryOp::Add || dst.is_none();
        let counted = Translator::accumulator(op, if starts_at_zero { Mode::ASSIGN } else { Mode::PLAIN }, before);
        // The elements that it has met include its own results, but for their first.
        let (right, results) = (self.operand_forecast(op, value)?, Seen(seen.0 | Types::INT.0));
        let method = choose(op, mode, [counted, right], results)
            .filter(|_| counted.types.is_within(Types::NUMBER | Types::UNSIGNED))?;
        let (kept, right) = (self.target(dst)?, self.read_number(value, right.types));
        let element = self.changed_element(sigil, container, key, seen, before.types)?;
        let element = self.zero_if_undefined(element);
        let result = self.operate(op, method, [element, right], results);
        let wanted = match dst.is_none() {
            true => Val::UNDEF,
            false if mode.has(Mode::ASSIGN) => result,
            false => self.copy_out(element),
        };
        self.put(Translator::as_target(element), result);
        [value, key].into_iter().for_each(|operand| self.consume(operand));
        self.put(kept, wanted);
        Some(())
    }

    /// The cell that an element already has.
    pub fn element_cell(&mut self, sigil: Sigil, dst: Operand, container: Operand, key: Operand) -> Option<()> {
        self.elements_seen(Seen::DIRECT | Seen::GUARDED_CELL).filter(|_| !dst.same_slot(key))?;
        let (target, slot) =
            (self.target(dst)?, self.element(sigil, (container, flag::SLOW_WRITE), key, Absent::Fails)?);
        let cell = self.narrow(slot, Types::CELL);
        let cell = self.payload(cell);
        self.require_plain(cell, flag::SLOW_WRITE);
        self.put(target, Val::new(Types::CELL, Form::Gpr(cell)));
        self.consume(key);
        Some(())
    }

    pub fn element_argument(
        &mut self,
        sigil: Sigil,
        dst: Operand,
        container: Operand,
        key: Operand,
        callee: Operand,
    ) -> Option<()> {
        if !self.seen_after(dst).has(Seen::DIRECT) {
            return self.element_cell(sigil, dst, container, key);
        }
        let (seen, glob) = (
            self.elements_seen(Types::UNDEF.0 | Types::HOLE.0)?,
            self.glob(callee).filter(|_| !callee.is_raw() && !dst.same_slot(key))?,
        );
        self.call_plain(function!(plain::only_reads_arguments), &[Argument::Number(glob.expose_provenance() as u64)]);
        self.fail_if_null(RAX);
        let (target, slot) =
            (self.target(dst)?, self.element(sigil, (container, flag::SLOW_WRITE), key, Absent::Fails)?);
        let allowed = (self.movable(seen.types()) - Types::UNDEF) | (seen.slot_types() & Types::CELL);
        let value = self.narrow(slot, allowed);
        self.put(target, value);
        self.consume(key);
        Some(())
    }
}

//! Moving values, declaring variables, package variables and scopes.

use crate::prelude::*;

impl Translator<'_> {
    pub fn copy(&mut self, dst: Operand, src: Operand) -> Option<()> {
        let target = self.target(dst)?;
        let value = self.read_any(src)?;
        let value = self.claim(src, value);
        self.put(target, value);
        Some(())
    }

    pub fn bind(&mut self, dst: Operand, src: Operand) -> Option<()> {
        let (register, slot) = (self.register(dst)?, self.slot(src));
        let slot = self.claim(src, slot);
        self.put(Target::Register(register), slot);
        Some(())
    }

    pub fn promote(&mut self, dst: Operand, variable: Operand) -> Option<()> {
        let (register, seen) = (self.register(variable).filter(|_| !variable.is_temporary()), self.seen(variable));
        let target = Some(self.target(dst)?).filter(|_| dst.is_temporary())?;
        let cell = if seen.slot_types() == Types::CELL {
            let (slot, _) = self.likely_slot(variable);
            self.narrow(slot, Types::CELL)
        } else {
            let register = register.filter(|_| seen.types().is_within(Types::PLAIN))?;
            let slot = self.slot(variable);
            self.narrow(slot, Types::PLAIN | Types::CELL);
            self.settle(register);
            self.call_for(target, function!(plain::promote), &[Argument::Address(self.home(register))]);
            self.state.types[usize::from(register)] = Types::CELL;
            self.view(register)
        };
        self.put(target, cell);
        Some(())
    }

    pub fn clear_registers(&mut self, first: u32, count: u32) -> Option<()> {
        let first = self.level.base + first as Register;
        self.clear(first..first + count as Register);
        self.wants_poll = true;
        Some(())
    }

    pub fn new_container(&mut self, sigil: Sigil, dst: Operand) -> Option<()> {
        match sigil {
            Sigil::Array => self.make_array(dst, &[]),
            Sigil::Hash => self.make_hash(dst, &[]),
            _ => None,
        }
    }

    pub fn global_scalar(&mut self, dst: Operand, glob: Operand) -> Option<()> {
        let (glob, target) = (self.glob(glob)?, self.target(dst)?);
        let scalar = self.glob_slot(glob, Glob::SCALAR_OFFSET);

        self.put(target, Val::new(Types::CELL, Form::Gpr(scalar)));
        Some(())
    }

    pub fn global_value(&mut self, dst: Operand, glob: Operand) -> Option<()> {
        let seen = Some(self.site().element()).filter(|seen| !seen.has(Seen::MAGIC_CELL))?;
        let (glob, target) = (self.glob(glob)?, self.target(dst)?);
        let scalar = self.glob_slot(glob, Glob::SCALAR_OFFSET);

        self.require_plain(scalar, flag::MAGIC);
        let value = self.narrow(Val::slot(scalar.at(Scalar::VALUE_OFFSET), Types::PLAIN), self.movable(seen.types()));
        self.put(target, value);
        Some(())
    }

    pub fn dereference(&mut self, sigil: Sigil, dst: Operand, src: Operand) -> Option<()> {
        let (needed, result) = match sigil {
            Sigil::Scalar => (Types::of(tag::SCALAR_REF), Types::CELL),
            Sigil::Array => (Types::ARRAY, Types::ARRAY),
            Sigil::Hash => (Types::HASH, Types::HASH),
            _ => return None,
        };
        self.expected_within(src, needed, needed)?;
        let target = self.target(dst)?;
        let reference = self.read(src, needed);
        let object = self.payload(reference);
        self.require_plain(object, flag::OPAQUE);
        self.put(target, Val::new(result, Form::Gpr(object)));
        Some(())
    }

    pub fn bind_field(&mut self, dst: Operand, object: Operand, index: u32) -> Option<()> {
        let types = self.seen_after(dst).slot_types();
        let needed = if types == Types::CELL { Types::of(tag::SCALAR_REF) } else { types };
        self.expected_within(object, Types::ARRAY, Types::ARRAY)
            .filter(|_| types.only().is_some() && dst.is_temporary())?;
        let (target, object) = (self.target(dst)?, self.read(object, Types::ARRAY));
        let fields = self.payload(object);
        self.asm.compare_number(W32, fields.at(Array::LENGTH_OFFSET), index as i32);
        self.fail_if(BelowOrEqual);
        let first = self.reuse(fields);
        self.asm.load(first, fields.at(Array::FIRST_OFFSET));
        let field = self.narrow(Val::slot(first.at(index as usize * VALUE), Types::ALL), needed);
        let field = self.payload(field);
        self.put(target, Val::new(types, Form::Gpr(field)));
        Some(())
    }

    pub fn enter_scope(&mut self, dst: Operand) -> Option<()> {
        let (target, record) = (self.target(dst)?, self.gpr());
        self.asm.load32(record, VM.at(layout::UNDO_HEIGHT));
        self.asm.shift(Shift::Left, record, 32);
        self.asm.load32(RAX, VM.at(layout::LAST_MATCH));
        self.asm.compute(Arithmetic::Or, record, RAX);
        self.put(target, Val::int_in(record));
        Some(())
    }

    /// For a scope that has nothing to undo.
    pub fn leave_scope(&mut self, saved: Operand) -> Option<()> {
        let record = self.slot(saved);
        let record = self.narrow(record, Types::INT);
        let record = self.payload(record);
        self.asm.load(RAX, record);
        self.asm.shift(Shift::Right, RAX, 32);
        self.asm.compute_part(W32, Arithmetic::Compare, RAX, VM.at(layout::UNDO_HEIGHT).into());
        self.fail_if(Below);
        self.asm.store_part(W32, VM.at(layout::LAST_MATCH), record);
        Some(())
    }
}

//! Calls of Perl subs, straight to their entries.

use super::strings::MOST_ITEMS;
use crate::prelude::*;
use keshi_bytecode::Lvalue;
use keshi_runtime::Code;
use keshi_vm::machine::{MethodCache, Words, handlers};

pub fn entry_offset(context: Context) -> usize {
    Code::ENTRIES_OFFSET + context as usize * size_of::<usize>()
}

impl Translator<'_> {
    pub fn call(&mut self, instruction: Instruction) -> Option<()> {
        let (Instruction::Call { context, lvalue, dst, callee, mark, items }
        | Instruction::CallMethod { context, lvalue, dst, method: callee, mark, items }) = instruction
        else {
            return None;
        };
        let items = self.chunk().list(items);
        let is_plain = lvalue != Lvalue::Assign && items.len() <= MOST_ITEMS;
        let is_native = self.site().has(Site::SHORTCUTS);
        let is_mixed =
            is_native && !(mark.is_none() && self.request.callees(self.level.routine, self.level.index).is_empty());
        if !is_plain
            || is_mixed
            || self.site().has(Site::NATIVE_CALLEES)
            || context != Context::List && self.register(dst).is_none()
        {
            return None;
        }
        let mut code = self.find_code(callee, mark, items)?;
        if is_native {
            return self.native_sub(code, lvalue != Lvalue::No, context, dst, items);
        }
        if mark.is_none() && self.may_inline(items) {
            if self.inline_callees(code, context) {
                return Some(());
            }
            if self.inline_opening(code, context).is_some() {
                if self.next.is_none() {
                    return Some(());
                }
                code = self.find_code(callee, mark, items)?;
            }
        }
        self.enter(code, context, dst, mark, items);
        Some(())
    }

    fn find_code(&mut self, callee: Operand, mark: Operand, items: &[Operand]) -> Option<Gpr> {
        let code = match self.op().instruction {
            Instruction::CallMethod { .. } if !mark.is_none() => {
                callee.is_constant().then(|| self.method_of_list(mark))?
            }
            Instruction::CallMethod { .. } => callee.is_constant().then(|| self.method(items[0]))??,
            _ => self.callee(callee)?,
        };
        self.pool.locked = 1 << code.0;
        Some(code)
    }

    /// The code that a glob holds or a reference points to.
    fn callee(&mut self, callee: Operand) -> Option<Gpr> {
        if let Some(glob) = self.glob(callee) {
            // It is wanted once, and so is not worth a register for longer.
            let code = self.gpr();
            self.load_glob_slot(code, glob, Glob::CODE_OFFSET);
            self.fail_if_null(code);
            return Some(code);
        }
        self.expected_within(callee, Types::CODE, Types::CODE)?;
        // A call without a frame relies on the caller's count, which a weak reference does not have.
        let (slot, seen) = self.likely_slot(callee.cooked());
        let reference = self.through_cell(slot, seen, flag::MAGIC | flag::WEAK);
        let reference = self.narrow(reference, Types::CODE);
        let code = self.payload(reference);
        self.require_plain(code, flag::OPAQUE | flag::FORMAT);
        Some(code)
    }

    /// The method that the call has found before for this kind of invocant, or null.
    fn method(&mut self, invocant: Operand) -> Option<Gpr> {
        let cache = self.level.routine.method_cache(self.op().note.get());
        let expected = self
            .expected_within(invocant, Types::PLAIN, Types::REFERENCE)
            .filter(|_| !self.may_be_pointer(invocant))?;
        let is_object = expected.is_within(Types::REFERENCE);
        let value =
            self.read(invocant, if is_object { self.movable(expected) & Types::REFERENCE } else { Types::PLAIN });
        let object = is_object.then(|| self.payload(value));
        // Any kind of reference will do for the search.
        let [tag, payload] =
            object.map_or_else(|| self.words(value), |object| [Argument::Number(tag::HASH_REF), object.into()]);
        let code = self.gpr();
        let search = |this: &mut Self| {
            this.call_for(
                Target::Nowhere,
                function!(plain::cached_method),
                &[VM.into(), Argument::pointer(cache), tag, payload],
            );
            this.asm.load(code, RAX);
        };
        let Some(object) = object else {
            search(self);
            return Some(code);
        };
        let (known, generation) =
            (self.fixed(std::ptr::from_ref(cache).expose_provenance(), RCX), self.generation(RDX));
        self.asm.load(RAX, object.at(Header::CLASS_OFFSET));
        self.asm.load(RDX, generation);
        self.asm.compute(Arithmetic::Xor, RAX, known.at(MethodCache::CLASS_OFFSET));
        self.asm.compute(Arithmetic::Xor, RDX, known.at(MethodCache::GENERATION_OFFSET));
        self.asm.load(code, known.at(MethodCache::CODE_OFFSET));
        self.asm.compute(Arithmetic::Or, RAX, RDX);
        self.rarely(NotEqual, search);
        Some(code)
    }

    /// Where a marked list starts.
    pub fn list_start(&mut self, mark: Operand) -> Gpr {
        let mark = self.slot(mark);
        let mark = self.narrow(mark, Types::INT);
        self.payload(mark)
    }

    /// The same for an invocant that has been pushed.
    fn method_of_list(&mut self, mark: Operand) -> Gpr {
        // It may stand for a register.
        self.flush();
        let (cache, first) = (self.level.routine.method_cache(self.op().note.get()), self.list_start(mark));
        self.asm.compare(first, VM.at(layout::LIST_TOP));
        self.fail_if(AboveOrEqual);
        self.call_plain(function!(plain::cached_method_of), &[VM.into(), Argument::pointer(cache), first.into()]);
        let code = self.gpr();
        self.asm.load(code, RAX);
        code
    }

    /// Whether the operand may be one of the sub's own arguments, on its way to another.
    pub fn may_be_pointer(&self, item: Operand) -> bool {
        let types = self.register(item).filter(|_| item.is_temporary()).map(|register| self.state.types(register));
        self.level.may_change_arguments && types.is_some_and(|types| types.meets(Types::POINTER))
    }

    /// Writes an argument that stands for the operand.
    pub fn store_argument(&mut self, to: Memory, item: Operand) {
        let Some(register) = self.register(item).filter(|_| self.may_be_pointer(item)) else {
            return self.store_alias(to, self.callers.len(), item);
        };
        self.settle(register);
        let pass_on = |this: &mut Self| this.store(to, Val::slot(this.home(register), Types::POINTER), Types::ALL);
        if self.state.types(register).is_within(Types::POINTER) {
            return pass_on(self);
        }
        self.store_alias(to, self.callers.len(), item);
        self.test_pointer(self.home(register));
        self.unless(Above, pass_on);
    }

    fn enter(&mut self, code: Gpr, context: Context, dst: Operand, mark: Operand, items: &[Operand]) {
        self.expect_numbers(items);
        self.link();
        // A result in list context needs a slot too.
        let (top, saved) = (self.list_top(items.len() + 1), self.scratch(VALUE));
        let (mut first, mut aliased) = (top, Vec::new());
        if !mark.is_none() {
            first = self.list_start(mark);
            self.asm.compare(first, top);
            self.fail_if(Above);
            aliased.extend(crate::survey::pushed_aliases(self.chunk(), self.level.index, mark).chain([mark]));
        }
        for (position, &item) in items.iter().enumerate() {
            let register = self.register(item).filter(|_| item.is_temporary());
            // Nothing else can see a temporary, and a number needs no dropping.
            match register.filter(|it| self.state.types(*it).is_within(Types::UNCOUNTED & Types::PLAIN)) {
                Some(register) => {
                    let (locked, value) = (self.pool.locked, self.take_over(register));
                    self.store(top.at(position * VALUE), value, Types::ALL);
                    self.pool.locked = locked;
                }
                None => {
                    self.store_argument(top.at(position * VALUE), item);
                    aliased.push(item);
                }
            }
        }
        self.store_address(VM.at(layout::LIST_TOP), top.at(items.len() * VALUE));
        self.asm.store(saved, first);
        if !mark.is_none() {
            self.asm.store(saved.at(8), R11);
        }
        self.flush();
        self.store_place(self.callers.len());
        self.note_code_run();
        aliased.into_iter().for_each(|item| self.set_types(item, |_| Types::ALL));

        let (done, thrown) = (self.asm.label(), self.thrown());
        let by_handler = |this: &mut Self, function: usize, arguments: &[Argument]| {
            this.pass(arguments);
            this.asm.call(function);
            this.asm.test(RAX);
            this.asm.jump_if(NotEqual, thrown);
            this.asm.jump(done);
        };
        let unknown = self.aside(|this| by_handler(this, function!(handlers::make_call), &[VM.into(), first.into()]));
        let unusual = self.aside(|this| {
            this.asm.load(R11, RAX);
            this.asm.load(RSI, saved);
            let end = if mark.is_none() {
                Argument::Address(RSI.at(items.len() * VALUE))
            } else {
                Argument::Load(saved.at(8).into())
            };
            by_handler(this, function!(handlers::end_call), &[VM.into(), RSI.into(), end, R11.into(), RDX.into()]);
        });
        if matches!(self.op().instruction, Instruction::CallMethod { .. }) {
            self.asm.test(code);
            self.asm.jump_if(Equal, unknown);
        }
        self.asm.load(R11, code.at(entry_offset(context)));
        self.asm.test(R11);
        self.asm.jump_if(Equal, unknown);
        self.pass(&[VM.into(), code.into(), first.into(), Argument::Number(context as u64)]);
        self.asm.call_through(R11.at(layout::ENTRY));
        self.asm.compare_number(W32, RAX, Words::UNUSUAL as i32);
        self.asm.jump_if(AboveOrEqual, unusual);
        if !mark.is_none() {
            self.test_uncounted(saved, unusual);
        }
        self.receive(dst, saved, unusual);
        self.asm.bind(done);
        self.state.may_be_due = false;
    }

    /// Guards that the temporaries which have only been numbers still are, so that they can be passed as they are.
    fn expect_numbers(&mut self, items: &[Operand]) {
        let locked = self.pool.locked;
        for &item in items.iter().filter(|item| item.is_temporary()) {
            let seen = self.seen(item).slot_types();
            if let Some(register) = self.register(item)
                && self.is_well_known()
                && !seen.is_empty()
                && seen.is_within(Types::NUMBER)
            {
                let value = self.view(register);
                if value.types.meets(Types::COUNTED) && value.types.meets(Types::NUMBER) {
                    self.narrow(value, Types::NUMBER);
                }
                self.pool.locked = locked;
            }
        }
    }

    /// A marked list can hold values of its own, and then dropping it takes more than lowering the stack.
    fn test_uncounted(&mut self, bounds: Memory, otherwise: Label) {
        self.asm.load(RCX, bounds);
        let head = self.asm.label_here();
        self.asm.compare(RCX, bounds.at(8));
        self.unless(AboveOrEqual, |this| {
            this.asm.add(W64, RCX, VALUE as i32);
            this.asm.compare_number(W32, RCX.plus(-(VALUE as i32)), tag::STR as i32);
            this.asm.jump_if(Below, head);
            this.asm.jump(otherwise);
        });
    }

    /// Stores the plain value that a call has returned, in place of its arguments.
    fn receive(&mut self, dst: Operand, first: Memory, unusual: Label) {
        let result = Val::new(Types::PLAIN, Form::Pair(RAX, RDX));
        self.asm.load(RCX, first);
        let Some(register) = self.register(dst) else {
            self.store(RCX.at(0), result, Types::ALL);
            return self.store_address(VM.at(layout::LIST_TOP), RCX.at(VALUE));
        };
        if self.state.types(register).meets(Types::COUNTED) {
            self.asm.compare_number(W32, self.home(register), tag::STR as i32);
            self.asm.jump_if(AboveOrEqual, unusual);
        }
        self.asm.store(VM.at(layout::LIST_TOP), RCX);
        self.store(self.home(register), result, Types::ALL);
        let wants_cell = matches!(
            self.op().instruction,
            Instruction::Call { lvalue: Lvalue::Alias, .. } | Instruction::CallMethod { lvalue: Lvalue::Alias, .. }
        );
        self.set_types(dst, |old| {
            if wants_cell || !dst.is_temporary() && old.meets(Types::CELL) { Types::ALL } else { Types::PLAIN }
        });
    }
}

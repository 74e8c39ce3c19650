//! Calls from machine code straight to machine code.
//!
//! This builds the frame that the VM's `run_routine` would, and takes it down after a plain return. After any other
//! ending, [`machine::finish_call`] takes over.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I8, I32, I64};
use cranelift_codegen::ir::{Block, InstBuilder, StackSlotData, StackSlotKind, Value};
use keshi_bytecode::{Context, Instruction, Lvalue, Operand};
use keshi_runtime::{Code, Glob, flag, tag};
use keshi_vm::machine::{self, layout, status};

use crate::analysis::Cells;
use crate::slots::{Held, Slot};
use crate::translate::{TRUSTED, Translator};

/// A direct call is some eighty instructions for Cranelift, which longer routines seldom run often enough to repay.
const MOST_INSTRUCTIONS: usize = 250;
const VALUE_SIZE: usize = size_of::<keshi_runtime::Value>();

impl Translator<'_> {
    pub fn call_sub(&mut self, instruction: Instruction) {
        let (Instruction::Call { context, lvalue, dst, callee, mark, items }
        | Instruction::CallMethod { context, lvalue, dst, method: callee, mark, items }) = instruction
        else {
            return;
        };
        let (chunk, is_method) = (self.analysis.chunk, matches!(instruction, Instruction::CallMethod { .. }));
        let items = chunk.list(items);
        let is_native = match self.analysis.constant(callee) {
            Some(keshi_runtime::Value::Glob(glob)) => !machine::is_perl_sub(glob),
            _ => false,
        };
        if !mark.is_none() && (is_method || !self.analysis.is_tiny())
            || lvalue == Lvalue::Assign
            || is_native
            || (is_method && !callee.is_constant())
            || chunk.code.iter().any(|op| matches!(op.instruction, Instruction::ArgumentAlias { .. }))
        {
            return self.general();
        }
        let known = match self.analysis.constant(callee) {
            _ if !mark.is_none() => Vec::new(),
            _ if is_method => self.analysis.request.routine.method_cache(self.op().note.get()).methods(),
            Some(keshi_runtime::Value::Glob(glob)) => glob.code().into_iter().collect(),
            _ => Vec::new(),
        };
        let routines = known.iter().filter(|_| known.len() <= 2).filter_map(|code| machine::routine_of(code, context));
        let small: Vec<_> = routines.filter(|routine| crate::inline::is_inlinable(routine)).collect();
        let is_short = self.analysis.request.range.len() <= MOST_INSTRUCTIONS;
        if !is_short && small.is_empty() {
            return self.general();
        }
        self.with_fallback(|this, slow| {
            let code = if is_method { this.method(items[0]) } else { this.callee(callee, slow) };
            this.divert_unless(code, slow);
            let after = this.builder.create_block();
            for routine in &small {
                this.inline(code, routine, (context, dst), items, after);
            }
            if is_short {
                this.enter(code, (context, dst), mark, items, slow);
                this.pass_to(after, &[], after);
            } else {
                this.pass_to(slow, &[], after);
            }
        });
    }

    /// The code that a glob holds or a reference points to, which may be null.
    fn callee(&mut self, callee: Operand, slow: Block) -> Value {
        if let Some(keshi_runtime::Value::Glob(glob)) = self.analysis.constant(callee) {
            return self.glob_slot(glob, Glob::CODE_OFFSET);
        }
        let code = self.payload_as(callee, tag::CODE_REF, Cells::LookInside, slow);
        self.require_no_flags(code, flag::OPAQUE, slow);
        code
    }

    fn method(&mut self, invocant: Operand) -> Value {
        let (search, join) = (self.builder.create_block(), self.builder.create_block());
        let result = self.builder.append_block_param(join, I64);
        if !invocant.is_constant() {
            let cache = self.analysis.request.routine.method_cache(self.op().note.get());
            let (slot, found) = self.locate(invocant, Cells::LookInside, flag::MAGIC, search);
            self.require(IntCC::UnsignedGreaterThanOrEqual, found, tag::SCALAR_REF as i64, search);
            let (object, cache) = (self.load_payload(slot), self.integer(std::ptr::from_ref(cache) as i64));
            let generation = self.integer(self.analysis.request.generation as i64);
            for (actual, known) in [
                ((object, keshi_runtime::Header::CLASS_OFFSET), machine::MethodCache::CLASS_OFFSET),
                ((generation, 0), machine::MethodCache::GENERATION_OFFSET),
            ] {
                let (actual, known) = (self.load(actual.0, actual.1), self.load(cache, known));
                let is_same = self.builder.ins().icmp(IntCC::Equal, actual, known);
                self.divert_unless(is_same, search);
            }
            let code = self.load(cache, machine::MethodCache::CODE_OFFSET);
            self.pass_to(join, &[code], search);
        } else {
            self.pass_to(search, &[], search);
        }
        let invocant = self.address_of(invocant);
        let code = self.call(machine::cached_method as *const () as usize, &[invocant]);
        self.pass_to(join, &[code], join);
        result
    }

    fn address_of(&mut self, operand: Operand) -> Value {
        let Slot(base, offset) = self.slot(operand);
        self.builder.ins().iadd_imm_s(base, i64::from(offset))
    }

    fn put(&mut self, value: Value, base: Value, offset: usize) {
        self.builder.ins().store(TRUSTED, value, base, offset as i32);
    }

    fn require_at_most(&mut self, value: Value, limit: Value, fail: Block) {
        let is_over = self.builder.ins().icmp(IntCC::UnsignedGreaterThan, value, limit);
        self.divert_if(is_over, fail);
    }

    /// Room for a callee's frame and, after it, its result. All the calls share it.
    fn callee_frame(&mut self) -> Value {
        let data = StackSlotData::new(StackSlotKind::ExplicitSlot, (layout::FRAME_SIZE + VALUE_SIZE) as u32, 3);
        let slot = *self.frame_slot.get_or_insert_with(|| self.builder.create_sized_stack_slot(data));
        self.builder.ins().stack_addr(I64, slot, 0)
    }

    /// A marked list can hold values of its own, and then dropping it takes more than lowering the stack.
    fn require_uncounted_arguments(&mut self, frame: Value, fail: Block) {
        let (head, done) = (self.builder.create_block(), self.builder.create_block());
        let next = self.builder.append_block_param(head, I64);
        let (first, end) = (self.load(frame, layout::FIRST_ARGUMENT), self.load(frame, layout::ARGUMENTS_END));
        self.pass_to(head, &[first], head);
        let is_inside = self.builder.ins().icmp(IntCC::UnsignedLessThan, next, end);
        self.divert_unless(is_inside, done);
        let found = self.load_tag(Slot(next, 0));
        self.require(IntCC::UnsignedLessThan, found, tag::STR as i64, fail);
        let after = self.builder.ins().iadd_imm_s(next, VALUE_SIZE as i64);
        self.pass_to(head, &[after], done);
    }

    fn enter(
        &mut self,
        code: Value,
        (context, dst): (Context, Operand),
        mark: Operand,
        items: &[Operand],
        slow: Block,
    ) {
        let (vm, frame) = (self.vm, self.callee_frame());
        let routine = self.load(code, Code::ENTRIES_OFFSET + context as usize * size_of::<usize>());
        self.divert_unless(routine, slow);
        let entry = self.load(routine, layout::DIRECT_ENTRY);
        self.divert_unless(entry, slow);
        let depth = self.builder.ins().load(I32, TRUSTED, code, Code::DEPTH_OFFSET as i32);
        self.require(IntCC::NotEqual, depth, machine::WARNED_DEPTH.into(), slow);
        let (registers, size) = (self.load(vm, layout::REGISTERS_TOP), self.load(routine, layout::REGISTER_BYTES));
        let (top, limit) = (self.builder.ins().iadd(registers, size), self.load(vm, layout::REGISTERS_END));
        self.require_at_most(top, limit, slow);
        let limit = self.load(vm, layout::NATIVE_LIMIT);
        self.require_at_most(limit, frame, slow);
        let (height, limit) = (self.load(vm, layout::LIST_TOP), self.load(vm, layout::LIST_END));
        let first = if mark.is_none() { height } else { self.int_operand(mark, Cells::Leave, slow) };
        if !mark.is_none() {
            self.require_at_most(first, height, slow);
        }
        let end = self.builder.ins().iadd_imm_s(height, (items.len() * VALUE_SIZE) as i64);
        // A result in list context needs a slot too.
        let is_full = self.builder.ins().icmp(IntCC::UnsignedGreaterThanOrEqual, end, limit);
        self.divert_if(is_full, slow);

        for (item, offset) in items.iter().zip((0..).step_by(VALUE_SIZE)) {
            let address = self.address_of(*item);
            self.store_tag(Slot(height, offset), if item.is_constant() { tag::LITERAL } else { tag::ALIAS });
            self.store_payload(Slot(height, offset), address);
        }
        let result = Slot(frame, layout::FRAME_SIZE as i32);
        self.store_tag(result, tag::UNDEF);
        let fields = [
            (layout::REGISTERS, registers),
            (layout::CONSTANTS, self.load(routine, layout::FIRST_CONSTANT)),
            (layout::CAPTURES, self.load(code, Code::CAPTURES_OFFSET)),
            (layout::PC, self.load(routine, layout::FIRST_OP)),
            (layout::ROUTINE, routine),
            (layout::CODE, code),
            (layout::PARENT, self.frame),
            (layout::FIRST_ARGUMENT, first),
            (layout::NEXT_ARGUMENT, first),
            (layout::ARGUMENTS_END, end),
            (layout::REAL_ARGUMENTS, self.integer(0)),
            (layout::LABEL, self.integer(0)),
            (layout::CONTEXT, self.builder.ins().iconst(I8, context as i64)),
            (layout::RESULT, self.builder.ins().iadd_imm_s(frame, i64::from(result.1))),
        ];
        fields.into_iter().for_each(|(offset, value)| self.put(value, frame, offset));
        let site = self.integer(std::ptr::from_ref(self.op()) as i64);
        self.put(site, self.frame, layout::PC);
        self.add_to(code, 0, 1);
        self.add_to(code, Code::DEPTH_OFFSET, 1);
        for (offset, value) in [(layout::LIST_TOP, end), (layout::REGISTERS_TOP, top), (layout::FRAME, frame)] {
            self.put(value, vm, offset);
        }
        let last_match = self.builder.ins().uload32(TRUSTED, vm, layout::LAST_MATCH as i32);
        let ending = self.call_address(entry, &[vm, frame]);

        let (unusual, join, frame) = (self.cold_block(), self.builder.create_block(), self.callee_frame());
        let result = Slot(frame, result.1);
        self.require(IntCC::Equal, ending, status::RETURN as i64, unusual);
        let (real_arguments, found) = (self.load(frame, layout::REAL_ARGUMENTS), self.load_tag(result));
        self.divert_if(real_arguments, unusual);
        self.require(IntCC::NotEqual, found, tag::HOLE as i64, unusual);
        if !mark.is_none() {
            self.require_uncounted_arguments(frame, unusual);
        }
        let code = self.load(frame, layout::CODE);
        let count = self.builder.ins().load(I32, TRUSTED, code, 0);
        self.require(IntCC::NotEqual, count, 1, unusual);
        // Before the result is stored, since the call may have given a cell to any variable of this frame.
        let attention = self.integer(self.analysis.request.attention as i64);
        let attention = self.builder.ins().load(I8, TRUSTED, attention, 0);
        self.divert_if(attention, unusual);
        self.add_to(code, 0, -1);
        self.add_to(code, Code::DEPTH_OFFSET, -1);
        let (first, registers) = (self.load(frame, layout::FIRST_ARGUMENT), self.load(frame, layout::REGISTERS));
        self.put(self.frame, vm, layout::FRAME);
        self.put(registers, vm, layout::REGISTERS_TOP);
        self.builder.ins().istore32(TRUSTED, last_match, vm, layout::LAST_MATCH as i32);
        let value = Held::Words(found, self.load_payload(result));
        if context == Context::List {
            self.store(Slot(first, 0), value);
            let top = self.builder.ins().iadd_imm_s(first, VALUE_SIZE as i64);
            self.put(top, vm, layout::LIST_TOP);
        } else {
            self.put(first, vm, layout::LIST_TOP);
            // The callee may have given any argument a cell, and the destination may be one of them.
            items
                .iter()
                .for_each(|item| self.analysis.write(item.temporary(), crate::analysis::Type::Any, &mut self.state));
            if !mark.is_none() {
                self.analysis.forget_escaped(&mut self.state);
            }
            self.write(dst, value);
        }
        self.pass_to(join, &[], unusual);
        let frame = self.callee_frame();
        self.call_checked(machine::finish_call as *const () as usize, &[frame, ending, last_match]);
        self.pass_to(join, &[], join);
    }
}

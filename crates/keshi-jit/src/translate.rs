//! The shape of the compiled function: its blocks, its exits, and its calls of the interpreter's handlers.
//!
//! Invariant: between instructions every register is up to date in the frame, and one that the analysis knows to be an
//! integer or a float is in its Cranelift variable too (see [`Type`]). So leaving for the interpreter takes only a
//! return.

use crate::analysis::{Analysis, Edge, State, Type};
use crate::moves::Taking;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{F64, I8, I64};
use cranelift_codegen::ir::{AbiParam, Block, Function, InstBuilder, MemFlagsData, SigRef, Signature, Value};
use cranelift_codegen::isa::TargetIsa;
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext, Variable};
use keshi_bytecode::{Instruction, Mode, Op, Operand};
use keshi_runtime::tag;
use keshi_vm::machine::{self, layout, status};

use keshi_vm::{Routine, Sigil};
use std::rc::Weak;

pub const TRUSTED: MemFlagsData = MemFlagsData::trusted();

pub struct Translator<'a> {
    pub analysis: &'a Analysis<'a>,
    pub builder: FunctionBuilder<'a>,
    pub vm: Value,
    pub frame: Value,
    pub registers: Value,
    /// For each register, the variables that hold it as an integer and as a float.
    pub variables: Vec<(Variable, Variable)>,
    /// The instruction being translated, and the state as far as its code has got.
    pub index: usize,
    pub state: State,
    /// The statement is known to be free of taint here.
    pub is_untainted: bool,
    pub frame_slot: Option<cranelift_codegen::ir::StackSlot>,
    pub inlined: Vec<Weak<Routine>>,
    pub is_mixed: Vec<bool>,
    pub gets_cell: Vec<bool>,
    is_reached: Vec<bool>,
    blocks: Vec<Option<Block>>,
    /// Blocks that only return a status, to be filled in at the end.
    exits: Vec<(Block, usize)>,
    /// Returns its parameter.
    leave: Block,
    /// By the number of parameters.
    signatures: Vec<SigRef>,
}

pub fn translate(
    analysis: &Analysis,
    isa: &dyn TargetIsa,
    function: &mut Function,
    context: &mut FunctionBuilderContext,
) -> Vec<Weak<Routine>> {
    let signature = |count: usize| Signature {
        params: vec![AbiParam::new(I64); count],
        returns: vec![AbiParam::new(I64)],
        call_conv: isa.default_call_conv(),
    };
    function.signature = signature(2);
    let mut builder = FunctionBuilder::new(function, context);
    let (entry, leave) = (builder.create_block(), builder.create_block());
    builder.append_block_params_for_function_params(entry);
    let result = builder.append_block_param(leave, I64);
    builder.set_cold_block(leave);
    builder.switch_to_block(entry);
    let (vm, frame) = (builder.block_params(entry)[0], builder.block_params(entry)[1]);
    let mut translator = Translator {
        analysis,
        vm,
        frame,
        registers: builder.ins().load(I64, TRUSTED, frame, layout::REGISTERS as i32),
        variables: analysis.entry.iter().map(|_| (builder.declare_var(I64), builder.declare_var(F64))).collect(),
        index: analysis.request.range.start as usize,
        state: analysis.entry.clone(),
        blocks: analysis.starts.iter().map(|start| start.as_ref().map(|_| builder.create_block())).collect(),
        exits: Vec::new(),
        is_untainted: false,
        frame_slot: None,
        inlined: Vec::new(),
        is_mixed: analysis.mixed_registers(),
        gets_cell: analysis.registers_with_cells(),
        is_reached: crate::coverage::reached(analysis.request),
        leave,
        signatures: (0..=6).map(|count| builder.import_signature(signature(count))).collect(),
        builder,
    };
    translator.check_entry();
    translator.body();
    let Translator { mut builder, exits, inlined, .. } = translator;
    for (block, status) in exits {
        builder.switch_to_block(block);
        let status = builder.ins().iconst(I64, status as i64);
        builder.ins().return_(&[status]);
    }
    builder.switch_to_block(leave);
    builder.ins().return_(&[result]);
    builder.seal_all_blocks();
    builder.finalize(isa.frontend_config());
    inlined
}

impl<'a> Translator<'a> {
    fn check_entry(&mut self) {
        if self.analysis.request.tags.is_some() {
            let fail = self.guard_exit();
            for (index, known) in (0..).zip(&self.analysis.entry).filter(|(_, known)| **known != Type::Any) {
                let register = Operand::register(index);
                let slot = self.slot(register);
                let found = self.load_tag(slot);
                match known {
                    Type::Plain => self.require(IntCC::UnsignedLessThan, found, tag::STR as i64, fail),
                    Type::Number => {
                        let number = self.float_in(slot, found, fail);
                        self.remember(register, crate::slots::Held::Float(number));
                    }
                    _ => {
                        self.require_tag(found, if *known == Type::Int { tag::INT } else { tag::FLOAT }, fail);
                        self.reload(register, *known);
                    }
                }
            }
        }
        self.jump_to(self.index);
    }

    fn body(&mut self) {
        for (start, state) in self.analysis.starts.iter().enumerate() {
            let (Some(state), Some(block)) = (state, self.blocks[start]) else { continue };
            self.builder.switch_to_block(block);
            if !self.is_reached[start] {
                self.builder.set_cold_block(block);
            }
            let mut state = state.clone();
            self.is_untainted = false;
            for index in start.. {
                let op = &self.analysis.chunk.code[index];
                self.index = index;
                self.state.clone_from(&state);
                let place = |index: usize| self.analysis.chunk.origins.get(index).map(|origin| origin.place);
                if self.analysis.request.is_sampled
                    && (place(index) != place(index + 1) || !op.instruction.falls_through())
                {
                    self.poll();
                }
                self.instruction(op);
                if self.analysis.ends_block(index) {
                    if op.instruction.falls_through() && op.instruction.target().is_none() {
                        self.jump_to(index + 1);
                    }
                    break;
                }
                self.analysis.transfer(op, &mut state, Edge::Next);
            }
        }
    }

    /// An instruction with a target ends its block itself.
    fn instruction(&mut self, op: &'a Op) {
        use {Instruction as I, keshi_bytecode::Function as F};
        if let Some(speculation) = self.analysis.speculation(op, &self.state) {
            return self.speculate(op.instruction, speculation);
        }
        match op.instruction {
            I::Jump { target } => self.jump_to(target.0 as usize),
            I::Repeat { target } => {
                self.poll();
                self.jump_to(target.0 as usize);
            }
            I::NextInRange { state, variable, target } if self.analysis.counts(&op.instruction) => {
                self.count(state, variable, target);
            }
            I::NextInRange { state, variable, target } if variable.is_constant() => {
                self.count_global(state, variable, target)
            }
            I::StartRange { state, from, to } => self.start_range(state, from, to),
            I::ForgetTaint {} => self.forget_taint(),
            I::NoteTaint { noting, operands } => self.note_taint(noting, self.analysis.chunk.list(operands)),
            I::SpreadTaint { results } => self.spread_taint(self.analysis.chunk.list(results)),
            _ if !self.is_reached[self.index] => self.general(),
            I::GlobalScalar { dst, glob } => self.global_cell(dst, glob),
            I::GlobalValue { dst, glob } => self.global_value(dst, glob),
            I::Call { .. } | I::CallMethod { .. } => self.call_sub(op.instruction),
            I::JumpIf { when, value, .. } => self.jump_if(when, value),
            I::JumpDefined { when, value, .. } => self.jump_defined(when, value),
            I::JumpEqual { op, when, left, right, .. } => self.jump_equal(op, when, left, right),
            I::Unary { function: function @ (F::Not | F::Defined), dst, src } => self.boolean(function, dst, src),
            I::Unary { function: function @ (F::Length | F::Ord), dst, src } => self.measure(function, dst, src),
            I::Binary { op, mode, dst, left, right } if mode.has(Mode::INTEGER) && op.is_integer_arithmetic() => {
                self.truncating(op, mode, dst, [left, right])
            }
            I::Binary { op, dst, left, right, .. }
                if op.family() == keshi_ops::Family::NumericOrder && op != keshi_vm::BinaryOp::Compare =>
            {
                self.truth_of_comparison(op, dst, [left, right])
            }
            I::NextElement { private: true, state, variable, target } => self.next_element(state, variable, target),
            I::Native { mark, items, .. } => self.native(mark, self.analysis.chunk.list(items)),
            I::Push { items } => self.push(self.analysis.chunk.list(items)),
            I::Copy { dst, src } => self.copy(dst, src),
            I::Clear { first, count } => self.clear(first..first + count),
            I::Return { value, live } => self.return_value(value, live),
            I::ReturnList { mark, items, live } if self.analysis.chunk.list(items).is_empty() => {
                self.return_list(mark, live)
            }
            I::Mark { dst } => self.mark(dst),
            I::ShiftArgument { dst } => self.take_arguments(&[dst], 0, Taking::Shift),
            I::Argument { dst, index, .. } => self.take_arguments(&[dst], index, Taking::Copy),
            I::UnpackArguments { skip, targets } => {
                self.take_arguments(self.analysis.chunk.list(targets), skip, Taking::Copy)
            }
            I::UnpackArray { array, targets } => self.unpack_array(array, self.analysis.chunk.list(targets)),
            I::ArgumentCount { dst } => self.argument_count(dst),
            I::ArrayLength { offset, dst, array } => self.array_length(offset, dst, array),
            I::ArrayGet { vivify, dst, array, index } => self.get(Sigil::Array, vivify, dst, array, index),
            I::FieldGet { vivify, dst, hash, key } => self.get(Sigil::Hash, vivify, dst, hash, key),
            I::ArraySet { array, index, value } => self.set(Sigil::Array, array, index, value),
            I::FieldSet { hash, key, value } => self.set(Sigil::Hash, hash, key, value),
            I::Update { .. } => self.update(op.instruction),
            _ => self.general(),
        }
    }

    pub fn op(&self) -> &'a Op {
        &self.analysis.chunk.code[self.index]
    }

    pub fn integer(&mut self, number: i64) -> Value {
        self.builder.ins().iconst(I64, number)
    }

    pub fn cold_block(&mut self) -> Block {
        let block = self.builder.create_block();
        self.builder.set_cold_block(block);
        block
    }

    fn exit(&mut self, status: usize) -> Block {
        let block = self.cold_block();
        self.exits.push((block, status));
        block
    }

    /// Where a guard goes when it fails: the interpreter runs the whole instruction again, after looking for taint.
    pub fn guard_exit(&mut self) -> Block {
        let is_noted =
            self.index > self.analysis.request.range.start as usize && self.analysis.notes_next(self.index - 1);
        self.exit(status::guard_failed(self.index as u32 - u32::from(is_noted)))
    }

    pub fn block_at(&mut self, index: usize) -> Block {
        match self.blocks.get(index).copied().flatten() {
            Some(block) => block,
            None => self.exit(status::resume(index as u32)),
        }
    }

    pub fn jump_to(&mut self, index: usize) {
        let block = self.block_at(index);
        self.builder.ins().jump(block, &[]);
    }

    /// Where the instruction goes if its test is true, and if it is false.
    pub fn outcomes(&mut self, when: bool) -> (Block, Block) {
        let (target, next) = self.successors();
        if when { (target, next) } else { (next, target) }
    }

    /// Where the instruction jumps to, and what follows it.
    fn successors(&mut self) -> (Block, Block) {
        let target = self.op().instruction.target().map_or(self.index + 1, |target| target.0 as usize);
        (self.block_at(target), self.block_at(self.index + 1))
    }

    pub fn branch(&mut self, condition: Value, yes: Block, no: Block) {
        self.builder.ins().brif(condition, yes, &[], no, &[]);
    }

    /// Goes to `block` if the condition holds, and otherwise on.
    pub fn divert_if(&mut self, condition: Value, block: Block) {
        self.go_on(|this, next| this.branch(condition, block, next));
    }

    pub fn divert_unless(&mut self, condition: Value, block: Block) {
        self.go_on(|this, next| this.branch(condition, next, block));
    }

    /// Ends the block with `branch`, and goes on in a new one that is as cold.
    fn go_on(&mut self, branch: impl FnOnce(&mut Self, Block)) {
        let next = self.builder.create_block();
        if self.builder.current_block().is_some_and(|current| self.builder.func.layout.is_cold(current)) {
            self.builder.set_cold_block(next);
        }
        branch(self, next);
        self.builder.seal_block(next);
        self.builder.switch_to_block(next);
    }

    pub fn require(&mut self, condition: IntCC, value: Value, constant: i64, fail: Block) {
        let holds = self.builder.ins().icmp_imm_s(condition, value, constant);
        self.divert_unless(holds, fail);
    }

    pub fn require_tag(&mut self, found: Value, expected: u64, fail: Block) {
        self.require(IntCC::Equal, found, expected as i64, fail);
    }

    /// Ends the present block with a jump to `join`, and starts `next`.
    pub fn pass_to(&mut self, join: Block, values: &[Value], next: Block) {
        let arguments: Vec<_> = values.iter().map(|value| (*value).into()).collect();
        self.builder.ins().jump(join, &arguments);
        self.builder.switch_to_block(next);
    }

    pub fn call(&mut self, function: usize, extra: &[Value]) -> Value {
        let (op, function) = (self.integer(std::ptr::from_ref(self.op()) as i64), self.integer(function as i64));
        self.call_address(function, &[&[self.vm, self.frame, op], extra].concat())
    }

    pub fn call_address(&mut self, function: Value, arguments: &[Value]) -> Value {
        self.is_untainted = false;
        let call = self.builder.ins().call_indirect(self.signatures[arguments.len()], function, arguments);
        self.builder.inst_results(call)[0]
    }

    fn leave_if(&mut self, condition: Value, status: Value) {
        let next = self.builder.create_block();
        if self.builder.current_block().is_some_and(|current| self.builder.func.layout.is_cold(current)) {
            self.builder.set_cold_block(next);
        }
        self.builder.ins().brif(condition, self.leave, &[status.into()], next, &[]);
        self.builder.seal_block(next);
        self.builder.switch_to_block(next);
    }

    /// Calls one of the VM's functions for machine code, and leaves if it throws.
    pub fn call_checked(&mut self, function: usize, extra: &[Value]) {
        let status = self.call(function, extra);
        self.leave_if(status, status);
    }

    /// Has the interpreter's handler run the instruction.
    pub fn general(&mut self) {
        let instruction = self.op().instruction;
        let status = self.call(machine::helper(&instruction) as usize, &[]);
        if !instruction.falls_through() {
            self.builder.ins().return_(&[status]);
        } else if instruction.target().is_some() {
            let threw = self.builder.ins().icmp_imm_s(IntCC::UnsignedGreaterThan, status, status::JUMP as i64);
            self.leave_if(threw, status);
            let (target, next) = self.successors();
            self.branch(status, target, next);
        } else {
            self.leave_if(status, status);
            let mut after = self.state.clone();
            self.analysis.transfer(self.op(), &mut after, Edge::Next);
            instruction.for_each_field(|field| {
                if let keshi_bytecode::Field::Out(dst) = field {
                    self.reload(dst, self.analysis.type_of(dst, &after));
                }
            });
        }
    }

    /// Emits a fast path, which goes to the block that it is given, before changing anything, if it does not apply.
    pub fn with_fallback(&mut self, fast: impl FnOnce(&mut Self, Block)) {
        let (slow, join, before) = (self.cold_block(), self.builder.create_block(), self.state.clone());
        fast(self, slow);
        self.pass_to(join, &[], slow);
        self.state = before;
        self.general();
        self.pass_to(join, &[], join);
    }

    pub fn poll(&mut self) {
        let (due, join) = (self.cold_block(), self.builder.create_block());
        let flag = self.integer(self.analysis.request.attention as i64);
        let flag = self.builder.ins().load(I8, TRUSTED, flag, 0);
        self.branch(flag, due, join);
        self.builder.switch_to_block(due);
        let nothing = self.integer(0);
        self.call_checked(machine::release as *const () as usize, &[nothing]);
        self.pass_to(join, &[], join);
    }
}

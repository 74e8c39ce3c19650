//! Small subs compiled into their callers.
//!
//! Only paths that change nothing are inlined: they read arguments, fields and elements, compute and return. Whatever
//! else happens, a failed guard included, goes on to make the call after all. So an inlined sub needs no frame, and
//! `caller`, warnings and errors cannot tell.

use crate::analysis::{Cells, Type};
use crate::elements::Counted;
use crate::slots::{Held, Slot};
use crate::translate::{TRUSTED, Translator};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{Block, InstBuilder, MemFlagsData, Value, types::I32, types::I64};
use keshi_bytecode::{Context, Instruction as I, Mode, Operand, Vivify, seen};
use keshi_runtime::{Code, flag, tag};
use keshi_vm::machine::{self, layout};
use keshi_vm::{BinaryOp, Routine};
use std::rc::Rc;

/// Along any one path.
const MOST_INSTRUCTIONS: usize = 16;
const MOST_BRANCHES: usize = 3;

/// What is known at one point of a path. The values are borrowed from where they were read.
#[derive(Clone)]
struct Path<'a> {
    routine: &'a Routine,
    code: Value,
    registers: Vec<Option<Held>>,
    /// Those that have not been shifted.
    arguments: &'a [Held],
    /// Takes the tag and the payload of the result.
    done: Block,
    call: Block,
    length: usize,
    branches: usize,
}

/// Whether some path from `index` returns without meeting an instruction that cannot be inlined.
fn returns(routine: &Routine, index: usize, length: usize) -> bool {
    let op = &routine.chunk.code[index];
    let next = |index: usize| length < MOST_INSTRUCTIONS && returns(routine, index, length + 1);
    let writes_own = |dst: Operand| dst.as_register().is_some();
    match op.instruction {
        I::Return { .. } => true,
        // An inlined path computes only with plain numbers, and its caller forgets what it has read.
        _ if op.instruction.follows_taint() => returns(routine, index + 1, length),
        I::Jump { target } => next(target.0 as usize),
        I::JumpCompare { .. } if op.note.get() & seen::OTHER != 0 => false,
        I::JumpIf { target, .. } | I::JumpDefined { target, .. } | I::JumpCompare { target, .. } => {
            next(target.0 as usize) || next(index + 1)
        }
        I::Clear { .. } | I::CheckSignature { .. } => next(index + 1),
        I::UnpackArguments { targets, .. } => {
            routine.chunk.list(targets).iter().all(|target| target.is_none() || !target.is_raw() && writes_own(*target))
                && next(index + 1)
        }
        I::Copy { dst, .. } | I::ShiftArgument { dst } | I::Argument { dst, .. } | I::ArgumentCount { dst } => {
            writes_own(dst) && next(index + 1)
        }
        I::FieldGet { dst, hash: container, .. } | I::ArrayGet { dst, array: container, .. } => {
            writes_own(dst) && !container.is_constant() && next(index + 1)
        }
        I::Add { dst, .. }
        | I::Subtract { dst, .. }
        | I::Multiply { dst, .. }
        | I::Divide { dst, .. }
        | I::Modulo { dst, .. } => writes_own(dst) && op.note.get() & seen::OTHER == 0 && next(index + 1),
        _ => false,
    }
}

pub fn is_inlinable(routine: &Routine) -> bool {
    !routine.sub.is_lvalue && routine.chunk.register_count < 64 && returns(routine, 0, 0)
}

impl Translator<'_> {
    /// If `code` runs `routine`, tries to get the call's result without the call, and then goes to `after`.
    pub fn inline(
        &mut self,
        code: Value,
        routine: &Rc<Routine>,
        (context, dst): (Context, Operand),
        items: &[Operand],
        after: Block,
    ) {
        // This keeps any other routine from getting the same address.
        self.inlined.push(Rc::downgrade(routine));
        let (call, done, before) = (self.builder.create_block(), self.builder.create_block(), self.state.clone());
        let result =
            Held::Words(self.builder.append_block_param(done, I64), self.builder.append_block_param(done, I64));
        let entry = self.load(code, Code::ENTRIES_OFFSET + context as usize * size_of::<usize>());
        self.require(IntCC::Equal, entry, Rc::as_ptr(routine) as i64, call);
        let depth = self.builder.ins().load(I32, TRUSTED, code, Code::DEPTH_OFFSET as i32);
        self.require(IntCC::NotEqual, depth, machine::WARNED_DEPTH.into(), call);
        let argument = |item: &Operand| {
            self.known(*item).unwrap_or_else(|| {
                let (slot, found) = self.locate(*item, Cells::LookInside, flag::MAGIC, call);
                Held::Words(found, self.load_payload(slot))
            })
        };
        let arguments: &Vec<Held> = &items.iter().map(argument).collect();
        let registers = vec![None; routine.chunk.register_count as usize];
        self.follow(Path { routine, code, registers, arguments, done, call, length: 0, branches: 0 }, 0);
        self.builder.switch_to_block(done);
        let (found, payload) = self.words(result);
        match context {
            Context::Void => {}
            Context::Scalar => {
                self.retain(found, payload);
                self.write(dst, result);
            }
            Context::List => {
                let (top, end) = (self.load(self.vm, layout::LIST_TOP), self.load(self.vm, layout::LIST_END));
                let is_full = self.builder.ins().icmp(IntCC::Equal, top, end);
                self.divert_if(is_full, call);
                self.retain(found, payload);
                self.store(Slot(top, 0), result);
                let top = self.builder.ins().iadd_imm_s(top, size_of::<keshi_runtime::Value>() as i64);
                self.builder.ins().store(TRUSTED, top, self.vm, layout::LIST_TOP as i32);
            }
        }
        self.pass_to(after, &[], call);
        self.state = before;
    }

    /// Ends the present block, and any that it adds.
    fn follow(&mut self, mut path: Path, mut index: usize) {
        while returns(path.routine, index, path.length) {
            path.length += usize::from(!path.routine.chunk.code[index].instruction.follows_taint());
            match self.inline_instruction(&mut path, index) {
                Some(Some(next)) => index = next,
                Some(None) => return,
                None => break,
            }
        }
        self.builder.ins().jump(path.call, &[]);
    }

    /// The next instruction, if the path goes on. `None` if this one cannot be inlined after all.
    fn inline_instruction(&mut self, path: &mut Path, index: usize) -> Option<Option<usize>> {
        let (op, call) = (&path.routine.chunk.code[index], path.call);
        let undefined = |this: &mut Self| Held::Words(this.integer(tag::UNDEF as i64), this.integer(0));
        let (dst, value) = match op.instruction {
            I::Return { value, .. } => {
                let value = self.read(path, value)?;
                let (found, payload) = self.words(value);
                self.builder.ins().jump(path.done, &[found.into(), payload.into()]);
                return Some(None);
            }
            I::Jump { target } => return Some(Some(target.0 as usize)),
            I::Clear { .. } | I::NoteTaint { .. } | I::SpreadTaint { .. } | I::ForgetTaint {} => {
                return Some(Some(index + 1));
            }
            I::CheckSignature { least, most, pairs_from } => {
                let count = path.arguments.len() as u32;
                return ((least..=most).contains(&count) && count <= pairs_from).then_some(Some(index + 1));
            }
            I::JumpIf { when, target, .. }
            | I::JumpDefined { when, target, .. }
            | I::JumpCompare { when, target, .. } => {
                path.branches += 1;
                let truth = (path.branches <= MOST_BRANCHES).then(|| self.inline_test(path, op))??;
                let [jumps, goes_on] = [(); 2].map(|()| self.builder.create_block());
                if when {
                    self.branch(truth, jumps, goes_on)
                } else {
                    self.branch(truth, goes_on, jumps)
                }
                self.builder.switch_to_block(jumps);
                self.follow(path.clone(), target.0 as usize);
                self.builder.switch_to_block(goes_on);
                return Some(Some(index + 1));
            }
            I::UnpackArguments { skip, targets } => {
                for (target, position) in path.routine.chunk.list(targets).iter().zip(skip as usize..) {
                    let value = path.arguments.get(position).copied().unwrap_or_else(|| undefined(self));
                    target.as_register().inspect(|register| path.registers[*register as usize] = Some(value));
                }
                return Some(Some(index + 1));
            }
            I::Copy { dst, src } => (dst, self.read(path, src)?),
            I::ShiftArgument { dst } => {
                (dst, path.arguments.split_off_first().copied().unwrap_or_else(|| undefined(self)))
            }
            // One that would be vivified is not a container, and so fails the next guard.
            I::Argument { dst, index, .. } => (dst, *path.arguments.get(index as usize)?),
            I::ArgumentCount { dst } => (dst, Held::Int(self.integer(path.arguments.len() as i64))),
            I::FieldGet { vivify, dst, hash: container, key }
            | I::ArrayGet { vivify, dst, array: container, index: key } => {
                let is_field = matches!(op.instruction, I::FieldGet { .. });
                let container = self.read(path, container)?;
                let (found, container) = self.words(container);
                self.require_tag(found, if is_field { tag::HASH_REF } else { tag::ARRAY_REF }, call);
                self.require_no_flags(container, flag::SLOW_READ, call);
                let slot = if is_field {
                    self.field_slot(container, op, path.routine.constants[key.index() as usize].as_str(), call)
                } else {
                    let index = self.read(path, key)?;
                    let index = self.as_int(index, call);
                    self.array_slot(container, index, Counted::FromStart, call)
                };
                let (slot, found) = self.through_cell(slot, flag::MAGIC, call);
                let test = if vivify == Vivify::No { IntCC::NotEqual } else { IntCC::UnsignedGreaterThan };
                self.require(test, found, tag::HOLE as i64, call);
                (dst, Held::Words(found, self.load_payload(slot)))
            }
            I::Add { dst, left, right, .. } => (dst, self.inline_arithmetic(path, op, BinaryOp::Add, [left, right])?),
            I::Subtract { dst, left, right, .. } => {
                (dst, self.inline_arithmetic(path, op, BinaryOp::Subtract, [left, right])?)
            }
            I::Multiply { dst, left, right, .. } => {
                (dst, self.inline_arithmetic(path, op, BinaryOp::Multiply, [left, right])?)
            }
            I::Divide { dst, left, right, .. } => {
                (dst, self.inline_arithmetic(path, op, BinaryOp::Divide, [left, right])?)
            }
            I::Modulo { dst, left, right, .. } => {
                (dst, self.inline_arithmetic(path, op, BinaryOp::Modulo, [left, right])?)
            }
            _ => return None,
        };
        path.registers[dst.as_register()? as usize] = Some(value);
        Some(Some(index + 1))
    }

    fn read(&mut self, path: &Path, operand: Operand) -> Option<Held> {
        if let Some(register) = operand.as_register() {
            return path.registers[register as usize];
        }
        let slot = match operand.is_constant().then(|| &path.routine.constants[operand.index() as usize]) {
            Some(&keshi_runtime::Value::Int(number)) => return Some(Held::Int(self.integer(number))),
            Some(&keshi_runtime::Value::Float(number)) => {
                return Some(Held::Float(self.builder.ins().f64const(number)));
            }
            Some(constant) => Slot(self.integer(std::ptr::from_ref(constant) as i64), 0),
            None => Slot(self.load(path.code, Code::CAPTURES_OFFSET), operand.offset() as i32),
        };
        let (slot, found) = self.through_cell(slot, flag::MAGIC, path.call);
        Some(Held::Words(found, self.load_payload(slot)))
    }

    fn as_int(&mut self, value: Held, fail: Block) -> Value {
        let Held::Int(number) = value else {
            let (found, payload) = self.words(value);
            self.require_tag(found, tag::INT, fail);
            return payload;
        };
        number
    }

    fn as_float(&mut self, value: Held, fail: Block) -> Value {
        match value {
            Held::Float(number) => number,
            Held::Int(number) => self.widen(number, fail),
            Held::Words(found, payload) => {
                let float = self.builder.ins().bitcast(cranelift_codegen::ir::types::F64, MemFlagsData::new(), payload);
                self.either_number(found, |_| float, |_| payload, fail)
            }
        }
    }

    /// Both operands as integers, or as floats if `least` is `Float` or the instruction has met any.
    fn numbers(&mut self, path: &Path, op: &keshi_bytecode::Op, values: [Held; 2], least: Type) -> ([Value; 2], bool) {
        let floats = least == Type::Float
            || op.note.get() & seen::FLOAT != 0
            || values.iter().any(|value| matches!(value, Held::Float(_)));
        (
            values.map(|value| if floats { self.as_float(value, path.call) } else { self.as_int(value, path.call) }),
            floats,
        )
    }

    fn inline_arithmetic(
        &mut self,
        path: &Path,
        site: &keshi_bytecode::Op,
        op: BinaryOp,
        operands: [Operand; 2],
    ) -> Option<Held> {
        let values = [self.read(path, operands[0])?, self.read(path, operands[1])?];
        let least = if op == BinaryOp::Divide { Type::Float } else { Type::Int };
        match self.numbers(path, site, values, least) {
            ([left, right], false) => Some(Held::Int(self.int_operation(op, Mode::PLAIN, left, right, path.call))),
            _ if op == BinaryOp::Modulo => None,
            ([left, right], true) => {
                let result = self.float_operation(op, left, right, path.call);
                if op == BinaryOp::Divide || values.iter().any(|value| matches!(value, Held::Float(_))) {
                    return Some(Held::Float(result));
                }
                let tags = values.map(|value| self.words(value).0);
                Some(self.keep_integer(result, tags).0)
            }
        }
    }

    fn inline_test(&mut self, path: &Path, site: &keshi_bytecode::Op) -> Option<Value> {
        match site.instruction {
            I::JumpCompare { op, left, right, .. } => {
                let values = [self.read(path, left)?, self.read(path, right)?];
                let ([left, right], floats) = self.numbers(path, site, values, Type::Int);
                Some(self.comparison(op, left, right, floats))
            }
            I::JumpDefined { value, .. } => {
                let value = self.read(path, value)?;
                let found = self.words(value).0;
                Some(self.builder.ins().icmp_imm_s(IntCC::UnsignedGreaterThan, found, tag::HOLE as i64))
            }
            I::JumpIf { value, .. } => match self.read(path, value)? {
                Held::Int(number) => Some(number),
                value => {
                    let (found, payload) = self.words(value);
                    self.require(IntCC::UnsignedLessThanOrEqual, found, tag::INT as i64, path.call);
                    let is_int = self.builder.ins().icmp_imm_s(IntCC::Equal, found, tag::INT as i64);
                    let is_true = self.builder.ins().icmp_imm_s(IntCC::Equal, found, tag::TRUE as i64);
                    let is_true = self.builder.ins().uextend(I64, is_true);
                    Some(self.builder.ins().select(is_int, payload, is_true))
                }
            },
            _ => None,
        }
    }
}

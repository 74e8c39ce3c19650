//! The code for each family of instructions. Each function follows a fast path of the instruction's handler.
//!
//! One that gives `None` leaves the instruction to that handler, and has emitted no more than guards.

mod arguments;
mod arithmetic;
mod calls;
mod comparisons;
mod conditions;
mod containers;
mod elements;
mod floats;
mod inline;
mod integers;
mod loops;
mod openings;
mod patterns;
mod returns;
mod shortcuts;
mod strings;
mod taint;
mod variables;

pub use openings::Opening;
pub use strings::MOST_ITEMS;

use crate::prelude::*;
use keshi_bytecode::{Access, Label as Destination};
use keshi_ops::Family;

impl Translator<'_> {
    pub fn specialise(&mut self, instruction: Instruction) -> Option<()> {
        use Instruction::*;
        let (chunk, jump) = (self.chunk(), |when: bool, target: Destination| Outlet::Jump(when, target.0 as usize));
        match instruction {
            _ if self.site().has(Site::UNUSUAL) => None,
            Copy { dst, src } => self.copy(dst, src),
            Bind { dst, src } => self.bind(dst, src),
            Promote { dst, variable } => self.promote(dst, variable),
            Clear { first, count } => self.clear_registers(first, count),
            NewContainer { sigil, dst } => self.new_container(sigil, dst),
            GlobalScalar { dst, glob } => self.global_scalar(dst, glob),
            GlobalValue { dst, glob } => self.global_value(dst, glob),
            Deref { sigil, dst, src, .. } => self.dereference(sigil, dst, src),
            BindField { dst, object, index } => self.bind_field(dst, object, index),
            EnterScope { dst } => self.enter_scope(dst),
            LeaveScope { saved } => self.leave_scope(saved),

            Add { mode, dst, left, right } => self.binary(BinaryOp::Add, mode, dst, [left, right]),
            Subtract { mode, dst, left, right } => self.binary(BinaryOp::Subtract, mode, dst, [left, right]),
            Multiply { mode, dst, left, right } => self.binary(BinaryOp::Multiply, mode, dst, [left, right]),
            Divide { mode, dst, left, right } => self.binary(BinaryOp::Divide, mode, dst, [left, right]),
            Modulo { mode, dst, left, right } => self.binary(BinaryOp::Modulo, mode, dst, [left, right]),
            Binary { op, mode, dst, left, right } => match op.family() {
                Family::NumericOrder => {
                    self.target(dst).and_then(|to| self.compare(op, mode, Outlet::Value(true, to), [left, right]))
                }
                Family::StringOrder => {
                    self.target(dst).and_then(|to| self.compare_texts(op, Outlet::Value(true, to), [left, right]))
                }
                _ => self.binary(op, mode, dst, [left, right]),
            },
            Unary { function, dst, src } => match function {
                Function::Not => self.target(dst).and_then(|to| self.truth(Outlet::Value(false, to), src)),
                Function::Defined => self.target(dst).and_then(|to| self.definedness(Outlet::Value(true, to), src)),
                Function::Length | Function::Ord | Function::Stringify | Function::Ref => {
                    self.text_function(function, dst, src)
                }
                _ => self.number_function(function, dst, src),
            },
            Step { delta, old, target } => self.step(delta, old, target),
            Concat { dst, parts } => self.concat(dst, chunk.list(parts)),
            Append { target, parts } => self.append(target, chunk.list(parts)),
            Substring { dst, text, offset, length } => self.substring(dst, text, offset, length),

            Jump { target } => self.jump(target.0 as usize),
            JumpIf { when, value, target } => self.truth(jump(when, target), value),
            JumpDefined { when, value, target } => self.definedness(jump(when, target), value),
            JumpCompare { op, when, left, right, target } => {
                self.compare(op, Mode::PLAIN, jump(when, target), [left, right])
            }
            JumpEqual { op, when, left, right, target } => self.compare_texts(op, jump(when, target), [left, right]),
            Repeat { target } => self.repeat(target.0 as usize),
            StartRange { state, from, to } => self.start_range(state, [from, to]),
            NextInRange { state, variable, target } => self.next_in_range(state, variable, target.0 as usize),
            NextElement { private, state, variable, target } => {
                self.next_element(private, state, variable, target.0 as usize)
            }
            PreviousElement { state, variable, target } => self.advance(state, variable, target.0 as usize),

            ArrayGet { vivify, dst, array, index } => self.get(Sigil::Array, vivify, dst, array, index),
            HashGet { vivify, dst, hash, key } | FieldGet { vivify, dst, hash, key } => {
                self.get(Sigil::Hash, vivify, dst, hash, key)
            }
            ArraySet { array, index, value } => self.set(Sigil::Array, array, index, value),
            HashSet { hash, key, value } | FieldSet { hash, key, value } => self.set(Sigil::Hash, hash, key, value),
            Update { sigil, op, mode, dst, container, key, value } => {
                self.update(sigil, (op, mode), dst, [container, key, value])
            }
            Element { sigil: Sigil::Hash, access: Access::Exists, dst, container, key } => {
                self.exists(dst, container, key)
            }
            Element { sigil, access: Access::Cell | Access::Deferred, dst, container, key } => {
                self.element_cell(sigil, dst, container, key)
            }
            ElementArgument { sigil, dst, container, key, callee } => {
                self.element_argument(sigil, dst, container, key, callee)
            }
            ArrayLength { offset, dst, array } => self.array_length(offset, dst, array),
            ArrayRemove { front, dst, array } => self.array_remove(front, dst, array),
            ArrayPush { array, mark, items } if mark.is_none() => self.array_push(array, chunk.list(items)),
            MakeArray { dst, mark, items } if mark.is_none() => self.make_array(dst, chunk.list(items)),
            MakeHash { dst, mark, items } if mark.is_none() => self.make_hash(dst, chunk.list(items)),
            UnpackArray { array, targets } => self.unpack_array(array, chunk.list(targets)),
            Unpack { count, targets, mark, items }
                if count.is_none() && items.range().is_empty() && !mark.is_none() =>
            {
                self.unpack(mark, chunk.list(targets))
            }
            Mark { dst } => self.mark(dst),
            Push { items } => self.push(chunk.list(items)),
            PushAliases { items } => self.push_aliases(chunk.list(items)),

            Argument { vivify, dst, index } => self.argument(vivify, dst, index as usize),
            ArgumentAlias { dst, index } => self.argument_alias(dst, index as usize),
            ArgumentCount { dst } => self.argument_count(dst),
            ShiftArgument { dst } => self.shift_argument(dst),
            UnpackArguments { skip, targets } => self.unpack_arguments(skip as usize, chunk.list(targets)),
            CheckSignature { least, most, pairs_from } => self.check_signature(least, most, pairs_from),
            Call { .. } | CallMethod { .. } => self.call(instruction),
            Native { context, function, dst, mark, items } if mark.is_none() => {
                self.native(function, context, dst, chunk.list(items))
            }
            Return { value, live } => self.return_value(Some(value), live),
            ReturnList { mark, items, live } if mark.is_none() => self.return_list(chunk.list(items), live),

            ReturnList { mark, items, live } if items.range().is_empty() => self.return_pushed(mark, live),

            JumpMatch { when, site, subject, target } => self.screen(site, subject, jump(when, target)),
            JumpMatchGlobal { when, site, subject, target } if !subject.is_temporary() => {
                self.screen(site, subject, jump(when, target))
            }
            Capture { dst, group } => self.capture(dst, group),

            NoteTaint { operands, .. } => self.note_taint(chunk.list(operands)),
            SpreadTaint { .. } => self.note_taint(&[]),
            ForgetTaint {} => self.forget_taint(),
            _ => None,
        }
    }
}

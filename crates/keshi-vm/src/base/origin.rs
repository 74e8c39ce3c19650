//! Finding again the variable or element that a temporary was copied from.
//!
//! Reading an element copies it, which is much cheaper than giving it a cell. The few operations that must change the
//! original look at the instruction that made the copy. Whatever they find may have changed since, so they check it.

use crate::base::{Slot, Window};
use keshi_bytecode::{Field, Instruction::*, Op, Operand};
use keshi_runtime::{Value, flag};

/// How many instructions back the search goes.
const FARTHEST: usize = 24;

/// The slot that the temporary was read from, if it can still be reached without running code.
#[inline]
pub(crate) fn slot_behind(at: Window, temporary: Operand) -> Option<Slot> {
    let earlier = &at.routine().chunk.code[..at.frame().index()];
    for op in earlier.iter().rev().filter(|op| !op.instruction.follows_taint()).take(FARTHEST) {
        match op.instruction {
            ArrayGet { dst, .. }
            | HashGet { dst, .. }
            | FieldGet { dst, .. }
            | Argument { dst, .. }
            | ArgumentAt { dst, .. }
            | GlobalValue { dst, .. }
            | GlobalScalar { dst, .. }
            | Deref { dst, .. }
                if dst.same_slot(temporary) =>
            {
                return read_slot(at, op);
            }
            ArrayGet { .. }
            | HashGet { .. }
            | FieldGet { .. }
            | Argument { .. }
            | ArgumentAt { .. }
            | GlobalValue { .. } => {}
            _ if writes(op, temporary) => return None,
            _ => {}
        }
    }
    None
}

#[inline(never)]
fn writes(op: &Op, temporary: Operand) -> bool {
    let mut found = false;
    op.instruction.for_each_field(|field| found |= matches!(field, Field::Out(dst) if dst.same_slot(temporary)));
    found
}

#[inline]
fn read_slot(at: Window, op: &Op) -> Option<Slot> {
    match op.instruction {
        ArrayGet { array, index, .. } => {
            let (array, &Value::Int(index)) = (at.array(array, flag::SLOW_READ)?, at.peek(index)) else { return None };
            Slot::indexed(array, index)
        }
        FieldGet { hash, key, .. } => Slot::field(at.hash(hash, flag::SLOW_READ)?, at.raw(key).as_str()?, &op.note),
        HashGet { hash, key, .. } => Slot::entry(at.hash(hash, flag::SLOW_READ)?, at.peek(key).as_str()?),
        Argument { index, .. } => at.frame().argument_slot(index as usize),
        ArgumentAt { index, .. } if let &Value::Int(index) = at.peek(index) => {
            let count = if index < 0 { at.frame().argument_count() } else { 0 };
            at.frame()
                .argument_slot(count.checked_add_signed(index as isize).filter(|index| *index < u32::MAX as usize)?)
        }
        GlobalValue { glob, .. } | GlobalScalar { glob, .. } => {
            at.existing_cell(glob).filter(|cell| !cell.has(flag::SLOW_WRITE)).map(Slot::inside)
        }
        Deref { src, .. }
            if let Value::ScalarRef(cell) = at.peek(src)
                && !cell.has(flag::SLOW_WRITE & !flag::OPAQUE) =>
        {
            Some(Slot::inside(cell))
        }
        _ => None,
    }
}

/// The cell of the element whose copy is the invocant of the running method call.
pub(crate) fn invocant_cell(at: Window, invocant: &Value) -> Option<Value> {
    let slot = invocant_slot(at)?;
    let address = |value: &Value| value.referent().map(|object| object.address());
    (address(slot.peek()) == address(invocant) && invocant.is_reference()).then(|| Value::Cell(slot.get().promote()))
}

pub(crate) fn invocant_slot(at: Window) -> Option<Slot> {
    let chunk = &at.routine().chunk;
    let node = chunk.origins[at.frame().index()].node;
    let keshi_syntax::tree::Kind::MethodCall { invocant: node, .. } = at.routine().sub.node(node).kind else {
        return None;
    };
    let index = (0..at.frame().index())
        .rfind(|index| chunk.origins[*index].node == node && !chunk.code[*index].instruction.follows_taint())?;
    let op = &chunk.code[index];
    let is_element = matches!(
        op.instruction,
        ArrayGet { .. } | HashGet { .. } | FieldGet { .. } | Argument { .. } | ArgumentAt { .. }
    );
    read_slot(at, op).filter(|_| is_element)
}

impl crate::base::Vm {
    /// Whether the cell is only a temporary that the running call passes, and not a variable or an element.
    #[cold]
    pub fn is_temporary_argument(&self, cell: &keshi_runtime::Scalar) -> bool {
        let Some(at) = self.window().filter(|_| cell.count() == 2) else { return false };
        let (Call { items, .. } | CallMethod { items, .. }) = at.instruction() else { return false };
        let holds_it = |item: &Operand| matches!(at.raw(*item), Value::Cell(held) if held.address() == cell.address());
        at.list(items).iter().any(|item| item.is_temporary() && holds_it(item))
    }
}

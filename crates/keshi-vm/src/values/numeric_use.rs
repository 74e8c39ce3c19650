//! What using a variable as a number leaves in it.
//!
//! Perl keeps a conversion in the scalar, and some operators then act differently: see [`Value::Numified`] and
//! [`Value::Floated`]. Only slow paths convert strings and large integers, so only they leave these marks. An element
//! is copied before it is used, and has to be found again.
//!
//! The opposite mark, [`Value::Stringified`], would slow the arithmetic on every integer that is ever printed. So it
//! is left only once the program names a function that can see it.

use crate::base::origin::slot_behind;
use crate::base::{Builtin, Context, Result, Slot, Vm, Window, from_opaque, text_to_str};
use keshi_bytecode::{Instruction, Mode, Operand};
use keshi_runtime::{Number, Str, Value, flag, number};
use keshi_syntax::tree::BinaryOp::{self, *};
use keshi_syntax::tree::{Kind, NodeId, Sigil};

/// Keeps the search for a string's source short.
const DEEPEST: u32 = 6;

fn variable<'a>(at: Window, operand: Operand) -> Option<&'a mut Value> {
    let slot = at.slot(operand).writable().filter(|_| !operand.is_constant() && !operand.is_temporary())?;
    Some(slot.get())
}

/// Marks a variable's string as having been used as a number.
#[inline]
pub(crate) fn numify(at: Window, operand: Operand) {
    if let Some(value) = variable(at, operand)
        && let Value::Str(text) = value
    {
        *value = Value::Numified(text.clone());
    }
}

/// The same for any operand, whose value is `used`.
#[inline]
pub(crate) fn numify_origin(at: Window, operand: Operand, used: &Value) {
    match used {
        Value::Str(_) if !operand.is_temporary() => numify(at, operand),
        Value::Str(text)
            if matches!(at.raw(operand), Value::Cell(_))
                && matches!(at.peek(operand), Value::Str(held) if held.same(text)) =>
        {
            numify(at, operand.shared())
        }
        Value::Str(text) if text.is_shared() => numify_behind(at, operand, text),
        Value::Numified(text) if text.is_cramped() => make_room(at, operand, text.address()),
        _ => {}
    }
}

#[inline(never)]
fn numify_behind(at: Window, temporary: Operand, text: &Str) {
    if let Some(slot) = slot_behind(at, temporary).and_then(Slot::writable)
        && matches!(slot.peek(), Value::Str(held) if held.same(text))
        && let Value::Str(held) = slot.get().take()
    {
        slot.init(Value::Numified(held));
    }
}

/// A string that is read as a float for the second time moves to a buffer that can keep the float.
#[inline(never)]
fn make_room(at: Window, operand: Operand, address: usize) {
    let is_copy = operand.is_temporary() && !matches!(at.raw(operand), Value::Cell(_));
    let slot = if is_copy { slot_behind(at, operand) } else { Some(at.slot(operand)) };
    if let Some(Value::Numified(held)) = slot.filter(|_| !operand.is_constant()).and_then(Slot::writable).map(Slot::get)
        && held.address() == address
    {
        *held = held.with_room_for_number();
    }
}

pub fn used_as_string(_: &mut Vm, path: &[Value], _: Context) -> Result<Value> {
    let mut start = path[0].clone();
    stringify(Slot::behind(&mut start), &path[1..]);
    Ok(Value::Undef)
}

/// Marks the integer that the keys lead to. True as a key stands for every element.
fn stringify(slot: Slot, keys: &[Value]) {
    let Some((key, rest)) = keys.split_first() else {
        if let Some(value) = slot.writable().map(Slot::get)
            && let Value::Int(number) = *value
        {
            *value = Value::Stringified(number);
        }
        return;
    };
    let element = match (slot.peek(), key) {
        (Value::ArrayRef(array), Value::True) => {
            return (0..array.len())
                .filter_map(|index| Slot::element(array, index))
                .for_each(|slot| stringify(slot, rest));
        }
        (Value::ArrayRef(array), _) => {
            let index = key.plain_number().clamped();
            Slot::indexed(array, index)
        }
        (Value::HashRef(hash), _) => Slot::entry(hash, &key.plain_str()),
        _ => None,
    };
    element.into_iter().for_each(|slot| stringify(slot, rest));
}

/// Marks a variable's large integer as having been used as a float, if that lost nothing.
pub(crate) fn float(at: Window, operand: Operand) {
    if let Some(value) = variable(at, operand)
        && let Value::Int(whole) = *value
        && is_large(value)
        && whole as f64 as i128 == whole.into()
    {
        *value = Value::Floated(whole);
    }
}

#[inline]
pub(crate) fn is_large(value: &Value) -> bool {
    matches!(value, Value::Int(whole) if whole.unsigned_abs() >= number::EXACT as u64)
}

fn is_integer(value: &Value) -> bool {
    match value {
        Value::Str(text) | Value::Numified(text) => {
            matches!(number::parse(text.bytes()), (Number::Int(_) | Number::Unsigned(_), true))
        }
        _ => value.is_defined() && value.plain_number().wide().is_some(),
    }
}

/// Marks the operands of an operator that has just given `result`.
pub(crate) fn mark_operands(at: Window, op: BinaryOp, mode: Mode, operands: [(Operand, &Value); 2], result: &Value) {
    let used_floats = match op {
        Repeat => return numify_origin(at, operands[1].0, operands[1].1),
        // Perl raises a power of two without converting the operands.
        Power if let [(_, Value::Int(base)), (_, Value::Int(0..))] = operands => {
            matches!(result, Value::Float(_)) && !base.unsigned_abs().is_power_of_two()
        }
        Add | Subtract | Multiply | Divide | Power => matches!(result, Value::Float(_)),
        Less | Greater | LessEqual | GreaterEqual | Equal | NotEqual | Compare => {
            operands.iter().any(|(_, value)| is_large(value)) && !operands.iter().all(|(_, value)| is_integer(value))
        }
        Modulo | ShiftLeft | ShiftRight | NumericAnd | NumericOr | NumericXor => false,
        BitAnd | BitOr | BitXor if result.is_number() => false,
        _ => return,
    };
    for (operand, value) in operands {
        numify_origin(at, operand, value);
        if used_floats && !mode.has(Mode::INTEGER) {
            float(at, operand);
        }
    }
}

/// What a variable, a constant or a chain of elements holds, where finding that runs no code.
fn value_at(at: Window, node: NodeId, depth: u32) -> Option<Value> {
    let sub = &at.routine().sub;
    Some(match &sub.node(node).kind {
        Kind::Integer(number) => Value::Int(*number),
        Kind::String(text) => text_to_str(text).into(),
        Kind::Deref(Sigil::Array | Sigil::Hash, inner) => value_at(at, *inner, depth.checked_sub(1)?)?,
        Kind::Global(sigil, index) => match (from_opaque(&sub.symbol(*index).glob), sigil) {
            (Value::Glob(glob), Sigil::Array) => glob.existing_array()?.into(),
            (Value::Glob(glob), Sigil::Hash) => glob.existing_hash()?.into(),
            _ => slot_at(at, node, depth)?.peek().clone(),
        },
        _ => slot_at(at, node, depth)?.peek().clone(),
    })
}

fn slot_at(at: Window, node: NodeId, depth: u32) -> Option<Slot> {
    let (routine, depth) = (at.routine(), depth.checked_sub(1)?);
    match routine.sub.node(node).kind {
        Kind::Lexical(index) => {
            Some(routine.chunk.variables[index.0 as usize]).filter(|slot| !slot.is_none()).map(|slot| at.slot(slot))
        }
        Kind::Global(Sigil::Scalar, index) => {
            let Value::Glob(glob) = from_opaque(&routine.sub.symbol(index).glob) else { return None };
            glob.existing_scalar().filter(|scalar| !scalar.has(flag::SLOW_WRITE)).map(|scalar| Slot::inside(&scalar))
        }
        Kind::ArrayElement { array: container, index: key } | Kind::HashElement { hash: container, key } => {
            match (value_at(at, container, depth)?, value_at(at, key, depth)?) {
                (Value::ArrayRef(array), Value::Int(index)) => Slot::indexed(&array, index),
                (Value::HashRef(hash), key) => Slot::entry(&hash, &key.plain_str()),
                _ => None,
            }
        }
        _ => None,
    }
}

/// Marks the element, or the arm of a choice, that holds this very string. Returns whether there was one.
fn numify_source(at: Window, node: NodeId, text: &Str, depth: u32) -> bool {
    let search = |nodes: &[NodeId]| depth > 0 && nodes.iter().any(|node| numify_source(at, *node, text, depth - 1));
    match &at.routine().sub.node(node).kind {
        Kind::List(items) if items.len() == 1 => search(items),
        Kind::Conditional { then, otherwise, .. } => search(&[*then, *otherwise]),
        Kind::Logical(_, left, right) => search(&[*left, *right]),
        // An instruction marks its own operands.
        Kind::Lexical(_) if depth == DEEPEST => false,
        // A computed key is gone, so the string is looked for among the values of a small hash.
        Kind::HashElement { hash, key } if value_at(at, *key, DEEPEST).is_none() => {
            let Some(Value::HashRef(hash)) =
                value_at(at, *hash, DEEPEST).filter(|hash| matches!(hash, Value::HashRef(hash) if hash.len() <= 100))
            else {
                return false;
            };
            let holders: Vec<_> =
                hash.iter().filter(|(_, slot)| matches!(slot, Value::Str(held) if held.same(text))).collect();
            if let [(key, _)] = &holders[..] {
                hash.insert(key, Value::Numified(text.clone()));
            }
            holders.len() == 1
        }
        _ => slot_at(at, node, DEEPEST).and_then(Slot::writable).is_some_and(|slot| {
            let is_source = matches!(slot.peek(), Value::Str(held) if held.same(text) && !std::ptr::eq(held, text));
            if is_source {
                *slot.get() = Value::Numified(text.clone());
            }
            is_source
        }),
    }
}

impl Vm {
    /// Marks the source of a string that the running operation has found not to be a number.
    pub(crate) fn numify_word(&self, text: &Str) {
        if let Some(at) = self.window().filter(|_| text.is_shared()) {
            let node = at.routine().chunk.origins[at.frame().index()].node;
            let operands = crate::report::operands(&at.routine().sub, node);
            operands.into_iter().take(DEEPEST as usize).any(|operand| numify_source(at, operand, text, DEEPEST));
        }
    }

    /// Marks the variables and elements in the list of the running `sort` or native sub, which has taken all of it as
    /// numbers and has met a string.
    pub fn numify_list(&self) {
        let Some(at) = self.window() else { return };
        let sub = &at.routine().sub;
        let mut waiting = match &sub.node(at.routine().chunk.origins[at.frame().index()].node).kind {
            Kind::Sort { items, .. } | Kind::Call { arguments: Some(items), .. } => items.clone(),
            _ => return,
        };
        let mark = |slot: Slot| {
            if let Some(value) = slot.writable().map(Slot::get)
                && let Value::Str(text) = value
            {
                *value = Value::Numified(text.clone());
            }
        };
        while let Some(node) = waiting.pop() {
            let sigil = match sub.node(node).kind {
                Kind::Lexical(index) => sub.variable(index).sigil,
                Kind::Global(sigil, _) | Kind::Deref(sigil, _) => sigil,
                _ => Sigil::Scalar,
            };
            match &sub.node(node).kind {
                Kind::List(items) => waiting.extend(items),
                Kind::Builtin(Builtin::Values, items) => waiting.extend(items),
                _ if sigil == Sigil::Scalar => slot_at(at, node, DEEPEST).into_iter().for_each(mark),
                _ => match value_at(at, node, DEEPEST) {
                    Some(Value::ArrayRef(array)) => {
                        (0..array.len()).filter_map(|index| Slot::element(&array, index)).for_each(mark)
                    }
                    Some(Value::HashRef(hash)) => {
                        hash.iter().filter_map(|(key, _)| Slot::entry(&hash, &key)).for_each(mark)
                    }
                    _ => {}
                },
            }
        }
    }

    /// The variable that this argument of the running built-in was copied from, if it is one.
    fn source_of(&self, argument: &Value) -> Option<(Window, Operand)> {
        let depth = self.stack.top.addr().checked_sub(std::ptr::from_ref(argument).addr())? / size_of::<Value>();
        let at = self.window()?;
        let Instruction::Native { items, .. } = at.routine().chunk.code[at.frame().index()].instruction else {
            return None;
        };
        Some((at, *at.list(items).iter().rev().nth(depth.checked_sub(1)?)?))
    }

    /// The plain variable or element that a built-in's argument was copied from.
    fn slot_of_argument(&self, argument: &Value) -> Option<Slot> {
        let (at, operand) = self.source_of(argument).filter(|(_, operand)| !operand.is_constant())?;
        if operand.is_temporary() { slot_behind(at, operand)? } else { at.slot(operand) }.writable()
    }

    /// Assigns to the variable behind a built-in's argument. False if there is none that is plain.
    pub fn store_behind(&mut self, argument: &Value, value: Value) -> bool {
        self.slot_of_argument(argument).map(|slot| *slot.get() = value).is_some()
    }

    /// The address of the bytes of the variable behind a built-in's argument, with a NUL after them.
    pub fn address_behind(&mut self, argument: &Value) -> Option<usize> {
        let (Value::Str(text), Value::Str(own)) = (argument, self.slot_of_argument(argument)?.get()) else {
            return None;
        };
        own.same(text).then(|| {
            // The variable moves to a buffer of its own, and an earlier pointer may still lead to this one.
            std::mem::forget(text.clone());
            own.terminated_address()
        })
    }

    /// What the variable behind a built-in's argument holds now, unless it has magic.
    pub fn present_value(&self, argument: &Value) -> Option<Value> {
        let (at, operand) = self.source_of(argument)?;
        variable(at, operand).map(|value| value.clone())
    }

    /// Marks the variable behind a built-in's argument as [`numify`] does.
    pub(crate) fn numify_argument(&self, argument: &Value) {
        // A built-in that has pushed results finds some other operand.
        if let Some((at, operand)) = self.source_of(argument)
            && (operand.is_temporary()
                || at.peek(operand).as_str().zip(argument.as_str()).is_some_and(|(held, used)| held.same(used)))
        {
            numify_origin(at, operand, argument);
        }
    }

    /// Marks the variable behind an argument of `sprintf` as [`float`] does.
    #[cold]
    #[inline]
    pub fn float_argument(&self, argument: &Value) {
        if is_large(argument)
            && let Some((at, operand)) = self.source_of(argument)
        {
            float(at, operand);
        }
    }
}

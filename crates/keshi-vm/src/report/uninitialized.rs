//! Naming the operation and the variable in a warning.
//!
//! Nothing is recorded for this as a program runs. The running instruction leads to its node in the tree, and
//! the position of the value that is being converted leads to one of that node's operands.

use crate::base::{Builtin, Category, Frame, Result, Vm};
use crate::report::suspects::{Inspector, flatten, is_constant};
use keshi_bytecode::Instruction;
use keshi_runtime::Value;
use keshi_syntax::pragmas::hint;
use keshi_syntax::tree::{BinaryOp, Kind, NodeId, Sigil, Sub, UnaryOp};

/// The nodes whose values an operation uses.
pub(crate) fn operands(sub: &Sub, node: NodeId) -> Vec<NodeId> {
    use BinaryOp::*;
    match &sub.node(node).kind {
        Kind::BinaryAssign(Add | Subtract | Concat | BitOr | BitXor, _, value) => vec![*value],
        Kind::Binary(_, left, right)
        | Kind::BinaryAssign(_, left, right)
        | Kind::Range { from: left, to: right, .. } => vec![*left, *right],
        Kind::Chain(first, rest) => std::iter::once(*first).chain(rest.iter().map(|link| link.1)).collect(),
        Kind::Unary(_, inner)
        | Kind::FileTest(_, inner)
        | Kind::Deref(_, inner)
        | Kind::EvalString { code: inner, .. } => vec![*inner],
        Kind::ArrayElement { index: key, .. } | Kind::HashElement { key, .. } | Kind::Slice { keys: key, .. } => {
            vec![*key]
        }
        Kind::Assign { target, value }
            if matches!(sub.node(*value).kind, Kind::Deref(Sigil::Array | Sigil::Hash, _)) =>
        {
            [operands(sub, *value), operands(sub, *target)].concat()
        }
        Kind::Assign { target, value } if matches!(sub.node(*target).kind, Kind::Builtin(..)) => {
            [operands(sub, *target), vec![*value]].concat()
        }
        Kind::Local(inner) => operands(sub, *inner),
        Kind::Assign { target, .. } => operands(sub, *target),
        Kind::ListSlice { indices: inner, .. }
        | Kind::GlobSlot { slot: inner, .. }
        | Kind::MethodCall { method: inner, .. } => vec![*inner],
        Kind::Builtin(Builtin::Exists | Builtin::Delete, items) => operands(sub, items[0]),
        Kind::AnonymousHash(items) => items.iter().step_by(2).copied().collect(),
        Kind::Interpolation(items)
        | Kind::Builtin(_, items)
        | Kind::Indirect { arguments: items, .. }
        | Kind::Sort { items, .. } => items.clone(),
        Kind::Match { target, pattern } | Kind::Split { text: target, pattern, .. } => {
            [&pattern.parts[..], &[*target]].concat()
        }
        Kind::Substitute { target, pattern, replacement } => match &sub.node(*replacement).kind {
            Kind::Interpolation(parts) => [&pattern.parts[..], &[*target], parts].concat(),
            _ => [&pattern.parts[..], &[*target, *replacement]].concat(),
        },
        Kind::Transliterate { target, .. } => match sub.node(*target).kind {
            Kind::Global(_, symbol) if &*sub.symbol(symbol).name != "main::_" => Vec::new(),
            _ => vec![*target],
        },
        Kind::QuoteRegex(pattern) => pattern.parts.clone(),
        _ => Vec::new(),
    }
}

/// Whether perl works a replacement out once, before it matches.
fn has_fixed_replacement(sub: &Sub, pattern: &keshi_syntax::tree::Pattern, replacement: NodeId) -> bool {
    let variable = match &sub.node(replacement).kind {
        Kind::Interpolation(parts) if parts.len() == 1 => parts[0],
        Kind::Do(block)
            if let Kind::Block(statements) = &sub.node(*block).kind
                && let [only] = &statements[..] =>
        {
            only.node.unwrap_or(replacement)
        }
        _ => replacement,
    };
    let is_ordinary = match sub.node(variable).kind {
        Kind::Global(_, symbol) => {
            sub.symbol(symbol).name.rsplit("::").next().is_some_and(|name| name.starts_with(char::is_alphabetic))
        }
        ref kind => matches!(kind, Kind::Lexical(_)),
    };
    is_ordinary && !pattern.parts.is_empty() && pattern.parts.iter().all(|part| is_constant(sub, *part))
}

fn is_of_one_scalar(sub: &Sub, kind: &Kind) -> bool {
    let Kind::Builtin(_, items) = kind else { return false };
    match items[..] {
        [only] if let Kind::Lexical(index) = sub.node(only).kind => sub.variable(index).sigil == Sigil::Scalar,
        [only] => !matches!(
            sub.node(only).kind,
            Kind::Global(Sigil::Array | Sigil::Hash, _) | Kind::Deref(Sigil::Array | Sigil::Hash, _)
        ),
        _ => false,
    }
}

fn describe(sub: &Sub, kind: &Kind) -> &'static str {
    match kind {
        Kind::Binary(op, ..) | Kind::BinaryAssign(op, ..) => op.description,
        Kind::Interpolation(parts) if parts.len() == 1 => "string",
        Kind::Interpolation(_) => BinaryOp::Concat.description,
        // With its old value unwanted, perl runs the other operator.
        Kind::Unary(UnaryOp::PostIncrement, _) => UnaryOp::PreIncrement.description,
        Kind::Unary(UnaryOp::PostDecrement, _) => UnaryOp::PreDecrement.description,
        Kind::Unary(op, _) => op.description,
        Kind::Builtin(builtin, _) | Kind::Indirect { builtin, .. } => match builtin {
            Builtin::Chop if is_of_one_scalar(sub, kind) => "scalar chop",
            Builtin::Chomp if is_of_one_scalar(sub, kind) => "scalar chomp",
            _ => builtin.description,
        },
        Kind::Slice { .. } => "slice",
        Kind::ListSlice { .. } => "list slice",
        Kind::GlobSlot { .. } => "glob elem",
        Kind::Deref(Sigil::Code, _) => "subroutine dereference",
        Kind::Range { .. } => "range (or flop)",
        Kind::AnonymousHash(_) => "anonymous hash ({})",
        Kind::Assign { .. } => "list assignment",
        Kind::Deref(Sigil::Array, _) => "array dereference",
        Kind::Deref(Sigil::Hash, _) => "hash dereference",
        Kind::Deref(Sigil::Scalar, _) => "scalar dereference",
        Kind::Match { .. } => "pattern match (m//)",
        Kind::Substitute { .. } => "substitution (s///)",
        Kind::Transliterate { .. } => "transliteration (tr///)",
        Kind::QuoteRegex(_) => "regexp compilation",
        Kind::Split { .. } => "split",
        Kind::Sort { .. } => "sort",
        Kind::EvalString { .. } => "eval \"string\"",
        Kind::MethodCall { .. } | Kind::Call { .. } => "subroutine entry",
        _ => "null operation",
    }
}

impl Vm {
    /// What perl calls the running operation, as in "addition (+)".
    pub fn operation(&self) -> String {
        let Some((frame, routine)) = self.frames().next().and_then(|frame| Some((frame, frame.routine()?))) else {
            return "subroutine entry".into();
        };
        let kind = &routine.sub.node(routine.chunk.origins[frame.index()].node).kind;
        let name =
            match (routine.chunk.code[frame.index()].instruction, kind) {
                (Instruction::ArrayGet { .. } | Instruction::ArgumentAt { .. } | Instruction::ArraySet { .. }, _) => {
                    "array element"
                }
                (Instruction::HashGet { .. } | Instruction::HashSet { .. }, _) => "hash element",
                (Instruction::Slice { access: keshi_bytecode::Access::Delete, .. }, _) => "delete",
                (Instruction::Element { access: keshi_bytecode::Access::Local, sigil, .. }, _) => {
                    if sigil == Sigil::Array { "array element" } else { "hash element" }
                }
                (Instruction::Native { .. }, Kind::Assign { target, .. })
                    if let Kind::Builtin(Builtin::Substr, _) = routine.sub.node(*target).kind =>
                {
                    "substr"
                }
                (Instruction::CallMethod { .. }, _) if self.is_naming_method(frame) => "method lookup",
                (Instruction::Slice { sigil: Sigil::Array, .. }, _) => "array slice",
                (Instruction::Slice { .. }, _) => "hash slice",
                (Instruction::StartRange { .. }, _) => "foreach loop entry",
                (Instruction::Copy { .. }, _) => "scalar assignment",
                (Instruction::PreparePattern { .. }, _) => "regexp compilation",
                (
                    Instruction::ContinueSubstitution { .. } | Instruction::Unary { .. },
                    Kind::Substitute { pattern, replacement, .. },
                ) if !has_fixed_replacement(&routine.sub, pattern, *replacement) => "substitution iterator",
                (Instruction::Step { delta, old, .. }, _) if !old.is_none() => {
                    if delta > 0 {
                        "postincrement (++)"
                    } else {
                        "postdecrement (--)"
                    }
                }
                (Instruction::UnpackArray { .. }, _) => "array dereference",
                (Instruction::Binary { op, .. }, Kind::Chain(..)) => op.description,
                (Instruction::Substring { .. }, Kind::Builtin(_, parts))
                    if let [_, offset, _] = parts[..]
                        && let Kind::Integer(0) = routine.sub.node(offset).kind =>
                {
                    "substr left"
                }
                (_, Kind::ArrayElement { .. }) => "array element",
                (_, Kind::HashElement { .. } | Kind::Unary(UnaryOp::PostIncrement, _)) if self.is_on_key(frame) => {
                    "hash element"
                }
                (_, Kind::FileTest(letter, _)) => return format!("-{}", *letter as char),
                _ => describe(&routine.sub, kind),
            };
        let is_arithmetic = match kind {
            Kind::Binary(op, ..) | Kind::BinaryAssign(op, ..) => op.is_integer_arithmetic(),
            _ => matches!(kind, Kind::Unary(UnaryOp::Negate, _)),
        };
        match name.strip_prefix("numeric ").filter(|name| !name.contains("bitwise")) {
            _ if !self.has_hint(hint::INTEGER) => name.into(),
            Some(comparison) => format!("integer {comparison}"),
            None if is_arithmetic => format!("integer {name}"),
            None => name.into(),
        }
    }

    fn is_naming_method(&self, frame: &Frame) -> bool {
        let instruction = frame.routine().map(|routine| routine.chunk.code[frame.index()].instruction);
        let Some(Instruction::CallMethod { method, .. }) = instruction else { return false };
        self.window().is_some_and(|at| !at.peek(method).is_defined())
    }

    fn is_on_key(&self, frame: &Frame) -> bool {
        frame.routine().is_some_and(|routine| {
            !matches!(
                routine.chunk.code[frame.index()].instruction,
                Instruction::Step { .. } | Instruction::Native { .. }
            )
        })
    }

    #[cold]
    pub(crate) fn warn_uninitialized(&mut self) -> Result<()> {
        self.warn_of_undefined(&Value::Undef)
    }

    /// The same for a value that may be one of the running function's arguments, which tells which it is.
    #[cold]
    pub(crate) fn warn_of_undefined(&mut self, value: &Value) -> Result<()> {
        if !self.warns(Category::Uninitialized) {
            return Ok(());
        }
        let name = self.undefined_operand(value).map_or(String::new(), |name| format!(" {name}"));
        self.warn(Category::Uninitialized, format!("Use of uninitialized value{name} in {}", self.operation()))
    }

    /// Converts the operand at this position of the running operator.
    #[inline(always)]
    pub(crate) fn as_operand<T>(&mut self, position: usize, convert: impl FnOnce(&mut Vm) -> T) -> T {
        self.reports.operand_position = Some((self.frame as usize, position));
        let converted = convert(self);
        self.reports.operand_position = None;
        converted
    }

    /// Which of the running operator's operands is being converted, if it has said.
    pub(crate) fn operand_position(&self) -> Option<usize> {
        self.reports.operand_position.filter(|(frame, _)| *frame == self.frame as usize).map(|(_, position)| position)
    }

    fn undefined_operand(&mut self, value: &Value) -> Option<String> {
        let at = self.window()?;
        let (sub, index) = (&*at.routine().sub, at.frame().index());
        let (instruction, node) = (at.routine().chunk.code[index].instruction, at.routine().chunk.origins[index].node);
        let (kind, mut operands) = (&sub.node(node).kind, operands(sub, node));
        match (kind, instruction) {
            (Kind::Match { pattern, .. } | Kind::Substitute { pattern, .. } | Kind::Split { pattern, .. }, _) => {
                let is_preparing = matches!(instruction, Instruction::PreparePattern { .. });
                operands.retain(|operand| pattern.parts.contains(operand) == is_preparing);
            }
            (Kind::Binary(BinaryOp::Concat, ..), _) => operands = flatten(sub, node),
            (
                Kind::BinaryAssign(_, target, _) | Kind::Unary(_, target),
                Instruction::Native { function: Builtin::Vec, .. },
            ) if let Kind::Builtin(Builtin::Vec, parts) = &sub.node(*target).kind => operands = vec![parts[0]],
            (Kind::BinaryAssign(_, _, value), Instruction::Append { .. }) => operands = flatten(sub, *value),
            _ => {}
        }
        let is_printing = matches!(kind, Kind::Indirect { .. });
        let is_certain = !is_printing && operands.iter().filter(|operand| !is_constant(sub, **operand)).count() == 1;
        let inspector = Inspector { at, sub, is_certain };
        let position = self.operand_position();
        let operand = match (kind, instruction, position) {
            (_, _, None) => None,
            (_, Instruction::Concat { .. } | Instruction::Append { .. }, Some(position)) => {
                operands.get(position).copied()
            }
            (Kind::Binary(_, left, right) | Kind::BinaryAssign(_, left, right), _, Some(position)) => {
                [*left, *right].get(position).copied()
            }
            _ => None,
        };
        if let Some(operand) = operand {
            return inspector.scalar(self, operand).name;
        }
        let lists: Vec<_> = operands.iter().map(|operand| inspector.items(self, *operand)).collect();
        if let (Instruction::Native { .. } | Instruction::Substring { .. }, Some(depth)) =
            (instruction, self.depth_of(value))
            && let Some(suspect) =
                lists.iter().rev().map_while(Option::as_ref).flat_map(|list| list.iter().rev()).nth(depth)
        {
            return suspect.name.clone();
        }
        // Otherwise an operation that warns several times gets its undefined operands in turn.
        let all = lists
            .into_iter()
            .zip(operands)
            .flat_map(|(list, operand)| list.unwrap_or_else(|| vec![inspector.whole(operand)]));
        let mut suspects: Vec<_> = all.filter(|suspect| suspect.is_undefined).collect();
        let (last, count) = self.reports.last_uninitialized;
        let turn = if last == at.frame().pc as usize { count } else { 0 }.checked_rem(suspects.len())?;
        self.reports.last_uninitialized = (at.frame().pc as usize, turn + 1);
        suspects.swap_remove(turn).name
    }

    /// How many values lie above this one, if it is among the running frame's lists.
    fn depth_of(&self, value: &Value) -> Option<usize> {
        let (address, base) = (std::ptr::from_ref(value).addr(), self.frames().next()?.arguments_end.addr());
        (base..self.stack.top.addr())
            .contains(&address)
            .then(|| (self.stack.top.addr() - address) / size_of::<Value>() - 1)
    }
}

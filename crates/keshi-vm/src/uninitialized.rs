//! Naming the operation and the variable in a warning.
//!
//! Nothing is recorded for this as a program runs. The running instruction leads to its node in the tree, and the
//! operands that are plain variables or elements are looked at again, to see which of them are undefined.

use crate::operators::spelling;
use crate::{Category, Frame, Result, Vm, from_opaque, text_to_str};
use keshi_bytecode::Instruction;
use keshi_runtime::{Value, flag};
use keshi_syntax::pragmas::hint;
use keshi_syntax::tree::{BinaryOp, Kind, NodeId, Sigil, Sub, UnaryOp};

/// More undefined elements than this go unnamed, to keep a warning's cost bounded.
const MOST_SUSPECTS: usize = 200;

struct Inspector<'a> {
    frame: &'a Frame,
    sub: &'a Sub,
    suspects: Vec<String>,
    /// With one operand that is not a constant, even an element that does not exist must be the one.
    is_certain: bool,
}

impl Inspector<'_> {
    /// A variable's name without its sigil, and its value or container.
    fn variable(&self, node: NodeId) -> Option<(String, Value)> {
        match &self.sub.node(node).kind {
            Kind::Lexical(index) | Kind::Declare(index) => {
                let operand =
                    Some(self.frame.routine()?.chunk.variables[index.0 as usize]).filter(|slot| !slot.is_none())?;
                // SAFETY: the operand is inside one of the running frame's tables.
                let value = unsafe { (*self.frame.tables[operand.table()].byte_add(operand.offset())).read() };
                Some((self.sub.variable(*index).name[1..].into(), value))
            }
            Kind::Global(sigil, index) => {
                let Value::Glob(glob) = from_opaque(&self.sub.symbol(*index).glob) else { return None };
                let name = match glob.name.bytes() {
                    [control @ ..32] => format!("^{}", (control + 64) as char),
                    _ if glob.package.bytes() == b"main" => glob.name.to_string(),
                    _ => glob.full_name(),
                };
                match sigil {
                    Sigil::Scalar => Some((name, Value::Cell(glob.scalar()).read())),
                    Sigil::Array if name == "_" => {
                        Some((name, self.frame.unshifted_arguments().unwrap_or(glob.array()).into()))
                    }
                    Sigil::Array => Some((name, glob.array().into())),
                    Sigil::Hash => Some((name, glob.hash().into())),
                    Sigil::Code | Sigil::Glob => None,
                }
            }
            _ => None,
        }
    }

    fn element(&self, node: NodeId) -> Option<(String, Value)> {
        let (Kind::ArrayElement { array: container, index: key } | Kind::HashElement { hash: container, key }) =
            self.sub.node(node).kind
        else {
            return None;
        };
        let key = match &self.sub.node(key).kind {
            Kind::Integer(number) => Value::Int(*number),
            Kind::String(text) => text_to_str(text).into(),
            Kind::Unary(UnaryOp::Negate, inner) => match self.sub.node(*inner).kind {
                Kind::Integer(number) => Value::Int(number.wrapping_neg()),
                _ => return None,
            },
            _ => self
                .variable(key)
                .map(|(_, value)| value)
                .filter(|value| value.is_defined() && !value.is_reference())?,
        };
        match self.variable(container)? {
            (name, Value::ArrayRef(array)) => {
                let index = key.plain_number().clamped();
                let position = if index < 0 { index + array.len() as i64 } else { index };
                Some((format!("${name}[{index}]"), array.slot(position as usize)))
            }
            (name, Value::HashRef(hash)) => {
                let key = key.plain_str();
                Some((format!("${name}{{{}}}", quoted(&key)), hash.slot(&key).unwrap_or(Value::Hole)))
            }
            _ => None,
        }
    }

    /// Adds the names of whatever `node` yields that is undefined.
    fn inspect(&mut self, vm: &mut Vm, node: NodeId) {
        let kind = &self.sub.node(node).kind;
        match kind {
            Kind::List(items) | Kind::Interpolation(items) => items.iter().for_each(|item| self.inspect(vm, *item)),
            Kind::Binary(BinaryOp::Concat, left, right) => {
                [left, right].into_iter().for_each(|side| self.inspect(vm, *side))
            }
            Kind::Assign { target: inner, .. } | Kind::Local(inner) => self.inspect(vm, *inner),
            Kind::ArrayElement { .. } | Kind::HashElement { .. } => {
                let is_undefined =
                    |slot: &Value| if let Value::Hole = slot { self.is_certain } else { !slot.read().is_defined() };
                let name = self.element(node).filter(|(_, slot)| is_undefined(slot)).map(|(name, _)| name);
                self.suspects.extend(name);
            }
            Kind::Deref(..) => {}
            Kind::Builtin(builtin, arguments)
                if let (true, "length", &[text]) = (self.is_certain, builtin.name, &arguments[..]) =>
            {
                let known = self.suspects.len();
                self.inspect(vm, text);
                self.suspects[known..].iter_mut().for_each(|name| *name = format!("length({name})"));
            }
            Kind::Builtin(builtin, arguments) if self.is_certain && matches!(builtin.name, "shift" | "pop") => {
                let array = arguments.first().and_then(|&array| self.variable(array));
                self.suspects.extend(array.map(|(name, _)| format!("{}(@{name})", builtin.name)));
            }
            _ => match self.variable(node) {
                Some((name, Value::ArrayRef(array))) if self.is_container(kind) && !array.has(flag::MAGIC) => {
                    let undefined = (0..array.len()).filter(|index| !array.get(*index).is_defined());
                    self.suspects.extend(undefined.take(MOST_SUSPECTS).map(|index| format!("${name}[{index}]")));
                }
                Some((name, Value::HashRef(hash))) if self.is_container(kind) => {
                    let undefined = hash.iter().filter(|(_, slot)| !slot.read().is_defined());
                    self.suspects
                        .extend(undefined.take(MOST_SUSPECTS).map(|(key, _)| format!("${name}{{{}}}", quoted(&key))));
                }
                Some((name, Value::Cell(cell))) => {
                    // A capture variable can be read again without harm; a tied one remembers its last value.
                    let is_capture = name.starts_with(|first: char| first.is_ascii_digit());
                    if !if is_capture { vm.get_scalar(&cell).unwrap_or_default() } else { cell.get() }.is_defined() {
                        self.suspects.push(format!("${name}"));
                    }
                }
                Some((name, Value::Undef)) => self.suspects.push(format!("${name}")),
                _ => {}
            },
        }
    }

    fn is_container(&self, kind: &Kind) -> bool {
        match kind {
            Kind::Lexical(index) => self.sub.variable(*index).sigil != Sigil::Scalar,
            _ => matches!(kind, Kind::Global(Sigil::Array | Sigil::Hash, _)),
        }
    }
}

fn quoted(key: &keshi_runtime::Str) -> String {
    let text = key.to_string();
    let shown: String = text.chars().take(32).collect();
    format!(
        "\"{}\"{}",
        shown.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"),
        if shown == text { "" } else { "..." }
    )
}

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
        Kind::Assign { target, .. } => operands(sub, *target),
        Kind::ListSlice { indices: inner, .. }
        | Kind::GlobSlot { slot: inner, .. }
        | Kind::MethodCall { method: inner, .. } => vec![*inner],
        Kind::Builtin(builtin, items) if matches!(builtin.name, "exists" | "delete") => operands(sub, items[0]),
        Kind::AnonymousHash(items) => items.iter().step_by(2).copied().collect(),
        Kind::Interpolation(items)
        | Kind::Builtin(_, items)
        | Kind::Indirect { arguments: items, .. }
        | Kind::Sort { items, .. } => items.clone(),
        Kind::Match { target, pattern } | Kind::Split { text: target, pattern, .. } => {
            [&pattern.parts[..], &[*target]].concat()
        }
        Kind::Substitute { target, pattern, replacement } => [&pattern.parts[..], &[*target, *replacement]].concat(),
        Kind::Transliterate { target, .. } => vec![*target],
        Kind::QuoteRegex(pattern) => pattern.parts.clone(),
        _ => Vec::new(),
    }
}

fn variable_parts(sub: &Sub, node: NodeId) -> usize {
    match &sub.node(node).kind {
        Kind::Integer(_) | Kind::Float(_) | Kind::String(_) | Kind::Constant(_) => 0,
        Kind::List(items) | Kind::Interpolation(items) => items.iter().map(|item| variable_parts(sub, *item)).sum(),
        Kind::Binary(BinaryOp::Concat, left, right) => variable_parts(sub, *left) + variable_parts(sub, *right),
        _ => 1,
    }
}

fn describe(kind: &Kind) -> &'static str {
    match kind {
        Kind::Binary(op, ..) | Kind::BinaryAssign(op, ..) => spelling(*op).1,
        Kind::Interpolation(parts) if parts.len() == 1 => "string",
        Kind::Interpolation(_) => spelling(BinaryOp::Concat).1,
        Kind::Unary(UnaryOp::Negate, _) => "negation (-)",
        Kind::Unary(UnaryOp::Not, _) => "not",
        Kind::Unary(UnaryOp::PreIncrement | UnaryOp::PostIncrement, _) => "preincrement (++)",
        Kind::Unary(UnaryOp::PreDecrement | UnaryOp::PostDecrement, _) => "predecrement (--)",
        Kind::Unary(..) => "1's complement (~)",
        Kind::Builtin(builtin, _) | Kind::Indirect { builtin, .. } => match builtin.name {
            "chop" if matches!(kind, Kind::Builtin(_, items) if items.len() == 1) => "scalar chop",
            "chomp" if matches!(kind, Kind::Builtin(_, items) if items.len() == 1) => "scalar chomp",
            name => keshi_syntax::describe_function(name),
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
        let name = match (routine.chunk.code[frame.index()].instruction, kind) {
            (Instruction::ArrayGet { .. } | Instruction::ArraySet { .. }, _) => "array element",
            (Instruction::HashGet { .. } | Instruction::HashSet { .. }, _) => "hash element",
            (Instruction::Slice { sigil: Sigil::Array, .. }, _) => "array slice",
            (Instruction::Slice { .. }, _) => "hash slice",
            (Instruction::StartRange { .. }, _) => "foreach loop entry",
            (Instruction::Copy { .. }, _) => "scalar assignment",
            (Instruction::PreparePattern { .. }, _) => "regexp compilation",
            (Instruction::UnpackArray { .. }, _) => "array dereference",
            (Instruction::Binary { op, .. }, Kind::Chain(..)) => spelling(op).1,
            (Instruction::Substring { .. }, Kind::Builtin(_, parts)) if matches!(parts[..], [_, offset, _] if matches!(routine.sub.node(offset).kind, Kind::Integer(0))) => {
                "substr left"
            }
            (_, Kind::ArrayElement { .. }) => "array element",
            (_, Kind::HashElement { .. } | Kind::Unary(UnaryOp::PostIncrement, _)) if self.is_on_key(frame) => {
                "hash element"
            }
            (_, Kind::FileTest(letter, _)) => return format!("-{}", *letter as char),
            _ => describe(kind),
        };
        let is_arithmetic = matches!(kind, Kind::Binary(op, ..) | Kind::BinaryAssign(op, ..) if (*op as u8) < BinaryOp::Power as u8)
            || matches!(kind, Kind::Unary(UnaryOp::Negate, _));
        if is_arithmetic && self.has_hint(hint::INTEGER) { format!("integer {name}") } else { name.into() }
    }

    fn is_on_key(&self, frame: &Frame) -> bool {
        frame
            .routine()
            .is_some_and(|routine| !matches!(routine.chunk.code[frame.index()].instruction, Instruction::Step { .. }))
    }

    #[cold]
    pub(crate) fn warn_uninitialized(&mut self) -> Result<()> {
        if !self.warns(Category::Uninitialized) {
            return Ok(());
        }
        let name = self.undefined_operand().map_or(String::new(), |name| format!(" {name}"));
        self.warn(Category::Uninitialized, format!("Use of uninitialized value{name} in {}", self.operation()))
    }

    /// An operation that warns several times gets its undefined operands in turn.
    fn undefined_operand(&mut self) -> Option<String> {
        // SAFETY: the innermost frame outlives this call, which runs no Perl code.
        let frame = unsafe { self.frame.as_ref() }?;
        let routine = frame.routine()?;
        let node = routine.chunk.origins[frame.index()].node;
        let mut operands = operands(&routine.sub, node);
        if let Kind::Match { pattern, .. } | Kind::Substitute { pattern, .. } | Kind::Split { pattern, .. } =
            &routine.sub.node(node).kind
        {
            let is_preparing =
                matches!(routine.chunk.code[frame.index()].instruction, Instruction::PreparePattern { .. });
            operands.retain(|operand| pattern.parts.contains(operand) == is_preparing);
        }
        let is_certain = operands.iter().map(|operand| variable_parts(&routine.sub, *operand)).sum::<usize>() == 1;
        let mut inspector = Inspector { frame, sub: &routine.sub, suspects: Vec::new(), is_certain };
        for operand in operands {
            inspector.inspect(self, operand);
        }
        let (last, count) = self.last_uninitialized;
        let turn = if last == frame.pc as usize { count } else { 0 }.checked_rem(inspector.suspects.len())?;
        self.last_uninitialized = (frame.pc as usize, turn + 1);
        Some(inspector.suspects.swap_remove(turn))
    }
}

//! Which variable or element an expression's undefined value came from.
//!
//! The variables are looked at again, without running any code. As in perl, an element that does not exist is named
//! only if nothing else in the operation could have been undefined.

use crate::base::{Builtin, Vm, Window, from_opaque, text_to_str};
use keshi_bytecode::Instruction;
use keshi_runtime::{Str, Value, flag};
use keshi_syntax::tree::{BinaryOp, Kind, NodeId, Sigil, Sub, UnaryOp};

/// In a larger container, only the container is named, to keep a warning's cost bounded.
const MOST_ELEMENTS: usize = 1000;

/// One value of an operation's list: whether it is known to be undefined, and its name if so.
#[derive(Default)]
pub(crate) struct Suspect {
    pub is_undefined: bool,
    pub name: Option<String>,
}

impl Suspect {
    fn named(name: String) -> Suspect {
        Suspect { is_undefined: true, name: Some(name) }
    }
}

pub(crate) struct Inspector<'a> {
    pub at: Window,
    pub sub: &'a Sub,
    /// There is only one operand that is not a constant.
    pub is_certain: bool,
}

impl Inspector<'_> {
    /// A variable's name without its sigil, and its value or container.
    fn variable(&self, node: NodeId) -> Option<(String, Value)> {
        match &self.sub.node(node).kind {
            Kind::Lexical(index) | Kind::Declare(index) => {
                let operand =
                    Some(self.at.routine().chunk.variables[index.0 as usize]).filter(|slot| !slot.is_none())?;
                Some((self.sub.variable(*index).name[1..].into(), self.at.raw(operand).read()))
            }
            Kind::Global(sigil, index) => {
                let Value::Glob(glob) = from_opaque(&self.sub.symbol(*index).glob) else { return None };
                let name = match glob.name.bytes() {
                    [control @ ..32] => format!("^{}", (control + 64) as char),
                    [control @ ..32, ..] => format!("{{^{}{}}}", (control + 64) as char, &glob.name.to_string()[1..]),
                    _ if glob.package.bytes() == b"main" => glob.name.to_string(),
                    _ => glob.full_name(),
                };
                match sigil {
                    Sigil::Scalar => Some((name, Value::Cell(glob.scalar()).read())),
                    Sigil::Array if name == "_" => {
                        Some((name, self.at.frame().unshifted_arguments().unwrap_or(glob.array()).into()))
                    }
                    Sigil::Array => Some((name, glob.array().into())),
                    Sigil::Hash => Some((name, glob.hash().into())),
                    Sigil::Code | Sigil::Glob => None,
                }
            }
            _ => None,
        }
    }

    /// A key that is a constant or a plain variable.
    fn key(&self, node: NodeId) -> Option<Value> {
        Some(match &self.sub.node(node).kind {
            Kind::Integer(number) => Value::Int(*number),
            Kind::String(text) => text_to_str(text).into(),
            Kind::Constant(constant) => from_opaque(constant).read(),
            Kind::Reference(literal) if is_constant(self.sub, *literal) => return self.literal_reference(node),
            Kind::Unary(UnaryOp::Negate, inner) if let Kind::Integer(number) = self.sub.node(*inner).kind => {
                Value::Int(number.wrapping_neg())
            }
            _ => self.variable(node).map(|(_, value)| value).filter(|value| !matches!(value, Value::Cell(_)))?,
        })
        .filter(|key| !key.is_reference())
    }

    /// What `\1` and its kin have made.
    fn literal_reference(&self, node: NodeId) -> Option<Value> {
        let chunk = &self.at.routine().chunk;
        let index = (0..self.at.frame().index()).rfind(|index| chunk.origins[*index].node == node)?;
        let Instruction::Native { items, .. } = chunk.code[index].instruction else { return None };
        let Value::Cell(cell) = self.at.raw(*self.at.list(items).first()?) else { return None };
        Some(cell.reference())
    }

    /// A computed index, which is still in the register that the element was read with.
    fn used_index(&self, element: NodeId) -> Option<Value> {
        let chunk = &self.at.routine().chunk;
        let index = (0..self.at.frame().index()).rfind(|index| chunk.origins[*index].node == element)?;
        let (Instruction::ArrayGet { index, .. } | Instruction::ArgumentAt { index, .. }) =
            chunk.code[index].instruction
        else {
            return None;
        };
        Some(self.at.raw(index).clone()).filter(Value::is_number)
    }

    fn element(&self, (name, container): &(String, Value), key: &Value) -> Suspect {
        let (name, slot) = match container {
            Value::ArrayRef(array) => {
                let index = key.plain_number().clamped();
                (
                    format!("${name}[{index}]"),
                    array.slot(if index < 0 { index + array.len() as i64 } else { index } as usize),
                )
            }
            Value::HashRef(hash) => {
                let key = key.plain_str();
                (format!("${name}{{{}}}", quoted(&key)), hash.slot(&key).unwrap_or(Value::Hole))
            }
            _ => return Suspect::default(),
        };
        match slot {
            Value::Hole => Suspect { is_undefined: true, name: self.is_certain.then_some(name) },
            _ if slot.read().is_defined() => Suspect::default(),
            _ => Suspect::named(name),
        }
    }

    /// An element whose key is not known any more.
    fn some_element(&self, variable: &(String, Value)) -> Suspect {
        let mut undefined = self.contents(variable).into_iter().flatten().filter(|suspect| suspect.name.is_some());
        match (undefined.next(), undefined.next()) {
            (Some(only), None) => only,
            _ => self.somewhere_in(variable),
        }
    }

    fn somewhere_in(&self, (name, container): &(String, Value)) -> Suspect {
        let sigil = if let Value::ArrayRef(_) = container { '@' } else { '%' };
        if self.is_certain { Suspect::named(format!("within {sigil}{name}")) } else { Suspect::default() }
    }

    fn contents(&self, variable: &(String, Value)) -> Option<Vec<Suspect>> {
        match &variable.1 {
            Value::ArrayRef(array) if !array.has(flag::MAGIC) && array.len() <= MOST_ELEMENTS => {
                Some((0..array.len()).map(|index| self.element(variable, &index.into())).collect())
            }
            Value::HashRef(hash) if !hash.has(flag::MAGIC) && hash.len() <= MOST_ELEMENTS => Some(
                hash.iter().flat_map(|(key, _)| [Suspect::default(), self.element(variable, &key.into())]).collect(),
            ),
            _ => None,
        }
    }

    /// One suspect for each value that the node yields in a list; `None` if their number is not known.
    pub fn items(&self, vm: &mut Vm, node: NodeId) -> Option<Vec<Suspect>> {
        match &self.sub.node(node).kind {
            Kind::List(items) => items
                .iter()
                .map(|item| self.items(vm, *item))
                .collect::<Option<Vec<_>>>()
                .map(|all| all.into_iter().flatten().collect()),
            Kind::Slice { container, keys, pairs: false } => {
                let keys = if let Kind::List(keys) = &self.sub.node(*keys).kind {
                    &keys[..]
                } else {
                    std::slice::from_ref(keys)
                };
                let (variable, mut found) = (self.variable(*container)?, Vec::new());
                for key in keys {
                    let keys = match &self.sub.node(*key).kind {
                        Kind::List(inner) => inner.iter().map(|key| self.key(*key)).collect::<Option<_>>()?,
                        _ => vec![self.key(*key)?],
                    };
                    found.extend(keys.iter().map(|key| self.element(&variable, key)));
                }
                Some(found)
            }
            _ if self.is_container(node) => self.contents(&self.variable(node)?),
            Kind::Call { .. }
            | Kind::MethodCall { .. }
            | Kind::Iterate { .. }
            | Kind::Sort { .. }
            | Kind::Split { .. } => None,
            Kind::Match { .. } | Kind::Range { .. } | Kind::Slice { .. } | Kind::ListSlice { .. } => None,
            Kind::Deref(Sigil::Array | Sigil::Hash, _) => None,
            _ => Some(vec![self.scalar(vm, node)]),
        }
    }

    /// What is known of a container that cannot be gone through.
    pub fn whole(&self, node: NodeId) -> Suspect {
        self.variable(node)
            .filter(|_| self.is_container(node))
            .map(|variable| self.somewhere_in(&variable))
            .unwrap_or_default()
    }

    pub fn scalar(&self, vm: &mut Vm, node: NodeId) -> Suspect {
        let mut first_of = |nodes: [NodeId; 2]| {
            let constants = nodes.iter().filter(|node| is_constant(self.sub, **node)).count();
            let inner = Inspector { is_certain: self.is_certain && constants == 1, ..*self };
            nodes
                .into_iter()
                .map(|node| inner.scalar(vm, node))
                .find(|suspect| suspect.name.is_some())
                .unwrap_or_default()
        };
        match &self.sub.node(node).kind {
            Kind::Conditional { then, otherwise, .. } => first_of([*then, *otherwise]),
            Kind::Logical(keshi_syntax::tree::LogicalOp::And, left, right) => first_of([*left, *right]),
            Kind::Logical(_, _, right) => Inspector { is_certain: false, ..*self }.scalar(vm, *right),
            Kind::List(items) if let Some(last) = items.last() => self.scalar(vm, *last),
            Kind::Block(statements) if let Some(last) = statements.last().and_then(|last| last.node) => {
                self.scalar(vm, last)
            }
            Kind::Assign { target: inner, .. } | Kind::Local(inner) | Kind::Do(inner) => self.scalar(vm, *inner),
            Kind::ArrayElement { array: container, index: key } | Kind::HashElement { hash: container, key } => {
                let Some(variable) = self.variable(*container) else { return Suspect::default() };
                let is_tied = variable.1.referent().is_some_and(|object| object.has(flag::MAGIC));
                match (self.key(*key), self.used_index(node)) {
                    (Some(_), _) if is_tied && !is_constant(self.sub, *key) => self.somewhere_in(&variable),
                    (Some(key), _) => self.element(&variable, &key),
                    (None, Some(index)) => Some(Inspector { is_certain: false, ..*self }.element(&variable, &index))
                        .filter(|suspect| suspect.name.is_some())
                        .unwrap_or_else(|| self.somewhere_in(&variable)),
                    (None, None) => self.some_element(&variable),
                }
            }
            Kind::Builtin(builtin, arguments) => match (builtin, &arguments[..]) {
                (Builtin::Scalar, &[inner]) => self.scalar(vm, inner),
                (Builtin::Length, &[text]) if self.is_certain => {
                    self.scalar(vm, text).name.map(|name| Suspect::named(format!("length({name})"))).unwrap_or_default()
                }
                (Builtin::Shift | Builtin::Pop, &[array])
                    if self.is_certain
                        && let Some((name, _)) = self.variable(array) =>
                {
                    let span = self.sub.node(array).span;
                    let is_implied = name == "_" && span.end - span.start != 2;
                    Suspect::named(format!(
                        "{}({})",
                        builtin.name,
                        if is_implied { String::new() } else { format!("@{name}") }
                    ))
                }
                _ => Suspect::default(),
            },
            _ => match self.variable(node) {
                Some((name, Value::Cell(cell))) => {
                    // A capture variable can be read again without harm; a tied one remembers its last value.
                    let is_capture = name.starts_with(|first: char| first.is_ascii_digit());
                    let value = if is_capture { vm.get_scalar(&cell).unwrap_or_default() } else { cell.get() };
                    if value.is_defined() { Suspect::default() } else { Suspect::named(format!("${name}")) }
                }
                Some((name, Value::Undef)) => Suspect::named(format!("${name}")),
                _ => Suspect::default(),
            },
        }
    }

    fn is_container(&self, node: NodeId) -> bool {
        match self.sub.node(node).kind {
            Kind::Lexical(index) => self.sub.variable(index).sigil != Sigil::Scalar,
            ref kind => matches!(kind, Kind::Global(Sigil::Array | Sigil::Hash, _)),
        }
    }
}

/// Whether the node can never be undefined, by its form alone.
pub(crate) fn is_constant(sub: &Sub, node: NodeId) -> bool {
    match &sub.node(node).kind {
        Kind::Unary(UnaryOp::Negate, inner) => is_constant(sub, *inner),
        kind => matches!(kind, Kind::Integer(_) | Kind::Float(_) | Kind::String(_) | Kind::Constant(_)),
    }
}

/// The parts of a chain of `.` and of the strings in it.
pub(crate) fn flatten(sub: &Sub, node: NodeId) -> Vec<NodeId> {
    let (mut parts, mut rights) = (Vec::new(), Vec::new());
    let mut left = node;
    while let Kind::Binary(BinaryOp::Concat, first, second) = sub.node(left).kind {
        rights.push(second);
        left = first;
    }
    match &sub.node(left).kind {
        Kind::Interpolation(inner) if inner.len() > 1 => parts.extend(inner),
        _ => parts.push(left),
    }
    parts.extend(rights.into_iter().rev());
    parts
}

fn quoted(key: &Str) -> String {
    let (mut shown, mut characters) = (String::new(), key.chars().peekable());
    while let Some(code) = characters.next() {
        let escape = match code {
            9 => "\\t".into(),
            10 => "\\n".into(),
            11 => "\\v".into(),
            12 => "\\f".into(),
            13 => "\\r".into(),
            34 | 92 => format!("\\{}", code as u8 as char),
            32..=126 => String::from(code as u8 as char),
            128.. if key.is_utf8() => format!("\\x{{{code:x}}}"),
            _ if characters.peek().is_some_and(|next| (48..58).contains(next)) => format!("\\{code:03o}"),
            _ => format!("\\{code:o}"),
        };
        if shown.len() + escape.len() > 32 {
            return format!("\"{shown}\"...");
        }
        shown += &escape;
    }
    format!("\"{shown}\"")
}

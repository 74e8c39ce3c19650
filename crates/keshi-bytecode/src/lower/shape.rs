//! Questions about the shape of a node.

use super::*;
use keshi_syntax::tree::{BinaryOp, IterateOp, LoopKind};

/// The built-in functions that can return a list.
const LIST_FUNCTIONS: &[&str] = &[
    "caller",
    "do file",
    "each",
    "getgrent",
    "getgrgid",
    "getgrnam",
    "gethostbyaddr",
    "gethostbyname",
    "gethostent",
    "getnetbyaddr",
    "getnetbyname",
    "getnetent",
    "getprotobyname",
    "getprotobynumber",
    "getprotoent",
    "getpwent",
    "getpwnam",
    "getpwuid",
    "getservbyname",
    "getservbyport",
    "getservent",
    "glob",
    "gmtime",
    "keys",
    "localtime",
    "lstat",
    "readdir",
    "readline",
    "readline files",
    "readpipe",
    "reverse",
    "select bits",
    "splice",
    "stat",
    "times",
    "unpack",
    "values",
];

impl<'a> Lowerer<'a> {
    /// The sigil of a variable or a dereference.
    pub(super) fn sigil(&self, node: NodeId) -> Option<Sigil> {
        match self.kind(node) {
            Kind::Lexical(index) | Kind::Declare(index) => Some(self.sub.variable(*index).sigil),
            Kind::Global(sigil, _) | Kind::Deref(sigil, _) => Some(*sigil),
            Kind::Local(inner) => self.sigil(self.bare(*inner)),
            _ => None,
        }
    }

    pub(super) fn is_container(&self, node: NodeId) -> bool {
        matches!(self.sigil(node), Some(Sigil::Array | Sigil::Hash))
    }

    /// Whether the node is `@_`.
    pub(super) fn is_arguments(&self, node: NodeId) -> bool {
        matches!(self.kind(self.bare(node)), Kind::Global(Sigil::Array, index) if &*self.sub.symbol(*index).name == "main::_")
    }

    /// `N`, if the node is `$_[N]`.
    pub(super) fn argument_index(&self, node: NodeId) -> Option<u32> {
        let Kind::ArrayElement { array, index } = self.kind(node) else { return None };
        let Kind::Integer(index) = self.kind(*index) else { return None };
        u32::try_from(*index).ok().filter(|_| self.is_arguments(*array))
    }

    /// The container and keys of a slice, and whether it is localised.
    pub(super) fn slice_of(&self, node: NodeId) -> Option<(NodeId, NodeId, bool)> {
        match *self.kind(node) {
            Kind::Slice { container, keys, .. } => Some((container, keys, false)),
            Kind::Local(inner) => self.slice_of(self.bare(inner)).map(|(container, keys, _)| (container, keys, true)),
            _ => None,
        }
    }

    pub(super) fn is_list_target(&self, node: NodeId) -> bool {
        match self.kind(node) {
            Kind::List(_) | Kind::Slice { .. } => true,
            Kind::Local(inner) => self.is_list_target(*inner),
            Kind::Reference(inner) => matches!(self.kind(*inner), Kind::List(_)) || self.slice_of(*inner).is_some(),
            Kind::Conditional { then, .. } => self.is_list_target(self.bare(*then)),
            Kind::Assign { target, .. } => self.is_list_target(*target),
            _ => self.is_container(node),
        }
    }

    /// Whether the node yields the same single value in any context.
    pub(super) fn is_scalar(&self, node: NodeId) -> bool {
        match self.kind(node) {
            Kind::Lexical(_) | Kind::Declare(_) | Kind::Global(..) | Kind::Deref(..) => !self.is_container(node),
            Kind::Local(inner) => self.is_scalar(*inner),
            Kind::List(items) => matches!(items[..], [only] if self.is_scalar(only)),
            Kind::Reference(inner) => match self.kind(*inner) {
                Kind::List(_) | Kind::Slice { .. } | Kind::Call { .. } | Kind::MethodCall { .. } => {
                    self.is_scalar(*inner)
                }
                _ => self.sigil(*inner).is_some() || self.is_scalar(*inner),
            },
            Kind::Binary(BinaryOp::Repeat, left, _) => !matches!(self.kind(*left), Kind::List(_)),
            Kind::Logical(_, _, right) => self.is_scalar(*right),
            Kind::Conditional { then, otherwise, .. } => self.is_scalar(*then) && self.is_scalar(*otherwise),
            Kind::Assign { target, .. } => !self.is_list_target(*target),
            Kind::BinaryAssign(_, target, _) => !self.is_container(self.bare(*target)),
            Kind::Builtin(builtin, arguments) => match (builtin.name, &arguments[..]) {
                ("delete", [target]) => self.is_scalar(*target),
                (name, _) => LIST_FUNCTIONS.binary_search(&name).is_err(),
            },
            Kind::Iterate { op, .. } => matches!(op, IterateOp::Any | IterateOp::All),
            Kind::Integer(_)
            | Kind::Unsigned(_)
            | Kind::Float(_)
            | Kind::String(_)
            | Kind::Version(..)
            | Kind::Constant(_)
            | Kind::Interpolation(_)
            | Kind::ArrayElement { .. }
            | Kind::HashElement { .. }
            | Kind::LastIndex(_)
            | Kind::GlobSlot { .. }
            | Kind::AnonymousArray(_)
            | Kind::AnonymousHash(_)
            | Kind::Closure(_)
            | Kind::Unary(..)
            | Kind::Binary(..)
            | Kind::Chain(..)
            | Kind::LogicalAssign(..)
            | Kind::Indirect { .. }
            | Kind::FileTest(..)
            | Kind::Substitute { .. }
            | Kind::Transliterate { .. }
            | Kind::QuoteRegex(_) => true,
            _ => false,
        }
    }

    /// Whether evaluating the node can change nothing.
    pub(super) fn is_inert(&self, node: NodeId) -> bool {
        match self.kind(node) {
            Kind::Integer(_) | Kind::Float(_) | Kind::String(_) | Kind::Constant(_) | Kind::Lexical(_) => true,
            Kind::List(items) | Kind::AnonymousArray(items) | Kind::AnonymousHash(items) => {
                items.iter().all(|item| self.is_inert(*item))
            }
            _ => false,
        }
    }

    /// Whether the node plainly may depend on which elements the container has, and not only on their values.
    pub(super) fn may_count(&self, node: NodeId, container: NodeId) -> bool {
        const MOST_NODES: usize = 100;
        let may_be_it = |other: NodeId| match (self.kind(container), self.kind(other)) {
            (Kind::Lexical(one), Kind::Lexical(other)) => one == other,
            _ => self.is_container(other) && self.sigil(other) == self.sigil(container),
        };
        let mut waiting = vec![node];
        for _ in 0..MOST_NODES {
            let Some(node) = waiting.pop() else { break };
            match (self.kind(node), self.element_parts(node)) {
                (_, Some((sigil, other, key))) => {
                    let is_from_end = sigil == Sigil::Array && self.is_negative(key);
                    if is_from_end && may_be_it(other) {
                        return true;
                    }
                    waiting.push(key);
                }
                (Kind::Builtin(builtin, arguments), _) if builtin.name == "exists" => {
                    waiting.extend(self.element_parts(arguments[0]).map(|(_, other, _)| other))
                }
                (Kind::Do(block), _) => waiting.push(*block),
                (Kind::Block(statements), _) => {
                    waiting.extend(statements.iter().take(MOST_NODES).filter_map(|statement| statement.node))
                }
                _ if may_be_it(node) => return true,
                _ => self.for_each_part(node, |part, _| waiting.push(part)),
            }
        }
        false
    }

    fn is_negative(&self, node: NodeId) -> bool {
        matches!(self.kind(node), Kind::Integer(..0) | Kind::Unary(tree::UnaryOp::Negate, _))
    }

    /// Visits the parts of a node that run in its own scope, saying of each whether it might not run.
    pub(super) fn for_each_part(&self, node: NodeId, mut visit: impl FnMut(NodeId, bool)) {
        let mut all = |nodes: &[NodeId], is_conditional| nodes.iter().for_each(|node| visit(*node, is_conditional));
        match self.kind(node) {
            Kind::Interpolation(items)
            | Kind::List(items)
            | Kind::AnonymousArray(items)
            | Kind::AnonymousHash(items)
            | Kind::Builtin(_, items) => all(items, false),
            Kind::Deref(_, inner)
            | Kind::Local(inner)
            | Kind::LastIndex(inner)
            | Kind::Reference(inner)
            | Kind::Unary(_, inner)
            | Kind::FileTest(_, inner)
            | Kind::Goto(inner)
            | Kind::EvalString { code: inner, .. }
            | Kind::Transliterate { target: inner, .. } => all(&[*inner], false),
            Kind::ArrayElement { array: left, index: right }
            | Kind::HashElement { hash: left, key: right }
            | Kind::Slice { container: left, keys: right, .. }
            | Kind::ListSlice { list: left, indices: right }
            | Kind::GlobSlot { glob: left, slot: right }
            | Kind::Binary(_, left, right)
            | Kind::Assign { target: left, value: right }
            | Kind::BinaryAssign(_, left, right) => all(&[*left, *right], false),
            Kind::Logical(_, left, right)
            | Kind::LogicalAssign(_, left, right)
            | Kind::Range { from: left, to: right, .. } => {
                all(&[*left], false);
                all(&[*right], true);
            }
            Kind::Chain(first, rest) => {
                all(&[*first], false);
                rest.iter().for_each(|(_, next)| all(&[*next], true));
            }
            Kind::Conditional { condition, then, otherwise } => {
                all(&[*condition], false);
                all(&[*then, *otherwise], true);
            }
            Kind::If { condition, otherwise, .. } => {
                all(&[*condition], false);
                all(otherwise.as_slice(), false);
            }
            Kind::Call { callee, arguments } => {
                all(arguments.as_deref().unwrap_or_default(), false);
                all(&[*callee], false);
            }
            Kind::MethodCall { invocant, method, arguments } => {
                all(&[*invocant, *method], false);
                all(arguments, false);
            }
            Kind::Indirect { object: first, arguments: items, .. } | Kind::Sort { comparison: first, items } => {
                all(first.as_slice(), false);
                all(items, false);
            }
            Kind::Iterate { body, items, .. } => {
                all(items, false);
                all(&[*body], true);
            }
            Kind::Match { target, pattern } => {
                all(&[*target], false);
                all(&pattern.parts, false);
            }
            Kind::Substitute { target, pattern, replacement } => {
                all(&[*target], false);
                all(&pattern.parts, false);
                all(&[*replacement], true);
            }
            Kind::QuoteRegex(pattern) => all(&pattern.parts, false),
            Kind::Split { pattern, text, limit } => {
                all(&pattern.parts, false);
                all(&[*text], false);
                all(limit.as_slice(), false);
            }
            Kind::Return(inner) | Kind::LoopControl(_, inner) => all(inner.as_slice(), false),
            Kind::Loop(looping) if matches!(looping.kind, LoopKind::Modifier | LoopKind::DoModifier) => {
                all(looping.condition.as_slice(), false);
                all(&[looping.body], true);
            }
            Kind::Foreach(foreach) => {
                all(&[foreach.items], false);
                all(&[foreach.body], true);
            }
            _ => {}
        }
    }
}

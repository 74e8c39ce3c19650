//! Questions about a sub's tree. Where the parser has written a default out, spans tell that from what was typed.

use keshi_runtime::{Glob, Ptr, Value};
use keshi_syntax::shape::SimpleOrder;
use keshi_syntax::tree::*;

pub trait Reading: Nodes {
    fn tree(&self) -> &Sub;

    fn span(&self, node: NodeId) -> Span {
        self.tree().node(node).span
    }

    fn glob(&self, symbol: SymbolIndex) -> Ptr<Glob> {
        match keshi_vm::from_opaque(&self.tree().symbol(symbol).glob) {
            Value::Glob(glob) => glob,
            _ => Glob::new("main".into(), "__ANON__".into()),
        }
    }

    /// The items of a list, or else the node alone.
    fn spread(&self, node: NodeId) -> Vec<NodeId> {
        match self.kind(self.unwrapped(node)) {
            Kind::List(items) if !items.is_empty() => items.clone(),
            _ => vec![node],
        }
    }

    fn is_topic(&self, node: NodeId) -> bool {
        self.global_name(node, Sigil::Scalar) == Some("main::_")
    }

    fn is_our(&self, node: NodeId) -> bool {
        self.tree().our_declarations.binary_search(&node.0).is_ok()
    }

    /// Whether the parser added one of these two nodes, of which the first is inside the second.
    fn is_implied(&self, inner: NodeId, outer: NodeId) -> bool {
        self.span(inner).start == self.span(outer).start
    }

    /// Whether this is the `$_` of a match that has no `=~`.
    fn is_unbound(&self, target: NodeId) -> bool {
        self.span(target).start == self.span(target).end && self.is_topic(target)
    }

    /// Whether a string or a glob was written without quotes or a sigil.
    fn is_bareword(&self, node: NodeId) -> bool {
        let length = (self.span(node).end - self.span(node).start) as usize;
        match self.kind(node) {
            Kind::String(text) => length == text.bytes.len() && text.bytes.first().is_some_and(u8::is_ascii_alphabetic),
            &Kind::Global(Sigil::Glob, symbol) => {
                let name = &self.tree().symbol(symbol).name;
                length != 1 + name.len() && length != 1 + name.rsplit("::").next().map_or(0, str::len)
            }
            _ => false,
        }
    }

    /// Whether a dereference was written as `@{...}`.
    fn has_braces(&self, node: NodeId) -> bool {
        let Kind::Deref(_, inner) = *self.kind(node) else { return false };
        !self.is_implied(inner, node)
            && (self.span(inner).end < self.span(node).end || matches!(self.kind(inner), Kind::Do(_)))
    }

    /// Whether a call was written with `&`.
    fn has_ampersand(&self, call: NodeId) -> bool {
        match self.kind(call) {
            Kind::Call { arguments: None, .. } => true,
            Kind::Call { callee, arguments: Some(arguments) } => match *self.kind(*callee) {
                Kind::Deref(_, inner) => !self.is_implied(inner, *callee),
                _ => {
                    self.span(*callee).end < self.span(call).end
                        && arguments.iter().all(|it| it.0 > callee.0)
                        && self.is_implied(*callee, call)
                }
            },
            _ => false,
        }
    }

    /// Whether a condition or a loop was written after its statement.
    fn is_modifier(&self, node: NodeId) -> bool {
        match self.kind(node) {
            Kind::Logical(_, left, right) => self.span(*right).start < self.span(*left).start,
            Kind::Loop(details) => matches!(details.kind, LoopKind::Modifier | LoopKind::DoModifier),
            Kind::Foreach(details) => !matches!(self.kind(details.body), Kind::Block(_)),
            _ => false,
        }
    }

    /// The array or slice in a string that this call of `join` stands for.
    fn joined_array(&self, node: NodeId) -> Option<NodeId> {
        match self.kind(node) {
            Kind::Builtin(Builtin::Join, arguments) => match arguments[..] {
                [separator, array]
                    if self.global_name(separator, Sigil::Scalar) == Some("main::\"")
                        && self.is_implied(separator, node) =>
                {
                    Some(array)
                }
                _ => None,
            },
            _ => None,
        }
    }

    fn order_of(&self, comparison: NodeId) -> Option<SimpleOrder> {
        if let Kind::Closure(block) = self.kind(comparison) { block.simple_order() } else { None }
    }
}

impl Reading for Sub {
    fn tree(&self) -> &Sub {
        self
    }
}

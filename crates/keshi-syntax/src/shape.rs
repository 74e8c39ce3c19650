//! What a node is, as far as the nodes under it decide: the questions that every stage asks of the tree.

use crate::tree::*;
use keshi_ops::Gives;

/// A sub's nodes and what they name, whether it is finished or still being parsed.
pub struct Arena<'a> {
    pub nodes: &'a [Node],
    pub variables: &'a [Variable],
    pub symbols: &'a [Symbol],
}

pub trait Nodes {
    fn arena(&self) -> Arena<'_>;

    #[inline]
    fn kind(&self, node: NodeId) -> &Kind {
        &self.arena().nodes[node.0 as usize].kind
    }

    /// The node inside any parentheses around a single item.
    fn unwrapped(&self, mut node: NodeId) -> NodeId {
        while let Kind::List(items) = self.kind(node)
            && let [only] = items[..]
        {
            node = only;
        }
        node
    }

    /// The sigil of a whole variable or a dereference.
    fn sigil_of(&self, node: NodeId) -> Option<Sigil> {
        match *self.kind(node) {
            Kind::Lexical(index) | Kind::Declare(index) => Some(self.arena().variables[index.0 as usize].sigil),
            Kind::Global(sigil, _) | Kind::Deref(sigil, _) => Some(sigil),
            Kind::Local(inner) => self.sigil_of(self.unwrapped(inner)),
            _ => None,
        }
    }

    fn is_container(&self, node: NodeId) -> bool {
        matches!(self.sigil_of(node), Some(Sigil::Array | Sigil::Hash))
    }

    /// The full name of a package variable with this sigil.
    fn global_name(&self, node: NodeId, sigil: Sigil) -> Option<&str> {
        match *self.kind(node) {
            Kind::Global(own, symbol) if own == sigil => Some(&self.arena().symbols[symbol.0 as usize].name),
            _ => None,
        }
    }

    /// Whether the node is `@_`.
    fn is_arguments(&self, node: NodeId) -> bool {
        self.global_name(self.unwrapped(node), Sigil::Array) == Some("main::_")
    }

    /// `N`, if the node is `$_[N]`.
    fn argument_index(&self, node: NodeId) -> Option<u32> {
        let Kind::ArrayElement { array, index } = *self.kind(node) else { return None };
        let Kind::Integer(index) = *self.kind(index) else { return None };
        u32::try_from(index).ok().filter(|_| self.is_arguments(array))
    }

    /// Whether assigning to the node is a list assignment.
    fn is_list_target(&self, node: NodeId) -> bool {
        match *self.kind(node) {
            Kind::List(_) | Kind::Slice { .. } => true,
            Kind::Local(inner) => self.is_list_target(inner),
            Kind::Conditional { then, .. } => self.is_list_branch(then),
            Kind::Reference(inner) => is_grouped(self, inner),
            Kind::Assign { target, .. } => self.is_list_target(target),
            _ => self.is_container(node),
        }
    }

    /// The same for a branch of `?:`. In `$x ? @a = () : $y = 1`, the first assignment is a scalar that is assigned to.
    fn is_list_branch(&self, node: NodeId) -> bool {
        !matches!(self.kind(node), Kind::Assign { .. }) && self.is_list_target(node)
    }

    /// Whether the node is `(LIST) x COUNT`, which in list context repeats the list.
    fn repeats_list(&self, node: NodeId) -> bool {
        matches!(*self.kind(node), Kind::Binary(BinaryOp::Repeat, left, _) if matches!(self.kind(left), Kind::List(_)))
    }

    /// Whether the node yields the same single value in any context.
    fn is_scalar(&self, node: NodeId) -> bool {
        match self.kind(node) {
            Kind::Lexical(_) | Kind::Declare(_) | Kind::Global(..) | Kind::Deref(..) => !self.is_container(node),
            Kind::Local(inner) => self.is_scalar(*inner),
            Kind::List(items) => matches!(items[..], [only] if self.is_scalar(only)),
            Kind::Reference(inner) => match self.kind(*inner) {
                Kind::List(_) | Kind::Slice { .. } | Kind::Call { .. } | Kind::MethodCall { .. } => {
                    self.is_scalar(*inner)
                }
                _ => self.sigil_of(*inner).is_some() || self.is_scalar(*inner),
            },
            Kind::Binary(..) => !self.repeats_list(node),
            Kind::Logical(_, _, right) => self.is_scalar(*right),
            Kind::Conditional { then, otherwise, .. } => self.is_scalar(*then) && self.is_scalar(*otherwise),
            Kind::Assign { target, .. } => !self.is_list_target(*target),
            Kind::BinaryAssign(_, target, _) => !self.is_container(self.unwrapped(*target)),
            Kind::Builtin(Builtin::Delete, arguments) if let [target] = arguments[..] => self.is_scalar(target),
            Kind::Builtin(builtin, _) | Kind::Indirect { builtin, .. } => builtin.gives != Gives::List,
            Kind::Iterate { op, .. } => op.gives != Gives::List,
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
            | Kind::Chain(..)
            | Kind::LogicalAssign(..)
            | Kind::FileTest(..)
            | Kind::Substitute { .. }
            | Kind::Transliterate { .. }
            | Kind::QuoteRegex(_) => true,
            _ => false,
        }
    }

    /// Whether the node is a scalar that has an identity of its own.
    fn is_place(&self, node: NodeId) -> bool {
        match self.kind(self.unwrapped(node)) {
            Kind::ArrayElement { .. } | Kind::HashElement { .. } | Kind::LastIndex(_) => true,
            Kind::BinaryAssign(..) | Kind::LogicalAssign(..) | Kind::Local(_) => self.is_scalar(node),
            Kind::Assign { target, .. } => self.is_place(*target) && !self.is_list_target(*target),
            Kind::Unary(op, _) => op.alias == keshi_ops::Alias::Operand,
            _ => self.sigil_of(self.unwrapped(node)) == Some(Sigil::Scalar),
        }
    }

    /// Whether the node's value is always perl's own true or false.
    fn is_truth(&self, node: NodeId) -> bool {
        match self.kind(node) {
            Kind::Unary(op, _) => op.gives == Gives::Truth,
            Kind::Binary(op, ..) => op.gives == Gives::Truth,
            Kind::Builtin(builtin, _) => builtin.gives == Gives::Truth,
            _ => false,
        }
    }

    /// The only statement of a block.
    fn sole_statement(&self, block: NodeId) -> Option<NodeId> {
        match self.kind(block) {
            Kind::Block(statements) if let [only] = &statements[..] => only.node.filter(|_| only.labels.is_empty()),
            _ => None,
        }
    }
}

/// Whether the node is in parentheses, perhaps after `local`.
fn is_grouped(tree: &(impl Nodes + ?Sized), node: NodeId) -> bool {
    match *tree.kind(node) {
        Kind::Local(inner) => is_grouped(tree, inner),
        ref kind => matches!(kind, Kind::List(_) | Kind::Slice { .. }),
    }
}

impl Nodes for Sub {
    #[inline]
    fn arena(&self) -> Arena<'_> {
        Arena { nodes: &self.nodes, variables: &self.variables, symbols: &self.symbols }
    }
}

/// What a `sort` block does that only compares `$a` and `$b`.
#[derive(Clone, Copy)]
pub struct SimpleOrder {
    pub is_numeric: bool,
    pub descends: bool,
}

impl Sub {
    pub fn simple_order(&self) -> Option<SimpleOrder> {
        let Kind::Binary(op @ (BinaryOp::Compare | BinaryOp::StringCompare), left, right) =
            *self.kind(self.sole_statement(self.body)?)
        else {
            return None;
        };
        let name = |node| self.global_name(node, Sigil::Scalar)?.strip_prefix(&*self.package);
        let descends = match (name(left)?, name(right)?) {
            ("::a", "::b") => false,
            ("::b", "::a") => true,
            _ => return None,
        };
        Some(SimpleOrder { is_numeric: op == BinaryOp::Compare, descends })
    }
}

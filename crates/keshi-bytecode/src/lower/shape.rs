//! Questions about a node that only lowering asks: what evaluating it may do, and in which scope.

use super::*;
use keshi_syntax::tree::LoopKind;

/// Whether a part of a node runs whenever the node does.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Runs {
    Always,
    Maybe,
}

impl<'a> Lowerer<'a> {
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
            _ => self.is_container(other) && self.sigil_of(other) == self.sigil_of(container),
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
                (Kind::Builtin(Builtin::Exists, arguments), _) => {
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
    pub(super) fn for_each_part(&self, node: NodeId, mut visit: impl FnMut(NodeId, Runs)) {
        let mut all = |nodes: &[NodeId], runs| nodes.iter().for_each(|node| visit(*node, runs));
        match self.kind(node) {
            Kind::Interpolation(items)
            | Kind::List(items)
            | Kind::AnonymousArray(items)
            | Kind::AnonymousHash(items)
            | Kind::Builtin(_, items) => all(items, Runs::Always),
            Kind::Deref(_, inner)
            | Kind::Local(inner)
            | Kind::LastIndex(inner)
            | Kind::Reference(inner)
            | Kind::Unary(_, inner)
            | Kind::FileTest(_, inner)
            | Kind::Goto(inner)
            | Kind::EvalString { code: inner, .. }
            | Kind::Transliterate { target: inner, .. } => all(&[*inner], Runs::Always),
            Kind::ArrayElement { array: left, index: right }
            | Kind::HashElement { hash: left, key: right }
            | Kind::Slice { container: left, keys: right, .. }
            | Kind::ListSlice { list: left, indices: right }
            | Kind::GlobSlot { glob: left, slot: right }
            | Kind::Binary(_, left, right)
            | Kind::Assign { target: left, value: right }
            | Kind::BinaryAssign(_, left, right) => all(&[*left, *right], Runs::Always),
            Kind::Logical(_, left, right)
            | Kind::LogicalAssign(_, left, right)
            | Kind::Range { from: left, to: right, .. } => {
                all(&[*left], Runs::Always);
                all(&[*right], Runs::Maybe);
            }
            Kind::Chain(first, rest) => {
                all(&[*first], Runs::Always);
                rest.iter().for_each(|(_, next)| all(&[*next], Runs::Maybe));
            }
            Kind::Conditional { condition, then, otherwise } => {
                all(&[*condition], Runs::Always);
                all(&[*then, *otherwise], Runs::Maybe);
            }
            Kind::If { condition, otherwise, .. } => {
                all(&[*condition], Runs::Always);
                all(otherwise.as_slice(), Runs::Always);
            }
            Kind::Call { callee, arguments } => {
                all(arguments.as_deref().unwrap_or_default(), Runs::Always);
                all(&[*callee], Runs::Always);
            }
            Kind::MethodCall { invocant, method, arguments } => {
                all(&[*invocant, *method], Runs::Always);
                all(arguments, Runs::Always);
            }
            Kind::Indirect { object: first, arguments: items, .. } | Kind::Sort { comparison: first, items } => {
                all(first.as_slice(), Runs::Always);
                all(items, Runs::Always);
            }
            Kind::Iterate { body, items, .. } => {
                all(items, Runs::Always);
                all(&[*body], Runs::Maybe);
            }
            Kind::Match { target, pattern } => {
                all(&[*target], Runs::Always);
                all(&pattern.parts, Runs::Always);
            }
            Kind::Substitute { target, pattern, replacement } => {
                all(&[*target], Runs::Always);
                all(&pattern.parts, Runs::Always);
                all(&[*replacement], Runs::Maybe);
            }
            Kind::QuoteRegex(pattern) => all(&pattern.parts, Runs::Always),
            Kind::Split { pattern, text, limit } => {
                all(&pattern.parts, Runs::Always);
                all(&[*text], Runs::Always);
                all(limit.as_slice(), Runs::Always);
            }
            Kind::Return(inner) | Kind::LoopControl(_, inner) => all(inner.as_slice(), Runs::Always),
            Kind::Loop(looping) if matches!(looping.kind, LoopKind::Modifier | LoopKind::DoModifier) => {
                all(looping.condition.as_slice(), Runs::Always);
                all(&[looping.body], Runs::Maybe);
            }
            Kind::Foreach(foreach) => {
                all(&[foreach.items], Runs::Always);
                all(&[foreach.body], Runs::Maybe);
            }
            _ => {}
        }
    }
}

//! Anonymous and lexical subs that become constants. See perlsub, "Constant Functions".

use super::*;
use crate::tree::LogicalOp;

fn is_literal(kind: &Kind) -> bool {
    matches!(kind, Kind::Integer(_) | Kind::Float(_) | Kind::String(_) | Kind::Constant(_))
}

/// The value of a sub with an empty prototype that does nothing else, and whether that is its only statement.
fn sole_value(sub: &Sub) -> Option<(&Kind, bool)> {
    let Kind::Block(statements) = &sub.node(sub.body).kind else { return None };
    let is_eligible =
        sub.prototype.as_deref() == Some("") && sub.attributes.is_empty() && sub.signature.is_none() && !sub.is_lvalue;
    let (last, earlier) = statements.split_last().filter(|_| is_eligible)?;
    let is_idle = |statement: &Statement| statement.node.is_some_and(|node| is_literal(&sub.node(node).kind));
    Some((&sub.node(last.node?).kind, earlier.is_empty())).filter(|_| earlier.iter().all(is_idle))
}

/// Whether the node, where it may be changed, can stand for the variable.
fn yields(nodes: &[Node], variables: &[Variable], id: VariableId, node: NodeId) -> bool {
    let mut waiting = vec![node];
    while let Some(node) = waiting.pop() {
        match &nodes[node.0 as usize].kind {
            Kind::Lexical(index) if variables[index.0 as usize].id == id => return true,
            Kind::List(items) => waiting.extend(items),
            // Perl has dropped the side that a constant rules out.
            Kind::Conditional { condition, then, otherwise } => match &nodes[condition.0 as usize].kind {
                Kind::Integer(number) => waiting.push(if *number != 0 { *then } else { *otherwise }),
                kind if is_literal(kind) => {}
                _ => waiting.extend([then, otherwise]),
            },
            Kind::Logical(op, left, right)
                if *op != LogicalOp::DefinedOr && !is_literal(&nodes[left.0 as usize].kind) =>
            {
                waiting.extend([left, right])
            }
            Kind::Builtin(function, arguments) if matches!(function.alias, Alias::Operand | Alias::Part) => {
                waiting.extend(arguments.first())
            }
            _ => {}
        }
    }
    false
}

/// Whether any of these nodes, or a sub among them, may change the variable after its declaration. As in perl, what
/// counts is a place that takes an alias, so `s///` does not.
fn may_modify(nodes: &[Node], variables: &[Variable], id: VariableId) -> bool {
    let holds_it = |node: &NodeId| yields(nodes, variables, id, *node);
    nodes.iter().any(|node| match &node.kind {
        Kind::Assign { target, .. }
        | Kind::BinaryAssign(_, target, _)
        | Kind::LogicalAssign(_, target, _)
        | Kind::Reference(target) => holds_it(target),
        Kind::Unary(op, target) if op.family() == Family::Step => {
            holds_it(target)
                || matches!(nodes[target.0 as usize].kind, Kind::Declare(index) if variables[index.0 as usize].id == id)
        }
        Kind::Call { arguments: Some(items), .. } | Kind::Iterate { items, .. } => items.iter().any(holds_it),
        Kind::MethodCall { invocant, arguments, .. } => holds_it(invocant) || arguments.iter().any(holds_it),
        Kind::Foreach(foreach) => holds_it(&foreach.items),
        Kind::Builtin(function, arguments) => match function {
            Builtin::Chomp | Builtin::Chop | Builtin::Undef | Builtin::Lock => arguments.iter().any(holds_it),
            Builtin::Read | Builtin::Sysread | Builtin::Recv => arguments.get(1).is_some_and(holds_it),
            Builtin::Tie => arguments.first().is_some_and(holds_it),
            Builtin::Substr => arguments.len() == 4 && holds_it(&arguments[0]),
            _ => false,
        },
        Kind::Closure(sub) if sub.captures().any(|variable| variable.id == id) => {
            let is_returned = |last: &Statement| last.node.is_some_and(|it| yields(&sub.nodes, &sub.variables, id, it));
            sub.is_lvalue && matches!(sub.kind(sub.body), Kind::Block(body) if body.last().is_some_and(is_returned))
                || may_modify(&sub.nodes, &sub.variables, id)
        }
        _ => false,
    })
}

impl Parser<'_> {
    /// The node for a sub that has just been closed. `sub () { 1 }` is inlined wherever it is installed.
    pub(super) fn closure_or_constant(&mut self, sub: Rc<Sub>, mark: Mark) -> NodeId {
        let node = self.node(Kind::Closure(sub.clone()), mark);
        match sole_value(&sub) {
            Some((value, _)) if is_literal(value) => return self.call_builtin(Builtin::SubConstant, vec![node], mark),
            Some((Kind::Lexical(_), _)) if sub.name.is_none() => self.function.variable_subs.push(node),
            _ => {}
        }
        node
    }

    /// Decides on each `sub () { $x }`, now that every use of its variable has been seen.
    pub(super) fn settle_variable_subs(&mut self) {
        for node in std::mem::take(&mut self.function.variable_subs) {
            let Kind::Closure(sub) = self.kind(node) else { continue };
            let Some((&Kind::Lexical(index), is_bare)) = sole_value(sub) else { continue };
            let (id, function) = (sub.variable(index).id, &self.function);
            let is_own = |own: &Variable| {
                own.id == id
                    && own.sigil == Sigil::Scalar
                    && matches!(own.origin, Origin::My | Origin::State)
                    && !own.captured_early
            };
            let is_modified = may_modify(&function.nodes, &function.variables, id);
            if function.variables.iter().any(is_own) && (is_bare || !is_modified) {
                let (closure, mark) = (Kind::Closure(sub.clone()), self.mark_of(node));
                let arguments = vec![self.node(closure, mark), self.integer(is_modified.into(), mark)];
                self.function.nodes[arguments[0].0 as usize].span = self.function.nodes[node.0 as usize].span;
                *self.kind_mut(node) = Kind::Builtin(Builtin::SubSettled, arguments);
            }
        }
    }
}

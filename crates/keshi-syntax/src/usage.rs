//! How each node is used, as far as the nodes above it decide: its context, and whether it is changed or aliased.
//!
//! These rules are stated here alone. They are worked out for a whole sub when it is first asked about, so that parsing
//! pays nothing for them.

use crate::shape::Nodes;
use crate::tree::*;
use keshi_ops::{Alias, Context, Effects, Family, Parameter};

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Usage {
    /// `None` where the sub's caller decides.
    pub context: Option<Context>,
    /// Its value is returned, and so perl learns its context only as it runs. A comma then gives that to every item.
    pub is_returned: bool,
    pub role: Role,
}

/// What is wanted of a node besides its value.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Role {
    Read,
    /// An array or a hash itself, and not its contents.
    Container,
    Assigned,
    /// Read and then changed, as by `+=`, `++`, `s///` and `chomp`.
    Updated,
    Localized,
    /// Passed to a sub, which may change it.
    Argument,
    /// Given another name for a while, as by `foreach` and `map`.
    Aliased,
    /// The operand of `\`.
    Referred,
}

impl Role {
    /// Whether the code that is written here changes the node.
    pub fn is_change(self) -> bool {
        matches!(self, Role::Assigned | Role::Updated)
    }
}

const fn usage(context: Context, role: Role) -> Usage {
    Usage { context: Some(context), is_returned: false, role }
}

const VOID: Usage = usage(Context::Void, Role::Read);
const SCALAR: Usage = usage(Context::Scalar, Role::Read);
const LIST: Usage = usage(Context::List, Role::Read);
const CONTAINER: Usage = usage(Context::List, Role::Container);
const UPDATED: Usage = usage(Context::Scalar, Role::Updated);
const ALIASED: Usage = usage(Context::List, Role::Aliased);
const ARGUMENTS: Usage = usage(Context::List, Role::Argument);
const RETURNED: Usage = Usage { context: None, is_returned: true, role: Role::Read };

impl Sub {
    pub fn usage(&self, node: NodeId) -> Usage {
        self.usages.get_or_init(|| self.settle_usages())[node.0 as usize]
    }

    fn settle_usages(&self) -> Box<[Usage]> {
        let mut usages = vec![VOID; self.nodes.len()];
        let parameters = self.signature.iter().flat_map(|signature| &signature.parameters);
        let mut waiting: Vec<_> = parameters.filter_map(|it| Some((it.default?.1, SCALAR, RETURNED))).collect();
        waiting.push((self.body, Usage { is_returned: self.kind != SubKind::Unit, ..RETURNED }, RETURNED));
        while let Some((node, own, mut returned)) = waiting.pop() {
            usages[node.0 as usize] = own;
            if let Kind::EvalBlock(_) = self.kind(node) {
                returned.context = own.context;
            }
            let is_return = matches!(self.kind(node), Kind::Return(_));
            for_each_operand(self, node, own, |operand, usage| {
                waiting.push((operand, if is_return { returned } else { usage }, returned))
            });
        }
        usages.into()
    }

    /// Whether the sub changes a node for which `is_it` holds, or takes a reference to one.
    pub fn changes(&self, is_it: impl Fn(NodeId) -> bool) -> bool {
        let mut found = (0..self.nodes.len() as u32).map(NodeId).filter(|node| is_it(*node));
        found.any(|node| matches!(self.usage(node).role, Role::Assigned | Role::Updated | Role::Referred))
    }
}

/// The nodes directly under one, in the order of the source. A closure's are in its own arena, and so are left out.
pub fn operands(tree: &impl Nodes, node: NodeId) -> Vec<NodeId> {
    let mut operands = Vec::new();
    for_each_operand(tree, node, VOID, |operand, _| operands.push(operand));
    operands
}

/// The operands for which the node's result stands, so that to change the one is to change the others.
pub fn aliased_operands(tree: &impl Nodes, node: NodeId) -> Vec<NodeId> {
    let under = |role| {
        let mut roles = Vec::new();
        for_each_operand(tree, node, usage(Context::List, role), |operand, usage| roles.push((operand, usage.role)));
        roles
    };
    let pairs = under(Role::Read).into_iter().zip(under(Role::Referred));
    pairs.filter(|(read, referred)| read != referred).map(|(read, _)| read.0).collect()
}

/// Gives `visit` each node directly under one that is used as `own`, with how that is used.
fn for_each_operand(tree: &impl Nodes, node: NodeId, own: Usage, mut visit: impl FnMut(NodeId, Usage)) {
    let mut all = |nodes: &[NodeId], usage| nodes.iter().for_each(|node| visit(*node, usage));
    let (value, own_scalar) = (Usage { role: Role::Read, ..own }, usage(Context::Scalar, own.role));
    let own_list = usage(Context::List, own.role);
    let pattern = |pattern: &Pattern| [&pattern.parts[..], &pattern.code_blocks].concat();
    match tree.kind(node) {
        Kind::Integer(_) | Kind::Unsigned(_) | Kind::Float(_) | Kind::String(_) | Kind::Version(..) => {}
        Kind::Constant(_) | Kind::Lexical(_) | Kind::Declare(_) | Kind::Global(..) | Kind::Closure(_) => {}
        Kind::Interpolation(parts) => all(parts, SCALAR),
        Kind::Deref(_, only) | Kind::FileTest(_, only) | Kind::Goto(only) | Kind::Defer(only) => all(&[*only], SCALAR),
        Kind::EvalString { code, .. } => all(&[*code], SCALAR),
        Kind::Local(inner) => all(&[*inner], Usage { role: Role::Localized, ..own }),
        Kind::ArrayElement { array: container, index: key } | Kind::HashElement { hash: container, key } => {
            all(&[*container], CONTAINER);
            all(&[*key], SCALAR);
        }
        Kind::Slice { container, keys, .. } => {
            all(&[*container], CONTAINER);
            all(&[*keys], LIST);
        }
        Kind::ListSlice { list, indices } => {
            all(&[*list], own_list);
            all(&[*indices], LIST);
        }
        Kind::LastIndex(array) => all(&[*array], CONTAINER),
        Kind::GlobSlot { glob, slot } => all(&[*glob, *slot], SCALAR),
        // The comma operator.
        Kind::List(items) if own.context == Some(Context::Scalar) && !own.is_returned => {
            let (others, last) = items.split_at(items.len().saturating_sub(1));
            all(others, VOID);
            all(last, own);
        }
        Kind::List(items) => all(items, own),
        Kind::Reference(inner) => all(&[*inner], usage(Context::List, Role::Referred)),
        Kind::AnonymousArray(items) | Kind::AnonymousHash(items) => all(items, LIST),
        Kind::Unary(op, operand) => all(&[*operand], if op.family() == Family::Step { UPDATED } else { SCALAR }),
        Kind::Binary(_, left, right) => {
            let is_list = tree.repeats_list(node) && matches!(own.context, None | Some(Context::List));
            all(&[*left], if is_list { own } else { SCALAR });
            all(&[*right], SCALAR);
        }
        Kind::Logical(_, left, right) => {
            all(&[*left], own_scalar);
            all(&[*right], own);
        }
        Kind::Chain(first, links) => {
            all(&[*first], SCALAR);
            links.iter().for_each(|link| all(&[link.1], SCALAR));
        }
        Kind::Range { from, to, .. } => all(&[*from, *to], SCALAR),
        Kind::Conditional { condition, then, otherwise } => {
            all(&[*condition], SCALAR);
            all(&[*then, *otherwise], own);
        }
        Kind::Assign { target, value } => {
            let context = if tree.is_list_target(*target) { Context::List } else { Context::Scalar };
            all(&[*target], usage(context, Role::Assigned));
            all(&[*value], usage(context, Role::Read));
        }
        Kind::BinaryAssign(_, target, value) | Kind::LogicalAssign(_, target, value) => {
            all(&[*target], UPDATED);
            all(&[*value], SCALAR);
        }
        Kind::Call { callee, arguments } => {
            all(&[*callee], SCALAR);
            all(arguments.as_deref().unwrap_or_default(), ARGUMENTS);
        }
        Kind::MethodCall { invocant, method, arguments } => {
            all(&[*invocant], usage(Context::Scalar, Role::Argument));
            all(&[*method], SCALAR);
            all(arguments, ARGUMENTS);
        }
        Kind::Builtin(builtin, arguments) => {
            for (position, (argument, parameter)) in
                arguments.iter().zip(builtin.parameters.for_arguments()).enumerate()
            {
                let is_container = tree.is_container(tree.unwrapped(*argument));
                let role = match (parameter, builtin.alias) {
                    (Parameter::Changed | Parameter::Aliases | Parameter::Variable, _) => Role::Updated,
                    (Parameter::NewHandle, _) if tree.is_place(*argument) => Role::Updated,
                    (_, Alias::Items) if own.role != Role::Read => own.role,
                    (Parameter::Named, _) if is_container => Role::Container,
                    _ if position > 0 => Role::Read,
                    // `undef`, and `substr` with a replacement.
                    (_, Alias::Target) => Role::Updated,
                    (_, Alias::Part) if builtin.effects == Effects::Operands && arguments.len() > 3 => Role::Updated,
                    (_, Alias::Part) if own.role.is_change() => Role::Updated,
                    (_, Alias::Part | Alias::Operand) => own.role,
                    _ => Role::Read,
                };
                let is_whole = is_container && matches!(parameter, Parameter::Named | Parameter::Variable);
                all(&[*argument], usage(if is_whole { Context::List } else { parameter.context() }, role));
            }
        }
        Kind::Indirect { object, arguments, .. } => {
            all(object.as_slice(), SCALAR);
            all(arguments, LIST);
        }
        Kind::Sort { comparison, items } => {
            all(comparison.as_slice(), SCALAR);
            all(items, own_list);
        }
        Kind::Iterate { op, body, items } => {
            all(&[*body], if *op == IterateOp::Map { LIST } else { SCALAR });
            all(items, if op.alias == Alias::Items && own.role != Role::Read { own_list } else { ALIASED });
        }
        Kind::Match { target, pattern: parts } => {
            all(&[*target], SCALAR);
            all(&pattern(parts), SCALAR);
        }
        Kind::Substitute { target, pattern: parts, replacement } => {
            all(&[*target], if parts.modifiers.contains('r') { SCALAR } else { UPDATED });
            all(&pattern(parts), SCALAR);
            all(&[*replacement], SCALAR);
        }
        Kind::Transliterate { target, table } => all(&[*target], if table.changes_target() { UPDATED } else { SCALAR }),
        Kind::QuoteRegex(parts) => all(&pattern(parts), SCALAR),
        Kind::Split { pattern: parts, text, limit } => {
            all(&pattern(parts), SCALAR);
            all(&[*text], SCALAR);
            all(limit.as_slice(), SCALAR);
        }
        Kind::Do(block) | Kind::EvalBlock(block) => all(&[*block], value),
        Kind::Return(returned) => all(returned.as_slice(), RETURNED),
        Kind::LoopControl(_, label) => all(label.as_slice(), SCALAR),
        Kind::Block(statements) => {
            let (others, last) = statements.split_at(statements.len().saturating_sub(1));
            others.iter().for_each(|statement| all(statement.node.as_slice(), VOID));
            last.iter().for_each(|statement| all(statement.node.as_slice(), value));
        }
        Kind::If { condition, then, otherwise, .. } => {
            all(&[*condition], SCALAR);
            all(&[*then], value);
            all(otherwise.as_slice(), value);
        }
        Kind::Loop(looping) => {
            all(looping.init.as_slice(), VOID);
            all(looping.condition.as_slice(), SCALAR);
            all(&[looping.body], if looping.kind == LoopKind::Bare && looping.step.is_none() { value } else { VOID });
            all(looping.step.as_slice(), VOID);
        }
        Kind::Foreach(foreach) => {
            all(&foreach.variables, usage(Context::Scalar, Role::Localized));
            all(&[foreach.items], ALIASED);
            all(&[foreach.body], VOID);
            all(foreach.step.as_slice(), VOID);
        }
        Kind::Try { body, catch, finally } => {
            all(&[*body], value);
            all(catch.map(|catch| catch.1).as_slice(), value);
            all(finally.as_slice(), SCALAR);
        }
    }
}

//! Expressions in list context.

use super::assignments::Leaves;
use super::*;
use keshi_syntax::tree::{BinaryOp, IterateOp, LogicalOp};

/// A list that is being built. Scalars wait as operands, and reach the list stack only if something must follow them
/// there; so a variable is read as late as perl reads it.
pub(super) struct Builder {
    /// Set once anything has been pushed.
    mark: Operand,
    waiting: Vec<Operand>,
    passing: Passing,
    /// It continues a list that is already open, and needs no mark.
    is_inner: bool,
    /// A list of values has aliases in it, to be resolved at its end.
    has_aliases: bool,
}

impl Builder {
    pub(super) fn new(passing: Passing, waiting: Vec<Operand>) -> Builder {
        Builder { mark: NONE, waiting, passing, is_inner: false, has_aliases: false }
    }
}

/// What comes after the items that are waiting.
#[derive(Clone, Copy, PartialEq)]
enum Next {
    Values,
    /// It may change the variables among them.
    Code,
}

impl<'a> Lowerer<'a> {
    /// Starts a list on the stack. The caller closes the region after the instruction that ends the list.
    pub(super) fn open_list(&mut self) -> Operand {
        let mark = self.emit_number(NONE, |dst| Ins::Mark { dst });
        self.open(RegionKind::List(mark));
        mark
    }

    pub(super) fn list(&mut self, nodes: &[NodeId], passing: Passing) -> Builder {
        self.extend(Builder::new(passing, Vec::new()), nodes)
    }

    pub(super) fn list_of_array(&mut self, array: Operand) -> Builder {
        let mark = self.open_list();
        self.emit(Ins::PushArray { alias: false, array, callee: NONE });
        Builder { mark, ..Builder::new(Passing::Values, Vec::new()) }
    }

    pub(super) fn extend(&mut self, mut list: Builder, nodes: &[NodeId]) -> Builder {
        nodes.iter().for_each(|node| self.add(&mut list, *node));
        list
    }

    /// As `extend`, but a package variable before a call is read after it, as in `print $@, retry()`.
    pub(super) fn extend_late(&mut self, mut list: Builder, nodes: &[NodeId]) -> Builder {
        let last_call =
            nodes.iter().rposition(|node| matches!(self.kind(*node), Kind::Call { .. } | Kind::MethodCall { .. }));
        for (position, &node) in nodes.iter().enumerate() {
            if Some(position) < last_call && matches!(self.kind(node), Kind::Global(Sigil::Scalar, _)) {
                let cell = self.at(node, |this| this.item(node, CELLS));
                self.wait(&mut list, cell);
                list.has_aliases = true;
            } else {
                self.add(&mut list, node);
            }
        }
        list
    }

    /// Hands the list's mark and items to the instruction that uses it.
    pub(super) fn consume<T>(&mut self, mut list: Builder, emit: impl FnOnce(&mut Self, Operand, List) -> T) -> T {
        if list.has_aliases {
            self.settle(&mut list);
        }
        let items = self.operands(&list.waiting);
        let result = emit(self, list.mark, items);
        if !list.mark.is_none() {
            self.close();
        }
        result
    }

    /// Puts the whole list on the stack as values, so that nothing evaluated later can change it.
    pub(super) fn settle(&mut self, list: &mut Builder) {
        self.flush(list, Next::Values);
        if std::mem::take(&mut list.has_aliases) {
            self.emit(Ins::Resolve { mark: list.mark });
        }
    }

    /// Pushes the node's values.
    pub(super) fn push(&mut self, node: NodeId, passing: Passing) {
        let mut list = self.extend(Builder { is_inner: true, ..Builder::new(passing, Vec::new()) }, &[node]);
        self.flush(&mut list, Next::Values);
    }

    /// Pushes the items that are waiting.
    fn flush(&mut self, list: &mut Builder, next: Next) {
        if list.mark.is_none() && !list.is_inner {
            list.mark = self.open_list();
        }
        if list.waiting.is_empty() {
            return;
        }
        let is_variable = |operand: &Operand| !operand.is_temporary() && !operand.is_constant();
        let is_late = next == Next::Code && list.passing == Passing::Values && !list.is_inner;
        let is_late = is_late && list.waiting.iter().any(is_variable) && !list.waiting.iter().any(|item| item.is_raw());
        list.has_aliases |= is_late;
        let items = self.operands(&std::mem::take(&mut list.waiting));
        let aliases = is_late || matches!(list.passing, Passing::Arguments(_));
        self.emit(if aliases { Ins::PushAliases { items } } else { Ins::Push { items } });
    }

    fn add(&mut self, list: &mut Builder, node: NodeId) {
        match self.kind(node) {
            Kind::List(items) => items.iter().for_each(|item| self.add(list, *item)),
            Kind::Reference(inner)
                if !self.is_scalar(node) && matches!(self.kind(*inner), Kind::List(items) if items.len() != 1) =>
            {
                let Kind::List(items) = self.kind(*inner) else { return };
                for item in items {
                    if self.sigil_of(*item).is_some() || self.is_scalar(*item) {
                        let reference = self.reference(*item, NONE);
                        self.wait(list, reference);
                    } else {
                        self.flush(list, Next::Code);
                        self.push_references(*item);
                    }
                }
            }
            Kind::Logical(op, left, right) if list.passing != Passing::Values && self.goes_on(*op, *left) => {
                self.add(list, *right)
            }
            // A `$` in a prototype puts its argument in `scalar`.
            Kind::Builtin(Builtin::Scalar, arguments)
                if self.is_scalar(arguments[0]) && self.chooses_place(arguments[0], list.passing) =>
            {
                self.add(list, arguments[0])
            }
            Kind::Do(block)
                if list.passing != Passing::Values
                    && let Some(only) = self.sole_place(*block) =>
            {
                self.add(list, only)
            }
            // Any other block returns copies, unless it ends an lvalue sub.
            Kind::Do(_) if !self.sub.is_lvalue => {
                self.flush(list, Next::Code);
                self.produce(node, Want::List(Passing::Values));
            }
            _ if self.is_scalar(node) && !self.chooses_place(node, list.passing) => {
                let item = self.at(node, |this| this.item(node, list.passing));
                self.wait(list, item);
            }
            _ => {
                self.flush(list, if self.is_container(node) { Next::Values } else { Next::Code });
                self.at(node, |this| this.push_many(node, list.passing));
            }
        }
    }

    pub(super) fn wait(&mut self, list: &mut Builder, item: Operand) {
        if list.waiting.len() == List::MAX_LENGTH {
            self.flush(list, Next::Values);
        }
        list.waiting.push(item);
    }

    /// Whether a literal always leads to the right side, of which perl then makes an alias as if it stood alone.
    fn goes_on(&self, op: LogicalOp, left: NodeId) -> bool {
        let truth = match self.kind(self.unwrapped(left)) {
            Kind::Integer(number) => *number != 0,
            Kind::Float(number) => *number != 0.0,
            Kind::String(text) => !matches!(text.bytes[..], [] | [b'0']),
            _ => return false,
        };
        op == if truth { LogicalOp::And } else { LogicalOp::Or }
    }

    pub(super) fn item(&mut self, node: NodeId, passing: Passing) -> Operand {
        if let (Kind::Builtin(Builtin::Scalar, arguments), Passing::Arguments(_)) = (self.kind(node), passing)
            && matches!(self.kind(arguments[0]), Kind::Call { .. })
        {
            return self.lvalue(arguments[0]);
        }
        // A `$` in a prototype puts its argument in `scalar`, which keeps a scalar's identity.
        let node = match self.kind(node) {
            Kind::Builtin(Builtin::Scalar, arguments) if self.is_scalar(arguments[0]) => self.unwrapped(arguments[0]),
            _ => node,
        };
        let is_element = matches!(self.kind(node), Kind::ArrayElement { .. } | Kind::HashElement { .. });
        match passing {
            Passing::Values => self.scalar(node),

            Passing::Arguments(_)
                if let Kind::Constant(value) = self.kind(node)
                    && value.is::<keshi_syntax::tree::Copied>() =>
            {
                self.lvalue(node).temporary()
            }
            Passing::Arguments(callee) if is_element => {
                if let Some(index) = self.argument_index(node) {
                    return self.emit_to(NONE, |dst| Ins::ArgumentAlias { dst, index });
                }
                let Some(places::Element { sigil, container, key }) = self.element(node) else { return undef() };
                self.emit_to(NONE, |dst| Ins::ElementArgument { sigil, dst, container, key, callee })
            }
            Passing::Arguments(_) => match self.kind(node) {
                Kind::Global(Sigil::Scalar, _) => self.scalar_variable(node, IfUndefined::Leave),
                Kind::Lexical(_) | Kind::Global(..) => self.scalar(node),
                // An array's register holds a reference to it, which the callee must not be able to change.
                Kind::Reference(_) => {
                    let copy = self.temporary();
                    self.scalar_to(node, copy);
                    copy
                }
                Kind::Builtin(builtin, arguments) if let Some(part) = self.part_argument(*builtin, arguments) => part,
                _ if self.is_place(node) => self.lvalue(node),
                _ => self.scalar(node),
            },
            Passing::Cells { deferred: true, .. } if is_element => self.access(node, Access::Deferred, NONE).raw(),
            Passing::Cells { .. } => match self.kind(node) {
                Kind::Integer(_) | Kind::Float(_) | Kind::String(_) => {
                    let value = self.scalar(node).index();
                    self.constant(Constant::Literal(value)).raw()
                }
                Kind::Constant(_) => self.cell(node),
                Kind::Builtin(Builtin::Undef, arguments) if arguments.is_empty() => self.cell(node),
                _ if passing == CELLS && self.is_truth(node) => self.cell(node),
                Kind::Global(Sigil::Glob, _) if passing == CELLS => {
                    let src = self.reference(node, NONE);
                    self.emit_to(NONE, |dst| Ins::Deref { sigil: Sigil::Scalar, vivify: false, dst, src }).raw()
                }
                Kind::Builtin(builtin, _)
                    if matches!(builtin.alias, Alias::Part | Alias::Element) && *builtin != Builtin::Delete =>
                {
                    self.cell(node)
                }
                _ if self.is_place(node) => self.cell(node),
                _ => self.scalar(node),
            },
        }
    }

    fn repeat_list(&mut self, native: Builtin, items: NodeId, count: NodeId, want: Want) -> Operand {
        let passing = if let Want::List(passing) = want { passing.by_cell() } else { Passing::Values };
        let native = if passing == Passing::Values { native } else { Builtin::RepeatCells };
        let mut list = self.list(&[items], passing);
        let count = self.scalar(count);
        self.wait(&mut list, count);
        self.native_list(native, list, want)
    }

    /// A new array of these items.
    pub(super) fn make_array(&mut self, items: &[NodeId], hint: Operand) -> Operand {
        if let [only] = *items
            && let node = self.unwrapped(only)
            && let Kind::Binary(BinaryOp::Repeat, items, count) = self.kind(node)
            && !self.is_scalar(node)
        {
            return self
                .at(node, |this| this.repeat_list(Builtin::RepeatIntoArray, *items, *count, Want::Scalar(hint)));
        }
        let list = self.list(items, Passing::Values);
        self.consume(list, |this, mark, items| this.emit_to(hint, |dst| Ins::MakeArray { dst, mark, items }))
    }

    /// Pushes a node that may have any number of values.
    fn push_many(&mut self, node: NodeId, passing: Passing) {
        let (alias, want) = (passing != Passing::Values, Want::List(passing));
        let callee = passing.callee();
        let if_undefined = if alias { IfUndefined::Vivify } else { IfUndefined::Leave };
        self.note_string_use(node);
        match self.kind(node) {
            _ if self.is_arguments(node) && !matches!(passing, Passing::Cells { .. }) => {
                self.emit(Ins::PushArguments { alias })
            }
            _ if self.sigil_of(node) == Some(Sigil::Array) => {
                let array = self.container(node, if_undefined);
                self.emit(Ins::PushArray { alias, array, callee });
            }
            _ if self.sigil_of(node) == Some(Sigil::Hash) => {
                let hash = self.container(node, if_undefined);
                self.emit(Ins::PushHash { part: Part::Pairs, alias, hash, callee });
            }
            Kind::Local(inner) => {
                self.localize_all(*inner);
                self.push(*inner, passing);
            }
            Kind::Slice { .. } => self.push_slice(
                node,
                match passing {
                    Passing::Values => Access::Value,
                    CELLS | Passing::Arguments(_) => Access::Cell,
                    _ => Access::Deferred,
                },
            ),
            Kind::ListSlice { list, indices } => {
                let mark = self.open_list();
                self.push(*list, if alias { Passing::Cells { deferred: true, callee } } else { passing });
                let second = self.emit_number(NONE, |dst| Ins::Mark { dst });
                self.push(*indices, Passing::Values);
                self.emit(Ins::ListSlice { alias, mark, indices: second });
                self.close();
            }
            Kind::Reference(inner) => self.push_references(*inner),
            Kind::Range { from, to, .. } => {
                let ends = [self.scalar(*from), self.scalar(*to)];
                self.native(Builtin::Range, &ends, want);
            }
            Kind::Binary(BinaryOp::Repeat, items, count) => {
                self.repeat_list(Builtin::RepeatList, *items, *count, want);
            }
            Kind::Assign { target, value } => {
                let mark = self.open_list();
                self.assign_cells(*target, *value, NONE, Leaves::Cells);
                if !alias {
                    self.emit(Ins::Resolve { mark });
                }
                self.close();
            }
            Kind::BinaryAssign(op, target, value) => {
                self.binary_assign(*op, *target, *value, Context::Void);
                self.push(*target, passing);
            }
            Kind::Call { .. } | Kind::MethodCall { .. } | Kind::EvalString { .. } => {
                self.call(node, want, if alias { Lvalue::Alias } else { Lvalue::No });
            }
            Kind::Builtin(builtin, arguments) => _ = self.builtin(*builtin, arguments, want),
            Kind::Sort { comparison, items } => _ = self.sort(*comparison, items, want),
            Kind::Iterate { op: op @ (IterateOp::Map | IterateOp::Grep), body, items } => {
                self.push_iteration(*op, *body, items, passing)
            }
            Kind::Match { .. } | Kind::Split { .. } => _ = self.pattern(node, want),
            _ if self.is_control(node) => self.produce(node, want),
            _ => {
                let value = self.scalar(node);
                self.deliver(value, want);
            }
        }
    }

    fn push_references(&mut self, node: NodeId) {
        let list = self.list(&[node], CELLS);
        self.native_list(Builtin::ReferenceEach, list, Want::List(Passing::Values));
    }

    pub(super) fn push_slice(&mut self, node: NodeId, access: Access) {
        let Kind::Slice { container, keys, pairs } = self.kind(node) else { return };
        let mark = self.open_list();
        self.push(*keys, Passing::Values);
        let (sigil, container) = (self.container_sigil(*container), self.container(*container, IfUndefined::Vivify));
        self.emit(Ins::Slice { sigil, access, pairs: *pairs, container, mark });
        self.close();
    }
}

//! Variables, containers and elements as things to change or refer to.

use super::*;
use keshi_syntax::tree::UnaryOp;

/// An element whose container and key have been evaluated.
#[derive(Clone, Copy)]
pub(super) struct Element {
    pub sigil: Sigil,
    pub container: Operand,
    pub key: Operand,
}

/// See [`Lowerer::read_part`].
#[derive(Clone, Copy)]
pub(super) struct PartCopy {
    setter: Builtin,
    whole: Operand,
    /// The index and the width of a `vec`.
    field: Option<[Operand; 2]>,
    pub value: Operand,
}

/// What becomes of an undefined value that is dereferenced.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum IfUndefined {
    Leave,
    Vivify,
}

/// What a variable or an element holds next, after `local`.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum NewValue {
    Undefined,
    /// An assignment follows, so it need not be emptied.
    Assigned,
}

impl<'a> Lowerer<'a> {
    /// A scalar variable, or a temporary that holds its cell.
    pub(super) fn scalar_variable(&mut self, node: NodeId, if_undefined: IfUndefined) -> Operand {
        let vivify = if_undefined == IfUndefined::Vivify;
        match self.kind(node) {
            Kind::Lexical(index) => self.variable(*index),
            Kind::Declare(index) => self.declare(*index),
            Kind::Global(_, symbol) => {
                let glob = self.glob(*symbol);
                self.emit_to(NONE, |dst| Ins::GlobalScalar { dst, glob })
            }
            Kind::Local(inner) => self.localize(*inner, if vivify { NewValue::Assigned } else { NewValue::Undefined }),
            Kind::Deref(_, inner) => {
                let inner = &if matches!(self.kind(*inner), Kind::Do(_)) { self.inside_braces(*inner) } else { *inner };
                let src = match self.kind(*inner) {
                    Kind::Call { .. } | Kind::MethodCall { .. } if vivify => {
                        self.at(*inner, |this| this.call(*inner, Want::Scalar(NONE), Lvalue::Alias))
                    }
                    Kind::List(items) if vivify && items.len() > 1 => self.lvalue(*inner),
                    _ if vivify && self.is_place(*inner) => self.lvalue(*inner),
                    _ => self.scalar(*inner),
                };
                self.emit_to(NONE, |dst| Ins::Deref { sigil: Sigil::Scalar, vivify, dst, src })
            }
            _ => self.lvalue(node),
        }
    }

    /// A slot to assign through: a variable, or a register that holds a cell. Anything else gives a copy.
    pub(super) fn lvalue(&mut self, node: NodeId) -> Operand {
        let node = self.unwrapped(node);
        let slot = self.at(node, |this| match this.kind(node) {
            _ if this.sigil_of(node) == Some(Sigil::Scalar) => this.scalar_variable(node, IfUndefined::Vivify),
            Kind::Local(inner) if this.is_scalar(node) => this.localize(*inner, NewValue::Assigned),

            Kind::Constant(value) if value.is::<keshi_syntax::tree::Copied>() => {
                let (copy, value) = (this.temporary(), this.scalar(node));
                this.copy(copy, value);
                copy
            }
            Kind::ArrayElement { .. } if let Some(index) = this.argument_index(node) => {
                this.emit_to(NONE, |dst| Ins::ArgumentCell { dst, index })
            }
            Kind::ArrayElement { .. } | Kind::HashElement { .. } => this.access(node, Access::Cell, NONE),
            Kind::LastIndex(array) => {
                let array = this.container_reference(*array);
                this.native_cell(Builtin::LastIndexCell, &[array])
            }
            Kind::Assign { target, value } if !this.is_list_target(*target) && this.is_place(*target) => {
                if matches!(this.kind(*target), Kind::Declare(_)) {
                    return this.assign(*target, *value, Context::Scalar);
                }
                let (value, target) = (this.scalar(*value), this.lvalue(*target));
                this.copy(target, value);
                target
            }
            Kind::BinaryAssign(op, target, value) => {
                let target = this.lvalue(*target);
                this.update_variable(*op, target, *value)
            }
            Kind::LogicalAssign(op, target, value) => {
                let variable = this.lvalue(*target);
                this.logical_assign_variable(*op, (*target, variable), *value)
            }
            Kind::Unary(op @ (UnaryOp::PreIncrement | UnaryOp::PreDecrement), target) => {
                let target = this.lvalue(*target);
                this.emit(Ins::Step { delta: if *op == UnaryOp::PreIncrement { 1 } else { -1 }, old: NONE, target });
                target
            }
            Kind::Conditional { condition, then, otherwise } => {
                let (dst, skip, end) = (this.temporary(), this.label(), this.label());
                this.choose_arm(*condition, skip);
                let variable = this.lvalue(*then);
                this.emit(Ins::Promote { dst, variable });
                this.jump(end);
                this.bind(skip);
                let variable = this.lvalue(*otherwise);
                this.emit(Ins::Promote { dst, variable });
                this.bind(end);
                dst
            }
            Kind::Logical(op, left, right)
                if this.is_place(*left) || this.is_place(*right) || matches!(this.kind(*left), Kind::Call { .. }) =>
            {
                let (variable, end) = (this.lvalue(*left), this.label());
                let dst = this.cell_of(variable);
                this.settle_on(*op, *left, dst.shared(), end);
                let variable = this.lvalue(*right);
                this.emit(Ins::Promote { dst, variable });
                this.bind(end);
                dst
            }
            Kind::List(items) if !items.is_empty() => {
                items[..items.len() - 1].iter().for_each(|item| this.produce(*item, Want::Void));
                this.lvalue(items[items.len() - 1])
            }
            Kind::Call { .. } | Kind::MethodCall { .. } => this.call(node, Want::Scalar(NONE), Lvalue::Alias),
            _ if this.is_truth(node) => {
                let truth = this.scalar(node);
                this.native_cell(Builtin::TruthCell, &[truth])
            }
            Kind::Do(block)
                if let Some(only) = this.sole_place(*block)
                    && this.is_scalar(only) =>
            {
                this.lvalue(only)
            }
            Kind::Builtin(builtin, arguments) => {
                this.builtin_lvalue(*builtin, arguments).unwrap_or_else(|| this.scalar(node))
            }
            _ => this.scalar(node),
        });
        if slot.is_constant() { self.cell_of(slot).shared() } else { slot.shared() }
    }

    /// Like [`Self::lvalue`], for something that is certain to be assigned to.
    pub(super) fn target(&mut self, node: NodeId) -> Operand {
        match self.kind(self.unwrapped(node)) {
            Kind::Call { .. } | Kind::MethodCall { .. } => {
                self.call(self.unwrapped(node), Want::Scalar(NONE), Lvalue::Assign).shared()
            }
            _ => self.lvalue(node),
        }
    }

    /// A temporary that holds the slot's cell.
    pub(super) fn cell_of(&mut self, variable: Operand) -> Operand {
        self.emit_to(NONE, |dst| Ins::Promote { dst, variable })
    }

    /// The node's cell, as an item of a list.
    pub(super) fn cell(&mut self, node: NodeId) -> Operand {
        let variable = self.lvalue(node);
        self.cell_of(variable).raw()
    }

    /// The array or hash that a node names, as instructions take it: a raw operand is the container or its glob, and
    /// any other is a scalar for the instruction to dereference.
    pub(super) fn container(&mut self, node: NodeId, if_undefined: IfUndefined) -> Operand {
        let vivify = if_undefined == IfUndefined::Vivify;
        let node = self.unwrapped(node);
        match self.kind(node) {
            Kind::Lexical(index) => self.variable(*index).raw(),
            Kind::Declare(index) => self.declare(*index).raw(),
            Kind::Global(..) if self.is_arguments(node) => self.emit_to(NONE, |dst| Ins::Arguments { dst }).raw(),
            Kind::Global(_, symbol) => self.glob(*symbol).raw(),
            Kind::Local(inner) => self.localize(*inner, NewValue::Assigned).raw(),
            Kind::Deref(sigil, inner) => {
                let inner = self.inside_braces(*inner);
                match self.kind(inner) {
                    Kind::ArrayElement { .. } | Kind::HashElement { .. } if vivify => {
                        let kind = if *sigil == Sigil::Array { Vivify::Array } else { Vivify::Hash };
                        self.at(inner, |this| this.element_value(inner, kind, NONE))
                    }
                    Kind::Deref(Sigil::Scalar, _) => self.scalar_variable(inner, if_undefined),
                    // Perl does not vivify an element that it is localising.
                    Kind::Local(_) | Kind::List(_) if self.ends_with_local_element(inner) => {
                        let cell = self.scalar(inner);
                        self.snapshot(cell)
                    }
                    Kind::List(items) if vivify && items.len() > 1 => self.lvalue(inner),
                    Kind::Call { .. } | Kind::MethodCall { .. } if vivify => {
                        self.at(inner, |this| this.call(inner, Want::Scalar(NONE), Lvalue::Alias))
                    }
                    Kind::Conditional { then, otherwise, .. }
                        if vivify && (self.is_place(*then) || self.is_place(*otherwise)) =>
                    {
                        self.lvalue(inner)
                    }
                    // A block that needs a scope hands on its last scalar too.
                    Kind::Do(block) if vivify && let Some(cell) = self.last_cell(*block) => cell,
                    _ => self.scalar(inner),
                }
            }
            Kind::Assign { target, .. } if self.is_container(*target) => {
                self.produce(node, Want::Void);
                match self.kind(*target) {
                    Kind::Declare(index) => self.variable(*index).raw(),
                    Kind::Local(inner) => self.container(*inner, if_undefined),
                    _ => self.container(*target, if_undefined),
                }
            }
            _ => self.fail("Experimental operation on a scalar is now forbidden"),
        }
    }

    fn last_cell(&mut self, block: NodeId) -> Option<Operand> {
        let Kind::Block(statements) = self.kind(block) else { return None };
        statements.last()?.node.filter(|last| self.is_place(*last))?;
        let mark = self.open_list();
        self.produce(block, Want::List(CELLS));
        let cell = self.emit_to(NONE, |dst| Ins::PopLast { dst: dst.raw(), mark });
        self.close();
        Some(cell)
    }

    fn ends_with_local_element(&self, node: NodeId) -> bool {
        match self.kind(node) {
            Kind::Local(element) => self.element_parts(*element).is_some(),
            Kind::List(items) => items.last().is_some_and(|last| self.ends_with_local_element(*last)),
            _ => false,
        }
    }

    /// Looks through the braces of `@{ EXPR }`, so that what is inside can be vivified.
    fn inside_braces(&mut self, node: NodeId) -> NodeId {
        match self.kind(self.unwrapped(node)) {
            Kind::Do(block) => {
                let Some(only) = self.sole_place(*block).filter(|only| self.is_scalar(*only)) else { return node };
                if let Kind::Block(statements) = self.kind(*block) {
                    self.watch_statement(&statements[0], only);
                }
                self.unwrapped(only)
            }
            Kind::Builtin(Builtin::Scalar, arguments) if self.is_place(arguments[0]) => self.unwrapped(arguments[0]),
            _ => self.unwrapped(node),
        }
    }

    /// A reference to the container, which is vivified.
    pub(super) fn container_reference(&mut self, node: NodeId) -> Operand {
        self.refer_to_container(node, IfUndefined::Vivify)
    }

    /// The same, but an undefined value that cannot be vivified is empty, unless `use strict` forbids that.
    pub(super) fn container_to_read(&mut self, node: NodeId) -> Operand {
        self.refer_to_container(node, IfUndefined::Leave)
    }

    fn refer_to_container(&mut self, node: NodeId, if_undefined: IfUndefined) -> Operand {
        let vivify = if_undefined == IfUndefined::Vivify;
        let sigil = self.container_sigil(node);
        let src = self.container(node, IfUndefined::Vivify);
        if src.is_raw() && !src.is_constant() {
            return src.cooked();
        }
        self.emit_to(NONE, |dst| Ins::Deref { sigil, vivify, dst, src })
    }

    pub(super) fn container_sigil(&self, node: NodeId) -> Sigil {
        match self.kind(self.unwrapped(node)) {
            Kind::Assign { target, .. } => self.container_sigil(*target),
            _ => self.sigil_of(self.unwrapped(node)).unwrap_or(Sigil::Array),
        }
    }

    /// The glob that a variable of any sigil lives in.
    pub(super) fn glob_itself(&mut self, node: NodeId) -> Operand {
        let node = self.unwrapped(node);
        match self.kind(node) {
            Kind::Global(sigil, symbol) => {
                let is_in_call = *sigil != Sigil::Glob || self.sub.kind != tree::SubKind::Unit;
                if *sigil != Sigil::Scalar && is_in_call && &*self.sub.symbol(*symbol).name == "main::_" {
                    self.emit_to(NONE, |dst| Ins::Arguments { dst });
                }
                self.glob(*symbol)
            }
            Kind::Local(inner) => self.localize(*inner, NewValue::Undefined),
            Kind::Deref(_, inner) => {
                let src = self.scalar(*inner);
                self.emit_to(NONE, |dst| Ins::Deref { sigil: Sigil::Glob, vivify: false, dst, src })
            }
            _ => self.scalar(node),
        }
    }

    pub(super) fn element_parts(&self, node: NodeId) -> Option<(Sigil, NodeId, NodeId)> {
        match self.kind(self.unwrapped(node)) {
            Kind::ArrayElement { array, index } => Some((Sigil::Array, *array, *index)),
            Kind::HashElement { hash, key } => Some((Sigil::Hash, *hash, *key)),
            _ => None,
        }
    }

    pub(super) fn element(&mut self, node: NodeId) -> Option<Element> {
        let (sigil, container, key) = self.element_parts(node)?;
        let container = self.container(container, IfUndefined::Vivify);
        Some(Element { sigil, container, key: self.scalar(key) })
    }

    /// The same for one that is to be changed. An argument is reached by its cell, which needs no real `@_`.
    pub(super) fn changed_element(&mut self, node: NodeId) -> Option<Element> {
        if self.argument_index(self.unwrapped(node)).is_some() { None } else { self.element(node) }
    }

    /// Copies `$#array` or `pos` to a variable for an operator to change, which is cheaper than a cell that stands for it.
    pub(super) fn read_part(&mut self, node: NodeId) -> Option<PartCopy> {
        let (setter, whole) = match self.kind(self.unwrapped(node)) {
            Kind::LastIndex(array) => (Builtin::SetLastIndex, self.container_reference(*array).shared()),
            Kind::Builtin(Builtin::Pos, arguments) if let [only] = arguments[..] => {
                (Builtin::SetPos, self.cell(only).shared())
            }
            Kind::Builtin(Builtin::Vec, arguments) if let [text, index, bits] = arguments[..] => {
                let whole = self.cell(text).shared();
                let field = [index, bits].map(|node| {
                    let operand = self.scalar(node);
                    // It is read twice, and a tie would notice.
                    if operand.is_temporary() { operand } else { self.snapshot(operand) }.shared()
                });
                let value = self.variable_register();
                self.native_scalar(Builtin::Vec, &[whole, field[0], field[1]], value.temporary());
                return Some(PartCopy { setter: Builtin::SetVec, whole, field: Some(field), value });
            }
            _ => return None,
        };
        let value = self.variable_register();
        match setter {
            Builtin::SetPos => _ = self.native_scalar(Builtin::Pos, &[whole], value.temporary()),
            _ => self.emit(Ins::ArrayLength { offset: -1, dst: value.temporary(), array: whole.raw() }),
        }
        Some(PartCopy { setter, whole, field: None, value })
    }

    pub(super) fn write_part(&mut self, part: PartCopy) {
        match part.field {
            Some([index, bits]) => self.native(part.setter, &[part.whole, index, bits, part.value], Want::Void),
            None => self.native(part.setter, &[part.whole, part.value], Want::Void),
        };
    }

    pub(super) fn is_field(&self, element: Element) -> bool {
        element.sigil == Sigil::Hash
            && matches!(self.constant_at(element.key), Some(Constant::String(_) | Constant::Quoted(_)))
    }

    pub(super) fn load(&mut self, element: Element, vivify: Vivify, hint: Operand) -> Operand {
        let (Element { sigil, container, key }, is_field) = (element, self.is_field(element));
        self.emit_to(hint, |dst| match sigil {
            Sigil::Array => Ins::ArrayGet { vivify, dst, array: container, index: key },
            _ if is_field => Ins::FieldGet { vivify, dst, hash: container, key },
            _ => Ins::HashGet { vivify, dst, hash: container, key },
        })
    }

    pub(super) fn store(&mut self, element: Element, value: Operand) {
        let Element { sigil, container, key } = element;
        self.emit(match sigil {
            Sigil::Array => Ins::ArraySet { array: container, index: key, value },
            _ if self.is_field(element) => Ins::FieldSet { hash: container, key, value },
            _ => Ins::HashSet { hash: container, key, value },
        });
    }

    pub(super) fn element_value(&mut self, node: NodeId, vivify: Vivify, hint: Operand) -> Operand {
        if let Some(index) = self.argument_index(node) {
            return self.emit_to(hint, |dst| Ins::Argument { vivify, dst, index });
        }
        let Some((sigil, container, key)) = self.element_parts(node) else { return undef() };
        if self.is_arguments(container) {
            let index = self.last_operand(key);
            return self.emit_to(hint, |dst| Ins::ArgumentAt { vivify, dst, index });
        }
        let element =
            Element { sigil, container: self.container(container, IfUndefined::Vivify), key: self.last_operand(key) };
        self.load(element, vivify, hint)
    }

    pub(super) fn access(&mut self, node: NodeId, access: Access, hint: Operand) -> Operand {
        let Some(Element { sigil, container, key }) = self.element(node) else {
            return self.fail("argument is not a HASH or ARRAY element or slice");
        };
        self.emit_to(hint, |dst| Ins::Element { sigil, access, dst, container, key })
    }

    /// `local` on one variable or element: its new cell, container or glob.
    pub(super) fn localize(&mut self, node: NodeId, new_value: NewValue) -> Operand {
        let will_assign = new_value == NewValue::Assigned;
        let node = self.unwrapped(node);
        match (self.kind(node), self.sigil_of(node)) {
            (Kind::Global(..), Some(sigil)) => {
                let glob = self.glob_itself(node);
                self.emit_to(NONE, |dst| Ins::LocalGlobal { sigil, will_assign, dst, glob })
            }
            (Kind::Deref(_, inner), Some(sigil)) => {
                let glob = self.scalar(*inner);
                self.emit_to(NONE, |dst| Ins::LocalGlobal { sigil, will_assign, dst, glob })
            }
            (Kind::ArrayElement { .. } | Kind::HashElement { .. }, _) => {
                let cell = self.access(node, Access::Local, NONE);
                if !will_assign {
                    self.native(Builtin::ClearLocalised, &[cell.shared().raw()], Want::Void);
                }
                cell
            }
            (Kind::Lexical(index), _) => {
                self.fail(format!("Can't localize lexical variable {}", self.sub.variable(*index).name))
            }
            _ => self.lvalue(node),
        }
    }

    /// `local` without an assignment.
    pub(super) fn localize_all(&mut self, node: NodeId) {
        match self.kind(node) {
            Kind::List(items) => items.iter().for_each(|item| self.localize_all(*item)),
            Kind::Slice { .. } => {
                let values = self.open_list();
                let targets = self.emit_number(NONE, |dst| Ins::Mark { dst });
                self.push_slice(node, Access::Local);
                self.emit(Ins::AssignList { keep: false, count: NONE, mark: values, targets });
                self.close();
            }
            _ => _ = self.localize(node, NewValue::Undefined),
        }
    }

    /// `\node`, for one thing.
    pub(super) fn reference(&mut self, node: NodeId, hint: Operand) -> Operand {
        let node = self.unwrapped(node);
        match (self.sigil_of(node), self.kind(node)) {
            (Some(Sigil::Array | Sigil::Hash), _) => self.container_reference(node),
            (Some(Sigil::Glob), _) => {
                let glob = self.glob_itself(node);
                self.native_scalar(Builtin::GlobReference, &[glob], hint)
            }
            (Some(Sigil::Code), Kind::Lexical(_) | Kind::Declare(_)) => self.scalar_variable(node, IfUndefined::Leave),
            (Some(Sigil::Code), _) => {
                let src = self.callee(node);
                self.emit_to(hint, |dst| Ins::Deref { sigil: Sigil::Code, vivify: false, dst, src })
            }
            (_, Kind::Conditional { condition, then, otherwise }) => {
                let (result, other, end) = (self.temporary(), self.label(), self.label());
                self.choose_arm(*condition, other);
                for (branch, next) in [(*then, other), (*otherwise, end)] {
                    let reference = self.reference(branch, NONE);
                    self.copy(result, reference);
                    self.jump(end);
                    self.bind(next);
                }
                result
            }
            // A literal is the same scalar each time.
            (_, Kind::Integer(_) | Kind::Float(_) | Kind::String(_)) => {
                let arguments = [self.constant(Constant::Cell).raw(), self.scalar(node)];
                self.native_scalar(Builtin::LiteralReference, &arguments, hint)
            }
            _ => {
                let variable = self.lvalue(node);
                self.emit_to(hint, |dst| Ins::Reference { dst, variable })
            }
        }
    }
}

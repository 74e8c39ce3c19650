//! Assignment in all its forms.

use super::places::Element;
use super::*;
use keshi_syntax::pragmas::hint;
use keshi_syntax::tree::{BinaryOp, LogicalOp, UnaryOp, VariableIndex};

/// One scalar of a list whose length is known: a node, or a key of a slice.
#[derive(Clone, Copy)]
enum Single {
    Node(NodeId),
    Sliced { container: NodeId, key: NodeId },
}

/// What a list assignment leaves on the list stack.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Leaves {
    Nothing,
    /// Those of its targets.
    Cells,
}

impl<'a> Lowerer<'a> {
    /// Returns the value that the assignment has in scalar context, unless `context` is void.
    pub(super) fn assign(&mut self, target: NodeId, value: NodeId, context: Context) -> Operand {
        let needed = context != Context::Void;
        if let Kind::Declare(index) = self.kind(target)
            && self.sub.variable(*index).origin == tree::Origin::State
        {
            return self.initialize_state(*index, target, value);
        }
        if let Kind::Reference(inner) = self.kind(target)
            && let Kind::Declare(index) = self.kind(*inner)
            && self.sub.variable(*index).origin == tree::Origin::State
        {
            let (is_set, done) = (self.variable(*index).following(), self.label());
            self.emit(Ins::JumpIf { when: true, value: is_set, target: done });
            self.emit(Ins::Bind { dst: is_set, src: boolean(true) });
            let reference = self.scalar(value);
            self.alias(*inner, reference);
            self.bind(done);
            return self.reference(*inner, NONE);
        }
        if !needed
            && let (Kind::Deref(Sigil::Glob, glob), Kind::Reference(inner)) = (self.kind(target), self.kind(value))
            && let Kind::Deref(Sigil::Code, code) = self.kind(*inner)
            && !self.ends_by_assigning(target)
        {
            let code = self.scalar(*code);
            let (code, glob) = (self.snapshot(code), self.scalar(*glob));
            return self.native(Builtin::GlobExport, &[glob, code], Want::Void);
        }
        if let (Kind::Reference(inner), Kind::Builtin(Builtin::ClassField, arguments)) =
            (self.kind(target), self.kind(value))
            && let (Kind::Declare(variable), &Kind::Integer(index)) = (self.kind(*inner), self.kind(arguments[1]))
        {
            let (dst, object) = (self.variable(*variable).temporary(), self.scalar(arguments[0]));
            self.emit(Ins::BindField { dst, object, index: index as u32 });
            return undef();
        }
        if !needed && self.extend_target(target, value) {
            return NONE;
        }
        if self.is_list_target(target) {
            let count = if needed { self.temporary() } else { NONE };
            self.assign_list(target, value, count);
            return count;
        }
        let dst = match self.kind(target) {
            Kind::Declare(index) if self.is_fresh(*index) => self.variable(*index).temporary(),
            Kind::Declare(index) => self.declare(*index),
            Kind::Lexical(index) => self.variable(*index),
            // The variable is found first, which shows in `local $/ = <$file>`.
            Kind::Global(..) | Kind::Local(_)
                if self.sigil_of(target) == Some(Sigil::Scalar)
                    && matches!(self.kind(value), Kind::Builtin(Builtin::Readline, _)) =>
            {
                match self.kind(target) {
                    Kind::Local(inner) => self.localize(*inner, NewValue::Undefined).shared(),
                    _ => self.target(target),
                }
            }
            // These need no cell to stand for the part.
            Kind::LastIndex(array) if !needed => {
                let (value, array) = (self.scalar(value), self.container_reference(*array));
                return self.native(Builtin::SetLastIndex, &[array, value], Want::Void);
            }
            Kind::Builtin(builtin, arguments)
                if !needed
                    && matches!(
                        (builtin, arguments.len()),
                        (Builtin::Substr | Builtin::Vec, 3) | (Builtin::Pos, 1)
                    ) =>
            {
                let value = self.scalar(value);
                let mut operands = vec![self.cell(arguments[0])];
                operands.extend(arguments[1..].iter().map(|argument| self.scalar(*argument)).chain([value]));
                let setter = match builtin {
                    Builtin::Pos => Builtin::SetPos,
                    Builtin::Vec => Builtin::SetVec,
                    _ => Builtin::Substr,
                };
                return self.native(setter, &operands, Want::Void);
            }
            _ => {
                let is_local = matches!(self.kind(target), Kind::Local(_));
                let is_glob = self.sigil_of(target) == Some(Sigil::Glob);
                let is_copied_glob = is_glob && !is_local && self.sigil_of(self.unwrapped(value)) == Some(Sigil::Glob);
                let mut value = if is_copied_glob { self.glob_itself(value) } else { self.scalar(value) };
                if is_local || (needed && !is_glob) {
                    value = self.snapshot(value);
                }
                return self.assign_to(target, if needed { value.shared() } else { value });
            }
        };
        let src = self.value(value, dst);
        self.copy(dst, src);
        dst.shared()
    }

    /// Whether the sub's last statement is the assignment to `target`.
    fn ends_by_assigning(&self, target: NodeId) -> bool {
        let Kind::Block(statements) = self.kind(self.sub.body) else { return false };
        let last = statements.last().and_then(|last| last.node);
        last.is_some_and(|last| matches!(*self.kind(last), Kind::Assign { target: own, .. } if own == target))
    }

    fn initialize_state(&mut self, index: VariableIndex, target: NodeId, value: NodeId) -> Operand {
        let (variable, done) = (self.variable(index), self.label());
        self.emit(Ins::JumpIf { when: true, value: variable.following(), target: done });
        self.emit(Ins::Bind { dst: variable.following(), src: boolean(true) });
        if self.is_container(target) {
            self.assign_list(target, value, NONE);
        } else {
            self.scalar_to(value, variable);
        }
        self.bind(done);
        if self.is_container(target) { self.scalar(target) } else { variable }
    }

    /// Assigns to one scalar or glob. Returns where its value can then be read, if `value` was not used up.
    fn assign_to(&mut self, target: NodeId, value: Operand) -> Operand {
        if let Some(element) = self.changed_element(target) {
            self.store(element, value);
            return value;
        }
        match self.kind(target) {
            Kind::Declare(index) if self.is_fresh(*index) => {
                let variable = self.variable(*index);
                self.copy(variable.temporary(), value);
            }
            Kind::Reference(inner) => self.alias(*inner, value),
            Kind::Conditional { condition, then, otherwise }
                if [then, otherwise].iter().any(|side| matches!(self.kind(**side), Kind::Reference(_))) =>
            {
                let (skip, end) = (self.label(), self.label());
                self.choose_arm(*condition, skip);
                self.assign_to(*then, value.shared());
                self.jump(end);
                self.bind(skip);
                self.assign_to(*otherwise, value.shared());
                self.bind(end);
            }
            Kind::Builtin(Builtin::Keys, arguments)
                if let [hash] = arguments[..]
                    && self.is_container(hash) =>
            {
                let hash = self.container_reference(hash);
                self.native(Builtin::Presize, &[hash, value.shared()], Want::Void);
            }
            Kind::Builtin(Builtin::Undef | Builtin::Keys, _) => {}
            _ if self.sigil_of(target) == Some(Sigil::Glob) => {
                let glob = if let Kind::Local(inner) = self.kind(target) {
                    self.localize(*inner, NewValue::Assigned)
                } else {
                    self.glob_itself(target)
                }
                .shared();
                self.native(Builtin::GlobAssign, &[glob, value], Want::Void);
                return glob;
            }
            _ => {
                let variable = self.target(target);
                self.emit(Ins::Copy { dst: variable, src: value });
                return variable;
            }
        }
        value
    }

    /// `\target = reference`.
    pub(super) fn alias(&mut self, target: NodeId, reference: Operand) {
        let target = self.unwrapped(target);
        if let Kind::Conditional { condition, then, otherwise } = self.kind(target) {
            let (skip, end) = (self.label(), self.label());
            self.choose_arm(*condition, skip);
            self.alias(*then, reference.shared());
            self.jump(end);
            self.bind(skip);
            self.alias(*otherwise, reference.shared());
            return self.bind(end);
        }
        let sigil = self.sigil_of(target).unwrap_or(Sigil::Scalar);
        let expected = self.string(["SCALAR", "ARRAY", "HASH", "CODE", "GLOB"][sigil as usize]);
        let src = self.native_scalar(Builtin::AliasCheck, &[reference, expected], NONE);
        self.alias_checked(target, sigil, src);
    }

    /// The same, where `src` is known to refer to what the target is.
    fn alias_checked(&mut self, target: NodeId, sigil: Sigil, src: Operand) {
        match self.kind(target) {
            Kind::Lexical(index) | Kind::Declare(index) => {
                let variable = self.variable(*index);
                let src = match sigil {
                    Sigil::Scalar => self.emit_to(NONE, |dst| Ins::Deref { sigil, vivify: false, dst, src }),
                    Sigil::Code => return self.copy(variable, src),
                    _ => src,
                };
                self.emit(Ins::Bind { dst: variable, src });
            }
            Kind::Local(inner) => {
                self.localize(*inner, NewValue::Assigned);
                match self.kind(*inner) {
                    Kind::Global(..) => self.alias_checked(*inner, sigil, src),
                    _ => self.alias(*inner, src),
                }
            }

            Kind::ArrayElement { array: container, index: key } | Kind::HashElement { hash: container, key } => {
                let arguments = [self.container_reference(*container), self.scalar(*key), src];
                self.native(Builtin::AliasElement, &arguments, Want::Void);
            }
            _ => {
                let glob = self.glob_itself(target);
                self.native(Builtin::GlobAssign, &[glob, src], Want::Void);
            }
        }
    }

    /// Adds the scalars of a list to `singles`, or returns false if their number is not known.
    fn singles(&self, node: NodeId, singles: &mut Vec<Single>) -> bool {
        match self.kind(node) {
            Kind::List(items) => items.iter().all(|item| self.singles(*item, singles)),
            Kind::Slice { container, keys, pairs: false } => {
                let is_named = match self.kind(*container) {
                    Kind::Deref(_, inner) => matches!(self.kind(*inner), Kind::Lexical(_)),
                    kind => matches!(kind, Kind::Lexical(_)),
                };
                let start = singles.len();
                is_named
                    && self.singles(*keys, singles)
                    && singles[start..].iter_mut().all(|single| match *single {
                        Single::Node(key) => (*single = Single::Sliced { container: *container, key }, true).1,
                        Single::Sliced { .. } => false,
                    })
            }
            Kind::Reference(inner) if self.is_list_target(node) && self.is_container(self.unwrapped(*inner)) => false,
            _ => (singles.push(Single::Node(node)), self.is_scalar(node)).1,
        }
    }

    fn sliced(&mut self, container: NodeId, key: NodeId) -> Element {
        Element {
            sigil: self.container_sigil(container),
            container: self.container(container, IfUndefined::Vivify),
            key: self.scalar(key),
        }
    }

    /// Assigns pair by pair through temporaries, if both sides have the same known length.
    fn assign_pairs(&mut self, target: NodeId, value: NodeId) -> bool {
        let (mut targets, mut values) = (Vec::new(), Vec::new());
        if !self.singles(target, &mut targets) || !self.singles(value, &mut values) || targets.len() != values.len() {
            return false;
        }
        // Such a target must be found before an earlier one is changed.
        let is_indirect = |single: &Single| match *single {
            Single::Node(node) => matches!(self.kind(node), Kind::Deref(..) | Kind::Conditional { .. }),
            Single::Sliced { .. } => false,
        };
        if targets.iter().skip(1).any(is_indirect) {
            return false;
        }
        let evaluate = |single| {
            let dst = self.temporary();
            match single {
                Single::Node(node) => self.scalar_to(node, dst),
                Single::Sliced { container, key } => {
                    let element = self.sliced(container, key);
                    self.load(element, Vivify::No, dst);
                }
            }
            dst
        };
        let values: Vec<_> = values.into_iter().map(evaluate).collect();
        // Every container and key is settled before the first store can change it.
        let is_alone = targets.len() == 1;
        let changes_variables =
            targets.iter().any(|single| matches!(single, Single::Node(node) if self.sigil_of(*node).is_some()));
        let settle = |single: &Single| {
            let mut element = match *single {
                Single::Sliced { container, key } => self.sliced(container, key),
                Single::Node(node) => self.element(node)?,
            };
            if changes_variables && !is_alone {
                let (sigil, src) = (element.sigil, element.container);
                element.container = self.emit_to(NONE, |dst| Ins::Deref { sigil, vivify: true, dst, src }).raw();
                element.key = self.snapshot(element.key);
            }
            Some(element)
        };
        let elements: Vec<_> = targets.iter().map(settle).collect();
        for ((single, element), value) in targets.into_iter().zip(elements).zip(values) {
            match (element, single) {
                (Some(element), _) => self.store(element, value),
                (None, Single::Node(node)) => _ = self.assign_to(node, value),
                (None, Single::Sliced { .. }) => {}
            }
        }
        true
    }

    /// The targets of a list, each either `Assigned` or `Localized`.
    fn flat_targets(&self, list: NodeId) -> Vec<(NodeId, Role)> {
        let mut targets = Vec::new();
        self.add_targets(list, Role::Assigned, &mut targets);
        targets
    }

    fn add_targets(&self, node: NodeId, role: Role, targets: &mut Vec<(NodeId, Role)>) {
        match self.kind(node) {
            Kind::List(items) => items.iter().for_each(|item| self.add_targets(*item, role, targets)),
            Kind::Local(inner) => self.add_targets(*inner, Role::Localized, targets),
            _ => targets.push((node, role)),
        }
    }

    /// One target as `Unpack` takes it.
    fn unpack_target(&mut self, node: NodeId, role: Role) -> Operand {
        match self.kind(node) {
            Kind::Builtin(Builtin::Undef, _) => NONE,
            _ if self.sigil_of(node) == Some(Sigil::Glob) => {
                let glob = if role == Role::Localized {
                    self.localize(node, NewValue::Assigned)
                } else {
                    self.glob_itself(node)
                };
                self.native_cell(Builtin::GlobCell, &[glob]).shared()
            }
            _ if role == Role::Localized && self.is_container(node) => {
                self.localize(node, NewValue::Assigned).shared().raw()
            }
            _ if role == Role::Localized => self.localize(node, NewValue::Assigned).shared(),
            _ if self.is_container(node) => self.container_reference(node).shared().raw(),
            Kind::Declare(index) if self.is_fresh(*index) => self.variable(*index).temporary(),
            _ => self.lvalue(node),
        }
    }

    /// Whether this is `@array = reverse @array`.
    fn is_reversal(&self, target: NodeId, value: NodeId) -> bool {
        let Kind::Builtin(builtin, arguments) = self.kind(value) else { return false };
        matches!((builtin, &arguments[..]), (Builtin::Reverse, [source]) if self.is_same_array(target, *source))
    }

    fn is_same_array(&self, target: NodeId, source: NodeId) -> bool {
        match (self.kind(target), self.kind(source)) {
            (Kind::Lexical(first), Kind::Lexical(second)) => {
                first == second && self.sigil_of(target) == Some(Sigil::Array)
            }
            (Kind::Global(Sigil::Array, first), Kind::Global(Sigil::Array, second)) => {
                first == second && !self.is_arguments(target)
            }
            _ => false,
        }
    }

    /// Perl sorts `@array = sort @array` in place, so weak references stay weak.
    fn assign_list(&mut self, target: NodeId, value: NodeId, count: Operand) {
        let is_sorted_in_place = count.is_none()
            && matches!(self.kind(value), Kind::Sort { items, .. } if matches!(items[..], [source] if self.is_same_array(target, source)));
        let keep_weak = |this: &mut Self, is_done: i64| {
            if is_sorted_in_place {
                let arguments = [this.container_reference(target), this.integer(is_done)];
                this.native(Builtin::KeepWeak, &arguments, Want::Void);
            }
        };
        keep_weak(self, 0);
        self.assign_items(target, value, count);
        keep_weak(self, 1);
    }

    fn assign_items(&mut self, target: NodeId, value: NodeId, count: Operand) {
        if count.is_none() && self.is_reversal(target, value) {
            let array = self.container_reference(target);
            self.native(Builtin::ReverseArray, &[array], Want::Void);
            return;
        }
        if count.is_none() && self.assign_pairs(target, value) {
            return;
        }
        if let (Kind::Slice { container, keys, .. }, true) = (self.kind(target), count.is_none()) {
            let mark = self.open_list();
            self.push(value, Passing::Values);
            let second = self.emit_number(NONE, |dst| Ins::Mark { dst });
            self.push(*keys, Passing::Values);
            let (sigil, container) =
                (self.container_sigil(*container), self.container(*container, IfUndefined::Vivify));
            self.at(target, |this| this.emit(Ins::AssignSlice { sigil, container, mark, keys: second }));
            return self.close();
        }
        let nodes = self.flat_targets(target);
        let is_aliasing = |node: NodeId| matches!(self.kind(node), Kind::Reference(_));
        if nodes.iter().any(|(node, _)| is_aliasing(*node)) {
            return self.alias_list(&nodes, value, count);
        }
        let is_single = |(node, _): &(NodeId, Role)| self.is_scalar(*node) || self.is_container(*node);
        if nodes.len() > List::MAX_LENGTH || !nodes.iter().all(is_single) {
            return self.assign_cells(target, value, count, Leaves::Nothing);
        }
        let is_new =
            nodes.iter().all(|(node, _)| matches!(self.kind(*node), Kind::Declare(index) if self.is_fresh(*index)));
        let targets = |this: &mut Self| {
            let operands: Vec<_> = nodes.iter().map(|(node, role)| this.unpack_target(*node, *role)).collect();
            this.operands(&operands)
        };
        if is_new && count.is_none() {
            if self.is_arguments(value) {
                let targets = targets(self);
                return self.emit(Ins::UnpackArguments { skip: 0, targets });
            }
            if self.sigil_of(self.unwrapped(value)) == Some(Sigil::Array) {
                let (array, targets) = (self.container(value, IfUndefined::Leave), targets(self));
                return self.emit(Ins::UnpackArray { array, targets });
            }
        }
        if let ([(node, _)], true, true) = (&nodes[..], is_new, count.is_none())
            && let (Kind::Declare(index), Some(Sigil::Array)) = (self.kind(*node), self.sigil_of(*node))
        {
            let dst = self.variable(*index).temporary();
            self.make_array(&[value], dst);
            return;
        }
        let mut list = match self.kind(self.unwrapped(value)) {
            // Results that are not stored still last until the end of the statement.
            _ if self.origin.node != self.outermost
                && !nodes.iter().any(|(node, _)| self.is_container(*node))
                && self.has_call(value) =>
            {
                let array = self.make_array(&[value], NONE).raw();
                self.list_of_array(array)
            }
            // Nothing is read that is not assigned.
            Kind::Binary(BinaryOp::Repeat, ..) | Kind::List(_) if nodes.is_empty() => self.list(&[value], DEFERRED),
            _ => self.list(&[value], Passing::Values),
        };
        if !is_new && !nodes.iter().all(|(node, role)| *role != Role::Localized && self.is_inert(*node)) {
            self.settle(&mut list);
        }
        let targets = targets(self);
        self.consume(list, |this, mark, items| this.emit(Ins::Unpack { count, targets, mark, items }));
    }

    fn has_reference_target(&self, target: NodeId) -> bool {
        self.flat_targets(target).iter().any(|(node, _)| matches!(self.kind(*node), Kind::Reference(_)))
    }

    pub(super) fn has_call(&self, node: NodeId) -> bool {
        match self.kind(node) {
            Kind::List(items) => items.iter().any(|item| self.has_call(*item)),
            kind => matches!(kind, Kind::Call { .. } | Kind::MethodCall { .. }),
        }
    }

    /// The general list assignment.
    pub(super) fn assign_cells(&mut self, target: NodeId, value: NodeId, count: Operand, leaves: Leaves) {
        let keep = leaves == Leaves::Cells;
        if self.has_reference_target(target) {
            let nodes = self.flat_targets(target);
            let all = self.make_array(&[value], NONE).raw().shared();
            let list = self.list_of_array(all);
            let array =
                self.consume(list, |this, mark, items| this.emit_to(NONE, |dst| Ins::MakeArray { dst, mark, items }));
            self.alias_from(&nodes, array.raw(), count);
            if keep {
                self.emit(Ins::PushArray { alias: true, array: all, callee: NONE });
            }
            return;
        }
        // Where the target is `undef`, the result has the scalar that was on the right.
        let nodes = self.flat_targets(target);
        let skips = keep && nodes.iter().any(|(node, _)| matches!(self.kind(*node), Kind::Builtin(Builtin::Undef, _)));
        let mark = self.open_list();
        self.push(value, if skips { DEFERRED } else { Passing::Values });
        let targets = self.emit_number(NONE, |dst| Ins::Mark { dst });
        self.push_targets(target);
        self.emit(Ins::AssignList { keep, count, mark, targets });
        self.close();
    }

    fn push_targets(&mut self, target: NodeId) {
        for (node, role) in self.flat_targets(target) {
            match self.kind(node) {
                Kind::Slice { .. } => {
                    self.push_slice(node, if role == Role::Localized { Access::Local } else { Access::Cell })
                }
                Kind::Conditional { condition, then, otherwise } => {
                    let (skip, end) = (self.label(), self.label());
                    self.choose_arm(*condition, skip);
                    self.push_targets(*then);
                    self.jump(end);
                    self.bind(skip);
                    self.push_targets(*otherwise);
                    self.bind(end);
                }
                Kind::Call { .. } | Kind::MethodCall { .. } => _ = self.call(node, Want::List(CELLS), Lvalue::Assign),
                _ if !self.is_scalar(node) && !self.is_container(node) => self.push(node, CELLS),
                _ => {
                    let item = match self.unpack_target(node, role) {
                        NONE => undef(),
                        container if container.is_raw() => container,
                        variable if variable.is_temporary() => self.cell(node),
                        variable => self.cell_of(variable).raw(),
                    };
                    self.deliver(item, Want::List(CELLS));
                }
            }
        }
    }

    /// `\($a, @b) = LIST` and `(\$a, $b) = LIST`.
    fn alias_list(&mut self, nodes: &[(NodeId, Role)], value: NodeId, count: Operand) {
        let array = self.make_array(&[value], NONE).raw();
        self.alias_from(nodes, array, count);
    }

    /// The same from an array of references, which is used up.
    fn alias_from(&mut self, nodes: &[(NodeId, Role)], array: Operand, count: Operand) {
        if !count.is_none() {
            self.emit(Ins::ArrayLength { offset: 0, dst: count, array });
        }
        for (node, role) in nodes {
            if let Kind::Reference(inner) = self.kind(*node) {
                self.alias_next(*inner, *role, array);
            } else {
                let value = self.emit_to(NONE, |dst| Ins::ArrayRemove { front: true, dst, array });
                self.assign_to(*node, value);
            }
        }
    }

    /// Aliases `target` to as many references from the front of `array` as it needs.
    fn alias_next(&mut self, target: NodeId, role: Role, array: Operand) {
        match self.kind(target) {
            Kind::List(_) if self.sigil_of(self.unwrapped(target)) == Some(Sigil::Array) => {
                if role == Role::Localized {
                    self.localize(target, NewValue::Assigned);
                }
                let arguments = [self.container_reference(target), array.shared()];
                self.native(Builtin::AliasElements, &arguments, Want::Void);
            }
            Kind::List(items) => items.iter().for_each(|item| self.alias_next(*item, role, array)),
            Kind::Local(inner) => self.alias_next(*inner, Role::Localized, array),
            Kind::Slice { container, keys, .. } => {
                if role == Role::Localized {
                    self.localize_all(target);
                }
                let known = vec![self.container_reference(*container), array.shared()];
                let list = self.extend(super::lists::Builder::new(Passing::Values, known), &[*keys]);
                self.native_list(Builtin::AliasSlice, list, Want::Void);
            }
            _ => {
                if role == Role::Localized {
                    self.localize(target, NewValue::Assigned);
                }
                let reference = self.emit_to(NONE, |dst| Ins::ArrayRemove { front: true, dst, array });
                self.alias(target, reference);
            }
        }
    }

    pub(super) fn binary_assign(&mut self, op: BinaryOp, target: NodeId, value: NodeId, context: Context) -> Operand {
        let needed = context != Context::Void;
        if op == BinaryOp::Repeat && self.sigil_of(self.unwrapped(target)) == Some(Sigil::Array) {
            let arguments = [self.container_reference(target), self.scalar(value)];
            return self.native_scalar(Builtin::RepeatArray, &arguments, NONE);
        }
        if !needed
            && self.is_inert(value)
            && let Some(part) = self.read_part(target)
        {
            self.update_variable(op, part.value, value);
            self.write_part(part);
            return part.value;
        }
        // The element is made first if the value could tell.
        let is_late = self.element_parts(target).is_some_and(|(_, container, _)| !self.may_count(value, container));
        let Some(Element { sigil, container, key }) = is_late.then(|| self.changed_element(target)).flatten() else {
            let variable = self.target(target);
            return self.update_variable(op, variable, value);
        };
        let mode = if self.has_hint(hint::INTEGER) { Mode::ASSIGN.with(Mode::INTEGER) } else { Mode::ASSIGN };
        let key =
            if self.is_inert(value) || key.is_temporary() || op != BinaryOp::Concat { key } else { self.snapshot(key) };
        let (value, dst) = (self.scalar(value), if needed { self.temporary() } else { NONE });
        self.emit(Ins::Update { sigil, op, mode, dst, container, key, value });
        dst
    }

    pub(super) fn update_variable(&mut self, op: BinaryOp, target: Operand, value: NodeId) -> Operand {
        if op == BinaryOp::Concat {
            let parts = self.concatenation_parts(value);
            let parts = self.operands(&parts);
            self.emit(Ins::Append { target, parts });
            return target;
        }
        let right = self.scalar(value);
        self.arithmetic(op, Mode::ASSIGN, target, target, right)
    }

    /// `++` or `--`, before or after its target.
    pub(super) fn step(&mut self, op: UnaryOp, target: NodeId, context: Context) -> Operand {
        let delta = if matches!(op, UnaryOp::PreIncrement | UnaryOp::PostIncrement) { 1 } else { -1 };
        let needed = context != Context::Void;
        let wants_old = needed && op.alias != Alias::Operand;
        let is_element =
            matches!(self.kind(self.unwrapped(target)), Kind::ArrayElement { .. } | Kind::HashElement { .. });
        let dst = if wants_old || (is_element && needed) { self.temporary() } else { NONE };
        if (wants_old || !needed)
            && let Some(part) = self.read_part(target)
        {
            self.emit(Ins::Step { delta, old: dst, target: part.value });
            self.write_part(part);
            return if dst.is_none() { part.value } else { dst };
        }
        let Some(Element { sigil, container, key }) = self.changed_element(target) else {
            let (target, old) = (self.target(target), if wants_old { dst } else { NONE });
            self.emit(Ins::Step { delta, old, target });
            return if wants_old { dst } else { target };
        };
        let (op, value) = (if delta > 0 { BinaryOp::Add } else { BinaryOp::Subtract }, self.integer(1));
        let mode = if wants_old { Mode::STEP } else { Mode::STEP.with(Mode::ASSIGN) };
        self.emit(Ins::Update { sigil, op, mode, dst, container, key, value });
        dst
    }

    pub(super) fn logical_assign(&mut self, op: LogicalOp, target: NodeId, value: NodeId) -> Operand {
        // `&&=` makes the element even though it assigns nothing.
        let Some(mut element) = (op != LogicalOp::And).then(|| self.element(target)).flatten() else {
            let variable = self.target(target);
            return self.logical_assign_variable(op, (target, variable), value);
        };
        element.key = element.key.shared();
        let (result, end) = (self.load(element, Vivify::No, NONE), self.label());
        self.settle_on(op, target, result.shared(), end);
        if self.is_inert(value) {
            self.scalar_to(value, result);
            self.store(element, result.shared());
        } else {
            // The element exists while the value is worked out.
            let Element { sigil, container, key } = element;
            let cell = self.emit_to(NONE, |dst| Ins::Element { sigil, access: Access::Cell, dst, container, key });
            self.scalar_to(value, result);
            self.copy(cell.shared(), result.shared());
        }
        self.bind(end);
        result
    }

    pub(super) fn logical_assign_variable(
        &mut self,
        op: LogicalOp,
        (target, variable): (NodeId, Operand),
        value: NodeId,
    ) -> Operand {
        let end = self.label();
        self.settle_on(op, target, variable, end);
        self.scalar_to(value, variable);
        self.bind(end);
        variable
    }
}

//! Built-in functions. Most become a `Native` instruction, with arguments evaluated as their parameters say.

use super::lists::Builder;
use super::*;

impl<'a> Lowerer<'a> {
    /// Only a function that can return a list is ever asked for one.
    pub(super) fn builtin(&mut self, builtin: Builtin, arguments: &[NodeId], want: Want) -> Operand {
        let hint = if let Want::Scalar(hint) = want { hint } else { NONE };
        let is_code = |node: &NodeId| self.sigil_of(self.unwrapped(*node)) == Some(Sigil::Code);
        match (builtin, arguments) {
            (Builtin::Scalar, [value]) => self.value(*value, hint),
            (Builtin::Defined | Builtin::Exists, [code]) if is_code(code) => {
                let code = self.callee(self.unwrapped(*code));
                self.native_scalar(
                    if builtin == Builtin::Defined { Builtin::CodeDefined } else { Builtin::CodeExists },
                    &[code],
                    hint,
                )
            }
            (Builtin::Defined, [glob]) if let Kind::Deref(Sigil::Glob, name) = self.kind(*glob) => {
                let name = self.scalar(*name);
                self.native_scalar(Builtin::GlobExists, &[name], hint)
            }
            (Builtin::Defined, [value]) => self.apply(Function::Defined, *value, hint),
            (Builtin::Length, [value]) => self.apply(Function::Length, *value, hint),
            (Builtin::Ord, [value]) => self.apply(Function::Ord, *value, hint),
            (Builtin::Ref, [value]) => self.apply(Function::Ref, *value, hint),
            (Builtin::Int, [value]) => self.apply(Function::Int, *value, hint),
            (Builtin::Abs, [value]) => self.apply(Function::Abs, *value, hint),
            (Builtin::Sqrt, [value]) => self.apply(Function::Sqrt, *value, hint),
            (Builtin::Exists, [element]) => self.access(*element, Access::Exists, hint),
            (Builtin::Delete, [target]) => self.delete(*target, want),
            (Builtin::Undef, []) => undef(),
            (Builtin::Undef, [target]) => self.undefine(self.unwrapped(*target)),
            (Builtin::Wantarray, _) => match self.return_context() {
                Context::Void => undef(),
                context => boolean(context == Context::List),
            },
            (Builtin::Bless, [object]) => {
                let package = self.place().site.package.clone();
                let arguments = [self.scalar(*object), self.string(&package), boolean(true)];
                self.native(Builtin::Bless, &arguments, want)
            }
            (Builtin::Shift, [array]) if self.is_arguments(*array) => {
                self.emit_to(hint, |dst| Ins::ShiftArgument { dst })
            }
            (Builtin::Shift | Builtin::Pop, [array]) => {
                let array = self.container(*array, IfUndefined::Vivify);
                self.emit_to(hint, |dst| Ins::ArrayRemove { front: builtin == Builtin::Shift, dst, array })
            }
            (Builtin::Push, [array, items @ ..]) => {
                let array = self.container(*array, IfUndefined::Vivify);
                let list = self.list(items, Passing::Values);
                self.consume(list, |this, mark, items| this.emit(Ins::ArrayPush { array, mark, items }));
                if want == Want::Void {
                    NONE
                } else {
                    self.emit_number(hint, |dst| Ins::ArrayLength { offset: 0, dst, array })
                }
            }
            (Builtin::Keys | Builtin::Values, [container]) if matches!(want, Want::List(_)) => {
                self.push_contents(builtin == Builtin::Keys, *container, want);
                NONE
            }
            (Builtin::Keys | Builtin::Values, [container]) => {
                let container = self.container_to_read(*container);
                self.native(Builtin::CountKeys, &[container], want)
            }
            (Builtin::Substr, [text, offset, length @ ..]) if length.len() < 2 => {
                let (text, offset) = (self.lasting(*text), self.scalar(*offset));
                let length = length.first().map_or(NONE, |length| self.scalar(*length));
                self.emit_to(hint, |dst| Ins::Substring { dst, text, offset, length })
            }
            (Builtin::Substr, _) => {
                self.by_parameters(Builtin::Substr, const { Parameters::new("L$$$") }, arguments, want)
            }
            (Builtin::Readline, [handle]) if matches!(want, Want::Scalar(_)) => {
                let is_glob = self.sigil_of(self.unwrapped(*handle)) == Some(Sigil::Glob);
                let handle = if is_glob { self.glob_itself(*handle) } else { self.scalar(*handle) };
                self.emit_to(hint, |dst| Ins::ReadLine { dst, handle })
            }
            // In `<${x}>` and its kin, the function itself makes the string, or finds an overloaded operator.
            (name @ (Builtin::Glob | Builtin::Readpipe), [text])
                if let Kind::Interpolation(parts) = self.kind(*text)
                    && parts.len() == 1 =>
            {
                self.by_parameters(name, const { Parameters::new("$") }, parts, want)
            }
            (name @ (Builtin::Join | Builtin::Sprintf), [first, items @ ..])
                if items.iter().any(|item| self.has_call(*item)) && !self.takes_variables(name, *first) =>
            {
                let result = self.by_parameters(name, builtin.parameters, arguments, want);
                self.keep_objects_of_last_list();
                result
            }
            (Builtin::Pos, _) => self.by_parameters(Builtin::Pos, const { Parameters::new("L") }, arguments, want),
            // `open` makes a temporary file only for `undef` itself, which a hole after the name allows or `@_`
            // passes on.
            (Builtin::Open, [_, _, name]) if self.gives_literal_undef(*name) => {
                let mut list = self.typed_arguments(Vec::new(), const { Parameters::new("H$@") }, arguments);
                let hole = self.constant(Constant::Hole).raw();
                self.wait(&mut list, hole);
                self.native_list(Builtin::Open, list, want)
            }
            (Builtin::Open, [_, _, name]) if self.is_from_arguments(*name) => {
                self.by_parameters(Builtin::Open, const { Parameters::new("H$M") }, arguments, want)
            }
            (Builtin::Sprintf | Builtin::Pack, [format, ..]) if self.takes_variables(builtin, *format) => {
                self.by_parameters(builtin, const { Parameters::new("$M") }, arguments, want)
            }
            (Builtin::Reverse, []) if !matches!(want, Want::List(_)) => {
                let glob = self.constant(Constant::Topic);
                let topic = self.emit_to(NONE, |dst| Ins::GlobalScalar { dst, glob });
                self.native(Builtin::Reverse, &[topic], want)
            }
            (Builtin::Join, [separator, only])
                if self.is_inert(*separator) && matches!(self.kind(*only), Kind::String(_)) =>
            {
                self.apply(Function::Stringify, *only, hint)
            }
            (Builtin::Reverse, items) if let Want::List(passing) = want => {
                let list = self.list(items, passing.by_cell());
                self.native_list(Builtin::Reverse, list, want)
            }
            (Builtin::Lock, [value]) => {
                let variable = self.reference(*value, NONE);
                let is_container = self.sigil_of(self.unwrapped(*value)).is_some_and(|sigil| sigil != Sigil::Scalar);
                if is_container || matches!(want, Want::Void) {
                    self.native(Builtin::Lock, &[variable], want)
                } else {
                    self.native_cell(Builtin::Lock, &[variable])
                }
            }
            (name, _) => self.by_parameters(name, builtin.parameters, arguments, want),
        }
    }

    fn gives_literal_undef(&self, node: NodeId) -> bool {
        match self.kind(self.unwrapped(node)) {
            Kind::Builtin(builtin, arguments) => *builtin == Builtin::Undef && arguments.is_empty(),
            Kind::Conditional { then, otherwise, .. } => {
                self.gives_literal_undef(*then) || self.gives_literal_undef(*otherwise)
            }
            Kind::Logical(_, _, right) => self.gives_literal_undef(*right),
            _ => false,
        }
    }

    fn is_from_arguments(&self, node: NodeId) -> bool {
        match self.kind(self.unwrapped(node)) {
            Kind::ArrayElement { array, .. } | Kind::Slice { container: array, .. } => self.is_arguments(*array),
            _ => self.is_arguments(node),
        }
    }

    /// Has the function that was just emitted leave in its mark the objects that only its list held.
    fn keep_objects_of_last_list(&mut self) {
        if let Some(Op { instruction: Ins::Native { mark, .. }, .. }) = self.chunk.code.last_mut()
            && !mark.is_none()
        {
            *mark = mark.raw();
            self.dirty[mark.index() as usize] = true;
        }
    }

    pub(super) fn by_parameters(
        &mut self,
        name: Builtin,
        parameters: Parameters,
        arguments: &[NodeId],
        want: Want,
    ) -> Operand {
        let list = self.typed_arguments(Vec::new(), parameters, arguments);
        self.native_list(name, list, want)
    }

    fn typed_arguments(&mut self, mut operands: Vec<Operand>, parameters: Parameters, arguments: &[NodeId]) -> Builder {
        for (index, (parameter, node)) in parameters.iter().zip(arguments).enumerate() {
            let is_glob = self.sigil_of(self.unwrapped(*node)) == Some(Sigil::Glob);
            operands.push(match parameter {
                Parameter::Values => return self.extend(Builder::new(Passing::Values, operands), &arguments[index..]),
                Parameter::Aliases => {
                    return self.extend(Builder::new(CELLS, operands), &arguments[index..]);
                }
                Parameter::Changed => self.cell(*node),
                Parameter::Handle | Parameter::NewHandle if is_glob => self.glob_itself(*node),
                Parameter::NewHandle if self.is_place(*node) => {
                    let name = self.handle_name(*node);
                    let arguments = [self.cell(*node), self.string(&name)];
                    self.native_scalar(Builtin::VivifyHandle, &arguments, NONE)
                }
                Parameter::Variable | Parameter::Named => self.reference(*node, NONE),
                _ => self.scalar(*node),
            });
        }
        Builder::new(Passing::Values, operands)
    }

    /// What perl calls a handle that it makes for a variable.
    fn handle_name(&self, node: NodeId) -> String {
        match self.kind(self.unwrapped(node)) {
            Kind::Lexical(index) | Kind::Declare(index) => self.sub.variable(*index).name.to_string(),
            Kind::Global(_, symbol) => format!("${}", self.sub.symbol(*symbol).name.rsplit("::").next().unwrap_or("")),
            Kind::Deref(_, inner) | Kind::Local(inner) => self.handle_name(*inner),
            Kind::ArrayElement { array, .. } => format!("${}[...]", &self.handle_name(*array)[1..]),
            Kind::HashElement { hash, .. } => format!("${}{{...}}", &self.handle_name(*hash)[1..]),
            _ => "_GEN_".into(),
        }
    }

    /// The part of a variable that `substr`, `vec` or `pos` names, for a sub that may change its argument.
    pub(super) fn part_argument(&mut self, builtin: Builtin, arguments: &[NodeId]) -> Option<Operand> {
        let name = part_cell(builtin, arguments).filter(|_| self.is_place(arguments[0]))?;
        let whole = self.item(self.unwrapped(arguments[0]), DEFERRED);
        let list = self.typed_arguments(vec![whole], const { Parameters::new("$$") }, &arguments[1..]);
        let src = self.native_list(name, list, Want::Scalar(NONE));
        Some(self.emit_to(NONE, |dst| Ins::Deref { sigil: Sigil::Scalar, vivify: false, dst, src }))
    }

    /// The cell of a function that can be assigned to.
    pub(super) fn builtin_lvalue(&mut self, builtin: Builtin, arguments: &[NodeId]) -> Option<Operand> {
        let name = match (builtin, arguments) {
            (Builtin::Scalar, [value]) => return Some(self.lvalue(*value)),
            (Builtin::Shift | Builtin::Pop, [array]) => {
                let arguments = [self.container_reference(*array), boolean(builtin == Builtin::Shift)];
                return Some(self.native_cell(Builtin::RemoveCell, &arguments));
            }
            (Builtin::Delete, [element]) if let Some((_, container, key)) = self.element_parts(*element) => {
                let arguments = [self.container_reference(container), self.scalar(key)];
                return Some(self.native_cell(Builtin::DeleteCell, &arguments));
            }
            _ => part_cell(builtin, arguments)?,
        };
        let src = self.by_parameters(name, const { Parameters::new("L$$") }, arguments, Want::Scalar(NONE));
        Some(self.emit_to(NONE, |dst| Ins::Deref { sigil: Sigil::Scalar, vivify: false, dst, src }))
    }

    fn push_contents(&mut self, keys: bool, container: NodeId, want: Want) {
        let passing = if let Want::List(passing) = want { passing } else { Passing::Values };
        let (alias, callee) = (passing != Passing::Values, passing.callee());
        if self.container_sigil(container) == Sigil::Hash {
            // Unlike a hash in a list, these vivify.
            let hash = self.container_reference(container).raw();
            self.emit(Ins::PushHash { part: if keys { Part::Keys } else { Part::Values }, alias, hash, callee });
        } else if keys {
            let array = self.container_reference(container);
            self.native(Builtin::ArrayIndices, &[array], want);
        } else {
            let array = self.container_reference(container).raw();
            self.native(Builtin::CountKeys, &[array.shared().cooked()], Want::Void);
            self.emit(Ins::PushArray { alias, array, callee });
        }
    }

    fn delete(&mut self, target: NodeId, want: Want) -> Operand {
        let (target, access) = match self.kind(self.unwrapped(target)) {
            Kind::Local(inner) => (self.unwrapped(*inner), Access::DeleteLocal),
            _ => (self.unwrapped(target), Access::Delete),
        };
        let hint = if let Want::Scalar(hint) = want { hint } else { NONE };
        if !matches!(self.kind(target), Kind::Slice { .. }) {
            return self.access(target, access, hint);
        }
        if let Want::List(_) = want {
            self.push_slice(target, access);
            return NONE;
        }
        let mark = self.open_list();
        self.push_slice(target, access);
        let last = self.emit_to(hint, |dst| Ins::PopLast { dst, mark });
        self.close();
        last
    }

    fn undefine(&mut self, target: NodeId) -> Operand {
        if let Some(element) = self.element(target) {
            self.store(element, undef());
        } else if self.sigil_of(target).is_some_and(|sigil| sigil != Sigil::Scalar) {
            let reference = self.reference(target, NONE);
            self.native(Builtin::Undef, &[reference], Want::Void);
        } else {
            let variable = self.lvalue(target);
            self.copy(variable, undef());
        }
        undef()
    }

    /// `print` and its kin, whose first argument is their object or a hole.
    pub(super) fn indirect(
        &mut self,
        builtin: Builtin,
        object: Option<NodeId>,
        arguments: &[NodeId],
        want: Want,
    ) -> Operand {
        let object = match object {
            Some(object) if self.sigil_of(self.unwrapped(object)) == Some(Sigil::Glob) => self.glob_itself(object),
            Some(object) => self.scalar(object),
            None => self.constant(Constant::Hole).raw(),
        };
        let stores = builtin == Builtin::Printf
            && arguments.first().is_some_and(|format| self.takes_variables(Builtin::Sprintf, *format));
        let list =
            self.extend_late(Builder::new(if stores { DEFERRED } else { Passing::Values }, vec![object]), arguments);
        self.native_list(builtin, list, want)
    }

    pub(super) fn file_test(&mut self, letter: u8, operand: NodeId, hint: Operand) -> Operand {
        let value = match self.kind(operand) {
            Kind::Global(Sigil::Glob, symbol) => self.glob(*symbol),
            _ => self.scalar(operand),
        };
        let arguments = [self.integer(letter.into()), value, boolean(matches!(self.kind(operand), Kind::FileTest(..)))];
        self.native_scalar(Builtin::FileTest, &arguments, hint)
    }

    pub(super) fn sort(&mut self, comparison: Option<NodeId>, items: &[NodeId], want: Want) -> Operand {
        let changes_items = comparison.is_some_and(|block| self.changes_sorted(block));
        let comparison = match comparison.map(|node| (node, self.plain_order(node))) {
            None => self.constant(Constant::Hole).raw(),
            Some((_, Some(order))) => self.integer(order),
            Some((node, None)) => self.callee(node),
        };
        let wanted = if let Want::List(passing) = want { passing.by_cell() } else { Passing::Values };
        let mark = if changes_items && want == Want::List(Passing::Values) { self.open_list() } else { NONE };
        let list = self.extend(Builder::new(if changes_items { DEFERRED } else { wanted }, vec![comparison]), items);
        let result = self.native_list(Builtin::Sort, list, want);
        if !mark.is_none() {
            self.emit(Ins::Resolve { mark });
            self.close();
        }
        result
    }

    /// Whether a `sort` block assigns to `$a` or `$b`, which stand for the items themselves.
    fn changes_sorted(&self, comparison: NodeId) -> bool {
        let Kind::Closure(block) = self.kind(comparison) else { return false };
        let name = |node| block.global_name(node, Sigil::Scalar)?.rsplit("::").next();
        block.changes(|node| matches!(name(node), Some("a" | "b")))
    }

    /// Recognises `$a <=> $b`, `$b <=> $a`, `$a cmp $b` and `$b cmp $a`, which are numbered in that order.
    fn plain_order(&self, comparison: NodeId) -> Option<i64> {
        let Kind::Closure(block) = self.kind(comparison) else { return None };
        let order = block.simple_order().filter(|_| !self.has_hint(keshi_syntax::pragmas::hint::INTEGER))?;
        Some(2 * i64::from(!order.is_numeric) + i64::from(order.descends))
    }
}

/// The built-in that makes a cell for a part of a scalar.
fn part_cell(builtin: Builtin, arguments: &[NodeId]) -> Option<Builtin> {
    match (builtin, arguments) {
        (Builtin::Substr, [_, _] | [_, _, _]) => Some(Builtin::SubstrCell),
        (Builtin::Vec, [_, ..]) => Some(Builtin::VecCell),
        (Builtin::Pos, [_]) => Some(Builtin::PosCell),
        _ => None,
    }
}

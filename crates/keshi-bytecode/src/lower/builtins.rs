//! Built-in functions. Most become a call by name, with arguments evaluated as their parameter letters say.

use super::lists::Builder;
use super::*;
use keshi_syntax::builtins::Builtin;
use keshi_syntax::tree::BinaryOp;

impl<'a> Lowerer<'a> {
    /// Only a function that can return a list is ever asked for one.
    pub(super) fn builtin(&mut self, builtin: &'static Builtin, arguments: &[NodeId], want: Want) -> Operand {
        let hint = if let Want::Scalar(hint) = want { hint } else { NONE };
        let is_code = |node: &NodeId| self.sigil(self.bare(*node)) == Some(Sigil::Code);
        match (builtin.name, arguments) {
            ("scalar", [value]) => self.value(*value, hint),
            ("defined" | "exists", [code]) if is_code(code) => {
                let code = self.callee(self.bare(*code));
                self.native_scalar(
                    if builtin.name == "defined" { "code defined" } else { "code exists" },
                    &[code],
                    hint,
                )
            }
            ("defined", [glob]) if let Kind::Deref(Sigil::Glob, name) = self.kind(*glob) => {
                let name = self.scalar(*name);
                self.native_scalar("glob exists", &[name], hint)
            }
            ("defined", [value]) => self.apply(Function::Defined, *value, hint),
            ("length", [value]) => self.apply(Function::Length, *value, hint),
            ("ord", [value]) => self.apply(Function::Ord, *value, hint),
            ("ref", [value]) => self.apply(Function::Ref, *value, hint),
            ("int", [value]) => self.apply(Function::Int, *value, hint),
            ("abs", [value]) => self.apply(Function::Abs, *value, hint),
            ("sqrt", [value]) => self.apply(Function::Sqrt, *value, hint),
            ("exists", [element]) => self.access(*element, Access::Exists, hint),
            ("delete", [target]) => self.delete(*target, want),
            ("undef", []) => undef(),
            ("undef", [target]) => self.undefine(self.bare(*target)),
            ("wantarray", _) => match self.return_context() {
                Context::Void => undef(),
                context => boolean(context == Context::List),
            },
            ("bless", [object]) => {
                let package = self.place().site.package.clone();
                let arguments = [self.scalar(*object), self.string(&package), boolean(true)];
                self.native("bless", &arguments, want)
            }
            ("shift", [array]) if self.is_arguments(*array) => self.emit_to(hint, |dst| Ins::ShiftArgument { dst }),
            ("shift" | "pop", [array]) => {
                let array = self.container(*array, true);
                self.emit_to(hint, |dst| Ins::ArrayRemove { front: builtin.name == "shift", dst, array })
            }
            ("push", [array, items @ ..]) => {
                let array = self.container(*array, true);
                let list = self.list(items, Passing::Values);
                self.consume(list, |this, mark, items| this.emit(Ins::ArrayPush { array, mark, items }));
                if want == Want::Void {
                    NONE
                } else {
                    self.emit_number(hint, |dst| Ins::ArrayLength { offset: 0, dst, array })
                }
            }
            ("keys" | "values", [container]) if matches!(want, Want::List(_)) => {
                self.push_contents(builtin.name == "keys", *container, want);
                NONE
            }
            ("keys" | "values", [container]) => {
                let container = self.container_to_read(*container);
                self.native("count keys", &[container], want)
            }
            ("substr", [text, offset, length @ ..]) if length.len() < 2 => {
                let (text, offset) = (self.scalar(*text), self.scalar(*offset));
                let length = length.first().map_or(NONE, |length| self.scalar(*length));
                self.emit_to(hint, |dst| Ins::Substring { dst, text, offset, length })
            }
            ("substr", _) => self.by_letters("substr", "L$$$", arguments, want),
            ("readline", [handle]) if matches!(want, Want::Scalar(_)) => {
                let is_glob = self.sigil(self.bare(*handle)) == Some(Sigil::Glob);
                let handle = if is_glob { self.glob_itself(*handle) } else { self.scalar(*handle) };
                self.emit_to(hint, |dst| Ins::ReadLine { dst, handle })
            }
            // In `<${x}>` and its kin, the function itself makes the string, or finds an overloaded operator.
            (name @ ("glob" | "readpipe"), [text])
                if let Kind::Interpolation(parts) = self.kind(*text)
                    && parts.len() == 1 =>
            {
                self.by_letters(name, "$", parts, want)
            }
            (name @ ("join" | "sprintf"), [first, items @ ..])
                if items.iter().any(|item| self.has_call(*item)) && !self.takes_variables(name, *first) =>
            {
                let result = self.by_letters(name, builtin.parameters, arguments, want);
                self.keep_objects_of_last_list();
                result
            }
            ("pos", _) => self.by_letters("pos", "L", arguments, want),
            // `open` makes a temporary file only for `undef` itself, which a hole after the name allows or `@_` passes on.
            ("open", [_, _, name]) if self.gives_literal_undef(*name) => {
                let mut list = self.lettered_arguments(Vec::new(), "H$@", arguments);
                let hole = self.constant(Constant::Hole).raw();
                self.wait(&mut list, hole);
                self.native_list("open", list, want)
            }
            ("open", [_, _, name]) if self.is_from_arguments(*name) => self.by_letters("open", "H$M", arguments, want),
            ("sprintf" | "pack", [format, ..]) if self.takes_variables(builtin.name, *format) => {
                self.by_letters(builtin.name, "$M", arguments, want)
            }
            ("reverse", []) if !matches!(want, Want::List(_)) => {
                let glob = self.constant(Constant::Topic);
                let topic = self.emit_to(NONE, |dst| Ins::GlobalScalar { dst, glob });
                self.native("reverse", &[topic], want)
            }
            ("join", [separator, only]) if self.is_inert(*separator) && matches!(self.kind(*only), Kind::String(_)) => {
                self.apply(Function::Stringify, *only, hint)
            }
            ("reverse", items) if let Want::List(passing) = want => {
                let list = self.list(items, passing.by_cell());
                self.native_list("reverse", list, want)
            }
            ("lock", [value]) if self.sigil(self.bare(*value)).is_some_and(|sigil| sigil != Sigil::Scalar) => {
                self.reference(*value, hint)
            }
            ("lock", [value]) => self.value(*value, hint),
            (name, _) => self.by_letters(name, builtin.parameters, arguments, want),
        }
    }

    fn gives_literal_undef(&self, node: NodeId) -> bool {
        match self.kind(self.bare(node)) {
            Kind::Builtin(builtin, arguments) => builtin.name == "undef" && arguments.is_empty(),
            Kind::Conditional { then, otherwise, .. } => {
                self.gives_literal_undef(*then) || self.gives_literal_undef(*otherwise)
            }
            Kind::Logical(_, _, right) => self.gives_literal_undef(*right),
            _ => false,
        }
    }

    fn is_from_arguments(&self, node: NodeId) -> bool {
        match self.kind(self.bare(node)) {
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
    pub(super) fn by_letters(
        &mut self,
        name: &'static str,
        letters: &str,
        arguments: &[NodeId],
        want: Want,
    ) -> Operand {
        let list = self.lettered_arguments(Vec::new(), letters, arguments);
        self.native_list(name, list, want)
    }

    fn lettered_arguments(&mut self, mut operands: Vec<Operand>, letters: &str, arguments: &[NodeId]) -> Builder {
        for (index, (letter, node)) in letters.bytes().filter(|letter| *letter != b';').zip(arguments).enumerate() {
            let is_glob = self.sigil(self.bare(*node)) == Some(Sigil::Glob);
            operands.push(match letter {
                b'@' => return self.extend(Builder::new(Passing::Values, operands), &arguments[index..]),
                b'M' => {
                    return self.extend(Builder::new(CELLS, operands), &arguments[index..]);
                }
                b'L' => self.cell(*node),
                b'*' | b'H' if is_glob => self.glob_itself(*node),
                b'H' if self.is_place(*node) => {
                    let name = self.handle_name(*node);
                    let arguments = [self.cell(*node), self.string(&name)];
                    self.native_scalar("vivify handle", &arguments, NONE)
                }
                b'\\' | b'?' => self.reference(*node, NONE),
                _ => self.scalar(*node),
            });
        }
        Builder::new(Passing::Values, operands)
    }

    /// What perl calls a handle that it makes for a variable.
    fn handle_name(&self, node: NodeId) -> String {
        match self.kind(self.bare(node)) {
            Kind::Lexical(index) | Kind::Declare(index) => self.sub.variable(*index).name.to_string(),
            Kind::Global(_, symbol) => format!("${}", self.sub.symbol(*symbol).name.rsplit("::").next().unwrap_or("")),
            Kind::Deref(_, inner) | Kind::Local(inner) => self.handle_name(*inner),
            Kind::ArrayElement { array, .. } => format!("${}[...]", &self.handle_name(*array)[1..]),
            Kind::HashElement { hash, .. } => format!("${}{{...}}", &self.handle_name(*hash)[1..]),
            _ => "_GEN_".into(),
        }
    }

    /// The part of a variable that `substr`, `vec` or `pos` names, for a sub that may change its argument.
    pub(super) fn part_argument(&mut self, builtin: &'static Builtin, arguments: &[NodeId]) -> Option<Operand> {
        let name = part_cell(builtin, arguments).filter(|_| self.is_place(arguments[0]))?;
        let whole = self.item(self.bare(arguments[0]), DEFERRED);
        let list = self.lettered_arguments(vec![whole], "$$", &arguments[1..]);
        let src = self.native_list(name, list, Want::Scalar(NONE));
        Some(self.emit_to(NONE, |dst| Ins::Deref { sigil: Sigil::Scalar, vivify: false, dst, src }))
    }

    /// The cell of a function that can be assigned to.
    pub(super) fn builtin_lvalue(&mut self, builtin: &'static Builtin, arguments: &[NodeId]) -> Option<Operand> {
        let name = match (builtin.name, arguments) {
            ("scalar", [value]) => return Some(self.lvalue(*value)),
            ("shift" | "pop", [array]) => {
                let arguments = [self.container_reference(*array), boolean(builtin.name == "shift")];
                return Some(self.native_cell("remove cell", &arguments));
            }
            ("delete", [element]) if let Some((_, container, key)) = self.element_parts(*element) => {
                let arguments = [self.container_reference(container), self.scalar(key)];
                return Some(self.native_cell("delete cell", &arguments));
            }
            _ => part_cell(builtin, arguments)?,
        };
        let src = self.by_letters(name, "L$$", arguments, Want::Scalar(NONE));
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
            self.native("array indices", &[array], want);
        } else {
            let array = self.container_reference(container).raw();
            self.native("count keys", &[array.shared().cooked()], Want::Void);
            self.emit(Ins::PushArray { alias, array, callee });
        }
    }

    fn delete(&mut self, target: NodeId, want: Want) -> Operand {
        let (target, access) = match self.kind(self.bare(target)) {
            Kind::Local(inner) => (self.bare(*inner), Access::DeleteLocal),
            _ => (self.bare(target), Access::Delete),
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
        } else if self.sigil(target).is_some_and(|sigil| sigil != Sigil::Scalar) {
            let reference = self.reference(target, NONE);
            self.native("undef", &[reference], Want::Void);
        } else {
            let variable = self.lvalue(target);
            self.copy(variable, undef());
        }
        undef()
    }

    /// `print` and its kin, whose first argument is their object or a hole.
    pub(super) fn indirect(
        &mut self,
        builtin: &'static Builtin,
        object: Option<NodeId>,
        arguments: &[NodeId],
        want: Want,
    ) -> Operand {
        let object = match object {
            Some(object) if self.sigil(self.bare(object)) == Some(Sigil::Glob) => self.glob_itself(object),
            Some(object) => self.scalar(object),
            None => self.constant(Constant::Hole).raw(),
        };
        let stores = builtin.name == "printf"
            && arguments.first().is_some_and(|format| self.takes_variables("sprintf", *format));
        let list =
            self.extend_late(Builder::new(if stores { DEFERRED } else { Passing::Values }, vec![object]), arguments);
        self.native_list(builtin.name, list, want)
    }

    pub(super) fn file_test(&mut self, letter: u8, operand: NodeId, hint: Operand) -> Operand {
        let value = match self.kind(operand) {
            Kind::Global(Sigil::Glob, symbol) => self.glob(*symbol),
            _ => self.scalar(operand),
        };
        let arguments = [self.integer(letter.into()), value, boolean(matches!(self.kind(operand), Kind::FileTest(..)))];
        self.native_scalar("file test", &arguments, hint)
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
        let result = self.native_list("sort", list, want);
        if !mark.is_none() {
            self.emit(Ins::Resolve { mark });
            self.close();
        }
        result
    }

    /// Whether a `sort` block assigns to `$a` or `$b`, which stand for the items themselves.
    fn changes_sorted(&self, comparison: NodeId) -> bool {
        let Kind::Closure(block) = self.kind(comparison) else { return false };
        block.nodes.iter().any(|node| match node.kind {
            Kind::Assign { target, .. }
            | Kind::BinaryAssign(_, target, _)
            | Kind::LogicalAssign(_, target, _)
            | Kind::Substitute { target, .. } => {
                matches!(block.node(target).kind, Kind::Global(Sigil::Scalar, symbol)
if matches!(block.symbol(symbol).name.rsplit("::").next(), Some("a" | "b")))
            }
            _ => false,
        })
    }

    /// Recognises `$a <=> $b`, `$b <=> $a`, `$a cmp $b` and `$b cmp $a`, which are numbered in that order.
    fn plain_order(&self, comparison: NodeId) -> Option<i64> {
        let Kind::Closure(block) = self.kind(comparison) else { return None };
        let Kind::Block(statements) = &block.node(block.body).kind else { return None };
        let [statement] = &statements[..] else { return None };
        let Kind::Binary(op, left, right) = block.node(statement.node?).kind else { return None };
        let name = |node: NodeId| match block.node(node).kind {
            Kind::Global(Sigil::Scalar, symbol) => block.symbol(symbol).name.strip_prefix(&*self.place().site.package),
            _ => None,
        };
        let is_descending =
            [("::a", "::b"), ("::b", "::a")].iter().position(|names| Some(*names) == name(left).zip(name(right)))?;
        let is_textual = [BinaryOp::Compare, BinaryOp::StringCompare].iter().position(|known| *known == op)?;
        (!self.has_hint(keshi_syntax::pragmas::hint::INTEGER)).then_some((2 * is_textual + is_descending) as i64)
    }
}

/// The built-in that makes a cell for a part of a scalar.
fn part_cell(builtin: &Builtin, arguments: &[NodeId]) -> Option<&'static str> {
    match (builtin.name, arguments) {
        ("substr", [_, _] | [_, _, _]) => Some("substr cell"),
        ("vec", [_, ..]) => Some("vec cell"),
        ("pos", [_]) => Some("pos cell"),
        _ => None,
    }
}

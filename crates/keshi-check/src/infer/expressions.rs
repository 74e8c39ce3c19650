//! The types of terms and operators, in scalar and in list context.

use super::*;
use keshi_ops::{Family, Gives};
use tree::{BinaryOp, IterateOp, LogicalOp, Text, UnaryOp};

/// How many of a sub's arguments are told apart.
pub(super) const MOST_PARAMETERS: usize = 12;

pub(super) fn kind_of_string(text: &Text) -> Kinds {
    let text = text.to_unicode().trim_start().trim_start_matches(['+', '-']).to_lowercase();
    let is_word = text.starts_with(char::is_alphabetic) && !text.starts_with("inf") && !text.starts_with("nan");
    if is_word { kind::WORD } else { kind::STRING }
}

/// A bareword may be a sub that was imported in a way that is not followed.
pub(super) fn is_bareword(place: &Place, text: &Text) -> bool {
    let rest = &place.file.text[(place.span.end as usize).min(place.file.text.len())..];
    place.file.slice(place.span).strip_prefix(b"-").unwrap_or(place.file.slice(place.span))
        == text.bytes.strip_prefix(b"-").unwrap_or(&text.bytes)
        && !rest.trim_ascii_start().starts_with(b"=>")
}

impl Inference<'_> {
    pub(super) fn escape_all(&mut self, list: &List) {
        list.items.iter().chain(&list.rest).for_each(|value| self.known.heap.escape(value));
    }

    pub(super) fn any_item(&mut self, list: List) -> Type {
        let item = list.items.into_iter().chain(list.rest).fold(Type::default(), |all, value| self.join(all, value));
        if item.kinds == 0 { Type::unknown() } else { Type { parameter: None, ..item } }
    }

    pub(super) fn concatenated(&mut self, lists: Vec<List>) -> List {
        let mut whole = List::default();
        for list in lists {
            match whole.rest.take() {
                None => {
                    whole = List {
                        items: {
                            whole.items.extend(list.items);
                            whole.items
                        },
                        rest: list.rest,
                    }
                }
                Some(rest) => {
                    whole.rest =
                        Some(list.items.into_iter().chain(list.rest).fold(rest, |all, value| self.join(all, value)))
                }
            }
        }
        whole
    }

    pub(super) fn lists(&mut self, nodes: &[NodeId]) -> List {
        let lists = nodes.iter().map(|&node| self.list(node)).collect();
        self.concatenated(lists)
    }

    pub(super) fn list(&mut self, node: NodeId) -> List {
        self.deeper(|this| this.list_of(node))
    }

    fn list_of(&mut self, node: NodeId) -> List {
        match self.at(node) {
            Kind::List(items) => self.lists(items),
            _ if self.is_global(node, Sigil::Array, "main::_") => List {
                items: (0..MOST_PARAMETERS).map(|position| self.argument(position)).collect(),
                ..List::unknown()
            },
            _ if self.sigil_of(node) == Some(Sigil::Array) => {
                let array = self.container(node, IfUndefined::Leave);
                List::any_of(self.any_element(&array))
            }
            _ if self.sigil_of(node) == Some(Sigil::Hash) => {
                let hash = self.container(node, IfUndefined::Leave);
                let values = self.known.heap.any_element(&hash);
                self.known.heap.escape(&values);
                List::unknown()
            }
            &Kind::Slice { container, keys, .. } => {
                if self.is_global(container, Sigil::Array, "main::_") {
                    self.escape_arguments();
                }
                let container = self.container(container, IfUndefined::Vivify);
                self.known.heap.escape(&container);
                self.discard(keys);
                List::unknown()
            }
            &Kind::ListSlice { list, indices } => {
                [list, indices].into_iter().for_each(|part| self.discard(part));
                List::unknown()
            }
            &Kind::Range { from, to, .. } => {
                let is_numeric = [from, to].map(|end| self.scalar(end).is(kind::NUMBER))[0];
                List::any_of(if is_numeric { self.made(kind::NUMBER, node) } else { Type::unknown() })
            }
            &Kind::Conditional { condition, then, otherwise } => {
                let arm = |arm| move |this: &mut Self| Some(this.list(arm)).filter(|_| !this.frame.is_dead);
                match self.either(condition, arm(then), arm(otherwise)) {
                    (Some(one), Some(other))
                        if one.items.len() == other.items.len() && one.rest.is_none() && other.rest.is_none() =>
                    {
                        List {
                            items: one
                                .items
                                .into_iter()
                                .zip(other.items)
                                .map(|(one, other)| self.join(one, other))
                                .collect(),
                            rest: None,
                        }
                    }
                    (Some(one), Some(other)) => self.concatenated(vec![List::any_of(Type::default()), one, other]),
                    (one, other) => one.or(other).unwrap_or_else(List::unknown),
                }
            }
            &Kind::Logical(op, left, right) => {
                let mut is_single = true;
                let right = |this: &mut Self| {
                    let list = this.list(right);
                    is_single = list.items.len() == 1 && list.rest.is_none();
                    this.any_item(list)
                };
                let value = self.logical(op, left, right, Context::List);
                if is_single { List::one(value) } else { List::any_of(value) }
            }
            &Kind::Assign { target, value } => self.assignment(target, value),
            Kind::Call { .. } | Kind::MethodCall { .. } => self.call(node).list,
            Kind::Builtin(function, arguments) => self.builtin(node, *function, arguments, Context::List),
            Kind::Sort { comparison, items } => {
                let items = self.lists(items);
                let item = self.any_item(items);
                // The comparison sees them as globals, but has no reason to change them.
                match comparison.map(|comparison| self.at(comparison)) {
                    Some(Kind::Closure(block)) if block.kind != SubKind::Anonymous => {
                        _ = self.summary_with(block, item.clone())
                    }
                    _ => comparison.iter().for_each(|&comparison| self.statement(comparison)),
                }
                List::any_of(item)
            }
            Kind::Iterate { op, body, items } => {
                let list = self.lists(items);
                let item = self.any_item(list);
                let results = self.over_topic(node, items, item.clone(), |this| {
                    this.block(*body, |this, last| {
                        if *op == IterateOp::Map {
                            this.list(last)
                        } else {
                            this.statement(last);
                            List::default()
                        }
                    })
                });
                match op {
                    IterateOp::Map => List::any_of(self.any_item(results)),
                    // The test may have kept only some kinds.
                    IterateOp::Grep if item.may_be(kind::REFERENCE) => List::any_of(item),
                    _ => List::unknown(),
                }
            }
            &Kind::Do(block) => self.block(block, |this, last| Some(this.list(last))).unwrap_or_else(List::unknown),
            Kind::Match { .. }
            | Kind::Split { .. }
            | Kind::EvalBlock(_)
            | Kind::EvalString { .. }
            | Kind::Local(_)
            | Kind::Return(_)
            | Kind::Constant(_)
            | Kind::Binary(BinaryOp::Repeat, ..) => {
                self.scalar(node);
                if matches!(self.at(node), Kind::Split { .. } | Kind::Match { .. }) {
                    List::any_of(self.made(kind::STRING, node).or_nothing())
                } else {
                    List::unknown()
                }
            }
            &Kind::Reference(inner)
                if matches!(
                    self.at(inner),
                    Kind::List(_) | Kind::Slice { .. } | Kind::Call { .. } | Kind::MethodCall { .. }
                ) =>
            {
                self.scalar(node);
                List::unknown()
            }
            Kind::String(text) if is_bareword(&self.place(node), text) && !self.is_in_word_list(node) => {
                List::unknown()
            }
            Kind::If { .. } => {
                self.if_statement(node, Self::discard);
                List::unknown()
            }
            Kind::Block(_) => self.block(node, |this, last| Some(this.list(last))).unwrap_or_else(List::unknown),
            Kind::Loop(_) | Kind::Foreach(_) | Kind::Try { .. } | Kind::Defer(_) => {
                self.statement(node);
                List::unknown()
            }
            _ => List::one(self.scalar(node)),
        }
    }

    /// Whether a word is one of those in a `qw`, which are followed by neither a comma nor an operator.
    fn is_in_word_list(&self, node: NodeId) -> bool {
        let before = &self.file.text[..self.frame.sub.node(node).span.start as usize];
        let start = before
            .iter()
            .rev()
            .take(2000)
            .take_while(|&&byte| {
                crate::files::is_word_byte(byte) || byte.is_ascii_whitespace() || b":-".contains(&byte)
            })
            .count();
        before[..(before.len() - start).saturating_sub(1)].trim_ascii_end().ends_with(b"qw")
    }

    pub(super) fn any_element(&mut self, container: &Type) -> Type {
        Some(self.known.heap.any_element(container)).filter(|value| value.kinds != 0).unwrap_or_else(Type::unknown)
    }

    pub(super) fn scalar(&mut self, node: NodeId) -> Type {
        self.deeper(|this| this.scalar_of(node))
    }

    fn scalar_of(&mut self, node: NodeId) -> Type {
        let sigil = self.sigil_of(node);
        self.start_reading(node);
        let kinds = match self.at(node) {
            Kind::Integer(_) | Kind::Unsigned(_) | Kind::Float(_) => kind::NUMBER,
            Kind::String(text) if is_bareword(&self.place(node), text) && !self.is_in_word_list(node) => {
                return Type::unknown();
            }
            Kind::String(text) => {
                let name = str::from_utf8(&text.bytes).ok().filter(|name| self.program.is_declared(name));
                return Type {
                    class: name.map(|name| Class { name: name.into(), binding: Binding::Exact }),
                    ..self.made(kind_of_string(text), node)
                };
            }
            Kind::Version(..) => kind::STRING,
            Kind::Interpolation(parts) => {
                let values: Vec<Type> = parts.iter().map(|&part| self.scalar(part)).collect();
                return self.computed(self.kind_of_start(node), &values, node);
            }
            &Kind::Lexical(variable) if matches!(sigil, Some(Sigil::Scalar | Sigil::Code)) => {
                let value = self.read(variable);
                if self.frame.sub.variable(variable).origin != Origin::My {
                    self.known.heap.share(&value);
                }
                self.observe(node, Seen::Value, &value);
                return value;
            }
            &Kind::Declare(variable) if sigil == Some(Sigil::Scalar) => {
                self.initialize(variable, self.made(kind::UNDEF, node));
                return self.read(variable);
            }
            _ if self.is_global(node, Sigil::Scalar, "main::_") && !matches!(self.at(node), Kind::Local(_)) => {
                return self.frame.topic.clone();
            }
            &Kind::Global(Sigil::Scalar, symbol) => match split_name(&self.frame.sub.symbol(symbol).name).1 {
                "a" | "b" => return self.frame.compared.clone(),
                name if name.parse::<u32>().is_ok() => kind::STRING | kind::NOTHING,
                _ => return Type::unknown(),
            },
            &Kind::Local(inner) => {
                self.statement(inner);
                self.forget(inner);
                return Type::unknown();
            }
            _ if self.is_container(node) => {
                self.container(node, IfUndefined::Leave);
                kind::NUMBER
            }
            // Without a call, `&$name` only asks about the sub, which a string may name.
            &Kind::Deref(Sigil::Code, inner) => return self.opaque(&[inner]),
            &Kind::Deref(sigil, inner) => {
                self.dereference(sigil, inner, node, IfUndefined::Vivify);
                return Type::unknown();
            }
            Kind::ArrayElement { .. } | Kind::HashElement { .. } if let Some(slot) = self.slot(node) => {
                self.check_key(&slot, node, false);
                return self.element(&slot, IfUndefined::Leave);
            }
            &Kind::ArrayElement { index, .. } => {
                self.scalar(index);
                return if let &Kind::Integer(position @ 0..) = self.at(index) {
                    self.argument(position as usize)
                } else {
                    self.escape_arguments();
                    Type::unknown()
                };
            }
            &Kind::LastIndex(array) => {
                self.container(array, IfUndefined::Vivify);
                kind::NUMBER
            }
            Kind::List(items) => {
                let Some((&last, others)) = items.split_last() else { return self.made(kind::NOTHING, node) };
                others.iter().for_each(|&item| self.statement(item));
                return self.scalar(last);
            }
            &Kind::Reference(inner) => return self.reference(inner, node),
            Kind::AnonymousArray(items) => return self.construct(Sigil::Array, node, items),
            Kind::AnonymousHash(items) => return self.construct(Sigil::Hash, node, items),
            Kind::Closure(sub) => return Type { code: self.summary(sub), ..self.made(kind::CODE, node) },
            &Kind::Unary(UnaryOp::Not, operand) => {
                self.condition(operand);
                return Type::unknown();
            }
            &Kind::Unary(op, operand) if op.family() == Family::Step => {
                let new = self.update(operand, |this, old| {
                    this.computed(
                        if old.is(kind::NUMBER | kind::UNDEF) { kind::NUMBER } else { kind::NUMBER | kind::STRING },
                        std::slice::from_ref(old),
                        node,
                    )
                });
                return new.or_nothing();
            }
            &Kind::Unary(_, operand) => {
                let value = self.scalar(operand);
                return self.computed(
                    if value.is(kind::NUMBER) { kind::NUMBER } else { kind::NUMBER | kind::STRING },
                    &[value],
                    node,
                );
            }
            &Kind::Binary(_, left, right) if self.repeats_list(node) => {
                return self.opaque(&[left, right]);
            }
            &Kind::Binary(op, left, right) => {
                let value = self.scalar(left);
                return self.operate(op, (left, &value), right, node);
            }
            &Kind::BinaryAssign(op, target, value) => {
                return self.update(target, |this, old| this.operate(op, (target, old), value, node));
            }
            &Kind::Logical(op, left, right) => {
                return self.logical(op, left, |this| this.scalar(right), Context::Scalar);
            }
            &Kind::LogicalAssign(op, target, value) => {
                return self.update(target, |this, old| {
                    let (new, outcome) = this.branch(&[], |this| this.scalar(value));
                    this.meet(outcome, flow::Outcome { changes: Vec::new(), is_dead: false });
                    let kinds = if op == LogicalOp::And { old.kinds } else { old.kinds & !kind::UNDEFINED };
                    this.join(Type { kinds, ..old.clone() }, new)
                });
            }
            &Kind::Conditional { condition, then, otherwise } => {
                let arm = |arm| {
                    move |this: &mut Self| Some(this.scalar(arm)).filter(|_| !this.frame.is_dead).unwrap_or_default()
                };
                let (one, other) = self.either(condition, arm(then), arm(otherwise));
                return Some(self.join(one, other)).filter(|value| value.kinds != 0).unwrap_or_else(Type::unknown);
            }
            &Kind::Assign { target, value } => {
                return self.assignment(target, value).items.pop().unwrap_or_else(Type::unknown);
            }
            Kind::Call { .. } | Kind::MethodCall { .. } => {
                let result = self.call(node);
                if result.scalar.kinds == kind::ANY {
                    self.escape_all(&result.list);
                }
                return result.scalar;
            }
            Kind::Builtin(function, arguments) => {
                return self
                    .builtin(node, *function, arguments, Context::Scalar)
                    .items
                    .pop()
                    .unwrap_or_else(Type::unknown);
            }
            Kind::Indirect { builtin, object, arguments } => {
                self.check_template(node, *builtin, arguments);
                object.iter().for_each(|&object| self.statement(object));
                arguments.iter().for_each(|&argument| _ = self.list(argument));
                return Type::unknown();
            }
            Kind::Substitute { target, pattern, replacement } => {
                pattern.parts.iter().chain(&pattern.code_blocks).for_each(|&part| self.statement(part));
                self.edit(*target, node);
                self.region(node, Passes::Many, |this| this.statement(*replacement));
                return Type::unknown();
            }
            Kind::Transliterate { target, .. } => {
                self.edit(*target, node);
                return Type::unknown();
            }
            other @ (Kind::QuoteRegex(_)
            | Kind::Match { .. }
            | Kind::Split { .. }
            | Kind::FileTest(..)
            | Kind::Chain(..)) => {
                keshi_syntax::usage::operands(self, node).into_iter().for_each(|part| self.statement(part));
                if let Kind::Match { pattern, .. } | Kind::Split { pattern, .. } = other {
                    self.check_string_as_pattern(pattern);
                }
                let pattern = Type { blessed: Blessed::Yes, ..self.made(kind::PATTERN, node) };
                return if matches!(other, Kind::QuoteRegex(_)) { pattern } else { Type::unknown() };
            }
            &Kind::Range { from, to, .. } => {
                self.region(node, Passes::One, |this| [from, to].map(|end| this.statement(end)));
                return Type::unknown();
            }
            &Kind::Do(block) => {
                return self.block(block, |this, last| Some(this.scalar(last))).unwrap_or_else(Type::unknown);
            }
            &Kind::EvalBlock(block) => {
                self.attempt(block);
                return Type::unknown();
            }
            Kind::EvalString { code, scope, .. } => {
                self.statement(*code);
                self.evaluate(*code, scope);
                return Type::unknown();
            }
            &Kind::Return(value) => {
                self.return_value(value);
                return self.leave();
            }
            &Kind::LoopControl(_, label) => {
                label.into_iter().for_each(|label| self.statement(label));
                (self.frame.is_dead, self.frame.has_skipped) = (true, true);
                return Type::unknown();
            }
            &Kind::Goto(target) => {
                self.discard(target);
                self.expose_arguments();
                self.give(Returned::unknown());
                return if self.frame.jumps { Type::unknown() } else { self.leave() };
            }
            Kind::Slice { .. }
            | Kind::ListSlice { .. }
            | Kind::Sort { .. }
            | Kind::Iterate { .. }
            | Kind::If { .. }
            | Kind::Block(_)
            | Kind::Loop(_)
            | Kind::Foreach(_)
            | Kind::Try { .. }
            | Kind::Defer(_) => return self.opaque(&[node]),
            _ => return self.opaque(&keshi_syntax::usage::operands(self, node)),
        };
        self.made(kinds, node)
    }

    fn opaque(&mut self, nodes: &[NodeId]) -> Type {
        nodes.iter().for_each(|&node| self.discard(node));
        Type::unknown()
    }

    /// Nothing follows this on its path.
    fn leave(&mut self) -> Type {
        self.frame.has_left |= !self.frame.is_dead;
        self.frame.is_dead = true;
        Type::unknown()
    }

    pub(super) fn edit(&mut self, target: NodeId, node: NodeId) {
        if self.frame.sub.usage(target).role == Role::Updated {
            // It is left as it was if nothing matches.
            self.update(target, |this, old| this.join(old.clone(), this.made(kind::STRING, node)));
        } else {
            self.statement(target);
        }
    }

    /// A string `eval` can change the variables that it names, or any if it is not all there to see.
    fn evaluate(&mut self, code: NodeId, scope: &tree::EvalScope) {
        let text = crate::facts::text_of(self.frame.sub, code);
        let only_loads = ["require \0", "use \0"].iter().any(|start| text.trim_start().starts_with(start));
        for &variable in &scope.lexicals {
            let name = &self.frame.sub.variable(variable).name[1..];
            if text.contains('\0') && !only_loads || crate::files::word_in(text.as_bytes(), name).is_some() {
                self.pin(variable);
            }
        }
        self.expose_arguments();
    }

    /// An interpolated string is a word if its literal start shows that.
    fn kind_of_start(&self, node: NodeId) -> Kinds {
        match self.at(node) {
            Kind::Interpolation(parts)
                if let Some(Kind::String(start)) = parts.first().map(|&part| self.at(part))
                    && start.bytes.len() > 2 =>
            {
                kind_of_string(start)
            }
            _ => kind::STRING,
        }
    }

    /// The result of an operator, which overloading makes anything if an operand may be an object.
    pub(super) fn computed(&mut self, kinds: Kinds, operands: &[Type], node: NodeId) -> Type {
        let may_be_object =
            |value: &Type| value.may_be(kind::REFERENCE) && value.blessed != Blessed::No && self.may_have_operators;
        if operands.iter().any(may_be_object) { Type::unknown() } else { self.made(kinds, node) }
    }

    fn operate(&mut self, op: BinaryOp, (left, value): (NodeId, &Type), right: NodeId, node: NodeId) -> Type {
        let operands = [value.clone(), self.scalar(right)];
        let is_arithmetic = matches!(op.family(), Family::Arithmetic | Family::Shift | Family::NumericOrder);
        // An object's own operator may know what to do with a word.
        let has_object = operands.iter().any(|operand| {
            operand.class.is_some() && operand.may_be(kind::REFERENCE)
                || operand.may_be(kind::REFERENCE) && self.has_operators
        });
        if is_arithmetic && !has_object {
            self.require_number(&operands[0], left, node);
            self.require_number(&operands[1], right, node);
        }
        match op.gives {
            Gives::Text => self.computed(kind::STRING, &operands, node),
            _ if is_arithmetic => self.computed(kind::NUMBER, &operands, node),
            _ => Type::unknown(),
        }
    }

    fn reference(&mut self, inner: NodeId, node: NodeId) -> Type {
        match (self.at(inner), self.sigil_of(inner)) {
            _ if self.is_global(inner, Sigil::Array, "main::_") => {
                self.expose_arguments();
                self.made(kind::ARRAY, node)
            }
            (Kind::Lexical(_) | Kind::Declare(_), Some(Sigil::Array | Sigil::Hash)) => {
                Type { origin: Some(self.place(node)), ..self.container(inner, IfUndefined::Vivify) }
            }
            (_, Some(sigil @ (Sigil::Array | Sigil::Hash))) => {
                let container = self.container(inner, IfUndefined::Vivify);
                self.known.heap.escape(&container);
                Type { blessed: Blessed::Maybe, ..self.made(containers::kind_of(sigil), node) }
            }
            (&Kind::Global(Sigil::Code, symbol), _) => {
                let lookup = self.program.function(&self.frame.sub.symbol(symbol).name);
                Type { code: self.summary_of(lookup), ..self.made(kind::CODE, node) }
            }
            (_, sigil) => {
                self.discard(inner);
                if sigil != Some(Sigil::Code) {
                    self.share(inner);
                }
                // A scalar can hold a glob, which makes a reference to it a handle.
                let is_variable = matches!(self.at(inner), Kind::Lexical(_)) && sigil == Some(Sigil::Scalar)
                    || matches!(self.at(inner), Kind::String(_) | Kind::Integer(_));
                if is_variable {
                    Type { blessed: Blessed::Maybe, ..self.made(kind::SCALAR, node) }
                } else {
                    Type::unknown()
                }
            }
        }
    }
}

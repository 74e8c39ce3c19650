//! What the built-in functions take and give.

use super::containers::Slot;
use super::*;
use keshi_ops::{Effects, Gives, Parameter};

impl Inference<'_> {
    /// In scalar context the result is the list's last item, or unknown if it has none. `context` need not be the
    /// node's own, since a value that is returned or discarded is followed as a list too.
    pub(super) fn builtin(&mut self, node: NodeId, function: Builtin, arguments: &[NodeId], context: Context) -> List {
        let wants_list = context == Context::List;
        self.check_template(node, function, arguments);
        if let (Builtin::Require, &[path]) = (function, arguments) {
            self.check_require(node, path);
        }
        let value = match (function, arguments) {
            (
                Builtin::Shift | Builtin::Pop | Builtin::Push | Builtin::Unshift | Builtin::Splice,
                &[array, ref rest @ ..],
            ) if self.is_global(array, Sigil::Array, "main::_") => {
                rest.iter().for_each(|&argument| self.discard(argument));
                let first = if function == Builtin::Shift { self.argument(0) } else { Type::unknown() };
                self.frame.shifted = self
                    .frame
                    .shifted
                    .filter(|_| function == Builtin::Shift && self.frame.branches == 0)
                    .map(|shifted| shifted + 1);
                return if function == Builtin::Splice { List::unknown() } else { List::one(first) };
            }
            (Builtin::Shift | Builtin::Pop, &[array]) => {
                let array = self.rearranged(array);
                self.any_element(&array).or_nothing()
            }
            (Builtin::Push | Builtin::Unshift, [array, values @ ..]) => {
                let array = self.rearranged(*array);
                self.fill(&array, Sigil::Array, values, Since::Later);
                self.made(kind::NUMBER, node)
            }
            (Builtin::Keys | Builtin::Values | Builtin::Each, &[container]) => {
                let container = self.container(container, IfUndefined::Vivify);
                return match function {
                    Builtin::Keys | Builtin::Values if !wants_list => List::one(self.made(kind::NUMBER, node)),
                    Builtin::Keys => List::any_of(self.made(kind::STRING, node)),
                    Builtin::Values => List::any_of(self.any_element(&container)),
                    _ if wants_list => List {
                        items: vec![Type::unknown(), self.any_element(&container).or_nothing()],
                        rest: Some(Type::default()),
                    },
                    _ => List::unknown(),
                };
            }
            (Builtin::Reverse, _) if wants_list => {
                let items = self.lists(arguments);
                return List::any_of(self.any_item(items));
            }
            (Builtin::Delete, &[element]) if let Some(slot) = self.slot(self.unwrapped(element)) => {
                let value = self.element(&slot, IfUndefined::Leave);
                if slot.key.is_some() {
                    self.store(&slot, self.made(kind::UNDEF, node), Storing::Assignment);
                }
                value
            }
            // Code may well ask about a key that is never there.
            (Builtin::Exists, &[element]) if let Some(slot) = self.slot(self.unwrapped(element)) => {
                self.element(&slot, IfUndefined::Leave);
                Type::unknown()
            }
            (Builtin::Exists | Builtin::Defined, &[operand]) => {
                self.definedness(operand);
                Type::unknown()
            }
            (Builtin::Undef, []) => self.made(kind::UNDEF, node),
            (Builtin::Undef, &[target])
                if !matches!(
                    self.sigil_of(self.unwrapped(target)),
                    Some(Sigil::Array | Sigil::Hash | Sigil::Code | Sigil::Glob)
                ) =>
            {
                self.assign(target, self.made(kind::UNDEF, node))
            }
            (Builtin::Chomp | Builtin::Chop, &[target])
                if self.sigil_of(self.unwrapped(target)) == Some(Sigil::Scalar) =>
            {
                self.edit(target, node);
                self.made(kind::NUMBER, node)
            }
            (Builtin::Open, &[handle, ref rest @ ..]) if matches!(self.at(handle), Kind::Declare(_)) => {
                rest.iter().for_each(|&argument| self.discard(argument));
                self.assign(handle, self.made(kind::GLOB, node));
                Type::unknown()
            }
            // Any other handle may be an iterator that overloads the operator.
            (Builtin::Readline, &[handle]) => {
                let is_file =
                    self.scalar(handle).kinds == kind::GLOB || matches!(self.at(handle), Kind::Global(Sigil::Glob, _));
                let line = if is_file { self.made(kind::STRING, node).or_nothing() } else { Type::unknown() };
                return if wants_list { List::any_of(line) } else { List::one(line) };
            }
            (Builtin::Scalar, &[operand]) => self.scalar(operand),
            (Builtin::Ref, &[operand]) => {
                let value = self.inspect(operand);
                let invocant = Class { name: (*self.frame.site.package).into(), binding: Binding::Invocant };
                Type {
                    class: value.class.or(Some(invocant).filter(|_| value.parameter == Some(0))),
                    ..self.made(kind::STRING, node)
                }
            }
            (Builtin::Bless, &[reference, ref class @ ..]) => self.bless(node, reference, class.first().copied()),
            (Builtin::SubConstant | Builtin::SubSettled, &[code, ..]) => Type { code: None, ..self.scalar(code) },
            (Builtin::ClassSelf, &[first, ..]) => {
                let class = Some(Class { name: (*self.frame.site.package).into(), binding: Binding::Invocant });
                Type { class, ..self.scalar(first) }
            }
            (Builtin::SignatureCheck, &[_, least, most, pairs_from, _]) => {
                let shifted = self.frame.shifted.unwrap_or(0);
                let [least, most, pairs_from] = [least, most, pairs_from].map(|limit| {
                    if let &Kind::Integer(count @ 0..) = self.at(limit) { Some(count as usize + shifted) } else { None }
                });
                self.frame.arity = Some(Arity { least: least.unwrap_or(0), most, pairs_from });
                Type::unknown()
            }
            _ => return self.ordinary_builtin(node, function, arguments),
        };
        List::one(value)
    }

    fn ordinary_builtin(&mut self, node: NodeId, function: Builtin, arguments: &[NodeId]) -> List {
        let mut values = Vec::new();
        let only_reads = matches!(function.gives, Gives::Number | Gives::Text);
        for (&argument, parameter) in arguments.iter().zip(function.parameters.for_arguments()) {
            let is_list = parameter.context() == Context::List;
            let list = if is_list { self.list(argument) } else { List::one(self.scalar(argument)) };
            if !only_reads {
                self.escape_all(&list);
            }
            match parameter {
                Parameter::Variable => self.share(argument),
                Parameter::Named => self.forget(argument),
                _ if self.frame.sub.usage(argument).role == Role::Updated => self.forget(argument),
                _ => {}
            }
            values.extend(list.items);
        }
        self.frame.is_dead |= function.effects == Effects::Leaves;
        match (function.gives, arguments, &values[..]) {
            (Gives::Arithmetic, &[operand], [value]) => {
                self.require_number(value, operand, node);
                List::one(self.computed(kind::NUMBER, &values, node))
            }
            (Gives::Number, ..) => List::one(self.made(kind::NUMBER | kind::NOTHING, node)),
            (Gives::Text, ..) => List::one(self.made(kind::STRING, node)),
            _ if function == Builtin::Substr => List::one(self.made(kind::STRING, node).or_nothing()),
            _ if function == Builtin::Wantarray => List::one(Type::unknown()),
            _ => List::unknown(),
        }
    }

    pub(super) fn check_template(&mut self, node: NodeId, function: Builtin, arguments: &[NodeId]) {
        if self.can_report()
            && let Some(message) = crate::templates::template_fault(
                &self.file,
                self.frame.sub,
                function,
                arguments,
                &self.frame.site.pragmas,
            )
        {
            self.report(Finding::new(crate::report::code::BAD_TEMPLATE, self.place(node), message));
        }
    }

    /// Unlike a literal pattern, this is compiled only if it is reached.
    pub(super) fn check_string_as_pattern(&mut self, pattern: &tree::Pattern) {
        if pattern.is_expression
            && self.can_report()
            && !self.reading.changes_patterns
            && let Some(message) = crate::templates::pattern_fault(self.frame.sub, pattern, &self.frame.site.pragmas)
        {
            self.report(Finding::new(crate::report::code::BAD_PATTERN, self.place(pattern.parts[0]), message));
        }
    }

    fn check_require(&mut self, node: NodeId, path: NodeId) {
        let path = crate::facts::string(self.frame.sub, path).filter(|path| self.program.own.absent.contains(path));
        if let Some(module) = path.and_then(|path| Some(path.strip_suffix(".pm")?.replace('/', "::")))
            && let Some(span) = self.file.find_word(self.frame.sub.node(node).span, &module)
        {
            self.note_lack((module, Place { file: self.file.clone(), span }));
        }
    }

    /// Notes that this point requires a module which is not installed.
    pub(super) fn note_lack(&mut self, (module, place): (String, Place)) {
        let (sub, text) = (self.frame.sub, self.file.slice(self.frame.sub.span));
        let is_certain = sub.kind == SubKind::Unit || text.starts_with(b"BEGIN");
        // The blocks that `use` and `no` stand for have been seen to already.
        let is_plain_sub = sub.kind == SubKind::Named && sub.name.as_deref() != Some("BEGIN");
        if self.can_report() && self.frame.is_certain() && (is_certain || is_plain_sub) {
            self.frame.lacks.get_or_insert_with(|| (module.clone(), place.clone()));
            self.loads.push(Load { module, place, is_certain });
        }
    }

    fn rearranged(&mut self, array: NodeId) -> Type {
        let array = self.container(array, IfUndefined::Vivify);
        array.site.into_iter().for_each(|site| self.known.heap.set_flag(site, |contents| &mut contents.is_shuffled));
        array
    }

    /// Follows the operand of a question about its type. Code that asks expects more than one answer, so unless the
    /// question is a test that narrows, what was known is dropped.
    pub(super) fn inspect(&mut self, operand: NodeId) -> Type {
        let operand = self.unwrapped(operand);
        if let Some(slot) = self.slot(operand) {
            let value = self.element(&slot, IfUndefined::Leave);
            if slot.key.is_some() || slot.container.site.is_some() {
                self.store(&Slot { key: slot.key.clone(), ..slot }, Type::unknown(), Storing::Assignment);
            }
            return value;
        }
        let value = self.scalar(operand);
        match *self.at(operand) {
            Kind::Lexical(variable) if value.class.is_none() => {
                self.known.heap.escape(&value);
                if self.is_volatile(variable) {
                    self.write(variable, Type::unknown())
                } else {
                    self.refine(variable, Type { parameter: value.parameter, ..Type::unknown() })
                }
                self.frame.has_left |= value.parameter.is_some();
            }
            Kind::Global(..) if self.is_global(operand, Sigil::Scalar, "main::_") => {
                self.known.heap.escape(&value);
                self.frame.topic = Type::unknown();
            }
            _ => {}
        }
        value
    }

    fn bless(&mut self, node: NodeId, reference: NodeId, class: Option<NodeId>) -> Type {
        let (value, name) = (self.scalar(reference), class.map_or_else(Type::unknown, |class| self.scalar(class)));
        let package: Arc<str> = (*self.frame.site.package).into();
        let literal = class
            .and_then(|class| crate::facts::string(self.frame.sub, class))
            .map(|name| Class { name: name.into(), binding: Binding::Exact });
        let own = class
            .is_none_or(|class| self.span_text(class) == b"__PACKAGE__")
            .then(|| Class { name: package.clone(), binding: Binding::Exact });
        let is_method = self.frame.sub.kind == SubKind::Named && &*package != "main";
        let invocant = (name.parameter == Some(0) && is_method)
            .then(|| Class { name: package.clone(), binding: Binding::Invocant });
        let class = literal.or(own).or(name.class).or(invocant);
        let kinds = if value.is(kind::REFERENCE) { value.kinds & kind::REFERENCE } else { kind::REFERENCE };
        // An object that changes its class takes its other references with it.
        if let Some(old) = value.class.as_ref().filter(|old| class.as_ref().is_none_or(|new| new.name != old.name)) {
            let was_blessed_again = std::mem::replace(
                &mut self.known.shapes.entry(old.name.to_string()).or_default().is_blessed_again,
                true,
            );
            self.learn(!was_blessed_again);
        }
        let owner = class.as_ref().map_or(package, |class| class.name.clone());
        if value.class.is_none() {
            let shape = self.known.shapes.entry(owner.to_string()).or_default();
            let old = shape.kinds;
            shape.kinds |= kinds;
            self.learn(old | kinds != old);
        }
        if let Some(site) = value.site.filter(|_| kinds == kind::HASH) {
            let contents = self.known.heap.contents(site);
            let fields: Vec<_> = contents
                .entries
                .iter()
                .filter(|(_, entry)| entry.1)
                .map(|(key, entry)| (key.clone(), entry.0.clone()))
                .collect();
            if contents.rest.kinds != 0 {
                self.open_fields(&Type { class: class.clone(), ..Type::default() });
            }
            fields.into_iter().for_each(|(key, value)| self.set_field(&owner, &key, value));
        }
        self.known.heap.escape(&value);
        self.known.heap.allow_blessing(&value);
        let object = Type { blessed: Blessed::Yes, class, ..self.made(kinds, node) };
        match *self.at(self.unwrapped(reference)) {
            Kind::Lexical(variable) => self.write(variable, object.clone()),
            Kind::Assign { target, .. } => self.forget(target),
            _ => self.forget(reference),
        }
        self.frame.changes_arguments |= value.parameter.is_some();
        object
    }

    fn span_text(&self, node: NodeId) -> &[u8] {
        self.file.slice(self.frame.sub.node(node).span)
    }
}

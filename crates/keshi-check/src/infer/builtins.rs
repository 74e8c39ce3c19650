//! What the built-in functions take and give.

use super::containers::Slot;
use super::*;
use keshi_syntax::builtins::Builtin;

/// These give one number or one string in any context, whatever their operands are.
const NUMERIC: [&str; 8] = ["index", "rindex", "ord", "hex", "oct", "rand", "time", "length"];
const TEXTUAL: [&str; 9] = ["join", "sprintf", "lc", "uc", "lcfirst", "ucfirst", "chr", "quotemeta", "pack"];
/// These take a number, and an object can overload them.
const MATHEMATICAL: [&str; 7] = ["abs", "int", "sqrt", "sin", "cos", "exp", "log"];

impl Inference<'_> {
    /// In scalar context the result is the list's last item, or unknown if it has none.
    pub(super) fn builtin(&mut self, node: NodeId, function: &Builtin, arguments: &[NodeId], wants_list: bool) -> List {
        let name = function.name;
        let value = match (name, arguments) {
            ("shift" | "pop" | "push" | "unshift" | "splice", &[array, ref rest @ ..])
                if self.is_global(array, Sigil::Array, "main::_") =>
            {
                rest.iter().for_each(|&argument| self.discard(argument));
                let first = if name == "shift" { self.argument(0) } else { Type::unknown() };
                self.frame.shifted = self
                    .frame
                    .shifted
                    .filter(|_| name == "shift" && self.frame.branches == 0)
                    .map(|shifted| shifted + 1);
                return if name == "splice" { List::unknown() } else { List::one(first) };
            }
            ("shift" | "pop", &[array]) => {
                let array = self.rearranged(array);
                self.any_element(&array).or_nothing()
            }
            ("push" | "unshift", [array, values @ ..]) => {
                let array = self.rearranged(*array);
                self.fill(&array, false, values, false);
                self.made(kind::NUMBER, node)
            }
            ("keys" | "values" | "each", &[container]) => {
                let container = self.container(container, true);
                return match name {
                    "keys" | "values" if !wants_list => List::one(self.made(kind::NUMBER, node)),
                    "keys" => List::any_of(self.made(kind::STRING, node)),
                    "values" => List::any_of(self.any_element(&container)),
                    _ if wants_list => List {
                        items: vec![Type::unknown(), self.any_element(&container).or_nothing()],
                        rest: Some(Type::default()),
                    },
                    _ => List::unknown(),
                };
            }
            ("reverse", _) if wants_list => {
                let items = self.lists(arguments);
                return List::any_of(self.any_item(items));
            }
            ("delete", &[element]) if let Some(slot) = self.slot(self.unwrapped(element)) => {
                let value = self.element(&slot, false);
                if slot.key.is_some() {
                    self.store(&slot, self.made(kind::UNDEF, node), true);
                }
                value
            }
            ("exists" | "defined", &[operand]) => {
                self.definedness(operand);
                Type::unknown()
            }
            ("undef", []) => self.made(kind::UNDEF, node),
            ("undef", &[target])
                if !matches!(
                    self.sigil_of(self.unwrapped(target)),
                    Some(Sigil::Array | Sigil::Hash | Sigil::Code | Sigil::Glob)
                ) =>
            {
                self.assign(target, self.made(kind::UNDEF, node))
            }
            ("chomp" | "chop", &[target]) if self.sigil_of(self.unwrapped(target)) == Some(Sigil::Scalar) => {
                self.edit(target, true, node);
                self.made(kind::NUMBER, node)
            }
            ("open", &[handle, ref rest @ ..]) if matches!(self.at(handle), Kind::Declare(_)) => {
                rest.iter().for_each(|&argument| self.discard(argument));
                self.assign(handle, self.made(kind::GLOB, node));
                Type::unknown()
            }
            // Any other handle may be an iterator that overloads the operator.
            ("readline", &[handle]) => {
                let is_file =
                    self.scalar(handle).kinds == kind::GLOB || matches!(self.at(handle), Kind::Global(Sigil::Glob, _));
                let line = if is_file { self.made(kind::STRING, node).or_nothing() } else { Type::unknown() };
                return if wants_list { List::any_of(line) } else { List::one(line) };
            }
            ("scalar", &[operand]) => self.scalar(operand),
            ("ref", &[operand]) => {
                let value = self.inspect(operand);
                let invocant = Class { name: (*self.frame.site.package).into(), binding: Binding::Invocant };
                Type {
                    class: value.class.or(Some(invocant).filter(|_| value.parameter == Some(0))),
                    ..self.made(kind::STRING, node)
                }
            }
            ("bless", &[reference, ref class @ ..]) => self.bless(node, reference, class.first().copied()),
            ("sub constant" | "sub settled", &[code, ..]) => Type { code: None, ..self.scalar(code) },
            ("class self", &[first, ..]) => {
                let class = Some(Class { name: (*self.frame.site.package).into(), binding: Binding::Invocant });
                Type { class, ..self.scalar(first) }
            }
            ("signature check", &[_, least, most, pairs_from, _]) => {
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

    fn ordinary_builtin(&mut self, node: NodeId, function: &Builtin, arguments: &[NodeId]) -> List {
        let (name, mut values) = (function.name, Vec::new());
        let (mut letters, mut letter) = (function.parameters.bytes().filter(|&letter| letter != b';'), b'@');
        let only_reads = NUMERIC.contains(&name) || TEXTUAL.contains(&name);
        for (position, &argument) in arguments.iter().enumerate() {
            letter = letters.next().unwrap_or(letter);
            let list =
                if matches!(letter, b'@' | b'M') { self.list(argument) } else { List::one(self.scalar(argument)) };
            if !only_reads {
                self.escape_all(&list);
            }
            match letter {
                b'\\' => self.share(argument),
                b'L' | b'M' | b'H' | b'?' => self.forget(argument),
                _ if name == "substr" && position == 0 && arguments.len() == 4 => self.forget(argument),
                _ => {}
            }
            values.extend(list.items);
        }
        self.frame.is_dead |= matches!(name, "die" | "exit");
        match (arguments, &values[..]) {
            (&[operand], [value]) if MATHEMATICAL.contains(&name) => {
                self.require_number(value, operand, node);
                List::one(self.computed(kind::NUMBER, &values, node))
            }
            _ if only_reads => List::one(
                self.made(if NUMERIC.contains(&name) { kind::NUMBER | kind::NOTHING } else { kind::STRING }, node),
            ),
            _ if name == "substr" => List::one(self.made(kind::STRING, node).or_nothing()),
            _ if name == "wantarray" => List::one(Type::unknown()),
            _ => List::unknown(),
        }
    }

    fn rearranged(&mut self, array: NodeId) -> Type {
        let array = self.container(array, true);
        array.site.into_iter().for_each(|site| self.known.heap.set_flag(site, |contents| &mut contents.is_shuffled));
        array
    }

    /// Follows the operand of a question about its type. Code that asks expects more than one answer, so unless the
    /// question is a test that narrows, what was known is dropped.
    pub(super) fn inspect(&mut self, operand: NodeId) -> Type {
        let operand = self.unwrapped(operand);
        if let Some(slot) = self.slot(operand) {
            let value = self.element(&slot, false);
            if slot.key.is_some() || slot.container.site.is_some() {
                self.store(&Slot { key: slot.key.clone(), ..slot }, Type::unknown(), true);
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

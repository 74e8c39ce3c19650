//! Calls of subs and methods.

use super::*;
use crate::program::Lookup;
use crate::report::code;

/// Functions that never return.
const FATAL: [&str; 2] = ["Carp::croak", "Carp::confess"];

/// Native functions that do not assign to their arguments, by their packages and by their names.
const HARMLESS_PACKAGES: [&str; 5] = ["Carp", "Data::Dumper", "List::Util", "POSIX", "Test::More"];

/// Functions that call a block to see whether it dies.
const CATCHERS: [&str; 7] = ["try", "dies", "dies_ok", "throws_ok", "exception", "lives", "warning"];

impl<'a> Inference<'a> {
    pub(super) fn summary_of(&mut self, lookup: Lookup) -> Option<Arc<Summary>> {
        let Lookup::Found(full, entry) = lookup else { return None };
        match self.named.get(&full) {
            Some(&sub) => self.deeper(|this| this.summary(sub)),
            None => self.accessor_summary(split_name(&full).0, entry),
        }
    }

    fn is_blessed_again(&self, class: &Class) -> bool {
        let classes = self.program.ancestry(&class.name).0;
        classes.iter().flat_map(|class| self.shapes_of(class)).any(|shape| shape.is_blessed_again)
    }

    pub(super) fn method<'c>(&'c self, class: &'c Class, name: &str) -> Lookup<'c> {
        if self.is_blessed_again(class) {
            return Lookup::Unknown;
        }
        self.program.method(&class.name, name, 0, class.binding)
    }

    pub(super) fn call(&mut self, node: NodeId) -> Returned {
        match self.at(node) {
            Kind::MethodCall { invocant, method, arguments } => self.method_call(node, *invocant, *method, arguments),
            Kind::Call { callee, arguments } => self.function_call(node, *callee, arguments.as_deref()),
            _ => Returned::unknown(),
        }
    }

    /// The sub of this file that a name means.
    fn target(&self, lookup: &Lookup) -> Option<&'a Sub> {
        if let Lookup::Found(full, _) = lookup { self.named.get(full).copied() } else { None }
    }

    fn function_call(&mut self, node: NodeId, callee: NodeId, arguments: Option<&[NodeId]>) -> Returned {
        let full = crate::facts::global(self.frame.sub, callee, Sigil::Code).unwrap_or_default();
        let original = self.program.entry(full).and_then(|entry| entry.original.as_deref()).unwrap_or(full);
        let (package, name) = split_name(original);
        let is_idle = !self.can_report() && self.program.entry(full).is_none();
        let lookup = if full.is_empty() || is_idle { Lookup::Unknown } else { self.program.function(full) };
        if let Lookup::Missing(nearest) = lookup {
            let message = format!("there is no sub {}", full.strip_prefix("main::").unwrap_or(full));
            let finding = Finding::new(code::MISSING_SUB, self.place(node), message);
            self.report(finding.suggesting(name, nearest).unless_defined(full));
        } else if self.program.entry(full).is_none() {
            self.doubt(name, node, |_| slips::Role::Sub(package.into()));
        }
        if let (Some(&[operand, ref rest @ ..]), "blessed" | "reftype" | "isa" | "can", false) =
            (arguments, name, self.named.contains_key(full))
        {
            self.inspect(operand);
            rest.iter().for_each(|&argument| self.discard(argument));
            return List::one(Type::unknown()).into();
        }
        if package == "List::Util"
            && let Some(result) = self.list_utility(node, name, arguments.unwrap_or_default())
        {
            return result;
        }
        let code = match *self.at(callee) {
            Kind::Deref(_, code) => self.dereference(Sigil::Code, code, node, IfUndefined::Leave).code,
            Kind::Lexical(variable) => self.read(variable).code,
            _ => None,
        };
        let Some(arguments) = arguments else {
            self.expose_arguments();
            return Returned::unknown();
        };
        let was_probing = self.is_probing;
        self.is_probing |= CATCHERS.contains(&name)
            && arguments.first().is_some_and(
                |&first| matches!(self.at(first), Kind::Closure(block) if Self::is_short(block, block.body)),
            );
        let values = self.lists(arguments);
        self.is_probing = was_probing;
        let is_kept = self.pass_arguments(node, self.target(&lookup).as_slice(), arguments, &values);
        let summary = code.or_else(|| self.summary_of(lookup));
        let result = self.apply(node, summary.as_deref(), values, is_kept);
        if !HARMLESS_PACKAGES.contains(&package) {
            self.pass_by_alias(summary.as_deref(), arguments);
        }
        self.frame.is_dead |= FATAL.contains(&original);
        result
    }

    fn list_utility(&mut self, node: NodeId, name: &str, arguments: &[NodeId]) -> Option<Returned> {
        let value = match (name, arguments) {
            ("first" | "any" | "all" | "none" | "notall", [block, items @ ..])
                if let Kind::Closure(block) = self.at(*block) =>
            {
                let items = self.lists(items);
                let item = self.any_item(items);
                self.summary_with(block, item.clone());
                if name == "first" && item.may_be(kind::REFERENCE) { item } else { Type::unknown() }
            }
            ("sum" | "sum0" | "product", _) => {
                let items = self.lists(arguments);
                let item = self.any_item(items);
                self.computed(kind::NUMBER, &[item], node)
            }
            _ => return None,
        };
        Some(List::one(value.or_nothing()).into())
    }

    fn invocant(&mut self, node: NodeId) -> Type {
        match self.at(node) {
            Kind::String(name) if self.program.may_be_function(&name.to_unicode()) => Type::unknown(),
            Kind::String(name) => Type {
                class: Some(Class { name: name.to_unicode().into(), binding: Binding::Exact }),
                ..self.made(kind::WORD, node)
            },
            _ => {
                let value = self.scalar(node);
                Type { class: value.class.clone().or_else(|| self.class_made_by(value.maker.as_ref()?)), ..value }
            }
        }
    }

    /// The class of what `new` gives, now that more modules have been read than by the file that called it.
    pub(super) fn class_made_by(&self, maker: &Arc<str>) -> Option<Class> {
        let Lookup::Found(_, entry) = self.program.method(maker, "new", 0, Binding::Exact) else { return None };
        let made = entry.summary.as_ref()?.result.scalar.class.as_ref()?;
        let name = if made.binding == Binding::Invocant { maker } else { &made.name };
        Some(Class { name: name.clone(), binding: Binding::Derived })
    }

    fn method_call(&mut self, node: NodeId, invocant: NodeId, method: NodeId, arguments: &[NodeId]) -> Returned {
        let (sub, program) = (self.frame.sub, self.program);
        // `word $value` and `word {...}` are as likely to call a sub that was imported in some unknown way.
        if sub.node(node).span.start < sub.node(invocant).span.start && !matches!(self.at(invocant), Kind::String(_)) {
            self.expose_arguments();
            self.frame.has_left = true;
            self.attempt(invocant);
            self.give(Returned::unknown());
            arguments.iter().for_each(|&argument| self.discard(argument));
            self.pass_by_alias(None, &[arguments, &[invocant]].concat());
            // A prototype may take a reference to it.
            if let Kind::Declare(_) = self.at(invocant) {
                self.share(invocant);
            }
            return Returned::unknown();
        }
        let mut object = self.invocant(invocant);
        let name = if let Kind::String(name) = self.at(method) { name.to_unicode() } else { String::new() };
        self.observe_receiver(invocant, method, &object);
        let class = object.class.clone();
        let mut is_exact =
            name.starts_with("SUPER::") || class.as_ref().is_some_and(|class| class.binding == Binding::Exact);
        let lookup = match name.strip_prefix("SUPER::") {
            _ if name.is_empty() => {
                let value = self.scalar(method);
                self.observe(method, Seen::ComputedMethod, &value);
                Lookup::Unknown
            }
            Some(name) => self.inherited(node, name),
            None => {
                self.require(&object, Need::Method((*name).into()), invocant, node);
                class
                    .as_ref()
                    .filter(|class| !self.is_blessed_again(class))
                    .map_or(Lookup::Unknown, |class| program.method(&class.name, &name, 0, class.binding))
            }
        };
        if let Lookup::Unknown = lookup {
            let likely = class.as_ref().map(|class| &class.name).or(object.maker.as_ref());
            self.doubt(name.strip_prefix("SUPER::").unwrap_or(&name), node, |_| {
                slips::Role::Method(likely.map(|it| it.to_string()))
            });
        }
        class.iter().filter(|_| name == "new").for_each(|class| self.check_construction(class, arguments));
        if matches!(&*name, "can" | "DOES" | "does")
            && let Kind::Lexical(variable) = *self.at(invocant)
            && class.is_some()
        {
            self.refine(variable, Type { class: None, ..object.clone() });
        }
        let values = self.lists(arguments);
        object.origin = None;
        let values = self.concatenated(vec![List::one(object), values]);
        let (target, namesakes) =
            (self.target(&lookup), self.by_name.get(split_name(&name).1).cloned().unwrap_or_default());
        // A script shows all of its subclasses.
        is_exact |= program.own.is_script && target.is_some() && namesakes.len() == 1;
        let targets = if is_exact && !matches!(lookup, Lookup::Unknown) { target.as_slice() } else { &namesakes };
        let is_kept = self.pass_arguments(node, targets, arguments, &values) && target.is_some();
        let summary = self.summary_of(lookup);
        let mut result = self.apply(node, summary.as_deref(), values, is_kept);
        self.pass_by_alias(summary.as_deref(), arguments);
        if summary.as_ref().is_some_and(|summary| summary.changes_arguments) && class.is_none() {
            self.forget(invocant);
        }
        if name == "new" && result.scalar.class.is_none() && result.scalar.may_be(kind::REFERENCE) && is_exact {
            result.scalar.maker = class.map(|class| class.name);
            if result.list.items.is_empty() && result.scalar.kinds == kind::ANY {
                result.list = List::any_of(result.scalar.clone());
            }
        }
        if is_exact || summary.is_some_and(|summary| summary.setter.is_some()) {
            return result;
        }
        // A subclass may override it, but will hardly give another kind of reference.
        result.values().for_each(|value| self.known.heap.escape(value));
        let mut scalar = Some(result.scalar)
            .filter(|it| it.is(kind::REFERENCE) || it.class.is_some() || it.maker.is_some())
            .unwrap_or_else(Type::unknown);
        scalar
            .class
            .iter_mut()
            .filter(|class| class.binding == Binding::Exact)
            .for_each(|class| class.binding = Binding::Derived);
        Returned { scalar, list: List::unknown() }
    }

    /// Looks up `SUPER::name`.
    fn inherited(&mut self, node: NodeId, name: &str) -> Lookup<'a> {
        let package = &self.frame.site.package;
        let lookup = self.program.method(package, name, 1, Binding::Derived);
        if let Lookup::Missing(nearest) = lookup
            && self.program.ancestry(package).0.len() > 1
        {
            let message = format!("no parent of {package} has a method {name}");
            self.report(
                Finding::new(code::MISSING_METHOD, self.place(node), message)
                    .suggesting(name, nearest)
                    .unless_defined(name),
            );
        }
        lookup
    }

    /// A sub can assign to the variables that it is passed.
    fn pass_by_alias(&mut self, summary: Option<&Summary>, arguments: &[NodeId]) {
        if summary.is_some_and(|summary| !summary.changes_arguments) {
            return;
        }
        for argument in crate::facts::flattened(self.frame.sub, arguments) {
            let is_spared = match *self.at(argument) {
                Kind::Lexical(variable) => {
                    self.read(variable).class.is_some_and(|class| class.binding != Binding::Exact)
                        && self.sigil_of(argument) == Some(Sigil::Scalar)
                }
                // It takes a sub that is seen to assign to its arguments to make a field change its kind.
                Kind::HashElement { hash, .. } => {
                    summary.is_none() && matches!(self.at(hash), Kind::Deref(..)) && !self.has_site(hash)
                }
                _ => false,
            };
            if !is_spared {
                self.forget(argument);
            }
        }
    }

    fn has_site(&self, container: NodeId) -> bool {
        let Kind::Deref(_, inner) = *self.at(container) else { return false };
        matches!(*self.at(inner), Kind::Lexical(variable) if self.read(variable).site.is_some())
    }

    /// Checks the arguments of a call, and gives its value. `is_kept` says that they are followed in the sub.
    fn apply(&mut self, node: NodeId, summary: Option<&Summary>, values: List, is_kept: bool) -> Returned {
        let implied = usize::from(matches!(self.at(node), Kind::MethodCall { .. }));
        if summary.is_none_or(|summary| summary.changes_arguments) {
            values.items.iter().skip(implied).for_each(|value| self.known.heap.allow_blessing(value));
        }
        let Some(summary) = summary else {
            self.escape_all(&values);
            return Returned::unknown();
        };
        self.check_count(node, summary, &values, implied);
        self.check_pairs(node, summary, &values);
        let omitted =
            (values.rest.is_none() && summary.arity.is_none()).then(|| Type { kinds: kind::UNDEF, ..Type::default() });
        let passed = values.items.iter().chain(omitted.iter().cycle());
        for (position, (value, parameter)) in passed.zip(&summary.parameters).enumerate().skip(implied) {
            for (need, place) in &parameter.needs {
                let subject = format!("argument {}", position + 1 - implied);
                if self.can_report()
                    && let Some(mut finding) = self.fault(value, need, self.place(node), &subject)
                {
                    finding.related.insert(0, (place.clone(), "the sub uses it here".into()));
                    self.report(finding);
                }
                self.note_need(value, need.clone(), place.clone());
            }
        }
        if !is_kept {
            self.escape_all(&values);
        }
        summary.lacks.iter().for_each(|lack| self.note_lack(lack.clone()));
        let mut result = match (summary.setter, &values.items[..], &values.rest) {
            (None, ..) | (_, [_], None) => summary.result.clone(),
            (Some(Setter::GivesInvocant), [invocant, _, ..], _) => List::one(invocant.clone()).into(),
            _ => List::one(Type::unknown()).into(),
        };
        // Both contexts give the same container.
        for (number, value) in result.values().enumerate() {
            self.attach(value, heap::SiteKey::Result(self.key(node), number.saturating_sub(1)));
            self.specialize(value, node, &values);
        }
        if result.scalar.kinds == kind::NOTHING {
            result.scalar = Type { kinds: kind::UNDEF, origin: Some(summary.place.clone()), ..Type::default() };
        }
        result
    }

    /// Turns a value that a sub returns into what this call of it does.
    fn specialize(&self, value: &mut Type, node: NodeId, arguments: &List) {
        if let Some(passed) = value.parameter.take().and_then(|position| arguments.items.get(position))
            && passed.may_be(value.kinds)
            && value.blessed != Blessed::Yes
        {
            *value = Type { kinds: passed.kinds & value.kinds | value.kinds & kind::NOTHING, ..passed.clone() };
        } else if value.class.as_ref().is_some_and(|class| class.binding == Binding::Invocant) {
            value.class = arguments.items.first().and_then(|invocant| invocant.class.clone());
            value.origin = Some(self.place(node));
        }
    }

    fn check_pairs(&mut self, node: NodeId, summary: &Summary, values: &List) {
        if let (Some(pairs), None, None) = (&summary.pairs, summary.arity, &values.rest)
            && let Some([only]) = values.items.get(pairs.from..)
            && only.is(kind::REFERENCE)
        {
            let message = format!("this passes {}, where the sub needs pairs of keys and values", only.describe());
            let related = vec![(pairs.place.clone(), "the sub makes a hash of them here".into())];
            self.report(Finding { related, ..Finding::new(code::REFERENCE_IN_HASH, self.place(node), message) });
        }
    }

    fn check_count(&mut self, node: NodeId, summary: &Summary, values: &List, implied: usize) {
        let (Some(Arity { least, most, pairs_from }), count) = (summary.arity, values.items.len()) else { return };
        if values.rest.as_ref().is_some_and(|rest| rest.kinds == 0 || most.is_none_or(|most| count <= most)) {
            return;
        }
        let needs = match most {
            _ if count < least => format!("{}{}", if most == Some(least) { "" } else { "at least " }, least - implied),
            Some(most) if count > most => {
                format!("{}{}", if most == least { "" } else { "at most " }, most.saturating_sub(implied))
            }
            _ if let Some(from) = pairs_from.filter(|&from| count > from && (count - from) % 2 == 1) => {
                format!("pairs after the first {}", from.saturating_sub(implied))
            }
            _ => return,
        };
        let given = count - implied;
        let (plural, more) = (if given == 1 { "" } else { "s" }, if values.rest.is_some() { " or more" } else { "" });
        let message = format!("this passes {given} argument{plural}{more}, but the sub takes {needs}");
        let related = vec![(summary.place.clone(), "the sub is defined here".into())];
        self.report(Finding { related, ..Finding::new(code::ARGUMENT_COUNT, self.place(node), message) });
    }
}
